//! The bindings under which a transition may fire.
//!
//! Most bindings of a large net never can: they would take a token that no run puts on the place.
//! So the values that each place may hold are found first, as a least fixpoint in which no token is
//! ever used up. Variables get their values one by one, and
//! each part of the guard or of an input arc is tested as soon as it can be.

use super::sorts::Sort;
use super::terms::{Fault, Multiset, Tokens, Value};
use crate::error::{Error, Origin, Result};
use crate::limits::{NODES, UNFOLDING_STEPS};
use crate::net::{PlaceId, Table};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// A place that gains values in more rounds than this may hold any, since a counter would gain one a round.
const PATIENCE: usize = 16;

/// A transition with its terms.
pub(super) struct Scheme {
    pub(super) origin: Origin,
    pub(super) guard: Value,
    pub(super) takes: Vec<(PlaceId, Multiset)>,
    pub(super) gives: Vec<(PlaceId, Multiset)>,
}

/// By place: the values that it may hold; `None` for any.
pub(super) type Possible = Table<PlaceId, Option<FxHashSet<i64>>>;

enum Test<'s> {
    Holds(&'s Value),
    Present(PlaceId, &'s Multiset),
}

pub(super) struct Binder<'a> {
    /// By variable.
    sorts: &'a [Sort],
    steps: usize,
}

impl Scheme {
    pub(super) fn tokens(&self, term: &Multiset, binding: &[i64]) -> Result<Tokens> {
        term.at(binding).map_err(|fault| self.undefined(fault))
    }

    /// Fails if the guard has no value under a `binding` that passed.
    pub(super) fn confirm(&self, binding: &[i64]) -> Result<()> {
        self.guard.at(binding).map(drop).map_err(|fault| self.undefined(fault))
    }

    fn undefined(&self, fault: Fault) -> Error {
        self.origin.error(format!("a term of this transition {fault}"))
    }
}

impl<'a> Binder<'a> {
    pub(super) fn new(sorts: &'a [Sort]) -> Self {
        Self { sorts, steps: 0 }
    }

    /// Widens `possible`, which holds the initial tokens, until no binding gives anything new.
    pub(super) fn close(&mut self, schemes: &[Scheme], possible: &mut Possible) -> Result<()> {
        let mut takers = possible.map(|_| Vec::new());
        for (number, scheme) in schemes.iter().enumerate() {
            scheme.takes.iter().for_each(|&(place, _)| takers[place].push(number));
        }
        let (mut due, mut gains) = (BTreeSet::from_iter(0..schemes.len()), possible.map(|_| 0));
        let mut next = 0;
        while let Some(number) = due.range(next..).chain(&due).next().copied() {
            due.remove(&number);
            next = number + 1;
            let (scheme, mut new) = (&schemes[number], FxHashSet::default());
            let is_open = |place: PlaceId| possible[place].is_some();
            if !scheme.gives.iter().any(|&(place, _)| is_open(place)) {
                continue;
            }
            self.each(scheme, possible, &mut |binding| {
                let mut made = 0;
                for (place, term) in &scheme.gives {
                    let Some(known) = &possible[*place] else { continue };
                    let tokens = scheme.tokens(term, binding)?;
                    made += tokens.len();
                    new.extend(tokens.iter().filter(|token| !known.contains(&token.0)).map(|token| (*place, token.0)));
                }
                if new.len() > NODES { Err(super::too_large(&scheme.origin)) } else { Ok(made) }
            })?;
            for &(place, value) in &new {
                possible[place].get_or_insert_default().insert(value);
            }
            for place in new.into_iter().map(|(place, _)| place).collect::<BTreeSet<_>>() {
                gains[place] += 1;
                possible[place].take_if(|_| gains[place] > PATIENCE);
                due.extend(&takers[place]);
            }
        }
        Ok(())
    }

    /// Calls `found` with each binding that passes the guard and takes only `possible` tokens. It says
    /// how many tokens it has made of that.
    pub(super) fn each(
        &mut self,
        scheme: &Scheme,
        possible: &Possible,
        found: &mut dyn FnMut(&[i64]) -> Result<usize>,
    ) -> Result<()> {
        let (order, tests) = self.plan(scheme);
        let mut binding = vec![0; self.sorts.len()];
        // For each variable that has a value, those that it has yet to get.
        let mut left: Vec<std::ops::Range<i64>> = Vec::new();
        loop {
            if self.passes(&tests[left.len()], scheme, possible, &binding)? {
                match order.get(left.len()) {
                    Some(&variable) => left.push(self.sorts[variable].values()),
                    None => self.steps += found(&binding)?,
                }
            }
            loop {
                let Some(values) = left.last_mut() else { return Ok(()) };
                if let Some(value) = values.next() {
                    binding[order[left.len() - 1]] = value;
                    break;
                }
                left.pop();
            }
        }
    }

    /// The transition's variables, in an order that lets tests come early, and the tests that are due
    /// once so many of them have values.
    fn plan<'s>(&self, scheme: &'s Scheme) -> (Vec<usize>, Vec<Vec<Test<'s>>>) {
        let guards = scheme.guard.conjuncts().into_iter().map(Test::Holds);
        let inputs =
            scheme.takes.iter().flat_map(|(p, arc)| arc.summands().into_iter().map(|term| Test::Present(*p, term)));
        let with_variables = |test| {
            let mut variables = BTreeSet::new();
            match test {
                Test::Holds(term) => term.variables(&mut variables),
                Test::Present(_, term) => term.variables(&mut variables),
            }
            (test, variables)
        };
        let mut open: Vec<_> = guards.chain(inputs).map(with_variables).collect();
        let mut rest = BTreeSet::new();
        scheme.gives.iter().for_each(|(_, term)| term.variables(&mut rest));
        let (mut order, mut tests) = (Vec::new(), Vec::new());
        loop {
            tests.push(open.extract_if(.., |(_, unbound)| unbound.is_empty()).map(|(test, _)| test).collect());
            let choices = |unbound: &&BTreeSet<usize>| {
                unbound.iter().fold(1_i64, |all, &variable| all.saturating_mul(self.sorts[variable].size()))
            };
            let cheapest = open.iter().map(|(_, unbound)| unbound).min_by_key(choices);
            let Some(&variable) = cheapest.unwrap_or(&rest).first() else { return (order, tests) };
            order.push(variable);
            open.iter_mut().map(|(_, unbound)| unbound).chain([&mut rest]).for_each(|set| _ = set.remove(&variable));
        }
    }

    fn passes(&mut self, tests: &[Test], scheme: &Scheme, possible: &Possible, binding: &[i64]) -> Result<bool> {
        self.steps += 1;
        if self.steps > UNFOLDING_STEPS {
            let cause = format!("unfolding the net takes more steps than the limit of {UNFOLDING_STEPS}");
            return Err(scheme.origin.error(cause));
        }
        crate::budget::pace()?;
        // A term without a value decides nothing here. If the binding passes, making its mode says so.
        for test in tests {
            let passes = match test {
                Test::Holds(condition) => condition.at(binding) != Ok(0),
                Test::Present(place, term) => possible[*place].as_ref().is_none_or(|values| {
                    let tokens = term.at(binding).unwrap_or_default();
                    self.steps += tokens.len();
                    tokens.iter().all(|token| values.contains(&token.0))
                }),
            };
            if !passes {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
