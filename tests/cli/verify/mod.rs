//! `check --evidence` and `verify`, on true certificates and on forged ones.

mod forgeries;

use crate::support::{Output, Scratch, ifcert, text};
use serde_json::Value;

fn case(name: &str) -> String {
    format!("tests/cases/{name}.pnml")
}

/// `inputs` are the model and perhaps `--policy FILE`.
fn certificate(inputs: &[&str], flags: &[&str]) -> Value {
    ifcert(&[&["check", "--format", "json"], inputs, flags].concat()).json()
}

fn verify(certificate: &Value, inputs: &[&str]) -> Output {
    let scratch = Scratch::new();
    ifcert(
        &[&["verify", &scratch.file("certificate.json", certificate.to_string()), "--format", "json"], inputs].concat(),
    )
}

#[track_caller]
fn assert_accepted(certificate: &Value, inputs: &[&str]) {
    let output = verify(certificate, inputs);
    assert_eq!(output.code, 0, "{inputs:?}: {}{}", output.stdout, output.stderr);
    assert_eq!(output.json()["stated_verdict"], certificate["verdict"]);
}

#[track_caller]
fn assert_refused(certificate: &Value, inputs: &[&str], reason: &str) {
    let output = verify(certificate, inputs);
    assert_eq!(output.code, 1, "{}{}", output.stdout, output.stderr);
    assert!(output.json()["refusal"].as_str().unwrap().contains(reason), "{}", output.stdout);
}

#[test]
fn the_certificate_of_each_case_is_accepted() {
    let models = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/*.pnml")).unwrap().flatten();
    let settings = [["--engine", "symbolic"], ["--engine", "explicit"], ["--classification", "static"]];
    for (model, setting) in models.zip(settings.iter().cycle()) {
        assert_accepted(&certificate(&[text(&model)], &["--evidence", setting[0], setting[1]]), &[text(&model)]);
    }
}

#[test]
fn the_text_says_what_was_left_unchecked() {
    let (scratch, model) = (Scratch::new(), case("auction-two-tickets"));
    let path = scratch.file("certificate.json", certificate(&[&model], &["--evidence"]).to_string());
    let output = ifcert(&["verify", &path, &model]);
    assert_eq!(output.code, 0);
    assert!(
        output.stdout.contains("are true of this model") && output.stdout.contains("grade, rests_on"),
        "{}",
        output.stdout
    );
}

#[test]
fn without_evidence_the_list_stays_unproved() {
    for model in [case("auction-two-tickets"), case("isolated-2")] {
        let output = verify(&certificate(&[&model], &[]), &[&model]);
        assert_eq!((output.code, output.json()["verdict"].as_str()), (3, Some("unknown")));
        assert!(output.json()["reason"].as_str().unwrap().contains("check --evidence"));
    }
}

#[test]
fn a_check_that_was_cut_short_stays_unknown() {
    let model = case("causal-one-cause");
    let mut cut = certificate(&[&model], &["--evidence", "--timeout", "0"]);
    assert_eq!(verify(&cut, &[&model]).code, 3);
    cut["verdict"] = "holds".into();
    assert_refused(&cut, &[&model], "its verdict is `holds`");
}

#[test]
fn what_is_no_certificate_is_bad_input() {
    let (scratch, model) = (Scratch::new(), case("causal-one-cause"));
    let whole = ifcert(&["check", &model, "--evidence", "--format", "json"]).stdout;
    let states = ifcert(&["states", &model, "--format", "json"]).stdout;
    let future = whole.replacen("\"format\": 1", "\"format\": 2", 1);
    for (content, cause) in
        [(&whole[..whole.len() / 2], "no certificate"), (&states, "no certificate"), (&future, "format 2")]
    {
        let output = ifcert(&["verify", &scratch.file("other.json", content), &model]);
        assert!(
            output.code == 2 && output.stderr.contains("other.json") && output.stderr.contains(cause),
            "{}",
            output.stderr
        );
    }
}

/// Tenants compete for a pool. Unless the planner finds the other robbers, this takes diagrams.
#[test]
fn the_families_need_no_diagram() {
    let scratch = Scratch::new();
    for family in ["shared", "provisioned", "isolated", "supply"] {
        let model = scratch.path(&format!("{family}.pnml"));
        assert_eq!(ifcert(&["generate", family, "5", "--shuffle", "1", "-o", &model]).code, 0);
        let certificate = certificate(&[&model], &["--evidence"]);
        assert_accepted(&certificate, &[&model]);
        assert_eq!(certificate["evidence"][0]["invariants"], Value::Null, "{family}");
    }
}

#[test]
fn the_certificates_of_the_diagrams_are_accepted() {
    for (model, policy) in [
        ("auction", "auction-secrecy"),
        ("auction", "auction-isolation"),
        ("loan", "loan"),
        ("loan-repaired", "loan"),
        ("platform", "platform"),
        ("platform-repaired", "platform"),
    ] {
        let inputs = [&format!("models/{model}.bpmn"), "--policy", &format!("models/{policy}.toml")];
        assert_accepted(&certificate(&inputs, &["--evidence"]), &inputs);
    }
}

/// The secret `lock` fills the place whose emptiness the observer `look` needs.
const INHIBITED: &str = r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
  <place id="start"><initialMarking><text>2</text></initialMarking></place> <place id="locks"/>
  <place id="ready"><initialMarking><text>1</text></initialMarking></place>
  <transition id="lock"/> <transition id="look"/>
  <arc id="a" source="start" target="lock"/> <arc id="b" source="lock" target="locks"/>
  <arc id="c" source="ready" target="look"/> <arc id="d" source="locks" target="look"><type value="inhibitor"/></arc>
</page></net></pnml>"#;

#[test]
fn the_bounds_behind_inhibitor_arcs_are_checked() {
    let scratch = Scratch::new();
    let policy = "[subjects]\nClerk = 'Low'\n[performers]\nlook = 'Clerk'\n[activities]\nlock = 'High'\n";
    let (model, policy) = (scratch.file("net.pnml", INHIBITED), scratch.file("policy.toml", policy));
    let inputs = [&model, "--policy", &policy];
    let mut certificate = certificate(&inputs, &["--evidence"]);
    assert_eq!(certificate["verdict"], "violated");
    assert_accepted(&certificate, &inputs);
    certificate["requirements"][0]["bounds"][0] = 1.into();
    assert_eq!(verify(&certificate, &inputs).code, 1);
}
