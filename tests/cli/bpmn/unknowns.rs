//! What no file shows is no violation, and no strict pass either.

use super::engines::{LOOK, START, file, model, process};
use super::projects::{RULE, check};
use super::side_ways::{flow, with_a_second_thrower};

/// The code and the element of each question, where the plain check passes.
#[track_caller]
fn questions(files: &[(&str, &str)]) -> Vec<String> {
    let plain = check(files, &[]);
    assert_eq!(plain.code, 0, "{}{}", plain.stdout, plain.stderr);
    let result = check(files, &["--strict"]).json();
    let words = |it: &serde_json::Value| ["code", "element"].map(|key| it[key].as_str().unwrap_or_default()).join(" ");
    result["questions"].as_array().unwrap().iter().map(words).collect()
}

/// It reads the secret, so that the pass is not empty.
const FILE_IT: &str = "<task id='file' name='${pay}'/>";

#[test]
fn a_missing_form_table_or_script_is_an_unknown() {
    let by_key = "<userTask id='rule' c:formKey='embedded:app:see.html'/>";
    let script = "<scriptTask id='rule' c:resource='run.groovy'/>";
    for (task, name, content) in [
        (RULE, "a.dmn", &*super::projects::table("age", "1")),
        (by_key, "see.html", "<p>Nothing to see"),
        (script, "run.groovy", "copy = 1"),
    ] {
        let model = model(&[FILE_IT, task, LOOK]);
        assert!(questions(&[("p.bpmn", &model)]).contains(&"unseen-code rule".to_owned()), "{task}");
        assert_eq!(questions(&[("p.bpmn", &model), (name, content)]), [""; 0], "{task}");
    }
    assert!(!questions(&[("p.bpmn", &model(&[FILE_IT, by_key, LOOK])), ("see.html", "")]).is_empty());
}

#[test]
fn a_listener_of_a_decision_may_write() {
    let with = |listener: &str| {
        let gateway = format!("<exclusiveGateway id='xor'>[[{listener}]]</exclusiveGateway><endEvent id='end'/>");
        let reset = "<task id='reset'>[[<z:output source='=1' target='ok'/>]]</task>";
        questions(&[("p.bpmn", &model(&[FILE_IT, reset, &(gateway + &flow("xor", "end", "${ok}")), LOOK]))])
    };
    assert!(with("<c:executionListener class='Audit'/>").contains(&"unseen-code xor".to_owned()));
    assert_eq!(with(""), [""; 0]);
}

#[test]
fn a_computed_call_may_start_any_process() {
    let with = |callee: &str| {
        let call = format!("<callActivity id='call' calledElement='{callee}'/>");
        let processes = process("P", &[START, FILE_IT, &call]) + &process("Q", &[LOOK]);
        questions(&[("p.bpmn", &file(&processes))])
    };
    assert!(with("${next}").contains(&"unseen-code call".to_owned()));
    assert_eq!(with("Elsewhere"), [""; 0]);
}

#[test]
fn a_worker_may_throw_the_error_that_an_event_throws_too() {
    let with = |task: &str| {
        // The observer reads nothing, so it can learn only that it runs.
        let model = with_a_second_thrower(task).replace("=copy", "=1");
        questions(&[("p.bpmn", &model)])
    };
    let asked = with("<serviceTask id='step' name='${pay}' c:class='Check'/>");
    assert!(asked.contains(&"unseen-error catch".to_owned()), "{asked:?}");
    assert_eq!(with("<task id='step' name='${pay}'/>"), ["no-observer "]);
}
