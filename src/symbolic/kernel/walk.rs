//! Walking back from one state to a start set, best first by [`Potential`], through states that a
//! computed set contains. That set is exact, so there always is a way, and the walk costs about as
//! much as the run is long. Where it stalls, breadth-first layers take over.

use super::locals::{BLOCKED, REST};
use super::potential::Potential;
use super::{Kernel, Point, Relation, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

/// The walk looks at this many states without progress before it tries every rule.
const PATIENCE: usize = 256;
/// The walk gives up after this many candidate states without progress.
const STALL: usize = 400_000;

/// A point and the rules that lead from it to where the walk began, last first.
type Trail = (Point, Vec<u32>);

type Likely = FxHashMap<(u32, u32), Vec<u32>>;

pub(super) struct Walker<'k> {
    kernel: &'k mut Kernel,
    potential: Potential,
    /// By level: the local states that the route's sets use.
    used: Vec<Vec<u32>>,
    /// By effect: its (after, before) pairs, sorted.
    inverses: FxHashMap<u32, Rc<[(u32, u32)]>>,
    /// By relation, then by level and local state: the rules that most likely led there.
    likely: FxHashMap<Relation, Rc<Likely>>,
    /// By node: a node further along its edges at rest, and how many such edges lead down from it.
    jumps: FxHashMap<Set, (Set, u32)>,
}

impl<'k> Walker<'k> {
    pub(super) fn new(kernel: &'k mut Kernel, potential: Potential, sets: &[Set]) -> Self {
        let mut used = vec![vec![REST]; kernel.locals.levels.len()];
        for (level, local) in kernel.used_locals(sets).into_iter().filter(|&(_, local)| local != REST) {
            used[level as usize].push(local);
        }
        Self {
            kernel,
            potential,
            used,
            inverses: FxHashMap::default(),
            likely: FxHashMap::default(),
            jumps: FxHashMap::default(),
        }
    }

    /// Membership in time logarithmic in the levels that `point` leaves at rest, which are most.
    fn contains(&mut self, mut set: Set, point: &Point) -> bool {
        for &(level, local) in point.0.iter().chain(&[(0, REST)]) {
            while self.kernel.level(set) > level {
                let far = if self.kernel.level(set) - level > 24 { self.jump(set).0 } else { Set::EMPTY };
                set = if self.kernel.level(far) > level { far } else { self.at_rest(set) };
            }
            if level > 0 {
                set = self.kernel.child(self.kernel.edges_at(set, level), local);
            }
        }
        !set.is_empty()
    }

    fn at_rest(&self, set: Set) -> Set {
        self.kernel.own_edges(set).first().filter(|edge| edge.local == REST).map_or(Set::EMPTY, |edge| edge.child)
    }

    /// Skew-binary jump pointers (Myers, 1983).
    fn jump(&mut self, set: Set) -> (Set, u32) {
        if self.kernel.level(set) == 0 {
            return (set, 0);
        }
        if let Some(&known) = self.jumps.get(&set) {
            return known;
        }
        let next = self.at_rest(set);
        let (first, depth) = self.jump(next);
        let (second, first_depth) = self.jump(first);
        let doubles = depth - first_depth == first_depth - self.jump(second).1;
        *self.jumps.entry(set).or_insert((if doubles { second } else { next }, depth + 1))
    }

    /// One step back into `from`.
    pub(super) fn undo(&mut self, point: &Point, relation: Relation, from: Set) -> Result<Trail, Stop> {
        for all in [false, true] {
            let mut candidates = self.predecessors(point, relation, all);
            candidates.sort_by_cached_key(|(point, _)| self.potential.of(point));
            if let Some((point, rule)) = candidates.into_iter().find(|(point, _)| self.contains(from, point)) {
                return self.kernel.finish((point, vec![rule]));
            }
        }
        // The step may come from a local state that no stage's set uses.
        let here = self.kernel.singleton(point);
        let before = self.kernel.pre(here, relation, from)?;
        let before = self.kernel.cheapest(before, Tracks::NONE, &self.potential)?.pop();
        let rules = self.kernel.rules(relation).to_vec();
        let found = before.and_then(|before| {
            let leads = |rule: &_| self.kernel.successor(&before, rule).as_ref() == Some(point);
            let rule = rules.iter().position(leads)?;
            Some((before, vec![rule as u32]))
        });
        found.ok_or_else(lost)
    }

    /// Any number of steps back, through `inside`, into `from`.
    pub(super) fn walk(&mut self, end: Point, relation: Relation, inside: Set, from: Set) -> Result<Trail, Stop> {
        let mut seen = FxHashSet::from_iter([end.clone()]);
        // Each point, with the one that it leads to and the rule.
        let mut tree = vec![(end, 0, 0)];
        let mut open = BinaryHeap::from([(Reverse(0), 0)]);
        let mut half_expanded = BinaryHeap::new();
        let (mut best, mut best_at, mut idle) = (u64::MAX, 0, 0);
        while tree.len() - best_at < STALL {
            self.kernel.finish(())?;
            let widen = open.is_empty() || idle >= PATIENCE;
            let Some((_, index)) = (if widen { half_expanded.pop() } else { open.pop() }) else { break };
            let point = tree[index].0.clone();
            if widen {
                idle = 0;
            } else {
                if self.contains(from, &point) {
                    let way = std::iter::successors(Some(index), |&at| Some(tree[at].1)).take_while(|&at| at != 0);
                    let mut rules: Vec<_> = way.map(|at| tree[at].2).collect();
                    rules.reverse();
                    return Ok((point, rules));
                }
                if !self.contains(inside, &point) {
                    continue;
                }
                let potential = self.potential.of(&point);
                idle += 1;
                if potential < best {
                    (best, best_at, idle) = (potential, tree.len(), 0);
                }
                half_expanded.push((Reverse(potential), index));
            }
            for (before, rule) in self.predecessors(&point, relation, widen) {
                if seen.insert(before.clone()) {
                    open.push((Reverse(self.potential.of(&before)), tree.len()));
                    tree.push((before, index, rule));
                }
            }
        }
        self.by_layers(tree.swap_remove(0).0, relation, inside, from)
    }

