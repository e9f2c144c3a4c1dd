//! `ifcert check`: certifies a model against its labels and its policy.

use super::common::{Clock, Common};
use crate::analysis::certify::{self, Engine, Request};
use crate::analysis::flow;
use crate::criteria::Criterion;
use crate::error::Result;
use crate::net::{Classification, Note, NoteKind};
use crate::report::Format;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Certify that no party can learn a secret, or show who can and how
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 holds, 1 violated, 2 bad input, 3 unknown.\n\n\
    Example:\n  ifcert check models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The policy: what is secret, and from whom
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The criteria to check [default: all nine]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    criteria: Vec<Criterion>,
    /// Whether firings label the data that they write
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    classification: Classification,
    /// How the criteria are decided
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    engine: Engine,
    /// Add to the JSON what lets `ifcert verify` check that the list of violations is complete
    #[arg(long)]
    evidence: bool,
    /// Stop at the first violation that is not waived
    #[arg(long)]
    first: bool,
    /// List the violations without their grades, which is often much faster
    #[arg(long)]
    no_grades: bool,
    /// Show the work of each phase on standard error
    #[arg(long, hide_short_help = true)]
    statistics: bool,
    /// The most threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Switch these optimisations of the symbolic engine off; none changes an answer
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true, hide_short_help = true)]
    without: Vec<flow::Optimisation>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn request(&self) -> Request {
        let (jobs, without) = (self.jobs.map_or(0, NonZeroUsize::get), self.without.clone());
        let options = flow::Options { jobs, without, ..flow::Options::default() };
        let evidence = self.evidence && self.common.wants(Format::Json);
        Request {
            options,
            evidence,
            first: self.first,
            grades: !self.no_grades,
            ..Request::new(&self.criteria, self.classification, self.engine)
        }
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let clock = arguments.statistics.then(Clock::default);
    let budget = clock.iter().fold(arguments.common.budget(), |budget, clock| clock.watch(budget));
    let labelled = crate::policy::load(&arguments.models, arguments.policy.as_deref())?;
    let request = arguments.request();
    let certified = certify::certify(&labelled, &request, &budget)?;
    budget.phase("writing the result");
    let mut report = crate::report::check::report(&certified, arguments.common.wants(Format::Json));
    if arguments.evidence && !request.evidence {
        let text = "only JSON holds evidence; add --format json, or --also FILE.json".to_owned();
        report.notes.push(Note { kind: NoteKind::Warning, code: "no-evidence", text, origin: Default::default() });
    }
    let code = arguments.common.emit(&report)?;
    clock.into_iter().for_each(|clock| clock.show(&certified.statistics()));
    Ok(code)
}
