//! The BDD engine: the textbook method, with every set and every transition a `Bdd` of
//! biodivine-lib-bdd, and every fixpoint a loop over that crate's operations.
//!
//! It is the reference for the method, and a third opinion in the tests. With the default engine it
//! shares the net's rules and the heuristics for a variable order, but no fixpoint and no tie.
//! Read it from the bottom up: `bits`, `step`, `fixpoint`, `system`, and then `flow`.

mod bits;
mod fixpoint;
pub(crate) mod flow;
mod step;
mod system;
#[cfg(test)]
mod tests;

use crate::budget::{Budget, Stop};
use crate::net::{CellId, Classification, Net};
use crate::symbolic::Encoding;
use fixpoint::Solver;
use num_bigint::BigUint;
use system::System;

/// The size of a state space.
pub(crate) struct Count {
    pub(crate) states: BigUint,
    /// Over all states and places, with a place's colours added up.
    pub(crate) max_tokens_in_place: u64,
    /// Of the largest set on the way.
    pub(crate) nodes: usize,
}

pub(crate) fn count(net: &Net, classification: Classification, budget: &Budget) -> Result<Count, Stop> {
    budget.phase("finding the reachable states");
    let (encoding, solver) = (Encoding::new(net, classification), Solver::new(budget));
    let system = System::explore(&encoding, &[], &solver)?.bounded()?;
    let mut cells = net.places.map(|_| Vec::new());
    net.cells.entries().for_each(|(id, cell)| cells[cell.place].push(id));
    let mut max_tokens_in_place = 0;
    for cells in cells.iter() {
        budget.check()?;
        let room: u64 = cells.iter().map(|&cell| u64::from(system.bits.capacity(encoding.cell(cell)))).sum();
        if room > max_tokens_in_place {
            max_tokens_in_place = max_tokens_in_place.max(system.most_tokens(cells));
        }
    }
    Ok(Count { states: system.bits.count(&system.reachable), max_tokens_in_place, nodes: solver.largest() })
}

/// The most tokens that each of `cells` ever holds.
pub(crate) fn bounds(net: &Net, cells: &[CellId], budget: &Budget) -> Result<Vec<u32>, Stop> {
    let (encoding, solver) = (Encoding::new(net, Classification::Static), Solver::new(budget));
    let system = System::explore(&encoding, &[], &solver)?.bounded()?;
    Ok(cells.iter().map(|&cell| system.most_tokens(&[cell]) as u32).collect())
}
