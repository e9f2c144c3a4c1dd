//! Checks of variants, made as cheaply as their purpose allows.
//!
//! A limit that is met travels as an [`Error`] with a `stop`, so that no variant is ever taken to hold
//! after a search that was cut short. [`unless_stopped`] turns it back into a value.

use super::cases;
use crate::analysis::certify::{self, Certified, Request, Shown};
use crate::analysis::flow::Options;
use crate::budget::{Budget, Stop};
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::policy::Labelled;
use crate::policy::baseline::Baseline;

#[derive(Clone, Copy)]
pub(super) struct Trials<'a> {
    pub(super) asked: &'a Request,
    pub(super) baseline: Option<&'a Baseline>,
    pub(super) budget: &'a Budget,
    pub(super) most_effort: Option<u64>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(asked: &'a Request, baseline: Option<&'a Baseline>, budget: &'a Budget) -> Self {
        Self { asked, baseline, budget, most_effort: None }
    }

    /// For what the verdict does not depend on. A variant can be far harder than the model, and must not hold it up.
    pub(super) fn optional(self) -> Self {
        Self { most_effort: Some(crate::tuning::OPTIONAL_EFFORT), ..self }
    }

    /// For these criteria, of which there is at least one, without grades or evidence.
    pub(super) fn request(&self, criteria: &[Criterion]) -> Request {
        let Request { question, engine, options, .. } = self.asked;
        let options = Options { most_effort: self.most_effort, no_count: true, ..options.clone() };
        Request { options, grades: false, ..Request::new(criteria, question.classification, *engine) }
    }

    /// Gives `then` the whole list of violations, or under `request.first` the first of them.
    pub(super) fn run<T>(
        &self,
        labelled: &Labelled,
        request: &Request,
        then: impl FnOnce(&Certified) -> T,
    ) -> Result<T> {
        self.budget.check().map_err(Error::stopped)?;
        let certified = certify::certify(labelled, request, &self.budget.unwatched())?;
        match certified.stop() {
            Some(stop) if !request.first || certified.violations().next().is_none() => {
                Err(Error::stopped(stop.clone()))
            }
            _ => Ok(then(&certified)),
        }
    }

    /// Gives `then` violations that nothing accepts: none only if there are none, and perhaps no more than one if `first`.
    pub(super) fn open<T>(
        &self,
        labelled: &Labelled,
        first: bool,
        then: impl FnOnce(&[Shown]) -> Result<T>,
    ) -> Result<T> {
        self.budget.check().map_err(Error::stopped)?;
        // A weak violation never comes without its strong one.
        let question = &self.asked.question;
        let adds = |c: &Criterion| *c == c.strong() || !question.asks(c.strong());
        let criteria: Vec<_> = question.criteria.iter().copied().filter(adds).collect();
        let first = first && !cases::accepts_later(&labelled.policy, self.baseline);
        let request = Request { first, ..self.request(&criteria) };
        let certified = certify::certify(labelled, &request, &self.budget.unwatched())?;
        let cases = cases::of(&certified, self, false)?;
        let open = certified.violations().zip(&cases).filter(|(_, case)| case.waived.is_none());
        let open: Vec<_> = open.map(|(shown, _)| shown).collect();
        match certified.stop() {
            Some(stop) if open.is_empty() => Err(Error::stopped(stop.clone())),
            _ => then(&open),
        }
    }

    pub(super) fn leaks(&self, labelled: &Labelled) -> Result<bool> {
        self.open(labelled, true, |open| Ok(!open.is_empty()))
    }
}

pub(super) fn unless_stopped<T>(result: Result<T>) -> Result<Result<T, Stop>> {
    match result {
        Err(Error { stop: Some(stop), .. }) => Ok(Err(stop)),
        other => other.map(Ok),
    }
}

/// Some of `items` that still suffice, and of which none can be left out. All of them together must
/// suffice. The later ones go first, and many at a time while that works.
pub(super) fn minimal<T: Clone>(items: &[T], mut suffice: impl FnMut(&[T]) -> Result<bool>) -> Result<Vec<T>> {
    let mut kept = items.to_vec();
    let mut size = if kept.len() > 4 { kept.len().div_ceil(2) } else { 1 };
    loop {
        let (before, mut end) = (kept.len(), kept.len());
        while end > 0 {
            let start = end.saturating_sub(size);
            let fewer = [&kept[..start], &kept[end..]].concat();
            if suffice(&fewer)? {
                kept = fewer;
            }
            end = start;
        }
        // Fewer items can suffice where more did not, so the last round must change nothing.
        if size == 1 && kept.len() == before {
            return Ok(kept);
        }
        size = size.div_ceil(2).min(kept.len().div_ceil(2)).max(1);
    }
}
