//! The size of a state space as a report.

use super::Report;
use crate::analysis::states::Size;
use crate::budget::Stop;
use crate::net::Net;

pub(crate) fn report<'a>(net: &'a Net, size: &Result<Size, Stop>) -> Report<'a> {
    let mut report = Report::about("states", net, false, size.as_ref().err().cloned());
    let size = size.as_ref().ok();
    report.headline = match size {
        Some(size) => format!("{} reachable states.", size.states),
        None => "The states were not counted.".into(),
    };
    report.facts.extend(size.map(|size| ("Most tokens in a place", size.tokens.to_string())));
    report.facts.push(("Net", format!("{} places, {} transitions", net.places.len(), net.transitions.len())));
    report.field("states", size.map(|size| &size.states));
    report.field("max_tokens_in_place", size.map(|size| size.tokens));
    report.field("nodes", size.map(|size| size.nodes));
    report
}
