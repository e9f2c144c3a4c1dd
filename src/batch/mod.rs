//! One command on many models, each in a process of its own: which models, how each is run, and the stored results.

mod baselines;
mod child;
pub(crate) mod discover;
pub(crate) mod ledger;
pub(crate) mod lifeline;
pub(crate) mod line;
pub(crate) mod merge;
pub(crate) mod plan;

pub(crate) use child::Limits;
