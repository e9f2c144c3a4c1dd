//! Running a monitor over a log, with one line of output for each event.
//!
//! Output is buffered, and flushed whenever more input has to be fetched. So a verdict is out
//! before the next event is awaited, and a large file still costs few system calls.

use crate::analysis::opacity::monitor::Heading;
use crate::analysis::opacity::observer::Follower;
use crate::analysis::opacity::watch::{Answer, Summary, Watch};
use crate::budget::Budget;
use crate::cli::common::{self, Common};
use crate::error::Result;
use crate::formats::logs::{self, Entry, input};
use crate::report::opacity::monitor as report;
use crate::report::{Format, Report, harmless};
use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "The events")]
pub(super) struct Feed {
    /// Run over this log: XES, CSV, or lines of 'event' or 'case,event'; - is standard input
    /// [default: -, unless a monitor is written or drawn]
    #[arg(long, value_name = "FILE")]
    pub(super) log: Option<PathBuf>,
    /// The column, or the XES key, that names the case
    #[arg(long, value_name = "NAME")]
    case_column: Option<String>,
    /// The column, or the XES key, that names the activity
    #[arg(long, value_name = "NAME")]
    activity_column: Option<String>,
    /// Take a table's rows as they stand, even where their times run backwards
    #[arg(long)]
    file_order: bool,
    /// Report on the log as a whole, without a line for each event; formats other than text and json always do
    #[arg(long)]
    summary: bool,
}

struct Flushing<'a, R, W> {
    input: R,
    output: &'a RefCell<W>,
}

impl<R: Read, W: Write> Read for Flushing<'_, R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // What cannot be flushed stays in the buffer, so the failure shows at a later write.
        self.output.borrow_mut().flush().ok();
        self.input.read(buffer)
    }
}

impl Feed {
    /// `report` says which model it is about.
    pub(super) fn run(
        &self,
        log: &Path,
        heading: &Heading,
        follower: &mut impl Follower,
        report: Report,
        common: &Common,
        budget: &Budget,
    ) -> Result<u8> {
        let (name, input) = (input::origin(log).file, input::open(log, budget)?);
        if log == input::STANDARD_INPUT && io::stdin().is_terminal() {
            anstream::eprintln!("Reading events from standard input, one to a line. See --log and --write.");
        }
        let options = logs::Options {
            case_column: self.case_column.clone(),
            activity_column: self.activity_column.clone(),
            file_order: self.file_order,
            live: input::is_live(log),
        };
        if self.summary || !matches!(common.format, Format::Text | Format::Json) {
            let summary = Watch::new(heading, follower, budget, |_: &Entry, _| true).over(&name, input, &options)?;
            return common.emit(&report::watched(report, heading, &name, summary));
        }
        let mut outcome: Result<Summary> = Ok(Summary::default());
        let written = common::write(common.output.as_deref(), |out| {
            let output = RefCell::new(BufWriter::with_capacity(64 << 10, out));
            let tell = |entry: &Entry, answer| line(&mut *output.borrow_mut(), common.format, entry, answer).is_ok();
            outcome =
                Watch::new(heading, follower, budget, tell).over(&name, Flushing { input, output: &output }, &options);
            output.borrow_mut().flush()?;
            // A file of verdicts on half a log must not appear.
            outcome.as_ref().map(drop).map_err(|error| io::Error::other(error.to_string()))
        });
        let report = report::watched(report, heading, &name, outcome?);
        written?;
        let warnings = report.notes.iter().filter(|note| note.kind == crate::net::NoteKind::Warning);
        warnings.for_each(|note| anstream::eprintln!("warning: {}", harmless(&note.text)));
        let reason = report.stop.as_ref().map(|stop| format!(" Incomplete: {stop}.")).unwrap_or_default();
        anstream::eprintln!("{}", harmless(&format!("{}{reason}", report.headline)));
        common.emit_also(&report).map(|()| report.verdict.exit_code())
    }
}

fn line(out: &mut impl Write, format: Format, entry: &Entry, answer: Answer) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        format: u32,
        case: &'a str,
        event: &'a str,
        line: u32,
        verdict: &'a str,
    }
    let Entry { case, activity: event, line, .. } = *entry;
    if format == Format::Json {
        serde_json::to_writer(&mut *out, &Line { format: 1, case, event, line, verdict: answer.word() })?;
    } else {
        for field in [case, event].into_iter().filter(|field| !field.is_empty()) {
            out.write_all(harmless(field).as_bytes())?;
            out.write_all(b"\t")?;
        }
        out.write_all(answer.word().as_bytes())?;
    }
    out.write_all(b"\n")
}
