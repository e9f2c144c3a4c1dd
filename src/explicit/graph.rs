//! The reachable state graph, and the plain searches on it.
//!
//! States are numbered from 0 in breadth-first order, so a lower number never lies deeper. Sets of
//! states are bit sets of [`Graph::len`] bits.

use super::store::{Store, too_many};
use super::walk::{self, Arrival, LABELS, Walk};
use crate::budget::{Budget, Stop};
use crate::net::{CellId, Classification, ColourId, Id, Level, ModeId, Net};
use fixedbitset::FixedBitSet;
use std::ops::Range;

/// A reachable state, a mode enabled in it, and where that leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Firing {
    from: u32,
    to: u32,
    pub(crate) mode: ModeId,
}

impl Firing {
    pub(crate) fn from(self) -> usize {
        self.from as usize
    }

    pub(crate) fn to(self) -> usize {
        self.to as usize
    }
}

pub(crate) struct Graph {
    store: Store,
    cells: usize,

    initial: Vec<usize>,
    arrivals: Vec<Arrival>,
    /// Sorted by their state; those of state `s` start at `starts[s]`.
    firings: Vec<Firing>,
    starts: Vec<u32>,
    /// The numbers of the firings, sorted by where they lead.
    incoming: Vec<u32>,
    incoming_starts: Vec<u32>,
    complete: bool,
}

impl Graph {
    /// All reachable states.
    pub(crate) fn explore(net: &Net, classification: Classification, budget: &Budget) -> Result<Self, Stop> {
        Self::explore_up_to(net, classification, budget, usize::MAX)
    }

    /// Stops once it has found `states` states. Those found last then lack their firings.
    pub(crate) fn explore_up_to(
        net: &Net,
        classification: Classification,
        budget: &Budget,
        states: usize,
    ) -> Result<Self, Stop> {
        budget.phase("listing states");
        let mut walk = Walk::new(net, classification, budget)?;
        let (mut firings, mut starts, mut complete) = (Vec::new(), vec![0], false);
        while !complete && walk.store.len() < states {
            let from = (starts.len() - 1) as u32;
            complete = !walk.expand_next(|mode, to| firings.push(Firing { from, to: to as u32, mode }))?;
            starts.push(u32::try_from(firings.len()).map_err(|_| too_many("firings"))?);
        }
        let Walk { store, arrivals, initial, .. } = walk;
        starts.resize(store.len() + 1, firings.len() as u32);

        budget.reserve((firings.len() + store.len()) * size_of::<u32>())?;
        let mut incoming_starts = vec![0; store.len() + 1];
        for firing in &firings {
            incoming_starts[firing.to()] += 1;
        }
        for state in 0..store.len() {
            incoming_starts[state + 1] += incoming_starts[state];
        }
        let mut incoming = vec![0; firings.len()];
        for (number, firing) in firings.iter().enumerate() {
            incoming_starts[firing.to()] -= 1;
            incoming[incoming_starts[firing.to()] as usize] = number as u32;
        }
        let cells = net.cells.len();
        Ok(Self { store, cells, initial, arrivals, firings, starts, incoming, incoming_starts, complete })
    }

    pub(crate) fn len(&self) -> usize {
        self.store.len()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.complete
    }

    /// The state of each initial marking.
    pub(crate) fn initial(&self) -> &[usize] {
        &self.initial
    }

    pub(crate) fn tokens(&self, state: usize, cell: CellId) -> u32 {
        self.store.value(state, cell.index())
    }

    pub(crate) fn label(&self, state: usize, colour: ColourId) -> Option<Level> {
        LABELS[self.store.value(state, self.cells + colour.index()) as usize]
    }

    #[cfg(test)]
    pub(crate) fn state(&self, state: usize) -> crate::net::State {
        crate::net::State {
            tokens: (0..self.cells).map(|cell| self.tokens(state, CellId::new(cell))).collect(),
            labels: (0..self.store.variables() - self.cells)
                .map(|colour| self.label(state, ColourId::new(colour)))
                .collect(),
        }
    }

    pub(super) fn ever_holds_two(&self, cell: CellId) -> bool {
        self.store.exceeds_one(cell.index())
    }

    /// Every firing, sorted by its state.
    pub(crate) fn firings(&self) -> &[Firing] {
        &self.firings
    }

    /// Where the firings in `state` stand in [`Self::firings`].
    pub(super) fn numbers_from(&self, state: usize) -> Range<usize> {
        self.starts[state] as usize..self.starts[state + 1] as usize
    }

    pub(crate) fn firings_from(&self, state: usize) -> &[Firing] {
        &self.firings[self.numbers_from(state)]
    }

    pub(crate) fn firings_into(&self, state: usize) -> impl Iterator<Item = Firing> {
        let numbers = self.incoming_starts[state] as usize..self.incoming_starts[state + 1] as usize;
        self.incoming[numbers].iter().map(|&number| self.firings[number as usize])
    }

    /// An initial marking's index, and a shortest run from it to `state`.
    pub(crate) fn run_to(&self, state: usize) -> (usize, Vec<ModeId>) {
        walk::run_to(&self.arrivals, state)
    }

    /// The length of a shortest run to each state.
    pub(super) fn depths(&self) -> Vec<u32> {
        let mut depths = Vec::with_capacity(self.len());
        for arrival in &self.arrivals {
            depths.push(match *arrival {
                Arrival::Initial(_) => 0,
                Arrival::From(before, _) => depths[before as usize] + 1,
            });
        }
        depths
    }

    /// The states that `allowed` firings lead to from `starts`, these included.
    pub(crate) fn reach(
        &self,
        starts: impl IntoIterator<Item = usize>,
        allowed: impl Fn(Firing) -> bool,
    ) -> FixedBitSet {
        self.close(starts, |state, next| {
            next.extend(self.firings_from(state).iter().filter(|&&f| allowed(f)).map(|f| f.to()));
        })
    }

    /// The states from which `allowed` firings lead to `goals`, these included.
    pub(crate) fn coreach(
        &self,
        goals: impl IntoIterator<Item = usize>,
        allowed: impl Fn(Firing) -> bool,
    ) -> FixedBitSet {
        self.close(goals, |state, next| next.extend(self.firings_into(state).filter(|&f| allowed(f)).map(Firing::from)))
    }

    /// The states from which every maximal run holds an `event`.
    pub(crate) fn inevitable(&self, event: impl Fn(Firing) -> bool) -> FixedBitSet {
        let others = |state| self.firings_from(state).iter().filter(|&&f| !event(f)).count() as u32;
        let mut escapes: Vec<u32> = (0..self.len()).map(others).collect();
        let forced: Vec<_> = (0..self.len()).filter(|&s| escapes[s] == 0 && !self.firings_from(s).is_empty()).collect();
        self.close(forced, |state, next| {
            for firing in self.firings_into(state).filter(|&f| !event(f)) {
                escapes[firing.from()] -= 1;
                next.extend((escapes[firing.from()] == 0).then_some(firing.from()));
            }
        })
    }

    fn close(
        &self,
        seeds: impl IntoIterator<Item = usize>,
        mut step: impl FnMut(usize, &mut Vec<usize>),
    ) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.len());
        let mut next: Vec<_> = seeds.into_iter().collect();
        while let Some(state) = next.pop() {
            if !found.put(state) {
                step(state, &mut next);
            }
        }
        found
    }
}
