//! The evidence and its checker against the explicit engine, on random nets.

use super::collect;
use crate::budget::Budget;
use crate::criteria::{Criterion, Leak, Question, Violation};
use crate::explicit;
use crate::generate::random_net;
use crate::net::{Classification, Net};
use crate::verify::evidence::Evidence;
use crate::verify::{Fault, check_part};

struct Case {
    net: Net,
    question: Question,
    violations: Vec<Violation>,
    evidence: Evidence,
}

impl Case {
    fn new(net: Net, question: Question) -> Self {
        let outcome = explicit::flow::check(&net, &question, &Budget::default());
        let evidence = collect(&net, &question, &outcome, &Budget::default());
        let evidence = evidence.unwrap_or_else(|stop| panic!("{}: {stop}", net.name));
        let case = Self { net, question, violations: outcome.violations, evidence };
        assert_eq!(case.refusal(&case.violations, &case.evidence), None, "{}", case.net.name);
        case
    }

    fn refusal(&self, violations: &[Violation], evidence: &Evidence) -> Option<String> {
        match check_part(&self.net, &self.question, violations, Some(evidence), &Budget::default()) {
            Ok(()) => None,
            Err(Fault::Refused(why)) => Some(why),
            Err(Fault::Stopped(stop)) => panic!("{stop}"),
        }
    }
}

fn random_cases(seeds: std::ops::Range<u64>) -> impl Iterator<Item = Case> {
    seeds.map(|seed| {
        let classification = if seed % 4 == 0 { Classification::Static } else { Classification::Dynamic };
        let mut question = Question::all(classification);
        let mut random = fastrand::Rng::with_seed(seed);
        question.criteria.retain(|_| seed % 3 != 0 || random.bool());
        Case::new(random_net(seed), question)
    })
}

#[test]
fn true_lists_are_accepted_and_shorter_ones_refused() {
    for case in random_cases(0..12) {
        for position in 0..case.violations.len() {
            let mut fewer = case.violations.clone();
            let leak = fewer.remove(position).leak;
            assert!(case.refusal(&fewer, &case.evidence).is_some(), "{}: {leak:?}", case.net.name);
        }
    }
}

#[test]
fn a_strong_violation_does_not_pass_for_a_weak_one() {
    for case in random_cases(0..12) {
        for criterion in [Criterion::WeakCausal, Criterion::WeakUsage, Criterion::WeakCond] {
            for strong in case.violations.iter().filter(|violation| violation.leak.criterion == criterion.strong()) {
                let leak = Leak { criterion, ..strong.leak };
                if case.question.asks(criterion) && case.violations.iter().all(|violation| violation.leak != leak) {
                    let more = [&case.violations[..], &[Violation { leak, ..strong.clone() }]].concat();
                    assert!(case.refusal(&more, &case.evidence).is_some(), "{}: {leak:?}", case.net.name);
                }
            }
        }
    }
}

/// A forger who runs the solver for a shorter list gets no evidence: the monitors see every violation.
#[test]
fn no_evidence_exists_for_a_shorter_list() {
    for case in random_cases(0..12) {
        for position in 0..case.violations.len() {
            let mut fewer = case.violations.clone();
            let leak = fewer.remove(position).leak;
            let forged = super::argue(&case.net, &case.question, &fewer, &Budget::default());
            assert!(matches!(forged, Err(Fault::Refused(_))), "{}: {leak:?}", case.net.name);
        }
    }
}
