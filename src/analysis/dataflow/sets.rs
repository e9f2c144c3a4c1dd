//! The paper's MISS, DEL and DATA (Definitions 4 to 6), from one fixpoint on the CSSA form.
//!
//! Each value gets the set of definitions that it can be. DATA-MAY is its writes, and DATA-MUST its
//! one member if that is a write; MISS and DEL hold for *some* member (MAY) or for *all* (MUST).

use super::concurrency::Matrix;
use super::cssa::{Form, INITIAL, Value};
use crate::budget::{Budget, Stop};
use fixedbitset::{Block, FixedBitSet};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Whether something holds on some path, and whether on all.
#[derive(Clone, Copy)]
pub(super) struct Holds {
    pub(super) may: bool,
    pub(super) must: bool,
}

pub(super) struct Sets {
    of: Vec<FixedBitSet>,
    /// By block, the definitions that can run in parallel with it.
    parallel: FxHashMap<usize, FixedBitSet>,
    missing: FixedBitSet,
    deleted: FixedBitSet,
    /// The writes and the deletions.
    changes: FixedBitSet,
}

impl Sets {
    pub(super) fn solve(form: &Form, starts_set: bool, concurrent: &Matrix, budget: &Budget) -> Result<Self, Stop> {
        let size = form.definitions.len();
        budget.reserve(form.values.len() * size / 4)?;
        let none = FixedBitSet::with_capacity(size);
        let (mut missing, mut deleted, mut changes) = (none.clone(), none.clone(), none.clone());
        missing.set(INITIAL, !starts_set);
        for (number, access) in form.instructions.iter().filter_map(|i| Some((i.defines?, i.access))) {
            missing.set(number, !access.leaves_value());
            deleted.set(number, access.leaves_deleted());
            changes.set(number, access.changes());
        }
        let mut sets =
            Self { of: vec![none; form.values.len()], parallel: FxHashMap::default(), missing, deleted, changes };
        let mut users = vec![Vec::new(); form.values.len()];
        // Values are taken in the order of their blocks, so that most are evaluated once.
        let mut waiting = BTreeSet::new();
        let mut rank = Vec::with_capacity(form.values.len());
        for (index, value) in form.values.iter().enumerate() {
            let (operands, parallel) = match value {
                Value::Defined(_) => (&[][..], false),
                Value::Phi { parallel, operands } => (&operands[..], *parallel),
                &Value::Pi { operand, block } => (&[(operand, block)][..], true),
            };
            for &(operand, block) in operands {
                users[operand].push(index);
                if parallel {
                    sets.parallel.entry(block).or_insert_with(|| in_parallel(form, concurrent, block));
                }
            }
            let last_block = operands.iter().map(|&(_, block)| block + 1).max().unwrap_or(0);
            rank.push(if matches!(value, Value::Pi { .. }) { usize::MAX } else { last_block });
            waiting.insert((rank[index], index));
        }
        while let Some((_, index)) = waiting.pop_first() {
            let set = sets.evaluate(&form.values[index], size);
            if set != sets.of[index] {
                sets.of[index] = set;
                waiting.extend(users[index].iter().map(|&user| (rank[user], user)));
            }
        }
        Ok(sets)
    }

    fn evaluate(&self, value: &Value, size: usize) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(size);
        match value {
            &Value::Defined(number) => set.insert(number),
            Value::Pi { operand, block } => set = &self.of[*operand] | &self.parallel[block],
            Value::Phi { parallel, operands } => {
                operands.iter().for_each(|&(operand, _)| set.union_with(&self.of[operand]));
                // A definition is dead after a join if one branch had it in its past and replaced it.
                for (operand, block) in operands.iter().filter(|_| *parallel) {
                    let survives = self.of[*operand].as_slice().iter().zip(self.parallel[block].as_slice());
                    set.as_mut_slice()
                        .iter_mut()
                        .zip(survives)
                        .for_each(|(word, (kept, unseen))| *word &= kept | unseen);
                }
            }
        }
        set
    }

    /// DATA-MAY, with the definitions that leave no value.
    pub(super) fn may_be(&self, value: usize) -> &FixedBitSet {
        &self.of[value]
    }

    /// DATA-MUST.
    pub(super) fn must_be(&self, value: usize) -> Option<usize> {
        let mut members = self.of[value].ones();
        members.next().filter(|&only| members.next().is_none() && only != INITIAL && !self.missing[only])
    }

    pub(super) fn missing(&self, value: usize) -> Holds {
        Holds { may: !self.of[value].is_disjoint(&self.missing), must: self.of[value].is_subset(&self.missing) }
    }

    pub(super) fn deleted(&self, value: usize) -> Holds {
        Holds { may: !self.of[value].is_disjoint(&self.deleted), must: self.of[value].is_subset(&self.deleted) }
    }

    /// Whether the π `value` has more than one operand.
    pub(super) fn races(&self, value: &Value) -> bool {
        matches!(value, Value::Pi { block, .. } if !self.parallel[block].is_disjoint(&self.changes))
    }

    /// Whether any definition at all runs in parallel with the π `value`.
    pub(super) fn is_disturbed(&self, value: &Value) -> bool {
        matches!(value, Value::Pi { block, .. } if !self.parallel[block].is_clear())
    }
}

fn in_parallel(form: &Form, concurrent: &Matrix, block: usize) -> FixedBitSet {
    if concurrent.is_blank(block) {
        return FixedBitSet::with_capacity(form.definitions.len());
    }
    let row = concurrent.row(block);
    let bit = |other: usize| (row[other / 64] >> (other % 64) & 1) as Block;
    let word = |blocks: &[usize]| blocks.iter().rev().fold(0, |word: Block, &other| word << 1 | bit(other));
    FixedBitSet::with_capacity_and_blocks(
        form.definitions.len(),
        form.definitions.chunks(Block::BITS as usize).map(word),
    )
}
