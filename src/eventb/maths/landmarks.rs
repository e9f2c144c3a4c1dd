//! Deciding questions about infinite sets of integers, and relations on them, at a few points.
//!
//! A set built from intervals and lists mentions finitely many integers, its landmarks. Between
//! two neighbouring landmarks, and beyond the outermost, it looks the same everywhere. So what holds
//! at and around the landmarks holds on all of ℤ. This is how a trace can give a parameter such as
//! `depth ∈ ℕ → ℙ(S)`, and how a guard `∀i · i ∈ ℕ ⇒ P(depth(i), depth(i + 1))` is run.

use super::formula::{Node, Relation};
use super::rule::Arrow;
use super::{Env, Evaluated, Expr, Pred, Rule, Slot, Value};
use rossi::formula::tag::{AssocExprOp, BinaryExprOp};

/// The largest `k` of an `f(i + k)` whose `i` is tried around the landmarks of `f`.
const REACH: u64 = 64;

/// Adds the landmarks of a set of integers or, if `keyed`, of a relation's left halves. False if
/// the value is not of that make.
fn collect(set: &Value, keyed: bool, found: &mut Vec<Value>) -> bool {
    match (set, set.as_rule()) {
        (Value::Set(items), _) => items.iter().all(|item| {
            let key = if keyed { item.halves().0 } else { item };
            found.push(key.clone());
            matches!(key, Value::Int(_) | Value::Big(_))
        }),
        (_, Some(Rule::Interval(low, high))) => {
            found.extend(low.iter().chain(high).cloned());
            true
        }
        (_, Some(Rule::Union(a, b) | Rule::Intersection(a, b) | Rule::Difference(a, b))) => {
            collect(a, keyed, found) && collect(b, keyed, found)
        }
        (_, Some(Rule::Product(from, _))) => keyed && collect(from, false, found),
        (_, Some(Rule::Restricted { keys, relation, .. })) => {
            keyed && collect(keys, false, found) && collect(relation, true, found)
        }
        (_, Some(Rule::Domain(relation))) => !keyed && collect(relation, true, found),
        _ => false,
    }
}

/// In rising order, the integers within `reach + 1` of a landmark of `sets` or of `relations`.
fn samples(sets: &[&Value], relations: &[&Value], reach: i64) -> Option<Vec<Value>> {
    let mut found = vec![Value::Int(0)];
    let known = sets.iter().all(|set| collect(set, false, &mut found))
        && relations.iter().all(|relation| collect(relation, true, &mut found));
    known.then(|| {
        let around = |mark: Value| (-reach - 1..=reach + 1).map(move |offset| mark.plus(&Value::Int(offset)));
        let mut points: Vec<Value> = found.into_iter().flat_map(around).collect();
        points.sort();
        points.dedup();
        points
    })
}

impl Value {
    pub(super) fn is_subset_at_landmarks(&self, other: &Self) -> Evaluated<Option<bool>> {
        let Some(points) = samples(&[self, other], &[], 0) else { return Ok(None) };
        for point in &points {
            if self.contains(point)? && !other.contains(point)? {
                return Ok(Some(false));
            }
        }
        Ok(Some(true))
    }

    pub(super) fn is_bounded_at_landmarks(&self) -> Evaluated<Option<bool>> {
        let Some(points) = samples(&[self], &[], 0) else { return Ok(None) };
        Ok(Some(!self.contains(&points[0])? && !self.contains(&points[points.len() - 1])?))
    }

    /// `Some(None)` if a rule has no least (or greatest) element.
    pub(super) fn extreme_at_landmarks(&self, least: bool) -> Evaluated<Option<Option<Self>>> {
        let Some(mut points) = self.as_rule().and_then(|_| samples(&[self], &[], 0)) else { return Ok(None) };
        if !least {
            points.reverse();
        }
        for (position, point) in points.into_iter().enumerate() {
            if self.contains(&point)? {
                // The outermost point stands for all the integers beyond it.
                return Ok(Some((position > 0).then_some(point)));
            }
        }
        Ok(Some(None))
    }
}

