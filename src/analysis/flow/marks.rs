//! The variables that a covert channel adds to the state, and the rules that move them.
//!
//! A *marker* says which tie is pending. A *tag* says whose chain this is: its source, and later its robber, place and
//! target. So one set of states holds the chains of all sources, and the tags at its end spell the violations.

use super::channel::{Channel, Part, Source};
use super::fate::{EVENT, Event};
use super::graph::Link;
use super::query::{Ground, Query, RuleMeaning};
use super::region::{Region, Stretch};
use super::ties::{Side, TIE, Ties};
use crate::criteria::{Criterion, Leak, Node};
use crate::net::{ActivityId, ColourId, Level, ModeId, PlaceId};
use crate::symbolic::{Encoding, Kernel, Layout, Point, Relation, Rule, Track, Var};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const SOURCE: Track = Track(3);
/// The place of a robbing, for the usage criteria.
pub(super) const PLACE: Track = Track(4);
pub(super) const ROBBER: Track = Track(5);
/// The robbed mode, for WeakUsage.
pub(super) const VICTIM: Track = Track(6);

pub(super) struct Start<'a> {
    pub(super) source: &'a Source,
    pub(super) tag: Var,
    /// The marker that is set until the source has fired.
    ready: Var,
}

pub(super) struct Marks<'a> {
    encoding: &'a Encoding<'a>,
    pub(super) channel: &'a Channel,
    pub(super) region: &'a Region,
    pub(super) ties: Ties<'a>,
    pub(super) starts: Vec<Start<'a>>,
    /// Set with a source's tag: the colour that it decides on, if some victim decides on it too.
    pub(super) deciding: BTreeMap<ColourId, Var>,
    pub(super) targets: BTreeMap<ActivityId, Var>,
    pub(super) places: BTreeMap<PlaceId, Var>,
    pub(super) robbers: BTreeMap<ModeId, Var>,
    pub(super) victims: BTreeMap<ModeId, Var>,
    /// The cells at which robbings are tracked.
    pub(super) contested: BTreeSet<Link>,
    nodes: BTreeMap<Var, Node>,
}

impl<'a> Marks<'a> {
    pub(super) fn new(ground: &'a Ground<'a>, channel: &'a Channel, region: &'a Region, layout: &mut Layout) -> Self {
        let (encoding, net) = (&ground.encoding, ground.encoding.net);
        let weak_usage = !channel.conditional && ground.question.asks(Criterion::WeakUsage);
        let mut places = BTreeMap::new();
        for &cell in region.contested.iter().filter(|_| !channel.conditional) {
            let position = ground.tag_position(layout.position(encoding.cell(cell)));
            places.entry(net.cells[cell].place).or_insert_with(|| layout.add(position, PLACE, 0));
        }
        // WeakUsage asks for other robbers, who may be anybody and take any colour from the place.
        let is_contested =
            |cell| region.contested.contains(&cell) || (weak_usage && places.contains_key(&net.cells[cell].place));
        let contested: BTreeSet<_> = net.cells.ids().filter(|&cell| is_contested(cell)).map(Link::Cell).collect();
        let drains = |mode: ModeId| net.modes[mode].deltas().any(|(cell, delta)| delta < 0 && is_contested(cell));
        let robbers = net.modes.ids().filter(|&mode| region.robbers.contains(&mode) || (weak_usage && drains(mode)));
        let mut tag_each = |modes: &mut dyn Iterator<Item = ModeId>, track| {
            modes.map(|mode| (mode, layout.add(ground.beside([mode]), track, 0))).collect::<BTreeMap<_, _>>()
        };
        let robbers = tag_each(&mut { robbers }, ROBBER);
        let victims = tag_each(&mut region.victims.iter().copied().filter(|_| weak_usage), VICTIM);
        let mut targets = BTreeMap::new();
        for activity in region.targets.iter().map(|&mode| net.activity_of(mode)) {
            let position = || ground.beside(net.activities[activity].modes.iter().copied());
            targets.entry(activity).or_insert_with(|| layout.add(position(), EVENT, 0));
        }
        let start = |source: &'a Source| {
            let rules = source.modes.iter().flat_map(|&mode| encoding.rules_of(mode));
            let position = ground.layout.top_of(rules);
            Start {
                source,
                tag: layout.add(ground.tag_position(position), SOURCE, 0),
                ready: layout.add(position, TIE, 0),
            }
        };
        let starts: Vec<_> = region.sources.iter().map(|&index| &channel.sources[index]).map(start).collect();
        let decided: BTreeSet<_> = region.victims.iter().flat_map(|&mode| &net.transition_of(mode).guard).collect();
        let colours: BTreeSet<_> =
            starts.iter().filter_map(|start| start.source.colour).filter(|c| decided.contains(c)).collect();
        let deciding = colours.into_iter().map(|colour| (colour, layout.add(Layout::BOTTOM, SOURCE, 0))).collect();

