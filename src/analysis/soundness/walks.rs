//! Seeded random runs. They prove no property of markings, but they find most failures at once.

use super::goals::Goals;
use super::{Answer, Fault, Soundness};
use crate::budget::{Budget, Stop};
use crate::net::{CellId, Classification, ModeId, PlaceKind, State, Table};

const WALKS: usize = 24;
/// The walks of an unsafe net while its verdict is open: its states may well be endless.
const MOST_WALKS: usize = 400;

struct Walker<'a> {
    goals: &'a Goals<'a>,
    /// The modes that a change of each cell can enable.
    watchers: Table<CellId, Vec<ModeId>>,
    trap: Table<CellId, bool>,
    fired: Table<ModeId, bool>,
    random: fastrand::Rng,
}

pub(super) fn sample(goals: &Goals, budget: &Budget, result: &mut Soundness) -> Result<(), Stop> {
    let net = goals.net;
    let mut watchers = net.cells.map(|_| Vec::new());
    for (id, mode) in net.modes.entries() {
        mode.takes.iter().chain(&mode.inhibitors).for_each(|&(cell, _)| watchers[cell].push(id));
    }
    let mut walker = Walker {
        goals,
        watchers,
        trap: goals.trap(),
        fired: net.modes.map(|_| false),
        random: fastrand::Rng::with_seed(1),
    };
    for round in 0..MOST_WALKS {
        let is_open = result.safeness.decided().is_some() && !result.verdicts().contains(&Some(false));
        if round >= WALKS && (!is_open || round * net.modes.len() > 200_000) {
            break;
        }
        budget.check()?;
        walker.walk(round % net.initial.len(), result);
    }
    if goals.dead(&walker.fired).is_empty() {
        result.no_dead_activities = Answer::Holds;
    }
    Ok(())
}

impl Walker<'_> {
    fn walk(&mut self, initial: usize, result: &mut Soundness) {
        let (goals, net) = (self.goals, self.goals.net);
        let mut state = net.initial_state(initial);
        let mut listed = net.modes.map(|_| true);
        // Every enabled mode, and some that were.
        let mut candidates: Vec<ModeId> = net.modes.ids().collect();
        let mut changed: Vec<CellId> = net.cells.ids().collect();
        let mut run = Vec::new();
        let mut trapped_after = None;
        let offer = |answer: &mut Answer<_>, fault, run: &[ModeId]| {
            if answer.failure().is_none_or(|known: &super::Failure| run.len() < known.run.len()) {
                answer.offer(goals.failure(fault, initial, run.to_vec()));
            }
        };
        while run.len() < 50 + 2 * net.modes.len() {
            if changed.iter().any(|&cell| goals.is_unsafe(net.cells[cell].place, &state.tokens)) {
                offer(&mut result.safeness, Fault::Unsafe, &run);
            }
            if changed.iter().any(|&cell| goals.ends_twice(cell, &state.tokens)) {
                offer(&mut result.proper_completion, Fault::EndsTwice, &run);
            } else if changed.iter().any(|cell| goals.sole_sink.contains(cell)) && goals.has_leftovers(&state.tokens) {
                offer(&mut result.proper_completion, Fault::Leftovers, &run);
            }
            if changed.iter().any(|&cell| self.trap[cell] && state.tokens[cell] > 0) {
                trapped_after.get_or_insert(run.len());
            }
            let Some(mode) = self.pick(&state, &mut candidates, &mut listed) else {
                if !goals.is_final(&state.tokens) {
                    return offer(&mut result.option_to_complete, Fault::Deadlock, &run);
                }
                let waiting =
                    net.cells.ids().filter(|&c| state.tokens[c] > 0 && net.place_of(c).kind == PlaceKind::Message);
                return result.leaves_unread(waiting.map(|cell| net.cells[cell].place));
            };
            net.fire(&mut state, mode, Classification::Static);
            self.fired[mode] = true;
            run.push(mode);
            changed.clear();
            changed
                .extend(net.modes[mode].deltas().map(|(cell, _)| cell).chain(net.modes[mode].resets.iter().copied()));
            let woken = changed.iter().flat_map(|&cell| &self.watchers[cell]);
            candidates.extend(woken.filter(|&&mode| !std::mem::replace(&mut listed[mode], true)));
        }
        if let Some(steps) = trapped_after {
            offer(&mut result.option_to_complete, Fault::Livelock, &run[..steps]);
        }
    }

    /// An enabled mode. One that has fired before gets it only at the third draw.
    fn pick(
        &mut self,
        state: &State,
        candidates: &mut Vec<ModeId>,
        listed: &mut Table<ModeId, bool>,
    ) -> Option<ModeId> {
        let mut draws = 0;
        while !candidates.is_empty() {
            let at = self.random.usize(..candidates.len());
            let mode = candidates[at];
            if !self.goals.net.enabled(state, mode) {
                listed[candidates.swap_remove(at)] = false;
                continue;
            }
            draws += 1;
            if !self.fired[mode] || draws == 3 {
                return Some(mode);
            }
        }
        None
    }
}
