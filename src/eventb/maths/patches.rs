//! Finite changes to a set that cannot be listed, as in `free ≔ free ∖ {n}` or `balance(u) ≔ 5`.
//!
//! A rule for each change would make a variable one level deeper with every step of a trace. So the
//! changes are merged, into the form `(base ∖ removed) ∪ added` or `(removed ⩤ base) ∪ added`.
//! Each method is called on a rule, with a list.

use super::{Evaluated, Rule, Value};

impl Value {
    pub(super) fn with(&self, more: &Self) -> Self {
        match (self.as_rule(), more) {
            (_, Self::Set(items)) if items.is_empty() => self.clone(),
            (Some(Rule::Union(core, added @ Self::Set(_))), _) => core.union(&added.union(more)),
            // What comes back to a pool leaves no trace.
            (Some(Rule::Difference(base, Self::Set(removed))), Self::Set(items))
                if items.iter().any(|i| removed.has(i)) =>
            {
                let mut is_back = items.walker();
                let core = base.without(&removed.retaining(|item| !is_back(item)));
                core.union(&items.retaining(|item| base.contains(item) != Ok(true)))
            }
            _ => Self::rule(Rule::Union(self.clone(), more.clone())),
        }
    }

    pub(super) fn without(&self, fewer: &Self) -> Self {
        match (self.as_rule(), fewer) {
            (_, Self::Set(items)) if items.is_empty() => self.clone(),
            (Some(Rule::Union(core @ Self::Rule(_), Self::Set(added))), Self::Set(items)) => {
                let mut is_removed = items.walker();
                core.without(fewer).union(&added.retaining(|item| !is_removed(item)))
            }
            (Some(Rule::Difference(base, removed @ Self::Set(_))), _) => base.without(&removed.union(fewer)),
            _ => Self::rule(Rule::Difference(self.clone(), fewer.clone())),
        }
    }

    /// `keys ⩤ self`.
    pub(super) fn without_keys(&self, keys: &Self) -> Evaluated<Self> {
        Ok(match self.as_rule() {
            Some(Rule::Union(core, added @ Self::Set(_))) => {
                core.restricted(keys, false)?.union(&added.restricted(keys, false)?)
            }
            Some(Rule::Restricted { keys: earlier @ Self::Set(_), keep: false, relation }) => {
                relation.restricted(&earlier.union(keys), false)?
            }
            _ => Self::rule(Rule::Restricted { keys: keys.clone(), keep: false, relation: self.clone() }),
        })
    }
}
