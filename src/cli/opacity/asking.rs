//! The flags with which `opacity`, `diagnose` and `monitor` state a secret and its observer.

use super::lists::{Names, party, patterns};
use crate::analysis::opacity::asking::Asking;
use crate::error::{Origin, Result};
use crate::policy::Labelled;
use crate::policy::secrets::{Form, Notion};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "the-secret", multiple = false)]
#[command(next_help_heading = "The secret (default: the policy's, else that an activity labelled High has happened)")]
struct SecretFlags {
    /// The system is in one of these states, or one of these places is marked
    #[arg(long, value_name = "S,…")]
    secret_states: Vec<Names>,
    /// The marking meets a condition, such as 'won & bids >= 2'
    #[arg(long, value_name = "CONDITION")]
    secret_marking: Option<String>,
    /// One of these activities or events has happened
    #[arg(long, value_name = "A,…", visible_alias = "secret-activity")]
    secret_event: Vec<Names>,
    /// The run matches a regular expression, such as '.* unlock [^lock]*'
    #[arg(long, value_name = "EXPRESSION")]
    secret_language: Option<String>,
    /// The run leads to a marked state of this automaton
    #[arg(long, value_name = "FILE")]
    secret_automaton: Option<PathBuf>,
    /// The policy's secret with this name
    #[arg(long, value_name = "NAME", requires = "policy")]
    secret: Option<String>,
}

impl SecretFlags {
    fn form(&self) -> Option<Form> {
        let names = |lists: &[Names]| Some(patterns(lists)).filter(|names| !names.is_empty());
        (names(&self.secret_states).map(Form::States))
            .or_else(|| names(&self.secret_event).map(Form::Happened))
            .or_else(|| self.secret_marking.clone().map(|text| Form::Marking(text, Origin::default())))
            .or_else(|| self.secret_language.clone().map(|text| Form::Language(text, Origin::default())))
            .or_else(|| self.secret_automaton.clone().map(Form::Automaton))
    }
}

#[derive(clap::Args)]
pub(in crate::cli) struct AskingFlags {
    /// The model; several automata are composed on their shared events
    #[arg(value_name = "MODEL", required = true)]
    pub(in crate::cli) models: Vec<PathBuf>,
    /// The policy: labels, performers and secrets
    #[arg(long, value_name = "FILE")]
    pub(in crate::cli) policy: Option<PathBuf>,
    /// Start in any of these states, not in the automaton's own
    #[arg(long, value_name = "S,…")]
    initial: Vec<Names>,
    /// The observer sees what these subjects do [default: the Low subjects, else every observable event]
    #[arg(long, value_name = "SUBJECT,…", visible_alias = "attacker")]
    observer: Vec<Names>,
    /// The observer sees these activities or events
    #[arg(long, value_name = "A,…")]
    observes: Vec<Names>,
    /// Whoever sees a transition also sees which of its modes fired
    #[arg(long)]
    see_modes: bool,
    /// What the observer must never be sure of [default: current-state for a secret of states, else trace]
    #[arg(long, value_enum, ignore_case = true)]
    notion: Option<Notion>,
    #[command(flatten)]
    secret: SecretFlags,
}

impl AskingFlags {
    pub(in crate::cli) fn load(&self) -> Result<Labelled> {
        crate::policy::load(&self.models, self.policy.as_deref())
    }

    pub(in crate::cli) fn asking(&self) -> Asking {
        Asking {
            form: self.secret.form(),
            name: self.secret.secret.clone(),
            initial: patterns(&self.initial),
            observer: party(&self.observer, &self.observes),
            see_modes: self.see_modes,
            notion: self.notion,
            ..Asking::default()
        }
    }
}
