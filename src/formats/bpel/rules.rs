//! The standard's static rules that need the whole process: links, and where handlers' activities
//! may stand. The reader checks the rules about single names.

use super::model::{Kind, Link, Model, Node};
use crate::error::{Error, Origin, Result};
use crate::names;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Display;

/// The error for breaking the standard's rule of this number.
pub(super) fn broken(origin: &Origin, rule: u32, cause: impl Display) -> Error {
    origin.error(format!("{cause} (WS-BPEL 2.0, rule SA{rule:05})"))
}

pub(super) fn check(model: &Model) -> Result<Order> {
    model.links.iter().try_for_each(|link| boundaries(model, link))?;
    let mut joined = FxHashMap::default();
    for link in &model.links {
        let Link { element, sources, targets, .. } = link;
        for (ends, end) in [(sources, "source"), (targets, "target")] {
            if ends.len() != 1 {
                let cause = format!("the link '{}' has {} {end}s; it needs exactly one", element.name, ends.len());
                return Err(broken(&element.origin, 66, cause));
            }
        }
        if let Some(twin) = joined.insert((sources[0], targets[0]), &element.name) {
            let cause = format!("the links '{twin}' and '{}' join the same two activities", element.name);
            return Err(broken(&element.origin, 67, cause));
        }
    }
    let order = Order::of(model);
    let ends = |link: &Link| Some((end(link.sources[0]), start(link.targets[0])));
    refuse_cycle(model, &order.0, ends, 72, "is part of a control cycle, so its target waits for itself")?;
    peer_scopes(model)?;
    (0..model.activities.len()).try_for_each(|node| placement(model, node))?;
    Ok(order)
}

fn boundaries(model: &Model, link: &Link) -> Result<()> {
    let name = &link.element.name;
    for (&node, others) in
        link.sources.iter().map(|s| (s, &link.targets)).chain(link.targets.iter().map(|t| (t, &link.sources)))
    {
        let origin = &model.activities[node].element.origin;
        for (parent, child) in model.ancestors(node).take_while(|&(parent, _)| parent != link.flow) {
            let scope = model.activities[parent].scope();
            let closed = match scope {
                Some(scope) if scope.compensation == Some(child) => Some("compensationHandler"),
                Some(_) => model.repeats(parent, child).then_some("eventHandlers"),
                None => model.repeats(parent, child).then_some(model.activities[parent].tag),
            };
            if let Some(tag) = closed {
                return Err(broken(origin, 70, format!("the link '{name}' crosses the boundary of <{tag}>")));
            }
            let crosses = others.iter().any(|other| !model.within(child).contains(other));
            if crosses && scope.is_some_and(|scope| scope.has_handler(child)) {
                let cause = if link.targets.contains(&node) {
                    "enters a fault or termination handler"
                } else if others.iter().any(|other| model.within(parent).contains(other)) {
                    "leads from a handler back into its own scope"
                } else {
                    continue;
                };
                return Err(broken(origin, 71, format!("the link '{name}' {cause}")));
            }
        }
    }
    Ok(())
}

/// Refuses the first link whose edge, as `ends` gives it, lies on a cycle of `graph`.
fn refuse_cycle(
    model: &Model,
    graph: &DiGraph<(), ()>,
    ends: impl Fn(&Link) -> Option<(NodeIndex, NodeIndex)>,
    rule: u32,
    cause: &str,
) -> Result<()> {
    let mut component = vec![0; graph.node_count()];
    for (number, members) in kosaraju_scc(graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| component[member.index()] = number);
    }
    let cyclic = |link: &&Link| ends(link).is_some_and(|(from, to)| component[from.index()] == component[to.index()]);
    match model.links.iter().find(cyclic) {
        Some(link) => Err(broken(&link.element.origin, rule, format!("the link '{}' {cause}", link.element.name))),
        None => Ok(()),
    }
}

