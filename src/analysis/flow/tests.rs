//! The symbolic engine against the explicit one, with and without each optimisation.

use super::{Optimisation, Options, check};
use crate::budget::Budget;
use crate::criteria::replay::replay;
use crate::criteria::{Criterion, Grade, Leak, Outcome, Question};
use crate::generate::random_net;
use crate::net::{Classification, Net};
use clap::ValueEnum;

fn answers(outcome: &Outcome) -> Vec<(Leak, Option<Grade>)> {
    assert_eq!(outcome.stop, None);
    outcome.violations.iter().map(|violation| (violation.leak, violation.grade)).collect()
}

/// `IFCERT_SEEDS` lengthens the run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("IFCERT_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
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
        let outcome =
            agrees(&random_net(seed), &Question::all(classification), &Options::default(), &format!("seed {seed}"));
        violated.extend(outcome.violations.iter().map(|violation| violation.leak.criterion));
    }
    assert_eq!(violated.len(), Criterion::ALL.len());
}

#[test]
fn no_optimisation_changes_an_answer() {
    let each = Optimisation::value_variants().iter().map(|&optimisation| vec![optimisation]);
    for without in each.chain([Optimisation::value_variants().to_vec()]) {
        for seed in seeds(40).map(|seed| seed + 1000) {
            let options = Options { without: without.clone(), jobs: 1 };
            agrees(
                &random_net(seed),
                &Question::all(Classification::Dynamic),
                &options,
                &format!("seed {seed} without {without:?}"),
            );
        }
    }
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
