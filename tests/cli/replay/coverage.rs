//! Coverage figures, worked out here for the safe.
//!
//! `take` has one typing guard and two that count; `dusk` has one. So there are 2 events, 3 × 2
//! truth values and 3 guards to be alone false. `right` is a disjunction of two (3 goals) whose first
//! part is a conjunction of two (3 goals): 17 goals in all.

use super::{SAFE, START, expect, replay, take};
use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

fn figures(report: &Value) -> [(u64, u64); 4] {
    let of = |tally: &Value| (tally["covered"].as_u64().unwrap(), tally["total"].as_u64().unwrap());
    ["events", "guards", "only_false", "subformulas"].map(|criterion| of(&report["coverage"][criterion]))
}

fn dusk(allowed: bool) -> String {
    json!({"event": "dusk", "allowed": allowed}).to_string()
}

#[test]
fn each_step_reaches_the_goals_that_it_should() {
    let steps = [
        // Both guards are false, so neither is alone, and the parts of `right` do not count.
        (take("bob", 9, 0, false), [0, 2, 0, 0]),
        // Both sides of the disjunction are true, so neither decides.
        (take("ann", 1, 42, true), [1, 4, 0, 0]),
        // The conjunction alone is true, with all of its parts.
        (take("ann", 1, 0, true), [1, 4, 0, 2]),
        // `right` alone is false, as are both its sides; of the conjunction only `who ∈ keepers` is.
        (take("bob", 1, 0, false), [1, 4, 1, 4]),
        // The code alone would do, but `enough` is false.
        (take("bob", 9, 42, false), [1, 4, 2, 4]),
        (take("bob", 1, 42, true), [1, 4, 2, 5]),
        (dusk(true), [2, 5, 2, 5]),
        (take("ann", 1, 0, false), [2, 5, 2, 6]),
        (dusk(false), [2, 6, 3, 6]),
    ];
    let mut lines = vec![START];
    for (step, covered) in &steps {
        lines.push(step);
        let report = replay(SAFE, &lines, &[]).json();
        assert_eq!(report["verdict"], "holds");
        assert_eq!(figures(&report), [(covered[0], 2), (covered[1], 6), (covered[2], 3), (covered[3], 6)], "{step}");
        assert_eq!(report["coverage"]["missing"].as_array().unwrap().len() as u64, 17 - covered.iter().sum::<u64>());
    }
}

#[test]
fn typing_and_single_valued_guards_do_not_count() {
    let lines = [START, &dusk(true)];
    let commented = replay(&SAFE.replace("≤ coins", "≤ coins // single-valued"), &lines, &[]).json();
    let flagged = replay(SAFE, &lines, &["--single-valued", "*/enough"]).json();
    for report in [commented, flagged] {
        assert_eq!(report["coverage"]["total"], 14);
        let exempt = [("who", "typing"), ("enough", "single-valued")];
        assert_eq!(
            report["coverage"]["exempt"],
            json!(exempt.map(|(g, r)| json!({"event": "take", "guard": g, "reason": r})))
        );
    }
}

#[test]
fn traces_add_up_and_each_is_one_test() {
    let scratch = Scratch::new();
    let trace = |name, step: String| scratch.file(name, format!("{START}\n{step}"));
    let (good, bad) = (trace("good", take("ann", 1, 0, true)), trace("bad", dusk(false)));
    let (model, empty) = (scratch.file("safe.eventb", SAFE), scratch.file("empty", ""));
    let run = |format| ifcert(&["replay", &model, &good, &bad, &empty, "--format", format]);
    assert_eq!(figures(&run("json").json())[0], (2, 2));
    expect(&run("junit"), 1, &[r#"tests="3" failures="1" errors="1""#, "denied dusk"]);
    expect(&run("html"), 1, &["@enough amount ≤ coins", "never the only false guard"]);
    expect(&run("text"), 1, &["@light day = TRUE", "dusk: never false"]);
    expect(&ifcert(&["replay", &model, &good, "--missing"]), 0, &["take/right: never `entered = code` alone true"]);
}
