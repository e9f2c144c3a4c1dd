//! `ifcert check` on nets that carry their own labels.

mod notes;
pub mod sketch;

use crate::support::{Scratch, ifcert, text};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

fn cases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "pnml")).collect()
}

pub fn check(arguments: &[&str]) -> (i32, Value) {
    let output = ifcert(&[&["check", "--format", "json"], arguments].concat());
    (output.code, output.json())
}

/// Each violation as "criterion source target via", sorted.
pub fn leaks(certificate: &Value) -> Vec<String> {
    lines(certificate, &["criterion", "source", "target", "via"])
}

fn lines(certificate: &Value, fields: &[&str]) -> Vec<String> {
    let line = |violation: &Value| fields.iter().filter_map(|&f| violation[f].as_str()).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<_> = certificate["violations"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

pub fn graded(certificate: &Value) -> Vec<String> {
    lines(certificate, &["criterion", "source", "target", "via", "grade"])
}

pub fn expected(case: &str, classification: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(case).with_extension("json");
    serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()[classification].take()
}

pub fn note_codes(certificate: &Value) -> Vec<&str> {
    certificate["notes"].as_array().unwrap().iter().map(|note| note["code"].as_str().unwrap()).collect()
}

fn every_case(engine: &str) {
    let cases = cases();
    assert!(cases.len() > 40);
    for path in cases {
        for classification in ["dynamic", "static"] {
            let expected = expected(text(&path), classification);
            let (code, found) = check(&[text(&path), "--engine", engine, "--classification", classification]);
            let case = format!("{} {classification}", path.display());
            assert_eq!(graded(&found), graded(&expected), "{case}");
            assert_eq!(code, i32::from(!graded(&expected).is_empty()), "{case}");
            assert_eq!(found["complete"], true, "{case}");
            assert!(found["states"].is_null() || found["states"] == expected["states"], "{case}");
        }
    }
}

#[test]
fn every_case_gives_its_answer_symbolically() {
    every_case("symbolic");
}

#[test]
fn every_case_gives_its_answer_explicitly() {
    every_case("explicit");
}

#[test]
fn the_certificate_says_what_was_certified() {
    use sha2::Digest;
    let model = "tests/cases/causal-downgraded.pnml";
    let (code, certificate) =
        check(&[model, "--criteria", "weakcausal,NOREAD,WeakCausal", "--classification", "Static"]);
    let hash: String = sha2::Sha256::digest(std::fs::read(model).unwrap()).iter().map(|b| format!("{b:02x}")).collect();
    assert_eq!((code, &certificate["verdict"]), (0, &json!("holds")));
    assert_eq!(certificate["models"], json!([{"path": model, "sha256": hash}]));
    assert_eq!(certificate["criteria"], json!(["NoRead", "WeakCausal"]));
    assert_eq!(certificate["classification"], "static");
    assert_eq!(certificate["downgraders"].as_array().unwrap().len(), 1);
}

#[test]
fn a_robbing_has_both_runs() {
    let (_, certificate) = check(&["models/auction-two-bidders.pnml", "--criteria", "StrongUsage"]);
    assert_eq!(leaks(&certificate), ["StrongUsage ClaimTicket ClaimTicket2 place_11"]);
    let last = |run: &str| certificate["violations"][0]["witness"][run].as_array().unwrap().last().unwrap().clone();
    assert_eq!(last("run"), json!({"transition": "ClaimTicket", "mode": 0}));
    assert_eq!(last("alternative"), json!({"transition": "ClaimTicket2", "mode": 0}));
}

#[test]
fn the_text_says_who_learns_what_and_where_labels_came_from() {
    let text = ifcert(&["check", "models/auction-highest-bid.pnml"]).stdout;
    let sentence = "Bidder learns about the secret 'H', because 'Branch2' depends on it and leads to 'ReceiveStatus'.";
    assert_eq!(text.matches(sentence).count(), 1, "the weak violation is folded into the strong one: {text}");
    assert!(text.contains("(WeakCond): 'Branch2' settles whether 'ReceiveStatus' can happen"), "{text}");
    assert!(text.contains("'Ticket' became High when AuctionHost, cleared High, wrote it in 'IssueTicket'."), "{text}");
}

#[test]
fn no_option_changes_the_violations_and_a_run_repeats_byte_for_byte() {
    let model = "models/auction-two-tickets.pnml";
    let run = |flags: &[&str]| ifcert(&[&["check", model, "--format", "json"], flags].concat());
    assert_eq!(run(&["--jobs", "1"]).stdout, run(&["--jobs", "4"]).stdout);
    assert_eq!(
        graded(&run(&["--without", "regions,pools,race"]).json()),
        graded(&expected("auction-two-tickets", "dynamic"))
    );
}

#[test]
fn an_inhibitor_arc_carries_a_leak_and_an_unbounded_one_is_refused() {
    let net = |start: &str| {
        format!(
            r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet">
            <place id="a"><initialMarking><text>1</text></initialMarking></place><place id="lock"/>
            <transition id="h"/><transition id="l"/>{start}<arc id="2" source="h" target="lock"/>
            <arc id="3" source="lock" target="l"><type value="inhibitor"/></arc></net></pnml>"#
        )
    };
    let policy = "activities.h = 'High'\nperformers.l = 'lo'\nsubjects.lo = 'Low'";
    for engine in ["symbolic", "explicit"] {
        let bounded = crate::policy::Setup::new(&net(r#"<arc id="1" source="a" target="h"/>"#), policy);
        assert_eq!(leaks(&bounded.check(&["--engine", engine]).1), ["StrongUsage h l lock", "WeakUsage h l lock"]);
        assert!(bounded.run(&["--engine", engine]).stdout.contains("it fills 'lock', which holds 'l' back"));
        let output = crate::policy::Setup::new(&net(""), policy).run(&["--engine", engine, "--timeout", "20"]);
        assert_eq!(output.code, 2, "{engine}: {}", output.stdout);
        assert!(output.stderr.contains("'lock' is unbounded"), "{}", output.stderr);
    }
}

#[test]
fn a_search_that_is_cut_short_never_passes() {
    for engine in ["symbolic", "explicit"] {
        for limit in [["--timeout", "0"], ["--memory", "1"]] {
            let (code, certificate) =
                check(&["models/auction-two-bidders.pnml", "--engine", engine, limit[0], limit[1]]);
            assert_eq!(
                (code, &certificate["verdict"], &certificate["complete"]),
                (3, &json!("unknown"), &json!(false))
            );
            assert!(certificate["reason"].as_str().unwrap().contains(limit[0]));
        }
    }
}

#[test]
fn bad_input_names_its_cause() {
    let scratch = Scratch::new();
    let plain =
        r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><transition id="t"/></net></pnml>"#;
    let faults = [
        (vec![scratch.file("plain.pnml", plain)], "plain.pnml: nothing is labelled"),
        (vec![scratch.file("cut.pnml", "<pnml>\n<net>\n</pnml>")], "cut.pnml:2"),
        (vec![scratch.path("absent.pnml")], "absent.pnml"),
        (vec!["models/auction-two-bidders.pnml".into(), "--criteria=NoReed".into()], "NoRead"),
    ];
    for (arguments, message) in faults {
        let arguments: Vec<_> = ["check"].into_iter().chain(arguments.iter().map(String::as_str)).collect();
        let output = ifcert(&arguments);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""));
        assert!(output.stderr.contains(message), "{}", output.stderr);
    }
}
