//! One system call, `name(arguments) = result`, as a record. The flags that change only how a value
//! is printed are undone, so that one mapping serves them all.

use super::super::Record;
use super::pieces::{Piece, piece_at, pieces, unescaped};
use regex::Regex;
use serde_json::Value as Json;
use std::sync::LazyLock;

pub(super) const UNFINISHED: &str = "<unfinished ...>";
/// The result and the error of a call that never returned.
const NONE: &str = "?";

/// What a call came to.
pub(super) struct Ending<'a> {
    result: &'a str,
    error: &'a str,
    /// Whether strace itself made it up, by `-e inject` or `-e fault`.
    injected: bool,
}

impl<'a> Ending<'a> {
    pub(super) const NEVER: Self = Self { result: NONE, error: NONE, injected: false };
    pub(super) const SUCCESS: Self = Self { result: "0", error: "", injected: false };

    /// Reads `= number<path> ERRNO (remarks) <time>`, of which only the number must be there.
    fn read(text: &'a str) -> Option<Self> {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\?|0x[0-9a-f]+|-?[0-9]+)"));
        static REST: LazyLock<Regex> = LazyLock::new(|| {
            // A translated process number, an SELinux context, the error, remarks, and the time taken.
            pattern(
                r"(?x) ^ (?:\ /\*[^*]*\*/)? (?:\ \[[^\]]*\])?
                  (?:\ (?<name>E[A-Z0-9_]+) | \ \(errno\ (?<number>[0-9]+)\))?
                  (?<remarks>\ \(.*\))? (?:\ <(?:[0-9.]+|unavailable)>)? $",
            )
        });
        let text = text.trim_start().strip_prefix('=')?.trim();
        let number = NUMBER.find(text)?.as_str();
        let mut length = number.len();
        if let Some((Piece::Described, more)) = piece_at(text.as_bytes(), length) {
            length += more + if text[length + more..].starts_with("(deleted)") { "(deleted)".len() } else { 0 };
        }
        let (result, rest) = text.split_at(length);
        let (error, injected) = match rest {
            "" => (None, false),
            _ => {
                let found = REST.captures(rest)?;
                let injected = found.name("remarks").is_some_and(|remarks| remarks.as_str().contains("(INJECTED"));
                (found.name("name").or(found.name("number")).map(|error| error.as_str()), injected)
            }
        };
        // The kernel keeps these numbers for errors. One whose name was cut off must not pass for a success.
        let failed = number.parse().is_ok_and(|number: i64| (-4095..0).contains(&number));
        let error = match error {
            None if number == NONE => NONE,
            None if !failed => "",
            Some(error) if failed || number == NONE => error,
            _ => return None,
        };
        Some(Self { result, error, injected })
    }
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(super) struct Call<'a> {
    pub(super) name: &'a str,
    /// Each with whether strace cut a string or a list in it short.
    arguments: Vec<(&'a str, bool)>,
    /// What follows the closing parenthesis, if there is one.
    after: Option<&'a str>,
}

impl<'a> Call<'a> {
    /// Splits at the outermost commas, as far as the text goes.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let (name, text) = text.split_once('(')?;
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_?".contains(&byte)) {
            return None;
        }
        let mut call = Self { name, arguments: Vec::new(), after: None };
        let (mut start, mut depth, mut cut) = (0, 0usize, false);
        for (at, piece) in pieces(text) {
            match piece {
                Piece::Quoted { cut: true } => cut = true,
                Piece::Byte(b'(' | b'[' | b'{') => depth += 1,
                // A process that dies within a call leaves its brackets open.
                Piece::Byte(b')') if depth == 0 || text[..at].ends_with(UNFINISHED) => {
                    call.push(text[start..at].trim_end_matches(UNFINISHED), cut);
                    call.after = Some(&text[at + 1..]);
                    return Some(call);
                }
                Piece::Byte(b',') if depth == 0 => {
                    call.push(&text[start..at], std::mem::take(&mut cut));
                    start = at + 1;
                }
                Piece::Byte(byte @ (b')' | b']' | b'}')) => {
                    cut |= byte == b']' && (text[..at].ends_with(" ...") || text[..at].ends_with("[..."));
                    depth = depth.checked_sub(1)?;
                }
                _ => {}
            }
        }
        call.push(&text[start..], cut);
        Some(call)
    }

    fn push(&mut self, argument: &'a str, cut: bool) {
        let argument = argument.trim();
        // `-N` names every argument. Those of `clone` always have their names, and keep them.
        let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_');
        let named =
            argument.split_once('=').filter(|(name, _)| is_name(name) && !["clone", "clone2"].contains(&self.name));
        let argument = named.map_or(argument, |(_, value)| value);
        self.arguments.extend((!argument.is_empty()).then_some((argument, cut)));
    }

    /// None unless the text was a whole call with its result.
    pub(super) fn returned(&self, pid: &str) -> Option<Record> {
        Some(self.record(pid, &Ending::read(self.after?)?))
    }

    pub(super) fn record(&self, pid: &str, ending: &Ending) -> Record {
        let fields = [
            ("pid", pid.into()),
            ("syscall", self.name.into()),
            ("args", self.arguments.iter().map(|(text, _)| plain(text)).collect()),
            ("result", plain(ending.result)),
            ("error", ending.error.into()),
        ];
        let cut: Vec<String> =
            self.arguments.iter().enumerate().filter(|(_, (_, cut))| *cut).map(|(at, _)| at.to_string()).collect();
        let more =
            [(!cut.is_empty()).then(|| ("cut", cut.into())), ending.injected.then(|| ("injected", "true".into()))];
        fields.into_iter().chain(more.into_iter().flatten()).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// A string without its quotes and escapes, a path without its escapes, a constant by its name, a
/// number in decimal, and anything else as it stands.
fn plain(value: &str) -> Json {
    static CONTEXT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^("(?:[^"\\]|\\.)*"|\w+(?:<.*>\S*)?) \[[^\]\s]+\]$"#));
    static VERBOSE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(^|\|)-?(?:0x[0-9a-f]+|[0-9]+) /\* ([A-Z][A-Z0-9_]*(?:\|\w+)*) \*/"));
    // `--secontext` puts a file's SELinux context after it.
    let labelled = Some(value).filter(|value| value.ends_with(']')).and_then(|value| CONTEXT.captures(value)?.get(1));
    let value = labelled.map_or(value, |bare| bare.as_str());
    if let Some((Piece::Quoted { cut }, length)) = piece_at(value.as_bytes(), 0)
        && length == value.len()
    {
        let dots = if cut { "..." } else { "" };
        return (unescaped(&value[1..length - 1 - dots.len()]) + dots).into();
    }
    let special = pieces(value).find(|(_, piece)| matches!(piece, Piece::Described | Piece::Quoted { .. }));
    let (head, tail) = value.split_at(special.map_or(value.len(), |(at, _)| at));
    // `-X verbose` writes `0x40 /* O_CREAT */`.
    let head = if head.contains("/*") { VERBOSE.replace_all(head, "$1$2") } else { head.into() };
    if !tail.is_empty() {
        let is_descriptor = tail.starts_with('<') && !head.contains(['{', '[', '(']);
        return (head.into_owned() + &if is_descriptor { unescaped(tail) } else { tail.to_owned() }).into();
    }
    let number = match head.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => head.strip_prefix('0').and_then(|digits| u64::from_str_radix(digits, 8).ok()),
    };
    number.map_or_else(|| head.into_owned(), |number| number.to_string()).into()
}
