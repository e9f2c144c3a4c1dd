//! Which nodes and data the lines of a policy's table select.

use super::model::{Data, Model, NodeId};
use crate::error::Result;
use crate::formats::Correction;
use crate::names::Pattern;
use crate::net::{BLACK, Colour, Element, NoteKind};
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
        let mut selected = nodes.iter().filter(|(_, element)| key.matches(&element.id, &element.name)).peekable();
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

fn words(colour: &Colour) -> impl Iterator<Item = &str> {
    [&colour.element.name, &colour.element.id].into_iter().chain(&colour.aliases).map(String::as_str)
}

fn matching(model: &Model, pattern: &Pattern) -> Data {
    let selects = |colour: &Colour| words(colour).any(|word| pattern.matches(&colour.element.id, word));
    model.net.colours.entries().filter(|&(id, colour)| id != BLACK && selects(colour)).map(|(id, _)| id).collect()
}

/// Makes a datum for each plain name that selects none.
pub(super) fn declare(model: &mut Model, lines: &[Correction]) {
    for pattern in lines.iter().flat_map(|line| &line.values) {
        if !pattern.text.contains('*') && matching(model, pattern).is_empty() {
            model.add_colour(Element::new(&pattern.text, &pattern.text, pattern.origin.clone()));
            let text = format!("the policy declares the datum '{}', which the diagram does not have", pattern.text);
            model.net.note(NoteKind::Note, "declared-datum", &pattern.origin, text);
        }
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
