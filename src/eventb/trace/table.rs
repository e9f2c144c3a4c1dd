//! CSV: a header that names the columns, perhaps under a title, and a record in each row.

use super::records::Lines;
use super::{Operation, Record, json, strace};
use crate::error::Result;
use crate::limits::ROW_BYTES;
use csv::StringRecord;
use serde_json::Value as Json;
use std::collections::VecDeque;

const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];
/// How many lines may stand above the header.
const TITLE_LINES: usize = 20;

pub(super) struct Table {
    columns: Vec<String>,
    /// Is fed one row at a time, so that a stray quote can never swallow the rows after it.
    reader: csv::Reader<VecDeque<u8>>,
    fed: u64,
    cells: StringRecord,
}

impl Table {
    fn with_separator(separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(VecDeque::new());
        Self { columns: Vec::new(), reader, fed: 0, cells: StringRecord::new() }
    }

    /// Reads up to the header: the first row with several names or, if `of_events`, with `event`.
    pub(super) fn open(lines: &mut Lines, of_events: bool) -> Result<Self> {
        let (mut line, mut first) = (String::new(), None);
        for _ in 0..TITLE_LINES {
            let Some(number) = lines.next_filled(&mut line)? else { break };
            let first = *first.get_or_insert(number);
            // A call has commas, but is no header.
            if strace::recognises(&line) {
                return Err(lines.at(first).error(strace::NOT_A_CALL));
            }
            let with_header = |separator| {
                let mut table = Self::with_separator(separator);
                table.split(&line).ok()?;
                table.columns = table.cells.iter().map(|cell| cell.trim().to_owned()).collect();
                Some(table)
            };
            let Some(table) = SEPARATORS.into_iter().filter_map(with_header).max_by_key(|table| table.columns.len())
            else {
                continue;
            };
            let names: Vec<&String> = table.columns.iter().filter(|name| !name.is_empty()).collect();
            if names.len() > 1 && (!of_events || names.iter().any(|name| name.eq_ignore_ascii_case("event"))) {
                let repeated = names.iter().enumerate().find(|(position, name)| names[..*position].contains(name));
                return match repeated {
                    Some((_, name)) => Err(lines.at(number).error(format!("two columns are called '{name}'"))),
                    None => Ok(table),
                };
            }
        }
        let header = if of_events { "the columns 'event' and 'allowed'" } else { "a header" };
        let cause = format!("this is no JSON object, no line of strace, and no table with {header}");
        Err(lines.at(first.unwrap_or(1)).error(cause))
    }

    /// Adds lines to `row` while a quote is open.
    pub(super) fn complete(&self, row: &mut String, number: u32, lines: &mut Lines) -> Result<()> {
        let is_odd = |text: &str| text.matches('"').count() % 2 == 1;
        let (mut open, mut more) = (is_odd(row), String::new());
        while open {
            if row.len() > ROW_BYTES || lines.next(&mut more)?.is_none() {
                return Err(lines.at(number).error("a quote is never closed"));
            }
            open ^= is_odd(&more);
            row.extend(["\n", &more]);
        }
        Ok(())
    }

    fn split(&mut self, row: &str) -> Result<(), String> {
        self.reader.get_mut().extend(row.bytes().chain([b'\n']));
        self.fed += row.len() as u64 + 1;
        let read = self.reader.read_record(&mut self.cells).map_err(|e| e.to_string())?;
        if read && self.reader.position().byte() == self.fed && !self.reader.is_done() {
            Ok(())
        } else {
            Err("a quote stands inside a cell that is not quoted".into())
        }
    }

    /// None for a row of empty cells.
    pub(super) fn record(&mut self, row: &str) -> Result<Option<Record>, String> {
        self.split(row)?;
        let mut record = Record::new();
        for (position, cell) in self.cells.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let Some(column) = self.columns.get(position) else {
                return Err(format!(
                    "the row has {} cells, but the header has {}",
                    self.cells.len(),
                    self.columns.len()
                ));
            };
            record.insert(column.clone(), cell.into());
        }
        Ok((!record.is_empty()).then_some(record))
    }
}

/// A decision as a table or a log spells it.
pub(super) fn decision(word: &str) -> Result<bool, String> {
    match word.to_lowercase().as_str() {
        "true" | "1" | "yes" | "allowed" | "allow" | "granted" => Ok(true),
        "false" | "0" | "no" | "denied" | "deny" => Ok(false),
        _ => Err(format!("'allowed' is '{word}', and must be true or false")),
    }
}

/// A row whose columns are `event`, `allowed` and the parameters, or `params` with JSON in it.
pub(super) fn operation(row: Record, line: u32) -> Result<Operation, String> {
    let (mut event, mut allowed, mut parameters, mut state) = (None, None, Record::new(), Record::new());
    for (column, cell) in row {
        let text = cell.as_str().unwrap_or_default();
        let object = || json::record(text).map_err(|e| format!("'{column}': {}", super::records::malformed(&e)));
        match column.to_lowercase().as_str() {
            "event" => event = Some(text.to_owned()),
            "allowed" => allowed = Some(decision(text)?),
            "params" => parameters.extend(object()?),
            "state" if text.starts_with('{') => state = object()?,
            _ => {
                _ = parameters.insert(column.strip_prefix("params.").unwrap_or(&column).to_owned(), Json::clone(&cell))
            }
        }
    }
    let (event, allowed) = (event.ok_or("the row has no 'event'")?, allowed.ok_or("the row has no 'allowed'")?);
    Ok(Operation { line, event, parameters, allowed, state, tabular: true })
}
