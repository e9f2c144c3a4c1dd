//! The generated nets are what their descriptions say.

use super::{Family, random_net};
use crate::budget::Budget;
use crate::criteria::{Criterion, Question};
use crate::explicit::{self, Graph};
use crate::net::{Classification::Dynamic, Net, Role};
use std::collections::BTreeSet;

#[test]
fn random_nets_are_small_and_break_each_criterion_often_but_not_always() {
    let (mut broken, mut passes) = ([0; 9], 0);
    for seed in 0..200 {
        let outcome = explicit::flow::check(&random_net(seed), &Question::all(Dynamic), &Budget::default());
        assert!(
            outcome.stop.is_none() && outcome.states.is_none_or(|states| states < 20_000_u32.into()),
            "seed {seed}"
        );
        passes += usize::from(outcome.violations.is_empty());
        for (count, criterion) in broken.iter_mut().zip(Criterion::ALL) {
            *count += usize::from(outcome.violations.iter().any(|violation| violation.leak.criterion == criterion));
        }
    }
    assert!(passes >= 30 && broken.iter().all(|&count| count >= 5), "{passes} pass, {broken:?}");
}

#[test]
fn workflows_have_their_size_are_sound_and_branch_as_the_thesis_says() {
    for (size, seed) in (1..=25).zip(0..) {
        let net = Family::Workflow.net(size, seed, None).unwrap();
        let roles = |role| net.modes.ids().filter(|&mode| net.role(mode) == role).count();
        assert_eq!((net.transitions.len(), roles(Role::Secret), roles(Role::Observer)), (size, 1, 1.min(size - 1)));
        let graph = Graph::explore(&net, Dynamic, &Budget::default()).unwrap();
        let ends: Vec<_> = (0..graph.len()).filter(|&state| graph.firings_from(state).is_empty()).collect();
        assert_eq!((ends.len(), graph.state(ends[0]).tokens.iter().sum::<u32>()), (1, 1));
        assert_eq!(graph.firings().iter().map(|firing| firing.mode).collect::<BTreeSet<_>>().len(), size);
    }
    let net = Family::Workflow.net(1000, 0, None).unwrap();
    let followers = |first: &crate::net::Mode| {
        net.modes.iter().filter(|next| next.takes.iter().any(|token| first.gives.contains(token))).count()
    };
    let counts: Vec<_> = net.modes.iter().map(followers).collect();
    let share = |successors| counts.iter().filter(|&&count| count == successors).count() / 10;
    assert!((75..93).contains(&share(1)) && (5..18).contains(&share(2)) && (1..8).contains(&share(3)));
}

#[test]
fn shuffling_changes_only_the_order() {
    let ids = |net: &Net| net.activities.iter().map(|activity| activity.element.id.clone()).collect::<Vec<_>>();
    let states = |net| explicit::count(net, Dynamic, &Budget::default()).unwrap();
    let (plain, shuffled) = (Family::Ring.net(5, 0, None).unwrap(), Family::Ring.net(5, 0, Some(1)).unwrap());
    assert_ne!(ids(&plain), ids(&shuffled));
    assert_eq!(BTreeSet::from_iter(ids(&plain)), BTreeSet::from_iter(ids(&shuffled)));
    assert_eq!(states(&plain), states(&shuffled));
}
