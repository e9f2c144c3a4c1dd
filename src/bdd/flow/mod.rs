//! The nine criteria on BDDs, source by source, as the definitions read.
//!
//! In an unbounded net only a part of the states is known. The strong violations found there are
//! true; grades and weak violations speak of all runs, and are left open.

mod chains;
mod covert;
mod fate;
mod ties;

use super::fixpoint::Solver;
use super::system::System;
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Grade, Leak, Node, Outcome, Question, Violation, Witness};
use crate::explicit::flow::room::leaves_room;
use crate::net::{ActivityId, ColourId, Level, ModeId, Net, Role};
use crate::symbolic::Encoding;
use biodivine_lib_bdd::Bdd;
use chains::{Chains, Link};
use fate::Fate;
use std::collections::BTreeMap;
use std::rc::Rc;
use ties::Ties;

/// Where the net's graph alone settles the question, the search for states may pass over so many nodes.
const FIRST_LOOK: u64 = 1 << 20;

type Found = BTreeMap<Leak, Violation>;

pub(crate) fn check(net: &Net, question: &Question, grades: bool, budget: &Budget) -> Outcome {
    let (mut outcome, mut found, solver) = (Outcome::default(), Found::new(), Solver::new(budget));
    outcome.stop = decide(net, question, grades, budget, &solver, &mut outcome, &mut found).err();
    outcome.violations = found.into_values().collect();
    outcome.nodes = solver.largest();
    outcome
}

fn decide(
    net: &Net,
    question: &Question,
    grades: bool,
    budget: &Budget,
    solver: &Solver,
    outcome: &mut Outcome,
    found: &mut Found,
) -> Result<(), Stop> {
    if net.modes.iter().any(|mode| !mode.inhibitors.is_empty() || !mode.resets.is_empty()) {
        return Err(Stop::Limit("inhibitor and reset arcs have no ties".to_owned()));
    }
    let encoding = Encoding::new(net, question.classification);
    let (ties, has_room) = (Ties::new(&encoding), leaves_room(net, question));
    budget.phase("finding the reachable states");
    let explore = || System::explore(&encoding, &ties.homes, solver);
    // A small net is searched even without room, so that its answer leans on no structural argument.
    let system = match has_room {
        true => explore()?,
        false => match solver.briefly(FIRST_LOOK, || explore()?.bounded()) {
            Ok(system) => system,
            Err(_) => return Ok(()),
        },
    };
    budget.phase("following chains");
    let chains = Chains { system: &system, ties: &ties, hasty: false };
    let mut search = Search { net, question, grades, system: &system, chains, found, fates: BTreeMap::new() };
    if system.unbounded.is_none() {
        outcome.states = Some(system.bits.count(&system.reachable));
        let mut dead = Vec::new();
        for activity in net.activities.ids().filter(|&activity| !net.activities[activity].modes.is_empty()) {
            solver.spend(&system.reachable)?;
            dead.extend((!search.fires(activity, &system.reachable)).then_some(activity));
        }
        outcome.dead = Some(dead);
    }
    let mut run = || search.data().and_then(|()| search.covert());
    if has_room {
        run()?;
    } else {
        // What the search finds is kept, but the graph has already shown that there is nothing more.
        solver.briefly(FIRST_LOOK, run).ok();
    }
    system.unbounded.clone().map_or(Ok(()), Err)
}

/// The states in which `colour` has this label.
fn labelled(system: &System, colour: ColourId, level: Level) -> Bdd {
    let code = Encoding::code(Some(level)).into();
    system.bits.between(system.encoding.label(colour), code, code)
}

struct Search<'a> {
    net: &'a Net,
    question: &'a Question,
    /// Whether grades are wanted.
    grades: bool,
    system: &'a System<'a>,
    chains: Chains<'a>,
    found: &'a mut Found,
    /// Of each observer's firing.
    fates: BTreeMap<ActivityId, Rc<Fate>>,
}

impl Search<'_> {
    /// The three data criteria: each is a property of one firing.
    fn data(&mut self) -> Result<(), Stop> {
        let mut events: BTreeMap<Leak, Vec<Link>> = BTreeMap::new();
        for mode in self.net.modes.ids() {
            for (leak, labels) in self.data_leaks(mode).into_iter().filter(|l| self.question.asks(l.0.criterion)) {
                events.entry(leak).or_default().extend(self.chains.start(mode, &labels));
            }
        }
        for (leak, event) in events {
            self.system.solver.spend(&self.system.reachable)?;
            let Some(firings) = event.iter().find_map(|link| link.within(&self.system.reachable)) else { continue };
            self.report(leak, self.chains.witness(&firings)?);
            if self.grades && self.is_complete() {
                self.grade(leak, Fate::of(self.system, &event)?.grade(self.system, &self.system.initial)?);
            }
        }
        Ok(())
    }

    /// The leaks that a firing of `id` may be, each with the labels that make it one.
    fn data_leaks(&self, id: ModeId) -> Vec<(Leak, Bdd)> {
        let (mode, activity) = (&self.net.modes[id], Node::Activity(self.net.activity_of(id)));
        let with = |level| move |&colour: &ColourId| (Node::Colour(colour), labelled(self.system, colour, level));
        let (reads, writes) = (mode.reads.iter().map(with(Level::High)), mode.writes.iter().map(with(Level::Low)));
        let leak = |criterion, source, target, via| Leak { criterion, source, target, via };
        match self.net.clearance_of(id) {
            Some(Level::Low) => reads.map(|(c, high)| (leak(Criterion::NoRead, c, activity, None), high)).collect(),
            _ if self.net.role(id) == Role::Downgrader => Vec::new(),
            Some(Level::High) => {
                writes.map(|(d, low)| (leak(Criterion::NoWriteHigh, activity, d, None), low)).collect()
            }
            None => reads
                .flat_map(|(c, high)| writes.clone().map(move |(d, low)| (c, d, high.and(&low))))
                .map(|(c, d, both)| (leak(Criterion::NoWriteNeutral, c, d, Some(activity)), both))
                .collect(),
        }
    }

    fn is_complete(&self) -> bool {
        self.system.unbounded.is_none()
    }

    /// Whether `activity` can fire in one of `states`.
    fn fires(&self, activity: ActivityId, states: &Bdd) -> bool {
        self.net.activities[activity].modes.iter().any(|&mode| self.chains.start(mode, states).is_some())
    }

    fn fate(&mut self, l: ActivityId) -> Result<Rc<Fate>, Stop> {
        if !self.fates.contains_key(&l) {
            let anywhere = self.system.bits.all.mk_true();
            let firings = self.net.activities[l].modes.iter().filter_map(|&mode| self.chains.start(mode, &anywhere));
            self.fates.insert(l, Rc::new(Fate::of(self.system, &firings.collect::<Vec<_>>())?));
        }
        Ok(Rc::clone(&self.fates[&l]))
    }

    fn report(&mut self, leak: Leak, witness: Witness) {
        if self.question.asks(leak.criterion) {
            self.found.insert(leak, Violation { leak, grade: None, witness });
        }
    }

    fn grade(&mut self, leak: Leak, grade: Grade) {
        self.found.entry(leak).and_modify(|violation| violation.grade = Some(grade));
    }
}
