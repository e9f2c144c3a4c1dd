//! What nobody can tell from the files. None of it is in the net: a strict check tries it out.

use super::access::{Gap, Ground};
use super::assumptions::Corrected;
use super::engines::COMPUTED;
use super::guards::from_outside;
use super::model::{Data, Event, Kind, Model, NodeId, ScopeId};
use super::throws;
use super::travel::{self, Loose};
use crate::formats::Corrections;
use crate::net::premises::{Basis, Claim, Premise, Use};
use crate::net::{ActivityId, ColourId};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

const UNSTATED_SEND: Gap = Gap::new("unstated-send", "it does not say what it sends");
const MAY_NOT_SEND: Gap = Gap::new("pool-may-not-send", "a collapsed pool chooses whether it sends at all");
const RECEIVES_FIRST: Gap = Gap::new("receives-first", "it both sends and receives, in an order that is not drawn");
const UNSEEN_ERROR: Gap = Gap::new("unseen-error", "code that no file shows may throw its error");
const KEY: Gap = Gap::new("correlation-key", "whether a message is accepted tells about its key");
const LOOSE: Gap = Gap::new("message-variables", "what it catches may bring variables of any name");
const ANY_NAME: Gap = Gap::new(COMPUTED.code, "a computed name may bring it any message or signal");

/// All that code in one process can reach. Its steps share the lists.
pub(super) struct Reach {
    pub(super) variables: Arc<[ColourId]>,
    /// The same with what was received, which is the sender's to write.
    readable: Arc<[ColourId]>,
}

/// By root scope: the data that its expressions can name, and those that its nodes use.
pub(super) fn reaches(model: &Model) -> FxHashMap<ScopeId, Reach> {
    let mut found: FxHashMap<ScopeId, [Data; 2]> = FxHashMap::default();
    for (id, node) in model.nodes.iter().enumerate() {
        let [data, received] = found.entry(model.root_of(id)).or_default();
        data.extend([&node.access.reads, &node.access.writes, &node.access.guard].into_iter().flatten());
        received.extend(model.received(id));
    }
    let reach = |(root, [mut data, mut received]): (ScopeId, [Data; 2])| {
        data.extend(model.in_scope.get(&root).into_iter().flatten());
        received.extend(&model.scopes[root].inbox);
        let (readable, variables) = (data.union(&received).copied().collect(), data.difference(&received).copied());
        (root, Reach { readable, variables: variables.collect() })
    };
    found.into_iter().map(reach).collect()
}

/// The unknown uses of one node.
struct Found {
    element: ActivityId,
    grounds: Vec<Ground>,
}

impl Found {
    /// `claim` is for what no table of corrections answers.
    fn add(&mut self, gap: Gap, how: Use, claim: Option<&'static str>, data: Arc<[ColourId]>) {
        let premise = gap.premise(Basis::Unknown, self.element, how);
        let premise = Premise { claim: claim.map_or(premise.claim, Claim::Other), ..premise };
        self.grounds.extend((!data.is_empty()).then_some(Ground { premise, how, data }));
    }

    fn steer(&mut self, gap: Gap, claim: &'static str, data: &Data) {
        if !data.is_empty() {
            self.add(gap, Use::Guard, Some(claim), data.iter().copied().collect());
        }
    }
}

/// The messages and signals that drawn elements send: all of them, and those with a computed name.
fn sent(model: &Model) -> [Arc<[ColourId]>; 2] {
    let is_computed = |&node: &NodeId| model.nodes[node].access.engine.names.is_some();
    if !(0..model.nodes.len()).any(|node| is_computed(&node)) {
        return [Arc::from([]), Arc::from([])];
    }
    let ends = travel::ends(model);
    let those = |fits: &dyn Fn(&NodeId) -> bool| {
        ends.iter().filter(|(_, [senders, _])| senders.iter().any(fits)).map(|(&colour, _)| colour).collect()
    };
    [those(&|_| true), those(&is_computed)]
}

