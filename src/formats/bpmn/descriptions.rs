//! Words for the elements that have no name, by their named neighbours.

use super::files::filled;
use super::model::{Channel, ChannelId, Kind, Model, NodeId, ScopeId};
use crate::names::collapse;
use crate::net::{Element, SubjectId};
use rustc_hash::FxHashMap;

/// A name further away than this says little.
const NEAR: usize = 3;

/// An id without a digit was typed by someone, and serves as a name.
fn describe(element: &mut Element, description: Option<String>) {
    let is_made_up = element.name.is_empty() && element.id.contains(|c: char| c.is_ascii_digit());
    element.description = description.filter(|_| is_made_up).map(Into::into);
}

fn name<'m>(model: &'m Model, node: NodeId) -> Option<&'m str> {
    Some(model.element(node).name.as_str()).filter(|name| !name.is_empty())
}

/// "endEvent" is an "end event".
fn kind(model: &Model, node: NodeId) -> String {
    let letters = model.nodes[node].xml.name.trim_start_matches("intermediate").chars();
    let spaced = letters.flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
    spaced.collect::<String>().trim().to_ascii_lowercase().replace("sub process", "subprocess")
}

fn of_node(model: &Model, id: NodeId) -> Option<String> {
    let node = &model.nodes[id];
    if node.kind == Kind::Handler {
        return Some(format!("event subprocess for {}", collapse(filled(node.xml.child("startEvent")?, "name")?)));
    }
    let near = |step: &dyn Fn(NodeId) -> Option<NodeId>| {
        std::iter::successors(step(id), |&other| step(other)).take(NEAR).find_map(|other| name(model, other))
    };
    let earlier = if node.attached_to.is_some() { "of" } else { "after" };
    let (side, other) = (near(&|node| model.predecessors(node).next()).map(|other| (earlier, other)))
        .or_else(|| Some(("before", near(&|node| model.successors(node).next())?)))?;
    Some(format!("{} {side} {other}", kind(model, id)))
}

pub(super) fn of_scope(model: &mut Model, scope: ScopeId) {
    for id in model.scopes[scope].nodes.clone() {
        let description = if name(model, id).is_none() { of_node(model, id) } else { None };
        describe(&mut model.net.activities[model.nodes[id].activity].element, description);
    }
    let flows = model.scopes[scope].flows.clone();
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for &id in &flows {
        let (source, target) = (model.element(model.flows[id].source), model.element(model.flows[id].target));
        let description = match (source.name.as_str(), target.name.as_str()) {
            ("", "") => target.description.as_ref().map(|target| format!("flow to {target}")),
            (source, "") => Some(format!("flow from {source}")),
            (_, target) => Some(format!("flow to {target}")),
        };
        describe(&mut model.flows[id].element, description);
        *uses.entry(model.flows[id].element.described().to_owned()).or_default() += 1;
    }
    // Flows that would be called the same, as those into one join are, go by both their ends.
    for id in flows {
        let flow = &model.flows[id];
        if uses[flow.element.described()] > 1 && flow.element.name.is_empty() {
            let [source, target] = [flow.source, flow.target].map(|node| model.element(node).described());
            model.flows[id].element.description = Some(format!("flow from {source} to {target}").into());
        }
    }
}

pub(super) fn of_lane(model: &mut Model, lane: SubjectId) {
    let subjects = &mut model.net.subjects;
    let description = subjects[lane].parent.map(|pool| format!("lane of {}", subjects[pool].element.described()));
    describe(&mut subjects[lane].element, description);
}

pub(super) fn of_message(model: &mut Model, channel: ChannelId, senders: &[NodeId], receivers: &[NodeId]) {
    let first = |nodes: &[NodeId], side| Some(format!("message {side} {}", name(model, *nodes.first()?)?));
    let description = first(senders, "from").or_else(|| first(receivers, "to")).or_else(|| {
        let Channel { from, to, .. } = model.channels[channel];
        let [from, to] = [from?, to?].map(|pool| model.net.subjects[pool.subject].element.described());
        Some(format!("message from {from} to {to}"))
    });
    describe(&mut model.net.colours[model.channels[channel].colour].element, description);
}
