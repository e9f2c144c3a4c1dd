//! From LTL to a generalised Büchi automaton with acceptance on its edges, by a tableau (Couvreur,
//! 1999). A state is a set of obligations; an edge says what it puts off.

use super::formula::{Formula, Operator};
use crate::budget::{Budget, Stop};
use crate::symbolic::Set;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The conditions on a state that an edge may have. Equal conditions have equal handles.
pub(super) trait Guards {
    type Guard: Copy + Eq + std::hash::Hash;
    const NEVER: Self::Guard;

    fn always(&self) -> Self::Guard;
    /// That a formula without temporal operators holds, and that it does not.
    fn of(&mut self, proposition: &Formula) -> Result<[Self::Guard; 2], Stop>;
    fn both(&mut self, a: Self::Guard, b: Self::Guard) -> Result<Self::Guard, Stop>;
    fn either(&mut self, a: Self::Guard, b: Self::Guard) -> Result<Self::Guard, Stop>;
    fn budget(&self) -> &Budget;
}

/// A run starts in state 0. It is accepted if it puts off no promise for ever.
pub(super) struct Automaton<G = Set> {
    pub(super) states: usize,
    pub(super) edges: Vec<Edge<G>>,
    /// The state without obligations, if it is reached: whatever follows is accepted.
    pub(super) free: Option<usize>,
}

pub(super) struct Edge<G = Set> {
    pub(super) from: usize,
    pub(super) to: usize,
    /// The system's states from which a step may take this edge.
    pub(super) guard: G,
    pub(super) postponed: Terms,
}

impl Automaton {
    /// For the runs that stay in `set`.
    pub(super) fn always(set: Set) -> Self {
        Self { states: 1, edges: vec![Edge { from: 0, to: 0, guard: set, postponed: Terms::new() }], free: None }
    }
}

impl<G: Copy + Eq + std::hash::Hash> Automaton<G> {
    /// For the runs that violate `formula`.
    pub(super) fn against(formula: &Formula, guards: &mut impl Guards<Guard = G>) -> Result<Self, Stop> {
        let mut tableau = Tableau { guards, terms: Vec::new(), numbers: FxHashMap::default(), choices: Vec::new() };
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
type Choices<G> = BTreeMap<(Terms, Terms), G>;

/// A formula in negation normal form.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term<G> {
    Holds(G),
    And(Terms),
    Or(Terms),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

struct Tableau<'s, S: Guards> {
    guards: &'s mut S,
    terms: Vec<Term<S::Guard>>,
    numbers: FxHashMap<Term<S::Guard>, usize>,
    /// By term, once they have been asked for.
    choices: Vec<Option<Choices<S::Guard>>>,
}

impl<S: Guards> Tableau<'_, S> {
    fn term(&mut self, term: Term<S::Guard>) -> usize {
        *self.numbers.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.choices.push(None);
            self.terms.len() - 1
        })
    }

    /// The terms for `formula` and for its negation.
    fn translate(&mut self, formula: &Formula) -> Result<[usize; 2], Stop> {
        let Some(operator) = formula.operator().filter(|_| !formula.is_propositional()) else {
            return Ok(self.guards.of(formula)?.map(|guard| self.term(Term::Holds(guard))));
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

    fn choices(&mut self, number: usize) -> Result<Choices<S::Guard>, Stop> {
        if let Some(known) = &self.choices[number] {
            return Ok(known.clone());
        }
        let anywhere = self.guards.always();
        let later = |term, postponed: &[usize]| {
            Choices::from([(([term].into(), postponed.iter().copied().collect()), anywhere)])
        };
        let choices = match self.terms[number].clone() {
            Term::Holds(guard) => self.gather([(Default::default(), guard)])?,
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

    fn all_of(&mut self, terms: &Terms) -> Result<Choices<S::Guard>, Stop> {
        let free = Choices::from([(Default::default(), self.guards.always())]);
        terms.iter().try_fold(free, |all, &term| self.choices(term).and_then(|choices| self.both(&all, &choices)))
    }

    fn both(&mut self, left: &Choices<S::Guard>, right: &Choices<S::Guard>) -> Result<Choices<S::Guard>, Stop> {
        let mut pairs = Vec::new();
        for ((next, postponed), &guard) in left {
            self.guards.budget().check()?;
            for ((more, more_postponed), &other) in right {
                let mut next = next | more;
                // `a R b` brings up b again by itself, so `G F p` needs one state and not two.
                for term in next.clone() {
                    if let Term::Release(_, kept) = self.terms[term] {
                        next.remove(&kept);
                    }
                }
                pairs.push(((next, postponed | more_postponed), self.guards.both(guard, other)?));
            }
        }
        self.gather(pairs)
    }

    fn gather(
        &mut self,
        ways: impl IntoIterator<Item = ((Terms, Terms), S::Guard)>,
    ) -> Result<Choices<S::Guard>, Stop> {
        let mut choices = Choices::new();
        for (way, guard) in ways.into_iter().filter(|(_, guard)| *guard != S::NEVER) {
            let known = choices.entry(way).or_insert(S::NEVER);
            *known = self.guards.either(*known, guard)?;
        }
        Ok(choices)
    }
}
