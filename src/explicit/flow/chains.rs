//! Following chains: a breadth-first search over pairs of a state and a pending tie.
//!
//! Each pair is visited once, so chains are never listed. Every firing that is found keeps the
//! shortest run that led to it, as a list that shares its start with the others.

use super::ties::{Tie, Ties};
use crate::budget::{Budget, Stop};
use crate::criteria::Witness;
use crate::explicit::store::too_many;
use crate::explicit::{Firing, Graph};
use crate::net::{CellId, ModeId, Net};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// What a firing is to the run that it stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Link,
    Between,
    /// A link that ends the run. The steps after it are those of the alternative.
    Robber,
}

#[derive(Clone, Copy)]
struct ChainLink {
    firing: u32,
    part: Part,
    /// `None` for the source's firing, which a shortest run leads to.
    before: Option<u32>,
}

/// A firing at the end of a chain, with the run that shows it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) firing: Firing,
    step: ChainLink,
    length: u32,
}

/// A tie that is pending in `state` after the run that ends with `step`.
struct Pending {
    tie: Tie,
    state: usize,
    step: ChainLink,
    length: u32,
}

pub(super) struct Chains<'a> {
    ties: Ties<'a>,
    budget: &'a Budget,
    depths: Vec<u32>,
    steps: Vec<ChainLink>,
}

impl<'a> Chains<'a> {
    pub(super) fn new(net: &'a Net, graph: &'a Graph, budget: &'a Budget) -> Self {
        Self { ties: Ties { net, graph }, budget, depths: graph.depths(), steps: Vec::new() }
    }

    /// The firings that `wanted` picks, each as a chain of one. The nearest come first.
    pub(super) fn starts(&self, wanted: impl Fn(Firing) -> bool) -> Vec<Link> {
        let firings = self.ties.graph.firings().iter().zip(0..).filter(|&(&firing, _)| wanted(firing));
        let link = |(&firing, number): (&Firing, u32)| {
            let step = ChainLink { firing: number, part: Part::Link, before: None };
            Link { firing, step, length: self.depths[firing.from()] + 1 }
        };
        firings.map(link).collect()
    }

    /// The firings at the end of a chain from one of `links`, with only modes that `pass` in between.
    pub(super) fn enabled_by(&mut self, links: &[Link], pass: impl Fn(ModeId) -> bool) -> Result<Vec<Link>, Stop> {
        let seeds = links.iter().flat_map(|&link| self.left_by(link)).collect();
        self.follow(seeds, pass)
    }

    /// The firings that one of `links` robs at a cell that `at` picks.
    pub(super) fn robbed_by(&mut self, links: &[Link], at: impl Fn(CellId) -> bool) -> Result<Vec<Link>, Stop> {
        let mut seeds = Vec::new();
        for link in links {
            let (state, step) = (link.firing.from(), ChainLink { part: Part::Robber, ..link.step });
            let ties = self.ties.robbing(link.firing, &at);
            seeds.extend(ties.map(|tie| Pending { tie, state, step, length: link.length }));
        }
        self.follow(seeds, |_| false)
    }

    fn left_by(&self, link: Link) -> impl Iterator<Item = Pending> {
        let Link { firing, step, length } = link;
        self.ties.enabling(firing).map(move |tie| Pending { tie, state: firing.to(), step, length })
    }

    /// Every firing that a seed binds, and on from those that `pass`. The shortest runs come first.
    fn follow(&mut self, mut seeds: Vec<Pending>, pass: impl Fn(ModeId) -> bool) -> Result<Vec<Link>, Stop> {
        let graph = self.ties.graph;
        seeds.reverse();
        seeds.sort_by_key(|seed| Reverse(seed.length));
        let mut visited: FxHashMap<Tie, FixedBitSet> = FxHashMap::default();
        let mut bound = FixedBitSet::with_capacity(graph.firings().len());
        let (mut links, mut layer) = (Vec::new(), Vec::<Pending>::new());
        while let Some(length) = layer.first().or(seeds.last()).map(|pending| pending.length) {
            layer.extend(std::iter::from_fn(|| seeds.pop_if(|seed| seed.length == length)));
            for Pending { tie, state, step, .. } in std::mem::take(&mut layer) {
                let visited = visited.entry(tie).or_insert_with(|| FixedBitSet::with_capacity(graph.len()));
                if visited.put(state) {
                    continue;
                }
                if self.steps.len().is_multiple_of(1024) {
                    self.budget.check()?;
                }
                let before = Some(u32::try_from(self.steps.len()).map_err(|_| too_many("pending ties"))?);
                self.steps.push(step);
                for number in graph.numbers_from(state) {
                    let (firing, length) = (graph.firings()[number], length + 1);
                    let step = |part| ChainLink { firing: number as u32, part, before };
                    if !visited[firing.to()] && self.ties.survives(tie, firing) {
                        layer.push(Pending { tie, state: firing.to(), step: step(Part::Between), length });
                    }
                    if self.ties.binds(tie, firing) && !bound.put(number) {
                        let link = Link { firing, step: step(Part::Link), length };
                        links.push(link);
                        if pass(firing.mode) {
                            layer.extend(self.left_by(link));
                        }
                    }
                }
            }
        }
        Ok(links)
    }

    /// Runs `search`, then frees the runs that it found. No link may leave it.
    pub(super) fn aside<T>(&mut self, search: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.steps.len();
        let result = search(self);
        self.steps.truncate(kept);
        result
    }

    pub(super) fn witness(&self, link: Link) -> Witness {
        let graph = self.ties.graph;
        let firing = |step: &ChainLink| graph.firings()[step.firing as usize];
        let earlier = |step: &ChainLink| step.before.map(|before| self.steps[before as usize]);
        let steps: Vec<_> = std::iter::successors(Some(link.step), earlier).collect();
        let (initial, run) = graph.run_to(firing(steps.last().unwrap_or(&link.step)).from());
        let mut witness = Witness { initial, run, ..Witness::default() };
        for step in steps.iter().rev() {
            let (run, chain) = match &mut witness.alternative {
                Some(alternative) => (alternative, &mut witness.alternative_chain),
                None => (&mut witness.run, &mut witness.chain),
            };
            if step.part != Part::Between {
                chain.push(run.len());
            }
            run.push(firing(step).mode);
            if step.part == Part::Robber {
                witness.alternative = Some(run[..run.len() - 1].to_vec());
            }
        }
        witness
    }
}

impl Link {
    /// The steps of its run, counting a robber's firing too.
    pub(super) fn length(self) -> u32 {
        self.length
    }
}
