//! The first phase: what the net's graph leaves room for, whatever its states are.
//!
//! A tie needs a mode that fills or drains a cell and one that takes from it, or one that writes
//! a colour and one that reads it. Only the modes on a way of such links from a source to a target
//! can take part in a violation. These replace the thesis's STR sets (Defs. 3.22 to 3.38), which
//! know no relays that rob and no writing tie.

use super::channel::{Channel, Part};
use super::pools::Pools;
use crate::net::{CellId, Classification, ColourId, Level, ModeId, Net, Table};
use crate::symbolic::{MayBe, possible_labels};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What a tie runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Link {
    Cell(CellId),
    Colour(ColourId),
}

/// A link, and for an ample pool the client that uses it: no tie there joins two clients.
type Way = (Link, u32);
type Modes = BTreeSet<ModeId>;

pub(super) struct Graph<'a> {
    pub(super) net: &'a Net,
    /// False for a mode that some input never reaches.
    pub(super) alive: Table<ModeId, bool>,
    pub(super) labels: Table<ColourId, MayBe>,
    pools: &'a Pools,
    openers: FxHashMap<Way, Vec<ModeId>>,
    closers: FxHashMap<Way, Vec<ModeId>>,
}

/// The part of a chain between two ends.
#[derive(Clone, Debug, Default)]
pub(super) struct Stretch {
    pub(super) carriers: Modes,
    pub(super) links: BTreeSet<Link>,
}

/// Everything that may take part in a violation of one channel.
#[derive(Clone, Debug, Default)]
pub(super) struct Region {
    /// Positions in the channel's sources. If there is none, the channel's criteria hold.
    pub(super) sources: Vec<usize>,
    /// From a source to a target or to a robber.
    pub(super) first: Stretch,
    pub(super) robbers: Modes,
    /// The cells at which a robber may rob a victim.
    pub(super) contested: BTreeSet<CellId>,
    pub(super) victims: Modes,
    /// From a victim to a target.
    pub(super) second: Stretch,
    pub(super) targets: Modes,
}

impl<'a> Graph<'a> {
    pub(super) fn new(net: &'a Net, classification: Classification, pools: &'a Pools) -> Self {
        let alive = alive(net);
        let modes: Vec<_> = net.modes.ids().filter(|&mode| alive[mode]).collect();
        let labels = possible_labels(net, classification, &modes);
        let mut graph =
            Self { net, alive, labels, pools, openers: FxHashMap::default(), closers: FxHashMap::default() };
        for mode in modes {
            graph.opened(mode).into_iter().for_each(|way| graph.openers.entry(way).or_default().push(mode));
            graph.closed(mode).into_iter().for_each(|way| graph.closers.entry(way).or_default().push(mode));
        }
        graph
    }

    fn way(&self, mode: ModeId, cell: CellId) -> Way {
        (Link::Cell(cell), self.pools.client(mode, cell))
    }

    fn opened(&self, mode: ModeId) -> Vec<Way> {
        let filled = self.net.modes[mode].deltas().filter(|d| d.1 > 0).map(|(cell, _)| self.way(mode, cell));
        let written =
            self.net.written_and_given(mode).filter(|&colour| self.net.colours[colour].label != Some(Level::High));
        filled.chain(written.map(|colour| (Link::Colour(colour), 0))).collect()
    }

    fn closed(&self, mode: ModeId) -> Vec<Way> {
        let taken = self.net.modes[mode].takes.iter().map(|&(cell, _)| self.way(mode, cell));
        let read = self.net.modes[mode].reads.iter().chain(&self.net.transition_of(mode).guard);
        taken.chain(read.map(|&colour| (Link::Colour(colour), 0))).collect()
    }

    /// The modes one or more links after (or before) `from`, with only carriers in between, and the ways used.
    fn spread(&self, channel: &Channel, from: &Modes, forwards: bool) -> (Modes, FxHashSet<Way>) {
        let (mut modes, mut ways) = (Modes::new(), FxHashSet::default());
        let mut pending: Vec<_> = from.iter().copied().collect();
        while let Some(mode) = pending.pop() {
            let (own, others) =
                if forwards { (self.opened(mode), &self.closers) } else { (self.closed(mode), &self.openers) };
            let next = own.into_iter().filter(|&way| ways.insert(way)).filter_map(|way| others.get(&way)).flatten();
            pending.extend(next.filter(|&&next| modes.insert(next) && channel.parts[next] == Part::Carrier));
        }
        (modes, ways)
    }

    /// The stretch from `starts` to `ends`, and those of the starts and of the ends that it joins.
    fn between(&self, channel: &Channel, starts: &Modes, ends: &Modes) -> (Stretch, Modes, Modes) {
        let ((after, opened), (before, closed)) =
            (self.spread(channel, starts, true), self.spread(channel, ends, false));
        let carriers =
            after.intersection(&before).copied().filter(|&mode| channel.parts[mode] == Part::Carrier).collect();
        let links = opened.intersection(&closed).map(|way| way.0).collect();
        (Stretch { carriers, links }, starts & &before, ends & &after)
    }
}

