//! Quantifiers over subsets, without running through all 2ⁿ of them.
//!
//! Access-control models say "there is a path" as `∃E · E ⊆ Dirs ∧ Parent[E] ∪ {c} = E ∪ {Root} ∧ …`
//! and "there is no cycle" as `∀C · C ⊆ Dirs ∧ C ≠ ∅ ⇒ C ∖ Parent[C] ≠ ∅`. The search keeps a lower
//! and an upper bound on the set, as a constraint solver does. Most operators are monotone, so the
//! conjuncts tell what the set must hold, what it cannot hold, and whether any set between the
//! bounds can do. A path is then a least fixed point, and a cycle a greatest one; anything else is
//! found by branching. The bounds only prune: every candidate is still tested by the formula itself.

use super::formula::{Exists, Node, Relation, Variable};
use super::search::{Flow, Found};
use super::{Env, Evaluated, Expr, Fault, Pred, Value};
use rossi::formula::tag::{AssocExprOp, BinaryExprOp, UnaryExprOp};
use std::ops::ControlFlow::{Break, Continue};

#[derive(Debug)]
pub(crate) struct SubsetSearch {
    variable: Variable,
    universe: Expr,
    /// In terms of the bounds: sets that every solution between them includes,
    required: Vec<Expr>,
    /// sets that include every such solution,
    allowed: Vec<Expr>,
    /// and predicates that hold if there is such a solution.
    possible: Vec<Pred>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower = 1,
    Upper = 2,
}
use Side::{Lower, Upper};

impl SubsetSearch {
    /// `constraints` read no variable that is bound later.
    pub(super) fn new(variable: &Variable, universe: Expr, constraints: &[&Pred]) -> Self {
        let (required, allowed, possible) = Default::default();
        let mut search = Self { variable: variable.clone(), universe, required, allowed, possible };
        for constraint in constraints {
            search.possible.push(search.may_be(true, constraint));
            search.learn(constraint);
        }
        search
    }

    pub(super) fn run(&self, env: &mut Env, found: Found) -> Flow {
        let universe = env.value(&self.universe)?.range_for(&self.variable.name)?;
        self.visit(env, Value::empty(), Value::Set(universe), found)
    }

    fn visit(&self, env: &mut Env, mut lower: Value, mut upper: Value, found: Found) -> Flow {
        env.spend()?;
        // The least candidate is tried before the costlier upper bound is worked out.
        if !self.grow(env, &mut lower, &upper)? {
            return Ok(Continue(()));
        }
        if self.try_set(env, &lower, found)?.is_break() {
            return Ok(Break(()));
        }
        if !self.shrink(env, &lower, &mut upper)? {
            return Ok(Continue(()));
        }
        if self.try_set(env, &upper, found)?.is_break() {
            return Ok(Break(()));
        }
        for item in upper.difference(&lower)?.list()?.iter() {
            let single = Value::sorted(vec![item.clone()]);
            if self.visit(env, lower.union(&single), upper.clone(), found)?.is_break() {
                return Ok(Break(()));
            }
            upper = upper.difference(&single)?;
        }
        Ok(Continue(()))
    }

    fn try_set(&self, env: &mut Env, candidate: &Value, found: Found) -> Flow {
        env.set(self.variable.slot, candidate.clone());
        found(env)
    }

    fn set_bounds(&self, env: &mut Env, lower: &Value, upper: &Value) {
        env.set(self.variable.slot + Lower as usize, lower.clone());
        env.set(self.variable.slot + Upper as usize, upper.clone());
    }

    /// Adds what is required. False if that leaves the upper bound.
    fn grow(&self, env: &mut Env, lower: &mut Value, upper: &Value) -> Evaluated<bool> {
        loop {
            let size = lower.list()?.len();
            for required in &self.required {
                self.set_bounds(env, lower, upper);
                if let Some(more) = hint(env.canonical(required))? {
                    if !more.is_subset(upper)? {
                        return Ok(false);
                    }
                    *lower = lower.union(&more);
                }
            }
            if lower.list()?.len() == size {
                return Ok(true);
            }
        }
    }

