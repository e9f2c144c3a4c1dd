//! Plain associations. Older tools, and hurried people, use them to join a datum to a node, a flow,
//! a lane or a pool. Without a direction, one is both a read and a write.

use super::access::Gap;
use super::assumptions::assume;
use super::files::{Files, Key, children, filled, key};
use super::model::{Access, ChannelId, Kind, Model, NodeId};
use super::variables::Variables;
use crate::formats::xml::Xml;
use crate::net::premises::Use as How;
use crate::net::{ColourId, NoteKind, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};

const LANE_DATA: Gap = Gap::new("lane-data", "that datum is joined to its whole lane or pool");

#[derive(Clone, Copy)]
struct Use {
    datum: ColourId,
    reads: bool,
    writes: bool,
}

impl Use {
    /// By whoever puts the datum on a flow.
    fn sent(self) -> Self {
        Self { reads: true, writes: false, ..self }
    }

    /// By whoever takes it off.
    fn delivered(self) -> Self {
        Self { reads: false, writes: true, ..self }
    }

    fn add_to(self, access: &mut Access) {
        access.state(How::Read, self.reads.then_some(self.datum));
        access.state(How::Write, self.writes.then_some(self.datum));
    }
}

/// `drawn` has the datum of each element that is one.
pub(super) fn read(files: &Files, model: &mut Model, drawn: &FxHashMap<Key, ColourId>, variables: &Variables) {
    let mut seen = FxHashSet::default();
    let containers = model.scopes.iter().map(|scope| scope.xml).chain(files.all("collaboration"));
    let containers: Vec<&Xml> = containers.chain(files.all("process")).filter(|xml| seen.insert(key(xml))).collect();
    let mut owners = FxHashMap::default();
    for node in &model.nodes {
        let parameters = node.xml.all("ioSpecification").chain([node.xml]).flat_map(children);
        let parameters = parameters.filter(|xml| ["dataInput", "dataOutput"].contains(&&*xml.name));
        owners.extend(parameters.map(|parameter| (key(parameter), key(node.xml))));
    }
    for association in containers.into_iter().flat_map(|container| container.all("association")) {
        let ends = ["sourceRef", "targetRef"].map(|end| files.follow(association, end).map(key));
        let [Some(source), Some(target)] = ends else { continue };
        if drawn.get(&source).zip(drawn.get(&target)).is_some_and(|(one, other)| one != other) {
            let text = "an association joins two data, but no element is said to copy one into the other";
            model.net.note(NoteKind::Warning, "no-effect", &association.origin(), text);
        }
        let both = filled(association, "associationDirection") != Some("One");
        for (end, other, is_input) in [(source, target, true), (target, source, false)] {
            let Some(&datum) = drawn.get(&end) else { continue };
            for datum in variables.whole(datum) {
                let used = Use { datum, reads: is_input || both, writes: !is_input || both };
                join(model, *owners.get(&other).unwrap_or(&other), used);
            }
        }
    }
}

fn join(model: &mut Model, element: Key, used: Use) {
    for node in model.copies.get(&element).cloned().unwrap_or_default() {
        by_node(model, node, if model.nodes[node].kind.is_gateway() { used.sent() } else { used });
    }
    for channel in model.message_flows.get(&element).cloned().unwrap_or_default() {
        by_message(model, channel, used);
    }
    let flows = model.flows.iter().filter(|flow| key(flow.xml) == element && flow.xml.name.ends_with("Flow"));
    for (source, target) in flows.map(|flow| (flow.source, flow.target)).collect::<Vec<_>>() {
        by_node(model, source, used.delivered());
        by_node(model, target, used.sent());
    }
    let lanes = model.lanes.get(&element).into_iter().flatten();
    for subject in lanes.chain(model.pools.get(&element)).copied().collect::<Vec<_>>() {
        by_subject(model, subject, used);
    }
}

fn by_node(model: &mut Model, node: NodeId, used: Use) {
    let access = &mut model.nodes[node].access;
    access.has_drawn_input |= used.reads;
    used.add_to(access);
}

fn by_message(model: &mut Model, channel: ChannelId, used: Use) {
    for node in 0..model.nodes.len() {
        if model.nodes[node].sends.contains(&channel) {
            by_node(model, node, used.sent());
        }
        if model.nodes[node].receives.contains(&channel) {
            by_node(model, node, used.delivered());
        }
    }
    for (pool, used) in [(model.channels[channel].from, used.sent()), (model.channels[channel].to, used.delivered())] {
        pool.into_iter().for_each(|pool| used.add_to(model.box_access.entry(pool).or_default()));
    }
}

/// Any activity of the subject may be the one that uses the datum. Without one, it acts as a black box.
fn by_subject(model: &mut Model, subject: SubjectId, used: Use) {
    let is_own =
        |&node: &NodeId| model.nodes[node].kind == Kind::Activity && model.lies_in(model.nodes[node].subject, subject);
    let activities: Vec<NodeId> = (0..model.nodes.len()).filter(is_own).collect();
    if activities.is_empty() {
        let pool = model.black_box(subject);
        return used.add_to(model.box_access.entry(pool).or_default());
    }
    for node in activities {
        for (how, _) in [(How::Read, used.reads), (How::Write, used.writes)].into_iter().filter(|&(_, is)| is) {
            assume(model, node, LANE_DATA, how, &[used.datum].into());
        }
    }
    let (datum, user) = (&model.net.colours[used.datum].element, model.net.subjects[subject].element.clone());
    let text =
        format!("'{}' is joined to all of '{}': each of its activities may use it", datum.display(), user.display());
    model.net.note(NoteKind::Assumption, "lane-data", &user.origin, text);
}
