//! What a decision depends on where its conditions do not say.

use super::access::{Gap, Ground};
use super::assumptions::{listed, touched};
use super::model::{Data, Event, Kind, Model, NodeId};
use super::order::closure;
use crate::net::NoteKind;
use crate::net::premises::{Basis, Use};
use rustc_hash::FxHashSet;

const UNSTATED: Gap = Gap::new("assumed-guard", "it does not say all that it decides on");

/// What all decisions go by.
pub(super) struct Context {
    /// The variables whose values come from nowhere.
    pub(super) unwritten: Data,
    /// Those that a message may have brought.
    pub(super) loose: Data,
    pub(super) downgraders: FxHashSet<NodeId>,
}

/// What a decision is taken to depend on.
#[derive(Default)]
struct Sources {
    data: Data,
    /// The nodes whose unknown reads would count too.
    readers: Vec<NodeId>,
}

impl Sources {
    fn read_by(model: &Model, readers: Vec<NodeId>) -> Self {
        let read = |&node: &NodeId| model.nodes[node].access.reads.iter().copied().chain(model.received(node));
        Self { data: readers.iter().flat_map(read).collect(), readers }
    }
}

impl From<Data> for Sources {
    fn from(data: Data) -> Self {
        Self { data, readers: Vec::new() }
    }
}

/// What the activities just before a gateway touch. An event that brings no data is looked through, as gateways are.
fn looked_back(model: &Model, gateway: NodeId, context: &Context) -> Sources {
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
    let (earlier, mut sources) = (closure([gateway], before), Sources::default());
    let is_loose = !model.nodes[gateway].access.guard.is_disjoint(&context.loose);
    for &id in &earlier {
        let contents = model.with_contents(id);
        // A downgrader that was left by a boundary event has released nothing.
        if context.downgraders.contains(&id) && !model.nodes[id].boundaries.iter().any(|event| earlier.contains(event))
        {
            sources.data.extend(contents.iter().flat_map(|&node| &model.nodes[node].access.writes));
        } else {
            sources.data.extend(touched(model, id));
            let spared = contents.iter().flat_map(|&node| &model.nodes[node].access.engine.spared);
            sources.data.extend(spared.filter(|_| is_loose));
            sources.readers.extend(contents);
        }
    }
    sources
}

/// Whether no event in its `reach` throws to `catcher`, so that the work of any activity there may settle if it fires.
fn is_unprompted(model: &Model, catcher: NodeId, reach: &[NodeId]) -> bool {
    model.nodes[catcher].guessed
        || !reach.iter().flat_map(|&node| &model.nodes[node].raises).any(|raise| raise.catcher == Some(catcher))
}

/// The messages and signals for `catchers` that no drawn element sends. They are always there in
/// the net, so no token shows whether they came: that is a part of the datum.
pub(super) fn from_outside(model: &Model, catchers: impl IntoIterator<Item = NodeId>) -> Data {
    let of = |id: NodeId| {
        let node = &model.nodes[id];
        let channels = node.receives.iter().map(|&channel| &model.channels[channel]);
        let signals = node.hears.iter().copied().filter(|_| node.signalled_by.is_empty());
        channels.filter(|channel| !channel.queues()).map(|channel| channel.colour).chain(signals)
    };
    catchers.into_iter().flat_map(of).collect()
}

fn only_waits(model: &Model, id: NodeId) -> bool {
    let node = &model.nodes[id];
    &*node.xml.name == "receiveTask" && node.sends.is_empty() && node.repeat.is_none() && !model.branches(id)
}

