//! Which blocks may run in parallel: the structural concurrency relation of Kovalyov and Esparza
//! (1996). The outputs of one mode are concurrent; what is concurrent with all inputs of a mode is
//! so with its outputs. It misses no pair in any net, and is exact for structured processes.
//!
//! The relation is a symmetric bit matrix. Rows are propagated a word at a time, and mirrored in
//! tiles of 64 by 64 as soon as a strip is done, so that one pass settles an acyclic graph.

use super::graph::Graph;
use crate::budget::{Budget, Stop};

pub(super) const WORD: usize = u64::BITS as usize;

pub(super) struct Matrix {
    width: usize,
    words: Vec<u64>,
}

impl Matrix {
    pub(super) fn new(rows: usize, columns: usize, budget: &Budget) -> Result<Self, Stop> {
        let width = columns.div_ceil(WORD).max(1);
        let size = rows.next_multiple_of(WORD) * width;
        budget.reserve(size * size_of::<u64>())?;
        Ok(Self { width, words: vec![0; size] })
    }

    pub(super) fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.width..][..self.width]
    }

    pub(super) fn row_mut(&mut self, row: usize) -> &mut [u64] {
        &mut self.words[row * self.width..][..self.width]
    }

    pub(super) fn get(&self, row: usize, column: usize) -> bool {
        self.row(row)[column / WORD] >> (column % WORD) & 1 == 1
    }

    /// Adds the tile in the rows of `strip` and the columns of `word` to its mirror image.
    fn mirror(&mut self, strip: usize, word: usize) {
        let mut tile: [u64; WORD] = std::array::from_fn(|row| self.row(strip * WORD + row)[word]);
        let (mut half, mut mask) = (WORD / 2, u64::MAX >> (WORD / 2));
        while half > 0 {
            for low in (0..WORD).filter(|low| low & half == 0) {
                let swapped = (tile[low] >> half ^ tile[low + half]) & mask;
                tile[low] ^= swapped << half;
                tile[low + half] ^= swapped;
            }
            half /= 2;
            mask ^= mask << half;
        }
        for (row, bits) in tile.into_iter().enumerate().filter(|&(_, bits)| bits != 0) {
            self.row_mut(word * WORD + row)[strip] |= bits;
        }
    }
}

pub(super) fn relation(graph: &Graph, budget: &Budget) -> Result<Matrix, Stop> {
    let count = graph.blocks.len();
    let mut matrix = Matrix::new(count, count, budget)?;
    let mut fresh = vec![0; matrix.width];
    for (index, block) in graph.blocks.iter().enumerate() {
        matrix.row_mut(index)[index / WORD] |= u64::from(block.multiplies) << (index % WORD);
        if block.forks && block.successors.len() > 1 {
            fresh.fill(0);
            block.successors.iter().for_each(|sibling| fresh[sibling / WORD] |= 1 << (sibling % WORD));
            for &sibling in &block.successors {
                let own = matrix.row(sibling)[sibling / WORD] & 1 << (sibling % WORD);
                matrix
                    .row_mut(sibling)
                    .iter_mut()
                    .zip(&fresh)
                    .filter(|(_, new)| **new != 0)
                    .for_each(|(old, new)| *old |= new);
                matrix.row_mut(sibling)[sibling / WORD] &= !(1 << (sibling % WORD)) | own;
            }
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for strip in 0..count.div_ceil(WORD) {
            budget.check()?;
            let mut dirty = vec![false; matrix.width];
            for index in (strip * WORD).max(1)..count.min((strip + 1) * WORD) {
                let block = &graph.blocks[index];
                fresh.copy_from_slice(matrix.row(block.predecessors[0]));
                for &other in &block.predecessors[1..] {
                    let pairs = fresh.iter_mut().zip(matrix.row(other));
                    if block.joins { pairs.for_each(|(a, b)| *a &= b) } else { pairs.for_each(|(a, b)| *a |= b) }
                }
                let mut nearby = fresh[strip] & !matrix.row(index)[strip];
                for ((old, new), dirty) in matrix.row_mut(index).iter_mut().zip(&fresh).zip(&mut dirty) {
                    if new & !*old != 0 {
                        (*old, *dirty) = (*old | new, true);
                    }
                }
                // The next rows of this strip cannot wait for its tiles.
                while nearby != 0 {
                    matrix.row_mut(strip * WORD + nearby.trailing_zeros() as usize)[strip] |= 1 << (index % WORD);
                    nearby &= nearby - 1;
                }
            }
            for word in (0..matrix.width).filter(|&word| dirty[word]) {
                matrix.mirror(strip, word);
                changed = true;
            }
        }
    }
    Ok(matrix)
}
