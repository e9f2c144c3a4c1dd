//! Changing the state. A non-deterministic action takes its value from the trace, which must be one
//! that the action offers; it needs none if it offers just one.

use super::Oracle;
use crate::error::Result;
use crate::eventb::Halt;
use crate::eventb::event::{Action, Effect, Event, INITIALISATION};
use crate::eventb::maths::{Evaluated, Expr, Fault, Slot, Value};
use crate::eventb::outcome::{Evidence, Kind};
use crate::eventb::spelling::unknown;
use crate::eventb::trace::{Operation, Record, Start};
use crate::net::{Note, NoteKind};

/// Values of variables.
pub(super) type Observed = Vec<(Slot, Value)>;

fn value_of(observed: &Observed, slot: Slot) -> Option<&Value> {
    observed.iter().find(|(own, _)| *own == slot).map(|(_, value)| value)
}

impl Oracle<'_> {
    pub(super) fn read_state(&mut self, state: &Record) -> Result<Observed> {
        let (model, mut observed) = (self.model, Observed::new());
        for (name, json) in state.iter().filter(|(_, json)| !json.is_null()) {
            match model.variables.iter().find(|variable| variable.name == *name) {
                Some(variable) => {
                    let value = self.world.decode(json, &variable.ty);
                    observed.push((variable.slot, value.map_err(|cause| self.at.error(format!("'{name}': {cause}")))?));
                }
                // A variable of another machine of the project.
                None if model.declared_in.contains_key(name) && model.scope.slot(name).is_none() => {}
                None => {
                    let names = model.variables.iter().map(|variable| variable.name.as_str());
                    return Err(self.at.error(unknown("variable", name, names)));
                }
            }
        }
        Ok(observed)
    }

    /// The first state: what the trace gives, and for the rest what INITIALISATION makes.
    pub(super) fn initialise(&mut self, start: &Start, operation: Option<Operation>) -> Result<(), Halt> {
        let (model, given) = (self.model, self.read_state(&start.state)?);
        let rest: Vec<_> =
            model.variables.iter().filter(|variable| value_of(&given, variable.slot).is_none()).collect();
        if let Some(first) = rest.first() {
            let no_value =
                || self.at.error(format!("the variable '{}' has no value; give it under \"state\"", first.name));
            let event = model.initialisation.as_ref().ok_or_else(no_value)?;
            if !given.is_empty() {
                let names: Vec<&str> = rest.iter().map(|variable| variable.name.as_str()).collect();
                let text = format!("the state lacks {}; {INITIALISATION} gives the value", names.join(", "));
                self.outcome.notes.push(Note {
                    kind: NoteKind::Assumption,
                    code: "partial-state",
                    text,
                    origin: self.at.clone(),
                });
            }
            let mut observed = given.clone();
            if let Some(operation) = &operation {
                observed.extend(self.read_values(event, operation)?);
            }
            let needed = |action: &&Action| action.targets.iter().any(|slot| value_of(&given, *slot).is_none());
            for (slot, value) in self.effects(event, event.actions.iter().filter(needed), &observed)? {
                self.world.env.set(slot, value);
            }
        }
        given.into_iter().for_each(|(slot, value)| self.world.env.set(slot, value));
        match (operation, &model.initialisation) {
            (Some(operation), _) if !operation.allowed => {
                Err(self.at.error(format!("{INITIALISATION} cannot be denied")).into())
            }
            (Some(operation), Some(event)) if self.outcome.ended_at.is_none() => {
                let observed = self.read_values(event, &operation)?;
                self.compare_state(event, &observed)
            }
            _ => Ok(()),
        }
    }

    /// Performs the event's actions, and gives the variables that changed.
    pub(super) fn perform(&mut self, event: &Event, observed: &Observed) -> Result<Vec<Slot>, Halt> {
        let mut changed = Vec::new();
        for (slot, value) in self.effects(event, &event.actions, observed)? {
            if !self.options.skip_invariants && self.world.env.get(slot) != Some(&value) {
                changed.push(slot);
            }
            self.world.env.set(slot, value);
        }
        self.compare_state(event, observed)?;
        Ok(changed)
    }

    /// The new values, all computed in the old state. A choice that is not offered ends the replay.
    fn effects<'e>(
        &mut self,
        event: &Event,
        actions: impl IntoIterator<Item = &'e Action>,
        observed: &Observed,
    ) -> Result<Observed, Halt> {
        let mut effects = Observed::new();
        for action in actions {
            let done = match &action.effect {
                Effect::Assign(values) => action.targets.iter().zip(values).try_fold(true, |_, (slot, value)| {
                    effects.push((*slot, self.world.env.compute(value)?));
                    Ok(true)
                }),
                Effect::Choose(set) => {
                    self.choose(action, set, observed).map(|chosen| chosen.map(|c| effects.extend(c)).is_some())
                }
            };
            if !done.map_err(|fault| self.halt(&format!("{}/{}", event.name, action.label), &action.origin, *fault))? {
                self.wrong_state(event, &action.targets, observed);
                return Ok(Observed::new());
            }
        }
        Ok(effects)
    }

    /// None if the action does not offer the observed values.
    fn choose(&mut self, action: &Action, set: &Expr, observed: &Observed) -> Evaluated<Option<Observed>> {
        let given: Vec<Option<&Value>> = action.targets.iter().map(|slot| value_of(observed, *slot)).collect();
        let with_slots = |values: Vec<Value>| action.targets.iter().copied().zip(values).collect();
        if let Some(values) = given.iter().map(|value| value.cloned()).collect::<Option<Vec<_>>>() {
            let tuple = values[1..]
                .iter()
                .try_fold(values[0].clone(), |a, b| Evaluated::Ok(Value::pair(a.canonical()?, b.canonical()?)))?;
            return Ok(self.world.env.offers(set, &tuple)?.then(|| with_slots(values)));
        }
        let undetermined = || {
            let name = action
                .targets
                .iter()
                .find(|slot| value_of(observed, **slot).is_none())
                .map_or("", |slot| self.name_of(*slot));
            Fault::Unrunnable(format!("`{}` is non-deterministic, and the trace does not give '{name}'", action.text))
        };
        let undetermined = undetermined();
        let Value::Set(tuples) = self.world.env.compute(set)? else { return Err(undetermined.into()) };
        let agrees = |values: &Vec<Value>| {
            values.iter().zip(&given).all(|(value, given)| given.is_none_or(|given| given == value))
        };
        let mut offered = tuples.iter().map(|tuple| components(tuple, given.len())).filter(agrees);
        match (offered.next(), offered.next()) {
            (None, _) if tuples.is_empty() => {
                Err(Fault::IllDefined(format!("`{}` offers no value", action.text)).into())
            }
            (only, None) => Ok(only.map(with_slots)),
            _ => Err(undetermined.into()),
        }
    }

    /// Ends the replay if the trace shows another state than the model's.
    pub(super) fn compare_state(&mut self, event: &Event, observed: &Observed) -> Result<(), Halt> {
        for (slot, value) in observed {
            let Some(own) = self.world.env.get(*slot).filter(|_| self.outcome.ended_at.is_none()) else { continue };
            if !own.equals(value).map_err(|fault| self.halt(self.name_of(*slot), &event.origin, *fault))? {
                self.wrong_state(event, &[*slot], observed);
            }
        }
        Ok(())
    }

    fn wrong_state(&mut self, event: &Event, slots: &[Slot], observed: &Observed) {
        let mut values = Vec::new();
        for &slot in slots {
            let name = self.name_of(slot);
            values.extend(value_of(observed, slot).map(|value| (format!("{name} in the trace"), value.to_string())));
            values.extend(self.world.env.get(slot).map(|value| (format!("{name} in the model"), value.to_string())));
        }
        let (label, formula, origin) = match event.actions.iter().find(|action| action.targets.contains(&slots[0])) {
            Some(action) => (action.label.clone(), action.text.clone(), action.origin.clone()),
            None => (event.name.clone(), format!("no action changes {}", self.name_of(slots[0])), event.origin.clone()),
        };
        let evidence = Evidence { label, formula, origin, values, counterexample: Vec::new() };
        self.mismatch(Kind::WrongState, Some(event), |_| vec![evidence]);
        self.outcome.ended_at = Some(self.at.line);
    }

    fn name_of(&self, slot: Slot) -> &str {
        self.model.variables.iter().find(|variable| variable.slot == slot).map_or("", |variable| &variable.name)
    }
}

/// The `count` values of `a ↦ b ↦ …`.
fn components(tuple: &Value, count: usize) -> Vec<Value> {
    if count == 1 {
        return vec![tuple.clone()];
    }
    let (front, last) = tuple.halves();
    let mut values = components(front, count - 1);
    values.push(last.clone());
    values
}
