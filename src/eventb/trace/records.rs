//! A monitor's file as a stream of records. Its format is taken from its first lines.

use super::strace::{self, Strace};
use super::table::Table;
use super::{Record, json};
use crate::budget::Budget;
use crate::error::{Origin, Result};
use crate::formats::logs::{input, stream::Text};
use crate::net::{Note, NoteKind};
use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::SyncSender;

/// The lines of a file, some of which may have been looked at already.
pub(super) struct Lines {
    text: Text<'static>,
    ahead: VecDeque<(u32, String)>,
}

impl Lines {
    /// Reads the next line into `line`, without its line feed, and gives its number.
    pub(super) fn next(&mut self, line: &mut String) -> Result<Option<u32>> {
        match self.ahead.pop_front() {
            Some((number, text)) => {
                *line = text;
                Ok(Some(number))
            }
            None => {
                let number = self.text.next_line(line)?;
                line.truncate(line.trim_end_matches('\n').len());
                Ok(number)
            }
        }
    }

    pub(super) fn next_filled(&mut self, line: &mut String) -> Result<Option<u32>> {
        loop {
            let number = self.next(line)?;
            if number.is_none() || !line.trim().is_empty() {
                return Ok(number);
            }
        }
    }

    pub(super) fn put_back(&mut self, number: u32, line: String) {
        self.ahead.push_front((number, line));
    }

    pub(super) fn at(&self, line: u32) -> Origin {
        self.text.at(line)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Format {
    JsonLines,
    Table,
    Strace,
}

enum Syntax {
    JsonLines,
    Table(Box<Table>),
    Strace(Box<Strace>),
}

pub(super) struct Records {
    lines: Lines,
    line: String,
    reader: Syntax,
    /// Takes as many as it has room for.
    notes: SyncSender<Note>,
}

impl Records {
    /// `of_events` says that a table must have the column `event`.
    pub(super) fn open(path: &Path, of_events: bool, budget: &Budget, notes: SyncSender<Note>) -> Result<Self> {
        let text = Text::open(input::open(path, budget)?, &input::origin(path), budget)?;
        let (mut lines, mut line) = (Lines { text, ahead: VecDeque::new() }, String::new());
        let Some(number) = lines.next_filled(&mut line)? else {
            return Ok(Self { lines, line, reader: Syntax::JsonLines, notes });
        };
        lines.put_back(number, line.clone());
        let reader = if strace::recognises(&line) {
            Syntax::Strace(Box::default())
        } else if line.trim_start().starts_with(['{', '[']) {
            Syntax::JsonLines
        } else {
            Syntax::Table(Box::new(Table::open(&mut lines, of_events)?))
        };
        Ok(Self { lines, line, reader, notes })
    }

    pub(super) fn format(&self) -> Format {
        match self.reader {
            Syntax::JsonLines => Format::JsonLines,
            Syntax::Table(_) => Format::Table,
            Syntax::Strace(_) => Format::Strace,
        }
    }

    /// The next record, and the line on which it starts.
    pub(super) fn next(&mut self) -> Result<Option<(u32, Record)>> {
        while let Some(number) = self.lines.next_filled(&mut self.line)? {
            let record = match &mut self.reader {
                Syntax::JsonLines => json::record(&self.line).map(Some).map_err(|e| malformed(&e)),
                Syntax::Strace(strace) => {
                    let record = strace.record(&self.line, number);
                    for (line, text) in strace.doubts.drain(..) {
                        let origin = self.lines.at(line);
                        _ = self.notes.try_send(Note { kind: NoteKind::Warning, code: "strace", text, origin });
                    }
                    record
                }
                Syntax::Table(table) => {
                    table.complete(&mut self.line, number, &mut self.lines)?;
                    table.record(&self.line)
                }
            };
            if let Some(record) = record.map_err(|cause| self.lines.at(number).error(cause))? {
                return Ok(Some((number, record)));
            }
        }
        let Syntax::Strace(strace) = &mut self.reader else { return Ok(None) };
        let Some((number, record)) = strace.never_resumed() else { return Ok(None) };
        Ok(Some((number, record.map_err(|cause| self.lines.at(number).error(cause))?)))
    }
}

/// The parser's complaint, without its idea of the line.
pub(super) fn malformed(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let complaint = text.rsplit_once(" at line ").map_or(text.as_str(), |(complaint, _)| complaint);
    format!("this is not one JSON object: {complaint} (column {})", error.column())
}
