//! Reading nets, and `convert`.

use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

/// What `check` decides, without its witnesses and provenance.
pub fn answer(arguments: &[&str]) -> Value {
    let output = ifcert(&[&["check", "--format", "json"], arguments].concat());
    let certificate = output.json();
    let named = |v: &Value| json!([v["criterion"], v["source"], v["target"], v["via"], v["grade"]]).to_string();
    let mut violations: Vec<_> = certificate["violations"].as_array().unwrap().iter().map(named).collect();
    violations.sort();
    json!({"code": output.code, "states": certificate["states"], "violations": violations})
}

#[test]
fn a_converted_net_has_its_policy_s_labels_and_the_same_answer() {
    let scratch = Scratch::new();
    let model = scratch.file("n.net", "tr h p -> q\ntr l a q?-1 -> b\npl p (1)\npl a (1)\n");
    let policy = "[activities]\nh = 'High'\n[performers]\nl = 'Bob'\n[subjects]\nBob = 'Low'\n\
        [reads]\nl = ['x']\n[data]\nx = 'High'\n";
    let (policy, converted) = (scratch.file("p.toml", policy), scratch.path("n.pnml"));
    assert_eq!(ifcert(&["convert", &model, "--policy", &policy, "-o", &converted]).code, 0);
    let expected = answer(&[&model, "--policy", &policy]);
    assert!(expected.to_string().contains("StrongUsage") && expected.to_string().contains("NoRead"), "{expected}");
    assert_eq!(answer(&[&converted]), expected);
}

#[test]
fn convert_draws_wraps_in_json_and_spares_its_input() {
    let model = "models/auction-two-bidders.pnml";
    assert!(ifcert(&["convert", model, "--to", "dot"]).stdout.starts_with("digraph"));
    assert_eq!(ifcert(&["convert", model, "--format", "json"]).json()["content"], ifcert(&["convert", model]).stdout);
    let scratch = Scratch::new();
    let own = scratch.file("n.net", "tr t p ->");
    assert_eq!(ifcert(&["convert", &own, "-o", &own]).code, 2);
    assert_eq!(std::fs::read_to_string(&own).unwrap(), "tr t p ->");
}

#[test]
fn anica_s_labels_need_no_policy() {
    let scratch = Scratch::new();
    let net = |middle| {
        format!(
            "PLACE a, b, c; MARKING a: 1; TRANSITION h HIGH CONSUME a: 1; PRODUCE b: 1;
             TRANSITION m {middle} CONSUME b: 1; PRODUCE c: 1; TRANSITION l LOW CONSUME c: 1; PRODUCE;"
        )
    };
    assert_eq!(ifcert(&["check", &scratch.file("leak.ifn", net("HIGH"))]).code, 1);
    assert_eq!(ifcert(&["check", &scratch.file("released.ifn", net("DOWN"))]).code, 0);
}

#[test]
fn bad_input_names_the_file_the_line_and_the_cause() {
    let scratch = Scratch::new();
    let text = "<pnml><net type='ptnet'>\n<place id='p'/>\n<arc source='p' target='t'/></net></pnml>";
    let model = scratch.file("n.pnml", text);
    let output = ifcert(&["states", &model]);
    assert_eq!((output.code, output.stdout.as_str()), (2, ""));
    assert!(output.stderr.contains(&format!("{model}:3: the arc's target dangles")), "{}", output.stderr);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let scratch = Scratch::new();
    let model = scratch.path("huge.pnml");
    std::fs::File::create(&model).unwrap().set_len((512 << 20) + 1).unwrap();
    let output = ifcert(&["states", &model]);
    assert!(output.code == 2 && output.stderr.contains("limit of 512 MiB"), "{}", output.stderr);
}
