//! Finding a run to a state, by walking back from it to the start set.
//!
//! The walk stays within the computed set. All its states are reachable, so none is a dead end. Each step goes to a
//! predecessor that [`Potential`] estimates to be nearer to the start, so the cost is about the length of the run.
//!
//! The estimate can be wrong, so that no predecessor looks nearer. The walk then tries, in turn: more rules; an estimate
//! made for this very start; and a search through states that look worse. Exact [`Distances`] never fail like this, but
//! can cost more than the set did. So they get only a share of the work that such stalls have wasted: a small one until
//! they have once succeeded, and all they need if nothing else helps.

use super::distance::Distances;
use super::potential::Potential;
use super::undo::{Breadth, Undo, Undoer};
use super::{Kernel, Point, Relation, Set};
use crate::budget::Stop;
use crate::symbolic::layout::{Track, Tracks};
use crate::tuning::{INSTALMENT, MOST_USES};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

/// A try at getting lower.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Try {
    /// Best first, with these rules and at most so many candidate states.
    Search(Breadth, usize),
    Dive,
}

const BREADTHS: [Breadth; 3] = [Breadth::Likely, Breadth::Near, Breadth::All];
const GLANCE: Try = Try::Search(Breadth::Likely, 24);
const QUICK: &[Try] = &[GLANCE, Try::Search(Breadth::Near, 8_000)];
const BOLD: &[Try] = &[GLANCE, QUICK[1], Try::Dive];
const THOROUGH: &[Try] = &[GLANCE, QUICK[1], Try::Dive, Try::Search(Breadth::Near, 100_000)];
/// Where one hill was too wide for a search, the next will be too.
const HASTY: &[Try] = &[GLANCE, Try::Search(Breadth::Near, 300), Try::Dive];

/// A point and the rules that lead from it to where the walk began, last first.
type Trail = (Point, Vec<u32>);

/// A closure to walk back through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Leg {
    pub(super) from: Set,
    pub(super) relation: Relation,
    pub(super) inside: Set,
}

pub(super) struct Walker<'k> {
    undoer: Undoer<'k>,
    potential: Rc<Potential>,
    /// By relation: the tracks that it changes.
    moving: FxHashMap<Relation, Vec<Track>>,
    /// By leg and tags.
    starts: FxHashMap<(Leg, Set), Set>,
    /// The last potential made for one leg and start. Walks with the same tags come in a row.
    refined: Option<((Leg, Set), Rc<Potential>)>,
    has_dived: bool,
    /// By leg: its distances, and the work that they may yet take.
    exact: FxHashMap<Leg, (Distances, u64)>,
}

impl<'k> Walker<'k> {
    pub(super) fn new(kernel: &'k mut Kernel, potential: Potential, sets: &[Set]) -> Self {
        Self {
            undoer: Undoer::new(kernel, sets),
            potential: Rc::new(potential),
            moving: FxHashMap::default(),
            starts: FxHashMap::default(),
            refined: None,
            has_dived: false,
            exact: FxHashMap::default(),
        }
    }

    /// One step back into `from`.
    pub(super) fn undo(&mut self, point: &Point, relation: Relation, from: Set) -> Result<Trail, Stop> {
        for breadth in BREADTHS {
            let mut candidates = self.undoer.predecessors(point, relation, breadth);
            let here = self.potential.of(point);
            candidates.sort_by_cached_key(|undo| undo.potential(point, here, &self.potential));
            let mut candidates = candidates.into_iter().map(|undo| (undo.before(point), undo.rule));
            if let Some((point, rule)) = candidates.find(|(point, _)| self.undoer.contains(from, point)) {
                return self.undoer.kernel.finish((point, vec![rule]));
            }
        }
        // The step may come from a local state that no stage's set uses.
        let kernel = &mut *self.undoer.kernel;
        let here = kernel.singleton(point);
        let before = kernel.pre(here, relation, from)?;
        let before = kernel.cheapest(before, Tracks::NONE, &self.potential)?.pop().ok_or_else(lost)?;
        let rules = kernel.rules(relation).to_vec();
        let rule = rules.iter().position(|rule| kernel.successor(&before, rule).as_ref() == Some(point));
        Ok((before, vec![rule.ok_or_else(lost)? as u32]))
    }

