//! Nets saved without their initial marking. ProM 4 and 5 leave it to the reader to put a token on
//! the source place. We guess no token, but warn, and add them when asked.

use crate::error::Origin;
use crate::net::{BLACK, Net, NoteKind, bag};

const CODE: &str = "no-initial-marking";

pub(super) fn warn_if_unmarked(net: &mut Net, at: &Origin) {
    if net.initial.iter().all(Vec::is_empty) && net.modes.iter().all(|mode| !mode.takes.is_empty()) {
        let text =
            "no place holds a token, so nothing can fire; `ifcert convert --mark-sources` marks the start places";
        net.note(NoteKind::Warning, CODE, at, text);
    }
}

/// Puts a black token on each empty place that some mode takes one from, and that none gives to.
pub(crate) fn mark_sources(net: &mut Net) {
    let mut filled = net.places.map(|_| false);
    for &(cell, _) in net.modes.iter().flat_map(|mode| &mode.gives).chain(net.initial.iter().flatten()) {
        filled[net.cells[cell].place] = true;
    }
    let taken = bag(net.modes.iter().flat_map(|mode| mode.takes.clone()));
    let is_source = |&cell: &_| net.cells[cell].colour == BLACK && !filled[net.cells[cell].place];
    let sources: Vec<_> = taken.into_iter().map(|(cell, _)| cell).filter(is_source).collect();
    for marking in &mut net.initial {
        *marking = bag(marking.drain(..).chain(sources.iter().map(|&cell| (cell, 1))));
    }
    net.notes.retain(|note| note.code != CODE || sources.is_empty());
}
