//! Where the diagram is silent the flow is assumed and listed, and the policy has the last word.

use super::corrections;
use super::model::{Data, Event, Kind, Model, NodeId, ScopeId};
use super::order::{Concurrency, closure};
use crate::error::Result;
use crate::formats::{Correction, Corrections};
use crate::net::NoteKind;
use rustc_hash::FxHashMap;

type Corrected = FxHashMap<NodeId, Data>;

pub(super) fn settle(model: &mut Model, policy: &Corrections) -> Result<()> {
    corrections::declare(model, &policy.writes);
    corrections::declare(model, &policy.reads);
    let acts = |model: &Model, node: NodeId| model.nodes[node].works();
    let reads = corrected(model, &policy.reads, "activity or event", acts)?;
    for (node, writes) in corrected(model, &policy.writes, "activity or event", acts)? {
        model.nodes[node].access.writes = writes;
    }
    let decisions = corrected(model, &policy.decisions, "decision", |model, node| {
        model.decides(node) || matches!(model.nodes[node].kind, Kind::Handler | Kind::EventBased)
    })?;
    settle_reads(model, &reads);
    (0..model.nodes.len()).for_each(|thrower| assume_payload(model, thrower, &reads));
    for node in (0..model.nodes.len()).rev().filter(|node| !reads.contains_key(node)) {
        assume_results(model, node);
    }
    let written = model.nodes.iter().flat_map(|node| node.access.writes.iter().chain(&node.access.passes));
    let unwritten = &model.variables - &written.copied().collect();
    for node in 0..model.nodes.len() {
        match decisions.get(&node) {
            Some(data) => model.nodes[node].access.guard.extend(data),
            None => assume_guard(model, node, &unwritten),
        }
    }
    Ok(())
}

fn corrected(
    model: &Model,
    lines: &[Correction],
    kind: &str,
    eligible: fn(&Model, NodeId) -> bool,
) -> Result<Corrected> {
    let assigned = corrections::assign(model, lines, kind, eligible)?;
    assigned.into_iter().map(|(node, values)| Ok((node, corrections::data(model, &values)?))).collect()
}

