//! Choosing the cells with which to try a [`Separation`].
//!
//! The first choice is the modes' own parties and all that can start them, since who calls whom settles most of
//! the order. The next is the parties that a failed run involved, and it grows by those that they wait
//! for. A wrong choice only fails: any set of cells is a sound abstraction.

use super::planner::{Allowed, Planner};
use crate::criteria::lemmas::Separation;
use crate::net::skeleton::Work;
use crate::net::{Arcs, CellId, Id, ModeId, PlaceKind, Table};
use crate::tuning;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// The first and the last mode of a separation.
type Pair = (Option<ModeId>, ModeId);

/// Why an abstraction does not show a separation.
enum Failure {
    HasRun,
    TooLarge,
}

pub(crate) struct Abstractions<'a> {
    arcs: &'a Arcs<'a>,
    /// Each mode's party: in a process, all that is connected by anything but messages. In a plain
    /// net, each mode is a party.
    party: Table<ModeId, usize>,
    members: Vec<Vec<ModeId>>,
    /// The work with which each try has failed, by its hash. A collision costs one try.
    failed: FxHashMap<u64, u64>,
    /// The round in which a pair is next worth examining; never, once it is settled.
    next_round: FxHashMap<(Pair, bool), u32>,
}

impl<'a> Abstractions<'a> {
    pub(crate) fn new(arcs: &'a Arcs<'a>) -> Self {
        let (net, count) = (arcs.net, arcs.needs.len());
        let mut parties = UnionFind::<usize>::new(count);
        for cell in net.cells.ids().filter(|&cell| net.process && net.place_of(cell).kind != PlaceKind::Message) {
            let mut users = arcs.changers(cell).chain(arcs.takers[cell].iter().map(|taker| taker.0));
            let Some(first) = users.next() else { continue };
            users.for_each(|mode| _ = parties.union(first.index(), mode.index()));
        }
        let party: Table<ModeId, usize> = parties.into_labeling().into_iter().collect();
        let mut members = vec![Vec::new(); count];
        party.entries().for_each(|(mode, &party)| members[party].push(mode));
        Self { arcs, party, members, failed: FxHashMap::default(), next_round: FxHashMap::default() }
    }

    pub(crate) fn parties(&self) -> impl Iterator<Item = &[ModeId]> {
        self.members.iter().map(Vec::as_slice).filter(|modes| !modes.is_empty())
    }

    pub(crate) fn are_together(&self, one: ModeId, other: ModeId) -> bool {
        self.party[one] == self.party[other]
    }

    /// Looks for the separation of `pair`, once in a `round`; a later round tries harder. A pair that no downgrader
    /// is `blamed` for is first looked for in runs, which is far cheaper.
    pub(crate) fn examine(
        &mut self,
        (pair, blamed): (Pair, bool),
        involved: &[ModeId],
        round: u32,
        planner: &mut Planner,
    ) -> Option<Separation> {
        if self.next_round.get(&(pair, blamed)).is_some_and(|&next| next > round) {
            return None;
        }
        let noisy = planner.noisy;
        let is_possible = !blamed && (0..tuning::TRIES << round.min(4)).any(|number| self.plan(pair, number, planner));
        planner.noisy = noisy;
        let separation = if is_possible { None } else { self.separate(pair, involved, round, &mut planner.work) };
        self.next_round.insert((pair, blamed), if is_possible || separation.is_some() { u32::MAX } else { round + 1 });
        separation
    }

    /// Whether the try with this `number` finds a run that has the pair in its order.
    fn plan(&self, (first, last): Pair, number: usize, planner: &mut Planner) -> bool {
        planner.restart();
        planner.noisy = number > 0;
        for _ in 0..number.min(1 + number % 3) {
            self.call_ahead(last, planner, &|mode| Some(mode) != first && mode != last);
        }
        first.into_iter().chain([last]).all(|mode| {
            let careful = |other| other != mode && other != last;
            if planner.noisy {
                planner.replan(&careful, Some(mode));
            }
            let is_ready = planner.prepare(mode, &careful) || planner.prepare(mode, &|_| true);
            is_ready.then(|| planner.fire(mode)).is_some()
        })
    }

    /// Makes `later` ready, or sends one of the calls that lead to its party, so that no other plan uses up its callers.
    pub(crate) fn call_ahead(&self, later: ModeId, planner: &mut Planner, allowed: Allowed) {
        let calls = self.calls([later]);
        let nearest = planner.random.usize(..=calls.len());
        match planner.random.choice(&calls[..nearest]) {
            Some(&call) if allowed(call) && planner.prepare(call, allowed) => planner.fire(call),
            Some(_) => {}
            None => _ = planner.prepare(later, allowed),
        }
    }

