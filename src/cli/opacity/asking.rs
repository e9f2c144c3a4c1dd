//! The flags with which `opacity`, `diagnose` and `monitor` state a secret and its observer.

use super::lists::{Names, party, patterns};
use crate::analysis::opacity::{Detail, Secret, View, observer};
use crate::budget::{Budget, Stop};
use crate::error::{Error, Origin, Result};
use crate::formats::automata;
use crate::names;
use crate::net::{Net, NoteKind};
use crate::policy::secrets::{Form, Notion, Stated};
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
pub(in crate::cli) struct Asking {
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
    pub(super) see_modes: bool,
    /// What the observer must never be sure of [default: current-state for a secret of states, else trace]
    #[arg(long, value_enum, ignore_case = true)]
    notion: Option<Notion>,
    #[command(flatten)]
    secret: SecretFlags,
}

/// One secret, on the net that it is asked of.
pub(in crate::cli) struct Task {
    pub(in crate::cli) stated: Stated,
    pub(in crate::cli) net: Net,
    /// The files that were read beside the model.
    pub(in crate::cli) inputs: Vec<String>,
    pub(in crate::cli) secret: Secret,
    pub(in crate::cli) attacker: View,
    pub(in crate::cli) notion: Notion,
}

impl Asking {
    /// Whether a flag speaks of the model, its secret or its observer.
    pub(in crate::cli) fn says_more(&self) -> bool {
        self.speaks_of_a_leak() || self.policy.is_some() || !self.initial.is_empty() || self.see_modes
    }

    pub(super) fn speaks_of_a_leak(&self) -> bool {
        let secret = self.secret.form().is_some() || self.secret.secret.is_some();
        secret || self.notion.is_some() || party(&self.observer, &self.observes).is_some()
    }

    /// Resolves on the model what `choose` makes of the secrets. The flags overrule what a table says.
    pub(in crate::cli) fn tasks(&self, choose: impl FnOnce(Vec<Stated>) -> Vec<Stated>) -> Result<Vec<Task>> {
        let labelled = crate::policy::load(&self.models, self.policy.as_deref())?;
        let secrets = choose(self.secrets(labelled.policy.secrets)?);
        let nets = std::iter::repeat_n(labelled.net, secrets.len());
        secrets.into_iter().zip(nets).map(|(stated, net)| self.task(stated, net)).collect()
    }

    /// The command line's secret, else the policy's `secrets`, else the default one.
    fn secrets(&self, secrets: Vec<Stated>) -> Result<Vec<Stated>> {
        if let Some(form) = self.secret.form() {
            return Ok(vec![Stated { form: Some(form), ..Stated::default() }]);
        }
        let Some(name) = &self.secret.secret else {
            return Ok(if secrets.is_empty() { vec![Stated::default()] } else { secrets });
        };
        let named = secrets.iter().find(|secret| secret.name.as_ref() == Some(name));
        let known = secrets.iter().filter_map(|secret| secret.name.as_deref());
        Ok(vec![named.ok_or_else(|| Error::usage(names::unknown("secret", name, known)))?.clone()])
    }

    fn task(&self, mut stated: Stated, mut net: Net) -> Result<Task> {
        let initial = if self.initial.is_empty() { stated.initial.clone() } else { patterns(&self.initial) };
        if !initial.is_empty() {
            automata::start_in(&mut net, &initial)?;
        }
        if let Some(note) = net.notes.iter().find(|note| note.code == automata::NO_INITIAL_STATE) {
            return Err(note.origin.error(format!("{}; name one with --initial", note.text)));
        }
        stated.observer = party(&self.observer, &self.observes).unwrap_or(stated.observer);
        let secret = Secret::of(&net, stated.form.as_ref())?;
        let attacker = View::attacker(&net, &stated.observer, Detail { starts: true, modes: self.see_modes })?;
        let usual = if secret.is_of_states() { Notion::CurrentState } else { Notion::Trace };
        let notion = self.notion.or(stated.notion).or(stated.k.map(|_| Notion::KStep)).unwrap_or(usual);
        if notion == Notion::InitialState && !secret.is_of_states() {
            return Err(stated.origin.error("initial-state opacity needs a secret of states, or a condition"));
        }
        let automaton = if let Some(Form::Automaton(path)) = &stated.form { Some(path) } else { None };
        let inputs = self.policy.iter().chain(automaton).map(|path| path.display().to_string()).collect();
        Ok(Task { stated, net, inputs, secret, attacker, notion })
    }
}

impl Task {
    /// Warns of what could make a pass mean less than it seems to.
    pub(in crate::cli) fn note_blind_spots(&mut self) {
        let (net, who, origin) = (&mut self.net, &self.attacker.who, &self.stated.origin);
        if self.attacker.events.is_empty() {
            net.note(NoteKind::Warning, "sees-nothing", origin, format!("{who} sees no event at all"));
        }
        if let Some(activity) = self.attacker.blurred(net) {
            let name = net.activities[activity].element.display();
            let text = format!("{who} sees '{name}', but not which of its modes fired; --see-modes shows that too");
            net.note(NoteKind::Assumption, "modes-unseen", origin, text);
        }
    }

    pub(in crate::cli) fn leak_claim(&self) -> String {
        observer::leak_claim(&self.secret, &self.attacker, self.notion)
    }

    /// The property that the attacker has learnt the secret.
    pub(in crate::cli) fn leak(&self, budget: &Budget) -> Result<Result<Secret, Stop>> {
        if matches!(self.notion, Notion::InitialState | Notion::KStep | Notion::InfiniteStep) {
            let cause = "a leak is watched for under the notions trace, inevitable, two-sided and current-state only";
            return Err(self.stated.origin.error(cause));
        }
        Ok(observer::leak(&self.net, &self.secret, &self.attacker, self.notion, budget))
    }
}
