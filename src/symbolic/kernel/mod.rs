//! The saturation kernel: state sets as decision diagrams on one shared node table.
//!
//! A node has one edge for each *local state* of its level: a combination of values of that level's variables. A level
//! that an edge skips is *at rest*: it has its initial values.
//! So every set is finite, has one handle, and does not mention the variables that it does
//! not use. Nodes are freed only on request: a query gets a kernel of its own, and sets pass between
//! kernels as `biodivine_lib_bdd::Bdd` values.

mod bdd;
mod cheapest;
mod collect;
mod cycles;
mod distance;
mod image;
mod inspect;
mod locals;
mod potential;
mod relation;
mod route;
mod sets;
mod sums;
mod tails;
#[cfg(test)]
mod tests;
mod undo;
mod walk;

pub(crate) use bdd::Coding;
pub(crate) use image::Within;
pub(crate) use inspect::Point;
pub(crate) use relation::Relation;
pub(crate) use route::{Path, Route};

use super::layout::{Layout, Track};
use crate::budget::{Budget, Stop};
use crate::tuning::{CHECK_EVERY, LOOKS_PER_WORK};
use hashbrown::HashTable;
use locals::{Locals, REST};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// A set of states in one kernel. Equal sets have equal handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Set(u32);

impl Set {
    pub(crate) const EMPTY: Self = Self(0);
    /// The one state in which every variable is at rest.
    pub(crate) const REST: Self = Self(1);