    /// Tries the callers, then the parties of `involved`, then also those that fill what these need, and so on for
    /// `rings` rounds. It adds its steps to `spent`.
    pub(crate) fn separate(
        &mut self,
        pair: Pair,
        involved: &[ModeId],
        rings: u32,
        spent: &mut u64,
    ) -> Option<Separation> {
        let arcs = self.arcs;
        let allowance = (tuning::ABSTRACTION_WORK << rings.min(8)).min(tuning::MOST_ABSTRACTION_WORK);
        let own = pair.0.into_iter().chain([pair.1]);
        if arcs.net.process {
            let callers = self.calls(own.clone()).into_iter().chain(own.clone()).map(|mode| self.party[mode]).collect();
            if let Ok(separation) = self.attempt(pair, &callers, allowance, spent) {
                return Some(separation);
            }
        }
        // A plain net's parties are single modes, so it takes more rounds to get as far.
        let stride = if arcs.net.process { 1 } else { 4 };
        let (mut parties, mut seen) = (FxHashSet::default(), FxHashSet::default());
        let mut newcomers: Vec<ModeId> = involved.iter().copied().chain(own).collect();
        for ring in 0..=rings * stride {
            let joining = newcomers.iter().map(|&mode| self.party[mode]).filter(|&party| parties.insert(party));
            let needed = joining.flat_map(|party| self.needs(party)).filter(|&cell| seen.insert(cell));
            newcomers = needed.flat_map(|cell| &arcs.fillers[cell]).copied().collect();
            *spent += tuning::STEP_WORK * (seen.len() + newcomers.len()) as u64;
            if !ring.is_multiple_of(stride) && !newcomers.is_empty() {
                continue;
            }
            match self.attempt(pair, &parties, allowance, spent) {
                Ok(separation) => return Some(separation),
                Err(Failure::HasRun) if !newcomers.is_empty() => {}
                Err(_) => break,
            }
        }
        None
    }

    fn needs(&self, party: usize) -> impl Iterator<Item = CellId> {
        self.members[party].iter().flat_map(|&mode| &self.arcs.needs[mode]).map(|need| need.0)
    }

    /// In a process, the sendings that can start the parties of `modes`, those that can start the senders, and so on.
    fn calls(&self, modes: impl IntoIterator<Item = ModeId>) -> Vec<ModeId> {
        let (arcs, mut parties, mut calls) = (self.arcs, FxHashSet::default(), Vec::new());
        let mut pending = Vec::from_iter(modes.into_iter().filter(|_| arcs.net.process));
        while let Some(party) = pending.pop().map(|mode| self.party[mode]) {
            let needs = self.members[party].iter().map(|&mode| &arcs.needs[mode]);
            let starts = needs.filter(|needs| needs.iter().any(|&(cell, _)| arcs.initial[cell] > 0));
            let senders = starts.flatten().flat_map(|&(cell, _)| &arcs.fillers[cell]);
            if parties.insert(party) {
                let known = calls.len();
                calls.extend(senders.filter(|&&mode| self.party[mode] != party));
                pending.extend(&calls[known..]);
            }
        }
        calls
    }

    fn attempt(
        &mut self,
        (first, last): Pair,
        parties: &FxHashSet<usize>,
        allowance: u64,
        spent: &mut u64,
    ) -> Result<Separation, Failure> {
        // A cell that an outsider fills could hold anything, so it would tell nothing.
        let is_closed =
            |&cell: &CellId| self.arcs.fillers[cell].iter().all(|&mode| parties.contains(&self.party[mode]));
        let mut cells = Vec::from_iter(parties.iter().flat_map(|&party| self.needs(party)));
        cells.sort_unstable();
        cells.dedup();
        cells.retain(is_closed);
        *spent += tuning::STEP_WORK * cells.len() as u64;
        let separation = Separation { first, last, cells };
        let before = self.failed.entry(FxBuildHasher.hash_one(&separation)).or_default();
        if *before < allowance {
            let mut work = Work(allowance);
            let holds = separation.holds(self.arcs, &mut work);
            *spent += allowance - work.0;
            if holds {
                return Ok(separation);
            }
            // With work to spare it has found a run, and more work would find the same.
            *before = if work.0 > 0 { u64::MAX } else { allowance };
        }
        Err(if *before == u64::MAX { Failure::HasRun } else { Failure::TooLarge })
    }
}
