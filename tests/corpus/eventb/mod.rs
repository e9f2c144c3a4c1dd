//! Every Event-B model of the corpus runs a trace, and catches the ways in which it can be wrong.

mod himacf;
mod strace;

use crate::corpus;
use crate::support::{Output, Scratch, ifcert, text};
use himacf::System;
use serde_json::{Value, json};

fn model(path: &str) -> String {
    text(&corpus(&format!("eventb/{path}"))).to_owned()
}

fn replay(model: &str, flags: &[&str], trace: &[Value]) -> Output {
    let scratch = Scratch::new();
    let path = scratch.file("trace.jsonl", trace.iter().map(|line| format!("{line}\n")).collect::<String>());
    ifcert(&[&["replay", model, &path, "--format", "json"], flags].concat())
}

fn step(event: &str, params: Value, allowed: bool) -> Value {
    json!({"event": event, "params": params, "allowed": allowed})
}

/// The trace conforms, and does not once its last grant or denial is turned round, or its last
/// grant loses a parameter.
fn conforms_and_no_more(model: &str, flags: &[&str], trace: &[Value]) {
    let output = replay(model, flags, trace);
    assert_eq!(output.code, 0, "{model}: {}{}", output.stdout, output.stderr);
    let last = |allowed: bool| trace.iter().rposition(|line| line["allowed"] == allowed).expect("both decisions occur");
    let caught = |position: usize, kind: &str, spoil: &dyn Fn(&mut Value)| {
        let mut spoiled = trace.to_vec();
        spoil(&mut spoiled[position]);
        let output = replay(model, flags, &spoiled);
        assert_eq!(output.code, 1, "{model}: {kind}: {}", output.stderr);
        let first = &output.json()["violations"][0];
        assert_eq!((&first["kind"], &first["line"]), (&json!(kind), &json!(position + 1)), "{model}");
    };
    caught(last(false), "wrong-grant", &|line| line["allowed"] = json!(true));
    caught(last(true), "wrong-denial", &|line| line["allowed"] = json!(false));
    if let Some((name, _)) = trace[last(true)]["params"].as_object().and_then(|params| params.iter().next()) {
        caught(last(true), "missing-parameter", &|line| line["params"][name] = Value::Null);
    }
}

#[test]
fn cars_on_a_bridge_at_every_level() {
    let plain = |steps: &[(&str, bool)]| {
        let steps = steps.iter().map(|(event, allowed)| step(event, json!({}), *allowed));
        [json!({"constants": {"cars_limit": 1}})].into_iter().chain(steps).collect::<Vec<_>>()
    };
    let path = model("textbook/cars-on-bridge");
    conforms_and_no_more(&path, &["--machine", "M0"], &plain(&[("ML_out", true), ("ML_out", false), ("ML_in", true)]));
    let round_trip = plain(&[("ML_out", true), ("IL_in", true), ("ML_in", false), ("IL_out", true), ("ML_in", true)]);
    conforms_and_no_more(&path, &["--machine", "M1"], &round_trip);
    conforms_and_no_more(&format!("{path}/M1.bum"), &[], &round_trip);
    conforms_and_no_more(&path, &["--machine", "M2"], &plain(&[("ML_out_2", false), ("Ml_tl_green", true)]));
    conforms_and_no_more(&path, &[], &plain(&[("ML_out_2", false), ("ML_out_arr", true)]));
}

#[test]
fn traffic_lights_from_a_folder_and_an_archive() {
    let colours = |colours: Value, allowed| step("set_cars_colours", json!({"new_value_colours": colours}), allowed);
    let trace = [
        step("push_button", json!({}), true),
        step("set_peds_green", json!({}), true),
        step("set_peds_red", json!({}), true),
        colours(json!(["green"]), false),
        colours(json!(["red", "yellow"]), true),
        colours(json!("{green}"), true),
    ];
    conforms_and_no_more(&model("textbook/traffic-light"), &[], &trace);
    conforms_and_no_more(&model("textbook/traffic-light.zip"), &[], &trace);
}

