//! `ifcert states`: the size of a model's state space.

use super::common::Common;
use crate::analysis::certify::Engine;
use crate::budget::{Budget, Stop};
use crate::error::Result;
use crate::net::{Classification, Net};
use crate::report::Report;
use crate::symbolic::{Encoding, Space, Tuning};
use std::path::PathBuf;

/// Count a model's reachable states
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert states models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// How states are found
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
    /// Whether firings label data; the labels are part of a state
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    classification: Classification,
    #[command(flatten)]
    common: Common,
}

struct Size {
    states: String,
    tokens: u64,
    nodes: usize,
}

fn size(net: &Net, arguments: &Arguments, budget: &Budget) -> Result<Size, Stop> {
    Ok(match arguments.engine {
        Engine::Explicit => {
            let count = crate::explicit::count(net, arguments.classification, budget)?;
            Size { states: count.states.to_string(), tokens: count.max_tokens_in_place, nodes: 0 }
        }
        Engine::Symbolic => {
            let space =
                Space::explore(Encoding::new(net, arguments.classification), Tuning::default(), budget)?.bounded()?;
            let states = space.kernel.count(space.reachable).to_string();
            Size { states, tokens: space.most_tokens(), nodes: space.kernel.node_count() }
        }
    })
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let net = crate::formats::load(&arguments.models, &Default::default())?;
    let size = size(&net, &arguments, &budget);
    let mut report = Report::about("states", &net, false, size.as_ref().err().cloned());
    let size = size.ok();
    report.headline = match &size {
        Some(size) => format!("{} reachable states.", size.states),
        None => "The states were not counted.".into(),
    };
    report.facts.extend(size.as_ref().map(|size| ("Most tokens in a place", size.tokens.to_string())));
    report.facts.push(("Net", format!("{} places, {} transitions", net.places.len(), net.transitions.len())));
    report.field("states", size.as_ref().map(|size| &size.states));
    report.field("max_tokens_in_place", size.as_ref().map(|size| size.tokens));
    report.field("nodes", size.as_ref().map(|size| size.nodes));
    arguments.common.emit(&report)
}
