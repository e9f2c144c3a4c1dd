//! The part of the state graph that one search has looked at. A state is made only when a search
//! steps into it, and stores only its marked cells.

use super::terms::{Node, Term, Terms};
use crate::limits::TOKENS;
use crate::net::{CellId, Id, ModeId, Net, Table, tokens_in};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;

pub(super) type State = u32;

const UNKNOWN: State = State::MAX;

/// Each mode, filed under one cell that it takes from, so that a state need not try them all.
pub(super) struct Triggers {
    by_cell: Table<CellId, Vec<ModeId>>,
    unconditional: Vec<ModeId>,
}

impl Triggers {
    pub(super) fn new(net: &Net) -> Self {
        let mut takers = net.cells.map(|_| 0);
        net.modes.iter().flat_map(|mode| &mode.takes).for_each(|&(cell, _)| takers[cell] += 1);
        let mut triggers = Self { by_cell: net.cells.map(|_| Vec::new()), unconditional: Vec::new() };
        for (id, mode) in net.modes.entries() {
            let rarest =
                mode.takes.iter().min_by_key(|&&(cell, _)| (tokens_in(&net.initial[0], cell) > 0, takers[cell]));
            rarest.map_or(&mut triggers.unconditional, |&(cell, _)| &mut triggers.by_cell[cell]).push(id);
        }
        triggers
    }
}

pub(super) struct Graph<'a> {
    net: &'a Net,
    triggers: &'a Triggers,
    /// The order in which a state offers its steps. With an even seed it is the same in all states, so
    /// that a search soon closes a cycle; with an odd one it differs, as in a random walk.
    seed: u64,
    /// All markings, one after the other, and by state where its own lies.
    markings: Vec<(CellId, u32)>,
    places: Vec<Range<u32>>,
    numbers: HashTable<State>,
    /// All steps, and by state which are its own, once that is known.
    steps: Vec<(ModeId, State)>,
    offers: Vec<Option<Range<u32>>>,
    /// The marking of `loaded`, for every cell.
    tokens: Table<CellId, u32>,
    loaded: Range<u32>,
    /// Grows with the time and the memory spent.
    pub(super) work: u64,
    /// A cell went past the limit on tokens, so the graph is not the net's.
    pub(super) overflowed: bool,
}

impl<'a> Graph<'a> {
    pub(super) fn new(net: &'a Net, triggers: &'a Triggers, seed: u64) -> Self {
        let (markings, places, numbers, steps, offers, loaded) = Default::default();
        let tokens = net.cells.map(|_| 0);
        Self {
            net,
            triggers,
            seed,
            markings,
            places,
            numbers,
            steps,
            offers,
            tokens,
            loaded,
            work: 0,
            overflowed: false,
        }
    }

    pub(super) fn initial(&mut self, index: usize) -> State {
        let start = self.markings.len();
        self.markings.extend(&self.net.initial[index]);
        self.number(start)
    }

    /// The state whose marking has just been pushed, from `start` on.
    fn number(&mut self, start: usize) -> State {
        let (markings, places) = (&self.markings, &self.places);
        let marking = |state: &State| &markings[span(&places[*state as usize])];
        let hash = FxBuildHasher.hash_one(&markings[start..]);
        self.work += (markings.len() - start) as u64 + 8;
        if let Some(&known) = self.numbers.find(hash, |state| marking(state) == &markings[start..]) {
            self.markings.truncate(start);
            return known;
        }
        let state = places.len() as State;
        self.numbers.insert_unique(hash, state, |state| FxBuildHasher.hash_one(marking(state)));
        self.places.push(start as u32..self.markings.len() as u32);
        self.offers.push(None);
        state
    }

    fn load(&mut self, state: State) {
        let wanted = self.places[state as usize].clone();
        if wanted != self.loaded {
            self.markings[span(&self.loaded)].iter().for_each(|&(cell, _)| self.tokens[cell] = 0);
            self.markings[span(&wanted)].iter().for_each(|&(cell, count)| self.tokens[cell] = count);
            self.work += wanted.len() as u64 / 2;
            self.loaded = wanted;
        }
    }

    fn enables(&self, mode: ModeId) -> bool {
        let mode = &self.net.modes[mode];
        mode.takes.iter().all(|&(cell, count)| self.tokens[cell] >= count)
            && mode.inhibitors.iter().all(|&(cell, count)| self.tokens[cell] < count)
    }

