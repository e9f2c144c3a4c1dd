//! Guards say "nothing else changes" as `∀e, a, r · … ⇒ (e ↦ a ∈ new(r) ⇔ e ↦ a ∈ old(r))`. Run as it
//! is written, that tries every triple. But only an `e ↦ a` that is in just one of the two sets can
//! refute it, and for most `r` the two are the very same list.

use super::{Planner, SPLITS, Tactic, reads};
use crate::eventb::maths::formula::{Relation, Variable};
use crate::eventb::maths::{Expr, Pred};
use rossi::formula::tag::BinaryExprOp;

/// A plan for a `body` that says of a tuple that it is in just one of two sets. It may look at sets
/// which the formula's own order never reaches, so a fault in it means nothing.
pub(in crate::eventb::maths) fn differences(variables: &[Variable], body: &Pred) -> Option<Vec<Tactic>> {
    let mut others = body.conjuncts();
    let position = others.iter().position(|conjunct| disagreement(conjunct).is_some())?;
    let conjunct = others.remove(position);
    let (tuple, one, other) = disagreement(&conjunct)?;
    // The sets' own variables come first, by the conjuncts that speak of no others.
    let both = Expr::Extension(vec![one.clone(), other.clone()]);
    let (outer, inner): (Vec<_>, Vec<_>) = variables.iter().cloned().partition(|variable| reads(both.node(), variable));
    let (late, early): (Vec<_>, Vec<_>) = others.into_iter().partition(|conjunct| conjunct.node().mentions(&inner));
    // The other conjuncts are tested on few values, so they must be defined on all.
    let is_sound = early.iter().chain(&late).all(|conjunct| !conjunct.node().is_partial());
    let has_range = |variable| early.iter().any(|conjunct| reads(conjunct.node(), variable));
    if !is_sound || !outer.iter().all(has_range) {
        return None;
    }
    let mut rest = Planner { unbound: inner, conjuncts: late, term: None, splits: SPLITS };
    let pattern = rest.pattern(tuple, &mut Vec::new());
    rest.unbound.retain(|variable| !pattern.binds(variable.slot));
    let first = Planner { unbound: outer, conjuncts: early, term: Some(&both), splits: 0 };
    pattern.is_exact().then(|| {
        first
            .plan()
            .into_iter()
            .chain([Tactic::Differing(pattern, one.clone(), other.clone())])
            .chain(rest.plan())
            .collect()
    })
}

/// The tuple and the two sets of `¬(t ∈ A ⇔ t ∈ B)`.
fn disagreement(conjunct: &Pred) -> Option<(&Expr, &Expr, &Expr)> {
    let Pred::Not(inner) = conjunct else { return None };
    let Pred::Iff(left, right) = &**inner else { return None };
    match (&**left, &**right) {
        (Pred::Compare(Relation::In, tuple, one), Pred::Compare(Relation::In, again, other)) => {
            is_same_tuple(tuple, again).then_some((tuple, one, other))
        }
        _ => None,
    }
}

fn is_same_tuple(one: &Expr, other: &Expr) -> bool {
    match (one, other) {
        (Expr::Slot(slot), _) => other.is_slot(*slot),
        (Expr::Binary(BinaryExprOp::Mapsto, a, b), Expr::Binary(BinaryExprOp::Mapsto, c, d)) => {
            is_same_tuple(a, c) && is_same_tuple(b, d)
        }
        _ => false,
    }
}
