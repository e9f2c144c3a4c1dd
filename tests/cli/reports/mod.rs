//! The forms of a result, and how it reaches its file. What needs another program is in the corpus tests.

#[path = "../../support/reports.rs"]
mod models;
mod output;
mod pages;

use crate::support::{Scratch, command, ifcert};
use quick_xml::events::Event;

const LEAKY: &str = "tests/cases/causal-one-cause.pnml";
const SECURE: &str = "tests/cases/usage-pool-of-two.pnml";

/// The names of the elements of a well-formed document.
fn elements(xml: &str) -> Vec<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut names = Vec::new();
    loop {
        match reader.read_event().expect("well-formed XML") {
            Event::Start(tag) | Event::Empty(tag) => names.push(tag.name().into_inner().to_owned()),
            Event::Eof => return names,
            _ => {}
        }
    }
}

#[test]
fn every_form_has_the_verdicts_exit_code() {
    for format in ["text", "json", "html", "sarif", "junit", "dot", "csv"] {
        for (model, code) in [(LEAKY, 1), (SECURE, 0)] {
            let result = ifcert(&["check", model, "--format", format]);
            assert_eq!((result.code, result.stdout.is_empty()), (code, false), "{format}: {}", result.stderr);
        }
    }
}

#[test]
fn a_long_run_is_abridged_in_text_and_whole_in_json() {
    let scratch = Scratch::new();
    let arguments = ["temporal", &scratch.file("long.pnml", models::many_leaks(20)), "--ltl", "G !p40"];
    let text = ifcert(&arguments).stdout;
    for line in [" 1. Decide 0 (hi)", "... 34 more steps ...", "40. Watch 19 (lo)"] {
        assert!(text.contains(line), "{text}");
    }
    let json = ifcert(&[&arguments[..], &["--format", "json"]].concat()).json();
    assert_eq!(json["formulas"][0]["counterexample"]["run"].as_array().unwrap().len(), 40);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let is_coloured = |variables: &[&str]| {
        let mut command = command();
        command.args(["check", LEAKY]).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.envs(variables.iter().map(|name| (name, "1"))).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn hostile_names_stay_text() {
    let scratch = Scratch::new();
    let model = scratch.file("hostile.pnml", models::hostile());
    let render = |format| ifcert(&["check", &model, "--format", format]);
    for format in ["text", "html", "junit", "dot"] {
        let text = render(format).stdout;
        assert!(text.contains("=CMD()") && !text.contains(['\u{9b}', '\u{202e}']), "{text}");
    }
    assert_eq!(render("html").stdout.matches("<script").count(), 2);
    assert!(!elements(&render("junit").stdout).iter().any(|name| name == "script" || name == "img"));
    let sarif = render("sarif").json();
    assert!(sarif["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains(r"\[x\](y) {{0}}"));
}

#[test]
fn sarif_gives_each_elements_line() {
    let sarif = ifcert(&["check", LEAKY, "--format", "sarif"]).json();
    let (run, model) = (&sarif["runs"][0], std::fs::read_to_string(LEAKY).unwrap());
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    for result in run["results"].as_array().unwrap() {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert!(rule["fullDescription"]["text"].as_str().unwrap().len() <= 1024);
        assert!(rule["help"]["text"].as_str().unwrap().contains("The usual repairs"));
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
        for location in [&result["locations"][0], &result["relatedLocations"][0]] {
            let line = location["physicalLocation"]["region"]["startLine"].as_u64().unwrap() as usize;
            let id = &location["logicalLocations"][0]["fullyQualifiedName"];
            assert!(model.lines().nth(line - 1).unwrap().contains(&format!("<transition id={id}")));
        }
    }
}

#[test]
fn what_stays_undecided_is_no_pass_in_junit_or_sarif() {
    let render = |format| ifcert(&["states", SECURE, "--timeout", "0", "--format", format]);
    assert!(elements(&render("junit").stdout).contains(&"error".to_owned()));
    assert_eq!(render("sarif").json()["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn a_waived_leak_is_shown_and_fails_nothing() {
    let scratch = Scratch::new();
    let policy = scratch.file("policy.toml", "[[waiver]]\nsource = 'tH'\ntarget = 'tL'\nreason = 'known to all'\n");
    let render = |format| ifcert(&["check", LEAKY, "--policy", &policy, "--format", format]);
    for format in ["text", "html", "junit", "sarif"] {
        let result = render(format);
        assert!(result.code == 0 && result.stdout.contains("known to all"), "{format}: {}", result.stderr);
    }
    assert!(!elements(&render("junit").stdout).contains(&"failure".to_owned()));
    let result = &render("sarif").json()["runs"][0]["results"][0];
    assert!(result["suppressions"][0]["status"] == "accepted" && result["level"] == "note", "{result}");
}

#[test]
fn check_finds_in_each_explained_example_its_criterion() {
    let scratch = Scratch::new();
    let (all, example) = (ifcert(&["explain", "--format", "json"]).json(), scratch.path("example.pnml"));
    assert_eq!(all["criteria"].as_array().unwrap().len(), 11);
    assert!(ifcert(&["explain", "chinesewall"]).stdout.contains("The usual repairs"));
    assert_eq!(ifcert(&["explain", "SeparationOfDuty", "--example"]).code, 2);
    for entry in &all["criteria"].as_array().unwrap()[..9] {
        let criterion = entry["criterion"].as_str().unwrap();
        assert!(ifcert(&["explain", &criterion.to_lowercase()]).stdout.contains("The usual repairs"));
        assert_eq!(ifcert(&["explain", criterion, "--example", "-o", &example]).code, 0);
        assert_eq!(ifcert(&["check", &example, "--criteria", criterion]).code, 1, "{criterion}");
    }
    assert_eq!(ifcert(&["explain", "StrongCasual"]).code, 2);
}
