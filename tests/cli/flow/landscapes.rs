//! Landscapes, whose states no engine can find, and the flags that get to a verdict sooner.

use crate::check::{check, graded, leaks};
use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

struct Landscape {
    folder: Scratch,
    model: String,
    policy: String,
}

impl Landscape {
    fn new(processes: &str, flags: &[&str]) -> Self {
        let folder = Scratch::new();
        let (model, policy) = (folder.path("l.bpmn"), folder.path("l.toml"));
        assert_eq!(
            ifcert(&[&["generate", "landscape", processes, "--seed", "1", "-o", &model], flags].concat()).code,
            0
        );
        Self { folder, model, policy }
    }

    fn check(&self, flags: &[&str]) -> (i32, Value) {
        check(&[&[&*self.model, "--policy", &self.policy, "--timeout", "120"], flags].concat())
    }

    fn verify(&self, certificate: &Value) -> i32 {
        let path = self.folder.file("certificate.json", certificate.to_string());
        ifcert(&["verify", &path, &self.model, "--policy", &self.policy]).code
    }
}

fn violations(certificate: &Value) -> &Vec<Value> {
    certificate["violations"].as_array().unwrap()
}

#[test]
fn a_sealed_landscape_holds_though_its_graph_shows_leaks() {
    let landscape = Landscape::new("40", &["--sealed"]);
    let (code, mut certificate) = landscape.check(&["--evidence"]);
    assert!(code == 0 && certificate["statistics"]["refuted"].as_u64() > Some(0), "{certificate}");
    assert_eq!(landscape.verify(&certificate), 0);
    certificate["evidence"][0]["separations"][0]["cells"] = json!([]);
    assert_eq!(landscape.verify(&certificate), 1);
    certificate["evidence"][0]["separations"] = json!([]);
    assert_eq!(landscape.verify(&certificate), 1);
}

#[test]
fn a_leaking_landscape_gets_its_whole_list_with_grades_and_evidence() {
    let landscape = Landscape::new("25", &[]);
    let (code, mut certificate) = landscape.check(&["--evidence", "--jobs", "1"]);
    assert_eq!((code, &certificate["complete"]), (1, &json!(true)));
    assert!(violations(&certificate).iter().all(|violation| violation["grade"].is_string()));
    assert_eq!(landscape.check(&["--evidence", "--jobs", "3"]).1, certificate);
    assert_eq!(landscape.verify(&certificate), 0);

    let (code, ungraded) = landscape.check(&["--no-grades"]);
    assert_eq!((code, &ungraded["complete"], graded(&ungraded)), (1, &json!(true), leaks(&certificate)));
    certificate["violations"].as_array_mut().unwrap().remove(0);
    assert_eq!(landscape.verify(&certificate), 1);
}

#[test]
fn first_stops_at_one_violation_and_leaves_a_pass_as_it_is() {
    let landscape = Landscape::new("25", &[]);
    let (code, certificate) = landscape.check(&["--first"]);
    assert_eq!((code, &certificate["complete"], violations(&certificate).len()), (1, &json!(false), 1));
    assert_eq!(landscape.verify(&certificate), 3);
    let sealed = Landscape::new("25", &["--sealed"]);
    assert_eq!(sealed.check(&["--first"]), sealed.check(&[]));
}

#[test]
fn first_goes_past_what_is_waived() {
    let scratch = Scratch::new();
    let model = scratch.path("n.pnml");
    assert_eq!(ifcert(&["generate", "shared", "3", "-o", &model]).code, 0);
    let policy = scratch.file("p.toml", "[[waiver]]\nsource = '*'\ntarget = 'T1.Collect'\nreason = 'a sister firm'\n");
    let (code, certificate) = check(&[&model, "--policy", &policy, "--first"]);
    let open: Vec<_> = violations(&certificate).iter().filter(|one| one["waived"].is_null()).collect();
    assert_eq!((code, open.len(), &open[0]["target"]), (1, 1, &json!("T2.Collect")));
}

#[test]
fn sound_names_the_inspector_who_waits_for_ever() {
    let landscape = Landscape::new("60", &[]);
    let output = ifcert(&["sound", &landscape.model, "--format", "json", "--timeout", "120"]);
    let result = output.json();
    assert_eq!((output.code, &result["reason"]), (1, &Value::Null), "{result}");
    assert!(output.stdout.contains("Inspector") && output.stdout.contains(".Tell"), "{}", output.stdout);
}

#[test]
fn statistics_go_to_the_error_stream() {
    let Landscape { model, policy, folder: _folder } = Landscape::new("10", &[]);
    let output = ifcert(&["check", &model, "--policy", &policy, "--statistics", "--format", "json"]);
    assert!(output.json()["statistics"]["searched"].as_u64() > Some(0));
    assert!(output.stderr.contains("searching for runs") && output.stderr.contains("candidates"), "{}", output.stderr);
}

#[test]
fn every_flow_of_a_landscape_is_decided() {
    let landscape = Landscape::new("12", &[]);
    let output = ifcert(&["flows", &landscape.model, "--format", "json", "--timeout", "120"]);
    let table = output.json();
    assert_eq!((output.code, &table["undecided"]), (0, &json!([])));
    let flows = table["flows"].as_array().unwrap();
    assert!(["reads", "infers"].iter().all(|how| flows.iter().any(|flow| flow["how"] == *how)));
}
