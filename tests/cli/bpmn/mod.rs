//! BPMN: one diagram that leaks by each rule of the translation and one that does not.

mod assumptions;
mod constellations;
mod control;
pub mod diagram;
pub mod engines;
mod events;
mod faults;
mod instances;
mod leaks;
mod limits;
mod models;
mod projects;
mod refusals;
mod releases;
mod rules;
#[cfg(feature = "scripts")]
mod scripts;
mod side_ways;
mod unknowns;
mod wording;

use crate::support::{Output, Scratch, ifcert};
use serde_json::Value;

/// Runs `command` on diagrams in the notation of [`diagram`], each a file of its own.
pub fn run(command: &[&str], diagrams: &[&str], policy: Option<&str>) -> Output {
    let scratch = Scratch::new();
    let mut arguments: Vec<String> = command.iter().map(|&word| word.to_owned()).collect();
    arguments
        .extend(diagrams.iter().enumerate().map(|(n, text)| scratch.file(&format!("{n}.bpmn"), diagram::xml(text))));
    arguments
        .extend(policy.into_iter().flat_map(|policy| ["--policy".to_owned(), scratch.file("policy.toml", policy)]));
    arguments.extend(["--format".to_owned(), "json".to_owned()]);
    ifcert(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Each violation as "criterion source target via".
fn violations(certificate: &Value) -> Vec<String> {
    let words = |v: &Value| {
        ["criterion", "source", "target", "via"].iter().filter_map(|f| v[f].as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut all: Vec<String> = certificate["violations"].as_array().unwrap().iter().map(words).collect();
    all.sort();
    all
}

/// A policy in which `Public` is Low and the datum `Secret`, if there is one, is High.
fn policy(diagrams: &[&str], more: &str) -> String {
    let has = |word| diagrams.iter().any(|diagram| diagram.contains(word));
    let secret = if has("Secret") { "data.Secret = 'High'\n" } else { "" };
    let public = if has("Public") { "subjects.Public = 'Low'\n" } else { "" };
    format!("{secret}{public}{}", more.replace("; ", "\n"))
}

/// The certificate, on whose violations both engines agree.
fn certificate(diagrams: &[&str], more: &str) -> Value {
    let policy = policy(diagrams, more);
    let [symbolic, explicit] =
        ["symbolic", "explicit"].map(|e| run(&["check", "--engine", e], diagrams, Some(&policy)).json());
    assert_eq!(violations(&symbolic), violations(&explicit));
    symbolic
}

#[track_caller]
fn leaks(diagram: &str, policy: &str, violation: &str) {
    let found = violations(&certificate(&[diagram], policy));
    assert!(found.iter().any(|found| found == violation), "{found:#?}");
}

#[track_caller]
fn holds(diagram: &str, policy: &str) {
    let certificate = certificate(&[diagram], policy);
    assert_eq!(certificate["verdict"], "holds", "{:#?}", violations(&certificate));
    assert!(!certificate["notes"].to_string().contains("can never fire"), "{}", certificate["notes"]);
}

fn has_note(result: &Value, kind: &str, code: &str) -> bool {
    result["notes"].as_array().unwrap().iter().any(|note| note["kind"] == kind && note["code"] == code)
}
