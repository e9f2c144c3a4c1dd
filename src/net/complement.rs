//! Inhibitor and reset arcs as complement cells, which have ties.
//!
//! Ties know only taking and giving. So a cell `q` that is tested for absence or cleared gets a
//! complement that always holds `total - q`: "fewer than k" becomes a read of the complement, and a
//! reset becomes one mode for each count that it may find. Capacities and priorities arrive here as
//! inhibitors.
//!
//! `total` exceeds the cell's bound by the most that one firing adds. With the textbook's exact
//! complement, a mode that merely fills `q` would wait for room, and be tied to whoever empties it.

use super::{BLACK, Cell, CellId, Mode, ModeId, Net, Table, bag, tokens_in};
use crate::error::Result;
use crate::limits::{ADDED_MODES, TOKENS};

/// A net without inhibitors and resets that has the same states and firings as the user's. All
/// the user's ids stay valid in it; a complement is one more black cell of the same place.
pub(crate) struct Complemented {
    pub(crate) net: Net,
    /// The user's mode for each mode of `net`.
    original: Table<ModeId, ModeId>,
}

#[derive(Clone, Copy)]
struct Complement {
    cell: CellId,
    bound: u32,
    total: u32,
}

impl Net {
    /// The cells that some mode tests for absence or clears, sorted. Unless there is none, the
    /// criteria must be decided on [`Net::complemented`].
    pub(crate) fn cells_to_complement(&self) -> Vec<CellId> {
        let tested = self.modes.iter().flat_map(|mode| &mode.inhibitors).map(|&(cell, _)| cell);
        let mut cells: Vec<_> = tested.chain(self.modes.iter().flat_map(|mode| mode.resets.clone())).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// `bound` gives, for each cell to complement, a count that no reachable state exceeds. The
    /// violations do not depend on how tight it is. If one is too low, the new net too can reach a
    /// state that exceeds a bound, so a checker need not trust them.
    pub(crate) fn complemented(&self, bound: impl Fn(CellId) -> u32) -> Result<Complemented> {
        let mut net = self.clone();
        let mut largest_gift = self.cells.map(|_| 0);
        for &(cell, count) in self.modes.iter().flat_map(|mode| &mode.gives).chain(self.initial.iter().flatten()) {
            largest_gift[cell] = count.max(largest_gift[cell]);
        }
        let mut complements = self.cells.map(|_| None);
        for cell in self.cells_to_complement() {
            let bound = bound(cell).min(TOKENS);
            let total = bound.saturating_add(largest_gift[cell]);
            let twin = net.cells.push(Cell { colour: BLACK, ..self.cells[cell] });
            complements[cell] = Some(Complement { cell: twin, bound, total });
            for (marking, old) in net.initial.iter_mut().zip(&self.initial) {
                marking.push((twin, total - tokens_in(old, cell)));
            }
        }
        for marking in &mut net.initial {
            *marking = bag(marking.drain(..));
        }
        let mut original: Table<ModeId, ModeId> = self.modes.ids().collect();
        let mut added = 0_usize;
        for (id, mode) in self.modes.entries() {
            let counts = |&cell: &CellId| findable(mode, cell, complements[cell]).count();
            added = added.saturating_add(mode.resets.iter().map(counts).fold(1, usize::saturating_mul) - 1);
            if added > ADDED_MODES {
                let element = &self.activities[self.activity_of(id)].element;
                return Err(element.origin.error(format!(
                    "the reset arcs of '{}' cannot be compiled into complement places: they take more than the limit \
                     of {ADDED_MODES} modes",
                    element.display()
                )));
            }
            for (number, variant) in variants(mode, &complements).into_iter().enumerate() {
                if number == 0 {
                    net.modes[id] = net.normalised(variant);
                } else {
                    net.add_mode(variant);
                    original.push(id);
                }
            }
        }
        Ok(Complemented { net, original })
    }
}

/// The counts that a reset may find in `cell`. Never empty, so that a dead mode keeps its id.
fn findable(mode: &Mode, cell: CellId, complement: Option<Complement>) -> std::ops::RangeInclusive<u32> {
    let least = tokens_in(&mode.takes, cell);
    least..=complement.map_or(0, |complement| complement.bound).max(least)
}

/// `mode` once for each combination of counts in the cells that it resets.
fn variants(mode: &Mode, complements: &Table<CellId, Option<Complement>>) -> Vec<Mode> {
    let mut touched: Vec<_> = mode.takes.iter().chain(&mode.gives).chain(&mode.inhibitors).map(|t| t.0).collect();
    touched.extend(&mode.resets);
    touched.sort_unstable();
    touched.dedup();
    let mut variants = vec![Mode { inhibitors: Vec::new(), resets: Vec::new(), ..mode.clone() }];
    for cell in touched {
        let Some(complement @ Complement { cell: twin, total, .. }) = complements[cell] else { continue };
        let (taken, given) = (tokens_in(&mode.takes, cell), tokens_in(&mode.gives, cell));
        let below = mode.inhibitors.iter().find(|&&(tested, _)| tested == cell);
        let absent = below.map_or(0, |&(_, below)| total.saturating_add(1).saturating_sub(below));
        // Takes `removed` from the cell in all, if the complement has `needed`.
        let settle = |variant: &mut Mode, removed: u32, needed: u32| {
            let needed = needed.max(given.saturating_sub(removed));
            variant.takes.extend([(cell, removed - taken), (twin, needed)]);
            variant.gives.push((twin, needed.saturating_add(removed) - given));
        };
        if mode.resets.contains(&cell) {
            let cases =
                variants.iter().flat_map(|v| findable(mode, cell, Some(complement)).map(move |n| (v.clone(), n)));
            let settled = cases.map(|(mut variant, found)| {
                settle(&mut variant, found, absent.max(total.saturating_sub(found)));
                variant
            });
            variants = settled.collect();
        } else {
            variants.iter_mut().for_each(|variant| settle(variant, taken, absent));
        }
    }
    variants
}

impl Complemented {
    /// Turns a run of `net` into the user's.
    pub(crate) fn restore(&self, run: &mut [ModeId]) {
        for mode in run {
            *mode = self.original[*mode];
        }
    }

