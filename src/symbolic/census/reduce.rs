//! Reductions that keep the number of markings (Berthomieu, Le Botlan and Dal Zilio, 2018).
//!
//! Each marking of the reduced net stands for some number of the original's, its *weight*.
//!
//! - Two places are *merged* if tokens can be spread over them at will: steps that move one token and
//!   need nothing else lead from each to the other, or such a step is all that ever fills the second.
//! - A place is *dropped* if it always holds a constant more than some others together, and never
//!   holds a step back that they allow. A fork whose branches have been merged is of this kind.

use super::polynomial::Polynomial;
use crate::tuning::{CENSUS_DEGREE, CENSUS_TERMS, CENSUS_WORK, CENSUS_WORK_PER_ARC, SUM_TRIES, SUMMANDS};
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// By place: the tokens that a step takes, and those that it gives.
pub(super) type Incidence = BTreeMap<usize, (i64, i64)>;

/// Places, each with how often it counts.
pub(super) type Sum = BTreeMap<usize, i64>;

#[derive(Clone)]
enum Fate {
    Merged(usize),
    /// It holds as much as these places together, and this much more.
    Dropped(Vec<usize>, i64),
}

#[derive(Clone)]
pub(super) struct Reduced {
    pub(super) initial: Vec<i64>,
    /// A step that is gone is empty.
    pub(super) steps: Vec<Incidence>,
    /// By place: the steps that take from it or give to it.
    pub(super) users: Vec<BTreeSet<usize>>,
    /// Their product is the weight. No place occurs in two.
    pub(super) factors: Vec<Polynomial>,
    factor_of: Vec<Option<usize>>,
    /// By place that is gone: as the how-manyth it went, and how.
    fates: Vec<Option<(usize, Fate)>>,
    gone: usize,
    /// Whether a factor may come to have several places.
    entangles: bool,
    /// What is left for the search for sums.
    work: usize,
}

impl Reduced {
    /// Each of its factors has at most one place.
    pub(super) fn of(initial: Vec<i64>, steps: Vec<Incidence>) -> Self {
        let mut users = vec![BTreeSet::new(); initial.len()];
        steps.iter().enumerate().for_each(|(at, step)| step.keys().for_each(|&place| _ = users[place].insert(at)));
        let work = CENSUS_WORK + CENSUS_WORK_PER_ARC * steps.iter().map(Incidence::len).sum::<usize>();
        let (factor_of, fates) = (vec![None; initial.len()], vec![None; initial.len()]);
        let mut net =
            Self { initial, steps, users, factors: Vec::new(), factor_of, fates, gone: 0, entangles: false, work };
        net.reduce();
        if net.places().all(|place| net.initial[place] <= 1) {
            return net;
        }
        // A factor of several places is of use only if they all become one in the end.
        let mut further = Self { entangles: true, work, ..net.clone() };
        further.reduce();
        if further.factors.iter().all(|factor| factor.variables().len() <= 1) { further } else { net }
    }

