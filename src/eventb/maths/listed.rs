//! A finite set as a sorted list. A relation is sorted by its left halves, so applying it is a
//! binary search.

use super::Value;
use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;
use std::rc::Rc;

/// So few elements are each looked for by a binary search, rather than merged with a long list.
const FEW: usize = 4;

#[derive(Debug)]
pub(crate) struct Listed {
    items: Vec<Value>,
    /// Every application asks for this, so it is worked out once.
    functional: OnceCell<bool>,
    /// The domain and the range. A step leaves most sets as they are, and the next one asks again.
    ends: OnceCell<Box<[OnceCell<Value>; 2]>>,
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
        Self { items, functional: OnceCell::new(), ends: OnceCell::new(), applied_at: Cell::new(0) }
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

    pub(super) fn domain(&self) -> &Value {
        self.ends.get_or_init(Box::default)[0].get_or_init(|| {
            let rows = self.items.chunk_by(|a, b| a.halves().0 == b.halves().0);
            let mut keys = Vec::with_capacity(self.len());
            keys.extend(rows.map(|row| row[0].halves().0.clone()));
            Value::sorted(keys)
        })
    }

    pub(super) fn range(&self) -> &Value {
        self.ends.get_or_init(Box::default)[1].get_or_init(|| {
            // A table of rights has few different values, so most need not be sorted.
            let mut values: Vec<Value> = Vec::new();
            for (_, value) in self.items.iter().map(Value::halves) {
                if !values.iter().take(2 * FEW).any(|known| known == value) {
                    values.push(value.clone());
                }
            }
            Value::set(values)
        })
    }

    /// A function's value at `key`.
    #[inline]
    pub(super) fn value_at(&self, key: &Value) -> Option<&Value> {
        let last = self.applied_at.get();
        let near =
            (last..=last + 1).find(|&position| self.items.get(position).is_some_and(|pair| pair.halves().0 == key));
        let position = near.or_else(|| self.items.binary_search_by(|pair| pair.halves().0.cmp(key)).ok())?;
        self.applied_at.set(position);
        Some(self.items[position].halves().1)
    }

    /// Membership of a pair that need not be built.
    #[inline]
    pub(super) fn has_pair(&self, left: &Value, right: &Value) -> bool {
        let compare = |pair: &Value| {
            let (a, b) = pair.halves();
            a.cmp(left).then_with(|| b.cmp(right))
        };
        self.items.binary_search_by(compare).is_ok()
    }

    #[inline]
    pub(super) fn has_key(&self, key: &Value) -> bool {
        self.items.binary_search_by(|pair| pair.halves().0.cmp(key)).is_ok()
    }

    /// The pairs whose left half is `key`.
    pub(super) fn at(&self, key: &Value) -> &[Value] {
        let rest = &self.items[self.items.partition_point(|pair| pair.halves().0 < key)..];
        &rest[..rest.iter().take_while(|pair| pair.halves().0 == key).count()]
    }

    #[inline]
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

    /// Without the items whose `part` is among `removed`; the same list if there are none. The items
    /// must rise by that part.
    #[inline]
    pub(super) fn without(self: &Rc<Self>, removed: &Self, part: impl Fn(&Value) -> &Value) -> Value {
        if removed.len() > FEW {
            let mut is_removed = removed.walker();
            return self.retaining(|item| !is_removed(part(item)));
        }
        let (mut kept, mut from) = (Vec::new(), 0);
        for gone in removed.iter() {
            let start = self.partition_point(|item| part(item) < gone);
            let count = self[start..].iter().take_while(|item| part(item) == gone).count();
            if count > 0 {
                kept.reserve(self.len() - from - count);
                kept.extend_from_slice(&self[from..start]);
                from = start + count;
            }
        }
        if from == 0 {
            return Value::Set(self.clone());
        }
        kept.extend_from_slice(&self[from..]);
        Value::sorted(kept)
    }

    /// The items that just one of the two has.
    pub(super) fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a Value> {
        let mut found = Vec::new();
        let (mut a, mut b) = if std::ptr::eq(self, other) { return found } else { (&self[..], &other[..]) };
        while let (Some(x), Some(y)) = (a.first(), b.first()) {
            let order = x.cmp(y);
            found.extend(order.is_ne().then_some(if order.is_gt() { y } else { x }));
            a = &a[usize::from(order.is_le())..];
            b = &b[usize::from(order.is_ge())..];
        }
        found.extend(a.iter().chain(b));
        found
    }

    pub(super) fn union(&self, other: &Self) -> Vec<Value> {
        let mut merged = Vec::with_capacity(self.len() + other.len());
        if other.len() <= FEW {
            let mut rest = &self[..];
            for item in other.iter() {
                let (before, after) = rest.split_at(rest.partition_point(|own| own < item));
                merged.extend_from_slice(before);
                merged.extend((after.first() != Some(item)).then(|| item.clone()));
                rest = after;
            }
            merged.extend_from_slice(rest);
            return merged;
        }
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
