//! A spinner on standard error that names the current phase. It appears only on a terminal, only
//! once a run has taken a while, and never after results have begun to be written.

use crate::budget::{Budget, VIOLATED};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

const DELAY: Duration = Duration::from_secs(1);

static SPINNER: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {prefix}{wide_msg}").expect("the template is valid");
    ProgressBar::hidden().with_style(style).with_message("working")
});

/// Lives in the budget's listener, so the spinner goes when the work ends, also by an error.
struct Watcher;

impl Watcher {
    fn tell(&self, phase: &str) {
        match phase {
            VIOLATED => SPINNER.set_prefix("VIOLATED. Completing the list (Ctrl-C keeps what was found): "),
            _ => SPINNER.set_message(crate::report::harmless(phase).into_owned()),
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        end();
    }
}

pub(super) fn watch(budget: Budget) -> Budget {
    if !std::io::stderr().is_terminal() {
        return budget;
    }
    SPINNER.reset_elapsed();
    std::thread::spawn(|| {
        std::thread::sleep(DELAY);
        if !SPINNER.is_finished() {
            SPINNER.set_draw_target(ProgressDrawTarget::stderr());
            SPINNER.enable_steady_tick(Duration::from_millis(120));
        }
    });
    let watcher = Watcher;
    budget.watched(move |phase| watcher.tell(phase))
}

pub(super) fn end() {
    if !SPINNER.is_finished() {
        SPINNER.finish_and_clear();
    }
}
