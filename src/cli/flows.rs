//! `ifcert flows`: who can learn what, before anything is labelled.

use super::common::{Common, Unread};
use crate::analysis::audit::flows::flows;
use crate::analysis::certify::{Engine, Request};
use crate::error::Result;
use crate::net::Classification;
use crate::policy::{Labelled, Policy};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Show which subject can learn which datum, before anything is labelled
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 every pair is decided, 2 bad input, 3 a limit was met.\n\n\
    Example:\n  ifcert flows models/loan.bpmn")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// A policy, of which only the corrections and the performers are used
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The most threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(Arguments { models, policy, jobs, common }: Arguments) -> Result<u8> {
    let budget = common.budget();
    let load =
        || Labelled::compile(crate::formats::read(&models)?.into(), Policy::read(policy.as_deref())?.without_labels());
    let labelled = common.read(Unread::Report("flows"), &models, &budget, load)?;
    let mut request = Request::new(&[], Classification::Dynamic, Engine::Symbolic);
    request.options.jobs = jobs.map_or(0, NonZeroUsize::get);
    let flows = flows(&labelled, &request, &budget)?;
    common.emit(&crate::report::flows::report(&labelled, &flows))
}
