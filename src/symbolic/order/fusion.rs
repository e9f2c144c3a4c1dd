//! Fusing neighbouring levels that have few local states together, as those of one small party have.
//!
//! How a party's variables are split and sorted hardly shows in the search for states, but can
//! cost a hundredfold in the fixpoints that follow. On one level there is nothing to get wrong.

use super::entrants::Order;
use super::graph::Graph;
use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::{Update, Var};
use crate::tuning::{FUSED_LEVELS, FUSED_STATES};
use rustc_hash::FxHashSet;
use std::ops::Range;

pub(super) struct Fusion<'a> {
    encoding: &'a Encoding<'a>,
    /// By variable: the most that it is thought to hold, and the rules that change it.
    maxima: &'a [u32],
    changers: Vec<Vec<usize>>,
}

impl<'a> Fusion<'a> {
    pub(super) fn new(encoding: &'a Encoding<'a>, maxima: &'a [u32]) -> Self {
        let mut changers = vec![Vec::new(); encoding.rest.len()];
        for (number, rule) in encoding.rules.iter().enumerate() {
            rule.updates().iter().filter(|u| u.changes()).for_each(|u| changers[u.var.index()].push(number));
        }
        Self { encoding, maxima, changers }
    }

    /// Cuts `order` where the fewest rules cross, again and again, until each piece is small.
    pub(super) fn fuse(&self, order: &Order) -> Order {
        let mut crossing = vec![0_i32; order.len() + 1];
        for edge in Graph::new(self.encoding, order, true).edges {
            if let [low, .., high] = edge[..] {
                crossing[low as usize + 1] += 1;
                crossing[high as usize + 1] -= 1;
            }
        }
        // From here on, by level: the edges that cross the cut below it.
        (1..crossing.len()).for_each(|at| crossing[at] += crossing[at - 1]);
        let mut fused = Order::new();
        let mut pieces: Vec<Range<usize>> = Vec::from_iter((!order.is_empty()).then_some(0..order.len()));
        while let Some(piece) = pieces.pop() {
            let (cuts, levels) = (piece.start + 1..piece.end, &order[piece.clone()]);
            match cuts.clone().map(|at| crossing[at]).min() {
                Some(least) if least == 0 || levels.len() > FUSED_LEVELS || !self.is_small(levels.concat()) => {
                    let starts = cuts.filter(|&at| crossing[at] == least).rev().chain([piece.start]);
                    pieces.extend(starts.scan(piece.end, |end, start| Some(start..std::mem::replace(end, start))));
                }
                _ => fused.push(levels.concat()),
            }
        }
        fused
    }

    /// Whether `vars` have few states, even if the rest of the net never holds a rule back.
    fn is_small(&self, mut vars: Vec<Var>) -> bool {
        if vars.len() > FUSED_STATES {
            return false;
        }
        vars.sort_unstable();
        let local = |update: &Update| Some((vars.binary_search(&update.var).ok()?, *update));
        let effect = |&rule: &usize| self.encoding.rules[rule].updates().iter().filter_map(local).collect();
        let effects: FxHashSet<Vec<_>> = vars.iter().flat_map(|var| &self.changers[var.index()]).map(effect).collect();
        let start: Vec<_> = vars.iter().map(|var| self.encoding.rest[var.index()]).collect();
        let (mut seen, mut pending) = (FxHashSet::from_iter([start.clone()]), vec![start]);
        while let Some(state) = pending.pop().filter(|_| seen.len() <= FUSED_STATES) {
            let after = |&(at, update): &(usize, Update)| {
                update.apply(state[at]).filter(|&value| value <= self.maxima[update.var.index()].max(1))
            };
            for effect in effects.iter().filter(|effect| effect.iter().all(|update| after(update).is_some())) {
                let mut next = state.clone();
                effect.iter().for_each(|update| next[update.0] = after(update).unwrap_or_default());
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
        }
        seen.len() <= FUSED_STATES
    }
}

#[cfg(test)]
mod tests {
    use crate::generate::Family;
    use crate::net::Classification;
    use crate::symbolic::{Encoding, Space, Tuning};

    #[test]
    fn each_tenant_gets_one_level_whatever_their_number() {
        for tenants in [30, 47, 60] {
            let (net, _) = Family::Shared.net(tenants, 0, Some(1)).unwrap().canonical();
            let (encoding, tuning) =
                (Encoding::new(&net, Classification::Dynamic), Tuning { polish: true, ..Tuning::default() });
            let space = Space::explore(encoding, tuning, &Default::default()).unwrap();
            // The others are the workers', and that of what never varies.
            assert_eq!(space.layout().levels().len(), tenants + 2);
        }
    }
}
