//! `ifcert monitor`: makes a monitor from a model, or runs one over a log.

mod feed;

use super::common::{self, Common, Unread};
use super::opacity::asking::AskingFlags;
use super::opacity::keeper::KeeperFlags;
use crate::analysis::opacity::keeper::Blueprint;
use crate::analysis::opacity::monitor::Monitor;
use crate::analysis::opacity::observer::Observer;
use crate::budget::{Budget, Stop};
use crate::error::{Error, Result};
use crate::formats::logs::input::STANDARD_INPUT;
use crate::formats::source::Source;
use crate::report::opacity::drawing::{self, Form};
use crate::report::opacity::monitor as report;
use crate::report::{Format, Report};
use clap::builder::{PathBufValueParser, TypedValueParser};
use std::path::{Path, PathBuf};

/// Write a monitor that notices or predicts a leak, or run one over events
///
/// With an administrator, the verdicts are about the leak: that the observer has learnt the secret.
/// With --fault they are about the fault. With neither, they are what the observer knows of the secret.
/// In place of MODEL may stand a monitor that was written before. Without --log, --write and --drawing, events are
/// read from standard input.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ifcert monitor models/opacity/dubreil.fsm --policy models/opacity/dubreil.toml --write monitor.json\n  \
    ifcert monitor monitor.json --log models/opacity/dubreil.csv")]
pub(super) struct Arguments {
    /// Write the monitor to this file, as JSON
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(common::in_a_folder))]
    write: Option<PathBuf>,
    /// Draw the monitor in this file, whose name ends in .svg or .dot
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(drawn))]
    drawing: Option<(PathBuf, Form)>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    flags: AskingFlags,
    #[command(flatten)]
    keeper: KeeperFlags,
    #[command(flatten)]
    feed: feed::Feed,
}

fn drawn(path: PathBuf) -> Result<(PathBuf, Form), String> {
    let form = match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        Some("dot" | "gv") => Form::Dot,
        Some("svg") => Form::Svg,
        _ => return Err("the name must end in .svg or .dot".into()),
    };
    Ok((common::in_a_folder(path)?, form))
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    arguments.spare_the_inputs()?;
    let source = arguments.read(&budget, || Source::read(&arguments.flags.models[0]))?;
    if !Monitor::recognises(&source) {
        return from_model(&arguments, &budget);
    }
    let Arguments { flags, keeper, .. } = &arguments;
    if flags.models.len() > 1 || flags.policy.is_some() || flags.asking().says_more() || keeper.keeper().says_more() {
        return Err(source.origin(0).error("a written monitor has its model, secret and parties built in"));
    }
    let mut monitor = arguments.read(&budget, || Monitor::read(&source))?;
    arguments.save(&monitor)?;
    let report = Report::new("monitor", &source.name, false, None);
    match arguments.log() {
        Some(log) => {
            arguments.feed.run(log, &monitor.heading.clone(), &mut monitor, report, &arguments.common, &budget)
        }
        None => announce(&report::made(report, &monitor), &arguments.common),
    }
}

fn from_model(arguments: &Arguments, budget: &Budget) -> Result<u8> {
    let Arguments { flags, keeper, common, feed, .. } = arguments;
    let Blueprint { task, view, heading, property } =
        keeper.keeper().blueprint(&arguments.read(budget, || flags.load())?, &flags.asking(), budget)?;
    let report = |stop: Option<Stop>| Report::about("monitor", &task.net, false, stop);
    let unmade = |stop| common.emit(&Report { headline: "No monitor was made.".into(), ..report(Some(stop)) });
    let mut observer = match property.and_then(|property| Observer::new(&task.net, &property, &view, budget)) {
        Ok(observer) => observer,
        Err(stop) => return unmade(stop),
    };
    // A log alone needs only the estimates that its cases pass through.
    if let (Some(log), None, None) = (arguments.log(), &arguments.write, &arguments.drawing) {
        return feed.run(log, &heading, &mut observer, report(None), common, budget);
    }
    let mut monitor = match Monitor::new(heading.clone(), &mut observer, budget) {
        Ok(monitor) => monitor,
        Err(stop) => return unmade(stop),
    };
    arguments.save(&monitor)?;
    match arguments.log() {
        Some(log) => feed.run(log, &heading, &mut monitor, report(None), common, budget),
        None => announce(&report::made(report(None), &monitor), common),
    }
}

/// Making a monitor decides nothing, so the text goes without its first line, the verdict.
fn announce(report: &Report, common: &Common) -> Result<u8> {
    if common.format != Format::Text {
        return common.emit(report);
    }
    common.emit_also(report)?;
    common::write(common.output.as_deref(), |out| {
        let mut text = Vec::new();
        report.render(Format::Text, &mut text)?;
        text.split_inclusive(|&byte| byte == b'\n').skip(1).try_for_each(|line| out.write_all(line))
    })?;
    Ok(report.verdict.exit_code())
}

impl Arguments {
    fn read<T>(&self, budget: &Budget, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.common.read(Unread::Report("monitor"), &self.flags.models, budget, read)
    }

    /// Events that are piped in must never go unread while the command passes.
    fn log(&self) -> Option<&Path> {
        let saves = self.write.is_some() || self.drawing.is_some();
        self.feed.log.as_deref().or((!saves).then_some(Path::new(STANDARD_INPUT)))
    }

    fn spare_the_inputs(&self) -> Result<()> {
        let inputs = self.flags.models.iter().chain(&self.flags.policy).chain(&self.feed.log);
        let mut outputs = self.write.iter().chain(&self.common.output).chain(self.drawing.iter().map(|(path, _)| path));
        outputs.try_for_each(|path| common::spare(path, inputs.clone().map(PathBuf::as_path)))
    }

    fn save(&self, monitor: &Monitor) -> Result<()> {
        if let Some(path) = &self.write {
            common::write(Some(path), |out| monitor.write(out))?;
        }
        if let Some((path, form)) = &self.drawing {
            let drawing = drawing::of(monitor, *form).map_err(|cause| Error::in_file(path, cause))?;
            common::write(Some(path), |out| out.write_all(drawing.as_bytes()))?;
        }
        Ok(())
    }
}
