//! Whether the system has a fair run that an automaton accepts. The simplest kind of run is tried
//! first: a prefix that settles it, then a run that ends, then a lasso.

use super::automaton::Automaton;
use super::cycles::Cycles;
use super::product::{Product, Region, Walk, lost};
use super::system::System;
use super::{Ending, Fairness, Trace};
use crate::budget::Stop;
use crate::symbolic::Set;

pub(super) fn accepted_run(
    system: &mut System,
    automaton: &Automaton,
    from: Set,
    fairness: Fairness,
) -> Result<Option<Trace>, Stop> {
    let throughout = |set: Set| (0..automaton.states).map(|state| (state, set)).collect::<Region>();
    let (steps, idle, everywhere) = (system.steps, system.idle, throughout(system.reachable));
    let mut product = Product { system, automaton, moves: steps };
    let search = product.forward(Region::from([(0, from)]), &everywhere)?;

    // Every prefix can go on fairly, so fairness has no say here.
    let mut settling = Region::new();
    for edge in automaton.edges.iter().filter(|edge| Some(edge.to) == automaton.free) {
        product.add(&mut settling, edge.from, edge.guard)?;
    }
    if let Some(walk) = product.walk(&search, &settling)? {
        return Ok(Some(trace(system, walk, Ending::Open)));
    }

    let dead = system.dead()?;
    if !dead.is_empty() {
        let mut resting = Cycles::new(Product { system, automaton, moves: idle }, Fairness::None);
        let accepting = resting.hulls(&throughout(dead))?.into_iter().flatten().collect();
        let ends = resting.product.backward(&accepting, &throughout(dead))?;
        if let Some(walk) = (Product { system, automaton, moves: steps }).walk(&search, &ends)? {
            return Ok(Some(trace(system, walk, Ending::Dead)));
        }
    }

    let mut cycles = Cycles::new(Product { system, automaton, moves: steps }, fairness);
    let Some(hull) = cycles.hulls(&search.seen)?.into_iter().next() else { return Ok(None) };
    let component = cycles.component(hull)?;
    let mut walk = cycles.product.walk(&search, &component)?.ok_or_else(lost)?;
    let start = walk.steps.len();
    walk.steps.extend(cycles.round(&component, walk.end.clone())?);
    Ok(Some(trace(system, walk, Ending::Loop(start))))
}

/// Whether [`accepted_run`] would find a run from an initial state, without fairness. None is made.
pub(super) fn accepts_some_run(system: &mut System, automaton: &Automaton) -> Result<bool, Stop> {
    let (steps, idle, start) = (system.steps, system.idle, Region::from([(0, system.initial)]));
    let everywhere = (0..automaton.states).map(|state| (state, system.reachable)).collect();
    let seen = Product { system, automaton, moves: steps }.forward(start, &everywhere)?.seen;
    if automaton.free.is_some_and(|free| seen.contains_key(&free)) {
        return Ok(true);
    }
    let dead = system.dead()?;
    let mut resting = Product { system, automaton, moves: idle };
    let ended = resting.map(&seen, |system, _, set| system.kernel.intersect(set, dead))?;
    let ended = resting.forward(ended, &everywhere)?.seen;
    Ok(!Cycles::new(resting, Fairness::None).hulls(&ended)?.is_empty()
        || !Cycles::new(Product { system, automaton, moves: steps }, Fairness::None).hulls(&seen)?.is_empty())
}

fn trace(system: &System, walk: Walk, ending: Ending) -> Trace {
    Trace { initial: system.encoding.initial_index(&system.kernel, &walk.start), steps: walk.steps, ending }
}
