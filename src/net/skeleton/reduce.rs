//! Structural reductions, after Berthelot (1987). Every rule keeps these two facts:
//!
//! - Each run of the reduced skeleton stands for a run of the original.
//! - Each run of the original can be continued, without taking from a cell whose count is watched,
//!   to one that a run of the reduced skeleton stands for.
//!
//! So both agree on what can happen, and on what stays possible. They do not agree on endless runs.
//!
//! A service that answers every request shows how the rules work together. Its steps fuse into one,
//! so its lock is never taken and goes. That step fuses with the request. The answer is then there
//! whenever the caller waits for it, so its cell goes too, and the caller's own steps can fuse.

use super::super::arcs::amount;
use super::{Move, Skeleton, Watch, add};
use std::collections::VecDeque;

/// No move is fused if it changes a cell by more than this, so that no amount overflows.
const LARGEST_CHANGE: i64 = 1 << 20;

struct Reducer<'a> {
    skeleton: &'a mut Skeleton,
    /// By cell, the moves that need or change it, and some that did. A removed move is an empty one.
    users: Vec<Vec<usize>>,
    queue: VecDeque<usize>,
    queued: Vec<bool>,
}

impl Skeleton {
    /// Cells keep their numbers; those that go are left without arcs.
    pub(crate) fn reduce(&mut self) {
        let (cells, moves) = (self.initial.len(), std::mem::take(&mut self.moves));
        let (users, queued) = (vec![Vec::new(); cells], vec![false; cells]);
        let mut reducer = Reducer { skeleton: self, users, queue: VecDeque::new(), queued };
        moves.into_iter().for_each(|step| reducer.insert(step));
        // Fusing a choice copies the move before it. Most choices vanish first, when their branches become equal.
        for choices in [false, true] {
            (0..cells).for_each(|cell| reducer.revisit(cell));
            while let Some(cell) = reducer.queue.pop_front() {
                reducer.queued[cell] = false;
                reducer.visit(cell, choices);
            }
        }
        self.moves.retain(|step| !step.changes.is_empty());
    }
}

impl Reducer<'_> {
    fn revisit(&mut self, cell: usize) {
        if !std::mem::replace(&mut self.queued[cell], true) {
            self.queue.push_back(cell);
        }
    }

    /// Adds `step`, unless it changes nothing or is there already.
    fn insert(&mut self, step: Move) {
        let Some(rarest) = step.cells().min_by_key(|&cell| self.users[cell].len()) else { return };
        if step.changes.is_empty() || self.users[rarest].iter().any(|&other| self.skeleton.moves[other] == step) {
            return;
        }
        let number = self.skeleton.moves.len();
        for cell in step.cells() {
            if self.users[cell].last() != Some(&number) {
                self.users[cell].push(number);
            }
            self.revisit(cell);
        }
        self.skeleton.moves.push(step);
    }

    fn remove(&mut self, number: usize) -> Move {
        let step = std::mem::take(&mut self.skeleton.moves[number]);
        step.cells().for_each(|cell| self.revisit(cell));
        step
    }

    fn need(&self, number: usize, cell: usize) -> i64 {
        amount(&self.skeleton.moves[number].needs, cell)
    }

    fn change(&self, number: usize, cell: usize) -> i64 {
        amount(&self.skeleton.moves[number].changes, cell)
    }

    fn visit(&mut self, cell: usize, choices: bool) {
        let moves = &self.skeleton.moves;
        self.users[cell].retain(|&number| !moves[number].changes.is_empty());
        let those =
            |test: &dyn Fn(usize) -> bool| Vec::from_iter(self.users[cell].iter().copied().filter(|&n| test(n)));
        let (takers, fillers) = (those(&|n| self.need(n, cell) > 0), those(&|n| self.change(n, cell) > 0));
        let (initial, watch) = (self.skeleton.initial[cell], self.skeleton.watched[cell]);
        let wanting = those(&|n| self.need(n, cell) > initial);
        if fillers.is_empty() && !wanting.is_empty() {
            return wanting.into_iter().for_each(|dead| _ = self.remove(dead));
        }
        if watch == Watch::Count {
            return;
        }
        let never_lacks = wanting.is_empty() && takers.iter().all(|&taker| self.change(taker, cell) >= 0);
        if (never_lacks && watch == Watch::Nothing) || self.is_implied(cell, &takers) {
            self.drop_cell(cell);
        } else if self.can_fuse(cell, &fillers, &takers) && (choices || takers.len() == 1) {
            self.fuse(cell, &fillers, &takers);
        }
    }

    /// Whether `cell` holds no move back, since it always has at least as much to spare as some
    /// other cell that its takers need. If its emptiness is watched, the two must be equal.
    fn is_implied(&self, cell: usize, takers: &[usize]) -> bool {
        let Some(&first) = takers.first() else { return false };
        let Skeleton { initial, watched, moves } = &*self.skeleton;
        let exactly = watched[cell] == Watch::Emptiness;
        let implies = |other: usize| {
            let keeps_up = |&number: &usize| {
                let lead = self.change(number, cell) - self.change(number, other);
                lead == 0 || (lead > 0 && !exactly)
            };
            let asks_less =
                |&taker: &usize| self.need(taker, cell) - initial[cell] <= self.need(taker, other) - initial[other];
            (!exactly || (watched[other] == Watch::Emptiness && initial[cell] == initial[other]))
                && takers.iter().all(asks_less)
                && self.users[cell].iter().chain(&self.users[other]).all(keeps_up)
        };
        moves[first].needs.iter().any(|&(other, _)| other != cell && implies(other))
    }

    fn drop_cell(&mut self, cell: usize) {
        self.skeleton.initial[cell] = 0;
        for number in std::mem::take(&mut self.users[cell]) {
            let mut step = self.remove(number);
            step.needs.retain(|entry| entry.0 != cell);
            step.changes.retain(|entry| entry.0 != cell);
            self.insert(step);
        }
    }

    /// Whether each taker takes one token of `cell` and needs nothing else. It can then fire as soon
    /// as the token comes, and takes nothing from anybody by doing so.
    fn can_fuse(&self, cell: usize, fillers: &[usize], takers: &[usize]) -> bool {
        let Skeleton { initial, moves, .. } = &*self.skeleton;
        let is_eager = |&taker: &usize| moves[taker].needs == [(cell, 1)] && self.change(taker, cell) == -1;
        let is_small = |&number: &usize| moves[number].changes.iter().all(|entry| entry.1.abs() <= LARGEST_CHANGE);
        let one_by_one = || initial[cell] == 0 && fillers.iter().all(|&filler| self.change(filler, cell) == 1);
        let shrinks = fillers.len() * takers.len() <= fillers.len() + takers.len();
        !takers.is_empty()
            && takers.iter().all(is_eager)
            && initial[cell] <= LARGEST_CHANGE
            && fillers.iter().chain(takers).all(is_small)
            && (takers.len() == 1 || (shrinks && one_by_one()))
    }

    fn fuse(&mut self, cell: usize, fillers: &[usize], takers: &[usize]) {
        let takers: Vec<Move> = takers.iter().map(|&taker| self.remove(taker)).collect();
        let waiting = self.skeleton.initial[cell];
        takers[0].changes.iter().for_each(|&(other, change)| self.skeleton.initial[other] += waiting * change);
        for &filler in fillers {
            let filler = self.remove(filler);
            for taker in &takers {
                let (mut fused, times) = (filler.clone(), amount(&filler.changes, cell));
                taker.changes.iter().for_each(|&(other, change)| add(&mut fused.changes, other, times * change));
                self.insert(fused);
            }
        }
    }
}
