//! The chains that the net's graph allows from one source. They give the candidates, tell the
//! search which way to go, and refute a candidate once every one of them is cut.

use crate::analysis::flow::channel::{Channel, Part, Source};
use crate::analysis::flow::graph::{Graph, Link};
use crate::analysis::flow::ledger::Ledger;
use crate::budget::{Budget, Stop};
use crate::net::{ModeId, PlaceId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};

/// One step of a possible chain. The same mode is another hop before the chain's robbing than after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Hop {
    pub(super) mode: ModeId,
    /// Whether it is the victim of the chain's robbing, or comes after that.
    pub(super) robbed: bool,
}

/// Each hop with the link to the next. The last has none.
pub(super) type Chain = Vec<(Hop, Option<Link>)>;

/// Whether the hop `at` is the one that robs, and so does not fire.
pub(super) fn is_robber(chain: &Chain, at: usize) -> bool {
    chain.get(at + 1).is_some_and(|next| next.0.robbed != chain[at].0.robbed)
}

pub(super) struct Reach<'a> {
    graph: &'a Graph<'a>,
    channel: &'a Channel,
    source: &'a Source,
    /// The fewest links from the source to each hop.
    distances: FxHashMap<Hop, u32>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(graph: &'a Graph<'a>, channel: &'a Channel, source: &'a Source) -> Self {
        let mut queue: VecDeque<_> = source.modes.iter().map(|&mode| (Hop { mode, robbed: false }, 0)).collect();
        let mut reach = Self { graph, channel, source, distances: queue.iter().copied().collect() };
        let (mut opened, mut robbers) = (FxHashSet::default(), FxHashMap::default());
        while let Some((from, distance)) = queue.pop_front() {
            let enabled = graph.opened[from.mode].iter().filter(|&&way| opened.insert((way, from.robbed)));
            let enabled = enabled.flat_map(|&way| &graph.ways[way].closers).map(|&mode| Hop { mode, ..from });
            // The first robber of a cell reaches all its takers but itself, and the second reaches that one too.
            let drained = graph.drained[from.mode].iter().filter(|_| channel.robbings && !from.robbed);
            let drained = drained.filter(|&&way| *robbers.entry(way).and_modify(|n| *n += 1).or_insert(1) <= 2);
            let victims =
                drained.flat_map(|&way| &graph.ways[way].closers).filter(|&&b| source.robs(graph.net, from.mode, b));
            for hop in enabled.chain(victims.map(|&mode| Hop { mode, robbed: true })) {
                let part = channel.parts[hop.mode];
                if part != Part::None && !reach.distances.contains_key(&hop) {
                    reach.distances.insert(hop, distance + 1);
                    queue.extend((part == Part::Carrier).then_some((hop, distance + 1)));
                }
            }
        }
        reach
    }

    pub(super) fn size(&self) -> usize {
        self.distances.len()
    }

    /// The distance of `hop`, if a chain can go on from it.
    fn passing(&self, hop: Hop) -> Option<u32> {
        let passes = |&distance: &u32| distance == 0 || self.channel.parts[hop.mode] == Part::Carrier;
        self.distances.get(&hop).copied().filter(passes)
    }

    /// The modes that a chain can rob, by place.
    pub(super) fn victims(&self) -> BTreeMap<PlaceId, BTreeSet<ModeId>> {
        let (graph, net) = (self.graph, self.graph.net);
        let mut robbers: BTreeMap<usize, Vec<ModeId>> = BTreeMap::new();
        for hop in self.distances.keys().filter(|&&hop| !hop.robbed && self.passing(hop).is_some()) {
            graph.drained[hop.mode].iter().for_each(|&way| robbers.entry(way).or_default().push(hop.mode));
        }
        let mut victims: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (way, robbers) in robbers {
            let Link::Cell(cell) = graph.ways[way].link else { continue };
            let is_robbed =
                |b| self.channel.parts[b] != Part::None && robbers.iter().any(|&a| self.source.robs(net, a, b));
            for &victim in graph.ways[way].closers.iter().filter(|&&victim| is_robbed(victim)) {
                victims.entry(net.cells[cell].place).or_default().insert(victim);
            }
        }
        victims
    }

    /// Enters the candidates of this source.
    pub(super) fn enter(&self, ledger: &mut Ledger, budget: &Budget) -> Result<(), Stop> {
        let Self { graph, channel, source, .. } = *self;
        let is_target = |mode: ModeId| channel.parts[mode] == Part::Target;
        let mut robbed = Vec::new();
        for hop in self.distances.keys().filter(|hop| is_target(hop.mode)) {
            if channel.conditional || (channel.chains && !hop.robbed) {
                let entry = ledger.entry(source.leak(graph.net.activity_of(hop.mode)));
                (entry.chained, entry.by_robbing) = (true, entry.by_robbing || hop.robbed);
            } else if hop.robbed {
                robbed.push(hop.mode);
            }
        }
        if robbed.is_empty() {
            return Ok(());
        }
        let victims = self.victims();
        let mut enter = |place, target| ledger.entry(source.usage(graph.net.activity_of(target), place)).chained = true;
        // One pass over the graph for each place, or for each target, whichever are fewer.
        if victims.len() <= robbed.len() {
            for (&place, victims) in &victims {
                budget.check()?;
                let hit = graph.spread(channel, victims.iter().copied().filter(|&mode| !is_target(mode)), true);
                let hit = hit.into_iter().map(|found| found.0).chain(victims.iter().copied());
                hit.filter(|&mode| is_target(mode)).for_each(|target| enter(place, target));
            }
        } else {
            for target in robbed {
                budget.check()?;
                let before = graph.spread(channel, [target], false).into_iter().map(|found| found.0);
                let before: FxHashSet<_> =
                    before.filter(|&m| channel.parts[m] == Part::Carrier).chain([target]).collect();
                let places = victims.iter().filter(|(_, victims)| victims.iter().any(|mode| before.contains(mode)));
                places.for_each(|(&place, _)| enter(place, target));
            }
        }
        Ok(())
    }

    /// A cheap chain to `end`, by A* from there. Any robbing in it is at `place`, if that is given.
    /// `price` is asked of each hop, and whether that would fire; `None` bars it. So no chain is
    /// found only if all are barred.
    pub(super) fn find(
        &self,
        end: Hop,
        place: Option<PlaceId>,
        mut price: impl FnMut(Hop, bool) -> Option<u32>,
        work: &mut u64,
    ) -> Option<Chain> {
        let (graph, net) = (self.graph, self.graph.net);
        let distance = *self.distances.get(&end)?;
        price(end, false)?;
        let mut heap = BinaryHeap::from([Reverse((u64::from(distance), distance, end))]);
        let mut onward: FxHashMap<Hop, Option<(Hop, Link)>> = FxHashMap::from_iter([(end, None)]);
        let (mut closed, mut victims) = (FxHashSet::default(), FxHashMap::default());
        while let Some(Reverse((total, distance, hop))) = heap.pop() {
            if distance == 0 {
                let hops = std::iter::successors(Some(hop), |hop| onward[hop].map(|next| next.0));
                return Some(hops.map(|hop| (hop, onward[&hop].map(|next| next.1))).collect());
            }
            for &number in &graph.closed[hop.mode] {
                let way = &graph.ways[number];
                let is_here = |place| matches!(way.link, Link::Cell(cell) if net.cells[cell].place == place);
                let contested = hop.robbed && place.is_none_or(is_here) && self.source.can_be_robbed(net, hop.mode);
                let robbable = contested && *victims.entry(number).and_modify(|n| *n += 1).or_insert(1) <= 2;
                let robbers = if robbable { way.drainers.as_slice() } else { &[] };
                let openers = if closed.insert((number, hop.robbed)) { way.openers.as_slice() } else { &[] };
                *work += crate::tuning::STEP_WORK * (1 + robbers.len() + openers.len()) as u64;
                let robbers =
                    robbers.iter().filter(|&&a| a != hop.mode).map(|&mode| (Hop { mode, robbed: false }, false));
                for (before, fires) in openers.iter().map(|&mode| (Hop { mode, ..hop }, true)).chain(robbers) {
                    let Some(left) = self.passing(before).filter(|_| !onward.contains_key(&before)) else { continue };
                    let Some(price) = price(before, fires) else { continue };
                    onward.insert(before, Some((hop, way.link)));
                    heap.push(Reverse((
                        total - u64::from(distance) + u64::from(price) + u64::from(left),
                        left,
                        before,
                    )));
                }
            }
        }
        None
    }
}
