//! LTL state by state: a depth-first search of the net in step with the formula's automaton, which
//! merges cycles into components as it closes them, and stops at the first that accepts (Couvreur, 1999).

use super::super::automaton::{Automaton, Guards};
use super::super::formula::Formula;
use super::graph::{Graph, State};
use super::terms::{Node, Term, Terms};
use crate::budget::{Budget, Stop};
use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most propositions, and the most steps of translation, for which an automaton is made.
const PROPOSITIONS: u16 = 64;
const EFFORT: usize = 200_000;

/// Guards as Boolean functions of a formula's propositions, whether or not some state has those values.
struct Functions<'t, 'a> {
    terms: &'t mut Terms<'a>,
    variables: BddVariableSet,
    propositions: Vec<Term>,
    all: Vec<Bdd>,
    numbers: FxHashMap<Bdd, usize>,
    steps: usize,
    budget: &'t Budget,
}

fn too_large() -> Stop {
    Stop::Limit("the formula's automaton is too large".into())
}

impl Functions<'_, '_> {
    fn number(&mut self, function: Bdd) -> Result<usize, Stop> {
        self.steps += function.size();
        if self.steps > EFFORT {
            return Err(too_large());
        }
        Ok(*self.numbers.entry(function).or_insert_with_key(|function| {
            self.all.push(function.clone());
            self.all.len() - 1
        }))
    }
}

impl Guards for Functions<'_, '_> {
    type Guard = usize;
    const NEVER: usize = 0;

    fn always(&self) -> usize {
        1
    }

    fn of(&mut self, proposition: &Formula) -> Result<[usize; 2], Stop> {
        let term = self.terms.add(proposition);
        let (term, truth) = if let Node::Not(inner) = self.terms.nodes[term] { (inner, false) } else { (term, true) };
        if term == super::terms::TRUE {
            return Ok([truth.into(), (!truth).into()]);
        }
        let at = self.propositions.iter().position(|&known| known == term).unwrap_or(self.propositions.len());
        if at == usize::from(PROPOSITIONS) {
            return Err(too_large());
        }
        self.propositions.resize(self.propositions.len().max(at + 1), term);
        let holds = self.variables.mk_literal(BddVariable::from_index(at), truth);
        Ok([self.number(holds.clone())?, self.number(holds.not())?])
    }

    fn both(&mut self, a: usize, b: usize) -> Result<usize, Stop> {
        self.number(self.all[a].and(&self.all[b]))
    }

    fn either(&mut self, a: usize, b: usize) -> Result<usize, Stop> {
        self.number(self.all[a].or(&self.all[b]))
    }

    fn budget(&self) -> &Budget {
        self.budget
    }
}

/// The automaton for the runs that violate a formula.
pub(super) struct Watcher {
    propositions: Vec<Term>,
    /// By state: each edge's guard, its target, and a bit for each promise that it puts off.
    edges: Vec<Vec<(Bdd, usize, u64)>>,
    free: Option<usize>,
}

/// A state of the product, with the steps that are left to try from it.
struct Visit {
    number: u32,
    state: State,
    /// The automaton's edges that the state allows, and the position of the next.
    edges: Vec<(usize, u64)>,
    edge: usize,
    steps: Range<u32>,
}

/// The first state of a component, and the promises that are put off on the edge into it, and on all edges inside it.
struct Root {
    number: u32,
    entering: u64,
    inside: u64,
}

