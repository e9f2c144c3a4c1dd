//! A constellation between its files and its net: nodes and flows in a tree of scopes.
//!
//! Each call has its own scope with its own nodes. The copies of one element share its activity.

pub(super) use super::access::Access;
use super::files::Key;
use crate::formats::xml::Xml;
use crate::net::{ActivityId, ColourId, Element, Net, NoteKind, SubjectId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub(super) type NodeId = usize;
pub(super) type FlowId = usize;
pub(super) type ScopeId = usize;
pub(super) type ChannelId = usize;
pub(super) type Data = BTreeSet<ColourId>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A task, a subprocess or a call.
    Activity,
    /// An event subprocess.
    Handler,
    Start,
    Catch,
    Boundary,
    /// An intermediate throwing event, or an end event.
    Throw,
    Exclusive,
    Inclusive,
    Parallel,
    EventBased,
}

impl Kind {
    pub(super) fn is_gateway(self) -> bool {
        matches!(self, Self::Exclusive | Self::Inclusive | Self::Parallel | Self::EventBased)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Message,
    Timer,
    Conditional,
    Signal,
    Error,
    Escalation,
    Cancel,
    Compensate,
    Link,
    Terminate,
}

/// A loop or multi-instance marker.
#[derive(Clone, Copy)]
pub(super) struct Repeat<'a> {
    pub(super) xml: &'a Xml,
    pub(super) may_skip: bool,
    /// It names a collection, a number or a condition, and is not just a marker.
    pub(super) says_how_often: bool,
    /// The most runs, where the file gives a number.
    pub(super) most: Option<u32>,
}

/// Where an error, an escalation or a cancellation goes.
#[derive(Clone, Copy)]
pub(super) struct Raise {
    /// A boundary event or a handler's start event. `None` ends the whole instance.
    pub(super) catcher: Option<NodeId>,
    /// The scope around the thrower that an interrupting catcher stops.
    pub(super) scope: ScopeId,
    pub(super) uncaught: Uncaught,
}

/// Whether an error without a catcher may also be a plain end, as it is in Camunda 7.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Uncaught {
    Aborts,
    Ignored,
    /// The file does not tell its engine.
    MayBeIgnored,
}

pub(super) struct Node<'a> {
    pub(super) xml: &'a Xml,
    pub(super) kind: Kind,
    pub(super) scope: ScopeId,
    pub(super) activity: ActivityId,
    pub(super) subject: SubjectId,
    pub(super) incoming: Vec<FlowId>,
    pub(super) outgoing: Vec<FlowId>,
    /// Its event definitions.
    pub(super) events: Vec<(Event, &'a Xml)>,
    /// Of a boundary event, a handler and a handler's start event.
    pub(super) interrupts: bool,
    pub(super) attached_to: Option<NodeId>,
    /// All but those for compensation.
    pub(super) boundaries: Vec<NodeId>,
    /// The activity or the handler that undoes it.
    pub(super) undone_by: Option<NodeId>,
    /// It runs only to undo something.
    pub(super) compensates: bool,
    /// It can start its process although it is no start event.
    pub(super) instantiates: bool,
    pub(super) body: Option<ScopeId>,
    pub(super) repeat: Option<Repeat<'a>>,
    pub(super) raises: Vec<Raise>,
    /// An error or an escalation may come to it that no event is seen to throw there.
    pub(super) guessed: bool,
    /// The activities that it has undone, in that order.
    pub(super) undoes: Vec<NodeId>,
    pub(super) sends: Vec<ChannelId>,
    pub(super) receives: Vec<ChannelId>,
    /// The throwers of the signals that it catches.
    pub(super) signalled_by: Vec<NodeId>,
    /// The catchers of the signals that it throws.
    pub(super) signals: Vec<NodeId>,
    /// The data of the signals that it catches.
    pub(super) hears: Data,
    pub(super) access: Access,
}

impl Node<'_> {
    pub(super) fn has(&self, event: Event) -> bool {
        self.events.iter().any(|&(own, _)| own == event)
    }

    /// Whether it can read and write. A gateway does only through a listener.
    pub(super) fn works(&self) -> bool {
        !self.kind.is_gateway() || self.access.has_listener
    }

    /// Whether it sends when it starts and receives when it ends.
    pub(super) fn does_both(&self) -> bool {
        !self.sends.is_empty() && !self.receives.is_empty() && !self.access.receives_first
    }

    pub(super) fn is_ad_hoc(&self) -> bool {
        &*self.xml.name == "adHocSubProcess"
    }

    /// Whether it decides, when it ends, on how it goes on.
    pub(super) fn has_several_exits(&self) -> bool {
        self.repeat.is_some() || !self.boundaries.is_empty() || self.is_ad_hoc() || self.has_skip_expression()
    }

    /// Flowable and Activiti pass over an activity whose `skipExpression` is true.
    pub(super) fn has_skip_expression(&self) -> bool {
        self.kind == Kind::Activity && self.xml.attribute("skipExpression").is_some_and(|text| !text.trim().is_empty())
    }

    pub(super) fn may_be_skipped(&self) -> bool {
        self.has_skip_expression() || self.repeat.is_some_and(|repeat| repeat.may_skip)
    }

    pub(super) fn waits_for_several_tokens(&self) -> bool {
        self.xml.attribute("startQuantity").is_some_and(|count| !["", "0", "1"].contains(&count.trim()))
    }

    /// Whether it waits for more than one of its incoming flows.
    pub(super) fn joins(&self) -> bool {
        matches!(self.kind, Kind::Parallel | Kind::Inclusive) && self.incoming.len() > 1
    }
}