    fn by_layers(&mut self, end: Point, relation: Relation, inside: Set, from: Set) -> Result<Trail, Stop> {
        let mut layers = vec![from];
        while let Some(last) = layers.last().copied().filter(|&last| !self.contains(last, &end)) {
            let next = self.kernel.post(last, relation)?;
            let next = self.kernel.intersect(next, inside)?;
            layers.push(Some(self.kernel.union(last, next)?).filter(|&grown| grown != last).ok_or_else(lost)?);
        }
        layers.pop();
        layers.into_iter().rev().try_fold((end, Vec::new()), |(point, mut rules), layer| {
            let (point, rule) = self.undo(&point, relation, layer)?;
            rules.extend(rule);
            Ok((point, rules))
        })
    }

    /// The states from which a rule leads to `point`: any rule, or only the likely ones.
    fn predecessors(&mut self, point: &Point, relation: Relation, all: bool) -> Vec<(Point, u32)> {
        let rules: Vec<u32> = if all {
            (0..self.kernel.rules(relation).len() as u32).collect()
        } else {
            let likely = self.likely(relation);
            point.0.iter().chain(&[(0, REST)]).filter_map(|key| likely.get(key)).flatten().copied().collect()
        };
        self.kernel.tick(rules.len() as u32);
        let mut found = Vec::new();
        let mut choices = Vec::new();
        'rules: for rule in rules {
            let Some(mut tail) = self.kernel.relations[relation.0 as usize].heads[rule as usize] else {
                continue;
            };
            choices.clear();
            while tail != super::tails::DONE {
                let head = self.kernel.tails.get(tail);
                let (inverse, after) = (self.inverse(head.effect), point.local(head.level));
                let range =
                    inverse.partition_point(|pair| pair.0 < after)..inverse.partition_point(|pair| pair.0 <= after);
                if range.is_empty() {
                    continue 'rules;
                }
                choices.push((head.level, inverse, range));
                tail = head.next;
            }
            let start = found.len();
            found.push((point.clone(), rule));
            for (level, inverse, range) in &choices {
                let end = found.len();
                // Many resets in one rule have too many inverses; the layers find what this leaves out.
                for &(_, before) in inverse[range.clone()].iter().skip(1).take(if end - start < 64 { 64 } else { 0 }) {
                    found.extend_from_within(start..end);
                    let copies = found.len() - (end - start);
                    found[copies..].iter_mut().for_each(|(point, _)| point.put(*level, before));
                }
                found[start..end].iter_mut().for_each(|(point, _)| point.put(*level, inverse[range.start].1));
            }
        }
        found
    }

    fn inverse(&mut self, effect: u32) -> Rc<[(u32, u32)]> {
        let Self { kernel, used, inverses, .. } = self;
        let invert = || {
            let used = &used[kernel.locals.effects[effect as usize].level as usize];
            kernel.tick(used.len() as u32);
            let pairs = used.iter().map(|&before| (kernel.locals.compute(effect, before), before));
            let mut pairs: Vec<_> = pairs.filter(|pair| pair.0 != BLOCKED).collect();
            pairs.sort_unstable();
            pairs.into()
        };
        inverses.entry(effect).or_insert_with(invert).clone()
    }

    /// Files each rule under the local states that it brings about at one of its levels: if
    /// possible one that it never leaves at rest, and among those the one that fewest rules touch.
    fn likely(&mut self, relation: Relation) -> Rc<Likely> {
        if let Some(known) = self.likely.get(&relation) {
            return known.clone();
        }
        let heads = self.kernel.relations[relation.0 as usize].heads.clone();
        let level_of = |kernel: &Kernel, effect: u32| kernel.locals.effects[effect as usize].level;
        let mut crowd = vec![0_u32; self.used.len()];
        for effect in heads.iter().flatten().flat_map(|&head| self.kernel.tails.effects(head)) {
            crowd[level_of(self.kernel, effect) as usize] += 1;
        }
        let mut likely: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for (rule, head) in (0..).zip(heads).filter_map(|(rule, head)| Some((rule, head?))) {
            let effects: Vec<_> = self.kernel.tails.effects(head).collect();
            let described = effects.into_iter().map(|effect| (level_of(self.kernel, effect), self.inverse(effect)));
            let rank = |(level, inverse): &(u32, Rc<[(u32, u32)]>)| {
                let may_rest = inverse.first().is_some_and(|pair| pair.0 == REST);
                let shows = inverse.iter().any(|&(after, before)| after != REST && after != before);
                (may_rest, may_rest && !shows, crowd[*level as usize])
            };
            let Some((level, inverse)) = described.collect::<Vec<_>>().into_iter().min_by_key(rank) else {
                likely.entry((0, REST)).or_default().push(rule);
                continue;
            };
            for same in inverse.chunk_by(|a, b| a.0 == b.0) {
                likely.entry((level, same[0].0)).or_default().push(rule);
            }
        }
        self.likely.entry(relation).or_insert(Rc::new(likely)).clone()
    }
}

fn lost() -> Stop {
    Stop::Limit("no run was found to a state that is reachable; please report this model".into())
}
