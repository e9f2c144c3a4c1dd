//! The policy's `[reads]`, `[writes]` and `[decisions]` on a net that was read as it stands.

use super::draft::store_accessed_data;
use super::{Correction, Corrections};
use crate::error::Result;
use crate::names::Pattern;
use crate::net::{BLACK, ColourId, Element, Mode, Net, TransitionId};
use std::collections::BTreeMap;

pub(super) fn apply(mut net: Net, corrections: &Corrections) -> Result<Net> {
    if let Some(Correction { key, .. }) = corrections.messages.first() {
        return Err(key.origin.error("[messages] is for BPMN and BPEL; in a net, the arcs say where a token goes"));
    }
    for value in corrections.reads.iter().chain(&corrections.writes).flat_map(|line| &line.values) {
        if !value.text.contains('*') && !net.colours.iter().any(|colour| matches(value, &colour.element)) {
            net.add_colour(Element::new(&value.text, "", value.origin.clone()));
        }
    }
    let mut changed = Vec::new();
    let reads: fn(&mut Mode) -> &mut Vec<ColourId> = |mode| &mut mode.reads;
    for (table, list) in [(&corrections.reads, reads), (&corrections.writes, |mode| &mut mode.writes)] {
        for (transition, data) in resolve(&net, table)? {
            for &mode in &net.transitions[transition].modes {
                list(&mut net.modes[mode]).clone_from(&data);
                changed.push(mode);
            }
        }
    }
    // This also restores the writing of what a mode creates, whatever the table says.
    store_accessed_data(&mut net, changed);
    for (transition, data) in resolve(&net, &corrections.decisions)? {
        net.transitions[transition].guard = data;
    }
    Ok(net)
}

fn matches(pattern: &Pattern, element: &Element) -> bool {
    pattern.matches(&element.id, &element.name)
}

/// The data, sorted, of each transition that `table` names. Lines that select the same one add up.
fn resolve(net: &Net, table: &[Correction]) -> Result<BTreeMap<TransitionId, Vec<ColourId>>> {
    let mut resolved = BTreeMap::<_, Vec<_>>::new();
    for Correction { key, values } in table {
        let mut data = Vec::new();
        for value in values {
            let known = net.colours.entries().filter(|&(id, _)| id != BLACK);
            data.extend(select(value, "datum", known.map(|(id, colour)| (id, &colour.element)))?);
        }
        let transitions = net.transitions.entries().map(|(id, t)| (id, &net.activities[t.activity].element));
        for transition in select(key, "transition", transitions)? {
            resolved.entry(transition).or_default().extend(&data);
        }
    }
    for data in resolved.values_mut() {
        data.sort_unstable();
        data.dedup();
    }
    Ok(resolved)
}

fn select<'a, I>(
    pattern: &Pattern,
    kind: &str,
    known: impl Iterator<Item = (I, &'a Element)> + Clone,
) -> Result<Vec<I>> {
    let selected: Vec<I> = known.clone().filter(|(_, element)| matches(pattern, element)).map(|(id, _)| id).collect();
    if selected.is_empty() {
        return Err(pattern.unmatched(kind, known.flat_map(|(_, element)| [&*element.id, &*element.name])));
    }
    Ok(selected)
}
