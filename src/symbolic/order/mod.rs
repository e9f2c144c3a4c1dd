//! The variable order, found by a race.
//!
//! The order decides everything, and no heuristic wins everywhere. So orders take turns at the
//! fixpoint itself. Each round is longer, brings new orders into which more thought has gone, and
//! gives most to those that have found most states. Turns are counted in work, so the winner
//! repeats from run to run.

mod entrants;
mod graph;
mod groups;
mod linear;

use super::encoding::Encoding;
use super::kernel::{Kernel, Relation, Set};
use super::rule::Rule;
use super::sample::Sample;
use super::space::Tuning;
use crate::budget::{Budget, Stop};
use entrants::Entrants;
use num_bigint::BigUint;

/// The slowest orders beyond this many are dropped, with their memory.
const FIELD: usize = 10;

struct Runner {
    kernel: Kernel,
    relation: Relation,
    initial: Set,
    found: BigUint,
}

impl Runner {
    /// The reachable states, if `work` more is enough.
    fn run(&mut self, work: u64) -> Result<Option<Set>, Stop> {
        let (found, all) = self.kernel.reach_for(work, self.initial, self.relation)?;
        if !all {
            self.found = self.kernel.count(found).max(std::mem::take(&mut self.found));
        }
        Ok(all.then_some(found))
    }
}

/// The winner's kernel, with `rules` compiled and the states that they reach.
pub(super) fn race(
    encoding: &Encoding,
    rules: &[Rule],
    sample: &Sample,
    tuning: Tuning,
    budget: &Budget,
) -> Result<(Kernel, Relation, Set), Stop> {
    let mut entrants = Entrants::new(encoding, sample, tuning);
    let mut runners: Vec<Runner> = Vec::new();
    let mut work = 10_000 + 50 * rules.len() as u64;
    loop {
        let veterans = runners.len();
        for order in entrants.next(work) {
            let mut kernel = Kernel::new(encoding.layout(&order), budget);
            kernel.limit_work(tuning.effort);
            let (relation, initial) = (kernel.relation(rules.to_vec()), encoding.initial(&mut kernel)?);
            let mut runner = Runner { kernel, relation, initial, found: BigUint::ZERO };
            if let Some(reachable) = runner.run(if veterans == 0 { work } else { work / 3 })? {
                return Ok((runner.kernel, relation, reachable));
            }
            runners.push(runner);
        }
        runners.sort_by(|a, b| b.found.cmp(&a.found));
        runners.truncate(FIELD);
        for rank in 0..runners.len() {
            if let Some(reachable) = runners[rank].run(work / (1 + rank * rank).min(16) as u64)? {
                let winner = runners.swap_remove(rank);
                return Ok((winner.kernel, winner.relation, reachable));
            }
        }
        work = work.saturating_add(work / 2);
    }
}
