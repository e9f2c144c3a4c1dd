//! From what a user states to a question with every name resolved and every default filled in.

use super::search::{self, Outcome, Question};
use super::{Detail, Secret, View, observer};
use crate::budget::{Budget, Stop};
use crate::error::{Error, Result};
use crate::formats::automata;
use crate::names::{self, Pattern};
use crate::net::{Net, NoteKind};
use crate::policy::Labelled;
use crate::policy::secrets::{Form, Notion, Party, Stated, Strength};

/// A secret and its observer. What is stated here overrules the policy's `[[secret]]` tables.
#[derive(Clone, Debug, Default)]
pub(crate) struct Asking {
    pub(crate) form: Option<Form>,
    /// Picks one of the policy's secrets.
    pub(crate) name: Option<String>,
    /// The states to start in, if not the automaton's own.
    pub(crate) initial: Vec<Pattern>,
    pub(crate) observer: Option<Party>,
    /// Whoever sees a transition also sees which of its modes fired.
    pub(crate) see_modes: bool,
    pub(crate) notion: Option<Notion>,
    pub(crate) k: Option<usize>,
    pub(crate) strength: Option<Strength>,
}

/// One secret, on the net that it is asked of.
pub(crate) struct Task {
    pub(crate) stated: Stated,
    pub(crate) net: Net,
    /// The files that were read beside the model.
    pub(crate) inputs: Vec<String>,
    pub(crate) secret: Secret,
    pub(crate) attacker: View,
    pub(crate) notion: Notion,
}

/// For each secret, whether it is opaque.
pub(crate) struct Opacity {
    pub(crate) tasks: Vec<Task>,
    pub(crate) answers: Vec<(Question, Outcome)>,
}

impl Asking {
    pub(crate) fn decide(&self, labelled: &Labelled, budget: &Budget) -> Result<Opacity> {
        let mut tasks = self.tasks(labelled, Vec::new())?;
        let questions = tasks.iter_mut().map(question).collect::<Result<Vec<_>>>()?;
        let check = |(task, question): (&Task, Question)| {
            (question, search::check(&task.net, &task.secret, &task.attacker, question, budget))
        };
        let answers = tasks.iter().zip(questions).map(check).collect();
        Ok(Opacity { tasks, answers })
    }

    /// Whether anything is said of the model, its secret or its observer.
    pub(crate) fn says_more(&self) -> bool {
        self.speaks_of_a_leak() || !self.initial.is_empty() || self.see_modes
    }

    pub(crate) fn speaks_of_a_leak(&self) -> bool {
        self.form.is_some() || self.name.is_some() || self.notion.is_some() || self.observer.is_some()
    }

    /// Resolves `faults` on the model, or the secrets if there are none.
    pub(crate) fn tasks(&self, labelled: &Labelled, faults: Vec<Stated>) -> Result<Vec<Task>> {
        let secrets = if faults.is_empty() { self.secrets(&labelled.policy.secrets)? } else { faults };
        secrets.into_iter().map(|stated| self.task(stated, labelled)).collect()
    }

    /// The secret that is stated here, else the policy's `secrets`, else the default one.
    fn secrets(&self, secrets: &[Stated]) -> Result<Vec<Stated>> {
        if let Some(form) = self.form.clone() {
            return Ok(vec![Stated { form: Some(form), ..Stated::default() }]);
        }
        let Some(name) = &self.name else {
            return Ok(if secrets.is_empty() { vec![Stated::default()] } else { secrets.to_vec() });
        };
        let named = secrets.iter().find(|secret| secret.name.as_ref() == Some(name));
        let known = secrets.iter().filter_map(|secret| secret.name.as_deref());
        Ok(vec![named.ok_or_else(|| Error::usage(names::unknown("secret", name, known)))?.clone()])
    }

    fn task(&self, mut stated: Stated, labelled: &Labelled) -> Result<Task> {
        let mut net = labelled.net.clone();
        (stated.k, stated.strength) = (self.k.or(stated.k), self.strength.or(stated.strength));
        let initial = if self.initial.is_empty() { &stated.initial } else { &self.initial };
        if !initial.is_empty() {
            automata::start_in(&mut net, initial)?;
        }
        if let Some(note) = net.notes.iter().find(|note| note.code == automata::NO_INITIAL_STATE) {
            return Err(note.origin.error(format!("{}; name one with --initial", note.text)));
        }
        stated.observer = self.observer.clone().unwrap_or(stated.observer);
        let secret = Secret::of(&net, stated.form.as_ref())?;
        let attacker = View::attacker(&net, &stated.observer, Detail { starts: true, modes: self.see_modes })?;
        let usual = if secret.is_of_states() { Notion::CurrentState } else { Notion::Trace };
        let notion = self.notion.or(stated.notion).or(stated.k.map(|_| Notion::KStep)).unwrap_or(usual);
        if notion == Notion::InitialState && !secret.is_of_states() {
            return Err(stated.origin.error("initial-state opacity needs a secret of states, or a condition"));
        }
        let automaton = if let Some(Form::Automaton(path)) = &stated.form { Some(path) } else { None };
        let policy = labelled.policy.files.iter().map(|file| file.path.clone());
        let inputs = policy.chain(automaton.map(|path| path.display().to_string())).collect();
        Ok(Task { stated, net, inputs, secret, attacker, notion })
    }
}

impl Task {
    /// Warns of what could make a pass mean less than it seems to.
    pub(crate) fn note_blind_spots(&mut self) {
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

    pub(crate) fn leak_claim(&self) -> String {
        observer::leak_claim(&self.secret, &self.attacker, self.notion)
    }

    /// The property that the attacker has learnt the secret.
    pub(crate) fn leak(&self, budget: &Budget) -> Result<Result<Secret, Stop>> {
        if matches!(self.notion, Notion::InitialState | Notion::KStep | Notion::InfiniteStep) {
            let cause = "a leak is watched for under the notions trace, inevitable, two-sided and current-state only";
            return Err(self.stated.origin.error(cause));
        }
        Ok(observer::leak(&self.net, &self.secret, &self.attacker, self.notion, budget))
    }
}

fn question(task: &mut Task) -> Result<Question> {
    let Stated { k, strength, ref origin, .. } = task.stated;
    if task.notion == Notion::KStep && k.is_none() {
        return Err(origin.error("k-step opacity needs a number of steps: give --k"));
    }
    let steps = matches!(task.notion, Notion::KStep | Notion::InfiniteStep);
    for (setting, unused) in
        [("k", k.is_some() && task.notion != Notion::KStep), ("strength", strength.is_some() && !steps)]
    {
        if unused {
            let text = format!("'{setting}' means nothing for this notion, and is ignored");
            task.net.note(NoteKind::Warning, "unused-setting", origin, text);
        }
    }
    task.note_blind_spots();
    Ok(Question { notion: task.notion, k: k.unwrap_or(0), strength: strength.unwrap_or_default() })
}
