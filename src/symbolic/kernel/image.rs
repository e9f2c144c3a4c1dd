//! Images and their closures, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is closed under all rules that start at its level or below before it enters the table,
//! so the breadth-first frontiers, which are far larger than the result, never exist. Going
//! backwards needs a constraint (Zhao and Ciardo, 2009), whose edges also supply the local
//! states that an effect may have come from. One recursion serves all directions.

use super::locals::BLOCKED;
use super::relation::{Cache, Compiled, DONE, Move, OPEN, Relation};
use super::{Edges, Kernel, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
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
        let guards = self.relations.compiled[relation.0 as usize].guards.unwrap_or_else(|| {
            let rules: Vec<_> = self.rules(relation).iter().map(|rule| rule.guard()).collect();
            self.relation(rules)
        });
        self.relations.compiled[relation.0 as usize].guards = Some(guards);
        self.post(set, guards)
    }

    fn pass<const BACK: bool, const CLOSE: bool>(
        &mut self,
        set: Set,
        relation: Relation,
        within: Within,
    ) -> Result<Set, Stop> {
        let mut compiled = std::mem::take(&mut self.relations.compiled[relation.0 as usize]);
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
        self.relations.compiled[relation.0 as usize] = compiled;
        self.finish(result)
    }
}

struct Pass<'k, const BACK: bool, const CLOSE: bool> {
    kernel: &'k mut Kernel,
    compiled: Compiled,
    cache: Cache,
    tracks: Tracks,
}

/// A constraint as one level sees it.
#[derive(Clone, Copy)]
enum Fence {
    Edges(Edges),
    /// The level is not constrained.
    Open(Set),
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
        let head = kernel.relations.tails[tail as usize];
        let starting = if CLOSE || tail == OPEN { self.compiled.active[level as usize] } else { 0 };
        let level = kernel.level(set).max(kernel.level(fence)).max(head.level).max(starting);
        if level == 0 {
            return if unchanged { Set::REST } else { Set::EMPTY };
        }
        if let Some(&known) = self.cache[level as usize].get(&(set, tail, fence)) {
            return known;
        }
        let edges = kernel.edges_at(set, level);
        kernel.tick(edges.len);
        if kernel.halted() {
            return Set::EMPTY;
        }
        let constrained = self.tracks.has(kernel.track(level));
        let limit = if constrained { Fence::Edges(kernel.edges_at(fence, level)) } else { Fence::Open(fence) };
        let moving = (CLOSE || tail == OPEN) && self.compiled.starts[level as usize].is_some();
        let result = if head.level != level && !moving {
            self.pass_through(level, edges, tail, limit)
        } else {
            self.rebuild(level, edges, tail, limit, moving)
        };
        if !self.kernel.halted() {
            self.cache[level as usize].insert((set, tail, fence), result);
        }
        result
    }

    /// A level at which nothing happens keeps its edges in order.
    fn pass_through(&mut self, level: u32, edges: Edges, tail: u32, fence: Fence) -> Set {
        let base = self.kernel.stack.len();
        for i in 0..edges.len {
            let edge = self.kernel.edge(edges, i);
            let child = self.fire(level - 1, edge.child, tail, self.below(fence, edge.local));
            self.kernel.push(edge.local, child);
        }
        self.kernel.make(level, base)
    }

    fn rebuild(&mut self, level: u32, edges: Edges, tail: u32, fence: Fence, moving: bool) -> Set {
        let mut bench = std::mem::take(&mut self.kernel.benches[level as usize]);
        let head = self.kernel.relations.tails[tail as usize];
        // The local states that a backward step may come from.
        let origins = if let Fence::Edges(allowed) = fence { allowed } else { edges };
        if head.level != level {
            for i in 0..edges.len {
                let edge = self.kernel.edge(edges, i);
                self.contribute(&mut bench, level, edge.local, edge.child, tail, fence);
            }
        } else if BACK {
            for i in 0..origins.len {
                let from = self.kernel.edge(origins, i).local;
                let to = self.kernel.locals.apply(head.effect, from);
                self.contribute(&mut bench, level, from, self.kernel.child(edges, to), head.next, fence);
            }
        } else {
            for i in 0..edges.len {
                let edge = self.kernel.edge(edges, i);
                let to = self.kernel.locals.apply(head.effect, edge.local);
                if to != BLOCKED {
                    self.contribute(&mut bench, level, to, edge.child, head.next, fence);
                }
            }
        }
        if moving && (!CLOSE || !bench.used.is_empty()) {
            if BACK {
                for i in 0..origins.len {
                    self.moves(level, self.kernel.edge(origins, i).local);
                }
            }
            if CLOSE {
                while let Some(local) = bench.queue.pop_front().filter(|_| !self.kernel.halted()) {
                    bench.slots[local as usize].1 = false;
                    self.step(&mut bench, level, local, None, fence);
                }
            } else {
                for i in 0..edges.len {
                    let edge = self.kernel.edge(edges, i);
                    self.step(&mut bench, level, edge.local, Some(edge.child), fence);
                }
            }
        }
        let base = self.kernel.stack.len();
        bench.queue.clear();
        bench.used.sort_unstable();
        for local in bench.used.drain(..) {
            self.kernel.push(local, std::mem::take(&mut bench.slots[local as usize]).0);
        }
        self.kernel.benches[level as usize] = bench;
        self.kernel.make(level, base)
    }

    /// Takes every move at `local`, from `child` or else from what the bench holds there by now.
    #[inline]
    fn step(&mut self, bench: &mut Bench, level: u32, local: u32, child: Option<Set>, fence: Fence) {
        let (start, end) = if BACK { (0, u32::MAX) } else { self.moves(level, local) };
        for index in start..end {
            let found = if BACK {
                self.compiled.arrival(level, local, index as usize)
            } else {
                Some(self.compiled.move_at(level, index))
            };
            let Some(Move { other, tail, .. }) = found else { break };
            self.kernel.tick(1);
            let child = child.unwrap_or_else(|| bench.slots[local as usize].0);
            self.contribute(bench, level, other, child, tail, fence);
        }
    }

    /// Adds the image of `child` under `tail` to the bench at `local`.
    #[inline]
    fn contribute(&mut self, bench: &mut Bench, level: u32, local: u32, child: Set, tail: u32, fence: Fence) {
        let image = self.fire(level - 1, child, tail, self.below(fence, local));
        if image.is_empty() {
            return;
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
    }

    #[inline]
    fn moves(&mut self, level: u32, local: u32) -> (u32, u32) {
        self.compiled.moves(level, local, &mut self.kernel.locals, &self.kernel.relations.tails)
    }

    #[inline]
    fn below(&self, fence: Fence, local: u32) -> Set {
        match fence {
            Fence::Edges(edges) => self.kernel.child(edges, local),
            Fence::Open(set) => set,
        }
    }
}
