//! `ifcert convert`.

use super::common::{self, Common, Unread};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::net::Net;
use crate::report::{self, Format, Report};
use crate::{formats, policy};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Write a model as the labelled net that `check` decides on, or in another form
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert convert models/auction-two-bidders.pnml --to dot")]
pub(super) struct Arguments {
    /// The model, in one file or several
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// The policy whose labels the net gets
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Which labelling to write, if the policy gives several
    #[arg(long, value_name = "NAME")]
    requirement: Option<String>,
    /// What to write
    #[arg(long, value_enum, ignore_case = true)]
    to: Option<Target>,
    /// Put a token on each empty place that no arc leads to, as ProM 5 leaves to its readers
    #[arg(long)]
    mark_sources: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Target {
    /// The labelled net, which `check` reads back (the default for nets and processes)
    Pnml,
    /// A drawing of the net for Graphviz
    Dot,
    /// An Event-B model as one text (the default for Event-B)
    Eventb,
    /// An Event-B model as a Rodin archive (the default if the name given to --output ends in .zip)
    Rodin,
}

impl Arguments {
    fn read<T>(&self, budget: &Budget, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.common.read(Unread::Message, &self.models, budget, read)
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    if let Some(output) = &arguments.common.output {
        common::spare(output, arguments.models.iter().chain(&arguments.policy).map(PathBuf::as_path))?;
    }
    let budget = arguments.common.budget();
    match (arguments.models.as_slice(), arguments.to) {
        #[cfg(feature = "eventb")]
        ([path], _) if arguments.read(&budget, || Ok(crate::eventb::convert::is_model(path)))? => {
            return convert_event_b(path, &arguments, &budget);
        }
        (_, Some(Target::Eventb | Target::Rodin)) => {
            return Err(Error::usage("only one Event-B model converts to `eventb` or `rodin`"));
        }
        _ => {}
    }
    let labelled = arguments.read(&budget, || policy::load(&arguments.models, arguments.policy.as_deref()))?;
    let part = labelled.part(arguments.requirement.as_deref())?;
    if part.monitor.is_some() {
        let name = &part.name;
        return Err(Error::usage(format!("'{name}' is no labelling of the net: give the policy to `check` instead")));
    }
    let mut net = part.net;
    if arguments.mark_sources {
        formats::mark_sources(&mut net);
    }
    emit_net("convert", &net, arguments.to.unwrap_or(Target::Pnml), &arguments.common)
}

#[cfg(feature = "eventb")]
fn convert_event_b(path: &Path, arguments: &Arguments, budget: &Budget) -> Result<u8> {
    use crate::eventb;
    let Arguments { to, common, policy, requirement, mark_sources, .. } = arguments;
    let output = common.output.as_deref();
    let zipped = output.and_then(Path::extension).is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    let for_nets = policy.is_some() || requirement.is_some() || *mark_sources;
    let bytes = match to.unwrap_or(if zipped { Target::Rodin } else { Target::Eventb }) {
        Target::Eventb if !for_nets => arguments.read(budget, || eventb::convert::to_text(path))?.into_bytes(),
        Target::Rodin if !for_nets && output.is_some() && common.format == Format::Text => {
            arguments.read(budget, || eventb::convert::to_rodin(path))?
        }
        Target::Rodin if !for_nets => {
            return Err(Error::usage("a Rodin archive is no text: name a .zip file with --output"));
        }
        _ => {
            return Err(Error::in_file(
                path,
                "an Event-B model is no net: it converts to `eventb` or `rodin`, without labels",
            ));
        }
    };
    let report = Report::new("convert", &path.display().to_string(), false, None);
    emit(report, |out| out.write_all(&bytes), common.format == Format::Text, common)
}

pub(super) fn emit_net(command: &'static str, net: &Net, target: Target, common: &Common) -> Result<u8> {
    let drawn = target == Target::Dot || common.format == Format::Dot;
    let content = |out: &mut dyn Write| if drawn { report::dot::net(net, out) } else { formats::pnml::write(net, out) };
    let mut report = Report::about(command, net, false, None);
    report.headline = format!("The net has {} places and {} transitions.", net.places.len(), net.transitions.len());
    report.field("places", net.places.len());
    report.field("transitions", net.transitions.len());
    // A name that ends in .xml asks for PNML here, not for JUnit.
    emit(report, content, matches!(common.format, Format::Text | Format::Dot | Format::Junit), common)
}

/// Writes `content` bare, or as the field `content` of `report`.
fn emit(
    mut report: Report,
    content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    bare: bool,
    common: &Common,
) -> Result<u8> {
    if bare {
        return common::write(common.output.as_deref(), content).map(|()| 0);
    }
    let mut bytes = Vec::new();
    content(&mut bytes).map_err(|e| Error::usage(format!("cannot write the result: {e}")))?;
    report.field("content", String::from_utf8_lossy(&bytes));
    common.emit(&report)
}
