//! `ifcert states`: the size of a model's state space.

use super::common::{Common, Unread};
use crate::analysis::certify::Engine;
use crate::error::Result;
use crate::net::Classification;
use std::path::PathBuf;

/// Count a model's reachable states
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert states models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// How states are found
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
    /// Whether firings label data; the labels are part of a state
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    classification: Classification,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let load = || crate::formats::load(&arguments.models, &Default::default());
    let net = arguments.common.read(Unread::Report("states"), &arguments.models, &budget, load)?;
    let size = crate::analysis::states::size(&net, arguments.engine, arguments.classification, &budget);
    arguments.common.emit(&crate::report::states::report(&net, &size))
}
