//! Long chains of operators. `a − b − c − …` has no brackets, but its tree is as deep as it is long,
//! and printing or checking such a tree takes time in the square of its depth. A sum, the one chain
//! that is ever long, is regrouped as `(a + …) − (b + c + …)`. Any other is refused.

use rossi::formula::position::FormulaRef;
use rossi::formula::rewrite::FormulaRewriter;
use rossi::formula::tag::{AssocExprOp, BinaryExprOp};
use rossi::{ActionBody, Assignment, AssignmentKind, Component, Expression, ExpressionKind, Predicate};
use rustc_hash::FxHashSet;

/// A formula that is no deeper stays as it is written.
const DEPTH: usize = 2_000;

/// Fails with the label of a formula that is too deep, and the cause.
pub(super) fn shorten_all(component: &mut Component) -> Result<(), (String, String)> {
    let (mut predicates, mut actions, mut variants) = (Vec::new(), Vec::new(), &mut [][..]);
    match component {
        Component::Context(context) => predicates.push(&mut context.axioms),
        Component::Machine(machine) => {
            predicates.push(&mut machine.invariants);
            variants = &mut machine.variants;
            if let Some(first) = &mut machine.initialisation {
                predicates.extend([&mut first.with, &mut first.witnesses]);
                actions.push(&mut first.actions);
            }
            for event in &mut machine.events {
                predicates.extend([&mut event.guards, &mut event.with, &mut event.witnesses]);
                actions.push(&mut event.actions);
            }
        }
    }
    let require = |fits: bool, label: &Option<String>| match fits {
        true => Ok(()),
        false => Err((label.clone().unwrap_or_default(), too_deep())),
    };
    for own in predicates.into_iter().flatten() {
        require(regroup(&mut own.predicate, |own| vec![FormulaRef::Pred(own)], Predicate::rewrite), &own.label)?;
    }
    for own in variants {
        require(regroup(&mut own.expression, |own| vec![FormulaRef::Expr(own)], Expression::rewrite), &own.label)?;
    }
    for own in actions.into_iter().flatten() {
        if let ActionBody::Assignment(assignment) = &mut own.action {
            require(regroup(assignment, right_sides, Assignment::rewrite), &own.label)?;
        }
    }
    Ok(())
}

pub(super) fn shorten(mut expression: Expression) -> Result<Expression, String> {
    let fits = regroup(&mut expression, |own| vec![FormulaRef::Expr(own)], Expression::rewrite);
    if fits { Ok(expression) } else { Err(too_deep()) }
}

fn too_deep() -> String {
    format!("it chains more operators than the limit of {DEPTH}")
}

fn right_sides(assignment: &Assignment) -> Vec<FormulaRef<'_>> {
    match assignment.kind() {
        AssignmentKind::BecomesEqualTo { values, .. } => values.iter().map(FormulaRef::Expr).collect(),
        AssignmentKind::BecomesMemberOf { set, .. } => vec![FormulaRef::Expr(set)],
        AssignmentKind::BecomesSuchThat { pred, .. } => vec![FormulaRef::Pred(pred)],
    }
}

/// Regroups the sums in `formula` if it is too deep, and says whether it fits then.
fn regroup<T>(
    formula: &mut T,
    trees: fn(&T) -> Vec<FormulaRef>,
    rewrite: fn(&T, &mut dyn FormulaRewriter) -> T,
) -> bool {
    let (depth, mut sums) = survey(trees(formula));
    depth <= DEPTH || {
        *formula = rewrite(formula, &mut sums);
        survey(trees(formula)).0 <= DEPTH
    }
}

/// The sums that are not the start of a longer one, by where they stand in the text.
struct Sums(FxHashSet<(usize, usize)>);

fn place(expression: &Expression) -> Option<(usize, usize)> {
    expression.span().map(|span| (span.start, span.end))
}

/// The depth of the deepest tree, and the sums in them.
fn survey(trees: Vec<FormulaRef>) -> (usize, Sums) {
    let (mut deepest, mut sums) = (0, FxHashSet::default());
    let mut waiting: Vec<_> = trees.into_iter().map(|tree| (tree, 1, false)).collect();
    while let Some((node, depth, starts_a_sum)) = waiting.pop() {
        deepest = deepest.max(depth);
        let sum = match node {
            FormulaRef::Expr(expression) => Some(expression).filter(|expression| split(expression).is_some()),
            _ => None,
        };
        sums.extend(sum.filter(|_| !starts_a_sum).and_then(place));
        let child = |position| Some((node.child(position)?, depth + 1, position == 0 && sum.is_some()));
        waiting.extend((0..node.child_count()).filter_map(child));
    }
    (deepest, Sums(sums))
}

/// A sum as its start, what is added to that, and what is subtracted.
fn split(sum: &Expression) -> Option<(&Expression, &[Expression], Option<&Expression>)> {
    match sum.kind() {
        ExpressionKind::Binary { op: BinaryExprOp::Minus, left, right } => Some((left, &[], Some(right))),
        ExpressionKind::Associative { op: AssocExprOp::Plus, children } => Some((&children[0], &children[1..], None)),
        _ => None,
    }
}

impl FormulaRewriter for Sums {
    fn rewrite_expression(&mut self, sum: &Expression) -> Expression {
        if !place(sum).is_some_and(|place| self.0.contains(&place)) {
            return sum.clone();
        }
        let (mut start, mut added, mut subtracted) = (sum, Vec::new(), Vec::new());
        while let Some((before, more, less)) = split(start) {
            added.extend(more.iter().rev().cloned());
            subtracted.extend(less.cloned());
            start = before;
        }
        added.push(start.clone());
        let total = |mut terms: Vec<Expression>| {
            terms.reverse();
            match terms.len() {
                0 | 1 => terms.pop(),
                _ => Some(sum.factory().associative_expression(AssocExprOp::Plus, terms, None)),
            }
        };
        match (total(added), total(subtracted)) {
            (Some(added), Some(less)) => sum.factory().binary_expression(BinaryExprOp::Minus, added, less, sum.span()),
            _ => sum.clone(),
        }
    }
}
