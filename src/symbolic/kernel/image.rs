//! Images and their closures, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is closed under all rules that start at its level or below before it enters the table,
//! so the breadth-first frontiers, which are far larger than the result, never exist. Going
//! backwards needs a constraint (Zhao and Ciardo, 2009), whose edges also supply the local
//! states that an effect may have come from. One recursion serves all directions.

use super::locals::BLOCKED;
use super::relation::{Cache, Compiled, Relation};
use super::tails::{BUNDLE, DONE, Move, OPEN};
use super::{Edges, Kernel, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
use crate::tuning::{CACHED_ONE_IN, TESTED_EDGES};
use std::collections::VecDeque;

/// The states that a search may visit. A plain [`Set`] converts to this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Within {
    pub(crate) set: Set,
    /// The tracks that `set` constrains. Going backwards, rules may test the others but not change them.
    pub(crate) tracks: Tracks,
}

impl From<Set> for Within {
    fn from(set: Set) -> Self {
        Self { set, tracks: Tracks::ALL }
    }
}

const ANYWHERE: Within = Within { set: Set::REST, tracks: Tracks::NONE };

/// The node under construction at one level. Recursion only descends, so one per level is enough.
#[derive(Clone, Default)]
pub(super) struct Bench {
    /// By local state: its child, and whether it waits in the queue.
    slots: Vec<(Set, bool)>,
    used: Vec<u32>,
    queue: VecDeque<u32>,
}

impl Kernel {
    /// The states one step after `set`.
    pub(crate) fn post(&mut self, set: Set, relation: Relation) -> Result<Set, Stop> {
        self.pass::<false, false>(set, relation, ANYWHERE)
    }

    /// The states of `within` one step before `set`.
    pub(crate) fn pre(&mut self, set: Set, relation: Relation, within: impl Into<Within>) -> Result<Set, Stop> {
        self.pass::<true, false>(set, relation, within.into())
    }

    /// The states any number of steps after `set`.
    pub(crate) fn reach(&mut self, set: Set, relation: Relation) -> Result<Set, Stop> {
        self.pass::<false, true>(set, relation, ANYWHERE)
    }

    /// [`Self::reach`] for about `work` steps: the states found so far, and whether they are all.
    pub(crate) fn reach_for(&mut self, work: u64, set: Set, relation: Relation) -> Result<(Set, bool), Stop> {
        let mut found = Set::EMPTY;
        let finished = self.attempt(work, |kernel| {
            found = kernel.image::<false, true>(set, relation, ANYWHERE);
            kernel.finish(())
        })?;
        Ok((found, finished.is_some()))
    }

    /// The states that a path inside `within` leads to from `set`.
    pub(crate) fn reach_within(
        &mut self,
        set: Set,
        relation: Relation,
        within: impl Into<Within>,
    ) -> Result<Set, Stop> {
        self.pass::<false, true>(set, relation, within.into())
    }

    /// The states from which a path inside `within` leads to `set`; its last state is inside too.
    pub(crate) fn coreach(&mut self, set: Set, relation: Relation, within: impl Into<Within>) -> Result<Set, Stop> {
        self.pass::<true, true>(set, relation, within.into())
    }

    /// The states of `set` in which some rule of `relation` is enabled.
    pub(crate) fn enabling(&mut self, set: Set, relation: Relation) -> Result<Set, Stop> {
        let guards = self.relations[relation.0 as usize].guards.unwrap_or_else(|| {
            let rules: Vec<_> = self.rules(relation).iter().map(|rule| rule.guard()).collect();
            self.relation(rules)
        });
        self.relations[relation.0 as usize].guards = Some(guards);
        self.post(set, guards)
    }

    fn pass<const BACK: bool, const CLOSE: bool>(
        &mut self,
        set: Set,
        relation: Relation,
        within: Within,
    ) -> Result<Set, Stop> {
        let result = self.image::<BACK, CLOSE>(set, relation, within);
        self.finish(result)
    }

    /// If halted, it gives a part of the image.
    fn image<const BACK: bool, const CLOSE: bool>(&mut self, set: Set, relation: Relation, within: Within) -> Set {
        let mut compiled = std::mem::take(&mut self.relations[relation.0 as usize]);
        let kind = (u8::from(BACK) << 1 | u8::from(CLOSE), within.tracks);
        let cache = match compiled.caches.iter().position(|(known, _)| *known == kind) {
            Some(at) => compiled.caches.swap_remove(at).1,
            None => vec![Default::default(); self.locals.levels.len()],
        };
        let top = self.top();
        let idles = !CLOSE && compiled.heads.contains(&Some(DONE));
        let mut pass = Pass::<BACK, CLOSE> { kernel: self, compiled, cache, tracks: within.tracks };
        let mut result = pass.fire(top, set, OPEN, within.set);
        if idles {
            let unchanged = pass.fire(top, set, DONE, within.set);
            result = pass.kernel.or(result, unchanged);
        }
        let Pass { mut compiled, cache, .. } = pass;
        compiled.caches.push((kind, cache));
        self.relations[relation.0 as usize] = compiled;
        result
    }
}

