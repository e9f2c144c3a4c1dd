//! Where the diagram is silent the flow is assumed and listed, and the policy has the last word.

use super::access::{Access, Gap};
use super::model::{Data, Event, Kind, Model, NodeId, ScopeId};
use super::order::{Concurrency, closure};
use super::travel::{self, Loose};
use super::{corrections, guards, unknowns};
use crate::error::Result;
use crate::formats::{Correction, Corrections};
use crate::net::premises::{Basis, Claim, Premise, Use};
use crate::net::{ColourId, NoteKind};
use rustc_hash::FxHashMap;

const NO_INPUT: Gap = Gap::new("assumed-reads", "it has no drawn input");
const LOOSE_INPUT: Gap =
    Gap::new("assumed-reads", "it maps a variable that nothing writes, and that a message may have brought");
const INHERITED: Gap = Gap::new("inherited-reads", "that is an input of the subprocess or call around it");
const PAYLOAD: Gap = Gap::new("assumed-reads", "what it catches may hold all that its thrower reads");
const RESULTS: Gap = Gap::new("assumed-reads", "its outputs may come from all that its contents touch");
const BORDER: Gap = Gap::new("pool-border", "that message comes from no element of its pool");

/// The data that a table of the policy gives to each node that it names.
pub(super) type Corrected = FxHashMap<NodeId, Data>;

pub(super) fn settle(model: &mut Model, policy: &Corrections) -> Result<()> {
    let acts = |model: &Model, node: NodeId| model.nodes[node].works();
    let reads = corrected(model, &policy.reads, "activity or event", acts)?;
    let writes = corrected(model, &policy.writes, "activity or event", acts)?;
    let decisions = corrected(model, &policy.decisions, "decision", |model, node| {
        model.decides(node) || matches!(model.nodes[node].kind, Kind::Handler | Kind::EventBased)
    })?;
    for (how, table) in [(Use::Write, &writes), (Use::Read, &reads)] {
        for (&id, data) in table {
            let node = &mut model.nodes[id];
            node.access.correct(node.activity, how, data);
        }
    }
    let reaches = unknowns::reaches(model);
    unknowns::order_exchanges(model, policy);
    unknowns::throw_unseen_errors(model, policy);
    let loose = Loose::of(model);
    travel::read_all(model, &reaches, &reads);
    settle_reads(model, &reads, &loose);
    (0..model.nodes.len()).for_each(|thrower| assume_payload(model, thrower, &reads));
    for node in (0..model.nodes.len()).rev().filter(|node| !reads.contains_key(node)) {
        assume_results(model, node);
    }
    (0..model.nodes.len()).for_each(|node| assume_outbox(model, node));
    unknowns::list(model, &reaches, &loose, [&reads, &writes, &decisions]);
    let written = model.nodes.iter().flat_map(|node| node.access.writes.iter().chain(&node.access.passes));
    let unwritten = &model.variables - &written.copied().collect();
    let context = guards::Context {
        unwritten,
        loose: loose.variables,
        downgraders: corrections::downgraders(model, &policy.labels),
    };
    for node in 0..model.nodes.len() {
        match decisions.get(&node) {
            Some(data) => model.nodes[node].access.state(Use::Guard, data.iter().copied()),
            None => guards::assume(model, node, &context),
        }
    }
    Ok(())
}

pub(super) fn assume(model: &mut Model, node: NodeId, gap: Gap, how: Use, data: &Data) {
    let node = &mut model.nodes[node];
    node.access.assume(gap.premise(Basis::Assumed, node.activity, how), how, data);
}

