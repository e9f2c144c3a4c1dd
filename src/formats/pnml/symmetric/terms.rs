//! Terms whose sorts have been checked, and what they come to once their variables have values.

use crate::limits::NODES;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// A term for one value. False is 0 and true is 1.
#[derive(Clone)]
pub(super) enum Value {
    Constant(i64),
    Variable(usize),
    /// So many steps on, round and round among these values.
    Shifted(Box<Value>, i64, Range<i64>),
    /// Each component with the values of its sort.
    Tuple(Vec<(Value, Range<i64>)>),
    /// The element of a partition, by the table of the divided sort, whose first value is given.
    Class(Box<Value>, Rc<[i64]>, i64),
    All(Vec<Value>),
    Any(Vec<Value>),
    /// `None` is a result that is not defined.
    Apply(fn(i64, i64) -> Option<i64>, Box<[Value; 2]>),
    /// How many tokens a multiset has: in all, or of one value.
    Size(Box<Multiset>, Option<Box<Value>>),
}

/// A term for some tokens.
#[derive(Clone)]
pub(super) enum Multiset {
    One(Value),
    /// One of each of these values.
    Each(Range<i64>),
    Sum(Vec<Multiset>),
    /// No count goes below zero.
    Difference(Box<[Multiset; 2]>),
    Scaled(Value, Box<Multiset>),
    /// Every combination of the components' tokens, each component with the values of its sort.
    Product(Vec<(Multiset, Range<i64>)>),
}

/// Values with their counts. A value may be repeated, and no count is zero.
pub(super) type Tokens = Vec<(i64, i64)>;

/// Why a term has no value, as a clause.
pub(super) type Fault = &'static str;

const UNDEFINED: Fault = "divides by zero, or counts below zero or beyond 63 bits";
const TOO_MANY: Fault = "has more different tokens than a net may have places";

impl Value {
    /// `binding` holds the value of each variable that it has.
    pub(super) fn at(&self, binding: &[i64]) -> Result<i64, Fault> {
        let decided_by = |parts: &[Self], deciding: i64| {
            let mut values = parts.iter().map(|part| part.at(binding));
            values.find(|value| *value != Ok(1 - deciding)).unwrap_or(Ok(1 - deciding))
        };
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Variable(number) => Ok(binding[*number]),
            Self::Shifted(value, steps, Range { start, end }) => {
                Ok(start + (value.at(binding)? - start + steps).rem_euclid(end - start))
            }
            Self::Tuple(parts) => {
                parts.iter().try_fold(0, |all, (part, sort)| Ok(paired(all, part.at(binding)?, sort)))
            }
            Self::Class(value, classes, first) => Ok(classes[(value.at(binding)? - first) as usize]),
            Self::All(parts) => decided_by(parts, 0),
            Self::Any(parts) => decided_by(parts, 1),
            Self::Apply(operator, pair) => operator(pair[0].at(binding)?, pair[1].at(binding)?).ok_or(UNDEFINED),
            Self::Size(tokens, only) => {
                let only = only.as_ref().map(|value| value.at(binding)).transpose()?;
                let mut counted = tokens.at(binding)?.into_iter().filter(|token| only.is_none_or(|v| v == token.0));
                counted.try_fold(0_i64, |sum, token| sum.checked_add(token.1)).ok_or(UNDEFINED)
            }
        }
    }

    pub(super) fn variables(&self, found: &mut BTreeSet<usize>) {
        match self {
            Self::Constant(_) => {}
            Self::Variable(number) => drop(found.insert(*number)),
            Self::Shifted(value, ..) | Self::Class(value, ..) => value.variables(found),
            Self::Tuple(parts) => parts.iter().for_each(|(part, _)| part.variables(found)),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.variables(found)),
            Self::Apply(_, pair) => pair.iter().for_each(|part| part.variables(found)),
            Self::Size(tokens, only) => {
                tokens.variables(found);
                only.iter().for_each(|value| value.variables(found));
            }
        }
    }

    /// The conditions that must all hold for it to.
    pub(super) fn conjuncts(&self) -> Vec<&Self> {
        if let Self::All(parts) = self { parts.iter().flat_map(Self::conjuncts).collect() } else { vec![self] }
    }
}

/// The tuple `before` with one more component.
fn paired(before: i64, component: i64, sort: &Range<i64>) -> i64 {
    before * (sort.end - sort.start) + (component - sort.start)
}

impl Multiset {
    pub(super) fn at(&self, binding: &[i64]) -> Result<Tokens, Fault> {
        let fits = |count: usize| if count <= NODES { Ok(()) } else { Err(TOO_MANY) };
        let times = |a: i64, b: i64| a.checked_mul(b).filter(|&count| count >= 0).ok_or(UNDEFINED);
        match self {
            Self::One(value) => Ok(vec![(value.at(binding)?, 1)]),
            Self::Each(values) => {
                fits((values.end - values.start) as usize).map(|()| values.clone().map(|value| (value, 1)).collect())
            }
            Self::Sum(parts) => parts.iter().try_fold(Tokens::new(), |mut all, part| {
                all.extend(part.at(binding)?);
                fits(all.len()).map(|()| all)
            }),
            Self::Difference(pair) => {
                let mut all = pair[0].at(binding)?;
                all.extend(pair[1].at(binding)?.into_iter().map(|(value, count)| (value, -count)));
                all.sort_unstable();
                let total = |same: &[(i64, i64)]| (same[0].0, same.iter().fold(0_i64, |n, t| n.saturating_add(t.1)));
                Ok(all.chunk_by(|a, b| a.0 == b.0).map(total).filter(|token| token.1 > 0).collect())
            }
            Self::Scaled(factor, tokens) => match factor.at(binding)? {
                0 => Ok(Tokens::new()),
                factor => tokens.at(binding)?.into_iter().map(|(value, n)| Ok((value, times(n, factor)?))).collect(),
            },
            Self::Product(parts) => parts.iter().try_fold(vec![(0, 1)], |all, (part, sort)| {
                let part = part.at(binding)?;
                fits(all.len() * part.len())?;
                let pairs = all.iter().flat_map(|before| part.iter().map(move |last| (before, last)));
                pairs.map(|(before, last)| Ok((paired(before.0, last.0, sort), times(before.1, last.1)?))).collect()
            }),
        }
    }

    pub(super) fn variables(&self, found: &mut BTreeSet<usize>) {
        match self {
            Self::One(value) => value.variables(found),
            Self::Each(_) => {}
            Self::Sum(parts) => parts.iter().for_each(|part| part.variables(found)),
            Self::Difference(pair) => pair.iter().for_each(|part| part.variables(found)),
            Self::Scaled(factor, tokens) => {
                factor.variables(found);
                tokens.variables(found);
            }
            Self::Product(parts) => parts.iter().for_each(|(part, _)| part.variables(found)),
        }
    }

    /// The terms that it is the sum of.
    pub(super) fn summands(&self) -> Vec<&Self> {
        if let Self::Sum(parts) = self { parts.iter().flat_map(Self::summands).collect() } else { vec![self] }
    }
}
