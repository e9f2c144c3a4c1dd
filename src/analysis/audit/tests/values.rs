//! Releases and `timing`, tried by brute force with one bit of value for each datum.

use super::processes::random_process;
use super::{amended, holds, proposals, with_policy};
use crate::budget::Budget;
use crate::explicit::Graph;
use crate::explicit::flow::meaning::{World, arbitrary, small_graph};
use crate::generate::random_net;
use crate::net::{ActivityId, Classification, ColourId, Element, Label, Level, ModeId, Net, Role, SubjectId};
use crate::policy::Labelled;

/// Two secret data, for half the seeds two observers, and no downgrader.
fn two_secrets(seed: u64) -> Net {
    let mut net = random_net(seed);
    net.transitions
        .iter_mut()
        .for_each(|t| t.label = t.label.filter(|&label| label == Label::High && seed.is_multiple_of(3)));
    [1, 2].into_iter().for_each(|datum| net.colours[ColourId(datum)].label = Some(Level::High));
    net.subjects[SubjectId(0)].clearance =
        [Some(Level::Low), None, Some(Level::Low), Some(Level::High)][seed as usize % 4];
    net
}

/// Whether each secret leaves each observer's view as it is, until a step releases it to that observer.
fn keeps_its_word(labelled: &Labelled, graph: &Graph, seed: u64) -> bool {
    let net = &labelled.net;
    let has = |list: &[Element], element: &Element| list.iter().any(|it| it.id == element.id);
    let activity = |mode: ModeId| &net.activities[net.activity_of(mode)].element;
    let mut observers = net.subjects.entries().filter(|(_, subject)| subject.clearance == Some(Level::Low));
    observers.all(|(observer, subject)| {
        let is_hidden = |secret: &Element, flipped: &[ColourId], removed: Option<ActivityId>| {
            let own = labelled.releases.iter().filter(|it| has(&it.data, secret) || has(&it.activities, secret));
            let own: Vec<_> = own.filter(|it| it.to.is_empty() || has(&it.to, &subject.element)).collect();
            let allows = |mode: ModeId, guard: Option<u32>| {
                !own.iter().any(|release| has(&release.at, activity(mode)))
                    && guard.is_none_or(|values| arbitrary(seed, (net.modes[mode].transition, values)))
            };
            let sees = |mode| net.transition_of(mode).subject == Some(observer);
            let is_secret = |mode| Some(net.activity_of(mode)) == removed && net.role(mode) == Role::Secret;
            World { net, graph, seed, allows: &allows, sees: &sees }.hides(flipped, &is_secret)
        };
        let mut data = net.colours.entries().filter(|(_, datum)| datum.label == Some(Level::High));
        data.all(|(id, datum)| is_hidden(&datum.element, &[id], None))
            && net.activities.entries().all(|(id, activity)| is_hidden(&activity.element, &[], Some(id)))
    })
}

#[test]
fn a_secret_changes_an_observers_view_only_through_its_releases_to_that_observer() {
    let (mut passes, mut blunt) = (0, 0);
    for seed in 0..300 {
        let net = two_secrets(seed);
        let Some(graph) = small_graph(&net) else { continue };
        let plain = with_policy(net.clone(), "");
        let Some(proposal) = proposals(&plain, false).into_iter().next() else { continue };
        let released = amended(&plain, &proposal.changes);
        assert!((0..2).all(|round| keeps_its_word(&released, &graph, 2 * seed + round)), "seed {seed}");
        passes += 1;
        // With one release fewer the same steps may still be trusted, and as downgraders they would pass.
        let fewer = amended(&plain, &proposal.changes[1..]);
        let steps =
            fewer.releases.iter().flat_map(|release| &release.at).map(|at| format!("'{}' = 'Downgrade'\n", at.id));
        let trusted: String = steps.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        assert!(!holds(&fewer), "seed {seed}");
        let would_pass = holds(&with_policy(net, &format!("[activities]\n{trusted}")));
        blunt += usize::from(would_pass && !keeps_its_word(&fewer, &graph, seed));
    }
    println!("{passes} passes by releases, {blunt} leaks that downgraders would pass");
    assert!(passes > 30 && blunt > 0, "{passes} passes, {blunt} leaks");
}

/// A gateway takes exactly one of its flows, by some function of its guard.
fn view_is_constant(net: &Net, graph: &Graph, seed: u64) -> bool {
    let allows = |mode: ModeId, guard: Option<u32>| {
        let flow = net.activity_of(mode);
        let Some((values, gateway)) = guard.zip(net.activities[flow].parent) else { return true };
        let first = net.activities.ids().find(|&other| net.activities[other].parent == Some(gateway));
        (Some(flow) == first) == arbitrary(seed, (gateway, values))
    };
    let secrets = Vec::from_iter(net.colours.ids().filter(|&id| net.colours[id].label == Some(Level::High)));
    let sees = |mode| net.clearance_of(mode) == Some(Level::Low);
    World { net, graph, seed, allows: &allows, sees: &sees }.hides(&secrets, &|_| false)
}

#[test]
fn after_a_pass_without_timing_observers_see_nothing_of_the_secret() {
    let (mut gained, mut leaks) = (0, 0);
    for seed in 0..200 {
        let untimed = random_process(seed, false, "timing = 'unobservable'");
        let graph = Graph::explore_up_to(&untimed.net, Classification::Static, &Budget::default(), 200);
        let Some(graph) = graph.ok().filter(Graph::is_complete) else { continue };
        let is_constant = (0..6).all(|round| view_is_constant(&untimed.net, &graph, 6 * seed + round));
        let (passes, passes_anyway) = (holds(&untimed), holds(&random_process(seed, false, "")));
        assert!((is_constant || !passes) && (passes || !passes_anyway), "seed {seed}");
        gained += usize::from(passes && !passes_anyway);
        leaks += usize::from(!is_constant);
    }
    println!("{gained} passes by timing alone, {leaks} leaks");
    assert!(gained > 15 && leaks > 20, "{gained} passes, {leaks} leaks");
}