    /// Those that are left.
    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        (0..self.initial.len()).filter(|&place| self.fates[place].is_none())
    }

    pub(super) fn weight(&self, place: usize) -> Option<&Polynomial> {
        self.factor_of[place].map(|factor| &self.factors[factor])
    }

    /// For a sum of the original's places: a sum of those that are left, and a constant, with the same largest value.
    pub(super) fn largest_like(&self, places: &[usize]) -> (Sum, i64) {
        let key = |place: usize| (self.fates[place].as_ref().map_or(usize::MAX, |fate| fate.0), place);
        let (mut sum, mut constant) = (BTreeMap::from_iter(places.iter().map(|&place| (key(place), 1))), 0);
        while let Some((fate, times)) =
            sum.first_key_value().and_then(|(&(_, place), &n)| Some((&self.fates[place].as_ref()?.1, n)))
        {
            sum.pop_first();
            match fate {
                // All the tokens can go where they count most.
                Fate::Merged(kept) => {
                    _ = sum.entry(key(*kept)).and_modify(|own| *own = times.max(*own)).or_insert(times)
                }
                Fate::Dropped(others, more) => {
                    others.iter().for_each(|&other| *sum.entry(key(other)).or_insert(0) += times);
                    constant += times * more;
                }
            }
        }
        (sum.into_iter().map(|((_, place), times)| (place, times)).collect(), constant)
    }

    fn reduce(&mut self) {
        loop {
            let before = self.gone;
            self.remove_idle_steps();
            self.merge_loops();
            for place in 0..self.initial.len() {
                if let Some(source) = self.only_source(place) {
                    self.merge(source, place);
                }
            }
            for place in self.places().collect::<Vec<_>>() {
                if let Some((others, more)) = self.implied(place) {
                    self.drop_place(place, others, more);
                }
            }
            self.work = self.work.saturating_sub(self.steps.len());
            if self.gone == before || self.work == 0 {
                return self.remove_idle_steps();
            }
        }
    }

    fn arcs(&self, step: usize, place: usize) -> (i64, i64) {
        self.steps[step].get(&place).copied().unwrap_or_default()
    }

    /// Those that change nothing, and repeated ones.
    fn remove_idle_steps(&mut self) {
        let mut seen = FxHashSet::default();
        let mut is_idle = |step| !seen.insert(step) || Incidence::values(step).all(|(taken, given)| taken == given);
        for at in (0..self.steps.len()).filter(|&at| is_idle(&self.steps[at])).collect::<Vec<_>>() {
            self.remove_step(at);
        }
    }

    fn remove_step(&mut self, at: usize) {
        std::mem::take(&mut self.steps[at]).into_keys().for_each(|place| _ = self.users[place].remove(&at));
    }

    /// From where to where a step moves one token, if it does nothing else.
    fn passage(step: &Incidence) -> Option<(usize, usize)> {
        let with = |arcs| step.iter().find(|entry| *entry.1 == arcs).map(|entry| *entry.0);
        (step.len() == 2).then(|| with((1, 0)).zip(with((0, 1))))?
    }

    fn merge_loops(&mut self) {
        let graph = DiGraph::<(), (), usize>::from_edges(self.steps.iter().filter_map(Self::passage));
        for places in petgraph::algo::kosaraju_scc(&graph) {
            places[1..].iter().for_each(|&place| self.merge(places[0].index(), place.index()));
        }
    }

    fn only_source(&self, place: usize) -> Option<usize> {
        let mut givers = self.users[place].iter().filter(|&&step| self.arcs(step, place).1 > 0);
        let only = givers.next().filter(|_| self.initial[place] == 0 && givers.next().is_none())?;
        Self::passage(&self.steps[*only]).map(|(source, _)| source)
    }

    /// Puts `change` of the product of the factors of `places` in their stead, unless that would be too large.
    fn reweigh(&mut self, places: &[usize], change: impl FnOnce(Polynomial) -> Option<Polynomial>) -> bool {
        let numbers: BTreeSet<_> = places.iter().filter_map(|&place| self.factor_of[place]).collect();
        let factors = || numbers.iter().map(|&number| &self.factors[number]);
        if factors().map(Polynomial::degree).sum::<u32>() >= CENSUS_DEGREE
            || factors().fold(1, |terms, factor| factor.terms().saturating_mul(terms)) > CENSUS_TERMS
        {
            return false;
        }
        let Some(changed) = change(factors().fold(Polynomial::one(), |product, factor| factor.times(&product))) else {
            return false;
        };
        for number in numbers {
            let old = std::mem::replace(&mut self.factors[number], Polynomial::one());
            old.variables().into_iter().for_each(|place| self.factor_of[place] = None);
        }
        changed.variables().into_iter().for_each(|place| self.factor_of[place] = Some(self.factors.len()));
        self.factors.push(changed);
        true
    }

    fn merge(&mut self, kept: usize, gone: usize) {
        let fits = |a: i64, b: i64| a + b <= crate::limits::TOKENS.into();
        let arcs_fit = |&step: &usize| {
            let (a, b) = (self.arcs(step, kept), self.arcs(step, gone));
            fits(a.0, b.0) && fits(a.1, b.1)
        };
        if !fits(self.initial[kept], self.initial[gone])
            || !self.users[gone].iter().all(arcs_fit)
            || !self.reweigh(&[kept, gone], |weight| Some(weight.spread(kept, gone)))
        {
            return;
        }
        self.initial[kept] += self.initial[gone];
        for step in self.users[gone].clone() {
            let ((taken, given), own) = (self.arcs(step, gone), self.arcs(step, kept));
            self.steps[step].insert(kept, (own.0 + taken, own.1 + given));
            self.users[kept].insert(step);
            if self.steps[step].len() == 2 && own.0 + taken == own.1 + given {
                self.remove_step(step);
            }
        }
        self.retire(gone, Fate::Merged(kept));
    }

    fn drop_place(&mut self, place: usize, others: Vec<usize>, more: i64) {
        let substituted = |weight| {
            let add = |weight: Polynomial, &other| (weight.terms() <= CENSUS_TERMS).then(|| weight.plus(place, other));
            Some(others.iter().try_fold(weight, add)?.fixed(place, more as u64))
        };
        if self.factor_of[place].is_none() || self.reweigh(&[&others[..], &[place]].concat(), substituted) {
            self.retire(place, Fate::Dropped(others, more));
        }
    }

    fn retire(&mut self, place: usize, fate: Fate) {
        std::mem::take(&mut self.users[place]).into_iter().for_each(|step| _ = self.steps[step].remove(&place));
        self.fates[place] = Some((self.gone, fate));
        self.gone += 1;
    }

    /// The places and the constant that `place` is the sum of, if it never holds a step back.
    fn implied(&mut self, place: usize) -> Option<(Vec<usize>, i64)> {
        let most = if self.entangles || self.factor_of[place].is_none() { SUMMANDS } else { 1 };
        let mut search = Search { net: self, place, chosen: Vec::new(), work: 0 };
        let changes = search.less(Sum::new(), place, -1);
        let more =
            [1, 2, 4, SUMMANDS].into_iter().filter(|&room| room <= most).find_map(|room| search.cover(&changes, room));
        let Search { chosen, work, .. } = search;
        self.work = self.work.saturating_sub(work);
        Some((chosen, more?))
    }
}

