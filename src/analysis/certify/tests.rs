//! Conflicts against a search that knows nothing of monitors, and certificates read back.

use super::*;
use crate::certificate::{Entry, EntryReader};
use crate::criteria::replay::replay;
use crate::formats::source::Source;
use crate::generate::random_net;
use crate::net::{ModeId, Net, State};
use crate::policy::Policy;
use std::collections::BTreeSet;

fn labelled(net: Net, policy: &str) -> Labelled {
    Labelled::new(net, Policy::parse(&Source::new("policy.toml", policy).unwrap()).unwrap()).unwrap()
}

/// Which datum or subject, by id, holds something of which thing.
type Knowledge = BTreeSet<(String, String)>;
type Conflicts = BTreeSet<[String; 3]>;

/// Walks all states, each with all that everybody knows in it. `things` are in the order of their sides.
fn brute_force(net: &Net, things: &[String], start: Knowledge, learn: impl Fn(&mut Knowledge, ModeId)) -> Conflicts {
    let mut pending: Vec<(State, Knowledge)> = vec![(net.initial_state(0), start)];
    let mut seen = FxHashSet::default();
    let mut conflicts = Conflicts::new();
    while let Some((state, known)) = pending.pop() {
        for subject in net.subjects.iter().map(|subject| &subject.element.id) {
            let held: Vec<_> =
                things.iter().filter(|&thing| known.contains(&(subject.clone(), thing.clone()))).collect();
            for (at, &first) in held.iter().enumerate() {
                conflicts.extend(held[at + 1..].iter().map(|&second| [first, second, subject].map(String::clone)));
            }
        }
        for mode in net.modes.ids().filter(|&mode| net.enabled(&state, mode)) {
            let mut next = (state.clone(), known.clone());
            net.fire(&mut next.0, mode, Classification::Static);
            learn(&mut next.1, mode);
            if seen.insert(next.clone()) {
                pending.push(next);
            }
        }
    }
    conflicts
}

fn subject_of(net: &Net, mode: ModeId) -> Option<String> {
    net.transition_of(mode).subject.map(|subject| net.subjects[subject].element.id.clone())
}

/// Both engines find exactly `expected`. Gives how many that is.
fn assert_conflicts(net: Net, policy: &str, expected: &Conflicts, seed: u64) -> usize {
    let labelled = labelled(net, policy);
    for engine in [Engine::Symbolic, Engine::Explicit, Engine::Bdd] {
        let request = Request::new(&[Criterion::NoRead], Classification::Dynamic, engine);
        let certified = certify(&labelled, &request, &Budget::default()).unwrap();
        assert_eq!(certified.stop(), None, "seed {seed}");
        let ids = |shown: Shown| {
            let (_, first, second, subject) = shown.part.breach(&shown.violation.leak).key();
            [first, second, subject.unwrap()].map(str::to_owned)
        };
        assert_eq!(
            &certified.parts.last().unwrap().violations().map(ids).collect::<Conflicts>(),
            expected,
            "seed {seed}, {engine:?}"
        );
        assert_reads_back(&certified);
    }
    expected.len()
}

fn assert_reads_back(certified: &Certified) {
    for shown in certified.violations() {
        let text = serde_json::to_string(&Entry::new(&certified.labelled.policy, shown.part, shown.violation)).unwrap();
        let classification = shown.part.question(&certified.request.question).classification;
        let replay = |leak: &_, witness: &_| replay(&shown.part.net, classification, leak, witness);
        let read = EntryReader::new(shown.part).violation(&serde_json::from_str(&text).unwrap(), replay).unwrap();
        assert_eq!((read.leak, &read.witness), (shown.violation.leak, &shown.violation.witness));
    }
}

#[test]
fn separation_of_duty_equals_brute_force() {
    let mut found = 0;
    for seed in 0..30 {
        let net = random_net(seed);
        let performed = net.transitions.iter().filter(|transition| transition.subject.is_some());
        let mut duties: Vec<_> = performed.map(|t| net.activities[t.activity].element.id.clone()).collect();
        duties.dedup();
        fastrand::Rng::with_seed(seed).shuffle(&mut duties);
        duties.truncate(3);
        let expected = brute_force(&net, &duties, Knowledge::new(), |known, mode| {
            let activity = &net.activities[net.activity_of(mode)].element.id;
            known.extend(subject_of(&net, mode).filter(|_| duties.contains(activity)).map(|s| (s, activity.clone())));
        });
        let policy = format!("[[requirement]]\nkind = 'separation-of-duty'\nactivities = {duties:?}");
        found += assert_conflicts(net, &policy, &expected, seed);
    }
    assert!(found > 10, "only {found} conflicts were compared");
}

#[test]
fn chinese_walls_equal_brute_force() {
    let mut found = 0;
    for seed in 0..30 {
        let net = random_net(seed);
        let id = |colour| net.colours[colour].element.id.clone();
        let walled: Vec<_> = net.colours.ids().skip(1).take(2 + seed as usize % 2).map(id).collect();
        let start = walled.iter().map(|datum| (datum.clone(), datum.clone())).collect();
        let expected = brute_force(&net, &walled, start, |known, mode| {
            let transition = net.transition_of(mode);
            let read: Vec<_> =
                net.modes[mode].reads.iter().chain(&transition.guard).map(|&colour| id(colour)).collect();
            let seen: Vec<_> = known.iter().filter(|(holder, _)| read.contains(holder)).map(|k| k.1.clone()).collect();
            let written =
                net.written_and_given(mode).filter(|_| transition.label != Some(crate::net::Label::Downgrade));
            for holder in written.map(id).chain(subject_of(&net, mode)) {
                known.extend(seen.iter().map(|thing| (holder.clone(), thing.clone())));
            }
        });
        let policy = format!("[[requirement]]\nkind = 'chinese-wall'\ndata = {walled:?}");
        found += assert_conflicts(net, &policy, &expected, seed);
    }
    assert!(found > 10, "only {found} conflicts were compared");
}

#[test]
fn every_violation_reads_back_from_its_entry() {
    let request = Request::new(&[], Classification::Dynamic, Engine::Explicit);
    let mut violations = 0;
    for seed in 0..30 {
        let labelled = labelled(random_net(seed), "");
        let certified = certify(&labelled, &request, &Budget::default()).unwrap();
        assert_reads_back(&certified);
        violations += certified.violations().count();
    }
    assert!(violations > 50);
}

#[test]
fn a_witness_that_does_not_replay_is_withheld_and_is_no_pass() {
    let question = Question::all(Classification::Dynamic);
    let parts = (0..).map(|seed| labelled(random_net(seed), "").part(None).unwrap());
    let decided = parts.map(|part| (crate::explicit::flow::check(&part.net, &question, &Budget::default()), part));
    let (mut outcome, part) = decided.into_iter().find(|(outcome, _)| !outcome.violations.is_empty()).unwrap();
    outcome.violations.iter_mut().for_each(|violation| violation.witness.run.clear());
    decide::keep_replayed(&part, &part.net, &question, &mut outcome);
    assert!(outcome.violations.is_empty());
    assert!(outcome.stop.unwrap().to_string().contains("does not replay"));
}
