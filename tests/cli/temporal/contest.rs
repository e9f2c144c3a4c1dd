//! `temporal --properties`, alone and in a batch.

use crate::support::{Scratch, ifcert};
use serde_json::json;

const STEP: &str = "tr go start -> end\npl start (2)\n";
const ENDED: &str =
    "<integer-le><integer-constant>2</integer-constant><tokens-count><place>end</place></tokens-count></integer-le>";

fn within(tags: &str, inner: &str) -> String {
    tags.rsplit(' ').fold(inner.to_owned(), |inner, tag| format!("<{tag}>{inner}</{tag}>"))
}

fn properties(formulas: &[(&str, String)]) -> String {
    let property =
        |(id, formula): &(&str, String)| within("property", &(within("id", id) + &within("formula", formula)));
    within("property-set", &formulas.iter().map(property).collect::<String>())
}

fn bound() -> (&'static str, String) {
    ("most", within("place-bound place", "end"))
}

#[test]
fn a_deadlock_has_no_next_state_in_ctl_and_repeats_in_ltl() {
    let scratch = Scratch::new();
    let ctl = properties(&[("on", within("all-paths globally exists-path next", "<true/>")), bound()]);
    let ltl = properties(&[("stays", within("all-paths next next next", ENDED))]);
    let (model, ctl, ltl) = (scratch.file("m.net", STEP), scratch.file("c.xml", ctl), scratch.file("l.xml", ltl));
    let output = ifcert(&["temporal", &model, "--properties", &ctl, "--properties", &ltl, "--format", "json"]);
    let expected =
        json!([{"id": "on", "verdict": "violated"}, {"id": "most", "bound": 2}, {"id": "stays", "verdict": "holds"}]);
    assert_eq!((output.code, &output.json()["formulas"]), (1, &expected));
    assert_eq!(ifcert(&["temporal", &model, "--properties", &ltl]).code, 0);
    assert_eq!(ifcert(&["temporal", &model, "--properties", &ltl, "--timeout", "0"]).code, 3);
    assert_eq!(ifcert(&["temporal", &model, "--properties", &ltl, "--ltl", "F end"]).code, 2);
}

#[test]
fn an_unbounded_net_keeps_what_a_run_decides() {
    let scratch = Scratch::new();
    let file = scratch.file("r.xml", properties(&[("two", within("exists-path finally", ENDED)), bound()]));
    let output =
        ifcert(&["temporal", &scratch.file("m.net", "tr go -> end\n"), "--properties", &file, "--format", "json"]);
    let expected = json!([{"id": "two", "verdict": "holds"}, {"id": "most", "bound": null}]);
    assert_eq!((output.code, &output.json()["formulas"]), (3, &expected));
}

#[test]
fn a_batch_finds_the_formula_files_beside_each_net() {
    let scratch = Scratch::new();
    for (folder, tokens) in [("a", "2"), ("b", "1")] {
        std::fs::create_dir(scratch.path(folder)).unwrap();
        scratch.file(&format!("{folder}/model.net"), STEP.replace('2', tokens));
        scratch.file(&format!("{folder}/UpperBounds.xml"), properties(&[bound()]));
        scratch.file(&format!("{folder}/own.xml"), properties(&[("two", within("exists-path finally", ENDED))]));
    }
    let (folder, results) = (scratch.path(""), scratch.path("results.jsonl"));
    let answers = |flags: &[&str], field: &str| -> Vec<serde_json::Value> {
        ifcert(&[&["batch", &folder, "--jobs", "1", "-o", &results, "--resume"], flags].concat());
        let answer = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["formulas"][0][field].clone();
        std::fs::read_to_string(&results).unwrap().lines().map(answer).collect()
    };
    assert_eq!(answers(&["--command", "temporal"], "bound"), [2, 1]);
    assert_eq!(answers(&["--properties", "own.xml"], "verdict"), ["holds", "violated"]);
    // A changed formula file is answered again.
    scratch.file("b/own.xml", properties(&[("any", "<true/>".to_owned())]));
    assert_eq!(answers(&["--properties", "own.xml"], "verdict"), ["holds", "holds"]);
}
