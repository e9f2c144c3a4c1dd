//! The output of `strace`. A call becomes the record `{pid, syscall, args, result, error}`, all
//! text, with `cut` if strings were cut short. This module puts a call together again that another
//! process or a message interrupted; [`call`] reads it, and [`frame`] knows all other lines.

mod call;
mod frame;
mod pieces;
#[cfg(test)]
mod tests;

use super::Record;
use call::{Call, Ending, UNFINISHED, pattern};
use frame::Incident;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(super) const NOT_A_CALL: &str = "this is not a whole system call, name(arguments) = result, nor another line of strace; \
                          its -o FILE keeps the program's own output apart";

pub(super) fn recognises(line: &str) -> bool {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[a-z_0-9]+\(.*(\) *= |<unfinished|<detached|strace: )|^<\.\.\. |^\S*strace: "));
    let line = frame::uncoloured(line);
    let text = frame::without_leader(line.trim_end()).1;
    CALL.is_match(text) || frame::incident(text).is_some() || (line.contains("% time") && frame::opens_totals(&line))
}

/// A call that has not returned yet.
struct Begun {
    pid: String,
    text: String,
    /// It is an `execve` that gave its thread another number, which only one that succeeds does.
    succeeded: bool,
}

#[derive(Default)]
pub(super) struct Strace {
    /// By line, each call that has not been resumed.
    unfinished: BTreeMap<u32, Begun>,
    /// The line of the call that each living process is in.
    waiting: FxHashMap<String, u32>,
    /// The start of a line that a message broke, and its number.
    broken: Option<(u32, String)>,
    /// Whether the number that opens a line is `-r` in whole seconds, and so no process.
    opens_with_time: bool,
    in_totals: bool,
    /// The last line said that a thread has taken the process's place.
    superseded: bool,
    /// By line, the signs that the recording may lack a call.
    pub(super) doubts: Vec<(u32, String)>,
}

impl Strace {
    /// None for a line that ends no call.
    pub(super) fn record(&mut self, line: &str, number: u32) -> Result<Option<Record>, String> {
        let line = frame::uncoloured(line);
        if self.broken.is_none() && (frame::is_annex(line.trim_end()) || self.is_of_totals(&line)) {
            return Ok(None);
        }
        let joined = self.broken.take().map(|(_, start)| start + &line);
        let line = joined.as_deref().unwrap_or(&line);
        if let Some((start, message)) = frame::message(line) {
            self.doubts.extend((!frame::is_routine(message)).then(|| (number, format!("strace said: {message}"))));
            self.broken = (!start.trim().is_empty()).then(|| (number, start.to_owned()));
            return Ok(None);
        }
        let (pid, text) = self.without_leader(line);
        let superseded = std::mem::take(&mut self.superseded);
        if let Some(incident) = frame::incident(text) {
            self.hear(pid, &incident);
            return Ok(None);
        }
        let Some((name, end)) = text.strip_prefix("<... ").and_then(|rest| rest.split_once(" resumed>")) else {
            return self.call(pid, text, number);
        };
        match self.resume(pid, name)? {
            Some(start) => self.call(pid, &(start + end), number),
            // With -ff, its start is in the file of the thread that made it. With -z, strace loses it.
            None if superseded && name.starts_with("execve") => {
                self.doubts.push((number, format!("this {name} is passed over: its start is not in this file")));
                Ok(None)
            }
            None => Err(format!("{name} is resumed, but was never begun")),
        }
    }

