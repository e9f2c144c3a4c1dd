//! Where messages go: by the policy, else by message flows, else by their message's name. What
//! stays unpaired goes to, or comes from, a black box.

use super::code::expression::constant;
use super::engines::connectors;
use super::files::{Files, filled, key, refuse};
use super::model::{BlackBox, Channel, ChannelId, Event, Kind, Model, NodeId, Scope};
use super::{corrections, descriptions, order};
use crate::error::{Origin, Result};
use crate::formats::Correction;
use crate::formats::xml::Xml;
use crate::net::{Element, NoteKind, Subject, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, PartialEq)]
enum End {
    Nodes(Vec<NodeId>),
    Pool(SubjectId),
    /// The file does not say.
    Open,
}

impl End {
    fn nodes(&self) -> &[NodeId] {
        if let Self::Nodes(nodes) = self { nodes } else { &[] }
    }
}

/// A message on its way from one end to the other.
#[derive(Clone)]
struct Link<'a> {
    from: End,
    to: End,
    /// What names it, best first: its flow, its message, and the node at its one known end.
    names: Vec<&'a Xml>,
}

struct Pairing<'f, 'a> {
    files: &'f Files<'a>,
    model: &'f mut Model<'a>,
    links: Vec<Link<'a>>,
}

pub(super) fn pair<'a>(files: &Files<'a>, model: &mut Model<'a>, corrections: &[Correction]) -> Result<()> {
    let mut pairing = Pairing { files, model, links: Vec::new() };
    pairing.read_flows()?;
    pairing.correct(corrections)?;
    pairing.add_open_ends();
    pairing.join_by_name();
    pairing.join_drawn_namesakes();
    pairing.note_intermediaries();
    for link in std::mem::take(&mut pairing.links) {
        pairing.add_channel(&link);
    }
    Ok(())
}

fn is_send(model: &Model, node: NodeId) -> bool {
    let node = &model.nodes[node];
    &*node.xml.name == "sendTask"
        || (node.kind == Kind::Throw && node.has(Event::Message))
        || connectors::sends(node.xml)
}

fn is_receive(model: &Model, node: NodeId) -> bool {
    let node = &model.nodes[node];
    &*node.xml.name == "receiveTask"
        || (node.kind != Kind::Throw && node.has(Event::Message))
        || connectors::awaited_name(node.xml).is_some()
}

