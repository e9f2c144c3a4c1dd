//! Finding the automata in a net again, to start them in other states.

use super::compose::{markings, too_many_initial_states};
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::{Bag, CellId, Mode, Net};
use rustc_hash::{FxHashMap, FxHashSet};

/// The cells of each file of `net`, if each file is an automaton: it starts with one token at most,
/// and every mode moves that token or leaves it alone.
pub(crate) fn components(net: &Net) -> Option<Vec<Vec<CellId>>> {
    let mut files = FxHashMap::default();
    let mut components: Vec<Vec<CellId>> = Vec::new();
    let mut component_of = Vec::new();
    for cell in net.cells.ids() {
        let index = *files.entry(&net.place_of(cell).element.origin.file).or_insert(components.len());
        components.resize_with(components.len().max(index + 1), Vec::new);
        components[index].push(cell);
        component_of.push(index);
    }
    let touched = |tokens: &Bag| {
        let mut touched: Vec<usize> = tokens.iter().map(|&(cell, _)| component_of[cell.0 as usize]).collect();
        touched.sort_unstable();
        (tokens.iter().all(|&(_, count)| count == 1) && touched.is_sorted_by(|a, b| a < b)).then_some(touched)
    };
    let moves = |mode: &Mode| {
        let plain = mode.inhibitors.is_empty() && mode.resets.is_empty() && !mode.takes.is_empty();
        plain && touched(&mode.takes).is_some_and(|taken| Some(taken) == touched(&mode.gives))
    };
    let automata = net.modes.iter().all(moves) && net.initial.iter().all(|marking| touched(marking).is_some());
    automata.then_some(components)
}

/// Makes `states` the initial ones. An automaton with none among them keeps its own.
pub(crate) fn start_in(net: &mut Net, states: &[Pattern]) -> Result<()> {
    let Some(components) = components(net) else {
        let origin = states.first().map_or_else(Origin::default, |state| state.origin.clone());
        return Err(origin.error("only automata take initial states; this model starts in its own marking"));
    };
    let selects = |pattern: &Pattern, cell: CellId| {
        let element = &net.place_of(cell).element;
        pattern.matches(&element.id, &element.name)
    };
    if let Some(lost) = states.iter().find(|pattern| !net.cells.ids().any(|cell| selects(pattern, cell))) {
        return Err(lost.unmatched("state", net.places.iter().map(|place| place.element.id.as_str())));
    }
    let own: FxHashSet<CellId> = net.initial.iter().flatten().map(|&(cell, _)| cell).collect();
    let starts = |cells: &Vec<CellId>| {
        let named: Vec<_> = cells.iter().copied().filter(|&cell| states.iter().any(|p| selects(p, cell))).collect();
        if named.is_empty() { cells.iter().copied().filter(|cell| own.contains(cell)).collect() } else { named }
    };
    let starts: Vec<Vec<CellId>> = components.iter().map(starts).filter(|cells| !cells.is_empty()).collect();
    if starts.len() == components.len() {
        net.notes.retain(|note| note.code != super::NO_INITIAL_STATE);
    }
    net.initial = markings(&starts).ok_or_else(too_many_initial_states)?;
    Ok(())
}