fn listed(model: &Model, data: &Data) -> String {
    data.iter()
        .map(|&colour| format!("'{}'", model.net.colours[colour].element.described()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Scopes come after their owners, so what a scope inherits is known when its turn comes.
fn settle_reads(model: &mut Model, corrected: &Corrected) {
    let mut handed_down: FxHashMap<NodeId, (Data, Data)> = FxHashMap::default();
    for scope in 0..model.scopes.len() {
        let owner = model.scopes[scope].owner;
        let (inputs, mut earlier) = owner.and_then(|owner| handed_down.remove(&owner)).unwrap_or_default();
        earlier.extend(&model.scopes[scope].inbox);
        let mut before = received_before(model, scope);
        for id in model.scopes[scope].nodes.clone() {
            let node = &model.nodes[id];
            if node.kind.is_gateway() {
                if let Some(reads) = corrected.get(&id) {
                    model.nodes[id].access.reads = reads.clone();
                }
                continue;
            }
            let throws = [Event::Message, Event::Signal, Event::Error, Event::Escalation].iter().any(|&e| node.has(e));
            let forwards =
                node.kind == Kind::Activity || (node.kind == Kind::Throw && (throws || !node.sends.is_empty()));
            let mut messages: Data = before.remove(&id).unwrap_or_default();
            messages.extend(&earlier);
            let own: Data = model.messages_for(id).collect();
            let node = &mut model.nodes[id];
            let access = &mut node.access;
            if let Some(reads) = corrected.get(&id) {
                (access.reads, access.assumed) = (reads.clone(), Data::new());
                messages.clear();
            } else {
                access.assumed.extend(inputs.difference(&access.reads));
                access.reads.extend(&inputs);
            }
            if node.body.is_some() {
                handed_down.insert(id, (access.reads.clone(), &messages | &own));
            }
            let assumed = &messages - &access.reads;
            if forwards && !access.has_drawn_input && !assumed.is_empty() {
                access.reads.extend(&assumed);
                access.assumed.extend(&assumed);
                let clause = format!("has no drawn input: it is assumed to read {}", listed(model, &assumed));
                model.note(id, NoteKind::Assumption, "assumed-reads", clause);
            }
        }
    }
}

/// For each node of `scope`, the messages that the nodes beside it, or their contents, can have taken before it.
fn received_before(model: &Model, scope: ScopeId) -> FxHashMap<NodeId, Data> {
    let (nodes, starts) = (&model.scopes[scope].nodes, &model.scopes[scope].starts);
    let taken = |node| model.with_contents(node).into_iter().flat_map(|n| model.messages_for(n)).collect::<Data>();
    let receivers: Vec<(NodeId, Data)> = nodes.iter().map(|&n| (n, taken(n))).filter(|(_, d)| !d.is_empty()).collect();
    let mut before: FxHashMap<NodeId, Data> = FxHashMap::default();
    if receivers.is_empty() {
        return before;
    }
    // Starts that are alternatives in one part of a process still run beside those of its other parts.
    let concurrency = Concurrency::of(model, scope, starts);
    let is_aside = |node: NodeId| model.nodes[node].kind == Kind::Handler || model.nodes[node].compensates;
    let in_any_order = model.scopes[scope].owner.is_some_and(|owner| model.nodes[owner].is_ad_hoc());
    for (receiver, messages) in receivers {
        let node = &model.nodes[receiver];
        let goes_on = node.attached_to.filter(|_| !node.interrupts);
        let mut later = closure(model.successors(receiver).chain(goes_on), |node| model.successors(node));
        later.extend(node.repeat.map(|_| receiver));
        let everywhere = in_any_order || (is_aside(receiver) && !(node.kind == Kind::Handler && node.interrupts));
        let is_beside = |&&other: &&NodeId| {
            other != receiver
                && (everywhere || is_aside(other) || concurrency.as_ref().is_some_and(|c| c.overlap(receiver, other)))
        };
        for other in later.into_iter().chain(nodes.iter().filter(is_beside).copied()) {
            before.entry(other).or_default().extend(&messages);
        }
    }
    before
}

/// An error, an escalation or a link carries what its thrower reads, if either end shows that it carries data.
fn assume_payload(model: &mut Model, thrower: NodeId, corrected: &Corrected) {
    let node = &model.nodes[thrower];
    let linked = model.successors(thrower).filter(|_| node.kind == Kind::Throw && node.has(Event::Link));
    let catchers: Vec<NodeId> = node.raises.iter().filter_map(|raise| raise.catcher).chain(linked).collect();
    let (sent, is_stated) =
        (node.access.reads.clone(), node.access.has_drawn_input || corrected.contains_key(&thrower));
    for catcher in catchers.into_iter().filter(|catcher| !corrected.contains_key(catcher)) {
        let access = &mut model.nodes[catcher].access;
        let payload = &sent - &access.reads;
        if !payload.is_empty() && (is_stated || !access.writes.is_empty()) {
            access.reads.extend(&payload);
            access.assumed.extend(&payload);
            let clause = format!("is assumed to read what its thrower does: {}", listed(model, &payload));
            model.note(catcher, NoteKind::Assumption, "assumed-reads", clause);
        }
    }
}

/// All that `node` and its contents read, write or receive.
fn touched(model: &Model, node: NodeId) -> Data {
    let of = |node: NodeId| {
        let access = &model.nodes[node].access;
        access.reads.iter().chain(&access.writes).chain(&access.collects).copied().chain(model.received(node))
    };
    model.with_contents(node).into_iter().flat_map(of).collect()
}

/// What a subprocess or a call puts out comes from its contents, unless they write declared outputs.
fn assume_results(model: &mut Model, id: NodeId) {
    let node = &model.nodes[id];
    if node.body.is_none() || (node.access.writes.is_empty() && node.sends.is_empty()) {
        return;
    }
    let written: Data =
        model.with_contents(id)[1..].iter().flat_map(|&n| &model.nodes[n].access.writes).copied().collect();
    if !node.access.collects.is_empty() && node.access.collects.is_subset(&written) {
        return;
    }
    let results = &(&touched(model, id) - &node.access.reads) - &node.access.writes;
    // One that also receives sends when it starts, though its message may be meant as the answer.
    let sends_first = !node.sends.is_empty() && !node.receives.is_empty();
    let received: Data = model.with_contents(id).into_iter().flat_map(|node| model.received(node)).collect();
    if !results.is_empty() {
        let clause = format!("has outputs: they are assumed to come from {}", listed(model, &results));
        model.note(id, NoteKind::Assumption, "assumed-reads", clause);
        let access = &mut model.nodes[id].access;
        access.assumed.extend(&results);
        access.reads.extend(results.difference(&received).filter(|_| sends_first));
        access.collects.extend(results);
    }
}

/// What the activities just before a gateway touch. An event that brings no data is looked through, as gateways are.
fn looked_back(model: &Model, gateway: NodeId) -> Data {
    let is_transparent = |id: NodeId| {
        let node = &model.nodes[id];
        node.kind != Kind::Activity && node.receives.is_empty() && node.hears.is_empty()
    };
    let before = |id: NodeId| {
        let (node, scope) = (&model.nodes[id], &model.scopes[model.nodes[id].scope]);
        let goes_on = is_transparent(id) || id == gateway;
        let outside = scope.owner.filter(|_| goes_on && node.incoming.is_empty() && node.attached_to.is_none());
        let earlier = model.predecessors(id).filter(move |_| goes_on || node.kind == Kind::Boundary);
        earlier.chain(outside.into_iter().flat_map(|owner| model.predecessors(owner)))
    };
    closure([gateway], before).into_iter().flat_map(|node| touched(model, node)).collect()
}

/// Whether no event in its `reach` throws to `catcher`, so that the work of any activity there may settle if it fires.
fn is_unprompted(model: &Model, catcher: NodeId, reach: &[NodeId]) -> bool {
    model.nodes[catcher].guessed
        || !reach.iter().flat_map(|&node| &model.nodes[node].raises).any(|raise| raise.catcher == Some(catcher))
}

/// The messages and signals for `catchers` that no drawn element sends. They are always there in
/// the net, so no token shows whether they came: that is a part of the datum.
fn from_outside(model: &Model, catchers: impl IntoIterator<Item = NodeId>) -> Data {
    let of = |id: NodeId| {
        let node = &model.nodes[id];
        let channels = node.receives.iter().map(|&channel| &model.channels[channel]);
        let signals = node.hears.iter().copied().filter(|_| node.signalled_by.is_empty());
        channels.filter(|channel| !channel.queues()).map(|channel| channel.colour).chain(signals)
    };
    catchers.into_iter().flat_map(of).collect()
}

/// `unwritten` are the variables whose values come from nowhere.
fn assume_guard(model: &mut Model, id: NodeId, unwritten: &Data) {
    let node = &model.nodes[id];
    let read_by = |nodes: &[NodeId]| -> Data {
        nodes.iter().flat_map(|&n| model.nodes[n].access.reads.iter().copied().chain(model.received(n))).collect()
    };
    let mut stated = node.access.guard.clone();
    let assumed = match node.kind {
        Kind::Handler => {
            let beside = model.scopes[node.scope].nodes.iter().filter(|&&other| other != id);
            let reach: Vec<NodeId> = beside.flat_map(|&other| model.with_contents(other)).collect();
            let start = node.body.map(|body| model.scopes[body].starts[0]);
            let is_fault =
                |&start: &NodeId| [Event::Error, Event::Escalation].iter().any(|&e| model.nodes[start].has(e));
            match from_outside(model, start) {
                _ if start.filter(is_fault).is_some_and(|start| is_unprompted(model, start, &reach)) => read_by(&reach),
                awaited if awaited.is_empty() => return,
                awaited => awaited,
            }
        }
        Kind::EventBased => match from_outside(model, model.successors(id)) {
            awaited if awaited.is_empty() => return,
            awaited => awaited,
        },
        _ if !model.decides(id) => return,
        Kind::Activity => {
            stated.extend(read_by(&[id]));
            let reach = model.with_contents(id);
            let by_contents = node.repeat.is_some() || node.is_ad_hoc() || model.branches(id);
            let by_contents = by_contents && !node.access.has_drawn_conditions;
            let is_open = node.boundaries.iter().any(|&event| is_unprompted(model, event, &reach));
            let awaited = from_outside(model, node.boundaries.iter().copied());
            if by_contents || is_open { &awaited | &read_by(&reach) } else { awaited }
        }
        _ if node.access.has_drawn_conditions => Data::new(),
        _ => looked_back(model, id),
    };
    let assumed = &assumed - &stated;
    if !assumed.is_empty() {
        let clause =
            format!("does not say all that it decides on: it is assumed to depend on {}", listed(model, &assumed));
        model.note(id, NoteKind::Assumption, "assumed-guard", clause);
    } else if stated.is_empty() {
        model.note(id, NoteKind::Assumption, "empty-guard", "is a decision that is assumed to depend on no data");
    } else if stated.is_subset(unwritten) {
        let clause = format!(
            "decides on {}, which nothing writes: it is assumed to depend on no other data",
            listed(model, &stated)
        );
        model.note(id, NoteKind::Assumption, "empty-guard", clause);
    }
    let access = &mut model.nodes[id].access;
    access.guard = &stated | &assumed;
    access.assumed.extend(assumed);
}
