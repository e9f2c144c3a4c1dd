//! Random walks, read for all the violations that they hold.
//!
//! In a tightly coupled net the directed search seldom gets through, but almost any run has chains
//! in it. One pass forwards finds what a source's firings lead to, and which enabled modes could
//! have robbed a later step. One pass backwards finds which steps lead on to a target. Both know
//! threshold and writing ties only.

use super::Bounds;
use crate::analysis::flow::channel::{Channel, Part, Source};
use crate::analysis::flow::ledger::Ledger;
use crate::analysis::flow::script::{Mark, Script};
use crate::budget::Stop;
use crate::criteria::{Leak, Node};
use crate::net::{ActivityId, Arcs, CellId, Classification, ColourId, Level, ModeId, PlaceId, Role, Table};
use crate::tuning;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

struct Walk<'a> {
    arcs: &'a Arcs<'a>,
    run: Vec<ModeId>,
    /// For each colour that the walk labels, its label and the first position at which it has it.
    labelled: FxHashMap<ColourId, (Level, usize)>,
}

/// How a firing belongs to a chain from the source.
#[derive(Clone, Copy)]
struct Cause {
    /// The position of the link before it, unless it is the source's own.
    parent: Option<usize>,
    length: usize,
}

/// A mode that was enabled before the step at `position`.
#[derive(Clone, Copy)]
struct Robber {
    mode: ModeId,
    position: usize,
    cause: Cause,
}

/// What a source leads to.
#[derive(Default)]
struct Effects {
    causes: Vec<Option<Cause>>,
    /// With the position of the robbed step.
    robbings: Vec<(Robber, PlaceId, usize)>,
}

impl<'a> Walk<'a> {
    fn new(arcs: &'a Arcs<'a>, run: Vec<ModeId>, classification: Classification) -> Self {
        let (net, mut labelled) = (arcs.net, FxHashMap::default());
        let mut state = net.initial_state(0);
        for (position, &mode) in run.iter().enumerate() {
            net.fire(&mut state, mode, classification);
            for &colour in net.modes[mode].writes.iter().filter(|&&colour| net.colours[colour].label.is_none()) {
                state.labels[colour]
                    .into_iter()
                    .for_each(|level| _ = labelled.entry(colour).or_insert((level, position + 1)));
            }
        }
        Self { arcs, run, labelled }
    }

    fn has(&self, position: usize, (colour, level): (ColourId, Level)) -> bool {
        self.arcs.net.colours[colour].label == Some(level)
            || self.labelled.get(&colour).is_some_and(|&(label, since)| label == level && since <= position)
    }

    /// The colours by which the step at `position` opens writing ties.
    fn written(&self, position: usize) -> impl Iterator<Item = ColourId> {
        self.arcs.net.written_and_given(self.run[position]).filter(move |&c| !self.has(position + 1, (c, Level::High)))
    }

    fn read(&self, mode: ModeId) -> impl Iterator<Item = &ColourId> {
        self.arcs.net.modes[mode].reads.iter().chain(&self.arcs.net.transition_of(mode).guard)
    }

    /// `rivals` lists by cell those of its takers whose robbings are of interest.
    fn effects(
        &self,
        channel: &Channel,
        source: &Source,
        rivals: &Table<CellId, Vec<ModeId>>,
        work: &mut u64,
    ) -> Effects {
        let (arcs, net) = (self.arcs, self.arcs.net);
        let (mut tokens, mut effects) = (arcs.initial.clone(), Effects::default());
        // The pending ties: who opened them, and for a cell how many tokens the other future has.
        let mut filled: FxHashMap<CellId, (Cause, i64)> = FxHashMap::default();
        let mut written: FxHashMap<ColourId, Cause> = FxHashMap::default();
        let mut drained: FxHashMap<CellId, (Robber, i64)> = FxHashMap::default();
        for (position, &step) in self.run.iter().enumerate() {
            let cause = |mode: ModeId| {
                if source.modes.contains(&mode) && source.colour.is_none_or(|c| self.has(position, (c, Level::High))) {
                    return Some(Cause { parent: None, length: 0 });
                }
                let by_cell =
                    arcs.needs[mode].iter().filter_map(|(cell, need)| filled.get(cell).filter(|tie| tie.1 < *need));
                let all =
                    by_cell.map(|tie| tie.0).chain(self.read(mode).filter_map(|colour| written.get(colour).copied()));
                all.min_by_key(|cause| cause.length).filter(|_| channel.parts[mode] != Part::None)
            };
            let passes = |mode: ModeId, cause: &Cause| cause.parent.is_none() || channel.parts[mode] == Part::Carrier;
            // A mode stays enabled until a step takes from it, so this is the last chance to see it.
            for &mode in arcs.needs[step].iter().flat_map(|&(cell, _)| &rivals[cell]) {
                *work += 1;
                let is_rival = mode != step && arcs.enabled(&tokens, mode);
                let Some(cause) = is_rival.then(|| cause(mode)).flatten().filter(|c| passes(mode, c)) else { continue };
                *work += tuning::STEP_WORK;
                for &(cell, change) in arcs.changes[mode].iter().filter(|&&(_, change)| change < 0) {
                    drained.insert(cell, (Robber { mode, position, cause }, tokens[cell] + change));
                }
            }
            for (cell, need) in arcs.needs[step].iter().filter(|_| channel.parts[step] != Part::None) {
                let tie = drained.get(cell).filter(|(robber, left)| left < need && source.robs(net, robber.mode, step));
                effects.robbings.extend(tie.map(|&(robber, _)| (robber, net.cells[*cell].place, position)));
            }
            let own = cause(step);
            effects.causes.push(own);
            let opened =
                own.filter(|own| passes(step, own)).map(|own| Cause { parent: Some(position), length: own.length + 1 });
            for &(cell, _) in arcs.changes[step].iter().filter(|&&(_, change)| change > 0) {
                drained.remove(&cell);
                filled.remove(&cell);
                filled.extend(opened.map(|cause| (cell, (cause, tokens[cell]))));
            }
            if let Some(cause) = opened {
                self.written(position).for_each(|colour| _ = written.entry(colour).or_insert(cause));
            }
            if net.role(step) == Role::Downgrader {
                (filled, written, drained) = Default::default();
            }
            arcs.apply(&mut tokens, step, 1);
        }
        *work += 4 * tuning::STEP_WORK * self.run.len() as u64;
        effects
    }

