//! The ways by which one datum could reach one subject: copies first, then perhaps a decision and its chain of ties.
//!
//! A way remembers what its steps have *barred*: the modes that are never enabled after them, and the colours whose
//! label is settled by then. Every flow has a way that meets none of its own bars. So if there is no such way,
//! there is no flow.

use super::Column;
use crate::net::reach::Reach;
use crate::net::{Arcs, CellId, ColourId, ModeId, Table};
use crate::tuning::{KEPT_WAYS, ROBBING_COST};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bar {
    Mode(ModeId),
    /// It has its label for good, so no later step makes it High.
    Colour(ColourId),
    /// It is High, and so carries no writing tie. Were it Low, its writing would be a flow by itself.
    High(ColourId),
}

pub(super) type Bars = BTreeSet<Bar>;

/// What a step leaves for the next. A tie says whether its chain has had its one robbing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Trace {
    /// A High colour, and perhaps one that the subject has made Low on the way. Writing that one is a flow too.
    Copy(ColourId, Option<ColourId>),
    Writing(ColourId, bool),
    Tokens(CellId, bool),
    /// The subject has learnt it.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub(super) mode: ModeId,
    /// A robber is only enabled.
    pub(super) fires: bool,
    pub(super) trace: Trace,
}

/// What is known of all runs, whatever the labels.
pub(super) struct Order {
    pub(super) dead: Table<ModeId, bool>,
    /// By mode, those that are never enabled after it.
    pub(super) never_after: Table<ModeId, Bars>,
}

/// What holds for one subject, whatever the datum.
pub(super) struct Outlook {
    /// By mode, the colours that the subject has written in every run that enables it.
    pub(super) labelled: Table<ModeId, Bars>,
    /// The subject's modes, each with a colour that it writes and that others write too.
    pub(super) lowerings: Vec<(ModeId, ColourId)>,
    /// The fewest stages from each mode to the subject, if it has any way there.
    pub(super) distances: Table<ModeId, Option<u32>>,
}

/// The [`Outlook::distances`] to the subject of `column`.
pub(super) fn distances(arcs: &Arcs, reach: &Reach, column: &Column) -> Table<ModeId, Option<u32>> {
    let (net, observes) = (arcs.net, |mode| column.has(arcs.net.transition_of(mode).subject));
    let is_own =
        |colour| column.has(net.colours[colour].label_from) || reach.writers(colour).iter().any(|&m| observes(m));
    let is_own: Table<ColourId, bool> = net.colours.ids().map(is_own).collect();
    let ends = net.modes.ids().filter(|&mode| observes(mode) || net.modes[mode].writes.iter().any(|&c| is_own[c]));
    let mut queue = VecDeque::from_iter(ends.map(|mode| (mode, 0)));
    let (mut distances, mut cells, mut colours) = (net.modes.map(|_| None), FxHashSet::default(), FxHashSet::default());
    while let Some((mode, distance)) = queue.pop_front() {
        if distances[mode].is_none() {
            distances[mode] = Some(distance);
            let needed = arcs.needs[mode].iter().map(|need| need.0).filter(|&cell| cells.insert(cell));
            let read =
                net.modes[mode].reads.iter().chain(&net.transition_of(mode).guard).filter(|&&c| colours.insert(c));
            let writers = read.flat_map(|&colour| reach.writers(colour)).copied();
            queue.extend(needed.flat_map(|cell| arcs.changers(cell)).chain(writers).map(|mode| (mode, distance + 1)));
        }
    }
    distances
}

pub(super) struct Ways<'a> {
    pub(super) arcs: &'a Arcs<'a>,
    pub(super) reach: &'a Reach<'a>,
    pub(super) order: &'a Order,
    pub(super) column: &'a Column,
    pub(super) outlook: &'a Outlook,
    pub(super) datum: &'a [ColourId],
    /// The colours of which a way remembers that it has made them High. With all of them, no two ways would be alike.
    pub(super) watched: &'a FxHashSet<ColourId>,
    /// Whether only the subject's own reads count.
    pub(super) reads_only: bool,
}

/// A stage with the position of the one before it, and all that is barred after it.
type Entry = (Stage, Option<usize>, Rc<Bars>);

