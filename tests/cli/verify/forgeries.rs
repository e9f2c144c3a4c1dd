//! Each forgery is refused with its reason.

use super::{assert_accepted, assert_refused, case, certificate, verify};
use crate::support::Scratch;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde_json::{Value, json};
use std::io::Read;

/// A true certificate to forge from.
struct Original {
    model: String,
    certificate: Value,
}

impl Original {
    fn new(name: &str) -> Self {
        let model = case(name);
        let certificate = certificate(&[&model], &["--evidence"]);
        assert_accepted(&certificate, &[&model]);
        Self { model, certificate }
    }

    #[track_caller]
    fn refuses(&self, reason: &str, forge: impl FnOnce(&mut Value)) {
        let mut forged = self.certificate.clone();
        forge(&mut forged);
        assert_refused(&forged, &[&self.model], reason);
    }

    /// Forges the bytes of the invariant for the reachable states: ten for each node.
    #[track_caller]
    fn refuses_diagram(&self, reason: &str, forge: impl FnOnce(&mut Vec<u8>)) {
        self.refuses(reason, |certificate| {
            let diagram = &mut invariants(certificate)["diagrams"][0];
            let (mut bytes, mut packed) = (Vec::new(), Vec::new());
            ZlibDecoder::new(&BASE64_STANDARD.decode(diagram.as_str().unwrap()).unwrap()[..])
                .read_to_end(&mut bytes)
                .unwrap();
            forge(&mut bytes);
            ZlibEncoder::new(&bytes[..], Default::default()).read_to_end(&mut packed).unwrap();
            *diagram = BASE64_STANDARD.encode(packed).into();
        });
    }
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    value.as_array_mut().unwrap()
}

fn invariants(certificate: &mut Value) -> &mut Value {
    &mut certificate["evidence"][0]["invariants"]
}

fn claim_holds(certificate: &mut Value) {
    certificate["verdict"] = "holds".into();
    list(&mut certificate["requirements"]).iter_mut().for_each(|requirement| requirement["verdict"] = "holds".into());
}

#[test]
fn a_dropped_violation() {
    let original = Original::new("auction-two-tickets");
    for position in 0..original.certificate["violations"].as_array().unwrap().len() {
        original
            .refuses("is not listed, and nothing rules it out", |c| _ = list(&mut c["violations"]).remove(position));
    }
}

#[test]
fn an_invented_violation() {
    let original = Original::new("causal-two-causes");
    let add = |field: &'static str, value: &'static str| {
        move |certificate: &mut Value| {
            let mut invented = certificate["violations"][0].clone();
            invented[field] = value.into();
            list(&mut certificate["violations"]).push(invented);
        }
    };
    original.refuses("has a false witness", add("target", "nobody"));
    original.refuses("has a false witness", add("criterion", "StrongUsage"));
    original.refuses("nothing shows that WeakCausal", add("criterion", "WeakCausal"));
    original.refuses("is listed twice", add("grade", "possible"));
    original.refuses("it has no requirement 'other'", add("requirement", "other"));
    original.refuses("it is malformed", |c| list(&mut c["violations"]).push(json!({"criterion": "NoRead"})));
}

#[test]
fn a_verdict_turned_to_holds() {
    let original = Original::new("cond-claims-a-resource");
    original.refuses("its verdict is `holds`", claim_holds);
    original.refuses("nothing rules it out", |certificate| {
        claim_holds(certificate);
        certificate["violations"] = json!([]);
    });
    original.refuses("is not waived as the policy waives it", |certificate| {
        claim_holds(certificate);
        list(&mut certificate["violations"]).iter_mut().for_each(|entry| entry["waived"] = "trust me".into());
    });
    original.refuses("it names no criterion", |certificate| certificate["criteria"] = json!([]));
    Original::new("causal-downgraded").refuses("the downgraders", |certificate| certificate["downgraders"] = json!([]));
}

#[test]
fn a_cut_witness() {
    let original = Original::new("auction-two-tickets");
    let reason = "has a false witness";
    original.refuses(reason, |c| _ = list(&mut c["violations"][0]["witness"]["run"]).pop());
    original.refuses(reason, |c| _ = list(&mut c["violations"][0]["witness"]["run"]).remove(0));
    original.refuses(reason, |c| _ = list(&mut c["violations"][1]["witness"]["alternative"]).pop());
    original.refuses(reason, |c| c["violations"][1]["witness"]["run"] = json!([]));
    original.refuses(reason, |c| c["violations"][1]["witness"]["run"][0]["mode"] = 99.into());
    original.refuses(reason, |c| c["violations"][1]["witness"]["initial"] = 1.into());
    original.refuses("is not tied", |c| _ = list(&mut c["violations"][1]["witness"]["alternative_chain"]).remove(0));
}

#[test]
fn an_invariant_that_is_none() {
    let original = Original::new("auction-two-tickets");
    original.refuses_diagram("misses the initial state", |bytes| bytes.truncate(10));
    original.refuses_diagram("is not inductive", |bytes| bytes.truncate(20));
    original.refuses("is not inductive", |certificate| invariants(certificate)["claims"] = json!({}));
    original.refuses("a diagram that it lacks", |certificate| invariants(certificate)["reachable"] = 9999.into());
    original.refuses("variables do not fit", |certificate| invariants(certificate)["variables"][0] = json!([9999, 1]));
    original.refuses("nothing", |certificate| *invariants(certificate) = Value::Null);
}