    /// For each step that is `target`'s or has a chain to it, the position of the next link; for the last its own.
    fn leading_to(&self, channel: &Channel, target: ActivityId, work: &mut u64) -> Vec<Option<usize>> {
        let (arcs, net) = (self.arcs, self.arcs.net);
        let mut tokens = arcs.initial.clone();
        self.run.iter().for_each(|&mode| arcs.apply(&mut tokens, mode, 1));
        let mut takers: FxHashMap<CellId, (usize, i64)> = FxHashMap::default();
        let mut readers: FxHashMap<ColourId, usize> = FxHashMap::default();
        let mut next = vec![None; self.run.len()];
        for (position, &step) in self.run.iter().enumerate().rev() {
            arcs.apply(&mut tokens, step, -1);
            let filled = arcs.changes[step].iter().filter(|&&(_, change)| change > 0);
            let tied = filled.filter_map(|&(cell, _)| takers.remove(&cell).filter(|&(_, need)| tokens[cell] < need));
            let tied =
                tied.map(|tie| tie.0).chain(self.written(position).filter_map(|c| readers.get(&c).copied())).min();
            next[position] = match channel.parts[step] {
                Part::Carrier => tied,
                Part::Target => (net.activity_of(step) == target).then_some(position),
                Part::None => None,
            };
            if next[position].is_some() {
                takers.extend(arcs.needs[step].iter().map(|&(cell, need)| (cell, (position, need))));
                readers.extend(self.read(step).map(|&colour| (colour, position)));
            }
            if net.role(step) == Role::Downgrader {
                (takers, readers) = Default::default();
            }
        }
        *work += 3 * tuning::STEP_WORK * self.run.len() as u64;
        next
    }

    /// The walk up to the last of `links`.
    fn script(&self, links: impl Iterator<Item = usize> + Clone, robber: Option<Robber>) -> Script {
        let end = links.clone().max().unwrap_or(0);
        let mut steps: Vec<_> = self.run[..=end].iter().map(|&mode| (mode, Mark::Plain)).collect();
        links.for_each(|position| steps[position].1 = Mark::Link);
        robber.into_iter().for_each(|robber| steps.insert(robber.position, (robber.mode, Mark::Robber)));
        Script(steps)
    }
}

impl Effects {
    /// `last` and the links before it.
    fn chain(&self, last: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(last, |&position| self.causes[position]?.parent)
    }
}

