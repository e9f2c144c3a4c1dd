//! Operations on sets: union, difference, and the join, of which intersection and projection are cases.

use super::{Edge, Kernel, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
use crate::tuning::CACHED_ONE_IN;
use rustc_hash::FxHashMap;

/// Which tracks each operand of a join speaks of, and which the result keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Join {
    left: Tracks,
    right: Tracks,
    keep: Tracks,
}

/// A join, its number in the cache, and the lowest level that it keeps.
#[derive(Clone, Copy)]
struct Plan {
    join: Join,
    number: u32,
    lowest_kept: u32,
}

const MINUS: u32 = u32::MAX;

pub(super) struct Combinations {
    plans: Vec<Plan>,
    cache: Vec<FxHashMap<(Set, Set, u32), Set>>,
}

impl Combinations {
    pub(super) fn new(levels: usize) -> Self {
        Self { plans: Vec::new(), cache: vec![FxHashMap::default(); levels] }
    }
}

impl Kernel {
    pub(crate) fn union(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        let result = self.or(a, b);
        self.finish(result)
    }

    pub(crate) fn intersect(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        self.join((a, Tracks::ALL), (b, Tracks::ALL), Tracks::ALL)
    }

    pub(crate) fn minus(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        let result = self.and_not(a, b);
        self.finish(result)
    }

    /// Forgets all tracks but `keep`: the others are put at rest.
    pub(crate) fn project(&mut self, set: Set, keep: Tracks) -> Result<Set, Stop> {
        self.join((set, Tracks::ALL), (Set::REST, Tracks::NONE), keep)
    }

    /// The natural join of two sets, projected on `keep`. Each set comes with the tracks that it
    /// speaks of, and must be at rest on all others.
    pub(crate) fn join(&mut self, left: (Set, Tracks), right: (Set, Tracks), keep: Tracks) -> Result<Set, Stop> {
        let join = Join { left: left.1, right: right.1, keep };
        let plan = self.combinations.plans.iter().copied().find(|plan| plan.join == join).unwrap_or_else(|| {
            let lowest_kept = (1..=self.top()).find(|&level| keep.has(self.track(level))).unwrap_or(u32::MAX);
            let plan = Plan { join, number: self.combinations.plans.len() as u32, lowest_kept };
            self.combinations.plans.push(plan);
            plan
        });
        let result = self.joined(left.0, right.0, &plan);
        self.finish(result)
    }

    #[inline]
    pub(super) fn or(&mut self, a: Set, b: Set) -> Set {
        if a == b || b.is_empty() {
            a
        } else if a.is_empty() {
            b
        } else {
            self.merge(a.min(b), a.max(b))
        }
    }

    fn merge(&mut self, a: Set, b: Set) -> Set {
        let level = self.level(a).max(self.level(b));
        let (left, right) = (self.edges_at(a, level), self.edges_at(b, level));
        let is_kept = left.len.min(right.len) > 1 || (a.0 ^ b.0).is_multiple_of(CACHED_ONE_IN);
        if is_kept && let Some(&known) = self.unions[level as usize].get(&[a, b]) {
            return known;
        }
        self.tick(left.len.max(right.len));
        if self.halted() {
            return a;
        }
        let base = self.stack.len();
        let (mut i, mut j) = (0, 0);
        let (mut is_a, mut is_b) = (true, true);
        let end = Edge { local: u32::MAX, child: Set::EMPTY };
        while i < left.len || j < right.len {
            let x = if i < left.len { self.edge(left, i) } else { end };
            let y = if j < right.len { self.edge(right, j) } else { end };
            let local = x.local.min(y.local);
            let from_a = if x.local == local { x.child } else { Set::EMPTY };
            let from_b = if y.local == local { y.child } else { Set::EMPTY };
            i += u32::from(x.local == local);
            j += u32::from(y.local == local);
            let child = self.or(from_a, from_b);
            is_a &= child == from_a;
            is_b &= child == from_b;
            self.stack.push(Edge { local, child });
        }
        let result = if is_a || is_b {
            self.stack.truncate(base);
            if is_a { a } else { b }
        } else {
            self.make(level, base)
        };
        if is_kept && !self.halted() {
            self.unions[level as usize].insert([a, b], result);
        }
        result
    }

    fn and_not(&mut self, a: Set, b: Set) -> Set {
        if a == b || a.is_empty() || self.halted() {
            return Set::EMPTY;
        }
        if b.is_empty() {
            return a;
        }
        let level = self.level(a).max(self.level(b));
        if let Some(&known) = self.combinations.cache[level as usize].get(&(a, b, MINUS)) {
            return known;
        }
        let (left, right) = (self.edges_at(a, level), self.edges_at(b, level));
        self.tick(left.len);
        let base = self.stack.len();
        for i in 0..left.len {
            let edge = self.edge(left, i);
            let child = self.and_not(edge.child, self.child(right, edge.local));
            self.push(edge.local, child);
        }
        let result = self.make(level, base);
        self.remember(level, (a, b, MINUS), result)
    }

    fn joined(&mut self, a: Set, b: Set, plan: &Plan) -> Set {
        if a.is_empty() || b.is_empty() || self.halted() {
            return Set::EMPTY;
        }
        let Join { left, right, keep } = plan.join;
        let level = self.level(a).max(self.level(b));
        let all_match = a == b || right == Tracks::NONE;
        if level == 0 || (all_match && level < plan.lowest_kept) {
            return Set::REST;
        }
        if a == b && keep == Tracks::ALL {
            return a;
        }
        if let Some(&known) = self.combinations.cache[level as usize].get(&(a, b, plan.number)) {
            return known;
        }
        let track = self.track(level);
        let (of_a, of_b) = (self.edges_at(a, level), self.edges_at(b, level));
        let leading = if left.has(track) { of_a } else { of_b };
        self.tick(leading.len);
        let base = self.stack.len();
        let mut forgotten = Set::EMPTY;
        for i in 0..leading.len {
            let edge = self.edge(leading, i);
            let child = match (left.has(track), right.has(track)) {
                (true, true) => self.joined(edge.child, self.child(of_b, edge.local), plan),
                (true, false) => self.joined(edge.child, b, plan),
                (false, _) => self.joined(a, edge.child, plan),
            };
            if keep.has(track) {
                self.push(edge.local, child);
            } else {
                forgotten = self.or(forgotten, child);
                if level < plan.lowest_kept && !forgotten.is_empty() {
                    break;
                }
            }
        }
        let result = if keep.has(track) { self.make(level, base) } else { forgotten };
        self.remember(level, (a, b, plan.number), result)
    }

    fn remember(&mut self, level: u32, key: (Set, Set, u32), result: Set) -> Set {
        if !self.halted() {
            self.combinations.cache[level as usize].insert(key, result);
        }
        result
    }
}
