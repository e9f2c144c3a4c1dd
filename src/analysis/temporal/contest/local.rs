//! CTL state by state, from the initial one, and only as far as the answer needs.
//!
//! Every search has a deadline in work, and gives a share of what it has left to each search inside
//! it. One that runs out says `None`, and the search around it goes on without that state: it may
//! still find a witness elsewhere, but can no longer say that there is none.

use super::graph::{Graph, State};
use super::terms::{Constants, Node, Term, Terms};
use crate::tuning::INNER_SHARE;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) struct Local<'a> {
    pub(super) graph: Graph<'a>,
    terms: &'a Terms<'a>,
    constants: &'a Constants,
    known: FxHashMap<(Term, State), bool>,
    /// Whether a search for a proposition goes first where that is nearest to holding.
    is_guided: bool,
    random: fastrand::Rng,
}

impl<'a> Local<'a> {
    pub(super) fn new(graph: Graph<'a>, terms: &'a Terms, constants: &'a Constants, seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self { graph, terms, constants, known: FxHashMap::default(), is_guided: seed % 3 == 2, random }
    }

    pub(super) fn holds(&mut self, term: Term, state: State, deadline: u64) -> Option<bool> {
        let terms = self.terms;
        self.graph.work += 1;
        if self.constants[term].is_some() {
            return self.constants[term];
        }
        if terms.costs[term] == 0 {
            return Some(self.graph.satisfies(terms, term, state));
        }
        if let Some(&known) = self.known.get(&(term, state)) {
            return Some(known);
        }
        let truth = match terms.nodes[term] {
            Node::Not(inner) => return self.holds(inner, state, deadline).map(|truth| !truth),
            Node::And(ref parts) => self.all(parts, state, deadline),
            Node::Next(goal) => self.next(goal, state, deadline),
            Node::Until(meanwhile, goal) => self.until(term, (meanwhile, goal), state, deadline),
            Node::Always(kept) => self.always(term, kept, state, deadline),
            Node::AtLeast(..) | Node::Fireable(_) => None,
        }?;
        self.known.insert((term, state), truth);
        Some(truth)
    }

    /// The deadline for one of so many `shares` of the work that is left.
    fn share(&self, deadline: u64, shares: u64) -> u64 {
        self.graph.work + deadline.saturating_sub(self.graph.work) / shares
    }

    fn all(&mut self, parts: &[Term], state: State, deadline: u64) -> Option<bool> {
        let mut truth = Some(true);
        for (at, &part) in parts.iter().enumerate() {
            match self.holds(part, state, self.share(deadline, (parts.len() - at) as u64)) {
                Some(false) => return Some(false),
                other => truth = truth.and(other),
            }
        }
        truth
    }

    fn next(&mut self, goal: Term, state: State, deadline: u64) -> Option<bool> {
        let (steps, mut truth) = (self.graph.steps(state), Some(false));
        for step in steps.clone() {
            if self.graph.work > deadline {
                return None;
            }
            let after = self.graph.target(state, step);
            match self.holds(goal, after, self.share(deadline, u64::from(steps.end - step).min(4))) {
                Some(true) => return Some(true),
                other => truth = truth.and(other),
            }
        }
        truth
    }

    /// Depth first, but now and then back to an early state, so that it does not get lost in one corner.
    fn until(&mut self, term: Term, (meanwhile, goal): (Term, Term), start: State, deadline: u64) -> Option<bool> {
        let is_guided = self.is_guided && self.terms.costs[goal] == 0;
        // By state: the one that it was found from.
        let mut parents = FxHashMap::from_iter([(start, start)]);
        // The states with steps left: the nearest to the goal first, and of those the latest.
        let mut open = BinaryHeap::<(Reverse<u64>, u64, State, u32)>::new();
        let (mut state, mut truth, mut stamp, mut turn) = (start, Some(false), 0, 16);
        loop {
            let inner = self.share(deadline, if state == start { 3 } else { INNER_SHARE });
            let known = self.known.get(&(term, state)).copied();
            let arrived = known.or_else(|| self.holds(goal, state, inner));
            if arrived == Some(true) {
                let path = std::iter::successors(Some(state), |at| (*at != start).then(|| parents[at]));
                self.known.extend(path.map(|at| ((term, at), true)));
                return Some(true);
            }
            let goes_on =
                if known.is_some() { known } else { self.holds(meanwhile, state, self.share(deadline, INNER_SHARE)) };
            truth = arrived.and(goes_on).and(truth);
            if goes_on == Some(true) {
                let distance = if is_guided { self.graph.distance(self.terms, goal, true, state) } else { 0 };
                stamp += 1;
                open.push((Reverse(distance), stamp, state, 0));
                if !is_guided && stamp >= turn {
                    let mut states = std::mem::take(&mut open).into_vec();
                    states.sort_unstable();
                    let early = self.random.usize(..states.len()) >> self.random.u32(..=states.len().ilog2());
                    (stamp, turn) = (stamp + 1, stamp + 8 + stamp / 4);
                    states[early].1 = stamp;
                    open = states.into();
                }
            }
            state = loop {
                if self.graph.work > deadline {
                    return None;
                }
                let Some((distance, rank, from, taken)) = open.pop() else {
                    self.known.extend(parents.keys().filter(|_| truth.is_some()).map(|&at| ((term, at), false)));
                    return truth;
                };
                let Some(step) = self.graph.steps(from).nth(taken as usize) else { continue };
                open.push((distance, rank, from, taken + 1));
                let after = self.graph.target(from, step);
                self.graph.work += 4;
                if let std::collections::hash_map::Entry::Vacant(entry) = parents.entry(after) {
                    entry.insert(from);
                    break after;
                }
            };
        }
    }

    /// Depth first, for a deadlock or a cycle.
    fn always(&mut self, term: Term, kept: Term, start: State, deadline: u64) -> Option<bool> {
        // By state that has been met: whether it is on `path`.
        let mut met = FxHashMap::default();
        let mut path: Vec<(State, std::ops::Range<u32>)> = Vec::new();
        let (mut state, mut truth) = (start, Some(false));
        loop {
            let mut is_found = met.get(&state).or(self.known.get(&(term, state))).copied();
            if is_found.is_none() {
                let stays =
                    self.holds(kept, state, self.share(deadline, if path.is_empty() { 3 } else { INNER_SHARE }));
                truth = stays.and(truth);
                met.insert(state, stays == Some(true));
                if stays == Some(true) {
                    let steps = self.graph.steps(state);
                    is_found = Some(steps.is_empty());
                    path.push((state, steps));
                }
            }
            if is_found == Some(true) {
                self.known.extend(path.iter().map(|&(at, _)| ((term, at), true)));
                return Some(true);
            }
            state = loop {
                self.graph.work += 4;
                let Some((from, steps)) = path.last_mut() else { return truth };
                if self.graph.work > deadline {
                    return None;
                }
                if let Some(step) = steps.next() {
                    break self.graph.target(*from, step);
                }
                met.insert(*from, false);
                self.known.extend(truth.map(|_| ((term, *from), false)));
                path.pop();
            };
        }
    }
}
