//! What a scope's graph says about the order of its nodes, without visiting any state.

use super::model::{FlowId, Kind, Model, NodeId, ScopeId};
use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many flows in one scope, all are taken to be concurrent: the relation is quadratic.
const MOST_RELATED_FLOWS: usize = 20_000;

/// The graph of a scope, whose nodes have consecutive ids. The last vertex leads to its starts.
struct Graph {
    arcs: DiGraph<(), ()>,
    first: NodeId,
    entry: NodeIndex,
}

impl Graph {
    fn new(model: &Model, scope: ScopeId) -> Self {
        let scope = &model.scopes[scope];
        let mut arcs = DiGraph::new();
        let vertices: Vec<_> = scope.nodes.iter().map(|_| arcs.add_node(())).collect();
        let (first, entry) = (scope.nodes[0], arcs.add_node(()));
        arcs.extend_with_edges(scope.starts.iter().map(|start| (entry, vertices[start - first])));
        for &node in &scope.nodes {
            arcs.extend_with_edges(model.successors(node).map(|next| (vertices[node - first], vertices[next - first])));
        }
        Self { arcs, first, entry }
    }

    fn node(&self, vertex: NodeIndex) -> Option<NodeId> {
        (vertex != self.entry).then(|| self.first + vertex.index())
    }
}

/// The nodes that the starts lead to, each after those that follow it.
pub(super) fn last_first(model: &Model, scope: ScopeId) -> Vec<NodeId> {
    let graph = Graph::new(model, scope);
    DfsPostOrder::new(&graph.arcs, graph.entry).iter(&graph.arcs).filter_map(|vertex| graph.node(vertex)).collect()
}

pub(super) fn on_cycles(model: &Model, scope: ScopeId) -> FxHashSet<NodeId> {
    let graph = Graph::new(model, scope);
    let is_cycle = |part: &Vec<NodeIndex>| part.len() > 1 || graph.arcs.contains_edge(part[0], part[0]);
    kosaraju_scc(&graph.arcs).into_iter().filter(is_cycle).flatten().filter_map(|vertex| graph.node(vertex)).collect()
}

/// `from` and all that `next` leads to from there, in the order found.
pub(super) fn closure<I: IntoIterator<Item = NodeId>>(
    from: impl IntoIterator<Item = NodeId>,
    next: impl Fn(NodeId) -> I,
) -> Vec<NodeId> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<NodeId> = from.into_iter().filter(|&node| seen.insert(node)).collect();
    let mut done = 0;
    while let Some(&node) = found.get(done) {
        found.extend(next(node).into_iter().filter(|&node| seen.insert(node)));
        done += 1;
    }
    found
}

/// Whether sequence flows lead from `earlier`, or from something around it, to `later` or something around that.
pub(super) fn leads_to(model: &Model, earlier: NodeId, later: NodeId) -> bool {
    let after = closure(model.outwards(earlier).flat_map(|node| model.successors(node)), |node| model.successors(node));
    model.outwards(later).any(|node| after.contains(&node))
}

/// The nodes from which a token can get to `flow` without passing the flow's target.
pub(super) fn leading_to(model: &Model, flow: FlowId) -> Vec<NodeId> {
    let is_other = |&node: &NodeId| node != model.flows[flow].target;
    closure(Some(model.flows[flow].source).filter(is_other), |node| model.predecessors(node).filter(is_other))
}

/// The sets of flows that one firing of `node` can mark together.
pub(super) fn forks(model: &Model, node: NodeId) -> Vec<Vec<FlowId>> {
    if matches!(model.nodes[node].kind, Kind::Exclusive | Kind::EventBased) {
        return Vec::new();
    }
    let split = model.split(node);
    let with = |others: &[FlowId]| [split.always.as_slice(), others].concat();
    let mut forks = vec![with(&split.optional), with(split.default.as_slice())];
    forks.dedup();
    forks.retain(|flows| flows.len() > 1);
    forks
}

/// Which flows of a scope can hold tokens at the same time, by the rules of Kovalyov and Esparza.
/// It errs only towards yes. Each start counts as having a flow into it.
pub(super) struct Concurrency<'m, 'a> {
    model: &'m Model<'a>,
    scope: ScopeId,
    /// `None` if there are too many flows to tell.
    related: Option<Vec<FixedBitSet>>,
}

