//! What an observer can be sure of, and whether an administrator notices: see [`LabelledModel::opacity`] and
//! [`LabelledModel::diagnose`]. Names may be ids or display names, and `*` is a wildcard.

use super::run::Runs;
use super::{LabelledModel, Options, Report, Run, Verdict};
use crate::analysis::opacity::asking::{Asking, Task};
use crate::analysis::opacity::keeper::{self, Keeper, Requirement};
use crate::analysis::opacity::{self, View, diagnosis, search};
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::Net;
use crate::policy::secrets::{self, Form};
use crate::{report, verdict};

mirror! {
    /// What the observer must never be sure of.
    Notion into (secrets::Notion) {
        /// That the secret held at the last event seen.
        Trace,
        /// That it holds, or inevitably will.
        Inevitable,
        /// That it holds, or that it does not.
        TwoSided,
        /// That it holds now, when unseen steps may have followed the last event.
        CurrentState,
        /// That it held at the start.
        InitialState,
        /// That it held at any time.
        InfiniteStep,
    }
}

/// A secret, who must not learn it, and who keeps watch. What is left out comes from the policy's `[[secret]]`
/// tables. Without those, the secret is that a High activity has happened, and the Low subjects observe.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Question {
    pub(super) asking: Asking,
    pub(super) keeper: Keeper,
}

fn patterns(names: &[&str]) -> Vec<Pattern> {
    names.iter().map(|name| Pattern::new(name, Origin::default())).collect()
}

impl Question {
    fn secret(mut self, form: Form) -> Self {
        self.asking.form = Some(form);
        self
    }

    /// The secret is that the system is in one of these states, or that one of these places is marked.
    pub fn secret_states(self, states: &[&str]) -> Self {
        self.secret(Form::States(patterns(states)))
    }

    /// The secret is that one of these activities or events has happened.
    pub fn secret_events(self, events: &[&str]) -> Self {
        self.secret(Form::Happened(patterns(events)))
    }

    /// The secret is that the marking meets a condition, such as `won & bids >= 2`.
    pub fn secret_marking(self, condition: &str) -> Self {
        self.secret(Form::Marking(condition.to_owned(), Origin::default()))
    }

    /// The secret is that the run matches a regular expression, such as `.* unlock [^lock]*`.
    pub fn secret_language(self, expression: &str) -> Self {
        self.secret(Form::Language(expression.to_owned(), Origin::default()))
    }

    /// The secret is the policy's one with this name.
    pub fn named(mut self, name: &str) -> Self {
        (self.asking.form, self.asking.name) = (None, Some(name.to_owned()));
        self
    }

    /// An automaton starts in any of these states, not in its own.
    pub fn initial(mut self, states: &[&str]) -> Self {
        self.asking.initial = patterns(states);
        self
    }

    /// The observer sees what these subjects do.
    pub fn observer(mut self, subjects: &[&str]) -> Self {
        self.asking.observer.get_or_insert_default().subjects = patterns(subjects);
        self
    }

    /// The observer sees these activities or events.
    pub fn observes(mut self, events: &[&str]) -> Self {
        self.asking.observer.get_or_insert_default().activities = patterns(events);
        self
    }

    /// The default is `CurrentState` for a secret of states, else `Trace`.
    pub fn notion(mut self, notion: Notion) -> Self {
        self.asking.notion = Some(notion.inner());
        self
    }

    /// In place of a [`Notion`]: the observer must never be sure that the secret held at most `k` events ago.
    pub fn k_step(mut self, k: usize) -> Self {
        (self.asking.notion, self.asking.k) = (Some(secrets::Notion::KStep), Some(k));
        self
    }

    /// For secrets of the past: to be sure that it held, if not when, is to be sure.
    pub fn strong(mut self) -> Self {
        self.asking.strength = Some(secrets::Strength::Strong);
        self
    }

    /// The administrator sees what these subjects do.
    pub fn administrator(mut self, subjects: &[&str]) -> Self {
        self.keeper.administrator.get_or_insert_default().subjects = patterns(subjects);
        self
    }

    /// The administrator sees these activities or events.
    pub fn administrator_observes(mut self, events: &[&str]) -> Self {
        self.keeper.administrator.get_or_insert_default().activities = patterns(events);
        self
    }

    /// The administrator watches for one of these events itself, not for a leak.
    pub fn fault(mut self, events: &[&str]) -> Self {
        self.keeper.fault = patterns(events);
        self
    }
}

