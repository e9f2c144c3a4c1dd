//! Guessing runs without any state set: to fire a mode, first fire what gives its missing tokens.
//!
//! A hundred tenants on one pool need ten thousand runs to show that none of their leaks is weak,
//! and a fixpoint for each would take hours. A guess is replayed before it counts, and where the
//! guesses fail the solver decides.

use crate::criteria::Witness;
use crate::criteria::replay::replay_robbing;
use crate::net::{ActivityId, CellId, ModeId, Net, Role, State, Table, tokens_in};
use crate::verify::claim::{Goal, Location};
use crate::verify::monitor::{Edge, Structure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

const ATTEMPTS: usize = 12;
/// How many producers of a missing token are tried.
const CHOICES: usize = 3;
/// How many firings may drain a pool before one of them robs.
const DRAINS: usize = 256;
const DEPTH: usize = 2_000;

/// A robbed mode, and the modes that lead from it to an observer's.
pub(super) struct Chain {
    cell: CellId,
    modes: Vec<ModeId>,
}

/// A shortest path to each location of a monitor.
pub(super) struct Chains(FxHashMap<Location, Edge>);

impl Chains {
    pub(super) fn new(edges: Vec<Edge>, root: Location) -> Self {
        let mut leaving: FxHashMap<Location, Vec<Edge>> = FxHashMap::default();
        edges.into_iter().for_each(|edge| leaving.entry(edge.from).or_default().push(edge));
        let (mut arrivals, mut next) = (FxHashMap::default(), VecDeque::from([root]));
        while let Some(location) = next.pop_front() {
            for edge in leaving.remove(&location).unwrap_or_default() {
                next.push_back(edge.to);
                arrivals.entry(edge.to).or_insert(edge);
            }
        }
        Self(arrivals)
    }

    /// The part of the path to `goal` that follows its robbing.
    pub(super) fn robbed(&self, goal: Goal) -> Option<Chain> {
        let (mut location, mut modes) = (Location::Goal(goal), VecDeque::new());
        while !matches!(location, Location::Robbing { .. }) {
            let edge = self.0.get(&location)?;
            edge.fires.into_iter().for_each(|mode| modes.push_front(mode));
            location = edge.from;
        }
        Some(Chain { cell: location.tie()?.cell()?, modes: modes.into() })
    }
}

#[derive(Clone)]
struct Attempt {
    state: State,
    run: Vec<ModeId>,
}

pub(super) struct Planner<'a> {
    structure: &'a Structure<'a>,
    net: &'a Net,
    producers: Table<CellId, Vec<ModeId>>,
    /// The round in which a mode could first fire if no token were ever used up.
    rounds: Table<ModeId, usize>,
    random: fastrand::Rng,
    /// The cells whose tokens are being fetched.
    wanted: FxHashSet<CellId>,
    /// How many more producers the current attempt may try.
    fuel: usize,
}

impl<'a> Planner<'a> {
    pub(super) fn new(structure: &'a Structure<'a>) -> Self {
        let net = structure.net;
        let mut producers = net.cells.map(|_| Vec::new());
        for (id, mode) in net.modes.entries() {
            mode.deltas().filter(|&(_, change)| change > 0).for_each(|(cell, _)| producers[cell].push(id));
        }
        let (mut rounds, mut missing) = (net.modes.map(|_| usize::MAX), net.modes.map(|mode| mode.takes.len()));
        let (mut marked, mut next) = (net.cells.map(|_| false), VecDeque::new());
        let spontaneous = net.modes.iter().filter(|mode| mode.takes.is_empty()).flat_map(|mode| &mode.gives);
        next.extend(net.initial[0].iter().chain(spontaneous).map(|&(cell, _)| (cell, 0)));
        while let Some((cell, round)) = next.pop_front() {
            if std::mem::replace(&mut marked[cell], true) {
                continue;
            }
            for &mode in &structure.takers[cell] {
                missing[mode] -= 1;
                if missing[mode] == 0 {
                    rounds[mode] = round;
                    next.extend(net.modes[mode].gives.iter().map(|&(cell, _)| (cell, round + 1)));
                }
            }
        }
        Self {
            structure,
            net,
            producers,
            rounds,
            random: fastrand::Rng::with_seed(0),
            wanted: FxHashSet::default(),
            fuel: 0,
        }
    }

