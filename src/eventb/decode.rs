//! From a trace's JSON to values. The declared type says how a spelling is meant, so arrays serve
//! for sets and for pairs, objects for functions and relations, and a string may hold a formula.

use super::elements::Carrier;
use super::formulas::Shapes;
use super::maths::{Env, Fault, Rule, Value};
use super::model::Model;
use super::spelling::unknown;
use crate::budget::Budget;
use rossi::formula::Type;
use serde_json::Value as Json;

/// Why a spelling is no value of its type, as a clause.
pub(super) type Decoded<T = Value> = Result<T, String>;

/// The values of a replay: constants, variables, parameters, and the elements that they are made of.
pub(super) struct World<'a> {
    pub(super) model: &'a Model,
    pub(super) env: Env,
    /// In the order of the model's carrier sets.
    pub(super) carriers: Vec<Carrier>,
    pub(super) shapes: Shapes,
    pub(super) budget: Budget,
}

impl<'a> World<'a> {
    pub(super) fn new(model: &'a Model, budget: &Budget) -> Self {
        let mut env = Env::new(model.carriers.len(), budget.clone());
        model.carriers.iter().for_each(|set| env.set(set.slot, Value::rule(Rule::Carrier(set.name.clone()))));
        let carriers = model.carriers.iter().map(|_| Carrier::default()).collect();
        Self { model, env, carriers, shapes: Shapes::default(), budget: budget.clone() }
    }

    pub(super) fn carrier(&mut self, name: &str) -> &mut Carrier {
        let position = self.model.carriers.iter().position(|set| set.name == name);
        &mut self.carriers[position.expect("the type checker knows only declared sets")]
    }

    pub(super) fn decode(&mut self, json: &Json, ty: &Type) -> Decoded {
        match (json, ty) {
            (Json::String(text), _) => self.text(text, ty),
            (Json::Bool(truth), Type::Bool) => Ok(Value::Bool(*truth)),
            (Json::Number(number), Type::Int) => integer(number),
            // A number may name an element, but brings no new one: it is more often a slip.
            (Json::Number(number), Type::Given(set)) => {
                self.carrier(set).get(&number.to_string()).cloned().ok_or_else(|| mismatch(json, ty))
            }
            (Json::Array(items), Type::Pow(of)) => {
                items.iter().map(|item| self.part(item, of)).collect::<Decoded<_>>().map(Value::set)
            }
            (Json::Array(items), Type::Prod(left, right)) => match &items[..] {
                [a, b] => Ok(Value::pair(self.part(a, left)?, self.part(b, right)?)),
                _ if items.len() == width(ty) => self.tuple(items, ty),
                _ => Err(mismatch(json, ty)),
            },
            (Json::Object(entries), Type::Pow(of)) => match &**of {
                Type::Prod(from, to) => self.relation(entries, from, to),
                _ if entries.is_empty() => Ok(Value::set(Vec::new())),
                _ => Err(mismatch(json, ty)),
            },
            (Json::Object(entries), Type::Prod(left, right)) => match Vec::from_iter(entries)[..] {
                [(key, value)] => Ok(Value::pair(canonical(self.text(key, left)?)?, self.part(value, right)?)),
                _ => Err(mismatch(json, ty)),
            },
            _ => Err(mismatch(json, ty)),
        }
    }

    /// A value that stands in a set or a pair.
    fn part(&mut self, json: &Json, ty: &Type) -> Decoded {
        canonical(self.decode(json, ty)?)
    }

    /// `[a, b, c]` for `a ↦ b ↦ c`, however the type groups them.
    fn tuple(&mut self, items: &[Json], ty: &Type) -> Decoded {
        let Type::Prod(left, right) = ty else { return self.part(&items[0], ty) };
        let (first, second) = items.split_at(width(left));
        Ok(Value::pair(self.tuple(first, left)?, self.tuple(second, right)?))
    }

