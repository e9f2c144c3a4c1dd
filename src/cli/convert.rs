//! `ifcert convert`.

use super::common::{self, Common};
use crate::error::{Error, Result};
use crate::net::Net;
use crate::report::{self, Format, Report};
use crate::{formats, policy};
use std::io::Write;
use std::path::PathBuf;

/// Writes a model as the labelled net that `check` decides on, or in another form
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
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let labelled = policy::load(&arguments.models, arguments.policy.as_deref())?;
    let mut net = labelled.part(arguments.requirement.as_deref())?.net;
    if arguments.mark_sources {
        formats::mark_sources(&mut net);
    }
    emit_net("convert", &net, arguments.to.unwrap_or(Target::Pnml), &arguments.common)
}

/// Writes `net` as it is or, for `--format json`, as the field `content` of a report.
pub(super) fn emit_net(command: &'static str, net: &Net, target: Target, common: &Common) -> Result<u8> {
    let content = |out: &mut dyn Write| match target {
        Target::Dot => report::dot::net(net, out),
        _ => formats::pnml::write(net, out),
    };
    if common.format == Format::Text {
        return common::write(common.output.as_deref(), content).map(|()| 0);
    }
    let mut bytes = Vec::new();
    content(&mut bytes).map_err(|e| Error::usage(format!("cannot write the net: {e}")))?;
    let mut report = Report::about(command, net, false, None);
    report.headline = format!("The net has {} places and {} transitions.", net.places.len(), net.transitions.len());
    report.field("places", net.places.len());
    report.field("transitions", net.transitions.len());
    report.field("content", String::from_utf8_lossy(&bytes));
    common.emit(&report)
}
