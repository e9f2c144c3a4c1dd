//! Sets kept as a rule, such as ℕ, ℙ(S) and S ⇸ T. Membership is decided from the rule; the
//! elements are listed only when something needs them all.

use super::listed::Listed;
use super::search::Closure;
use super::{Evaluated, LISTED, Value, attempt, unrunnable};
use rossi::formula::tag::BinaryExprOp as Op;
use std::fmt;
use std::rc::Rc;

#[derive(Debug, PartialEq)]
pub(crate) enum Rule {
    /// Never empty. A missing end is infinite.
    Interval(Option<Value>, Option<Value>),
    /// A carrier set whose elements nobody gave: every name is one of them.
    Carrier(String),
    Subsets(Value),
    Product(Value, Value),
    Relations(Value, Arrow, Value),
    Union(Value, Value),
    Intersection(Value, Value),
    Difference(Value, Value),
    /// The pairs of `relation` whose left half is in `keys` (`keep`), or is not.
    Restricted {
        keys: Value,
        keep: bool,
        relation: Value,
    },
    Domain(Value),
    Comprehension(Closure),
}

/// What an arrow asks of a relation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrow {
    symbol: &'static str,
    pub(super) functional: bool,
    pub(super) injective: bool,
    pub(super) total: bool,
    pub(super) surjective: bool,
}

impl Arrow {
    pub(super) fn of(op: Op) -> Option<Self> {
        let (symbol, [functional, injective, total, surjective]) = match op {
            Op::Rel => ("↔", [false, false, false, false]),
            Op::TRel => ("<<->", [false, false, true, false]),
            Op::SRel => ("<->>", [false, false, false, true]),
            Op::STRel => ("<<->>", [false, false, true, true]),
            Op::PFun => ("⇸", [true, false, false, false]),
            Op::TFun => ("→", [true, false, true, false]),
            Op::PInj => ("⤔", [true, true, false, false]),
            Op::TInj => ("↣", [true, true, true, false]),
            Op::PSur => ("⤀", [true, false, false, true]),
            Op::TSur => ("↠", [true, false, true, true]),
            Op::TBij => ("⤖", [true, true, true, true]),
            _ => return None,
        };
        Some(Self { symbol, functional, injective, total, surjective })
    }

    fn admits(self, from: &Value, to: &Value, relation: &Value) -> Evaluated<bool> {
        let pairs = match relation.list() {
            Ok(pairs) => pairs,
            Err(fault) => return self.admits_endless(from, to, relation)?.ok_or(fault),
        };
        let relation = Value::Set(pairs.clone());
        Ok(pairs.range().is_subset(to)?
            && pairs.domain().is_subset(from)?
            && (!self.total || from.is_subset(pairs.domain())?)
            && (!self.functional || pairs.is_function())
            && (!self.injective || relation.inverse()?.list()?.is_function())
            && (!self.surjective || to.is_subset(&relation.range()?)?))
    }
}

impl Rule {
    pub(super) fn contains(&self, item: &Value) -> Evaluated<bool> {
        Ok(match self {
            Self::Interval(low, high) => {
                low.as_ref().is_none_or(|low| low <= item) && high.as_ref().is_none_or(|high| item <= high)
            }
            Self::Carrier(_) => true,
            Self::Subsets(of) => item.is_subset(of)?,
            Self::Product(left, right) => left.contains(item.halves().0)? && right.contains(item.halves().1)?,
            Self::Relations(from, arrow, to) => arrow.admits(from, to, item)?,
            Self::Union(a, b) => a.contains(item)? || b.contains(item)?,
            Self::Intersection(a, b) => a.contains(item)? && b.contains(item)?,
            Self::Difference(a, b) => a.contains(item)? && !b.contains(item)?,
            Self::Restricted { keys, keep, relation } => {
                keys.contains(item.halves().0)? == *keep && relation.contains(item)?
            }
            Self::Domain(relation) => !relation.image_of(&item.canonical()?)?.is_empty()?,
            Self::Comprehension(closure) => closure.contains(item)?,
        })
    }