    /// Each key has one value or, failing that, a set of them.
    fn relation(&mut self, entries: &serde_json::Map<String, Json>, from: &Type, to: &Type) -> Decoded {
        let mut pairs = Vec::with_capacity(entries.len());
        for (key, json) in entries {
            let key = canonical(self.text(key, from)?)?;
            match self.part(json, to) {
                Ok(value) => pairs.push(Value::pair(key, value)),
                Err(cause) => {
                    let values = self.decode(json, &Type::pow(to.clone())).ok().and_then(|set| set.list().ok());
                    pairs.extend(values.ok_or(cause)?.iter().map(|value| Value::pair(key.clone(), value.clone())));
                }
            }
        }
        Ok(Value::set(pairs))
    }

    fn text(&mut self, text: &str, ty: &Type) -> Decoded {
        let word = text.trim();
        match ty {
            Type::Given(set) => {
                return self.element(text, set).or_else(|cause| self.formula(word, ty).map_err(|_| cause));
            }
            // A table with empty cells is often saved with all its numbers as reals.
            Type::Int if let Ok(number) = word.strip_suffix(".0").unwrap_or(word).parse() => {
                return Ok(Value::Int(number));
            }
            Type::Bool if word == "1" || word.eq_ignore_ascii_case("true") => return Ok(Value::Bool(true)),
            Type::Bool if word == "0" || word.eq_ignore_ascii_case("false") => return Ok(Value::Bool(false)),
            _ => {}
        }
        // A cell of a table, or an object's key, can hold JSON only as text.
        match word.starts_with(['[', '{']).then(|| serde_json::from_str(word).ok()).flatten() {
            Some(json) => self.decode(&json, ty),
            None => self.formula(word, ty).map_err(|cause| format!("{}: {cause}", mismatch(&text.into(), ty))),
        }
    }

    /// An element by its own name, or by that of a constant.
    pub(super) fn element(&mut self, name: &str, set: &str) -> Decoded {
        if let Some(known) = self.carrier(set).get(name) {
            return Ok(known.clone());
        }
        let names_it = |ty: &Type| matches!(ty, Type::Given(own) if own == set);
        let constant = self.model.constants.iter().find(|constant| constant.name == name && names_it(&constant.ty));
        let value = constant.and_then(|constant| self.env.get(constant.slot).cloned());
        let carrier = self.carrier(set);
        value.or_else(|| carrier.admit(name)).ok_or_else(|| {
            let mut names: Vec<&str> = carrier.names().collect();
            names.sort_unstable();
            unknown(&format!("element of {set}"), name, names.iter().copied())
        })
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::IllDefined(cause) | Self::Unrunnable(cause) => f.write_str(cause),
            Self::Missing => f.write_str("it reads something that has no value"),
            Self::Stopped(stop) => stop.fmt(f),
        }
    }
}

fn canonical(value: Value) -> Decoded {
    if matches!(value, Value::Rule(_)) { value.canonical().map_err(|fault| fault.to_string()) } else { Ok(value) }
}

fn integer(number: &serde_json::Number) -> Decoded {
    /// Past this, a floating-point number may have lost digits.
    const EXACT: f64 = (1u64 << 53) as f64;
    match (number.as_i128(), number.as_f64()) {
        (Some(whole), _) => Ok(i64::try_from(whole).map_or_else(|_| Value::integer(whole.into()), Value::Int)),
        (_, Some(real)) if real.fract() == 0.0 && real.abs() < EXACT => Ok(Value::Int(real as i64)),
        (_, Some(real)) if real.fract() == 0.0 => Err(format!("{number} is too large for JSON; write it in a string")),
        _ => Err(format!("{number} is no integer")),
    }
}

/// How many values a tuple of this type has.
fn width(ty: &Type) -> usize {
    if let Type::Prod(left, right) = ty { width(left) + width(right) } else { 1 }
}

fn mismatch(json: &Json, ty: &Type) -> String {
    const SHOWN: usize = 60;
    let text = json.to_string();
    let cut = if text.chars().count() > SHOWN { "…" } else { "" };
    format!("{}{cut} is no value of type {}", text.chars().take(SHOWN).collect::<String>(), ty.to_rodin_canonical())
}
