//! The symbolic answers against plain ones, on seeded random automata and nets.

mod bounded;
mod plain;
mod samples;
mod secrets;

use super::diagnosis::{self, Cause, Confusion, Silence};
use super::monitor::{Heading, Monitor};
use super::observer::{self, Follower, Observer};
use super::search::{self, Question};
use crate::budget::{Budget, Stop};
use crate::formats::source::Source;
use crate::policy::secrets::{Notion, Strength};
use plain::Plain;
use samples::Sample;
use std::collections::BTreeSet;

fn questions(largest_k: usize) -> Vec<Question> {
    let question = |notion, k, strength| Question { notion, k, strength };
    let present = [Notion::Trace, Notion::Inevitable, Notion::TwoSided, Notion::CurrentState, Notion::InitialState];
    let mut all = Vec::from(present.map(|notion| question(notion, 0, Strength::Weak)));
    for strength in Strength::ALL {
        all.extend((0..=largest_k).map(|k| question(Notion::KStep, k, strength)));
        all.push(question(Notion::InfiniteStep, 0, strength));
    }
    all
}

/// The shortest revealing observation.
fn revealing(sample: &Sample, question: Question) -> Option<Vec<usize>> {
    let outcome = search::check(&sample.net, &sample.secret, &sample.attacker, question, &Budget::default());
    assert_eq!(outcome.stop, None);
    outcome.disclosure.map(|found| found.run.steps.iter().filter_map(|&mode| sample.attacker.event_of[mode]).collect())
}

#[test]
fn opacity_agrees_with_the_subset_construction() {
    let mut lengths = BTreeSet::new();
    for (seed, sample) in samples::mixed(120) {
        let plain = Plain::product(&sample.net, &sample.secret);
        for question in questions(2).into_iter().filter(|&question| plain::decides(question)) {
            let length = revealing(&sample, question).map(|events| events.len());
            assert_eq!(length, plain.shortest_disclosure(&sample.attacker, question), "seed {seed}, {question:?}");
            lengths.insert(length);
        }
    }
    assert!(lengths.contains(&None) && lengths.len() > 4, "the samples are too tame: {lengths:?}");
}

#[test]
fn opacity_agrees_with_the_definitions_on_bounded_runs() {
    for seed in 0..120 {
        let sample = samples::without_silent_loops(seed);
        let plain = Plain::product(&sample.net, &sample.secret);
        let runs = bounded::Runs::of(&plain, &sample.attacker);
        for question in questions(3) {
            let found = revealing(&sample, question).filter(|events| events.len() <= bounded::EVENTS);
            let expected = runs.revealing(question);
            let shortest = expected.iter().map(|events| events.len()).min();
            assert_eq!(found.as_ref().map(Vec::len), shortest, "seed {seed}, {question:?}");
            assert!(found.is_none_or(|events| expected.contains(&&events)), "seed {seed}, {question:?}");
        }
    }
}

/// The leak, and a plain system in which it is a set of states.
fn leak(sample: &Sample, seed: u64) -> (super::Secret, Plain) {
    let notion = [Notion::Trace, Notion::CurrentState, Notion::Trace, Notion::Inevitable][seed as usize / 3 % 4];
    let leak = observer::leak(&sample.net, &sample.secret, &sample.attacker, notion, &Budget::default()).unwrap();
    (leak, Plain::product(&sample.net, &sample.secret).leak(&sample.attacker, notion))
}

/// Walks both observers in step, over all estimates.
fn assert_follows(
    follower: &mut impl Follower,
    plain: &Plain,
    view: &super::View,
    seed: u64,
) -> BTreeSet<&'static str> {
    let judge = plain.judge();
    let (mut seen, mut verdicts) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![(follower.start(), plain.initial.clone())];
    while let Some((state, estimate)) = pending.pop() {
        assert_eq!(follower.knowledge(state), Ok(judge(&estimate)), "seed {seed}");
        verdicts.insert(judge(&estimate).word());
        for event in (0..view.events.len()).filter(|&event| seen.insert((estimate.clone(), event))) {
            let (next, expected) = (follower.next(state, event).unwrap(), plain.after(&estimate, event, view));
            assert_eq!(next.is_none(), expected.is_empty(), "seed {seed}");
            pending.extend(next.map(|next| (next, expected)));
        }
    }
    verdicts
}

