//! Event logs, read as they come: XES, CSV, or one event to a line.
//!
//! Nothing is kept of an event once it is handed over, and no reader waits for more input than the
//! next event needs, so a log may be a pipe that never ends.

pub(crate) mod input;
pub(crate) mod stream;
mod table;
#[cfg(test)]
mod tests;
mod xes;

use crate::budget::Budget;
use crate::error::{Origin, Result};
use std::io::Read;
use std::ops::ControlFlow;

/// What a log says happened.
pub(crate) struct Entry<'a> {
    /// Empty where the log has one case only.
    pub(crate) case: &'a str,
    pub(crate) activity: &'a str,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifecycle {
    Start,
    /// Also where the log does not say.
    Complete,
    /// Scheduling, suspending and the like, for which models have no step.
    Other,
}

impl Lifecycle {
    fn of(text: &str) -> Self {
        let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let others = [
            "schedule",
            "assign",
            "reassign",
            "suspend",
            "resume",
            "withdraw",
            "autoskip",
            "manualskip",
            "ate_abort",
            "pi_abort",
        ];
        if is(&["start", "started"]) {
            Self::Start
        } else if is(&others) {
            Self::Other
        } else {
            // An unknown word must not make an event vanish.
            Self::Complete
        }
    }
}

/// Who is told of the events.
pub(crate) trait Listener {
    /// Whether `name` is an event's. A line that is just that is neither split nor a header.
    fn knows(&self, name: &str) -> bool;

    fn event(&mut self, entry: &Entry) -> ControlFlow<()>;

    /// No more events of `case` will come.
    fn close(&mut self, case: &str);
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) case_column: Option<String>,
    pub(crate) activity_column: Option<String>,
    /// Takes a table's rows as they stand, even where their times run backwards.
    pub(crate) file_order: bool,
    /// The log is a pipe: its first line alone must show its form.
    pub(crate) live: bool,
}

/// Hands each event of `input` to `listener`, until the log ends or the listener has had enough.
/// Reading fails once `budget` is spent, so ask that before blaming the log.
pub(crate) fn read(
    name: &str,
    input: impl Read,
    options: &Options,
    budget: &Budget,
    listener: &mut impl Listener,
) -> Result<()> {
    let file = Origin { file: name.into(), line: 0 };
    let mut text = stream::Text::open(input, &file, budget)?;
    if text.starts_with_tag().map_err(|e| text.error(&e))? {
        xes::read(text, options, listener)
    } else {
        table::read(text, options, listener)
    }
}
