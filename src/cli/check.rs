//! `ifcert check`: certifies a model against its labels and its policy.

use super::common::{Clock, Common, Unread};
use crate::analysis::audit::{self, Audit};
use crate::analysis::certify::{Engine, Request};
use crate::analysis::flow;
use crate::budget::Budget;
use crate::criteria::Criterion;
use crate::error::Result;
use crate::formats::source::Source;
use crate::net::{Classification, Note, NoteKind};
use crate::policy::Labelled;
use crate::policy::baseline::Baseline;
use crate::report::Format;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Certify that no party can learn a secret, or show who can and how
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 holds, 1 violated, 2 bad input, 3 unknown.\n\n\
    Example:\n  ifcert check models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    #[command(flatten)]
    asked: Asked,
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
    /// Switch these optimisations of the symbolic engine off; none changes an answer
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true, hide_short_help = true)]
    without: Vec<flow::Optimisation>,
    #[command(flatten)]
    common: Common,
}

/// What `check` and `advise` are asked.
#[derive(clap::Args)]
pub(super) struct Asked {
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
    /// Give no pass that may be empty, or that unseen code could overturn; ask the questions instead
    #[arg(long)]
    strict: bool,
    /// An earlier certificate: only the violations that are new since then count
    #[arg(long, value_name = "CERTIFICATE")]
    baseline: Option<PathBuf>,
    /// The most threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Asked {
    pub(super) fn load(&self, command: &'static str, common: &Common, budget: &Budget) -> Result<Labelled> {
        common.read(Unread::Report(command), &self.models, budget, || {
            crate::policy::load(&self.models, self.policy.as_deref())
        })
    }

    pub(super) fn audit(&self, labelled: &Labelled, adjust: impl FnOnce(&mut Request)) -> Result<Audit> {
        let mut request = Request::new(&self.criteria, self.classification, self.engine);
        request.options.jobs = self.jobs.map_or(0, NonZeroUsize::get);
        adjust(&mut request);
        let baseline = self.baseline.as_deref().map(|path| Baseline::parse(&Source::read(path)?)).transpose()?;
        Ok(Audit::new(request, &labelled.policy, self.strict, baseline))
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let clock = arguments.statistics.then(Clock::default);
    let budget = clock.iter().fold(arguments.common.budget(), |budget, clock| clock.watch(budget));
    let labelled = arguments.asked.load("check", &arguments.common, &budget)?;
    let evidence = arguments.evidence && arguments.common.wants(Format::Json);
    let audit = arguments.asked.audit(&labelled, |request| {
        (request.evidence, request.first, request.grades) = (evidence, arguments.first, !arguments.no_grades);
        request.options.without.clone_from(&arguments.without);
    })?;
    let audited = audit::check(&labelled, &audit, &budget)?;
    budget.phase("writing the result");
    let mut report = crate::report::check::report(&audited, arguments.common.wants(Format::Json));
    if arguments.evidence && !evidence {
        let text = "only JSON holds evidence; add --format json, or --also FILE.json".to_owned();
        report.notes.push(Note { kind: NoteKind::Warning, code: "no-evidence", text, origin: Default::default() });
    }
    let code = arguments.common.emit(&report)?;
    clock.into_iter().for_each(|clock| clock.show(&audited.certified.statistics()));
    Ok(code)
}
