//! The commonest atoms, such as `a ↦ b ∈ f(x)`, decided by looking into lists that are there already.
//! A quantifier meets them for every value that it tries, and building their operands would cost
//! several times as much. `None` leaves an atom, and any fault in it, to the general evaluation.

use super::formula::Relation;
use super::listed::Listed;
use super::{Env, Expr, Value};
use rossi::formula::tag::{BinaryExprOp, UnaryExprOp};

impl Env {
    #[inline]
    pub(super) fn glance(&self, relation: Relation, left: &Expr, right: &Expr) -> Option<bool> {
        match (relation, left, right) {
            (Relation::In, Expr::Binary(BinaryExprOp::Mapsto, a, b), set) => {
                Some(self.listed(set)?.has_pair(self.at_hand(a)?, self.at_hand(b)?))
            }
            (Relation::In, key, Expr::Unary(UnaryExprOp::KDom, pairs)) => {
                Some(self.listed(pairs)?.has_key(self.at_hand(key)?))
            }
            (Relation::In, item, set) => Some(self.listed(set)?.has(self.at_hand(item)?)),
            (Relation::Equal, a, b) => Some(self.at_hand(a)? == self.at_hand(b)?),
            _ => None,
        }
    }

    /// The value of `expr`, if it is stored somewhere and is no rule.
    #[inline(always)]
    fn at_hand<'a>(&'a self, expr: &'a Expr) -> Option<&'a Value> {
        match expr {
            Expr::Slot(slot) => self.get(*slot),
            Expr::Const(value) => Some(value),
            Expr::Apply(function, argument, _) => return self.applied(function, argument),
            _ => None,
        }
        .filter(|value| !matches!(value, Value::Rule(_)))
    }

    fn applied<'a>(&'a self, function: &'a Expr, argument: &'a Expr) -> Option<&'a Value> {
        self.listed(function).filter(|pairs| pairs.is_function())?.value_at(self.at_hand(argument)?)
    }

    #[inline(always)]
    fn listed<'a>(&'a self, expr: &'a Expr) -> Option<&'a Listed> {
        if let Value::Set(items) = self.at_hand(expr)? { Some(items) } else { None }
    }
}