    fn without_leader<'a>(&mut self, line: &'a str) -> (&'a str, &'a str) {
        let (pid, text) = frame::without_leader(line.trim_end());
        // The first relative time is 0, which no process is.
        self.opens_with_time |= pid == "0";
        (if self.opens_with_time && !line.trim_start().starts_with("[pid") { "" } else { pid }, text)
    }

    fn is_of_totals(&mut self, line: &str) -> bool {
        self.in_totals = (self.in_totals && frame::is_of_totals(line)) || frame::opens_totals(line);
        self.in_totals
    }

    fn hear(&mut self, pid: &str, incident: &Incident) {
        match incident {
            Incident::Passing => {}
            Incident::Ended => _ = self.waiting.remove(pid),
            Incident::Superseded(thread) => {
                self.superseded = true;
                if let Some(line) = self.waiting.remove(*thread) {
                    self.waiting.insert(pid.to_owned(), line);
                }
            }
        }
    }

    fn call(&mut self, pid: &str, text: &str, number: u32) -> Result<Option<Record>, String> {
        let before = |marker| text.strip_suffix(marker).filter(|start| start.ends_with([' ', '(', '>']));
        let renumbered = || text.strip_suffix(" ...>")?.rsplit_once(" <pid changed to ");
        let (start, owner) = match (before(UNFINISHED), renumbered(), before("<detached ...>")) {
            (Some(start), ..) => (start, None),
            (_, Some((start, owner)), _) => (start, Some(owner)),
            (.., Some(start)) => return Ok(Some(Call::read(start).ok_or(NOT_A_CALL)?.record(pid, &Ending::NEVER))),
            _ => return Ok(Some(Call::read(text).and_then(|call| call.returned(pid)).ok_or(NOT_A_CALL)?)),
        };
        Call::read(start).ok_or(NOT_A_CALL)?;
        // The space before the marker is not the call's.
        let text = start.strip_suffix(' ').unwrap_or(start).to_owned();
        self.waiting.insert(owner.unwrap_or(pid).to_owned(), number);
        self.unfinished.insert(number, Begun { pid: pid.to_owned(), text, succeeded: owner.is_some() });
        Ok(None)
    }

    /// The start of the call `name` that the process was in.
    fn resume(&mut self, pid: &str, name: &str) -> Result<Option<String>, String> {
        let is_it = |line: &u32| self.unfinished[line].text.split('(').next() == Some(name);
        let owner = if self.waiting.get(pid).is_some_and(is_it) {
            pid.to_owned()
        } else {
            // On a terminal, a process is named only while there are several. And `execve` ends under
            // the number of the process's first thread.
            let may_be = |owner: &str| owner.is_empty() || pid.is_empty() || name.starts_with("execve");
            let mut owners = self.waiting.iter().filter(|(owner, line)| may_be(owner) && is_it(line));
            match (owners.next(), owners.next()) {
                (None, _) => return Ok(None),
                (Some((owner, _)), None) => owner.clone(),
                _ => {
                    return Err(format!("several processes have begun {name}; record with -f -o FILE, and without -q"));
                }
            }
        };
        Ok(self.waiting.remove(&owner).and_then(|line| self.unfinished.remove(&line)).map(|begun| begun.text))
    }

    /// Once the lines have ended: the next call that never returned, and the line on which it began.
    pub(super) fn never_resumed(&mut self) -> Option<(u32, Result<Record, String>)> {
        let (number, Begun { pid, text, succeeded }) = self.unfinished.pop_first().or_else(|| {
            let (number, line) = self.broken.take()?;
            let (pid, text) = self.without_leader(&line);
            Some((number, Begun { pid: pid.to_owned(), text: text.to_owned(), succeeded: false }))
        })?;
        let record = Call::read(&text).map(|call| {
            let ending = if succeeded { Ending::SUCCESS } else { Ending::NEVER };
            call.returned(&pid).unwrap_or_else(|| call.record(&pid, &ending))
        });
        Some((number, record.ok_or_else(|| NOT_A_CALL.to_owned())))
    }
}

/// The fields of a call's record that hold a string or a list which strace cut short.
pub(super) fn cut(record: &Record) -> Vec<String> {
    let Some(Json::Array(positions)) = record.get("cut") else { return Vec::new() };
    positions
        .iter()
        .filter_map(Json::as_str)
        .map(|position| format!("args.{position}"))
        .chain(["args".into()])
        .collect()
}
