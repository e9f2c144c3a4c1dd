//! What strace writes around the calls: the start of each line, its own messages, and the lines
//! that tell of signals, stacks, buffers and totals. Each has a form of its own here, so that no
//! other line can be taken for one and passed over.

use super::call::{Call, pattern};
use super::pieces::{Piece, piece_at, pieces};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// `line` without the colours of `--color`. In a name, strace writes that character as an escape.
pub(super) fn uncoloured(line: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern("\x1b\\[[0-9;]*m"));
    if line.contains('\x1b') { COLOUR.replace_all(line, "") } else { line.into() }
}

/// The process, if the line names one, and what follows the times, `-n`, `-i` and `--secontext`.
pub(super) fn without_leader(line: &str) -> (&str, &str) {
    /// Linux has no larger process numbers; `-ttt` in whole seconds has more digits.
    const PID_DIGITS: usize = 7;
    static STAMPS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:(?:[0-9][0-9:.]*|\(\+ *[0-9.]+\)|\[ *[^\]\s]+\]) +)*"));
    let line = line.trim_start();
    if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return ("", line);
    }
    let (text, closer) = line.strip_prefix("[pid ").map_or((line, " "), |inner| (inner.trim_start(), "] "));
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let program = piece_at(text.as_bytes(), digits).filter(|(piece, _)| *piece == Piece::Described);
    let (pid, rest) = match text.get(digits + program.map_or(0, |(_, length)| length)..) {
        Some(rest) if rest.starts_with(closer) && (1..=PID_DIGITS).contains(&digits) => {
            (&text[..digits], rest[closer.len()..].trim_start())
        }
        _ => ("", line),
    };
    (pid, &rest[STAMPS.find(rest).map_or(0, |stamps| stamps.end())..])
}

/// A line as what stands before a message of strace's own, and that message. On a terminal, one
/// lands wherever the output happens to be, and the call goes on in the next line.
pub(super) fn message(line: &str) -> Option<(&str, &str)> {
    const SPEAKER: &str = "strace: ";
    static FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.{0,2}/(?:[\w.+-]+/)*$"));
    line.contains(SPEAKER).then_some(())?;
    // Where the text last left a string or a comment.
    let mut plain = None;
    let (at, _) = pieces(line).find(|&(at, piece)| {
        plain = matches!(piece, Piece::Byte(_)).then(|| plain.unwrap_or(at));
        piece == Piece::Byte(b's') && line[at..].starts_with(SPEAKER)
    })?;
    // It calls itself by the path that it was started with.
    let start = FOLDER.find_at(&line[..at], plain?).map_or(at, |folder| folder.start());
    Some((&line[..start], line[at + SPEAKER.len()..].trim_end()))
}

/// Whether a message says nothing of calls that the recording may lack.
pub(super) fn is_routine(message: &str) -> bool {
    static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:Process \d+ (?:attached(?: with \d+ threads)?|detached)|\[ Process PID=\d+ runs in .* mode\. \])$",
        )
    });
    ROUTINE.is_match(message)
}

/// Whether it adds to the call above it: a frame of `-k`, or a dump of `-e read`, `-e write` or `-e kvm`.
pub(super) fn is_annex(line: &str) -> bool {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^ (?:\| [0-9a-f]{5,}  .*\||\* \d+ bytes in buffer \d+|= \d+ buffers in vector \d+|VCPU(?::\d+)?[<>] .*)$",
        )
    });
    let is_call = |text| Call::read(without_leader(text).1).is_some_and(|call| call.returned("").is_some());
    // A mail quotes a call in the same way.
    line.starts_with(' ') && line.strip_prefix(" > ").map_or_else(|| DUMP.is_match(line), |frame| !is_call(frame))
}

/// What happened to a process between its calls.
pub(super) enum Incident<'a> {
    /// A signal, or a change between 32 and 64 bits.
    Passing,
    Ended,
    /// This thread of it called `execve`, and has its number from now on.
    Superseded(&'a str),
}

pub(super) fn incident(text: &str) -> Option<Incident<'_>> {
    static PASSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:--- (?:stopped by )?(?:SIG\w+|\d+)(?: [{(].*)? ---|\[ Process PID=\d+ runs in .* mode\. \])$")
    });
    static ENDED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:exited with \d+|killed by \w+(?: \(core dumped\))?)$"));
    let Some(fate) = text.strip_prefix("+++ ").and_then(|text| text.strip_suffix(" +++")) else {
        return (text.starts_with(['-', '[']) && PASSING.is_match(text)).then_some(Incident::Passing);
    };
    match fate.strip_prefix("superseded by execve in pid ") {
        Some(thread) => Some(Incident::Superseded(thread)),
        None => ENDED.is_match(fate).then_some(Incident::Ended),
    }
}

/// Whether it opens the table of `-c` or `-C`, whose columns `-U` chooses.
pub(super) fn opens_totals(line: &str) -> bool {
    const TITLES: [&str; 9] =
        ["%", "time", "seconds", "usecs/call", "calls", "errors", "shortest", "longest", "syscall"];
    let is_title = |word: &str| TITLES.contains(&word) || word.starts_with("wall-");
    line.starts_with("System call usage summary for ")
        || (line.split_whitespace().all(is_title) && line.split_whitespace().any(|word| word == "syscall"))
}

/// A rule of that table, or a row: numbers and a name.
pub(super) fn is_of_totals(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" ._-".contains(&byte))
}
