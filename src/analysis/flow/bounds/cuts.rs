//! Refuting candidates. A [`Separation`] says that one mode is never enabled after another, so no chain holds both.
//!
//! If every path of the graph from the source to a mode passes one that is separated from it, no chain reaches that
//! mode. It is then *out*: it is taken from this source's graph, which may cut off more. A target that is out is refuted.

use super::chains::{Chain, Hop, Reach, is_robber};
use crate::criteria::lemmas::Separation;
use crate::net::{ModeId, PlaceId};
use crate::tuning;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Cuts {
    separations: Vec<Separation>,
    /// By last mode, the first ones.
    firsts: FxHashMap<ModeId, FxHashSet<ModeId>>,
    /// The modes that are never enabled.
    dead: FxHashSet<ModeId>,
    /// The last modes whose separations have put them out of some source's graph.
    used: FxHashSet<ModeId>,
    /// What a mode costs beyond the usual, since chains through it have failed.
    penalties: FxHashMap<ModeId, u32>,
}

/// The chains of one source, less the hops that were shown to be out.
pub(super) struct Narrowed<'a> {
    pub(super) reach: Reach<'a>,
    /// A hop after a robbing may be out for the robbings at one place only.
    out: FxHashSet<(Hop, Option<PlaceId>)>,
}

impl<'a> Narrowed<'a> {
    pub(super) fn new(reach: Reach<'a>) -> Self {
        Self { reach, out: FxHashSet::default() }
    }
}

impl Cuts {
    pub(super) fn add(&mut self, separation: Separation) {
        match separation.first {
            Some(first) => self.firsts.entry(separation.last).or_default().insert(first),
            None => self.dead.insert(separation.last),
        };
        self.separations.push(separation);
    }

    pub(super) fn knows(&self, (first, last): (Option<ModeId>, ModeId)) -> bool {
        self.is_dead(last) || first.is_some_and(|first| self.firsts.get(&last).is_some_and(|all| all.contains(&first)))
    }

    pub(super) fn is_dead(&self, mode: ModeId) -> bool {
        self.dead.contains(&mode)
    }

    pub(super) fn penalise(&mut self, mode: ModeId) {
        let penalty = self.penalties.entry(mode).or_default();
        *penalty = (*penalty * 2 + 8).min(1 << 16);
    }

    /// Those that a refutation rests on.
    pub(super) fn into_separations(mut self) -> Vec<Separation> {
        self.separations.retain(|separation| separation.first.is_none() || self.used.contains(&separation.last));
        self.separations
    }

    /// A chain to `end` that is worth a try. `None` shows that no run has one.
    pub(super) fn chain(
        &mut self,
        chains: &mut Narrowed,
        (end, place): (Hop, Option<PlaceId>),
        mut noise: impl FnMut(ModeId) -> u32,
        work: &mut u64,
    ) -> Option<Chain> {
        let mut mendings = 0;
        'anew: loop {
            let mut chain = self.find(chains, (end, place), &mut noise, work)?;
            while let Some(at) = self.broken_at(&chain).filter(|_| mendings < tuning::MENDINGS) {
                let Some(mut mended) = self.find(chains, (chain[at].0, place), &mut noise, work) else {
                    continue 'anew;
                };
                mended.pop();
                chain.splice(..at, mended);
                mendings += 1;
            }
            return Some(chain);
        }
    }

    /// The last hop of `chain` that is separated from one before it.
    fn broken_at(&self, chain: &Chain) -> Option<usize> {
        (0..chain.len()).rev().find(|&at| {
            let Some(firsts) = self.firsts.get(&chain[at].0.mode) else { return false };
            (0..at).any(|before| firsts.contains(&chain[before].0.mode) && !is_robber(chain, before))
        })
    }

    /// A chain that holds nothing separated from `end`. If there is none, `end` is out.
    fn find(
        &mut self,
        chains: &mut Narrowed,
        (end, place): (Hop, Option<PlaceId>),
        noise: &mut impl FnMut(ModeId) -> u32,
        work: &mut u64,
    ) -> Option<Chain> {
        let key = |hop: Hop| (hop, place.filter(|_| hop.robbed));
        let firsts = self.firsts.get(&end.mode);
        let price = |hop: Hop, fires: bool| {
            let is_cut = fires && firsts.is_some_and(|firsts| firsts.contains(&hop.mode));
            let is_barred = is_cut || self.is_dead(hop.mode) || chains.out.contains(&key(hop));
            (!is_barred).then(|| 1 + noise(hop.mode) + self.penalties.get(&hop.mode).copied().unwrap_or(0))
        };
        let chain = chains.reach.find(end, place, price, work);
        if chain.is_none() {
            chains.out.insert(key(end));
            self.used.insert(end.mode);
        }
        chain
    }
}
