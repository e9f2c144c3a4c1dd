//! The accesses that no file states, each with the reason for which it is assumed or cannot be ruled out.

use super::model::DatumId;
use crate::net::premises::{Basis, Claim, Premise, Use};
use crate::net::{ActivityId, Id};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    /// An abstract process hides it.
    Opaque,
    /// An extension activity or operation.
    Extension,
    /// A variable's name stands in a string, a comment, a script or an extension.
    Mention,
    /// An activity that can fail decides on all that it reads.
    Failure,
    /// Which operation a partner calls is its decision.
    PartnerChoice,
    /// What a partner says comes from what it was sent.
    Answer,
    /// An expression calls a function of the engine's or the user's own.
    ForeignFunction,
    /// An extension element on a structured activity names the variable.
    Attachment,
    Correlation,
    /// A partner may stay silent.
    Silence,
    /// The file states it, and the policy removes it.
    Corrected,
}

#[derive(Clone)]
pub(super) struct Guess {
    pub(super) reason: Reason,
    pub(super) how: Use,
    pub(super) data: Vec<DatumId>,
}

impl Guess {
    /// `None` without data.
    pub(super) fn new(reason: Reason, how: Use, data: impl IntoIterator<Item = DatumId>) -> Option<Self> {
        let mut data: Vec<_> = data.into_iter().collect();
        data.sort_unstable();
        data.dedup();
        (!data.is_empty()).then_some(Self { reason, how, data })
    }

    pub(super) fn premise(&self, element: usize) -> Premise {
        use Basis::{Assumed, Unknown};
        let (claim, assumed) = match self.how {
            Use::Read => (Claim::Reads, "assumed-read"),
            Use::Write => (Claim::Writes, "assumed-write"),
            Use::Guard => (Claim::Decides, "assumed-guard"),
        };
        let (basis, code, why) = match self.reason {
            Reason::Opaque => (Assumed, assumed, "the abstract process does not say"),
            Reason::Extension => (Assumed, "extension-data", "what an extension does is not known"),
            Reason::Mention => (Assumed, assumed, "the name occurs in its code"),
            Reason::Failure => (Assumed, assumed, "it can fail on anything that it reads or receives"),
            Reason::PartnerChoice => (Assumed, assumed, "the partner chooses what to call"),
            Reason::Answer => (Assumed, "assumed-answer", "what it says may come from what it was sent"),
            Reason::ForeignFunction => (Unknown, "unseen-code", "it calls a function that is not given"),
            Reason::Attachment => (Unknown, "unseen-code", "an extension on it names the variable"),
            Reason::Correlation => (Unknown, "correlation-key", "a message must match a key that is taken from it"),
            Reason::Silence => (Unknown, "pool-may-not-send", "the partner chooses whether to send at all"),
            Reason::Corrected => (Unknown, Premise::CORRECTED, "the file states it, and the policy removes it"),
        };
        Premise { basis, code, element: ActivityId::new(element), claim, why }
    }
}

/// The data of those `guesses` that are in every net, and are used in this way.
pub(super) fn assumed(guesses: &[Guess], how: Use) -> impl Iterator<Item = DatumId> {
    let fits = move |guess: &&Guess| guess.how == how && guess.premise(0).basis == Basis::Assumed;
    guesses.iter().filter(fits).flat_map(|guess| guess.data.iter().copied())
}
