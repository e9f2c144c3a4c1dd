//! Small files that unfold to large nets.

use super::run;
use crate::support::{Scratch, ifcert};

/// Each process calls the next one twice.
fn doubling_calls(depth: u32) -> String {
    let process = |n| {
        let call = |id| format!("callActivity {id}{n} calledElement=p{}", n + 1);
        format!("process p{n} {{ start{n} -> a{n} -> b{n}; {}; {} }}\n", call("a"), call("b"))
    };
    (0..depth).map(process).collect()
}

fn nested_for_each(depth: u32) -> String {
    let mut body = "<empty/>".to_owned();
    for level in 0..depth {
        let count = "<startCounterValue>1</startCounterValue><finalCounterValue>4</finalCounterValue>";
        body = format!("<forEach counterName='i{level}' parallel='yes'>{count}<scope>{body}</scope></forEach>");
    }
    format!("<process name='P' xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/abstract'>{body}</process>")
}

#[test]
fn an_unfolding_past_the_limit_is_refused_before_it_is_made() {
    let output = run(&["sound", "--memory", "300"], &[&doubling_calls(40)], None);
    assert!(output.code == 2 && output.stderr.contains("limit of 500000 nodes"), "{}", output.stderr);
    let scratch = Scratch::new();
    let output = ifcert(&["sound", &scratch.file("p.bpel", nested_for_each(40)), "--memory", "300"]);
    assert!(output.code == 2 && output.stderr.contains("a copy for each parallel branch"), "{}", output.stderr);
}

#[test]
fn an_unfolding_that_does_not_fit_the_memory_is_undecided() {
    let scratch = Scratch::new();
    let bpel = scratch.file("p.bpel", nested_for_each(9));
    for output in [
        run(&["sound", "--memory", "300"], &[&doubling_calls(17)], None),
        ifcert(&["sound", &bpel, "--memory", "300", "--format", "json"]),
    ] {
        assert_eq!(output.code, 3, "{}", output.stderr);
        assert!(output.json()["reason"].as_str().unwrap().contains("--memory"));
    }
}
