//! The variable order, found by a race.
//!
//! The order decides everything, and no heuristic wins everywhere. So orders take turns at the
//! fixpoint itself. Each round is longer, brings new orders into which more thought has gone, and
//! gives most to those that have found most states. Turns are counted in work, so the winner
//! repeats from run to run.

mod anneal;
mod bonds;
mod entrants;
mod graph;
mod groups;
mod linear;
mod rehearsal;

use super::encoding::Encoding;
use super::kernel::{Kernel, Relation, Set};
use super::rule::Rule;
use super::sample::Sample;
use super::space::Tuning;
use crate::budget::{Budget, Stop};
use entrants::{Entrant, Entrants};
use num_bigint::BigUint;
use rehearsal::Rehearsal;

/// The slowest orders beyond this many are dropped, with their memory.
const FIELD: usize = 10;

/// Once a round is this many times as long as the first, the leader's line gets all the increase.
const LATE: u64 = 24;

struct Runner {
    kernel: Kernel,
    relation: Relation,
    initial: Set,
    found: BigUint,
    entrant: Entrant,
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
    let (first, late) = (work, LATE * work);
    let mut rehearsal = Rehearsal::new(encoding, rules, budget).filter(|_| tuning.race);
    loop {
        let trial = if work == first { work } else { work.min(late) / 3 };
        let leader = runners.first().map(|leader| &leader.entrant);
        let mut newcomers = entrants.next(work, leader);
        if let Some((rehearsal, leader)) = rehearsal.as_mut().zip(leader).filter(|_| work > 3 * first) {
            let order = rehearsal.improve(&leader.order, work.min(late))?;
            if let Some(entrant) = order.map(|order| Entrant { order, round: None, ..*leader }) {
                newcomers.insert(0, entrant);
                runners.retain(|runner| runner.entrant.round.is_some());
            }
        }
        for entrant in newcomers {
            let mut kernel = Kernel::new(encoding.layout(&entrant.order), budget);
            kernel.limit_work(tuning.effort);
            let (relation, initial) = (kernel.relation(rules.to_vec()), encoding.initial(&mut kernel)?);
            let mut runner = Runner { kernel, relation, initial, found: BigUint::ZERO, entrant };
            if let Some(reachable) = runner.run(trial)? {
                return Ok((runner.kernel, relation, reachable));
            }
            runners.push(runner);
        }
        // Measured work is a better sign than the states found so far.
        runners.sort_by(|a, b| a.entrant.round.is_some().cmp(&b.entrant.round.is_some()).then(b.found.cmp(&a.found)));
        runners.truncate(FIELD);
        for rank in 0..runners.len() {
            // A direction that shows little for long may still end first.
            let mirrors = rank > 0 && work > late && runners[rank].entrant.round == runners[0].entrant.round;
            let turn = if rank == 0 || mirrors { work } else { work.min(late) / (1 + rank * rank).min(16) as u64 };
            if let Some(reachable) = runners[rank].run(turn)? {
                let winner = runners.swap_remove(rank);
                return Ok((winner.kernel, winner.relation, reachable));
            }
        }
        work = work.saturating_add(work / 2);
    }
}
