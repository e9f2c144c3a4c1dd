//! Processes as they were read: activities in document order, with every name resolved.

use super::guess::{self, Guess};
use crate::error::Origin;
use crate::net::premises::Use;
use crate::net::{Element, Note, NoteKind};
use std::ops::Range;

/// An activity's position in [`Model::activities`]. What it contains follows it directly.
pub(super) type Node = usize;
/// A position in [`Model::data`].
pub(super) type DatumId = usize;
/// A position in [`Model::faults`].
pub(super) type FaultId = usize;

#[derive(Default)]
pub(super) struct Model {
    /// The outermost activity of each process.
    pub(super) processes: Vec<Node>,
    pub(super) activities: Vec<Activity>,
    pub(super) data: Vec<Datum>,
    pub(super) links: Vec<Link>,
    pub(super) partner_links: Vec<PartnerLink>,
    /// The scope that declares each correlation set and message exchange.
    pub(super) declarers: Vec<Node>,
    pub(super) faults: Vec<Fault>,
    pub(super) notes: Vec<Note>,
}

#[derive(Default)]
pub(super) struct Activity {
    pub(super) element: Element,
    pub(super) tag: &'static str,
    pub(super) kind: Kind,
    pub(super) process: usize,
    pub(super) parent: Option<Node>,
    /// The first activity that it does not contain.
    pub(super) end: Node,
    pub(super) sources: Vec<usize>,
    pub(super) targets: Vec<usize>,
    /// Without one, any true link will do.
    pub(super) join: Option<Join>,
    pub(super) suppresses_join_failure: bool,
    pub(super) exits_on_standard_fault: bool,
    /// It can run more than once.
    pub(super) repeated: bool,
    /// What it does to data, in order: the copies of an `assign`, the initialisers of a scope.
    pub(super) steps: Vec<Access>,
    pub(super) decision: Option<Decision>,
    /// What else may decide whether it starts.
    pub(super) guesses: Vec<Guess>,
    /// The variables that an engine's own attributes and elements on it name.
    pub(super) attached: Vec<DatumId>,
    /// The faults in which it can end, besides those that it throws or passes on.
    pub(super) failures: Vec<FaultId>,
}

#[derive(Default)]
pub(super) enum Kind {
    /// It only touches data, if anything.
    #[default]
    Work,
    Wait,
    /// `receive`, `onMessage` or `onEvent`.
    Receive(Port),
    Reply(Port, Option<FaultId>),
    Invoke(Port),
    /// `onAlarm`.
    Alarm {
        repeats: bool,
    },
    Throw(FaultId),
    Rethrow,
    Exit,
    /// With the name of its target, if it has one.
    Compensate(Option<String>),
    Sequence,
    Flow(Range<usize>),
    If {
        has_else: bool,
    },
    While,
    RepeatUntil,
    ForEach(ForEach),
    /// Its children are in pairs: an event, and what follows it.
    Pick,
    /// Also a process, and the handlers within an `invoke`.
    Scope(Box<Scope>),
}

#[derive(Default)]
pub(super) struct Port {
    pub(super) link: Option<usize>,
    /// Empty where an abstract process hides it.
    pub(super) operation: String,
    pub(super) port_type: Option<String>,
    pub(super) creates_instance: bool,
    pub(super) two_way: bool,
    /// The faults that a WSDL file declares for the operation.
    pub(super) declared_faults: Option<Vec<FaultId>>,
    /// It copies the parts of a message one by one.
    pub(super) has_parts: bool,
    pub(super) correlations: Vec<Correlation>,
    /// The scope before whose end a request must be answered.
    pub(super) answered_in: Node,
}

pub(super) struct Correlation {
    /// A position in [`Model::declarers`].
    pub(super) set: usize,
    /// It can give the set its value, and it can compare the message with that value.
    pub(super) sets: bool,
    pub(super) checks: bool,
    /// For an `invoke`: the value comes from the answer.
    pub(super) by_answer: bool,
}

