//! The model of Unix permissions against what a real kernel did.

use super::expect;
use crate::support::{Output, Scratch, ifcert};

const MODEL: &str = include_str!("../../../models/permissions/permissions.eventb");

fn against_the_kernel(model: &str) -> Output {
    let scratch = Scratch::new();
    let model = scratch.file("permissions.eventb", model);
    ifcert(&["replay", &model, "models/permissions/kernel.strace", "--mapping", "models/permissions/strace.toml"])
}

#[test]
fn the_kernel_conforms() {
    expect(&against_the_kernel(MODEL), 0, &["1000 steps"]);
    expect(&ifcert(&["replay", "models/permissions", "models/permissions/three-users.jsonl"]), 0, &["9 steps"]);
}

#[test]
fn without_any_one_of_the_guards_on_permissions_it_does_not() {
    let lines: Vec<&str> = MODEL.lines().collect();
    let on_permissions = |position: &usize| {
        ["@search", "@read", "@write", "@empty"].iter().any(|label| lines[*position].contains(label))
    };
    let guards: Vec<usize> = (0..lines.len()).filter(on_permissions).collect();
    assert_eq!(guards.len(), 14);
    for position in guards {
        let output = against_the_kernel(&[&lines[..position], &lines[position + 1..]].concat().join("\n"));
        assert!(
            output.code == 1 && output.stdout.contains("wrong-denial"),
            "without line {}: {}",
            position + 1,
            output.stdout
        );
    }
}

#[test]
fn with_a_guard_changed_it_does_not() {
    expect(&against_the_kernel(&MODEL.replace("↦ Read ∈", "↦ Write ∈")), 1, &["wrong-grant", "wrong-denial"]);
}
