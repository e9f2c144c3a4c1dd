//! Parts of modes. A mode is a way in, a trigger and a way out, each made on its own and then added up.

use super::super::model::NodeId;
use crate::net::{CellId, ColourId};
use rustc_hash::FxHashMap;

pub(super) type CounterId = usize;

#[derive(Clone, Default)]
pub(super) struct Arcs {
    pub(super) takes: Vec<CellId>,
    pub(super) gives: Vec<CellId>,
    /// The counters whose cells must all be empty.
    pub(super) empty: Vec<CounterId>,
    /// The messages and signals that it takes in.
    pub(super) reads: Vec<ColourId>,
    /// The messages that it sends.
    pub(super) writes: Vec<ColourId>,
    /// The events that it throws a signal to.
    pub(super) throws: Vec<NodeId>,
    /// The event for which it takes a signal.
    pub(super) catches: Vec<NodeId>,
}

impl Arcs {
    pub(super) fn take(cell: CellId) -> Self {
        Self { takes: vec![cell], ..Self::default() }
    }

    pub(super) fn give(cell: CellId) -> Self {
        Self { gives: vec![cell], ..Self::default() }
    }

    pub(super) fn shift(from: CellId, to: CellId) -> Self {
        Self { takes: vec![from], gives: vec![to], ..Self::default() }
    }

    /// Needs a token on `cell`, and leaves it there.
    pub(super) fn test(cell: CellId) -> Self {
        Self::shift(cell, cell)
    }

    pub(super) fn empty(counter: CounterId) -> Self {
        Self { empty: vec![counter], ..Self::default() }
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self {
            takes: [&self.takes[..], &other.takes].concat(),
            gives: [&self.gives[..], &other.gives].concat(),
            empty: [&self.empty[..], &other.empty].concat(),
            reads: [&self.reads[..], &other.reads].concat(),
            writes: [&self.writes[..], &other.writes].concat(),
            throws: [&self.throws[..], &other.throws].concat(),
            catches: [&self.catches[..], &other.catches].concat(),
        }
    }

    /// Whether firing leaves less of this trigger than there was.
    pub(super) fn is_used_up(&self) -> bool {
        self.takes.len() > self.gives.len()
    }
}

/// Each of `ways`, with `arcs` added.
pub(super) fn each(ways: &[Arcs], arcs: &Arcs) -> Vec<Arcs> {
    ways.iter().map(|way| way.and(arcs)).collect()
}

/// One way into a node.
#[derive(Clone, Default)]
pub(super) struct Entry {
    pub(super) arcs: Arcs,
    /// Taken as well where the node's trigger uses nothing up, and so could fire for ever.
    pub(super) quota: Option<CellId>,
}

impl Entry {
    pub(super) fn with(&self, trigger: &Arcs) -> Arcs {
        let mut arcs = self.arcs.and(trigger);
        arcs.takes.extend(self.quota.filter(|_| !trigger.is_used_up()));
        arcs
    }
}

pub(super) fn untriggered(entries: &[Entry]) -> Vec<Arcs> {
    entries.iter().map(|entry| entry.with(&Arcs::default())).collect()
}

impl From<Arcs> for Entry {
    fn from(arcs: Arcs) -> Self {
        Self { arcs, quota: None }
    }
}

/// The ways into the nodes that start a scope.
pub(super) type Entries = FxHashMap<NodeId, Vec<Entry>>;

/// Whether a scope is running. One of the two cells is marked.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub(super) active: CellId,
    pub(super) stopped: CellId,
}

impl Life {
    pub(super) fn start(self) -> Arcs {
        Arcs::shift(self.stopped, self.active)
    }

    pub(super) fn stop(self) -> Arcs {
        Arcs::shift(self.active, self.stopped)
    }
}
