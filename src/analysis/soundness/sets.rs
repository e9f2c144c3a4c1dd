//! The four properties on the set of reachable states.
//!
//! Of an unbounded net only a part is known, up to a cap on tokens. A failure in that part is real.
//! A state there cannot complete if it can reach neither a final marking nor the part's edge.

use super::goals::Goals;
use super::{Answer, Failure, Fault, Soundness, short_effort};
use crate::budget::{Budget, Stop};
use crate::net::{CellId, Classification, PlaceKind};
use crate::symbolic::{Encoding, Rule, Set, Space, Tuning};

struct Search<'a> {
    goals: &'a Goals<'a>,
    space: Space<'a>,
    /// By variable.
    maxima: Vec<u32>,
}

/// `effort` limits the work of finding the states. The questions about them get twice as much again.
pub(super) fn decide(goals: &Goals, effort: Option<u64>, budget: &Budget, result: &mut Soundness) -> Result<(), Stop> {
    let encoding = Encoding::new(goals.net, Classification::Static);
    let uncapped = encoding.rules.clone();
    let mut space = Space::explore(encoding, Tuning { effort, ..Tuning::default() }, budget)?;
    space.kernel.limit_work(effort.map(|work| 3 * work));
    let (stop, growing) = (space.stop(), space.growth.as_ref().map(|growth| growth.cell));
    result.states = stop.is_none().then(|| space.kernel.count(space.reachable));
    let mut search = Search { goals, maxima: space.kernel.maxima(space.reachable), space };
    budget.phase("checking soundness");
    let finals = search.finals()?;
    let unsafe_states = search.unsafe_states()?;
    search.settle(&mut result.safeness, &[(Fault::Unsafe, unsafe_states)])?;
    let improper = search.improper_states(finals)?;
    search.settle(&mut result.proper_completion, &improper)?;
    search.dead_activities(result)?;
    search.unread(finals, result)?;
    if result.option_to_complete.decided().is_none() {
        let stuck = search.stuck_states(finals, uncapped)?;
        search.settle(&mut result.option_to_complete, &stuck)?;
    }
    drop(search);
    let open = [result.safeness.decided(), result.proper_completion.decided(), result.no_dead_activities.decided()];
    if let Some(cell) = growing.filter(|&cell| goals.ends[cell].is_none() && open.contains(&None)) {
        decide_without(cell, goals, effort, budget, result);
    }
    stop.map_or(Ok(()), Err)
}

/// A cell that is never empty allows every run and more. What cannot happen even then, cannot happen.
fn decide_without(growing: CellId, goals: &Goals, effort: Option<u64>, budget: &Budget, result: &mut Soundness) {
    let mut relaxed = goals.net.clone();
    for mode in relaxed.modes.iter_mut() {
        mode.takes.retain(|&(cell, _)| cell != growing);
        mode.gives.retain(|&(cell, _)| cell != growing);
        mode.inhibitors.retain(|&(cell, _)| cell != growing);
    }
    // The relaxed net is blind to the cell's own tokens, which count if it is one of control.
    let counts = goals.net.place_of(growing).kind == PlaceKind::Control;
    // A free source of control can multiply the states without measure.
    let effort = effort.or(counts.then(|| short_effort(goals.net)));
    // Only what holds is kept, so a search that stops here just leaves the answers as they were.
    let mut wider = Soundness { option_to_complete: Answer::Holds, ..Soundness::default() };
    decide(&Goals::of(&relaxed), effort, budget, &mut wider).ok();
    if wider.safeness.decided() == Some(true) && !counts {
        result.safeness = Answer::Holds;
    }
    if wider.proper_completion.decided() == Some(true) && (!counts || goals.sole_sink.is_empty()) {
        result.proper_completion = Answer::Holds;
    }
    if wider.no_dead_activities.decided() == Some(false) {
        result.no_dead_activities = wider.no_dead_activities;
    }
}

