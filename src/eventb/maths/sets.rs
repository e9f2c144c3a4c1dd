//! The operators on sets, for lists and rules alike.

use super::listed::Listed;
use super::{Evaluated, Rule, Value, attempt, ill_defined};
use std::rc::Rc;

/// A rule with at most this many elements is stored as a list.
const STORED: i64 = 1 << 14;

impl Value {
    pub(super) fn interval(low: Self, high: Self) -> Self {
        if low > high { Self::empty() } else { Self::rule(Rule::Interval(Some(low), Some(high))) }
    }

    pub(crate) fn list(&self) -> Evaluated<Rc<Listed>> {
        match self {
            Self::Set(items) => Ok(items.clone()),
            Self::Rule(rule) => rule.list(),
            _ => unreachable!("the type checker admits only a set here"),
        }
    }

    pub(super) fn as_rule(&self) -> Option<&Rule> {
        match self {
            Self::Rule(rule) => Some(rule),
            _ => None,
        }
    }

    /// The form that may stand in a pair or a set.
    pub(crate) fn canonical(&self) -> Evaluated<Self> {
        self.as_rule().map_or_else(|| Ok(self.clone()), |rule| rule.list().map(Self::Set))
    }

    /// The form that a constant, a variable or a parameter keeps: a list, unless that is long.
    pub(crate) fn stored(self) -> Evaluated<Self> {
        let long = match self.as_rule() {
            None => return Ok(self),
            Some(Rule::Relations(..)) => true,
            Some(_) => self.evident_size().is_some_and(|size| size > Self::Int(STORED)),
        };
        Ok(if long { self } else { attempt(self.canonical())?.unwrap_or(self) })
    }

    pub(super) fn filtered(&self, mut keep: impl FnMut(&Self) -> Evaluated<bool>) -> Evaluated<Self> {
        let mut kept = Vec::new();
        for item in self.list()?.iter() {
            if keep(item)? {
                kept.push(item.clone());
            }
        }
        Ok(Self::sorted(kept))
    }

    #[inline]
    pub(super) fn contains(&self, item: &Self) -> Evaluated<bool> {
        match (self, item) {
            (Self::Rule(rule), _) => rule.contains(item),
            (Self::Set(items), Self::Rule(_)) => Ok(item.is_finite()? && items.has(&item.canonical()?)),
            (Self::Set(items), _) => Ok(items.has(item)),
            _ => unreachable!("the type checker admits only a set here"),
        }
    }

    pub(super) fn is_empty(&self) -> Evaluated<bool> {
        Ok(match self.as_rule() {
            None => self.list()?.is_empty(),
            Some(Rule::Interval(..) | Rule::Carrier(_) | Rule::Subsets(_)) => false,
            Some(Rule::Product(a, b)) => a.is_empty()? || b.is_empty()?,
            Some(Rule::Union(a, b)) => a.is_empty()? && b.is_empty()?,
            Some(_) => self.is_subset(&Self::empty())?,
        })
    }

    pub(crate) fn equals(&self, other: &Self) -> Evaluated<bool> {
        match (self, other) {
            (Self::Rule(_), _) | (_, Self::Rule(_)) => match attempt(self.is_subset(other))? {
                Some(false) => Ok(false),
                Some(true) => other.is_subset(self),
                None => Ok(other.is_subset(self)? && self.is_subset(other)?),
            },
            _ => Ok(self == other),
        }
    }

