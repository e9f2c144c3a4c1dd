//! Making the evidence that `verify` checks, for the outcome of either engine.
//!
//! It works from the checker's own list of duties, so no slice of an engine has to be explained.
//! The cheapest argument comes first: the net's structure, then pools that never run dry, then the
//! lemmas and runs that the bounds have found, and only then fixpoints.

mod cone;
mod solver;
#[cfg(test)]
mod tests;

use super::flow::Check;
use crate::budget::Stop;
use crate::criteria::{Criterion, Leak, Node, Outcome, Proofs, Question, Violation, Witness};
use crate::net::{ActivityId, CellId, Id, ModeId, PlaceId, tokens_in};
use crate::policy::Part;
use crate::tuning;
use crate::verify::claim::{Claim, Goal, Stage};
use crate::verify::duties::Duty;
use crate::verify::evidence::{Cut, Evidence, FORMAT, Runs, Sample};
use crate::verify::lemmas::Lemmas;
use crate::verify::monitor::Structure;
use crate::verify::names::Numbering;
use crate::verify::pools::{self, Pools};
use crate::verify::{Fault, describe};
use solver::Solver;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// The evidence that `outcome`'s violations are all there are. It fails for an outcome that was
/// cut short. The net of `check` is the one that was decided: the part's, or its complemented form.
pub(crate) fn collect(part: &Part, check: Check, outcome: &mut Outcome) -> Result<Evidence, Stop> {
    if let Some(stop) = &outcome.stop {
        return Err(stop.clone());
    }
    check.budget.phase("collecting evidence");
    argue(part, check, &outcome.violations, outcome.proofs.take()).map_err(|fault| match fault {
        Fault::Stopped(stop) => stop,
        Fault::Refused(why) => {
            Stop::Limit(format!("the evidence contradicts the result ({why}); please report this model"))
        }
    })
}

fn argue(part: &Part, check: Check, violations: &[Violation], proofs: Option<Proofs>) -> Result<Evidence, Fault> {
    let (Check { net, question, budget, .. }, numbering) = (check, Numbering::default());
    let listed: Vec<_> = violations.iter().map(|violation| violation.leak).collect();
    let mut evidence = Evidence { format: FORMAT, ..Evidence::default() };
    let structure =
        |pools, lemmas| Structure::new((part, net, question.classification), (pools, lemmas), &numbering, budget);
    let mut known = structure(Pools::new(net, BTreeSet::new(), budget)?, Lemmas::default());
    let mut open = known.absences(question, &listed, &evidence.runs)?;
    let pools = if open.is_empty() { BTreeSet::new() } else { find_pools(&known)? };
    if !pools.is_empty() {
        evidence.pools = numbering.numbers(pools.iter().copied());
        known.pools = Pools::new(net, pools, budget)?;
        open = known.absences(question, &listed, &evidence.runs)?;
    }
    if !open.is_empty() {
        let lemmas = take_proofs(proofs.map_or_else(|| check.proofs(), Ok)?, check, &numbering, &mut evidence)?;
        known = structure(known.pools, lemmas);
        open = known.absences(question, &listed, &evidence.runs)?;
    }

    let (slice, runs) = (OnceCell::new(), std::mem::take(&mut evidence.runs));
    let mut prover = Prover { structure: &known, question, listed: &listed, slice: &slice, solver: None, runs };
    open.iter().try_for_each(|duty| prover.excuse(duty))?;
    violations.iter().try_for_each(|violation| prover.show_weak(violation))?;

    let mut duties = if open.is_empty() { open } else { known.absences(question, &listed, &prover.runs)? };
    duties.extend(known.weaknesses(&listed, &prover.runs)?);
    if !duties.is_empty() || !part.net.cells_to_complement().is_empty() {
        evidence.invariants = Some(prover.solver()?.invariants(&duties)?);
    }
    evidence.runs = prover.runs;
    Ok(Evidence { names: Some(numbering.names(net)), ..evidence })
}

