//! The packed graph against the plain firing rule, and the criteria against the cases' answers.

use super::{Graph, count, flow};
use crate::budget::{Budget, Stop};
use crate::criteria::replay::replay;
use crate::criteria::{Criterion, Leak, Node, Outcome, Question, Witness};
use crate::formats::{self, Corrections};
use crate::generate::random_net;
use crate::net::{BLACK, CellId, Classification, Element, Mode, ModeId, Net, PlaceKind, Role, State, bag};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::Path;

fn plain_states(net: &Net, classification: Classification) -> HashSet<State> {
    let mut next: Vec<_> = (0..net.initial.len()).map(|index| net.initial_state(index)).collect();
    let mut states = HashSet::new();
    while let Some(state) = next.pop() {
        for mode in net.modes.ids().filter(|&mode| !states.contains(&state) && net.enabled(&state, mode)) {
            let mut after = state.clone();
            net.fire(&mut after, mode, classification);
            next.push(after);
        }
        states.insert(state);
    }
    states
}

/// A random net with inhibitor and reset arcs, and a second initial marking.
fn extended_net(seed: u64) -> Net {
    let (mut net, mut random) = (random_net(seed), fastrand::Rng::with_seed(seed));
    let cells = net.cells.len() as u32;
    for mode in net.modes.iter_mut() {
        match random.u8(..8) {
            0 => mode.inhibitors.push((CellId(random.u32(..cells)), random.u32(1..3))),
            1 => mode.resets.push(CellId(random.u32(..cells))),
            _ => {}
        }
    }
    net.initial.push(net.initial[0].iter().copied().filter(|_| random.u8(..4) > 0).collect());
    net
}

#[test]
fn the_graph_is_that_of_the_firing_rule() {
    for seed in 0..30 {
        let net = extended_net(seed);
        let classification = if seed % 4 == 0 { Classification::Static } else { Classification::Dynamic };
        let graph = Graph::explore(&net, classification, &Budget::default()).unwrap();
        let states: Vec<_> = (0..graph.len()).map(|state| graph.state(state)).collect();
        assert_eq!(states.iter().cloned().collect::<HashSet<_>>(), plain_states(&net, classification), "seed {seed}");
        for (number, state) in states.iter().enumerate() {
            let fired = |mode| {
                let mut after = state.clone();
                net.fire(&mut after, mode, classification);
                (mode, after)
            };
            let expected: Vec<_> = net.modes.ids().filter(|&mode| net.enabled(state, mode)).map(fired).collect();
            let firings: Vec<_> = graph.firings_from(number).iter().map(|f| (f.mode, states[f.to()].clone())).collect();
            assert_eq!(firings, expected, "seed {seed}");
        }
        let in_place = |state: &State, place| {
            net.cells.entries().filter(|(_, cell)| cell.place == place).map(|(id, _)| u64::from(state.tokens[id])).sum()
        };
        let most = states.iter().flat_map(|state| net.places.ids().map(move |place| in_place(state, place))).max();
        let counted = count(&net, classification, &Budget::default()).unwrap();
        assert_eq!((counted.states, Some(counted.max_tokens_in_place)), (states.len() as u64, most), "seed {seed}");
    }
}

fn small_nets() -> impl Iterator<Item = (u64, Net)> {
    let is_small =
        |net: &Net| Graph::explore_up_to(net, Classification::Dynamic, &Budget::default(), 150).unwrap().is_complete();
    (0..120).map(|seed| (seed, random_net(seed))).filter(move |(_, net)| is_small(net))
}

fn checked(net: &Net, classification: Classification) -> Outcome {
    let outcome = flow::check(net, &Question::all(classification), &Budget::default());
    for violation in &outcome.violations {
        assert_eq!(
            replay(net, classification, &violation.leak, &violation.witness),
            Ok(()),
            "{}: {violation:?}",
            net.name
        );
    }
    outcome
}

fn case(name: &str) -> Net {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cases/{name}.pnml"));
    formats::load(&[path], &Corrections::default()).unwrap()
}

