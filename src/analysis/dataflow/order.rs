//! What must follow what. A block postdominates another if every run that ends passes it afterwards:
//! in all the branches of a choice, or in some branch of a fork.

use super::accesses::Access;
use super::concurrency::{Matrix, WORD};
use super::graph::Graph;
use crate::budget::{Budget, Stop};
use crate::net::ModeId;
use std::cell::Cell;

pub(super) struct Order<'a> {
    graph: &'a Graph,
    concurrent: &'a Matrix,
    /// For the blocks that access data.
    column: Vec<Option<usize>>,
    /// For each block, those that a run can do without after it.
    avoidable: Matrix,
    /// By block, the last search that came to it, and how many inputs that still waits for.
    arrivals: Vec<Cell<(usize, usize)>>,
    searches: Cell<usize>,
}

impl<'a> Order<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        concurrent: &'a Matrix,
        accessing: impl Iterator<Item = ModeId>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (mut column, mut columns) = (vec![None; graph.blocks.len()], 0);
        for (block, _) in accessing.filter_map(|mode| graph.position[mode]) {
            column[block].get_or_insert_with(|| (columns, columns += 1).0);
        }
        let mut avoidable = Matrix::new(graph.blocks.len(), columns, budget)?;
        let mut fresh = avoidable.row(0).to_vec();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.check()?;
            for (index, block) in graph.blocks.iter().enumerate().rev() {
                fresh.fill(if block.rests || block.forks { u64::MAX } else { 0 });
                for &next in block.successors.iter().filter(|_| !block.rests) {
                    let (word, bit) = column[next].map_or((0, 0), |column| (column / WORD, 1 << (column % WORD)));
                    let before = fresh[word] & bit;
                    let pairs = fresh.iter_mut().zip(avoidable.row(next));
                    if block.forks {
                        pairs.for_each(|(a, b)| *a &= b)
                    } else {
                        pairs.for_each(|(a, b)| *a |= b)
                    }
                    // By way of `next`, a run does not avoid `next`.
                    fresh[word] = fresh[word] & !bit | if block.forks { 0 } else { before };
                }
                if avoidable.row(index) != fresh {
                    avoidable.row_mut(index).copy_from_slice(&fresh);
                    changed = true;
                }
            }
        }
        Ok(Self {
            graph,
            concurrent,
            column,
            avoidable,
            arrivals: vec![Cell::default(); graph.blocks.len()],
            searches: Cell::new(0),
        })
    }

    pub(super) fn postdominates(&self, later: ModeId, mode: ModeId) -> bool {
        let Some((later, own)) = self.graph.position[later].zip(self.graph.position[mode]) else { return false };
        (later.0 == own.0 && later.1 > own.1)
            || self.column[later.0].is_some_and(|column| !self.avoidable.get(own.0, column))
    }

    /// Whether, after `mode`, one of a datum's `accesses` can replace its value before any uses it.
    /// Postdominance alone misses that in a loop, where a write replaces its own earlier value.
    pub(super) fn can_lose(&self, mode: ModeId, accesses: &[Access]) -> bool {
        let Some((start, position)) = self.graph.position[mode] else { return false };
        let search = self.searches.replace(self.searches.get() + 1) + 1;
        let mut waiting = vec![(start, position + 1)];
        while let Some((index, position)) = waiting.pop() {
            let block = &self.graph.blocks[index];
            let access = |mode: &ModeId| accesses.binary_search_by_key(mode, |access| access.mode).ok();
            match block.modes[position..].iter().find_map(access) {
                Some(at) if accesses[at].uses() => continue,
                Some(_) => return true,
                None => {}
            }
            for &next in &block.successors {
                // A join's other inputs must be reached too, unless they can be there already.
                let is_awaited = |input: usize| !self.concurrent.get(start, input);
                let missing = match (self.arrivals[next].get(), &self.graph.blocks[next]) {
                    ((seen, 0), _) if seen == search => continue,
                    ((seen, missing), _) if seen == search => missing,
                    (_, join) if join.joins && join.predecessors.len() > 1 => {
                        join.predecessors.iter().filter(|&&input| is_awaited(input)).count()
                    }
                    _ => 0,
                };
                let missing = missing - usize::from(missing > 0 && is_awaited(index));
                self.arrivals[next].set((search, missing));
                if missing == 0 {
                    waiting.push((next, 0));
                }
            }
        }
        false
    }
}