pub(super) struct ForEach {
    pub(super) parallel: bool,
    pub(super) counter: DatumId,
    /// The number of branches, if the file gives it in figures.
    pub(super) count: Option<u32>,
    pub(super) completion: Option<Completion>,
}

pub(super) struct Completion {
    pub(super) branches: Option<u32>,
    pub(super) successful_only: bool,
}

#[derive(Default)]
pub(super) struct Scope {
    /// What `compensateScope` calls it.
    pub(super) name: String,
    pub(super) body: Node,
    pub(super) variables: Vec<DatumId>,
    pub(super) catches: Vec<Catch>,
    pub(super) compensation: Option<Node>,
    pub(super) termination: Option<Node>,
    /// Each event, and the activity that handles it.
    pub(super) events: Vec<(Node, Node)>,
    pub(super) isolated: bool,
}

impl Scope {
    /// The fault handlers and the termination handler: those that a link may leave.
    pub(super) fn exceptional(&self) -> impl Iterator<Item = Node> {
        self.catches.iter().map(|catch| catch.body).chain(self.termination)
    }

    /// Whether `child` is one of its fault, compensation and termination handlers.
    pub(super) fn has_handler(&self, child: Node) -> bool {
        self.compensation == Some(child) || self.exceptional().any(|handler| handler == child)
    }
}

/// With neither a name nor a variable it is `catchAll`.
pub(super) struct Catch {
    pub(super) name: Option<QName>,
    pub(super) variable: Option<DatumId>,
    pub(super) body: Node,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct QName {
    /// `None` matches any.
    pub(super) namespace: Option<String>,
    pub(super) local: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Fault {
    /// The local name is empty for a fault that no file names.
    pub(super) name: QName,
    pub(super) data: Option<DataType>,
    /// The file does not raise it: we assume that it can happen.
    pub(super) assumed: bool,
}

/// By local name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum DataType {
    Message(String),
    Element(String),
    #[default]
    Other,
}

/// A join condition over the positions of an activity's targets.
pub(super) enum Join {
    Link(usize),
    Constant(bool),
    Not(Box<Join>),
    All(Vec<Join>),
    Any(Vec<Join>),
    Same(Box<Join>, Box<Join>),
    /// Opaque, or beyond Boolean logic: either outcome is possible.
    Free,
}

#[derive(Clone, Default)]
pub(super) struct Access {
    pub(super) reads: Vec<DatumId>,
    pub(super) writes: Vec<DatumId>,
    /// The part that it writes, as the file spells it; empty for the whole.
    pub(super) part: String,
    /// The partners' addresses that it reads and writes. The data-flow analysis ignores them.
    pub(super) implicit_reads: Vec<DatumId>,
    pub(super) implicit_writes: Vec<DatumId>,
    pub(super) guesses: Vec<Guess>,
    /// An abstract process hides what it reads.
    pub(super) opaque: bool,
}

#[derive(Clone, Default)]
pub(super) struct Decision {
    pub(super) guard: Vec<DatumId>,
    /// The times of a `pick`'s alarms, which those read themselves.
    pub(super) implicit: Vec<DatumId>,
    pub(super) guesses: Vec<Guess>,
    pub(super) opaque: bool,
}

#[derive(Default)]
pub(super) struct Datum {
    pub(super) element: Element,
    pub(super) kind: DatumKind,
    pub(super) data_type: DataType,
    /// The activity that declares it. Each copy of that activity has its own.
    pub(super) owner: Option<Node>,
    /// Its type has one part, so that writing the part writes it all.
    pub(super) single_part: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum DatumKind {
    #[default]
    Variable,
    /// The engine keeps it: a counter, a partner's address, the data of a fault.
    Implicit,
    Message,
}

pub(super) struct Link {
    pub(super) element: Element,
    pub(super) flow: Node,
    /// Each has one entry once the rules are checked.
    pub(super) sources: Vec<Node>,
    pub(super) targets: Vec<Node>,
    pub(super) condition: Option<Decision>,
    /// The faults in which its condition can end.
    pub(super) failures: Vec<FaultId>,
}

pub(super) struct PartnerLink {
    pub(super) name: String,
    pub(super) origin: Origin,
    /// The scope that declares it.
    pub(super) scope: Node,
    pub(super) link_type: Option<String>,
    pub(super) my_role: Option<String>,
    pub(super) partner_role: Option<String>,
    /// The partner's address, if the process assigns or reads it.
    pub(super) address: Option<DatumId>,
}

impl Activity {
    pub(super) fn scope(&self) -> Option<&Scope> {
        match &self.kind {
            Kind::Scope(scope) => Some(scope),
            _ => None,
        }
    }

