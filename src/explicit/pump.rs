//! Recognising an unbounded net by a stretch of a run that can repeat and gains tokens.
//!
//! The walk looks at one run each time that its states have doubled. In an unbounded net these
//! runs get ever longer, and by Dickson's lemma every long enough run without a repeated state
//! has such a stretch. With inhibitor or reset arcs the question is undecidable: what is found is
//! still true, but an unbounded net may run into a limit instead.

use crate::budget::Stop;
use crate::net::{CellId, ModeId, Net};
use rustc_hash::{FxHashMap, FxHashSet};

/// The number of states at the first look.
pub(super) const FIRST_LOOK: usize = 1 << 11;

/// Fails if a stretch of `run` shows that the net is unbounded. The work is in proportion to `states`.
pub(super) fn refute_bounds(net: &Net, run: &[ModeId], states: usize) -> Result<(), Stop> {
    let affordable = (states.max(FIRST_LOOK) * 2).isqrt().min(run.len());
    let mut ends = (1..=affordable).chain([run.len()]);
    match ends.find_map(|end| growing_cell(net, &run[..end])) {
        Some(cell) => Err(Stop::Unbounded(net.place_of(cell).element.id.clone())),
        None => Ok(()),
    }
}

/// A cell that grows each time that some suffix of `run` is repeated.
fn growing_cell(net: &Net, run: &[ModeId]) -> Option<CellId> {
    let mut gain: FxHashMap<CellId, i64> = FxHashMap::default();
    let mut inhibiting = FxHashSet::default();
    let (mut losing, mut gaining) = (0, 0);
    for mode in run.iter().rev().map(|&mode| &net.modes[mode]) {
        if !mode.resets.is_empty() {
            return None;
        }
        inhibiting.extend(mode.inhibitors.iter().map(|&(cell, _)| cell));
        for (cell, change) in mode.deltas() {
            let sum = gain.entry(cell).or_default();
            losing += i64::from(*sum + change < 0) - i64::from(*sum < 0);
            gaining += i64::from(*sum + change > 0) - i64::from(*sum > 0);
            *sum += change;
        }
        if losing == 0 && gaining > 0 && inhibiting.iter().all(|cell| gain.get(cell).is_none_or(|&sum| sum == 0)) {
            return gain.into_iter().filter(|&(_, sum)| sum > 0).map(|(cell, _)| cell).min();
        }
    }
    None
}