    /// Turns a run of the user's net, from the initial marking with this index, into one of `net`.
    /// From the first step that cannot fire, the run stays as it is, for a replay to refuse.
    pub(crate) fn lift(&self, initial: usize, run: &mut [ModeId]) {
        let net = &self.net;
        let mut state = net.initial_state(initial);
        for step in run {
            let mut siblings = net.transition_of(*step).modes.iter().copied();
            let Some(variant) = siblings.find(|&m| self.original[m] == *step && net.enabled(&state, m)) else { return };
            net.fire(&mut state, variant, super::Classification::Static);
            *step = variant;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::criteria::{Criterion, Question};
    use crate::explicit::{self, Graph};
    use crate::formats::{self, source::Source};
    use crate::net::{Classification::Dynamic, Label, Level, Subject, TransitionId};

    fn graph(net: &Net) -> Graph {
        Graph::explore(net, Dynamic, &Budget::default()).unwrap()
    }

    fn most(graph: &Graph, cell: CellId) -> u32 {
        (0..graph.len()).map(|state| graph.tokens(state, cell)).fold(0, u32::max)
    }

    fn with_tests_and_resets(seed: u64) -> Net {
        let (mut net, mut rng) = (crate::generate::random_net(seed), fastrand::Rng::with_seed(!seed));
        for _ in 0..5 {
            let (mode, cell) = (ModeId(rng.u32(..net.modes.len() as u32)), CellId(rng.u32(..net.cells.len() as u32)));
            let mut changed = net.modes[mode].clone();
            changed.inhibitors.extend(rng.bool().then(|| (cell, rng.u32(0..4))));
            changed.resets.extend(rng.bool().then_some(cell));
            net.modes[mode] = net.normalised(changed);
        }
        net
    }

    fn violations(net: &Net) -> Vec<(crate::criteria::Leak, Option<crate::criteria::Grade>)> {
        let outcome = explicit::flow::check(net, &Question::all(Dynamic), &Budget::default());
        assert_eq!(outcome.stop, None);
        outcome.violations.iter().map(|violation| (violation.leak, violation.grade)).collect()
    }

    #[test]
    fn states_and_firings_stay_and_looser_bounds_change_no_violation() {
        for seed in 0..40 {
            let net = with_tests_and_resets(seed);
            let before = graph(&net);
            let tight = net.complemented(|cell| most(&before, cell)).unwrap();
            assert!(tight.net.cells_to_complement().is_empty());
            let after = graph(&tight.net);
            assert_eq!((after.len(), after.firings().len()), (before.len(), before.firings().len()), "seed {seed}");
            let (initial, run) = before.run_to(before.len() - 1);
            let mut lifted = run.clone();
            tight.lift(initial, &mut lifted);
            let mut state = tight.net.initial_state(initial);
            for &mode in &lifted {
                assert!(tight.net.enabled(&state, mode), "seed {seed}");
                tight.net.fire(&mut state, mode, Dynamic);
            }
            assert!(state.tokens.starts_with(&before.state(before.len() - 1).tokens), "seed {seed}");
            tight.restore(&mut lifted);
            assert_eq!(lifted, run);
            let loose = net.complemented(|cell| most(&before, cell) + 2).unwrap();
            assert_eq!(violations(&loose.net), violations(&tight.net), "seed {seed}");
        }
    }

    #[test]
    fn a_bound_that_is_too_low_shows() {
        for seed in 0..40 {
            let net = with_tests_and_resets(seed);
            let (before, cells) = (graph(&net), net.cells_to_complement());
            let low = |cell| most(&before, cell).saturating_sub(1);
            let after = graph(&net.complemented(low).unwrap().net);
            let exceeded = |graph| cells.iter().any(|&cell| most(graph, cell) > low(cell));
            assert_eq!(exceeded(&after), exceeded(&before), "seed {seed}");
        }
    }

    /// The first transition of this TINA net is the secret, and the second the observer.
    fn broken(text: &str) -> Vec<Criterion> {
        let mut net = formats::compile(&[Source::new("n.net", text).unwrap()], &Default::default()).unwrap();
        let low = net.subjects.push(Subject { clearance: Some(Level::Low), ..Subject::default() });
        net.transitions[TransitionId(0)].label = Some(Label::High);
        net.transitions[TransitionId(1)].subject = Some(low);
        let states = graph(&net);
        let net = net.complemented(|cell| most(&states, cell)).unwrap().net;
        violations(&net).iter().map(|(leak, _)| leak.criterion).filter(|c| *c == c.strong()).collect()
    }

    #[test]
    fn absence_carries_a_secret_but_mere_filling_does_not() {
        assert_eq!(broken("tr h q -> tr l a q?-1 -> pl q (1) pl a (1)"), [Criterion::StrongCausal]);
        assert_eq!(broken("tr h b -> q tr l a q?-1 -> pl b (1) pl a (1)"), [Criterion::StrongUsage]);
        assert_eq!(broken("tr h q -> tr l a -> q tr other c q?-1 -> pl a (1) pl c (1)"), []);
    }
}