    /// Takes away what is not allowed. False if no set above the lower bound can be a solution.
    fn shrink(&self, env: &mut Env, lower: &Value, upper: &mut Value) -> Evaluated<bool> {
        loop {
            self.set_bounds(env, lower, upper);
            for possible in &self.possible {
                if hint(env.holds(possible))? == Some(false) {
                    return Ok(false);
                }
            }
            let size = upper.list()?.len();
            for allowed in &self.allowed {
                if let Some(fewer) = hint(env.value(allowed).and_then(|allowed| upper.intersection(&allowed)))? {
                    *upper = fewer;
                }
            }
            if !lower.is_subset(upper)? || lower == upper {
                return Ok(false);
            }
            if upper.list()?.len() == size {
                return Ok(true);
            }
        }
    }

    fn depends(&self, node: Node) -> bool {
        node.mentions(std::slice::from_ref(&self.variable))
    }

    fn own_bound(&self, side: Side) -> Expr {
        Expr::Slot(self.variable.slot + side as usize)
    }

    /// A bound on the value of `expr`, if it is built from monotone operators.
    fn bound(&self, side: Side, expr: &Expr) -> Option<Expr> {
        use {AssocExprOp::*, BinaryExprOp::*, UnaryExprOp::*};
        let other = if side == Lower { Upper } else { Lower };
        Some(match expr {
            _ if !self.depends(expr.node()) => expr.clone(),
            Expr::Slot(_) => self.own_bound(side),
            Expr::Unary(op @ (KDom | KRan | Converse | Pow | Pow1 | KUnion), operand) => {
                Expr::Unary(*op, Box::new(self.bound(side, operand)?))
            }
            Expr::Chain(op @ (BUnion | BInter | FComp | BComp), operands) => {
                Expr::Chain(*op, operands.iter().map(|operand| self.bound(side, operand)).collect::<Option<_>>()?)
            }
            Expr::Binary(op, a, b) => {
                let (left, right) = match op {
                    CProd | DomRes | RanRes | RelImage => (side, side),
                    SetMinus | RanSub => (side, other),
                    DomSub => (other, side),
                    _ => return None,
                };
                Expr::binary(*op, self.bound(left, a)?, self.bound(right, b)?)
            }
            _ => return None,
        })
    }

    /// A predicate that holds if some set between the bounds gives `pred` this `truth`.
    fn may_be(&self, truth: bool, pred: &Pred) -> Pred {
        let signed = |pred: Pred| if truth { pred } else { pred.negated() };
        let (small, large) = if truth { (Lower, Upper) } else { (Upper, Lower) };
        let included = |a, b| Some(Pred::Compare(Relation::Subset, self.bound(small, a)?, self.bound(large, b)?));
        let compared = match pred {
            _ if !self.depends(pred.node()) => Some(pred.clone()),
            Pred::Not(inner) => return self.may_be(!truth, inner),
            Pred::And(parts) | Pred::Or(parts) => {
                let parts = parts.iter().map(|part| self.may_be(truth, part)).collect();
                return if matches!(pred, Pred::And(_)) == truth { Pred::And(parts) } else { Pred::Or(parts) };
            }
            Pred::Exists(exists) => {
                Some(Pred::exists(exists.variables.clone(), signed(self.may_be(truth, &exists.body))))
            }
            Pred::Compare(Relation::In, item, set) if !self.depends(item.node()) => {
                self.bound(large, set).map(|set| Pred::Compare(Relation::In, item.clone(), set))
            }
            Pred::Compare(Relation::Subset, a, b) => included(a, b),
            Pred::Compare(Relation::Equal, a, b) => {
                included(a, b).zip(included(b, a)).map(|both| Pred::And(<[_; 2]>::from(both).into()))
            }
            _ => None,
        };
        compared.map_or(Pred::And(Vec::new()), signed)
    }

