//! What a pass means, tried by brute force on random nets. That is evidence, not a proof.

use super::check;
use crate::budget::Budget;
use crate::criteria::{Criterion, Question};
use crate::explicit::Graph;
use crate::generate::random_net;
use crate::net::{Classification, ColourId, Label, Level, ModeId, Net, Role, SubjectId};
use rustc_hash::FxBuildHasher;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

const NETS: u64 = 400;

/// Whether the same sequences can be seen from `a` and from `b`. A step shows something, or nothing.
fn same_sequences<S: Ord + Copy, L: Ord>(a: S, b: S, steps: impl Fn(S) -> Vec<(Option<L>, S)>) -> bool {
    let mut seen = BTreeSet::new();
    let mut next = vec![[BTreeSet::from([a]), BTreeSet::from([b])]];
    while let Some(pair) = next.pop() {
        if pair[0] == pair[1] || !seen.insert(pair.clone()) {
            continue;
        }
        let mut after: BTreeMap<L, [BTreeSet<S>; 2]> = BTreeMap::new();
        for (side, mut states) in pair.into_iter().enumerate() {
            let mut open = Vec::from_iter(states.iter().copied());
            while let Some(state) = open.pop() {
                for (shown, to) in steps(state) {
                    match shown {
                        Some(shown) => _ = after.entry(shown).or_default()[side].insert(to),
                        None => open.extend(states.insert(to).then_some(to)),
                    }
                }
            }
        }
        if after.values().flatten().any(BTreeSet::is_empty) {
            return false;
        }
        next.extend(after.into_values());
    }
    true
}

fn holds(net: &Net, criteria: &[Criterion]) -> bool {
    let question = Question { criteria: criteria.to_vec(), classification: Classification::Dynamic };
    let outcome = check(net, &question, &Budget::default());
    assert_eq!(outcome.stop, None);
    outcome.violations.is_empty()
}

/// The net's graph, if it is small enough for the brute force.
pub(crate) fn small_graph(net: &Net) -> Option<Graph> {
    Graph::explore_up_to(net, Classification::Dynamic, &Budget::default(), 80).ok().filter(Graph::is_complete)
}

/// One bit of value for each colour.
fn bits(colours: &[ColourId]) -> u32 {
    colours.iter().map(|colour| 1 << colour.0).sum()
}

/// An arbitrary function, fixed by its first argument.
pub(crate) fn arbitrary(seed: u64, arguments: impl Hash) -> bool {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one((seed, arguments))).bool()
}

/// A net whose data have values, which its steps compute by arbitrary functions of what they read.
pub(crate) struct World<'a> {
    pub(crate) net: &'a Net,
    pub(crate) graph: &'a Graph,
    pub(crate) seed: u64,
    /// Whether a mode may fire, given the values of its guard if it has one.
    pub(crate) allows: &'a dyn Fn(ModeId, Option<u32>) -> bool,
    /// The observer sees these modes, with the values that they read.
    pub(crate) sees: &'a dyn Fn(ModeId) -> bool,
}

impl World<'_> {
    /// Whether the observer sees the same whatever `data` first hold, and without the `secret` modes.
    pub(crate) fn hides(&self, data: &[ColourId], secret: &dyn Fn(ModeId) -> bool) -> bool {
        let Self { net, graph, seed, allows, sees } = *self;
        let step = |mode: ModeId, to: usize, values: u32, with_secrets: bool| {
            let guard = bits(&net.transition_of(mode).guard);
            let allowed = allows(mode, (guard != 0).then_some(values & guard));
            let read = values & bits(&net.modes[mode].reads);
            let write = |values: u32, colour: ColourId| {
                values & !bits(&[colour]) | u32::from(arbitrary(seed, (mode, colour, read))) << colour.0
            };
            let after = (to, net.written_and_given(mode).fold(values, write), with_secrets);
            (allowed && (with_secrets || !secret(mode))).then_some((sees(mode).then_some((mode, read)), after))
        };
        let steps = |(state, values, with_secrets)| {
            let firings = graph.firings_from(state).iter();
            firings.filter_map(|firing| step(firing.mode, firing.to(), values, with_secrets)).collect()
        };
        let (high, values) = (bits(data), fastrand::Rng::with_seed(seed).u32(..1 << net.colours.len()));
        let flipped = (1..=high).filter(|flips| flips & !high == 0).map(|flips| (0, values ^ flips, true));
        let without = net.modes.ids().any(secret).then_some((0, values, false));
        flipped.chain(without).all(|other| same_sequences((0, values, true), other, steps))
    }
}

