//! The output of `strace`. A call becomes the record `{pid, syscall, args, result, error}`, all
//! text, with `cut` if strings were cut short. A call that another process interrupted is put together again.

use super::Record;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::sync::LazyLock;

const UNFINISHED: &str = "<unfinished ...>";
const NOT_A_CALL: &str = "this is not a whole system call: name(arguments) = result";
/// How many brackets a call that was never resumed may leave open.
const OPEN_BRACKETS: usize = 8;

pub(super) fn recognises(line: &str) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[a-z_0-9]+\(.*(\) *= |<unfinished)|^<\.\.\. |^--- SIG|^\+\+\+ |^strace: ")
            .expect("a valid pattern")
    });
    !line.trim_start().starts_with('{') && CALL.is_match(without_prefix(line).1)
}

/// The process, if the line names one, and what follows it and any time.
fn without_prefix(line: &str) -> (&str, &str) {
    let (mut pid, mut rest) = ("", line.trim());
    if let Some((number, after)) = rest.strip_prefix("[pid").and_then(|inner| inner.split_once(']')) {
        (pid, rest) = (number.trim(), after.trim_start());
    }
    while let Some((word, after)) = rest.split_once(' ')
        && word.starts_with(|c: char| c.is_ascii_digit())
    {
        let number = word.split('<').next().unwrap_or(word);
        if pid.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()) {
            pid = number;
        }
        rest = after.trim_start();
    }
    (pid, rest)
}

#[derive(Default)]
pub(super) struct Strace {
    /// The line of each process's latest interrupted call.
    latest: FxHashMap<String, u32>,
    /// By line, the process and the start of each call that has not been resumed.
    unfinished: BTreeMap<u32, (String, String)>,
}

impl Strace {
    /// None for a line that ends no call.
    pub(super) fn record(&mut self, line: &str, number: u32) -> Result<Option<Record>, String> {
        let (pid, text) = without_prefix(line);
        if ["+++ ", "--- ", "strace: "].iter().any(|remark| text.starts_with(remark)) {
            return Ok(None);
        }
        let resumed;
        let text = match text.strip_prefix("<... ").and_then(|rest| rest.split_once(" resumed>")) {
            Some((name, end)) => {
                // On a terminal, strace names the process only while there are several.
                let started = |(_, line): &(&String, &u32)| self.unfinished[*line].1.starts_with(name);
                let owner = match self.latest.contains_key(pid) {
                    true => Some(pid.to_owned()),
                    false => self
                        .latest
                        .iter()
                        .filter(started)
                        .map(|(owner, _)| owner.clone())
                        .find(|o| o.is_empty() || pid.is_empty()),
                };
                let start = owner.and_then(|owner| self.unfinished.remove(&self.latest.remove(&owner)?));
                resumed = start.ok_or_else(|| format!("{name} is resumed, but was never begun"))?.1 + end;
                &resumed
            }
            None => text,
        };
        if let Some(start) = text.strip_suffix(UNFINISHED) {
            self.latest.insert(pid.to_owned(), number);
            self.unfinished.insert(number, (pid.to_owned(), start.to_owned()));
            return Ok(None);
        }
        call(pid, text).map(Some).ok_or_else(|| NOT_A_CALL.to_owned())
    }

    /// Once the lines have ended: the next call that never returned, and the line on which it began.
    pub(super) fn never_resumed(&mut self) -> Option<(u32, Result<Record, String>)> {
        let (number, (pid, start)) = self.unfinished.pop_first()?;
        self.latest.remove(&pid);
        let closed = (0..=OPEN_BRACKETS).find_map(|open| call(&pid, &format!("{start}{}) = ?", "}".repeat(open))));
        Some((number, closed.ok_or_else(|| NOT_A_CALL.to_owned())))
    }
}

/// The fields of a call's record that hold a string which strace cut short.
pub(super) fn cut(record: &Record) -> Vec<String> {
    let Some(Json::Array(positions)) = record.get("cut") else { return Vec::new() };
    positions
        .iter()
        .filter_map(Json::as_str)
        .map(|position| format!("args.{position}"))
        .chain(["args".into()])
        .collect()
}

