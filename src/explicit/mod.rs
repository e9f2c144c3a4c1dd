//! The explicit engine: the reachable states, one by one.
//!
//! It is the baseline that the symbolic engine is measured against, and its oracle in tests. The
//! two share the net and nothing that decides.

pub(crate) mod flow;
mod graph;
mod pump;
mod store;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use graph::{Firing, Graph};

use crate::budget::{Budget, Stop};
use crate::net::{Classification, Net};

/// The size of a state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) states: u64,
    /// Over all states and places, with a place's colours added up.
    pub(crate) max_tokens_in_place: u64,
}

#[cfg(test)]
pub(crate) fn count(net: &Net, classification: Classification, budget: &Budget) -> Result<Count, Stop> {
    count_up_to(net, classification, budget, usize::MAX)
}

/// Counts the reachable states without keeping the firings between them. It gives a [`Stop::Limit`] once there are more than `most`.
pub(crate) fn count_up_to(
    net: &Net,
    classification: Classification,
    budget: &Budget,
    most: usize,
) -> Result<Count, Stop> {
    budget.phase("listing states");
    let mut walk = walk::Walk::new(net, classification, budget)?;
    while walk.expand_next(|_, _| {})? {
        if walk.store.len() > most {
            return Err(Stop::Limit(format!("there are more than {most} states")));
        }
    }
    Ok(Count { states: walk.store.len() as u64, max_tokens_in_place: walk.max_tokens_in_place })
}
