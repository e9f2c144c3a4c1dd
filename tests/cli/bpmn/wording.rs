//! Findings speak of what the modeller sees.

use super::diagram;
use crate::support::{Output, Scratch, ifcert};

fn check(policy: &str) -> Output {
    let diagram = "pool Bank { lane L1 tell; start1 -> rate -> xor1 -> tell; xor1 -> end; task rate name=Rate <Secret; task tell name=Warn }
        box Public; tell => Public F1";
    let unnamed = diagram::xml(diagram).replace(" name='L1'", "").replace(" name='F1'", "");
    check_diagram(&unnamed, &format!("data.Secret = 'High'\n{policy}"))
}

fn check_diagram(xml: &str, policy: &str) -> Output {
    let scratch = Scratch::new();
    let model = scratch.file("model.bpmn", xml);
    let policy = scratch.file("policy.toml", format!("subjects.Public = 'Low'\n{policy}"));
    ifcert(&["check", &model, "--policy", &policy])
}

#[test]
fn what_has_no_name_is_described_by_its_neighbours() {
    let text = check("").stdout;
    for words in [
        "through the decision 'exclusive gateway after Rate'",
        "and its branch 'flow to Warn' leads to the message 'message from Warn'",
        "start event before Rate (Bank)",
        "Warn (lane of Bank)",
        "Public reads 'message from Warn'",
    ] {
        assert!(text.contains(words), "{words} in {text}");
    }
}

#[test]
fn a_description_is_a_name_for_a_policy_but_fits_no_wildcard() {
    assert_eq!(check("activities.'*Rate' = 'Downgrade'\ndecisions.xor1 = 'Secret'").code, 1);
    assert_eq!(check("activities.'flow to Warn' = 'Downgrade'").code, 0);
}

#[test]
fn the_lead_up_to_a_finding_is_printed_once() {
    let diagram =
        "pool P {; lane Public one two; task one <x; task two <x; start -> a -> b -> plot -> one; plot -> two; }";
    let text = check_diagram(&diagram::xml(diagram), "data.x = 'High'").stdout;
    assert_eq!((text.matches("2. a (P)").count(), text.matches("steps 1 to 4 as above").count()), (1, 1), "{text}");
}
