//! Ties, as variables beside the state.
//!
//! A firing splits the future in two, with it and without it. A *tie* is a difference between the two that lets a later
//! step fire in only one; `docs/glossary.md` has an example of each kind. The fixpoints follow the future in which that
//! step can fire, and a *marker* variable remembers how the other one differs. At most one marker is set at a time.
//!
//! - A *threshold* marker at a cell says "the other future has fewer than w tokens here". It stays true only while
//!   nothing fills the cell, so such steps are barred. A step that takes w tokens or more is then tied.
//! - For *counting*, the tokens that the other future lacks are set aside, and a *hole* marker says which they are.
//!   Whatever can run without them can run in both futures. A step that is short of just these tokens is tied, and
//!   gets them back. That takes a rule for each pair of a hole and a taker. Where those are many, an extra step first
//!   turns the hole into a threshold marker, and a lock lets nothing but the tied step follow.
//! - A *writing* marker names the datum that was written. A step that reads it, or decides on it, is tied.

use super::graph::Link;
use crate::net::{Bag, CellId, ColourId, Level, ModeId, Role, Table};
use crate::symbolic::{Change, Encoding, Layout, Rule, Track, Var};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const TIE: Track = Track(1);

/// A cell's takers close its holes by themselves if there are at most this many.
const FEW_HOLES: usize = if cfg!(test) { 1 } else { 4 };

/// Which ties of a firing: those by which it enables, or those by which it robs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Enables,
    Robs,
}

struct Threshold {
    /// 0, or one more than the weight's position.
    marker: Var,
    weights: Vec<u32>,
    /// Counting adds nothing where a cell never holds two tokens.
    counts: bool,
    /// The holes that a taker of this cell closes by itself.
    holes: Vec<Bag>,
}

pub(super) struct Ties<'a> {
    encoding: &'a Encoding<'a>,
    thresholds: Table<CellId, Option<Threshold>>,
    writings: Table<ColourId, Option<Var>>,
    holes: BTreeMap<Bag, Var>,
    /// The lock, and the holes that need it, with their cells.
    lock: Option<(Var, Vec<(Bag, CellId)>)>,
}

impl<'a> Ties<'a> {
    /// Adds markers to `layout` for the ties that these `firings` can have over `links`.
    /// `maxima` bounds each variable.
    pub(super) fn new(
        encoding: &'a Encoding<'a>,
        layout: &mut Layout,
        maxima: &[u32],
        links: &BTreeSet<Link>,
        firings: impl IntoIterator<Item = (ModeId, Side)>,
    ) -> Self {
        let net = encoding.net;
        let mut weights = net.cells.map(|_| BTreeSet::new());
        let mut positions = net.colours.map(|_| Layout::TOP);
        for (id, mode) in net.modes.entries() {
            mode.takes.iter().for_each(|&(cell, n)| weights[cell].extend([n]));
            // Below all its writers and readers, so that it lifts none of their rules.
            let top = layout.top_of(encoding.rules_of(id));
            let colours = mode.reads.iter().chain(&mode.writes).chain(&net.transition_of(id).guard);
            colours.for_each(|&colour| positions[colour] = positions[colour].min(top));
        }
        let mut threshold = |cell: CellId| {
            let var = encoding.cell(cell);
            (links.contains(&Link::Cell(cell)) && encoding.varies[var.index()]).then(|| Threshold {
                marker: layout.add(layout.position(var), TIE, 0),
                weights: weights[cell].iter().copied().collect(),
                counts: maxima[var.index()] > 1,
                holes: Vec::new(),
            })
        };
        let thresholds = net.cells.ids().map(&mut threshold).collect();
        let writing = |colour| links.contains(&Link::Colour(colour)).then(|| layout.add(positions[colour], TIE, 0));
        let writings = net.colours.ids().map(writing).collect();
        let mut ties = Self { encoding, thresholds, writings, holes: BTreeMap::new(), lock: None };
        let mut enabling: BTreeMap<CellId, BTreeSet<Bag>> = BTreeMap::new();
        for (mode, side) in firings {
            let surplus = ties.surplus(mode, side);
            if surplus.iter().any(|&(cell, _)| ties.counts(cell)) {
                let top = surplus.iter().map(|&(cell, _)| layout.position(encoding.cell(cell))).max();
                for &(cell, _) in surplus.iter().filter(|&&(cell, _)| side == Side::Enables && ties.counts(cell)) {
                    enabling.entry(cell).or_default().insert(surplus.clone());
                }
                ties.holes.entry(surplus).or_insert_with(|| layout.add(top.unwrap_or(Layout::BOTTOM), TIE, 0));
            }
        }
        for (cell, holes) in enabling {
            match &mut ties.thresholds[cell] {
                Some(threshold) if holes.len() <= FEW_HOLES => threshold.holes.extend(holes),
                _ => {
                    let (_, locked) = ties.lock.get_or_insert_with(|| (layout.add(Layout::BOTTOM, TIE, 0), Vec::new()));
                    locked.extend(holes.into_iter().map(|hole| (hole, cell)));
                }
            }
        }
        ties
    }

