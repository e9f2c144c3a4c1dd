//! What the future holds for one event, from each state: the grades (Dubreil, Jéron and Marchand).

use crate::criteria::Grade;
use crate::explicit::{Firing, Graph};
use fixedbitset::FixedBitSet;

pub(super) struct Fate {
    inevitable: FixedBitSet,
    reachable: FixedBitSet,
    /// A run without the event leads to where it is out of reach.
    avoidable: FixedBitSet,
}

impl Fate {
    pub(super) fn of(graph: &Graph, event: impl Fn(Firing) -> bool) -> Self {
        let reachable = graph.coreach(graph.firings().iter().filter(|&&f| event(f)).map(|f| f.from()), |_| true);
        let avoidable = graph.coreach(reachable.zeroes(), |firing| !event(firing));
        Self { inevitable: graph.inevitable(event), reachable, avoidable }
    }

    pub(super) fn can_happen(&self, state: usize) -> bool {
        self.reachable[state]
    }

    pub(super) fn grade(&self, mut starts: impl Iterator<Item = usize> + Clone) -> Grade {
        if starts.clone().all(|state| self.inevitable[state]) {
            Grade::Inevitable
        } else if starts.any(|state| self.avoidable[state]) {
            Grade::Possible
        } else {
            Grade::Deferrable
        }
    }
}