impl<'a> Pairing<'_, 'a> {
    fn messages_of(&self, node: NodeId) -> Vec<&'a Xml> {
        let node = &self.model.nodes[node];
        let holders = std::iter::once(node.xml).chain(node.events.iter().map(|&(_, xml)| xml));
        holders.filter_map(|xml| self.files.follow(xml, "messageRef")).collect()
    }

    fn read_flows(&mut self) -> Result<()> {
        for flow in self.files.all("collaboration").flat_map(|collaboration| collaboration.all("messageFlow")) {
            let (from, to) = (self.end(flow, "sourceRef")?, self.end(flow, "targetRef")?);
            let mut names: Vec<&Xml> = std::iter::once(flow).chain(self.files.follow(flow, "messageRef")).collect();
            names.extend(from.nodes().iter().chain(to.nodes()).flat_map(|&node| self.messages_of(node)));
            self.links.push(Link { from, to, names });
        }
        for link in self.files.all("collaboration").flat_map(|collaboration| collaboration.all("conversationLink")) {
            let text = "a conversation only sums up message flows, and carries no message of its own";
            self.model.net.note(NoteKind::Warning, "conversation", &link.origin(), text);
        }
        Ok(())
    }

    fn end(&self, flow: &Xml, attribute: &str) -> Result<End> {
        let end = self.files.require(flow, attribute)?;
        let nodes = self.model.copies.get(&key(end)).filter(|nodes| !self.model.nodes[nodes[0]].kind.is_gateway());
        let pool = self.model.pools.get(&key(end)).map(|&pool| End::Pool(pool));
        let fault = || refuse(flow, format!("ends at a <{}>, which is no activity, event or pool", end.name));
        nodes.cloned().map(End::Nodes).or(pool).ok_or_else(fault)
    }

    /// The policy's word replaces all that the diagram says of a send, or of a receive that sends nothing.
    fn correct(&mut self, lines: &[Correction]) -> Result<()> {
        let drawn = |end: for<'l> fn(&'l Link) -> &'l End| -> FxHashSet<NodeId> {
            self.links.iter().flat_map(|link| end(link).nodes()).copied().collect()
        };
        let (senders, receivers) = (drawn(|link| &link.from), drawn(|link| &link.to));
        let receives = |model: &Model, node| is_receive(model, node) || receivers.contains(&node);
        let eligible = |model: &Model, node: NodeId| !model.nodes[node].kind.is_gateway();
        let mut added = Vec::new();
        for (node, values) in corrections::assign(self.model, lines, "activity or event", eligible)? {
            let inbound = receives(self.model, node) && !is_send(self.model, node) && !senders.contains(&node);
            let own = End::Nodes(vec![node]);
            let replaced = |link: &mut Link| (if inbound { &link.to } else { &link.from }).nodes().contains(&node);
            let mut names: Vec<&Xml> = self.links.extract_if(.., replaced).flat_map(|link| link.names).collect();
            names.extend(self.messages_of(node).into_iter().chain([self.model.nodes[node].xml]));
            for value in values {
                let model = &*self.model;
                let matches = |element: &Element| element.is_named(value);
                let nodes =
                    (0..model.nodes.len()).filter(|&n| n != node && eligible(model, n) && matches(model.element(n)));
                let (fitting, others): (Vec<_>, Vec<_>) = nodes.partition(|&n| receives(model, n) != inbound);
                let subjects = model.net.subjects.entries().filter(|(_, subject)| matches(&subject.element));
                let mut ends: Vec<End> = subjects.map(|(subject, _)| End::Pool(subject)).collect();
                if !fitting.is_empty() || (ends.is_empty() && !others.is_empty()) {
                    ends = vec![End::Nodes(if fitting.is_empty() { others } else { fitting })];
                } else if ends.is_empty() && value.text.contains('*') {
                    return Err(
                        value.unmatched("receive or subject", model.net.subjects.iter().map(|s| s.element.display()))
                    );
                } else if ends.is_empty() {
                    ends.push(End::Pool(self.new_subject(&value.text, value.origin.clone())));
                }
                for end in ends {
                    let (from, to) = if inbound { (end, own.clone()) } else { (own.clone(), end) };
                    added.push(Link { from, to, names: names.clone() });
                }
            }
            if !self.links.iter().chain(&added).any(|link| link.from == own || link.to == own) {
                return Err(self.model.nodes[node].xml.error(format!(
                    "the policy's [messages] gives '{}' nobody to talk to; name a receive or a subject",
                    self.model.element(node).display()
                )));
            }
        }
        self.links.extend(added);
        Ok(())
    }

    fn new_subject(&mut self, name: &str, origin: Origin) -> SubjectId {
        self.model.net.subjects.push(Subject { element: Element::new(name, name, origin), ..Subject::default() })
    }

    fn add_open_ends(&mut self) {
        let senders: FxHashSet<NodeId> = self.links.iter().flat_map(|link| link.from.nodes()).copied().collect();
        let receivers: FxHashSet<NodeId> = self.links.iter().flat_map(|link| link.to.nodes()).copied().collect();
        for (node, sends) in (0..self.model.nodes.len()).flat_map(|node| [(node, true), (node, false)]) {
            let is_open = match sends {
                true => !senders.contains(&node) && is_send(self.model, node),
                false => !receivers.contains(&node) && is_receive(self.model, node),
            };
            let copies = &self.model.copies[&key(self.model.nodes[node].xml)];
            if !is_open || copies[0] != node {
                continue;
            }
            let (own, xml) = (End::Nodes(copies.clone()), self.model.nodes[node].xml);
            let (from, to) = if sends { (own, End::Open) } else { (End::Open, own) };
            let mut namings: Vec<_> = self.messages_of(node).into_iter().map(|message| vec![message, xml]).collect();
            if namings.is_empty() {
                namings.push(vec![xml]);
            }
            self.links.extend(namings.into_iter().map(|names| Link { from: from.clone(), to: to.clone(), names }));
        }
    }

    /// The word by which the two halves of a message find each other.
    fn word(&self, link: &Link) -> Option<String> {
        let named = |kind: &str| link.names.iter().find(|xml| &*xml.name == kind && filled(xml, "name").is_some());
        let bare = || link.names.iter().find(|xml| &*xml.name == "message");
        if let Some(name) = self.engine_name(link) {
            return Some(name.to_owned());
        }
        let element = self.files.element(named("message").or_else(|| named("messageFlow")).or_else(bare)?);
        Some(constant(element.display()).unwrap_or(element.display()).to_owned())
    }

    /// The name that a field or an extension gives it, by which the engine goes.
    fn engine_name(&self, link: &Link) -> Option<&'a str> {
        let xml = |&node: &NodeId| self.model.nodes[node].xml;
        let sent = link.from.nodes().iter().map(xml).find_map(connectors::sent_name);
        sent.or_else(|| link.to.nodes().iter().map(xml).find_map(connectors::awaited_name))
    }

    /// Whether a half that ends at `end` may end at one of `nodes`.
    fn admits(&self, end: &End, nodes: &[NodeId]) -> bool {
        let pool = |&node: &NodeId| self.model.scopes[self.model.root_of(node)].subject;
        *end == End::Open || nodes.iter().any(|node| *end == End::Pool(pool(node)))
    }

    /// A process that passes a message on does not send it to itself.
    fn passes_on(&self, receivers: &[NodeId], senders: &[NodeId]) -> bool {
        receivers.iter().any(|&receiver| senders.iter().any(|&sender| order::leads_to(self.model, receiver, sender)))
    }

    /// Joins each half that has only a sender with the halves of the same name that have only a receiver.
    fn join_by_name(&mut self) {
        let mut inbound: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        let is_half = |known: &End, other: &End| matches!(known, End::Nodes(_)) && !matches!(other, End::Nodes(_));
        for (at, link) in self.links.iter().enumerate().filter(|(_, link)| is_half(&link.to, &link.from)) {
            self.word(link).into_iter().for_each(|word| inbound.entry(word).or_default().push(at));
        }
        let mut used = FxHashSet::default();
        let mut joined: Vec<Link> = Vec::new();
        let mut by_receivers: FxHashMap<Vec<usize>, usize> = FxHashMap::default();
        for (at, send) in self.links.iter().enumerate().filter(|(_, link)| is_half(&link.from, &link.to)) {
            let senders = send.from.nodes();
            let fits = |&other: &usize| {
                let receive = &self.links[other];
                let receivers = receive.to.nodes();
                self.admits(&send.to, receivers)
                    && self.admits(&receive.from, senders)
                    && !self.passes_on(receivers, senders)
            };
            let candidates = self.word(send).and_then(|word| inbound.get(&word));
            let partners: Vec<usize> = candidates.into_iter().flatten().copied().filter(fits).collect();
            if partners.is_empty() {
                continue;
            }
            used.extend(partners.iter().copied().chain([at]));
            let to = End::Nodes(partners.iter().flat_map(|&other| self.links[other].to.nodes()).copied().collect());
            let their_names: Vec<&Xml> = partners.iter().flat_map(|&other| &self.links[other].names).copied().collect();
            let position = *by_receivers.entry(partners).or_insert(joined.len());
            if position == joined.len() {
                joined.push(Link { from: End::Open, to, names: Vec::new() });
            }
            let link = &mut joined[position];
            link.from = End::Nodes([link.from.nodes(), senders].concat());
            link.names.extend(send.names.iter().chain(&their_names));
        }
        let unused = std::mem::take(&mut self.links).into_iter().enumerate().filter(|(at, _)| !used.contains(at));
        self.links = unused.map(|(_, link)| link).chain(joined).collect();
    }

    /// Modellers draw one flow for a message that several elements send, or several receive. The
    /// others share that flow.
    fn join_drawn_namesakes(&mut self) {
        let is_open = |link: &mut Link| link.from == End::Open || link.to == End::Open;
        let halves: Vec<Link> = self.links.extract_if(.., is_open).collect();
        let mut drawn: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (at, link) in self.links.iter().enumerate() {
            self.word(link).into_iter().for_each(|word| drawn.entry(word).or_default().push(at));
        }
        for half in halves {
            let sends = half.to == End::Open;
            let fits = |&at: &usize| match &self.links[at] {
                Link { from: End::Nodes(_), to, .. } if sends => !self.passes_on(to.nodes(), half.from.nodes()),
                Link { from, to: End::Nodes(_), .. } if !sends => !self.passes_on(half.to.nodes(), from.nodes()),
                _ => false,
            };
            let namesakes = self.word(&half).and_then(|word| drawn.get(&word));
            let shared: Vec<usize> = namesakes.into_iter().flatten().copied().filter(fits).collect();
            for &at in &shared {
                let link = &mut self.links[at];
                let (end, own) = if sends { (&mut link.from, &half.from) } else { (&mut link.to, &half.to) };
                *end = End::Nodes([end.nodes(), own.nodes()].concat());
                link.names.extend(&half.names);
            }
            self.links.extend(shared.is_empty().then_some(half));
        }
    }

    /// An activity that does both sends first, which suits a request. Between two other parties it may
    /// rather be meant to pass its message on, and a subprocess to answer it.
    fn note_intermediaries(&mut self) {
        let model = &*self.model;
        let party = |end: &End| match end {
            End::Nodes(nodes) => Some(model.scopes[model.root_of(nodes[0])].subject),
            End::Pool(subject) => Some(*subject),
            End::Open => None,
        };
        let mut parties: BTreeMap<NodeId, [BTreeSet<_>; 2]> = BTreeMap::new();
        for Link { from, to, .. } in &self.links {
            from.nodes().iter().for_each(|&node| _ = parties.entry(node).or_default()[0].insert(party(to)));
            to.nodes().iter().for_each(|&node| _ = parties.entry(node).or_default()[1].insert(party(from)));
        }
        for (node, [told, heard]) in parties {
            let own = &self.model.nodes[node];
            let may_answer = own.body.is_some() && !told.is_empty();
            if own.kind == Kind::Activity && !heard.is_empty() && (may_answer || !told.is_subset(&heard)) {
                let clause = "is assumed to send before it receives, so it passes on nothing that it receives";
                self.model.note(node, NoteKind::Assumption, "sends-first", clause);
            }
        }
    }

    fn black_box(&mut self, end: &End, origin: &Origin) -> Option<BlackBox> {
        let subject = match end {
            End::Nodes(_) => return None,
            End::Pool(subject) => *subject,
            End::Open => {
                let known = self.model.net.subjects.entries().find(|(_, subject)| subject.element.name == "outside");
                known.map(|(id, _)| id).unwrap_or_else(|| self.new_subject("outside", origin.clone()))
            }
        };
        Some(self.model.black_box(subject))
    }

    /// A flow at the border of a pool that shows its process does not say which element it belongs to.
    fn cross_borders(&mut self, channel: ChannelId) {
        let model = &mut *self.model;
        let Channel { colour, from, to } = model.channels[channel];
        for (end, arrives) in [(to, true), (from, false)] {
            let Some(BlackBox { subject, .. }) = end else { continue };
            let is_inside = |scope: &Scope| scope.owner.is_none() && model.lies_in(subject, scope.subject);
            let Some(root) = model.scopes.iter().position(is_inside) else { continue };
            let (scope, message) = (&mut model.scopes[root], model.net.colours[colour].element.clone());
            let (held, clause) = match arrives {
                true => (&mut scope.inbox, "goes to no element of '{}': any may have received it"),
                false => (&mut scope.outbox, "comes from no element of '{}': it may hold all that they receive"),
            };
            held.insert(colour);
            let clause = clause.replace("{}", model.net.subjects[subject].element.display());
            let text = format!("the message '{}' {clause}", message.described());
            model.net.note(NoteKind::Assumption, "pool-border", &message.origin, text);
        }
    }

    fn add_channel(&mut self, link: &Link<'a>) {
        let elements: Vec<Element> = link.names.iter().map(|xml| self.files.element(xml)).collect();
        let (from, to) =
            (self.black_box(&link.from, &elements[0].origin), self.black_box(&link.to, &elements[0].origin));
        let name = elements.iter().map(|element| &element.name).find(|name| !name.is_empty());
        let colour = self.model.add_colour(Element { name: name.cloned().unwrap_or_default(), ..elements[0].clone() });
        self.model.net.colours[colour].label_from = from.map(|pool| pool.subject);
        self.model.net.colours[colour].persistent = true;
        let id: ChannelId = self.model.channels.len();
        self.model.channels.push(Channel { colour, from, to });
        descriptions::of_message(self.model, id, link.from.nodes(), link.to.nodes());
        self.cross_borders(id);
        self.model.alias(colour, self.engine_name(link).unwrap_or_default());
        for (xml, element) in link.names.iter().zip(&elements).filter(|(xml, _)| xml.name.starts_with("message")) {
            self.model.alias(colour, &element.id);
            self.model.alias(colour, &element.name);
            self.model.message_flows.entry(key(xml)).or_default().push(id);
        }
        for &node in link.from.nodes() {
            self.model.nodes[node].sends.push(id);
            if link.to == End::Open {
                let clause = "sends a message that nothing receives: it is assumed to go to 'outside'";
                self.model.note(node, NoteKind::Assumption, "unpaired-send", clause);
            }
        }
        for &node in link.to.nodes() {
            self.model.nodes[node].receives.push(id);
            if link.from == End::Open {
                let clause = "receives a message that nothing sends: it is assumed to come from 'outside'";
                self.model.note(node, NoteKind::Assumption, "unpaired-receive", clause);
            }
        }
    }
}
