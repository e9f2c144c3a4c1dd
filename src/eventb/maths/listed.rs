//! A finite set as a sorted list. A relation is sorted by its left halves, so applying it is a
//! binary search.

use super::Value;
use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;

#[derive(Debug)]
pub(crate) struct Listed {
    items: Vec<Value>,
    /// Every application asks for this, so it is worked out once.
    functional: OnceCell<bool>,
    /// Where the last application ended. A quantifier asks for the same key again, or for the next.
    applied_at: Cell<usize>,
}

impl std::ops::Deref for Listed {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

impl Listed {
    pub(super) fn new(items: Vec<Value>) -> Self {
        debug_assert!(items.is_sorted_by(|a, b| a < b));
        Self { items, functional: OnceCell::new(), applied_at: Cell::new(0) }
    }

    pub(super) fn has(&self, item: &Value) -> bool {
        self.items.binary_search(item).is_ok()
    }

    /// Membership for items that are asked about in rising order, in about one comparison each.
    pub(super) fn walker(&self) -> impl FnMut(&Value) -> bool {
        let mut rest = &self.items[..];
        move |item| match rest.first().map(|first| first.cmp(item)) {
            None | Some(Ordering::Greater) => false,
            Some(Ordering::Equal) => true,
            Some(Ordering::Less) if rest.get(1) == Some(item) => {
                rest = &rest[1..];
                true
            }
            Some(Ordering::Less) => {
                rest = &rest[rest.partition_point(|other| other < item)..];
                rest.first() == Some(item)
            }
        }
    }

    /// A function's value at `key`.
    pub(super) fn value_at(&self, key: &Value) -> Option<&Value> {
        let last = self.applied_at.get();
        let near =
            (last..=last + 1).find(|&position| self.items.get(position).is_some_and(|pair| pair.halves().0 == key));
        let position = near.or_else(|| self.items.binary_search_by(|pair| pair.halves().0.cmp(key)).ok())?;
        self.applied_at.set(position);
        Some(self.items[position].halves().1)
    }

    /// Membership of a pair that need not be built.
    pub(super) fn has_pair(&self, left: &Value, right: &Value) -> bool {
        let compare = |pair: &Value| {
            let (a, b) = pair.halves();
            a.cmp(left).then_with(|| b.cmp(right))
        };
        self.items.binary_search_by(compare).is_ok()
    }

    /// The pairs whose left half is `key`.
    pub(super) fn at(&self, key: &Value) -> &[Value] {
        let rest = &self.items[self.items.partition_point(|pair| pair.halves().0 < key)..];
        &rest[..rest.iter().take_while(|pair| pair.halves().0 == key).count()]
    }

    pub(super) fn is_function(&self) -> bool {
        *self.functional.get_or_init(|| self.items.windows(2).all(|two| two[0].halves().0 != two[1].halves().0))
    }

    pub(super) fn is_subset(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.len() <= other.len() && self.iter().all(other.walker()))
    }

    pub(super) fn retaining(&self, mut keep: impl FnMut(&Value) -> bool) -> Value {
        let mut kept = Vec::with_capacity(self.len());
        kept.extend(self.iter().filter(|item| keep(item)).cloned());
        Value::sorted(kept)
    }

    pub(super) fn union(&self, other: &Self) -> Vec<Value> {
        let mut merged = Vec::with_capacity(self.len() + other.len());
        let (mut a, mut b) = (&self[..], &other[..]);
        while let (Some(x), Some(y)) = (a.first(), b.first()) {
            let order = x.cmp(y);
            merged.push(if order == Ordering::Greater { y } else { x }.clone());
            a = &a[usize::from(order.is_le())..];
            b = &b[usize::from(order.is_ge())..];
        }
        merged.extend_from_slice(a);
        merged.extend_from_slice(b);
        merged
    }

    /// `self`, overridden by `other`.
    pub(super) fn overridden(&self, other: &Self) -> Vec<Value> {
        let mut merged = Vec::with_capacity(self.len() + other.len());
        let mut rest = &self[..];
        for pair in other.iter() {
            let key = pair.halves().0;
            let before = rest.partition_point(|old| old.halves().0 < key);
            merged.extend_from_slice(&rest[..before]);
            merged.push(pair.clone());
            rest = &rest[rest.partition_point(|old| old.halves().0 <= key)..];
        }
        merged.extend_from_slice(rest);
        merged
    }
}
