//! A monitor at work on a log. It holds one state for each open case, however long the case is.

use super::monitor::Heading;
use super::observer::{Follower, Knowledge};
use super::view::start_name;
use crate::budget::{Budget, Stop};
use crate::error::Error;
use crate::formats::logs::{self, Entry, Lifecycle, Listener};
use crate::names;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;

/// How many alarms, and how many deviations, a summary lists. It counts them all.
pub(crate) const LISTED: usize = 100;
const EVENTS_PER_CHECK: u64 = 4096;

/// What is said of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Answer {
    Known(Knowledge),
    /// The model does not allow the event, here or at all.
    NotAllowed,
    /// An earlier event of the case was not allowed.
    OffModel,
}

impl Answer {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Known(knowledge) => knowledge.word(),
            Self::NotAllowed => "not-allowed",
            Self::OffModel => "off-model",
        }
    }
}

/// A case's first alarm, or the event with which it left the model.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Incident {
    pub(crate) case: String,
    pub(crate) event: String,
    pub(crate) line: u32,
    pub(crate) verdict: &'static str,
    /// Set if the model has no such event at all.
    #[serde(skip)]
    pub(crate) unknown: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) events: u64,
    /// Those of `events` that the monitor does not see, by their activity or their lifecycle.
    pub(crate) passed_over: u64,
    /// How many cases ended with each answer.
    pub(crate) endings: BTreeMap<Answer, u64>,
    pub(crate) alarmed: u64,
    pub(crate) alarms: Vec<Incident>,
    pub(crate) deviations: Vec<Incident>,
    pub(crate) stop: Option<Stop>,
}

#[derive(Clone, Copy)]
struct Case<S> {
    /// `None` once it has left the model.
    state: Option<S>,
    last: Answer,
    alarmed: bool,
}

/// What a name in a log means: the event of its start and that of its end, where they are seen.
#[derive(Clone, Copy, Default)]
struct Meaning {
    start: Option<usize>,
    end: Option<usize>,
}

pub(crate) struct Watch<'a, F: Follower, T> {
    follower: &'a mut F,
    /// Is told of each event's answer, and says whether to go on.
    tell: T,
    budget: &'a Budget,
    meanings: FxHashMap<String, Meaning>,
    cases: FxHashMap<Box<str>, Case<F::State>>,
    summary: Summary,
}

impl<'a, F: Follower, T: FnMut(&Entry, Answer) -> bool> Watch<'a, F, T> {
    pub(crate) fn new(heading: &Heading, follower: &'a mut F, budget: &'a Budget, tell: T) -> Self {
        let numbers: FxHashMap<&str, usize> = heading.events.iter().map(String::as_str).zip(0..).collect();
        let meaning = |name: &str| Meaning {
            start: numbers.get(start_name(name).as_str()).copied(),
            end: numbers.get(name).copied(),
        };
        let own = heading.events.iter().chain(&heading.unseen).map(|name| (name, name));
        let entry = |(name, event): (&String, &String)| (name.clone(), meaning(event));
        let meanings = heading.aliases.iter().chain(own).map(entry).collect();
        Self { follower, tell, budget, meanings, cases: FxHashMap::default(), summary: Summary::default() }
    }

    /// Watches the log called `name` to its end, or until the budget is spent.
    pub(crate) fn over(mut self, name: &str, input: impl Read, options: &logs::Options) -> Result<Summary, Error> {
        if let Err(error) = logs::read(name, input, options, self.budget, &mut self) {
            self.summary.stop = Some(self.budget.check().err().ok_or(error)?);
        }
        self.cases.values().for_each(|case| *self.summary.endings.entry(case.last).or_default() += 1);
        Ok(self.summary)
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        self.meanings.get(name).or_else(|| self.meanings.get(&names::collapse(name))).copied()
    }

    fn judge(&mut self, entry: &Entry) -> Result<Answer, Stop> {
        if self.summary.events.is_multiple_of(EVENTS_PER_CHECK) {
            self.budget.check()?;
        }
        let meaning = self.meaning(entry.activity);
        let case = match self.cases.get_mut(entry.case) {
            Some(case) => case,
            None => {
                let state = self.follower.start();
                let last = Answer::Known(self.follower.knowledge(state)?);
                self.cases.entry(entry.case.into()).or_insert(Case { state: Some(state), last, alarmed: false })
            }
        };
        let Some(state) = case.state else {
            return Ok(Answer::OffModel);
        };
        case.state = match (meaning, entry.lifecycle) {
            (None, _) => None,
            (Some(Meaning { start: Some(event), .. }), Lifecycle::Start)
            | (Some(Meaning { end: Some(event), .. }), Lifecycle::Complete) => self.follower.next(state, event)?,
            _ => {
                self.summary.passed_over += 1;
                Some(state)
            }
        };
        case.last = match case.state {
            Some(state) => Answer::Known(self.follower.knowledge(state)?),
            None => Answer::NotAllowed,
        };
        let answer = case.last;
        let list = match answer {
            Answer::Known(knowledge) if knowledge.is_alarm() && !case.alarmed => {
                case.alarmed = true;
                self.summary.alarmed += 1;
                &mut self.summary.alarms
            }
            Answer::NotAllowed => &mut self.summary.deviations,
            _ => return Ok(answer),
        };
        if list.len() < LISTED {
            let known = self.meanings.keys().map(String::as_str).collect::<std::collections::BTreeSet<_>>();
            let unknown = meaning.is_none().then(|| names::unknown("event", entry.activity, known));
            let (case, event) = (entry.case.to_owned(), entry.activity.to_owned());
            list.push(Incident { case, event, line: entry.line, verdict: answer.word(), unknown });
        }
        Ok(answer)
    }
}

impl<F: Follower, T: FnMut(&Entry, Answer) -> bool> Listener for Watch<'_, F, T> {
    fn knows(&self, name: &str) -> bool {
        self.meanings.contains_key(name)
    }

    fn event(&mut self, entry: &Entry) -> ControlFlow<()> {
        let told = self.judge(entry).and_then(|answer| {
            self.summary.events += 1;
            let heard = (self.tell)(entry, answer);
            heard.then_some(()).ok_or_else(|| Stop::Limit("the output was closed before the log ended".into()))
        });
        self.summary.stop = told.err();
        if self.summary.stop.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn close(&mut self, case: &str) {
        if let Some(case) = self.cases.remove(case) {
            *self.summary.endings.entry(case.last).or_default() += 1;
        }
    }
}
