//! A set of states, each a few packed words.
//!
//! A state is a vector of numbers. Each binary digit of each number gets a bit of its own when
//! some state first sets it. Older states have a zero there, so growing bounds never repack
//! anything. The hash (Zobrist's) follows each flipped bit; it only finds candidates, and the
//! words decide whether two states are equal.

use crate::budget::{Budget, Stop};

/// A state being put together.
#[derive(Clone, Default)]
pub(super) struct PackedState {
    words: Vec<u64>,
    hash: u32,
}

impl PackedState {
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
    len: usize,
    /// Open addressing, kept by hand so that a look-up misses the cache once, at a slot that can be fetched ahead.
    slots: Vec<Slot>,
    random: fastrand::Rng,
}

#[derive(Clone, Copy)]
struct Slot {
    state: u32,
    hash: u32,
}

impl Slot {
    const EMPTY: Self = Self { state: u32::MAX, hash: 0 };

    fn is_empty(self) -> bool {
        self.state == Self::EMPTY.state
    }
}

impl Store {
    pub(super) fn new(variables: usize) -> Self {
        let (bits, random) = (vec![Vec::new(); variables], fastrand::Rng::with_seed(0));
        Self { bits, digits: Vec::new(), stride: 1, words: Vec::new(), len: 0, slots: vec![Slot::EMPTY; 64], random }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[cfg(test)]
    pub(super) fn variables(&self) -> usize {
        self.bits.len()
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
    pub(super) fn flip(&mut self, draft: &mut PackedState, variable: usize, mut digits: u32) {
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
    pub(super) fn load(&self, draft: &mut PackedState, state: usize, mut flipped: impl FnMut(usize, u32)) {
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
    pub(super) fn intern(&mut self, draft: &mut PackedState, budget: &Budget) -> Result<usize, Stop> {
        if draft.words.len() > self.stride {
            self.widen(draft.words.len().max(self.stride + self.stride / 4), budget)?;
        }
        draft.words.resize(self.stride, 0);
        let same = |slot: Slot| slot.hash == draft.hash && self.words_of(slot.state as usize).iter().eq(&draft.words);
        let at = probe(&self.slots, draft.hash, same);
        if !self.slots[at].is_empty() {
            return Ok(self.slots[at].state as usize);
        }
        let state = u32::try_from(self.len + 1).map_err(|_| too_many("states"))? - 1;
        self.slots[at] = Slot { state, hash: draft.hash };
        self.words.extend_from_slice(&draft.words);
        self.len += 1;
        if self.len > self.slots.len() / 4 * 3 {
            self.grow(budget)?;
        }
        Ok(state as usize)
    }

    /// Reads the first slot of each draft. These reads overlap, which those of `intern` cannot.
    pub(super) fn fetch(&self, drafts: &[PackedState]) {
        let slots = drafts.iter().map(|draft| self.slots[draft.hash as usize & (self.slots.len() - 1)]);
        std::hint::black_box(slots.fold(0, |all, slot| all ^ slot.hash));
    }

    fn grow(&mut self, budget: &Budget) -> Result<(), Stop> {
        budget.reserve(2 * size_of_val(self.slots.as_slice()))?;
        let mut slots = vec![Slot::EMPTY; 2 * self.slots.len()];
        for &slot in self.slots.iter().filter(|slot| !slot.is_empty()) {
            let at = probe(&slots, slot.hash, |_| false);
            slots[at] = slot;
        }
        self.slots = slots;
        Ok(())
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

/// The first slot for `hash` that is empty or `wanted`. The number of slots is a power of two.
fn probe(slots: &[Slot], hash: u32, wanted: impl Fn(Slot) -> bool) -> usize {
    let mut at = hash as usize & (slots.len() - 1);
    while !slots[at].is_empty() && !wanted(slots[at]) {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

pub(super) fn too_many(things: &str) -> Stop {
    Stop::Limit(format!("the explicit engine holds at most {} {things}", u32::MAX))
}
