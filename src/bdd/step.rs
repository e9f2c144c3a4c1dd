//! A transition relation that mentions only the bits that it tests or changes, and its two images.

use super::bits::{Bit, Bits, next};
use crate::net::ModeId;
use crate::symbolic::Rule;
use biodivine_lib_bdd::{Bdd, op_function::and};

#[derive(Clone)]
pub(super) struct ModeRelation {
    pub(super) mode: ModeId,
    /// Over the bits before the step, and the twins of `changed`.
    pub(super) relation: Bdd,
    /// Sorted. All other bits keep their values.
    pub(super) changed: Vec<Bit>,
}

impl ModeRelation {
    /// A firing of `mode` is a step by one of its `rules`.
    pub(super) fn new(bits: &Bits, mode: ModeId, rules: &[Rule]) -> Self {
        let changed_by = |rule: &Rule| -> Vec<Bit> {
            rule.updates().iter().filter(|update| update.changes()).flat_map(|u| bits.of(u.var)).copied().collect()
        };
        let mut changed: Vec<_> = rules.iter().flat_map(changed_by).collect();
        changed.sort_unstable();
        changed.dedup();
        let relation = |rule: &Rule| {
            let own = changed_by(rule);
            let frame = bits.unchanged(changed.iter().copied().filter(|bit| !own.contains(bit)));
            rule.updates().iter().fold(frame, |all, update| all.and(&bits.update(update)))
        };
        Self { mode, relation: rules.iter().fold(bits.all.mk_false(), |any, rule| any.or(&relation(rule))), changed }
    }

    /// The same step, but only where `condition` holds. That may speak of the twins of `flags`,
    /// which the step then changes too.
    pub(super) fn with(&self, condition: &Bdd, flags: &[Bit]) -> Self {
        let mut changed = [&self.changed, flags].concat();
        changed.sort_unstable();
        Self { mode: self.mode, relation: self.relation.and(condition), changed }
    }

    fn changes(&self, bit: Bit) -> bool {
        self.changed.binary_search(&bit).is_ok()
    }

    /// The states one step after `set`.
    pub(super) fn post(&self, set: &Bdd) -> Bdd {
        let image = Bdd::binary_op_with_exists_trigger(set, &self.relation, |bit| self.changes(bit), and);
        renamed(image, |bit| Bit::from_index(bit.to_index() & !1))
    }

    /// The states one step before `set`.
    pub(super) fn pre(&self, set: &Bdd) -> Bdd {
        let afterwards = renamed(set.clone(), |bit| if self.changes(bit) { next(bit) } else { bit });
        Bdd::binary_op_with_exists_trigger(&afterwards, &self.relation, is_twin, and)
    }
}

fn is_twin(bit: Bit) -> bool {
    bit.to_index() % 2 == 1
}

/// Swaps bits with their twins, of which `set` has only one or the other.
fn renamed(set: Bdd, rename: impl Fn(Bit) -> Bit) -> Bdd {
    let mut nodes = set.to_nodes();
    nodes.iter_mut().skip(2).for_each(|node| node.var = rename(node.var));
    Bdd::from_nodes(&nodes).expect("twins are neighbours, so the order is kept")
}
