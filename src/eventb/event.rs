//! An event, with all that it inherits from those it extends.

use super::claim::Claim;
use super::maths::{Compiler, Expr, Scope, Slot};
use super::model::Declared;
use super::project::Part;
use crate::error::{Origin, Result};
use rossi::formula::Assignment;
use rossi::{AssignmentKind, Component, Expression, ExpressionKind, Predicate, PrettyPrinter};
use rossi_build::sc_model::{EventDecl, GuardDecl};

pub(super) const INITIALISATION: &str = "INITIALISATION";
/// A guard with this word in its comment does not count for coverage.
const SINGLE_VALUED: &str = "single-valued";

pub(crate) struct Event {
    pub(crate) name: String,
    pub(super) origin: Origin,
    pub(super) parameters: Vec<Declared>,
    pub(crate) guards: Vec<Guard>,
    pub(super) actions: Vec<Action>,
    pub(super) scope: Scope,
}

pub(crate) struct Guard {
    pub(crate) claim: Claim,
    pub(super) source: Predicate,
    pub(super) single_valued: bool,
    /// Whether its truth is worth keeping from one step to the next.
    pub(super) is_costly: bool,
    /// The machine that states it, and its `event.label` there.
    pub(crate) stated_in: (String, String),
}

pub(super) struct Action {
    pub(super) label: String,
    pub(super) text: String,
    pub(super) origin: Origin,
    pub(super) targets: Vec<Slot>,
    pub(super) effect: Effect,
}

pub(super) enum Effect {
    /// A value for each target.
    Assign(Vec<Expr>),
    /// The set from which the tuple of the targets' new values is chosen.
    Choose(Expr),
}

impl Event {
    /// `machines` are the chain of refinement, which ends with the event's own machine.
    pub(super) fn new(declaration: &EventDecl, machines: &[&Part], globals: &Scope) -> Result<Self> {
        let origin = machines[machines.len() - 1].origin(&declaration.label);
        let (parameters, guards, actions) = Default::default();
        let mut event =
            Self { name: declaration.label.clone(), origin, parameters, guards, actions, scope: globals.clone() };
        for parameter in declaration.chain_parameters() {
            event.parameters.push(Declared::new(
                &parameter.name,
                &parameter.ty,
                event.origin.clone(),
                &mut event.scope,
            ));
        }
        let chain = [declaration.chain_root_first(), vec![declaration]].concat();
        let stated: Vec<(&EventDecl, &Part)> =
            chain.iter().copied().zip(machines[machines.len().saturating_sub(chain.len())..].iter().copied()).collect();
        for (level, machine) in &stated {
            for guard in &level.guards {
                event.guards.push(Guard::new(guard, &level.label, machine, &event.scope)?);
            }
        }
        for action in &declaration.actions {
            let Some(assignment) = &action.typed else { continue };
            let has_it = |(level, _): &&(&EventDecl, &Part)| level.actions.iter().any(|own| own.label == action.label);
            let place =
                |(level, machine): &(&EventDecl, &Part)| machine.origin(&format!("{}.{}", level.label, action.label));
            let origin = stated.iter().find(has_it).map_or_else(|| event.origin.clone(), place);
            let compiled = Action::new(&action.label, assignment, origin.clone(), &event.scope);
            event.actions.push(compiled.map_err(|cause| origin.error(format!("{}: {cause}", action.label)))?);
        }
        Ok(event)
    }
}

impl Guard {
    fn new(guard: &GuardDecl, event: &str, machine: &Part, scope: &Scope) -> Result<Self> {
        let path = format!("{event}.{}", guard.label);
        let comment = match &machine.component {
            Component::Machine(source) => source.events.iter().find(|own| own.name == event),
            Component::Context(_) => None,
        }
        .and_then(|source| source.guards.get(guard.source_index)?.comment.as_ref());
        let claim = Claim::new(&guard.label, &guard.typed, guard.is_theorem, machine.origin(&path), scope)?;
        Ok(Self {
            is_costly: claim.pred.is_costly(),
            claim,
            source: guard.typed.clone(),
            single_valued: comment.is_some_and(|comment| comment.to_lowercase().contains(SINGLE_VALUED)),
            stated_in: (machine.name().to_owned(), path),
        })
    }
}

impl Action {
    fn new(label: &str, assignment: &Assignment, origin: Origin, scope: &Scope) -> Result<Self, String> {
        let slot = |target: &Expression| match target.kind() {
            ExpressionKind::FreeIdentifier(name) => scope.slot(name),
            _ => None,
        };
        let targets = assignment.assigned_identifiers().iter().map(slot).collect::<Option<_>>();
        let targets = targets.ok_or("it assigns a variable that this machine does not keep")?;
        let mut compiler = Compiler::new(scope);
        let effect = match assignment.kind() {
            AssignmentKind::BecomesEqualTo { values, .. } => {
                Effect::Assign(values.iter().map(|value| compiler.expression(value)).collect::<Result<_, _>>()?)
            }
            AssignmentKind::BecomesMemberOf { set, .. } => Effect::Choose(compiler.expression(set)?),
            AssignmentKind::BecomesSuchThat { primed, pred, .. } => Effect::Choose(compiler.choices(primed, pred)?),
        };
        let text = PrettyPrinter::new().print_formula_assignment(assignment);
        Ok(Self { label: label.to_owned(), text, origin, targets, effect })
    }
}
