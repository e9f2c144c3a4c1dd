//! Compiled formulas. Identifiers are slots; ∀ and ⇒ are written with ∃, ∨ and ¬, which keeps
//! Event-B's left-to-right rule for well-definedness.

use super::Value;
use super::plan::{self, Tactic};
use super::rule::Arrow;
use rossi::formula::Type;
use rossi::formula::tag::{AssocExprOp, BinaryExprOp, UnaryExprOp};
use std::rc::Rc;

/// Where an identifier's value is kept. No two binders of one formula share a slot.
pub(crate) type Slot = usize;

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Const(Value),
    Slot(Slot),
    Extension(Vec<Expr>),
    Bool(Box<Pred>),
    Unary(UnaryExprOp, Box<Expr>),
    Binary(BinaryExprOp, Box<Expr>, Box<Expr>),
    Chain(AssocExprOp, Vec<Expr>),
    /// A function, its argument, and the function's text for messages.
    Apply(Box<Expr>, Box<Expr>, Rc<str>),
    Comprehension(Rc<Comprehension>),
}

#[derive(Clone, Debug)]
pub(crate) enum Pred {
    Not(Box<Pred>),
    /// With no parts, truth.
    And(Vec<Pred>),
    /// With no parts, falsity.
    Or(Vec<Pred>),
    Iff(Box<Pred>, Box<Pred>),
    Compare(Relation, Expr, Expr),
    Finite(Expr),
    Partition(Expr, Vec<Expr>),
    Exists(Rc<Exists>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relation {
    Equal,
    Less,
    AtMost,
    In,
    Subset,
    ProperSubset,
}

/// A bound variable. The two slots after its own hold its bounds during a search for a subset.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(super) slot: Slot,
    pub(super) name: Rc<str>,
    pub(super) ty: Type,
    /// Its type, as a set.
    pub(super) whole: Expr,
}

#[derive(Debug)]
pub(crate) struct Exists {
    pub(super) variables: Vec<Variable>,
    pub(super) body: Pred,
    pub(super) plan: Vec<Tactic>,
    /// A faster plan that can only show that there is no witness.
    pub(super) refutation: Option<Vec<Tactic>>,
    /// Whether the search goes on after a witness, because another value may be ill-defined.
    pub(super) thorough: bool,
}

/// `{variables · condition ∣ term}`.
#[derive(Debug)]
pub(crate) struct Comprehension {
    pub(super) variables: Vec<Variable>,
    pub(super) condition: Pred,
    pub(super) term: Expr,
    pub(super) text: String,
    pub(super) listing: Vec<Tactic>,
    /// Holds the value that `membership` and `image` ask about.
    pub(super) asked: Slot,
    pub(super) membership: Vec<Tactic>,
    /// Finds the terms whose left half is the value asked about, if the term is written as a pair.
    pub(super) image: Option<Vec<Tactic>>,
}

/// A part of a formula, for a walk over it.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Expr(&'a Expr),
    Pred(&'a Pred),
}

impl<'a> Node<'a> {
    pub(super) fn children(self) -> Vec<Self> {
        match self {
            Self::Expr(expr) => match expr {
                Expr::Const(_) | Expr::Slot(_) => Vec::new(),
                Expr::Extension(items) | Expr::Chain(_, items) => items.iter().map(Self::Expr).collect(),
                Expr::Bool(pred) => vec![Self::Pred(pred)],
                Expr::Unary(_, operand) => vec![Self::Expr(operand)],
                Expr::Binary(_, a, b) | Expr::Apply(a, b, _) => vec![Self::Expr(a), Self::Expr(b)],
                Expr::Comprehension(set) => vec![Self::Pred(&set.condition), Self::Expr(&set.term)],
            },
            Self::Pred(pred) => match pred {
                Pred::Not(inner) => vec![Self::Pred(inner)],
                Pred::And(parts) | Pred::Or(parts) => parts.iter().map(Self::Pred).collect(),
                Pred::Iff(a, b) => vec![Self::Pred(a), Self::Pred(b)],
                Pred::Compare(_, a, b) => vec![Self::Expr(a), Self::Expr(b)],
                Pred::Finite(set) => vec![Self::Expr(set)],
                Pred::Partition(set, parts) => [set].into_iter().chain(parts).map(Self::Expr).collect(),
                Pred::Exists(exists) => vec![Self::Pred(&exists.body)],
            },
        }
    }

