//! A set of states, each a few packed words.
//!
//! A state is a vector of numbers. Each binary digit of each number gets a bit of its own when
//! some state first sets it. Older states have a zero there, so growing bounds never repack
//! anything. The hash (Zobrist's) follows each flipped bit; it only finds candidates, and the
//! words decide whether two states are equal.

use crate::budget::{Budget, Stop};
use hashbrown::HashTable;

/// A state being put together.
#[derive(Default)]
pub(super) struct Draft {
    words: Vec<u64>,
    hash: u32,
}

impl Draft {
    pub(super) fn copy(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
        self.hash = other.hash;
    }
}

/// What one bit of a state stands for.
#[derive(Clone, Copy)]
struct Digit {
    variable: u32,
    value: u32,
    hash: u32,
}

pub(super) struct Store {
    /// By variable, the bits of its digits, the lowest first.
    bits: Vec<Vec<u32>>,
    digits: Vec<Digit>,
    /// Words per state.
    stride: usize,
    words: Vec<u64>,
    /// Each state's number and hash.
    index: HashTable<(u32, u32)>,
    random: fastrand::Rng,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Store {
    pub(super) fn new(variables: usize) -> Self {
        let (bits, random) = (vec![Vec::new(); variables], fastrand::Rng::with_seed(0));
        Self { bits, digits: Vec::new(), stride: 1, words: Vec::new(), index: HashTable::new(), random }
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    fn words_of(&self, state: usize) -> &[u64] {
        &self.words[state * self.stride..][..self.stride]
    }

    pub(super) fn value(&self, state: usize, variable: usize) -> u32 {
        let words = self.words_of(state);
        let digit = |bit: u32| words.get(bit as usize / 64).map_or(0, |word| (word >> (bit % 64)) as u32 & 1);
        self.bits[variable].iter().rev().fold(0, |value, &bit| value << 1 | digit(bit))
    }

    pub(super) fn exceeds_one(&self, variable: usize) -> bool {
        self.bits[variable].len() > 1
    }

    /// Flips those digits of `variable` that are set in `digits`.
    pub(super) fn flip(&mut self, draft: &mut Draft, variable: usize, mut digits: u32) {
        while digits != 0 {
            let digit = digits.trailing_zeros() as usize;
            digits &= digits - 1;
            while self.bits[variable].len() <= digit {
                let value = 1 << self.bits[variable].len();
                self.bits[variable].push(self.digits.len() as u32);
                self.digits.push(Digit { variable: variable as u32, value, hash: self.random.u32(..) });
            }
            let bit = self.bits[variable][digit] as usize;
            if draft.words.len() <= bit / 64 {
                draft.words.resize(bit / 64 + 1, 0);
            }
            draft.words[bit / 64] ^= 1 << (bit % 64);
            draft.hash ^= self.digits[bit].hash;
        }
    }

    /// Turns `draft` into `state`, and tells `flipped` of each variable and digit that differed.
    pub(super) fn load(&self, draft: &mut Draft, state: usize, mut flipped: impl FnMut(usize, u32)) {
        draft.words.resize(self.stride, 0);
        for (at, (old, &new)) in draft.words.iter_mut().zip(self.words_of(state)).enumerate() {
            let mut difference = std::mem::replace(old, new) ^ new;
            while difference != 0 {
                let digit = self.digits[at * 64 + difference.trailing_zeros() as usize];
                difference &= difference - 1;
                draft.hash ^= digit.hash;
                flipped(digit.variable as usize, digit.value);
            }
        }
    }

    /// The number of the state in `draft`. A new state gets the next one.
    pub(super) fn intern(&mut self, draft: &mut Draft, budget: &Budget) -> Result<usize, Stop> {
        if draft.words.len() > self.stride {
            self.widen(draft.words.len().max(self.stride + self.stride / 4), budget)?;
        }
        draft.words.resize(self.stride, 0);
        let same = |&(state, hash): &(u32, u32)| hash == draft.hash && self.words_of(state as usize) == draft.words;
        if let Some(&(state, _)) = self.index.find(spread(draft.hash), same) {
            return Ok(state as usize);
        }
        let state = self.len();
        if state == self.index.capacity() {
            budget.reserve(2 * self.index.allocation_size())?;
        }
        let number = u32::try_from(state).map_err(|_| too_many("states"))?;
        self.index.insert_unique(spread(draft.hash), (number, draft.hash), |&(_, hash)| spread(hash));
        self.words.extend_from_slice(&draft.words);
        Ok(state)
    }

    fn widen(&mut self, stride: usize, budget: &Budget) -> Result<(), Stop> {
        budget.reserve(self.len() * (stride - self.stride) * size_of::<u64>())?;
        self.words.resize(self.len() * stride, 0);
        for state in (0..self.len()).rev() {
            self.words.copy_within(state * self.stride..(state + 1) * self.stride, state * stride);
            self.words[state * stride + self.stride..(state + 1) * stride].fill(0);
        }
        self.stride = stride;
        Ok(())
    }
}

pub(super) fn too_many(things: &str) -> Stop {
    Stop::Limit(format!("the explicit engine holds at most {} {things}", u32::MAX))
}
