//! Each of the two searches alone against the textbook, on seeded random nets and formula files.

use super::super::formula::{Atom, Operator, Shape};
use super::super::{Checker, Fairness, Logic};
use super::*;
use crate::formats::source::Source;
use crate::generate::random_net;
use crate::net::State;
use fastrand::Rng;

fn file(net: &Net, formulas: &[String]) -> crate::error::Result<Vec<Property>> {
    let property = |formula| format!("\n<property><id>p</id><formula>{formula}</formula></property>");
    let text = format!("<property-set>{}</property-set>", formulas.iter().map(property).collect::<String>());
    file::read(net, &Source::new("f", text)?)
}

fn tag(name: &str, inner: impl std::fmt::Display) -> String {
    format!("<{name}>{inner}</{name}>")
}

fn places(net: &Net, rng: &mut Rng) -> String {
    (0..rng.usize(1..4)).map(|_| tag("place", &rng.choice(net.places.iter()).unwrap().element.id)).collect()
}

fn random_formula(net: &Net, is_ctl: bool, size: usize, rng: &mut Rng) -> String {
    if size == 0 {
        let number = |rng: &mut Rng| match rng.u8(..3) {
            0 => tag("integer-constant", rng.u8(..3)),
            _ => tag("tokens-count", places(net, rng)),
        };
        return match rng.bool() {
            true => tag("integer-le", number(rng) + &number(rng)),
            false => tag("is-fireable", tag("transition", &rng.choice(net.activities.iter()).unwrap().element.id)),
        };
    }
    let names = ["next", "finally", "globally", "until", "negation", "conjunction", "disjunction"];
    let (at, left) = (rng.usize(..names.len()), rng.usize(..size));
    let mut part = |size| random_formula(net, is_ctl, size, rng);
    let formula = match names[at] {
        "until" => tag("until", tag("before", part(left)) + &tag("reach", part(size - 1 - left))),
        name if at > 4 => tag(name, part(left) + &part(size - 1 - left)),
        name => tag(name, part(size - 1)),
    };
    if is_ctl && at < 4 { tag(rng.choice(["all-paths", "exists-path"]).unwrap(), formula) } else { formula }
}

/// All markings, with the successors of each, unless they are many.
fn whole(net: &Net) -> Option<(Vec<State>, Vec<Vec<usize>>)> {
    let (mut states, mut successors) = (vec![net.initial_state(0)], Vec::new());
    while let Some(state) = states.get(successors.len()).cloned() {
        let target = |mode| {
            let mut next = state.clone();
            net.fire(&mut next, mode, Classification::Static);
            let at = states.iter().position(|known| *known == next).unwrap_or(states.len());
            states.resize(states.len().max(at + 1), next);
            at
        };
        successors.push(net.modes.ids().filter(|&mode| net.enabled(&state, mode)).map(target).collect());
        if states.len() > 200 {
            return None;
        }
    }
    Some((states, successors))
}

/// CTL over maximal runs, each operator by its own fixpoint.
fn label(net: &Net, graph @ (states, successors): &(Vec<State>, Vec<Vec<usize>>), formula: &Formula) -> Vec<bool> {
    let each = |truth: &dyn Fn(usize) -> bool| (0..states.len()).map(truth).collect::<Vec<_>>();
    let inner = if formula.operator().is_some_and(Operator::is_quantifier) { &formula.operands()[0] } else { formula };
    let parts: Vec<_> = inner.operands().iter().map(|part| label(net, graph, part)).collect();
    let next = |set: &[bool], at: usize| match formula.operator() {
        Some(Operator::OnAllRuns) => successors[at].iter().all(|&to| set[to]),
        _ => successors[at].iter().any(|&to| set[to]),
    };
    let fixpoint = |start, step: &dyn Fn(&[bool], usize) -> bool| {
        (0..=states.len()).fold(vec![start; states.len()], |set, _| each(&|at| step(&set, at)))
    };
    let is_dead = |at: usize| successors[at].is_empty();
    match &inner.shape {
        Shape::Constant(truth) => each(&|_| *truth),
        Shape::Atom(Atom::AtLeast(cells, bound)) => {
            each(&|at| cells.iter().map(|&(cell, n)| n * i64::from(states[at].tokens[cell])).sum::<i64>() >= *bound)
        }
        Shape::Atom(Atom::Activity(_, ids)) => {
            each(&|at| ids.iter().flat_map(|&id| &net.activities[id].modes).any(|&mode| net.enabled(&states[at], mode)))
        }
        Shape::Apply(Operator::Not, _) => each(&|at| !parts[0][at]),
        Shape::Apply(Operator::And, _) => each(&|at| parts[0][at] && parts[1][at]),
        Shape::Apply(Operator::Or, _) => each(&|at| parts[0][at] || parts[1][at]),
        Shape::Apply(Operator::Next, _) => each(&|at| next(&parts[0], at)),
        Shape::Apply(Operator::Until, _) => {
            fixpoint(false, &|set, at| parts[1][at] || (parts[0][at] && !is_dead(at) && next(set, at)))
        }
        _ => fixpoint(true, &|set, at| parts[1][at] && (is_dead(at) || next(set, at))),
    }
}

/// Each search alone, and both together, give `expected`.
fn assert_values(net: &Net, properties: &[Property], expected: &[Value], seed: u64) {
    let expected: Vec<_> = expected.iter().copied().map(Some).collect();
    for search in [Board::by_sets, Board::by_walks].into_iter().take(if properties[0].is_bound() { 1 } else { 2 }) {
        let board = Board::new(net, properties);
        search(&board, &Budget::default()).unwrap();
        assert_eq!(board.values.iter().map(|value| value.get().copied()).collect::<Vec<_>>(), expected, "seed {seed}");
    }
    assert_eq!(decide(net, properties, &Budget::default()).values, expected, "seed {seed}");
}

