//! `ifcert replay`: traces against an Event-B model.

use super::common::{Common, Unread, seconds};
use crate::error::{Error, Origin, Result};
use crate::eventb::coverage::Coverage;
use crate::eventb::model::Model;
use crate::eventb::oracle::{self, Options};
use crate::eventb::outcome::Outcome;
use crate::eventb::project::Project;
use crate::eventb::trace::{Mapping, Mediator, Program, Start, Trace};
use crate::names::Pattern;
use crate::report::replay::{Settings, report};
use std::path::PathBuf;
use std::time::Duration;

/// Check that a system granted and denied as its Event-B model says, and measure the model's coverage
#[derive(clap::Args)]
#[command(after_help = "Example:
  ifcert replay models/permissions/permissions.eventb models/permissions/kernel.strace \\
      --mapping models/permissions/strace.toml")]
pub(super) struct Arguments {
    /// A Rodin folder, a zip archive of one, or Event-B text
    model: PathBuf,
    /// JSON Lines, CSV or strace output; `-` is standard input
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The machine to run [default: the most refined]
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// JSON with the `constants` and `state` that the traces do not give
    #[arg(long, value_name = "FILE")]
    initial: Option<PathBuf>,
    /// Rules in TOML that turn the monitor's records into events
    #[arg(long, value_name = "FILE", conflicts_with = "mediator")]
    mapping: Option<PathBuf>,
    /// A shell command that reads the records as JSON Lines, and answers each with one line
    #[arg(long, value_name = "COMMAND")]
    mediator: Option<String>,
    /// How long the mediator may stay silent
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    mediator_timeout: Duration,
    /// Check no invariant, and no theorem among the guards
    #[arg(long)]
    skip_invariants: bool,
    /// Take this axiom, invariant or guard (EVENT/LABEL) as true; `*` is a wildcard
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    skip: Vec<String>,
    /// Leave this guard (EVENT/LABEL) out of the coverage; `*` is a wildcard
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    single_valued: Vec<String>,
    /// Show the guards, and the state before and after, at this line of the trace
    #[arg(long, value_name = "LINE", value_delimiter = ',')]
    step: Vec<u32>,
    /// List in the text report every goal of the coverage that is missing, not only the first
    #[arg(long)]
    missing: bool,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn mediator(&self) -> Result<Mediator> {
        Ok(match (&self.mapping, &self.mediator) {
            (Some(path), _) => Mediator::Mapping(Mapping::read(path)?),
            (_, Some(command)) if command.ends_with(".toml") && std::path::Path::new(command).is_file() => {
                return Err(Error::usage(format!("--mediator runs a program; for rules, write --mapping {command}")));
            }
            (_, Some(command)) => {
                Mediator::Program(Program { command: command.clone(), patience: self.mediator_timeout })
            }
            (None, None) => Mediator::None,
        })
    }

    fn options(&self, mediator: &Mediator) -> Result<Options> {
        let mut start =
            if let Mediator::Mapping(mapping) = mediator { mapping.start.clone() } else { Start::default() };
        if let Some(path) = &self.initial {
            start.overlay(Start::read(path)?);
        }
        Ok(Options { skip_invariants: self.skip_invariants, watched: self.step.clone(), start })
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let load = || {
        let project = Project::read(&arguments.model)?;
        let mut model = Model::new(&project, arguments.machine.as_deref())?;
        let pattern = |text: &String| Pattern::new(text, Origin::default());
        arguments.skip.iter().try_for_each(|label| model.skip(&pattern(label)))?;
        arguments.single_valued.iter().try_for_each(|label| model.mark_single_valued(&pattern(label)))?;
        let mediator = arguments.mediator()?;
        Ok((arguments.options(&mediator)?, Coverage::new(&model), mediator, model, project))
    };
    let files = [std::slice::from_ref(&arguments.model), &arguments.traces].concat();
    let (options, mut coverage, mediator, model, project) =
        arguments.common.read(Unread::Report("replay"), &files, &budget, load)?;
    let mut outcomes = Vec::new();
    for path in &arguments.traces {
        budget.phase(&format!("replaying {}", path.display()));
        let trace = Trace::open(path, &mediator, &budget);
        let outcome =
            match trace.and_then(|mut trace| oracle::replay(&model, &mut trace, &options, &mut coverage, &budget)) {
                // A pipe that stayed silent from the start.
                Err(error) => Outcome { stop: Some(budget.check().err().ok_or(error)?), ..Outcome::default() },
                Ok(outcome) => outcome,
            };
        outcomes.push((path.display().to_string(), outcome));
    }
    let Arguments { skip_invariants, step: steps, missing, .. } = arguments;
    let settings = Settings { model: arguments.model.display().to_string(), skip_invariants, steps, missing };
    arguments.common.emit(&report(&settings, &project, &model, &outcomes, &coverage))
}