#[test]
fn damaged_diagrams() {
    let original = Original::new("auction-two-tickets");
    original.refuses_diagram("it is cut short", |bytes| _ = bytes.pop());
    original.refuses_diagram("it is cut short", Vec::clear);
    original.refuses_diagram("node 2 is cyclic", |bytes| bytes[22..26].copy_from_slice(&2_u32.to_le_bytes()));
    original.refuses_diagram("node 2 is cyclic", |bytes| bytes[26..30].fill(0xff));
    original.refuses_diagram("node 0 is cyclic or out of order", |bytes| bytes[0] += 1);
    for (kept, reason) in [(40, "cannot be unpacked"), (41, "not base64")] {
        original.refuses(reason, |certificate| {
            let diagram = &mut invariants(certificate)["diagrams"][0];
            *diagram = diagram.as_str().unwrap()[..kept].into();
        });
    }
}

#[test]
fn a_false_run_in_the_evidence() {
    let original = Original::new("causal-two-causes");
    let run = |forge: fn(&mut Value)| move |c: &mut Value| forge(&mut c["evidence"][0]["runs"]["without_source"][0]);
    original.refuses("cannot fire", run(|sample| _ = list(&mut sample["run"]).remove(0)));
    original.refuses("is empty", run(|sample| sample["run"] = json!([])));
    original.refuses("an element that the model lacks", run(|sample| sample["source"] = 9999.into()));
    original.refuses("it holds the source", |certificate| {
        let evidence = &mut certificate["evidence"][0];
        let first = evidence["runs"]["without_source"][0]["run"][0].as_u64().unwrap() as usize;
        let source = evidence["runs"]["without_source"][0]["source"].as_u64().unwrap() as usize;
        evidence["names"]["activities"][source][0] = evidence["names"]["modes"][first][0].clone();
    });
}

#[test]
fn another_model() {
    let (secure, leaking) = (Original::new("causal-downgraded"), Original::new("causal-one-cause"));
    assert_refused(&secure.certificate, &[&leaking.model], "it is of another model");
    let mut renamed = secure.certificate;
    renamed["models"] = leaking.certificate["models"].clone();
    assert_refused(&renamed, &[&leaking.model], "nothing rules it out");
}

#[test]
fn deleted_assumptions() {
    let inputs = ["models/loan-repaired.bpmn", "--policy", "models/loan.toml"];
    let original = certificate(&inputs, &["--evidence"]);
    let is_premise = |note: &Value| ["assumption", "bound", "abstraction"].contains(&note["kind"].as_str().unwrap());
    let notes = original["notes"].as_array().unwrap();
    assert!(notes.iter().any(is_premise));
    for position in (0..notes.len()).filter(|&position| is_premise(&notes[position])) {
        let mut forged = original.clone();
        list(&mut forged["notes"]).remove(position);
        assert_refused(&forged, &inputs, "its notes do not state");
    }
}

const POLICY: &str = r#"
[[requirement]]
kind = "separation-of-duty"
activities = ["Bid", "ReceiveConf"]

[[waiver]]
criterion = "NoWriteNeutral"
source = "Bid"
reason = "The price is public"
"#;

#[test]
fn another_policy() {
    let (scratch, model) = (Scratch::new(), case("auction-two-tickets"));
    let (policy, other) = (scratch.file("policy.toml", POLICY), scratch.file("other.toml", "[data]\nH = 'High'\n"));
    let inputs = [&model, "--policy", &policy];
    let certificate = certificate(&inputs, &["--evidence"]);
    assert_accepted(&certificate, &inputs);
    assert_refused(&certificate, &[&model], "it was made with a policy");
    assert_refused(&certificate, &[&model, "--policy", &other], "it is of another policy");

    let mut forged = certificate.clone();
    list(&mut forged["violations"]).retain(|entry| entry["criterion"] != "SeparationOfDuty");
    forged["requirements"][1]["verdict"] = "holds".into();
    assert_refused(&forged, &inputs, "SeparationOfDuty from 'Bid'");
    list(&mut forged["requirements"]).pop();
    assert_refused(&forged, &inputs, "its requirements are not those of the policy");

    let mut partial = certificate;
    partial["evidence"][1] = Value::Null;
    assert_eq!(verify(&partial, &inputs).code, 3);
}

/// Such a certificate is true, but of another question.
#[test]
fn a_pass_by_leaving_criteria_out_is_named_as_such() {
    let Original { model, mut certificate } = Original::new("read-up");
    claim_holds(&mut certificate);
    certificate["violations"] = json!([]);
    list(&mut certificate["criteria"]).retain(|criterion| criterion != "NoRead");
    let summary = verify(&certificate, &[&model]).json()["summary"].to_string();
    assert!(summary.contains("It says nothing of NoRead."), "{summary}");
}