    pub(crate) fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Edge {
    local: u32,
    child: Set,
}

#[derive(Clone, Copy)]
struct Node {
    level: u32,
    start: u32,
    len: u32,
}

/// A set's edges at some level, which may lie above its node. It borrows nothing, since the
/// table grows while edges are walked.
#[derive(Clone, Copy)]
struct Edges {
    start: u32,
    len: u32,
    /// The set itself if it skips the level, else empty.
    skipping: Set,
}

pub(crate) struct Kernel {
    locals: Locals,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    // One table per level: saturation stays at a level for long, and small tables stay in cache.
    unique: Vec<HashTable<(Set, u32)>>,
    unions: Vec<FxHashMap<[Set; 2], Set>>,
    combinations: sets::Combinations,
    relations: Vec<relation::Compiled>,
    tails: tails::Tails,
    benches: Vec<Option<Box<image::Bench>>>,
    /// Edges of the nodes under construction, innermost last.
    stack: Vec<Edge>,
    /// Whether a node's closure goes on from the local state that grew last, and not from the one that
    /// has waited longest. On a level of many tokens, either may be several times faster.
    pub(super) latest_first: bool,
    budget: Budget,
    work: u64,
    next_check: u64,
    work_limit: u64,
    /// Once set, operations unwind with results that mean nothing, and cache none of them.
    halt: Option<Stop>,
}

impl Kernel {
    pub(crate) fn new(layout: Layout, budget: &Budget) -> Self {
        let locals = Locals::new(layout);
        let levels = locals.levels.len();
        Self {
            locals,
            nodes: vec![Node { level: 0, start: 0, len: 0 }; 2],
            edges: Vec::new(),
            unique: vec![HashTable::new(); levels],
            unions: vec![FxHashMap::default(); levels],
            combinations: sets::Combinations::new(levels),
            relations: Vec::new(),
            tails: tails::Tails::default(),
            benches: vec![None; levels],
            stack: Vec::new(),
            latest_first: false,
            budget: budget.clone(),
            work: 0,
            next_check: 0,
            work_limit: u64::MAX,
            halt: None,
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.locals.layout
    }

    /// All nodes made so far.
    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// All steps taken so far.
    pub(crate) fn work(&self) -> u64 {
        self.work
    }

    /// From this much work in all on, every operation fails.
    pub(crate) fn limit_work(&mut self, work: Option<u64>) {
        self.work_limit = work.unwrap_or(u64::MAX);
    }

    /// Runs `task` for about `work` steps; `None` if that was too few. Work repeats from run to
    /// run, unlike time, and a second try gets on from where the first left its caches.
    pub(crate) fn attempt<T>(
        &mut self,
        work: u64,
        task: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        Self::attempt_in(self, |kernel| kernel, work, task)
    }

    /// [`Self::attempt`] for a task that needs the whole `owner` of the kernel.
    pub(crate) fn attempt_in<O, T>(
        owner: &mut O,
        kernel_of: fn(&mut O) -> &mut Self,
        work: u64,
        task: impl FnOnce(&mut O) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let kernel = kernel_of(owner);
        let outer = kernel.work_limit;
        kernel.work_limit = kernel.work.saturating_add(work).min(outer);
        kernel.next_check = kernel.next_check.min(kernel.work_limit);
        let result = task(owner);
        let kernel = kernel_of(owner);
        kernel.work_limit = outer;
        match result {
            Err(stop) if stop == out_of_work() && kernel.work < outer => {
                kernel.halt = None;
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    #[inline]
    fn tick(&mut self, work: u32) {
        self.work += u64::from(work);
        if self.work >= self.next_check {
            self.check();
        }
    }

    #[cold]
    fn check(&mut self) {
        // Making local states is work too. It is added here, since that happens far from any tick.
        self.work += std::mem::take(&mut self.locals.work) / LOOKS_PER_WORK;
        self.next_check = (self.work + CHECK_EVERY).min(self.work_limit);
        let stop = if self.work >= self.work_limit {
            Some(out_of_work())
        } else if self.edges.len() > u32::MAX as usize / 2 {
            Some(Stop::Limit("the decision diagrams outgrew their node table".into()))
        } else {
            self.budget.check().err()
        };
        self.halt = self.halt.take().or(stop);
    }

    #[inline]
    fn halted(&self) -> bool {
        self.halt.is_some()
    }

    /// Every public operation ends here, so that no result of a halted one gets out.
    fn finish<T>(&mut self, result: T) -> Result<T, Stop> {
        self.tick(1);
        self.halt.clone().map_or(Ok(result), Err)
    }

    fn top(&self) -> u32 {
        self.locals.levels.len() as u32 - 1
    }

    fn track(&self, level: u32) -> Track {
        self.locals.levels[level as usize].track
    }

    #[inline]
    fn level(&self, set: Set) -> u32 {
        self.nodes[set.0 as usize].level
    }

    #[inline]
    fn edges_at(&self, set: Set, level: u32) -> Edges {
        let node = self.nodes[set.0 as usize];
        if node.level == level {
            Edges { start: node.start, len: node.len, skipping: Set::EMPTY }
        } else {
            Edges { start: 0, len: u32::from(!set.is_empty()), skipping: set }
        }
    }

    #[inline]
    fn edge(&self, edges: Edges, index: u32) -> Edge {
        if edges.skipping.is_empty() {
            self.edges[(edges.start + index) as usize]
        } else {
            Edge { local: REST, child: edges.skipping }
        }
    }

    /// Where `local` leads; empty if nowhere.
    #[inline]
    fn child(&self, edges: Edges, local: u32) -> Set {
        if !edges.skipping.is_empty() {
            return if local == REST { edges.skipping } else { Set::EMPTY };
        }
        let edges = &self.edges[edges.start as usize..][..edges.len as usize];
        match edges.get(local as usize) {
            Some(edge) if edge.local == local => edge.child,
            _ => edges.binary_search_by_key(&local, |e| e.local).map_or(Set::EMPTY, |at| edges[at].child),
        }
    }

    fn own_edges(&self, set: Set) -> &[Edge] {
        let node = self.nodes[set.0 as usize];
        &self.edges[node.start as usize..][..node.len as usize]
    }

    #[inline]
    fn push(&mut self, local: u32, child: Set) {
        if !child.is_empty() {
            self.stack.push(Edge { local, child });
        }
    }

    /// Makes a node of the edges pushed since `base`, which are sorted by local state.
    fn make(&mut self, level: u32, base: usize) -> Set {
        let set = match &self.stack[base..] {
            [] => Set::EMPTY,
            &[Edge { local: REST, child }] => child,
            wanted => {
                // The table keeps the hash, so that growing it need not visit every node.
                let hash = FxBuildHasher.hash_one(wanted) as u32;
                let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let same = |&(set, known): &(Set, u32)| known == hash && self.own_edges(set) == wanted;
                match self.unique[level as usize].find(spread(hash), same) {
                    Some(&(known, _)) => known,
                    None => {
                        let set = Set(self.nodes.len() as u32);
                        self.nodes.push(Node { level, start: self.edges.len() as u32, len: wanted.len() as u32 });
                        self.edges.extend_from_slice(wanted);
                        self.unique[level as usize].insert_unique(spread(hash), (set, hash), |e| spread(e.1));
                        set
                    }
                }
            }
        };
        self.stack.truncate(base);
        set
    }
}

fn out_of_work() -> Stop {
    Stop::Limit("the work allowed for one attempt was spent".into())
}