#[test]
fn observers_and_written_monitors_give_the_plain_verdicts() {
    let budget = Budget::default();
    let mut verdicts = BTreeSet::new();
    for (seed, sample) in samples::mixed(150) {
        let of_secret = (sample.secret.clone(), Plain::product(&sample.net, &sample.secret));
        for ((property, plain), view) in [(of_secret, &sample.attacker), (leak(&sample, seed), &sample.administrator)] {
            let mut observer = Observer::new(&sample.net, &property, view, &budget).unwrap();
            verdicts.extend(assert_follows(&mut observer, &plain, view, seed));
            let mut json = Vec::new();
            Monitor::new(Heading::new(&sample.net, "", view), &mut observer, &budget)
                .unwrap()
                .write(&mut json)
                .unwrap();
            assert_follows(&mut Monitor::read(&Source::new("m", json).unwrap()).unwrap(), &plain, view, seed);
        }
    }
    assert_eq!(verdicts.len(), 6, "{verdicts:?}");
}

fn assert_confusing(confusion: &Confusion, plain: &Plain, view: &super::View, seed: u64) {
    assert!(plain.ends_in_secret(&confusion.faulty), "seed {seed}");
    let Some(innocent) = &confusion.innocent else { return };
    assert!(!plain.ends_in_secret(innocent), "seed {seed}");
    if confusion.cause != Cause::Avoidable {
        assert_eq!(view.observation(&confusion.faulty.steps), view.observation(&innocent.steps), "seed {seed}");
        assert_eq!(confusion.faulty.loop_start.is_some(), confusion.cause != Cause::Deadlock, "seed {seed}");
    }
}

#[test]
fn diagnosis_agrees_with_the_plain_diagnoser() {
    let mut kinds = BTreeSet::new();
    for (seed, sample) in samples::mixed(240) {
        let fault = (sample.fault.clone(), Plain::product(&sample.net, &sample.fault));
        let all = [Silence::Deadlocks, Silence::SilentLoops];
        let ignored = [&all[..0], &all[..1], &all[1..], &all, &all][seed as usize % 5];
        for (property, plain) in [fault, leak(&sample, seed)] {
            let view = &sample.administrator;
            let outcome = diagnosis::check(&sample.net, &property, view, ignored, &Budget::default());
            assert_eq!(outcome.stop, None, "seed {seed}");
            let (diagnosable, predictable) = (outcome.diagnosable.unwrap(), outcome.predictable.unwrap());
            assert_eq!(diagnosable.as_ref().ok().copied(), plain.delay(view, ignored), "seed {seed}");
            assert_eq!(predictable.is_ok(), plain.predictable(view, ignored), "seed {seed}");
            kinds.extend(diagnosable.as_ref().ok().map(|&delay| delay.min(2).to_string()));
            for confusion in diagnosable.err().iter().chain(&predictable.err()) {
                assert_confusing(confusion, &plain, view, seed);
                kinds.insert(format!("{:?}", confusion.cause));
            }
        }
    }
    assert_eq!(kinds.len(), 8, "three delays and five causes: {kinds:?}");
}

#[test]
fn a_search_that_is_cut_short_decides_nothing() {
    let sample = samples::without_silent_loops(0);
    let spent = Budget::new(Some(std::time::Duration::ZERO), None);
    let outcome = search::check(&sample.net, &sample.secret, &sample.attacker, questions(0)[0], &spent);
    assert!(matches!(outcome.stop, Some(Stop::Time(_))));
    let outcome = diagnosis::check(&sample.net, &sample.fault, &sample.administrator, &[], &spent);
    assert!(outcome.stop.is_some() && outcome.diagnosable.is_none());
}
