//! What the fixpoints of one channel must track.
//!
//! Only the modes on a way of links from a source to a target can take part in a violation. These
//! replace the thesis's STR sets (Defs. 3.22 to 3.38), which know no relays that rob and no writing tie.

use super::channel::{Channel, Part};
use super::graph::{Graph, Link};
use crate::net::{CellId, ModeId, PlaceId, Table};
use std::collections::{BTreeMap, BTreeSet};

type Modes = BTreeSet<ModeId>;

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

fn spread(graph: &Graph, channel: &Channel, from: &Modes, forwards: bool) -> Modes {
    graph.spread(channel, from.iter().copied(), forwards).into_iter().map(|(mode, ..)| mode).collect()
}

/// The stretch from `starts` to `ends`, and those of the starts and of the ends that it joins.
fn between(graph: &Graph, channel: &Channel, starts: &Modes, ends: &Modes) -> (Stretch, Modes, Modes) {
    let (after, before) = (spread(graph, channel, starts, true), spread(graph, channel, ends, false));
    let carriers: Modes =
        after.intersection(&before).copied().filter(|&mode| channel.parts[mode] == Part::Carrier).collect();
    let ways = |own: &Modes, ways: &Table<ModeId, Vec<usize>>| -> BTreeSet<usize> {
        own.union(&carriers).flat_map(|&mode| &ways[mode]).copied().collect()
    };
    let shared = &ways(starts, &graph.opened) & &ways(ends, &graph.closed);
    let links = shared.into_iter().map(|way| graph.ways[way].link).collect();
    (Stretch { carriers, links }, starts & &before, ends & &after)
}

impl Region {
    /// Only robbings at the `places` count.
    pub(super) fn of(graph: &Graph, channel: &Channel, places: impl Fn(PlaceId) -> bool) -> Self {
        let net = graph.net;
        let starts: Modes = channel.sources.iter().flat_map(|source| &source.modes).copied().collect();
        let targets = with_part(channel, &[Part::Target]);
        let mut region = Self::default();
        if channel.robbings {
            let mut chained = spread(graph, channel, &starts, true);
            chained.retain(|&mode| channel.parts[mode] == Part::Carrier);
            let mut drainers: BTreeMap<usize, Vec<ModeId>> = BTreeMap::new();
            for &mode in chained.union(&starts) {
                graph.drained[mode].iter().for_each(|&way| drainers.entry(way).or_default().push(mode));
            }
            let leading = spread(graph, channel, &targets, false);
            let is_victim =
                |mode| targets.contains(&mode) || (channel.parts[mode] == Part::Carrier && leading.contains(&mode));
            // A decision's own flows do not rob each other: they have the same guard.
            let is_sibling = |a, b| {
                let shared = |colour| !graph.labels[colour].high || net.transition_of(b).guard.contains(&colour);
                channel.conditional && !chained.contains(&a) && net.transition_of(a).guard.iter().copied().all(shared)
            };
            let may_rob = |a, b| a != b && is_victim(b) && !is_sibling(a, b);
            for (&way, drainers) in &drainers {
                let (Link::Cell(cell), takers) = (graph.ways[way].link, &graph.ways[way].closers) else { continue };
                if !places(net.cells[cell].place) {
                    continue;
                }
                for &victim in takers.iter().filter(|&&b| is_victim(b) && drainers.iter().any(|&a| may_rob(a, b))) {
                    region.victims.insert(victim);
                    region.contested.insert(cell);
                }
                if region.contested.contains(&cell) {
                    region.robbers.extend(drainers.iter().filter(|&&a| takers.iter().any(|&b| may_rob(a, b))));
                }
            }
            let passing = region.victims.difference(&targets).copied().collect();
            (region.second, _, region.targets) = between(graph, channel, &passing, &targets);
            region.targets.extend(region.victims.intersection(&targets));
        }
        let mut ends: Modes =
            region.robbers.iter().copied().filter(|&mode| channel.parts[mode] == Part::Carrier).collect();
        ends.extend(targets.iter().filter(|_| channel.chains));
        let (first, joined, reached) = between(graph, channel, &starts, &ends);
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
}

fn with_part(channel: &Channel, parts: &[Part]) -> Modes {
    channel.parts.entries().filter(|(_, part)| parts.contains(part)).map(|(mode, _)| mode).collect()
}
