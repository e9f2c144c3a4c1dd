//! Verdicts, and what a finding shows.

use super::{SAFE, START, expect, replay, take};
use serde_json::json;

#[test]
fn a_wrong_grant_shows_the_line_the_false_guards_and_their_values() {
    let output = replay(SAFE, &[START, &take("ann", 2, 0, true), "", &take("bob", 4, 7, true), "not read"], &[]);
    expect(&output, 1, &[]);
    let found = &output.json()["violations"][0];
    assert_eq!((&found["kind"], &found["line"], &found["event"]), (&json!("wrong-grant"), &json!(4), &json!("take")));
    assert_eq!((&found["formulas"][0]["label"], &found["formulas"][0]["line"]), (&json!("enough"), &json!(18)));
    assert_eq!(found["formulas"][0]["values"], json!({"amount": "4", "coins": "3"}));
    assert_eq!(found["formulas"][1]["values"]["keepers"], "{ann}");
}

#[test]
fn a_denial_changes_nothing_so_the_replay_goes_on() {
    let report =
        replay(SAFE, &[START, &take("ann", 5, 0, false), &take("ann", 5, 0, true), &take("ann", 1, 0, true)], &[])
            .json();
    let kinds: Vec<_> = report["violations"].as_array().unwrap().iter().map(|found| &found["kind"]).collect();
    assert_eq!(kinds, ["wrong-denial", "wrong-grant"]);
}

#[test]
fn a_missing_parameter_is_erroneous_unless_another_guard_is_false() {
    let without_code = |amount, allowed| {
        json!({"event": "take", "params": {"who": "bob", "amount": amount}, "allowed": allowed}).to_string()
    };
    for allowed in [true, false] {
        expect(&replay(SAFE, &[START, &without_code(1, allowed)], &[]), 1, &["missing-parameter", "entered"]);
    }
    expect(&replay(SAFE, &[START, &without_code(9, false)], &[]), 0, &[]);
}

#[test]
fn axioms_and_invariants_are_checked() {
    expect(&replay(SAFE, &[&START.replace("42", "0"), &take("ann", 1, 0, true)], &[]), 1, &["false-axiom", "code ∈ 1"]);
    let overfilled = [START, &take("ann", -6, 0, true)];
    expect(&replay(SAFE, &overfilled, &[]), 1, &["false-invariant", r#""coins":"11""#]);
    expect(&replay(SAFE, &overfilled, &["--skip-invariants"]), 0, &["the invariants were not checked"]);
    let rich = START.replace("}}", r#"}, "state": {"day": true, "coins": 11}}"#);
    expect(&replay(SAFE, &[&rich], &[]), 1, &["false-invariant"]);
}

#[test]
fn a_state_in_the_trace_is_compared_with_the_models() {
    let leaving =
        |coins: i32| take("ann", 1, 0, true).replace("true}", &format!(r#"true, "state": {{"coins": {coins}}}}}"#));
    expect(&replay(SAFE, &[START, &leaving(4)], &[]), 0, &[]);
    expect(&replay(SAFE, &[START, &leaving(5)], &[]), 1, &["wrong-state", r#""coins in the model":"4""#]);
}

#[test]
fn an_ill_defined_guard_is_an_error_of_the_model_unless_an_earlier_one_is_false() {
    let model = SAFE.replace("entered = code", "code ÷ entered = 1");
    expect(
        &replay(&model, &[START, &take("bob", 1, 0, false)], &[]),
        2,
        &["model.eventb:19", "take/right", "trace:2", "zero"],
    );
    expect(&replay(&model, &[START, &take("bob", 9, 0, false)], &[]), 0, &[]);
}

#[test]
fn what_cannot_be_run_is_named_and_never_passes() {
    let endless = SAFE.replace("amount ≤ coins", "∃n · n ∗ n = amount + coins");
    let trace = [START, &take("ann", 4, 0, true)];
    expect(&replay(&endless, &trace, &[]), 3, &["take/enough cannot be run", "n has no range"]);
    expect(&replay(&endless, &trace, &["--skip", "take/enough"]), 0, &["take/enough was taken as true"]);
    expect(&replay(&endless, &trace, &["--skip", "take/enuogh"]), 2, &["the nearest is 'take/enough'"]);
    expect(
        &replay(&SAFE.replace("@day day ∈ BOOL", "@day day ∈ BOOL @square ∀n · n ∗ n ≥ coins − 10"), &trace, &[]),
        3,
        &["square"],
    );
}

#[test]
fn a_non_deterministic_action_takes_its_value_from_the_trace() {
    let model = SAFE.replace("coins ≔ coins − amount", "coins :∣ coins' ∈ ℕ ∧ coins' ≤ coins − amount");
    let choosing = |coins: i32| take("ann", 1, 0, true).replace(r#""who""#, &format!(r#""coins'": {coins}, "who""#));
    expect(&replay(&model, &[START, &choosing(2), &take("ann", 3, 0, false)], &[]), 0, &[]);
    expect(&replay(&model, &[START, &choosing(5)], &[]), 1, &["wrong-state"]);
    expect(&replay(&model, &[START, &take("ann", 1, 0, true)], &[]), 3, &["take/coins", "non-deterministic"]);
    expect(&replay(&model, &[START, &take("ann", 5, 0, true)], &[]), 0, &[]);
}

#[test]
fn a_bad_line_is_named() {
    let good = take("ann", 1, 0, true);
    let cases = [
        (good[..30].to_owned(), "not one JSON object"),
        ("[1]".to_owned(), "not one JSON object"),
        (good.replace("take", "tace"), "the nearest is 'take'"),
        (good.replace("amount", "amuont"), "the nearest is 'amount'"),
        (good.replace(":1,", ":true,"), "no value of type ℤ"),
        (good.replace(":1,", ":1.5,"), "no integer"),
        (good.replace("ann", "anne"), "no element of PERSON"),
        (good.replace("true", "\"yes\""), "true or false"),
        (good.replace("allowed", "granted"), "has no \"allowed\""),
        (START.to_owned(), "first line"),
    ];
    for (line, cause) in cases {
        expect(&replay(SAFE, &[START, &good, &line], &[]), 2, &["trace:3: ", cause]);
    }
    expect(&replay(SAFE, &[&good], &[]), 2, &["trace:1: ", "has no value"]);
}

#[test]
fn an_empty_trace_and_a_timeout_are_no_pass() {
    for lines in [&[][..], &[START], &["", " "]] {
        expect(&replay(SAFE, lines, &[]), 3, &["no operation"]);
    }
    let slow = SAFE.replace("amount ≤ coins", "∀n · n ∈ 0 ‥ 90000000 ⇒ n ∗ n + coins ≥ amount");
    expect(&replay(&slow, &[START, &take("ann", 1, 0, true)], &["--timeout", "0.2"]), 3, &["--timeout"]);
}

#[test]
fn step_shows_the_state_around_a_line() {
    let lines = [START, &take("ann", 1, 0, true), &take("bob", 2, 42, true)];
    let shown = &replay(SAFE, &lines, &["--step", "3"]).json()["snapshots"][0];
    assert_eq!((&shown["before"]["coins"], &shown["after"]["coins"]), (&json!("4"), &json!("2")));
    assert_eq!(shown["guards"], json!({"who": "true", "enough": "true", "right": "true"}));
    expect(&replay(SAFE, &lines, &["--step", "3,9", "--format", "text"]), 0, &["coins = 2", "--step 9: no operation"]);
}
