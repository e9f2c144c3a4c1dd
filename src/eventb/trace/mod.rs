//! A trace: a monitor's [`records`], perhaps passed through a mediator ([`mapping`] or [`program`]),
//! read as the model's operations. Nothing is kept of a line once it has been handed on.

mod json;
mod mapping;
mod program;
mod records;
mod strace;
mod table;

pub(crate) use mapping::Mapping;
pub(crate) use program::Program;

use super::{Halt, spelling};
use crate::budget::Budget;
use crate::error::{Origin, Result};
use crate::formats::logs::input;
use crate::formats::source::Source;
use crate::net::Note;
use records::{Format, Records};
use serde_json::Value as Json;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{Receiver, sync_channel};

/// How many notes on its lines are kept of one trace.
const NOTES: usize = 20;

/// Named values: a line of JSON, a row of a table, or a system call.
pub(crate) type Record = serde_json::Map<String, Json>;

/// The constants and the first state.
#[derive(Clone, Debug, Default)]
pub(crate) struct Start {
    pub(super) origin: Origin,
    pub(super) constants: Record,
    pub(super) state: Record,
}

/// One operation, and what the system decided.
#[derive(Debug)]
pub(super) struct Operation {
    pub(super) line: u32,
    pub(super) event: String,
    pub(super) parameters: Record,
    pub(super) allowed: bool,
    /// Variables as they are after it.
    pub(super) state: Record,
    /// Whether it is a row of a table, whose columns serve all events.
    pub(super) tabular: bool,
}

#[derive(Debug)]
pub(super) enum Entry {
    Start(Start),
    Operation(Operation),
}

pub(crate) enum Mediator {
    /// The records are the model's operations already.
    None,
    Mapping(Mapping),
    Program(Program),
}

pub(crate) struct Trace<'a> {
    pub(super) file: Origin,
    feed: Feed<'a>,
    /// A mediator may make several entries of one record.
    waiting: VecDeque<Entry>,
    notes: Receiver<Note>,
}

enum Feed<'a> {
    Direct(Records),
    Mapped(Records, &'a Mapping),
    Piped(program::Running),
}

impl<'a> Trace<'a> {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path, mediator: &'a Mediator, budget: &Budget) -> Result<Self> {
        let (noted, notes) = sync_channel(NOTES);
        let feed = match mediator {
            Mediator::None => Feed::Direct(Records::open(path, true, budget, noted)?),
            Mediator::Mapping(mapping) => Feed::Mapped(Records::open(path, false, budget, noted)?, mapping),
            Mediator::Program(program) => Feed::Piped(program.start(path, budget, noted)?),
        };
        Ok(Self { file: input::origin(path), feed, waiting: VecDeque::new(), notes })
    }

    /// What there is to say of the lines that were read so far.
    pub(super) fn notes(&self) -> impl Iterator<Item = Note> {
        self.notes.try_iter()
    }

    pub(super) fn next(&mut self) -> Result<Option<Entry>, Halt> {
        while self.waiting.is_empty() {
            let at = |line| Origin { line, ..self.file.clone() };
            match &mut self.feed {
                Feed::Direct(records) => {
                    let Some((line, record)) = records.next()? else { break };
                    let entry = match records.format() {
                        Format::JsonLines => Entry::of(record, at(line)),
                        Format::Table => {
                            table::operation(record, line).map(Entry::Operation).map_err(|e| at(line).error(e))
                        }
                        Format::Strace => {
                            Err(at(line).error("system calls are not events; give --mapping or --mediator"))
                        }
                    };
                    return Ok(Some(entry?));
                }
                Feed::Mapped(records, mapping) => {
                    let Some((line, record)) = records.next()? else { break };
                    let cut =
                        if matches!(records.format(), Format::Strace) { strace::cut(&record) } else { Vec::new() };
                    self.waiting.extend(mapping.apply(record, cut, at(line))?);
                }
                Feed::Piped(running) => {
                    let Some((line, answers)) = running.next()? else { break };
                    for answer in answers {
                        let blamed = |error: crate::error::Error| {
                            at(line).error(format!("in the mediator's answer, {}", error.cause))
                        };
                        self.waiting.push_back(Entry::of(answer, at(line)).map_err(blamed)?);
                    }
                }
            }
        }
        Ok(self.waiting.pop_front())
    }
}

