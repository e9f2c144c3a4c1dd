//! Data that are missing, written in vain, raced for or wrongly deleted: see [`LabelledModel::dataflow`].

use super::run::Runs;
use super::{Element, LabelledModel, Options, Report, Run};
use crate::analysis::dataflow;
use crate::error::Result;
use crate::report;

mirror! {
    /// A kind of data-flow error.
    Kind from into (dataflow::Kind) {
        /// Read or deleted while it has no value.
        Missing,
        /// Written, and then not read.
        Redundant,
        /// Written, and written again before it is read.
        Overwritten,
        /// Used while a parallel activity writes or deletes it.
        Inconsistent,
        /// Written, and still there at the end.
        NeverDeleted,
        /// Deleted when it is deleted already.
        DeletedTwice,
        /// Read for the last time, and not deleted at once.
        DeletedLate,
    }
}

/// What to look for. The default is every kind, but those about deleting only if the model deletes something.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Question(dataflow::Options);

impl Question {
    /// Looks for these kinds alone.
    pub fn only(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        self.0.kinds = kinds.into_iter().map(Kind::inner).collect();
        self
    }

    /// Only estimates, without any state. An error that is not certain may then be false.
    pub fn fast(mut self) -> Self {
        self.0.fast = true;
        self
    }
}

/// The data-flow errors of a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataflow {
    /// The verdict, the notes and the written forms.
    pub report: Report,
    /// Each once.
    pub faults: Vec<Fault>,
}

/// One data-flow error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What is wrong.
    pub kind: Kind,
    /// With which datum.
    pub data: Element,
    /// Where.
    pub activity: Element,
    /// It happens whichever way the process gets to the activity, and goes on from it.
    pub certain: bool,
    /// `None` for an estimate.
    pub witness: Option<Run>,
}

impl LabelledModel {
    /// Finds the data-flow errors that `question` asks for.
    pub fn dataflow(&self, question: &Question, options: &Options) -> Result<Dataflow> {
        options.run(|budget| {
            let net = &self.0.net;
            let outcome = dataflow::analyse(net, &question.0, budget);
            let mut runs = Runs::default();
            let fault = |found: &dataflow::Finding| Fault {
                kind: Kind::of(found.error.kind),
                data: Element::of(&net.colours[found.error.data].element),
                activity: Element::of(&net.activities[found.error.activity].element),
                certain: found.certainty == dataflow::Certainty::Certain,
                witness: found.witness.as_ref().map(|own| Run { key_steps: vec![own.at], ..runs.of(net, &own.run) }),
            };
            let report = Report::of(&report::dataflow::report(net, &outcome, question.0.fast), options)?;
            Ok(Dataflow { report, faults: outcome.findings.iter().map(fault).collect() })
        })
    }
}
