//! From findings to an honest pass: what a violation rests on, the questions of a strict check, advice, and who can
//! learn what.

use super::{Element, LabelledModel, Model, Options, Policy, Report, Verdict};
use crate::analysis::audit::{self, Ground, advice, flows};
use crate::error::Result;
use crate::net::Classification;
use crate::report;

/// Something that the files do not state, and that a violation needs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assumption {
    /// The rule that makes it, such as `assumed-reads`.
    pub code: &'static str,
    /// The step or the decision that it is about.
    pub element: Element,
    /// What that is assumed to use.
    pub data: Option<Element>,
}

impl Assumption {
    pub(super) fn of(Ground { premise, element, data, .. }: &Ground) -> Self {
        Self { code: premise.code, element: Element::of(element), data: data.as_ref().map(Element::of) }
    }
}

/// What a strict check wants to know before it gives a pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// Its kind, such as `no-observer`.
    pub code: &'static str,
    /// The element that it is about, if any.
    pub element: Option<Element>,
    /// The datum that it is about, if any.
    pub data: Option<Element>,
    /// The question, and the line of policy that answers it.
    pub text: String,
}

impl Question {
    pub(super) fn of(question: &audit::Question) -> Self {
        let [element, data] = [&question.element, &question.data].map(|it| it.as_ref().map(Element::of));
        Self { code: question.code, element, data, text: report::check::audit::question_text(question) }
    }
}

/// One change to a policy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// `confirm` denies an assumption, and `release` releases one secret.
    pub kind: &'static str,
    /// The question for the process's owner, or the release in words.
    pub text: String,
    /// What is added to the policy's text.
    pub table: String,
}

/// An amended policy that was checked and holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// None of them can be left out.
    pub changes: Vec<Change>,
    /// Its whole text.
    pub policy: String,
}

/// The result of [`LabelledModel::advise`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// That of the policy as it stands.
    pub verdict: Verdict,
    /// The smallest first.
    pub proposals: Vec<Proposal>,
    /// Changes to the model that were checked to remove a cause, in words.
    pub remodel: Vec<String>,
    /// All of it in words, and any limit that was met.
    pub report: Report,
}

mirror! {
    /// How a subject can learn a datum.
    How from (flows::How) {
        /// It reads the datum, or a copy of it.
        Reads,
        /// It can tell from what happens.
        Infers,
    }
}

/// A pair that a check would fault if that datum alone were High and that subject alone Low.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flow {
    /// What is learnt.
    pub data: Element,
    /// Who learns it.
    pub subject: Element,
    /// In which way.
    pub how: How,
}

/// The result of [`Model::flows`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flows {
    /// The pairs that are decided. There may be more if the report has a limit.
    pub flows: Vec<Flow>,
    /// The matrix, and any limit that was met.
    pub report: Report,
}

impl LabelledModel {
    /// Finds the fewest confirmations and the narrowest releases with which the policy holds.
    pub fn advise(&self, options: &Options) -> Result<Advice> {
        options.run(|budget| {
            let audit = options.clone().without_grades().audit(&self.0)?;
            let audited = audit::check(&self.0, &audit, budget)?;
            let advice = advice::advise(&audited, &audit, budget)?;
            let report = Report::of(&report::advice::report(&audited, &advice), options)?;
            let change = |change: advice::Change| Change {
                kind: report::advice::kind(&change),
                text: report::advice::change_text(&change),
                table: change.table,
            };
            let proposal = |advice::Proposal { changes, policy, .. }| Proposal {
                changes: Vec::from_iter(changes.into_iter().map(change)),
                policy,
            };
            Ok(Advice {
                verdict: report.verdict(),
                proposals: advice.proposals.into_iter().map(proposal).collect(),
                remodel: advice.remodel.iter().map(report::advice::remodel_text).collect(),
                report,
            })
        })
    }
}

impl Model {
    /// Finds who can learn what. Of `policy`, only the corrections and the performers are used.
    pub fn flows(&self, policy: &Policy, options: &Options) -> Result<Flows> {
        let labelled = self.label_within(&Policy(policy.0.clone().without_labels()), options)?.0;
        options.run(|budget| {
            let mut request = options.request()?;
            request.question.classification = Classification::Dynamic;
            let found = flows::flows(&labelled, &request, budget)?;
            let pairs =
                (0..found.data.len()).flat_map(|row| (0..found.subjects.len()).map(move |column| (row, column)));
            let flow = |(row, column): (usize, usize)| {
                let how = How::of(found.how(row, column).filter(|_| found.is_decided(row, column))?);
                Some(Flow { data: Element::of(&found.data[row]), subject: Element::of(&found.subjects[column]), how })
            };
            let report = Report::of(&report::flows::report(&labelled, &found), options)?;
            Ok(Flows { flows: pairs.filter_map(flow).collect(), report })
        })
    }
}
