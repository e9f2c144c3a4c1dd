//! What a verdict rests on, and the way to an honest pass.
//!
//! `certify` says which violations a labelled model has. An audit asks it again and again about
//! variants of that model: without an assumption, with an unknown, under one more release.

pub(crate) mod advice;
mod cases;
pub(crate) mod flows;
mod grounds;
mod messages;
mod probes;
mod questions;
pub(crate) mod remodel;
mod secrets;
#[cfg(test)]
mod tests;
mod trail;
mod trials;
mod unknowns;

pub(crate) use cases::{Case, key};
pub(crate) use grounds::Ground;
pub(crate) use questions::{Doubt, Question};
pub(crate) use trail::{labellings, last_firing, observer};

use super::certify::{self, Certified, Request, Shown};
use crate::budget::{Budget, Stop};
use crate::error::{Origin, Result};
use crate::net::{Element, NoteKind};
use crate::policy::baseline::{Baseline, Key};
use crate::policy::{Labelled, Policy};
use rustc_hash::FxHashSet;
use trials::{Trials, unless_stopped};

/// What is asked of one model.
pub(crate) struct Audit {
    request: Request,
    /// No pass while a question is open.
    strict: bool,
    baseline: Option<Baseline>,
}

impl Audit {
    /// `policy` can ask for a strict check too.
    pub(crate) fn new(mut request: Request, policy: &Policy, strict: bool, baseline: Option<Baseline>) -> Self {
        // The first violation might turn out to be accepted only after the search has ended.
        if request.first && cases::accepts_later(policy, baseline.as_ref()) {
            (request.first, request.grades) = (false, false);
        }
        Self { request, strict: strict || policy.strict, baseline }
    }
}

pub(crate) struct Audited<'a> {
    pub(crate) certified: Certified<'a>,
    /// One for each of its violations.
    cases: Vec<Case>,
    pub(crate) strict: bool,
    /// Asked only of a pass, and only by a strict check.
    pub(crate) questions: Vec<Question>,
    /// For a pass that is not strict: a strict check may have questions.
    pub(crate) doubtful: bool,
    /// Why the questions are not all known.
    stop: Option<Stop>,
    pub(crate) comparison: Option<Comparison<'a>>,
}

/// What has changed since a baseline, beside the violations that there are now.
pub(crate) struct Comparison<'a> {
    pub(crate) baseline: &'a Baseline,
    /// None are claimed unless the search was complete.
    pub(crate) fixed: Vec<&'a Key>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) trusted: Vec<Element>,
}

impl Audited<'_> {
    /// Each once, with the first labelling that has it.
    pub(crate) fn violations(&self) -> impl Iterator<Item = (Shown<'_>, &Case)> + Clone {
        self.of_all_parts().filter(|(_, case)| !case.repeats)
    }

    pub(crate) fn of_all_parts(&self) -> impl Iterator<Item = (Shown<'_>, &Case)> + Clone {
        self.certified.violations().zip(&self.cases)
    }

    pub(crate) fn violated(&self) -> bool {
        self.cases.iter().any(|case| case.waived.is_none())
    }

    /// The limit that cut the list or the questions short.
    pub(crate) fn limit(&self) -> Option<&Stop> {
        self.certified.stop().or(self.stop.as_ref())
    }

    /// Why it is no pass even without a violation.
    pub(crate) fn stop(&self) -> Option<Stop> {
        let open = || {
            Stop::Limit(format!(
                "a strict check leaves {} open",
                crate::names::counted(self.questions.len(), "question")
            ))
        };
        self.limit().cloned().or_else(|| (!self.questions.is_empty()).then(open))
    }
}

pub(crate) fn check<'a>(labelled: &'a Labelled, audit: &'a Audit, budget: &Budget) -> Result<Audited<'a>> {
    let Audit { request, strict, baseline } = audit;
    let trials = Trials::new(request, baseline.as_ref(), budget);
    let mut certified = certify::certify(labelled, request, budget)?;
    let cases = cases::of(&certified, &trials, true)?;
    forgive_used_waivers(&mut certified, &cases);
    questions::correct_warnings(&mut certified)?;
    let comparison = baseline.as_ref().map(|baseline| compare(baseline, &certified));
    let (questions, doubtful, stop) = Default::default();
    let mut audited = Audited { certified, cases, strict: *strict, questions, doubtful, stop, comparison };
    if !audited.violated() && audited.certified.stop().is_none() {
        let mut asked = questions::of_the_policy(&audited);
        if *strict {
            let empty = questions::of_emptiness(&audited.certified, &trials).map(|more| asked.extend(more));
            audited.stop = unless_stopped(empty.and_then(|()| unknowns::ask(labelled, &trials, &mut asked)))?.err();
            audited.questions = asked;
        } else {
            audited.doubtful = !asked.is_empty()
                || questions::is_warned(&audited.certified)
                || unknowns::may_matter(labelled, &trials)?;
        }
    }
    Ok(audited)
}

/// `certify` knows nothing of messages, so it takes a waiver that names one to be idle.
fn forgive_used_waivers(certified: &mut Certified, cases: &[Case]) {
    let mut used: FxHashSet<&Origin> = FxHashSet::default();
    for (shown, case) in certified.violations().zip(cases) {
        let breach = shown.part.breach(&shown.violation.leak);
        let waivers = certified.labelled.policy.waivers.iter();
        let covering =
            waivers.filter(|waiver| case.messages.iter().any(|m| waiver.covers_message(&shown.part.name, &breach, m)));
        used.extend(covering.map(|waiver| &waiver.origin));
    }
    certified.notes.retain(|note| note.code != "unused-waiver" || !used.contains(&note.origin));
}

fn compare<'a>(baseline: &'a Baseline, certified: &Certified) -> Comparison<'a> {
    let labelled = certified.labelled;
    let present: FxHashSet<Key> = certified.violations().map(cases::key).collect();
    let is_asked = |key: &Key| match key.criterion {
        crate::policy::Rule::Flow(criterion) => certified.request.question.asks(criterion),
        _ => true,
    };
    let gone =
        baseline.violations.keys().filter(|key| certified.stop().is_none() && is_asked(key) && !present.contains(key));
    let notes = labelled.net.notes.iter().chain(&certified.notes);
    let assumed = notes.filter(|note| note.kind == NoteKind::Assumption && !baseline.assumptions.contains(&note.text));
    let mut seen = FxHashSet::default();
    let trusted = certified.downgraders.values().chain(labelled.releases.iter().flat_map(|release| &release.at));
    Comparison {
        baseline,
        fixed: gone.collect(),
        assumptions: assumed.map(|note| note.text.clone()).collect(),
        trusted: trusted.filter(|it| !baseline.trusted.contains(&it.id) && seen.insert(&it.id)).cloned().collect(),
    }
}
