//! One part, from its net to violations that have been replayed.

use super::{Engine, Request};
use crate::analysis::evidence;
use crate::analysis::flow::{self, Listener};
use crate::budget::{Budget, Stop};
use crate::criteria::{Leak, Outcome, Question, Violation, replay::replay};
use crate::error::Result;
use crate::explicit::{self, Graph};
use crate::net::complement::Complemented;
use crate::net::{CellId, Classification, Net, Renaming};
use crate::policy::Part;
use crate::symbolic::{Encoding, Space, Tuning};
use crate::verify::evidence::Evidence;

#[derive(Default)]
pub(super) struct Decision {
    /// Its runs are those of the net that was decided.
    pub(super) outcome: Outcome,
    /// The most tokens in each cell that was given a complement.
    pub(super) bounds: Vec<u32>,
    /// If it was asked for.
    pub(super) evidence: Option<Result<Evidence, Stop>>,
    /// The net that was decided, if that is not the part's own.
    complemented: Option<Complemented>,
}

/// What is asked of one part.
pub(super) struct Task<'a> {
    pub(super) part: &'a Part,
    pub(super) request: &'a Request,
    /// The request's, fitted to this part.
    pub(super) options: &'a flow::Options,
    pub(super) budget: &'a Budget,
}

impl Task<'_> {
    pub(super) fn decide(&self, listener: Listener) -> Result<Decision> {
        let Self { part, request, options, budget } = *self;
        let tested = part.net.cells_to_complement();
        let bounds = match bounds(&part.net, &tested, request.engine, budget) {
            Ok(bounds) => bounds,
            Err(stop) => return undecided(&part.net, &tested, stop),
        };
        let bound = |cell| bounds[tested.partition_point(|&other| other < cell)];
        let complemented = (!tested.is_empty()).then(|| part.net.complemented(bound)).transpose()?;
        let net = complemented.as_ref().map_or(&part.net, |complemented| &complemented.net);
        let question = &part.question(&request.question);
        let outcome = match request.engine {
            Engine::Symbolic => flow::Check { net, question, options, budget }.decide(listener),
            Engine::Explicit => told(explicit::flow::check(net, question, budget), request, listener),
            Engine::Bdd => {
                told(crate::bdd::flow::check(net, question, request.wants_grades(), budget), request, listener)
            }
        };
        Ok(self.secure(Decision { outcome, bounds, evidence: None, complemented }))
    }

    /// The decision for a part that is like one whose `outcome` is known.
    pub(super) fn copy(&self, outcome: &Outcome, renaming: Renaming, listener: Listener) -> Decision {
        let outcome = told(outcome.renamed(renaming), self.request, listener);
        self.secure(Decision { outcome, ..Decision::default() })
    }

    /// Replays the witnesses, and makes the evidence.
    fn secure(&self, mut decision: Decision) -> Decision {
        let Self { part, request, options, budget } = *self;
        let net = decision.complemented.as_ref().map_or(&part.net, |complemented| &complemented.net);
        let question = &part.question(&request.question);
        keep_replayed(part, net, question, &mut decision.outcome);
        let check = flow::Check { net, question, options, budget };
        decision.evidence = request.evidence.then(|| evidence::collect(part, check, &mut decision.outcome));
        if decision.outcome.violations.is_empty() {
            decision.complemented = None;
        }
        decision
    }

    /// Grades a list that was made without.
    pub(super) fn grade(&self, decision: &mut Decision) {
        let Self { part, request, options, budget } = *self;
        let net = decision.complemented.as_ref().map_or(&part.net, |complemented| &complemented.net);
        flow::Check { net, question: &part.question(&request.question), options, budget }.grade(&mut decision.outcome);
    }
}

impl Decision {
    pub(super) fn stopped(stop: Stop) -> Self {
        Self { outcome: Outcome { stop: Some(stop), ..Outcome::default() }, ..Self::default() }
    }

    /// One violation for each criterion and ids, sorted by these, with runs of the part's own net.
    pub(super) fn violations(&mut self, part: &Part) -> Vec<Violation> {
        let mut violations = std::mem::take(&mut self.outcome.violations);
        // Of leaks that differ only in places with one id, the one with the worst grade stands for all.
        let key = |violation: &Violation| part.breach(&violation.leak).key();
        violations.sort_by_cached_key(|violation| (key(violation), violation.grade.is_none(), violation.grade));
        violations.dedup_by_key(|violation| key(violation));
        if let Some(complemented) = &self.complemented {
            for witness in violations.iter_mut().map(|violation| &mut violation.witness) {
                complemented.restore(&mut witness.run);
                complemented.restore(witness.alternative.as_deref_mut().unwrap_or_default());
            }
        }
        violations
    }
}

/// An outcome that came about without a listener, as it would have been with one.
fn told(mut outcome: Outcome, request: &Request, listener: Listener) -> Outcome {
    let stop = |(at, leak): (usize, &Leak)| listener(leak).err().map(|stop| (at, stop));
    if let Some((at, stop)) = outcome.violations.iter().map(|violation| &violation.leak).enumerate().find_map(stop) {
        outcome.violations.truncate(at + 1);
        outcome.stop = Some(stop);
    }
    outcome.violations.iter_mut().filter(|_| !request.wants_grades()).for_each(|violation| violation.grade = None);
    outcome
}

fn bounds(net: &Net, cells: &[CellId], engine: Engine, budget: &Budget) -> Result<Vec<u32>, Stop> {
    if cells.is_empty() {
        return Ok(Vec::new());
    }
    Ok(match engine {
        Engine::Symbolic => {
            let space =
                Space::explore(Encoding::new(net, Classification::Static), Tuning::default(), budget)?.bounded()?;
            let maxima = space.kernel.maxima(space.reachable);
            cells.iter().map(|&cell| maxima[space.encoding.cell(cell).index()]).collect()
        }
        Engine::Bdd => crate::bdd::bounds(net, cells, budget)?,
        Engine::Explicit => {
            let graph = Graph::explore(net, Classification::Static, budget)?;
            cells
                .iter()
                .map(|&cell| (0..graph.len()).map(|state| graph.tokens(state, cell)).fold(0, u32::max))
                .collect()
        }
    })
}

/// The bounds were not found. If that is because one of the `tested` cells has none, the net is refused.
fn undecided(net: &Net, tested: &[CellId], stop: Stop) -> Result<Decision> {
    let mut places = tested.iter().map(|&cell| &net.place_of(cell).element);
    match places.find(|place| matches!(&stop, Stop::Unbounded(growing) if *growing == place.id)) {
        Some(place) => Err(place.origin.error(format!(
            "the place '{}' is unbounded, so its inhibitor or reset arcs cannot be compiled into a complement place",
            place.display()
        ))),
        None => Ok(Decision::stopped(stop)),
    }
}

/// A witness that does not replay on `net` is a fault of the engine: it is withheld, and the result
/// is marked as incomplete.
pub(super) fn keep_replayed(part: &Part, net: &Net, question: &Question, outcome: &mut Outcome) {
    outcome.violations.retain(|violation| {
        let Err(cause) = replay(net, question.classification, &violation.leak, &violation.witness) else {
            return true;
        };
        let (rule, source, target, _) = part.breach(&violation.leak).key();
        let witness = format!("the witness of {rule} from '{source}' to '{target}'");
        outcome.stop = Some(Stop::Limit(format!("a fault in ifcert: {witness} does not replay ({cause})")));
        false
    });
}
