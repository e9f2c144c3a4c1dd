//! The nine criteria, decided on state sets (Wonnemann, chapters 3 and 4).
//!
//! The thesis lists paths. Here a pending tie is a marker beside the state, so that all chains
//! of all sources are one least fixpoint, and one-hot tags say whose they are. First the net's
//! graph rules out what it can; what is left falls into independent queries, each with a kernel
//! of its own.

mod channel;
mod covert;
mod fate;
mod firings;
mod marks;
mod pools;
mod query;
mod region;
mod robbing;
#[cfg(test)]
mod tests;
mod ties;

use crate::budget::{Budget, Stop, deep_stack};
use crate::criteria::{Outcome, Question, Violation};
use crate::net::{ActivityId, Net};
use crate::symbolic::{Encoding, Space, Tuning};
use channel::Channel;
use firings::Suspect;
use pools::Pools;
use query::{Found, Ground};
use region::{Graph, Region};
use std::sync::Mutex;

/// A level's markers and tags meet each of its local states, so its cost grows with their square.
const LARGEST_GROUP: usize = 64;

/// An optimisation. None changes an answer, and each can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Optimisation {
    /// Track only the ties that the net's graph puts between a source and a target
    Regions,
    /// Prove that a pool of tokens never runs dry, and leave it out
    Pools,
    /// Number like parties alike, whatever their order in the file
    Renumbering,
    /// Race several variable orders
    Race,
    /// Let the places of a sequential component, or of a small party, share a level
    Groups,
    /// Put tags beside the places that they concern
    LocalTags,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The most threads; 0 means one for each core.
    pub(crate) jobs: usize,
    pub(crate) without: Vec<Optimisation>,
}

impl Options {
    fn uses(&self, optimisation: Optimisation) -> bool {
        !self.without.contains(&optimisation)
    }
}

/// What the net's graph leaves to be searched.
enum Task {
    Firings(Vec<Suspect>),
    Covert(Box<(Channel, Region)>),
}

/// Decides `question`. The net has no inhibitor or reset arcs: they have no ties.
pub(crate) fn check(net: &Net, question: &Question, options: &Options, budget: &Budget) -> Outcome {
    let mut outcome = Outcome::default();
    if net.modes.iter().any(|mode| !mode.inhibitors.is_empty() || !mode.resets.is_empty()) {
        outcome.stop = Some(Stop::Limit("inhibitor and reset arcs have no ties".into()));
        return outcome;
    }
    let renumbered = options.uses(Optimisation::Renumbering).then(|| net.canonical());
    outcome.stop =
        decide(renumbered.as_ref().map_or(net, |(net, _)| net), question, options, budget, &mut outcome).err();
    if let Some((_, originals)) = &renumbered {
        for Violation { witness, .. } in &mut outcome.violations {
            witness
                .run
                .iter_mut()
                .chain(witness.alternative.iter_mut().flatten())
                .for_each(|mode| *mode = originals[*mode]);
        }
    }
    outcome.violations.retain(|violation| question.asks(violation.leak.criterion));
    outcome.violations.sort_by_key(|violation: &Violation| violation.leak);
    outcome.violations.dedup_by_key(|violation| violation.leak);
    outcome
}

