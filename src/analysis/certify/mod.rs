//! Certifying a labelled model: each part goes to an engine, and each witness that comes back is
//! replayed on the plain net before anyone sees it.

mod behaviour;
mod decide;
mod notes;

use super::flow;
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Question, Violation};
use crate::error::{Origin, Result};
use crate::net::{Classification, Element, Net, Note, NoteKind};
use crate::policy::{Kind, Labelled, Part, Waiver};
use crate::verify::evidence::Evidence;
use decide::Decision;
use num_bigint::BigUint;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Engine {
    /// Fixpoints on sets of states
    #[default]
    Symbolic,
    /// State by state: the baseline, for small models
    Explicit,
}

pub(crate) struct Request {
    pub(crate) question: Question,
    pub(crate) engine: Engine,
    pub(crate) options: flow::Options,
    pub(crate) evidence: bool,
}

impl Request {
    /// No `criteria` means all.
    pub(crate) fn new(criteria: &[Criterion], classification: Classification, engine: Engine) -> Self {
        let mut question = Question::all(classification);
        question.criteria.retain(|criterion| criteria.is_empty() || criteria.contains(criterion));
        Self { question, engine, options: flow::Options::default(), evidence: false }
    }
}

/// The result for a model and its policy.
pub(crate) struct Certified<'a> {
    pub(crate) labelled: &'a Labelled,
    pub(crate) request: &'a Request,
    pub(crate) parts: Vec<Decided<'a>>,
    /// By id.
    pub(crate) downgraders: BTreeMap<String, Element>,
    /// Beyond the model's own.
    pub(crate) notes: Vec<Note>,
}

/// The result for one part.
pub(crate) struct Decided<'a> {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) demand: String,
    pub(crate) states: Option<BigUint>,
    pub(crate) stop: Option<Stop>,
    /// The most diagram nodes that one query held.
    pub(crate) nodes: usize,
    /// The most tokens in each cell that was given a complement.
    pub(crate) bounds: Vec<u32>,
    pub(crate) evidence: Option<Evidence>,
    /// Only a part with violations keeps its net.
    part: Option<Part>,
    violations: Vec<(Violation, Option<&'a Waiver>)>,
}

/// A violation whose witness has been replayed.
#[derive(Clone, Copy)]
pub(crate) struct Shown<'a> {
    pub(crate) part: &'a Part,
    pub(crate) violation: &'a Violation,
    pub(crate) waiver: Option<&'a Waiver>,
}

impl Decided<'_> {
    /// Sorted by criterion and ids.
    pub(crate) fn violations(&self) -> impl Iterator<Item = Shown<'_>> + Clone {
        let of =
            |part| self.violations.iter().map(move |(violation, waiver)| Shown { part, violation, waiver: *waiver });
        self.part.iter().flat_map(of)
    }

    pub(crate) fn violated(&self) -> bool {
        self.violations.iter().any(|(_, waiver)| waiver.is_none())
    }
}

impl Certified<'_> {
    pub(crate) fn violations(&self) -> impl Iterator<Item = Shown<'_>> + Clone {
        self.parts.iter().flat_map(Decided::violations)
    }

    pub(crate) fn stop(&self) -> Option<&Stop> {
        self.parts.iter().find_map(|part| part.stop.as_ref())
    }
}

pub(crate) fn certify<'a>(labelled: &'a Labelled, request: &'a Request, budget: &Budget) -> Result<Certified<'a>> {
    let notes = labelled.notes.clone();
    let mut certified = Certified { labelled, request, parts: Vec::new(), downgraders: BTreeMap::new(), notes };
    let several = labelled.parts().len() > 1;
    let mut first_of_flows = true;
    for part in labelled.parts() {
        let part = part?;
        if part.kind == Kind::Labels {
            require_labels(&part.net)?;
        }
        if several {
            budget.phase(&part.name);
        }
        let decision = decide::decide(&part, request, budget)?;
        if part.monitor.is_none() {
            let remarks =
                notes::Remarks { part: &part, question: &request.question, outcome: &decision.outcome, several };
            certified.notes.extend(remarks.all(std::mem::take(&mut first_of_flows)));
        }
        certified.downgraders.extend(part.downgraders().map(|element| (element.id.clone(), element.clone())));
        if let (Some(Err(stop)), None) = (&decision.evidence, &decision.outcome.stop) {
            let text = format!("there is no evidence for '{}', since {stop}", part.name);
            certified.notes.push(Note {
                kind: NoteKind::Warning,
                code: "no-evidence",
                text,
                origin: Origin::default(),
            });
        }
        certified.parts.push(decided(labelled, part, decision));
    }
    certified.notes.extend(idle_waivers(&certified));
    let mut seen = FxHashSet::default();
    certified.notes.retain(|note| seen.insert((note.text.clone(), note.origin.clone())));
    Ok(certified)
}

fn require_labels(net: &Net) -> Result<()> {
    let labelled = net.colours.iter().any(|colour| colour.label.is_some())
        || net.subjects.iter().any(|subject| subject.clearance.is_some())
        || net.transitions.iter().any(|transition| transition.label.is_some());
    if labelled {
        return Ok(());
    }
    let file = net.files.first().map_or(&net.name, |file| &file.path);
    Err(Origin { file: file.as_str().into(), line: 0 }.error(
        "nothing is labelled High, Low or Downgrade, so there is nothing to certify; \
         give a policy with --policy (`ifcert policy init MODEL` writes one to start from)",
    ))
}

fn decided(labelled: &Labelled, part: Part, decision: Decision) -> Decided<'_> {
    let Decision { outcome, bounds, evidence } = decision;
    let with_waiver = |violation: Violation| {
        let waiver = labelled.policy.waiver(&part.name, &part.breach(&violation.leak));
        (violation, waiver)
    };
    let violations: Vec<_> = outcome.violations.into_iter().map(with_waiver).collect();
    Decided {
        name: part.name.clone(),
        kind: part.kind,
        demand: part.demand.clone(),
        states: outcome.states.filter(|_| part.monitor.is_none()),
        stop: outcome.stop,
        nodes: outcome.nodes,
        bounds,
        evidence: evidence.and_then(Result::ok),
        part: (!violations.is_empty()).then_some(part),
        violations,
    }
}

fn idle_waivers(certified: &Certified) -> Vec<Note> {
    let covers =
        |waiver: &Waiver, shown: Shown| waiver.covers(&shown.part.name, &shown.part.breach(&shown.violation.leak));
    let waivers = certified.labelled.policy.waivers.iter();
    let idle = waivers.filter(|waiver| !certified.violations().any(|shown| covers(waiver, shown)));
    let note = |waiver: &Waiver| Note {
        kind: NoteKind::Warning,
        code: "unused-waiver",
        text: format!("the waiver \"{}\" matches no violation that was found", waiver.reason),
        origin: waiver.origin.clone(),
    };
    idle.map(note).collect()
}

#[cfg(test)]
mod tests;
