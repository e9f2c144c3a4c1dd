//! Values for the carrier sets and constants: from the trace, or else from the axioms.
//!
//! What an axiom defines (`c = E`, `partition(S, …)`) need not be given. A constant of a carrier
//! set that is neither given nor defined is the element of its own name. The axioms are checked
//! afterwards, so none of this can make a wrong value pass.

use super::decode::World;
use super::maths::Value;
use super::model::Declared;
use super::spelling::{alike, differs, unknown};
use super::trace::Record;
use crate::error::{Origin, Result};
use rossi::formula::Type;
use serde_json::Value as Json;

/// The most elements of a carrier set that is given by its size.
const LARGEST_SIZE: u64 = 1_000_000;

impl World<'_> {
    pub(super) fn set_constants(&mut self, given: &Record, at: &Origin) -> Result<()> {
        let model = self.model;
        let known = || model.carriers.iter().chain(&model.constants).map(|declared| declared.name.as_str());
        if let Some(name) = given.keys().find(|name| !model.declared_in.contains_key(*name)) {
            return Err(at.error(unknown("constant or carrier set", name, known())));
        }
        if let Some(variable) = model.variables.iter().find(|variable| given.contains_key(&variable.name)) {
            return Err(at.error(format!("'{}' is a variable; give it under \"state\"", variable.name)));
        }
        let spelled = |declared: &Declared| given.get(&declared.name).filter(|json| !json.is_null());
        let wrong = |declared: &Declared, cause: String| at.error(format!("'{}': {cause}", declared.name));
        for set in &model.carriers {
            if let Some(json) = spelled(set) {
                let all = self.decode(&element_names(json, &set.name), &set.ty).map_err(|cause| wrong(set, cause))?;
                self.close(set, all).map_err(|cause| wrong(set, cause))?;
            }
        }
        // A constant that is given a value may well be called as that is: `admin` for "Admin".
        for constant in model.constants.iter().filter(|constant| spelled(constant).is_none()) {
            if let Type::Given(set) = &constant.ty {
                self.carrier(set).watch(&constant.name);
            }
        }
        // Elements come first, since the sets that the axioms enumerate are made of them.
        let defined = |constant: &Declared| model.definitions.iter().any(|(slot, _)| *slot == constant.slot);
        for constant in model.constants.iter().filter(|constant| matches!(constant.ty, Type::Given(_))) {
            match spelled(constant) {
                Some(json) => self.set_spelled(constant, json).map_err(|cause| wrong(constant, cause))?,
                None if !defined(constant) => _ = self.name_after_itself(constant),
                None => {}
            }
        }
        loop {
            self.close_enumerated_sets(at)?;
            let waiting: Vec<&Declared> = model.constants.iter().filter(|c| self.env.get(c.slot).is_none()).collect();
            let Some(first) = waiting.first() else { return Ok(()) };
            let mut failure = None;
            let progress = waiting.iter().any(|constant| match spelled(constant) {
                Some(json) => self.set_spelled(constant, json).map_err(|e| failure = Some(wrong(constant, e))).is_ok(),
                None => self.definition(constant).map(|value| self.env.set(constant.slot, value)).is_some(),
            });
            if !progress && !waiting.iter().any(|constant| self.name_after_itself(constant)) {
                let lacking = waiting.iter().find(|constant| !defined(constant)).unwrap_or(first);
                return Err(failure.unwrap_or_else(|| {
                    let (name, declared) = (&lacking.name, &lacking.origin);
                    at.error(format!("the constant '{name}' ({declared}) has no value; give it under \"constants\""))
                }));
            }
        }
    }

    fn set_spelled(&mut self, constant: &Declared, json: &Json) -> Result<(), String> {
        self.decode(json, &constant.ty).map(|value| self.env.set(constant.slot, value))
    }

    fn name_after_itself(&mut self, constant: &Declared) -> bool {
        let Type::Given(set) = &constant.ty else { return false };
        self.carrier(set).admit(&constant.name).map(|element| self.env.set(constant.slot, element)).is_some()
    }

    /// The value of the first definition that can be evaluated yet.
    fn definition(&mut self, declared: &Declared) -> Option<Value> {
        let own = self.model.definitions.iter().filter(|(slot, _)| *slot == declared.slot);
        own.into_iter().find_map(|(_, expr)| self.env.compute(expr).ok())
    }

    fn close_enumerated_sets(&mut self, at: &Origin) -> Result<()> {
        for set in &self.model.carriers {
            if !self.carriers[set.slot].closed
                && let Some(all @ Value::Set(_)) = self.definition(set)
            {
                self.close(set, all).map_err(|cause| at.error(format!("'{}': {cause}", set.name)))?;
            }
        }
        Ok(())
    }

    fn close(&mut self, set: &Declared, all: Value) -> Result<(), String> {
        let elements = all.list().map_err(|fault| fault.to_string())?;
        if elements.is_empty() {
            return Err("a carrier set is never empty".into());
        }
        self.carriers[set.slot].close(&elements).map_err(|name| {
            let like = elements.iter().map(Value::to_string).find(|known| alike(known, &name));
            let remark = like.map(|known| format!("; {}", differs(&name, &known))).unwrap_or_default();
            format!("'{name}' is not among its elements {all}{remark}")
        })?;
        self.env.set(set.slot, Value::Set(elements));
        Ok(())
    }
}

/// A carrier set's elements as strings: numbers are names too, and a size `n` means `S1` to `Sn`.
fn element_names(json: &Json, set: &str) -> Json {
    let name = |item: &Json| if item.is_number() { item.to_string().into() } else { item.clone() };
    match (json, json.as_u64()) {
        (Json::Array(items), _) => items.iter().map(name).collect(),
        (_, Some(size)) if size <= LARGEST_SIZE => (1..=size).map(|number| format!("{set}{number}")).collect(),
        _ => json.clone(),
    }
}
