//! One machine, ready to run. `rossi-build` checks it as Rodin's static checker does; where Rodin
//! would drop a faulty element and go on, this is an error.

use super::claim::{Claim, conjuncts};
use super::event::{Event, INITIALISATION};
use super::maths::{Compiler, Expr, Scope, Slot};
use super::project::{Part, Project};
use super::spelling::unknown;
use crate::budget::pace;
use crate::error::{Origin, Result};
use crate::names::Pattern;
use rossi::formula::tag::RelationalOp;
use rossi::formula::{SealedTypeEnvironment, Type};
use rossi::{Component, Expression, ExpressionKind, Predicate, PredicateKind};
use rossi_build::sc_model::{CheckedContext, CheckedMachine, ScModel};
use rossi_build::{ProjectComponent, Severity};
use rustc_hash::FxHashMap;

/// A carrier set, a constant, a variable or a parameter.
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) ty: Type,
    pub(super) slot: Slot,
    pub(super) origin: Origin,
}

impl Declared {
    pub(super) fn new(name: &str, ty: &Type, origin: Origin, scope: &mut Scope) -> Self {
        Self { name: name.to_owned(), ty: ty.clone(), slot: scope.declare(name), origin }
    }
}

pub(crate) struct Model {
    pub(crate) name: String,
    /// They take the first slots.
    pub(super) carriers: Vec<Declared>,
    pub(super) constants: Vec<Declared>,
    pub(super) variables: Vec<Declared>,
    pub(super) axioms: Vec<Claim>,
    /// What the axioms `c = E` and `partition(c, …)` say that a set or a constant is.
    pub(super) definitions: Vec<(Slot, Expr)>,
    pub(super) invariants: Vec<Claim>,
    pub(super) initialisation: Option<Event>,
    pub(crate) events: Vec<Event>,
    /// For formulas in a trace. Its bound variables lie past every event's parameters.
    pub(super) scope: Scope,
    pub(super) types: SealedTypeEnvironment,
    /// Every name that the project declares, with the last component that does.
    pub(super) declared_in: FxHashMap<String, String>,
}

impl Model {
    /// Compiles the machine called `wanted`, or else the most refined.
    pub(crate) fn new(project: &Project, wanted: Option<&str>) -> Result<Self> {
        let name = choose_machine(project, wanted.or(project.named_machine.as_deref()))?;
        let parts = project.with_needs(name);
        let checked = check(project, &parts)?;
        let machine =
            checked.machines.get(name).ok_or_else(|| project.origin.error(format!("{name} cannot be checked")))?;
        let contexts: Vec<_> =
            parts.iter().filter_map(|part| Some((*part, checked.contexts.get(part.name())?))).collect();
        let machines: Vec<_> =
            parts.iter().filter_map(|part| Some((*part, checked.machines.get(part.name())?))).collect();
        let mut model = Self {
            name: name.to_owned(),
            carriers: Vec::new(),
            constants: Vec::new(),
            variables: Vec::new(),
            axioms: Vec::new(),
            definitions: Vec::new(),
            invariants: Vec::new(),
            initialisation: None,
            events: Vec::new(),
            scope: Scope::default(),
            types: machine.env().sealed(),
            declared_in: declarations(project),
        };
        model.add_contexts(&contexts)?;
        let chain: Vec<&Part> = machines.iter().map(|(part, _)| *part).collect();
        for variable in machine.record.variables.iter().filter(|variable| variable.is_concrete) {
            let origin = chain[chain.len() - 1].origin(&variable.name);
            model.variables.push(Declared::new(&variable.name, &variable.ty, origin, &mut model.scope));
        }
        model.add_invariants(&machines)?;
        for declaration in &machine.record.events {
            pace()?;
            let event = Event::new(declaration, &chain, &model.scope)?;
            if event.name == INITIALISATION { model.initialisation = Some(event) } else { model.events.push(event) }
        }
        model.scope.end += model.events.iter().map(|event| event.parameters.len()).max().unwrap_or_default();
        Ok(model)
    }

