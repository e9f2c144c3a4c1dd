//! `ifcert policy`: help with writing a policy.

use super::common::{self, Common, Unread};
use crate::error::{Error, Result};
use crate::report::{Format, Report};
use std::path::PathBuf;

const EXAMPLE: &str = "Example:\n  ifcert policy init models/auction-highest-bid.pnml";

/// Start a policy for a model
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a commented policy with the model's own names and every assumption made, ready to correct
    #[command(after_help = EXAMPLE)]
    Init {
        /// The model; several files form one
        #[arg(value_name = "MODEL", required = true)]
        models: Vec<PathBuf>,
        /// Replace the output file if it is there already
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        common: Common,
    },
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let Action::Init { models, force, common } = arguments.action;
    if let Some(path) = common.output.as_deref().filter(|path| !force && path.metadata().is_ok_and(|m| m.len() > 0)) {
        return Err(Error::in_file(path, "this file is there already; --force replaces it"));
    }
    let net = common
        .read(Unread::Message, &models, &common.budget(), || crate::formats::load(&models, &Default::default()))?;
    let policy = crate::policy::template(&net);
    match common.format {
        Format::Text => common::write(common.output.as_deref(), |out| out.write_all(policy.as_bytes())).map(|()| 0),
        Format::Json => {
            let mut report = Report::about("policy init", &net, false, None);
            report.headline = "A policy to start from.".to_owned();
            report.field("policy", policy);
            common.emit(&report)
        }
        _ => Err(Error::usage("a policy is written as text or inside JSON; use --format text")),
    }
}
