//! Making the evidence that `verify` checks, for the outcome of either engine.
//!
//! It works from the checker's own list of duties, not from what the engine did, so no slice or
//! reduction of an engine has to be explained. The cheapest argument comes first: the net's
//! structure, then pools that never run dry, then runs found by guessing, and only then fixpoints.

mod cone;
mod planner;
mod solver;
#[cfg(test)]
mod tests;

use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Leak, Node, Outcome, Question, Violation, Witness};
use crate::net::{ActivityId, CellId, Id, ModeId, Net, PlaceId, tokens_in};
use crate::policy::Part;
use crate::verify::claim::{Claim, Goal, Stage};
use crate::verify::duties::{Duty, origin};
use crate::verify::evidence::{Evidence, FORMAT, Runs, Sample};
use crate::verify::monitor::{Structure, Widths, goals};
use crate::verify::pools::{self, Pools};
use crate::verify::{Fault, describe};
use planner::Planner;
use solver::Solver;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// How many cells are tried as pools one by one, if they are not pools all together.
const POOLS_TRIED: usize = 16;

/// The evidence that `outcome`'s violations are all there are. It fails for an outcome that was
/// cut short. `net` is the one that was decided: the part's, or its complemented form.
pub(crate) fn collect(
    part: &Part,
    net: &Net,
    question: &Question,
    outcome: &Outcome,
    budget: &Budget,
) -> Result<Evidence, Stop> {
    if let Some(stop) = &outcome.stop {
        return Err(stop.clone());
    }
    budget.phase("collecting evidence");
    argue(part, net, question, &outcome.violations, budget).map_err(|fault| match fault {
        Fault::Stopped(stop) => stop,
        Fault::Refused(why) => {
            Stop::Limit(format!("the evidence contradicts the result ({why}); please report this model"))
        }
    })
}

fn argue(
    part: &Part,
    net: &Net,
    question: &Question,
    violations: &[Violation],
    budget: &Budget,
) -> Result<Evidence, Fault> {
    let listed: Vec<_> = violations.iter().map(|violation| violation.leak).collect();
    let mut pools = BTreeSet::new();
    let mut structure =
        Structure::new(part, net, question.classification, Pools::new(net, pools.clone(), budget)?, budget);
    let mut open = structure.absences(question, &listed, &Runs::default())?;
    if !open.is_empty() {
        pools = find_pools(&structure)?;
    }
    if !pools.is_empty() {
        structure.pools = Pools::new(net, pools.clone(), budget)?;
        open = structure.absences(question, &listed, &Runs::default())?;
    }

    let slice = OnceCell::new();
    let planner = Planner::new(&structure);
    let mut prover =
        Prover { structure: &structure, question, slice: &slice, solver: None, planner, runs: Runs::default() };
    open.into_iter().try_for_each(|duty| prover.excuse(duty))?;
    violations.iter().try_for_each(|violation| prover.show_weak(violation))?;

    let mut duties = structure.absences(question, &listed, &prover.runs)?;
    duties.extend(structure.weaknesses(&listed, &prover.runs)?);
    let settled = duties.is_empty() && part.net.cells_to_complement().is_empty();
    let invariants = if settled { None } else { Some(prover.solver()?.invariants(&duties)?) };
    Ok(Evidence { format: FORMAT, pools: pools.iter().map(|cell| cell.0).collect(), runs: prover.runs, invariants })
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
    for cell in candidates.into_iter().take(POOLS_TRIED) {
        pools.insert(cell);
        if !are_pools(&pools)? {
            pools.remove(&cell);
        }
    }
    Ok(pools)
}

fn sample(source: ActivityId, at: u32, witness: Witness) -> Sample {
    let numbers = |run: Vec<ModeId>| run.into_iter().map(|mode| mode.0).collect();
    let Witness { initial, run, chain, alternative, alternative_chain } = witness;
    Sample {
        source: source.0,
        at,
        initial,
        run: numbers(run),
        chain,
        alternative: alternative.map(numbers),
        alternative_chain,
    }
}