/// Whether dots follow a closing quote in `argument`.
fn is_cut(argument: &str) -> bool {
    static CUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^(?:[^"]*"(?:[^"\\]|\\.)*")+\.\.\."#).expect("a valid pattern"));
    argument.contains("\"...") && CUT.is_match(argument)
}

fn call(pid: &str, text: &str) -> Option<Record> {
    let (name, rest) =
        text.split_once('(').filter(|(name, _)| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'))?;
    let (arguments, rest) = arguments(rest)?;
    let mut ending = rest.trim_start().strip_prefix('=')?.split_whitespace();
    let result = ending.next()?;
    // A call that never returned has not succeeded.
    let error = ending.next().filter(|word| word.starts_with('E')).unwrap_or(if result == "?" { result } else { "" });
    // A failure whose cause was cut off must not pass for a success.
    if result.starts_with('-') && error.is_empty() {
        return None;
    }
    let fields = [
        ("pid", pid.into()),
        ("syscall", name.into()),
        ("args", arguments.iter().copied().map(plain).collect()),
        ("result", plain(result)),
        ("error", error.into()),
    ];
    let cut: Vec<String> = (0..arguments.len()).filter(|&at| is_cut(arguments[at])).map(|at| at.to_string()).collect();
    let cut = (!cut.is_empty()).then(|| ("cut", cut.into()));
    Some(fields.into_iter().chain(cut).map(|(name, value)| (name.to_owned(), value)).collect())
}

/// Splits at the outermost commas up to the closing parenthesis, and gives what follows that.
fn arguments(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut found, mut start, mut depth, mut quoted, mut described) = (Vec::new(), 0, 0, false, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((position, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            // With -y a descriptor is followed by its path in angle brackets, unquoted.
            b'<' if !quoted && depth == 0 && text[..position].ends_with(|c: char| c.is_ascii_alphanumeric()) => {
                described = text[position + 1..].starts_with('/');
            }
            b'>' if described => described = false,
            _ if described => {}
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' | b'{' => depth += 1,
            b',' | b')' if depth == 0 => {
                let argument = text[start..position].trim();
                found.extend((!argument.is_empty()).then_some(argument));
                start = position + 1;
                if byte == b')' {
                    return Some((found, &text[start..]));
                }
            }
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A string without its quotes, a number in decimal, and anything else as it stands.
fn plain(argument: &str) -> Json {
    if let Some((inner, cut)) = argument.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) {
        return (unescaped(inner) + cut).into();
    }
    let number = match argument.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => argument.strip_prefix('0').and_then(|digits| u64::from_str_radix(digits, 8).ok()),
    };
    number.map_or_else(|| argument.to_owned(), |number| number.to_string()).into()
}

/// Undoes C's escapes, unless the bytes are not text: two names must never become one.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        rest = match (u8::from_str_radix(&digits[..length], radix), escape.bytes().next()) {
            (Ok(byte), _) => {
                bytes.push(byte);
                &digits[length..]
            }
            (_, Some(letter)) if letter.is_ascii() => {
                bytes.push(
                    b"tnvfr"
                        .iter()
                        .position(|known| *known == letter)
                        .map_or(letter, |position| b'\t' + position as u8),
                );
                &escape[1..]
            }
            _ => return text.to_owned(),
        };
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn records(lines: &[&str]) -> Vec<Json> {
        let mut strace = Strace::default();
        let mut found: Vec<_> = lines.iter().zip(1..).filter_map(|(line, n)| strace.record(line, n).unwrap()).collect();
        found.extend(std::iter::from_fn(|| strace.never_resumed()).map(|(_, record)| record.unwrap()));
        found.into_iter().map(Json::Object).collect()
    }

    #[test]
    fn a_call_is_split_at_its_outermost_commas() {
        let line = r#"412 10:02:33.5 openat(3</a,b)>, "x\", \303\251\n", O_RDONLY|O_EXCL, {a=1, b=[2, 3]}, 0644) = -1 EACCES (Permission denied) <0.01>"#;
        assert!(recognises(line));
        let args = json!(["3</a,b)>", "x\", é\n", "O_RDONLY|O_EXCL", "{a=1, b=[2, 3]}", "420"]);
        assert_eq!(
            records(&[line]),
            [json!({"pid": "412", "syscall": "openat", "args": args, "result": "-1", "error": "EACCES"})]
        );
    }

    #[test]
    fn an_interrupted_call_is_joined_and_remarks_are_passed_over() {
        let found = records(&[
            r#"[pid  7] read(3,  <unfinished ...>"#,
            r#"[pid  8] getuid() = 1000"#,
            r#"[pid  8] +++ exited with 0 +++"#,
            r#"<... read resumed>"abc"..., 9) = 9"#,
        ]);
        assert_eq!(
            found.iter().map(|call| &call["args"]).collect::<Vec<_>>(),
            [&json!([]), &json!(["3", "abc...", "9"])]
        );
    }

    #[test]
    fn a_call_that_never_returned_has_an_error() {
        assert_eq!(records(&[r#"unlink("a") = ?"#])[0]["error"], "?");
        let found = records(&[r#"7 unlink("a" <unfinished ...>"#, "7 recvmsg(3, {len=1 <unfinished ...>"]);
        assert_eq!(
            (&found[0]["args"], &found[0]["error"], &found[1]["error"]),
            (&json!(["a"]), &json!("?"), &json!("?"))
        );
    }

    #[test]
    fn a_string_that_was_cut_is_told_from_one_with_dots() {
        let found = records(&[r#"f("a...", "b"..., ["...", "\"..."], ["c", "d"...]) = 0"#]);
        assert_eq!(found[0]["cut"], json!(["1", "3"]));
    }

    #[test]
    fn a_cut_line_is_refused() {
        for line in [r#"openat(AT_FDCWD, "a"#, r#"unlink("a") = -1"#, r#"unlink("a")"#, "<... read resumed>) = 1"] {
            assert!(Strace::default().record(line, 1).is_err(), "{line}");
        }
    }
}
