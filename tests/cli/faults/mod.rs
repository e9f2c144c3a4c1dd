//! Small inputs that commands other than `check` once got wrong, each in a folder of its own.

use crate::support::{Output, command};
use std::process::Command;

/// A folder, the command to run in it, its exit code, and a part of what it prints.
const CASES: &[(&str, &str, i32, &str)] = &[
    ("start-parameter", "dataflow model.bpmn", 0, "No data-flow error"),
    ("signal-without-data", "dataflow model.bpmn", 0, "No data-flow error"),
    ("loop-element", "dataflow model.bpmn", 0, "No data-flow error"),
    ("repeating-reminder", "sound model.bpmn", 0, "is sound"),
    ("signal-before-catcher", "sound model.bpmn", 1, "option to complete"),
    ("two-starts", "sound model.bpmn", 0, "is sound"),
    ("boundary-on-handler", "sound model.bpmn", 2, "attached to an event subprocess"),
    ("like-flows", "sound model.bpmn", 1, "'flow from A to join', 'flow from "),
    ("tapaal-inhibitor", "sound model.pnml", 1, "not sound"),
    ("unclosed-tag", "sound model.pnml", 2, "model.pnml:4: malformed XML: <place"),
    ("event-b-folder", "convert model --to eventb", 0, "machine Counter"),
    ("strace-path-with-space", "replay m.eventb t.strace --mapping map.toml", 1, "wrong-grant"),
    ("strace-attached", "replay m.eventb t.strace --mapping map.toml", 1, "wrong-grant"),
    ("certificate-without-labels", "verify nolabel.json loan.bpmn", 1, "label"),
    ("control-character", "convert n.aut --to pnml", 0, r"=a&lt;zz9&gt;\u{1b}[31m"),
    ("reordering-character", "policy init m.bpmn", 0, r"a\u009B31m\u202E"),
    ("doubling-calls", "check model.bpmn --policy policy.toml --memory 300", 2, "limit of 500000 nodes"),
    ("nested-for-each", "check model.bpel --policy policy.toml --memory 300", 2, "a copy for each parallel branch"),
    ("deep-subprocesses", "check model.bpmn --policy policy.toml --memory 300 --first", 1, "StrongCond"),
];

#[test]
fn each_gets_its_answer_even_with_little_address_space() {
    let wrong = |&(folder, line, code, words): &(&str, &str, i32, &str)| {
        let mut shell = Command::new("sh");
        // Not every system has that limit.
        shell.args(["-c", r#"ulimit -v 1000000 2>/dev/null; exec "$0" "$@""#]);
        shell.arg(command().get_program()).args(line.split(' '));
        let output = Output::of(shell.current_dir(format!("tests/cli/faults/{folder}")));
        let printed = output.stdout + &output.stderr;
        (output.code != code || !printed.contains(words)).then(|| format!("{folder}: {}: {printed:.400}", output.code))
    };
    let wrong: Vec<String> = CASES.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
