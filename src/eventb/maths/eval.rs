//! Evaluating expressions and predicates.

use super::formula::Relation;
use super::rule::Arrow;
use super::{Evaluated, Expr, Fault, Pred, Rule, Slot, TRIES, Value};
use crate::budget::Budget;
use rossi::formula::tag::{AssocExprOp, BinaryExprOp, UnaryExprOp};

/// The values of all identifiers.
pub(crate) struct Env {
    pub(super) slots: Vec<Option<Value>>,
    /// How many of the first slots hold carrier sets.
    pub(super) carriers: usize,
    pub(super) budget: Budget,
    /// How many values are tried before the budget is next asked.
    pub(super) until_check: u8,
    /// How many more values the current formula's quantifiers may try.
    pub(super) tries: u64,
}

impl Env {
    pub(crate) fn new(carriers: usize, budget: Budget) -> Self {
        Self { slots: Vec::new(), carriers, budget, until_check: u8::MAX, tries: TRIES }
    }

    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> Option<&Value> {
        self.slots.get(slot)?.as_ref()
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: Slot, value: impl Into<Option<Value>>) {
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, None);
        }
        self.slots[slot] = value.into();
    }

    /// The truth of a whole formula.
    pub(crate) fn decide(&mut self, pred: &Pred) -> Evaluated<bool> {
        self.tries = TRIES;
        self.holds(pred)
    }

    /// The value of a whole formula, in the form in which it is kept.
    pub(crate) fn compute(&mut self, expr: &Expr) -> Evaluated<Value> {
        self.tries = TRIES;
        self.value(expr)?.stored()
    }

    /// Whether `item` is in the set that a whole formula denotes.
    pub(crate) fn offers(&mut self, set: &Expr, item: &Value) -> Evaluated<bool> {
        self.tries = TRIES;
        self.is_member(item, set)
    }

    #[inline(always)]
    pub(super) fn holds(&mut self, pred: &Pred) -> Evaluated<bool> {
        if let Pred::Compare(relation, left, right) = pred
            && let Some(truth) = self.glance(*relation, left, right)
        {
            return Ok(truth);
        }
        self.works_out(pred)
    }

    fn works_out(&mut self, pred: &Pred) -> Evaluated<bool> {
        Ok(match pred {
            Pred::Not(inner) => !self.holds(inner)?,
            Pred::And(parts) => !self.some_part_is(false, parts)?,
            Pred::Or(parts) => self.some_part_is(true, parts)?,
            Pred::Iff(a, b) => self.holds(a)? == self.holds(b)?,
            Pred::Compare(Relation::In, Expr::Binary(BinaryExprOp::Mapsto, left, right), set)
                if !matches!(set, Expr::Comprehension(_)) =>
            {
                let (left, right) = (self.canonical(left)?, self.canonical(right)?);
                match self.value(set)? {
                    Value::Set(pairs) => pairs.has_pair(&left, &right),
                    rule => rule.contains(&Value::pair(left, right))?,
                }
            }
            Pred::Compare(Relation::In, item, set) => {
                let item = self.value(item)?;
                self.is_member(&item, set)?
            }
            Pred::Compare(relation, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                match relation {
                    Relation::Equal => a.equals(&b)?,
                    Relation::Less => a < b,
                    Relation::AtMost => a <= b,
                    Relation::In => b.contains(&a)?,
                    Relation::Subset => a.is_subset(&b)?,
                    Relation::ProperSubset => a.is_subset(&b)? && !b.is_subset(&a)?,
                }
            }
            Pred::Finite(set) => self.value(set)?.is_finite()?,
            Pred::Partition(set, parts) => {
                let set = self.value(set)?;
                set.is_partitioned_by(&parts.iter().map(|part| self.value(part)).collect::<Evaluated<Vec<_>>>()?)?
            }
            Pred::Exists(exists) => self.exists(exists)?,
        })
    }

    fn some_part_is(&mut self, truth: bool, parts: &[Pred]) -> Evaluated<bool> {
        for part in parts {
            if self.holds(part)? == truth {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Membership without building the set. Both operands are always looked at, because either
    /// may be ill-defined.
    fn is_member(&mut self, item: &Value, set: &Expr) -> Evaluated<bool> {
        match set {
            Expr::Slot(slot) => self.read(*slot)?.contains(item),
            Expr::Binary(BinaryExprOp::SetMinus, a, b) => Ok(self.is_member(item, a)? & !self.is_member(item, b)?),
            Expr::Chain(AssocExprOp::BUnion, sets) => {
                sets.iter().try_fold(false, |found, set| Ok(found | self.is_member(item, set)?))
            }
            Expr::Unary(UnaryExprOp::KDom, relation) => match self.value(relation)? {
                Value::Set(pairs) => Ok(pairs.has_key(&item.canonical()?)),
                rule => rule.domain()?.contains(item),
            },
            Expr::Comprehension(set) => self.yields(set, item),
            _ => self.value(set)?.contains(item),
        }
    }

    #[inline]
    fn read(&self, slot: Slot) -> Evaluated<&Value> {
        self.get(slot).ok_or_else(|| Box::new(Fault::Missing))
    }

    #[inline(always)]
    pub(super) fn canonical(&mut self, expr: &Expr) -> Evaluated<Value> {
        match self.value(expr)? {
            Value::Rule(rule) => rule.list().map(Value::Set),
            value => Ok(value),
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, expr: &Expr) -> Evaluated<Value> {
        match expr {
            Expr::Slot(slot) => self.read(*slot).cloned(),
            _ => self.compound(expr),
        }
    }

    fn compound(&mut self, expr: &Expr) -> Evaluated<Value> {
        match expr {
            Expr::Const(value) => Ok(value.clone()),
            Expr::Slot(slot) => self.read(*slot).cloned(),
            Expr::Extension(items) => {
                items.iter().map(|item| self.canonical(item)).collect::<Evaluated<_>>().map(Value::set)
            }
            Expr::Bool(pred) => self.holds(pred).map(Value::Bool),
            Expr::Unary(op, operand) => unary(*op, &self.value(operand)?),
            Expr::Binary(op, a, b) => binary(*op, &self.value(a)?, &self.value(b)?),
            Expr::Chain(op, operands) => {
                let first = self.value(&operands[0])?;
                operands[1..].iter().try_fold(first, |so_far, next| chain(*op, &so_far, &self.value(next)?))
            }
            Expr::Apply(function, argument, name) => {
                let argument = self.canonical(argument)?;
                match &**function {
                    Expr::Slot(slot) => self.read(*slot)?.apply(&argument, name),
                    _ => self.value(function)?.apply(&argument, name),
                }
            }
            Expr::Comprehension(set) => self.comprehension(set),
        }
    }
}

fn unary(op: UnaryExprOp, operand: &Value) -> Evaluated<Value> {
    let subsets = || Value::rule(Rule::Subsets(operand.clone()));
    match op {
        UnaryExprOp::KCard => operand.card(),
        UnaryExprOp::Pow => Ok(subsets()),
        UnaryExprOp::Pow1 => subsets().difference(&Value::set(vec![Value::empty()])),
        UnaryExprOp::KUnion => operand.union_of_all(),
        UnaryExprOp::KInter => operand.intersection_of_all(),
        UnaryExprOp::KDom => operand.domain(),
        UnaryExprOp::KRan => operand.range(),
        UnaryExprOp::KMin => operand.extreme(true),
        UnaryExprOp::KMax => operand.extreme(false),
        UnaryExprOp::Converse => operand.inverse(),
        UnaryExprOp::UnMinus => Ok(Value::Int(0).minus(operand)),
    }
}

fn binary(op: BinaryExprOp, a: &Value, b: &Value) -> Evaluated<Value> {
    use BinaryExprOp::*;
    match op {
        Mapsto => Ok(Value::pair(a.canonical()?, b.canonical()?)),
        SetMinus => a.difference(b),
        CProd => Ok(a.product(b)),
        DProd => a.direct_product(b),
        PProd => a.parallel_product(b),
        DomRes | DomSub => b.restricted(a, op == DomRes),
        RanRes | RanSub => a.range_restricted(b, op == RanRes),
        UpTo => Ok(Value::interval(a.clone(), b.clone())),
        Minus => Ok(a.minus(b)),
        Div => a.divided(b),
        Mod => a.modulo(b),
        Expn => a.power(b),
        RelImage => a.image(b),
        _ => {
            let arrow = Arrow::of(op).expect("an application is compiled to `Apply`, and the rest are arrows");
            Ok(Value::rule(Rule::Relations(a.clone(), arrow, b.clone())))
        }
    }
}

fn chain(op: AssocExprOp, a: &Value, b: &Value) -> Evaluated<Value> {
    match op {
        AssocExprOp::BUnion => Ok(a.union(b)),
        AssocExprOp::BInter => a.intersection(b),
        AssocExprOp::BComp => b.then(a),
        AssocExprOp::FComp => a.then(b),
        AssocExprOp::Ovr => a.overridden(b),
        AssocExprOp::Plus => Ok(a.plus(b)),
        AssocExprOp::Mul => a.times(b),
    }
}
