//! From LTL to a generalised Büchi automaton with acceptance on its edges, by a tableau (Couvreur,
//! 1999). A state is a set of obligations; an edge says what it puts off. The propositions are the
//! system's own sets of states, so an edge that no reachable state can take is never made.

use super::formula::{Formula, Operator};
use super::system::System;
use crate::budget::Stop;
use crate::symbolic::Set;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A run starts in state 0. It is accepted if it puts off no promise for ever.
pub(super) struct Automaton {
    pub(super) states: usize,
    pub(super) edges: Vec<Edge>,
    /// The state without obligations, if it is reached: whatever follows is accepted.
    pub(super) free: Option<usize>,
}

pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    /// The system's states from which a step may take this edge.
    pub(super) guard: Set,
    pub(super) postponed: Terms,
}

impl Automaton {
    /// For the runs that stay in `set`.
    pub(super) fn always(set: Set) -> Self {
        Self { states: 1, edges: vec![Edge { from: 0, to: 0, guard: set, postponed: Terms::new() }], free: None }
    }

    /// For the runs that violate `formula`.
    pub(super) fn against(formula: &Formula, system: &mut System) -> Result<Self, Stop> {
        let mut tableau = Tableau { system, terms: Vec::new(), numbers: FxHashMap::default(), choices: Vec::new() };
        let [_, negation] = tableau.translate(formula)?;
        let mut states = vec![Terms::from([negation])];
        let mut numbers = FxHashMap::from_iter([(states[0].clone(), 0)]);
        let mut edges = Vec::new();
        let mut from = 0;
        while let Some(obligations) = states.get(from) {
            for ((next, postponed), guard) in tableau.all_of(obligations)? {
                let to = *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() - 1
                });
                edges.push(Edge { from, to, guard, postponed });
            }
            from += 1;
        }
        Ok(Self { states: states.len(), edges, free: numbers.get(&Terms::new()).copied() })
    }
}

/// Terms by their numbers.
type Terms = BTreeSet<usize>;

/// The ways to meet an obligation now: by what is left for the next state and what of that is put
/// off, the states in which that way is open.
type Choices = BTreeMap<(Terms, Terms), Set>;

/// A formula in negation normal form.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Holds(Set),
    And(Terms),
    Or(Terms),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

struct Tableau<'s, 'a> {
    system: &'s mut System<'a>,
    terms: Vec<Term>,
    numbers: FxHashMap<Term, usize>,
    /// By term, once they have been asked for.
    choices: Vec<Option<Choices>>,
}

impl Tableau<'_, '_> {
    fn term(&mut self, term: Term) -> usize {
        *self.numbers.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.choices.push(None);
            self.terms.len() - 1
        })
    }

    /// The terms for `formula` and for its negation.
    fn translate(&mut self, formula: &Formula) -> Result<[usize; 2], Stop> {
        let Some(operator) = formula.operator().filter(|_| !formula.is_propositional()) else {
            let set = self.system.satisfying(formula)?;
            return Ok([set, self.system.complement(set)?].map(|set| self.term(Term::Holds(set))));
        };
        let parts = formula.operands().iter().map(|part| self.translate(part)).collect::<Result<Vec<_>, _>>()?;
        let side = |side: usize| parts.iter().map(|part| part[side]).collect();
        let ([a, not_a], [b, not_b]) = (parts[0], parts[parts.len() - 1]);
        let terms = match operator {
            Operator::Not => return Ok([not_a, a]),
            Operator::And => [Term::And(side(0)), Term::Or(side(1))],
            Operator::Or => [Term::Or(side(0)), Term::And(side(1))],
            Operator::Implies => [Term::Or([not_a, b].into()), Term::And([a, not_b].into())],
            Operator::Iff => [[[a, b], [not_a, not_b]], [[a, not_b], [not_a, b]]]
                .map(|cases| Term::Or(cases.map(|both| self.term(Term::And(both.into()))).into())),
            Operator::Next => [Term::Next(a), Term::Next(not_a)],
            Operator::Until => [Term::Until(a, b), Term::Release(not_a, not_b)],
            Operator::Release => [Term::Release(a, b), Term::Until(not_a, not_b)],
            Operator::WeakUntil => {
                let (either, neither) = (Term::Or([a, b].into()), Term::And([not_a, not_b].into()));
                [Term::Release(b, self.term(either)), Term::Until(not_b, self.term(neither))]
            }
            Operator::OnAllRuns | Operator::OnSomeRun => unreachable!("the parser keeps quantifiers out of LTL"),
        };
        Ok(terms.map(|term| self.term(term)))
    }

    fn choices(&mut self, number: usize) -> Result<Choices, Stop> {
        if let Some(known) = &self.choices[number] {
            return Ok(known.clone());
        }
        let anywhere = self.system.reachable;
        let later = |term, postponed: &[usize]| {
            Choices::from([(([term].into(), postponed.iter().copied().collect()), anywhere)])
        };
        let choices = match self.terms[number].clone() {
            Term::Holds(set) => self.gather([(Default::default(), set)])?,
            Term::And(terms) => self.all_of(&terms)?,
            Term::Or(terms) => {
                let each = terms.into_iter().map(|term| self.choices(term)).collect::<Result<Vec<_>, _>>()?;
                self.gather(each.into_iter().flatten())?
            }
            Term::Next(term) => later(term, &[]),
            Term::Until(meanwhile, goal) => {
                let (meanwhile, goal) = (self.choices(meanwhile)?, self.choices(goal)?);
                let waiting = self.both(&meanwhile, &later(number, &[number]))?;
                self.gather(goal.into_iter().chain(waiting))?
            }
            Term::Release(releaser, kept) => {
                let (releaser, kept) = (self.choices(releaser)?, self.choices(kept)?);
                let now_or_later = self.gather(releaser.into_iter().chain(later(number, &[])))?;
                self.both(&kept, &now_or_later)?
            }
        };
        Ok(self.choices[number].insert(choices).clone())
    }

    fn all_of(&mut self, terms: &Terms) -> Result<Choices, Stop> {
        let free = Choices::from([(Default::default(), self.system.reachable)]);
        terms.iter().try_fold(free, |all, &term| self.choices(term).and_then(|choices| self.both(&all, &choices)))
    }

    fn both(&mut self, left: &Choices, right: &Choices) -> Result<Choices, Stop> {
        let mut pairs = Vec::new();
        for ((next, postponed), &guard) in left {
            self.system.budget.check()?;
            for ((more, more_postponed), &other) in right {
                let mut next = next | more;
                // `a R b` brings up b again by itself, so `G F p` needs one state and not two.
                for term in next.clone() {
                    if let Term::Release(_, kept) = self.terms[term] {
                        next.remove(&kept);
                    }
                }
                pairs.push(((next, postponed | more_postponed), self.system.kernel.intersect(guard, other)?));
            }
        }
        self.gather(pairs)
    }

    fn gather(&mut self, ways: impl IntoIterator<Item = ((Terms, Terms), Set)>) -> Result<Choices, Stop> {
        let mut choices = Choices::new();
        for (way, guard) in ways.into_iter().filter(|(_, guard)| !guard.is_empty()) {
            let known = choices.entry(way).or_insert(Set::EMPTY);
            *known = self.system.kernel.union(*known, guard)?;
        }
        Ok(choices)
    }
}
