//! Grades without fixpoints, for a target that is steady: nothing but its own firing puts it out of reach.
//!
//! No robbing of such a target is permanent. It is only *possible* if the source can fire after
//! its last firing. Otherwise it is deferrable if some loop can put it off, and inevitable if the
//! net has no loop.

use super::Bounds;
use crate::analysis::flow::Optimisation;
use crate::analysis::flow::ledger::{Entry, Ledger};
use crate::analysis::maxima::maxima;
use crate::budget::Stop;
use crate::criteria::lemmas::{Times, never_robs, steady};
use crate::criteria::{Criterion, Grade, Leak, Node};
use crate::net::skeleton::{Skeleton, Watch};
use crate::net::{ActivityId, Id, ModeId};
use crate::tuning;
use std::collections::BTreeSet;

impl Bounds<'_> {
    /// Finds out which of the targets of `leaks` are steady.
    pub(super) fn find_steady<'l>(&mut self, leaks: impl Iterator<Item = &'l Leak>) {
        let activities = &self.graph.net.activities;
        let targets =
            leaks.filter_map(|leak| if let Node::Activity(target) = leak.target { Some(target) } else { None });
        self.find_steady_events(targets.map(|target| activities[target].modes.clone()).collect());
    }

    fn find_steady_events(&mut self, mut events: BTreeSet<Vec<ModeId>>) {
        events.retain(|event| !self.steady.contains_key(event));
        if !events.is_empty() && self.options.uses(Optimisation::Reductions) {
            let times = steady(self.planner.arcs, &Vec::from_iter(events.iter().map(Vec::as_slice)));
            self.steady.extend(events.into_iter().zip(times));
        }
    }

    fn times(&self, event: &[ModeId]) -> Option<Times> {
        self.steady.get(event).copied().flatten()
    }

    /// Whether it was shown that no robbing leaves the target of `leak` unable to fire.
    pub(super) fn is_never_stranded(&self, leak: &Leak) -> bool {
        let net = self.graph.net;
        matches!(leak.target, Node::Activity(l) if never_robs(net, l) && self.times(&net.activities[l].modes).is_some())
    }

    /// The modes whose firing a grade speaks of. A data violation has none if it waits for a label.
    fn event(&self, leak: &Leak, entry: &Entry) -> Option<Vec<ModeId>> {
        let net = self.graph.net;
        if let (Some(_), Node::Activity(target)) = (self.origin(leak), leak.target) {
            return Some(net.activities[target].modes.clone());
        }
        let mut labels = entry.firings.iter().flat_map(|suspect| &suspect.labels);
        let is_fixed = labels.all(|&(colour, level)| net.colours[colour].label == Some(level));
        is_fixed.then(|| entry.firings.iter().map(|suspect| suspect.mode).collect())
    }

    pub(in crate::analysis::flow) fn grade(&mut self, ledger: &mut Ledger, patience: u64) -> Result<(), Stop> {
        let leaks = ledger.wanting(|wants| wants.grade && !wants.witness);
        let events: Vec<_> = leaks.iter().map(|leak| self.event(leak, &ledger.entries[leak])).collect();
        self.find_steady_events(events.iter().flatten().cloned().collect());
        self.refuel(patience);
        for (leak, event) in leaks.into_iter().zip(events) {
            let Some((times, event)) = event.and_then(|event| Some((self.times(&event)?, event))) else { continue };
            let grade = match (leak.criterion, times, leak.origin().filter(|_| self.origin(&leak).is_some())) {
                (Criterion::StrongUsage, ..) => self.is_never_stranded(&leak).then_some(Grade::Temporary),
                _ if !self.has_fuel()? => None,
                (_, Times::Exactly(times), Some(source)) if self.can_come_late(&leak, source, &event, times) => {
                    Some(Grade::Possible)
                }
                (_, Times::Exactly(times), Some(source)) if !self.never_comes_late(source, &event, times) => None,
                _ if self.can_put_off(&leak, &ledger.entries[&leak]) => Some(Grade::Deferrable),
                _ => self.planner.arcs.restless(|mode| !event.contains(&mode)).is_empty().then_some(Grade::Inevitable),
            };
            grade.into_iter().for_each(|_| self.reward());
            ledger.entry(leak).grade = grade;
        }
        Ok(())
    }

    /// Whether a run was found in which the source fires after `event` has happened so many `times`.
    fn can_come_late(&mut self, leak: &Leak, source: ActivityId, event: &[ModeId], times: i64) -> bool {
        let (net, labels) = (self.graph.net, super::labels_of(leak));
        let Some((channel, number)) = self.origin(leak) else { return false };
        let own = &self.channels[channel].sources[number];
        let starts = [&own.modes[..], &own.exposed].concat();
        (0..tuning::LATE_TRIES).any(|round| {
            self.planner.restart();
            self.planner.noisy = round > 2;
            let (start, Some(writers)) = (starts[round % starts.len()], self.writers(&labels)) else { return false };
            let (arcs, planner) = (self.planner.arcs, &mut self.planner);
            if planner.noisy {
                planner.replan(&|_| true, None);
            }
            for _ in 0..if planner.noisy && net.process { planner.random.u8(..3) } else { 0 } {
                self.abstractions.call_ahead(start, planner, &|mode| net.activity_of(mode) != source);
            }
            // An earlier turn of the source may leave behind all that the event needs from it.
            for mode in writers.into_iter().chain((round % 3 == 2).then_some(start)) {
                planner.prepare(mode, &|_| true).then(|| planner.fire(mode));
            }
            // On most tries the source is made ready first, and left waiting.
            let waits = round % 3 > 0 && planner.prepare(start, &|mode| net.activity_of(mode) != source);
            let disturbs = |mode| arcs.needs[start].iter().any(|&(cell, _)| arcs.change(mode, cell) < 0);
            let other = |mode| net.activity_of(mode) != source && !(waits && round % 6 < 3 && disturbs(mode));
            while (planner.run.iter().filter(|mode| event.contains(mode)).count() as i64) < times.min(1_000) {
                let turn = planner.random.usize(..event.len());
                let mut modes = event[turn..].iter().chain(&event[..turn]).copied();
                let quick = modes.clone().find(|&mode| planner.prepare_quickly(mode, &other));
                let found = quick.or_else(|| {
                    modes.find(|&m| planner.prepare(m, &other) || (!waits && planner.prepare(m, &|_| true)))
                });
                let Some(mode) = found else { return false };
                planner.fire(mode);
            }
            times <= 1_000 && planner.prepare(start, &|_| true) && {
                let mut state = net.initial_state(0);
                planner.run.iter().for_each(|&mode| net.fire(&mut state, mode, self.classification));
                labels.iter().all(|&(colour, level)| state.labels[colour] == Some(level))
            }
        })
    }

    /// Whether it was shown that `source` is never enabled once `event` has happened so many `times`.
    fn never_comes_late(&mut self, source: ActivityId, event: &[ModeId], times: i64) -> bool {
        let mut skeleton = Skeleton::whole(self.planner.arcs);
        let (count, goal) = (skeleton.add_cell(0, Watch::Nothing), skeleton.add_cell(0, Watch::Count));
        event.iter().for_each(|mode| skeleton.edit(mode.index(), |step| step.changing(count, 1)));
        // With one token to spend, the probes add no states without end.
        let once = skeleton.add_cell(1, Watch::Nothing);
        for mode in &self.graph.net.activities[source].modes {
            let probe = skeleton.moves[mode.index()].probe(goal).needing(count, times);
            skeleton.moves.push(probe.needing(once, 1).changing(once, -1));
        }
        self.planner.work += tuning::REDUCTION_WORK * skeleton.moves.len() as u64;
        maxima(&skeleton.reduced_to(goal), self.budget).is_some_and(|maxima| maxima[0] == 0)
    }

    /// Whether a run was found that goes on for ever from the grade's start, without its event.
    pub(in crate::analysis::flow) fn can_put_off(&mut self, leak: &Leak, entry: &Entry) -> bool {
        let (arcs, net) = (self.planner.arcs, self.graph.net);
        let Some(witness) = &entry.witness else { return false };
        let (start, activity) = match (self.origin(leak), leak.target) {
            (Some(_), Node::Activity(target)) => (&witness.run[..=witness.chain[0]], target),
            _ => (&[][..], net.activity_of(witness.run[witness.chain[0]])),
        };
        let allowed = |mode| net.activity_of(mode) != activity;
        let loops = self.loops.get_or_insert_with(|| arcs.restless(|_| true));
        let planner = &mut self.planner;
        planner.restart();
        planner.noisy = false;
        start.iter().for_each(|&mode| planner.fire(mode));
        for round in 0..tuning::LOOP_TRIES.min(4 * loops.len()) {
            // The mode that served last time stands first.
            let at = if round == 0 { 0 } else { planner.random.usize(..loops.len()) };
            planner.rewind(start.len());
            if !allowed(loops[at]) || !planner.prepare_quickly(loops[at], &allowed) {
                continue;
            }
            // The first round of a loop may use up what the later ones do without.
            for _ in 0..2 {
                let length = planner.run.len();
                planner.fire(loops[at]);
                if !planner.prepare_quickly(loops[at], &allowed) {
                    break;
                }
                let mut gains = std::collections::BTreeMap::new();
                let changes = planner.run[length..].iter().flat_map(|&mode| &arcs.changes[mode]);
                changes.for_each(|&(cell, change)| *gains.entry(cell).or_insert(0) += change);
                if gains.values().all(|&gain| gain >= 0) {
                    loops.swap(0, at);
                    return true;
                }
            }
        }
        false
    }
}
