//! The nine criteria: bounds first, and fixpoints for what they leave open.
//!
//! A [`Ledger`] holds the candidates that the net's graph leaves room for. The [`bounds`] confirm
//! and refute them without any set of states, and the [`fixpoints`] decide the rest. Which of the
//! two is cheaper cannot be told beforehand, so they take turns, each longer than the last.

mod bounds;
mod channel;
mod covert;
mod fate;
mod firings;
mod fixpoints;
mod graph;
mod ledger;
mod marks;
mod pools;
mod query;
mod region;
mod robbing;
mod script;
pub(crate) mod slice;
#[cfg(test)]
mod tests;
mod ties;

pub(crate) use ledger::Listener;

use crate::budget::{Budget, Stop};
use crate::criteria::replay::replay;
use crate::criteria::{Criterion, Grade, Leak, Outcome, Proofs, Question};
use crate::net::{Arcs, ModeId, Net, Table};
use crate::tuning;
use bounds::Bounds;
use channel::Channel;
use fixpoints::{End, Fixpoints};
use graph::Graph;
use ledger::Ledger;
use pools::Pools;
use script::Shrinker;

/// An optimisation. None changes an answer, and each can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Optimisation {
    /// Track only the ties that the net's graph puts between a source and a target; the next four need it
    Regions,
    /// Confirm candidates by planned runs
    Search,
    /// Confirm candidates by random walks
    Walks,
    /// Refute candidates on small parts of the net
    Abstractions,
    /// Show on a reduced net that an observer can always fire, which settles grades and weak criteria
    Reductions,
    /// Run the fixpoints on that part of the net which can affect the open candidates
    Slices,
    /// Solve like tenants once
    Symmetry,
    /// Leave needless steps out of witnesses
    Shrinking,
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
    /// Keep in the outcome what evidence is made from.
    pub(crate) proofs: bool,
    /// Leave every grade out.
    pub(crate) no_grades: bool,
    /// Give up once the states would need more effort than this, or a query on them a round more.
    pub(crate) most_effort: Option<u64>,
    /// Make no try at counting the states where no criterion needs them.
    pub(crate) no_count: bool,
}

impl Options {
    pub(crate) fn uses(&self, optimisation: Optimisation) -> bool {
        !self.without.contains(&optimisation)
    }
}

/// A question about a net, which has no inhibitor or reset arcs: they have no ties.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub(crate) net: &'a Net,
    pub(crate) question: &'a Question,
    pub(crate) options: &'a Options,
    pub(crate) budget: &'a Budget,
}

/// How far a run of [`Check::work`] goes.
enum Aim<'a> {
    /// The list, and unless the options say otherwise its grades.
    List,
    /// The grades of this list.
    Grades(&'a [crate::criteria::Violation]),
    /// One round of the bounds.
    Proofs,
}

#[cfg(test)]
pub(crate) fn check(net: &Net, question: &Question, options: &Options, budget: &Budget) -> Outcome {
    Check { net, question, options, budget }.decide(&|_| Ok(()))
}

impl Check<'_> {
    pub(crate) fn decide(self, listener: Listener) -> Outcome {
        let mut outcome = Outcome::default();
        let mut ledger = Ledger::new(self.question, !self.options.no_grades, listener);
        let arcs = Arcs::of(self.net);
        let stop = self.work(arcs.as_ref(), Aim::List, &mut ledger, &mut outcome).err();
        if let Some(arcs) = arcs.filter(|_| self.options.uses(Optimisation::Shrinking)) {
            self.shrink(&arcs, &mut ledger);
        }
        match stop {
            Some(stop) if stop == Stop::First || !ledger.is_listed() => outcome.stop = Some(stop),
            stop => outcome.ungraded = stop,
        }
        Outcome { violations: ledger.violations(), ..outcome }
    }

    /// Grades a whole list that was made without.
    pub(crate) fn grade(self, outcome: &mut Outcome) {
        let mut ledger = Ledger::new(self.question, true, &|_| Ok(()));
        let mut violations = std::mem::take(&mut outcome.violations);
        outcome.ungraded = self.work(Arcs::of(self.net).as_ref(), Aim::Grades(&violations), &mut ledger, outcome).err();
        for violation in &mut violations {
            violation.grade = ledger.entries.get(&violation.leak.strong()).and_then(|entry| entry.grade);
        }
        outcome.violations = violations;
    }

    /// What the bounds can give towards the evidence for a list that was made in another way.
    pub(crate) fn proofs(self) -> Result<Proofs, Stop> {
        let (mut ledger, mut outcome) = (Ledger::new(self.question, false, &|_| Ok(())), Outcome::default());
        let options = &Options { proofs: true, ..self.options.clone() };
        Check { options, ..self }.work(Arcs::of(self.net).as_ref(), Aim::Proofs, &mut ledger, &mut outcome)?;
        Ok(outcome.proofs.unwrap_or_default())
    }

    fn work(self, arcs: Option<&Arcs>, aim: Aim, ledger: &mut Ledger, outcome: &mut Outcome) -> Result<(), Stop> {
        let Self { net, question, options, budget } = self;
        if net.has_inhibitors_or_resets() {
            return Err(Stop::Limit("inhibitor and reset arcs have no ties".into()));
        }
        budget.phase("looking at the net's graph");
        budget.check()?;
        let mut pools = Pools::default();
        let mut graph = Graph::new(net, question.classification, &pools);
        let mut channels = Channel::asked(&graph, question);
        if options.uses(Optimisation::Pools) && channels.iter().any(|channel| !channel.sources.is_empty()) {
            pools = Pools::find(net, budget)?;
        }
        if !pools.ample.is_empty() {
            graph = Graph::new(net, question.classification, &pools);
            channels = Channel::asked(&graph, question);
        }
        if options.uses(Optimisation::Regions) {
            bounds::enter(&graph, &channels, ledger, budget)?;
        }
        outcome.statistics.candidates = outcome.statistics.candidates.max(ledger.entries.len());
        if let Aim::Grades(violations) = aim {
            ledger.restrict_to(violations);
        }
        let arcs = arcs.filter(|_| !ledger.entries.is_empty());
        let mut bounds =
            arcs.map(|arcs| Bounds::new((arcs, &graph, &channels), question.classification, options, budget));
        let fixpoints = Fixpoints { net, pools: &pools, options, budget };
        let patience = tuning::PATIENCE + tuning::PATIENCE_PER_MODE * net.modes.len() as u64;
        let result = match aim {
            Aim::Proofs => bounds.iter_mut().try_for_each(|bounds| bounds.list(ledger, patience)),
            _ => take_turns(bounds.as_mut(), &fixpoints, (ledger, patience), outcome),
        };
        bounds.into_iter().for_each(|bounds| bounds.finish(outcome));
        if matches!(aim, Aim::List) && result.is_ok() && outcome.states.is_none() && !options.no_count {
            fixpoints.count(question.classification, outcome);
        }
        result
    }

    fn shrink(self, arcs: &Arcs, ledger: &mut Ledger) {
        let (mut shrinker, count) =
            (Shrinker::new(arcs), ledger.entries.values().filter(|e| e.witness.is_some()).count());
        for (leak, witness) in ledger.entries.iter_mut().filter_map(|(leak, e)| Some((leak, e.witness.as_mut()?))) {
            let shows = |witness: &_| replay(self.net, self.question.classification, leak, witness).is_ok();
            let work = (tuning::SHRINKING_WORK / count).min(tuning::MOST_SHRINKING_WORK);
            *witness = shrinker.shrink(witness, shows, self.budget.check().map_or(0, |()| work));
        }
    }
}