impl Arrow {
    /// Whether a relation that cannot be listed is in `from` arrow `to`, if its landmarks tell.
    pub(super) fn admits_endless(self, from: &Value, to: &Value, relation: &Value) -> Evaluated<Option<bool>> {
        let Some(points) = samples(&[from], &[relation], 0).filter(|_| !self.injective && !self.surjective) else {
            return Ok(None);
        };
        for point in &points {
            let image = relation.image_of(point)?;
            let fits = match (from.contains(point)?, image.is_empty()?) {
                (inside, true) => !(inside && self.total),
                (false, false) => false,
                (true, false) => {
                    image.is_subset(to)? && (!self.functional || (image.is_finite()? && image.card()? == Value::Int(1)))
                }
            };
            if !fits {
                return Ok(Some(false));
            }
        }
        Ok(Some(true))
    }
}

/// What an integer variable is compared with and given to.
#[derive(Debug, Default)]
pub(crate) struct Uses {
    sets: Vec<Expr>,
    functions: Vec<Expr>,
    reach: i64,
}

impl Uses {
    /// Values of the variable that stand for all integers, if there are such.
    pub(super) fn samples(&self, env: &mut Env) -> Evaluated<Option<Vec<Value>>> {
        let mut values = |exprs: &[Expr]| exprs.iter().map(|expr| env.value(expr)).collect::<Evaluated<Vec<_>>>();
        let (sets, functions) = (values(&self.sets)?, values(&self.functions)?);
        Ok(samples(&Vec::from_iter(&sets), &Vec::from_iter(&functions), self.reach))
    }

    /// False if `slot` is used in any other way. Slots below `fixed` do not change meanwhile.
    pub(super) fn gather(&mut self, node: Node, slot: Slot, fixed: Slot) -> bool {
        let is_fixed = |expr: &Expr| {
            !expr.node().is_partial() && !expr.node().any(&mut |part| matches!(part, Expr::Slot(s) if *s >= fixed))
        };
        match node {
            Node::Expr(Expr::Slot(own)) => return *own != slot,
            Node::Expr(Expr::Apply(function, argument, _)) if is_fixed(function) && self.is_near(argument, slot) => {
                self.functions.push(Expr::clone(function));
            }
            Node::Pred(Pred::Compare(Relation::In, item, set)) if is_fixed(set) && self.is_near(item, slot) => {
                self.sets.push(set.clone());
            }
            Node::Pred(Pred::Compare(_, a, b)) if is_fixed(b) && self.is_near(a, slot) => {
                self.sets.push(Expr::Extension(vec![b.clone()]));
            }
            Node::Pred(Pred::Compare(_, a, b)) if is_fixed(a) && self.is_near(b, slot) => {
                self.sets.push(Expr::Extension(vec![a.clone()]));
            }
            _ => {
                let fixed = node.binders().iter().fold(fixed, |fixed, variable| fixed.min(variable.slot));
                return node.children().into_iter().all(|child| self.gather(child, slot, fixed));
            }
        }
        true
    }

    /// Whether `expr` is the variable plus or minus a small number.
    fn is_near(&mut self, expr: &Expr, slot: Slot) -> bool {
        let (variable, offset) = match expr {
            Expr::Chain(AssocExprOp::Plus, terms) if terms.len() == 2 => (&terms[0], &terms[1]),
            Expr::Binary(BinaryExprOp::Minus, a, b) => (&**a, &**b),
            _ => return expr.is_slot(slot),
        };
        match offset {
            Expr::Const(Value::Int(offset)) if variable.is_slot(slot) && offset.unsigned_abs() <= REACH => {
                self.reach = self.reach.max(offset.abs());
                true
            }
            _ => false,
        }
    }
}