impl Region {
    pub(super) fn of(graph: &Graph, channel: &Channel) -> Self {
        let net = graph.net;
        let starts: Modes = channel.sources.iter().flat_map(|source| &source.modes).copied().collect();
        let targets = with_part(channel, &[Part::Target]);
        let mut region = Self::default();
        if channel.robbings {
            let mut chained = graph.spread(channel, &starts, true).0;
            chained.retain(|&mode| channel.parts[mode] == Part::Carrier);
            let mut drainers: FxHashMap<Way, Vec<ModeId>> = FxHashMap::default();
            for &mode in chained.union(&starts) {
                let drained = net.modes[mode].deltas().filter(|d| d.1 < 0);
                drained.for_each(|(cell, _)| drainers.entry(graph.way(mode, cell)).or_default().push(mode));
            }
            let leading = graph.spread(channel, &targets, false).0;
            let is_victim =
                |mode| targets.contains(&mode) || (channel.parts[mode] == Part::Carrier && leading.contains(&mode));
            // A decision's own flows do not rob each other: they have the same guard.
            let is_sibling = |a, b| {
                let shared = |colour| !graph.labels[colour].high || net.transition_of(b).guard.contains(&colour);
                channel.conditional && !chained.contains(&a) && net.transition_of(a).guard.iter().copied().all(shared)
            };
            let may_rob = |a, b| a != b && is_victim(b) && !is_sibling(a, b);
            for (way, drainers) in &drainers {
                let (Link::Cell(cell), Some(takers)) = (way.0, graph.closers.get(way)) else { continue };
                for &victim in takers.iter().filter(|&&b| is_victim(b) && drainers.iter().any(|&a| may_rob(a, b))) {
                    region.victims.insert(victim);
                    region.contested.insert(cell);
                }
                if region.contested.contains(&cell) {
                    region.robbers.extend(drainers.iter().filter(|&&a| takers.iter().any(|&b| may_rob(a, b))));
                }
            }
            let passing = region.victims.difference(&targets).copied().collect();
            (region.second, _, region.targets) = graph.between(channel, &passing, &targets);
            region.targets.extend(region.victims.intersection(&targets));
        }
        let mut ends: Modes =
            region.robbers.iter().copied().filter(|&mode| channel.parts[mode] == Part::Carrier).collect();
        ends.extend(targets.iter().filter(|_| channel.chains));
        let (first, joined, reached) = graph.between(channel, &starts, &ends);
        region.first = first;
        region.targets.extend(reached.intersection(&targets));
        let is_used = |mode| joined.contains(mode) || region.robbers.contains(mode);
        region.sources =
            (0..channel.sources.len()).filter(|&index| channel.sources[index].modes.iter().any(is_used)).collect();
        region
    }

    /// The region that rules nothing out.
    pub(super) fn whole(graph: &Graph, channel: &Channel) -> Self {
        let net = graph.net;
        let links = net.cells.ids().map(Link::Cell).chain(net.colours.ids().map(Link::Colour)).collect();
        let all = Stretch { carriers: with_part(channel, &[Part::Carrier]), links };
        let mut robbers = all.carriers.clone();
        robbers.extend(channel.sources.iter().flat_map(|source| &source.modes));
        Self {
            sources: (0..channel.sources.len()).collect(),
            first: all.clone(),
            robbers,
            contested: net.cells.ids().collect(),
            victims: with_part(channel, &[Part::Carrier, Part::Target]),
            second: all,
            targets: with_part(channel, &[Part::Target]),
        }
    }

    /// Whether some tie of the region runs over `cell`, or a robbing over its place.
    pub(super) fn concerns(&self, net: &Net, cell: CellId) -> bool {
        [&self.first, &self.second].iter().any(|stretch| stretch.links.contains(&Link::Cell(cell)))
            || self.contested.iter().any(|&other| net.cells[other].place == net.cells[cell].place)
    }
}

fn with_part(channel: &Channel, parts: &[Part]) -> Modes {
    channel.parts.entries().filter(|(_, part)| parts.contains(part)).map(|(mode, _)| mode).collect()
}

/// The modes that could fire if no token were ever used up.
fn alive(net: &Net) -> Table<ModeId, bool> {
    let mut takers = net.cells.map(|_| Vec::new());
    for (id, mode) in net.modes.entries() {
        mode.takes.iter().for_each(|&(cell, _)| takers[cell].push(id));
    }
    let mut missing = net.modes.map(|mode| mode.takes.len());
    let unconditional = net.modes.iter().filter(|mode| mode.takes.is_empty()).map(|mode| &mode.gives);
    let mut marked: Vec<_> = net.initial.iter().chain(unconditional).flatten().collect();
    while let Some(&(cell, _)) = marked.pop() {
        for mode in takers[cell].drain(..) {
            missing[mode] -= 1;
            marked.extend(net.modes[mode].gives.iter().filter(|_| missing[mode] == 0));
        }
    }
    missing.map(|&missing| missing == 0)
}
