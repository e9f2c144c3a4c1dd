//! This secret, at this step, to this party.

use super::{Case, all};
use crate::support::ifcert;
use serde_json::json;

const RELEASE: &str = "[[release]]\ndata = ['report']\nat = ['decide']\nto = ['Client']\nreason = 'meant'";

fn bank() -> Case {
    let drawn =
        "box Client; box Shop; pool Bank {; task decide <report >answer; task screen <list; sendTask tell <answer
        sendTask greet <card; start -> screen -> decide -> tell -> greet; }; tell => Client m1; greet => Shop m2";
    Case::drawn(drawn, "subjects = {Client = 'Low', Shop = 'Low'}\ndata = {report = 'High', list = 'High'}")
        .and(RELEASE)
}

#[test]
fn a_release_covers_one_secret_and_one_party_where_a_downgrader_covers_all() {
    let certificate = bank().ends(0, &["check", "--strict"]);
    let listed = json!({"data": ["report"], "activities": [], "subjects": [], "at": ["decide"], "to": ["Client"], "reason": "meant"});
    assert_eq!((&certificate["releases"], &certificate["downgraders"]), (&json!([listed]), &json!([])));
    let mixed = bank().and("[reads]\ndecide = ['report', 'list']");
    let overheard = bank().edited("<sourceRef>card", "<sourceRef>answer");
    let passed_on = bank().edited(
        "<collaboration id='C'>",
        "<collaboration id='C'><messageFlow id='back' sourceRef='Client' targetRef='tell'/>",
    );
    for (case, secret, target) in [(mixed, "list", "Client"), (overheard, "report", "Shop")] {
        let violations = &case.ends(1, &["check"])["violations"];
        assert_eq!((all(violations, "target"), &violations[0]["secrets"]), (vec![target], &json!([secret])));
        case.edited(RELEASE, "[activities]\ndecide = 'Downgrade'").ends(0, &["check"]);
    }
    let passed_on = passed_on.and("[reads]\ngreet = ['back']");
    assert_eq!(all(&passed_on.ends(1, &["check"])["violations"], "target"), ["Shop"]);
}

#[test]
fn a_release_at_a_gateway_leaves_high_data_high() {
    let drawn = "box Client; pool Bank {; task look <report; sendTask tell <card; start -> look -> xor; xor -> tell if report; xor -> end; }; tell => Client m";
    let case =
        Case::drawn(drawn, "subjects.Client = 'Low'\ndata.report = 'High'").and(RELEASE).edited("'decide'", "'xor'");
    case.ends(0, &["check"]);
    assert_eq!(
        all(&case.edited("<sourceRef>card", "<sourceRef>report").ends(1, &["check"])["violations"], "criterion"),
        ["NoRead"]
    );
}

#[test]
fn a_release_that_names_nothing_or_no_secret_is_an_error_with_its_line() {
    for (from, to, line, cause) in [
        ("['report']", "['reprot']", 4, "the nearest is 'report'"),
        ("['report']", "['answer']", 4, "'answer' is no secret"),
        ("data = ['report']", "", 3, "names no secret"),
        ("['decide']", "[]", 3, "names no step"),
        ("['decide']", "['decied']", 5, "the nearest is 'decide'"),
        ("['Client']", "['Nobody']", 6, "no subject is called"),
        ("reason = 'meant'", "", 3, "lacks 'reason'"),
    ] {
        let output = bank().edited(from, to).run(&["check"]);
        let is_told = output.stderr.contains(&format!("policy.toml:{line}: ")) && output.stderr.contains(cause);
        assert!(output.code == 2 && is_told, "{to}: {}", output.stderr);
    }
    assert_eq!(bank().run(&["check", "--classification", "static"]).code, 2);
}

#[test]
fn verify_checks_the_releases_and_a_violation_of_two_labellings_is_listed_once() {
    let case = bank().and("[reads]\nscreen = ['list', 'report']\ngreet = ['note']\n[writes]\nscreen = ['note']");
    let certificate = case.ends(1, &["check", "--evidence"]);
    assert_eq!(certificate["violations"].as_array().unwrap().len(), 1);
    assert_eq!(certificate["violations"][0]["secrets"], json!(["list", "report"]));
    assert_eq!(case.verify(&certificate, &[]).code, 0);
    for (field, forged) in [("releases", json!([])), ("repeated", json!([])), ("timing", json!("unobservable"))] {
        let mut certificate = certificate.clone();
        certificate[field] = forged;
        assert_eq!(case.verify(&certificate, &[]).code, 1, "{field}");
    }
}

#[test]
fn the_loan_policy_with_a_downgrader_keeps_its_verdicts() {
    let check = |model| ifcert(&["check", model, "--policy", "tests/cli/audit/faults/loan-downgrader.toml"]).code;
    assert_eq!((check("models/loan.bpmn"), check("models/loan-repaired.bpmn")), (1, 0));
}
