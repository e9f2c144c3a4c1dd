//! A deterministic automaton with an output in each state: a secret language, a leak, a monitor.

use crate::budget::{Budget, Stop};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// In a row: the letter cannot follow.
pub(super) const NOWHERE: u32 = u32::MAX;

/// It starts in state 0.
#[derive(Clone, Debug)]
pub(super) struct Machine<T> {
    letters: usize,
    /// The rows of all states, one after the other.
    next: Vec<u32>,
    pub(super) outputs: Vec<T>,
}

impl<T: Copy + Eq + Hash> Machine<T> {
    pub(super) fn new(letters: usize) -> Self {
        Self { letters, next: Vec::new(), outputs: Vec::new() }
    }

    /// The machine of all that is reached from `start`. `expand` gives a state's output and, for
    /// each letter, its successor.
    pub(super) fn unfold<S: Clone + Eq + Hash>(
        letters: usize,
        start: S,
        mut expand: impl FnMut(&S) -> Result<(T, Vec<Option<S>>), Stop>,
    ) -> Result<Self, Stop> {
        let mut machine = Self::new(letters);
        let mut numbers = FxHashMap::from_iter([(start.clone(), 0)]);
        let mut states = vec![start];
        while let Some(state) = states.get(machine.outputs.len()) {
            let (output, successors) = expand(state)?;
            let mut number = |state: S| {
                *numbers.entry(state).or_insert_with_key(|state| {
                    states.push(state.clone());
                    states.len() as u32 - 1
                })
            };
            machine.push(output, successors.into_iter().map(|state| state.map_or(NOWHERE, &mut number)));
        }
        Ok(machine)
    }

    /// Adds a state. `row` has a target for each letter.
    pub(super) fn push(&mut self, output: T, row: impl IntoIterator<Item = u32>) {
        self.outputs.push(output);
        self.next.extend(row);
    }

    pub(super) fn states(&self) -> std::ops::Range<u32> {
        0..self.outputs.len() as u32
    }

    pub(super) fn row(&self, state: u32) -> &[u32] {
        &self.next[state as usize * self.letters..][..self.letters]
    }

    /// The smallest machine that answers alike, by Moore's refinement.
    pub(super) fn minimised(&self, budget: &Budget) -> Result<Self, Stop> {
        let (mut class, mut count) = classes(self.outputs.iter());
        loop {
            budget.check()?;
            let of = |state: u32| class.get(state as usize).copied().unwrap_or(NOWHERE);
            let signature = |state| self.row(state).iter().chain([&state]).map(|&s| of(s)).collect::<Vec<_>>();
            let (finer, finer_count) = classes(self.states().map(signature));
            if finer_count == count {
                let mut minimal = Self::new(self.letters);
                for state in self.states() {
                    if of(state) as usize == minimal.outputs.len() {
                        minimal.push(self.outputs[state as usize], self.row(state).iter().map(|&s| of(s)));
                    }
                }
                return Ok(minimal);
            }
            (class, count) = (finer, finer_count);
        }
    }
}

/// Numbers equal keys alike, in the order in which they first come; also gives how many differ.
pub(super) fn classes<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> (Vec<u32>, usize) {
    let mut numbers = FxHashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    (keys.map(number).collect(), numbers.len())
}
