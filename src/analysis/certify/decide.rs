//! One part, from its net to violations that have been replayed.

use super::{Engine, Request};
use crate::analysis::{evidence, flow};
use crate::budget::{Budget, Stop};
use crate::criteria::{Outcome, Question, Violation, replay::replay};
use crate::error::Result;
use crate::explicit::{self, Graph};
use crate::net::{CellId, Classification, Net};
use crate::policy::Part;
use crate::symbolic::{Encoding, Space, Tuning};
use crate::verify::evidence::Evidence;

#[derive(Default)]
pub(super) struct Decision {
    /// It has one violation for each criterion and ids, sorted by these, with runs of the part's own net.
    pub(super) outcome: Outcome,
    /// The most tokens in each cell that was given a complement.
    pub(super) bounds: Vec<u32>,
    /// If it was asked for.
    pub(super) evidence: Option<Result<Evidence, Stop>>,
}

pub(super) fn decide(part: &Part, request: &Request, budget: &Budget) -> Result<Decision> {
    let tested = part.net.cells_to_complement();
    let bounds = match bounds(&part.net, &tested, request.engine, budget) {
        Ok(bounds) => bounds,
        Err(stop) => return undecided(&part.net, &tested, stop),
    };
    let bound = |cell| bounds[tested.partition_point(|&other| other < cell)];
    let complemented = (!tested.is_empty()).then(|| part.net.complemented(bound)).transpose()?;
    let net = complemented.as_ref().map_or(&part.net, |complemented| &complemented.net);
    let question = part.question(&request.question);
    let mut outcome = match request.engine {
        Engine::Symbolic => flow::check(net, &question, &request.options, budget),
        Engine::Explicit => explicit::flow::check(net, &question, budget),
    };
    keep_replayed(part, net, &question, &mut outcome);
    let evidence = request.evidence.then(|| evidence::collect(part, net, &question, &outcome, budget));
    // Of leaks that differ only in places with one id, the one with the worst grade stands for all.
    let key = |violation: &Violation| part.breach(&violation.leak).key();
    outcome.violations.sort_by_key(|violation| (key(violation), violation.grade.is_none(), violation.grade));
    outcome.violations.dedup_by_key(|violation| key(violation));
    if let Some(complemented) = &complemented {
        for witness in outcome.violations.iter_mut().map(|violation| &mut violation.witness) {
            complemented.restore(&mut witness.run);
            complemented.restore(witness.alternative.as_deref_mut().unwrap_or_default());
        }
    }
    Ok(Decision { outcome, bounds, evidence })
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
        None => Ok(Decision { outcome: Outcome { stop: Some(stop), ..Outcome::default() }, ..Decision::default() }),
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
