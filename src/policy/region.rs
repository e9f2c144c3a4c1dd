//! The region of a decision: all that lies between it and the join of its branches.
//!
//! It is *closed* if it has one entry and one exit, no loop, and nothing that waits, throws, is
//! cancelled or belongs to an observer, and if every run through it gives out exactly one token and
//! leaves none behind. Whatever is not understood leaves a region open, which hides no leak.

use crate::net::{Bag, CellId, Level, ModeId, Net, PlaceKind, Role, Table, bag, tokens_in};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A region with more modes, or with more markings, stays open.
const MODES: usize = 5_000;
const MARKINGS: usize = 20_000;
/// So many joins in a row are tried as the exit. The first may lie within a subprocess that is not yet over.
const EXITS: usize = 8;

const WAITING: [&str; 10] =
    ["event", "receive", "wait", "pick", "onMessage", "onAlarm", "onEvent", "throw", "rethrow", "exit"];

pub(super) struct Region {
    /// The modes that take the entry's token.
    pub(super) branches: Vec<ModeId>,
    modes: FxHashSet<ModeId>,
}

pub(super) struct Regions<'a> {
    net: &'a Net,
    /// The modes with any arc at the cell, and how many of them add to it.
    touching: Table<CellId, Vec<ModeId>>,
    producers: Table<CellId, usize>,
    /// Tokens of control move through it.
    is_path: Table<CellId, bool>,
    changes: Table<CellId, bool>,
}

impl<'a> Regions<'a> {
    pub(super) fn new(net: &'a Net) -> Self {
        let (mut touching, mut producers) = (net.cells.map(|_| Vec::new()), net.cells.map(|_| 0));
        let (mut changes, mut queues) = (net.cells.map(|_| false), net.cells.map(|_| false));
        for (id, mode) in net.modes.entries() {
            let arcs = mode.takes.iter().chain(&mode.gives).chain(&mode.inhibitors).map(|&(cell, _)| cell);
            for cell in arcs.chain(mode.resets.iter().copied()).collect::<BTreeSet<_>>() {
                touching[cell].push(id);
            }
            for (cell, delta) in mode.deltas().chain(mode.resets.iter().map(|&cell| (cell, -1))) {
                producers[cell] += usize::from(delta > 0);
                changes[cell] = true;
                // A collapsed pool takes its message before the sender goes on.
                queues[cell] |= delta < 0 && net.activities[net.activity_of(id)].kind != "pool";
            }
        }
        let is_path = |cell| match net.place_of(cell).kind {
            PlaceKind::Control | PlaceKind::End => changes[cell],
            PlaceKind::Message => !queues[cell],
            PlaceKind::Data | PlaceKind::Auxiliary => false,
        };
        Self { net, touching, producers, is_path: net.cells.ids().map(is_path).collect(), changes }
    }

    fn moved(&self, mode: ModeId, sign: i64) -> impl Iterator<Item = CellId> {
        self.net.modes[mode].deltas().filter(move |&(cell, d)| d * sign > 0 && self.is_path[cell]).map(|(cell, _)| cell)
    }

    pub(super) fn inputs(&self, mode: ModeId) -> impl Iterator<Item = CellId> {
        self.moved(mode, -1)
    }

    pub(super) fn outputs(&self, mode: ModeId) -> impl Iterator<Item = CellId> {
        self.moved(mode, 1)
    }

    /// The messages that `mode` puts into queues.
    pub(super) fn sent(&self, mode: ModeId) -> impl Iterator<Item = (CellId, u32)> {
        let gives = &self.net.modes[mode].gives;
        gives.iter().copied().filter(move |&(cell, _)| self.is_queue(cell) && self.net.modes[mode].delta(cell) > 0)
    }

    fn is_queue(&self, cell: CellId) -> bool {
        !self.is_path[cell] && self.net.place_of(cell).kind == PlaceKind::Message
    }

    fn consumers(&self, cell: CellId) -> impl Iterator<Item = ModeId> {
        self.touching[cell].iter().copied().filter(move |&mode| self.net.modes[mode].delta(cell) < 0)
    }

