//! `--timeout`, `--memory` and Ctrl-C while a command reads its files.
//!
//! Our own readers ask the budget as they go. A parser of another crate does not, nor does a pipe
//! that stays silent. So a thread watches the budget too, and ends the process if it must.

use super::Common;
use crate::budget::{Budget, Stop};
use crate::error::{Error, Result};
use crate::report::{Verdict, harmless};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(5);
/// A reading that needs less than this is left to end, so that a small model always gets its
/// command's own answer.
const FREE_TIME: Duration = Duration::from_secs(1);
const FREE_MIB: u64 = 64;

/// What is written if the files are not read in time.
#[derive(Clone, Copy)]
pub(in crate::cli) enum Unread {
    /// A report of this command, with the verdict `unknown`.
    Report(&'static str),
    /// A message only, since the command's output is a model or a policy.
    Message,
}

impl Common {
    /// Gives what `read` does, unless the budget ends first: then the process does, with exit code 3.
    pub(in crate::cli) fn read<T>(
        &self,
        unread: Unread,
        models: &[PathBuf],
        budget: &Budget,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let give_up = |stop| std::process::exit(self.say(unread, models, stop).into());
        budget.phase("reading");
        let result = std::thread::scope(|scope| {
            let (_reading, ended) = mpsc::channel();
            let watcher =
                std::thread::Builder::new().spawn_scoped(scope, move || watch(budget, &ended).map_or((), give_up));
            watcher.map_err(|e| Error::usage(format!("cannot start a thread: {e}")))?;
            budget.reading(read)
        });
        if let Err(Error { stop: Some(stop), .. }) = &result {
            give_up(stop.clone());
        }
        result
    }

    /// Gives the exit code.
    fn say(&self, unread: Unread, models: &[PathBuf], stop: Stop) -> u8 {
        let files: Vec<String> = models.iter().map(|path| path.display().to_string()).collect();
        let (message, code) = match unread {
            Unread::Report(command) => match self.emit(&crate::report::unread::report(command, files, stop)) {
                Ok(code) => return code,
                Err(error) => (format!("error: {error}"), 2),
            },
            Unread::Message => {
                (format!("{}: not read to its end: {stop}", files.join(", ")), Verdict::Unknown.exit_code())
            }
        };
        super::progress::end();
        let _ = writeln!(std::io::stderr(), "{}", harmless(&message));
        code
    }
}

/// The limit that is met before `ended` is closed, if any.
fn watch(budget: &Budget, ended: &Receiver<()>) -> Option<Stop> {
    let (start, allowance) = (Instant::now(), Budget::new(None, Some(FREE_MIB)));
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let is_large = start.elapsed() >= FREE_TIME || allowance.reserve(0).is_err();
        if is_large && let Err(stop) = budget.check().and(budget.reserve(0)) {
            return Some(stop);
        }
    }
    None
}
