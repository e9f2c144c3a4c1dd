//! The flags that every command has, and the one way out for results.

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::report::{Format, Report};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args, Clone, Debug)]
pub(super) struct Common {
    /// The form of the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(super) format: Format,
    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Give up after this time; what is undecided then is `unknown`
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,
    /// Give up at this much memory
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    pub(super) memory: u64,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().map_err(|_| "expected a number of seconds")?;
    Duration::try_from_secs_f64(number).map_err(|e| e.to_string())
}

impl Common {
    /// Starts the clock.
    pub(super) fn budget(&self) -> Budget {
        Budget::new(self.timeout, Some(self.memory))
    }

    /// Writes `report`, and gives its exit code.
    pub(super) fn emit(&self, report: &Report) -> Result<u8> {
        write(self.output.as_deref(), |out| report.render(self.format, out))?;
        Ok(report.verdict.exit_code())
    }
}

/// Writes to standard output, or to a file that appears whole or not at all.
pub(super) fn write(path: Option<&Path>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let Some(path) = path else {
        let mut out = BufWriter::new(io::stdout().lock());
        return match content(&mut out).and_then(|()| out.flush()) {
            Err(e) if e.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::usage(format!("cannot write the result: {e}")))
            }
            _ => Ok(()),
        };
    };
    let whole = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
        content(&mut out)?;
        out.into_inner()?.persist(path)?;
        Ok(())
    };
    whole().map_err(|e| Error::in_file(path, format!("cannot be written: {e}")))
}
