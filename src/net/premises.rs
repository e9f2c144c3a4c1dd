//! What a translation takes for granted where its files are silent.
//!
//! An access is *stated* by the files or the policy, *assumed* by a rule, or *unknown*: code that
//! nobody can see might make it. A compiled net holds the stated and the assumed ones. Beside it lies
//! a list of the assumed and the unknown ones, so that an audit can take any of them out of the net,
//! or put them in, without translating again.

use super::{ActivityId, ColourId, Net, TransitionId};
use std::collections::BTreeMap;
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

    /// Whether it is something that no file shows, as opposed to what is assumed or what a policy corrects.
    pub(crate) fn is_unseen(&self) -> bool {
        self.basis == Basis::Unknown && !self.code.starts_with("corrected-")
    }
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

/// One thing that may or may not be so, such as that a task reads a datum.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) premise: Premise,
    /// `None` if it needs another net.
    pub(crate) datum: Option<ColourId>,
    pub(crate) uses: Vec<(TransitionId, Use)>,
}

impl Net {
    /// Sorted by element. An unknown use that the net has anyway is left out.
    pub(crate) fn facts(&self, basis: Basis) -> Vec<Fact> {
        let mut facts: BTreeMap<_, Fact> = BTreeMap::new();
        for &(premise, ref effect) in self.premises.all().iter().filter(|(premise, _)| premise.basis == basis) {
            // Several rules may assume one thing; it is denied once.
            let code = if basis == Basis::Unknown { premise.code } else { "" };
            let mut add = |datum, used: Option<(TransitionId, Use)>| {
                let new = || Fact { premise, datum, uses: Vec::new() };
                facts.entry((premise.element, premise.claim, code, datum)).or_insert_with(new).uses.extend(used);
            };
            match *effect {
                Effect::Reshapes => add(None, None),
                Effect::Uses(transition, how, ref data) => {
                    let open = data.iter().filter(|&&c| basis == Basis::Assumed || !self.has_use(transition, how, c));
                    open.for_each(|&datum| add(Some(datum), Some((transition, how))));
                }
            }
        }
        facts.into_values().collect()
    }

    fn has_use(&self, transition: TransitionId, how: Use, datum: ColourId) -> bool {
        let transition = &self.transitions[transition];
        let mut modes = transition.modes.iter().map(|&mode| &self.modes[mode]);
        match how {
            Use::Read => modes.all(|mode| mode.reads.contains(&datum)),
            Use::Write => modes.all(|mode| mode.writes.contains(&datum)),
            Use::Guard => transition.guard.contains(&datum),
        }
    }

    /// Puts the uses of `fact` into the net, or takes them out. Arcs stay as they are, so a datum that a
    /// mode never had still needs its token.
    pub(crate) fn suppose(&mut self, fact: &Fact, holds: bool) {
        let Some(datum) = fact.datum else { return };
        let set = |list: &mut Vec<ColourId>| match (list.binary_search(&datum), holds) {
            (Err(at), true) => list.insert(at, datum),
            (Ok(at), false) => _ = list.remove(at),
            _ => {}
        };
        for &(id, how) in &fact.uses {
            let transition = &mut self.transitions[id];
            match how {
                Use::Read => transition.modes.iter().for_each(|&mode| set(&mut self.modes[mode].reads)),
                Use::Write => transition.modes.iter().for_each(|&mode| set(&mut self.modes[mode].writes)),
                Use::Guard => set(&mut transition.guard),
            }
        }
    }
}