fn decide(
    net: &Net,
    question: &Question,
    options: &Options,
    budget: &Budget,
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    budget.phase("looking at the net's graph");
    budget.check()?;
    let encoding = Encoding::new(net, question.classification);
    let mut pools = Pools::default();
    let mut tasks = plan(net, question, options, &pools);
    if !tasks.is_empty() && options.uses(Optimisation::Pools) {
        pools = Pools::find(net, budget)?;
        if !pools.ample.is_empty() {
            tasks = plan(net, question, options, &pools);
        }
    }
    let tied = |task: &Task, cell| matches!(task, Task::Covert(covert) if covert.1.concerns(net, cell));
    let idle: Vec<_> = pools.ample.iter().copied().filter(|&cell| !tasks.iter().any(|task| tied(task, cell))).collect();

    let group = if options.uses(Optimisation::Groups) { LARGEST_GROUP } else { 1 };
    let tuning = Tuning { race: options.uses(Optimisation::Race), group, polish: !tasks.is_empty(), effort: None };
    // The count and the dead activities are worth having even if no criterion needs them, but not at any price.
    let effort = (tasks.is_empty() || !idle.is_empty()).then_some(100_000 + 50 * net.modes.len() as u64);
    let (mut space, whole) = match Space::explore(encoding.clone(), Tuning { effort, ..tuning }, budget) {
        Ok(space) if effort.is_none() || space.growth.is_none() => (space, true),
        Err(stop) if effort.is_none() => return Err(stop),
        _ if tasks.is_empty() => return Ok(()),
        _ => (Space::explore(encoding.ignoring(&idle), tuning, budget)?, false),
    };
    outcome.nodes = space.kernel.node_count();
    if space.growth.is_none() {
        outcome.states = whole.then(|| space.kernel.count(space.reachable));
        outcome.dead = dead(&mut space).ok();
    }
    if tasks.is_empty() {
        return Ok(());
    }
    let stop = space.stop();
    let ground = Ground::new(space, question, options, budget)?;
    let mut stops = Vec::new();
    for found in in_parallel(&tasks, options.jobs, |task| run(task, &ground))? {
        outcome.violations.extend(found.violations);
        outcome.nodes = outcome.nodes.max(found.nodes);
        stops.extend(found.stop);
    }
    stop.into_iter().chain(stops).next().map_or(Ok(()), Err)
}

fn plan(net: &Net, question: &Question, options: &Options, pools: &Pools) -> Vec<Task> {
    let graph = Graph::new(net, question.classification, pools);
    let channels = Channel::asked(&graph, question);
    let suspects = firings::suspects(&graph, question, &channels);
    let mut tasks = Vec::from_iter((!suspects.is_empty()).then_some(Task::Firings(suspects)));
    for channel in channels {
        let region = if options.uses(Optimisation::Regions) {
            Region::of(&graph, &channel)
        } else {
            Region::whole(&graph, &channel)
        };
        if !region.sources.is_empty() {
            tasks.push(Task::Covert(Box::new((channel, region))));
        }
    }
    tasks
}

fn run(task: &Task, ground: &Ground) -> Found {
    let mut found = Found::default();
    found.stop = match task {
        Task::Firings(suspects) => firings::decide(ground, suspects, &mut found),
        Task::Covert(covert) => covert::decide(ground, &covert.0, &covert.1, &mut found),
    }
    .err();
    found
}

fn dead(space: &mut Space) -> Result<Vec<ActivityId>, Stop> {
    let net = space.encoding.net;
    let mut dead = net.activities.map(|activity| !activity.modes.is_empty());
    for (live, &mode) in space.kernel.live(space.reachable, space.relation)?.into_iter().zip(&space.encoding.modes) {
        dead[net.activity_of(mode)] &= !live;
    }
    Ok(dead.ids().filter(|&activity| dead[activity]).collect())
}

/// The results in the tasks' order, whatever the number of threads.
fn in_parallel(tasks: &[Task], jobs: usize, work: impl Fn(&Task) -> Found + Sync) -> Result<Vec<Found>, Stop> {
    let jobs = if jobs == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { jobs };
    let mut results: Vec<_> = tasks.iter().map(|_| Found::default()).collect();
    let queue = Mutex::new(tasks.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let worker = || std::iter::from_fn(next).for_each(|(task, result)| *result = work(task));
    std::thread::scope(|scope| {
        (0..jobs.min(tasks.len())).try_for_each(|_| deep_stack().spawn_scoped(scope, worker).map(drop))
    })
    .map_err(|error| Stop::Limit(format!("a thread could not be started: {error}")))?;
    Ok(results)
}