struct Pass<'k, const BACK: bool, const CLOSE: bool> {
    kernel: &'k mut Kernel,
    compiled: Compiled,
    cache: Cache,
    tracks: Tracks,
}

/// Where a node is being built.
#[derive(Clone, Copy)]
struct Site {
    level: u32,
    fence: Set,
    /// The constraint's edges, unless it leaves this level free.
    allowed: Option<Edges>,
}

impl<const BACK: bool, const CLOSE: bool> Pass<'_, BACK, CLOSE> {
    /// The image of `set` under `tail`, inside `fence`; when closing, closed under all rules that
    /// start at `level` or below.
    #[inline]
    fn fire(&mut self, level: u32, set: Set, tail: u32, fence: Set) -> Set {
        if set.is_empty() || fence.is_empty() {
            return Set::EMPTY;
        }
        // Without a constraint, what a finished rule leaves alone is closed already.
        if tail == DONE && self.tracks == Tracks::NONE {
            return set;
        }
        self.descend(level, set, tail, fence)
    }

    fn descend(&mut self, level: u32, set: Set, tail: u32, fence: Set) -> Set {
        let kernel = &mut *self.kernel;
        let unchanged = tail == DONE || (CLOSE && tail == OPEN);
        if BACK && unchanged && set == fence {
            return set;
        }
        let head = kernel.tails.get(tail);
        let starting = if CLOSE || tail == OPEN { self.compiled.active[level as usize] } else { 0 };
        let level = kernel.level(set).max(kernel.level(fence)).max(head.level).max(starting);
        if level == 0 {
            return if unchanged { Set::REST } else { Set::EMPTY };
        }
        let edges = kernel.edges_at(set, level);
        // Most firings end at a test that fails. On a small node that is seen sooner than it is looked up.
        if !BACK && head.level == level && head.effect != BUNDLE && edges.len <= TESTED_EDGES {
            let is_blocked = |i| {
                let local = kernel.edge(edges, i).local;
                kernel.locals.apply(head.effect, local) == BLOCKED
            };
            if (0..edges.len).all(is_blocked) {
                kernel.tick(1);
                return Set::EMPTY;
            }
        }
        let starts = self.compiled.starts[level as usize].is_some();
        let is_idle = head.level != level && !(starts && (CLOSE || tail == OPEN));
        // Along a path without branches, only some results are worth keeping.
        let is_kept = !is_idle || edges.len > 1 || set.0.is_multiple_of(CACHED_ONE_IN);
        if is_kept && let Some(&known) = self.cache[level as usize].get(&(set, tail, fence)) {
            return known;
        }
        kernel.tick(edges.len);
        if kernel.halted() {
            return Set::EMPTY;
        }
        let allowed = self.tracks.has(kernel.track(level)).then(|| kernel.edges_at(fence, level));
        let site = Site { level, fence, allowed };
        let result = if is_idle {
            self.pass_through(site, edges, tail)
        } else {
            let mut bench = self.kernel.benches[level as usize].take().unwrap_or_default();
            self.apply(&mut bench, site, edges, tail);
            let result =
                if CLOSE && starts { self.close(&mut bench, site, tail != OPEN) } else { self.node(&mut bench, level) };
            bench.queue.clear();
            bench.used.drain(..).for_each(|local| bench.slots[local as usize] = (Set::EMPTY, false));
            self.kernel.benches[level as usize] = Some(bench);
            result
        };
        if is_kept {
            self.remember(site, set, tail, result);
        }
        result
    }

    /// A level at which nothing happens keeps its edges in order.
    fn pass_through(&mut self, site: Site, edges: Edges, tail: u32) -> Set {
        let base = self.kernel.stack.len();
        for i in 0..edges.len {
            let edge = self.kernel.edge(edges, i);
            let child = self.fire(site.level - 1, edge.child, tail, self.below(site, edge.local));
            self.kernel.push(edge.local, child);
        }
        self.kernel.make(site.level, base)
    }

    /// Puts the image of `edges` under `tail` on the bench.
    fn apply(&mut self, bench: &mut Bench, site: Site, edges: Edges, tail: u32) {
        let head = self.kernel.tails.get(tail);
        let (here, starts) = (head.level == site.level, !CLOSE && tail == OPEN);
        // Going backwards, a step may come from any local state that the constraint has.
        let origins = site.allowed.filter(|_| BACK && (here || starts)).unwrap_or(edges);
        for i in 0..origins.len {
            let origin = self.kernel.edge(origins, i);
            let take = |pass: &mut Self, bench: &mut Bench, step: Move| match BACK {
                true => pass.contribute(bench, site, origin.local, pass.kernel.child(edges, step.other), step.tail),
                false => pass.contribute(bench, site, step.other, origin.child, step.tail),
            };
            if !here {
                take(self, bench, Move { other: origin.local, tail });
            } else if head.effect != BUNDLE {
                let other = self.kernel.locals.apply(head.effect, origin.local);
                if other != BLOCKED {
                    take(self, bench, Move { other, tail: head.next });
                }
            }
            let (first, end) = if starts {
                self.moves(site.level, origin.local)
            } else if here && head.effect == BUNDLE {
                self.kernel.tails.split(head, origin.local, &mut self.kernel.locals)
            } else {
                continue;
            };
            self.kernel.tick(end - first);
            for index in first..end {
                take(self, bench, self.kernel.tails.moves[index as usize]);
            }
        }
    }

    /// Closes the bench under the rules that start at its level. Different rules often leave the
    /// same node to be closed, so with `recall` that is looked up first.
    fn close(&mut self, bench: &mut Bench, site: Site, recall: bool) -> Set {
        if bench.used.is_empty() {
            return Set::EMPTY;
        }
        let seed = recall.then(|| self.node(bench, site.level));
        if let Some(&known) = seed.and_then(|seed| self.cache[site.level as usize].get(&(seed, OPEN, site.fence))) {
            return known;
        }
        if BACK {
            // Looking at a local state's moves files them under the states where they arrive.
            for i in 0..site.allowed.map_or(bench.used.len() as u32, |allowed| allowed.len) {
                let local =
                    site.allowed.map_or_else(|| bench.used[i as usize], |allowed| self.kernel.edge(allowed, i).local);
                self.moves(site.level, local);
            }
        }
        let mut grown = false;
        let next = if self.kernel.latest_first && !BACK { VecDeque::pop_back } else { VecDeque::pop_front };
        while let Some(local) = next(&mut bench.queue).filter(|_| !self.kernel.halted()) {
            grown |= self.spread(bench, site, local);
        }
        let result = seed.filter(|_| !grown).unwrap_or_else(|| self.node(bench, site.level));
        if let Some(seed) = seed {
            self.remember(site, seed, OPEN, result);
        }
        if seed != Some(result) {
            self.remember(site, result, OPEN, result);
        }
        result
    }

    /// Takes every move at `local`. Those that stay there come first, and are repeated until they
    /// add nothing, so that no half-grown set is passed on. True if anything was added.
    #[inline]
    fn spread(&mut self, bench: &mut Bench, site: Site, local: u32) -> bool {
        let (first, end) = if BACK { (0, u32::MAX) } else { self.moves(site.level, local) };
        let (mut index, mut grown, mut again) = (first, false, false);
        loop {
            let step = match BACK {
                true => self.compiled.arrival(site.level, local, index as usize),
                false => (index < end).then(|| self.kernel.tails.moves[index as usize]),
            };
            if again && step.is_none_or(|step| step.other != local) {
                (index, again) = (first, false);
                continue;
            }
            let Some(step) = step else { break };
            self.kernel.tick(1);
            let added = self.contribute(bench, site, step.other, bench.slots[local as usize].0, step.tail);
            grown |= added;
            again |= added && step.other == local;
            index += 1;
        }
        bench.slots[local as usize].1 = false;
        grown
    }

    /// Adds the image of `child` under `tail` to the bench at `local`. True if that is news.
    #[inline]
    fn contribute(&mut self, bench: &mut Bench, site: Site, local: u32, child: Set, tail: u32) -> bool {
        let image = self.fire(site.level - 1, child, tail, self.below(site, local));
        if image.is_empty() {
            return false;
        }
        if bench.slots.len() <= local as usize {
            bench.slots.resize(local as usize + 1, (Set::EMPTY, false));
        }
        let (before, queued) = bench.slots[local as usize];
        let after = self.kernel.or(before, image);
        if after != before {
            if before.is_empty() {
                bench.used.push(local);
            }
            if CLOSE && !queued {
                bench.queue.push_back(local);
            }
            bench.slots[local as usize] = (after, true);
        }
        after != before
    }

    fn node(&mut self, bench: &mut Bench, level: u32) -> Set {
        let base = self.kernel.stack.len();
        bench.used.sort_unstable();
        bench.used.iter().for_each(|&local| self.kernel.push(local, bench.slots[local as usize].0));
        self.kernel.make(level, base)
    }

    #[inline]
    fn remember(&mut self, site: Site, set: Set, tail: u32, result: Set) {
        if !self.kernel.halted() {
            self.cache[site.level as usize].insert((set, tail, site.fence), result);
        }
    }

    #[inline]
    fn moves(&mut self, level: u32, local: u32) -> (u32, u32) {
        self.compiled.moves(level, local, &mut self.kernel.locals, &mut self.kernel.tails)
    }

    #[inline]
    fn below(&self, site: Site, local: u32) -> Set {
        site.allowed.map_or(site.fence, |edges| self.kernel.child(edges, local))
    }
}