impl<'m, 'a> Concurrency<'m, 'a> {
    /// `None` if the scope has one token at a time. `together` are the starts that all get one.
    pub(super) fn of(model: &'m Model<'a>, scope: ScopeId, together: &[NodeId]) -> Option<Self> {
        let mut this = Self { model, scope, related: None };
        let positions = |flows: &[FlowId]| flows.iter().map(|&flow| model.flows[flow].position).collect::<Vec<_>>();
        let mut groups = vec![together.iter().flat_map(|&start| this.inputs(start)).collect::<Vec<_>>()];
        for &id in &model.scopes[scope].nodes {
            let node = &model.nodes[id];
            groups.extend(forks(model, id).iter().map(|flows| positions(flows)));
            if node.kind == Kind::Boundary && !node.interrupts && !node.compensates {
                for input in this.inputs(id) {
                    groups.push([vec![input], positions(&node.outgoing)].concat());
                }
            }
        }
        groups.retain(|group| group.len() > 1);
        if groups.is_empty() {
            return None;
        }
        if model.scopes[scope].flows.len() <= MOST_RELATED_FLOWS {
            this.related = Some(this.spread(&groups));
        }
        Some(this)
    }

    /// The flows on which a token waits for `node`, or for the activity that it is attached to.
    fn inputs(&self, node: NodeId) -> Vec<usize> {
        let (model, scope) = (self.model, &self.model.scopes[self.scope]);
        let node = model.nodes[node].attached_to.unwrap_or(node);
        let start = scope.starts.binary_search(&node).ok().map(|at| scope.flows.len() + at);
        model.nodes[node].incoming.iter().map(|&flow| model.flows[flow].position).chain(start).collect()
    }

    fn spread(&self, groups: &[Vec<usize>]) -> Vec<FixedBitSet> {
        let (model, scope) = (self.model, &self.model.scopes[self.scope]);
        let targets = scope.flows.iter().map(|&flow| model.flows[flow].target).chain(scope.starts.iter().copied());
        let targets: Vec<NodeId> = targets.collect();
        let mut related = vec![FixedBitSet::with_capacity(targets.len()); targets.len()];
        let mut open = Vec::new();
        let position = |&flow: &FlowId| model.flows[flow].position;
        let mut behind = FxHashMap::default();
        for group in groups {
            for (at, &one) in group.iter().enumerate() {
                open.extend(group[..at].iter().map(|&other| (one, other)));
                while let Some((one, other)) = open.pop() {
                    if related[one].put(other) {
                        continue;
                    }
                    related[other].insert(one);
                    for (stays, moves) in [(one, other), (other, one)] {
                        let node = &model.nodes[targets[moves]];
                        let passes = match node.kind {
                            _ if !node.joins() => true,
                            Kind::Parallel => node.incoming.iter().all(|flow| related[stays][position(flow)]),
                            // An inclusive join waits for a token that can reach only other inputs.
                            _ => {
                                let join = targets[moves];
                                let inputs = behind.entry(join).or_insert_with(|| self.behind(join, targets.len()));
                                let reaches = |(_, before): &(usize, FixedBitSet)| before[stays];
                                inputs.iter().any(|input| input.0 == moves && reaches(input))
                                    || !inputs.iter().any(reaches)
                            }
                        };
                        if passes {
                            let exits = node.boundaries.iter().flat_map(|&event| &model.nodes[event].outgoing);
                            open.extend(node.outgoing.iter().chain(exits).map(|flow| (stays, position(flow))));
                        }
                    }
                }
            }
        }
        related
    }

    /// Each input of `join`, with the flows that lead to it without passing the join.
    fn behind(&self, join: NodeId, flows: usize) -> Vec<(usize, FixedBitSet)> {
        let of = |&input: &FlowId| {
            let input_at = self.model.flows[input].position;
            let mut before = FixedBitSet::with_capacity(flows);
            before
                .extend(leading_to(self.model, input).into_iter().flat_map(|node| self.inputs(node)).chain([input_at]));
            (input_at, before)
        };
        self.model.nodes[join].incoming.iter().map(of).collect()
    }

    /// Whether no other token is in the scope while one waits for `node`.
    pub(super) fn is_alone(&self, node: NodeId) -> bool {
        self.related
            .as_ref()
            .is_some_and(|related| self.inputs(node).into_iter().all(|input| related[input].is_clear()))
    }

    /// Whether one node can run while a token waits for the other.
    pub(super) fn overlap(&self, one: NodeId, other: NodeId) -> bool {
        let Some(related) = &self.related else { return true };
        let others = self.inputs(other);
        self.inputs(one).into_iter().any(|input| others.iter().any(|&other| related[input][other]))
    }

    /// Whether no flow ever holds two tokens.
    pub(super) fn is_safe(&self) -> bool {
        self.related.as_ref().is_some_and(|related| related.iter().enumerate().all(|(flow, with)| !with[flow]))
    }
}