pub(super) struct Flow<'a> {
    /// The sequence flow, or the throwing event of a link.
    pub(super) xml: &'a Xml,
    pub(super) element: Element,
    pub(super) source: NodeId,
    pub(super) target: NodeId,
    /// Set if it is a branch of a decision.
    pub(super) activity: Option<ActivityId>,
    pub(super) condition: Option<&'a Xml>,
    pub(super) is_default: bool,
    /// Its position among the flows of its scope.
    pub(super) position: usize,
}

/// A process, a subprocess, or one call's copy of a process.
pub(super) struct Scope<'a> {
    pub(super) xml: &'a Xml,
    pub(super) owner: Option<NodeId>,
    /// The outermost scope around it, which may be itself.
    pub(super) root: ScopeId,
    pub(super) subject: SubjectId,
    /// Innermost first.
    pub(super) callers: Vec<ActivityId>,
    pub(super) nodes: Vec<NodeId>,
    pub(super) flows: Vec<FlowId>,
    pub(super) starts: Vec<NodeId>,
    /// The messages whose flows end at its pool's border.
    pub(super) inbox: Data,
    /// Those whose flows start there.
    pub(super) outbox: Data,
}

/// A subject whose inside is not drawn, or the border of a pool whose inside is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BlackBox {
    pub(super) subject: SubjectId,
    pub(super) activity: ActivityId,
}

/// One message's way. With no black box at either end, its messages queue.
pub(super) struct Channel {
    pub(super) colour: ColourId,
    pub(super) from: Option<BlackBox>,
    pub(super) to: Option<BlackBox>,
}

impl Channel {
    pub(super) fn queues(&self) -> bool {
        self.from.is_none() && self.to.is_none()
    }
}

/// The outgoing flows of a node that may take several at once.
#[derive(Default)]
pub(super) struct Split {
    pub(super) always: Vec<FlowId>,
    pub(super) optional: Vec<FlowId>,
    /// Taken if no optional flow is.
    pub(super) default: Option<FlowId>,
}

pub(super) struct Model<'a> {
    /// So far it has subjects, activities, colours and notes.
    pub(super) net: Net,
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) flows: Vec<Flow<'a>>,
    pub(super) scopes: Vec<Scope<'a>>,
    pub(super) channels: Vec<Channel>,
    /// The nodes that stand for each element.
    pub(super) copies: FxHashMap<Key, Vec<NodeId>>,
    /// The subject of each participant.
    pub(super) pools: FxHashMap<Key, SubjectId>,
    /// The channels of each message flow.
    pub(super) message_flows: FxHashMap<Key, Vec<ChannelId>>,
    /// The subjects of each lane. It has one for each subject that calls its process.
    pub(super) lanes: FxHashMap<Key, Vec<SubjectId>>,
    /// The data that only expressions and mappings name.
    pub(super) variables: Data,
    pub(super) stores: Data,
    /// By root scope, the data that its processes hold or refer to.
    pub(super) in_scope: FxHashMap<ScopeId, Data>,
    /// The data that associations give to black boxes.
    pub(super) box_access: BTreeMap<BlackBox, Access>,
    boxes: FxHashMap<SubjectId, BlackBox>,
    colour_ids: FxHashSet<String>,
}

impl<'a> Model<'a> {
    pub(super) fn new(name: &str) -> Self {
        let mut net = Net::new(name);
        net.process = true;
        let colour_ids = net.colours.iter().map(|colour| colour.element.id.clone()).collect();
        let (copies, pools, message_flows, lanes, variables, stores, box_access, boxes) = Default::default();
        let (nodes, flows, scopes, channels) = Default::default();
        Self {
            net,
            nodes,
            flows,
            scopes,
            channels,
            copies,
            pools,
            message_flows,
            lanes,
            variables,
            stores,
            in_scope: FxHashMap::default(),
            box_access,
            boxes,
            colour_ids,
        }
    }

    pub(super) fn black_box(&mut self, subject: SubjectId) -> BlackBox {
        let net = &mut self.net;
        let new = || BlackBox { subject, activity: net.add_activity(net.subjects[subject].element.clone(), "pool") };
        *self.boxes.entry(subject).or_insert_with(new)
    }

    /// Whether `subject` is `outer` or a lane in it.
    pub(super) fn lies_in(&self, subject: SubjectId, outer: SubjectId) -> bool {
        std::iter::successors(Some(subject), |&lane| self.net.subjects[lane].parent).any(|around| around == outer)
    }

