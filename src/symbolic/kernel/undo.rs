//! One state at a time, backwards: which states lead to it, and whether a set holds one.

use super::locals::{BLOCKED, REST};
use super::potential::{CROWD, Potential};
use super::tails::DONE;
use super::{Kernel, Point, Relation, Set};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Which rules are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breadth {
    /// Those that may have brought a level off its rest.
    Likely,
    /// Also those that may have changed a neighbour of such a level.
    Near,
    All,
}

/// A step back: its rule, and the levels that differ before it. States can be long, so they are
/// only written out for the steps that are taken.
#[derive(Clone, Default)]
pub(super) struct Undo {
    pub(super) rule: u32,
    changes: Vec<(u32, u32)>,
}

impl Undo {
    pub(super) fn before(&self, after: &Point) -> Point {
        let mut point = after.clone();
        self.changes.iter().for_each(|&(level, local)| point.put(level, local));
        point
    }

    /// The potential before the step, given the one `here`, at `after`.
    pub(super) fn potential(&self, after: &Point, here: u64, potential: &Potential) -> u64 {
        let change = |sum: u64, &(level, local): &(u32, u32)| {
            sum + potential.cost(level, local) - potential.cost(level, after.local(level))
        };
        self.changes.iter().fold(here, change)
    }
}

/// An effect's (after, before) pairs, sorted.
type Inverse = Rc<[(u32, u32)]>;

/// A relation's rules by level and the local state that they leave there.
#[derive(Default)]
struct Causes {
    /// Each rule at one of its levels only.
    likely: FxHashMap<(u32, u32), Vec<u32>>,
    /// Each rule at every level that it changes, unless many parties share that level.
    changing: FxHashMap<(u32, u32), Vec<u32>>,
    /// By unshared level: those that some rule touches with it.
    neighbours: FxHashMap<u32, Vec<u32>>,
}

pub(super) struct Undoer<'k> {
    pub(super) kernel: &'k mut Kernel,
    /// By level: the local states that may occur.
    used: Vec<Vec<u32>>,
    inverses: Vec<Option<Inverse>>,
    causes: FxHashMap<Relation, Rc<Causes>>,
    /// By node: a node further along its edges at rest, and how many such edges lead down from it.
    jumps: FxHashMap<Set, (Set, u32)>,
}

impl<'k> Undoer<'k> {
    /// For states made of the local states in `sets`.
    pub(super) fn new(kernel: &'k mut Kernel, sets: &[Set]) -> Self {
        let inverses = vec![None; kernel.locals.effects.len()];
        let mut used = vec![vec![REST]; kernel.locals.levels.len()];
        for (level, local) in kernel.used_locals(sets).into_iter().filter(|&(_, local)| local != REST) {
            used[level as usize].push(local);
        }
        Self { kernel, used, inverses, causes: FxHashMap::default(), jumps: FxHashMap::default() }
    }

