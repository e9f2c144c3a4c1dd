//! Watching a running system for a leak or a fault: see [`LabelledModel::monitor`].

use super::opacity::Question;
use super::{LabelledModel, Options, Report};
use crate::analysis::opacity::observer::{self, Observer};
use crate::analysis::opacity::watch::{Answer, Watch};
use crate::analysis::opacity::{keeper::Blueprint, monitor};
use crate::error::{Error, Result};
use crate::formats::logs::{self, Entry};
use crate::formats::source::Source;
use crate::report;
use std::io::Read;

mirror! {
    /// What is known of the leak or the fault after some events.
    Knowledge from (observer::Knowledge) {
        /// It has happened.
        Yes,
        /// It has not, but inevitably will.
        Inev,
        /// One of those two.
        InevYes,
        /// It has not, and may or may not.
        No,
        /// It never can.
        Never,
        /// The events leave it open.
        Unsure,
    }
}

/// A monitor. It runs without its model.
pub struct Monitor(monitor::Monitor);

/// What a monitor says of one event of a log.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Empty if the log has no cases.
    pub case: &'a str,
    /// As the log names it.
    pub name: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// `None` once the case has done what the model does not allow.
    pub knowledge: Option<Knowledge>,
}

impl LabelledModel {
    /// Makes a monitor: of the fault if `question` has one, of the leak if it has an administrator, and otherwise of
    /// what the observer knows of the secret. Meeting a limit is an error that has a [`limit`](Error::limit).
    pub fn monitor(&self, question: &Question, options: &Options) -> Result<Monitor> {
        options.run(|budget| {
            let Blueprint { task, view, heading, property } =
                question.keeper.blueprint(&self.0, &question.asking, budget)?;
            let observer = property.and_then(|property| Observer::new(&task.net, &property, &view, budget));
            let monitor = observer.and_then(|mut observer| monitor::Monitor::new(heading, &mut observer, budget));
            monitor.map(Monitor).map_err(Error::stopped)
        })
    }
}

impl Monitor {
    /// Reads what [`Monitor::json`] or `ifcert monitor --write` wrote. `name` stands for its path in errors.
    pub fn parse(name: &str, json: &str) -> Result<Self> {
        monitor::Monitor::read(&Source::new(name, json)?).map(Self)
    }

    /// The monitor, to be stored.
    pub fn json(&self) -> Result<String> {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).map_err(|error| Error::usage(error.to_string()))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Runs over a log (XES, CSV, or lines of `event` or `case,event`), and tells `listener` of each event. The verdict
    /// is `Violated` if any case raised an alarm. Limits are looked at between events, not while `log` blocks.
    pub fn watch(
        &mut self,
        name: &str,
        log: impl Read + Send,
        options: &Options,
        mut listener: impl FnMut(Event<'_>) + Send,
    ) -> Result<Report> {
        options.run(|budget| {
            let tell = |entry: &Entry, answer| {
                let knowledge = if let Answer::Known(known) = answer { Some(Knowledge::of(known)) } else { None };
                listener(Event { case: entry.case, name: entry.activity, line: entry.line, knowledge });
                true
            };
            let heading = self.0.heading.clone();
            let summary = Watch::new(&heading, &mut self.0, budget, tell).over(name, log, &logs::Options::default())?;
            let blank = report::Report::new("monitor", name, false, None);
            Report::of(&report::opacity::monitor::watched(blank, &heading, name, summary), options)
        })
    }
}