#[test]
fn binary_search_with_and_without_choices() {
    let (path, constants) =
        (model("textbook/binary-search"), json!({"n": 4, "f": {"0": 1, "1": 3, "2": 5, "3": 7}, "v": 7}));
    let plain = |event, allowed| step(event, json!({}), allowed);
    let halving = [plain("found", false), plain("search_inc", true), plain("search_inc", true), plain("found", true)];
    conforms_and_no_more(&path, &[], &[&[json!({"constants": constants})], &halving[..]].concat());

    let start = json!({"constants": constants, "state": {"k": 0}});
    let to = |k: i32| json!({"event": "search_inc", "allowed": true, "state": {"k": k}});
    conforms_and_no_more(&path, &["--machine", "M2"], &[start.clone(), to(2), halving[0].clone(), halving[1].clone()]);
    let outside = replay(&path, &["--machine", "M2"], &[start.clone(), to(0)]).json();
    assert_eq!(outside["violations"][0]["kind"], "wrong-state");
    let unsaid = replay(&path, &["--machine", "M2"], &[start, plain("search_inc", true)]);
    assert_eq!(unsaid.code, 3);
    assert!(unsaid.json()["reason"].as_str().unwrap().contains("search_inc/act1"));
}

#[test]
fn a_file_system_whose_sets_are_not_given() {
    let trace = [
        step("create_folder", json!({"folder": "home", "parent": "Root", "name": "home"}), true),
        step("create_file", json!({"file": "a", "parent": "home", "name": "notes"}), true),
        step("create_hard_link", json!({"file": "a", "parent": "Root", "name": "link"}), true),
        step("delete_file", json!({"file": "a", "parent": "home", "name": "notes"}), false),
        step("delete_hard_link", json!({"file": "a", "parent": "Root", "name": "link"}), true),
        step("rename_file", json!({"file": "a", "parent": "home", "oldName": "notes", "name": "old"}), true),
        step("delete_file", json!({"file": "home", "parent": "Root", "name": "home"}), false),
        step("delete_file", json!({"file": "a", "parent": "home", "name": "old"}), true),
    ];
    conforms_and_no_more(&model("textbook/file-system"), &[], &trace);
}

fn himacf_trace(system: &System, accesses: usize) -> Vec<Value> {
    [system.start()].into_iter().chain(system.create_and_delete()).chain(system.accesses().take(accesses)).collect()
}

#[test]
fn himacf_decides_as_a_walk_up_the_tree_does() {
    let trace = himacf_trace(&System { entities: 100 }, 200);
    conforms_and_no_more(&model("himacf-base"), &[], &trace);
    conforms_and_no_more(&model("himacf-base/base-model.txt"), &["--skip-invariants"], &trace);
}

#[test]
fn himacf_refuses_a_cycle_of_containers() {
    let system = System { entities: 100 };
    let mut start = system.start();
    start["state"]["Parent"]["e1"] = json!("e7");
    start["state"]["EntityNames"]["e1"] = json!([["e7", "name1"]]);
    let report = replay(&model("himacf-base"), &[], &[start, system.access(0, "Read", 0)]).json();
    let false_ones = report["violations"][0]["formulas"].as_array().unwrap();
    assert_eq!(false_ones.iter().map(|formula| &formula["label"]).collect::<Vec<_>>(), ["NoCyclesForContainers"]);
    assert!(false_ones[0]["counterexample"]["C"].as_str().unwrap().contains("e7"));
}

#[test]
fn every_model_survives_conversion_both_ways() {
    let textbook = ["binary-search", "cars-on-bridge", "file-system", "traffic-light", "traffic-light.zip"];
    for path in textbook.map(|name| format!("textbook/{name}")).into_iter().chain(["himacf-base".into()]) {
        let scratch = Scratch::new();
        let (first, archive) = (scratch.path("first.eventb"), scratch.path("model.zip"));
        assert_eq!(ifcert(&["convert", &model(&path), "--to", "eventb", "-o", &first]).code, 0, "{path}");
        assert_eq!(ifcert(&["convert", &first, "--to", "rodin", "-o", &archive]).code, 0, "{path}");
        assert_eq!(
            ifcert(&["convert", &archive, "--to", "eventb"]).stdout,
            std::fs::read_to_string(first).unwrap(),
            "{path}"
        );
    }
}
