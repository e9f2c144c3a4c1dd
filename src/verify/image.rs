//! Whether one step leads from a set of states into another.
//!
//! Both diagrams are walked side by side, so no image is ever built. A step tests and changes each
//! counter on its own, and the walk takes the bits of such a counter together, as ranges of values.

use crate::budget::{Budget, Stop};
use biodivine_lib_bdd::{Bdd, BddPointer};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The least and the most of some values.
type Values = (i64, i64);

/// What a step asks of one counter, and does to it.
#[derive(Clone)]
pub(super) struct Touch {
    /// The diagram's variables, the highest digit first.
    pub(super) bits: Range<usize>,
    pub(super) passing: Values,
    pub(super) change: i64,
    /// What 0 becomes instead.
    pub(super) fill: Option<i64>,
}

impl Touch {
    fn image(&self, (least, most): Values) -> impl Iterator<Item = Values> {
        let filled = self.fill.filter(|_| least == 0).map(|value| (value, value));
        let least = least + i64::from(filled.is_some());
        filled.into_iter().chain((least <= most).then_some((least + self.change, most + self.change)))
    }
}

/// Where `node` leads if `bit`, which is not below it, has this `value`.
fn below(set: &Bdd, node: BddPointer, bit: usize, value: bool) -> BddPointer {
    match value {
        _ if set.var_of(node).to_index() != bit => node,
        false => set.low_link_of(node),
        true => set.high_link_of(node),
    }
}

/// The `values` of the counter in `bits`, in ranges that each lead from `node` to one node beneath it.
fn ranges(
    set: &Bdd,
    node: BddPointer,
    bits: Range<usize>,
    values: Values,
) -> impl Iterator<Item = (Values, BddPointer)> {
    let mut next = vec![(node, bits.start, 0)];
    std::iter::from_fn(move || {
        loop {
            let (node, bit, base) = next.pop()?;
            let size = 1_i64 << (bits.end - bit);
            let (least, most) = (values.0.max(base), values.1.min(base + size - 1));
            if least <= most && set.var_of(node).to_index() >= bits.end {
                return Some(((least, most), node));
            } else if least <= most {
                next.push((below(set, node, bit, false), bit + 1, base));
                next.push((below(set, node, bit, true), bit + 1, base + size / 2));
            }
        }
    })
}

/// The nodes at which the paths of `set` first come to `bit` or pass it.
fn entries(set: &Bdd, bit: usize) -> impl Iterator<Item = BddPointer> {
    let is_above = move |node: &BddPointer| set.var_of(*node).to_index() < bit;
    let above = (2..set.size()).map(BddPointer::from_index).filter(is_above);
    let nodes = above.flat_map(|node| [set.low_link_of(node), set.high_link_of(node)]).chain([set.root_pointer()]);
    nodes.filter(move |node| !is_above(node))
}

/// Whether every state of `from` that passes `touches`, which are sorted by their bits, is then in
/// `to`. A counter that overflows is in no set. Both diagrams are reduced.
pub(super) fn leads_into(from: &Bdd, touches: &[Touch], to: &Bdd, budget: &Budget) -> Result<bool, Stop> {
    let is_loop = std::ptr::eq(from, to);
    // A node of each set, and how many of the touches lie above them.
    let mut next = match touches.first().filter(|_| is_loop) {
        Some(first) => entries(from, first.bits.start).map(|node| (node, node, 0)).collect(),
        None => vec![(from.root_pointer(), to.root_pointer(), 0)],
    };
    let (mut seen, mut steps) = (FxHashSet::default(), 0_u64);
    let mut pace = || {
        steps += 1;
        if steps.is_multiple_of(1 << 16) { budget.check() } else { Ok(()) }
    };
    while let Some((x, y, done)) = next.pop() {
        let is_inside = done == touches.len() && (y.is_one() || (is_loop && x == y));
        if x.is_zero() || is_inside || !seen.insert((x, y, done)) {
            continue;
        }
        pace()?;
        let bit = from.var_of(x).min(to.var_of(y)).to_index();
        match touches.get(done) {
            None if y.is_zero() => return Ok(false),
            Some(touch) if touch.bits.start <= bit => {
                for (values, x) in ranges(from, x, touch.bits.clone(), touch.passing) {
                    pace()?;
                    for values in touch.image(values).filter(|_| !x.is_zero()) {
                        if values.0 < 0 || values.1 >> touch.bits.len() != 0 {
                            next.push((x, BddPointer::zero(), done + 1));
                        }
                        for (_, y) in ranges(to, y, touch.bits.clone(), values) {
                            pace()?;
                            next.push((x, y, done + 1));
                        }
                    }
                }
            }
            _ => next.extend([false, true].map(|value| (below(from, x, bit, value), below(to, y, bit, value), done))),
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use biodivine_lib_bdd::{BddValuation, BddVariableSet};

    /// A state is three counters, of 2, 1 and 3 bits.
    const COUNTERS: [Range<usize>; 3] = [0..2, 2..3, 3..6];

    fn after(state: i64, touch: &Touch) -> Option<Option<i64>> {
        let (shift, size) = (6 - touch.bits.end, 1 << touch.bits.len());
        let old = (state >> shift) % size;
        let new = touch.fill.filter(|_| old == 0).unwrap_or(old + touch.change);
        let passes = (touch.passing.0..=touch.passing.1).contains(&old);
        passes.then(|| (0..size).contains(&new).then(|| state + (new - old) * (1 << shift)))
    }

    #[test]
    fn the_walk_agrees_with_trying_each_state() {
        let (context, mut answers) = (BddVariableSet::new_anonymous(6), [0; 2]);
        let diagram = |states: u64| {
            let one =
                |state: u64| Bdd::from(BddValuation::new((0..6).map(|bit| state >> (5 - bit) & 1 == 1).collect()));
            (0..64).filter(|state| states >> state & 1 == 1).fold(context.mk_false(), |all, state| all.or(&one(state)))
        };
        for seed in 0..1500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut touches = Vec::new();
            for bits in COUNTERS {
                let (passing, change) = ((random.i64(0..2), random.i64(0..8)), random.i64(-1..=1));
                let fill = (change == 0 && random.bool()).then_some(1);
                touches.extend(random.bool().then_some(Touch { bits, passing, change, fill }));
            }
            let from = (0..random.u32(..5)).fold(u64::MAX, |states, _| states & random.u64(..));
            let to = if seed % 3 == 0 { from } else { (0..random.u32(..6)).fold(0, |to, _| to | random.u64(..)) };
            let lands = |state: i64| {
                let moves: Option<Vec<_>> = touches.iter().map(|touch| after(state, touch)).collect();
                let moved =
                    |moves: Vec<Option<i64>>| moves.into_iter().try_fold(state, |sum, new| Some(sum + new? - state));
                moves.is_none_or(|moves| moved(moves).is_some_and(|state| to >> state & 1 == 1))
            };
            let expected = (0..64).filter(|state| from >> state & 1 == 1).all(lands);
            let sets = [diagram(from), diagram(to)];
            let found = leads_into(&sets[0], &touches, &sets[usize::from(from != to)], &Budget::default());
            assert_eq!(found, Ok(expected), "seed {seed}");
            answers[usize::from(expected)] += 1;
        }
        assert!(answers[0] > 200 && answers[1] > 200, "{answers:?}");
    }
}
