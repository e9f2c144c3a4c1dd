//! Which variables there are. All are made before any name is resolved, so that order cannot hide a use.

use super::code::expression::{fold, variables as named};
use super::code::names::{occurrences, words};
use super::code::script::{Calls, Effect, free_names, receivers};
use super::corrections;
use super::engines::{Mappings, Role};
use super::model::{Model, NodeId, ScopeId};
use super::variables::{Variables, keys};
use crate::formats::Corrections;
use crate::names::Pattern;
use rustc_hash::FxHashMap;

/// The variable that holds a field: `order` for `order.total`.
pub(super) fn base(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

pub(super) fn declare(model: &mut Model, variables: &mut Variables, mappings: &[Mappings], policy: &Corrections) {
    // Writes go first: they tell where a name of several words ends.
    for (node, own) in mappings.iter().enumerate() {
        let passed = own.locals.iter().copied().filter(|_| model.nodes[node].body.is_some());
        let written = own.writes.iter().map(String::as_str).chain(own.sets.iter().copied());
        for path in written.chain(passed).collect::<Vec<_>>() {
            variables.declare(model, node, base(path));
        }
    }
    let mapped = |role| matches!(role, Role::Input | Role::Output | Role::Condition);
    let shown = |role| matches!(role, Role::Shown | Role::Template | Role::Timer | Role::Key | Role::Name);
    for (node, own) in mappings.iter().enumerate() {
        own.with_role(mapped).for_each(|text| by_expression(model, variables, node, own, text, &[]));
    }
    for (node, own) in mappings.iter().enumerate() {
        for text in own.with_role(shown) {
            // An object that only has its methods called is more likely a bean than a variable, unless it keeps things.
            let calls = receivers(text);
            let objects = calls.iter().map(|call| call.0);
            let beans: Vec<&str> = objects.filter(|&object| !calls.contains(&(object, Effect::Keeps))).collect();
            by_expression(model, variables, node, own, text, &beans);
        }
        let asked = own.with_role(|role| role != Role::Foreign).flat_map(|text| Calls::of(text).gets);
        for name in asked.map(base).chain(own.fields.iter().map(|path| base(path))) {
            if !own.locals.contains(&name) {
                variables.declare(model, node, name);
            }
        }
    }
    by_scripts(model, variables, mappings);
    by_policy(model, variables, mappings, policy);
}

fn by_expression(model: &mut Model, all: &mut Variables, node: NodeId, own: &Mappings, text: &str, but: &[&str]) {
    let root = model.root_of(node);
    for name in named(text, |key| all.knows(root, key)) {
        let is_local = own.locals.iter().any(|local| base(local) == name);
        if !is_local && !but.contains(&name.as_str()) {
            all.declare(model, node, &name);
        }
    }
}

/// A name that one script uses without declaring it, and that the code of another element has too.
fn by_scripts(model: &mut Model, variables: &mut Variables, mappings: &[Mappings]) {
    let scripts = |node: NodeId| mappings[node].with_role(|role| role == Role::Script);
    let free: Vec<(NodeId, &str)> =
        (0..mappings.len()).flat_map(|node| scripts(node).flat_map(free_names).map(move |name| (node, name))).collect();
    // The one element that has each name, or `None` if there are several.
    let mut users: FxHashMap<(ScopeId, &str), Option<NodeId>> =
        free.iter().map(|&(node, name)| ((model.root_of(node), name), Some(node))).collect();
    for (node, own) in mappings.iter().enumerate().filter(|_| !free.is_empty()) {
        for (_, word) in own.with_role(|_| true).flat_map(words) {
            users.entry((model.root_of(node), word)).and_modify(|user| *user = user.filter(|&user| user == node));
        }
    }
    for (node, name) in free {
        if users[&(model.root_of(node), name)].is_none() {
            variables.declare(model, node, name);
        }
    }
}

/// A name in the policy is a variable of each process whose code has it, and `a.b` is a field.
fn by_policy(model: &mut Model, variables: &mut Variables, mappings: &[Mappings], policy: &Corrections) {
    let is_plain = |name: &&Pattern| !name.text.contains('*');
    let declared = || policy.writes.iter().chain(&policy.reads).flat_map(|line| &line.values).filter(is_plain);
    let others = policy.decisions.iter().flat_map(|line| &line.values).chain(&policy.labels.data);
    let names: Vec<&Pattern> = declared().chain(others.filter(is_plain)).collect();
    let bases = names.iter().rev().map(|name| base(&name.text));
    let latent: FxHashMap<String, &str> = bases.flat_map(|name| keys(name).map(move |key| (key, name))).collect();
    for (node, own) in mappings.iter().enumerate().filter(|_| !latent.is_empty()) {
        let root = model.root_of(node);
        let texts = own.with_role(|_| true).chain(own.fields.iter().map(String::as_str));
        for found in texts.flat_map(|text| occurrences(text, |key| latent.contains_key(key))) {
            let name = latent[&found.key];
            let is_new = !variables.knows(root, &found.key);
            // A variable that differs only in case is one datum with it, and must get its label.
            if is_new && variables.messages(root, &found.key).next().is_none() || !is_new && found.spelling == name {
                variables.declare(model, node, name);
            }
        }
    }
    let wildcards: Vec<&Pattern> =
        policy.labels.data.iter().filter(|line| !is_plain(line) && line.text != "*").collect();
    for (node, own) in mappings.iter().enumerate().filter(|_| !wildcards.is_empty()) {
        let free = own.with_role(|role| role == Role::Script).flat_map(free_names);
        for name in free.filter(|name| wildcards.iter().any(|line| line.matches(name, ""))) {
            variables.declare(model, node, name);
        }
    }
    for name in declared().filter(|name| !name.text.contains('.')) {
        if corrections::matching(model, name).is_empty() {
            variables.anywhere(&name.text).into_iter().for_each(|colour| model.alias(colour, &name.text));
        }
        corrections::declare(model, name);
    }
    // Outer fields go first, so that an inner one is not taken for them.
    let mut dotted: Vec<&Pattern> = names.into_iter().filter(|name| name.text.contains('.')).collect();
    dotted.sort_by_key(|name| name.text.len());
    dotted.retain(|name| corrections::matching(model, name).is_empty());
    let messages = model.channels.iter().map(|channel| channel.colour).collect();
    let mut wholes = Vec::new();
    for name in dotted {
        let of = |(at, _): (usize, &str)| {
            let (whole, path) = (&name.text[..at], &name.text[at + 1..]);
            let named = corrections::matching(model, &Pattern::new(whole, name.origin.clone()));
            let bases = &(&named | &variables.anywhere(whole)) - &messages;
            (!bases.is_empty() && !fold(path).is_empty()).then_some((bases, path))
        };
        wholes.extend(name.text.match_indices('.').find_map(of).map(|(bases, path)| (name, bases, path)));
    }
    for (name, bases, path) in wholes {
        bases.into_iter().for_each(|base| variables.add_field(model, base, &name.text, path));
    }
    declared().for_each(|name| corrections::declare(model, name));
}
