//! The variable order, found by a race.
//!
//! The order decides everything, and no heuristic wins everywhere. So orders take turns at the
//! fixpoint itself. Each round is longer, brings new orders into which more thought has gone, and
//! favours two: the *leader*, which has found most states so far, and the order that is furthest ahead of what the
//! leader had found with as little work. Turns are counted in work, not in time, so the same order wins in every run.

mod anneal;
mod bonds;
mod entrants;
mod fusion;
mod graph;
mod groups;
mod linear;
mod rehearsal;

use super::encoding::Encoding;
use super::kernel::{Kernel, Relation, Set};
use super::rule::{Rule, Var};
use super::sample::Sample;
use super::space::Tuning;
use crate::budget::{Budget, Stop};
use crate::tuning::{
    FIELD, FIRST_ROUND, FIRST_ROUND_PER_RULE, HOPELESS_BITS, LATE, LATE_OF_LARGE, LONGEST_REHEARSAL, REHEARSED_BITS,
    REMATCHES, SPARSE_AFTER, SPARSE_EFFORT, WIDE,
};
use entrants::{Entrant, Entrants};
use rehearsal::Rehearsal;

/// A kernel, with the rules compiled and the states that they reach.
type Winner = (Kernel, Relation, Set);

struct Runner {
    entrant: Entrant,
    /// Made at its first turn, with the rules and the initial states.
    kernel: Option<(Kernel, Relation, Set)>,
    /// After each turn: its work so far, and the logarithm of the states found.
    progress: Vec<(f64, f64)>,
}

/// What all runners are asked.
struct Course<'a> {
    encoding: &'a Encoding<'a>,
    rules: &'a [Rule],
    effort: Option<u64>,
    budget: &'a Budget,
}

impl Runner {
    /// `None` if `work` more is not enough.
    fn run(&mut self, course: &Course, work: u64) -> Result<Option<Winner>, Stop> {
        let (mut kernel, relation, initial) = match self.kernel.take() {
            Some(started) => started,
            None => {
                let mut kernel = Kernel::new(course.encoding.layout(&self.entrant.order), course.budget);
                kernel.limit_work(course.effort);
                kernel.latest_first = self.entrant.latest_first;
                let (relation, initial) =
                    (kernel.relation(course.rules.to_vec()), course.encoding.initial(&mut kernel)?);
                (kernel, relation, initial)
            }
        };
        let (found, all) = kernel.reach_for(work, initial, relation)?;
        if all {
            return Ok(Some((kernel, relation, found)));
        }
        self.progress.retain(|turn| turn.0 < kernel.work() as f64);
        self.progress.push((kernel.work() as f64, kernel.magnitude(found).max(self.found())));
        self.kernel = Some((kernel, relation, initial));
        Ok(None)
    }

    fn found(&self) -> f64 {
        self.progress.last().map_or(0.0, |turn| turn.1)
    }

    /// How far it is ahead of where `leader` was after as much work.
    fn lead_on(&self, leader: &Self) -> f64 {
        let work = self.progress.last().map_or(0.0, |turn| turn.0);
        let next = leader.progress.partition_point(|turn| turn.0 < work);
        let before = next.checked_sub(1).map_or((0.0, 0.0), |last| leader.progress[last]);
        let then = |after: &(f64, f64)| before.1 + (after.1 - before.1) * (work - before.0) / (after.0 - before.0);
        self.found() - leader.progress.get(next).map_or(before.1, then)
    }
}

/// Whether the states found so far are very few for the work.
fn is_sparse(runners: &[Runner]) -> bool {
    let turns = runners.iter().filter_map(|runner| runner.progress.last());
    let (work, found) = turns.fold((0.0, 0.0), |most, turn| (turn.0.max(most.0), turn.1.max(most.1)));
    work > SPARSE_AFTER && work > SPARSE_EFFORT * found.exp2()
}

