//! A report for scripts. The outer levels are laid out for people too; what lies deeper, such as a
//! long run, stays on one line.

use crate::budget::Stop;
use crate::report::Report;
use serde_json::json;
use serde_json::ser::Formatter;
use serde_json::value::RawValue;
use std::io::{Result, Write};

/// Within a field, so many levels get a line for each member.
const OPEN_LEVELS: usize = 2;

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    let note = |n: &crate::net::Note| json!({"kind": n.kind, "code": n.code, "text": n.text, "file": &*n.origin.file, "line": n.origin.line});
    let before = [
        ("command", readable(&report.command)),
        ("verdict", readable(&report.verdict)),
        ("reason", readable(&report.stop.as_ref().map(Stop::to_string))),
        ("summary", readable(&report.headline)),
    ];
    let after = [("notes", readable(&report.notes.iter().map(note).collect::<Vec<_>>()))];
    let is_free = |(name, _): &&(&str, _)| report.fields.iter().all(|(own, _)| own != name);
    write!(out, "{{\n  \"format\": 1")?;
    for (name, value) in before.iter().filter(is_free).chain(&report.fields).chain(after.iter().filter(is_free)) {
        write!(out, ",\n  \"{name}\": {value}")?;
    }
    writeln!(out, "\n}}")
}

/// `value`, laid out as a field of the document.
pub(in crate::report) fn readable(value: &impl serde::Serialize) -> Box<RawValue> {
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Layout::default());
    value.serialize(&mut serializer).expect("a report's field has only text keys");
    serde_json::from_slice(&bytes).expect("it was just written as JSON")
}

#[derive(Default)]
struct Layout {
    depth: usize,
    /// Whether the array or object that ends next has a member.
    filled: bool,
}

impl Layout {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> Result<()> {
        self.depth += 1;
        self.filled = false;
        out.write_all(bracket.as_bytes())
    }

    fn member(&mut self, out: &mut (impl Write + ?Sized), first: bool) -> Result<()> {
        self.filled = true;
        match (self.depth <= OPEN_LEVELS, if first { "" } else { "," }) {
            (true, comma) => write!(out, "{comma}\n{:1$}", "", 2 * self.depth + 2),
            (false, comma) => out.write_all(comma.as_bytes()),
        }
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> Result<()> {
        if self.filled && self.depth <= OPEN_LEVELS {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        self.depth -= 1;
        self.filled = true;
        out.write_all(bracket.as_bytes())
    }
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, "[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.member(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, "]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, "{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.member(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(if self.depth <= OPEN_LEVELS { b": " } else { b":" })
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, "}")
    }
}