/// A depth-first search for places whose changes add up to those of `place`.
struct Search<'a> {
    net: &'a Reduced,
    place: usize,
    chosen: Vec<usize>,
    work: usize,
}

impl Search<'_> {
    /// `changes`, which are by step, less so many `times` those of `place`.
    fn less(&mut self, mut changes: Sum, place: usize, times: i64) -> Sum {
        self.work += changes.len() + self.net.users[place].len();
        for &step in &self.net.users[place] {
            let (taken, given) = self.net.arcs(step, place);
            *changes.entry(step).or_insert(0) -= times * (given - taken);
        }
        changes.retain(|_, change| *change != 0);
        changes
    }

    /// Chooses at most `room` more places that make up the `missing` changes. Gives the constant.
    fn cover(&mut self, missing: &Sum, room: usize) -> Option<i64> {
        let net = self.net;
        let more = net.initial[self.place] - self.chosen.iter().map(|&other| net.initial[other]).sum::<i64>();
        let Some((&step, &change)) = missing.iter().min_by_key(|entry| net.steps[*entry.0].len()) else {
            let is_met = |&step: &usize| {
                net.arcs(step, self.place).0
                    <= more + self.chosen.iter().map(|&other| net.arcs(step, other).0).sum::<i64>()
            };
            return net.users[self.place].iter().all(is_met).then_some(more);
        };
        for (&other, &(taken, given)) in &net.steps[step] {
            if room == 0 || self.work > net.work.min(SUM_TRIES * (net.users[self.place].len() + 4)) {
                break;
            }
            if other != self.place && (given - taken).signum() == change.signum() && net.initial[other] <= more {
                self.chosen.push(other);
                let left = self.less(missing.clone(), other, 1);
                if let Some(more) = self.cover(&left, room - 1) {
                    return Some(more);
                }
                self.chosen.pop();
            }
        }
        None
    }
}