/// Whether the secrets stay hidden.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opacity {
    /// The verdict on all of them, the notes and the written forms.
    pub report: Report,
    /// The question's secret, or each of the policy's.
    pub secrets: Vec<Secret>,
}

/// The answer for one secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Secret {
    /// Its name in the policy.
    pub name: Option<String>,
    /// `Holds` if it is opaque.
    pub verdict: Verdict,
    /// The events after which the observer is sure, if there are such.
    pub observation: Option<Vec<String>>,
    /// A run behind them. Its key steps are those that are seen.
    pub witness: Option<Run>,
}

/// Whether the administrator notices each leak or fault.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The notes and the written forms. Its verdict is whether all are diagnosable.
    pub report: Report,
    /// The fault, or the leak of each secret.
    pub watched: Vec<Watched>,
}

/// The answers for one leak or fault, each `None` if it stayed undecided.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Watched {
    /// The secret's name in the policy.
    pub name: Option<String>,
    /// It is always noticed.
    pub diagnosable: Option<bool>,
    /// Within so many events, if it is.
    pub delay: Option<usize>,
    /// It is always known to be inevitable before it happens.
    pub predictable: Option<bool>,
    /// Why it is not diagnosable.
    pub undiagnosed: Option<Confusion>,
    /// Why it is not predictable.
    pub unpredicted: Option<Confusion>,
}

/// Two runs that the administrator cannot tell apart in time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Confusion {
    /// It has the leak or the fault.
    pub faulty: Run,
    /// It never has. There is none if the leak is there from the start.
    pub innocent: Option<Run>,
}

impl LabelledModel {
    /// Decides whether the observer can ever be sure of the secret.
    pub fn opacity(&self, question: &Question, options: &Options) -> Result<Opacity> {
        options.run(|budget| {
            let found = question.asking.decide(&self.0, budget)?;
            let secret = |(task, (_, outcome)): (&Task, &(search::Question, search::Outcome))| {
                let run = outcome.disclosure.as_ref().map(|disclosure| &disclosure.run);
                let observed = |run: &opacity::Run| task.attacker.observation(&run.steps);
                Secret {
                    name: task.stated.name.clone(),
                    verdict: Verdict::of(verdict::Verdict::of(run.is_some(), outcome.stop.as_ref())),
                    observation: run.map(|run| observed(run).into_iter().map(str::to_owned).collect()),
                    witness: run.map(|run| seen(&task.net, &task.attacker, run)),
                }
            };
            let secrets = found.tasks.iter().zip(&found.answers).map(secret).collect();
            Ok(Opacity { report: Report::of(&report::opacity::report(&found), options)?, secrets })
        })
    }

    /// Decides whether the administrator always notices a leak or a fault, and whether in advance.
    pub fn diagnose(&self, question: &Question, options: &Options) -> Result<Diagnosis> {
        options.run(|budget| {
            let found = question.keeper.diagnose(&self.0, &question.asking, None, &[], budget)?;
            let watched = found.tasks.iter().zip(&found.answers).map(watched).collect();
            let report = report::opacity::diagnose::report(&found, &[Requirement::Diagnosable]);
            Ok(Diagnosis { report: Report::of(&report, options)?, watched })
        })
    }
}

fn seen(net: &Net, view: &View, run: &opacity::Run) -> Run {
    let key_steps = (0..run.steps.len()).filter(|&position| view.sees(run.steps[position])).collect();
    Run { key_steps, loop_start: run.loop_start, ..Runs::default().of(net, &run.steps) }
}

fn watched((task, answer): (&Task, &keeper::Answer)) -> Watched {
    let run = |run: &opacity::Run| seen(&task.net, &answer.administrator, run);
    let confusion =
        |own: &diagnosis::Confusion| Confusion { faulty: run(&own.faulty), innocent: own.innocent.as_ref().map(run) };
    let (undiagnosed, unpredicted) =
        (answer.against(Requirement::Diagnosable), answer.against(Requirement::Predictable));
    Watched {
        name: task.stated.name.clone(),
        diagnosable: undiagnosed.map(|against| against.is_none()),
        delay: answer.delay(),
        predictable: unpredicted.map(|against| against.is_none()),
        undiagnosed: undiagnosed.flatten().map(confusion),
        unpredicted: unpredicted.flatten().map(confusion),
    }
}