impl Entry {
    fn of(record: Record, at: Origin) -> Result<Self> {
        misspelt_key(&record).map_or(Ok(()), |cause| Err(at.error(cause)))?;
        if !record.contains_key("event") && (Start::is_one(&record) || record.is_empty()) {
            return Start::of(record, at).map(Self::Start);
        }
        let (mut event, mut allowed, mut parameters, mut state) = (None, None, Record::new(), Record::new());
        for (key, value) in record {
            match (key.as_str(), value) {
                ("event", Json::String(name)) => event = Some(name),
                ("allowed", Json::Bool(decision)) => allowed = Some(decision),
                ("event", other) => return Err(at.error(format!("\"event\" is {other}, and must be a name"))),
                ("allowed", other) => {
                    return Err(at.error(format!("\"allowed\" is {other}, and must be true or false")));
                }
                ("params", value) => parameters = object(&key, value, &at)?,
                ("state" | "after", value) => state.extend(object(&key, value, &at)?),
                ("constants", _) => return Err(at.error("\"constants\" belong on a first line that has no \"event\"")),
                // A monitor's own fields, such as a time.
                _ => {}
            }
        }
        let event = event.ok_or_else(|| at.error("the line has no \"event\""))?;
        let allowed = allowed.or((event == super::event::INITIALISATION).then_some(true));
        let allowed =
            allowed.ok_or_else(|| at.error("the line has no \"allowed\", which says what the system decided"))?;
        Ok(Self::Operation(Operation { line: at.line, event, parameters, allowed, state, tabular: false }))
    }
}

/// Other fields are passed over, so one that is meant as ours would be lost without a word.
fn misspelt_key(record: &Record) -> Option<String> {
    const OURS: [(&str, bool); 5] =
        [("event", false), ("allowed", false), ("params", true), ("state", true), ("constants", true)];
    let lacking = || OURS.into_iter().filter(|(ours, _)| !record.contains_key(*ours));
    record.iter().filter(|(key, _)| OURS.iter().all(|(ours, _)| ours != key)).find_map(|(key, value)| {
        let (ours, _) =
            lacking().find(|&(ours, is_object)| is_object == value.is_object() && spelling::alike(key, ours))?;
        Some(format!("the key {}", spelling::differs(key, ours)))
    })
}

fn object(key: &str, value: Json, at: &Origin) -> Result<Record> {
    match value {
        Json::Object(record) => Ok(record),
        Json::Null => Ok(Record::new()),
        Json::Array(items) if items.is_empty() => Ok(Record::new()),
        _ => Err(at.error(format!("\"{key}\" must be an object of names and values"))),
    }
}

impl Start {
    const PARTS: [&str; 4] = ["format", "constants", "sets", "state"];

    /// Reads a file that holds what a trace's first line may.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let parsed = json::record(&source.text()?);
        let record: Record = parsed.map_err(|e| source.origin(e.line() as u32).error(records::malformed(&e)))?;
        if !Self::is_one(&record) {
            return Err(source.origin(1).error("it has neither \"constants\" nor \"state\""));
        }
        Self::of(record, source.origin(1))
    }

    fn is_one(record: &Record) -> bool {
        let has = |key| record.contains_key(key);
        !has("allowed") && (has("constants") || record.get("state").is_some_and(Json::is_object) || has("sets"))
    }

    fn of(record: Record, origin: Origin) -> Result<Self> {
        let mut start = Self::default();
        for (key, value) in record {
            match key.as_str() {
                "constants" | "sets" => start.constants.extend(object(&key, value, &origin)?),
                "state" | "params" => start.state.extend(object(&key, value, &origin)?),
                "format" if value != 1 => {
                    return Err(origin.error(format!("format {value} is unknown; this reads format 1")));
                }
                // A slip here would silently start from another state.
                _ if value.is_object() => {
                    return Err(origin.error(spelling::unknown("part", &key, ["constants", "state"])));
                }
                _ => {}
            }
        }
        Ok(Self { origin, ..start })
    }

    /// Adds `other`, whose values win.
    pub(crate) fn overlay(&mut self, other: Self) {
        self.origin = other.origin;
        self.constants.extend(other.constants);
        self.state.extend(other.state);
    }
}
