//! What skeletons claim, against the state graphs of random nets.

use super::{Skeleton, Watch, Work};
use crate::budget::Budget;
use crate::criteria::lemmas::{Separation, Times, steady};
use crate::explicit::{Firing, Graph};
use crate::generate::{random_net, seeds};
use crate::net::{Arcs, BLACK, CellId, Classification, Id, Label, Mode, ModeId, Net, PlaceKind, Role, Transition, bag};
use std::collections::BTreeSet;

/// Mostly steps with one input, which the reductions feed on. It may be unbounded.
fn sparse_net(seed: u64) -> Net {
    let (mut net, mut random) = (Net::new(""), fastrand::Rng::with_seed(seed));
    let count = random.u32(3..9);
    for _ in 0..count {
        let place = net.add_place(Default::default(), PlaceKind::Control);
        net.cell(place, BLACK);
    }
    net.initial[0] = bag((0..random.u32(1..4)).map(|_| (CellId(random.u32(..count / 2 + 1)), 1)));
    for _ in 0..random.u32(count - 1..count + 3) {
        let (activity, label) =
            (net.add_activity(Default::default(), ""), (random.u8(..6) == 0).then_some(Label::Downgrade));
        let transition = net.add_transition(Transition { activity, label, ..Transition::default() });
        let mut tokens =
            |counts: &[u32]| bag((0..counts[random.usize(..counts.len())]).map(|_| (CellId(random.u32(..count)), 1)));
        net.add_mode(Mode {
            transition,
            takes: tokens(&[1, 1, 1, 2]),
            gives: tokens(&[0, 1, 1, 1, 1, 2]),
            ..Mode::default()
        });
    }
    net
}

fn bounded_nets() -> impl Iterator<Item = (u64, Net, Graph)> {
    seeds(1200).filter_map(|seed| {
        let net = if seed % 8 == 0 { random_net(seed) } else { sparse_net(seed) };
        let graph = Graph::explore_up_to(&net, Classification::Static, &Budget::default(), 300).ok()?;
        graph.is_complete().then_some((seed, net, graph))
    })
}

#[test]
fn a_separation_holds_only_if_no_run_joins_its_modes_and_on_all_cells_nearly_always_then() {
    let (mut true_ones, mut shown) = (0, 0);
    for (seed, net, graph) in bounded_nets() {
        let (arcs, mut random) = (Arcs::of(&net).unwrap(), fastrand::Rng::with_seed(seed));
        let [first, last] = [(); 2].map(|()| ModeId::new(random.usize(..net.modes.len())));
        let first = Some(first).filter(|&mode| seed % 3 != 0 && net.role(mode) != Role::Downgrader);
        let starts = graph.firings().iter().filter(|firing| Some(firing.mode) == first).map(|firing| firing.to());
        let after = graph.reach(starts, |firing: Firing| net.role(firing.mode) != Role::Downgrader);
        let is_true =
            !graph.firings().iter().any(|firing| firing.mode == last && (first.is_none() || after[firing.from()]));
        let holds = |cells| Separation { first, last, cells }.holds(&arcs, &mut Work(1 << 20));
        let [all, some] =
            [net.cells.ids().collect(), net.cells.ids().filter(|_| random.u8(..4) > 0).collect()].map(holds);
        assert!(is_true || !(all || some), "seed {seed}");
        (true_ones, shown) = (true_ones + usize::from(is_true), shown + usize::from(all));
    }
    assert!(shown > 100 && 10 * shown > 9 * true_ones, "{shown} of {true_ones}");
}

/// By the definition: on pairs of a state and a count.
fn times(graph: &Graph, event: ModeId) -> Option<Times> {
    let can = graph.coreach(graph.firings().iter().filter(|f| f.mode == event).map(|f| f.from()), |_| true);
    if can.is_full() {
        return Some(Times::Endless);
    }
    let (mut seen, mut next) = (BTreeSet::new(), vec![(graph.initial()[0], 0)]);
    while let Some((state, count)) = next.pop() {
        if count <= 20 && seen.insert((state, count)) {
            let firings = graph.firings().iter().filter(|firing| firing.from() == state);
            next.extend(firings.map(|firing| (firing.to(), count + i64::from(firing.mode == event))));
        }
    }
    let most = seen.iter().map(|pair| pair.1).max().filter(|&most| most < 20)?;
    seen.iter().all(|&(state, count)| can[state] == (count < most)).then_some(Times::Exactly(most))
}

#[test]
fn an_event_is_called_steady_only_if_it_is() {
    let mut seen = BTreeSet::new();
    for (seed, net, graph) in bounded_nets() {
        let events: Vec<_> = net.modes.ids().take(3).map(|mode| [mode]).collect();
        let answers = steady(&Arcs::of(&net).unwrap(), &Vec::from_iter(events.iter().map(<[ModeId; 1]>::as_slice)));
        for ([event], answer) in events.into_iter().zip(answers) {
            assert!(answer.is_none() || answer == times(&graph, event), "seed {seed}, {event:?}: {answer:?}");
            seen.insert(format!("{answer:?}"));
        }
    }
    assert!(seen.len() >= 5, "{seen:?}");
}

#[test]
fn a_reduced_net_can_always_empty_only_if_the_net_can() {
    let mut seen = BTreeSet::new();
    for (seed, net, graph) in bounded_nets() {
        let (mut skeleton, mut random) = (Skeleton::whole(&Arcs::of(&net).unwrap()), fastrand::Rng::with_seed(seed));
        let watched: Vec<_> = net.cells.ids().filter(|_| random.bool()).collect();
        watched.iter().for_each(|cell| skeleton.watch(cell.index(), Watch::Emptiness));
        let empty = (0..graph.len()).filter(|&state| watched.iter().all(|&cell| graph.tokens(state, cell) == 0));
        let (is_true, shown) =
            (graph.coreach(empty, |_| true).is_full(), skeleton.can_always_empty(&mut Work(1 << 20)));
        assert!(is_true || !shown, "seed {seed}");
        seen.insert(shown);
    }
    assert_eq!(seen.len(), 2);
}
