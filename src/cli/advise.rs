//! `ifcert advise`: the way from findings to a pass.

use super::check::Asked;
use super::common::{self, Common};
use crate::analysis::audit::{self, advice};
use crate::error::Result;
use std::path::PathBuf;

/// Find the fewest confirmations and the narrowest releases with which a policy holds
#[derive(clap::Args)]
#[command(after_help = "The exit code is that of `check` with the policy as it stands.\n\n\
    Example:\n  ifcert advise models/loan.bpmn --policy models/loan.toml")]
pub(super) struct Arguments {
    #[command(flatten)]
    asked: Asked,
    /// Write the policy of the first proposal to this file, if there is a proposal
    #[arg(long, value_name = "FILE")]
    write_policy: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(Arguments { asked, write_policy, common }: Arguments) -> Result<u8> {
    let budget = common.budget();
    let labelled = asked.load("advise", &common, &budget)?;
    let audit = asked.audit(&labelled, |request| request.grades = false)?;
    let audited = audit::check(&labelled, &audit, &budget)?;
    let advice = advice::advise(&audited, &audit, &budget)?;
    let report = crate::report::advice::report(&audited, &advice);
    if let Some((path, proposal)) = write_policy.zip(advice.proposals.first()) {
        common::spare(&path, labelled.net.files.iter().map(|file| &file.path).chain(&report.inputs))?;
        common::write(Some(&path), |out| out.write_all(proposal.policy.as_bytes()))?;
    }
    common.emit(&report)
}