#[test]
fn every_case_gives_its_answer() {
    let answers: Vec<_> =
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/*.json")).unwrap().flatten().collect();
    assert!(answers.len() > 30);
    for path in answers {
        let net = case(path.file_stem().unwrap().to_str().unwrap());
        let answer: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        for (name, classification) in [("dynamic", Classification::Dynamic), ("static", Classification::Static)] {
            let outcome = checked(&net, classification);
            let id = |node: Node| &node.element(&net).id;
            let found = outcome.violations.iter().map(|v| {
                let (source, target, via) = (id(v.leak.source), id(v.leak.target), v.leak.via.map(id));
                json!({"criterion": v.leak.criterion, "source": source, "target": target, "via": via, "grade": v.grade})
            });
            let expected = answer[name]["violations"].as_array().unwrap().iter().cloned();
            assert_eq!(found.collect::<HashSet<_>>(), expected.collect(), "{} {name}", path.display());
            assert_eq!(outcome.states.unwrap().to_string(), answer[name]["states"], "{} {name}", path.display());
        }
    }
}

#[test]
fn the_structure_leaves_room_for_every_violation_and_each_witness_replays() {
    for (seed, net) in small_nets() {
        let criteria: HashSet<_> =
            checked(&net, Classification::Dynamic).violations.iter().map(|v| v.leak.criterion).collect();
        for criterion in criteria {
            let question = Question { criteria: vec![criterion], classification: Classification::Dynamic };
            assert!(flow::room::leaves_room(&net, &question), "seed {seed}: {criterion}");
        }
    }
}

/// Continues `run` at random, and picks among the new steps a chain that ends with the last.
fn wander(net: &Net, run: &mut Vec<ModeId>, random: &mut fastrand::Rng) -> Vec<usize> {
    let (mut state, from) = (net.initial_state(0), run.len());
    run.iter().for_each(|&mode| net.fire(&mut state, mode, Classification::Dynamic));
    for _ in 0..random.usize(1..6) {
        let Some(mode) = random.choice(Vec::from_iter(net.modes.ids().filter(|&mode| net.enabled(&state, mode))))
        else {
            break;
        };
        net.fire(&mut state, mode, Classification::Dynamic);
        run.push(mode);
    }
    (from..run.len()).filter(|&position| position + 1 == run.len() || random.u8(..3) == 0).collect()
}

#[test]
fn a_random_witness_replays_only_for_a_true_violation() {
    let mut replayed = HashSet::new();
    for (seed, net) in small_nets().chain([(0, case("cond-default-branch")), (0, case("cond-branch"))]) {
        let (outcome, mut random) = (checked(&net, Classification::Dynamic), fastrand::Rng::with_seed(seed));
        for _ in 0..100 {
            let mut witness = Witness::default();
            witness.chain = wander(&net, &mut witness.run, &mut random);
            let Some((&last, before)) = witness.run.split_last() else { break };
            if random.bool() {
                witness.alternative_chain = wander(&net, witness.alternative.insert(before.to_vec()), &mut random);
            }
            let activity = |mode| Node::Activity(net.activity_of(mode));
            let first = activity(witness.run[witness.chain[0]]);
            let target = activity(*witness.alternative.as_ref().and_then(|run| run.last()).unwrap_or(&last));
            let places = net.modes[last].takes.iter().map(|&(cell, _)| Some(Node::Place(net.cells[cell].place)));
            let usages = places.map(|via| (Criterion::StrongUsage, first, via));
            let decisions = net.colours.ids().map(|colour| (Criterion::StrongCond, Node::Colour(colour), Some(first)));
            for (criterion, source, via) in usages.chain(decisions).chain([(Criterion::StrongCausal, first, None)]) {
                let leak = Leak { criterion, source, target, via };
                if replay(&net, Classification::Dynamic, &leak, &witness).is_ok() {
                    assert!(
                        outcome.violations.iter().any(|violation| violation.leak == leak),
                        "seed {seed}: {witness:?}"
                    );
                    replayed.insert((criterion, witness.alternative.is_some()));
                }
            }
        }
    }
    assert_eq!(replayed.len(), 4);
}

/// `net` beside a relay that fills the place "heap" for ever.
fn with_heap(mut net: Net) -> Net {
    let named = |id| Element::new(id, "", Default::default());
    let (activity, place) =
        (net.add_activity(named("fill"), "transition"), net.add_place(named("heap"), PlaceKind::Control));
    let (transition, heap) =
        (net.add_transition(crate::net::Transition { activity, ..Default::default() }), net.cell(place, BLACK));
    let mode = net.add_mode(Mode { transition, gives: bag([(heap, 1)]), ..Mode::default() });
    assert_eq!(net.role(mode), Role::Relay);
    net
}

#[test]
fn an_unbounded_net_names_its_place_and_keeps_the_violations_found() {
    let net = with_heap(case("causal-one-cause"));
    let stop = Stop::Unbounded("heap".to_owned());
    assert_eq!(count(&net, Classification::Dynamic, &Budget::default()), Err(stop.clone()));
    let outcome = checked(&net, Classification::Dynamic);
    let found: Vec<_> =
        outcome.violations.iter().map(|violation| (violation.leak.criterion, violation.grade)).collect();
    assert_eq!((found, outcome.stop, outcome.states), (vec![(Criterion::StrongCausal, None)], Some(stop), None));
}

#[test]
fn an_unbounded_net_without_room_holds() {
    let outcome = checked(&with_heap(case("causal-downgraded")), Classification::Dynamic);
    assert_eq!((outcome.violations, outcome.stop, outcome.states), (Vec::new(), None, None));
}

#[test]
fn an_inhibitor_arc_bounds_a_place_that_grows_for_long() {
    let mut net = with_heap(Net::new("counter"));
    net.modes.iter_mut().for_each(|mode| mode.inhibitors.push((CellId(0), 5_000)));
    let counted = count(&net, Classification::Dynamic, &Budget::default()).unwrap();
    assert_eq!((counted.states, counted.max_tokens_in_place), (5_001, 5_000));
}

#[test]
fn a_search_that_is_cut_off_does_not_hold() {
    let budget = Budget::new(Some(std::time::Duration::ZERO), None);
    let outcome = flow::check(&case("provisioned-2"), &Question::all(Classification::Dynamic), &budget);
    assert!(matches!(outcome.stop, Some(Stop::Time(_))));
}