/// `answered` has the nodes that `[reads]`, `[writes]` and `[decisions]` name.
pub(super) fn list(model: &mut Model, reaches: &FxHashMap<ScopeId, Reach>, loose: &Loose, answered: [&Corrected; 3]) {
    let [all_sent, computed] = sent(model);
    let of = |reach: &Reach| reach.variables.iter().copied().filter(|datum| loose.variables.contains(datum)).collect();
    let brought: FxHashMap<ScopeId, Arc<[ColourId]>> = reaches.iter().map(|(&root, reach)| (root, of(reach))).collect();
    let whole = |part: fn(&Reach) -> &[ColourId]| reaches.values().flat_map(part).copied().collect::<Data>();
    let everything = Reach {
        variables: whole(|reach| &reach.variables).into_iter().collect(),
        readable: whole(|reach| &reach.readable).into_iter().collect(),
    };
    for id in 0..model.nodes.len() {
        let (root, node) = (model.root_of(id), &model.nodes[id]);
        let (access, engine) = (&node.access, &node.access.engine);
        let reach = if engine.roams { &everything } else { &reaches[&root] };
        let [reads, writes, decides] = answered.map(|table| !table.contains_key(&id));
        let mut found = Found { element: node.activity, grounds: Vec::new() };
        let is_blank = !node.sends.is_empty() && node.body.is_none() && !access.has_drawn_input && !engine.has_mapping;
        if let Some(gap) = access.unseen.or(is_blank.then_some(UNSTATED_SEND)).filter(|_| reads) {
            found.add(gap, Use::Read, None, reach.readable.clone());
        }
        if let Some(gap) = access.unseen.filter(|_| writes) {
            found.add(gap, Use::Write, None, reach.variables.clone());
        } else if writes && model.received(id).any(|message| loose.payloads.contains(&message)) {
            found.add(LOOSE, Use::Write, None, brought[&root].clone());
        }
        found.steer(MAY_NOT_SEND, "is reached or not, depending on", &from_outside(model, [id]));
        found.steer(KEY, "gives away its key,", &engine.keys);
        engine.names.iter().for_each(|data| found.steer(COMPUTED, "goes another way, depending on", data));
        if model.received(id).next().is_some() {
            let data = if engine.names.is_some() { &all_sent } else { &computed };
            [Use::Read, Use::Guard].into_iter().for_each(|how| found.add(ANY_NAME, how, Some("catches"), data.clone()));
        }
        let working = std::mem::take(&mut found.grounds);
        if let Some(gap) = engine.unseen_condition.filter(|_| decides) {
            found.add(gap, Use::Guard, None, reach.readable.clone());
        }
        let access = &mut model.nodes[id].access;
        access.grounds.extend(working);
        access.guard_grounds.extend(found.grounds);
    }
}

/// An activity that both sends and receives is built to send first, unless the other order is asked for.
pub(super) fn order_exchanges(model: &mut Model, policy: &Corrections) {
    for id in 0..model.nodes.len() {
        if model.nodes[id].kind != Kind::Activity || !model.nodes[id].does_both() || asks_one_pool(model, id) {
            continue;
        }
        let premise = RECEIVES_FIRST.premise(Basis::Unknown, model.nodes[id].activity, Use::Read);
        model.net.premises.record_reshaping(Premise { claim: Claim::Other("receives before it sends"), ..premise });
        model.nodes[id].access.receives_first = policy.supposes(RECEIVES_FIRST.code, &model.element(id).id);
    }
}

/// A catcher that an event throws to waits for that event, unless unseen code is asked to throw there too.
pub(super) fn throw_unseen_errors(model: &mut Model, policy: &Corrections) {
    let prompted: BTreeSet<NodeId> =
        model.nodes.iter().flat_map(|node| &node.raises).filter_map(|r| r.catcher).collect();
    let unseen = (0..model.nodes.len()).filter(|&id| model.nodes[id].access.unseen.is_some());
    let around: BTreeSet<NodeId> = unseen.flat_map(|id| throws::catchers_around(model, id, Event::Error)).collect();
    for &id in around.intersection(&prompted) {
        if !model.nodes[id].guessed {
            let premise = UNSEEN_ERROR.premise(Basis::Unknown, model.nodes[id].activity, Use::Guard);
            let claim = Claim::Other("catches an error that no event throws");
            model.net.premises.record_reshaping(Premise { claim, ..premise });
            model.nodes[id].guessed = policy.supposes(UNSEEN_ERROR.code, &model.element(id).id);
        }
    }
}

/// Whether a task only talks to one collapsed pool, which it cannot tell anything new of its own message.
fn asks_one_pool(model: &Model, id: NodeId) -> bool {
    let node = &model.nodes[id];
    let told = node.sends.iter().map(|&channel| model.channels[channel].to);
    let mut pools = told.chain(node.receives.iter().map(|&channel| model.channels[channel].from));
    let first = pools.next().flatten();
    node.body.is_none() && first.is_some() && pools.all(|pool| pool == first)
}