    fn add_contexts(&mut self, contexts: &[(&Part, &CheckedContext)]) -> Result<()> {
        for (part, context) in contexts {
            for set in &context.record.carrier_sets {
                self.carriers.push(Declared::new(&set.name, &set.ty, part.origin(&set.name), &mut self.scope));
            }
        }
        for (part, context) in contexts {
            for constant in &context.record.constants {
                let origin = part.origin(&constant.name);
                self.constants.push(Declared::new(&constant.name, &constant.ty, origin, &mut self.scope));
            }
        }
        for (part, context) in contexts {
            for axiom in &context.record.axioms {
                // An axiom about no constant, such as induction, is a fact of arithmetic.
                let derived = axiom.is_theorem || axiom.typed.free_identifiers().is_empty();
                let claim = Claim::new(&axiom.label, &axiom.typed, derived, part.origin(&axiom.label), &self.scope)?;
                self.axioms.push(claim);
                conjuncts(&axiom.typed).into_iter().for_each(|conjunct| self.add_definitions(conjunct));
            }
        }
        Ok(())
    }

    fn add_definitions(&mut self, axiom: &Predicate) {
        let mut define = |name: &Expression, value: Result<Expr, String>| {
            if let ExpressionKind::FreeIdentifier(name) = name.kind() {
                self.definitions.extend(self.scope.slot(name).zip(value.ok()));
            }
        };
        match axiom.kind() {
            PredicateKind::Relational { op: RelationalOp::Equal, left, right } => {
                define(left, Compiler::new(&self.scope).expression(right));
                define(right, Compiler::new(&self.scope).expression(left));
            }
            PredicateKind::Multiple(sets) if !sets.is_empty() => {
                define(&sets[0], Compiler::new(&self.scope).union(&sets[1..]))
            }
            _ => {}
        }
    }

    /// Invariants over variables that a refinement has dropped are checked as one: some values of
    /// those variables satisfy them all.
    fn add_invariants(&mut self, machines: &[(&Part, &CheckedMachine)]) -> Result<()> {
        let (mut dropped, mut gluing, mut labels, mut last) =
            (Vec::<(&str, &Type)>::new(), Vec::new(), Vec::new(), None);
        for (part, machine) in machines {
            for invariant in &machine.record.invariants {
                let (label, origin) = (&invariant.label, part.origin(&invariant.label));
                let lost = invariant.typed.free_identifiers().iter().filter(|name| self.scope.slot(name).is_none());
                let lost: Vec<_> = lost.filter_map(|name| Some((name.as_str(), machine.env().get(name)?))).collect();
                if lost.is_empty() {
                    self.invariants.push(Claim::new(
                        label,
                        &invariant.typed,
                        invariant.is_theorem,
                        origin,
                        &self.scope,
                    )?);
                } else {
                    dropped.extend(lost);
                    gluing.push(&invariant.typed);
                    labels.push(label.as_str());
                    last = Some(origin);
                }
            }
        }
        if let Some(origin) = last {
            dropped.sort_by_key(|(name, _)| *name);
            dropped.dedup();
            let pred = Compiler::new(&self.scope).for_some(&dropped, &gluing).map_err(|cause| origin.error(cause))?;
            self.invariants.push(Claim::compiled(&labels.join(", "), &gluing, pred, true, origin, &self.scope));
        }
        Ok(())
    }

    /// Has the axioms, invariants and guards that `pattern` names taken as true.
    pub(crate) fn skip(&mut self, pattern: &Pattern) -> Result<()> {
        let global = self.axioms.iter_mut().chain(&mut self.invariants).map(|claim| (claim.label.clone(), claim));
        let guards = self.events.iter_mut().flat_map(|Event { name, guards, .. }| {
            guards.iter_mut().map(move |guard| (format!("{name}/{}", guard.claim.label), &mut guard.claim))
        });
        mark(pattern, "axiom, invariant or guard", global.chain(guards).map(|(name, claim)| (name, &mut claim.skipped)))
    }

