//! Formulas of LTL and CTL: see [`LabelledModel::temporal`].

use super::run::Runs;
use super::{LabelledModel, Options, Report, Run, Verdict};
use crate::analysis::temporal::{self, Ending, Logic};
use crate::error::Result;
use crate::{report, verdict};

mirror! {
    /// Which infinite runs count.
    Fairness into (temporal::Fairness) {
        /// All. The default.
        None,
        /// Those in which a transition that stays enabled fires in the end.
        Weak,
        /// Those in which a transition that is enabled again and again fires in the end.
        Strong,
    }
}

/// The formulas to check. Without any, the three general requirements are: that variables are written before they
/// are read, that each is read, and that the process always ends.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Question(temporal::Question);

impl Question {
    /// Adds a formula that must hold on every run.
    pub fn ltl(mut self, formula: &str) -> Self {
        self.0.formulas.push((Logic::Ltl, formula.to_owned()));
        self
    }

    /// Adds a formula that must hold in the initial state.
    pub fn ctl(mut self, formula: &str) -> Self {
        self.0.formulas.push((Logic::Ctl, formula.to_owned()));
        self
    }

    /// Checks the three general requirements too. What breaks them is among the report's findings.
    pub fn with_requirements(mut self) -> Self {
        self.0.requirements = true;
        self
    }

    /// Says which infinite runs count.
    pub fn fairness(mut self, fairness: Fairness) -> Self {
        self.0.fairness = fairness.inner();
        self
    }
}

/// The answers to a [`Question`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Temporal {
    /// The verdict on all of them, the notes and the written forms.
    pub report: Report,
    /// In the order in which they were added.
    pub formulas: Vec<Formula>,
}

/// The answer for one formula.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Formula {
    /// As it was given.
    pub text: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// A run on which it fails.
    pub counterexample: Option<Run>,
}

impl LabelledModel {
    /// Decides the formulas. One that cannot be read is an error.
    pub fn temporal(&self, question: &Question, options: &Options) -> Result<Temporal> {
        options.run(|budget| {
            let net = &self.0.net;
            let answers = question.0.decide(net, budget)?;
            let mut runs = Runs::default();
            let formulas = answers.formulas.iter().map(|decided| {
                let trace = decided.answer.as_ref().ok().and_then(|answer| answer.counterexample.as_ref());
                Formula {
                    text: decided.text.clone(),
                    verdict: Verdict::of(verdict::Verdict::of(trace.is_some(), decided.answer.as_ref().err())),
                    counterexample: trace.map(|trace| {
                        let loop_start = if let Ending::Loop(start) = trace.ending { Some(start) } else { None };
                        Run { loop_start, ..runs.of(net, &trace.steps) }
                    }),
                }
            });
            let formulas = formulas.collect();
            Ok(Temporal { report: Report::of(&report::temporal::report(net, answers), options)?, formulas })
        })
    }
}