    /// The ways in which a firing of `mode` opens a tie over one of `links`. Enabling fires the
    /// mode; robbing leaves it unfired, since the tied run goes on in its stead.
    pub(super) fn openings(&self, mode: ModeId, side: Side, links: &BTreeSet<Link>) -> Vec<Rule> {
        let encoding = self.encoding;
        let bases = match side {
            Side::Enables => encoding.rules_of(mode).to_vec(),
            Side::Robs => Vec::from_iter(encoding.enabled(mode)),
        };
        let surplus = self.surplus(mode, side);
        let tied: Vec<_> = surplus.iter().filter(|&&(cell, _)| links.contains(&Link::Cell(cell))).collect();
        let mut rules = Vec::new();
        for base in bases {
            for &&(cell, n) in &tied {
                let lost = if side == Side::Robs { n } else { 0 };
                rules.extend(self.falling_short(cell, lost, &base));
            }
            if let Some(&hole) = self.holes.get(&surplus).filter(|_| tied.iter().any(|&&(cell, _)| self.counts(cell))) {
                rules.push(self.shifted(base.clone(), &surplus, -1).set(hole, 1));
            }
            let written = encoding
                .net
                .written_and_given(mode)
                .filter(|&colour| side == Side::Enables && links.contains(&Link::Colour(colour)));
            for (colour, marker) in written.filter_map(|colour| Some((colour, self.writings[colour]?))) {
                let (label, high) = (encoding.label(colour), Encoding::code(Some(Level::High)));
                let raised = base.updates().iter().any(|u| u.var == label && u.change == Change::Fill(high));
                rules.extend(
                    encoding.simplified(base.clone().between(label, u32::from(raised), high - 1).set(marker, 1)),
                );
            }
        }
        rules
    }

    /// The ways in which a pending tie over one of `links` is one to `mode`. Each clears its marker
    /// and returns what was held back; the mode's own rule is to follow by [`Rule::then`].
    pub(super) fn closings(&self, mode: ModeId, links: &BTreeSet<Link>) -> Vec<(Link, Rule)> {
        let net = self.encoding.net;
        let clear = |marker, value| Rule::default().equal(marker, value).set(marker, 0);
        let mut by_cell = Vec::new();
        for &(cell, n) in &net.modes[mode].takes {
            let Some(threshold) = &self.thresholds[cell] else { continue };
            let rule = clear(threshold.marker, threshold.weights.partition_point(|&weight| weight <= n) as u32);
            let unlocking =
                self.lock.iter().filter(|_| threshold.counts).fold(rule, |rule, (lock, _)| rule.set(*lock, 0));
            let short =
                threshold.holes.iter().map(|hole| self.restoring(hole).at_most(self.encoding.cell(cell), n - 1));
            by_cell.extend(short.chain([unlocking]).map(|rule| (Link::Cell(cell), rule)));
        }
        let read: BTreeSet<_> = net.modes[mode].reads.iter().chain(&net.transition_of(mode).guard).collect();
        let by_colour =
            read.into_iter().filter_map(|&colour| Some((Link::Colour(colour), clear(self.writings[colour]?, 1))));
        by_cell.into_iter().chain(by_colour).filter(|(link, _)| links.contains(link)).collect()
    }

