//! Certifying a model, and verifying a certificate.

use super::audit::{Assumption, Question};
use super::run::Runs;
use super::{LabelledModel, Options, Report, Run, Verdict};
use crate::analysis::audit::{self, Case};
use crate::analysis::certify::Shown;
use crate::certificate::ids;
use crate::criteria;
use crate::error::Result;
use crate::formats::source::Source;
use crate::policy::Rule;
use crate::policy::baseline::Change;
use crate::report;
use crate::verify::Fault;
use std::fmt;

mirror! {
    /// A way in which a secret can reach an observer. It displays as its name.
    Criterion from (criteria::Criterion) {
        /// A Low subject reads High data.
        NoRead,
        /// A High subject writes Low data.
        NoWriteHigh,
        /// A neutral subject reads High data and writes Low data in one step.
        NoWriteNeutral,
        /// A secret activity enables an observer's.
        StrongCausal,
        /// A secret activity takes away what an observer's needs.
        StrongUsage,
        /// A decision on High data leads to an observer's activity, or keeps it from happening.
        StrongCond,
        /// As `StrongCausal`, and the observer's activity cannot happen without the secret.
        WeakCausal,
        /// As `StrongUsage`, and nobody else could have caused the loss.
        WeakUsage,
        /// As `StrongCond`, and the decision settles whether the observer's activity can happen.
        WeakCond,
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

mirror! {
    /// How surely, or how lastingly, a leak shows.
    Grade from (criteria::Grade) {
        /// It shows in every run that has its cause.
        Inevitable,
        /// Only looping puts it off.
        Deferrable,
        /// It shows in some runs, but not in all.
        Possible,
        /// The observer can be blocked for good.
        Permanent,
        /// The observer is only delayed.
        Temporary,
    }
}

impl LabelledModel {
    /// Certifies each of the policy's requirements. Meeting a limit is no error: it shows in the certificate.
    pub fn check(&self, options: &Options) -> Result<Certificate> {
        options.run(|budget| {
            let audit = options.audit(&self.0)?;
            let audited = audit::check(&self.0, &audit, budget)?;
            let mut runs = Runs::default();
            Ok(Certificate {
                report: Report::of(&report::check::report(&audited, true), options)?,
                violations: audited.violations().map(|(shown, case)| Violation::of(shown, case, &mut runs)).collect(),
                questions: audited.questions.iter().map(Question::of).collect(),
            })
        })
    }

    /// Checks a certificate's JSON against this model without trusting the engine, which only runs to renew the
    /// evidence of an earlier release. Of `options`, only the limits and the baseline apply.
    pub fn verify(&self, json: &str, options: &Options) -> Result<Verification> {
        let answer = options.run(|budget| {
            crate::analysis::renewal::verify(
                &Source::new("certificate", json)?,
                &self.0,
                options.baseline_source()?.as_ref(),
                budget,
            )
        })?;
        Ok(match answer.map(|accepted| accepted.unproved) {
            Ok(None) => Verification::Confirmed,
            Ok(Some(stop)) | Err(Fault::Stopped(stop)) => Verification::Unproved(stop.to_string()),
            Err(Fault::Refused(why)) => Verification::Refused(why),
        })
    }
}

/// The result of a check. It displays as the command's text.
#[derive(Clone, Debug)]
pub struct Certificate {
    report: Report,
    violations: Vec<Violation>,
    questions: Vec<Question>,
}

impl Certificate {
    /// Whether the model is certified.
    pub fn verdict(&self) -> Verdict {
        self.report.verdict()
    }

    /// All that were found, the waived ones too.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    /// What a strict check wants to know before it gives a pass.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// The notes, the findings in words, and any limit that was met.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The whole certificate, with witnesses and notes, as `ifcert check --format json` writes it.
    pub fn json(&self) -> &str {
        self.report.json()
    }
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}

/// One violation, by the ids in the model. Two are equal if they are the same leak, whichever runs show them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// Such as `StrongCond`, or `SeparationOfDuty`.
    pub criterion: String,
    /// The secret, for most criteria.
    pub source: String,
    /// The observing activity, for most criteria.
    pub target: String,
    /// The decision, place or writer in between, if the criterion has one.
    pub via: Option<String>,
    /// The name of the requirement that it breaks.
    pub requirement: String,
    /// Whether the policy accepts it.
    pub waived: bool,
    /// `criterion` as a type. `None` for separation of duty and for a Chinese wall.
    pub flow: Option<Criterion>,
    /// `None` if it was not graded.
    pub grade: Option<Grade>,
    /// A run that shows it. Its key steps lead from the secret to the last step.
    pub witness: Run,
    /// Where the witness ends by taking what the observer needs: the run in which the observer acts instead.
    pub alternative: Option<Run>,
    /// The assumptions that it needs: none if the files alone show it. `None` without grades, or after a limit.
    pub rests_on: Option<Vec<Assumption>>,
    /// The policy's own secrets that it can go back to.
    pub secrets: Vec<String>,
    /// The messages by which a collapsed pool sees it.
    pub messages: Vec<String>,
    /// Whether it is new since the baseline, if there is one.
    pub is_new: Option<bool>,
}

impl Violation {
    fn of(shown: Shown, case: &Case, runs: &mut Runs) -> Self {
        let (rule, source, target, via) = shown.part.breach(&shown.violation.leak).key();
        let flow = if let Rule::Flow(criterion) = rule { Some(Criterion::of(criterion)) } else { None };
        let mut shown_runs = report::check::runs(shown).into_iter().map(|run| runs.shown(&run));
        Self {
            criterion: rule.to_string(),
            source: source.to_owned(),
            target: target.to_owned(),
            via: via.map(str::to_owned),
            requirement: shown.part.name.clone(),
            waived: case.waived.is_some(),
            rests_on: case.rests_on.as_ref().map(|grounds| grounds.iter().map(Assumption::of).collect()),
            secrets: ids(&case.secrets),
            messages: ids(&case.messages),
            is_new: case.change.map(|change| change == Change::New),
            flow,
            grade: flow.and(shown.violation.grade).map(Grade::of),
            witness: shown_runs.next().unwrap_or_default(),
            alternative: shown_runs.next(),
        }
    }

    fn identity(&self) -> impl Eq {
        (&self.criterion, &self.source, &self.target, &self.via, &self.requirement, self.waived)
    }
}

impl PartialEq for Violation {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Violation {}

/// What became of a certificate, whatever its own verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verification {
    /// Its verdict and its list of violations are true of the model.
    Confirmed,
    /// It is false, or of another model, for this reason.
    Refused(String),
    /// Nothing false was found, but for this reason its list is not known to be complete.
    Unproved(String),
}
