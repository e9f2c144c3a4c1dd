//! The directed search. Each failed try teaches something: that two modes are separated, which
//! downgraders to fire early, or at least which way to avoid.

use super::Bounds;
use super::attempt::{Attempt, Setback};
use super::chains::{Chain, Hop, Reach, is_robber};
use super::cuts::Narrowed;
use crate::analysis::flow::Optimisation;
use crate::analysis::flow::channel::Part;
use crate::analysis::flow::ledger::Ledger;
use crate::analysis::flow::script::{Mark, Script};
use crate::analysis::planner::{Allowed, Planner};
use crate::budget::Stop;
use crate::criteria::lemmas::Separation;
use crate::criteria::{Criterion, Leak, Node};
use crate::net::{Classification, ColourId, Level, ModeId, Role};
use crate::tuning;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

impl Bounds<'_> {
    /// Gives each open candidate some tries, those first that have failed least.
    pub(super) fn search(&mut self, ledger: &mut Ledger) -> Result<(), Stop> {
        let mut groups: BTreeMap<_, Vec<Leak>> = BTreeMap::new();
        for (leak, entry) in ledger.entries.iter().filter(|(_, entry)| entry.witness.is_none()) {
            groups.entry((entry.failures, self.origin(leak))).or_default().push(*leak);
        }
        for ((_, origin), leaks) in groups {
            let mut chains = None;
            for leak in leaks {
                if !self.has_fuel()? {
                    return Ok(());
                }
                self.try_firings(ledger, leak)?;
                if let Some((channel, source)) = origin.filter(|_| ledger.is_open(&leak) && ledger.entry(leak).chained)
                {
                    let chains = chains.get_or_insert_with(|| {
                        let channel = &self.channels[channel];
                        let reach = Reach::new(self.graph, channel, &channel.sources[source]);
                        self.planner.work += tuning::STEP_WORK * reach.size() as u64;
                        Narrowed::new(reach)
                    });
                    self.try_chains(ledger, leak, chains, channel)?;
                }
                let entry = ledger.entry(leak);
                if entry.witness.is_none() && entry.firings.is_empty() && !entry.chained {
                    ledger.entries.remove(&leak);
                    self.statistics.refuted += 1;
                    self.reward();
                }
            }
        }
        Ok(())
    }

    fn try_firings(&mut self, ledger: &mut Ledger, leak: Leak) -> Result<(), Stop> {
        let mut at = 0;
        while let Some(suspect) = ledger.entry(leak).firings.get(at).cloned().filter(|_| ledger.is_open(&leak)) {
            let Some(writers) = self.writers(&suspect.labels).filter(|_| !self.cuts.is_dead(suspect.mode)) else {
                ledger.entry(leak).firings.remove(at);
                continue;
            };
            let chain = vec![(Hop { mode: suspect.mode, robbed: false }, None)];
            at += usize::from(!self.try_chain(ledger, leak, &chain, (&[], &writers))? || !self.has_fuel()?);
        }
        Ok(())
    }

    fn try_chains(
        &mut self,
        ledger: &mut Ledger,
        leak: Leak,
        chains: &mut Narrowed,
        channel: usize,
    ) -> Result<(), Stop> {
        let Node::Activity(target) = leak.target else { return Ok(()) };
        let (stages, place) = match (leak.criterion, leak.via) {
            (Criterion::StrongUsage, Some(Node::Place(place))) => (&[true][..], Some(place)),
            (Criterion::StrongCond, _) => (&[false, true][..], None),
            _ => (&[false][..], None),
        };
        let modes = self.graph.net.activities[target].modes.iter().copied();
        let modes = modes.filter(|&mode| self.channels[channel].parts[mode] == Part::Target);
        let mut ends: Vec<Hop> =
            stages.iter().flat_map(|&robbed| modes.clone().map(move |mode| Hop { mode, robbed })).collect();
        let (mut tries, most) =
            (0, tuning::TRIES + if self.graph.net.process { ledger.entry(leak).failures as usize / 4 } else { 0 });
        while ledger.is_open(&leak) && tries < most && self.has_fuel()? {
            let failures = ledger.entry(leak).failures;
            let Some(writers) = self.writers(&super::labels_of(&leak)).filter(|_| !ends.is_empty()) else {
                ledger.entry(leak).chained = false;
                break;
            };
            // Most tries go to the first end, since a robbing is the longer way to the same violation.
            let at = if failures % 3 == 2 { self.planner.random.usize(..ends.len()) } else { 0 };
            let opening = if failures % 2 == 1 { self.releases_before(ends[at].mode) } else { Vec::new() };
            let (mut random, planner, mut work) = (self.planner.random.fork(), &self.planner, 0);
            let noise = |mode| match failures {
                _ if !opening.is_empty() && !planner.hopes_for(mode) => tuning::HOPELESS_COST,
                0..4 => 0,
                _ => random.u32(..4),
            };
            let chain = self.cuts.chain(chains, (ends[at], place), noise, &mut work);
            self.planner.work += work;
            match chain {
                Some(chain) => tries += usize::from(!self.try_chain(ledger, leak, &chain, (&opening, &writers))?),
                None => _ = ends.remove(at),
            }
        }
        Ok(())
    }

    /// A run that fires the downgraders on one way to `goal`, and only what these need. The planner
    /// then tells which modes are left for a chain.
    fn releases_before(&mut self, goal: ModeId) -> Vec<ModeId> {
        let (arcs, planner) = (self.planner.arcs, &mut self.planner);
        let downgrades = |mode| arcs.net.role(mode) == Role::Downgrader;
        planner.restart();
        planner.noisy = true;
        if !planner.has_downgraders() || !planner.replan(&|_| true, Some(goal)) || !planner.prepare(goal, &|_| true) {
            return Vec::new();
        }
        let script = Script(planner.run.iter().map(|&mode| (mode, Mark::Plain)).collect());
        planner.restart();
        let opening = script.causes(arcs, &mut planner.tokens, &downgrades).witness().run;
        if !opening.is_empty() {
            opening.iter().for_each(|&mode| planner.fire(mode));
            planner.replan(&|mode| !downgrades(mode), None);
        }
        opening
    }

    /// True if the candidate was confirmed, or a new separation was found.
    fn try_chain(
        &mut self,
        ledger: &mut Ledger,
        leak: Leak,
        chain: &Chain,
        (opening, writers): (&[ModeId], &[ModeId]),
    ) -> Result<bool, Stop> {
        let failures = ledger.entry(leak).failures;
        self.planner.noisy = failures > 1;
        let mut setback = Setback::default();
        let (mut start, mut missed) = (opening.to_vec(), Vec::new());
        for _ in 0..tuning::RETRIES {
            let ahead = |planner: &mut Planner, allowed: Allowed| {
                for &later in missed.iter().rev().cycle().take(planner.random.usize(1..4)) {
                    self.abstractions.call_ahead(later, planner, allowed);
                }
            };
            let mut opening = start.clone();
            if opening.is_empty() && !missed.is_empty() && self.planner.random.bool() {
                self.planner.restart();
                ahead(&mut self.planner, &|mode| chain.iter().all(|hop| hop.0.mode != mode));
                opening.clone_from(&self.planner.run);
            }
            let attempt = Attempt { chain, writers, opening: &opening, ahead: &ahead, prelude: &|_| true };
            match attempt.run(&mut self.planner) {
                Ok(script) => {
                    let witness = script.witness();
                    if self.options.uses(Optimisation::Search) && self.shows(&leak, &witness) {
                        self.statistics.searched += 1;
                        self.reward();
                        return ledger.confirm(leak, witness).map(|()| true);
                    }
                    break;
                }
                Err(new) => setback = new,
            }
            if self.separate(&setback, failures) || self.examine(chain, &setback, failures) {
                return Ok(true);
            }
            match &setback.head_start {
                Some(run) if !run.is_empty() => start.clone_from(run),
                None if setback.missed > 0 && self.planner.noisy && self.graph.net.process => {
                    missed.push(chain[setback.missed].0.mode);
                }
                _ => break,
            }
        }
        let blamed = setback.suspects.last().map(|&(first, last)| first.unwrap_or(last));
        let any = chain[self.planner.random.usize(..chain.len())].0.mode;
        // If the obvious suspect has often been avoided in vain, the cause lies elsewhere.
        self.cuts.penalise(blamed.filter(|_| failures < 4 || failures.is_multiple_of(2)).unwrap_or(any));
        ledger.entry(leak).failures += 1;
        Ok(false)
    }

    /// Whether one of the setback's suspects was shown to be a separation. More failures widen the look.
    fn separate(&mut self, setback: &Setback, failures: u32) -> bool {
        let suspects = setback.suspects.iter().filter(|_| self.options.uses(Optimisation::Abstractions));
        let found = suspects.filter(|&&pair| !self.cuts.knows(pair)).find_map(|&pair| {
            let involved = if pair.0.is_some() { &setback.involved[..] } else { &[] };
            let (blamed, wider) = (setback.head_start.is_some() && pair.0.is_some(), u32::from(pair.0.is_none()));
            self.abstractions.examine((pair, blamed), involved, round(failures) + wider, &mut self.planner)
        });
        self.learn(found)
    }

    /// Whether some other pair of a process's `chain` was shown to be a separation: one at which the chain enters or
    /// leaves a party. It is worth the work once the setback's own suspects have failed.
    fn examine(&mut self, chain: &Chain, setback: &Setback, failures: u32) -> bool {
        if failures < 2 || !self.graph.net.process || !self.options.uses(Optimisation::Abstractions) {
            return false;
        }
        let (missed, blamed) = (setback.missed, setback.head_start.is_some());
        let involved = if blamed { &setback.involved[..] } else { &[] };
        let mode = |at: usize| chain[at.min(chain.len() - 1)].0.mode;
        let is_inner = |at: usize| {
            [at.saturating_sub(1), at + 1].iter().all(|&next| self.abstractions.are_together(mode(at), mode(next)))
        };
        let borders = Vec::from_iter((0..chain.len()).filter(|&at| at == missed || !is_inner(at)));
        let pairs = borders.iter().filter(|&&last| last == missed || (last > missed && !blamed)).flat_map(|&last| {
            let firsts = borders.iter().filter(move |&&first| first < last && !is_robber(chain, first));
            firsts.map(move |&first| (Some(mode(first)), mode(last)))
        });
        let mut unknown = pairs.filter(|&pair| !self.cuts.knows(pair));
        let found = unknown.find_map(|pair| {
            self.abstractions.examine((pair, blamed), involved, round(failures) / 2, &mut self.planner)
        });
        self.learn(found)
    }

    fn learn(&mut self, found: Option<Separation>) -> bool {
        let Some(separation) = found else { return false };
        self.cuts.add(separation);
        self.statistics.separations += 1;
        self.reward();
        true
    }

    /// Modes that give the colours these labels if they fire in this order. `None` shows that no
    /// run gives them.
    pub(super) fn writers(&mut self, labels: &[(ColourId, Level)]) -> Option<Vec<ModeId>> {
        let net = self.graph.net;
        let mut writers = Vec::new();
        for &(wanted, level) in labels {
            // For each colour met, the writer that copies it towards `wanted`, and what that writes.
            let mut onward: FxHashMap<ColourId, Option<(ModeId, ColourId)>> = FxHashMap::from_iter([(wanted, None)]);
            let mut queue = VecDeque::from([wanted]);
            let origin = 'found: loop {
                let colour = queue.pop_front()?;
                if net.colours[colour].label == Some(level) {
                    break colour;
                } else if net.colours[colour].label.is_some() || self.classification == Classification::Static {
                    continue;
                }
                let own = &self.writers[colour];
                self.planner.work += own.len() as u64;
                let turn = if self.planner.noisy { self.planner.random.usize(..=own.len()) } else { 0 };
                for &writer in own[turn..].iter().chain(&own[..turn]).filter(|&&mode| !self.cuts.is_dead(mode)) {
                    let imposed = net.imposed_label(writer);
                    if imposed == Some(level) {
                        writers.push(writer);
                        break 'found colour;
                    }
                    for &read in net.modes[writer].reads.iter().filter(|_| imposed.is_none() && level == Level::High) {
                        onward.entry(read).or_insert_with(|| {
                            queue.push_back(read);
                            Some((writer, colour))
                        });
                    }
                }
            };
            writers.extend(std::iter::successors(onward[&origin], |step| onward[&step.1]).map(|step| step.0));
        }
        Some(writers)
    }
}

/// The round in which the suspects of a candidate are examined after so many failures.
fn round(failures: u32) -> u32 {
    (failures / 2).min((1 + failures).ilog2())
}
