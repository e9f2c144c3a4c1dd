//! How a process with several start events falls into instances, and how many paths an instance has.

use super::model::{Data, Event, Kind, Model, Node, NodeId, ScopeId};
use super::order::{self, Concurrency, closure};
use rustc_hash::FxHashSet;

/// How often a handler or a loop runs where nothing else would keep the net finite. Twice shows
/// what one run leaves behind for the next.
pub(super) const RUNS: u32 = 2;

/// The most runs that a loop's or a timer's own number may ask for. Above it, the bound is as if it had none.
pub(super) const MOST_STATED_RUNS: u32 = 16;

/// How often a timer fires, if it says: once for a date or a duration, three times for the cycle `R3/PT1H`.
pub(super) fn firings(node: &Node) -> Option<u32> {
    let &[(Event::Timer, timer)] = node.events.as_slice() else { return None };
    let text = |name| timer.child(name).map(|time| time.text()).filter(|text| !text.is_empty());
    let Some(cycle) = text("timeCycle") else { return text("timeDate").or(text("timeDuration")).map(|_| 1) };
    // Camunda 8 writes a constant as the expression `="R3/PT1H"`.
    let (count, _) = cycle.trim_start_matches(['=', '"', ' ']).strip_prefix(['R', 'r'])?.split_once('/')?;
    count.parse().ok().filter(|count| (1..=MOST_STATED_RUNS).contains(count))
}

/// The part of a process that one instance can visit.
pub(super) struct Instance {
    pub(super) nodes: Vec<NodeId>,
    pub(super) starts: Vec<NodeId>,
    /// All of its starts fire. Otherwise each begins an instance by itself.
    pub(super) together: bool,
}

/// Parts that no flow connects are instances of their own, since each trigger starts a new one.
/// Those that simply start, with no trigger, are one instance: a terminate event in one ends all.
pub(super) fn of(model: &Model, root: ScopeId) -> Vec<Instance> {
    let scope = &model.scopes[root];
    let mut instances = Vec::new();
    let mut plain = Instance { nodes: Vec::new(), starts: Vec::new(), together: false };
    let mut seen = FxHashSet::default();
    for &node in &scope.nodes {
        if seen.contains(&node) || model.nodes[node].compensates {
            continue;
        }
        let mut nodes = closure([node], |n| model.successors(n).chain(model.predecessors(n)));
        nodes.sort_unstable();
        seen.extend(nodes.iter().copied());
        let starts: Vec<NodeId> = nodes.iter().copied().filter(|n| scope.starts.binary_search(n).is_ok()).collect();
        let is_implicit = |&start: &NodeId| model.nodes[start].kind != Kind::Start && !model.nodes[start].instantiates;
        let is_plain = |&start: &NodeId| {
            let node = &model.nodes[start];
            node.events.is_empty() && node.receives.is_empty() && !node.instantiates
        };
        if starts.iter().all(is_implicit) || (starts.len() == 1 && is_plain(&starts[0])) {
            plain.nodes.extend(nodes);
            plain.starts.extend(starts);
        } else if must_part(model, &nodes, &starts) {
            let alone = |start| Instance { nodes: nodes.clone(), starts: vec![start], together: false };
            instances.extend(starts.into_iter().map(alone));
        } else {
            instances.push(Instance { together: need_each_other(model, &starts), nodes, starts });
        }
    }
    plain.together = plain.starts.len() > 1 || plain.starts.iter().any(|&start| model.nodes[start].kind != Kind::Start);
    match instances.first_mut() {
        Some(first) if plain.starts.is_empty() => first.nodes.extend(plain.nodes),
        _ => instances.insert(0, plain),
    }
    instances
}

/// The stores that `nodes` both write and read, so that one instance can tell the next.
pub(super) fn carried_over(model: &Model, nodes: &[NodeId]) -> Data {
    let accesses = || nodes.iter().flat_map(|&node| model.with_contents(node)).map(|node| &model.nodes[node].access);
    let written: Data = accesses().flat_map(|access| &access.writes).copied().collect();
    let read = accesses().flat_map(|access| access.reads.iter().chain(&access.guard)).copied();
    read.filter(|colour| written.contains(colour) && model.stores.contains(colour)).collect()
}

/// What outlives an instance and can tell the next one about it.
pub(super) struct Memory {
    /// The stores that something writes and something reads.
    stores: Data,
    /// Whether there is such a store, or a collapsed pool that both hears and speaks.
    exists: bool,
}

impl Memory {
    pub(super) fn of(model: &Model) -> Self {
        let accesses = || model.nodes.iter().map(|node| &node.access).chain(model.box_access.values());
        let written: Data = accesses().flat_map(|access| &access.writes).copied().collect();
        let read = accesses().flat_map(|access| access.reads.iter().chain(&access.guard)).copied();
        let stores: Data = read.filter(|colour| written.contains(colour) && model.stores.contains(colour)).collect();
        let hearing: FxHashSet<_> = model.channels.iter().filter_map(|channel| channel.to).collect();
        let answers = model.channels.iter().filter_map(|channel| channel.from).any(|pool| hearing.contains(&pool));
        Self { exists: answers || !stores.is_empty(), stores }
    }