        let links = &(&region.first.links | &region.second.links) | &contested;
        let enablers = starts.iter().flat_map(|start| &start.source.modes);
        let enablers = enablers.chain(&region.first.carriers).chain(&region.victims).chain(&region.second.carriers);
        let firings = enablers.map(|&mode| (mode, Side::Enables)).chain(robbers.keys().map(|&mode| (mode, Side::Robs)));
        let ties = Ties::new(encoding, layout, &ground.maxima, &links, firings);
        let named = targets.iter().map(|(&activity, &tag)| (tag, Node::Activity(activity)));
        let nodes = named.chain(places.iter().map(|(&place, &tag)| (tag, Node::Place(place)))).collect();
        Self { encoding, channel, region, ties, starts, deciding, targets, places, robbers, victims, contested, nodes }
    }

    /// The strong violation that the tags of `point` stand for.
    pub(super) fn leak(&self, kernel: &Kernel, point: &Point) -> Option<Leak> {
        let tags = || kernel.deviations(point).map(|(tag, _)| tag);
        let start = tags().find_map(|tag| self.starts.binary_search_by_key(&tag, |start| start.tag).ok())?;
        let nodes = || tags().filter_map(|tag| self.nodes.get(&tag).copied());
        let target = nodes().find_map(|node| if let Node::Activity(target) = node { Some(target) } else { None })?;
        let leak = self.starts[start].source.leak(target);
        Some(match nodes().find(|node| matches!(node, Node::Place(_))) {
            Some(place) => Leak { criterion: Criterion::StrongUsage, via: Some(place), ..leak },
            None => leak,
        })
    }

    /// Any firing of each target's activity.
    pub(super) fn events(&self) -> Vec<Event> {
        let modes = |activity: ActivityId| {
            self.encoding.net.activities[activity].modes.iter().map(|&mode| (mode, Vec::new())).collect()
        };
        self.targets.iter().map(|(&activity, &tag)| Event { tag, modes: modes(activity) }).collect()
    }

    /// Sets the tags of one source.
    pub(super) fn tagging(&self, start: &Start) -> Rule {
        let deciding = start.source.colour.and_then(|colour| self.deciding.get(&colour));
        deciding.into_iter().fold(Rule::default().set(start.tag, 1), |rule, &var| rule.set(var, 1))
    }

    /// Makes a copy of each state for each source, with that source yet to fire.
    pub(super) fn choosing(&self, query: &mut Query) -> Relation {
        query.relation(
            self.starts.iter().map(|start| (RuleMeaning::Bookkeeping, self.tagging(start).set(start.ready, 1))),
        )
    }

    /// The test that a firing now counts as one of the source: its colour, if it has one, is High.
    pub(super) fn counts(&self, start: &Start) -> Option<Rule> {
        let high = |rule: Rule, colour| rule.equal(self.encoding.label(colour), Encoding::code(Some(Level::High)));
        self.encoding.simplified(start.source.colour.into_iter().fold(Rule::default(), high))
    }

    /// Each mode of a source, with the rule that makes its firing the first of a chain.
    pub(super) fn beginnings(&self) -> impl Iterator<Item = (ModeId, Rule)> {
        self.starts.iter().flat_map(|start| {
            let rule = self.counts(start).map(|rule| rule.equal(start.ready, 1).set(start.ready, 0));
            start.source.modes.iter().filter_map(move |&mode| Some((mode, rule.clone()?)))
        })
    }

    /// Each of `modes` with each rule that makes its firing the next of a chain over `links`.
    pub(super) fn continuations(
        &self,
        modes: impl IntoIterator<Item = ModeId>,
        links: &BTreeSet<Link>,
    ) -> Vec<(ModeId, Rule)> {
        let closings = |mode| self.ties.closings(mode, links).into_iter().map(move |(_, rule)| (mode, rule));
        modes.into_iter().flat_map(closings).collect()
    }

    /// Each of these firings opens its ties over `links`.
    pub(super) fn passing_on(
        &self,
        firings: impl IntoIterator<Item = (ModeId, Rule)>,
        links: &BTreeSet<Link>,
    ) -> Vec<(RuleMeaning, Rule)> {
        let opening = |(mode, tied): (ModeId, Rule)| {
            self.ties
                .openings(mode, Side::Enables, links)
                .into_iter()
                .map(move |open| (RuleMeaning::Tied(mode), tied.clone().then(&open)))
        };
        firings.into_iter().flat_map(opening).collect()
    }

    /// The steps while a tie is pending, and those by which the carriers of `stretch` pass it on.
    pub(super) fn chaining(&self, stretch: &Stretch) -> Vec<(RuleMeaning, Rule)> {
        let meanwhile = self
            .ties
            .meanwhile()
            .into_iter()
            .map(|(mode, rule)| (mode.map_or(RuleMeaning::Bookkeeping, RuleMeaning::Plain), rule));
        meanwhile
            .chain(
                self.passing_on(self.continuations(stretch.carriers.iter().copied(), &stretch.links), &stretch.links),
            )
            .collect()
    }

    /// Those of these firings that are a target's end the chain, unfired, and set that target's tag.
    pub(super) fn arriving(&self, firings: impl IntoIterator<Item = (ModeId, Rule)>) -> Vec<(RuleMeaning, Rule)> {
        let arrival = |(mode, tied): (ModeId, Rule)| {
            let tag = self
                .targets
                .get(&self.encoding.net.activity_of(mode))
                .filter(|_| self.channel.parts[mode] == Part::Target)?;
            Some((RuleMeaning::Tied(mode), tied.then(&self.encoding.enabled(mode)?).set(*tag, 1)))
        };
        firings.into_iter().filter_map(arrival).collect()
    }
}
