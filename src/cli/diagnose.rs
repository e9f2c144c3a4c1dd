//! `ifcert diagnose`: whether an administrator always notices a leak or a fault, or sees it coming.

use super::common::{Common, Unread};
use super::opacity::asking::AskingFlags;
use super::opacity::keeper::KeeperFlags;
use crate::analysis::opacity::diagnosis::Silence;
use crate::analysis::opacity::keeper::Requirement;
use crate::error::Result;
use crate::formats::source::Source;
use std::path::PathBuf;

/// Decide whether an administrator always notices a leak or a fault, and whether in advance
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ifcert diagnose models/opacity/dubreil.fsm --policy models/opacity/dubreil.toml\n  \
    ifcert diagnose models/opacity/dubreil.fsm --fault a_phi")]
pub(super) struct Arguments {
    /// What the verdict stands for; both answers are always given
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, default_value = "diagnosable")]
    require: Vec<Requirement>,
    /// Do not count these runs as ways for a leak or a fault to stay unnoticed, as the paper does not
    #[arg(long, value_enum, value_name = "RUNS", value_delimiter = ',', ignore_case = true)]
    ignore: Vec<Silence>,
    /// Watch for each failure type of this libFAUDES map, not for a leak
    #[arg(long, value_name = "FILE")]
    fault_types: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    flags: AskingFlags,
    #[command(flatten)]
    keeper: KeeperFlags,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let Arguments { require, ignore, fault_types, common, flags, keeper } = arguments;
    let load = || Ok((fault_types.as_deref().map(Source::read).transpose()?, flags.load()?));
    let (fault_types, labelled) = common.read(Unread::Report("diagnose"), &flags.models, &budget, load)?;
    let diagnosis = keeper.keeper().diagnose(&labelled, &flags.asking(), fault_types.as_ref(), &ignore, &budget)?;
    common.emit(&crate::report::opacity::diagnose::report(&diagnosis, &require))
}
