//! From the type checker's formulas to ours.

use super::formula::{Relation, Variable};
use super::{Expr, Pred, Rule, Slot, Value};
use rossi::formula::tag::{
    AssocExprOp, AssocPredOp, AtomicOp, BinaryExprOp, BinaryPredOp, LiteralPredOp, QuantExprOp, QuantPredOp,
    RelationalOp, UnaryExprOp,
};
use rossi::formula::{BoundIdentDecl, Type};
use rossi::{Expression, ExpressionKind, Predicate, PredicateKind, PrettyPrinter};
use rustc_hash::FxHashMap;

/// Why a formula is outside the language, as a clause.
type Compiled<T> = Result<T, String>;

/// The slots of free identifiers. Bound variables take those from `end` on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    slots: FxHashMap<String, Slot>,
    pub(crate) end: Slot,
}

impl Scope {
    pub(crate) fn declare(&mut self, name: &str) -> Slot {
        self.slots.insert(name.to_owned(), self.end);
        self.end += 1;
        self.end - 1
    }

    pub(crate) fn slot(&self, name: &str) -> Option<Slot> {
        self.slots.get(name).copied()
    }
}

/// Compiles one formula.
pub(crate) struct Compiler<'a> {
    scope: &'a Scope,
    /// Identifiers that mean something else in this formula than in `scope`.
    replaced: FxHashMap<String, Expr>,
    /// The enclosing binders' slots, innermost last.
    bound: Vec<Slot>,
    next: Slot,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(scope: &'a Scope) -> Self {
        Self { scope, replaced: FxHashMap::default(), bound: Vec::new(), next: scope.end }
    }

    /// "Some values of the free identifiers `hidden` satisfy all of `predicates`."
    pub(crate) fn for_some(&mut self, hidden: &[(&str, &Type)], predicates: &[&Predicate]) -> Compiled<Pred> {
        let variables = hidden.iter().map(|(name, ty)| self.variable(name, ty)).collect::<Compiled<Vec<_>>>()?;
        self.replaced.extend(variables.iter().map(|v| (v.name.to_string(), Expr::Slot(v.slot))));
        let parts = predicates.iter().map(|predicate| self.predicate(predicate)).collect::<Compiled<_>>()?;
        Ok(Pred::exists(variables, Pred::And(parts)))
    }

    /// The set of the tuples of `primed` that satisfy a before-after predicate.
    pub(crate) fn choices(&mut self, primed: &[BoundIdentDecl], predicate: &Predicate) -> Compiled<Expr> {
        let (variables, condition) = self.under(primed, |inner| inner.predicate(predicate))?;
        let tuple = variables.iter().map(|v| Expr::Slot(v.slot)).reduce(maplet).ok_or("it assigns nothing")?;
        Ok(Expr::comprehension(variables, condition, tuple, "the set of new values".into()))
    }

    pub(crate) fn predicate(&mut self, predicate: &Predicate) -> Compiled<Pred> {
        Ok(match predicate.kind() {
            PredicateKind::Literal(LiteralPredOp::BTrue) => Pred::And(Vec::new()),
            PredicateKind::Literal(LiteralPredOp::BFalse) => Pred::Or(Vec::new()),
            PredicateKind::Relational { op, left, right } => {
                compare(*op, self.expression(left)?, self.expression(right)?)
            }
            PredicateKind::Binary { op, left, right } => {
                let (left, right) = (self.predicate(left)?, self.predicate(right)?);
                match op {
                    BinaryPredOp::LImp => Pred::Or(vec![left.negated(), right]),
                    BinaryPredOp::LEqv => Pred::Iff(Box::new(left), Box::new(right)),
                }
            }
            PredicateKind::Associative { op, children } => {
                let parts = children.iter().map(|child| self.predicate(child)).collect::<Compiled<_>>()?;
                if *op == AssocPredOp::LAnd { Pred::And(parts) } else { Pred::Or(parts) }
            }
            PredicateKind::Not(inner) => self.predicate(inner)?.negated(),
            PredicateKind::Quantified { op, decls, pred } => {
                let (variables, body) = self.under(decls, |inner| inner.predicate(pred))?;
                match op {
                    QuantPredOp::Exists => Pred::exists(variables, body),
                    QuantPredOp::Forall => Pred::exists(variables, body.negated()).negated(),
                }
            }
            PredicateKind::Simple(set) => Pred::Finite(self.expression(set)?),
            PredicateKind::Multiple(sets) if !sets.is_empty() => {
                Pred::Partition(self.expression(&sets[0])?, self.expressions(&sets[1..])?)
            }
            _ => return Err("it has a predicate from outside Event-B's core language".into()),
        })
    }

    pub(crate) fn expression(&mut self, expression: &Expression) -> Compiled<Expr> {
        let text = |expression| PrettyPrinter::new().print_formula_expression(expression);
        Ok(match expression.kind() {
            ExpressionKind::FreeIdentifier(name) => self.identifier(name)?,
            ExpressionKind::BoundIdentifier(index) => Expr::Slot(self.bound[self.bound.len() - 1 - *index as usize]),
            ExpressionKind::IntegerLiteral(number) => {
                Expr::Const(Value::integer(number.to_string().parse().map_err(|_| "it has a malformed number")?))
            }
            ExpressionKind::SetExtension(items) => Expr::Extension(self.expressions(items)?),
            ExpressionKind::Atomic(op) => self.atom(*op, expression)?,
            ExpressionKind::Bool(predicate) => Expr::Bool(Box::new(self.predicate(predicate)?)),
            ExpressionKind::Binary { op: BinaryExprOp::FunImage, left, right } => {
                // The printer needs every binder in sight.
                let name = if left.dangling_bound_indices().is_empty() { text(left) } else { "a function".into() };
                Expr::Apply(Box::new(self.expression(left)?), Box::new(self.expression(right)?), name.into())
            }
            ExpressionKind::Binary { op, left, right } => {
                Expr::binary(*op, self.expression(left)?, self.expression(right)?)
            }
            ExpressionKind::Associative { op, children } => Expr::Chain(*op, self.expressions(children)?),
            ExpressionKind::Unary { op, child } => Expr::Unary(*op, Box::new(self.expression(child)?)),
            ExpressionKind::Quantified { op, decls, pred, expr, .. } => {
                let (variables, (condition, term)) =
                    self.under(decls, |inner| Ok((inner.predicate(pred)?, inner.expression(expr)?)))?;
                let closed = expression.dangling_bound_indices().is_empty();
                let set = Expr::comprehension(
                    variables,
                    condition,
                    term,
                    if closed { text(expression) } else { "{…}".into() },
                );
                match op {
                    QuantExprOp::CSet => set,
                    QuantExprOp::QUnion => Expr::Unary(UnaryExprOp::KUnion, Box::new(set)),
                    QuantExprOp::QInter => Expr::Unary(UnaryExprOp::KInter, Box::new(set)),
                }
            }
            ExpressionKind::Ascription { expr, .. } => self.expression(expr)?,
            ExpressionKind::Extended { .. } => {
                return Err("it has an operator from outside Event-B's core language".into());
            }
        })
    }

    pub(crate) fn union(&mut self, sets: &[Expression]) -> Compiled<Expr> {
        let operands = [Expr::Const(Value::empty())].into_iter().chain(self.expressions(sets)?).collect();
        Ok(Expr::Chain(AssocExprOp::BUnion, operands))
    }

    fn expressions(&mut self, expressions: &[Expression]) -> Compiled<Vec<Expr>> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn identifier(&self, name: &str) -> Compiled<Expr> {
        let meaning = self.replaced.get(name).cloned().or_else(|| self.scope.slot(name).map(Expr::Slot));
        meaning.ok_or_else(|| format!("it reads '{name}', which this machine does not keep"))
    }

    fn under<T>(
        &mut self,
        declarations: &[BoundIdentDecl],
        body: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<(Vec<Variable>, T)> {
        let declare =
            |declared: &BoundIdentDecl| self.variable(declared.name(), declared.ty().ok_or("it has no type")?);
        let variables = declarations.iter().map(declare).collect::<Compiled<Vec<_>>>()?;
        let outer = self.bound.len();
        self.bound.extend(variables.iter().map(|variable| variable.slot));
        let result = body(self)?;
        self.bound.truncate(outer);
        Ok((variables, result))
    }

    fn variable(&mut self, name: &str, ty: &Type) -> Compiled<Variable> {
        // Its value, its two bounds, and what a comprehension is asked about.
        self.next += 4;
        Ok(Variable { slot: self.next - 4, name: name.into(), ty: ty.clone(), whole: self.type_as_set(ty)? })
    }

    fn type_as_set(&self, ty: &Type) -> Compiled<Expr> {
        Ok(match ty {
            Type::Bool => Expr::Const(Value::set(vec![Value::Bool(false), Value::Bool(true)])),
            Type::Int => from(None),
            Type::Given(name) => self.identifier(name)?,
            Type::Pow(of) => Expr::Unary(UnaryExprOp::Pow, Box::new(self.type_as_set(of)?)),
            Type::Prod(a, b) => Expr::binary(BinaryExprOp::CProd, self.type_as_set(a)?, self.type_as_set(b)?),
            Type::Parametric { symbol, .. } => {
                return Err(format!("the type {symbol} is outside Event-B's core language"));
            }
        })
    }

    fn atom(&mut self, op: AtomicOp, expression: &Expression) -> Compiled<Expr> {
        match op {
            AtomicOp::Integer => Ok(from(None)),
            AtomicOp::Natural => Ok(from(Some(0))),
            AtomicOp::Natural1 => Ok(from(Some(1))),
            AtomicOp::Bool => self.type_as_set(&Type::Bool),
            AtomicOp::True | AtomicOp::False => Ok(Expr::Const(Value::Bool(op == AtomicOp::True))),
            AtomicOp::EmptySet => Ok(Expr::Const(Value::empty())),
            _ => self.generic_function(op, expression),
        }
    }

    /// `id`, `prj1`, `prj2`, `pred` or `succ`, as a lambda over its type.
    fn generic_function(&mut self, op: AtomicOp, expression: &Expression) -> Compiled<Expr> {
        let source = expression.ty().and_then(Type::source).ok_or("it has no type")?;
        let variables = match (op, source) {
            (AtomicOp::KPrj1Gen | AtomicOp::KPrj2Gen, Type::Prod(a, b)) => {
                vec![self.variable("x", a)?, self.variable("y", b)?]
            }
            _ => vec![self.variable("x", source)?],
        };
        let (first, last) = (Expr::Slot(variables[0].slot), Expr::Slot(variables[variables.len() - 1].slot));
        let less = |amount| Expr::binary(BinaryExprOp::Minus, first.clone(), Expr::Const(Value::Int(amount)));
        let (argument, result) = match op {
            AtomicOp::KPrj1Gen => (maplet(first.clone(), last), first),
            AtomicOp::KPrj2Gen => (maplet(first, last.clone()), last),
            AtomicOp::KPred => (last, less(1)),
            AtomicOp::KSucc => (last, less(-1)),
            _ => (first, last),
        };
        let text = PrettyPrinter::new().print_formula_expression(expression);
        Ok(Expr::comprehension(variables, Pred::And(Vec::new()), maplet(argument, result), text))
    }
}

