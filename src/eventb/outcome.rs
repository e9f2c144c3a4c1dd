//! What the replay of one trace found.

use crate::budget::Stop;
use crate::error::Origin;
use crate::net::Note;

/// Names with their values in Event-B's notation.
pub(crate) type Shown = Vec<(String, String)>;

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// The operations that were judged.
    pub(crate) steps: u64,
    pub(crate) applicable: u64,
    pub(crate) inapplicable: u64,
    pub(crate) erroneous: u64,
    /// The first few.
    pub(crate) mismatches: Vec<Mismatch>,
    pub(crate) mismatch_count: u64,
    /// The line past which the model's state is no longer the system's, so that the replay ended.
    pub(crate) ended_at: Option<u32>,
    /// The first thing that stayed undecided.
    pub(crate) stop: Option<Stop>,
    pub(crate) snapshots: Vec<Snapshot>,
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// The system allowed an inapplicable step.
    WrongGrant,
    /// The system denied an applicable step.
    WrongDenial,
    /// No guard is false, but the trace lacks a parameter: the step is erroneous.
    MissingParameter,
    /// The trace gives a variable a value that the actions do not.
    WrongState,
    FalseAxiom,
    FalseInvariant,
    /// A theorem among the guards is false although the guards are true.
    FalseTheorem,
}

#[derive(Debug)]
pub(crate) struct Mismatch {
    pub(crate) kind: Kind,
    pub(crate) at: Origin,
    /// None for the constants and the first state.
    pub(crate) event: Option<String>,
    pub(crate) parameters: Shown,
    pub(crate) missing: Vec<String>,
    /// The false formulas or, for a wrong denial, the guards, which are all true.
    pub(crate) formulas: Vec<Evidence>,
}

#[derive(Debug)]
pub(crate) struct Evidence {
    pub(crate) label: String,
    pub(crate) formula: String,
    pub(crate) origin: Origin,
    pub(crate) values: Shown,
    /// Values of the bound variables for which a `∀` fails.
    pub(crate) counterexample: Shown,
}

/// What a guard came to in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Truth {
    True,
    False,
    /// It has no value because a guard before it is false.
    Undefined,
    /// It lacks a parameter, or cannot be run.
    Unknown,
    /// It is taken as true: a theorem, or a guard that the user skips.
    Assumed,
}

/// The state around a line.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub(crate) line: u32,
    pub(crate) event: Option<String>,
    pub(crate) parameters: Shown,
    /// Each guard's label, text and truth.
    pub(crate) guards: Vec<(String, String, Truth)>,
    pub(crate) before: Shown,
    pub(crate) after: Shown,
}