impl Ways<'_> {
    /// A cheap way, by A*. `None` shows that there is no flow.
    pub(super) fn find(&self, mut price: impl FnMut(ModeId) -> u32) -> Option<Vec<Stage>> {
        let (mut entries, mut heap) = (Vec::<Entry>::new(), BinaryHeap::new());
        let mut met: FxHashMap<Trace, Vec<Rc<Bars>>> = FxHashMap::default();
        let mut traces =
            Vec::from_iter(self.datum.iter().map(|&colour| (Trace::Copy(colour, None), 0, None, Rc::default())));
        loop {
            for (trace, cost, before, bars) in traces.drain(..) {
                let Some(bars) = admit(met.entry(trace).or_default(), bars) else { continue };
                self.follow(trace, &bars, &mut |stage, bars| {
                    let Some(left) = self.outlook.distances[stage.mode] else { return };
                    let cost = cost + u64::from(if stage.fires { price(stage.mode) } else { ROBBING_COST });
                    heap.push(Reverse((cost + 2 * u64::from(left), cost, entries.len())));
                    entries.push((stage, before, bars));
                });
            }
            let Reverse((_, cost, at)) = heap.pop()?;
            let (Stage { trace, .. }, _, bars) = &entries[at];
            if *trace == Trace::End {
                let mut way =
                    Vec::from_iter(std::iter::successors(Some(at), |&at| entries[at].1).map(|at| entries[at].0));
                way.reverse();
                return Some(way);
            }
            traces.push((*trace, cost, Some(at), bars.clone()));
        }
    }

    /// Offers each stage that can take `trace` up.
    fn follow(&self, trace: Trace, bars: &Rc<Bars>, offer: &mut dyn FnMut(Stage, Rc<Bars>)) {
        let is_free = |&mode: &ModeId| !self.order.dead[mode] && !bars.contains(&Bar::Mode(mode));
        let users = |colour| self.reach.readers(colour).iter().chain(self.reach.deciders(colour)).copied();
        match trace {
            Trace::Copy(colour, low) => {
                let readers = self.reach.readers(colour).iter().copied();
                readers.filter(is_free).for_each(|mode| self.copy(mode, low, bars, offer));
                if self.reads_only || low.is_some() {
                    return;
                }
                let deciders = self.reach.deciders(colour).iter().copied();
                deciders.filter(is_free).for_each(|mode| self.tie(mode, false, bars, offer));
                for &(mode, own) in self.outlook.lowerings.iter().filter(|(mode, own)| is_free(mode) && *own != colour)
                {
                    let stage = Stage { mode, fires: true, trace: Trace::Copy(colour, Some(own)) };
                    offer(stage, with(bars, &self.order.never_after[mode]));
                }
            }
            Trace::Writing(colour, robbed) => {
                users(colour).filter(is_free).for_each(|mode| self.tie(mode, robbed, bars, offer));
            }
            Trace::Tokens(cell, robbed) => {
                let takers = self.arcs.takers[cell].iter().map(|taker| taker.0);
                takers.filter(is_free).for_each(|mode| self.tie(mode, robbed, bars, offer));
            }
            Trace::End => {}
        }
    }

    fn observes(&self, mode: ModeId) -> bool {
        self.column.has(self.arcs.net.transition_of(mode).subject)
    }

    /// `bars` after `mode` has read a High colour.
    fn raising(&self, mode: ModeId, bars: &Rc<Bars>) -> Rc<Bars> {
        let written = self.arcs.net.written_and_given(mode);
        with(bars, &written.filter(|colour| self.watched.contains(colour)).map(Bar::High).collect())
    }

    /// `mode` reads a High colour.
    fn copy(&self, mode: ModeId, low: Option<ColourId>, bars: &Rc<Bars>, offer: &mut dyn FnMut(Stage, Rc<Bars>)) {
        let net = self.arcs.net;
        let bars = with(&with(bars, &self.order.never_after[mode]), &self.outlook.labelled[mode]);
        let bars = self.raising(mode, &bars);
        let mut offer = |trace| offer(Stage { mode, fires: true, trace }, bars.clone());
        if self.observes(mode) {
            return offer(Trace::End);
        }
        let is_low = |colour: ColourId| low == Some(colour) || self.column.has(net.colours[colour].label_from);
        let is_other = |colour: &ColourId| !self.datum.contains(colour);
        if !self.reads_only && net.modes[mode].writes.iter().copied().filter(is_other).any(is_low) {
            offer(Trace::End);
        }
        let stays_open = |&colour: &ColourId| !is_low(colour) && !bars.contains(&Bar::Colour(colour));
        let written = net.written_and_given(mode).filter(is_other).filter(stays_open);
        written.for_each(|colour| offer(Trace::Copy(colour, low)));
    }

    /// `mode` decides on a High colour, or is tied to a chain from one that does.
    fn tie(&self, mode: ModeId, robbed: bool, before: &Rc<Bars>, offer: &mut dyn FnMut(Stage, Rc<Bars>)) {
        let (net, bars) = (self.arcs.net, with(before, &self.order.never_after[mode]));
        let is_high = |colour: &ColourId| self.datum.contains(colour) || before.contains(&Bar::High(*colour));
        let raises = net.modes[mode].reads.iter().any(is_high);
        let bars = if raises { self.raising(mode, &bars) } else { bars };
        let stage = |trace| Stage { mode, fires: true, trace };
        if self.observes(mode) {
            return offer(stage(Trace::End), bars);
        }
        for &(cell, change) in &self.arcs.changes[mode] {
            if change > 0 {
                offer(stage(Trace::Tokens(cell, robbed)), bars.clone());
            } else if !robbed && self.arcs.takers[cell].len() > 1 {
                offer(Stage { fires: false, ..stage(Trace::Tokens(cell, true)) }, before.clone());
            }
        }
        for colour in net.written_and_given(mode).filter(|colour| !raises && !is_high(colour)) {
            offer(stage(Trace::Writing(colour, robbed)), bars.clone());
        }
    }
}

fn with(bars: &Rc<Bars>, more: &Bars) -> Rc<Bars> {
    if more.is_subset(bars) { bars.clone() } else { Rc::new(&**bars | more) }
}

/// The bars with which a way goes on from a trace that others have `met`; none if one of those had fewer. Past a few
/// ways, the further ones count as one that has only their common bars. That adds ways, and so refutes no true flow.
fn admit(met: &mut Vec<Rc<Bars>>, mut bars: Rc<Bars>) -> Option<Rc<Bars>> {
    if met.iter().any(|known| Rc::ptr_eq(known, &bars) || known.is_subset(&bars)) {
        return None;
    }
    if let Some(last) = (met.len() == KEPT_WAYS).then(|| met.pop()).flatten() {
        bars = Rc::new(&*last & &*bars);
    }
    met.push(bars.clone());
    Some(bars)
}
