//! How a trace may spell values, and which constants it may leave out.

use super::{expect, replay};
use serde_json::{Value, json};

/// A model whose one event is applicable if its parameter, of the set `within`, equals `value`.
fn equal_to(within: &str, value: &str) -> String {
    format!(
        "context C sets COLOUR NAME constants red green axioms @colours partition(COLOUR, {{red}}, {{green}}) end
        machine M sees C events event show any x where @type x ∈ {within} @same x = {value} end end"
    )
}

fn show(value: &Value) -> String {
    json!({"event": "show", "params": {"x": value}, "allowed": true}).to_string()
}

#[test]
fn every_spelling_that_the_type_makes_clear_is_read() {
    let cases = [
        ("ℤ", "12", json!([12, 12.0, "12", "12.0", "3 * 4"])),
        ("ℤ", "2 ^ 63", json!([9223372036854775808u64, "9223372036854775808"])),
        ("BOOL", "TRUE", json!([true, "TRUE", "true"])),
        ("ℙ(COLOUR)", "COLOUR", json!([["green", "red", "red"], "{red, green}", "COLOUR", "[\"red\", \"green\"]"])),
        ("ℙ(NAME)", "∅", json!([[], {}, "∅", "{}"])),
        ("COLOUR × ℤ", "red ↦ 1", json!([["red", 1], {"red": 1}, "red ↦ 1", "red |-> 1"])),
        ("ℤ × ℤ × BOOL", "1 ↦ 2 ↦ TRUE", json!([[[1, 2], true], [1, 2, true]])),
        ("ℤ ⇸ COLOUR", "{0 ↦ red, 1 ↦ green}", json!([{"0": "red", "1": "green"}, [[0, "red"], "1 ↦ green"]])),
        ("COLOUR ↔ ℤ", "{red ↦ 1, red ↦ 2}", json!([{"red": [1, 2], "green": []}, "{red} × (1 ‥ 2)"])),
        ("COLOUR ⇸ ℙ(ℤ)", "{red ↦ {1, 2}, green ↦ ∅}", json!([{"red": [1, 2], "green": []}])),
        ("ℤ × ℤ ⇸ ℤ", "{1 ↦ 2 ↦ 3}", json!([{"1 ↦ 2": 3}, {"[1, 2]": 3}, [[1, 2, 3]]])),
    ];
    for (within, value, spellings) in cases {
        let lines: Vec<String> = spellings.as_array().unwrap().iter().map(show).collect();
        expect(&replay(&equal_to(within, value), &Vec::from_iter(lines.iter().map(String::as_str)), &[]), 0, &[]);
    }
}

#[test]
fn a_value_of_another_type_is_refused() {
    let cases = [
        ("ℤ", "1", json!("red")),
        ("ℤ", "1", json!("1 ÷ 0")),
        ("BOOL", "TRUE", json!(1)),
        ("COLOUR", "red", json!("blue")),
        ("ℙ(COLOUR)", "∅", json!("red")),
        ("ℙ(NAME)", "∅", json!([7])),
        ("ℤ × ℤ", "1 ↦ 2", json!([1, 2, 3])),
    ];
    for (within, value, spelling) in cases {
        expect(&replay(&equal_to(within, value), &[&show(&spelling)], &[]), 2, &["trace:1: 'x': "]);
    }
}

#[test]
fn carrier_sets_and_constants_may_be_given_or_left_to_the_axioms() {
    let model = "context C sets S constants a b first size axioms
        @all S = {a, b} @apart a ≠ b @first first = a @size size = card(S) end
        machine M sees C events event show any x where @is x = first ∧ size = 2 end end";
    let run = |constants: Value, name| {
        replay(model, &[&json!({"constants": constants}).to_string(), &show(&json!(name))], &[])
    };
    expect(&run(json!({}), "a"), 0, &[]);
    expect(&run(json!({"S": ["b", "a"]}), "first"), 0, &[]);
    expect(&run(json!({"a": "/bin", "b": "/etc"}), "/bin"), 0, &[]);
    expect(&run(json!({"S": 2, "a": "S2", "b": "S1"}), "S2"), 0, &[]);
    expect(&run(json!({"S": ["a", "b", "c"]}), "a"), 1, &["false-axiom"]);
    expect(&run(json!({"a": "a", "first": "c"}), "a"), 2, &["'c' is not among its elements"]);
    expect(&run(json!({"sise": 2}), "a"), 2, &["the nearest is 'size'"]);
}

#[test]
fn a_name_that_the_state_holds_outlives_thousands_that_it_does_not() {
    let model = "context C sets NAME end machine M sees C variables kept invariants @kept kept ⊆ NAME events
        event INITIALISATION then @none kept ≔ ∅ end
        event keep any x where @new x ∉ kept then @add kept ≔ kept ∪ {x} end
        event show any x where @new x ∉ kept end end";
    let keep = show(&json!("old")).replace("show", "keep");
    let mut lines = vec![keep.clone()];
    lines.extend((0..3000).map(|number| show(&json!(format!("n{number}")))));
    lines.push(keep.replace("true", "false"));
    expect(&replay(model, &Vec::from_iter(lines.iter().map(String::as_str)), &[]), 0, &[]);
}

#[test]
fn formulas_of_one_shape_keep_their_own_elements() {
    let model = "context C sets S end machine M sees C events
        event go any set one where @type one ∈ S @only ∀x · x ∈ set ⇔ x = one end end";
    let step = |set: &str, one: &str, allowed| {
        serde_json::json!({"event": "go", "params": {"set": set, "one": one}, "allowed": allowed}).to_string()
    };
    let start = r#"{"constants": {"S": ["a", "b", "c"]}}"#;
    let steps = [
        step("{a, b} ∖ {b}", "a", true),
        step("{a, b} ∖ {b}", "b", false),
        step("{b, c} ∖ {c}", "b", true),
        step("{b, c} ∖ {b}", "b", false),
        step("dom({a ↦ b} ∪ {a ↦ c} ∪ (∅ ◁ id))", "a", true),
        step("ran({a ↦ b} ∪ {a ↦ c} ∪ (∅ ◁ id))", "a", false),
    ];
    let lines: Vec<&str> = [start].into_iter().chain(steps.iter().map(String::as_str)).collect();
    expect(&replay(model, &lines, &[]), 0, &[r#""steps": 6"#]);
    let stranger = step("{b, d} ∖ {d}", "b", true);
    expect(&replay(model, &[start, &steps[0], &stranger], &[]), 2, &["trace:3: ", "'d'"]);
}
