//! Who talks to whom. An `invoke` is joined to the processes that receive its operation; any other
//! conversation is with a party outside, one for each partner link.

use super::model::{DatumId, DatumKind, Kind, Model, Node, Port};
use crate::error::{Origin, Result};
use crate::formats::Correction;
use crate::names::{Pattern, collapse};
use crate::net::{Element, NoteKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Partners {
    pub(super) parties: Vec<Party>,
    pub(super) operations: Vec<Operation>,
    /// The operations of each activity that sends or receives. Only an `invoke` can have several.
    pub(super) of: FxHashMap<Node, Vec<usize>>,
    pub(super) instances: Vec<Instances>,
    by_port: FxHashMap<(usize, Option<usize>, String, bool), usize>,
}

/// A partner whose process is not given.
pub(super) struct Party {
    pub(super) element: Element,
    link: Option<usize>,
    /// The messages that come from it.
    pub(super) says: Vec<DatumId>,
}

#[derive(Default)]
pub(super) struct Operation {
    pub(super) request: DatumId,
    /// A two-way operation has one.
    pub(super) answer: Option<DatumId>,
    /// The other end, unless both are given processes.
    pub(super) party: Option<usize>,
    pub(super) callers: Vec<Node>,
    pub(super) receivers: Vec<Node>,
    pub(super) replies: Vec<Node>,
}

#[derive(Clone, Default)]
pub(super) struct Instances {
    /// The operations by which other processes create an instance. Without any, one is there at the start.
    pub(super) created_by: Vec<usize>,
    /// An instance can follow another.
    pub(super) several: bool,
}

pub(super) fn join(model: &mut Model, corrections: &[Correction]) -> Result<Partners> {
    let mut partners = Partners::default();
    let nodes =
        |is: fn(&Kind) -> bool| (0..model.activities.len()).filter(|&n| is(&model.activities[n].kind)).collect();
    let inbound: Vec<Node> = nodes(|kind| matches!(kind, Kind::Receive(_) | Kind::Reply(..)));
    let invokes: Vec<Node> = nodes(|kind| matches!(kind, Kind::Invoke(_)));
    for node in inbound {
        let index = partners.operation(model, node);
        let operation = &mut partners.operations[index];
        let is_reply = matches!(model.activities[node].kind, Kind::Reply(..));
        if is_reply { &mut operation.replies } else { &mut operation.receivers }.push(node);
        partners.of.insert(node, vec![index]);
    }
    let offered = partners.operations.len();
    corrections.iter().try_for_each(|correction| partners.correct(model, correction))?;
    for node in invokes {
        if !partners.of.contains_key(&node) {
            let mut found = partners.offers(model, node, offered);
            if found.is_empty() {
                found.push(partners.operation(model, node));
            }
            partners.of.insert(node, found);
        }
        partners.of[&node].iter().for_each(|&index| partners.operations[index].callers.push(node));
    }
    partners.note_unmatched(model);
    (0..partners.operations.len()).for_each(|index| partners.add_messages(model, index));
    partners.count_instances(model)?;
    Ok(partners)
}

fn port(model: &Model, node: Node) -> &Port {
    model.activities[node].port().expect("only activities with a port are joined")
}

impl Partners {
    /// The operation of `node` as its own process knows it.
    fn operation(&mut self, model: &Model, node: Node) -> usize {
        let (activity, port) = (&model.activities[node], port(model, node));
        let key = (activity.process, port.link, port.operation.clone(), matches!(activity.kind, Kind::Invoke(_)));
        let fresh = self.operations.len();
        let index = if port.operation.is_empty() { fresh } else { *self.by_port.entry(key).or_insert(fresh) };
        if index == fresh {
            self.operations.push(Operation::default());
        }
        index
    }

    /// The operations of other processes that fit the `invoke` best.
    fn offers(&self, model: &mut Model, invoke: Node, offered: usize) -> Vec<usize> {
        let own = port(model, invoke);
        let fit = |index: usize| {
            let &receiver = self.operations[index].receivers.first()?;
            let other = port(model, receiver);
            let elsewhere = model.activities[receiver].process != model.activities[invoke].process;
            if !elsewhere || own.operation.is_empty() || own.operation != other.operation {
                return None;
            }
            let agree = |a: &Option<String>, b: &Option<String>| Some(a.as_ref()? == b.as_ref()?);
            let links = own.link.zip(other.link).map(|(a, b)| (&model.partner_links[a], &model.partner_links[b]));
            let same_type = links.and_then(|(a, b)| agree(&a.link_type, &b.link_type));
            let same_role = links.and_then(|(a, b)| agree(&a.partner_role, &b.my_role));
            let same_name = links.is_some_and(|(a, b)| a.name == b.name);
            match (same_type, same_role, agree(&own.port_type, &other.port_type)) {
                (_, _, Some(false)) | (Some(true), Some(false), _) => None,
                (Some(true), ..) => Some(if same_name { 0 } else { 1 }),
                _ if same_name => Some(2),
                (None, ..) | (_, _, Some(true)) | (_, Some(true), _) => Some(3),
                _ => None,
            }
        };
        let candidates = if model.processes.len() > 1 { 0..offered } else { 0..0 };
        let Some(best) = candidates.clone().filter_map(fit).min() else { return Vec::new() };
        let found = candidates.filter(|&index| fit(index) == Some(best)).collect();
        if best == 3 {
            let Element { id, origin, .. } = &model.activities[invoke].element;
            let text = format!("'{id}' is joined to its receiver by the operation '{}' alone", own.operation);
            model.note(NoteKind::Assumption, "joined-by-operation", origin.clone(), text);
        }
        found
    }

    /// Lists the operations that are left to a party outside although their link leads to a given process.
    /// They do not block: a link can have several callers, and a blocked process would hide its leaks.
    fn note_unmatched(&self, model: &mut Model) {
        let peers = self.peers(model);
        for operation in self.operations.iter().filter(|operation| operation.party.is_none()) {
            let (node, lack) = match (&operation.callers[..], &operation.receivers[..]) {
                (&[caller, ..], []) => (caller, "receives"),
                ([], &[receiver, ..]) => (receiver, "sends"),
                _ => continue,
            };
            let port = port(model, node);
            let Some((link, &peer)) = port.link.and_then(|link| Some((link, peers.get(&link)?))) else { continue };
            let Element { id, origin, .. } = &model.activities[node].element;
            let text = format!(
                "the partner link '{}' leads to '{}', which never {lack} the operation '{}'; \
                 a party outside is taken to serve '{id}', which would otherwise never succeed",
                model.partner_links[link].name,
                model.activities[model.processes[peer]].element.display(),
                port.operation
            );
            model.note(NoteKind::Assumption, "unmatched-operation", origin.clone(), text);
        }
    }

    /// By partner link, a given process at its other end: by a joined operation, else by type and role.
    fn peers(&self, model: &Model) -> FxHashMap<usize, usize> {
        let end = |&node: &Node| (port(model, node).link, model.activities[node].process);
        let mut peers = FxHashMap::default();
        let mut pair = |a: (Option<usize>, usize), b: (Option<usize>, usize)| {
            for (link, process) in [(a.0, b.1), (b.0, a.1)].into_iter().filter(|_| a.1 != b.1) {
                link.map(|link| peers.entry(link).or_insert(process));
            }
        };
        for operation in &self.operations {
            if let Some(receiver) = operation.receivers.first() {
                operation.callers.iter().for_each(|caller| pair(end(caller), end(receiver)));
            }
        }
        let role = |(link, _): (Option<usize>, usize), calls: bool| {
            let link = &model.partner_links[link?];
            link.link_type.as_ref().zip(if calls { &link.partner_role } else { &link.my_role }.as_ref())
        };
        let receivers = self.operations.iter().flat_map(|operation| &operation.receivers).map(end);
        let offered: FxHashMap<_, _> = receivers.filter_map(|end| Some((role(end, false)?, end))).collect();
        for caller in self.operations.iter().flat_map(|operation| &operation.callers).map(end) {
            if let Some(&receiver) = role(caller, true).and_then(|role| offered.get(&role)) {
                pair(caller, receiver);
            }
        }
        peers
    }

    fn party(&mut self, link: Option<usize>, name: &str, origin: &Origin) -> usize {
        let known = self.parties.iter().position(|party| party.link == link && party.element.name == name);
        known.unwrap_or_else(|| {
            self.parties.push(Party { element: Element::new("", name, origin.clone()), link, says: Vec::new() });
            self.parties.len() - 1
        })
    }

    /// One line of the policy's `[messages]`.
    fn correct(&mut self, model: &Model, correction: &Correction) -> Result<()> {
        let select = |pattern: &Pattern, is: fn(&Kind) -> bool| -> Vec<Node> {
            let fits = |&node: &Node| {
                let activity = &model.activities[node];
                is(&activity.kind) && activity.element.is_named(pattern)
            };
            (0..model.activities.len()).filter(fits).collect()
        };
        let sends = |kind: &Kind| matches!(kind, Kind::Invoke(_) | Kind::Reply(..));
        let senders = select(&correction.key, sends);
        if senders.is_empty() {
            let known = model.activities.iter().filter(|a| sends(&a.kind)).map(|a| a.element.id.as_str());
            return Err(correction.key.unmatched("activity that sends", known));
        }
        for value in &correction.values {
            let receivers = select(value, |kind| matches!(kind, Kind::Receive(_)));
            let is_process = |root: Node| value.matches("", &model.activities[root].element.name);
            if receivers.is_empty()
                && (value.text.contains('*') || model.processes.iter().any(|&root| is_process(root)))
            {
                let known = model.activities.iter().filter(|a| matches!(a.kind, Kind::Receive(_)));
                return Err(value.unmatched("activity that receives", known.map(|a| a.element.id.as_str())));
            }
            let link = model.partner_links.iter().position(|link| collapse(&link.name) == value.text);
            let origin = link.map_or(&value.origin, |link| &model.partner_links[link].origin);
            let party = receivers.is_empty().then(|| self.party(link, &value.text, origin));
            for &sender in &senders {
                if matches!(model.activities[sender].kind, Kind::Reply(..)) {
                    let refusal = || value.origin.error("a <reply> goes to its caller; name a subject, not a receiver");
                    self.operations[self.of[&sender][0]].party = Some(party.ok_or_else(refusal)?);
                } else if party.is_some() {
                    self.of.entry(sender).or_default().push(self.operations.len());
                    self.operations.push(Operation { party, ..Operation::default() });
                } else {
                    let operations: Vec<usize> = receivers.iter().map(|receiver| self.of[receiver][0]).collect();
                    let own = self.of.entry(sender).or_default();
                    own.extend(operations);
                    own.sort_unstable();
                    own.dedup();
                }
            }
        }
        Ok(())
    }

    fn add_messages(&mut self, model: &mut Model, index: usize) {
        let operation = &self.operations[index];
        let mut ends = operation.receivers.iter().chain(&operation.replies).chain(&operation.callers).copied();
        let two_way = !operation.replies.is_empty() || ends.clone().any(|node| port(model, node).two_way);
        let Some(first) = ends.next() else { return };
        let (called, joined) = (!operation.callers.is_empty(), !operation.receivers.is_empty());
        let (Element { id, origin, .. }, port) = (model.activities[first].element.clone(), port(model, first));
        let (link, name) = (port.link, port.operation.clone());
        let link_name = link.map_or("outside", |link| &model.partner_links[link].name).to_owned();
        let party = (!(called && joined)).then(|| {
            let origin = link.map_or(&origin, |link| &model.partner_links[link].origin);
            self.operations[index].party.unwrap_or_else(|| self.party(link, &link_name, origin))
        });
        let id = format!("{link_name}.{}", if name.is_empty() { &id } else { &name });
        let mut message = |suffix: &str| {
            let datum = model.add_datum(&format!("{id}{suffix}"), origin.clone(), DatumKind::Message, None);
            model.data[datum].element.name = if name.is_empty() { String::new() } else { format!("{name}{suffix}") };
            datum
        };
        let operation = &mut self.operations[index];
        (operation.party, operation.request) = (party, message(""));
        operation.answer = two_way.then(|| message(".answer"));
        if let Some(party) = party {
            self.parties[party].says.extend(if called { operation.answer } else { Some(operation.request) });
        }
    }

    /// Finds the processes that others start, and the activities that can run more than once.
    fn count_instances(&mut self, model: &mut Model) -> Result<()> {
        for &root in &model.processes {
            let creates = |&node: &Node| model.activities[node].port().is_some_and(|port| port.creates_instance);
            let mut created_by: Vec<usize> = model.within(root).filter(creates).map(|n| self.of[&n][0]).collect();
            if created_by.iter().any(|&index| self.operations[index].party.is_some()) {
                created_by.clear();
            }
            created_by.sort_unstable();
            created_by.dedup();
            self.instances.push(Instances { created_by, several: false });
        }
        if self.instances.iter().all(|instances| !instances.created_by.is_empty()) {
            let cause = "each of these processes is started by another of them, so none can be the first";
            return Err(model.activities[0].element.origin.error(cause));
        }
        let mut settled = false;
        while !settled {
            for node in 0..model.activities.len() {
                model.activities[node].repeated = match model.activities[node].parent {
                    Some(parent) => model.activities[parent].repeated || model.repeats(parent, node),
                    None => self.instances[model.activities[node].process].several,
                };
            }
            settled = true;
            for instances in self.instances.iter_mut().filter(|instances| !instances.several) {
                let callers = instances.created_by.iter().flat_map(|&index| &self.operations[index].callers);
                instances.several = callers.map(|&c| 1 + usize::from(model.activities[c].repeated)).sum::<usize>() > 1;
                settled &= !instances.several;
            }
        }
        Ok(())
    }

    /// The messages that `node` receives.
    pub(super) fn received(&self, model: &Model, node: Node) -> Vec<DatumId> {
        let operations = self.of.get(&node).into_iter().flatten().map(|&index| &self.operations[index]);
        match model.activities[node].kind {
            Kind::Receive(_) => operations.map(|operation| operation.request).collect(),
            Kind::Invoke(_) => operations.filter_map(|operation| operation.answer).collect(),
            _ => Vec::new(),
        }
    }
}
