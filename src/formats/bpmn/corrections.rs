//! Which nodes and data the lines of a policy's table select.

use super::model::{Data, Kind, Model, NodeId};
use crate::error::Result;
use crate::formats::{Correction, Labels};
use crate::names::Pattern;
use crate::net::{BLACK, Colour, Element, NoteKind};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The values that `lines` give to each eligible node. An id beats a name, and a name beats a
/// wildcard; lines that are equally exact add up.
pub(super) fn assign<'c>(
    model: &Model,
    lines: &'c [Correction],
    kind: &str,
    eligible: impl Fn(&Model, NodeId) -> bool,
) -> Result<Vec<(NodeId, Vec<&'c Pattern>)>> {
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let nodes = (0..model.nodes.len()).filter(|&node| eligible(model, node));
    let nodes: Vec<(NodeId, &Element)> = nodes.map(|node| (node, model.element(node))).collect();
    let mut best: BTreeMap<NodeId, ((bool, bool), Vec<&Pattern>)> = BTreeMap::new();
    for Correction { key, values } in lines {
        let mut selected = nodes.iter().filter(|(_, element)| element.is_named(key)).peekable();
        if selected.peek().is_none() {
            return Err(key.unmatched(kind, nodes.iter().flat_map(|(_, e)| [e.name.as_str(), e.id.as_str()])));
        }
        for &(node, element) in selected {
            let exactness = (key.text == element.id, key.text == element.name);
            let claim = best.entry(node).or_default();
            if exactness > claim.0 {
                *claim = (exactness, Vec::new());
            }
            if exactness == claim.0 {
                claim.1.extend(values);
            }
        }
    }
    Ok(best.into_iter().map(|(node, (_, values))| (node, values)).collect())
}

/// The nodes that the policy trusts. Where its lines overlap, only an id or a name settles it.
pub(super) fn downgraders(model: &Model, labels: &Labels) -> FxHashSet<NodeId> {
    let is_trusted = |&node: &NodeId| {
        let element = model.element(node);
        let lines = labels.activities.iter().filter(|(line, _)| element.is_named(line));
        let best = lines.max_by_key(|(line, trusts)| (line.text == element.id, line.text == element.name, !trusts));
        best.is_some_and(|&(_, trusts)| trusts)
    };
    let precedes_gateway = |&node: &NodeId| model.successors(node).any(|next| model.nodes[next].kind != Kind::Activity);
    (0..model.nodes.len()).filter(precedes_gateway).filter(is_trusted).collect()
}

fn words(colour: &Colour) -> impl Iterator<Item = &str> {
    [&colour.element.name, &colour.element.id].into_iter().chain(&colour.aliases).map(String::as_str)
}

pub(super) fn matching(model: &Model, pattern: &Pattern) -> Data {
    let fits = |word: &str| !word.is_empty() && pattern.matches(word, "");
    let selects =
        |colour: &Colour| words(colour).any(fits) || colour.element.description.as_deref() == Some(&pattern.text);
    model.net.colours.entries().filter(|&(id, colour)| id != BLACK && selects(colour)).map(|(id, _)| id).collect()
}

/// Makes a datum for a plain name that selects none.
pub(super) fn declare(model: &mut Model, name: &Pattern) {
    if matching(model, name).is_empty() {
        model.add_colour(Element::new(&name.text, &name.text, name.origin.clone()));
        let text = format!("the policy declares the datum '{}', which the diagram does not have", name.text);
        model.net.note(NoteKind::Note, "declared-datum", &name.origin, text);
    }
}

pub(super) fn data(model: &Model, patterns: &[&Pattern]) -> Result<Data> {
    let mut data = Data::new();
    for pattern in patterns {
        let found = matching(model, pattern);
        if found.is_empty() {
            return Err(pattern.unmatched("datum", model.net.colours.iter().skip(1).flat_map(words)));
        }
        data.extend(found);
    }
    Ok(data)
}