    /// Any number of steps back, to the start of `leg`.
    pub(super) fn walk(&mut self, end: Point, leg: Leg) -> Result<Trail, Stop> {
        if let Some(trail) = self.shortest(&end, leg)? {
            return Ok(trail);
        }
        let trail = self.downhill((end.clone(), Vec::new()), leg, &self.potential.clone(), QUICK)?;
        if self.undoer.contains(leg.from, &trail.0) {
            return Ok(trail);
        }
        let mut trail = (end.clone(), Vec::new());
        for tries in [BOLD, THOROUGH] {
            if let Some(trail) = self.shortest(&end, leg)? {
                return Ok(trail);
            }
            let potential = self.refine(&end, leg)?;
            trail = self.downhill(trail, leg, &potential, tries)?;
            if self.undoer.contains(leg.from, &trail.0) {
                return Ok(trail);
            }
        }
        self.exact.entry(leg).or_default().1 = u64::MAX;
        let shortest = self.shortest(&end, leg)?;
        self.exact.entry(leg).or_default().1 = 0;
        shortest.map_or_else(|| self.by_layers(end, leg), Ok)
    }

    /// A shortest way back, if the work that the distances have earned is enough.
    fn shortest(&mut self, end: &Point, leg: Leg) -> Result<Option<Trail>, Stop> {
        if self.exact.get(&leg).is_none_or(|(distances, credit)| distances.is_new() && *credit < INSTALMENT) {
            return Ok(None);
        }
        let from = self.own_start(end, leg)?;
        let (distances, credit) = self.exact.entry(leg).or_default();
        let (before, work) = (self.undoer.kernel.work(), if *credit < INSTALMENT { 0 } else { *credit });
        let known = distances.advance(self.undoer.kernel, Leg { from, ..leg }, work)?;
        *credit = credit.saturating_sub(self.undoer.kernel.work() - before);
        let Some(length) = distances.between(from, end).filter(|_| known) else { return Ok(None) };
        let trail = (0..length).rev().try_fold((end.clone(), Vec::new()), |(point, mut rules), left| {
            let (before, rule) = BREADTHS.into_iter().find_map(|breadth| {
                let candidates = self.undoer.predecessors(&point, leg.relation, breadth).into_iter();
                let mut candidates = candidates.map(|undo| (undo.before(&point), undo.rule));
                candidates.find(|(before, _)| distances.between(from, before) == Some(left))
            })?;
            rules.push(rule);
            Some((before, rules))
        });
        self.undoer.kernel.finish(trail)
    }

    /// Those starts of `leg` that have the tags of `end`.
    fn own_start(&mut self, end: &Point, leg: Leg) -> Result<Set, Stop> {
        let kernel = &mut *self.undoer.kernel;
        let moving = self.moving.entry(leg.relation).or_insert_with(|| {
            let changed =
                kernel.rules(leg.relation).iter().flat_map(|rule| rule.updates()).filter(|update| update.changes());
            changed
                .map(|update| kernel.layout().track(update.var))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        });
        let fixed = Tracks::except(moving);
        let tags = kernel.singleton(&kernel.part(end, fixed));
        if let Some(&start) = self.starts.get(&(leg, tags)) {
            return Ok(start);
        }
        let start = kernel.join((leg.from, Tracks::ALL), (tags, fixed), Tracks::ALL)?;
        Ok(*self.starts.entry((leg, tags)).or_insert(start))
    }

    /// The potential for going from [`Self::own_start`].
    fn refine(&mut self, end: &Point, leg: Leg) -> Result<Rc<Potential>, Stop> {
        let start = self.own_start(end, leg)?;
        if let Some((_, known)) = self.refined.as_ref().filter(|(key, _)| *key == (leg, start)) {
            return Ok(known.clone());
        }
        let kernel = &mut *self.undoer.kernel;
        let heads: Vec<_> = kernel.relations[leg.relation.0 as usize].heads.iter().flatten().copied().collect();
        let potential = Rc::new(kernel.potential(start, Some(&self.potential), &heads, &[leg.inside])?);
        self.refined = Some(((leg, start), potential.clone()));
        Ok(potential)
    }

    /// As far as `tries` get: to the start of `leg`, or to a state where all of them stall.
    fn downhill(&mut self, mut trail: Trail, leg: Leg, potential: &Potential, tries: &[Try]) -> Result<Trail, Stop> {
        while !self.undoer.contains(leg.from, &trail.0) {
            let hasty = if self.has_dived { HASTY } else { &[] };
            let lower = hasty.iter().chain(tries).find_map(|&attempt| {
                let before = self.undoer.kernel.work();
                let lower = match attempt {
                    Try::Search(breadth, most) => self.descend(&trail.0, leg, potential, breadth, most),
                    Try::Dive => self.dive(&trail.0, leg, potential),
                };
                if attempt != GLANCE {
                    let (distances, credit) = self.exact.entry(leg).or_default();
                    *credit += (self.undoer.kernel.work() - before) / if distances.is_new() { 8 } else { 1 };
                }
                lower
            });
            let Some((point, rules)) = self.undoer.kernel.finish(lower)? else { break };
            trail.0 = point;
            trail.1.extend(rules);
        }
        Ok(trail)
    }