fn low_view_is_constant(net: &Net, graph: &Graph, seed: u64) -> bool {
    let allows = |mode: ModeId, guard: Option<u32>| {
        guard.is_none_or(|values| arbitrary(seed, (net.modes[mode].transition, values)))
    };
    let sees = |mode| net.clearance_of(mode) == Some(Level::Low);
    let high = Vec::from_iter(net.colours.ids().filter(|&colour| net.colours[colour].label == Some(Level::High)));
    World { net, graph, seed, allows: &allows, sees: &sees }.hides(&high, &|mode| net.role(mode) == Role::Secret)
}

#[test]
fn after_a_pass_low_subjects_see_nothing_of_high_values_or_secrets() {
    let (mut passes, mut leaks) = (0, 0);
    for seed in 0..NETS {
        let mut net = random_net(seed);
        net.transitions.iter_mut().for_each(|t| t.label = t.label.filter(|&label| label != Label::Downgrade));
        let Some(graph) = small_graph(&net) else { continue };
        if holds(&net, &Criterion::ALL) {
            assert!((0..3).all(|round| low_view_is_constant(&net, &graph, 3 * seed + round)), "seed {seed}");
            passes += 1;
        } else if leaks < 10 {
            leaks += u64::from(!low_view_is_constant(&net, &graph, seed));
        }
    }
    assert!(passes > NETS / 10 && leaks == 10, "{passes} passes, {leaks} leaks");
}

/// A random net without data or downgraders. A High subject's transitions are all secrets, and
/// without `relays` all others are observers.
fn plain_net(seed: u64, relays: bool) -> Net {
    let mut net = random_net(seed);
    net.colours.iter_mut().for_each(|colour| colour.label = None);
    net.modes.iter_mut().for_each(|mode| (mode.reads, mode.writes) = Default::default());
    let low: Option<SubjectId> =
        net.subjects.ids().find(|&subject| net.subjects[subject].clearance == Some(Level::Low));
    for id in net.transitions.ids() {
        let high = net.clearance(&net.transitions[id]) == Some(Level::High);
        let transition = &mut net.transitions[id];
        (transition.label, transition.guard) = (high.then_some(Label::High), Vec::new());
        if !high && !relays {
            transition.subject = low;
        }
    }
    net
}

/// Whether no secret firing changes what the observers can do in the net without secrets.
fn sbndc(net: &Net, graph: &Graph) -> bool {
    let steps = |state| {
        let open = graph.firings_from(state).iter().filter(|firing| net.role(firing.mode) != Role::Secret);
        open.map(|firing| ((net.role(firing.mode) == Role::Observer).then_some(firing.mode), firing.to())).collect()
    };
    let mut secret = graph.firings().iter().filter(|firing| net.role(firing.mode) == Role::Secret);
    secret.all(|firing| same_sequences(firing.from(), firing.to(), steps))
}

#[test]
fn the_strong_criteria_are_sbndc_and_with_relays_imply_it() {
    let mut verdicts = BTreeMap::new();
    for seed in 0..NETS {
        let relays = seed % 2 == 0;
        let net = plain_net(seed, relays);
        let Some(graph) = small_graph(&net) else { continue };
        let (passes, secure) = (holds(&net, &[Criterion::StrongCausal, Criterion::StrongUsage]), sbndc(&net, &graph));
        assert!(passes == secure || (relays && secure), "seed {seed}");
        *verdicts.entry((relays, passes)).or_insert(0) += 1;
    }
    assert!(verdicts.len() == 4 && verdicts.values().all(|&nets| nets > 10), "{verdicts:?}");
}
