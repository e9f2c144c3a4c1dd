//! The flags with which `diagnose` and `monitor` state an administrator and a fault.

use super::lists::{Names, party, patterns};
use crate::analysis::opacity::keeper::Keeper;

/// Who keeps watch, and for what if not for a leak.
#[derive(clap::Args)]
#[command(next_help_heading = "The administrator")]
pub(in crate::cli) struct KeeperFlags {
    /// The administrator sees what these subjects do
    #[arg(long, value_name = "SUBJECT,…")]
    administrator: Vec<Names>,
    /// The administrator sees these activities or events
    #[arg(long, value_name = "A,…")]
    administrator_observes: Vec<Names>,
    /// Watch for one of these events itself, not for a leak
    #[arg(long, value_name = "A,…")]
    fault: Vec<Names>,
    /// Where an activity's start is a step of its own, that is seen too
    #[arg(long)]
    see_starts: bool,
}

impl KeeperFlags {
    pub(in crate::cli) fn keeper(&self) -> Keeper {
        Keeper {
            administrator: party(&self.administrator, &self.administrator_observes),
            fault: patterns(&self.fault),
            see_starts: self.see_starts,
        }
    }
}