    /// Notes what a true `constraint` requires and allows.
    fn learn(&mut self, constraint: &Pred) {
        let single = |item: &Expr| Expr::Extension(vec![item.clone()]);
        match constraint {
            Pred::Compare(Relation::Subset | Relation::ProperSubset, a, b) => self.include(a, b),
            Pred::Compare(Relation::Equal, a, b) => {
                self.include(a, b);
                self.include(b, a);
            }
            Pred::Compare(Relation::In, item, set) => self.include(&single(item), set),
            Pred::Not(inner) => match &**inner {
                Pred::Compare(Relation::In, item, set)
                    if set.is_slot(self.variable.slot) && !self.depends(item.node()) =>
                {
                    self.allowed.push(without(self.own_bound(Upper), single(item)));
                }
                Pred::Exists(exists) => self.learn_from_all(exists),
                _ => {}
            },
            _ => {}
        }
    }

    /// From `¬∃x · t ∈ E ∧ rest`: where `rest` is sure to hold, `t` is not in E. Likewise with `∉`.
    fn learn_from_all(&mut self, refuted: &Exists) {
        let conjuncts = refuted.body.conjuncts();
        for (position, conjunct) in conjuncts.iter().enumerate() {
            let (inside, membership) =
                if let Pred::Not(inner) = conjunct { (false, &**inner) } else { (true, conjunct) };
            let Pred::Compare(Relation::In, term, set) = membership else { continue };
            if !set.is_slot(self.variable.slot) || self.depends(term.node()) {
                continue;
            }
            let mut sure: Vec<Pred> = conjuncts.iter().map(|other| self.may_be(false, other).negated()).collect();
            sure[position] = match inside {
                true => Pred::Compare(Relation::In, term.clone(), self.own_bound(Upper)),
                false => Pred::And(Vec::new()),
            };
            let terms = Expr::comprehension(refuted.variables.clone(), Pred::And(sure), term.clone(), String::new());
            match inside {
                true => self.allowed.push(without(self.own_bound(Upper), terms)),
                false => self.required.push(terms),
            }
        }
    }

    /// From `part ⊆ whole`.
    fn include(&mut self, part: &Expr, whole: &Expr) {
        if let Expr::Binary(BinaryExprOp::SetMinus, kept, removed) = part {
            return self.include(kept, &Expr::Chain(AssocExprOp::BUnion, vec![whole.clone(), Expr::clone(removed)]));
        }
        let own = self.variable.slot;
        let parts = operands_of_union(part);
        if parts.iter().any(|operand| operand.is_slot(own)) {
            self.allowed.extend(self.bound(Upper, whole));
        }
        let mut others = operands_of_union(whole);
        if let Some(position) = others.iter().position(|operand| operand.is_slot(own)) {
            others.remove(position);
            // The set itself is in its lower bound already.
            for operand in parts.into_iter().filter(|operand| !operand.is_slot(own)) {
                let least = self.bound(Lower, operand);
                let left_over = |rest: Expr, other: &&Expr| Some(without(rest, self.bound(Upper, other)?));
                self.required.extend(least.and_then(|least| others.iter().try_fold(least, left_over)));
            }
        }
    }
}

fn operands_of_union(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Chain(AssocExprOp::BUnion, operands) => operands.iter().flat_map(operands_of_union).collect(),
        _ => vec![expr],
    }
}

fn without(set: Expr, removed: Expr) -> Expr {
    Expr::binary(BinaryExprOp::SetMinus, set, removed)
}

/// A bound is evaluated at values that the formula may never meet, so a fault only means "no hint".
fn hint<T>(result: Evaluated<T>) -> Evaluated<Option<T>> {
    match result {
        Err(fault) if !matches!(*fault, Fault::Stopped(_)) => Ok(None),
        other => other.map(Some),
    }
}
