//! Where an abstract process or an extension is silent, the flow is assumed and the assumption is listed.

use super::guess::{Guess, Reason};
use super::model::{Access, DatumId, Decision, Kind, Model, Node};
use super::partners::Partners;
use crate::net::premises::Use;
use crate::net::{Element, NoteKind};

/// A basic activity may read and write the variables that an engine's additions to it name, such as a header's.
pub(super) fn attach(model: &mut Model) {
    for activity in &mut model.activities {
        let data = std::mem::take(&mut activity.attached);
        if activity.is_structured() {
            activity.guesses.extend(Guess::new(Reason::Attachment, Use::Guard, data));
        } else if !data.is_empty() {
            if activity.steps.is_empty() {
                activity.steps.push(Access::default());
            }
            let guesses = [Use::Read, Use::Write].map(|how| Guess::new(Reason::Mention, how, data.iter().copied()));
            activity.steps[0].guesses.extend(guesses.into_iter().flatten());
        }
    }
}

pub(super) fn add(model: &mut Model, partners: &Partners) {
    for node in 0..model.activities.len() {
        if model.activities[node].steps.iter().any(|step| step.opaque) {
            assume_reads(model, partners, node);
        }
        list_mentions(model, node);
    }
    for node in 0..model.activities.len() {
        let activity = &model.activities[node];
        let Some(decision) =
            activity.decision.clone().filter(|_| !matches!(activity.kind, Kind::Pick | Kind::Receive(_)))
        else {
            continue;
        };
        let mut before = Vec::new();
        if decision.opaque {
            just_before(model, node, &mut before);
            if activity.is_loop() {
                last_in(model, node, &mut before);
            }
        }
        let element = activity.element.clone();
        model.activities[node].decision = Some(assume_guard(model, partners, decision, &before, element));
    }
    for index in 0..model.links.len() {
        let Some(decision) = model.links[index].condition.clone() else { continue };
        let mut before = Vec::new();
        if decision.opaque && last_in(model, model.links[index].sources[0], &mut before) {
            just_before(model, model.links[index].sources[0], &mut before);
        }
        let element = model.links[index].element.clone();
        model.links[index].condition = Some(assume_guard(model, partners, decision, &before, element));
    }
}

fn listed(model: &Model, data: &mut Vec<DatumId>) -> String {
    data.sort_unstable();
    data.dedup();
    data.iter().map(|&id| format!("'{}'", model.data[id].element.id)).collect::<Vec<_>>().join(", ")
}

fn list_mentions(model: &mut Model, node: Node) {
    let activity = &model.activities[node];
    let links = activity.sources.iter().flat_map(|&link| &model.links[link].condition);
    let decided = activity.decision.iter().chain(links).flat_map(|decision| &decision.guesses);
    let guesses = activity.steps.iter().flat_map(|step| &step.guesses).chain(decided).chain(&activity.guesses);
    let Element { id, origin, .. } = activity.element.clone();
    let of = |reason| guesses.clone().filter(|guess| guess.reason == reason).flat_map(|g| g.data.clone()).collect();
    let (mut named, mut awaited): (Vec<_>, Vec<_>) = (of(Reason::Mention), of(Reason::PartnerChoice));
    if !named.is_empty() {
        let text =
            format!("the code of '{id}' holds the names {}, so it is taken to use them", listed(model, &mut named));
        model.note(NoteKind::Assumption, "mentioned", origin.clone(), text);
    }
    if !awaited.is_empty() {
        let messages = listed(model, &mut awaited);
        let text = format!("'{id}' is taken to decide on all that was sent to the senders of {messages}");
        model.note(NoteKind::Assumption, "assumed-guard", origin, text);
    }
}

/// What does not say what it reads, reads every message that its process can have received before it.
fn assume_reads(model: &mut Model, partners: &Partners, node: Node) {
    let root = model.processes[model.activities[node].process];
    let earlier =
        model.within(root).filter(|other| partners.of.contains_key(other) && may_precede(model, *other, node));
    let mut messages: Vec<DatumId> = earlier.flat_map(|other| partners.received(model, other)).collect();
    if messages.is_empty() {
        return;
    }
    let Element { id, origin, .. } = &model.activities[node].element;
    let text = format!("'{id}' does not say what it reads, so it is taken to read {}", listed(model, &mut messages));
    model.note(NoteKind::Assumption, "assumed-read", origin.clone(), text);
    for step in model.activities[node].steps.iter_mut().filter(|step| step.opaque) {
        step.guesses.extend(Guess::new(Reason::Opaque, Use::Read, messages.iter().copied()));
    }
}

pub(super) fn may_precede(model: &Model, earlier: Node, node: Node) -> bool {
    let common = model.ancestors(node).find(|&(parent, _)| model.within(parent).contains(&earlier));
    let Some((parent, child)) = common.filter(|_| earlier != node) else { return model.activities[node].repeated };
    model.activities[parent].repeated
        || match model.activities[parent].kind {
            Kind::Sequence => earlier < node,
            Kind::If { .. } => false,
            Kind::Pick => earlier + 1 == child,
            _ => true,
        }
}

fn assume_guard(
    model: &mut Model,
    partners: &Partners,
    mut decision: Decision,
    before: &[Node],
    of: Element,
) -> Decision {
    let mut touched = Vec::new();
    for &node in before {
        let activity = &model.activities[node];
        touched.extend(activity.reads().chain(activity.writes()).chain(partners.received(model, node)));
    }
    if !touched.is_empty() {
        let data = listed(model, &mut touched);
        decision.guesses.extend(Guess::new(Reason::Opaque, Use::Guard, touched));
        let text = format!("the condition of '{}' is opaque, so it is taken to depend on {data}", of.id);
        model.note(NoteKind::Assumption, "assumed-guard", of.origin, text);
    } else if decision.guard.is_empty() {
        model.note(NoteKind::Assumption, "empty-guard", of.origin, format!("'{}' decides on no data", of.id));
    }
    decision
}

/// Adds the basic activities with which `node` can end. Gives whether it can end without any.
fn last_in(model: &Model, node: Node, found: &mut Vec<Node>) -> bool {
    let activity = &model.activities[node];
    if !activity.is_structured() {
        found.push(node);
        return false;
    }
    let children: Vec<Node> = model.children(node).collect();
    if matches!(activity.kind, Kind::Sequence) {
        return children.iter().rev().all(|&child| last_in(model, child, found));
    }
    children.iter().fold(activity.is_passable(), |passable, &child| last_in(model, child, found) | passable)
}

/// Adds the basic activities that can be the last to run before `node` starts.
fn just_before(model: &Model, node: Node, found: &mut Vec<Node>) {
    for (parent, child) in model.ancestors(node) {
        for &link in &model.activities[child].targets {
            last_in(model, model.links[link].sources[0], found);
        }
        match &model.activities[parent].kind {
            Kind::Sequence => {
                let earlier: Vec<Node> = model.children(parent).take_while(|&sibling| sibling < child).collect();
                if !earlier.iter().rev().all(|&sibling| last_in(model, sibling, found)) {
                    return;
                }
            }
            Kind::Pick => return found.push(child - 1),
            Kind::Scope(scope) if scope.has_handler(child) => return found.extend(model.within(scope.body)),
            Kind::Scope(scope) if scope.body != child => return found.push(child - 1),
            _ if model.activities[parent].is_loop() => _ = last_in(model, child, found),
            _ => {}
        }
    }
}
