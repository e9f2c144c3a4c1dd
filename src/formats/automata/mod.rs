//! Automata as the field of discrete-event systems saves them: UMDES, libFAUDES and Aldebaran.
//!
//! Each reader gives the same plain [`Automaton`]. Several of them become one net, with a place
//! for each state and an activity for each event.

mod aldebaran;
mod components;
mod compose;
mod faudes;
mod faudes_failures;
mod faudes_tokens;
#[cfg(test)]
mod tests;
mod umdes;

pub(crate) use components::{components, start_in};
pub(crate) use faudes_failures::{FailureType, failure_types};

use super::source::Source;
use crate::budget::pace;
use crate::error::{Origin, Result};
use crate::limits;
use crate::net::{Net, Note, NoteKind};
use rustc_hash::FxHashMap;

/// The kind of the activity that stands for an automaton's event.
pub(crate) const EVENT: &str = "event";
/// The code of the note on an automaton that cannot start.
pub(crate) const NO_INITIAL_STATE: &str = "no-initial-state";

#[derive(Debug, Default)]
pub(crate) struct Automaton {
    pub(crate) states: Vec<State>,
    pub(crate) events: Vec<Event>,
    pub(crate) edges: Vec<Edge>,
    origin: Origin,
    notes: Vec<Note>,
    state_index: FxHashMap<String, usize>,
    event_index: FxHashMap<String, usize>,
}

#[derive(Debug)]
pub(crate) struct State {
    name: String,
    pub(crate) initial: bool,
    pub(crate) marked: bool,
    line: u32,
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) name: String,
    observable: bool,
    /// A step that is no event at all, so that automata never share it.
    pub(crate) internal: bool,
    pub(crate) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) event: usize,
    pub(crate) to: usize,
}

/// Whether `text` is an automaton in one of the formats.
pub(crate) fn recognises(text: &str) -> bool {
    aldebaran::recognises(text) || faudes::recognises(text) || umdes::recognises(text)
}

/// Composes the automata on their shared events.
pub(crate) fn compile(sources: &[Source]) -> Result<Net> {
    let automata = sources.iter().map(Automaton::read).collect::<Result<Vec<_>>>()?;
    let mut net = compose::compose(&automata)?;
    net.files = sources.iter().map(Source::input_file).collect();
    Ok(net)
}

impl Automaton {
    pub(crate) fn read(source: &Source) -> Result<Self> {
        let text = source.text()?;
        let mut automaton = Self { origin: source.origin(0), ..Self::default() };
        if aldebaran::recognises(&text) {
            aldebaran::read(&text, &mut automaton)?;
        } else if faudes::recognises(&text) {
            faudes::read(&text, &mut automaton)?;
        } else if umdes::recognises(&text) {
            umdes::read(&text, &mut automaton)?;
        } else {
            return Err(source.origin(1).error("this is no UMDES, libFAUDES or Aldebaran automaton"));
        }
        if !automaton.states.iter().any(|state| state.initial) {
            automaton.note(NoteKind::Warning, NO_INITIAL_STATE, 0, "the automaton has no initial state".into());
        }
        Ok(automaton)
    }

    fn at(&self, line: u32) -> Origin {
        Origin { file: self.origin.file.clone(), line }
    }

    /// Only the first note with each code is kept.
    fn note(&mut self, kind: NoteKind, code: &'static str, line: u32, text: String) {
        if self.notes.iter().all(|note| note.code != code) {
            self.notes.push(Note { kind, code, text, origin: self.at(line) });
        }
    }

    fn declare_state(&mut self, name: &str, line: u32) -> Result<usize> {
        pace()?;
        if self.states.len() >= limits::NODES {
            return Err(self.at(line).error(format!("there are more states than the limit of {}", limits::NODES)));
        }
        if let Some(first) = self.state_index.insert(name.to_owned(), self.states.len()) {
            let first = self.states[first].line;
            return Err(self.at(line).error(format!("the state '{name}' was declared in line {first} already")));
        }
        self.states.push(State { name: name.to_owned(), initial: false, marked: false, line });
        Ok(self.states.len() - 1)
    }

    fn state(&self, name: &str, line: u32) -> Result<usize> {
        pace()?;
        let known = self.states.iter().map(|state| state.name.as_str());
        let unknown = || self.at(line).error(crate::names::unknown("state", name, known));
        self.state_index.get(name).copied().ok_or_else(unknown)
    }

    /// The event with this name, which is made, as an observable one, when first asked for.
    fn event(&mut self, name: &str, line: u32) -> usize {
        if let Some(&event) = self.event_index.get(name) {
            return event;
        }
        self.event_index.insert(name.to_owned(), self.events.len());
        self.events.push(Event { name: name.to_owned(), observable: true, internal: false, line });
        self.events.len() - 1
    }
}

/// The lines that are not blank, trimmed, with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty())
}
