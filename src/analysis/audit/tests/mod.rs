//! Each answer of an audit, held against plain checks by the explicit engine on random models.

mod processes;
mod values;

use super::advice::{Change, Proposal, advise};
use super::flows::{How, flows};
use super::{Audit, Doubt, cases, check};
use crate::analysis::certify::{Engine, Request, certify};
use crate::budget::Budget;
use crate::criteria::Criterion;
use crate::formats::source::Source;
use crate::generate::random_net;
use crate::net::premises::{Basis, Fact};
use crate::net::{Classification, Net};
use crate::policy::baseline::Key;
use crate::policy::{Labelled, Policy, Rule};
use processes::random_process;
use std::collections::BTreeSet;

fn request(engine: Engine) -> Request {
    let mut request = Request::new(&[], Classification::Dynamic, engine);
    request.options.jobs = 1;
    request
}

fn with_policy(net: Net, policy: &str) -> Labelled {
    let policy = Policy::parse(&Source::new("policy", format!("format = 1\n{policy}")).unwrap());
    Labelled::new(net, policy.unwrap()).unwrap()
}

/// `None` if the model is unbounded.
fn violations(labelled: &Labelled) -> Option<BTreeSet<Key>> {
    let request = Request { grades: false, ..request(Engine::Explicit) };
    let certified = certify(labelled, &request, &Budget::default()).unwrap();
    certified.stop().is_none().then(|| certified.violations().map(cases::key).collect())
}

fn holds(labelled: &Labelled) -> bool {
    violations(labelled).is_some_and(|found| found.is_empty())
}

fn amended(labelled: &Labelled, changes: &[Change]) -> Labelled {
    labelled.amended(labelled.policy.followed_by(changes.iter().map(|change| &*change.table)).unwrap()).unwrap()
}

fn proposals(labelled: &Labelled, strict: bool) -> Vec<Proposal> {
    let (audit, budget) = (Audit::new(request(Engine::Symbolic), &labelled.policy, strict, None), Budget::default());
    advise(&check(labelled, &audit, &budget).unwrap(), &audit, &budget).unwrap().proposals
}

fn bounded_processes(count: u64) -> impl Iterator<Item = (u64, Labelled)> {
    (0..count).map(|seed| (seed, random_process(seed, true, ""))).filter(|(_, model)| violations(model).is_some())
}

#[test]
fn a_violation_is_there_with_what_it_rests_on_and_with_no_less() {
    let (mut shown, mut assumed) = (0, 0);
    for (seed, labelled) in bounded_processes(60) {
        let audit = Audit::new(request(Engine::Symbolic), &labelled.policy, false, None);
        let (audited, facts) = (check(&labelled, &audit, &Budget::default()).unwrap(), labelled.facts(Basis::Assumed));
        for (violation, case) in audited.violations() {
            let grounds = case.rests_on.as_ref().unwrap();
            let is_there = |without: Option<usize>| {
                let kept = grounds.iter().enumerate().filter(|&(at, _)| Some(at) != without);
                let kept = kept.flat_map(|(_, ground)| {
                    let datum = |fact: &&Fact| fact.datum.map(|id| &labelled.net.colours[id].element);
                    facts
                        .iter()
                        .filter(move |fact| fact.premise == ground.premise && datum(fact) == ground.data.as_ref())
                });
                violations(&labelled.supposing(&facts, kept).unwrap()).unwrap().contains(&cases::key(violation))
            };
            assert!(is_there(None) && !(0..grounds.len()).any(|at| is_there(Some(at))), "seed {seed}");
            assert!(
                grounds.is_empty()
                    || !violations(&labelled.supposing(&facts, []).unwrap()).unwrap().contains(&cases::key(violation))
            );
            assert_eq!(Vec::from_iter(case.secrets.iter().map(|secret| &*secret.id)), ["secret"], "seed {seed}");
            *if grounds.is_empty() { &mut shown } else { &mut assumed } += 1;
        }
    }
    assert!(shown > 20 && assumed > 10, "{shown} shown, {assumed} assumed");
}

#[test]
fn a_strict_check_asks_exactly_if_the_unknowns_can_leak_and_a_no_to_all_passes() {
    let (mut asked, mut quiet) = (0, 0);
    for (seed, labelled) in bounded_processes(100).filter(|(_, model)| holds(model)) {
        let denials = |labelled: &Labelled| -> Vec<String> {
            let audit = Audit::new(request(Engine::Symbolic), &labelled.policy, true, None);
            let questions = check(labelled, &audit, &Budget::default()).unwrap().questions.into_iter();
            let grounds =
                questions.filter_map(|it| if let Doubt::Unknown(grounds) = it.doubt { Some(grounds) } else { None });
            grounds
                .flatten()
                .map(|it| format!("[[deny]]\nelement = {}\ncode = '{}'\n", it.name, it.premise.code))
                .collect()
        };
        let tables = denials(&labelled);
        let unknown = labelled.facts(Basis::Unknown);
        let shapes = Vec::from_iter(unknown.iter().filter(|fact| fact.datum.is_none()));
        let reshaped = if shapes.is_empty() { &labelled } else { &labelled.reshaped(&shapes).unwrap() };
        let at_worst = reshaped.supposing([], &reshaped.facts(Basis::Unknown)).unwrap();
        assert_eq!(tables.is_empty(), holds(&at_worst), "seed {seed}");
        let answered =
            labelled.amended(labelled.policy.followed_by(tables.iter().map(String::as_str)).unwrap()).unwrap();
        assert!(denials(&answered).is_empty(), "seed {seed}");
        *if tables.is_empty() { &mut quiet } else { &mut asked } += 1;
    }
    assert!(asked > 3 && quiet > 3, "{asked} asked, {quiet} quiet");
}

#[test]
fn each_proposal_holds_and_needs_all_its_changes() {
    let mut count = 0;
    for (seed, labelled) in bounded_processes(25) {
        for Proposal { changes, .. } in proposals(&labelled, false) {
            let without = |at: usize| [&changes[..at], &changes[at + 1..]].concat();
            assert!(holds(&amended(&labelled, &changes)), "seed {seed}");
            assert!(!(0..changes.len()).any(|at| holds(&amended(&labelled, &without(at)))), "seed {seed}");
            count += 1;
        }
    }
    assert!(count > 12, "{count} proposals");
}

#[test]
fn the_flows_are_those_of_a_check_for_each_pair() {
    let processes = bounded_processes(8).map(|(_, labelled)| labelled.net);
    let mut seen = BTreeSet::new();
    for (number, net) in (0..40).map(random_net).chain(processes).enumerate() {
        let blank = with_policy(net, "").part(None).unwrap().unlabelled().net;
        let found = flows(&with_policy(blank.clone(), ""), &request(Engine::Symbolic), &Budget::default()).unwrap();
        for (row, datum) in found.data.iter().enumerate() {
            for (column, subject) in found.subjects.iter().enumerate() {
                let policy = format!("data.'{}' = 'High'\nsubjects.'{}' = 'Low'", datum.id, subject.id);
                let keys = violations(&with_policy(blank.clone(), &policy)).unwrap();
                let reads = keys.iter().any(|key| key.criterion == Rule::Flow(Criterion::NoRead));
                let how = (!keys.is_empty()).then_some(if reads { How::Reads } else { How::Infers });
                assert_eq!((found.how(row, column), found.is_decided(row, column)), (how, true), "{number}: {policy}");
                seen.insert(format!("{how:?}"));
            }
        }
    }
    assert_eq!(seen.len(), 3);
}
