//! The flags with which `diagnose` and `monitor` state an administrator and a fault.

use super::asking::{Asking, Task};
use super::lists::{Names, party, patterns};
use crate::analysis::opacity::{Detail, View};
use crate::error::{Error, Result};
use crate::policy::secrets::{Form, Party, Stated};

/// Who keeps watch, and for what if not for a leak.
#[derive(clap::Args)]
#[command(next_help_heading = "The administrator")]
pub(in crate::cli) struct Keeper {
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

impl Keeper {
    pub(in crate::cli) fn says_more(&self) -> bool {
        !self.fault.is_empty() || self.see_starts || self.named().is_some()
    }

    /// The faults as secrets that have happened: those of `--fault`, then `more`.
    pub(in crate::cli) fn faults(&self, asking: &Asking, more: Vec<Stated>) -> Result<Vec<Stated>> {
        let own = Stated { form: Some(Form::Happened(patterns(&self.fault))), ..Stated::default() };
        let faults: Vec<_> = (!self.fault.is_empty()).then_some(own).into_iter().chain(more).collect();
        if !faults.is_empty() && asking.speaks_of_a_leak() {
            return Err(Error::usage(
                "a fault has no secret and no observer; --administrator and --administrator-observes say what is seen",
            ));
        }
        Ok(faults)
    }

    fn named(&self) -> Option<Party> {
        party(&self.administrator, &self.administrator_observes)
    }

    pub(in crate::cli) fn is_named(&self, task: &Task) -> bool {
        self.named().is_some() || !task.stated.administrator.is_empty()
    }

    pub(in crate::cli) fn detail(&self, asking: &Asking) -> Detail {
        Detail { starts: self.see_starts, modes: asking.see_modes }
    }

    /// An administrator who is not named sees every observable event.
    pub(in crate::cli) fn view(&self, asking: &Asking, task: &Task) -> Result<View> {
        let party = self.named().unwrap_or_else(|| task.stated.administrator.clone());
        View::of(&task.net, &party, "the administrator", self.detail(asking))
    }
}
