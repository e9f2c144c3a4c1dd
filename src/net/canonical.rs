//! Numbering cells and modes by their surroundings instead of by the file's order.
//!
//! Heuristics break ties by number. If like parties are numbered alike, each is treated the same
//! way and a fixpoint meets the same intermediate sets in all of them; in a shuffled file every
//! party would bring new ones, at quadratic cost. The hashes only sort: a collision costs nothing.

use super::{Bag, CellId, Id, ModeId, Net, Table, bag, tokens_in};
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

/// How far the surroundings reach, in transitions.
const ROUNDS: usize = 4;

pub(super) fn mix(value: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(value);
    (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

impl Net {
    /// The net with its cells and modes renumbered, and for each of its modes the one that it was.
    /// It has no inhibitor or reset arcs, and is meant for a search only: final markings are gone.
    pub(crate) fn canonical(&self) -> (Self, Table<ModeId, ModeId>) {
        let mut cells: Table<CellId, u64> =
            self.cells.ids().map(|cell| mix(tokens_in(&self.initial[0], cell))).collect();
        let mut modes = self.modes.map(|mode| mix((mode.reads.len(), mode.writes.len())));
        for _ in 0..ROUNDS {
            let mut next = cells.map(|&hash| mix(hash));
            for (id, mode) in self.modes.entries() {
                let arcs = || mode.takes.iter().map(|arc| (false, arc)).chain(mode.gives.iter().map(|arc| (true, arc)));
                modes[id] = arcs()
                    .fold(mix(modes[id]), |sum, (side, &(cell, n))| sum.wrapping_add(mix((side, n, cells[cell]))));
                arcs().for_each(|(side, &(cell, n))| next[cell] = next[cell].wrapping_add(mix((side, n, modes[id]))));
            }
            cells = next;
        }
        let (old_cells, new_cells) = sorted(&cells);
        let (old_modes, new_modes) = sorted(&modes);
        let moved = |tokens: &Bag| bag(tokens.iter().map(|&(cell, n)| (new_cells[cell], n)));
        let mut net = Self {
            cells: old_cells.map(|&cell| self.cells[cell]),
            modes: old_modes.map(|&mode| {
                let mode = &self.modes[mode];
                super::Mode { takes: moved(&mode.takes), gives: moved(&mode.gives), ..mode.clone() }
            }),
            initial: self.initial.iter().map(moved).collect(),
            finals: Vec::new(),
            ..self.clone()
        };
        net.cell_index.values_mut().for_each(|cell| *cell = new_cells[*cell]);
        let owned =
            net.activities.iter_mut().map(|a| &mut a.modes).chain(net.transitions.iter_mut().map(|t| &mut t.modes));
        owned.flatten().for_each(|mode| *mode = new_modes[*mode]);
        (net, old_modes)
    }
}

/// The ids in the order of their hashes, and each id's place in that order.
fn sorted<I: Id>(hashes: &Table<I, u64>) -> (Table<I, I>, Table<I, I>) {
    let mut old: Table<I, I> = hashes.ids().collect();
    old.sort_by_key(|&id| hashes[id]);
    let mut new = old.clone();
    old.entries().for_each(|(position, &id)| new[id] = position);
    (old, new)
}
