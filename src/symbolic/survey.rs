//! What the heuristics alone say of a net, for an engine that runs no race of orders.

use super::encoding::Encoding;
use super::order;
use super::rule::Var;
use super::sample::Sample;
use super::space::{Growth, pump};

pub(crate) struct Survey {
    /// The variables that vary, from the root down.
    pub(crate) order: Vec<Var>,
    /// By variable: the most that a few random walks saw.
    pub(crate) maxima: Vec<u32>,
    /// Set if one of the walks showed the net to be unbounded.
    pub(crate) growth: Option<Growth>,
}

impl Survey {
    pub(crate) fn of(encoding: &Encoding) -> Self {
        let sample = Sample::of(encoding);
        let order = order::guess(encoding, &sample).into_iter().rev().flatten().collect();
        Self { order, growth: pump(encoding.net, &sample.fullest), maxima: sample.maxima }
    }
}
