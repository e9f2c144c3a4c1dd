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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{compile, source::Source};

    /// A queen takes a row, a column and two diagonals, so few states have a part in common.
    #[test]
    fn states_that_share_little_are_listed() {
        let squares = (0..7).flat_map(|row| (0..7).map(move |column| (row, column)));
        let lines = |(row, column)| format!("r{row} c{column} d{} e{}", row + column, 7 + row - column);
        let steps = squares
            .clone()
            .map(|(row, column)| format!("tr t{row}{column} {} -> q{row}{column}\n", lines((row, column))));
        let free = std::collections::BTreeSet::from_iter(
            squares.flat_map(|square| Vec::from_iter(lines(square).split(' ').map(|line| format!("pl {line} (1)\n")))),
        );
        let text: String = free.into_iter().chain(steps).collect();
        let net = compile(&[Source::new("queens.net", text).unwrap()], &Default::default()).unwrap();
        let [default, bdd] = [Engine::Symbolic, Engine::Bdd]
            .map(|engine| size(&net, engine, Classification::Static, &Budget::default()).unwrap());
        assert_eq!((default.states, default.tokens, default.nodes), (bdd.states, bdd.tokens, 0));
    }
}