    /// Leaves the guards that `pattern` names out of the coverage.
    pub(crate) fn mark_single_valued(&mut self, pattern: &Pattern) -> Result<()> {
        let guards = self.events.iter_mut().flat_map(|Event { name, guards, .. }| {
            guards.iter_mut().map(move |guard| (format!("{name}/{}", guard.claim.label), &mut guard.single_valued))
        });
        mark(pattern, "guard", guards)
    }

    /// The formulas that are taken as true, each with its event if it is a guard.
    pub(crate) fn skipped(&self) -> impl Iterator<Item = (Option<&Event>, &Claim)> {
        let guards =
            self.events.iter().flat_map(|event| event.guards.iter().map(move |guard| (Some(event), &guard.claim)));
        self.axioms
            .iter()
            .chain(&self.invariants)
            .map(|claim| (None, claim))
            .chain(guards)
            .filter(|(_, claim)| claim.skipped)
    }
}

/// Sets the flags whose name, or whose name's last part, matches.
fn mark<'a>(pattern: &Pattern, kind: &str, flags: impl Iterator<Item = (String, &'a mut bool)>) -> Result<()> {
    let (mut others, mut matched) = (Vec::new(), false);
    for (name, flag) in flags {
        if pattern.matches(&name, name.rsplit('/').next().unwrap_or_default()) {
            (*flag, matched) = (true, true);
        }
        others.push(name);
    }
    if matched { Ok(()) } else { Err(pattern.unmatched(kind, others.iter().map(String::as_str))) }
}

fn choose_machine<'a>(project: &'a Project, wanted: Option<&str>) -> Result<&'a str> {
    let is_machine = |part: &&Part| matches!(part.component, Component::Machine(_));
    let names: Vec<&str> = project.parts.iter().filter(is_machine).map(Part::name).collect();
    if let Some(wanted) = wanted {
        let found = names.iter().find(|name| **name == wanted).copied();
        return found.ok_or_else(|| project.origin.error(unknown("machine", wanted, names.iter().copied())));
    }
    let depth = |name: &&str| project.with_needs(name).into_iter().filter(is_machine).count();
    let deepest = names.iter().map(depth).max();
    match names.iter().copied().filter(|name| Some(depth(name)) == deepest).collect::<Vec<_>>()[..] {
        [] => Err(project.origin.error("it has contexts only, and no machine to run")),
        [only] => Ok(only),
        ref tied => {
            Err(project.origin.error(format!("{} are equally refined; pick one with --machine", tied.join(", "))))
        }
    }
}

fn check(project: &Project, parts: &[&Part]) -> Result<ScModel> {
    let component = |part: &&Part| {
        ProjectComponent::from_parsed(rossi::component_filename(&part.component), part.component.clone(), None)
    };
    let (result, checked) =
        rossi_build::check_with_model(&rossi_build::Project::new("model", parts.iter().map(component).collect()));
    let errors = result.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let located = errors.map(|error| {
        let path = error.origin.split_once('.').map_or("", |(_, path)| path);
        let origin = project.part(error.component()).map_or_else(|| project.origin.clone(), |part| part.origin(path));
        // An identifier without a type is most often the echo of a faulty formula.
        (error.message.starts_with("could not infer"), origin.error(format!("{}: {}", error.origin, error.message)))
    });
    located.min_by_key(|(echo, _)| *echo).map_or(Ok(checked), |(_, error)| Err(error))
}

fn declarations(project: &Project) -> FxHashMap<String, String> {
    let names = |part: &Part| -> Vec<String> {
        match &part.component {
            Component::Context(context) => {
                context.sets.iter().chain(&context.constants).map(|n| n.name.clone()).collect()
            }
            Component::Machine(machine) => {
                let parameters = machine.events.iter().flat_map(|event| &event.parameters);
                let identifiers = machine.variables.iter().chain(parameters).map(|named| named.name.clone());
                identifiers.chain(machine.events.iter().map(|event| event.name.clone())).collect()
            }
        }
    };
    project.parts.iter().flat_map(|part| names(part).into_iter().map(|name| (name, part.name().to_owned()))).collect()
}