    /// Membership in time logarithmic in the levels that `point` leaves at rest, which are most.
    pub(super) fn contains(&mut self, mut set: Set, point: &Point) -> bool {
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

    /// Steps that lead to `point`.
    pub(super) fn predecessors(&mut self, point: &Point, relation: Relation, breadth: Breadth) -> Vec<Undo> {
        let rules = self.suspects(point, relation, breadth);
        self.kernel.tick(rules.len() as u32);
        let (mut found, mut choices) = (Vec::new(), Vec::new());
        'rules: for rule in rules {
            let Some(mut tail) = self.kernel.relations[relation.0 as usize].heads[rule as usize] else { continue };
            choices.clear();
            while tail != DONE {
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
            found.push(Undo { rule, changes: Vec::with_capacity(choices.len()) });
            for (level, inverse, range) in &choices {
                let end = found.len();
                // Many resets in one rule have too many inverses; the layers find what this leaves out.
                for &(_, before) in inverse[range.clone()].iter().skip(1).take(if end - start < 64 { 64 } else { 0 }) {
                    found.extend_from_within(start..end);
                    let copies = found.len() - (end - start);
                    found[copies..].iter_mut().for_each(|undo: &mut Undo| undo.changes.push((*level, before)));
                }
                found[start..end].iter_mut().for_each(|undo| undo.changes.push((*level, inverse[range.start].1)));
            }
        }
        found
    }

    fn suspects(&mut self, point: &Point, relation: Relation, breadth: Breadth) -> Vec<u32> {
        if breadth == Breadth::All {
            return (0..self.kernel.rules(relation).len() as u32).collect();
        }
        let causes = self.causes(relation);
        let mut rules: Vec<u32> =
            point.0.iter().chain(&[(0, REST)]).filter_map(|key| causes.likely.get(key)).flatten().copied().collect();
        if breadth == Breadth::Near {
            let near = point.0.iter().filter_map(|(level, _)| causes.neighbours.get(level)).flatten();
            rules.extend(near.filter_map(|&level| causes.changing.get(&(level, point.local(level)))).flatten());
            rules.sort_unstable();
            rules.dedup();
        }
        rules
    }

    fn inverse(&mut self, effect: u32) -> Inverse {
        let Self { kernel, used, inverses, .. } = self;
        let invert = || {
            let used = &used[kernel.locals.effects[effect as usize].level as usize];
            kernel.tick(used.len() as u32);
            let pairs = used.iter().map(|&before| (kernel.locals.compute(effect, before), before));
            let mut pairs: Vec<_> = pairs.filter(|pair| pair.0 != BLOCKED).collect();
            pairs.sort_unstable();
            pairs.into()
        };
        inverses[effect as usize].get_or_insert_with(invert).clone()
    }

    fn causes(&mut self, relation: Relation) -> Rc<Causes> {
        if let Some(known) = self.causes.get(&relation) {
            return known.clone();
        }
        let heads = self.kernel.relations[relation.0 as usize].heads.clone();
        let mut crowd = vec![0; self.used.len()];
        for effect in heads.iter().flatten().flat_map(|&head| self.kernel.tails.effects(head)) {
            crowd[self.kernel.locals.effects[effect as usize].level as usize] += 1;
        }
        let shared: Vec<_> = crowd
            .iter()
            .zip(&self.kernel.locals.levels)
            .map(|(&rules, level)| rules > 2 * CROWD * level.vars.len())
            .collect();
        let mut causes = Causes::default();
        for (rule, head) in (0..).zip(heads).filter_map(|(rule, head)| Some((rule, head?))) {
            let effects: Vec<_> = self.kernel.tails.effects(head).collect();
            let describe = |effect: u32| (self.kernel.locals.effects[effect as usize].level, self.inverse(effect));
            let described: Vec<_> = effects.into_iter().map(describe).collect();
            let own = described.iter().filter(|(level, _)| !shared[*level as usize]);
            for (level, inverse) in own.clone() {
                causes.neighbours.entry(*level).or_default().extend(own.clone().take(CROWD).map(|(level, _)| level));
                for same in inverse.chunk_by(|a, b| a.0 == b.0).filter(|same| same.iter().any(|pair| pair.0 != pair.1))
                {
                    causes.changing.entry((*level, same[0].0)).or_default().push(rule);
                }
            }
            // If possible a level that the rule never leaves at rest, and among those the least crowded.
            let rank = |(level, inverse): &&(u32, Inverse)| {
                let may_rest = inverse.first().is_some_and(|pair| pair.0 == REST);
                let shows =
                    !shared[*level as usize] && inverse.iter().any(|&(after, before)| after != REST && after != before);
                (may_rest, may_rest && !shows, crowd[*level as usize])
            };
            let Some((level, inverse)) = described.iter().min_by_key(rank) else {
                causes.likely.entry((0, REST)).or_default().push(rule);
                continue;
            };
            for same in inverse.chunk_by(|a, b| a.0 == b.0) {
                causes.likely.entry((*level, same[0].0)).or_default().push(rule);
            }
        }
        for levels in causes.neighbours.values_mut() {
            levels.sort_unstable();
            levels.dedup();
        }
        self.causes.entry(relation).or_insert(Rc::new(causes)).clone()
    }
}
