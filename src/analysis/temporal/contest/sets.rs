//! The formulas on sets of states, all on the one kernel that found the reachable ones.
//!
//! Labelling every part of a formula in every state is the last resort. A part is asked only about
//! the states that are still in question, and "is there a state here in which it holds" is passed
//! forwards through the existential operators, which needs no backward fixpoint at all.

use super::super::automaton::{Automaton, Guards};
use super::super::formula::Formula;
use super::super::ltl;
use super::super::system::System;
use super::terms::{Constants, Node, Term, Terms};
use crate::budget::{Budget, Stop};
use crate::net::CellId;
use crate::symbolic::{Kernel, Relation, Set};
use crate::tuning::SPARE_NODES;
use rustc_hash::FxHashMap;

pub(super) struct Sets<'a> {
    pub(super) system: System<'a>,
    pub(super) terms: Terms<'a>,
    pub(super) constants: Constants,
    /// Those of some states in which a term holds.
    known: FxHashMap<(Term, Set), Set>,
    tests: FxHashMap<Term, Relation>,
    kept_nodes: usize,
}

impl<'a> Sets<'a> {
    pub(super) fn new(system: System<'a>, terms: Terms<'a>, constants: Constants) -> Self {
        Self { system, terms, constants, known: FxHashMap::default(), tests: FxHashMap::default(), kept_nodes: 0 }
    }

    pub(super) fn kernel(&mut self) -> &mut Kernel {
        &mut self.system.kernel
    }

    pub(super) fn tidy(&mut self) {
        if self.system.kernel.node_count() > 2 * self.kept_nodes + SPARE_NODES {
            self.known.clear();
            self.system.free_nodes();
            self.kept_nodes = self.system.kernel.node_count();
        }
    }

    pub(super) fn bound(&self, cells: &[CellId]) -> u64 {
        let terms = cells.iter().map(|&cell| (self.system.encoding.cell(cell), 1));
        self.system.kernel.largest_sum(self.system.reachable, terms)
    }

    pub(super) fn ltl(&mut self, formula: &Formula) -> Result<bool, Stop> {
        let automaton = Automaton::against(formula, self)?;
        Ok(!ltl::accepts_some_run(&mut self.system, &automaton)?)
    }

