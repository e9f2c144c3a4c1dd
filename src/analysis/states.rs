//! The size of a net's state space, by any engine.

use super::certify::Engine;
use crate::budget::{Budget, Stop};
use crate::net::{Classification, Net};
use crate::symbolic::{Census, Tuning};
use crate::tuning::{MOST_LISTED, MOST_LISTED_CELLS};

pub(crate) struct Size {
    /// In decimal digits.
    pub(crate) states: String,
    /// The most that any place ever holds.
    pub(crate) tokens: u64,
    pub(crate) nodes: usize,
}

pub(crate) fn size(net: &Net, engine: Engine, classification: Classification, budget: &Budget) -> Result<Size, Stop> {
    let listed = |most| {
        let count = crate::explicit::count_up_to(net, classification, budget, most)?;
        Ok(Size { states: count.states.to_string(), tokens: count.max_tokens_in_place, nodes: 0 })
    };
    let counted = |unless_sparse| {
        let census = Census::of(net, classification, Tuning { unless_sparse, ..Tuning::default() }, budget)?;
        Ok(Size { states: census.states.to_string(), tokens: census.tokens, nodes: census.nodes })
    };
    match engine {
        Engine::Explicit => listed(usize::MAX),
        Engine::Bdd => {
            let count = crate::bdd::count(net, classification, budget)?;
            Ok(Size { states: count.states.to_string(), tokens: count.max_tokens_in_place, nodes: count.nodes })
        }
        // Where a diagram would share little, a list has a try first.
        Engine::Symbolic => match counted(true) {
            Err(stop) if stop == Tuning::sparse() => {
                let most = MOST_LISTED.min((MOST_LISTED_CELLS / net.cells.len().max(1) as u64) as usize);
                listed(most).or_else(|_| counted(false))
            }
            size => size,
        },
    }
}
