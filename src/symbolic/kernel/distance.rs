//! Exact distances from a start set, by saturation on an edge-valued diagram (Ciardo and
//! Siminiceanu, 2002). A state's distance is the sum of the steps along its path.

use super::locals::{BLOCKED, REST};
use super::relation::Compiled;
use super::tails::{BUNDLE, DONE, Move, OPEN};
use super::walk::Leg;
use super::{Kernel, Point, Set};
use crate::budget::Stop;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

/// The distances of a node, each this many steps longer. Every node has a state at distance 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reach {
    steps: u64,
    node: u32,
}

const NOWHERE: Reach = Reach { steps: 0, node: 0 };
const LEAF: Reach = Reach { steps: 0, node: 1 };

impl Reach {
    fn after(self, steps: u64) -> Self {
        if self == NOWHERE { self } else { Self { steps: self.steps + steps, ..self } }
    }
}

/// By local state.
type Row = BTreeMap<u32, Reach>;
/// A level and its edges. As in a set, a skipped level is at rest.
type Node = (u32, Rc<[(u32, Reach)]>);

/// The distances by one relation inside one set, from any starts, or the work done towards them.
pub(super) struct Distances {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, u32>,
    minima: FxHashMap<(u32, Reach), u32>,
    images: FxHashMap<(u32, u32, u32, Option<Set>), Reach>,
    lifted: FxHashMap<Set, Reach>,
    /// By start set, once they are known.
    roots: FxHashMap<Set, Reach>,
}

impl Default for Distances {
    fn default() -> Self {
        Self {
            nodes: vec![(0, Rc::new([])); 2],
            numbers: FxHashMap::default(),
            minima: FxHashMap::default(),
            images: FxHashMap::default(),
            lifted: FxHashMap::from_iter([(Set::EMPTY, NOWHERE), (Set::REST, LEAF)]),
            roots: FxHashMap::default(),
        }
    }
}

impl Distances {
    pub(super) fn is_new(&self) -> bool {
        self.roots.is_empty()
    }

    /// Goes on with the fixpoint for about `work` steps. True if it is done.
    pub(super) fn advance(&mut self, kernel: &mut Kernel, leg: Leg, work: u64) -> Result<bool, Stop> {
        if work == 0 || self.roots.contains_key(&leg.from) {
            return Ok(self.roots.contains_key(&leg.from));
        }
        let root = kernel.attempt(work, |kernel| {
            // A closure that no step leaves needs no fence, and shares far more without one.
            let after = kernel.post(leg.inside, leg.relation)?;
            let fence = Some(leg.inside).filter(|&inside| kernel.or(inside, after) != inside);
            let compiled = std::mem::take(&mut kernel.relations[leg.relation.0 as usize]);
            let (start, top) = (self.lift(kernel, leg.from), kernel.top());
            let mut search = Search { distances: self, kernel, compiled };
            let root = search.fire(top, start.node, OPEN, fence);
            kernel.relations[leg.relation.0 as usize] = search.compiled;
            kernel.finish(root)
        })?;
        self.roots.extend(root.map(|root| (leg.from, root)));
        Ok(root.is_some())
    }

    pub(super) fn between(&self, from: Set, point: &Point) -> Option<u64> {
        let (mut here, mut off_rest) =
            (*self.roots.get(&from).filter(|&&root| root != NOWHERE)?, point.0.iter().peekable());
        while let (level @ 1.., edges) = &self.nodes[here.node as usize] {
            let local = off_rest.next_if(|pair| pair.0 == *level).map_or(REST, |pair| pair.1);
            here = edges[edges.binary_search_by_key(&local, |edge| edge.0).ok()?].1.after(here.steps);
        }
        off_rest.next().is_none().then_some(here.steps)
    }

    fn lift(&mut self, kernel: &Kernel, set: Set) -> Reach {
        if let Some(&known) = self.lifted.get(&set) {
            return known;
        }
        let row = kernel.own_edges(set).iter().map(|edge| (edge.local, self.lift(kernel, edge.child))).collect();
        let lifted = self.make(kernel.level(set), row);
        *self.lifted.entry(set).or_insert(lifted)
    }

    fn level(&self, node: u32) -> u32 {
        self.nodes[node as usize].0
    }

    fn edges(&self, node: u32, level: u32) -> Rc<[(u32, Reach)]> {
        match &self.nodes[node as usize] {
            (own, edges) if *own == level => edges.clone(),
            _ => Rc::new([(REST, Reach { steps: 0, node })]),
        }
    }

