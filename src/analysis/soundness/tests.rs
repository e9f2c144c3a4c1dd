//! The symbolic answers against the definitions, read off the explicit state graph.

use super::*;
use crate::explicit::Graph;
use crate::net::{BLACK, Classification, Element, Mode, PlaceKind, Transition};

/// A net that starts on its first place. Each step is the places that it takes from and gives to.
fn net(places: usize, steps: &[(Vec<usize>, Vec<usize>)]) -> Net {
    let mut net = Net::new("test");
    let element = |id: String| Element::new(id, "", Default::default());
    let mut cell = |number| {
        let place = net.add_place(element(format!("p{number}")), PlaceKind::Control);
        net.cell(place, BLACK)
    };
    let cells: Vec<_> = (0..places).map(&mut cell).collect();
    net.initial[0] = vec![(cells[0], 1)];
    for (number, (from, to)) in steps.iter().enumerate() {
        let activity = net.add_activity(element(format!("t{number}")), "transition");
        let transition = net.add_transition(Transition { activity, ..Transition::default() });
        let tokens = |places: &[usize]| places.iter().map(|&place| (cells[place], 1)).collect();
        net.add_mode(Mode { transition, takes: tokens(from), gives: tokens(to), ..Mode::default() });
    }
    net
}

/// Mostly forwards, so that it is like a workflow. A step back never adds a token, nor does it leave the last place.
fn random_workflow(seed: u64) -> Net {
    let mut random = fastrand::Rng::with_seed(seed);
    let places = random.usize(3..8);
    let step = |number: usize| {
        let from = number % (places - 1);
        let takes = [from, random.usize(..=from)][..random.usize(4..7) / 3].to_vec();
        let gives = (0..random.usize(4..7) / 3).map(|_| random.usize(from + 1..places)).collect();
        (takes, gives)
    };
    let mut steps: Vec<(Vec<usize>, Vec<usize>)> = (0..places - 1 + seed as usize % 3).map(step).collect();
    let forks = steps.iter().any(|(takes, gives)| gives.len() > takes.len());
    steps.extend((!forks).then(|| (vec![random.usize(..places - 1)], vec![random.usize(..places - 1)])));
    net(places, &steps)
}

fn answers(result: &Soundness) -> [Option<bool>; 4] {
    let [complete, proper, alive] = result.verdicts();
    [result.safeness.decided(), complete, proper, alive]
}

/// Checks both ways to an answer against the graph, and that each run ends in a state with its fault.
fn compare(net: &Net, seed: u64) -> [bool; 4] {
    let (goals, budget) = (Goals::of(net), Budget::default());
    let graph = Graph::explore(net, Classification::Static, &budget).unwrap();
    let markings: Vec<_> = (0..graph.len()).map(|state| graph.state(state).tokens).collect();
    let mut completes: Vec<bool> = markings.iter().map(|tokens| goals.is_final(tokens)).collect();
    while let Some(firing) = graph.firings().iter().find(|f| completes[f.to()] && !completes[f.from()]) {
        completes[firing.from()] = true;
    }
    let has = |fault, state: usize| match fault {
        Fault::Unsafe => net.places.ids().any(|place| goals.is_unsafe(place, &markings[state])),
        Fault::Deadlock => !completes[state] && graph.firings_from(state).is_empty(),
        Fault::Livelock => !completes[state],
        Fault::EndsTwice => net.cells.ids().any(|cell| goals.ends_twice(cell, &markings[state])),
        Fault::Leftovers => goals.has_leftovers(&markings[state]),
    };
    let never = |fault| !(0..graph.len()).any(|state| has(fault, state));
    let mut fires = net.modes.map(|_| false);
    graph.firings().iter().for_each(|firing| fires[firing.mode] = true);
    let dead = goals.dead(&fires);
    let expected = [
        never(Fault::Unsafe),
        never(Fault::Livelock),
        never(Fault::EndsTwice) && never(Fault::Leftovers),
        dead.is_empty(),
    ];

    let mut without_walks = Soundness::default();
    sets::decide(&goals, None, &budget, &mut without_walks).unwrap();
    let mut bounded = Soundness::default();
    if let Some(arcs) = Arcs::of(net) {
        Bounds::new(&goals, &arcs, &budget).decide(&mut bounded).unwrap();
    }
    // The bounds may leave a property open.
    if !bounded.is_decided() {
        let found = answers(&bounded);
        assert!(found.iter().zip(expected).all(|(found, truth)| *found != Some(!truth)), "seed {seed}: {found:?}");
        sets::decide(&goals, None, &budget, &mut bounded).unwrap();
    }
    for result in [check(net, true, &budget), without_walks, bounded] {
        assert_eq!(answers(&result), expected.map(Some), "seed {seed}");
        assert_eq!(result.no_dead_activities.failure().cloned().unwrap_or_default(), dead, "seed {seed}");
        for answer in [&result.safeness, &result.option_to_complete, &result.proper_completion] {
            let Some(failure) = answer.failure() else { continue };
            let mut state = net.initial_state(failure.initial);
            for &mode in &failure.run {
                assert!(net.enabled(&state, mode), "seed {seed}");
                net.fire(&mut state, mode, Classification::Static);
            }
            let end = markings.iter().position(|tokens| *tokens == state.tokens).unwrap();
            assert!(has(failure.fault, end), "seed {seed}: {failure:?}");
        }
    }
    expected
}

#[test]
fn agrees_with_the_state_graph_on_random_nets() {
    let mut seen = std::collections::HashSet::new();
    for seed in 0..300 {
        seen.extend(compare(&random_workflow(seed), seed).into_iter().enumerate());
    }
    assert_eq!(seen.len(), 8, "each property both holds and fails somewhere");
    for seed in 0..100 {
        compare(&crate::generate::random_net(seed), seed);
    }
}

#[test]
fn an_unbounded_net_gets_its_failures_and_no_false_pass() {
    let pump = net(4, &[(vec![0], vec![0, 1]), (vec![0], vec![2]), (vec![1, 2], vec![2]), (vec![2], vec![3])]);
    let result = check(&pump, false, &Budget::default());
    assert_eq!(answers(&result), [Some(false), Some(false), Some(false), Some(true)]);
    let drained = net(3, &[(vec![0], vec![0, 1]), (vec![1], vec![]), (vec![0], vec![])]);
    let result = check(&drained, false, &Budget::default());
    assert_eq!(answers(&result), [Some(false), None, Some(true), Some(true)]);
    assert!(matches!(result.stop, Some(Stop::Unbounded(_))));
}

#[test]
fn finds_a_livelock_beside_unbounded_growth() {
    let steps = [(vec![0], vec![1]), (vec![1], vec![1]), (vec![0], vec![2]), (vec![2], vec![2, 3]), (vec![2], vec![4])];
    let result = check(&net(5, &steps), false, &Budget::default());
    assert_eq!(result.option_to_complete.failure().map(|failure| failure.fault), Some(Fault::Livelock));
}

#[test]
fn a_loop_that_nothing_leaves_cannot_complete_however_much_it_piles_up() {
    let result = check(&net(3, &[(vec![0], vec![0, 1]), (vec![1], vec![2])]), false, &Budget::default());
    assert_eq!(answers(&result), [Some(false), Some(false), Some(false), Some(true)]);
}
