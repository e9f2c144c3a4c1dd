//! The lines of a batch, kept in a temporary file so that memory does not grow with them.

use super::line::{Line, Outcome};
use crate::error::{Error, Origin, Result};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

pub(crate) struct Ledger {
    spool: File,
    length: u64,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: u64,
    bytes: u32,
    position: u32,
    outcome: Outcome,
}

fn spool_fault(cause: io::Error) -> Error {
    Error::usage(format!("cannot use a temporary file: {cause}"))
}

impl Ledger {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { spool: tempfile::tempfile().map_err(spool_fault)?, length: 0, entries: Vec::new() })
    }

    pub(crate) fn add(&mut self, line: &Line) -> Result<()> {
        let bytes = serde_json::to_vec(line).map_err(|e| spool_fault(e.into()))?;
        self.at(self.length).and_then(|mut spool| spool.write_all(&bytes)).map_err(spool_fault)?;
        let (position, outcome) = (line.seat.position as u32, line.outcome());
        self.entries.push(Entry { offset: self.length, bytes: bytes.len() as u32, position, outcome });
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn at(&self, offset: u64) -> io::Result<&File> {
        (&self.spool).seek(SeekFrom::Start(offset)).map(|_| &self.spool)
    }

    pub(crate) fn count(&self, outcome: Outcome) -> usize {
        self.entries.iter().filter(|entry| entry.outcome == outcome).count()
    }

    pub(crate) fn worst(&self) -> Outcome {
        self.entries.iter().map(|entry| entry.outcome).min().unwrap_or(Outcome::Holds)
    }

    /// The lines in the order of their models; with `worst_first`, by their outcome before that.
    pub(crate) fn lines(&self, worst_first: bool) -> impl Iterator<Item = io::Result<Line>> {
        let mut entries = self.entries.clone();
        entries.sort_unstable_by_key(|entry| (worst_first.then_some(entry.outcome), entry.position));
        entries.into_iter().map(|entry| {
            let mut bytes = vec![0; entry.bytes as usize];
            self.at(entry.offset)?.read_exact(&mut bytes)?;
            Ok(serde_json::from_slice(&bytes)?)
        })
    }
}

/// Gives each line of an earlier run to `take`. A last line that a kill cut short is left out.
pub(crate) fn read(path: &Path, mut take: impl FnMut(Line, Origin) -> Result<()>) -> Result<()> {
    /// No line of ours is near this long.
    const LONGEST: u64 = 1 << 24;
    let mut reader = BufReader::new(File::open(path).map_err(|e| Error::in_file(path, e))?);
    let mut bytes = Vec::new();
    for number in 1.. {
        bytes.clear();
        if io::Read::take(&mut reader, LONGEST).read_until(b'\n', &mut bytes).map_err(|e| Error::in_file(path, e))? == 0
        {
            break;
        }
        let origin = Origin { file: path.display().to_string().into(), line: number };
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        match serde_json::from_slice::<Line>(text) {
            Ok(line) if line.format == 1 => take(line, origin)?,
            Ok(line) => return Err(origin.error(format!("this line has format {}, and ifcert reads 1", line.format))),
            Err(e) if e.is_eof() && (text.is_empty() || !bytes.ends_with(b"\n")) => {}
            Err(_) => return Err(origin.error("this is no line of JSON that `ifcert batch` wrote")),
        }
    }
    Ok(())
}
