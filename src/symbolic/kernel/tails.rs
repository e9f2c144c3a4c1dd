//! What is left of a rule below some level.
//!
//! A rule is a list of effects from its top level down. Lists share their tails, and caches are
//! keyed by tail: a thousand rules that end at the same pool descend to it only once. Rules that
//! agree so far travel as one *bundle* of tails, which splits only where they differ.

use super::locals::{BLOCKED, Locals};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The tail with no effect left.
pub(super) const DONE: u32 = 0;
/// No rule has started: any may, at this level or below.
pub(super) const OPEN: u32 = 1;
/// In place of an effect: the tail is a bundle, and its `next` is the bundle's number.
pub(super) const BUNDLE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub(super) level: u32,
    pub(super) effect: u32,
    pub(super) next: u32,
}

/// A step at one level, seen from one end: the local state at the other, and the tail that is left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub(super) other: u32,
    pub(super) tail: u32,
}

pub(super) struct Tails {
    all: Vec<Tail>,
    numbers: FxHashMap<(u32, u32), u32>,
    bundles: Vec<Rc<[u32]>>,
    bundle_numbers: FxHashMap<Rc<[u32]>, u32>,
    /// By bundle and local state: a range of `moves`.
    splits: FxHashMap<(u32, u32), (u32, u32)>,
    pub(super) moves: Vec<Move>,
}

impl Default for Tails {
    fn default() -> Self {
        Self {
            all: vec![Tail { level: 0, effect: 0, next: DONE }; 2],
            numbers: FxHashMap::default(),
            bundles: Vec::new(),
            bundle_numbers: FxHashMap::default(),
            splits: FxHashMap::default(),
            moves: Vec::new(),
        }
    }
}

impl Tails {
    #[inline]
    pub(super) fn get(&self, tail: u32) -> Tail {
        self.all[tail as usize]
    }

    /// The tail of `effects`, which are given from the leaves up.
    pub(super) fn list(&mut self, effects: Vec<u32>, locals: &Locals) -> u32 {
        effects.into_iter().fold(DONE, |next, effect| {
            *self.numbers.entry((effect, next)).or_insert_with(|| {
                self.all.push(Tail { level: locals.effects[effect as usize].level, effect, next });
                self.all.len() as u32 - 1
            })
        })
    }

    /// The effects of a tail that is no bundle.
    pub(super) fn effects(&self, tail: u32) -> impl Iterator<Item = u32> + '_ {
        let list = std::iter::successors(Some(tail), |&tail| Some(self.get(tail).next));
        list.take_while(|&tail| tail != DONE).map(|tail| self.get(tail).effect)
    }

    /// The range of `moves` that the bundle `head` can take from `local`.
    pub(super) fn split(&mut self, head: Tail, local: u32, locals: &mut Locals) -> (u32, u32) {
        if let Some(&known) = self.splits.get(&(head.next, local)) {
            return known;
        }
        let step = |&tail: &u32| match self.get(tail) {
            member if member.level == head.level => {
                Move { other: locals.apply_once(member.effect, local), tail: member.next }
            }
            _ => Move { other: local, tail },
        };
        let moves = self.bundles[head.next as usize].iter().map(step).collect();
        let range = self.bundled(moves, local);
        self.splits.insert((head.next, local), range);
        range
    }

    /// Stores `moves` from `local`, with those that agree as one and those that stay at `local` first.
    pub(super) fn bundled(&mut self, mut moves: Vec<Move>, local: u32) -> (u32, u32) {
        moves.retain(|step| step.other != BLOCKED);
        moves.sort_unstable_by_key(|&step| (step.other != local, step));
        moves.dedup();
        let start = self.moves.len() as u32;
        for same in moves.chunk_by(|a, b| a.other == b.other && a.tail != DONE) {
            let tail =
                if let [only] = same { only.tail } else { self.bundle(same.iter().map(|step| step.tail).collect()) };
            self.moves.push(Move { other: same[0].other, tail });
        }
        (start, self.moves.len() as u32)
    }

    fn bundle(&mut self, members: Rc<[u32]>) -> u32 {
        *self.bundle_numbers.entry(members).or_insert_with_key(|members| {
            let level = members.iter().map(|&tail| self.all[tail as usize].level).max().unwrap_or(0);
            self.all.push(Tail { level, effect: BUNDLE, next: self.bundles.len() as u32 });
            self.bundles.push(members.clone());
            self.all.len() as u32 - 1
        })
    }
}
