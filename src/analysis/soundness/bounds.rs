//! The four properties without any set of states, for a landscape of many processes. What these
//! arguments do not show stays undecided.

use super::goals::Goals;
use super::{Answer, Failure, Fault, Soundness};
use crate::analysis::abstraction::Abstractions;
use crate::analysis::maxima::maxima;
use crate::analysis::planner::Planner;
use crate::budget::{Budget, Stop};
use crate::net::skeleton::{Skeleton, Watch, Work};
use crate::net::{Arcs, CellId, Id, ModeId, PlaceKind, Table};
use crate::tuning;
use std::collections::BTreeSet;

pub(super) struct Bounds<'a> {
    goals: &'a Goals<'a>,
    planner: Planner<'a>,
    abstractions: Abstractions<'a>,
    budget: &'a Budget,
}

impl<'a> Bounds<'a> {
    pub(super) fn new(goals: &'a Goals<'a>, arcs: &'a Arcs<'a>, budget: &'a Budget) -> Self {
        Self { goals, planner: Planner::new(arcs), abstractions: Abstractions::new(arcs), budget }
    }

    /// Below that, the states are found at once, and they tell more.
    pub(super) fn has_many_parties(&self) -> bool {
        self.goals.net.process && self.abstractions.parties().count() >= tuning::MANY_PARTIES
    }

    pub(super) fn decide(&mut self, result: &mut Soundness) -> Result<(), Stop> {
        self.budget.phase("reducing the net");
        self.count_tokens(result)?;
        let alive = self.find_dead(result)?;
        if self.can_always_complete() {
            result.option_to_complete = Answer::Holds;
        } else if let Some(failure) = self.endless_wait(&alive).or_else(|| self.deadlock(result)) {
            result.option_to_complete.offer(failure);
        }
        self.budget.check()
    }

    /// Looks at each party alone, as if every message that it waits for were always there.
    fn count_tokens(&self, result: &mut Soundness) -> Result<(), Stop> {
        let (goals, arcs) = (self.goals, self.planner.arcs);
        let mut most = arcs.initial.map(|&tokens| u32::try_from(tokens).unwrap_or(u32::MAX));
        for modes in self.abstractions.parties() {
            self.budget.check()?;
            let changed = modes.iter().flat_map(|&mode| &arcs.changes[mode]).map(|change| change.0);
            let own = changed.filter(|&cell| goals.net.place_of(cell).kind != PlaceKind::Message);
            let cells = Vec::from_iter(BTreeSet::from_iter(own));
            let Some(maxima) = maxima(&Skeleton::of(arcs, &cells, []).0, self.budget) else { return Ok(()) };
            for (cell, tokens) in cells.into_iter().zip(maxima) {
                most[cell] = u32::try_from(tokens).unwrap_or(u32::MAX);
            }
        }
        if !goals.net.places.ids().any(|place| goals.is_unsafe(place, &most)) {
            result.safeness = Answer::Holds;
        }
        if goals.sole_sink.is_empty() && !most.ids().any(|cell| goals.ends_twice(cell, &most)) {
            result.proper_completion = Answer::Holds;
        }
        Ok(())
    }

    /// Plans a run to each mode, or else tries to show that there is none. It gives the modes that may fire.
    fn find_dead(&mut self, result: &mut Soundness) -> Result<Table<ModeId, bool>, Stop> {
        let (goals, planner) = (self.goals, &mut self.planner);
        let (mut fired, mut alive) = (goals.net.modes.map(|_| false), goals.net.fireable());
        let mut misses = 0;
        for mode in goals.net.modes.ids().rev() {
            if fired[mode] || !alive[mode] || misses > tuning::MOST_MISSES {
                continue;
            }
            self.budget.check()?;
            for round in 0..tuning::TRIES as u32 + 1 {
                planner.restart();
                planner.noisy = round > 1;
                let prepare = if round == 0 { Planner::prepare_quickly } else { Planner::prepare };
                if prepare(planner, mode, &|_| true) {
                    planner.run.iter().chain([&mode]).for_each(|&step| fired[step] = true);
                    break;
                } else if self.abstractions.separate((None, mode), &[], 1 + round, &mut planner.work).is_some() {
                    alive[mode] = false;
                    break;
                }
            }
            misses += usize::from(alive[mode] != fired[mode]);
        }
        let dead = goals.dead(&alive);
        if dead == goals.dead(&fired) {
            result.no_dead_activities = if dead.is_empty() { Answer::Holds } else { Answer::Fails(dead) };
        }
        Ok(alive)
    }

    fn can_always_complete(&self) -> bool {
        let [last] = &self.goals.finals[..] else { return false };
        let mut skeleton = Skeleton::whole(self.planner.arcs);
        last.iter().for_each(|&(cell, _)| skeleton.watch(cell.index(), Watch::Emptiness));
        last.iter().all(|&(_, tokens)| tokens == 0) && skeleton.can_always_empty(&mut Work(tuning::STEADY_WORK))
    }

    /// A run that leaves a token where no mode that is `alive` can take it from.
    fn endless_wait(&mut self, alive: &Table<ModeId, bool>) -> Option<Failure> {
        let (goals, arcs, planner) = (self.goals, self.planner.arcs, &mut self.planner);
        let must_empty = |cell: CellId| goals.finals.iter().all(|last| last.binary_search(&(cell, 0)).is_ok());
        let cells = goals.net.cells.ids().filter(|&cell| arcs.drainers[cell].iter().all(|&mode| !alive[mode]));
        let fillers = cells.filter(|&cell| must_empty(cell)).flat_map(|c| arcs.fillers[c].iter().map(move |&m| (c, m)));
        let failure = |(cell, mode): (CellId, ModeId)| {
            planner.restart();
            planner.prepare(mode, &|_| true).then(|| planner.fire(mode))?;
            let places = vec![goals.net.cells[cell].place];
            Some(Failure { fault: Fault::Livelock, initial: 0, run: planner.run.clone(), places })
        };
        let runs = fillers.filter(|&(_, mode)| alive[mode]).take(tuning::MOST_MISSES).filter_map(failure);
        runs.min_by_key(|failure| failure.run.len())
    }

    /// The end of one long walk, if that is not final and no failure is known.
    fn deadlock(&mut self, result: &Soundness) -> Option<Failure> {
        let (goals, planner) = (self.goals, &mut self.planner);
        planner.restart();
        let ended = result.option_to_complete.decided().is_none() && planner.wander(tuning::LONG_WALK, &|_| true);
        let tokens = planner.tokens.map(|&tokens| u32::try_from(tokens).unwrap_or(u32::MAX));
        (ended && !goals.is_final(&tokens)).then(|| goals.failure(Fault::Deadlock, 0, planner.run.clone()))
    }
}
