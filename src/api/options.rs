//! What holds for one call: its limits, who may cancel it, who hears of its progress, and how to check.

use super::{Criterion, Format, on_deep_stack};
use crate::analysis::audit::Audit;
use crate::analysis::certify::{self, Request};
use crate::budget::Budget;
use crate::criteria;
use crate::error::{Error, Result};
use crate::formats::source::Source;
use crate::names;
use crate::net::Classification;
use crate::policy::Labelled;
use crate::policy::baseline::Baseline;
use std::fmt;
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

mirror! {
    /// How states are found. The answers are the same.
    Engine into (certify::Engine) {
        /// Sets of states at a time. The default.
        Symbolic,
        /// One state at a time, for small models.
        Explicit,
        /// Textbook fixpoints on binary decision diagrams: the reference for the method.
        Bdd,
    }
}

/// Ends calls from another thread. Clones are one switch, and it stays thrown.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Each call that has this switch returns soon, with what it has found so far.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

type Listener = dyn Fn(&str) + Send + Sync;

/// It is only ever called, so a panic can leave nothing of ours half changed.
struct Progress(AssertUnwindSafe<Box<Listener>>);

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

/// How to analyse. The default is all nine criteria under dynamic classification, on the symbolic
/// engine, without evidence and without limits. An analysis ignores what has no meaning for it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    criteria: Vec<String>,
    pub(super) classification: Classification,
    pub(super) engine: certify::Engine,
    evidence: bool,
    first: bool,
    no_grades: bool,
    strict: bool,
    /// Its name and its text.
    baseline: Option<(String, String)>,
    jobs: Option<NonZeroUsize>,
    timeout: Option<Duration>,
    memory_mib: Option<u64>,
    cancel: Cancel,
    progress: Option<Arc<Progress>>,
    pub(super) formats: Vec<Format>,
}

impl Options {
    /// Checks only these criteria. None means all.
    pub fn only(self, criteria: impl IntoIterator<Item = Criterion>) -> Self {
        Self { criteria: criteria.into_iter().map(|criterion| criterion.to_string()).collect(), ..self }
    }

    /// As [`Options::only`], by names such as `NoRead`. A name that is unknown is an error of the check.
    pub fn criteria(self, names: &[&str]) -> Self {
        Self { criteria: names.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    /// Never changes a label. This misses secrets that are copied into unlabelled data.
    pub fn static_labels(self) -> Self {
        Self { classification: Classification::Static, ..self }
    }

    /// The engine for checking and for counting states.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine: engine.inner(), ..self }
    }

    /// Adds what lets [`verify`](crate::LabelledModel::verify) confirm that the list of violations is complete.
    pub fn with_evidence(self) -> Self {
        Self { evidence: true, ..self }
    }

    /// Ends a check at the first violation that is not waived.
    pub fn first(self) -> Self {
        Self { first: true, ..self }
    }

    /// Lists the violations without their grades, which is often much faster.
    pub fn without_grades(self) -> Self {
        Self { no_grades: true, ..self }
    }

    /// Gives no pass that may be empty, or that unseen code could overturn, but [questions](crate::Certificate::questions).
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Counts only the violations that are new since the certificate `json`. `name` stands for its path.
    pub fn baseline(self, name: &str, json: &str) -> Self {
        Self { baseline: Some((name.to_owned(), json.to_owned())), ..self }
    }

    /// The most threads. The default is one for each core.
    pub fn jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs: Some(jobs), ..self }
    }

    /// Gives up after this time, counted from the start of each call.
    pub fn timeout(self, time: Duration) -> Self {
        Self { timeout: Some(time), ..self }
    }

    /// Gives up once the whole process holds this much memory.
    pub fn memory_mib(self, mib: u64) -> Self {
        Self { memory_mib: Some(mib), ..self }
    }

    /// Gives up once `cancel` is thrown.
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Tells `listener` of each phase as it starts, in a few words for people. It is called on the working threads.
    pub fn on_progress(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(Progress(AssertUnwindSafe(Box::new(listener))))), ..self }
    }

    /// Writes the result in this form too, for [`Report::rendered`](crate::Report::rendered). Text and JSON always are.
    pub fn also(mut self, format: Format) -> Self {
        self.formats.push(format);
        self
    }

    /// Starts the clock, and does `work` within the limits.
    pub(super) fn run<T: Send>(&self, work: impl FnOnce(&Budget) -> Result<T> + Send) -> Result<T> {
        let mut budget = Budget::new(self.timeout, self.memory_mib).cancelled_by(Arc::clone(&self.cancel.0));
        if let Some(progress) = self.progress.clone() {
            budget = budget.watched(move |phase| (progress.0)(phase));
        }
        on_deep_stack(|| work(&budget))
    }

    pub(super) fn baseline_source(&self) -> Result<Option<Source>> {
        self.baseline.as_ref().map(|(name, json)| Source::new(name, json.as_str())).transpose()
    }

    pub(super) fn audit(&self, labelled: &Labelled) -> Result<Audit> {
        let baseline = self.baseline_source()?.as_ref().map(Baseline::parse).transpose()?;
        Ok(Audit::new(self.request()?, &labelled.policy, self.strict, baseline))
    }

    pub(super) fn request(&self) -> Result<Request> {
        let known = criteria::Criterion::ALL.map(|criterion| criterion.to_string());
        let named = |name: &String| match known.iter().position(|known| known.eq_ignore_ascii_case(name)) {
            Some(position) => Ok(criteria::Criterion::ALL[position]),
            None => Err(Error::usage(names::unknown("criterion", name, known.iter().map(String::as_str)))),
        };
        let criteria = self.criteria.iter().map(named).collect::<Result<Vec<_>>>()?;
        let mut request = Request::new(&criteria, self.classification, self.engine);
        (request.evidence, request.first, request.grades) = (self.evidence, self.first, !self.no_grades);
        request.options.jobs = self.jobs.map_or(0, NonZeroUsize::get);
        Ok(request)
    }
}