    pub(super) fn element(&self, node: NodeId) -> &Element {
        &self.net.activities[self.nodes[node].activity].element
    }

    /// Notes that the node, which the text names first, `clause`.
    pub(super) fn note(&mut self, node: NodeId, kind: NoteKind, code: &'static str, clause: impl AsRef<str>) {
        let element = self.element(node).clone();
        self.net.note(kind, code, &element.origin, format!("'{}' {}", element.described(), clause.as_ref()));
    }

    /// A new datum. If its id is taken, as a variable's name may be by another process, it gets a number.
    pub(super) fn add_colour(&mut self, mut element: Element) -> ColourId {
        let wanted = element.id.clone();
        for number in 2.. {
            if self.colour_ids.insert(element.id.clone()) {
                break;
            }
            element.id = format!("{wanted}#{number}");
        }
        let colour = self.net.add_colour(element);
        self.alias(colour, &wanted);
        colour
    }

    /// Lets a policy select `colour` by `word` too.
    pub(super) fn alias(&mut self, colour: ColourId, word: &str) {
        let (colour, word) = (&mut self.net.colours[colour], crate::names::collapse(word));
        let known = [&colour.element.id, &colour.element.name].into_iter().chain(&colour.aliases).any(|w| *w == word);
        if !known && !word.is_empty() {
            colour.aliases.push(word);
        }
    }

    pub(super) fn root_of(&self, node: NodeId) -> ScopeId {
        self.scopes[self.nodes[node].scope].root
    }

    /// The node, the owner of its scope, and so on outwards.
    pub(super) fn outwards(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&inner| self.scopes[self.nodes[inner].scope].owner)
    }

    /// The node and all that it contains, at any depth.
    pub(super) fn with_contents(&self, node: NodeId) -> Vec<NodeId> {
        let mut all = vec![node];
        let mut next = 0;
        while let Some(&outer) = all.get(next) {
            all.extend(self.nodes[outer].body.iter().flat_map(|&body| &self.scopes[body].nodes));
            next += 1;
        }
        all
    }

    /// The event subprocesses of `scope`, but for those that compensate.
    pub(super) fn handlers(&self, scope: ScopeId) -> impl Iterator<Item = NodeId> {
        let is_handler = |&n: &NodeId| self.nodes[n].kind == Kind::Handler && !self.nodes[n].compensates;
        self.scopes[scope].nodes.iter().copied().filter(is_handler)
    }

    /// The nodes that a token can go to next.
    pub(super) fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let node = &self.nodes[node];
        node.outgoing.iter().map(|&flow| self.flows[flow].target).chain(node.boundaries.iter().copied())
    }

    pub(super) fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let node = &self.nodes[node];
        node.incoming.iter().map(|&flow| self.flows[flow].source).chain(node.attached_to)
    }

    pub(super) fn split(&self, node: NodeId) -> Split {
        let node = &self.nodes[node];
        let mut split = Split::default();
        for &id in &node.outgoing {
            let flow = &self.flows[id];
            match node.kind {
                Kind::Parallel => split.always.push(id),
                _ if flow.is_default => split.default = Some(id),
                Kind::Inclusive => split.optional.push(id),
                _ if flow.condition.is_some() => split.optional.push(id),
                _ => split.always.push(id),
            }
        }
        if split.optional.is_empty() {
            split.always.extend(split.default.take());
        }
        split
    }

    /// Whether its outgoing flows are the branches of a decision on data.
    pub(super) fn branches(&self, node: NodeId) -> bool {
        let outgoing = &self.nodes[node].outgoing;
        let has_text = |&flow: &FlowId| self.flows[flow].condition.is_some_and(|c| !c.text().is_empty());
        match self.nodes[node].kind {
            Kind::Parallel | Kind::EventBased => false,
            _ if outgoing.len() < 2 => outgoing.iter().any(has_text),
            Kind::Exclusive => true,
            _ => !self.split(node).optional.is_empty(),
        }
    }

    /// The event-based gateway behind which it competes with other events.
    pub(super) fn race(&self, node: NodeId) -> Option<NodeId> {
        self.predecessors(node).find(|&before| self.nodes[before].kind == Kind::EventBased)
    }

    /// Whether something about it can turn on data.
    pub(super) fn decides(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        self.branches(id) || node.has_several_exits() || node.has(Event::Conditional)
    }

    /// The messages and signals that it takes in.
    pub(super) fn received(&self, node: NodeId) -> impl Iterator<Item = ColourId> {
        self.messages_for(node).chain(self.nodes[node].hears.iter().copied())
    }

    pub(super) fn messages_for(&self, node: NodeId) -> impl Iterator<Item = ColourId> {
        self.nodes[node].receives.iter().map(|&channel| self.channels[channel].colour)
    }

    /// Whether it, or something inside it, leaves messages waiting. Such a node must not repeat without end.
    pub(super) fn fills_a_queue(&self, node: NodeId) -> bool {
        self.with_contents(node).iter().flat_map(|&n| &self.nodes[n].sends).any(|&c| self.channels[c].queues())
    }
}
