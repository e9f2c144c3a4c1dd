//! The flags that say what is asked of each model.

use crate::analysis::certify::Engine;
use crate::batch::Limits;
use crate::batch::plan::{Analysis, Question};
use crate::criteria::Criterion;
use crate::net::Classification;
use clap::builder::ArgPredicate;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, clap::Args)]
pub(super) struct Flags {
    /// What to run on each model
    #[arg(
        long,
        value_enum,
        default_value_t,
        default_value_if("properties", ArgPredicate::IsPresent, "temporal"),
        ignore_case = true
    )]
    command: Analysis,
    /// One policy for all models [default: for loan.bpmn, loan.policy.toml, loan.toml or policy.toml beside it]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// For `temporal`: a formula file in each model's folder; may be repeated [default: all of the contest's there]
    #[arg(long, value_name = "FILE")]
    properties: Vec<PathBuf>,
    /// As for `check`
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    criteria: Vec<Criterion>,
    /// As for `check` and `states`
    #[arg(long, value_enum, ignore_case = true)]
    classification: Option<Classification>,
    /// As for `check` and `states`
    #[arg(long, value_enum, ignore_case = true)]
    engine: Option<Engine>,
    /// As for `check`
    #[arg(long)]
    strict: bool,
    /// Count only what is new since the batch that had this folder as --reports, or since this one certificate
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Keep each model's own result in this folder, as HTML and as JSON
    #[arg(long, value_name = "FOLDER")]
    reports: Option<PathBuf>,
    /// Put evidence for `verify` into the certificates that --reports keeps
    #[arg(long, requires = "reports")]
    evidence: bool,
    /// Give up on a model after this time
    #[arg(long, value_name = "SECONDS", value_parser = crate::cli::common::seconds)]
    timeout: Option<Duration>,
    /// Give up on a model at this much memory
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    memory: u64,
}

impl Flags {
    pub(super) fn question(&self) -> Question {
        let Self {
            command,
            policy,
            properties,
            criteria,
            classification,
            engine,
            strict,
            baseline,
            reports,
            evidence,
            timeout,
            memory,
        } = self.clone();
        let limits = Limits { timeout, memory };
        Question {
            command,
            policy,
            properties,
            criteria,
            classification,
            engine,
            strict,
            baseline,
            reports,
            evidence,
            limits,
        }
    }
}
