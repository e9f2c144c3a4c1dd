//! Event-B's mathematics, evaluated.
//!
//! A type-checked formula is compiled ([`compile`]) to a small tree ([`formula`]) in which every
//! quantifier has a [`plan`] for finding its variables' values. A set is a sorted list ([`listed`])
//! or, where that would be large or endless, a [`rule`]. An evaluation gives the exact value or a
//! [`Fault`]: nothing is truncated, and nothing undefined is taken for false.

mod compile;
mod eval;
mod formula;
mod glance;
mod integers;
mod landmarks;
#[cfg(test)]
mod laws;
mod listed;
mod patches;
mod plan;
mod relations;
mod rule;
mod search;
mod sets;
mod subsets;
mod value;

pub(super) use compile::{Compiler, Scope};
pub(super) use eval::Env;
pub(super) use formula::{Expr, Pred, Slot};
pub(super) use rule::Rule;
pub(super) use value::Value;

use crate::budget::Stop;

/// The most elements that a set given by a rule is ever listed with.
const LISTED: usize = 1 << 20;
/// The most values that the quantifiers of one formula may try.
const TRIES: u64 = 100_000_000;

/// Why a formula has no value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fault {
    /// It has none in Event-B either: the model is wrong.
    IllDefined(String),
    /// It has one, which cannot be computed.
    Unrunnable(String),
    /// It reads an identifier that has no value.
    Missing,
    Stopped(Stop),
}

pub(super) type Evaluated<T> = Result<T, Box<Fault>>;

fn ill_defined<T>(cause: String) -> Evaluated<T> {
    Err(Box::new(Fault::IllDefined(cause)))
}

fn unrunnable<T>(cause: String) -> Evaluated<T> {
    Err(Box::new(Fault::Unrunnable(cause)))
}

/// `None` for what cannot be run, so that another way can be tried.
fn attempt<T>(result: Evaluated<T>) -> Evaluated<Option<T>> {
    match result {
        Err(fault) if matches!(*fault, Fault::Unrunnable(_)) => Ok(None),
        other => other.map(Some),
    }
}