    pub(super) fn ctl(&mut self, term: Term) -> Result<bool, Stop> {
        // A proposition that never changes can spare many fixpoints. Under one operator alone, it spares none.
        if self.terms.costs[term] > 4 {
            self.label_propositions(term)?;
        }
        for start in self.system.encoding.initial_states(&mut self.system.kernel) {
            if !self.holds(term, start)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn label_propositions(&mut self, term: Term) -> Result<(), Stop> {
        let (mut pending, mut seen) = (vec![term], vec![false; self.terms.nodes.len()]);
        while let Some(term) = pending.pop() {
            if std::mem::replace(&mut seen[term], true) || self.constants[term].is_some() {
                continue;
            }
            match self.terms.costs[term] {
                0 => _ = self.everywhere(term)?,
                _ => pending.extend(self.terms.operands(term)),
            }
        }
        Ok(())
    }

    /// Whether `term` holds in the one state of `start`.
    fn holds(&mut self, term: Term, start: Set) -> Result<bool, Stop> {
        match self.terms.nodes[term].clone() {
            _ if self.constants[term].is_some() => Ok(self.constants[term] == Some(true)),
            Node::Not(inner) => Ok(!self.holds(inner, start)?),
            Node::And(parts) => parts
                .into_iter()
                .map(|part| self.holds(part, start))
                .find(|truth| *truth != Ok(true))
                .unwrap_or(Ok(true)),
            _ => self.exists(term, true, start),
        }
    }

    /// Whether `term` has the `wanted` truth in some state of `from`.
    fn exists(&mut self, term: Term, wanted: bool, from: Set) -> Result<bool, Stop> {
        let System { steps, reachable, initial, .. } = self.system;
        let is_known = self.constants[term].is_some() || self.known.contains_key(&(term, reachable));
        match self.terms.nodes[term].clone() {
            _ if from.is_empty() => Ok(false),
            _ if is_known => self.some(term, wanted, from),
            Node::Not(inner) => self.exists(inner, !wanted, from),
            Node::And(parts) if !wanted => {
                let mut failing = parts.into_iter().map(|part| self.exists(part, false, from));
                failing.find(|fails| *fails != Ok(false)).unwrap_or(Ok(false))
            }
            Node::And(mut parts) => {
                let Some(last) = parts.pop() else { return Ok(true) };
                let left = parts.into_iter().try_fold(from, |left, part| self.among(part, left))?;
                self.exists(last, true, left)
            }
            Node::Next(goal) if wanted => {
                let after = self.kernel().post(from, steps)?;
                self.exists(goal, true, after)
            }
            Node::Until(meanwhile, goal) if wanted => {
                let ahead = if self.constants[meanwhile] != Some(true) {
                    let passed = self.staying(meanwhile, from)?;
                    let after = self.kernel().post(passed, steps)?;
                    self.kernel().union(from, after)?
                } else if self.kernel().minus(initial, from)?.is_empty() {
                    reachable
                } else {
                    self.kernel().reach(from, steps)?
                };
                self.exists(goal, true, ahead)
            }
            Node::Always(kept) if wanted => {
                let passed = self.staying(kept, from)?;
                Ok(!self.ended(passed)?.is_empty() || !self.kernel().forever(passed, steps)?.is_empty())
            }
            _ => self.some(term, wanted, from),
        }
    }

    fn some(&mut self, term: Term, wanted: bool, from: Set) -> Result<bool, Stop> {
        Ok(self.among(term, from)? != if wanted { Set::EMPTY } else { from })
    }

    /// The states on the paths from `from` along which `kept` holds.
    fn staying(&mut self, kept: Term, from: Set) -> Result<Set, Stop> {
        let first = self.among(kept, from)?;
        if first.is_empty() {
            return Ok(first);
        }
        let ground = self.everywhere(kept)?;
        self.system.kernel.reach_within(first, self.system.steps, ground)
    }

    /// The deadlocks of `set`.
    fn ended(&mut self, set: Set) -> Result<Set, Stop> {
        let dead = if set.is_empty() { set } else { self.system.dead()? };
        self.kernel().intersect(set, dead)
    }

    fn everywhere(&mut self, term: Term) -> Result<Set, Stop> {
        self.among(term, self.system.reachable)
    }

    /// The states of `set` in which `term` holds.
    fn among(&mut self, term: Term, set: Set) -> Result<Set, Stop> {
        let reachable = self.system.reachable;
        if set.is_empty() || self.constants[term].is_some() {
            return Ok(if self.constants[term] == Some(true) { set } else { Set::EMPTY });
        }
        if let Some(&known) = self.known.get(&(term, set)) {
            return Ok(known);
        }
        let found = match self.known.get(&(term, reachable)) {
            Some(&all) => self.kernel().intersect(all, set)?,
            None => self.compute(term, set)?,
        };
        self.known.insert((term, set), found);
        if set == reachable && (found == reachable || found.is_empty()) {
            self.constants[term] = Some(found == reachable);
            self.terms.fold(&mut self.constants);
        }
        Ok(found)
    }

    fn compute(&mut self, term: Term, set: Set) -> Result<Set, Stop> {
        let System { steps, reachable, encoding, .. } = self.system;
        match self.terms.nodes[term].clone() {
            Node::AtLeast(cells, bound) => {
                self.kernel().at_least(set, cells.iter().map(|&(cell, weight)| (encoding.cell(cell), weight)), bound)
            }
            Node::Fireable(modes) => {
                let tests = modes.iter().filter_map(|&mode| encoding.enabled(mode));
                let tests = *self.tests.entry(term).or_insert_with(|| self.system.kernel.relation(tests));
                self.kernel().post(set, tests)
            }
            Node::Not(inner) => self.among(inner, set).and_then(|holding| self.kernel().minus(set, holding)),
            Node::And(parts) => parts.into_iter().try_fold(set, |left, part| self.among(part, left)),
            Node::Next(goal) => self.everywhere(goal).and_then(|goal| self.kernel().pre(goal, steps, set)),
            Node::Until(meanwhile, goal) if set != reachable => {
                // The fixpoint is needed only for states that can start a path, and are not yet at its end.
                let arrived = self.among(goal, set)?;
                let open = self.kernel().minus(set, arrived)?;
                if self.among(meanwhile, open)?.is_empty() { Ok(arrived) } else { self.labelled(term, set) }
            }
            Node::Until(meanwhile, goal) => {
                let goal = self.everywhere(goal)?;
                if goal.is_empty() || goal == reachable {
                    return Ok(goal);
                }
                let meanwhile = self.everywhere(meanwhile)?;
                let ground = self.kernel().union(meanwhile, goal)?;
                self.kernel().coreach(goal, steps, ground)
            }
            Node::Always(kept) if set != reachable => {
                if self.among(kept, set)?.is_empty() {
                    Ok(Set::EMPTY)
                } else {
                    self.labelled(term, set)
                }
            }
            Node::Always(kept) => {
                let kept = self.everywhere(kept)?;
                if kept.is_empty() || kept == reachable {
                    return Ok(kept);
                }
                let ended = self.ended(kept)?;
                let ending = self.kernel().coreach(ended, steps, kept)?;
                let others = self.kernel().minus(kept, ending)?;
                let endless = self.kernel().forever(others, steps)?;
                self.kernel().union(ending, endless)
            }
        }
    }

    fn labelled(&mut self, term: Term, set: Set) -> Result<Set, Stop> {
        self.everywhere(term).and_then(|all| self.kernel().intersect(all, set))
    }
}

impl Guards for Sets<'_> {
    type Guard = Set;
    const NEVER: Set = Set::EMPTY;

    fn always(&self) -> Set {
        self.system.reachable
    }

    fn of(&mut self, proposition: &Formula) -> Result<[Set; 2], Stop> {
        let term = self.terms.add(proposition);
        self.constants.resize(self.terms.nodes.len(), None);
        let holding = self.everywhere(term)?;
        Ok([holding, self.system.complement(holding)?])
    }

    fn both(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        self.system.both(a, b)
    }

    fn either(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        self.system.either(a, b)
    }

    fn budget(&self) -> &Budget {
        self.system.budget
    }
}
