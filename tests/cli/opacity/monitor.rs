//! Examples 2 to 4 as monitors, and monitors at work on logs and pipes.

use super::{PAPER, run};
use crate::support::{Scratch, command};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

/// The verdict after each of `events`.
fn verdicts(line: &str, events: &str) -> String {
    let scratch = Scratch::new();
    let output = run(&format!("monitor {line} --log"), &[&scratch.file("log", events.replace(' ', "\n"))]);
    output.stdout.lines().filter_map(|line| line.rsplit('\t').next()).collect::<Vec<_>>().join(" ")
}

fn written(scratch: &Scratch) -> String {
    let path = scratch.path("monitor.json");
    assert_eq!(run(&format!("monitor {PAPER} --write"), &[&path]).code, 0);
    path
}

#[test]
fn example_2_the_attacker_is_sure_after_a_b_only() {
    let attacker = "models/opacity/dubreil.fsm --secret-event a_phi";
    assert_eq!(verdicts(attacker, "a b delta"), "? Yes Yes");
    assert_eq!(verdicts(attacker, "a c delta"), "? ? ?");
}

#[test]
fn example_3_the_leak_starts_at_b_and_lasts() {
    let sees_all = format!("{PAPER} --administrator-observes a,b,c,delta,X,Y,Z,a_phi,tau");
    assert_eq!(verdicts(&sees_all, "X a_phi a b Z delta"), "Inev Inev Inev Yes Yes Yes");
    assert_eq!(verdicts(&sees_all, "a Y a_phi c delta"), "No Never Never Never Never");
}

#[test]
fn example_4_x_announces_the_leak() {
    assert_eq!(verdicts(PAPER, "X delta"), "Inev Yes");
    assert_eq!(verdicts(&format!("{PAPER} --administrator-observes Z,Y,delta"), "Z delta"), "Inev_Yes Yes");
}

#[test]
fn a_case_that_leaves_the_model_does_not_stop_the_others() {
    let scratch = Scratch::new();
    let monitor = written(&scratch);
    let output = run("monitor --log models/opacity/dubreil.csv", &[&monitor]);
    let expected =
        "1 a No|2 X Inev|1 Y Never|2 a Inev|3 delta not-allowed|2 b Inev|1 c Never|2 delta Yes|3 X off-model|";
    assert_eq!((output.code, output.stdout.replace('\t', " ").replace('\n', "|").as_str()), (1, expected));
    let summary = run("monitor --log models/opacity/dubreil.csv --summary --format json", &[&monitor]).json();
    assert_eq!(summary["last_verdicts"], json!({"Never": 1, "Yes": 1, "not-allowed": 1}));
    assert_eq!(summary["alarms"], json!([{"case": "2", "event": "X", "line": 3, "verdict": "Inev"}]));
    let code = |log| run("monitor", &[&monitor, "--log", &scratch.file("log", log)]).code;
    assert_eq!([code("Y\n"), code("Y\nnonsense\n"), code("")], [0, 3, 3]);
}

#[test]
fn a_monitor_that_sees_modes_does_not_pass_over_a_bare_name() {
    let host = "models/auction-two-bidders.pnml --secret-event Bid --observer AuctionHost --see-modes";
    assert!(verdicts(host, "StartHost IssueTicket ReceiveBid#0").ends_with(" Yes"));
    assert!(verdicts(host, "StartHost IssueTicket ReceiveBid").ends_with(" not-allowed"));
}

#[test]
fn each_trace_of_an_xes_log_is_a_case() {
    let scratch = Scratch::new();
    let event = |name, step| {
        format!(
            r#"<event><string key="concept:name" value="{name}"/><string key="lifecycle:transition" value="{step}"/></event>"#
        )
    };
    let log = format!(
        "<log><trace>{}{}</trace><trace>{}</trace></log>",
        event("X", "start"),
        event("X", "complete"),
        event("Y", "complete")
    );
    let output = run(&format!("monitor {PAPER} --log"), &[&scratch.file("log.xes", log)]);
    assert_eq!(output.stdout, "trace 1\tX\tNo\ntrace 1\tX\tInev\ntrace 2\tY\tNever\n");
}

#[test]
fn a_verdict_comes_before_the_next_event_is_sent() {
    let scratch = Scratch::new();
    let monitor = written(&scratch);
    for (header, prefix) in [("", ""), ("case,activity\n", "7,")] {
        let mut command = command();
        command.args(["monitor", &monitor, "--format", "json"]).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut lines) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        input.write_all(header.as_bytes()).unwrap();
        for (event, verdict) in [("X", "Inev"), ("delta", "Yes")] {
            writeln!(input, "{prefix}{event}").unwrap();
            let line: serde_json::Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
            assert_eq!(line["verdict"], verdict);
        }
        drop(input);
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn a_model_reads_standard_input_too_and_a_silent_pipe_meets_the_timeout() {
    for (event, code) in [("X", 1), ("Y", 3)] {
        let mut command = command();
        command.arg("monitor").args(PAPER.split(' ')).args(["--timeout", "1"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        writeln!(input, "{event}").unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("--timeout"));
        assert_eq!(output.status.code(), Some(code));
    }
}

#[test]
fn drawings_keep_names_as_text() {
    let scratch = Scratch::new();
    let model = scratch.file("m.fsm", "2\np\t0\t1\n<b>\"\tq\tc\to\nq\t0\t0\n");
    for (name, label) in [("m.svg", "&lt;b&gt;&quot;"), ("m.dot", r#"label="<b>\"""#)] {
        assert_eq!(run("monitor --secret-states q", &[&model, "--drawing", &scratch.path(name)]).code, 0);
        let drawing = std::fs::read_to_string(scratch.path(name)).unwrap();
        assert!(drawing.contains(label) && drawing.contains("Inev"), "{drawing}");
    }
}

#[test]
fn broken_input_is_refused_and_leaves_no_result() {
    let scratch = Scratch::new();
    let (monitor, result) = (written(&scratch), scratch.path("result.txt"));
    let output =
        run("monitor", &[&monitor, "--log", &scratch.file("l.csv", "case,activity\n1,X\n2,\n"), "-o", &result]);
    assert!(output.code == 2 && output.stderr.contains("l.csv:3: the row has no activity"), "{}", output.stderr);
    assert!(!std::path::Path::new(&result).exists());
    let dangling = std::fs::read_to_string(&monitor).unwrap().replace("\"X\": 1", "\"X\": 99");
    let output = run("monitor", &[&scratch.file("bad.json", dangling)]);
    assert!(output.code == 2 && output.stderr.contains("state 99"), "{}", output.stderr);
}

#[test]
fn a_log_of_which_nothing_is_seen_does_not_pass() {
    let scratch = Scratch::new();
    let log = scratch.file("log.csv", "case,activity,lifecycle\n1,Y,start\n1,delta,start\n");
    let output = run("monitor --summary --format json", &[&written(&scratch), "--log", &log]);
    assert_eq!((output.code, &output.json()["passed_over"]), (3, &json!(2)));
}

#[test]
fn writing_a_monitor_claims_no_verdict() {
    let output = run(&format!("monitor {PAPER} --write"), &[&Scratch::new().path("monitor.json")]);
    assert!(output.code == 0 && output.stdout.starts_with("The monitor has"), "{}", output.stdout);
}