#[test]
fn ctl_and_bounds_equal_the_textbooks() {
    let mut tally = [0; 2];
    for seed in 0..120 {
        let (net, rng) = (random_net(seed), &mut Rng::with_seed(seed));
        let Some(graph) = whole(&net) else { continue };
        let properties =
            file(&net, &[1, 2, 3, 3, 4, 5, 6, 7].map(|size| random_formula(&net, true, size, rng))).unwrap();
        let bounds = file(&net, &[tag("place-bound", places(&net, rng))]).unwrap();
        let value = |property: &Property| match &property.query {
            Query::Ctl(formula) => Value::Truth(label(&net, &graph, formula)[0]),
            Query::Bound(cells) => {
                let sums = graph.0.iter().map(|state| cells.iter().map(|&cell| u64::from(state.tokens[cell])).sum());
                Value::Bound(sums.max().unwrap())
            }
            Query::Ltl(_) => panic!("seed {seed}: CTL is read as LTL"),
        };
        let expected: Vec<_> = properties.iter().map(value).collect();
        assert_values(&net, &properties, &expected, seed);
        assert_values(&net, &bounds, &[value(&bounds[0])], seed);
        // A walk that is cut short at any point says nothing, or the truth.
        let (board, triggers) = (Board::new(&net, &properties), Triggers::new(&net));
        for (at, work) in (0..properties.len()).flat_map(|at| (5..15).map(move |bits| (at, 1 << bits))) {
            let (mut graph, constants) = (Graph::new(&net, &triggers, seed + work), board.constants());
            let start = graph.initial(0);
            let truth = Local::new(graph, &board.terms, &constants, seed + work).holds(board.roots[at], start, work);
            assert!(truth.is_none_or(|truth| Value::Truth(truth) == expected[at]), "seed {seed}");
        }
        expected.iter().for_each(|&value| tally[usize::from(value == Value::Truth(true))] += 1);
    }
    assert!(tally.iter().all(|&count| count > 100), "{tally:?}");
}

#[test]
fn the_planner_and_the_reductions_say_only_what_is_true() {
    let (mut reached, mut refuted) = (0, 0);
    for seed in 0..120 {
        let (net, rng) = (random_net(seed), &mut Rng::with_seed(seed));
        let (Some(graph), Some(arcs)) = (whole(&net), Arcs::of(&net)) else { continue };
        for joint in ["conjunction", "disjunction", "conjunction"] {
            let mut atom = || random_formula(&net, true, 0, rng);
            let properties = file(&net, &[atom(), tag(joint, atom() + &tag("negation", atom()))]).unwrap();
            let board = Board::new(&net, &properties);
            for (Property { query, .. }, &root) in properties.iter().zip(&board.roots) {
                let Query::Ctl(formula) = query else { panic!("seed {seed}") };
                let is_reached = front::reaches(&mut Planner::new(&arcs), &board.terms, root, 2_000);
                let is_refuted = front::never_holds(&arcs, &board.terms.nodes[root], &mut Work(100_000));
                assert!(
                    if label(&net, &graph, formula).contains(&true) { !is_refuted } else { !is_reached },
                    "seed {seed}"
                );
                (reached, refuted) = (reached + u32::from(is_reached), refuted + u32::from(is_refuted));
            }
        }
    }
    assert!(reached > 200 && refuted > 20, "{reached} and {refuted}");
}

#[test]
fn ltl_equals_the_checker_that_gives_counterexamples() {
    let (budget, mut tally) = (Budget::default(), [0; 2]);
    for seed in 0..100 {
        let (net, rng) = (random_net(seed), &mut Rng::with_seed(seed));
        if whole(&net).is_none() {
            continue;
        }
        let formulas = [2, 3, 3, 4, 5, 6].map(|size| tag("all-paths", random_formula(&net, false, size, rng)));
        let (properties, checker) =
            (file(&net, &formulas).unwrap(), Checker::new(&net, Fairness::None, &budget).unwrap());
        let value = |property: &Property| {
            let Query::Ltl(formula) = &property.query else { panic!("seed {seed}: LTL is read as CTL") };
            let holds = checker.check(Logic::Ltl, formula).unwrap().counterexample.is_none();
            tally[usize::from(holds)] += 1;
            Value::Truth(holds)
        };
        assert_values(&net, &properties, &properties.iter().map(value).collect::<Vec<_>>(), seed);
    }
    assert!(tally.iter().all(|&count| count > 50), "{tally:?}");
}

#[test]
fn what_is_not_understood_is_refused_with_its_line() {
    let net = random_net(0);
    for (formula, cause) in [
        ("<is-fireable><transition>nobody</transition></is-fireable>", "no transition is called 'nobody'"),
        ("<place-bound/>", "names no place"),
        ("<is-live/>", "<is-live> is not understood"),
        ("<negation><true/><true/></negation>", "must hold 1 element"),
        ("<finally><true/></finally>", "neither"),
        ("<exists-path><finally><globally><true/></globally></finally></exists-path>", "neither"),
        ("<integer-le><integer-constant>x</integer-constant><true/></integer-le>", "<true> is not understood"),
    ] {
        let error = file(&net, &["<true/>".into(), formula.into()]).map(drop).expect_err(cause);
        assert!(error.cause.contains(cause) && error.origin.line == 3, "{error}");
    }
}