/// Scopes that wait for each other have no order in which to be compensated.
fn peer_scopes(model: &Model) -> Result<()> {
    let outermost = |node: Node, other: Node| {
        let around = model.ancestors(node).map(|(parent, _)| parent);
        let apart = std::iter::once(node).chain(around).take_while(|&outer| !model.within(outer).contains(&other));
        apart.filter(|&outer| model.activities[outer].scope().is_some()).last().map(NodeIndex::new)
    };
    let ends =
        |link: &Link| outermost(link.sources[0], link.targets[0]).zip(outermost(link.targets[0], link.sources[0]));
    let graph = DiGraph::from_edges(model.links.iter().filter_map(ends));
    refuse_cycle(model, &graph, ends, 82, "makes two peer scopes depend on each other")
}

fn placement(model: &Model, node: Node) -> Result<()> {
    let activity = &model.activities[node];
    let origin = &activity.element.origin;
    let scopes =
        || model.ancestors(node).filter_map(|(parent, child)| Some((parent, model.activities[parent].scope()?, child)));
    match &activity.kind {
        Kind::Rethrow if !scopes().any(|(_, scope, child)| scope.catches.iter().any(|catch| catch.body == child)) => {
            Err(broken(origin, 6, "<rethrow> stands outside any fault handler"))
        }
        Kind::Compensate(target) => {
            let Some((owner, ..)) = scopes().find(|(_, scope, child)| scope.has_handler(*child)) else {
                let cause = format!("<{}> stands outside any fault, compensation or termination handler", activity.tag);
                return Err(broken(origin, if activity.tag == "compensate" { 8 } else { 7 }, cause));
            };
            let enclosed = |&inner: &Node| {
                let mut around = model.ancestors(inner).map(|(parent, _)| parent);
                around.find(|&parent| model.activities[parent].scope().is_some()) == Some(owner)
            };
            let Some(target) = target else { return Ok(()) };
            let inner = || model.within(owner).filter(enclosed).map(|inner| &model.activities[inner]);
            let known = || inner().filter_map(|inner| Some(inner.scope()?.name.as_str()));
            match known().filter(|name| name == target).count() {
                1 => Ok(()),
                0 if inner().any(|inner| inner.element.name == *target) => {
                    Err(broken(origin, 78, format!("'{target}' is neither a scope nor an <invoke> with a handler")))
                }
                0 => Err(broken(origin, 77, names::unknown("immediately enclosed scope", target, known()))),
                _ => Err(broken(origin, 92, format!("several immediately enclosed scopes are called '{target}'"))),
            }
        }
        Kind::Scope(scope) if scope.isolated && scopes().any(|(_, outer, _)| outer.isolated) => {
            Err(broken(origin, 91, "an isolated scope stands within another"))
        }
        _ => Ok(()),
    }
}

/// Which starts and ends of activities must come before which, within one round of any loop.
pub(super) struct Order(DiGraph<(), ()>);

fn start(node: Node) -> NodeIndex {
    NodeIndex::new(2 * node)
}

fn end(node: Node) -> NodeIndex {
    NodeIndex::new(2 * node + 1)
}

impl Order {
    fn of(model: &Model) -> Self {
        let mut edges = Vec::new();
        for (node, activity) in model.activities.iter().enumerate() {
            edges.push((start(node), end(node)));
            edges.extend(activity.parent.iter().flat_map(|&p| [(start(p), start(node)), (end(node), end(p))]));
            match &activity.kind {
                Kind::Sequence => {
                    let pairs = model.children(node).zip(model.children(node).skip(1));
                    edges.extend(pairs.map(|(earlier, later)| (end(earlier), start(later))));
                }
                Kind::Scope(scope) => {
                    edges.extend(scope.exceptional().map(|handler| (end(scope.body), start(handler))))
                }
                _ => {}
            }
        }
        edges.extend(model.links.iter().map(|link| (end(link.sources[0]), start(link.targets[0]))));
        Self(DiGraph::from_edges(edges))
    }

    /// The activities that start only after `node` has ended.
    pub(super) fn after(&self, node: Node) -> FxHashSet<Node> {
        let reached = Dfs::new(&self.0, end(node)).iter(&self.0).map(NodeIndex::index);
        reached.filter(|index| index % 2 == 0).map(|index| index / 2).collect()
    }
}
