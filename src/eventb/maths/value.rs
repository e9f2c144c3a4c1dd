//! Values. All but rules are canonical, so that their order and equality are structural; a rule
//! therefore never stands inside a pair or a set.

use super::listed::Listed;
use super::rule::Rule;
use num_bigint::{BigInt, Sign};
use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Bool(bool),
    Int(i64),
    /// An integer that `Int` cannot hold.
    Big(Rc<BigInt>),
    /// An element of a carrier set: the number that identifies it, and its name.
    Element(u32, Rc<String>),
    Pair(Rc<(Value, Value)>),
    Set(Rc<Listed>),
    Rule(Rc<Rule>),
}

/// How many elements of a set a message shows.
const SHOWN: usize = 24;

impl Value {
    pub(crate) fn pair(left: Self, right: Self) -> Self {
        Self::Pair(Rc::new((left, right)))
    }

    /// The set of `items`, which may be in any order and repeat.
    pub(crate) fn set(mut items: Vec<Self>) -> Self {
        items.sort();
        items.dedup();
        Self::sorted(items)
    }

    pub(super) fn sorted(items: Vec<Self>) -> Self {
        Self::Set(Rc::new(Listed::new(items)))
    }

    pub(super) fn empty() -> Self {
        Self::sorted(Vec::new())
    }

    pub(crate) fn rule(rule: Rule) -> Self {
        Self::Rule(Rc::new(rule))
    }

    pub(crate) fn integer(number: BigInt) -> Self {
        i64::try_from(&number).map_or_else(|_| Self::Big(Rc::new(number)), Self::Int)
    }

    pub(super) fn big(&self) -> BigInt {
        match self {
            Self::Int(small) => BigInt::from(*small),
            Self::Big(big) => BigInt::clone(big),
            _ => unreachable!("the type checker admits only an integer here"),
        }
    }

    /// True only of equal values, and quick: a long list is not compared with a copy of it.
    pub(crate) fn is_evidently(&self, other: &Self) -> bool {
        const SHORT: usize = 16;
        let both = |a: &Self, b: &Self, c: &Self, d: &Self| a.is_evidently(c) && b.is_evidently(d);
        match (self, other) {
            (Self::Set(a), Self::Set(b)) => {
                Rc::ptr_eq(a, b) || (a.len() == b.len() && a.len() <= SHORT && self == other)
            }
            (Self::Rule(a), Self::Rule(b)) if !Rc::ptr_eq(a, b) => match (&**a, &**b) {
                (Rule::Union(a, b), Rule::Union(c, d))
                | (Rule::Difference(a, b), Rule::Difference(c, d))
                | (Rule::Product(a, b), Rule::Product(c, d)) => both(a, b, c, d),
                (
                    Rule::Restricted { keys: a, keep, relation: b },
                    Rule::Restricted { keys: c, keep: also, relation: d },
                ) => keep == also && both(a, b, c, d),
                (Rule::Interval(..), _) => a == b,
                _ => false,
            },
            _ => self == other,
        }
    }

    #[inline]
    pub(crate) fn halves(&self) -> (&Self, &Self) {
        match self {
            Self::Pair(pair) => (&pair.0, &pair.1),
            _ => unreachable!("the type checker admits only a pair here"),
        }
    }

    fn compare_compound(&self, other: &Self) -> Ordering {
        let beyond_small = |big: &BigInt| if big.sign() == Sign::Minus { Ordering::Less } else { Ordering::Greater };
        match (self, other) {
            (Self::Pair(a), Self::Pair(b)) if Rc::ptr_eq(a, b) => Ordering::Equal,
            (Self::Pair(a), Self::Pair(b)) => a.0.cmp(&b.0).then_with(|| a.1.cmp(&b.1)),
            (Self::Set(a), Self::Set(b)) if Rc::ptr_eq(a, b) => Ordering::Equal,
            (Self::Set(a), Self::Set(b)) => a[..].cmp(&b[..]),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Big(a), Self::Big(b)) => a.cmp(b),
            (Self::Big(a), _) => beyond_small(a),
            (_, Self::Big(b)) => beyond_small(b).reverse(),
            // Rules are equal here only if they are one object; `Value::equals` decides the rest.
            (Self::Rule(a), Self::Rule(b)) => Rc::as_ptr(a).cmp(&Rc::as_ptr(b)),
            (Self::Rule(_), _) => Ordering::Greater,
            _ => Ordering::Less,
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Element(a, _), Self::Element(b, _)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            _ => self.compare_compound(other),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Element(a, _), Self::Element(b, _)) => a == b,
            (Self::Set(a), Self::Set(b)) if a.len() != b.len() => false,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Value {}

/// Event-B's notation. Long sets are cut short, except with `{:#}`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Self::Int(small) => write!(f, "{small}"),
            Self::Big(big) => write!(f, "{big}"),
            Self::Element(_, name) => f.write_str(name),
            Self::Pair(pair) => {
                let nested = matches!(pair.1, Self::Pair(_));
                pair.0.fmt(f)?;
                f.write_str(if nested { " ↦ (" } else { " ↦ " })?;
                pair.1.fmt(f)?;
                f.write_str(if nested { ")" } else { "" })
            }
            Self::Set(items) if items.is_empty() => f.write_str("∅"),
            Self::Set(items) => {
                let shown = if f.alternate() { items.len() } else { SHOWN };
                for (position, item) in items.iter().take(shown).enumerate() {
                    f.write_str(if position == 0 { "{" } else { ", " })?;
                    item.fmt(f)?;
                }
                if items.len() > shown {
                    write!(f, ", … {} more", items.len() - shown)?;
                }
                f.write_str("}")
            }
            Self::Rule(rule) => rule.fmt(f),
        }
    }
}