    /// The steps from `state`, as numbers for [`Self::target`].
    pub(super) fn steps(&mut self, state: State) -> Range<u32> {
        if let Some(known) = &self.offers[state as usize] {
            return known.clone();
        }
        self.load(state);
        let (start, triggers) = (self.steps.len(), self.triggers);
        let marked = self.markings[span(&self.loaded)].iter().map(|&(cell, _)| &triggers.by_cell[cell]);
        for &mode in marked.chain([&triggers.unconditional]).flatten() {
            self.work += 1;
            if self.enables(mode) {
                self.steps.push((mode, UNKNOWN));
            }
        }
        let salt = if self.seed.is_multiple_of(2) { self.seed } else { self.seed << 32 | u64::from(state) };
        let rank = |mode: ModeId| fastrand::Rng::with_seed(salt ^ (mode.index() as u64).rotate_left(40)).u64(..);
        self.steps[start..].sort_by_cached_key(|&(mode, _)| rank(mode));
        self.work += 4 * (self.steps.len() - start) as u64;
        self.offers[state as usize].insert(start as u32..self.steps.len() as u32).clone()
    }

    /// The state after `step`, which is one of those `from` that state.
    pub(super) fn target(&mut self, from: State, step: u32) -> State {
        self.work += 1;
        let (mode, known) = self.steps[step as usize];
        if known != UNKNOWN {
            return known;
        }
        let (mode, start) = (&self.net.modes[mode], self.markings.len());
        let mut given = mode.gives.iter().copied().peekable();
        let mut taken = mode.takes.iter().peekable();
        for at in span(&self.places[from as usize]) {
            let (cell, mut count) = self.markings[at];
            self.markings.extend(std::iter::from_fn(|| given.next_if(|token| token.0 < cell)));
            count -= taken.next_if(|token| token.0 == cell).map_or(0, |token| token.1);
            count = if mode.resets.contains(&cell) { 0 } else { count };
            count = count.saturating_add(given.next_if(|token| token.0 == cell).map_or(0, |token| token.1));
            self.overflowed |= count > TOKENS;
            self.markings.extend((count > 0).then_some((cell, count)));
        }
        self.markings.extend(given);
        self.steps[step as usize].1 = self.number(start);
        self.steps[step as usize].1
    }

    /// How far `state` is from giving `term` the `wanted` truth; 0 if it does. The term speaks of one state alone.
    pub(super) fn distance(&mut self, terms: &Terms, term: Term, wanted: bool, state: State) -> u64 {
        self.load(state);
        match &terms.nodes[term] {
            Node::AtLeast(cells, bound) => {
                self.work += 1 + cells.len() as u64 / 4;
                let sum: i64 = cells.iter().map(|&(cell, weight)| weight * i64::from(self.tokens[cell])).sum();
                (if wanted { bound - sum } else { sum - bound + 1 }).max(0) as u64
            }
            Node::Fireable(modes) => {
                self.work += modes.len() as u64;
                let lacking = |&mode: &ModeId| {
                    let takes = self.net.modes[mode].takes.iter();
                    let short: u64 = takes.map(|&(cell, n)| u64::from(n.saturating_sub(self.tokens[cell]))).sum();
                    if short == 0 { u64::from(!self.enables(mode)) } else { short }
                };
                match wanted {
                    true => modes.iter().map(lacking).min().unwrap_or(1),
                    false => modes.iter().filter(|&&mode| self.enables(mode)).count() as u64,
                }
            }
            Node::Not(inner) => self.distance(terms, *inner, !wanted, state),
            Node::And(parts) => {
                let distances = parts.iter().map(|&part| self.distance(terms, part, wanted, state));
                if wanted { distances.fold(0, u64::saturating_add) } else { distances.min().unwrap_or(1) }
            }
            temporal => unreachable!("{temporal:?} speaks of more than one state"),
        }
    }

    /// Whether `term`, which speaks of one state alone, holds in `state`.
    pub(super) fn satisfies(&mut self, terms: &Terms, term: Term, state: State) -> bool {
        match &terms.nodes[term] {
            Node::Not(inner) => !self.satisfies(terms, *inner, state),
            Node::And(parts) => parts.iter().all(|&part| self.satisfies(terms, part, state)),
            Node::Fireable(modes) => {
                self.load(state);
                let first = modes.iter().position(|&mode| self.enables(mode));
                self.work += 1 + first.unwrap_or(modes.len()) as u64;
                first.is_some()
            }
            _ => self.distance(terms, term, true, state) == 0,
        }
    }
}

fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