impl Watcher {
    pub(super) fn against(formula: &Formula, terms: &mut Terms, budget: &Budget) -> Result<Self, Stop> {
        let variables = BddVariableSet::new_anonymous(PROPOSITIONS);
        let all = vec![variables.mk_false(), variables.mk_true()];
        let numbers = all.iter().cloned().zip(0..).collect();
        let mut functions = Functions { terms, variables, propositions: Vec::new(), all, numbers, steps: 0, budget };
        let automaton = Automaton::against(formula, &mut functions)?;
        let (mut edges, mut bits) = (vec![Vec::new(); automaton.states], FxHashMap::default());
        for edge in &automaton.edges {
            let mut postponed = 0;
            for &promise in &edge.postponed {
                let fresh = bits.len() as u32;
                postponed |= 1_u64.checked_shl(*bits.entry(promise).or_insert(fresh)).ok_or_else(too_large)?;
            }
            edges[edge.from].push((functions.all[edge.guard].clone(), edge.to, postponed));
        }
        // Edges that keep their promises lead to acceptance sooner.
        edges.iter_mut().for_each(|edges| edges.sort_by_key(|edge| edge.2.count_ones()));
        Ok(Self { propositions: functions.propositions, edges, free: automaton.free })
    }

    fn allowed(&self, at: usize, state: State, graph: &mut Graph, terms: &Terms) -> Vec<(usize, u64)> {
        let mut values = [None; PROPOSITIONS as usize];
        graph.work += 16 + self.edges[at].len() as u64;
        let mut holds = |guard: &Bdd| {
            let mut node = guard.root_pointer();
            while !node.is_terminal() {
                let at = guard.var_of(node).to_index();
                let value = *values[at].get_or_insert_with(|| graph.satisfies(terms, self.propositions[at], state));
                node = if value { guard.high_link_of(node) } else { guard.low_link_of(node) };
            }
            node.is_one()
        };
        self.edges[at].iter().filter(|edge| holds(&edge.0)).map(|edge| (edge.1, edge.2)).collect()
    }

    /// Whether it accepts some run from `start`; `None` if `deadline` came first. A run that ends stays in its last state.
    pub(super) fn accepts(&self, graph: &mut Graph, terms: &Terms, start: State, deadline: u64) -> Option<bool> {
        let mut numbers = FxHashMap::<(usize, State), u32>::default();
        // By number: whether its component is finished. The others' numbers are on `unfinished`.
        let (mut is_finished, mut unfinished) = (Vec::<bool>::new(), Vec::new());
        let (mut path, mut roots) = (Vec::<Visit>::new(), Vec::<Root>::new());
        let (mut at, mut state, mut postponed) = (0, start, u64::MAX);
        loop {
            if Some(at) == self.free {
                return Some(true);
            }
            let fresh = is_finished.len() as u32;
            let number = *numbers.entry((at, state)).or_insert(fresh);
            if number == fresh {
                let edges = self.allowed(at, state, graph, terms);
                if edges.iter().any(|edge| Some(edge.0) == self.free) {
                    return Some(true);
                }
                let steps = if edges.is_empty() { 0..0 } else { graph.steps(state) };
                path.push(Visit { number, state, edges, edge: 0, steps });
                roots.push(Root { number, entering: postponed, inside: u64::MAX });
                is_finished.push(false);
                unfinished.push(number);
            } else if !is_finished[number as usize] {
                while let Some(root) = roots.pop_if(|root| root.number > number) {
                    postponed &= root.entering & root.inside;
                }
                let root = roots.last_mut()?;
                root.inside &= postponed;
                if root.inside == 0 {
                    return Some(true);
                }
            }
            (at, state, postponed) = loop {
                graph.work += 4;
                let Some(visit) = path.last_mut() else { return Some(false) };
                if graph.work > deadline {
                    return None;
                }
                if let Some(&(to, postponed)) = visit.edges.get(visit.edge) {
                    let after = visit.steps.clone().next().map_or(visit.state, |step| graph.target(visit.state, step));
                    visit.edge += 1;
                    if visit.edge == visit.edges.len() && visit.steps.len() > 1 {
                        (visit.edge, visit.steps.start) = (0, visit.steps.start + 1);
                    }
                    break (to, after, postponed);
                }
                if roots.pop_if(|root| root.number == visit.number).is_some() {
                    while let Some(member) = unfinished.pop_if(|member| *member >= visit.number) {
                        is_finished[member as usize] = true;
                    }
                }
                path.pop();
            };
        }
    }
}
