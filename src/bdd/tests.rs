//! The BDD engine against the explicit one.

use super::*;
use crate::criteria::replay::replay;
use crate::criteria::{Criterion, Outcome, Question};
use crate::explicit;
use crate::generate::{Family, random_net};
use crate::net::{BLACK, Mode, PlaceKind, Transition, bag};
use std::collections::BTreeSet;

/// `IFCERT_SEEDS` lengthens the run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("IFCERT_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

fn agrees(net: &Net, question: &Question, case: &str) -> Outcome {
    let answers = |outcome: &Outcome| {
        let graded: Vec<_> = outcome.violations.iter().map(|violation| (violation.leak, violation.grade)).collect();
        (graded, outcome.stop.clone())
    };
    let expected = explicit::flow::check(net, question, &Budget::default());
    let outcome = flow::check(net, question, true, &Budget::default());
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
fn violations_and_grades_equal_the_explicit_engines_on_random_nets() {
    let (mut criteria, mut grades) = (BTreeSet::new(), BTreeSet::new());
    for seed in seeds(120) {
        let classification = if seed % 4 == 0 { Classification::Static } else { Classification::Dynamic };
        let outcome = agrees(&random_net(seed), &Question::all(classification), &format!("seed {seed}"));
        criteria.extend(outcome.violations.iter().map(|violation| violation.leak.criterion));
        grades.extend(outcome.violations.iter().map(|violation| violation.grade));
    }
    assert_eq!((criteria.len(), grades.len()), (Criterion::ALL.len(), 5));
}

#[test]
fn each_criterion_alone_gives_its_own_violations() {
    for seed in seeds(63) {
        let mut question = Question::all(Classification::Dynamic);
        question.criteria = vec![Criterion::ALL[seed as usize % 9]];
        agrees(&random_net(seed + 2000), &question, &format!("seed {seed}"));
    }
}

#[test]
fn the_families_have_the_explicit_engines_answers() {
    for (family, size) in [(Family::Shared, 2), (Family::Provisioned, 2), (Family::Supply, 2), (Family::Ring, 4)] {
        agrees(&family.net(size, 0, Some(1)).unwrap(), &Question::all(Classification::Dynamic), &family.name());
    }
}

/// A plain net with weights, inhibitors and resets, which may be unbounded.
fn counting_net(seed: u64) -> Net {
    let (mut net, mut rng) = (Net::new(""), fastrand::Rng::with_seed(seed));
    let mut cells = Vec::new();
    for _ in 0..4 {
        let place = net.add_place(Default::default(), PlaceKind::Control);
        cells.push(net.cell(place, BLACK));
    }
    net.initial = (0..rng.usize(1..=2)).map(|_| bag(cells.iter().map(|&cell| (cell, rng.u32(..6))))).collect();
    for _ in 0..4 {
        let activity = net.add_activity(Default::default(), "transition");
        let transition = net.add_transition(Transition { activity, ..Transition::default() });
        let (inhibits, resets) = (rng.u8(..5) == 0, rng.u8(..8) == 0);
        let mut arc = || (cells[rng.usize(..4)], rng.u32(1..=3));
        let (takes, gives) = (vec![arc()], vec![arc()]);
        let (inhibitors, resets) = (Vec::from_iter(inhibits.then(&mut arc)), Vec::from_iter(resets.then(|| arc().0)));
        net.add_mode(Mode { transition, takes, gives, inhibitors, resets, ..Mode::default() });
    }
    net
}

#[test]
fn counts_and_bounds_equal_the_explicit_engines() {
    let (mut bounded, mut unbounded) = (0, 0);
    for seed in seeds(150) {
        let net = if seed % 3 == 0 { random_net(seed) } else { counting_net(seed) };
        let counted = || count(&net, Classification::Dynamic, &Budget::default());
        let is_monotone = net.modes.iter().all(|mode| mode.inhibitors.is_empty() && mode.resets.is_empty());
        // No search can show that every net with inhibitors or resets ends, so those must not gain tokens.
        let gains = |mode: &Mode| mode.deltas().map(|delta| delta.1).sum::<i64>() > 0;
        if !is_monotone && net.modes.iter().any(gains) {
            continue;
        }
        if let Ok(expected) = explicit::count(&net, Classification::Dynamic, &Budget::default()) {
            let (found, wanted) = (counted().unwrap(), (expected.states.into(), expected.max_tokens_in_place));
            assert_eq!((found.states, found.max_tokens_in_place), wanted, "seed {seed}");
            bounded += 1;
        } else {
            assert!(matches!(counted(), Err(Stop::Unbounded(_))), "seed {seed}");
            unbounded += 1;
        }
    }
    assert!(bounded > 50 && unbounded > 5, "{bounded} and {unbounded}");
}