impl Bounds<'_> {
    /// Walks until nothing is open or the fuel is gone.
    pub(super) fn walk(&mut self, ledger: &mut Ledger) -> Result<(), Stop> {
        let (arcs, net) = (self.planner.arcs, self.graph.net);
        let mut open = ledger.wanting(|wants| wants.witness);
        while !open.is_empty() && self.has_fuel()? {
            let walk = Walk::new(arcs, self.stroll(&open), self.classification);
            let places: FxHashSet<_> = open.iter().filter_map(|leak| leak.via).collect();
            let decides = open.iter().any(|leak| ledger.entries[leak].by_robbing);
            let robs = arcs.changes.map(|changes| {
                changes
                    .iter()
                    .any(|&(cell, n)| n < 0 && (decides || places.contains(&Node::Place(net.cells[cell].place))))
            });
            let rivals =
                arcs.takers.map(|takers| takers.iter().map(|taker| taker.0).filter(|&mode| robs[mode]).collect());
            self.planner.work += tuning::STEP_WORK * (open.len() + net.modes.len() + walk.run.len()) as u64;
            self.read_firings(ledger, &walk, &open)?;
            let mut targets: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
            for leak in open.iter().filter(|leak| ledger.entries[leak].chained) {
                if let (Some(origin), Node::Activity(target)) = (self.origin(leak), leak.target) {
                    targets.entry(origin).or_default().insert(target);
                }
            }
            for (origin, targets) in self.planner.random.choose_multiple(targets, tuning::FOLLOWED) {
                self.read_chains(ledger, &walk, origin, targets, &rivals)?;
            }
            open.retain(|leak| ledger.is_open(leak));
        }
        Ok(())
    }

    /// A walk that is steered now and then to the modes of some `open` candidates. Short ones come
    /// first, as they give short witnesses.
    fn stroll(&mut self, open: &[Leak]) -> Vec<ModeId> {
        let (arcs, net) = (self.planner.arcs, self.graph.net);
        self.statistics.walks += 1;
        let doublings = self.planner.random.u32(..=self.statistics.walks.ilog2().min(tuning::WALK_DOUBLINGS));
        let (planner, stretch) = (&mut self.planner, 8 << doublings);
        planner.restart();
        planner.noisy = planner.random.bool();
        let may_downgrade = planner.random.u8(..4) == 0;
        let allowed = |mode| may_downgrade || net.role(mode) != Role::Downgrader;
        if doublings > 1 && planner.random.bool() {
            planner.dam(&|_| true, &|_| false);
        }
        let steps = planner.random.usize(..stretch) * usize::from(planner.random.bool());
        planner.wander(steps, &|_| true);
        for _ in 0..planner.random.u32(1..=1 + doublings) {
            let leak = open[planner.random.usize(..open.len())];
            for node in [Some(leak.source), leak.via, Some(leak.target)].into_iter().flatten() {
                match node {
                    Node::Activity(activity) => {
                        let mode = planner.random.choice(&net.activities[activity].modes).copied();
                        mode.filter(|&mode| planner.prepare(mode, &|_| true)).into_iter().for_each(|m| planner.fire(m));
                    }
                    Node::Place(place) => {
                        let cells = net.cells.ids().filter(|&cell| net.cells[cell].place == place);
                        let takers: Vec<_> =
                            cells.flat_map(|cell| arcs.takers[cell].iter().map(move |t| (cell, t.0))).collect();
                        let [Some(&(cell, robber)), Some(&(_, victim))] =
                            [(); 2].map(|()| planner.random.choice(&takers))
                        else {
                            continue;
                        };
                        let keeps_tie = |mode| arcs.change(mode, cell) == 0 && allowed(mode);
                        if planner.prepare(robber, &allowed) && planner.prepare(victim, &keeps_tie) {
                            planner.fire(victim);
                        }
                    }
                    Node::Colour(_) => continue,
                }
                let steps = planner.random.usize(..stretch);
                planner.wander(steps, &allowed);
            }
        }
        planner.run.clone()
    }

    fn offer(&mut self, ledger: &mut Ledger, leak: Leak, script: impl FnOnce() -> Script) -> Result<(), Stop> {
        if !ledger.is_open(&leak) {
            return Ok(());
        }
        let witness = script().witness();
        if !self.shows(&leak, &witness) {
            return Ok(());
        }
        self.statistics.walked += 1;
        self.reward();
        ledger.confirm(leak, witness)
    }

    fn read_firings(&mut self, ledger: &mut Ledger, walk: &Walk, open: &[Leak]) -> Result<(), Stop> {
        for &leak in open {
            let firings = &ledger.entries[&leak].firings;
            let breaks = |&at: &usize| {
                firings.iter().any(|s| s.mode == walk.run[at] && s.labels.iter().all(|&label| walk.has(at, label)))
            };
            self.planner.work += (firings.len() * walk.run.len()) as u64;
            if let Some(position) = (0..if firings.is_empty() { 0 } else { walk.run.len() }).find(breaks) {
                self.offer(ledger, leak, || walk.script([position].into_iter(), None))?;
            }
        }
        Ok(())
    }

    fn read_chains(
        &mut self,
        ledger: &mut Ledger,
        walk: &Walk,
        (channel, source): (usize, usize),
        targets: BTreeSet<ActivityId>,
        rivals: &Table<CellId, Vec<ModeId>>,
    ) -> Result<(), Stop> {
        let channel = &self.channels[channel];
        let source = &channel.sources[source];
        let effects = walk.effects(channel, source, rivals, &mut self.planner.work);
        for (position, &mode) in walk.run.iter().enumerate() {
            if effects.causes[position].is_some() && channel.parts[mode] == Part::Target {
                let leak = source.leak(self.graph.net.activity_of(mode));
                self.offer(ledger, leak, || walk.script(effects.chain(Some(position)), None))?;
            }
        }
        for target in
            self.planner.random.choose_multiple(targets, if effects.robbings.is_empty() { 0 } else { tuning::FOLLOWED })
        {
            let next = walk.leading_to(channel, target, &mut self.planner.work);
            for &(robber, place, victim) in effects.robbings.iter().filter(|robbing| next[robbing.2].is_some()) {
                let onward = std::iter::successors(Some(victim), |&at| next[at].filter(|&later| later != at));
                let leak = if channel.conditional { source.leak(target) } else { source.usage(target, place) };
                self.offer(ledger, leak, || {
                    walk.script(effects.chain(robber.cause.parent).chain(onward), Some(robber))
                })?;
            }
        }
        Ok(())
    }
}