    pub(super) fn port(&self) -> Option<&Port> {
        match &self.kind {
            Kind::Receive(port) | Kind::Reply(port, _) | Kind::Invoke(port) => Some(port),
            _ => None,
        }
    }

    pub(super) fn is_loop(&self) -> bool {
        matches!(self.kind, Kind::While | Kind::RepeatUntil | Kind::ForEach(_))
    }

    pub(super) fn is_structured(&self) -> bool {
        self.is_loop()
            || matches!(self.kind, Kind::Sequence | Kind::Flow(_) | Kind::If { .. } | Kind::Pick | Kind::Scope(_))
    }

    /// It can finish without running any activity within it.
    pub(super) fn is_passable(&self) -> bool {
        matches!(self.kind, Kind::If { has_else: false } | Kind::While | Kind::ForEach(_))
    }

    /// Stated or assumed, as are [`Self::writes`] and [`Self::guard`].
    pub(super) fn reads(&self) -> impl Iterator<Item = DatumId> {
        self.steps.iter().flat_map(|step| step.stated_reads().chain(guess::assumed(&step.guesses, Use::Read)))
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = DatumId> {
        self.steps.iter().flat_map(|step| {
            step.writes.iter().chain(&step.implicit_writes).copied().chain(guess::assumed(&step.guesses, Use::Write))
        })
    }

    pub(super) fn guard(&self) -> impl Iterator<Item = DatumId> {
        self.decision.iter().flat_map(|it| it.stated().chain(guess::assumed(&it.guesses, Use::Guard)))
    }
}

impl Access {
    pub(super) fn stated_reads(&self) -> impl Iterator<Item = DatumId> {
        self.reads.iter().chain(&self.implicit_reads).copied()
    }
}

impl Decision {
    pub(super) fn stated(&self) -> impl Iterator<Item = DatumId> {
        self.guard.iter().chain(&self.implicit).copied()
    }
}

impl Model {
    /// `node` and all that it contains.
    pub(super) fn within(&self, node: Node) -> Range<Node> {
        node..self.activities[node].end
    }

    pub(super) fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let inside = move |child: Node| (child < self.activities[node].end).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.activities[child].end))
    }

    /// Each activity around `node`, the innermost first, with its child on the way to `node`.
    pub(super) fn ancestors(&self, node: Node) -> impl Iterator<Item = (Node, Node)> {
        let up = |child: Node| self.activities[child].parent.map(|parent| (parent, child));
        std::iter::successors(up(node), move |&(parent, _)| up(parent))
    }

    /// Whether `parent` can run its `child` several times.
    pub(super) fn repeats(&self, parent: Node, child: Node) -> bool {
        let handles = |scope: &Scope| scope.events.iter().any(|&(event, body)| child == event || child == body);
        self.activities[parent].is_loop() || self.activities[parent].scope().is_some_and(handles)
    }

    pub(super) fn fault(&mut self, fault: Fault) -> FaultId {
        self.faults.iter().position(|known| *known == fault).unwrap_or_else(|| {
            self.faults.push(fault);
            self.faults.len() - 1
        })
    }

    pub(super) fn add_datum(&mut self, name: &str, origin: Origin, kind: DatumKind, owner: Option<Node>) -> DatumId {
        self.data.push(Datum { element: Element::new(name, name, origin), kind, owner, ..Datum::default() });
        self.data.len() - 1
    }

    pub(super) fn note(&mut self, kind: NoteKind, code: &'static str, origin: Origin, text: impl Into<String>) {
        self.notes.push(Note { kind, code, text: text.into(), origin });
    }
}