/// An activity decides on what it reads. Where that read is assumed, the guard falls with it.
fn decide_on_own_reads(model: &mut Model, id: NodeId) {
    let mut own: Data = model.received(id).collect();
    let (only_waits, node) = (only_waits(model, id), &mut model.nodes[id]);
    let access = &mut node.access;
    if !only_waits {
        own.extend(access.reads.iter().filter(|&&colour| access.is_stated(Use::Read, colour)));
        for ground in access.grounds.clone().into_iter().filter(|ground| ground.how == Use::Read) {
            match ground.premise.basis {
                Basis::Assumed => {
                    let read = ground.data.iter().copied().filter(|colour| access.reads.contains(colour)).collect();
                    access.assume(ground.premise, Use::Guard, &read);
                }
                Basis::Unknown => access.guard_grounds.push(Ground { how: Use::Guard, ..ground }),
            }
        }
    }
    access.assume(UNSTATED.premise(Basis::Assumed, node.activity, Use::Guard), Use::Guard, &own);
}

/// `None` if the node decides on nothing.
fn sources(model: &Model, id: NodeId, context: &Context) -> Option<Sources> {
    let node = &model.nodes[id];
    let awaited = |data: Data| (!data.is_empty()).then(|| data.into());
    match node.kind {
        Kind::Handler => {
            let beside = model.scopes[node.scope].nodes.iter().filter(|&&other| other != id);
            let reach: Vec<NodeId> = beside.flat_map(|&other| model.with_contents(other)).collect();
            let starts = node.body.iter().flat_map(|&body| &model.scopes[body].starts).copied();
            let is_fault = |start: NodeId| [Event::Error, Event::Escalation].iter().any(|&e| model.nodes[start].has(e));
            let outside = from_outside(model, starts.clone());
            if !starts.clone().any(|start| is_fault(start) && is_unprompted(model, start, &reach)) {
                return awaited(outside);
            }
            let mut sources = Sources::read_by(model, reach);
            sources.data.extend(outside);
            Some(sources)
        }
        Kind::EventBased => awaited(from_outside(model, model.successors(id))),
        _ if !model.decides(id) => None,
        Kind::Activity => {
            let reach = model.with_contents(id);
            let by_contents = node.repeat.is_some() || node.is_ad_hoc() || model.branches(id);
            let by_contents = by_contents && !node.access.has_drawn_conditions;
            let is_open = node.boundaries.iter().any(|&event| is_unprompted(model, event, &reach));
            let mut sources =
                Sources::read_by(model, if by_contents || is_open { reach[1..].to_vec() } else { vec![] });
            sources.data.extend(from_outside(model, node.boundaries.iter().copied()));
            Some(sources)
        }
        _ if node.access.has_drawn_conditions => Some(Sources::default()),
        _ => Some(looked_back(model, id, context)),
    }
}

pub(super) fn assume(model: &mut Model, id: NodeId, context: &Context) {
    let Some(Sources { data, readers }) = sources(model, id, context) else { return };
    if model.nodes[id].kind == Kind::Activity {
        decide_on_own_reads(model, id);
    }
    let guard = &model.nodes[id].access.guard;
    let assumed = &data - guard;
    if !assumed.is_empty() {
        let clause =
            format!("does not say all that it decides on: it is assumed to depend on {}", listed(model, &assumed));
        model.note(id, NoteKind::Assumption, "assumed-guard", clause);
    } else if guard.is_empty() {
        model.note(id, NoteKind::Assumption, "empty-guard", "is a decision that is assumed to depend on no data");
    } else if guard.is_subset(&context.unwritten) {
        let clause = format!(
            "decides on {}, which nothing writes: it is assumed to depend on no other data",
            listed(model, guard)
        );
        model.note(id, NoteKind::Assumption, "empty-guard", clause);
    }
    let unknown = readers.iter().flat_map(|&reader| &model.nodes[reader].access.grounds);
    let unknown = unknown.filter(|ground| ground.premise.basis == Basis::Unknown && ground.how == Use::Read);
    let unknown: Vec<Ground> = unknown.map(|ground| Ground { how: Use::Guard, ..ground.clone() }).collect();
    let node = &mut model.nodes[id];
    node.access.assume(UNSTATED.premise(Basis::Assumed, node.activity, Use::Guard), Use::Guard, &data);
    node.access.guard_grounds.extend(unknown);
}
