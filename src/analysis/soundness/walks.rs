//! Seeded random runs. They prove no property of markings, but they find most failures at once.

use super::goals::Goals;
use super::{Answer, Fault, Soundness};
use crate::budget::{Budget, Stop};
use crate::net::walk::Walker;
use crate::net::{CellId, ModeId, PlaceKind, Table};
use crate::tuning;

struct Sampler<'a> {
    goals: &'a Goals<'a>,
    walker: Walker<'a>,
    trap: Table<CellId, bool>,
    fired: Table<ModeId, bool>,
}

pub(super) fn sample(goals: &Goals, budget: &Budget, result: &mut Soundness) -> Result<(), Stop> {
    let net = goals.net;
    let mut sampler =
        Sampler { goals, walker: Walker::new(net, 1), trap: goals.trap(), fired: net.modes.map(|_| false) };
    for round in 0..tuning::MOST_SOUNDNESS_WALKS {
        let is_open = result.safeness.decided().is_some() && !result.verdicts().contains(&Some(false));
        if round >= tuning::SOUNDNESS_WALKS && (!is_open || round * net.modes.len() > 200_000) {
            break;
        }
        budget.check()?;
        sampler.walk(round % net.initial.len(), result);
    }
    if goals.dead(&sampler.fired).is_empty() {
        result.no_dead_activities = Answer::Holds;
    }
    Ok(())
}

impl Sampler<'_> {
    fn walk(&mut self, initial: usize, result: &mut Soundness) {
        let (goals, net) = (self.goals, self.goals.net);
        self.walker.start(initial);
        let mut changed: Vec<CellId> = net.cells.ids().collect();
        let mut run = Vec::new();
        let mut trapped_after = None;
        let offer = |answer: &mut Answer<_>, fault, run: &[ModeId]| {
            if answer.failure().is_none_or(|known: &super::Failure| run.len() < known.run.len()) {
                answer.offer(goals.failure(fault, initial, run.to_vec()));
            }
        };
        while run.len() < 50 + 2 * net.modes.len() {
            let next = self.walker.pick(0, |mode| self.fired[mode]);
            let state = &self.walker.state;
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
            let Some(mode) = next else {
                if !goals.is_final(&state.tokens) {
                    return offer(&mut result.option_to_complete, Fault::Deadlock, &run);
                }
                let waiting =
                    net.cells.ids().filter(|&c| state.tokens[c] > 0 && net.place_of(c).kind == PlaceKind::Message);
                return result.leaves_unread(waiting.map(|cell| net.cells[cell].place));
            };
            changed = self.walker.fire(mode);
            self.fired[mode] = true;
            run.push(mode);
        }
        if let Some(steps) = trapped_after {
            offer(&mut result.option_to_complete, Fault::Livelock, &run[..steps]);
        }
    }
}