/// Sorts `runners` and gives each its turn in a round of `work`.
fn turns(runners: &mut [Runner], work: u64, late: u64) -> Vec<u64> {
    // A rehearsal's measured work is a better sign than the states found so far, unless those are far more.
    let standing = |runner: &Runner| runner.found() + if runner.entrant.round.is_none() { REHEARSED_BITS } else { 0.0 };
    runners.sort_by(|a, b| standing(b).total_cmp(&standing(a)));
    let Some((leader, others)) = runners.split_first_mut() else { return Vec::new() };
    // A rehearsed order, or a direction that shows little for long, may still end first.
    let is_kept = |runner: &Runner| {
        runner.entrant.round.is_none() || (work > late && runner.entrant.round == leader.entrant.round)
    };
    others.sort_by(|a, b| is_kept(b).cmp(&is_kept(a)).then(b.lead_on(leader).total_cmp(&a.lead_on(leader))));
    let first_rival = 1 + others.iter().filter(|runner| is_kept(runner)).count() as u64;
    let turn = |(rank, runner): (u64, &Runner)| match rank {
        _ if runner.entrant.round.is_none() => work / 2,
        _ if is_kept(runner) => work / if runner.lead_on(leader) > -HOPELESS_BITS { 2 } else { 6 },
        _ if rank == first_rival && work > late && runner.lead_on(leader) > 0.0 => work / 2,
        1 | 2 => work.min(2 * late) / (1 + rank * rank),
        _ => work.min(late) / (1 + rank * rank).min(16),
    };
    let turns: Vec<_> = [work].into_iter().chain((1..).zip(&*others).map(turn)).take(FIELD).collect();
    // The others leave, with their memory, but may come back as a leader's mirror image.
    runners.iter_mut().skip(FIELD).for_each(|runner| runner.kernel = None);
    turns
}

/// One order without a race: levels from the leaves up.
pub(super) fn guess(encoding: &Encoding, sample: &Sample) -> Vec<Vec<Var>> {
    Entrants::new(encoding, sample, Tuning::default()).annealed(2_000 * encoding.rules.len() as u64)
}

pub(super) fn race(
    encoding: &Encoding,
    rules: &[Rule],
    sample: &Sample,
    tuning: Tuning,
    budget: &Budget,
) -> Result<Winner, Stop> {
    let course = Course { encoding, rules, effort: tuning.effort, budget };
    let mut entrants = Entrants::new(encoding, sample, tuning);
    let mut runners: Vec<Runner> = Vec::new();
    let mut work = FIRST_ROUND + FIRST_ROUND_PER_RULE * rules.len() as u64;
    let (first, late) = (work, (LATE * work).min(LATE_OF_LARGE.0 * work + LATE_OF_LARGE.1));
    let mut rehearsal = Rehearsal::new(encoding, rules, budget).filter(|_| tuning.race);
    let (entrant, winner) = 'race: loop {
        let trial = if work == first { work } else { work.min(late) / 3 };
        let leader = runners.first().map(|leader| &leader.entrant);
        let mut newcomers = entrants.next(work, leader);
        if let Some((rehearsal, leader)) = rehearsal.as_mut().zip(leader).filter(|_| work > 3 * first)
            && let Some(entrant) =
                rehearsal.improve(newcomers.iter().chain([leader]), work.min(LONGEST_REHEARSAL * late) / 2)?
        {
            newcomers.insert(0, entrant);
            runners.retain(|runner| runner.entrant.round.is_some());
        }
        for entrant in newcomers {
            let mut runner = Runner { entrant, kernel: None, progress: Vec::new() };
            if let Some(winner) = runner.run(&course, trial)? {
                break 'race (runner.entrant, winner);
            }
            runners.push(runner);
        }
        for (turn, runner) in turns(&mut runners, work, late).into_iter().zip(&mut runners) {
            if let Some(winner) = runner.run(&course, turn)? {
                break 'race (runner.entrant.clone(), winner);
            }
        }
        if tuning.unless_sparse && is_sparse(&runners) {
            return Err(Tuning::sparse());
        }
        work = work.saturating_add(work / 2);
    };
    drop(runners);
    let (kernel, _, reachable) = &winner;
    let is_wide = kernel.size(*reachable) > WIDE * entrant.order.len();
    if tuning.race && tuning.polish && is_wide { polish(&course, &mut entrants, &entrant, winner) } else { Ok(winner) }
}

/// Lets new orders of the winner's kind try to beat its work.
fn polish(course: &Course, entrants: &mut Entrants, leader: &Entrant, mut winner: Winner) -> Result<Winner, Stop> {
    for _ in 0..REMATCHES {
        for entrant in entrants.like(leader, winner.0.work()) {
            let rival = Runner { entrant, kernel: None, progress: Vec::new() }.run(course, winner.0.work())?;
            winner = rival.unwrap_or(winner);
        }
    }
    Ok(winner)
}
