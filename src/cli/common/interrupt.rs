//! Ctrl-C. The first one cancels the work, so that what it has found is still written. A second ends the process.

use crate::budget::Budget;
use signal_hook::consts::SIGINT;
use signal_hook::flag;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// `timeout` signals both a process and its group. Signals this close together count as one.
const ECHO: Duration = Duration::from_millis(100);

/// Where no handler can be installed, Ctrl-C just ends the process.
pub(super) fn cancels(budget: Budget) -> Budget {
    let (pressed, armed) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
    let budget = budget.cancelled_by(Arc::clone(&pressed));
    let (seen, arm) = (Arc::clone(&pressed), Arc::clone(&armed));
    let watcher = std::thread::Builder::new().spawn(move || {
        while !seen.load(Relaxed) {
            std::thread::sleep(ECHO);
        }
        std::thread::sleep(ECHO);
        arm.store(true, Relaxed);
        super::progress::end();
        let _ = writeln!(std::io::stderr(), "Stopping, to write what was found. Ctrl-C again ends at once.");
    });
    let _ = watcher
        .and_then(|_| flag::register(SIGINT, pressed))
        .and_then(|_| flag::register_conditional_default(SIGINT, armed));
    budget
}
