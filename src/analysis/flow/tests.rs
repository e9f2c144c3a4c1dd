//! The symbolic engine against the explicit one, with and without each optimisation.

use super::pools::Pools;
use super::{Optimisation, Options, check};
use crate::budget::Budget;
use crate::criteria::replay::replay;
use crate::criteria::{Criterion, Grade, Leak, Outcome, Question, Statistics};
use crate::generate::{Landscape, random_net, seeds};
use crate::net::{BLACK, Classification, Label, Level, Mode, Net, PlaceKind, Subject, Transition, bag};
use clap::ValueEnum;

const BOUNDS: [Optimisation; 4] =
    [Optimisation::Search, Optimisation::Walks, Optimisation::Abstractions, Optimisation::Reductions];

fn answers(outcome: &Outcome) -> Vec<(Leak, Option<Grade>)> {
    assert_eq!(outcome.stop, None);
    outcome.violations.iter().map(|violation| (violation.leak, violation.grade)).collect()
}

fn agrees(net: &Net, question: &Question, options: &Options, case: &str) -> Outcome {
    let expected = crate::explicit::flow::check(net, question, &Budget::default());
    let outcome = check(net, question, options, &Budget::default());
    assert_eq!(answers(&outcome), answers(&expected), "{case}");
    if outcome.states.is_some() && expected.states.is_some() {
        assert_eq!((&outcome.states, &outcome.dead), (&expected.states, &expected.dead), "{case}");
    }
    for violation in &outcome.violations {
        assert_eq!(replay(net, question.classification, &violation.leak, &violation.witness), Ok(()), "{case}");
    }
    outcome
}

#[test]
fn symbolic_equals_explicit_on_random_nets() {
    let mut violated = std::collections::BTreeSet::new();
    for seed in seeds(300) {
        let classification = if seed % 4 == 0 { Classification::Static } else { Classification::Dynamic };
        let (net, question) = (random_net(seed), Question::all(classification));
        let options =
            Options { without: if seed % 3 == 0 { BOUNDS.to_vec() } else { Vec::new() }, ..Options::default() };
        let outcome = agrees(&net, &question, &options, &format!("seed {seed}"));
        violated.extend(outcome.violations.iter().map(|violation| violation.leak.criterion));
    }
    assert_eq!(violated.len(), Criterion::ALL.len());
}

#[test]
fn no_optimisation_changes_an_answer() {
    let each = Optimisation::value_variants().iter().map(|&optimisation| vec![optimisation]);
    // The bounds would leave the fixpoints little to do, so each is also tried without them.
    let fixpoints = each.clone().map(|without| [&without[..], &BOUNDS].concat());
    let matrix: Vec<_> = each.chain(fixpoints).chain([Optimisation::value_variants().to_vec()]).collect();
    let question = Question::all(Classification::Dynamic);
    for seed in seeds(30).map(|seed| seed + 1000) {
        let net = random_net(seed);
        let expected = answers(&crate::explicit::flow::check(&net, &question, &Budget::default()));
        for without in &matrix {
            let outcome = check(
                &net,
                &question,
                &Options { without: without.clone(), jobs: 1, ..Options::default() },
                &Budget::default(),
            );
            assert_eq!(answers(&outcome), expected, "seed {seed} without {without:?}");
        }
    }
}

#[test]
fn the_bounds_equal_the_explicit_engine_on_small_landscapes() {
    let mut all = Statistics::default();
    for seed in seeds(40) {
        let landscape = Landscape::new(3 + seed as usize % 2, seed, seed % 8 == 0);
        let net = Landscape { tasks: 1..=2, secrets_one_in: 1, ..landscape }.net().unwrap();
        all += agrees(&net, &Question::all(Classification::Dynamic), &Options::default(), &format!("seed {seed}"))
            .statistics;
    }
    assert!(all.searched > 20 && all.refuted > 40 && all.separations > 40, "{all:?}");
}

#[test]
fn grading_afterwards_gives_the_same_grades() {
    for seed in seeds(60) {
        let (net, question, budget) =
            (&random_net(seed + 3000), &Question::all(Classification::Dynamic), &Budget::default());
        let options = &Options { no_grades: true, ..Options::default() };
        let mut outcome = check(net, question, options, budget);
        assert!(outcome.violations.iter().all(|violation| violation.grade.is_none()));
        super::Check { net, question, options, budget }.grade(&mut outcome);
        assert_eq!(answers(&outcome), answers(&check(net, question, &Options::default(), budget)), "seed {seed}");
    }
}

/// Parties that meet only at one pool, which is large enough for some seeds and not for others.
fn pooled_net(seed: u64) -> Net {
    let (mut net, mut rng) = (Net::new(""), fastrand::Rng::with_seed(seed));
    let cell = |net: &mut Net, tokens| {
        let place = net.add_place(Default::default(), PlaceKind::Control);
        let cell = net.cell(place, BLACK);
        net.initial[0].extend((tokens > 0).then_some((cell, tokens)));
        cell
    };
    let roles =
        [(Some(Level::High), Some(Label::High)), (Some(Level::Low), None), (None, None)].map(|(clearance, label)| {
            (Some(net.subjects.push(Subject { element: Default::default(), clearance, parent: None })), label)
        });
    let pool = cell(&mut net, rng.u32(2..=5));
    for party in 0..rng.usize(2..=3) {
        // Each station, with what its party holds of the pool there.
        let mut stations = vec![(cell(&mut net, 1), 0)];
        stations.extend((0..3).map(|_| (cell(&mut net, 0), [0, 1, 1, 2][rng.usize(..4)])));
        for step in 0..rng.usize(3..=5) {
            let (from, to) = if step < 3 { (step, step + 1) } else { (rng.usize(..4), rng.usize(..4)) };
            let ((from, held), (to, needed)) = (stations[from], stations[to]);
            let (subject, label) = roles[if rng.u8(..3) == 0 { rng.usize(..3) } else { party }];
            let activity = net.add_activity(Default::default(), "transition");
            let transition = net.add_transition(Transition { activity, subject, label, ..Transition::default() });
            let peek = u32::from(rng.u8(..8) == 0);
            let takes = bag([(from, 1), (pool, u32::saturating_sub(needed, held) + peek)]);
            let gives = bag([(to, 1), (pool, held.saturating_sub(needed) + peek)]);
            net.add_mode(Mode { transition, takes, gives, ..Mode::default() });
        }
    }
    net
}

#[test]
fn a_pool_that_never_runs_dry_hides_no_leak() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in seeds(300) {
        let net = pooled_net(seed);
        let outcome =
            agrees(&net, &Question::all(Classification::Dynamic), &Options::default(), &format!("seed {seed}"));
        seen.insert((Pools::find(&net, &Budget::default()).unwrap().ample.len(), outcome.violations.is_empty()));
    }
    assert_eq!(seen.len(), 4, "{seen:?}");
}

#[test]
fn each_criterion_alone_gives_its_own_violations() {
    for seed in seeds(180) {
        let question =
            Question { criteria: vec![Criterion::ALL[seed as usize % 9]], classification: Classification::Dynamic };
        agrees(&random_net(seed + 2000), &question, &Options::default(), &format!("seed {seed}"));
    }
}

#[test]
fn witnesses_repeat_whatever_the_number_of_threads() {
    for seed in seeds(30) {
        let net = random_net(seed);
        let run = |jobs| {
            check(
                &net,
                &Question::all(Classification::Dynamic),
                &Options { jobs, ..Options::default() },
                &Budget::default(),
            )
        };
        assert_eq!(run(1).violations, run(3).violations, "seed {seed}");
    }
}
