//! The nodes by which a scope is entered, with a warning for those that nothing leads to.

use super::files::{Files, refuse};
use super::model::{Event, Kind, Model, Node, NodeId, ScopeId};
use crate::error::Result;
use crate::net::NoteKind;
use rustc_hash::FxHashSet;

pub(super) fn settle(files: &Files, model: &mut Model, scope: ScopeId) -> Result<()> {
    let unreached = |&n: &NodeId| {
        let node = &model.nodes[n];
        node.incoming.is_empty() && !node.compensates && !matches!(node.kind, Kind::Boundary | Kind::Handler)
    };
    let sources: Vec<NodeId> = model.scopes[scope].nodes.iter().copied().filter(unreached).collect();
    let those = |test: fn(&Node) -> bool| sources.iter().copied().filter(|&n| test(&model.nodes[n])).collect();
    let mut starts: Vec<NodeId> = those(|node| node.kind == Kind::Start || node.instantiates);
    let plain: Vec<NodeId> = those(|node| node.kind == Kind::Start && node.events.is_empty());
    let owner = model.scopes[scope].owner;
    let is_called = owner.is_some() && &*model.scopes[scope].xml.name == "process";
    if let Some(handler) = owner.filter(|&owner| model.nodes[owner].kind == Kind::Handler) {
        // The copies of a handler stand next to each other, and each takes the next start event.
        let is_copy = |&other: &NodeId| std::ptr::eq(model.nodes[other].xml, model.nodes[handler].xml);
        let beside = |&other: &NodeId| model.nodes[other].scope == model.nodes[handler].scope;
        let earlier = (0..handler).rev().take_while(|other| is_copy(other) && beside(other)).count();
        let Some(&start) = starts.iter().filter(|&&start| model.nodes[start].kind == Kind::Start).nth(earlier) else {
            return Err(refuse(model.nodes[handler].xml, "is an event subprocess without a start event"));
        };
        starts = vec![start];
        model.nodes[handler].compensates = model.nodes[start].has(Event::Compensate);
        model.nodes[handler].interrupts = model.nodes[start].interrupts && !model.nodes[handler].compensates;
        let host = model.scopes[model.nodes[handler].scope].owner;
        if let Some(host) = host.filter(|_| model.nodes[handler].compensates) {
            model.nodes[host].undone_by.get_or_insert(handler);
        }
    } else if is_called && !plain.is_empty() {
        starts = plain;
    } else if starts.is_empty() {
        starts = those(|node| !node.has(Event::Link));
    }
    let entered: FxHashSet<NodeId> = starts.iter().copied().collect();
    let is_ad_hoc = model.scopes[scope].xml.attribute("adHoc") == Some("true");
    for node in sources {
        if entered.contains(&node) || model.nodes[node].kind == Kind::Start {
            continue;
        }
        if is_ad_hoc && !model.nodes[node].has(Event::Link) {
            let clause = "can be started at will in jBPM's ad-hoc process: it runs once, at any time";
            model.note(node, NoteKind::Bound, "runs", clause);
            starts.push(node);
        } else {
            model.note(node, NoteKind::Warning, "unconnected", "has no incoming flow, so it never runs");
        }
    }
    if starts.is_empty() {
        let element = files.element(model.scopes[scope].xml);
        let text = format!("'{}' has no node to start with, so nothing in it runs", element.display());
        model.net.note(NoteKind::Warning, "unconnected", &element.origin, text);
    }
    starts.sort_unstable();
    model.scopes[scope].starts = starts;
    Ok(())
}
