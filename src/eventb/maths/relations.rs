//! The operators on relations. One that is a rule is asked only for the rows that are needed, so
//! `id`, `succ` and a lambda over ℕ can be applied, restricted and composed.

use super::{Evaluated, Rule, Value, ill_defined};

fn rights(pairs: &[Value]) -> impl Iterator<Item = Value> {
    pairs.iter().map(|pair| pair.halves().1.clone())
}

impl Value {
    /// `self[{key}]`.
    pub(super) fn image_of(&self, key: &Self) -> Evaluated<Self> {
        let only_if =
            |holds: bool, image: &dyn Fn() -> Evaluated<Self>| if holds { image() } else { Ok(Self::empty()) };
        match self.as_rule() {
            Some(Rule::Product(from, to)) => only_if(from.contains(key)?, &|| Ok(to.clone())),
            Some(Rule::Union(a, b)) => Ok(a.image_of(key)?.union(&b.image_of(key)?)),
            Some(Rule::Intersection(a, b)) => a.image_of(key)?.intersection(&b.image_of(key)?),
            Some(Rule::Difference(a, b)) => a.image_of(key)?.difference(&b.image_of(key)?),
            Some(Rule::Restricted { keys, keep, relation }) => {
                only_if(keys.contains(key)? == *keep, &|| relation.image_of(key))
            }
            Some(Rule::Comprehension(closure)) => closure.image_of(key),
            _ => Ok(Self::sorted(rights(self.list()?.at(key)).collect())),
        }
    }

    /// `self(argument)`, where the model calls the function `name`.
    pub(super) fn apply(&self, argument: &Self, name: &str) -> Evaluated<Self> {
        let outside = || ill_defined(format!("{name} is applied to {argument}, which is outside its domain"));
        let no_function = || ill_defined(format!("{name} is applied to {argument}, but is not a function: {self}"));
        match self {
            Self::Set(pairs) if !pairs.is_function() => no_function(),
            Self::Set(pairs) => pairs.value_at(argument).map_or_else(outside, |result| Ok(result.clone())),
            _ => match &self.image_of(argument)?.list()?[..] {
                [] => outside(),
                [result] => Ok(result.clone()),
                _ => no_function(),
            },
        }
    }

    /// `keys ◁ self`, listed.
    pub(super) fn rows(&self, keys: &[Self]) -> Evaluated<Self> {
        let mut pairs = Vec::new();
        for key in keys {
            match self {
                Self::Set(own) => pairs.extend_from_slice(own.at(key)),
                _ => pairs.extend(self.image_of(key)?.list()?.iter().map(|to| Self::pair(key.clone(), to.clone()))),
            }
        }
        Ok(Self::sorted(pairs))
    }

    pub(super) fn image(&self, keys: &Self) -> Evaluated<Self> {
        match (self, keys) {
            (Self::Set(pairs), Self::Set(keys)) => {
                Ok(Self::set(keys.iter().flat_map(|key| rights(pairs.at(key))).collect()))
            }
            (_, Self::Set(keys)) if keys.len() == 1 => self.image_of(&keys[0]),
            _ => self.restricted(keys, true)?.range(),
        }
    }

    pub(super) fn domain(&self) -> Evaluated<Self> {
        Ok(match self.as_rule() {
            None => self.list()?.domain().clone(),
            Some(Rule::Product(from, to)) if !to.is_empty()? => from.clone(),
            Some(Rule::Union(a, b)) => a.domain()?.union(&b.domain()?),
            Some(Rule::Restricted { keys, keep: true, relation }) => relation.domain()?.intersection(keys)?,
            Some(Rule::Restricted { keys, keep: false, relation }) => relation.domain()?.difference(keys)?,
            Some(_) => Self::rule(Rule::Domain(self.clone())),
        })
    }

    pub(super) fn range(&self) -> Evaluated<Self> {
        Ok(match self.as_rule() {
            Some(Rule::Product(from, to)) if !from.is_empty()? => to.clone(),
            Some(Rule::Union(a, b)) => a.range()?.union(&b.range()?),
            _ => self.list()?.range().clone(),
        })
    }

    pub(super) fn inverse(&self) -> Evaluated<Self> {
        if let Some(Rule::Product(from, to)) = self.as_rule() {
            return Ok(to.product(from));
        }
        let turned = |(left, right): (&Self, &Self)| Self::pair(right.clone(), left.clone());
        Ok(Self::set(self.list()?.iter().map(Self::halves).map(turned).collect()))
    }

    /// `keys ◁ self` if `keep`, else `keys ⩤ self`.
    pub(super) fn restricted(&self, keys: &Self, keep: bool) -> Evaluated<Self> {
        match (self, keys) {
            (Self::Set(_), Self::Set(keys)) if keep => self.rows(keys),
            (Self::Set(pairs), Self::Set(keys)) => Ok(pairs.without(keys, |pair| pair.halves().0)),
            (Self::Set(_), _) => self.filtered(|pair| Ok(keys.contains(pair.halves().0)? == keep)),
            (_, Self::Set(_)) if !keep => self.without_keys(keys),
            _ => Ok(Self::rule(Rule::Restricted { keys: keys.clone(), keep, relation: self.clone() })),
        }
    }

    /// `self ▷ values` if `keep`, else `self ⩥ values`.
    pub(super) fn range_restricted(&self, values: &Self, keep: bool) -> Evaluated<Self> {
        self.filtered(|pair| Ok(values.contains(pair.halves().1)? == keep))
    }

    pub(super) fn overridden(&self, other: &Self) -> Evaluated<Self> {
        match (self, other) {
            (Self::Set(old), Self::Set(new)) => Ok(Self::sorted(old.overridden(new))),
            _ => Ok(self.restricted(&other.domain()?, false)?.union(other)),
        }
    }

    /// `self ; other`.
    pub(super) fn then(&self, other: &Self) -> Evaluated<Self> {
        let mut pairs = Vec::new();
        for (from, middle) in self.list()?.iter().map(Self::halves) {
            pairs.extend(other.image_of(middle)?.list()?.iter().map(|to| Self::pair(from.clone(), to.clone())));
        }
        Ok(Self::set(pairs))
    }

    /// `self ⊗ other`.
    pub(super) fn direct_product(&self, other: &Self) -> Evaluated<Self> {
        let mut pairs = Vec::new();
        for (from, first) in self.list()?.iter().map(Self::halves) {
            let both = |second: &Self| Self::pair(from.clone(), Self::pair(first.clone(), second.clone()));
            pairs.extend(other.image_of(from)?.list()?.iter().map(both));
        }
        Ok(Self::sorted(pairs))
    }

    /// `self ∥ other`.
    pub(super) fn parallel_product(&self, other: &Self) -> Evaluated<Self> {
        let regrouped = |(first, second): (&Self, &Self)| {
            let ((a, b), (c, d)) = (first.halves(), second.halves());
            Self::pair(Self::pair(a.clone(), c.clone()), Self::pair(b.clone(), d.clone()))
        };
        Ok(Self::set(self.product(other).list()?.iter().map(Self::halves).map(regrouped).collect()))
    }
}
