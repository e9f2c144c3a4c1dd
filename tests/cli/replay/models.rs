//! Reading models: refinement, Rodin's files, and faults.

use super::{SAFE, START, expect, replay, take};
use crate::support::{Scratch, ifcert};

/// `Vault` extends `take`; `Lamp` replaces the variable `day`.
const REFINEMENTS: &str = "
machine Vault refines Safe sees People variables day coins events
  event INITIALISATION extends INITIALISATION end
  event take extends take where @small amount ≤ 2 end
  event dusk extends dusk end
end
machine Lamp refines Vault sees People variables hour coins invariants
  @hour hour ∈ ℕ
  @glue day = bool(hour < 18) ∧ (day = FALSE ⇒ coins ≥ 5)
events
  event INITIALISATION with @day' day' = TRUE then @hour hour ≔ 9 @coins coins ≔ 5 end
  event dusk refines dusk where @early hour < 18 then @hour hour ≔ 18 end
end";

#[test]
fn an_extended_event_has_the_guards_and_actions_of_its_ancestor() {
    let model = format!("{SAFE}{REFINEMENTS}");
    let lines = [
        START,
        &take("ann", 3, 0, false),
        &take("bob", 1, 0, false),
        &take("ann", 2, 0, true),
        &take("ann", 2, 0, true),
        &take("ann", 2, 0, false),
    ];
    expect(&replay(&model, &lines, &["--machine", "Vault"]), 0, &[]);
    expect(&replay(&model, &lines, &["--machine", "Safe"]), 1, &["wrong-denial"]);
    expect(&replay(&model, &lines, &[]), 2, &["no event of Lamp", "--machine"]);
    expect(&replay(&model, &lines, &["--machine", "Valut"]), 2, &["the nearest is 'Vault'"]);
}

#[test]
fn a_gluing_invariant_is_checked_without_the_abstract_variable() {
    let starting_with = |coins: u32| START.replace("}}", &format!(r#"}}, "state": {{"hour": 9, "coins": {coins}}}}}"#));
    let run = |coins| {
        replay(&format!("{SAFE}{REFINEMENTS}"), &[&starting_with(coins), r#"{"event": "dusk", "allowed": true}"#], &[])
    };
    expect(&run(5), 0, &[]);
    expect(&run(4), 1, &["false-invariant", "glue"]);
}

#[test]
fn a_faulty_model_is_refused_with_its_line() {
    let cases = [
        ("amount ≤ coins", "amount ≤ ≤", ":18: "),
        ("day = TRUE)", "day = 3)", ":19: "),
        ("sees People", "sees Peple", "Peple"),
    ];
    for (good, bad, place) in cases {
        expect(&replay(&SAFE.replace(good, bad), &[START], &[]), 2, &["model.eventb", place]);
    }
    expect(&replay(START, &[START], &[]), 2, &["no Event-B model"]);
}

#[test]
fn no_element_of_a_rodin_file_is_dropped() {
    let run = |guard: &str| {
        let scratch = Scratch::new();
        let machine = format!(
            "<X.machineFile version='5'>\n<X.event name='a' X.label='go'>\n{guard}\n</X.event></X.machineFile>"
        );
        scratch.file("M.bum", machine.replace("X.", "org.eventb.core."));
        ifcert(&["replay", &scratch.path(""), &scratch.file("trace", r#"{"event": "go", "allowed": true}"#)])
    };
    expect(&run("<X.guard X.label='g' X.predicate='1 &lt; 2'/>"), 0, &[]);
    expect(&run("<X.guard X.label='g' X.predicate='2 &lt; 1'></X.guard>"), 1, &["M.bum:3"]);
    expect(&run("<X.guard X.label='g'/>"), 2, &["M.bum:3: ", "lacks its predicate"]);
    expect(&run("<X.guard X.label='g' X.predicate='1 +'/>"), 2, &["M.bum:3: g: "]);
    expect(&run("<X.gaurd X.label='g' X.predicate='2 = 1'/>"), 2, &["M.bum:3: ", "no meaning"]);
}

#[test]
fn a_model_converted_to_rodin_and_back_gives_the_same_coverage() {
    let scratch = Scratch::new();
    let text = scratch.file("safe.eventb", SAFE.replace("≤ coins", "≤ coins // single-valued"));
    let (archive, back) = (scratch.path("safe.zip"), scratch.path("back.eventb"));
    expect(&ifcert(&["convert", &text, "--to", "rodin", "-o", &archive]), 0, &[]);
    expect(&ifcert(&["convert", &archive, "-o", &back]), 0, &[]);
    let trace = scratch.file("trace", format!("{START}\n{}", take("ann", 1, 0, true)));
    let coverage = [text, archive, back]
        .map(|model| ifcert(&["replay", &model, &trace, "--format", "json"]).json()["coverage"].clone());
    assert_eq!(coverage[0]["total"], 14);
    assert_eq!((&coverage[0], &coverage[0]), (&coverage[1], &coverage[2]));
}

#[test]
fn a_folder_with_a_text_for_each_component_is_a_model() {
    let scratch = Scratch::new();
    let (context, machine) = SAFE.split_at(SAFE.find("machine").unwrap());
    scratch.file("People.bc", context);
    let machine = scratch.file("Safe.bm", machine);
    let trace = scratch.file("trace", format!("{START}\n{}", take("bob", 1, 0, true)));
    expect(&ifcert(&["replay", &scratch.path(""), &trace]), 1, &["wrong-grant", "Safe.bm:12"]);
    expect(&ifcert(&["replay", &machine, &trace]), 1, &["wrong-grant"]);
    expect(&ifcert(&["convert", &scratch.path(""), "-o", &scratch.path("all.eventb")]), 0, &[]);
    expect(&ifcert(&["replay", &scratch.path(""), &trace]), 1, &["'Safe' is not read from this file"]);
    scratch.file("Vault.bm", "mashine Vault refines Safe end");
    expect(&ifcert(&["replay", &scratch.path(""), &trace]), 2, &["Vault.bm:1"]);
}

#[test]
fn a_long_sum_is_computed_and_any_other_long_chain_refused() {
    let with = |chain: String| replay(&SAFE.replace("amount ≤ coins", &chain), &[START, &take("ann", 2, 0, true)], &[]);
    let sum = |total: i32| format!("{total} = 7{}", " − amount + (coins − 4) + 0".repeat(1_500));
    expect(&with(sum(7 - 1_500)), 0, &[]);
    expect(&with(sum(8 - 1_500)), 1, &["wrong-grant"]);
    expect(&with(format!("2 = amount{}", " ÷ 1".repeat(2_001))), 2, &[":18: enough: ", "limit of 2000"]);
}