fn is_weak(leak: &Leak) -> bool {
    leak.criterion != leak.criterion.strong()
}

/// Finds the runs of the evidence.
struct Prover<'a> {
    structure: &'a Structure<'a>,
    question: &'a Question,
    /// The solver and the net that it works on are made when first needed.
    slice: &'a OnceCell<cone::Slice>,
    solver: Option<Solver<'a>>,
    planner: Planner<'a>,
    runs: Runs,
}

impl<'a> Prover<'a> {
    fn solver(&mut self) -> Result<&mut Solver<'a>, Stop> {
        if let Some(solver) = self.solver.take() {
            return Ok(self.solver.insert(solver));
        }
        let slice = cone::Slice::new(self.structure, self.question)?;
        Ok(self.solver.insert(Solver::new(self.structure, self.slice.get_or_init(|| slice))?))
    }

    /// A run of `claim` that reaches `goal`, if there is one.
    fn search(&mut self, claim: &Claim, goal: Goal) -> Result<Option<Witness>, Stop> {
        if !goals(&self.structure.monitor(claim, &Widths::new())?).contains(&goal) {
            return Ok(None);
        }
        self.solver()?.witness(claim, goal)
    }

    /// Adds runs by which the weak violations that `duty` leaves open are only strong.
    fn excuse(&mut self, duty: Duty) -> Result<(), Stop> {
        let (Claim::Secret(source) | Claim::Decision { source, .. }) = duty.claim else { return Ok(()) };
        let weak: Vec<_> = duty.goals.iter().filter(|(_, leak)| is_weak(leak)).map(|(&goal, _)| goal).collect();
        if weak.is_empty() {
            return Ok(());
        }
        let chains = planner::Chains::new(self.structure.monitor(&duty.claim, &Widths::new())?, duty.claim.root());
        let mut unexcused = Vec::new();
        for goal in weak {
            self.structure.budget.check()?;
            let guess = match goal {
                Goal::Seen(Stage::Robbed(..), _) => {
                    chains.robbed(goal).and_then(|chain| self.planner.other_robber(source, &chain))
                }
                Goal::Seen(_, observer) => self.planner.without(source, observer),
                _ => None,
            };
            match guess {
                Some(witness) => self.keep_excuse(source, goal, witness),
                None => unexcused.push(goal),
            }
        }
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
            Goal::Seen(Stage::Robbed(place, _), _) => self.runs.other_robbers.push(sample(source, place.0, witness)),
            _ => self.runs.without_source.push(sample(source, 0, Witness { chain: Vec::new(), ..witness })),
        }
    }

    /// Adds the robbing that makes `violation` weak, where it takes one.
    fn show_weak(&mut self, violation: &Violation) -> Result<(), Fault> {
        let leak = violation.leak;
        let (Some(source), Node::Activity(observer)) = (origin(&leak), leak.target) else { return Ok(()) };
        let missing = || Fault::Refused(format!("{} is not weak", describe(self.structure.part, &leak)));
        match (leak.criterion, leak.source, leak.via) {
            (Criterion::WeakUsage, _, Some(Node::Place(place))) => {
                let missing = missing();
                let witness = self.sole_robbing(source, place, observer, &violation.witness)?.ok_or(missing)?;
                self.runs.sole_robbers.push(sample(source, place.0, witness));
            }
            (Criterion::WeakCond, Node::Colour(colour), _) => {
                let missing = missing();
                if self.planner.without(source, observer).is_some()
                    || self.search(&Claim::Without(source), Goal::Fires(observer))?.is_some()
                {
                    let claim = Claim::Decision { source, colour, spared: vec![observer] };
                    let witness = self.search(&claim, Goal::Seen(Stage::Displaced(Some(observer)), observer))?;
                    self.runs.strandings.push(sample(source, colour.0, witness.ok_or(missing)?));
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
    ) -> Result<Option<Witness>, Stop> {
        let net = self.structure.net;
        let first =
            known.alternative.as_ref().zip(known.alternative_chain.first()).map(|(run, &position)| run[position]);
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
