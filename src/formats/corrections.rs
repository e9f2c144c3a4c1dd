//! The policy's `[reads]`, `[writes]` and `[decisions]` on a net that was read as it stands.
//!
//! A mode reads and writes only what it takes. So a datum that a correction names for a mode which
//! does not take it gets a place of its own, where its token is taken and given back. That changes
//! neither what can fire nor any tie by tokens.

use super::{Correction, Corrections};
use crate::error::Result;
use crate::names::Pattern;
use crate::net::{BLACK, CellId, ColourId, Element, Mode, Net, PlaceKind, TransitionId, bag};
use rustc_hash::FxHashMap;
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
    let mut stores = FxHashMap::default();
    let reads: fn(&mut Mode) -> &mut Vec<ColourId> = |mode| &mut mode.reads;
    for (table, list) in [(&corrections.reads, reads), (&corrections.writes, |mode| &mut mode.writes)] {
        for (transition, data) in resolve(&net, table)? {
            for id in net.transitions[transition].modes.clone() {
                let mut mode = net.modes[id].clone();
                for &datum in &data {
                    if !net.colours_in(&mode.takes).any(|taken| taken == datum) {
                        let store = *stores.entry(datum).or_insert_with(|| add_store(&mut net, datum));
                        mode.takes.push((store, 1));
                        mode.gives.push((store, 1));
                    }
                }
                // What a mode creates it writes, whatever the table says and the store hides.
                let created = net.colours_in(&net.modes[id].gives);
                let created = created.filter(|&c| !net.colours_in(&net.modes[id].takes).any(|taken| taken == c));
                list(&mut mode).clone_from(&data);
                mode.writes.extend(created);
                net.modes[id] = net.normalised(mode);
            }
        }
    }
    for (transition, data) in resolve(&net, &corrections.decisions)? {
        net.transitions[transition].guard = data;
    }
    Ok(net)
}

/// Gives `datum` a place that always holds its token.
pub(super) fn add_store(net: &mut Net, datum: ColourId) -> CellId {
    let place = net.add_place(net.colours[datum].element.clone(), PlaceKind::Data);
    let cell = net.cell(place, datum);
    for marking in &mut net.initial {
        *marking = bag(marking.drain(..).chain([(cell, 1)]));
    }
    cell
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