    /// `branch`, and the modes of `region` that a chain from it can reach.
    pub(super) fn after(&self, region: &Region, branch: ModeId) -> BTreeSet<ModeId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![branch]);
        while let Some(mode) = pending.pop() {
            if region.modes.contains(&mode) && self.net.role(mode) != Role::Downgrader && found.insert(mode) {
                pending.extend(self.outputs(mode).flat_map(|cell| self.consumers(cell)));
            }
        }
        found
    }

    /// The region of the decision that takes its token from `entry`, if it is closed. A cell is passed
    /// once all that fill it are known, so a loop or a second entry stops the walk.
    pub(super) fn closed(&self, entry: CellId) -> Option<Region> {
        let net = self.net;
        let branches: Vec<ModeId> = self.consumers(entry).collect();
        let guard = &net.transition_of(*branches.first()?).guard;
        if branches.iter().any(|&mode| net.transition_of(mode).guard != *guard || self.inputs(mode).count() != 1) {
            return None;
        }
        let (mut modes, mut passed) = (Vec::new(), FxHashSet::default());
        let (mut frontier, mut filled) = (BTreeSet::from([entry]), FxHashMap::<CellId, usize>::default());
        let (mut next, mut waiting, mut exits) = (entry, FxHashSet::default(), 0);
        while modes.len() < MODES && exits < EXITS {
            frontier.remove(&next);
            passed.insert(next);
            for mode in self.consumers(next) {
                waiting.insert(mode);
                if self.inputs(mode).all(|cell| passed.contains(&cell)) {
                    self.is_quiet(mode).then_some(())?;
                    waiting.remove(&mode);
                    modes.push(mode);
                    for cell in self.outputs(mode) {
                        *filled.entry(cell).or_default() += 1;
                        frontier.insert(cell);
                    }
                }
            }
            if let (Some(&exit), 1, true) = (frontier.first(), frontier.len(), waiting.is_empty()) {
                let region = Region { branches: branches.clone(), modes: modes.iter().copied().collect() };
                if self.is_private(&region, entry, exit) && self.always_leaves(&modes, entry, exit) {
                    return Some(region);
                }
                exits += 1;
            }
            let is_ready = |cell: &CellId| {
                filled[cell] == self.producers[*cell]
                    && !passed.contains(cell)
                    && self.consumers(*cell).next().is_some()
            };
            next = frontier.iter().copied().find(is_ready)?;
        }
        None
    }

    fn is_quiet(&self, id: ModeId) -> bool {
        let (net, mode, transition) = (self.net, &self.net.modes[id], self.net.transition_of(id));
        // What a collapsed pool says is always there in the net, but a real receiver waits for it.
        let awaits = |colour| net.colours[colour].label_from.is_some() && !transition.assumed.contains(&colour);
        let activity = &net.activities[transition.activity];
        let has_rival = self.inputs(id).any(|cell| self.consumers(cell).nth(1).is_some());
        // The start and the end of a subprocess are the only events that lie next to its own steps.
        let beside = self.inputs(id).chain(self.outputs(id)).flat_map(|cell| &self.touching[cell]);
        let is_border = activity.kind == "event"
            && !has_rival
            && beside.map(|&m| net.activity_of(m)).any(|a| Some(a) == activity.parent);
        (is_border || !WAITING.contains(&activity.kind))
            // A guard without an alternative waits for its condition.
            && (has_rival || transition.guard.is_empty())
            && net.clearance(transition) != Some(Level::Low)
            && !mode.reads.iter().copied().any(awaits)
            && mode.inhibitors.len() + mode.resets.len() == 0
    }

    /// Whether the region needs nothing that others change, and they can see nothing of it but its messages.
    fn is_private(&self, region: &Region, entry: CellId, exit: CellId) -> bool {
        let net = self.net;
        region.modes.iter().all(|&id| {
            let mode = &net.modes[id];
            mode.takes.iter().chain(&mode.gives).all(|&(cell, _)| {
                let is_own = |other: &ModeId| {
                    region.modes.contains(other)
                        || (cell == entry
                            && net.modes[*other].delta(cell) > 0
                            && tokens_in(&net.modes[*other].takes, cell) == 0)
                };
                let only_given = tokens_in(&mode.takes, cell) == 0 && (cell == exit || self.is_queue(cell));
                only_given || !self.changes[cell] || self.touching[cell].iter().all(is_own)
            })
        })
    }

    /// Whether every run of `modes` from one token on `entry` ends with one on `exit`, and all else as it was.
    fn always_leaves(&self, modes: &[ModeId], entry: CellId, exit: CellId) -> bool {
        let net = self.net;
        let used: BTreeSet<CellId> = modes.iter().flat_map(|&id| &net.modes[id].takes).map(|&(cell, _)| cell).collect();
        let at_rest = |marking: &Bag| -> Bag {
            marking.iter().copied().filter(|&(cell, _)| used.contains(&cell) && cell != entry).collect()
        };
        let rest = at_rest(&net.initial[0]);
        if net.initial.iter().any(|marking| at_rest(marking) != rest)
            || rest.iter().any(|&(cell, _)| self.is_path[cell])
        {
            return false;
        }
        let [start, end] = [entry, exit].map(|cell| bag(rest.iter().copied().chain([(cell, 1)])));
        let (mut seen, mut pending) = (FxHashSet::from_iter([start.clone()]), vec![start]);
        while let Some(marking) = pending.pop() {
            let is_enabled = |id: &&ModeId| net.modes[**id].takes.iter().all(|&(c, n)| tokens_in(&marking, c) >= n);
            let mut enabled = modes.iter().filter(is_enabled).map(|&id| &net.modes[id]).peekable();
            if (enabled.peek().is_none() && marking != end) || seen.len() > MARKINGS {
                return false;
            }
            for mode in enabled {
                let left = marking.iter().map(|&(cell, n)| (cell, n - tokens_in(&mode.takes, cell)));
                let next = bag(left.chain(mode.gives.iter().copied().filter(|&(cell, _)| !self.is_queue(cell))));
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
        }
        true
    }
}
