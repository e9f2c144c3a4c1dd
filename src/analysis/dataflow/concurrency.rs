//! Which blocks may run in parallel: the structural concurrency relation of Kovalyov and Esparza
//! (1996). The outputs of one mode are concurrent; what is concurrent with all inputs of a mode is
//! so with its outputs. It misses no pair in any net, and is exact for structured processes.
//!
//! The relation is a symmetric bit matrix. Rows are propagated a word at a time, and mirrored in
//! tiles of 64 by 64 as soon as a strip is done, so that one pass settles an acyclic graph.

use super::graph::Graph;
use crate::budget::{Budget, Stop};
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) const WORD: usize = u64::BITS as usize;

pub(super) struct Matrix {
    width: usize,
    words: Vec<u64>,
    /// By row, the words outside which nothing was added. Most rows are narrow bands, or empty.
    spans: Vec<Range<usize>>,
}

impl Matrix {
    pub(super) fn new(rows: usize, columns: usize, budget: &Budget) -> Result<Self, Stop> {
        let width = columns.div_ceil(WORD).max(1);
        let size = rows.next_multiple_of(WORD) * width;
        budget.reserve(size * size_of::<u64>())?;
        Ok(Self { width, words: vec![0; size], spans: vec![0..0; rows] })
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

    pub(super) fn is_blank(&self, row: usize) -> bool {
        self.spans[row].is_empty()
    }

    fn add(&mut self, row: usize, word: usize, bits: u64) {
        if bits != 0 {
            self.row_mut(row)[word] |= bits;
            self.spans[row] = hull(self.spans[row].clone(), word..word + 1);
        }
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
        for (row, bits) in tile.into_iter().enumerate() {
            self.add(word * WORD + row, strip, bits);
        }
    }
}

pub(super) fn relation(graph: &Graph, budget: &Budget) -> Result<Matrix, Stop> {
    let count = graph.blocks.len();
    let mut matrix = Matrix::new(count, count, budget)?;
    for (index, block) in graph.blocks.iter().enumerate() {
        matrix.add(index, index / WORD, u64::from(block.multiplies) << (index % WORD));
        if block.forks {
            let mut siblings: BTreeMap<usize, u64> = BTreeMap::new();
            block.successors.iter().for_each(|next| *siblings.entry(next / WORD).or_default() |= 1 << (next % WORD));
            for &next in &block.successors {
                for (&word, &bits) in &siblings {
                    matrix.add(next, word, bits & !(u64::from(word == next / WORD) << (next % WORD)));
                }
            }
        }
    }
    let (mut fresh, mut dirty) = (vec![0; matrix.width], vec![false; matrix.width]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for strip in 0..count.div_ceil(WORD) {
            budget.check()?;
            for index in (strip * WORD).max(1)..count.min((strip + 1) * WORD) {
                let block = &graph.blocks[index];
                let span = block.predecessors.iter().fold(0..0, |span, &input| hull(span, matrix.spans[input].clone()));
                let fresh = &mut fresh[span.clone()];
                fresh.fill(if block.joins { u64::MAX } else { 0 });
                for &input in &block.predecessors {
                    let pairs = fresh.iter_mut().zip(&matrix.row(input)[span.clone()]);
                    if block.joins { pairs.for_each(|(a, b)| *a &= b) } else { pairs.for_each(|(a, b)| *a |= b) }
                }
                for (word, &bits) in span.zip(&*fresh) {
                    let mut new = bits & !matrix.row(index)[word];
                    dirty[word] |= new != 0;
                    matrix.add(index, word, new);
                    // The next rows of this strip cannot wait for its tiles.
                    while word == strip && new != 0 {
                        matrix.add(strip * WORD + new.trailing_zeros() as usize, strip, 1 << (index % WORD));
                        new &= new - 1;
                    }
                }
            }
            for word in (0..dirty.len()).filter(|&word| std::mem::take(&mut dirty[word])) {
                matrix.mirror(strip, word);
                changed = true;
            }
        }
    }
    Ok(matrix)
}

fn hull(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
