//! All parts of a policy: side by side on the threads, and like tenants once.
//!
//! Every part's list and evidence come before any part's grades, so that a limit cuts the grades first.

use super::decide::{Decision, Task};
use super::{Engine, Request};
use crate::analysis::flow::{Optimisation, Options};
use crate::analysis::parallel::{in_parallel, threads};
use crate::budget::{Budget, Stop, VIOLATED};
use crate::criteria::Leak;
use crate::error::{Error, Result};
use crate::net::Likeness;
use crate::policy::{Kind, Labelled, Part};
use std::sync::Once;

pub(super) struct Solved {
    /// Only a part with violations keeps its net.
    pub(super) part: Option<Part>,
    pub(super) decision: Decision,
    /// The position of the earlier part that it is like.
    like: Option<usize>,
}

struct Solver<'a> {
    labelled: &'a Labelled,
    request: &'a Request,
    options: Options,
    budget: &'a Budget,
    announced: Once,
}

/// `seen` is given each part with its decision, in order, while the net is still there.
pub(super) fn solve(
    labelled: &Labelled,
    request: &Request,
    budget: &Budget,
    mut seen: impl FnMut(&Part, &Decision),
) -> Result<Vec<Solved>> {
    let (mut parts, jobs) = (labelled.parts(), request.options.jobs);
    let several = parts.len() > 1;
    let grades_wait = request.wants_grades() && request.engine == Engine::Symbolic && (several || request.evidence);
    let options = Options {
        jobs: if parts.len() >= threads(jobs) && !request.first { 1 } else { jobs },
        no_grades: grades_wait || !request.wants_grades(),
        proofs: request.evidence,
        ..request.options.clone()
    };
    let solver = Solver { labelled, request, options, budget, announced: Once::new() };
    let (mut solved, mut models) = (Vec::new(), Vec::new());
    while parts.len() > 0 {
        // There may be hundreds of nets, so only a few are held at a time.
        let batch =
            parts.by_ref().take(if request.first { 1 } else { 4 * threads(jobs) }).collect::<Result<Vec<_>>>()?;
        batch.iter().filter(|part| part.kind == Kind::Labels).try_for_each(|part| part.require_labels())?;
        if several {
            budget.phase(&batch[0].name);
        }
        let start = solved.len();
        solver.batch(&batch, &mut solved, &mut models)?;
        for (part, solved) in batch.into_iter().zip(&mut solved[start..]) {
            seen(&part, &solved.decision);
            solved.part = Some(part).filter(|_| !solved.decision.outcome.violations.is_empty());
        }
    }
    if grades_wait {
        solver.grade(&mut solved).map_err(Error::stopped)?;
    }
    Ok(solved)
}

impl Solver<'_> {
    fn task<'a>(&'a self, part: &'a Part) -> Task<'a> {
        Task { part, request: self.request, options: &self.options, budget: self.budget }
    }

    fn hear(&self, part: &Part, leak: &Leak) -> Result<(), Stop> {
        if self.labelled.policy.waiver(&part.name, &part.breach(leak)).is_some() {
            return Ok(());
        }
        self.announced.call_once(|| self.budget.phase(VIOLATED));
        if self.request.first { Err(Stop::First) } else { Ok(()) }
    }

    /// Adds `batch` to `solved`. `models` are the parts that later ones may be like, with their positions.
    fn batch(&self, batch: &[Part], solved: &mut Vec<Solved>, models: &mut Vec<(Likeness, usize)>) -> Result<()> {
        let (start, jobs) = (solved.len(), self.request.options.jobs);
        if self.request.first && self.announced.is_completed() {
            solved.extend(batch.iter().map(|_| Solved {
                part: None,
                decision: Decision::stopped(Stop::First),
                like: None,
            }));
            return Ok(());
        }
        let shares = self.options.uses(Optimisation::Symmetry) && self.request.engine == Engine::Symbolic;
        let likeness = |part: &Part| (shares && part.kind == Kind::Tenants).then(|| Likeness::of(&part.net)).flatten();
        let (mut originals, mut copies) = (Vec::new(), Vec::new());
        for (at, own) in in_parallel(batch, jobs, likeness).map_err(Error::stopped)?.into_iter().enumerate() {
            let model = own.as_ref().and_then(|own| models.iter().position(|(model, _)| model.renaming(own).is_some()));
            solved.push(Solved { part: None, decision: Decision::default(), like: model.map(|model| models[model].1) });
            match (model, own) {
                (Some(model), Some(own)) => copies.push((at, model, own)),
                (_, own) => {
                    models.extend(own.map(|own| (own, start + at)));
                    originals.push(at);
                }
            }
        }
        let decide = |&at: &usize| self.task(&batch[at]).decide(&|leak| self.hear(&batch[at], leak));
        for (at, decision) in originals.iter().zip(in_parallel(&originals, jobs, decide).map_err(Error::stopped)?) {
            solved[start + at].decision = decision?;
        }
        let copy = |(at, model, own): &(usize, usize, Likeness)| {
            let (part, (model, position)) = (&batch[*at], &models[*model]);
            let outcome = &solved[*position].decision.outcome;
            model.renaming(own).map(|renaming| self.task(part).copy(outcome, renaming, &|leak| self.hear(part, leak)))
        };
        for ((at, ..), decision) in copies.iter().zip(in_parallel(&copies, jobs, copy).map_err(Error::stopped)?) {
            let fault = || Decision::stopped(Stop::Limit("a fault in ifcert: like parts differ".to_owned()));
            solved[start + at].decision = decision.unwrap_or_else(fault);
        }
        Ok(())
    }

    fn grade(&self, solved: &mut [Solved]) -> Result<(), Stop> {
        let originals = solved.iter_mut().filter(|one| one.like.is_none() && one.decision.outcome.stop.is_none());
        let grade =
            |Solved { part, decision, .. }: &mut Solved| part.iter().for_each(|part| self.task(part).grade(decision));
        in_parallel(originals, self.request.options.jobs, grade)?;
        for at in 0..solved.len() {
            let (earlier, later) = solved.split_at_mut(at);
            let own = &mut later[0].decision.outcome;
            let Some(model) = later[0].like.map(|like| &earlier[like].decision.outcome) else { continue };
            // A copy lists its violations in the order of its model's, unless it has withheld one.
            if own.violations.len() == model.violations.len() {
                own.violations.iter_mut().zip(&model.violations).for_each(|(own, model)| own.grade = model.grade);
            }
        }
        Ok(())
    }
}
