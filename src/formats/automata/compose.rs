//! The parallel composition of automata, as a net.
//!
//! Each automaton keeps one token on the place of its state. An event happens in all automata that
//! have it in their alphabet at once, so it has a mode for each choice of one edge in each of them.

use super::{Automaton, EVENT};
use crate::budget::{make_room, pace};
use crate::error::{Error, Result};
use crate::limits;
use crate::net::{BLACK, Bag, CellId, Element, Mode, Net, NoteKind, PlaceKind, Transition, bag};
use rustc_hash::FxHashMap;
use std::path::Path;

/// The most initial or final markings that a composition lists.
const MARKINGS: usize = 100_000;

/// One automaton's share in an event.
struct Share<'a> {
    automaton: &'a Automaton,
    event: &'a super::Event,
    edges: Vec<(CellId, CellId)>,
}

pub(super) fn compose(automata: &[Automaton]) -> Result<Net> {
    let names = distinct_names(automata);
    let mut net = Net::new(&names.join(" || "));
    let mut events: Vec<Vec<Share>> = Vec::new();
    let mut by_name = FxHashMap::default();
    let (mut initial, mut marked) = (Vec::new(), Vec::new());
    for (position, (automaton, name)) in automata.iter().zip(&names).enumerate() {
        if automata[..position].iter().any(|other| other.origin == automaton.origin) {
            return Err(automaton.origin.error("the file is given twice"));
        }
        net.notes.extend(automaton.notes.iter().cloned());
        let cells = add_states(&mut net, automaton, (automata.len() > 1).then_some(name))?;
        let cells_where = |chosen: fn(&super::State) -> bool| -> Vec<CellId> {
            cells.iter().zip(&automaton.states).filter(|(_, state)| chosen(state)).map(|(&cell, _)| cell).collect()
        };
        initial.extend(Some(cells_where(|state| state.initial)).filter(|cells| !cells.is_empty()));
        marked.push(cells_where(|state| state.marked));
        let mut shares: Vec<_> =
            automaton.events.iter().map(|event| Share { automaton, event, edges: Vec::new() }).collect();
        for edge in &automaton.edges {
            shares[edge.event].edges.push((cells[edge.from], cells[edge.to]));
        }
        for share in shares {
            let index = *by_name.entry((&share.event.name, share.event.internal)).or_insert(events.len());
            events.resize_with(events.len().max(index + 1), Vec::new);
            events[index].push(share);
        }
    }
    for shares in &events {
        add_event(&mut net, shares)?;
    }
    net.initial = markings(&initial).ok_or_else(too_many_initial_states)?;
    match markings(&marked) {
        Some(finals) => net.finals = finals,
        None => {
            let text = format!("more than {MARKINGS} states of the composition are marked, so none counts as final");
            net.note(NoteKind::Warning, "too-many-marked-states", &automata[0].origin, text);
        }
    }
    Ok(net)
}