/// Puts `proofs` into `evidence`, and gives the lemmas that the checker will get from them.
fn take_proofs(proofs: Proofs, check: Check, numbering: &Numbering, evidence: &mut Evidence) -> Result<Lemmas, Fault> {
    let Check { net, question, budget, .. } = check;
    let decides =
        |source: ActivityId| net.activities[source].modes.iter().any(|&m| !net.transition_of(m).guard.is_empty());
    let mut observers = BTreeSet::new();
    for (source, run) in proofs.without_source {
        let observer = run.last().map(|&mode| net.activity_of(mode));
        observers.extend(observer.filter(|_| decides(source) && question.asks(Criterion::WeakCond)));
        let witness = Witness { run, ..Witness::default() };
        evidence.runs.without_source.push(Sample::new((numbering.number(source), 0), witness, numbering));
    }
    for (source, place, witness) in proofs.other_robbers {
        let about = (numbering.number(source), numbering.number(place));
        evidence.runs.other_robbers.push(Sample::new(about, witness, numbering));
    }
    let observers = Vec::from_iter(observers);
    let lemmas = Lemmas::new(net, &proofs.separations, &observers, budget)?;
    evidence.separations = proofs.separations.iter().map(|separation| Cut::new(separation, numbering)).collect();
    evidence.steady = numbering.numbers(observers.into_iter().filter(|_| !lemmas.never_stranded.is_empty()));
    Ok(lemmas)
}

/// Cells that several clients compete for, and that never run dry.
fn find_pools(structure: &Structure) -> Result<BTreeSet<CellId>, Stop> {
    let Structure { net, takers, budget, .. } = structure;
    let drained = |cell: CellId| takers[cell].iter().any(|&mode| net.modes[mode].delta(cell) < 0);
    let contested = |&cell: &CellId| tokens_in(&net.initial[0], cell) > 1 && takers[cell].len() > 1 && drained(cell);
    let mut candidates: Vec<_> = net.cells.ids().filter(contested).collect();
    // One client alone gains nothing by the lemma, and listing its states costs more than a fixpoint.
    let clients = pools::clients(net, &candidates.iter().copied().collect());
    candidates
        .retain(|&cell| takers[cell].iter().any(|mode| clients[mode.index()] != clients[takers[cell][0].index()]));
    let are_pools = |cells: &BTreeSet<CellId>| match Pools::new(net, cells.clone(), budget) {
        Err(Fault::Stopped(stop)) => Err(stop),
        result => Ok(result.is_ok()),
    };
    let all = candidates.iter().copied().collect();
    if are_pools(&all)? {
        return Ok(all);
    }
    candidates.sort_by_key(|&cell| std::cmp::Reverse(takers[cell].len()));
    let mut pools = BTreeSet::new();
    for cell in candidates.into_iter().take(tuning::POOLS_TRIED) {
        pools.insert(cell);
        if !are_pools(&pools)? {
            pools.remove(&cell);
        }
    }
    Ok(pools)
}

fn is_weak(leak: &Leak) -> bool {
    leak.criterion != leak.criterion.strong()
}

/// Finds the runs of the evidence.
struct Prover<'a> {
    structure: &'a Structure<'a>,
    question: &'a Question,
    listed: &'a [Leak],
    /// The solver and the net that it works on are made when first needed.
    slice: &'a OnceCell<cone::Slice>,
    solver: Option<Solver<'a>>,
    runs: Runs,
}

