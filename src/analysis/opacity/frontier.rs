//! The next layer of the opacity search, less what earlier pairs stand in for.
//!
//! A state needs no second visit under a cover that holds an earlier one, as with the antichains of
//! De Wulf, Doyen, Henzinger and Raskin (2006). So a pair keeps only the actual states that are new.
//! Equal covers are found by their handles. Smaller ones take a test each, which would be quadratic
//! where covers are incomparable, so only the smallest few are tried, and only while that pays.

use crate::budget::Stop;
use crate::symbolic::{Kernel, Set};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

/// How many covers are tried as smaller ones.
const SMALLEST: usize = 128;
/// The tests that may be spent before any has paid.
const ADVANCE: isize = 20_000;
/// The tests that sparing one pair is worth.
const REWARD: isize = 2 * SMALLEST as isize;

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) actual: Set,
    pub(super) cover: Set,
    /// Under suspicion, how much of the window has passed. Before it, the cover is the whole estimate.
    pub(super) age: Option<usize>,
}

impl Pair {
    /// A younger pair has more of its window left.
    fn outlasts(self, other: Self) -> bool {
        self.age.is_some() == other.age.is_some() && self.age <= other.age
    }
}

pub(super) struct Frontier<T> {
    layer: Vec<(Pair, T)>,
    /// For each cover, one pair for each age.
    by_cover: FxHashMap<Set, Vec<Pair>>,
    /// Sorted by the number of states in the cover.
    smallest: Vec<(BigUint, Pair)>,
    credit: isize,
}

impl<T> Frontier<T> {
    pub(super) fn new() -> Self {
        Self { layer: Vec::new(), by_cover: FxHashMap::default(), smallest: Vec::new(), credit: ADVANCE }
    }

    pub(super) fn offer(&mut self, kernel: &mut Kernel, mut pair: Pair, tag: T) -> Result<(), Stop> {
        let known = self.by_cover.entry(pair.cover).or_insert_with(|| Vec::with_capacity(1));
        for &earlier in known.iter() {
            if earlier.outlasts(pair) {
                pair.actual = kernel.minus(pair.actual, earlier.actual)?;
            }
        }
        if pair.actual.is_empty() {
            return Ok(());
        }
        match known.iter_mut().find(|earlier| earlier.age == pair.age) {
            None => known.push(pair),
            Some(earlier) => {
                // An estimate that comes again is taken whole, so that none comes a third time.
                if pair.age.is_none() {
                    pair.actual = kernel.minus(pair.cover, earlier.actual)?;
                }
                earlier.actual = kernel.union(earlier.actual, pair.actual)?;
            }
        }
        self.layer.push((pair, tag));
        Ok(())
    }

    /// What was offered since the last call, and is still needed.
    pub(super) fn take(&mut self, kernel: &mut Kernel) -> Result<Vec<(Pair, T)>, Stop> {
        let layer = std::mem::take(&mut self.layer);
        self.credit += layer.len().div_ceil(8) as isize;
        if self.credit < layer.len() as isize {
            return Ok(layer);
        }
        self.credit -= layer.len() as isize;
        let mut sized: Vec<_> = layer.into_iter().map(|(pair, tag)| (kernel.count(pair.cover), pair, tag)).collect();
        sized.sort_by(|a, b| a.0.cmp(&b.0));
        let mut needed = Vec::new();
        for (size, mut pair, tag) in sized {
            let smaller = self.smallest.partition_point(|(other, _)| *other < size);
            for &(_, earlier) in self.smallest[..smaller].iter().take(if self.credit > 0 { SMALLEST } else { 0 }) {
                self.credit -= 1;
                if earlier.outlasts(pair) && kernel.minus(earlier.cover, pair.cover)?.is_empty() {
                    pair.actual = kernel.minus(pair.actual, earlier.actual)?;
                    if pair.actual.is_empty() {
                        break;
                    }
                }
            }
            if pair.actual.is_empty() {
                self.credit += REWARD;
            } else {
                self.smallest.insert(smaller, (size, pair));
                self.smallest.truncate(SMALLEST);
                needed.push((pair, tag));
            }
        }
        Ok(needed)
    }
}