/// The files' stems, or their paths where two stems are equal.
fn distinct_names(automata: &[Automaton]) -> Vec<String> {
    let stem = |automaton: &Automaton| {
        Path::new(&*automaton.origin.file).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    let stems: Vec<String> = automata.iter().map(stem).collect();
    let name = |(automaton, stem): (&Automaton, &String)| match stems.iter().filter(|&other| other == stem).count() {
        1 => stem.clone(),
        _ => automaton.origin.file.to_string(),
    };
    automata.iter().zip(&stems).map(name).collect()
}

fn add_states(net: &mut Net, automaton: &Automaton, prefix: Option<&String>) -> Result<Vec<CellId>> {
    let add = |state: &super::State| {
        pace()?;
        let origin = automaton.at(state.line);
        let element = match prefix {
            Some(prefix) => Element::new(format!("{prefix}.{}", state.name), &state.name, origin),
            None => Element::new(&state.name, "", origin),
        };
        let place = net.add_place(element, PlaceKind::Control);
        Ok(net.cell(place, BLACK))
    };
    automaton.states.iter().map(add).collect()
}

fn add_event(net: &mut Net, shares: &[Share]) -> Result<()> {
    pace()?;
    let (event, origin) = (shares[0].event, shares[0].automaton.at(shares[0].event.line));
    // A specification seldom repeats its plant's attributes, so one `unobservable` decides.
    let silent = shares.iter().any(|share| !share.event.observable);
    if let Some(share) = shares.iter().find(|share| share.event.observable && silent) {
        let text = format!("the event '{}' is unobservable in another file, and so it is here", event.name);
        net.note(NoteKind::Warning, "observability-differs", &share.automaton.at(share.event.line), text);
    }
    let edges = shares.iter().map(|share| &share.edges);
    let steps = if event.internal {
        Some(edges.flatten().map(|&edge| vec![edge]).collect())
    } else {
        let mut deciding: Vec<_> = shares.iter().filter(|share| !share.is_indifferent()).collect();
        if deciding.is_empty() {
            deciding.push(&shares[0]);
        }
        let room = limits::NODES.saturating_sub(net.places.len() + net.modes.len());
        let count = deciding.iter().fold(1usize, |count, share| count.saturating_mul(share.edges.len()));
        if count <= room {
            make_room(count * (size_of::<Vec<()>>() + deciding.len() * size_of::<(CellId, CellId)>()))?;
        }
        choices(&deciding.iter().map(|share| &share.edges[..]).collect::<Vec<_>>(), room)
    };
    let Some(steps) = steps else {
        let (name, limit) = (&event.name, limits::NODES);
        return Err(origin.error(format!("with the event '{name}', states and transitions pass the limit of {limit}")));
    };
    let kind = if event.internal { "internal step" } else { EVENT };
    let activity = net.add_activity(Element::new(&event.name, "", origin), kind);
    let transition = net.add_transition(Transition { activity, silent, ..Transition::default() });
    for step in steps {
        pace()?;
        let (takes, gives) = step.iter().map(|&(from, to)| ((from, 1), (to, 1))).unzip();
        net.add_mode(Mode { transition, takes, gives, ..Mode::default() });
    }
    Ok(())
}

impl Share<'_> {
    /// The event loops in every state, as supervisors have it for all that they do not care about.
    fn is_indifferent(&self) -> bool {
        let mut looping: Vec<CellId> = self.edges.iter().map(|edge| edge.0).collect();
        looping.sort_unstable();
        looping.dedup();
        self.edges.iter().all(|(from, to)| from == to) && looping.len() == self.automaton.states.len()
    }
}

/// Every way to take one item from each list, unless there are more than `limit`.
fn choices<T: Copy>(lists: &[&[T]], limit: usize) -> Option<Vec<Vec<T>>> {
    if lists.iter().any(|list| list.is_empty()) {
        return Some(Vec::new());
    }
    lists.iter().try_fold(1usize, |count, list| count.checked_mul(list.len())).filter(|&count| count <= limit)?;
    let extend = |chosen: Vec<Vec<T>>, list: &&[T]| {
        chosen.iter().flat_map(|start| list.iter().map(|&item| [start.as_slice(), &[item]].concat())).collect()
    };
    Some(lists.iter().fold(vec![Vec::new()], extend))
}

pub(super) fn markings(cells: &[Vec<CellId>]) -> Option<Vec<Bag>> {
    let limit = cells.iter().map(Vec::len).fold(MARKINGS, usize::max);
    let chosen = choices(&cells.iter().map(Vec::as_slice).collect::<Vec<_>>(), limit)?;
    Some(chosen.into_iter().map(|cells| bag(cells.into_iter().map(|cell| (cell, 1)))).collect())
}

pub(super) fn too_many_initial_states() -> Error {
    Error::usage(format!("the composition has more initial states than the limit of {MARKINGS}"))
}
