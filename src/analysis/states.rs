//! The size of a net's state space, by any engine.

use super::certify::Engine;
use crate::budget::{Budget, Stop};
use crate::net::{Classification, Net};
use crate::symbolic::Census;

pub(crate) struct Size {
    /// In decimal digits.
    pub(crate) states: String,
    /// The most that any place ever holds.
    pub(crate) tokens: u64,
    pub(crate) nodes: usize,
}

pub(crate) fn size(net: &Net, engine: Engine, classification: Classification, budget: &Budget) -> Result<Size, Stop> {
    Ok(match engine {
        Engine::Explicit => {
            let count = crate::explicit::count(net, classification, budget)?;
            Size { states: count.states.to_string(), tokens: count.max_tokens_in_place, nodes: 0 }
        }
        Engine::Bdd => {
            let count = crate::bdd::count(net, classification, budget)?;
            Size { states: count.states.to_string(), tokens: count.max_tokens_in_place, nodes: count.nodes }
        }
        Engine::Symbolic => {
            let census = Census::of(net, classification, budget)?;
            Size { states: census.states.to_string(), tokens: census.tokens, nodes: census.nodes }
        }
    })
}