/// Each receiver writes the messages that start at its pool's border.
fn assume_outbox(model: &mut Model, id: NodeId) {
    if !model.nodes[id].receives.is_empty() {
        let (outbox, node) = (&model.scopes[model.root_of(id)].outbox, &mut model.nodes[id]);
        let premise = BORDER.premise(Basis::Assumed, node.activity, Use::Write);
        node.access.suppose(
            Premise { claim: Claim::Other("puts what it receives into"), ..premise },
            Use::Write,
            outbox,
        );
    }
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

pub(super) fn listed(model: &Model, data: &Data) -> String {
    data.iter()
        .map(|&colour| format!("'{}'", model.net.colours[colour].element.described()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Scopes come after their owners, so what a scope inherits is known when its turn comes.
fn settle_reads(model: &mut Model, corrected: &Corrected, loose: &Loose) {
    let mut handed_down: FxHashMap<NodeId, (Data, Data)> = FxHashMap::default();
    for scope in 0..model.scopes.len() {
        let owner = model.scopes[scope].owner;
        let (inputs, mut earlier) = owner.and_then(|owner| handed_down.remove(&owner)).unwrap_or_default();
        earlier.extend(&model.scopes[scope].inbox);
        let mut before = received_before(model, scope);
        for id in model.scopes[scope].nodes.clone() {
            let node = &model.nodes[id];
            if node.kind.is_gateway() {
                continue;
            }
            let throws = [Event::Message, Event::Signal, Event::Error, Event::Escalation].iter().any(|&e| node.has(e));
            let forwards =
                node.kind == Kind::Activity || (node.kind == Kind::Throw && (throws || !node.sends.is_empty()));
            let mut messages: Data = before.remove(&id).unwrap_or_default();
            messages.extend(&earlier);
            if corrected.contains_key(&id) {
                messages.clear();
            } else {
                assume(model, id, INHERITED, Use::Read, &inputs);
            }
            let node = &model.nodes[id];
            if node.body.is_some() {
                let earlier = messages.iter().copied().chain(model.received(id)).collect();
                handed_down.insert(id, (node.access.reads.clone(), earlier));
            }
            let Access { has_drawn_input, engine, .. } = &node.access;
            let gap = if *has_drawn_input || engine.has_mapping { LOOSE_INPUT } else { NO_INPUT };
            if !forwards || messages.is_empty() {
                continue;
            }
            if gap == LOOSE_INPUT {
                messages.retain(|message| loose.payloads.contains(message));
                if engine.inputs.is_disjoint(&loose.variables) {
                    model.nodes[id].access.engine.spared = if *has_drawn_input { Data::new() } else { messages };
                    continue;
                }
            }
            let assumed = &messages - &node.access.reads;
            if !assumed.is_empty() {
                let clause =
                    format!("{}: it is assumed to read {}", gap.why.trim_start_matches("it "), listed(model, &assumed));
                model.note(id, NoteKind::Assumption, gap.code, clause);
            }
            assume(model, id, gap, Use::Read, &messages);
        }
    }
}

/// For each node of `scope`, the messages and signals that the nodes beside it, or their contents, can have taken before it.
fn received_before(model: &Model, scope: ScopeId) -> FxHashMap<NodeId, Data> {
    let (nodes, starts) = (&model.scopes[scope].nodes, &model.scopes[scope].starts);
    let taken = |node| model.with_contents(node).into_iter().flat_map(|n| model.received(n)).collect::<Data>();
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
    // Its engine hands over what it maps, and the error's message.
    let is_mapped = |&&colour: &&ColourId| node.access.is_stated(Use::Read, colour) && !node.raises.is_empty();
    let mapped: Data = sent.iter().filter(is_mapped).copied().collect();
    let maps = node.access.engine.has_mapping;
    for catcher in catchers.into_iter().filter(|catcher| !corrected.contains_key(catcher)) {
        let access = &mut model.nodes[catcher].access;
        if maps || !is_stated && !access.writes.is_empty() {
            access.unsure.extend(mapped.difference(&access.reads));
            access.state(Use::Read, mapped.iter().copied());
        }
        let access = &model.nodes[catcher].access;
        let payload = &sent - &access.reads;
        if !payload.is_empty() && (is_stated || !access.writes.is_empty()) {
            assume(model, catcher, PAYLOAD, Use::Read, &payload);
            let clause = format!("is assumed to read what its thrower does: {}", listed(model, &payload));
            model.note(catcher, NoteKind::Assumption, "assumed-reads", clause);
        }
    }
}

/// All that `node` and its contents read, write or receive.
pub(super) fn touched(model: &Model, node: NodeId) -> Data {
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
    let sends_first = node.does_both();
    let received: Data = model.with_contents(id).into_iter().flat_map(|node| model.received(node)).collect();
    if !results.is_empty() {
        let clause = format!("has outputs: they are assumed to come from {}", listed(model, &results));
        model.note(id, NoteKind::Assumption, "assumed-reads", clause);
        let node = &mut model.nodes[id];
        let access = &mut node.access;
        access.suppose(RESULTS.premise(Basis::Assumed, node.activity, Use::Read), Use::Read, &results);
        access.unsure.extend(&results);
        access.reads.extend(results.difference(&received).filter(|_| sends_first));
        access.collects.extend(results);
    }
}
