//! What stands beside a question does not keep it from an answer.

use crate::check::{check, graded};
use crate::support::Scratch;
use serde_json::{Value, json};

const POLICY: &str = "[subjects]\nClerk = 'Low'\n[performers]\nlook = 'Clerk'\n[activities]\nhide = 'High'\n";

/// `hide` gives `look` one of the two tokens that it needs. The other comes only instead.
const SECURE: &str = "pl start (1)\ntr hide start -> left\ntr other start -> right\ntr look left right -> seen\n";
const LEAKING: &str = "pl start (1)\ntr hide start -> left\ntr look left -> seen\n";

/// With the bounds, and with the fixpoints alone.
fn both_ways(net: &str) -> [(i32, Value); 2] {
    let scratch = Scratch::new();
    let (model, policy) = (scratch.file("n.net", net), scratch.file("p.toml", POLICY));
    [&[][..], &["--without", "search,walks,abstractions,reductions"]]
        .map(|flags| check(&[&[&*model, "--policy", &policy, "--criteria", "StrongCausal"], flags].concat()))
}

#[test]
fn an_unrelated_unbounded_part_leaves_a_pass_a_pass() {
    for (code, certificate) in both_ways(&format!("{SECURE}pl pump (1)\ntr grow pump -> pump heap\n")) {
        assert_eq!((code, &certificate["complete"]), (0, &json!(true)), "{certificate}");
    }
}

#[test]
fn a_loop_outside_the_slice_makes_a_leak_deferrable() {
    for (beside, grade) in [("", "inevitable"), ("pl a (1)\ntr go a -> b\ntr back b -> a\n", "deferrable")] {
        for (code, certificate) in both_ways(&format!("{LEAKING}{beside}")) {
            assert_eq!((code, graded(&certificate)), (1, vec![format!("StrongCausal hide look {grade}")]));
        }
    }
}

#[test]
fn more_bits_than_a_diagram_has_do_not_matter_outside_the_slice() {
    let wide: String = (0..33_000).map(|n| format!("pl a{n} (1)\ntr t{n} a{n} -> b{n}\n")).collect();
    for (code, certificate) in both_ways(&format!("{SECURE}{wide}")) {
        assert_eq!((code, &certificate["reason"]), (0, &Value::Null));
    }
}
