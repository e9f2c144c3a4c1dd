//! The net as a graph of possible ties, whatever its states are.
//!
//! A tie needs a mode that fills or drains a cell and one that takes from it, or one that writes
//! a colour and one that reads it. Such a cell or colour is a *link*.

use super::channel::{Channel, Part};
use super::pools::Pools;
use crate::net::{CellId, Classification, ColourId, Level, ModeId, Net, Table};
use crate::symbolic::{MayBe, possible_labels};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Link {
    Cell(CellId),
    Colour(ColourId),
}

/// A link with the modes at its two ends: a tie may lead from any opener or drainer to any closer. A pool that never
/// runs dry ties no client to another, so it is split into one way for each client.
pub(super) struct Way {
    pub(super) link: Link,
    /// The modes that fill or write it.
    pub(super) openers: Vec<ModeId>,
    pub(super) drainers: Vec<ModeId>,
    /// The modes that take or read it.
    pub(super) closers: Vec<ModeId>,
}

pub(super) struct Graph<'a> {
    pub(super) net: &'a Net,
    /// False for a mode that some input never reaches.
    pub(super) alive: Table<ModeId, bool>,
    pub(super) labels: Table<ColourId, MayBe>,
    pub(super) ways: Vec<Way>,
    /// By mode, the numbers of the ways that it opens, drains and closes.
    pub(super) opened: Table<ModeId, Vec<usize>>,
    pub(super) drained: Table<ModeId, Vec<usize>>,
    pub(super) closed: Table<ModeId, Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(net: &'a Net, classification: Classification, pools: &Pools) -> Self {
        let alive = net.fireable();
        let modes: Vec<_> = net.modes.ids().filter(|&mode| alive[mode]).collect();
        let labels = possible_labels(net, classification, &modes);
        let none = || net.modes.map(|_| Vec::new());
        let (mut ways, mut opened, mut drained, mut closed) = (Vec::new(), none(), none(), none());
        let mut numbers = FxHashMap::default();
        let key = |mode, link| (link, if let Link::Cell(cell) = link { pools.client(mode, cell) } else { 0 });
        for &mode in &modes {
            let changed = net.modes[mode].deltas().map(|(cell, change)| (Link::Cell(cell), change > 0));
            // A colour that is High after the firing carries no tie.
            let raises = classification == Classification::Dynamic && net.imposed_label(mode) == Some(Level::High);
            let is_public =
                |&c: &ColourId| if raises { labels[c].low } else { net.colours[c].label != Some(Level::High) };
            let written = net.written_and_given(mode).filter(is_public);
            for (link, opens) in changed.chain(written.map(|colour| (Link::Colour(colour), true))) {
                let number = *numbers.entry(key(mode, link)).or_insert_with(|| {
                    ways.push(Way { link, openers: Vec::new(), drainers: Vec::new(), closers: Vec::new() });
                    ways.len() - 1
                });
                if opens { &mut ways[number].openers } else { &mut ways[number].drainers }.push(mode);
                if opens { &mut opened[mode] } else { &mut drained[mode] }.push(number);
            }
        }
        for &mode in &modes {
            let taken = net.modes[mode].takes.iter().map(|&(cell, _)| Link::Cell(cell));
            let read = net.modes[mode].reads.iter().chain(&net.transition_of(mode).guard).copied().map(Link::Colour);
            for &number in taken.chain(read).filter_map(|link| numbers.get(&key(mode, link))) {
                if ways[number].closers.last() != Some(&mode) {
                    ways[number].closers.push(mode);
                    closed[mode].push(number);
                }
            }
        }
        Self { net, alive, labels, ways, opened, drained, closed }
    }

    /// The modes one or more links after (or before) `from`, with only carriers in between, nearest
    /// first. Each comes with the mode and the way by which it was reached.
    pub(super) fn spread(
        &self,
        channel: &Channel,
        from: impl IntoIterator<Item = ModeId>,
        forwards: bool,
    ) -> Vec<(ModeId, ModeId, usize)> {
        let (mut modes, mut ways, mut found) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        let mut queue: std::collections::VecDeque<_> = from.into_iter().collect();
        while let Some(mode) = queue.pop_front() {
            let own = if forwards { &self.opened[mode] } else { &self.closed[mode] };
            for &way in own.iter().filter(|&&way| ways.insert(way)) {
                let others = if forwards { &self.ways[way].closers } else { &self.ways[way].openers };
                for &next in others.iter().filter(|&&next| modes.insert(next)) {
                    found.push((next, mode, way));
                    queue.extend((channel.parts[next] == Part::Carrier).then_some(next));
                }
            }
        }
        found
    }
}
