//! `ifcert check`: certifies a model against its labels and its policy.

mod groups;
mod provenance;
mod report;
mod sentences;

use super::common::Common;
use crate::analysis::certify::{self, Engine, Request};
use crate::criteria::{Criterion, Question};
use crate::error::Result;
use crate::net::Classification;
use std::path::PathBuf;

/// Certify that no party can learn a secret, or show who can and how
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 holds, 1 violated, 2 bad input, 3 unknown.\n\n\
    Example:\n  ifcert check models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The policy: what is secret, and from whom
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The criteria to check [default: all nine]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    criteria: Vec<Criterion>,
    /// Whether firings label the data that they write
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    classification: Classification,
    /// How the criteria are decided
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn request(&self) -> Request {
        let mut question = Question::all(self.classification);
        question.criteria.retain(|criterion| self.criteria.is_empty() || self.criteria.contains(criterion));
        Request { question, engine: self.engine }
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let labelled = crate::policy::load(&arguments.models, arguments.policy.as_deref())?;
    let request = arguments.request();
    let certified = certify::certify(&labelled, &request, &budget)?;
    arguments.common.emit(&report::report(&certified, arguments.common.format))
}
