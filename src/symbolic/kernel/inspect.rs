//! Looking into a set: its size, its states, its largest values, and the rules enabled in it.

use super::locals::REST;
use super::tails::DONE;
use super::{Edge, Kernel, Relation, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
use crate::symbolic::rule::{Rule, Var};
use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

/// One state of one kernel: the levels that are not at rest, highest first, with their local states.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Point(pub(super) Vec<(u32, u32)>);

impl Point {
    pub(super) fn local(&self, level: u32) -> u32 {
        self.0.binary_search_by(|entry| level.cmp(&entry.0)).map_or(REST, |at| self.0[at].1)
    }

    pub(super) fn put(&mut self, level: u32, local: u32) {
        match (self.0.binary_search_by(|entry| level.cmp(&entry.0)), local) {
            (Ok(at), REST) => drop(self.0.remove(at)),
            (Ok(at), _) => self.0[at].1 = local,
            (Err(_), REST) => {}
            (Err(at), _) => self.0.insert(at, (level, local)),
        }
    }
}

/// The nodes of one set, children before parents, and the place of each in that list.
pub(super) struct Listing {
    pub(super) nodes: Vec<Set>,
    /// For each 64 numbers of nodes: a bit for each that is listed, and how many are listed before them.
    members: Vec<(u64, u32)>,
}

impl Listing {
    pub(super) fn at(&self, set: Set) -> usize {
        let (word, before) = self.members[set.0 as usize / 64];
        (before + (word & ((1 << (set.0 % 64)) - 1)).count_ones()) as usize
    }
}

impl Kernel {
    /// The state with these values, in which all other variables are at rest.
    pub(crate) fn point(&mut self, values: &[(Var, u32)]) -> Point {
        let rule = values.iter().fold(Rule::default(), |rule, &(var, value)| rule.set(var, value));
        self.successor(&Point::default(), &rule).unwrap_or_default()
    }

    /// The state after `rule`, if it is enabled.
    pub(crate) fn successor(&mut self, point: &Point, rule: &Rule) -> Option<Point> {
        let mut next = point.clone();
        for effect in self.locals.effects_of(rule.updates()) {
            let level = self.locals.effects[effect as usize].level;
            let local = self.locals.apply(effect, point.local(level));
            next.put(level, Some(local).filter(|&local| local != super::locals::BLOCKED)?);
        }
        Some(next)
    }

    pub(crate) fn singleton(&mut self, point: &Point) -> Set {
        point.0.iter().rev().fold(Set::REST, |child, &(level, local)| {
            let base = self.stack.len();
            self.push(local, child);
            self.make(level, base)
        })
    }

    pub(crate) fn value(&self, point: &Point, var: Var) -> u32 {
        self.locals.value(point.local(self.locals.level_of[var.index()]), var)
    }

    /// `point` with all tracks but `tracks` put at rest.
    pub(crate) fn part(&self, point: &Point, tracks: Tracks) -> Point {
        Point(point.0.iter().copied().filter(|&(level, _)| tracks.has(self.track(level))).collect())
    }

    /// The variables that are not at rest, with their values.
    pub(crate) fn deviations<'a>(&'a self, point: &'a Point) -> impl Iterator<Item = (Var, u32)> + 'a {
        point.0.iter().flat_map(|&(level, local)| self.locals.deviations(level, local).iter().copied())
    }

    pub(crate) fn contains(&self, mut set: Set, point: &Point) -> bool {
        let mut deviations = point.0.iter().copied().peekable();
        while !set.is_empty() {
            let level = self.level(set);
            match deviations.next_if(|&(at, _)| at >= level) {
                Some((at, _)) if at > level => return false,
                None if level == 0 => return true,
                found => set = self.child(self.edges_at(set, level), found.map_or(REST, |(_, local)| local)),
            }
        }
        false
    }

    /// Some state of `set`: from the top down, each level is at rest if it can be.
    pub(crate) fn pick(&self, mut set: Set) -> Option<Point> {
        let mut point = Point::default();
        while let Some(&Edge { local, child }) = self.own_edges(set).first() {
            point.put(self.level(set), local);
            set = child;
        }
        (set == Set::REST).then_some(point)
    }

    /// Every state of `set`. It is meant for small sets, such as projections on tags.
    #[cfg(test)]
    pub(crate) fn points(&mut self, set: Set) -> Result<Vec<Point>, Stop> {
        let mut points = Vec::new();
        let mut pending = vec![(set, Point::default())];
        while let Some((set, prefix)) = pending.pop().filter(|_| !self.halted()) {
            self.tick(1);
            for edge in self.own_edges(set).iter().rev() {
                let mut point = prefix.clone();
                point.put(self.level(set), edge.local);
                pending.push((edge.child, point));
            }
            if set == Set::REST {
                points.push(prefix);
            }
        }
        self.finish(points)
    }

    /// The exact number of states.
    pub(crate) fn count(&self, set: Set) -> BigUint {
        let listing = self.listing(set);
        let mut counts: Vec<BigUint> = Vec::with_capacity(listing.nodes.len());
        for &node in &listing.nodes {
            let below = self.own_edges(node).iter().map(|edge| &counts[listing.at(edge.child)]);
            counts.push(below.sum::<BigUint>() + u32::from(node == Set::REST));
        }
        counts.pop().unwrap_or_default()
    }

    /// The number of states, each counted as often as the product of its variables' weights says.
    /// No weight is 0, and a variable without one has 1.
    pub(in crate::symbolic) fn weigh(&self, set: Set, weight: impl Fn(Var, u32) -> Option<BigUint>) -> BigUint {
        let of_level = |level: &super::locals::Level| -> Vec<BigUint> {
            let weighty = level.vars.iter().filter_map(|&var| Some((var, weight(var, self.layout().rest(var))?)));
            let weighty: FxHashMap<_, _> = weighty.collect();
            let at_rest: BigUint = weighty.values().product();
            let changed = |product, &(var, value): &(Var, u32)| match weight(var, value) {
                Some(own) => product / &weighty[&var] * own,
                None => product,
            };
            level.states.iter().map(|deviations| deviations.iter().fold(at_rest.clone(), changed)).collect()
        };
        let weights: Vec<_> = self.locals.levels.iter().map(of_level).collect();
        let mut skipped = FxHashMap::<_, BigUint>::default();
        let mut resting = |between: std::ops::Range<u32>| {
            let product = || between.clone().map(|level| &weights[level as usize][REST as usize]).product();
            skipped.entry(between.clone()).or_insert_with(product).clone()
        };
        let listing = self.listing(set);
        let mut counts: Vec<BigUint> = Vec::with_capacity(listing.nodes.len());
        for &node in &listing.nodes {
            let level = self.level(node);
            let below = self.own_edges(node).iter().map(|edge| {
                let count = &counts[listing.at(edge.child)] * &weights[level as usize][edge.local as usize];
                let between = self.level(edge.child) + 1..level;
                if between.is_empty() { count } else { count * resting(between) }
            });
            counts.push(below.sum::<BigUint>() + u32::from(node == Set::REST));
        }
        counts.pop().unwrap_or_default() * resting(self.level(set) + 1..self.top() + 1)
    }

    /// The binary logarithm of one more than the number of states.
    pub(in crate::symbolic) fn magnitude(&self, set: Set) -> f64 {
        let count = self.count(set) + 1_u32;
        let shift = count.bits().saturating_sub(32);
        shift as f64 + f64::from(u32::try_from(count >> shift).unwrap_or(u32::MAX)).log2()
    }

    /// By variable, an upper bound on its values in `set`: the larger of its maximum and its rest value.
    pub(crate) fn maxima(&self, set: Set) -> Vec<u32> {
        let mut maxima: Vec<_> = self.layout().vars().map(|var| self.layout().rest(var)).collect();
        for (level, local) in self.used_locals(&[set]) {
            for &(var, value) in self.locals.deviations(level, local).iter() {
                maxima[var.index()] = maxima[var.index()].max(value);
            }
        }
        maxima
    }

    /// For each rule of `relation`, whether it is enabled in some state of `set`.
    pub(crate) fn live(&mut self, set: Set, relation: Relation) -> Result<Vec<bool>, Stop> {
        let compiled = std::mem::take(&mut self.relations[relation.0 as usize]);
        let mut live: Vec<_> = compiled.heads.iter().map(|&head| head == Some(DONE) && !set.is_empty()).collect();
        let mut admitted = FxHashMap::default();
        let mut seen = FxHashSet::default();
        // By level and local state: the rules that it admits and that are not yet known to be live.
        let mut unsettled: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut pending = vec![(self.top(), set)];
        while let Some((above, set)) = pending.pop().filter(|_| !self.halted()) {
            let level = self.level(set).max(compiled.active[above as usize]);
            if level == 0 || !seen.insert((level, set)) {
                continue;
            }
            let edges = self.edges_at(set, level);
            self.tick(edges.len);
            for i in 0..edges.len {
                let edge = self.edge(edges, i);
                let rules = unsettled.entry((level, edge.local)).or_insert_with(|| {
                    let mut rules = compiled.candidates(level, edge.local, &self.locals);
                    rules.retain(|&(_, head)| self.locals.admits(self.tails.get(head).effect, edge.local));
                    rules
                });
                rules.retain(|&(rule, head)| {
                    let live = &mut live[rule as usize];
                    *live = *live || self.admits(edge.child, self.tails.get(head).next, &mut admitted);
                    !*live
                });
                pending.push((level - 1, edge.child));
            }
        }
        self.relations[relation.0 as usize] = compiled;
        self.finish(live)
    }

    fn admits(&mut self, set: Set, tail: u32, known: &mut FxHashMap<(Set, u32), bool>) -> bool {
        if tail == DONE || self.halted() {
            return true;
        }
        if let Some(&answer) = known.get(&(set, tail)) {
            return answer;
        }
        let head = self.tails.get(tail);
        let level = self.level(set).max(head.level);
        let edges = self.edges_at(set, level);
        self.tick(1);
        let answer = (0..edges.len).any(|i| {
            let edge = self.edge(edges, i);
            if head.level == level {
                self.locals.admits(head.effect, edge.local) && self.admits(edge.child, head.next, known)
            } else {
                self.admits(edge.child, tail, known)
            }
        });
        known.insert((set, tail), answer);
        answer
    }

    pub(in crate::symbolic) fn size(&self, set: Set) -> usize {
        self.listing(set).nodes.len()
    }

    pub(super) fn listing(&self, set: Set) -> Listing {
        // A node is made after its children, so none has a larger number than `set`.
        let (mut members, mut pending) = (vec![0_u64; set.0 as usize / 64 + 1], vec![set]);
        let mut nodes = Vec::new();
        let mut is_new = |node: &Set| {
            let (word, bit) = (&mut members[node.0 as usize / 64], 1 << (node.0 % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        is_new(&set);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(self.own_edges(node).iter().map(|edge| edge.child).filter(&mut is_new));
        }
        nodes.sort_unstable();
        let counted =
            |before: &mut u32, word: u64| Some((word, std::mem::replace(before, *before + word.count_ones())));
        Listing { nodes, members: members.into_iter().scan(0, counted).collect() }
    }

    /// The levels and local states on the edges of `sets`, sorted.
    pub(super) fn used_locals(&self, sets: &[Set]) -> Vec<(u32, u32)> {
        let mut used: Vec<Vec<bool>> = self.locals.levels.iter().map(|level| vec![false; level.states.len()]).collect();
        let mut seen = fixedbitset::FixedBitSet::with_capacity(self.nodes.len());
        let mut pending = sets.to_vec();
        while let Some(node) = pending.pop() {
            for edge in self.own_edges(node) {
                used[self.level(node) as usize][edge.local as usize] = true;
                if !seen.put(edge.child.0 as usize) {
                    pending.push(edge.child);
                }
            }
        }
        let of_level = |(level, used): (u32, Vec<bool>)| (0..).zip(used).filter(|u| u.1).map(move |u| (level, u.0));
        (0..).zip(used).flat_map(of_level).collect()
    }
}
