//! Certifying a labelled model: each part goes to an engine, and each witness that comes back is
//! replayed on the plain net before anyone sees it.

mod behaviour;
mod decide;
mod notes;
mod parts;

use super::flow;
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Outcome, Question, Statistics, Violation};
use crate::error::{Origin, Result};
use crate::net::{Classification, Element, Note, NoteKind};
use crate::policy::{Kind, Labelled, Part, Waiver};
use crate::verify::evidence::Evidence;
use crate::verify::{Fault, Renewed};
use decide::{Decision, Task};
use num_bigint::BigUint;
use parts::Solved;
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
    /// Textbook fixpoints on binary decision diagrams: the reference for the method
    Bdd,
}

pub(crate) struct Request {
    pub(crate) question: Question,
    pub(crate) engine: Engine,
    pub(crate) options: flow::Options,
    pub(crate) evidence: bool,
    /// Stop at the first violation that is not waived.
    pub(crate) first: bool,
    pub(crate) grades: bool,
}

impl Request {
    /// No `criteria` means all.
    pub(crate) fn new(criteria: &[Criterion], classification: Classification, engine: Engine) -> Self {
        let mut question = Question::all(classification);
        question.criteria.retain(|criterion| criteria.is_empty() || criteria.contains(criterion));
        Self { question, engine, options: flow::Options::default(), evidence: false, first: false, grades: true }
    }

    pub(crate) fn wants_grades(&self) -> bool {
        self.grades && !self.first
    }
}

/// The result for a model and its policy.
pub(crate) struct Certified<'a> {
    pub(crate) labelled: &'a Labelled,
    pub(crate) request: &'a Request,
    pub(crate) parts: Vec<Decided<'a>>,
    /// By id.
    pub(crate) downgraders: BTreeMap<String, Element>,
    /// By id: whether an element is secret in some labelling, and whether it observes in some.
    pub(crate) sides: BTreeMap<String, [bool; 2]>,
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
    statistics: Statistics,
    /// The most tokens in each cell that was given a complement.
    pub(crate) bounds: Vec<u32>,
    pub(crate) evidence: Option<Evidence>,
    /// Only a part with violations keeps its net.
    part: Option<Part>,
    violations: Vec<(Violation, Option<&'a Waiver>)>,
}

#[derive(serde::Serialize)]
pub(crate) struct Totals {
    /// The most diagram nodes that one query held.
    pub(crate) nodes: usize,
    #[serde(flatten)]
    pub(crate) phases: Statistics,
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
}

impl Certified<'_> {
    pub(crate) fn violations(&self) -> impl Iterator<Item = Shown<'_>> + Clone {
        self.parts.iter().flat_map(Decided::violations)
    }

    pub(crate) fn stop(&self) -> Option<&Stop> {
        self.parts.iter().find_map(|part| part.stop.as_ref())
    }

    /// The work of all parts together.
    pub(crate) fn statistics(&self) -> Totals {
        let mut phases = Statistics::default();
        self.parts.iter().for_each(|part| phases += part.statistics);
        Totals { nodes: self.parts.iter().map(|part| part.nodes).max().unwrap_or(0), phases }
    }
}

pub(crate) fn certify<'a>(labelled: &'a Labelled, request: &'a Request, budget: &Budget) -> Result<Certified<'a>> {
    labelled.admits(request.question.classification)?;
    let notes = labelled.notes.clone();
    let (parts, downgraders, sides) = Default::default();
    let mut certified = Certified { labelled, request, parts, downgraders, sides, notes };
    let several = labelled.parts().len() > 1;
    let (mut first_of_flows, mut heads) = (true, Vec::new());
    let solved = parts::solve(labelled, request, budget, |part, Decision { outcome, evidence, .. }| {
        // A part that `--first` has passed over was not looked at.
        if part.monitor.is_none() && (first_of_flows || outcome.stop != Some(Stop::First)) {
            let remarks = notes::Remarks { part, question: &request.question, outcome, several };
            certified.notes.extend(remarks.all(std::mem::take(&mut first_of_flows)));
        }
        certified.downgraders.extend(part.downgraders().map(|element| (element.id.clone(), element.clone())));
        for (side, element) in part.sides() {
            certified.sides.entry(element.id.clone()).or_default()[side] = true;
        }
        if let (Some(Err(stop)), None) = (evidence, &outcome.stop) {
            certified
                .notes
                .push(warning("no-evidence", format!("there is no evidence for '{}', since {stop}", part.name)));
        }
        heads.push((part.name.clone(), part.kind, part.demand.clone(), part.monitor.is_some()));
    })?;
    for ((name, kind, demand, is_monitored), Solved { part, mut decision, .. }) in heads.into_iter().zip(solved) {
        let waiver = |part: &Part, violation: &Violation| labelled.policy.waiver(&name, &part.breach(&violation.leak));
        let mut violations = Vec::new();
        if let Some(part) = &part {
            violations.extend(
                decision.violations(part).into_iter().map(|one| (waiver(part, &one), one)).map(|(w, one)| (one, w)),
            );
        }
        let Decision { outcome: Outcome { states, stop, ungraded, nodes, statistics, .. }, bounds, evidence, .. } =
            decision;
        certified
            .notes
            .extend(ungraded.map(|stop| warning("ungraded", format!("some grades are missing, since {stop}"))));
        let (states, evidence) = (states.filter(|_| !is_monitored), evidence.and_then(Result::ok));
        certified.parts.push(Decided {
            name,
            kind,
            demand,
            states,
            stop,
            nodes,
            statistics,
            bounds,
            evidence,
            part,
            violations,
        });
    }
    certified.notes.extend(idle_waivers(&certified));
    let mut seen = FxHashSet::default();
    certified.notes.retain(|note| seen.insert((note.text.clone(), note.origin.clone())));
    Ok(certified)
}

/// One part's violations without grades, and their evidence, which `request` must ask for.
pub(crate) fn renew(part: &Part, request: &Request, budget: &Budget) -> Result<Renewed, Fault> {
    let options = &flow::Options { proofs: true, no_grades: true, no_count: true, ..flow::Options::default() };
    let decision = Task { part, request, options, budget }.decide(&|_| Ok(()));
    let Decision { outcome, bounds, evidence, .. } = decision.map_err(|error| Fault::Refused(error.to_string()))?;
    let missing = || outcome.stop.clone().unwrap_or(Stop::Limit("no evidence was made".to_owned()));
    let evidence = evidence.unwrap_or_else(|| Err(missing()))?;
    Ok(Renewed { violations: outcome.violations, bounds, evidence })
}

fn warning(code: &'static str, text: String) -> Note {
    Note { kind: NoteKind::Warning, code, text, origin: Origin::default() }
}

fn idle_waivers(certified: &Certified) -> Vec<Note> {
    let covers =
        |waiver: &Waiver, shown: Shown| waiver.covers(&shown.part.name, &shown.part.breach(&shown.violation.leak));
    let waivers = certified.labelled.policy.waivers.iter();
    let idle = waivers.filter(|waiver| {
        certified.stop() != Some(&Stop::First) && !certified.violations().any(|shown| covers(waiver, shown))
    });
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
