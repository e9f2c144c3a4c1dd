//! What a step does to a variable. It reads first; then scopes start afresh; then it writes; then
//! it deletes. Accesses that were only assumed, so as to hide no leak, do not count.

use crate::net::{ColourId, ModeId, Net};

pub(super) fn reads(net: &Net, mode: ModeId, variable: ColourId) -> bool {
    let transition = net.transition_of(mode);
    (net.modes[mode].reads.contains(&variable) || transition.guard.contains(&variable))
        && !transition.assumed.contains(&variable)
}

/// Whether `variable` has a value after `mode`; `None` if that leaves it alone.
pub(super) fn leaves_written(net: &Net, id: ModeId, variable: ColourId) -> Option<bool> {
    let mode = &net.modes[id];
    if mode.deletes.contains(&variable) {
        Some(false)
    } else if mode.writes.contains(&variable) && !net.transition_of(id).assumed_writes.contains(&variable) {
        Some(true)
    } else {
        mode.renews.contains(&variable).then_some(false)
    }
}

/// A colour whose tokens are yet to be created has no value. A process keeps no token for what it only decides on.
pub(super) fn starts_written(net: &Net, variable: ColourId) -> bool {
    let is_there = net.initial.iter().all(|marking| net.colours_in(marking).any(|colour| colour == variable));
    !net.colours[variable].starts_unset
        && (is_there || (net.process && net.cells.iter().all(|cell| cell.colour != variable)))
}
