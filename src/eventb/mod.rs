//! Did a system grant and deny exactly as its Event-B model says? After Karnov, Kornykhin and
//! Petrenko (2025); see `papers/karnov-kornykhin-petrenko.md`.
//!
//! A [`project`] is read and checked, and one machine of it is compiled to a [`model`]. A [`trace`]
//! is read record by record, perhaps through a mediator, and the [`oracle`] judges each operation
//! while [`coverage`] counts what it exercised. Only the model's state is kept between steps.

mod chains;
mod claim;
mod constants;
pub(crate) mod convert;
pub(crate) mod coverage;
mod decode;
mod elements;
mod event;
mod files;
mod formulas;
mod maths;
pub(crate) mod model;
pub(crate) mod oracle;
pub(crate) mod outcome;
pub(crate) mod project;
mod rodin;
mod spelling;
pub(crate) mod trace;

use crate::budget::Stop;
use crate::error::Error;

/// Why a replay ends before its trace does.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The model or the trace is bad.
    Bad(Error),
    Undecided(Stop),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        error.stop.clone().map_or(Self::Bad(error), Self::Undecided)
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Undecided(stop)
    }
}
