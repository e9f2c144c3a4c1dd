//! Names in a trace that differ from the model's only in spelling.

use super::{SAFE, START, expect, replay, take};
use crate::support::Scratch;

const SPELT: &str = "only in spelling";

#[test]
fn a_misspelt_name_or_key_is_refused_as_that() {
    let step = take("ann", 1, 0, true);
    for (right, wrong) in
        [("take", "Take"), ("amount", "Amount "), ("ann", "ANN"), ("allowed", "Allowed"), ("params", "Params")]
    {
        expect(&replay(SAFE, &[START, &step.replace(right, wrong)], &[]), 2, &["trace:2: ", wrong, SPELT]);
    }
    for state in [r#""State": {"day": true}"#, r#""state": {"Day": true}"#] {
        expect(&replay(SAFE, &[START, &format!(r#"{{"event": "dusk", "allowed": true, {state}}}"#)], &[]), 2, &[SPELT]);
    }
    expect(&replay(SAFE, &[&START.replace("keepers", "Keepers"), &step], &[]), 2, &["trace:1: ", SPELT]);
    expect(&replay(SAFE, &[START, r#"{"event": "dusk", "allowed": true, "State": "running"}"#], &[]), 0, &[]);
}

#[test]
fn a_new_element_that_is_like_a_known_one_gets_a_warning() {
    let open = r#"{"constants": {"keepers": ["Zoë"], "code": 42}}"#;
    for name in ["zoë", "Zoe\u{308}", "Zoë "] {
        expect(&replay(SAFE, &[open, &take(name, 1, 0, false)], &[]), 0, &[SPELT, "another PERSON"]);
    }
    assert!(!replay(SAFE, &[open, &take("Zora", 1, 0, false)], &[]).stdout.contains(SPELT));
    let with_boss = SAFE.replace("keepers code", "keepers code Boss").replace("axioms", "axioms @boss Boss ∈ PERSON");
    expect(&replay(&with_boss, &[&open.replace("Zoë", "boss"), &take("Boss", 1, 0, true)], &[]), 1, &[SPELT]);
}

#[test]
fn a_column_is_a_parameter_in_any_spelling_but_never_a_variable() {
    let scratch = Scratch::new();
    let start = scratch.file("start.json", START);
    let model = SAFE.replace("entered", "codeEntered");
    let table = |lines: &[&str]| replay(&model, lines, &["--initial", &start]);
    expect(&table(&["event,allowed,who,amount,Code entered", "take,true,bob,1,42"]), 0, &[]);
    expect(&table(&["event,allowed,Day", "dusk,true,true"]), 0, &["'Day' differs from 'day'"]);
}

#[test]
fn a_field_that_a_mapping_would_read_as_empty_is_refused() {
    let scratch = Scratch::new();
    let rules = "allowed = { error.code = '' }\nconstants = { keepers = [], code = 1 }\n[[rule]]\nevent = 'dusk'";
    let mapped = |lines: &[&str]| replay(SAFE, lines, &["--mapping", &scratch.file("rules.toml", rules)]);
    expect(&mapped(&[r#"{"error": {"text": "none"}}"#]), 0, &[]);
    expect(&mapped(&[r#"{"Error": {"code": 13}}"#]), 2, &["trace:1: ", "'Error.code'", SPELT]);
    expect(&mapped(&["time,error.Code", "1,13"]), 2, &["trace:2: ", SPELT]);
}
