//! The certificate's warnings and notes, and the order of the text.

use super::sketch::pnml;
use super::{check, note_codes};
use crate::policy::Setup;

const LABELS: &str = "subjects = { lo = 'Low' }\ndata = { s = 'High' }\n";

#[test]
fn each_doubt_about_a_pass_is_told() {
    let quiet = ["use mid: a =d.s:read -> b", "look lo: c -> e"];
    let with = |more: &str| pnml("a c d.s", &[quiet[0], quiet[1], more]);
    let cases = [
        (pnml("a c d.s", &quiet), LABELS.to_owned(), vec![]),
        (pnml("a c d.s", &quiet), "data.s = 'High'".to_owned(), vec!["no-observer"]),
        (pnml("a c d.s", &quiet), "subjects.lo = 'Low'".to_owned(), vec!["no-secret"]),
        (pnml("c d.s", &quiet[1..]), LABELS.to_owned(), vec!["unread-secret"]),
        (with("never lo: x -> y"), LABELS.to_owned(), vec!["dead-observer", "dead-transitions"]),
        (
            with("never mid: a b -> y"),
            format!("{LABELS}activities.never = 'High'"),
            vec!["dead-secret", "dead-transitions"],
        ),
        (with("branch mid ?s: a -> b"), LABELS.to_owned(), vec!["unguarded-rival"]),
        (with("spin mid: ->"), LABELS.to_owned(), vec!["not-connected"]),
        (
            pnml("a d.s", &["use mid: =a =d.s:read ->"]),
            "data.s = 'High'".to_owned(),
            vec!["no-observer", "no-start-place"],
        ),
    ];
    for (net, policy, expected) in cases {
        let (code, certificate) = Setup::new(&net, &policy).check(&[]);
        let codes = note_codes(&certificate).into_iter().filter(|&code| code != "open-questions");
        assert_eq!((code, Vec::from_iter(codes)), (0, expected), "{net}");
    }
}

#[test]
fn t_determinism_is_decided_not_guessed() {
    let noted = |model| note_codes(&check(&[model]).1).contains(&"not-t-deterministic");
    assert!(!noted("models/auction-two-bidders.pnml"), "it has two modes a transition, but one bid at a time");
    assert!(noted("models/auction-two-tickets.pnml"));
}

#[test]
fn decisions_whose_branches_rejoin_come_last() {
    let transitions = [
        "left mid ?s: a -> b",
        "right mid ?s: a -> b",
        "after lo: b -> c",
        "yes mid ?s: p -> q",
        "no mid ?s: p -> r",
        "told lo: q -> u",
    ];
    let setup = Setup::new(&pnml("a p d.s", &transitions), LABELS);
    let text = setup.run(&[]).stdout;
    let at = |heading: &str| text.find(heading).unwrap_or_else(|| panic!("{heading} in {text}"));
    assert!(at("leads to 'told'") < at("leads to 'after'"));
    assert!(at("leads to 'after'") < at("All branches of the decision between 'left' and 'right' rejoin first"));
    assert!(text.contains("2 findings, from 1 cause (4 violations in the certificate)."), "{text}");
    let sarif = setup.run(&["--format", "sarif"]).json();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 4);
}

#[test]
fn a_copied_secret_is_traced_to_its_source() {
    let net = pnml("a d.s", &["copy mid: a =d.s:read -> b.x", "again mid: b.x:read -> c.y", "look lo: c.y:read -> e"]);
    let text = Setup::new(&net, LABELS).run(&[]).stdout;
    assert!(text.contains("'y' became High when 'again' read 'x' and wrote it."), "{text}");
    assert!(text.contains("'x' became High when 'copy' read 's' and wrote it."), "{text}");
}

#[test]
fn an_unbounded_net_has_a_whole_list_only_if_the_bounds_meet() {
    let steps = [
        "pump mid: =a -> heap",
        "look lo: c =d.s:read -> e",
        "left mid: k -> x",
        "right mid: k -> y",
        "both lo ?s: heap x y -> f",
    ];
    let setup = Setup::new(&pnml("a c k d.s", &steps), LABELS);
    let (code, certificate) = setup.check(&[]);
    assert_eq!((code, &certificate["complete"]), (1, &serde_json::json!(true)));
    let fixpoints = ["--without", "abstractions"];
    let (code, certificate) = setup.check(&fixpoints);
    assert_eq!((code, &certificate["complete"]), (1, &serde_json::json!(false)));
    assert!(certificate["reason"].as_str().unwrap().contains("'heap'"));
    assert!(setup.run(&fixpoints).stdout.contains("The list is incomplete"));
}
