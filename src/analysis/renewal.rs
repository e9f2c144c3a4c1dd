//! Verifying a certificate that an earlier translation has made.
//!
//! Its witnesses and evidence speak of a net that is no longer the model's. So the engine makes new
//! ones, and the checker, which trusts them no more than the old, compares the two lists.

use super::certify::{Engine, Request, renew};
use crate::budget::Budget;
use crate::criteria::Question;
use crate::error::Result;
use crate::formats::source::Source;
use crate::policy::{Labelled, Part};
use crate::verify::Fault;
use crate::verify::document::{self, Accepted};

/// As [`document::verify`], with the engine at hand for an outdated certificate.
pub(crate) fn verify(source: &Source, labelled: &Labelled, budget: &Budget) -> Result<Result<Accepted, Fault>> {
    let renewer = |part: &Part, asked: &Question| {
        let request = Request::new(&asked.criteria, asked.classification, Engine::Symbolic);
        renew(part, &Request { evidence: true, ..request }, budget)
    };
    document::verify(source, labelled, &renewer, budget)
}
