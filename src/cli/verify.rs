//! `ifcert verify`: checks a certificate without the engines that made it.

use super::common::{Common, Unread};
use crate::error::Result;
use crate::formats::source::Source;
use std::path::PathBuf;

/// Check a certificate against its model, without trusting the engine that made it
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 the verdict and the list of violations are true; 1 they are not, or the \
    certificate is of another model; 2 bad input; 3 the witnesses replay, but nothing shows that the list is complete.\n\n\
    Example:\n  ifcert check models/auction-two-bidders.pnml --evidence --format json -o certificate.json\n  \
    ifcert verify certificate.json models/auction-two-bidders.pnml")]
pub(super) struct Arguments {
    /// What `check --evidence --format json` wrote
    certificate: PathBuf,
    /// The model; several files form one
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The policy that the certificate was made with
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The baseline that it was made with [default: the file that it names]
    #[arg(long, value_name = "CERTIFICATE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let read = || {
        let (source, baseline) =
            (Source::read(&arguments.certificate)?, arguments.baseline.as_deref().map(Source::read));
        Ok((source, crate::policy::load(&arguments.models, arguments.policy.as_deref())?, baseline.transpose()?))
    };
    let (source, labelled, baseline) =
        arguments.common.read(Unread::Report("verify"), &arguments.models, &budget, read)?;
    let answer = crate::analysis::renewal::verify(&source, &labelled, baseline.as_ref(), &budget)?;
    arguments.common.emit(&crate::report::verify::report(&source.name, &answer))
}
