//! The order in which modes could first fire if no token were ever used up.
//!
//! It is Dijkstra's method on modes: one costs a step more than all its missing tokens together.
//! With a goal it looks only at a cone behind that, which it widens until the answer is clear. So
//! one process of a landscape does not pay for all the others.

use super::Allowed;
use crate::net::{Arcs, CellId, ModeId, Table};
use crate::tuning;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) const UNRANKED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    is_inside: bool,
    missing: u32,
    cost: u64,
    rank: u32,
}

const OUTSIDE: Entry = Entry { is_inside: false, missing: 0, cost: 0, rank: UNRANKED };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Supply {
    Unwanted,
    Wanted,
    Filled,
}

pub(super) struct Estimate<'a> {
    arcs: &'a Arcs<'a>,
    entries: Table<ModeId, Entry>,
    supplies: Table<CellId, Supply>,
    /// The cone's modes, and the cells in which they lack tokens, nearest to the goal first.
    modes: Vec<ModeId>,
    cells: Vec<CellId>,
    heap: BinaryHeap<Reverse<(u64, ModeId)>>,
}

/// What an estimate is made for.
pub(super) struct Request<'a> {
    pub(super) tokens: &'a Table<CellId, i64>,
    pub(super) allowed: Allowed<'a>,
    pub(super) goal: Option<ModeId>,
    /// What a mode costs by itself.
    pub(super) price: &'a mut dyn FnMut(ModeId) -> u64,
    pub(super) work: &'a mut u64,
}

impl<'a> Estimate<'a> {
    pub(super) fn new(arcs: &'a Arcs<'a>) -> Self {
        let (entries, supplies) = (arcs.needs.map(|_| OUTSIDE), arcs.initial.map(|_| Supply::Unwanted));
        Self { arcs, entries, supplies, modes: Vec::new(), cells: Vec::new(), heap: BinaryHeap::new() }
    }

    pub(super) fn rank(&self, mode: ModeId) -> u32 {
        self.entries[mode].rank
    }

    pub(super) fn clear(&mut self) {
        self.modes.drain(..).for_each(|mode| self.entries[mode] = OUTSIDE);
        self.cells.drain(..).for_each(|cell| self.supplies[cell] = Supply::Unwanted);
    }

    /// False shows that no run of allowed modes enables the goal.
    pub(super) fn make(&mut self, mut request: Request) -> bool {
        let arcs = self.arcs;
        self.clear();
        let Some(goal) = request.goal else {
            arcs.needs.ids().filter(|&mode| (request.allowed)(mode)).for_each(|mode| self.admit(mode, request.tokens));
            self.set_out(&mut request);
            self.spread(&mut request);
            return true;
        };
        self.admit(goal, request.tokens);
        let (mut opened, mut size) = (0, tuning::FIRST_CONE);
        loop {
            while let Some(&cell) = self.cells.get(opened).filter(|_| self.modes.len() < size) {
                opened += 1;
                *request.work += arcs.fillers[cell].len() as u64;
                for &mode in &arcs.fillers[cell] {
                    if !self.entries[mode].is_inside && (request.allowed)(mode) {
                        self.admit(mode, request.tokens);
                    }
                }
            }
            self.set_out(&mut request);
            if self.spread(&mut request) {
                return true;
            }
            // If the goal is out of reach even with every token from beyond the cone, a wider one will not help.
            (opened..self.cells.len()).for_each(|at| self.fill(self.cells[at], 0, &mut request));
            if !self.spread(&mut request) {
                return false;
            }
            size = 4 * self.modes.len();
        }
    }

    fn admit(&mut self, mode: ModeId, tokens: &Table<CellId, i64>) {
        self.entries[mode].is_inside = true;
        self.modes.push(mode);
        for &(cell, need) in &self.arcs.needs[mode] {
            if tokens[cell] < need && self.supplies[cell] == Supply::Unwanted {
                self.supplies[cell] = Supply::Wanted;
                self.cells.push(cell);
            }
        }
    }

    fn set_out(&mut self, request: &mut Request) {
        self.heap.clear();
        self.cells.iter().for_each(|&cell| self.supplies[cell] = Supply::Wanted);
        for at in 0..self.modes.len() {
            let (mode, needs) = (self.modes[at], &self.arcs.needs[self.modes[at]]);
            let missing = needs.iter().filter(|&&(cell, need)| request.tokens[cell] < need).count() as u32;
            *request.work += 2 + needs.len() as u64 / 4;
            self.entries[mode] = Entry { is_inside: true, missing, ..OUTSIDE };
            self.offer(mode, request);
        }
    }

    fn offer(&mut self, mode: ModeId, request: &mut Request) {
        let Entry { missing, cost, .. } = self.entries[mode];
        if missing == 0 {
            let cost = if request.goal == Some(mode) { 0 } else { cost.saturating_add((request.price)(mode)) };
            self.heap.push(Reverse((cost, mode)));
        }
    }

    fn fill(&mut self, cell: CellId, cost: u64, request: &mut Request) {
        if self.supplies[cell] != Supply::Wanted {
            return;
        }
        self.supplies[cell] = Supply::Filled;
        *request.work += self.arcs.takers[cell].len() as u64;
        for &(taker, need) in &self.arcs.takers[cell] {
            let entry = &mut self.entries[taker];
            if entry.is_inside && request.tokens[cell] < need {
                (entry.missing, entry.cost) = (entry.missing - 1, entry.cost.saturating_add(cost));
                self.offer(taker, request);
            }
        }
    }

    /// Ranks the modes on offer and all that they enable. True once it comes to the goal.
    fn spread(&mut self, request: &mut Request) -> bool {
        let mut rank = 0;
        while let Some(Reverse((cost, mode))) = self.heap.pop() {
            *request.work += tuning::STEP_WORK;
            self.entries[mode].rank = rank;
            rank += 1;
            if Some(mode) == request.goal {
                return true;
            }
            for &(cell, _) in self.arcs.changes[mode].iter().filter(|&&(_, change)| change > 0) {
                self.fill(cell, cost, request);
            }
        }
        false
    }
}
