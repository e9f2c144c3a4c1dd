//! Logs of lines: CSV under a header that names the columns, or bare lines `event` and `case,event`.

use super::stream::Text;
use super::{Entry, Lifecycle, Listener, Options};
use crate::error::{Origin, Result};
use csv::StringRecord;
use rustc_hash::FxHashMap;
use std::io::Read;

const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];
/// How many lines of a file may stand above its header.
const TITLE_LINES: usize = 20;
/// A last row that is added to every table: a quote that was left open swallows it.
const LAST_ROW: &str = "\0end";

// Column names by [`fold`], the most telling first.
const CASES: [&str; 9] = [
    "caseconceptname",
    "caseid",
    "case",
    "casename",
    "traceid",
    "trace",
    "processinstanceid",
    "instanceid",
    "instance",
];
const ACTIVITIES: [&str; 8] =
    ["conceptname", "activity", "activityname", "eventname", "event", "taskname", "task", "action"];
const LIFECYCLES: [&str; 2] = ["lifecycletransition", "lifecycle"];
const TIMES: [&str; 7] = ["timetimestamp", "completetimestamp", "timestamp", "endtime", "time", "datetime", "date"];

struct Columns {
    separator: u8,
    count: usize,
    case: Option<usize>,
    activity: usize,
    lifecycle: Option<usize>,
    time: Option<usize>,
}

pub(super) fn read(mut text: Text, options: &Options, listener: &mut impl Listener) -> Result<()> {
    let mut above: Vec<(u32, String)> = Vec::new();
    let mut line = String::new();
    while above.len() < if options.live { 1 } else { TITLE_LINES }
        && let Some(number) = text.next_line(&mut line)?
    {
        if !listener.knows(line.trim())
            && let Some(columns) = header(&line, options, &text.at(number))?
        {
            return rows(text, &columns, listener);
        }
        if !line.trim().is_empty() && !line.starts_with("sep=") {
            above.push((number, line.clone()));
        }
    }
    let is_event = |(_, line): &(u32, String)| listener.knows(split(line.trim(), listener).1);
    let named = options.activity_column.is_some() || options.case_column.is_some();
    if let Some((number, first)) = above.first()
        && (named || (!options.live && !is_event(&above[0]) && first.bytes().any(|b| SEPARATORS.contains(&b))))
    {
        let wanted = options.activity_column.as_deref().unwrap_or("activity");
        let cause = format!("no header has a column '{wanted}'; name it with --activity-column");
        return Err(text.at(*number).error(cause));
    }
    let mut tell = |line: &str, number| {
        let (case, activity) = split(line.trim(), listener);
        let entry = Entry { case, activity, lifecycle: Lifecycle::Complete, line: number };
        line.trim().is_empty() || listener.event(&entry).is_continue()
    };
    let mut goes_on = above.iter().all(|(number, line)| tell(line, *number));
    while goes_on && let Some(number) = text.next_line(&mut line)? {
        goes_on = tell(&line, number);
    }
    Ok(())
}

/// A bare line's case and event.
fn split<'a>(line: &'a str, listener: &impl Listener) -> (&'a str, &'a str) {
    if listener.knows(line) {
        return ("", line);
    }
    let parts = SEPARATORS.iter().find_map(|&separator| line.split_once(char::from(separator)));
    parts.map_or(("", line), |(case, event)| (case.trim(), event.trim()))
}

fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// The columns, if `line` names the activity's.
fn header(line: &str, options: &Options, origin: &Origin) -> Result<Option<Columns>> {
    let cells = |separator| reader(separator, line.as_bytes()).records().next().and_then(|row| row.ok());
    let splits = SEPARATORS.iter().filter_map(|&separator| Some((separator, cells(separator)?)));
    let Some((separator, cells)) = splits.max_by_key(|(_, cells)| cells.len()) else {
        return Ok(None);
    };
    let names: Vec<String> = cells.iter().map(fold).collect();
    let find = |asked: Option<&String>, usual: &[&str]| -> Result<Option<usize>> {
        let wanted = asked.map_or_else(|| usual.iter().map(|&name| name.to_owned()).collect(), |name| vec![fold(name)]);
        let Some(name) = wanted.iter().find(|name| names.contains(name)) else {
            return Ok(None);
        };
        if names.iter().filter(|&other| other == name).count() > 1 {
            return Err(origin.error(format!("two columns are called '{name}'")));
        }
        Ok(names.iter().position(|other| other == name))
    };
    let Some(activity) = find(options.activity_column.as_ref(), &ACTIVITIES)? else {
        return Ok(None);
    };
    let case = find(options.case_column.as_ref(), &CASES)?;
    if case.is_none() && (names.iter().filter(|name| !name.is_empty()).count() > 1 || options.case_column.is_some()) {
        let unknown = crate::names::unknown("column", options.case_column.as_deref().unwrap_or("case"), &cells);
        return Err(origin.error(format!("{unknown}; --case-column names the one that tells cases apart")));
    }
    let time = if options.file_order { None } else { find(None, &TIMES)? };
    Ok(Some(Columns { separator, count: cells.len(), case, activity, lifecycle: find(None, &LIFECYCLES)?, time }))
}