fn maplet(left: Expr, right: Expr) -> Expr {
    Expr::binary(BinaryExprOp::Mapsto, left, right)
}

/// The integers from `low` on.
fn from(low: Option<i64>) -> Expr {
    Expr::Const(Value::rule(Rule::Interval(low.map(Value::Int), None)))
}

fn compare(op: RelationalOp, left: Expr, right: Expr) -> Pred {
    use RelationalOp::*;
    let positive = match (op, right) {
        (In | NotIn, Expr::Unary(UnaryExprOp::Pow, of)) => Pred::Compare(Relation::Subset, left, *of),
        (In | NotIn, right) => Pred::Compare(Relation::In, left, right),
        (Equal | NotEqual, right) => Pred::Compare(Relation::Equal, left, right),
        (Lt, right) => Pred::Compare(Relation::Less, left, right),
        (Le, right) => Pred::Compare(Relation::AtMost, left, right),
        (Gt, right) => Pred::Compare(Relation::Less, right, left),
        (Ge, right) => Pred::Compare(Relation::AtMost, right, left),
        (Subset | NotSubset, right) => Pred::Compare(Relation::ProperSubset, left, right),
        (SubsetEq | NotSubsetEq, right) => Pred::Compare(Relation::Subset, left, right),
    };
    if matches!(op, NotEqual | NotIn | NotSubset | NotSubsetEq) { positive.negated() } else { positive }
}
