//! `ifcert temporal`: formulas of LTL and CTL, or the three general requirements.

use super::common::{Common, Unread};
use crate::analysis::temporal::{Fairness, Logic, Question, contest};
use crate::error::Result;
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Operators: G F X U R W, or [] <> always eventually next until; ! & | -> <->; in CTL, A or E before each temporal one.
Atoms, by id or display name (* is a wildcard):
  an activity   startable(A) started(A) running(A) finished(A) skipped(A) aborted(A) fired(A)
  a variable    unwritten(V) written(V) read(V) misread(V)
  a link        link(L) = true, false, unset or disabled
  a place       marked(P), tokens(P) + tokens(Q) <= 1
  the whole     deadlock, final, stuck
A run that ends stays in its last state for ever.

Example:
  ifcert temporal models/auction-two-bidders.pnml --ltl 'F deadlock' --fairness strong";

/// Check formulas of LTL or CTL; without one, that variables are written before they are read, that each is read,
/// and that the process always ends
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// A formula that must hold on every run; may be repeated
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,
    /// A formula that must hold in the initial state; may be repeated
    #[arg(long, value_name = "FORMULA")]
    ctl: Vec<String>,
    /// A formula file of the Model Checking Contest, to answer by the contest's semantics; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ltl", "ctl", "requirements", "fairness", "fair"])]
    properties: Vec<PathBuf>,
    /// Check the three general requirements as well as the formulas
    #[arg(long)]
    requirements: bool,
    /// Which infinite runs count
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    fairness: Fairness,
    /// Short for --fairness weak
    #[arg(long, conflicts_with = "fairness")]
    fair: bool,
    /// A policy, for what its tables say about reads, writes and messages
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let load = || crate::policy::load_net(&arguments.models, arguments.policy.as_deref());
    let net = arguments.common.read(Unread::Report("temporal"), &arguments.models, &budget, load)?;
    if !arguments.properties.is_empty() {
        let load = || contest::load(&net, &arguments.properties);
        let properties = arguments.common.read(Unread::Report("temporal"), &arguments.models, &budget, load)?;
        let values = contest::decide(&net, &properties, &budget);
        return arguments.common.emit(&crate::report::properties::report(&net, &properties, values));
    }
    let ltl = arguments.ltl.into_iter().map(|text| (Logic::Ltl, text));
    let question = Question {
        formulas: ltl.chain(arguments.ctl.into_iter().map(|text| (Logic::Ctl, text))).collect(),
        requirements: arguments.requirements,
        fairness: if arguments.fair { Fairness::Weak } else { arguments.fairness },
    };
    arguments.common.emit(&crate::report::temporal::report(&net, question.decide(&net, &budget)?))
}
