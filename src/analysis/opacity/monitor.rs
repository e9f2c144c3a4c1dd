//! An observer written down, so that it runs without the model.

use super::machine::{Machine, NOWHERE};
use super::observer::{Follower, Knowledge, Observer};
use super::view::{View, event_name};
use crate::budget::{Budget, Stop};
use crate::error::Result;
use crate::formats::source::Source;
use crate::net::{Net, Phase};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The most cells of a stored monitor's table of states and events.
const CELLS: usize = 1 << 28;

/// What a monitor watches, and the names that it understands in a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// The files that it was made from, with their SHA-256.
    model: BTreeMap<String, String>,
    /// The clause that the verdicts are about.
    pub(crate) watches: String,
    pub(crate) events: Vec<String>,
    /// The model's other events, which leave the verdict as it is.
    pub(super) unseen: BTreeSet<String>,
    /// Activities' ids and names, with the events that they stand for.
    pub(super) aliases: BTreeMap<String, String>,
}

impl Heading {
    pub(crate) fn new(net: &Net, watches: &str, view: &View) -> Self {
        let seen: FxHashSet<&str> = view.events.iter().map(String::as_str).collect();
        let names: BTreeSet<&str> = net.transitions.iter().map(|transition| event_name(net, transition)).collect();
        let mut unseen: BTreeSet<String> =
            names.iter().filter(|&name| !seen.contains(name)).map(|&n| n.into()).collect();
        // What each id and name may be in a log. It is an alias if that is one event.
        let mut meanings: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for transition in net.transitions.iter().filter(|t| matches!(t.phase, Phase::Whole | Phase::Finish)) {
            let (id, name) = (net.activities[transition.activity].element.id.as_str(), event_name(net, transition));
            for key in [name].into_iter().chain(Some(id).filter(|id| !names.contains(id))) {
                meanings
                    .entry(key)
                    .or_default()
                    .extend(transition.modes.iter().filter_map(|&mode| view.event_of[mode]));
            }
        }
        let mut aliases = BTreeMap::new();
        for (key, events) in meanings.into_iter().filter(|(key, _)| !seen.contains(key)) {
            match Vec::from_iter(events)[..] {
                [] => _ = unseen.insert(key.to_owned()),
                // A name for several events is none of them, but must not be passed over.
                [event, ref others @ ..] => {
                    unseen.remove(key);
                    aliases.extend(others.is_empty().then(|| (key.to_owned(), view.events[event].clone())));
                }
            }
        }
        let model = net.files.iter().map(|file| (file.path.clone(), file.sha256.clone())).collect();
        Self { model, watches: watches.to_owned(), events: view.events.clone(), unseen, aliases }
    }

    /// An event that is seen, and whose name a logged activity has that is not.
    pub(crate) fn confusable<'a>(&self, net: &'a Net, view: &View) -> Option<&'a str> {
        let logged = net.transitions.iter().filter(|t| !t.silent && matches!(t.phase, Phase::Whole | Phase::Finish));
        let hidden = logged.filter(|transition| transition.modes.iter().any(|&mode| !view.sees(mode)));
        hidden.map(|transition| event_name(net, transition)).find(|&name| !self.unseen.contains(name))
    }
}

pub(crate) struct Monitor {
    pub(crate) heading: Heading,
    machine: Machine<Knowledge>,
}

/// The file. It starts in the first of its states.
#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    monitor: Heading,
    states: Vec<StoredState>,
}

#[derive(Serialize, Deserialize)]
struct StoredState {
    verdict: Knowledge,
    next: BTreeMap<String, u32>,
}

impl Monitor {
    pub(crate) fn new(heading: Heading, observer: &mut Observer, budget: &Budget) -> Result<Self, Stop> {
        Ok(Self { heading, machine: observer.machine(budget)? })
    }

    /// Whether `source` is JSON, which no model is.
    pub(crate) fn recognises(source: &Source) -> bool {
        source.text().is_ok_and(|text| text.trim_start().starts_with('{'))
    }

    pub(crate) fn read(source: &Source) -> Result<Self> {
        let stored: Stored = serde_json::from_str(&source.text()?)
            .map_err(|e| source.origin(e.line() as u32).error(format!("this is no monitor: {e}")))?;
        let broken = |cause: String| source.origin(0).error(cause);
        let Stored { format, monitor: heading, states } = stored;
        if format != 1 {
            return Err(broken("this version of ifcert reads monitors of format 1 only".into()));
        }
        if states.is_empty() || states.len().saturating_mul(heading.events.len()) > CELLS {
            return Err(broken(format!("a monitor has a state, and states times events are at most {CELLS}")));
        }
        let numbers: FxHashMap<&String, usize> = heading.events.iter().zip(0..).collect();
        let mut used = heading.aliases.values().chain(states.iter().flat_map(|state| state.next.keys()));
        if let Some(stranger) = used.find(|event| !numbers.contains_key(event)) {
            return Err(broken(crate::names::unknown("event", stranger, heading.events.iter().map(String::as_str))));
        }
        let mut machine = Machine::new(heading.events.len());
        for (number, state) in states.iter().enumerate() {
            if let Some(target) = state.next.values().find(|&&target| target as usize >= states.len()) {
                return Err(broken(format!("state {number} leads to state {target}, which does not exist")));
            }
            machine.push(state.verdict, heading.events.iter().map(|e| state.next.get(e).copied().unwrap_or(NOWHERE)));
        }
        Ok(Self { heading, machine })
    }

    pub(crate) fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let state = |(state, &verdict)| StoredState {
            verdict,
            next: self.edges(state).map(|(event, target)| (event.to_owned(), target)).collect(),
        };
        let states = (0..).zip(self.verdicts()).map(state).collect();
        serde_json::to_writer_pretty(&mut *out, &Stored { format: 1, monitor: self.heading.clone(), states })?;
        writeln!(out)
    }

    /// By state.
    pub(crate) fn verdicts(&self) -> &[Knowledge] {
        &self.machine.outputs
    }

    pub(crate) fn edges(&self, state: u32) -> impl Iterator<Item = (&str, u32)> {
        let events = self.heading.events.iter().map(String::as_str);
        events.zip(self.machine.row(state).iter().copied()).filter(|&(_, target)| target != NOWHERE)
    }
}

impl Follower for Monitor {
    type State = u32;

    fn start(&self) -> u32 {
        0
    }

    fn next(&mut self, state: u32, event: usize) -> Result<Option<u32>, Stop> {
        Ok(Some(self.machine.row(state)[event]).filter(|&target| target != NOWHERE))
    }

    fn knowledge(&mut self, state: u32) -> Result<Knowledge, Stop> {
        Ok(self.machine.outputs[state as usize])
    }
}
