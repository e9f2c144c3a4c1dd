//! A net's skeleton: some of its cells and what the modes do to them, without labels or names.
//!
//! Leaving a cell out only adds runs, so what a skeleton cannot do, its net cannot do either. A
//! question is put by adding cells and moves that watch for the answer. [`Skeleton::reduce`] then
//! shrinks it, often to almost nothing, and [`Skeleton::explore`] lists the states that are left.

mod explore;
mod reduce;
#[cfg(test)]
mod tests;

use super::{Arcs, BLACK, Bag, CellId, Id, Mode, ModeId, Net, PlaceKind, Transition, bag};
use rustc_hash::FxHashMap;

/// What a question needs to know of a cell, and a reduction must therefore keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    Nothing,
    /// Whether it and all others of this kind are empty at once.
    Emptiness,
    Count,
}

/// Amounts by cell: sorted, each cell once, no zero.
type Amounts = Vec<(usize, i64)>;

/// A mode, or after a reduction several in a row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Move {
    needs: Amounts,
    changes: Amounts,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Skeleton {
    initial: Vec<i64>,
    watched: Vec<Watch>,
    pub(crate) moves: Vec<Move>,
}

fn add(amounts: &mut Amounts, cell: usize, amount: i64) {
    match amounts.binary_search_by_key(&cell, |entry| entry.0) {
        Ok(at) if amounts[at].1 == -amount => _ = amounts.remove(at),
        Ok(at) => amounts[at].1 += amount,
        Err(at) if amount != 0 => amounts.insert(at, (cell, amount)),
        Err(_) => {}
    }
}

impl Move {
    /// The move that also needs `tokens` in `cell`.
    pub(crate) fn needing(mut self, cell: usize, tokens: i64) -> Self {
        add(&mut self.needs, cell, tokens);
        self
    }

    /// The move that also changes `cell`. It must need what it takes.
    pub(crate) fn changing(mut self, cell: usize, change: i64) -> Self {
        add(&mut self.changes, cell, change);
        self
    }

    /// A move that is enabled when this one is, and only adds a token to `goal`.
    pub(crate) fn probe(&self, goal: usize) -> Self {
        Self { needs: self.needs.clone(), changes: vec![(goal, 1)] }
    }

    /// Perhaps repeatedly.
    fn cells(&self) -> impl Iterator<Item = usize> + Clone {
        self.needs.iter().chain(&self.changes).map(|entry| entry.0)
    }

    fn of<K: Copy>(needs: &[(K, i64)], changes: &[(K, i64)], number: impl Fn(K) -> Option<usize>) -> Self {
        let kept = |list: &[(K, i64)]| {
            let mut kept: Amounts = list.iter().filter_map(|&(cell, n)| Some((number(cell)?, n))).collect();
            kept.sort_unstable();
            kept
        };
        Self { needs: kept(needs), changes: kept(changes) }
    }
}

impl Skeleton {
    /// The skeleton of `cells`, numbered in this order, and the mode of each of its moves, sorted.
    /// These are the modes that change one of the cells, and `also`.
    pub(crate) fn of(arcs: &Arcs, cells: &[CellId], also: impl IntoIterator<Item = ModeId>) -> (Self, Vec<ModeId>) {
        let numbers: FxHashMap<CellId, usize> = cells.iter().copied().zip(0..).collect();
        let mut modes: Vec<_> = cells.iter().flat_map(|&cell| arcs.changers(cell)).chain(also).collect();
        modes.sort_unstable();
        modes.dedup();
        let of = |&mode: &ModeId| Move::of(&arcs.needs[mode], &arcs.changes[mode], |cell| numbers.get(&cell).copied());
        let initial = cells.iter().map(|&cell| arcs.initial[cell]).collect();
        (Self { initial, watched: vec![Watch::Nothing; cells.len()], moves: modes.iter().map(of).collect() }, modes)
    }

    /// The skeleton that leaves nothing out. Its cells and moves have the numbers of the net's.
    pub(crate) fn whole(arcs: &Arcs) -> Self {
        Self::of(arcs, &Vec::from_iter(arcs.initial.ids()), arcs.needs.ids()).0
    }