    pub(super) fn binders(self) -> &'a [Variable] {
        match self {
            Self::Expr(Expr::Comprehension(set)) => &set.variables,
            Self::Pred(Pred::Exists(exists)) => &exists.variables,
            _ => &[],
        }
    }

    /// Whether `test` holds of this or of any expression in it.
    pub(super) fn any(self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        matches!(self, Self::Expr(expr) if test(expr)) || self.children().into_iter().any(|child| child.any(test))
    }

    pub(super) fn mentions(self, variables: &[Variable]) -> bool {
        self.any(&mut |expr| matches!(expr, Expr::Slot(slot) if variables.iter().any(|v| v.slot == *slot)))
    }

    /// Whether it has an operator that is not defined everywhere.
    pub(super) fn is_partial(self) -> bool {
        use {BinaryExprOp::*, UnaryExprOp::*};
        self.any(&mut |expr| {
            matches!(
                expr,
                Expr::Apply(..) | Expr::Binary(Div | Mod | Expn, ..) | Expr::Unary(KCard | KInter | KMin | KMax, _)
            )
        })
    }

    /// The slots below `end` that it reads.
    pub(super) fn reads(self, end: Slot) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.any(&mut |expr| {
            if let Expr::Slot(slot) = expr
                && *slot < end
                && !slots.contains(slot)
            {
                slots.push(*slot);
            }
            false
        });
        slots
    }
}

impl Expr {
    pub(super) fn node(&self) -> Node<'_> {
        Node::Expr(self)
    }

    pub(super) fn binary(op: BinaryExprOp, left: Self, right: Self) -> Self {
        Self::Binary(op, Box::new(left), Box::new(right))
    }

    pub(crate) fn has_comprehension(&self) -> bool {
        self.node().any(&mut |expr| matches!(expr, Self::Comprehension(_)))
    }

    pub(super) fn is_slot(&self, slot: Slot) -> bool {
        matches!(self, Self::Slot(own) if *own == slot)
    }

    /// The slot after the last variable's three must be free: it becomes `asked`.
    pub(super) fn comprehension(variables: Vec<Variable>, condition: Pred, term: Self, text: String) -> Self {
        let asked = variables.last().map_or(0, |last| last.slot + 3);
        let listing = plan::listing(&variables, &condition, &term);
        let membership = plan::matching(&variables, &condition, &term, &term, asked);
        let image = match &term {
            Self::Binary(BinaryExprOp::Mapsto, key, _) => {
                Some(plan::matching(&variables, &condition, &term, key, asked))
            }
            _ => None,
        };
        Self::Comprehension(Rc::new(Comprehension {
            variables,
            condition,
            term,
            text,
            listing,
            asked,
            membership,
            image,
        }))
    }
}

impl Pred {
    pub(super) fn node(&self) -> Node<'_> {
        Node::Pred(self)
    }

    /// The slots below `end` that it reads.
    pub(crate) fn reads(&self, end: Slot) -> Vec<Slot> {
        self.node().reads(end)
    }

    /// Whether it has a quantifier, or asks whether something is a function or a relation.
    pub(crate) fn is_costly(&self) -> bool {
        fn is_costly(node: Node) -> bool {
            matches!(node, Node::Expr(Expr::Binary(op, ..)) if Arrow::of(*op).is_some())
                || !node.binders().is_empty()
                || node.children().into_iter().any(is_costly)
        }
        is_costly(self.node())
    }

    pub(super) fn exists(variables: Vec<Variable>, body: Self) -> Self {
        let plan = plan::witnesses(&variables, &body);
        let refutation = plan::differences(&variables, &body);
        let thorough = body.node().is_partial() && !variables.iter().any(|v| matches!(v.ty, Type::Pow(_)));
        Self::Exists(Rc::new(Exists { variables, body, plan, refutation, thorough }))
    }

    /// The negation, moved inwards so that a plan sees the conjuncts.
    pub(super) fn negated(self) -> Self {
        let each = |parts: Vec<Self>| parts.into_iter().map(Self::negated).collect();
        match self {
            Self::Not(inner) => *inner,
            Self::And(parts) => Self::Or(each(parts)),
            Self::Or(parts) => Self::And(each(parts)),
            other => Self::Not(Box::new(other)),
        }
    }

    pub(super) fn conjuncts(&self) -> Vec<Self> {
        match self {
            Self::And(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other.clone()],
        }
    }
}
