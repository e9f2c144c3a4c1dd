//! What a translation takes for granted where its files are silent.
//!
//! An access is *stated* by the files or the policy, *assumed* by a rule, or *unknown*: code that
//! nobody can see might make it. A compiled net holds the stated and the assumed ones. Beside it lies
//! a list of the assumed and the unknown ones, so that an audit can take any of them out of the net,
//! or put them in, without translating again.

use super::{ActivityId, ColourId, TransitionId};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Basis {
    /// It is in the compiled net.
    Assumed,
    /// It is not; only a strict check adds it.
    Unknown,
}

/// What is said of an element. It also tells which table of the policy has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Claim {
    /// `[reads]`
    Reads,
    /// `[writes]`
    Writes,
    /// `[decisions]`
    Decides,
    /// What only `[[deny]]` can answer, as words that follow the element's name, such as "runs again".
    /// The datum's name follows them, if there is one.
    Other(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Premise {
    pub(crate) basis: Basis,
    /// A stable word for scripts, in kebab case.
    pub(crate) code: &'static str,
    /// The element that a policy would name: the gateway, not its flows.
    pub(crate) element: ActivityId,
    pub(crate) claim: Claim,
    /// What the files leave open, as a clause, such as "it has no drawn input".
    pub(crate) why: &'static str,
}

impl Premise {
    /// The code of an unknown read that the files state, but `[reads]` or `[decisions]` removes.
    pub(crate) const CORRECTED: &'static str = "corrected-read";
}

/// How a transition uses a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Use {
    Read,
    Write,
    Guard,
}

/// What a premise means in the net.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// Every mode of the transition uses each of these data. Each datum is a question of its own.
    Uses(TransitionId, Use, Arc<[ColourId]>),
    /// Other places and transitions, which the translation makes when it is asked to.
    Reshapes,
}

/// Clones of a net share the list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Premises(Arc<Vec<(Premise, Effect)>>);

impl Premises {
    /// Says that `transition` uses `data` only by `premise`. An assumed use must be in the net, and must not
    /// be stated too; an unknown one may repeat what is there. Steps may share one `Arc` of all that is in scope.
    pub(crate) fn record(
        &mut self,
        premise: Premise,
        transition: TransitionId,
        how: Use,
        data: impl Into<Arc<[ColourId]>>,
    ) {
        let data = data.into();
        if !data.is_empty() {
            Arc::make_mut(&mut self.0).push((premise, Effect::Uses(transition, how, data)));
        }
    }

    /// Lists an unknown that needs another net, whether or not this is that net.
    /// [`crate::formats::Corrections::supposes`] tells which one to make.
    pub(crate) fn record_reshaping(&mut self, premise: Premise) {
        Arc::make_mut(&mut self.0).push((premise, Effect::Reshapes));
    }

    pub(crate) fn all(&self) -> &[(Premise, Effect)] {
        &self.0
    }
}
