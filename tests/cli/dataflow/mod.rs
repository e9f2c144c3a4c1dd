//! `dataflow` on the reconstruction of the paper's example, on BPMN and on IFnets.

mod engines;

use crate::support::{Scratch, ifcert};
use serde_json::Value;

const EXAMPLE: [&str; 3] = ["models/dataflow-errors.bpel", "--policy", "models/dataflow-errors.toml"];

fn dataflow(arguments: &[&str], more: &[&str]) -> Value {
    ifcert(&[&["dataflow", "--format", "json"], arguments, more].concat()).json()
}

/// The activities with a finding of one of `kinds`, sorted; only the certain ones if `certain`.
fn activities(report: &Value, kinds: &[&str], certain: bool) -> String {
    let findings = report["findings"].as_array().unwrap().iter();
    let fitting =
        findings.filter(|f| kinds.iter().any(|kind| f["kind"] == *kind) && (!certain || f["certainty"] == "certain"));
    let names: std::collections::BTreeSet<&str> = fitting.map(|f| f["activity"].as_str().unwrap()).collect();
    Vec::from_iter(names).join(" ")
}

#[test]
fn the_estimate_has_every_row_of_table_3() {
    let report = dataflow(&EXAMPLE, &["--fast"]);
    let unread = "WriteB1 WriteC1 WriteD1 WriteE1 WriteF1 WriteG1 WriteG2 WriteH1 WriteH2 WriteU0 WriteU1 WriteU2 WriteV1 WriteV2";
    let rows: [(&[&str], &str, &str); 6] = [
        (&["missing"], "ReadA0", "ReadA0 ReadBE ReadU4 ReadU7"),
        (&["redundant", "overwritten"], "WriteC1 WriteD1 WriteF1", unread),
        (&["inconsistent"], "", "DeleteU ReadH5 ReadU4 ReadU7 ReadV6 WriteH1 WriteH2 WriteU1 WriteU2 WriteV1 WriteV2"),
        (
            &["never-deleted"],
            "WriteA1 WriteC1",
            "WriteA1 WriteB1 WriteC1 WriteH1 WriteH2 WriteU1 WriteU2 WriteV1 WriteV2",
        ),
        (&["deleted-twice"], "", ""),
        (&["deleted-late"], "", "ReadA0 ReadA1 ReadBE ReadG3 ReadH3 ReadH5 ReadU4 ReadU7 ReadV6"),
    ];
    for (kinds, certain, possible) in rows {
        assert_eq!(activities(&report, kinds, true), certain, "{kinds:?}");
        assert_eq!(activities(&report, kinds, false), possible, "{kinds:?}");
    }
}

#[test]
fn the_exact_pass_removes_the_papers_two_false_findings_and_gives_the_rest_runs() {
    let report = dataflow(&EXAMPLE, &[]);
    assert_eq!(activities(&report, &["missing"], false), "ReadA0 ReadBE ReadU7");
    assert!(!activities(&report, &["redundant", "overwritten"], false).contains("WriteG2"));
    for finding in report["findings"].as_array().unwrap() {
        assert!(
            finding["witness"]["run"].as_array().unwrap().iter().any(|step| step["transition"] == finding["activity"])
        );
    }
}

#[test]
fn the_kinds_about_deleting_are_off_unless_something_deletes_or_they_are_asked_for() {
    let undeleted = |more: &[&str]| activities(&dataflow(&EXAMPLE[..1], more), &["never-deleted"], true);
    assert_eq!(undeleted(&["--fast"]), "");
    assert!(undeleted(&["--fast", "--deletion"]).contains("WriteD1"));
    assert_eq!(dataflow(&EXAMPLE, &["--fast", "--kinds", "missing"])["kinds"], serde_json::json!(["missing"]));
    let scratch = Scratch::new();
    let twice = scratch.file("twice.toml", "[deletes]\nDeleteB = ['B', 'D']\nReadG3 = ['D']\nCleanUp = ['D']");
    let report = dataflow(&[EXAMPLE[0], "--policy", &twice], &[]);
    assert_eq!(activities(&report, &["deleted-twice"], false), "CleanUp ReadG3");
    assert_eq!(activities(&report, &["deleted-twice"], true), "CleanUp");
}

#[test]
fn a_search_that_is_cut_short_is_no_pass() {
    let output = ifcert(&["dataflow", "models/course-registration.bpel", "--timeout", "0", "--format", "json"]);
    assert_eq!((output.code, &output.json()["verdict"]), (3, &"unknown".into()));
}

#[test]
fn an_unstructured_diagram_is_decided() {
    let flows = [
        "start-split",
        "split-Write",
        "split-Skip",
        "Write-merge",
        "Skip-merge",
        "merge-Read",
        "Read-again",
        "again-Write",
        "again-end",
    ];
    let flow = |id: &str| {
        id.split_once('-').map(|(a, b)| format!("<sequenceFlow id='{id}' sourceRef='{a}' targetRef='{b}'/>"))
    };
    let diagram = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'><process id='P'>
           <dataObject id='order'/><startEvent id='start'/><endEvent id='end'/><task id='Skip'/>
           <exclusiveGateway id='split'/><exclusiveGateway id='merge'/><exclusiveGateway id='again'/>
           <task id='Write'><dataOutputAssociation><targetRef>order</targetRef></dataOutputAssociation></task>
           <task id='Read'><dataInputAssociation><sourceRef>order</sourceRef></dataInputAssociation></task>
           {}</process></definitions>",
        flows.into_iter().filter_map(flow).collect::<String>()
    );
    let scratch = Scratch::new();
    let report = dataflow(&[&scratch.file("p.bpmn", diagram)], &[]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(
        (activities(&report, &["missing"], false), activities(&report, &["missing"], true)),
        ("Read".into(), "".into())
    );
}

#[test]
fn a_datum_whose_token_a_transition_takes_is_never_missing() {
    let report = dataflow(&["models/auction-two-bidders.pnml"], &[]);
    assert_eq!(
        (activities(&report, &["missing", "deleted-twice"], false), &report["reason"]),
        (String::new(), &Value::Null)
    );
}
