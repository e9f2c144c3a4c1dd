//! From an operation's parameters to the model's decision.

use super::Oracle;
use super::actions::Observed;
use crate::error::Result;
use crate::eventb::Halt;
use crate::eventb::event::{Event, Guard};
use crate::eventb::maths::Fault;
use crate::eventb::model::Declared;
use crate::eventb::outcome::{Evidence, Kind, Truth};
use crate::eventb::spelling::{alike, differs, unknown};
use crate::eventb::trace::Operation;

impl<'a> Oracle<'a> {
    /// Sets the event's parameters, and gives what the operation says of the state after it.
    pub(super) fn read_values(&mut self, event: &Event, operation: &Operation) -> Result<Observed> {
        event.parameters.iter().for_each(|parameter| self.world.env.set(parameter.slot, None));
        let mut observed = self.read_state(&operation.state)?;
        for (name, json) in operation.parameters.iter().filter(|(_, json)| !json.is_null()) {
            // A column that is called as a variable is, is no parameter misspelt.
            let is_free = || operation.tabular && !self.model.variables.iter().any(|variable| variable.name == *name);
            let parameter = named(&event.parameters, name, is_free)
                .filter(|found| found.name == *name || !operation.parameters.contains_key(&found.name));
            let variable = || named(&self.model.variables, name.trim_end_matches(['\'', '′']), || false);
            let Some(declared) = parameter.or_else(variable) else {
                if operation.tabular && !self.passed_over.contains(name) {
                    self.passed_over.insert(name.clone());
                    self.note_misspelt_variable(name);
                }
                // A table has columns for other events; a refinement may have dropped a parameter.
                if operation.tabular || self.model.declared_in.get(name).is_some_and(|owner| *owner != self.model.name)
                {
                    continue;
                }
                let names = event.parameters.iter().map(|parameter| parameter.name.as_str());
                return Err(self.at.error(unknown(&format!("parameter of {}", event.name), name, names)));
            };
            let value =
                self.world.decode(json, &declared.ty).map_err(|cause| self.at.error(format!("'{name}': {cause}")))?;
            if parameter.is_some() {
                self.world.env.set(declared.slot, value)
            } else {
                observed.push((declared.slot, value))
            }
        }
        Ok(observed)
    }

    /// A column is passed over without a word, unless it looks like the value of a variable.
    fn note_misspelt_variable(&mut self, column: &str) {
        let name = column.trim_end_matches(['\'', '′']);
        if let Some(variable) = self.model.variables.iter().find(|variable| alike(&variable.name, name)) {
            let text = format!("the column {}, and is not compared with it", differs(name, &variable.name));
            self.warn_of_spelling(text);
        }
    }

    /// Compares the guards with the system's decision. True if the actions are to be performed.
    pub(super) fn judge(&mut self, number: usize, allowed: bool) -> Result<bool, Halt> {
        let event = &self.model.events[number];
        let unrun = self.evaluate_guards(number)?;
        let refused = self.truths.contains(&Truth::False);
        let erroneous =
            !refused && event.parameters.iter().any(|parameter| self.world.env.get(parameter.slot).is_none());
        if !erroneous {
            self.coverage.record(number, &self.truths, &mut self.world.env);
        }
        if refused {
            self.outcome.inapplicable += 1;
            if allowed {
                self.mismatch(Kind::WrongGrant, Some(event), |oracle| oracle.guards_that_are(Truth::False, event));
            }
        } else if erroneous {
            self.outcome.erroneous += 1;
            self.mismatch(Kind::MissingParameter, Some(event), |oracle| oracle.guards_that_are(Truth::Unknown, event));
        } else if let Some((guard, cause)) = unrun {
            // The system's word is taken, so that what follows is still checked.
            self.give_up(&guard.claim, Some(event), &cause);
            return Ok(allowed);
        } else {
            self.outcome.applicable += 1;
            if !allowed {
                self.mismatch(Kind::WrongDenial, Some(event), |oracle| oracle.guards_that_are(Truth::True, event));
            }
            if !self.options.skip_invariants {
                let theorems = event.guards.iter().map(|guard| &guard.claim).filter(|claim| claim.derived);
                self.check(theorems, None, Kind::FalseTheorem, Some(event))?;
            }
            return Ok(allowed && self.outcome.ended_at.is_none());
        }
        if allowed && !event.actions.is_empty() {
            self.outcome.ended_at = Some(self.at.line);
        }
        Ok(false)
    }

    /// Fills `truths`, and gives the first guard that cannot be run. Coverage needs every guard, but
    /// each has to be well-defined only if those before it are true.
    fn evaluate_guards(&mut self, number: usize) -> Result<Option<(&'a Guard, String)>, Halt> {
        let event = &self.model.events[number];
        self.truths.clear();
        let mut unrun = None;
        for (position, guard) in event.guards.iter().enumerate() {
            let claim = &guard.claim;
            if claim.derived || claim.skipped {
                self.truths.push(Truth::Assumed);
                continue;
            }
            let env = &mut self.world.env;
            let truth = if guard.is_costly {
                self.recent[number][position].decide(claim, env)
            } else {
                env.decide(&claim.pred)
            };
            let truth = match truth.map_err(|fault| *fault) {
                Ok(true) => Truth::True,
                Ok(false) => Truth::False,
                Err(Fault::IllDefined(_)) if self.truths.contains(&Truth::False) => Truth::Undefined,
                Err(Fault::IllDefined(_)) if self.truths.contains(&Truth::Unknown) => Truth::Unknown,
                Err(Fault::Missing) => Truth::Unknown,
                Err(Fault::Unrunnable(cause)) => {
                    unrun.get_or_insert((guard, cause));
                    Truth::Unknown
                }
                Err(fault) => return Err(self.halt(&format!("{}/{}", event.name, claim.label), &claim.origin, fault)),
            };
            self.truths.push(truth);
        }
        Ok(unrun)
    }

    fn guards_that_are(&mut self, wanted: Truth, event: &Event) -> Vec<Evidence> {
        let chosen = event.guards.iter().zip(&self.truths).filter(|(_, truth)| **truth == wanted);
        chosen.map(|(guard, _)| guard.claim.evidence(&mut self.world.env)).collect()
    }
}

/// The one called `name`. A table's heading may differ in spelling, if that leaves no doubt.
fn named<'a>(declared: &'a [Declared], name: &str, loosely: impl Fn() -> bool) -> Option<&'a Declared> {
    declared.iter().find(|one| one.name == name).or_else(|| {
        let mut near = declared.iter().filter(|one| alike(&one.name, name) && loosely());
        near.next().filter(|_| near.next().is_none())
    })
}