impl Search<'_> {
    fn at_least(&self, rule: Rule, cell: CellId, count: u32) -> Option<Rule> {
        let var = self.space.encoding.cell(cell);
        (self.maxima[var.index()] >= count).then(|| rule.at_least(var, count))
    }

    /// The reachable states that pass one of `tests`.
    fn passing(&mut self, tests: impl IntoIterator<Item = Rule>) -> Result<Set, Stop> {
        let tests: Vec<Rule> = tests.into_iter().filter_map(|test| self.space.encoding.simplified(test)).collect();
        let relation = self.space.kernel.relation(tests);
        self.space.kernel.post(self.space.reachable, relation)
    }

    /// Records the first of `faults` that some state has.
    fn settle(&mut self, answer: &mut Answer<Failure>, faults: &[(Fault, Set)]) -> Result<(), Stop> {
        for &(fault, states) in faults.iter().filter(|(_, states)| !states.is_empty()) {
            if let Some((initial, run)) = self.space.run_to(states)? {
                answer.offer(self.goals.failure(fault, initial, run));
                return Ok(());
            }
        }
        if self.space.growth.is_none() && answer.decided().is_none() {
            *answer = Answer::Holds;
        }
        Ok(())
    }

    fn finals(&mut self) -> Result<Set, Stop> {
        let encoding = &self.space.encoding;
        let test =
            |exactly: &Vec<_>| exactly.iter().fold(Rule::default(), |rule, &(c, n)| rule.equal(encoding.cell(c), n));
        self.passing(self.goals.finals.iter().map(test).collect::<Vec<_>>())
    }

    fn unsafe_states(&mut self) -> Result<Set, Stop> {
        let mut tests = Vec::new();
        for cells in self.goals.control.iter() {
            for (position, &cell) in cells.iter().enumerate() {
                tests.extend(self.at_least(Rule::default(), cell, 2));
                let both = |&other: &CellId| self.at_least(self.at_least(Rule::default(), cell, 1)?, other, 1);
                tests.extend(cells[..position].iter().filter_map(both));
            }
        }
        self.passing(tests)
    }

    fn improper_states(&mut self, finals: Set) -> Result<[(Fault, Set); 2], Stop> {
        let ends = &self.goals.ends;
        let twice = ends.entries().filter_map(|(cell, most)| self.at_least(Rule::default(), cell, (*most)? + 1));
        let twice = self.passing(twice.collect::<Vec<_>>())?;
        let full = self.goals.sole_sink.iter().filter_map(|&cell| self.at_least(Rule::default(), cell, ends[cell]?));
        let completed = self.passing(full.collect::<Vec<_>>())?;
        Ok([(Fault::EndsTwice, twice), (Fault::Leftovers, self.space.kernel.minus(completed, finals)?)])
    }

    fn stuck_states(&mut self, finals: Set, uncapped: Vec<Rule>) -> Result<[(Fault, Set); 2], Stop> {
        let Space { kernel, reachable, relation, growth, .. } = &mut self.space;
        let mut hopeful = finals;
        if growth.is_some() {
            let uncapped = kernel.relation(uncapped);
            let next = kernel.post(*reachable, uncapped)?;
            let beyond = kernel.minus(next, *reachable)?;
            let edge = kernel.pre(beyond, uncapped, *reachable)?;
            hopeful = kernel.union(finals, edge)?;
        }
        let able = kernel.coreach(hopeful, *relation, *reachable)?;
        let stuck = kernel.minus(*reachable, able)?;
        let moving = kernel.enabling(stuck, *relation)?;
        Ok([(Fault::Deadlock, kernel.minus(stuck, moving)?), (Fault::Livelock, moving)])
    }

    fn dead_activities(&mut self, result: &mut Soundness) -> Result<(), Stop> {
        if result.no_dead_activities.decided() == Some(true) {
            return Ok(());
        }
        let Space { kernel, reachable, relation, growth, encoding, .. } = &mut self.space;
        let mut fires = self.goals.net.modes.map(|_| false);
        for (live, &mode) in kernel.live(*reachable, *relation)?.into_iter().zip(&encoding.modes) {
            fires[mode] |= live;
        }
        let dead = self.goals.dead(&fires);
        if dead.is_empty() {
            result.no_dead_activities = Answer::Holds;
        } else if growth.is_none() {
            result.no_dead_activities = Answer::Fails(dead);
        }
        Ok(())
    }

    /// A message that can still start a process is not left unread, so only the final states in
    /// which nothing can fire count.
    fn unread(&mut self, finals: Set, result: &mut Soundness) -> Result<(), Stop> {
        let net = self.goals.net;
        let queues: Vec<CellId> =
            net.cells.ids().filter(|&cell| net.place_of(cell).kind == PlaceKind::Message).collect();
        if queues.is_empty() {
            return Ok(());
        }
        let Space { kernel, relation, encoding, .. } = &mut self.space;
        let moving = kernel.enabling(finals, *relation)?;
        let over = kernel.minus(finals, moving)?;
        let tests = kernel.relation(queues.iter().map(|&cell| Rule::default().at_least(encoding.cell(cell), 1)));
        let left = kernel.live(over, tests)?.into_iter().zip(queues).filter(|&(left, _)| left);
        result.leaves_unread(left.map(|(_, cell)| net.cells[cell].place));
        Ok(())
    }
}