    /// A run that ends with `observer` and does without `source`.
    pub(super) fn without(&mut self, source: ActivityId, observer: ActivityId) -> Option<Witness> {
        let net = self.net;
        let modes = net.activities[observer].modes.iter().filter(|_| observer != source);
        modes.cycle().take(ATTEMPTS).find_map(|&mode| {
            let mut attempt = self.attempt();
            self.prepare(&mut attempt, mode, &|mode| net.activity_of(mode) != source)?;
            attempt.run.push(mode);
            Some(Witness { run: attempt.run, ..Witness::default() })
        })
    }

    /// A robbing of `chain`'s first mode by neither `source` nor the observer, before `source` has fired.
    pub(super) fn other_robber(&mut self, source: ActivityId, chain: &Chain) -> Option<Witness> {
        let (net, place) = (self.net, self.net.cells[chain.cell].place);
        let (victim, observer) = (*chain.modes.first()?, net.activity_of(*chain.modes.last()?));
        let may_rob = |&mode: &ModeId| {
            mode != victim
                && ![source, observer].contains(&net.activity_of(mode))
                && net.modes[mode].delta(chain.cell) < 0
        };
        let robbers: Vec<_> = self.structure.takers[chain.cell].iter().copied().filter(may_rob).collect();
        (0..ATTEMPTS).find_map(|attempt| {
            let witness = self.guess_robbing(source, &robbers, chain, attempt % 2 == 0)?;
            replay_robbing(net, self.structure.classification, place, &witness).ok().map(|()| witness)
        })
    }

    /// A mode that helps to drain the cell may be spent when the chain needs it. `thrifty` spares those.
    fn guess_robbing(
        &mut self,
        source: ActivityId,
        robbers: &[ModeId],
        chain: &Chain,
        thrifty: bool,
    ) -> Option<Witness> {
        let (net, cell) = (self.net, chain.cell);
        let need = tokens_in(&net.modes[chain.modes[0]].takes, cell);
        let mut attempt = self.attempt();
        let robber = (0..DRAINS.min(8 * robbers.len() + attempt.state.tokens[cell] as usize)).find_map(|_| {
            let (robber, mut further) = (*self.random.choice(robbers)?, attempt.clone());
            self.prepare(&mut further, robber, &|mode| net.activity_of(mode) != source)?;
            attempt = further;
            if i64::from(attempt.state.tokens[cell]) + net.modes[robber].delta(cell) < need.into() {
                return Some(robber);
            }
            if !(thrifty && chain.modes.contains(&robber)) {
                self.fire(&mut attempt, robber);
            }
            None
        })?;
        let run = [&attempt.run[..], &[robber]].concat();
        let mut links = Vec::new();
        for &link in &chain.modes {
            let keeps_tie =
                |mode| net.role(mode) != Role::Downgrader && (!links.is_empty() || net.modes[mode].delta(cell) <= 0);
            self.prepare(&mut attempt, link, &keeps_tie)?;
            links.push(attempt.run.len());
            self.fire(&mut attempt, link);
        }
        Some(Witness {
            initial: 0,
            chain: vec![run.len() - 1],
            run,
            alternative: Some(attempt.run),
            alternative_chain: links,
        })
    }

    fn attempt(&mut self) -> Attempt {
        self.fuel = 64 + 2 * self.net.modes.len();
        Attempt { state: self.net.initial_state(0), run: Vec::new() }
    }

    fn fire(&self, attempt: &mut Attempt, mode: ModeId) {
        self.net.fire(&mut attempt.state, mode, self.structure.classification);
        attempt.run.push(mode);
    }

    /// Fires `allowed` modes until `mode` is enabled.
    fn prepare(&mut self, attempt: &mut Attempt, mode: ModeId, allowed: &dyn Fn(ModeId) -> bool) -> Option<()> {
        let net = self.net;
        while let Some(&(cell, _)) = net.modes[mode].takes.iter().find(|&&(cell, n)| attempt.state.tokens[cell] < n) {
            if self.wanted.len() > DEPTH || !self.wanted.insert(cell) {
                return None;
            }
            let mut producers: Vec<_> = self.producers[cell].iter().copied().filter(|&mode| allowed(mode)).collect();
            self.random.shuffle(&mut producers);
            producers.sort_by_cached_key(|&mode| (!net.enabled(&attempt.state, mode), self.rounds[mode]));
            let ready = producers.into_iter().take(CHOICES).find(|&producer| {
                self.fuel = self.fuel.saturating_sub(1);
                self.fuel > 0 && self.prepare(attempt, producer, allowed).is_some()
            });
            self.wanted.remove(&cell);
            self.fire(attempt, ready?);
        }
        Some(())
    }
}