    pub(super) fn is_subset(&self, other: &Self) -> Evaluated<bool> {
        if let (Self::Set(a), Self::Set(b)) = (self, other) {
            return Ok(a.is_subset(b));
        }
        if let Some(answer) = self.evidently_subset(other)? {
            return Ok(answer);
        }
        for item in self.list()?.iter() {
            if !other.contains(item)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Inclusion, where the rules' shapes decide it.
    fn evidently_subset(&self, other: &Self) -> Evaluated<Option<bool>> {
        let within = |a: &Self, b: &Self| attempt(a.is_subset(b)).map(|answer| answer == Some(true));
        Ok(Some(match (self.as_rule(), other.as_rule()) {
            (_, Some(Rule::Carrier(_) | Rule::Interval(None, None))) => true,
            (None, _) => return Ok(None),
            (Some(a), Some(b)) if a == b => true,
            (Some(Rule::Subsets(a)), Some(Rule::Subsets(b))) => a.is_subset(b)?,
            (Some(Rule::Product(a, b)), Some(Rule::Product(c, d))) => {
                self.is_empty()? || (a.is_subset(c)? && b.is_subset(d)?)
            }
            (Some(Rule::Union(a, b)), _) => a.is_subset(other)? && b.is_subset(other)?,
            (Some(Rule::Difference(a, _) | Rule::Intersection(a, _)), _) if within(a, other)? => true,
            (Some(Rule::Carrier(_) | Rule::Interval(..) | Rule::Subsets(_)), None) if other.is_empty()? => false,
            (Some(_), None) if attempt(self.is_finite())? == Some(false) => false,
            (Some(_), None) if self.evident_size() > other.evident_size() => false,
            _ => return self.is_subset_at_landmarks(other),
        }))
    }

    /// A carrier set whose elements are not given counts as finite.
    pub(super) fn is_finite(&self) -> Evaluated<bool> {
        let known = |set: &Self| attempt(set.is_finite()).map(|answer| answer == Some(true));
        Ok(match self.as_rule() {
            None | Some(Rule::Carrier(_)) => true,
            Some(Rule::Interval(low, high)) => low.is_some() && high.is_some(),
            Some(Rule::Subsets(of)) => of.is_finite()?,
            Some(Rule::Product(a, b)) => (a.is_finite()? && b.is_finite()?) || self.is_empty()?,
            Some(Rule::Union(a, b)) => a.is_finite()? && b.is_finite()?,
            Some(Rule::Relations(a, _, b)) if known(a)? && known(b)? => true,
            Some(Rule::Intersection(a, b)) if known(a)? || known(b)? => true,
            Some(Rule::Difference(a, b)) if known(a)? || known(b)? => a.is_finite()?,
            Some(rule) => match self.is_bounded_at_landmarks()? {
                Some(bounded) => bounded,
                None => rule.list().map(|_| true)?,
            },
        })
    }

    /// The number of elements, where it takes no listing.
    fn evident_size(&self) -> Option<Self> {
        match self.as_rule() {
            None => Some(Self::Int(self.list().ok()?.len() as i64)),
            Some(Rule::Interval(Some(low), Some(high))) => Some(high.minus(low).plus(&Self::Int(1))),
            Some(Rule::Subsets(of)) => Self::Int(2).power(&of.evident_size()?).ok(),
            Some(Rule::Product(a, b)) => a.evident_size()?.times(&b.evident_size()?).ok(),
            Some(_) => None,
        }
    }

    pub(super) fn card(&self) -> Evaluated<Self> {
        match self.evident_size() {
            Some(size) => Ok(size),
            None if self.is_finite()? => Ok(Self::Int(self.list()?.len() as i64)),
            None => ill_defined(format!("card is applied to the infinite set {self}")),
        }
    }

    /// The least element, or else the greatest.
    pub(super) fn extreme(&self, least: bool) -> Evaluated<Self> {
        let found = match self.extreme_at_landmarks(least)? {
            Some(found) => found,
            None => self.list().map(|items| if least { items.first() } else { items.last() }.cloned())?,
        };
        let (operator, end) = if least { ("min", "least") } else { ("max", "greatest") };
        found.map_or_else(|| ill_defined(format!("{operator} is applied to {self}, which has no {end} element")), Ok)
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Set(a), _) if a.is_empty() => other.clone(),
            (Self::Set(a), Self::Set(b)) if b.len() <= 1 && b.is_subset(a) => self.clone(),
            (Self::Set(a), Self::Set(b)) => Self::sorted(a.union(b)),
            (Self::Rule(_), Self::Set(_)) => self.with(other),
            (Self::Set(_), Self::Rule(_)) => other.with(self),
            _ => Self::rule(Rule::Union(self.clone(), other.clone())),
        }
    }

    pub(super) fn intersection(&self, other: &Self) -> Evaluated<Self> {
        match (self, other) {
            (Self::Set(a), Self::Set(b)) if a.len() > b.len() => other.intersection(self),
            (Self::Set(a), Self::Set(b)) => Ok(a.retaining(b.walker())),
            (Self::Set(_), _) => self.filtered(|item| other.contains(item)),
            (_, Self::Set(_)) => other.intersection(self),
            _ => Ok(Self::rule(Rule::Intersection(self.clone(), other.clone()))),
        }
    }

    pub(super) fn difference(&self, other: &Self) -> Evaluated<Self> {
        match (self, other) {
            (Self::Set(a), Self::Set(b)) => Ok(a.without(b, |item| item)),
            (Self::Set(_), _) => self.filtered(|item| Ok(!other.contains(item)?)),
            (_, Self::Set(_)) => Ok(self.without(other)),
            _ => Ok(Self::rule(Rule::Difference(self.clone(), other.clone()))),
        }
    }

    pub(super) fn product(&self, other: &Self) -> Self {
        let empty = |set: &Self| matches!(set, Self::Set(items) if items.is_empty());
        if empty(self) || empty(other) { Self::empty() } else { Self::rule(Rule::Product(self.clone(), other.clone())) }
    }

    pub(super) fn union_of_all(&self) -> Evaluated<Self> {
        let mut items = Vec::new();
        for set in self.list()?.iter() {
            items.extend_from_slice(&set.list()?);
        }
        Ok(Self::set(items))
    }

    pub(super) fn intersection_of_all(&self) -> Evaluated<Self> {
        match self.list()?.split_first() {
            Some((first, rest)) => rest.iter().try_fold(first.clone(), |common, set| common.intersection(set)),
            None => ill_defined("an intersection is taken of no sets at all".into()),
        }
    }

    pub(super) fn is_partitioned_by(&self, parts: &[Self]) -> Evaluated<bool> {
        let mut covered = Self::empty();
        for part in parts {
            if !covered.intersection(part)?.is_empty()? {
                return Ok(false);
            }
            covered = covered.union(part);
        }
        self.equals(&covered)
    }
}
