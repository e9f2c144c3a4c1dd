//! Variables travel: what a message, a signal, an error or a call carries becomes the receiver's variables.

use super::assumptions::Corrected;
use super::code::expression::fold;
use super::engines::Mappings;
use super::model::{Data, Kind, Model, NodeId, ScopeId};
use super::unknowns::Reach;
use super::variables::Variables;
use crate::net::ColourId;
use crate::net::premises::Use;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The nodes that send each message or signal, and those that take it in.
pub(super) fn ends(model: &Model) -> BTreeMap<ColourId, [Vec<NodeId>; 2]> {
    let mut ends: BTreeMap<ColourId, [Vec<NodeId>; 2]> = BTreeMap::new();
    for id in 0..model.nodes.len() {
        model.received(id).for_each(|colour| ends.entry(colour).or_default()[1].push(id));
    }
    for (id, node) in model.nodes.iter().enumerate() {
        node.sends.iter().for_each(|&channel| ends.entry(model.channels[channel].colour).or_default()[0].push(id));
        for signal in node.access.passes.iter().filter(|_| node.kind == Kind::Throw) {
            ends.entry(*signal).and_modify(|[throwers, _]| throwers.push(id));
        }
    }
    ends
}

/// Each group of senders or throwers with those that get what they send.
fn routes(model: &Model) -> Vec<[Vec<NodeId>; 2]> {
    let caught = |(id, node): (NodeId, &super::model::Node)| {
        let catchers: Vec<NodeId> = node.raises.iter().filter_map(|raise| raise.catcher).collect();
        (!catchers.is_empty()).then(|| [vec![id], catchers])
    };
    ends(model).into_values().chain(model.nodes.iter().enumerate().filter_map(caught)).collect()
}

/// Has each receiver write the variables that its senders map.
pub(super) fn deliver(model: &Model, mappings: &mut [Mappings]) {
    mappings.iter_mut().for_each(|own| own.own_writes = own.writes.len());
    for [senders, receivers] in routes(model) {
        let mut seen = FxHashSet::default();
        let payload = senders.iter().flat_map(|&sender| &mappings[sender].payload).filter(|&&name| seen.insert(name));
        let payload: Vec<String> = payload.map(|&name| name.to_owned()).collect();
        for receiver in receivers {
            let own = &mut mappings[receiver];
            own.writes.extend(payload.iter().filter(|_| !own.filters).cloned());
        }
    }
}

/// The same for senders that hand over their drawn inputs or all their variables, once it is known which those are.
pub(super) fn deliver_all(model: &mut Model, variables: &Variables) {
    for [senders, receivers] in routes(model) {
        let givers = senders.iter().filter(|&&sender| model.nodes[sender].access.engine.passes_all);
        let givers: FxHashSet<ScopeId> = givers.map(|&sender| model.root_of(sender)).collect();
        let drawn = senders.iter().flat_map(|&sender| &model.nodes[sender].access.reads);
        let drawn: FxHashSet<String> = drawn.map(|&datum| fold(&model.net.colours[datum].element.name)).collect();
        for &receiver in &receivers {
            let to = model.root_of(receiver);
            let namesakes = drawn.iter().flat_map(|key| variables.lookup(to, key));
            let namesakes = namesakes.filter(|datum| model.variables.contains(datum));
            let mut data: Data = namesakes.flat_map(|datum| variables.whole(datum)).collect();
            data.extend(givers.iter().filter(|&&from| from != to).flat_map(|&from| variables.shared(from, to)));
            let access = &mut model.nodes[receiver].access;
            access.unsure_writes.extend(data.difference(&access.writes));
            access.state(Use::Write, data);
        }
    }
}

/// Gives all variables to the steps that are handed them, or ask for them.
pub(super) fn read_all(model: &mut Model, reaches: &FxHashMap<ScopeId, Reach>, corrected: &Corrected) {
    for id in (0..model.nodes.len()).filter(|id| !corrected.contains_key(id)) {
        let (all, node) = (&reaches[&model.root_of(id)].variables, &mut model.nodes[id]);
        let (body, access) = (node.body, &mut node.access);
        if access.engine.gets_all || access.engine.passes_all && body.is_none() {
            access.unsure.extend(all.iter().filter(|colour| !access.reads.contains(colour)));
            access.state(Use::Read, all.iter().copied());
        }
        // A called process shares the variables, so each of its steps reads what it names. Only its start has
        // them all, or everything in it would seem to come from every secret.
        if let Some(body) = body.filter(|_| access.engine.passes_all) {
            for start in model.scopes[body].starts.clone() {
                if model.nodes[start].subject == model.scopes[body].subject {
                    model.nodes[start].access.engine.handed = all.iter().copied().collect();
                }
            }
        }
    }
}

/// Where values may come from that no file accounts for.
pub(super) struct Loose {
    /// The messages and signals that may bring variables of any name.
    pub(super) payloads: Data,
    /// The variables that nothing is stated to write, unless from their own value.
    pub(super) variables: Data,
}

impl Loose {
    pub(super) fn of(model: &Model) -> Self {
        let lists_all = |&sender: &NodeId| {
            let access = &model.nodes[sender].access;
            access.engine.has_mapping && !access.has_drawn_input && !access.engine.passes_all && access.unseen.is_none()
        };
        let is_closed = |[senders, receivers]: &[Vec<NodeId>; 2]| {
            let filter = receivers.iter().all(|&receiver| model.nodes[receiver].access.engine.filters);
            !receivers.is_empty() && (filter || !senders.is_empty() && senders.iter().all(lists_all))
        };
        let open = ends(model).into_iter().filter(|(_, ends)| !is_closed(ends)).map(|(colour, _)| colour);
        let payloads = open.chain(model.scopes.iter().flat_map(|scope| &scope.inbox).copied()).collect();
        let mut variables = model.variables.clone();
        for access in model.nodes.iter().map(|node| &node.access) {
            let written = access.writes.iter().filter(|&&colour| access.is_stated(Use::Write, colour));
            for colour in written.chain(&access.passes).filter(|colour| !access.reads.contains(colour)) {
                variables.remove(colour);
            }
        }
        Self { payloads, variables }
    }
}