    pub(super) fn list(&self) -> Evaluated<Rc<Listed>> {
        let listed = match self {
            Self::Interval(Some(low), Some(high)) => match high.minus(low) {
                Value::Int(span) if span < LISTED as i64 => {
                    Value::sorted((0..=span).map(|offset| low.plus(&Value::Int(offset))).collect())
                }
                _ => return self.too_large(),
            },
            Self::Interval(..) => return unrunnable(format!("{self} is infinite")),
            Self::Carrier(name) => return unrunnable(format!("the trace does not give the elements of {name}")),
            Self::Subsets(of) => self.list_subsets(&*of.list()?)?,
            Self::Product(left, right) => {
                let (left, right) = (left.list()?, right.list()?);
                self.fits(left.len().checked_mul(right.len()))?;
                let row = |a: &Value| right.iter().map(|b| Value::pair(a.clone(), b.clone())).collect::<Vec<_>>();
                Value::sorted(left.iter().flat_map(row).collect())
            }
            Self::Relations(from, arrow, to) => {
                let candidates = match arrow.functional {
                    true => self.list_functions(&*from.list()?, &*to.list()?, arrow.total)?,
                    false => self.list_subsets(&*from.product(to).list()?)?,
                };
                candidates.filtered(|relation| arrow.admits(from, to, relation))?
            }
            Self::Union(a, b) => Value::sorted(a.list()?.union(&*b.list()?)),
            Self::Intersection(a, b) => match attempt(a.filtered(|item| b.contains(item)))? {
                Some(both) => both,
                None => b.filtered(|item| a.contains(item))?,
            },
            Self::Difference(a, b) => a.filtered(|item| Ok(!b.contains(item)?))?,
            Self::Restricted { keys, keep, relation } => match attempt(keys.list())? {
                Some(keys) if *keep => relation.rows(&keys)?,
                _ => relation.filtered(|pair| Ok(keys.contains(pair.halves().0)? == *keep))?,
            },
            Self::Domain(relation) => relation.canonical()?.domain()?,
            Self::Comprehension(closure) => return unrunnable(closure.unlisted.clone()),
        };
        listed.list()
    }

    fn list_subsets(&self, items: &Listed) -> Evaluated<Value> {
        let count = self.fits(u32::try_from(items.len()).ok().and_then(|size| 2usize.checked_pow(size)))?;
        let subset = |bits: usize| {
            let chosen = items.iter().enumerate().filter(|(position, _)| bits >> position & 1 == 1);
            Value::sorted(chosen.map(|(_, item)| item.clone()).collect())
        };
        Ok(Value::set((0..count).map(subset).collect()))
    }

    fn list_functions(&self, from: &Listed, to: &Listed, total: bool) -> Evaluated<Value> {
        let choices = to.len() + usize::from(!total);
        let count = self.fits(u32::try_from(from.len()).ok().and_then(|size| choices.checked_pow(size)))?;
        // A function is a number whose digits are its values; the digit past `to` is "undefined".
        let function = |mut digits: usize| {
            let entry = |key: &Value| {
                let value = to.get(digits % choices);
                digits /= choices;
                value.map(|value| Value::pair(key.clone(), value.clone()))
            };
            Value::sorted(from.iter().filter_map(entry).collect())
        };
        Ok(Value::set((0..count).map(function).collect()))
    }

    fn fits(&self, count: Option<usize>) -> Evaluated<usize> {
        count.filter(|&count| count <= LISTED).map_or_else(|| self.too_large(), Ok)
    }

    fn too_large<T>(&self) -> Evaluated<T> {
        unrunnable(format!("{self} has more than {LISTED} elements to list"))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (left, symbol, right) = match self {
            Self::Interval(None, _) => return f.write_str("ℤ"),
            Self::Interval(Some(Value::Int(0)), None) => return f.write_str("ℕ"),
            Self::Interval(Some(_), None) => return f.write_str("ℕ1"),
            Self::Carrier(name) => return f.write_str(name),
            Self::Subsets(of) => return write!(f, "ℙ({of})"),
            Self::Domain(relation) => return write!(f, "dom({relation})"),
            Self::Comprehension(closure) => return f.write_str(closure.text()),
            Self::Interval(Some(low), Some(high)) => (low, "‥", high),
            Self::Product(a, b) => (a, "×", b),
            Self::Relations(from, arrow, to) => (from, arrow.symbol, to),
            Self::Union(a, b) => (a, "∪", b),
            Self::Intersection(a, b) => (a, "∩", b),
            Self::Difference(a, b) => (a, "∖", b),
            Self::Restricted { keys, keep, relation } => (keys, if *keep { "◁" } else { "⩤" }, relation),
        };
        f.write_str("(")?;
        left.fmt(f)?;
        write!(f, " {symbol} ")?;
        right.fmt(f)?;
        f.write_str(")")
    }
}
