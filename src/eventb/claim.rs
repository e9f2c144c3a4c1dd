//! A labelled predicate (an axiom, an invariant or a guard), and what is shown when it is false.

use super::maths::{Compiler, Env, Expr, Pred, Scope, Slot};
use super::outcome::Evidence;
use crate::error::{Origin, Result};
use rossi::formula::tag::{AssocPredOp, BinaryExprOp};
use rossi::{Expression, ExpressionKind, Predicate, PredicateKind, PrettyPrinter};
use rustc_hash::FxHashSet;

pub(crate) struct Claim {
    pub(crate) label: String,
    pub(crate) text: String,
    pub(crate) origin: Origin,
    pub(super) pred: Pred,
    /// The constants, variables and parameters in it.
    pub(super) reads: Vec<Slot>,
    /// Whether it follows from the rest of the model, so that a replay loses nothing without it.
    pub(super) derived: bool,
    /// Whether the user asked to take it as true.
    pub(super) skipped: bool,
    /// Its identifiers and applications, whose values explain it.
    terms: Vec<(String, Expr)>,
}

impl Claim {
    pub(super) fn new(
        label: &str,
        predicate: &Predicate,
        derived: bool,
        origin: Origin,
        scope: &Scope,
    ) -> Result<Self> {
        crate::budget::pace()?;
        let pred =
            Compiler::new(scope).predicate(predicate).map_err(|cause| origin.error(format!("{label}: {cause}")))?;
        Ok(Self::compiled(label, &[predicate], pred, derived, origin, scope))
    }

    /// `pred` stands for the conjunction of `sources`.
    pub(super) fn compiled(
        label: &str,
        sources: &[&Predicate],
        pred: Pred,
        derived: bool,
        origin: Origin,
        scope: &Scope,
    ) -> Self {
        let mut found = Vec::new();
        sources.iter().for_each(|source| terms_of_predicate(source, &mut found));
        let mut seen = FxHashSet::default();
        found.retain(|term| seen.insert(*term));
        let compile = |term: &Expression| {
            Some((PrettyPrinter::new().print_formula_expression(term), Compiler::new(scope).expression(term).ok()?))
        };
        let text = sources.iter().map(|source| print(source)).collect::<Vec<_>>().join("; ");
        let (reads, terms) = (pred.reads(scope.end), found.into_iter().filter_map(compile).collect());
        Self { label: label.to_owned(), text, origin, pred, reads, derived, skipped: false, terms }
    }

    /// The claim with the values in it and, for a false `∀`, values that refute it.
    pub(super) fn evidence(&self, env: &mut Env) -> Evidence {
        let show = |(text, term): &(String, Expr)| Some((text.clone(), env.compute(term).ok()?.to_string()));
        // An element that is called like its constant explains nothing.
        let values = self.terms.iter().filter_map(show).filter(|(text, value)| text != value).collect();
        let counterexample = env.counterexample(&self.pred).into_iter().map(|(name, value)| (name, value.to_string()));
        Evidence {
            label: self.label.clone(),
            formula: self.text.clone(),
            origin: self.origin.clone(),
            values,
            counterexample: counterexample.collect(),
        }
    }
}

pub(super) fn print(predicate: &Predicate) -> String {
    PrettyPrinter::new().print_formula_predicate(predicate)
}

pub(super) fn conjuncts(predicate: &Predicate) -> Vec<&Predicate> {
    match predicate.kind() {
        PredicateKind::Associative { op: AssocPredOp::LAnd, children } => children.iter().flat_map(conjuncts).collect(),
        _ => vec![predicate],
    }
}

fn terms_of_predicate<'a>(predicate: &'a Predicate, found: &mut Vec<&'a Expression>) {
    match predicate.kind() {
        PredicateKind::Relational { left, right, .. } => {
            [left, right].into_iter().for_each(|side| terms_of(side, found))
        }
        PredicateKind::Binary { left, right, .. } => {
            [left, right].into_iter().for_each(|side| terms_of_predicate(side, found));
        }
        PredicateKind::Associative { children, .. } => {
            children.iter().for_each(|child| terms_of_predicate(child, found))
        }
        PredicateKind::Not(pred) | PredicateKind::Quantified { pred, .. } => terms_of_predicate(pred, found),
        PredicateKind::Simple(set) => terms_of(set, found),
        PredicateKind::Multiple(sets) => sets.iter().for_each(|set| terms_of(set, found)),
        _ => {}
    }
}

/// Where `f(x)` has a value, that is shown instead of all of `f`.
fn terms_of<'a>(expression: &'a Expression, found: &mut Vec<&'a Expression>) {
    let mut keep = || found.push(expression);
    match expression.kind() {
        ExpressionKind::FreeIdentifier(_) => keep(),
        ExpressionKind::Binary { op: BinaryExprOp::FunImage, right, .. }
            if expression.dangling_bound_indices().is_empty() =>
        {
            keep();
            terms_of(right, found);
        }
        ExpressionKind::Binary { left, right, .. } => [left, right].into_iter().for_each(|side| terms_of(side, found)),
        ExpressionKind::SetExtension(children) | ExpressionKind::Associative { children, .. } => {
            children.iter().for_each(|child| terms_of(child, found));
        }
        ExpressionKind::Unary { child, .. } | ExpressionKind::Ascription { expr: child, .. } => terms_of(child, found),
        ExpressionKind::Bool(pred) => terms_of_predicate(pred, found),
        ExpressionKind::Quantified { pred, expr, .. } => {
            terms_of_predicate(pred, found);
            terms_of(expr, found);
        }
        _ => {}
    }
}
