//! `--statistics`: the time between one phase's start and the next, and what the phases have done.

use crate::analysis::certify::Totals;
use crate::budget::Budget;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Each phase with its start.
#[derive(Clone, Default)]
pub(crate) struct Clock(Arc<Mutex<Vec<(String, Instant)>>>);

impl Clock {
    pub(crate) fn watch(&self, budget: Budget) -> Budget {
        let clock = self.clone();
        clock.start("reading");
        budget.watched(move |phase| clock.start(phase))
    }

    fn start(&self, phase: &str) {
        self.0.lock().into_iter().for_each(|mut starts| starts.push((phase.to_owned(), Instant::now())));
    }

    /// Threads name their phases in turns, so the times add up only with `--jobs 1`.
    pub(crate) fn show(&self, Totals { nodes, phases }: &Totals) {
        self.start("");
        let Ok(starts) = self.0.lock() else { return };
        let mut times: Vec<(&str, Duration)> = Vec::new();
        for pair in starts.windows(2) {
            let time = pair[1].1 - pair[0].1;
            match times.iter_mut().find(|(phase, _)| *phase == pair[0].0) {
                Some((_, total)) => *total += time,
                None => times.push((&pair[0].0, time)),
            }
        }
        let counts = [
            (phases.candidates, "candidates in the net's graph"),
            (phases.searched, "confirmed by the directed search"),
            (phases.walked, "confirmed by walks"),
            (phases.by_fixpoints, "confirmed by fixpoints"),
            (phases.refuted, "refuted by separations"),
            (phases.separations, "separations"),
            (phases.walks, "walks"),
            (phases.work as usize, "steps of the bounds"),
            (phases.sliced_modes, "modes in the slice"),
            (*nodes, "diagram nodes, at most"),
        ];
        let times = times
            .iter()
            .map(|(phase, time)| format!("{:>10.3} s  {}\n", time.as_secs_f64(), crate::report::harmless(phase)));
        let text: String = times.chain(counts.map(|(count, what)| format!("{count:>12}  {what}\n"))).collect();
        // The result is written already, and must not be lost over this.
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}