impl<'a> Prover<'a> {
    fn solver(&mut self) -> Result<&mut Solver<'a>, Fault> {
        if let Some(solver) = self.solver.take() {
            return Ok(self.solver.insert(solver));
        }
        // Showing that a listed violation is weak takes the same part of the net as ruling it out would.
        let strong: Vec<_> = self.listed.iter().copied().filter(|leak| !is_weak(leak)).collect();
        let runs = if strong.len() < self.listed.len() { &Runs::default() } else { &self.runs };
        let slice = cone::Slice::new(self.structure, &self.structure.absences(self.question, &strong, runs)?)?;
        Ok(self.solver.insert(Solver::new(self.structure, self.slice.get_or_init(|| slice))?))
    }

    /// A run of `claim` that reaches `goal`, if there is one.
    fn search(&mut self, claim: &Claim, goal: Goal) -> Result<Option<Witness>, Fault> {
        if self.structure.open_goals(claim, |other| other == goal)?.is_empty() {
            return Ok(None);
        }
        Ok(self.solver()?.witness(claim, goal)?)
    }

    /// Adds runs by which the weak violations that `duty` leaves open are only strong.
    fn excuse(&mut self, duty: &Duty) -> Result<(), Fault> {
        let (Claim::Secret(source) | Claim::Decision { source, .. }) = duty.claim else { return Ok(()) };
        let mut unexcused: Vec<_> =
            duty.goals.iter().filter(|(_, leak)| is_weak(leak)).map(|(&goal, _)| goal).collect();
        // No run shows that a stranding is impossible.
        unexcused.retain(|goal| !matches!(goal, Goal::Seen(Stage::Displaced(Some(_)), _)));
        if unexcused.is_empty() {
            return Ok(());
        }
        // What the source cannot bring about needs no excuse.
        for goal in self.solver()?.reached(&duty.claim, unexcused)? {
            let found = match goal {
                Goal::Seen(Stage::Robbed(place, victim), observer) => {
                    self.search(&Claim::OtherRobber { source, observer, place, victim }, goal)?
                }
                Goal::Seen(_, observer) => self.search(&Claim::Without(source), Goal::Fires(observer))?,
                _ => None,
            };
            found.into_iter().for_each(|witness| self.keep_excuse(source, goal, witness));
        }
        Ok(())
    }

    fn keep_excuse(&mut self, source: ActivityId, goal: Goal, witness: Witness) {
        match goal {
            Goal::Seen(Stage::Robbed(place, _), _) => {
                self.runs.other_robbers.push(self.sample(source, self.structure.numbering.number(place), witness));
            }
            _ => self.runs.without_source.push(self.sample(source, 0, Witness { chain: Vec::new(), ..witness })),
        }
    }

    fn sample(&self, source: ActivityId, at: u32, witness: Witness) -> Sample {
        Sample::new((self.structure.numbering.number(source), at), witness, self.structure.numbering)
    }

    /// Adds the robbing that makes `violation` weak, where it takes one.
    fn show_weak(&mut self, violation: &Violation) -> Result<(), Fault> {
        let leak = violation.leak;
        let (Some(source), Node::Activity(observer)) = (leak.origin(), leak.target) else { return Ok(()) };
        let missing = || Fault::Refused(format!("{} is not weak", describe(self.structure.part, &leak)));
        match (leak.criterion, leak.source, leak.via) {
            (Criterion::WeakUsage, _, Some(Node::Place(place))) => {
                let missing = missing();
                let witness = self.sole_robbing(source, place, observer, &violation.witness)?.ok_or(missing)?;
                self.runs.sole_robbers.push(self.sample(source, self.structure.numbering.number(place), witness));
            }
            (Criterion::WeakCond, Node::Colour(colour), _) => {
                let missing = missing();
                if self.search(&Claim::Without(source), Goal::Fires(observer))?.is_some() {
                    let claim = Claim::Decision { source, colour, spared: vec![observer] };
                    let witness = self.search(&claim, Goal::Seen(Stage::Displaced(Some(observer)), observer))?;
                    let at = self.structure.numbering.number(colour);
                    self.runs.strandings.push(self.sample(source, at, witness.ok_or(missing)?));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A robbing by `source` of a mode that has no other robber. The `known` one is tried first.
    fn sole_robbing(
        &mut self,
        source: ActivityId,
        place: PlaceId,
        observer: ActivityId,
        known: &Witness,
    ) -> Result<Option<Witness>, Fault> {
        let net = self.structure.net;
        let first = known.victim();
        let takes_there =
            |&mode: &ModeId| net.modes[mode].takes.iter().any(|&(cell, _)| net.cells[cell].place == place);
        for victim in first.into_iter().chain(net.modes.ids().filter(takes_there).filter(|&mode| Some(mode) != first)) {
            let goal = Goal::Seen(Stage::Robbed(place, victim), observer);
            if self.search(&Claim::OtherRobber { source, observer, place, victim }, goal)?.is_none() {
                let witness = if Some(victim) == first {
                    Some(known.clone())
                } else {
                    self.search(&Claim::Secret(source), goal)?
                };
                if witness.is_some() {
                    return Ok(witness);
                }
            }
        }
        Ok(None)
    }
}
