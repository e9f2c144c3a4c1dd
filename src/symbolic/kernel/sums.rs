//! Weighted sums of variables: how large one gets in a set, and the states in which it reaches a bound.
//!
//! A sum is counted as its gain over the state at rest, so a level that an edge skips adds nothing.

use super::{Edge, Kernel, Set};
use crate::budget::Stop;
use crate::symbolic::rule::Var;
use rustc_hash::FxHashMap;

struct Sum {
    /// By variable.
    weights: Vec<i128>,
    /// By level: whether it has a variable with a weight.
    counts: Vec<bool>,
    lowest: u32,
    at_rest: i128,
    /// By node: the least and the most that its states gain.
    ranges: FxHashMap<Set, (i128, i128)>,
    /// By node: its states that gain at least so much.
    parts: FxHashMap<(Set, i128), Set>,
}

impl Kernel {
    /// The largest weighted sum of `terms` in one state of `set`, which is not empty.
    pub(crate) fn largest_sum(&self, set: Set, terms: impl Iterator<Item = (Var, i64)>) -> u64 {
        let (sum, listing) = (self.sum(terms), self.listing(set));
        let mut most: Vec<i128> = Vec::with_capacity(listing.nodes.len());
        for &node in &listing.nodes {
            let gain = |edge: &Edge| self.gain(self.level(node), edge.local, &sum) + most[listing.at(edge.child)];
            most.push(self.own_edges(node).iter().map(gain).max().unwrap_or(0));
        }
        (sum.at_rest + most[listing.at(set)]) as u64
    }

    /// The states of `set` in which the weighted sum of `terms` is at least `bound`.
    pub(crate) fn at_least(
        &mut self,
        set: Set,
        terms: impl Iterator<Item = (Var, i64)>,
        bound: i64,
    ) -> Result<Set, Stop> {
        let mut sum = self.sum(terms);
        let found = if set.is_empty() { set } else { self.gaining(set, i128::from(bound) - sum.at_rest, &mut sum) };
        self.tick(sum.ranges.len() as u32);
        self.finish(found)
    }

    fn sum(&self, terms: impl Iterator<Item = (Var, i64)>) -> Sum {
        let (weights, counts) = (vec![0; self.locals.level_of.len()], vec![false; self.locals.levels.len()]);
        let (ranges, parts) = Default::default();
        let mut sum = Sum { weights, counts, lowest: u32::MAX, at_rest: 0, ranges, parts };
        for (var, weight) in terms {
            let level = self.locals.level_of[var.index()];
            sum.weights[var.index()] += i128::from(weight);
            sum.at_rest += i128::from(weight) * i128::from(self.layout().rest(var));
            sum.counts[level as usize] = true;
            sum.lowest = sum.lowest.min(level);
        }
        sum
    }

    fn gain(&self, level: u32, local: u32, sum: &Sum) -> i128 {
        if !sum.counts[level as usize] {
            return 0;
        }
        let gain = |&(var, value): &(Var, u32)| {
            sum.weights[var.index()] * (i128::from(value) - i128::from(self.layout().rest(var)))
        };
        self.locals.deviations(level, local).iter().map(gain).sum()
    }

    fn range(&self, set: Set, sum: &mut Sum) -> (i128, i128) {
        let level = self.level(set);
        if level < sum.lowest {
            return (0, 0);
        }
        if let Some(&known) = sum.ranges.get(&set) {
            return known;
        }
        let range = self.own_edges(set).iter().fold((i128::MAX, i128::MIN), |(least, most), edge| {
            let (gain, below) = (self.gain(level, edge.local, sum), self.range(edge.child, sum));
            (least.min(gain + below.0), most.max(gain + below.1))
        });
        sum.ranges.insert(set, range);
        range
    }

    fn gaining(&mut self, set: Set, wanted: i128, sum: &mut Sum) -> Set {
        let (least, most) = self.range(set, sum);
        if wanted <= least {
            return set;
        }
        if wanted > most || self.halted() {
            return Set::EMPTY;
        }
        if let Some(&known) = sum.parts.get(&(set, wanted)) {
            return known;
        }
        let (level, base) = (self.level(set), self.stack.len());
        let edges = self.edges_at(set, level);
        self.tick(edges.len);
        for i in 0..edges.len {
            let Edge { local, child } = self.edge(edges, i);
            let child = self.gaining(child, wanted - self.gain(level, local, sum), sum);
            self.push(local, child);
        }
        let found = self.make(level, base);
        sum.parts.insert((set, wanted), found);
        found
    }
}
