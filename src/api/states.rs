//! Counting a model's states.

use super::{LabelledModel, Options, Report};
use crate::analysis::states;
use crate::error::Result;
use crate::report;

/// The size of a model's state space. The figures are `None` if a limit was met.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct States {
    /// The verdict, the notes and the written forms.
    pub report: Report,
    /// Exact, in decimal digits: it may well pass any integer type.
    pub count: Option<String>,
    /// The most tokens that a place ever holds.
    pub max_tokens_in_place: Option<u64>,
}

impl LabelledModel {
    /// Counts the reachable states. The labels of data are part of a state.
    pub fn states(&self, options: &Options) -> Result<States> {
        options.run(|budget| {
            let size = states::size(&self.0.net, options.engine, options.classification, budget);
            let report = Report::of(&report::states::report(&self.0.net, &size), options)?;
            let (count, max_tokens_in_place) = size.ok().map(|size| (size.states, size.tokens)).unzip();
            Ok(States { report, count, max_tokens_in_place })
        })
    }
}