    /// Best first, the way back from `top` to a state of less potential or to the start.
    fn descend(
        &mut self,
        top: &Point,
        leg: Leg,
        potential: &Potential,
        breadth: Breadth,
        most: usize,
    ) -> Option<Trail> {
        let height = potential.of(top);
        let mut seen = FxHashSet::default();
        // The states taken, each with the one that it leads to and the rule; and the steps offered.
        let mut tree: Vec<(Point, usize, u32)> = Vec::new();
        let mut offers = vec![(0, Undo::default())];
        // Uphill, the rules taken least go first, or the search would drown in interleavings.
        let mut uses = FxHashMap::<u32, u32>::default();
        let mut open = BinaryHeap::from([(Reverse((0, height)), 0)]);
        while let Some((Reverse((rank, here)), offer)) = open.pop().filter(|_| !self.undoer.kernel.halted()) {
            let (parent, undo) = &offers[offer];
            let used = uses.entry(undo.rule).or_default();
            self.undoer.kernel.tick(2);
            let staleness = (*used + 1).ilog2();
            if staleness > rank && here >= height {
                open.push((Reverse((staleness, here)), offer));
                continue;
            }
            let point = undo.before(tree.get(*parent).map_or(top, |taken| &taken.0));
            if (offer > 0 && !self.undoer.contains(leg.inside, &point)) || !seen.insert(point.clone()) {
                continue;
            }
            *used += u32::from(offer > 0);
            let index = tree.len();
            tree.push((point.clone(), *parent, undo.rule));
            if here < height || (offer > 0 && self.undoer.contains(leg.from, &point)) {
                let way = std::iter::successors(Some(index), |&at| Some(tree[at].1)).take_while(|&at| at != 0);
                let mut rules: Vec<_> = way.map(|at| tree[at].2).collect();
                rules.reverse();
                return Some((point, rules));
            }
            if offers.len() > most {
                return None;
            }
            for undo in self.undoer.predecessors(&point, leg.relation, breadth) {
                open.push((Reverse((0, undo.potential(&point, here, potential))), offers.len()));
                offers.push((index, undo));
            }
        }
        None
    }

    /// Like [`Self::descend`], but it never turns back, and shuns the rules that it has used. Without
    /// cycles that always arrives, however many interleavings lie on the way.
    fn dive(&mut self, top: &Point, leg: Leg, potential: &Potential) -> Option<Trail> {
        let height = potential.of(top);
        let (mut point, mut rules) = (top.clone(), Vec::new());
        let (mut seen, mut uses) = (FxHashSet::from_iter([top.clone()]), FxHashMap::<u32, u64>::default());
        while potential.of(&point) >= height && !self.undoer.contains(leg.from, &point) {
            let here = potential.of(&point);
            let (before, rule) = BREADTHS.into_iter().find_map(|breadth| {
                let used = |undo: &Undo| uses.get(&undo.rule).copied().unwrap_or(0);
                let mut candidates = self.undoer.predecessors(&point, leg.relation, breadth);
                candidates.retain(|undo| used(undo) < if breadth == Breadth::Likely { 1 } else { MOST_USES });
                candidates.sort_by_cached_key(|undo| (used(undo), undo.potential(&point, here, potential)));
                let mut candidates = candidates.into_iter().map(|undo| (undo.before(&point), undo.rule));
                candidates.find(|(before, _)| self.undoer.contains(leg.inside, before) && seen.insert(before.clone()))
            })?;
            *uses.entry(rule).or_default() += 1;
            rules.push(rule);
            point = Some(before).filter(|_| !self.undoer.kernel.halted())?;
        }
        self.has_dived = true;
        Some((point, rules))
    }

    /// For a step with more inverses than the [`Undoer`] lists.
    fn by_layers(&mut self, end: Point, leg: Leg) -> Result<Trail, Stop> {
        let mut layers = vec![leg.from];
        while let Some(last) = layers.last().copied().filter(|&last| !self.undoer.contains(last, &end)) {
            let kernel = &mut *self.undoer.kernel;
            let next = kernel.post(last, leg.relation)?;
            let next = kernel.intersect(next, leg.inside)?;
            layers.push(Some(kernel.union(last, next)?).filter(|&grown| grown != last).ok_or_else(lost)?);
        }
        layers.pop();
        layers.into_iter().rev().try_fold((end, Vec::new()), |(point, mut rules), layer| {
            let (point, rule) = self.undo(&point, leg.relation, layer)?;
            rules.extend(rule);
            Ok((point, rules))
        })
    }
}

fn lost() -> Stop {
    Stop::Limit("no run was found to a state that is reachable; please report this model".into())
}
