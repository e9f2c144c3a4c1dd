//! `ifcert dataflow`: data that are missing, written in vain, raced for, or wrongly deleted.

use super::common::{Common, Unread};
use crate::analysis::dataflow::{self, Kind, Options};
use crate::error::Result;
use std::path::PathBuf;

/// Find data that are missing, redundant, overwritten, inconsistent or wrongly deleted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert dataflow models/dataflow-errors.bpel --policy models/dataflow-errors.toml")]
pub(super) struct Arguments {
    /// The process or net; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// A policy, for its [reads], [writes], [decisions], [messages] and [deletes]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Only estimate, without any state: a possible finding may then be false
    #[arg(long)]
    fast: bool,
    /// Look for these kinds alone
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND,...", ignore_case = true)]
    kinds: Vec<Kind>,
    /// Look for the three kinds about deleting even if the model deletes nothing
    #[arg(long)]
    deletion: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let load = || crate::policy::load_net(&arguments.models, arguments.policy.as_deref());
    let net = arguments.common.read(Unread::Report("dataflow"), &arguments.models, &budget, load)?;
    let options = Options { kinds: arguments.kinds, deletion: arguments.deletion, fast: arguments.fast };
    let outcome = dataflow::analyse(&net, &options, &budget);
    arguments.common.emit(&crate::report::dataflow::report(&net, &outcome, options.fast))
}