    fn make(&mut self, level: u32, row: Row) -> Reach {
        let Some(steps) = row.values().map(|edge| edge.steps).min() else { return NOWHERE };
        if let Some(&only) = row.get(&REST).filter(|_| row.len() == 1) {
            return only;
        }
        let edges = row.into_iter().map(|(local, edge)| (local, Reach { steps: edge.steps - steps, ..edge })).collect();
        let node = *self.numbers.entry((level, edges)).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as u32 - 1
        });
        Reach { steps, node }
    }
}

struct Search<'a> {
    distances: &'a mut Distances,
    kernel: &'a mut Kernel,
    compiled: Compiled,
}

/// A node under construction, and its local states whose moves are yet to be taken.
struct Site {
    level: u32,
    fence: Option<Set>,
    row: Row,
    queue: VecDeque<u32>,
}

impl Search<'_> {
    /// For each state, the lesser of two distances.
    fn least(&mut self, a: Reach, b: Reach) -> Reach {
        let (near, far) =
            if b == NOWHERE || (a != NOWHERE && (a.steps, a.node) < (b.steps, b.node)) { (a, b) } else { (b, a) };
        if far == NOWHERE || near.node == far.node || self.kernel.halted() {
            return near;
        }
        let key = (near.node, Reach { steps: far.steps - near.steps, ..far });
        if let Some(&node) = self.distances.minima.get(&key) {
            return Reach { node, ..near };
        }
        let level = self.distances.level(near.node).max(self.distances.level(far.node));
        let mut row: Row = self.distances.edges(near.node, level).iter().copied().collect();
        for &(local, edge) in self.distances.edges(far.node, level).iter() {
            let known = row.entry(local).or_insert(NOWHERE);
            *known = self.least(*known, edge.after(key.1.steps));
        }
        self.kernel.tick(row.len() as u32);
        let node = self.distances.make(level, row).node;
        if !self.kernel.halted() {
            self.distances.minima.insert(key, node);
        }
        Reach { node, ..near }
    }

    /// The image of `node` under `tail`, closed under all rules that start at `level` or below.
    fn fire(&mut self, level: u32, node: u32, tail: u32, fence: Option<Set>) -> Reach {
        if node == NOWHERE.node || fence == Some(Set::EMPTY) || self.kernel.halted() {
            return NOWHERE;
        }
        let head = self.kernel.tails.get(tail);
        let level = self.compiled.active[level as usize].max(self.distances.level(node)).max(head.level);
        let level = level.max(fence.map_or(0, |fence| self.kernel.level(fence)));
        if level == 0 || (tail == DONE && fence.is_none()) {
            return Reach { steps: 0, node };
        }
        if let Some(&known) = self.distances.images.get(&(level, node, tail, fence)) {
            return known;
        }
        let mut site = Site { level, fence, row: Row::new(), queue: VecDeque::new() };
        for &(local, edge) in self.distances.edges(node, level).iter() {
            if head.level != level {
                self.contribute(&mut site, Move { other: local, tail }, edge);
            } else if head.effect == BUNDLE {
                let (first, end) = self.kernel.tails.split(head, local, &mut self.kernel.locals);
                (first..end).for_each(|at| self.contribute(&mut site, self.kernel.tails.moves[at as usize], edge));
            } else {
                let other = self.kernel.locals.apply(head.effect, local);
                self.contribute(&mut site, Move { other, tail: head.next }, edge);
            }
        }
        while let Some(local) = site.queue.pop_front() {
            let (first, end) = self.compiled.moves(level, local, &mut self.kernel.locals, &mut self.kernel.tails);
            for at in first..end {
                let edge = site.row[&local].after(1);
                self.contribute(&mut site, self.kernel.tails.moves[at as usize], edge);
            }
        }
        let result = self.distances.make(level, site.row);
        if !self.kernel.halted() {
            self.distances.images.insert((level, node, tail, fence), result);
        }
        result
    }

    fn contribute(&mut self, site: &mut Site, step: Move, edge: Reach) {
        if step.other == BLOCKED {
            return;
        }
        self.kernel.tick(1);
        let fence = site.fence.map(|fence| self.kernel.child(self.kernel.edges_at(fence, site.level), step.other));
        let image = self.fire(site.level - 1, edge.node, step.tail, fence).after(edge.steps);
        let before = site.row.get(&step.other).copied().unwrap_or(NOWHERE);
        let after = self.least(before, image);
        if after != before {
            site.row.insert(step.other, after);
            site.queue.push_back(step.other);
        }
    }
}
