//! Choosing the cells with which to try a [`Separation`].
//!
//! The choice starts from the parties that a failed run involved, and grows by those that they wait
//! for. A wrong choice only fails: any set of cells is a sound abstraction.

use crate::criteria::lemmas::Separation;
use crate::net::skeleton::Work;
use crate::net::{Arcs, CellId, Id, ModeId, PlaceKind, Table};
use crate::tuning;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

pub(crate) struct Abstractions<'a> {
    arcs: &'a Arcs<'a>,
    /// Each mode's party: in a process, all that is connected by anything but messages. In a plain
    /// net, each mode is a party.
    party: Table<ModeId, usize>,
    members: Vec<Vec<ModeId>>,
    /// The work with which each try has failed, by its hash. A collision costs one try.
    failed: FxHashMap<u64, u64>,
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
        Self { arcs, party, members, failed: FxHashMap::default() }
    }

    pub(crate) fn parties(&self) -> impl Iterator<Item = &[ModeId]> {
        self.members.iter().map(Vec::as_slice).filter(|modes| !modes.is_empty())
    }

    /// Tries the parties of `involved`, then also those that fill what these need, and so on for
    /// `rings` rounds. It adds its steps to `spent`.
    pub(crate) fn separate(
        &mut self,
        (first, last): (Option<ModeId>, ModeId),
        involved: &[ModeId],
        rings: u32,
        spent: &mut u64,
    ) -> Option<Separation> {
        let arcs = self.arcs;
        // A plain net's parties are single modes, so it takes more rounds to get as far.
        let stride = if arcs.net.process { 1 } else { 4 };
        let allowance = (tuning::ABSTRACTION_WORK << rings.min(8)).min(tuning::MOST_ABSTRACTION_WORK);
        let (mut parties, mut needed) = (FxHashSet::default(), Vec::new());
        let mut newcomers: Vec<ModeId> = involved.iter().copied().chain(first).chain([last]).collect();
        let mut seen = FxHashSet::default();
        for ring in 0..=rings * stride {
            let known = needed.len();
            for party in newcomers.iter().map(|&mode| self.party[mode]).filter(|&party| parties.insert(party)) {
                let cells = self.members[party].iter().flat_map(|&mode| &arcs.needs[mode]).map(|need| need.0);
                needed.extend(cells.filter(|&cell| seen.insert(cell)));
            }
            newcomers = needed[known..].iter().flat_map(|&cell| &arcs.fillers[cell]).copied().collect();
            *spent += tuning::STEP_WORK * (needed.len() + newcomers.len()) as u64;
            if !ring.is_multiple_of(stride) && !newcomers.is_empty() {
                continue;
            }
            // A cell that an outsider fills could hold anything, so it would tell nothing.
            let is_closed = |&cell: &CellId| arcs.fillers[cell].iter().all(|&mode| parties.contains(&self.party[mode]));
            let mut cells: Vec<CellId> = needed.iter().copied().filter(is_closed).collect();
            cells.sort_unstable();
            let separation = Separation { first, last, cells };
            let before = self.failed.entry(FxBuildHasher.hash_one(&separation)).or_default();
            if *before < allowance {
                let mut work = Work(allowance);
                let holds = separation.holds(arcs, &mut work);
                *spent += allowance - work.0;
                if holds {
                    return Some(separation);
                }
                // With work to spare it has found a run, and more work would find the same.
                *before = if work.0 > 0 { u64::MAX } else { allowance };
            }
            if newcomers.is_empty() || *before != u64::MAX {
                break;
            }
        }
        None
    }
}