    /// The net of black tokens with these cells and moves, unless an amount is too large for one.
    pub(crate) fn net(&self) -> Option<Net> {
        let tokens = |amounts: Amounts| -> Option<Bag> {
            let fitting = |(cell, amount): (usize, i64)| Some((CellId::new(cell), u32::try_from(amount).ok()?));
            amounts.into_iter().map(fitting).collect::<Option<Vec<_>>>().map(bag)
        };
        let mut net = Net::new("");
        for _ in &self.initial {
            let place = net.add_place(Default::default(), PlaceKind::Control);
            net.cell(place, BLACK);
        }
        net.initial = vec![tokens(self.initial.iter().copied().enumerate().collect())?];
        let activity = net.add_activity(Default::default(), "skeleton");
        let transition = net.add_transition(Transition { activity, ..Transition::default() });
        for Move { needs, changes } in &self.moves {
            let mut gives = needs.clone();
            changes.iter().for_each(|&(cell, change)| add(&mut gives, cell, change));
            net.add_mode(Mode { transition, takes: tokens(needs.clone())?, gives: tokens(gives)?, ..Mode::default() });
        }
        Some(net)
    }

    pub(crate) fn add_cell(&mut self, tokens: i64, watch: Watch) -> usize {
        self.initial.push(tokens);
        self.watched.push(watch);
        self.initial.len() - 1
    }

    pub(crate) fn watch(&mut self, cell: usize, watch: Watch) {
        self.watched[cell] = watch;
    }

    pub(crate) fn edit(&mut self, number: usize, edit: impl FnOnce(Move) -> Move) {
        self.moves[number] = edit(std::mem::take(&mut self.moves[number]));
    }

    /// By cell, the moves that change it.
    pub(crate) fn changers(&self) -> Vec<Vec<usize>> {
        let mut changers = vec![Vec::new(); self.initial.len()];
        for (number, step) in self.moves.iter().enumerate() {
            step.changes.iter().for_each(|&(cell, _)| changers[cell].push(number));
        }
        changers
    }

    /// All that can affect the cells `first`, which come first in it: the moves that change them,
    /// the cells that these need, and so on. Its runs are exactly this skeleton's, less the other moves.
    pub(crate) fn cone(&self, first: &[usize], changers: &[Vec<usize>]) -> Self {
        let mut cells = first.to_vec();
        let mut numbers: FxHashMap<usize, usize> = cells.iter().copied().zip(0..).collect();
        let (mut moves, mut done) = (std::collections::BTreeSet::new(), 0);
        while let Some(&cell) = cells.get(done) {
            done += 1;
            for &number in changers[cell].iter().filter(|&&number| moves.insert(number)) {
                for &(needed, _) in &self.moves[number].needs {
                    numbers.entry(needed).or_insert_with(|| {
                        cells.push(needed);
                        cells.len() - 1
                    });
                }
            }
        }
        let of = |step: &Move| Move::of(&step.needs, &step.changes, |cell| numbers.get(&cell).copied());
        Self {
            initial: cells.iter().map(|&cell| self.initial[cell]).collect(),
            watched: cells.iter().map(|&cell| self.watched[cell]).collect(),
            moves: moves.into_iter().map(|number| of(&self.moves[number])).collect(),
        }
    }

    /// What is left of this skeleton if only the count of `goal` matters. That is then its cell 0.
    pub(crate) fn reduced_to(mut self, goal: usize) -> Self {
        self.reduce();
        self.cone(&[goal], &self.changers())
    }

    /// Whether it was shown that `goal`, which nothing needs, never gets a token.
    pub(crate) fn never_marks(self, goal: usize, work: &mut Work) -> bool {
        work.spend(crate::tuning::REDUCTION_WORK * self.moves.len() as u64);
        let left = self.reduced_to(goal);
        left.initial[0] == 0 && left.explore(explore::Aim::FirstGain, work).is_some()
    }
}

/// An allowance of steps. Searches count steps and not time, so that their results repeat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work(pub(crate) u64);

impl Work {
    /// Whether any is left afterwards.
    pub(crate) fn spend(&mut self, steps: u64) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}