    /// What may happen while a tie is pending: the steps of all modes but the downgraders, and,
    /// without a mode, the turning of a hole into a threshold marker.
    pub(super) fn meanwhile(&self) -> Vec<(Option<ModeId>, Rule)> {
        let net = self.encoding.net;
        let mut rules = Vec::new();
        for (rule, &mode) in self.encoding.rules.iter().zip(&self.encoding.modes) {
            if net.role(mode) != Role::Downgrader {
                // Emptying a cell that holds one token at most ends its tie as surely as filling it.
                let fatal = net.modes[mode].deltas().filter(|&(cell, delta)| delta > 0 || !self.counts(cell));
                let markers = fatal.filter_map(|(cell, _)| self.thresholds[cell].as_ref()).map(|t| t.marker);
                rules.push((
                    Some(mode),
                    markers
                        .chain(self.lock.as_ref().map(|lock| lock.0))
                        .fold(rule.clone(), |rule, var| rule.equal(var, 0)),
                ));
            }
        }
        if let Some((lock, holes)) = &self.lock {
            for (hole, cell) in holes {
                rules
                    .extend(self.falling_short(*cell, 0, &self.restoring(hole).set(*lock, 1)).map(|rule| (None, rule)));
            }
        }
        rules
    }

    /// The rules that turn any hole into a threshold marker. Only the tied firing may follow them.
    pub(super) fn settling(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for hole in self.holes.keys() {
            for &(cell, _) in hole.iter().filter(|&&(cell, _)| self.counts(cell)) {
                rules.extend(self.falling_short(cell, 0, &self.restoring(hole)));
            }
        }
        rules
    }

    fn restoring(&self, hole: &Bag) -> Rule {
        self.shifted(Rule::default().equal(self.holes[hole], 1).set(self.holes[hole], 0), hole, 1)
    }

    /// `base` with the threshold marker of `cell` set, for each weight that the cell, less `lost`, is under.
    fn falling_short<'r>(&'r self, cell: CellId, lost: u32, base: &'r Rule) -> impl Iterator<Item = Rule> + 'r {
        let var = self.encoding.cell(cell);
        let weights = self.thresholds[cell]
            .iter()
            .flat_map(|t| (1..).zip(&t.weights).map(|(value, &weight)| (t.marker, value, weight)));
        weights
            .map(move |(marker, value, weight)| {
                base.clone().at_most(var, (weight - 1).saturating_add(lost)).set(marker, value)
            })
            .filter(Rule::possible)
    }

    /// The tokens that the tied run has and the other future lacks.
    fn surplus(&self, mode: ModeId, side: Side) -> Bag {
        let deltas = self.encoding.net.modes[mode].deltas();
        let surplus = deltas.filter(|&(cell, delta)| {
            (delta > 0) == (side == Side::Enables) && self.encoding.varies[self.encoding.cell(cell).index()]
        });
        crate::net::bag(surplus.map(|(cell, delta)| (cell, delta.unsigned_abs() as u32)))
    }

    fn shifted(&self, rule: Rule, tokens: &Bag, sign: i64) -> Rule {
        tokens.iter().fold(rule, |rule, &(cell, n)| rule.add(self.encoding.cell(cell), sign * i64::from(n)))
    }

    fn counts(&self, cell: CellId) -> bool {
        self.thresholds[cell].as_ref().is_some_and(|threshold| threshold.counts)
    }
}