    /// Whether `nodes` use it, or talk to others who may.
    pub(super) fn reaches(&self, model: &Model, nodes: &[NodeId]) -> bool {
        let uses = |id: NodeId| {
            let Node { access, sends, signals, .. } = &model.nodes[id];
            let talks = !sends.is_empty() || !signals.is_empty() || model.received(id).next().is_some();
            talks || [&access.reads, &access.writes, &access.guard].iter().any(|data| !data.is_disjoint(&self.stores))
        };
        self.exists && nodes.iter().flat_map(|&node| model.with_contents(node)).any(uses)
    }
}

/// Whether starts on one path each need an instance: as alternatives they would never meet in their
/// store. Not where two instances would share a partner's messages, or the record of what to undo.
fn must_part(model: &Model, nodes: &[NodeId], starts: &[NodeId]) -> bool {
    let is_triggered =
        |&start: &NodeId| model.nodes[start].kind == Kind::Start && model.received(start).next().is_some();
    let is_shared = |node: NodeId| {
        let node = &model.nodes[node];
        node.undone_by.is_some() || node.sends.iter().chain(&node.receives).any(|&c| model.channels[c].queues())
    };
    starts.len() > 1
        && starts.iter().any(is_triggered)
        && !need_each_other(model, starts)
        && !nodes.iter().flat_map(|&node| model.with_contents(node)).any(is_shared)
        && !carried_over(model, nodes).is_empty()
}

/// Whether a parallel gateway joins paths from different starts, so that no start gets past it alone.
pub(super) fn need_each_other(model: &Model, starts: &[NodeId]) -> bool {
    let passed = |starts: &[NodeId]| {
        let mut passed: FxHashSet<NodeId> = starts.iter().copied().collect();
        let mut open = starts.to_vec();
        while let Some(node) = open.pop() {
            for next in model.successors(node) {
                let waits =
                    model.nodes[next].kind == Kind::Parallel && !model.predecessors(next).all(|n| passed.contains(&n));
                if !waits && passed.insert(next) {
                    open.push(next);
                }
            }
        }
        passed
    };
    starts.len() > 1 && passed(starts).len() > starts.iter().flat_map(|&s| passed(&[s])).collect::<FxHashSet<_>>().len()
}

/// How many tokens one instance of a scope can hold.
#[derive(Clone, Copy)]
pub(super) struct Paths {
    pub(super) most: u32,
    /// Otherwise `most` is only a generous guess, and whatever counts paths makes it a bound.
    pub(super) proven: bool,
    /// When a path ends, no other is left.
    rejoin: bool,
}

impl Paths {
    /// Whether the first path to end finishes the scope, so that its tokens need not be counted.
    pub(super) fn end_as_one(self, cancellable: bool) -> bool {
        self.most == 1 || (self.rejoin && !cancellable)
    }
}

pub(super) fn paths(model: &Model, scope: ScopeId, together: &[NodeId]) -> Paths {
    let nodes = &model.scopes[scope].nodes;
    let widening = |&node: &NodeId| order::forks(model, node).iter().map(|flows| flows.len() - 1).max().unwrap_or(0);
    let forked = together.len().max(1) + nodes.iter().map(widening).sum::<usize>();
    let beside = |node: &&Node| matches!(node.kind, Kind::Boundary | Kind::Handler) && !node.interrupts;
    let beside: Vec<_> = nodes.iter().map(|&n| &model.nodes[n]).filter(beside).filter(|n| !n.compensates).collect();
    // An escalation that does not interrupt leaves a token for its catcher each time it is thrown.
    let escalates = |node: &&Node| {
        let start = node.body.map(|body| &model.nodes[model.scopes[body].starts[0]]);
        start.unwrap_or(node).has(Event::Escalation)
    };
    let relation = Concurrency::of(model, scope, together);
    let safe = relation.as_ref().is_none_or(Concurrency::is_safe);
    let most = forked + beside.len();
    if !safe || beside.iter().any(|node| node.kind == Kind::Boundary || escalates(node)) {
        let firings = beside.iter().filter_map(|node| firings(node)).fold(RUNS, u32::max);
        return Paths { most: firings * most as u32, proven: false, rejoin: false };
    }
    let forks_again = forked > 1 && order::on_cycles(model, scope).iter().any(|node| widening(node) > 0);
    let spare = if forks_again { model.scopes[scope].flows.len() } else { 0 };
    let mut ends = nodes.iter().filter(|&&node| model.nodes[node].outgoing.is_empty());
    let rejoin = beside.is_empty() && relation.is_none_or(|relation| ends.all(|&end| relation.is_alone(end)));
    Paths { most: (most + spare) as u32, proven: true, rejoin }
}

/// The nodes that can run more than once in one instance of their scope.
pub(super) struct Returns {
    pub(super) on_cycles: FxHashSet<NodeId>,
    /// Several tokens can be on their way to these.
    pub(super) crowded: FxHashSet<NodeId>,
}

pub(super) fn returns(model: &Model, scope: ScopeId) -> Returns {
    let together = match model.scopes[scope].owner {
        Some(_) => model.scopes[scope].starts.clone(),
        None => of(model, scope).into_iter().filter(|instance| instance.together).flat_map(|i| i.starts).collect(),
    };
    let relation = Concurrency::of(model, scope, &together);
    let is_crowded = |&node: &NodeId| relation.as_ref().is_some_and(|relation| relation.overlap(node, node));
    let crowded = model.scopes[scope].nodes.iter().copied().filter(is_crowded).collect();
    Returns { on_cycles: order::on_cycles(model, scope), crowded }
}
