//! What the certificate's notes need to know of a net's runs, at a cost that never rivals the
//! certification: a walk over a small net's states, and for a large one what its graph shows.

use crate::net::{ActivityId, Classification, Net, State, Table, TransitionId};
use rustc_hash::FxHashSet;

/// The walk ends after touching this many cells and modes.
const WORK: usize = 500_000;

pub(super) struct Walk {
    /// Whether it saw every state.
    pub(super) complete: bool,
    pub(super) fired: Table<ActivityId, bool>,
    /// Two of its modes were enabled at once.
    pub(super) ambiguous: Table<TransitionId, bool>,
}

pub(super) fn walk(net: &Net) -> Walk {
    let mut walk =
        Walk { complete: false, fired: net.activities.map(|_| false), ambiguous: net.transitions.map(|_| false) };
    let mut pending: Vec<State> =
        (0..net.initial.len().min(WORK / (net.cells.len() + 1))).map(|index| net.initial_state(index)).collect();
    let all_initial = pending.len() == net.initial.len();
    let mut seen: FxHashSet<_> = pending.iter().cloned().collect();
    let mut work = 0;
    while let Some(state) = pending.pop() {
        for (id, transition) in net.transitions.entries() {
            for (earlier, &mode) in transition.modes.iter().filter(|&&mode| net.enabled(&state, mode)).enumerate() {
                walk.fired[transition.activity] = true;
                walk.ambiguous[id] |= earlier > 0;
                work += net.cells.len() + net.colours.len();
                if work > WORK {
                    return walk;
                }
                let mut next = state.clone();
                net.fire(&mut next, mode, Classification::Static);
                if seen.insert(next.clone()) {
                    pending.push(next);
                }
            }
        }
        work += net.modes.len();
    }
    Walk { complete: all_initial, ..walk }
}

/// The activities that could fire if a cell, once marked, never ran out. The others are surely dead.
pub(super) fn may_fire(net: &Net) -> Table<ActivityId, bool> {
    let fireable = net.fireable();
    net.activities.map(|activity| activity.modes.iter().any(|&mode| fireable[mode]))
}
