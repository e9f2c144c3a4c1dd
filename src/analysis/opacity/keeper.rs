//! An administrator who keeps watch for a leak or a fault: what `diagnose` decides, and what a monitor is made of.

use super::asking::{Asking, Task};
use super::diagnosis::{self, Confusion, Outcome, Silence};
use super::monitor::Heading;
use super::{Detail, Secret, View};
use crate::budget::{Budget, Stop};
use crate::error::{Error, Result};
use crate::formats::{automata, source::Source};
use crate::names::Pattern;
use crate::net::{Note, NoteKind};
use crate::policy::Labelled;
use crate::policy::secrets::{Form, Party, Stated};

/// Who keeps watch, and for what if not for a leak.
#[derive(Clone, Debug, Default)]
pub(crate) struct Keeper {
    pub(crate) administrator: Option<Party>,
    /// Events that are watched for themselves.
    pub(crate) fault: Vec<Pattern>,
    /// Where an activity's start is a step of its own, that is seen too.
    pub(crate) see_starts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Requirement {
    /// It is always noticed, within some number of events
    Diagnosable,
    /// It is always known to be inevitable before it happens
    Predictable,
}

pub(crate) struct Diagnosis {
    /// Otherwise it is of faults.
    pub(crate) of_leaks: bool,
    pub(crate) ignored: Vec<Silence>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) answers: Vec<Answer>,
    pub(crate) notes: Vec<Note>,
}

/// What was found about one leak or fault.
pub(crate) struct Answer {
    /// The clause that is true once it has happened.
    pub(crate) claim: String,
    pub(crate) administrator: View,
    pub(crate) outcome: Outcome,
}

impl Answer {
    /// `None` if it is undecided, else what speaks against it, if anything.
    pub(crate) fn against(&self, requirement: Requirement) -> Option<Option<&Confusion>> {
        match requirement {
            Requirement::Diagnosable => self.outcome.diagnosable.as_ref().map(|answer| answer.as_ref().err()),
            Requirement::Predictable => self.outcome.predictable.as_ref().map(|answer| answer.as_ref().err()),
        }
    }

    pub(crate) fn delay(&self) -> Option<usize> {
        self.outcome.diagnosable.as_ref()?.as_ref().ok().copied()
    }
}

/// What a monitor is made of.
pub(crate) struct Blueprint {
    pub(crate) task: Task,
    pub(crate) view: View,
    pub(crate) heading: Heading,
    pub(crate) property: Result<Secret, Stop>,
}

impl Keeper {
    /// `fault_types` is a libFAUDES map of failure types.
    pub(crate) fn diagnose(
        &self,
        labelled: &Labelled,
        asking: &Asking,
        fault_types: Option<&Source>,
        ignore: &[Silence],
        budget: &Budget,
    ) -> Result<Diagnosis> {
        let mut notes = Vec::new();
        let types = fault_types.map(|source| self::fault_types(source, &mut notes)).transpose()?;
        let faults = self.faults(asking, types.unwrap_or_default())?;
        let of_leaks = faults.is_empty();
        let mut tasks = asking.tasks(labelled, faults)?;
        for task in &mut tasks {
            task.inputs.extend(fault_types.map(|source| source.name.to_string()));
            if of_leaks {
                task.note_blind_spots();
            }
        }
        let answer = |task: &Task| {
            let administrator = self.view(asking, task)?;
            let (claim, outcome) = match if of_leaks { task.leak(budget)? } else { Ok(task.secret.clone()) } {
                Ok(property) => {
                    let outcome = diagnosis::check(&task.net, &property, &administrator, ignore, budget);
                    (property.claim, outcome)
                }
                Err(stop) => (task.leak_claim(), Outcome { stop: Some(stop), ..Outcome::default() }),
            };
            Ok(Answer { claim, administrator, outcome })
        };
        let answers = tasks.iter().map(answer).collect::<Result<_>>()?;
        Ok(Diagnosis { of_leaks, ignored: ignore.to_vec(), tasks, answers, notes })
    }

    /// A monitor watches for the fault if there is one, for the leak if an administrator is named, and
    /// otherwise for the secret itself, with the observer's eyes.
    pub(crate) fn blueprint(&self, labelled: &Labelled, asking: &Asking, budget: &Budget) -> Result<Blueprint> {
        let faults = self.faults(asking, Vec::new())?;
        let of_fault = !faults.is_empty();
        let Ok([mut task]) = <[Task; 1]>::try_from(asking.tasks(labelled, faults)?) else {
            return Err(Error::usage("the policy has several secrets; choose one by its name with --secret"));
        };
        let of_leak = !of_fault && self.is_named(&task);
        let view = match of_fault || of_leak {
            true => self.view(asking, &task)?,
            false => View::attacker(&task.net, &task.stated.observer, self.detail(asking))?,
        };
        if !of_fault {
            task.note_blind_spots();
        }
        let heading =
            Heading::new(&task.net, &if of_leak { task.leak_claim() } else { task.secret.claim.clone() }, &view);
        if let Some(name) = heading.confusable(&task.net, &view) {
            let text =
                format!("an activity that is not seen is also called '{name}'; a log must give its id, or omit it");
            task.net.note(NoteKind::Warning, "shared-name", &task.stated.origin, text);
        }
        let property = if of_leak { task.leak(budget)? } else { Ok(task.secret.clone()) };
        Ok(Blueprint { task, view, heading, property })
    }

    pub(crate) fn says_more(&self) -> bool {
        !self.fault.is_empty() || self.see_starts || self.administrator.is_some()
    }

    /// The faults as secrets that have happened: its own, then `more`.
    fn faults(&self, asking: &Asking, more: Vec<Stated>) -> Result<Vec<Stated>> {
        let own = Stated { form: Some(Form::Happened(self.fault.clone())), ..Stated::default() };
        let faults: Vec<_> = (!self.fault.is_empty()).then_some(own).into_iter().chain(more).collect();
        if !faults.is_empty() && asking.speaks_of_a_leak() {
            return Err(Error::usage(
                "a fault has no secret and no observer; --administrator and --administrator-observes say what is seen",
            ));
        }
        Ok(faults)
    }

    fn is_named(&self, task: &Task) -> bool {
        self.administrator.is_some() || !task.stated.administrator.is_empty()
    }

    fn detail(&self, asking: &Asking) -> Detail {
        Detail { starts: self.see_starts, modes: asking.see_modes }
    }

    /// An administrator who is not named sees every observable event.
    fn view(&self, asking: &Asking, task: &Task) -> Result<View> {
        let party = self.administrator.clone().unwrap_or_else(|| task.stated.administrator.clone());
        View::of(&task.net, &party, "the administrator", self.detail(asking))
    }
}

fn fault_types(source: &Source, notes: &mut Vec<Note>) -> Result<Vec<Stated>> {
    let types = automata::failure_types(source)?;
    if types.iter().any(|kind| kind.has_indicators) {
        let text = "indicator events are not used: every failure must be noticed, whatever follows it".into();
        notes.push(Note { kind: NoteKind::Note, code: "indicators-unused", text, origin: source.origin(0) });
    }
    let stated = |kind: automata::FailureType| {
        let events = kind.events.into_iter().map(|(event, origin)| Pattern::new(&event, origin)).collect();
        Stated {
            name: Some(kind.name),
            origin: source.origin(0),
            form: Some(Form::Happened(events)),
            ..Stated::default()
        }
    };
    Ok(types.into_iter().map(stated).collect())
}
