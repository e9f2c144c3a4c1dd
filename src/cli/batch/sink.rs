//! Where lines go as they finish. A file never ends in half a line, even when the disk fills.

use crate::batch::ledger::Ledger;
use crate::batch::line::Line;
use crate::cli::common;
use crate::error::{Error, Result};
use crate::report::batch::{self as summary, Form};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub(super) struct Sink<'a> {
    form: Form,
    /// `None` is standard output.
    file: Option<(&'a Path, File)>,
}

impl<'a> Sink<'a> {
    /// Starts with the lines of `kept`, which replace what the file held.
    pub(super) fn open(path: Option<&'a Path>, form: Form, kept: &Ledger) -> Result<Self> {
        let mut sink = Self { form, file: None };
        if let Some(path) = path.filter(|&path| sink.streams() && !common::is_standard_output(path)) {
            // Opening a pipe twice would end its reader.
            if path.is_file() || !path.exists() {
                let is_json = form == Form::Json;
                common::write(Some(path), |out| if is_json { summary::render(kept, form, None, out) } else { Ok(()) })?;
            }
            sink.file = Some((path, File::options().append(true).open(path).map_err(|e| unwritable(path, e))?));
        }
        Ok(sink)
    }

    /// Whether this form has a line for each model; the others come whole, at the end.
    pub(super) fn streams(&self) -> bool {
        matches!(self.form, Form::Json | Form::Text)
    }

    /// False if nobody reads any more.
    pub(super) fn put(&mut self, line: &Line) -> Result<bool> {
        match self.form {
            Form::Json => self.print(&serde_json::to_string(line).expect("a line has only text keys")),
            Form::Text => self.print(&line.for_people()),
            Form::Csv | Form::Html => Ok(true),
        }
    }

    pub(super) fn print(&mut self, text: &str) -> Result<bool> {
        let whole = format!("{text}\n");
        let (written, name) = match &mut self.file {
            None => (io::stdout().write_all(whole.as_bytes()), Path::new("standard output")),
            Some((path, file)) => (append(file, whole.as_bytes()), *path),
        };
        match written {
            Err(e) if e.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            other => other.map(|()| true).map_err(|e| unwritable(name, e)),
        }
    }
}

fn append(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let before = file.metadata()?;
    file.write_all(bytes)
        .or_else(|fault| if before.is_file() { file.set_len(before.len()).and(Err(fault)) } else { Err(fault) })
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::in_file(path, format!("cannot be written: {cause}"))
}
