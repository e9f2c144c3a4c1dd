//! The flags that every command has, and the one way out for results.

mod clock;
mod interrupt;
mod output;
mod progress;
mod reading;

pub(super) use output::{is_standard_output, make_folder, spare, write};
pub(super) use reading::Unread;

pub(crate) use clock::Clock;

use crate::budget::Budget;
use crate::error::Result;
use crate::report::{Format, Report};
use clap::builder::{EnumValueParser, PathBufValueParser, TypedValueParser};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args, Clone, Debug)]
pub(super) struct Common {
    #[command(flatten)]
    pub(super) format: Format,
    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(in_a_folder))]
    pub(super) output: Option<PathBuf>,
    /// Write it to this file too, in the form that the name ends in: .txt, .json, .html, .sarif, .xml (JUnit), .dot,
    /// .bpmn or .csv
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(named_by_format))]
    also: Vec<(PathBuf, Format)>,
    /// Give up after this time; what is undecided then is `unknown`
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,
    /// Give up at this much memory
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    pub(super) memory: u64,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().map_err(|_| "expected a number of seconds")?;
    Duration::try_from_secs_f64(number).map_err(|e| e.to_string())
}

/// A mistyped folder is better told before a long search than after it.
pub(super) fn in_a_folder(path: PathBuf) -> Result<PathBuf, String> {
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("it cannot be written: there is no folder {}", folder.display())),
        None => Ok(path),
    }
}

fn named_by_format(path: PathBuf) -> Result<(PathBuf, Format), String> {
    let format =
        format_of(&path).ok_or("the name must end in .txt, .json, .html, .sarif, .xml, .dot, .bpmn or .csv")?;
    Ok((in_a_folder(path)?, format))
}

fn format_of(path: &Path) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let endings = [
        (".txt", Format::Text),
        (".sarif.json", Format::Sarif),
        (".sarif", Format::Sarif),
        (".json", Format::Json),
        (".html", Format::Html),
        (".htm", Format::Html),
        (".xml", Format::Junit),
        (".dot", Format::Dot),
        (".gv", Format::Dot),
        (".bpmn", Format::Bpmn),
        (".csv", Format::Csv),
    ];
    endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
}

/// `--format` is written out by hand because its default depends on `--output`.
impl clap::Args for Format {
    fn augment_args(command: clap::Command) -> clap::Command {
        let help = "The form of the result [default: what the name given to --output ends in, else text]";
        let flag = clap::Arg::new("format").long("format").value_name("FORMAT").help(help);
        command.arg(flag.value_parser(EnumValueParser::<Self>::new()).ignore_case(true))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Format {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let named = || format_of(matches.get_one::<PathBuf>("output")?);
        Ok(matches.get_one("format").copied().or_else(named).unwrap_or_default())
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|format| *self = format)
    }
}

impl Common {
    /// Starts the clock, and has Ctrl-C cancel the work.
    pub(super) fn budget(&self) -> Budget {
        interrupt::cancels(self.progress())
    }

    /// A long run shows its progress on a terminal for as long as this budget lives.
    pub(super) fn progress(&self) -> Budget {
        progress::watch(Budget::new(self.timeout, Some(self.memory)))
    }

    /// Whether the result is asked for in this form, so that what only it shows is worth making.
    pub(super) fn wants(&self, format: Format) -> bool {
        self.format == format || self.also.iter().any(|&(_, other)| other == format)
    }

    /// Writes the files that `--also` names.
    pub(super) fn emit_also(&self, report: &Report) -> Result<()> {
        let models = report.net.iter().flat_map(|net| &net.files).map(|file| &file.path).chain([&report.model]);
        for path in self.output.iter().chain(self.also.iter().map(|(path, _)| path)) {
            spare(path, models.clone().chain(&report.inputs).map(Path::new))?;
        }
        self.also.iter().try_for_each(|(path, format)| emit_as(report, *format, Some(path)))
    }

    /// Writes `report`, and gives its exit code.
    pub(super) fn emit(&self, report: &Report) -> Result<u8> {
        self.emit_also(report)?;
        let to_screen = self.output.is_none() && self.format == Format::Text;
        if to_screen && anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never {
            write(None, |out| report.render_coloured(out))?;
        } else {
            emit_as(report, self.format, self.output.as_deref())?;
        }
        Ok(report.verdict.exit_code())
    }
}

fn emit_as(report: &Report, format: Format, path: Option<&Path>) -> Result<()> {
    write(path, |out| report.render_as(format, path, out))?;
    report.loss_in(format).into_iter().for_each(|loss| anstream::eprintln!("warning: {loss}"));
    Ok(())
}