fn rows(text: Text, columns: &Columns, listener: &mut impl Listener) -> Result<()> {
    let file = text.at(0);
    let lines_above = text.line() - 1;
    let last_row = format!("\n{LAST_ROW}\n");
    let mut reader = reader(columns.separator, text.chain(last_row.as_bytes()));
    let mut row = StringRecord::new();
    let mut clock = Clock::default();
    loop {
        reader.get_mut().get_mut().0.item_ended();
        if !reader.read_record(&mut row).map_err(|e| reader.get_ref().get_ref().0.error(&e))? || &row[0] == LAST_ROW {
            return Ok(());
        }
        // A row's own position lies before the blank lines above it, so count back from its end.
        let unclosed = row.as_slice().ends_with(&last_row);
        let height = row.as_slice().matches('\n').count() + usize::from(!unclosed);
        let line = lines_above.saturating_add((reader.position().line() - height as u64) as u32);
        if unclosed {
            return Err(Origin { line, ..file }.error("a quote is never closed"));
        }
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let error = |cause: String| Origin { line, ..file.clone() }.error(cause);
        let cell = |column: Option<usize>| column.and_then(|column| row.get(column)).unwrap_or_default().trim();
        let (case, activity) = (cell(columns.case), cell(Some(columns.activity)));
        if row.iter().skip(columns.count).any(|cell| !cell.trim().is_empty()) {
            return Err(error(format!("the row has {} cells, but the header has {}", row.len(), columns.count)));
        }
        if activity.is_empty() || (case.is_empty() && columns.case.is_some()) {
            return Err(error(format!("the row has no {}", if activity.is_empty() { "activity" } else { "case" })));
        }
        let lifecycle = Lifecycle::of(cell(columns.lifecycle));
        if !clock.advance(case, cell(columns.time)) {
            return Err(error(format!("time runs backwards in case '{case}'; sort the log, or pass --file-order")));
        }
        if listener.event(&Entry { case, activity, lifecycle, line }).is_break() {
            return Ok(());
        }
    }
}

/// Each case's latest time, to notice a log that is not in the order in which things happened.
/// Only times that start with the year can be compared without guessing.
#[derive(Default)]
struct Clock(FxHashMap<Box<str>, Time>);

#[derive(Clone, Copy)]
struct Time {
    /// Year to second, as one decimal number.
    digits: u64,
    /// The zone's digits. Times in different zones are not compared.
    zone: u64,
}

impl Clock {
    fn advance(&mut self, case: &str, text: &str) -> bool {
        let Some(time) = Time::of(text) else {
            return true;
        };
        let Some(latest) = self.0.get_mut(case) else {
            self.0.insert(case.into(), time);
            return true;
        };
        let before = std::mem::replace(latest, time);
        before.zone != time.zone || before.digits <= time.digits
    }
}

impl Time {
    fn of(text: &str) -> Option<Self> {
        let number = |text: &[u8]| {
            let digits = text.iter().filter(|byte| byte.is_ascii_digit());
            digits.take(14).fold((0, 0), |(n, count), digit| (n * 10 + u64::from(digit - b'0'), count + 1))
        };
        let (stamp, rest) = text.as_bytes().split_at_checked(19)?;
        let (digits, count) = number(stamp);
        let zone = rest.iter().position(|byte| b"+-".contains(byte)).map_or(0, |at| number(&rest[at..]).0);
        let twelve_hours = rest.last().is_some_and(|byte| byte.eq_ignore_ascii_case(&b'm'));
        (count == 14 && number(&stamp[..4]).1 == 4 && !twelve_hours).then_some(Self { digits, zone })
    }
}
