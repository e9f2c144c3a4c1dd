//! `ifcert sound`: whether a process or a net always ends well.

use super::common::{Common, Unread};
use crate::analysis::soundness;
use crate::error::Result;
use std::path::PathBuf;

/// Check safeness, option to complete, proper completion and dead activities
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert sound models/loan.bpmn")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// A policy whose [messages] say where the diagram's messages go
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Go on to decide every property of a model that is already known to be unsafe and unsound
    #[arg(long)]
    exhaustive: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let load = || crate::policy::load_net(&arguments.models, arguments.policy.as_deref());
    let net = arguments.common.read(Unread::Report("sound"), &arguments.models, &budget, load)?;
    let result = soundness::check(&net, arguments.exhaustive, &budget);
    arguments.common.emit(&crate::report::sound::report(&net, &result))
}