fn take_turns(
    mut bounds: Option<&mut Bounds>,
    fixpoints: &Fixpoints,
    (ledger, mut patience): (&mut Ledger, u64),
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let mut effort = bounds.is_some().then_some(tuning::FIRST_EFFORT);
    let mut sliced = fixpoints.options.uses(Optimisation::Slices);
    // Why the fixpoints have given up for good, and how many rounds the bounds have had since.
    let mut given_up: Option<(Stop, u32)> = None;
    loop {
        if let Some(bounds) = &mut bounds {
            bounds.list(ledger, patience)?;
            bounds.grade(ledger, patience)?;
        }
        if ledger.is_done() {
            return Ok(());
        }
        patience = patience.saturating_mul(tuning::ESCALATION);
        if let Some((stop, rounds)) = &mut given_up {
            *rounds += 1;
            if *rounds < tuning::LAST_ROUNDS && fixpoints.options.most_effort.is_none() {
                continue;
            }
            return Err(stop.clone());
        }
        let ungraded = ledger.wanting(|wants| wants.grade);
        let more = |ledger: &mut Ledger, work: u64| {
            bounds.iter_mut().filter(|_| work >= patience).try_for_each(|bounds| bounds.list(ledger, work))
        };
        match fixpoints.decide(ledger, (sliced, effort), more, outcome) {
            Ok(End::TooDear) => effort = effort.and_then(|effort| effort.checked_mul(tuning::ESCALATION)),
            Ok(End::Decided(outside)) if outside.contains(&true) => {
                sliced = false;
                regrade(bounds.as_deref_mut(), ledger, ungraded, &outside);
            }
            Ok(End::Decided(_)) => return Ok(()),
            Err(stop @ (Stop::Unbounded(_) | Stop::Limit(_))) if bounds.is_some() => given_up = Some((stop, 0)),
            Err(stop) => return Err(stop),
        }
        if ledger.is_done() {
            return Ok(());
        }
        if effort.zip(fixpoints.options.most_effort).is_some_and(|(effort, most)| effort > most) {
            return Err(Stop::Limit("a variant of the model has too many states".to_owned()));
        }
    }
}

/// What is inevitable in a slice is only deferrable if the modes `outside` it can loop meanwhile.
/// Where that stays open, the grade is taken back. `leaks` are those that the slice has graded.
fn regrade(mut bounds: Option<&mut Bounds>, ledger: &mut Ledger, leaks: Vec<Leak>, outside: &Table<ModeId, bool>) {
    if bounds.as_ref().is_some_and(|bounds| bounds.arcs().restless(|mode| outside[mode]).is_empty()) {
        return;
    }
    let leaks = if bounds.is_some() { leaks } else { ledger.entries.keys().copied().collect() };
    for leak in leaks.iter().filter(|leak| leak.criterion != Criterion::StrongUsage && !Channel::is_own_target(leak)) {
        if let Some(entry) = ledger.entries.get_mut(leak).filter(|entry| entry.grade == Some(Grade::Inevitable)) {
            entry.grade =
                bounds.as_mut().is_some_and(|bounds| bounds.can_put_off(leak, entry)).then_some(Grade::Deferrable);
        }
    }
}
