//! `ifcert opacity`: whether an observer can ever be sure of a secret.

pub(super) mod asking;
pub(super) mod keeper;
mod lists;

use super::common::{Common, Unread};
use crate::analysis::opacity::asking::Asking;
use crate::error::Result;
use crate::policy::secrets::Strength;
use asking::AskingFlags;

/// Decide whether an observer can ever be sure of a secret
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ifcert opacity models/opacity/badge.fsm --secret-states vault --notion k-step --k 2\n  \
    ifcert opacity models/auction-two-bidders.pnml --observer Bidder2 --secret-event Bid")]
pub(super) struct Arguments {
    /// For k-step opacity: how many events back the secret must stay hidden
    #[arg(long, value_name = "K")]
    k: Option<usize>,
    /// For k-step and infinite-step opacity: what counts as being sure [default: weak]
    #[arg(long, value_enum, ignore_case = true)]
    strength: Option<Strength>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    flags: AskingFlags,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let asking = Asking { k: arguments.k, strength: arguments.strength, ..arguments.flags.asking() };
    let Arguments { common, flags, .. } = &arguments;
    let labelled = common.read(Unread::Report("opacity"), &flags.models, &budget, || flags.load())?;
    let opacity = asking.decide(&labelled, &budget)?;
    arguments.common.emit(&crate::report::opacity::report(&opacity))
}
