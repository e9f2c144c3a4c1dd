//! The states of a skeleton, one by one.
//!
//! Cell 0 is a tally: no move needs it, and it is no part of a state. An edge says how much it gains.

use super::{Skeleton, Watch, Work};
use rustc_hash::FxHashMap;

/// Stands for any count past a cell's cap. Taking from it leaves it as it is, which only adds runs.
const MANY: i64 = i64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    /// Give up once the tally gains. Counts are capped just past what any move needs.
    FirstGain,
    /// Give up once a cell is seen to grow without end.
    Exact,
}

/// All states of a skeleton. State 0 is the initial one.
pub(crate) struct States {
    tokens: Vec<Box<[i64]>>,
    /// From, to, and the tally's gain. Each state but the first has an edge from an earlier one.
    edges: Vec<(usize, usize, i64)>,
}

impl Skeleton {
    /// `None` if they are too many.
    pub(crate) fn states(&self, work: &mut Work) -> Option<States> {
        self.explore(Aim::Exact, work)
    }

    pub(super) fn explore(&self, aim: Aim, work: &mut Work) -> Option<States> {
        let mut caps = self.initial.clone();
        self.moves.iter().flat_map(|step| &step.needs).for_each(|&(cell, need)| caps[cell] = caps[cell].max(need));
        let mut states = States { tokens: vec![self.initial.clone().into()], edges: Vec::new() };
        let mut numbers = FxHashMap::from_iter([(states.tokens[0].clone(), 0)]);
        let mut from = 0;
        while let Some(state) = states.tokens.get(from).cloned() {
            work.spend(self.moves.len() as u64).then_some(())?;
            for step in self.moves.iter().filter(|step| step.needs.iter().all(|&(cell, n)| state[cell] >= n)) {
                work.spend(8 + state.len() as u64).then_some(())?;
                let repeats = step.changes.iter().all(|entry| entry.1 > 0);
                let (mut next, mut gain) = (state.clone(), 0);
                for &(cell, change) in step.changes.iter().filter(|&&(cell, _)| state[cell] != MANY) {
                    match (cell, aim) {
                        (0, Aim::Exact) => gain = change,
                        (0, Aim::FirstGain) => return None,
                        (_, Aim::Exact) if repeats => return None,
                        (_, Aim::FirstGain) if repeats || next[cell] + change > caps[cell] + 2 => next[cell] = MANY,
                        _ => next[cell] = next[cell].checked_add(change)?,
                    }
                }
                let to = *numbers.entry(next).or_insert_with_key(|next| {
                    states.tokens.push(next.clone());
                    states.tokens.len() - 1
                });
                states.edges.push((from, to, gain));
            }
            from += 1;
        }
        Some(states)
    }

    /// Whether it was shown that from every state, the cells whose emptiness is watched can all become empty.
    pub(crate) fn can_always_empty(mut self, work: &mut Work) -> bool {
        let tally = self.add_cell(0, Watch::Count);
        self.reduce();
        let changers = self.changers();
        let matters = |&cell: &usize| self.initial[cell] > 0 || !changers[cell].is_empty();
        let watched = (0..tally).filter(|&cell| self.watched[cell] == Watch::Emptiness).filter(matters);
        let first: Vec<_> = [tally].into_iter().chain(watched).collect();
        self.cone(&first, &changers).states(work).is_some_and(|states| {
            let is_empty = |&state: &usize| states.tokens[state][1..first.len()].iter().all(|&tokens| tokens == 0);
            !states.leading_to((0..states.tokens.len()).filter(is_empty)).contains(&false)
        })
    }

    /// The most tokens in each cell, unless the states are too many.
    pub(crate) fn maxima(mut self, work: &mut Work) -> Option<Vec<i64>> {
        let tally = self.add_cell(0, Watch::Count);
        let cells: Vec<_> = [tally].into_iter().chain(0..tally).collect();
        let states = self.cone(&cells, &self.changers()).states(work)?;
        Some((1..=tally).map(|cell| states.tokens.iter().map(|state| state[cell]).fold(0, i64::max)).collect())
    }

    pub(crate) fn tally(&self) -> i64 {
        self.initial[0]
    }
}

impl States {
    /// By state, whether one of `goals` can be reached from it.
    fn leading_to(&self, goals: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut before = vec![Vec::new(); self.tokens.len()];
        self.edges.iter().for_each(|&(from, to, _)| before[to].push(from));
        let (mut leads, mut next) = (vec![false; self.tokens.len()], Vec::from_iter(goals));
        while let Some(state) = next.pop() {
            leads[state] = true;
            next.append(&mut before[state]);
        }
        leads
    }

    fn can_gain(&self) -> Vec<bool> {
        self.leading_to(self.edges.iter().filter(|edge| edge.2 > 0).map(|edge| edge.0))
    }

    /// Whether the tally can gain again from every state.
    pub(crate) fn gains_for_ever(&self) -> bool {
        !self.can_gain().contains(&false)
    }

    /// The gain that no run exceeds and that every run can still attain, if there is such a one.
    pub(crate) fn sure_gain(&self) -> Option<i64> {
        let mut gained = vec![None; self.tokens.len()];
        gained[0] = Some(0_i64);
        for &(from, to, gain) in &self.edges {
            let total = gained[from]?.checked_add(gain)?;
            (*gained[to].get_or_insert(total) == total).then_some(())?;
        }
        let most = gained.iter().copied().max()?;
        gained.iter().zip(self.can_gain()).all(|(&so_far, can)| can || so_far == most).then_some(most?)
    }
}
