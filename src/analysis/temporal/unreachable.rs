//! What BPEL's translation leaves out because it can never come about. A formula may still ask about it.

use crate::error::Origin;
use crate::formats::bpel;
use crate::names::Pattern;
use crate::net::{ActivityId, Net, Phase, PlaceKind};

/// Whether `activity` is BPEL's, and neither it nor any within it has a step that runs it.
pub(super) fn is_dead(net: &Net, activity: ActivityId) -> bool {
    let around = |id| std::iter::successors(Some(id), |&id: &ActivityId| net.activities[id].parent);
    let runs = |id: ActivityId| {
        net.activities[id]
            .modes
            .iter()
            .any(|&mode| !matches!(net.transition_of(mode).phase, Phase::Skip | Phase::Abort))
    };
    !["link", "pool"].contains(&net.activities[activity].kind)
        && !runs(activity)
        && bpel::processes(net) > 0
        && !net.activities.ids().any(|id| runs(id) && around(id).any(|outer| outer == activity))
}

/// A warning, if `name` is that of a process's end. It lists the ends that the net has, since a
/// fault's name may be misspelt, or `P.faulted` be meant for every fault.
pub(super) fn end(net: &Net, name: &str) -> Option<String> {
    let pattern = Pattern::new(name, Origin::default());
    let named_fault = name.split_once(".faulted.").map(|(_, fault)| format!("faulted.{fault}"));
    let outcomes = ["completed", "exited", "faulted"].into_iter().chain(named_fault.as_deref());
    let mut ends = net
        .subjects
        .iter()
        .take(bpel::processes(net))
        .flat_map(|process| outcomes.clone().map(|outcome| format!("{}.{outcome}", process.element.id)));
    ends.any(|end| pattern.matches(&end, "")).then(|| {
        let others = net.places.iter().filter(|place| place.kind == PlaceKind::End);
        let others: Vec<&str> = others.map(|place| place.element.id.as_str()).collect();
        let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
        format!("the end '{name}' is never reached; the net's ends are: {others}")
    })
}
