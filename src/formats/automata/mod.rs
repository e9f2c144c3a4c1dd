//! Automata.

use super::source::Source;
use crate::error::Result;
use crate::net::Net;

/// Whether `text` is an automaton in one of the formats.
pub(crate) fn recognises(_text: &str) -> bool {
    false
}

/// Composes the automata on their shared events.
pub(crate) fn compile(sources: &[Source]) -> Result<Net> {
    Err(sources[0].origin(0).error("automata are not read yet"))
}
