//! Soundness of a process or a net: safeness, option to complete, proper completion and dead activities.
//!
//! A few random runs go first. Whatever they show stays true if the search is then cut short, and
//! if they show that all fails that can, no search is needed. A landscape then gets the
//! [`bounds`], and the reachable states decide the rest.

mod bounds;
mod goals;
mod sets;
#[cfg(test)]
mod tests;
mod walks;

use crate::budget::{Budget, Stop};
use crate::net::{ActivityId, Arcs, ModeId, Net, PlaceId};
use crate::tuning;
use bounds::Bounds;
use goals::Goals;
use num_bigint::BigUint;

/// A marking is final if, for one of these, each cell holds exactly so many tokens.
pub(crate) fn final_markings(net: &Net) -> Vec<goals::Exactly> {
    Goals::of(net).finals
}

/// A run to a state that breaks a property.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) fault: Fault,
    /// The index of the initial marking that it starts in.
    pub(crate) initial: usize,
    pub(crate) run: Vec<ModeId>,
    /// The places that hold the offending tokens at its end.
    pub(crate) places: Vec<PlaceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// A place of control holds two tokens.
    Unsafe,
    /// Nothing can fire, and the marking is not final.
    Deadlock,
    /// Something may still fire, but no final marking can be reached.
    Livelock,
    /// An end or a sink is reached twice.
    EndsTwice,
    /// The one sink is marked, and so is something else.
    Leftovers,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Answer<T> {
    #[default]
    Undecided,
    Holds,
    Fails(T),
}

impl<T> Answer<T> {
    pub(crate) fn decided(&self) -> Option<bool> {
        match self {
            Self::Undecided => None,
            Self::Holds => Some(true),
            Self::Fails(_) => Some(false),
        }
    }

    pub(crate) fn failure(&self) -> Option<&T> {
        if let Self::Fails(failure) = self { Some(failure) } else { None }
    }
}

impl Answer<Failure> {
    /// Keeps the shorter run.
    fn offer(&mut self, failure: Failure) {
        if self.failure().is_none_or(|known| failure.run.len() < known.run.len()) {
            *self = Self::Fails(failure);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Soundness {
    pub(crate) safeness: Answer<Failure>,
    pub(crate) option_to_complete: Answer<Failure>,
    pub(crate) proper_completion: Answer<Failure>,
    pub(crate) no_dead_activities: Answer<Vec<ActivityId>>,
    /// The queues in which a message can be left when all is done.
    pub(crate) unread: Vec<PlaceId>,
    /// `None` if not all were needed, or not all were found.
    pub(crate) states: Option<BigUint>,
    /// Why a property stayed undecided.
    pub(crate) stop: Option<Stop>,
}

impl Soundness {
    /// The three properties that make the verdict.
    pub(crate) fn verdicts(&self) -> [Option<bool>; 3] {
        [self.option_to_complete.decided(), self.proper_completion.decided(), self.no_dead_activities.decided()]
    }

    fn leaves_unread(&mut self, queues: impl Iterator<Item = PlaceId>) {
        self.unread.extend(queues);
        self.unread.sort_unstable();
        self.unread.dedup();
    }

    fn is_decided(&self) -> bool {
        self.safeness.decided().is_some() && self.verdicts().iter().all(Option::is_some)
    }
}

/// The work allowed to a search that cannot change the verdict.
fn short_effort(net: &Net) -> u64 {
    300_000 + 200 * net.modes.len() as u64
}

/// Unless `exhaustive`, a net that is known to be unsafe and unsound gets only a short search for its other properties.
pub(crate) fn check(net: &Net, exhaustive: bool, budget: &Budget) -> Soundness {
    let net = &*net.tightened();
    let goals = Goals::of(net);
    let mut result = Soundness::default();
    let searched = walks::sample(&goals, budget, &mut result).and_then(|()| {
        if let Some(arcs) = (net.process && !result.is_decided()).then(|| Arcs::of(net)).flatten() {
            let mut bounds = Bounds::new(&goals, &arcs, budget);
            if bounds.has_many_parties() {
                bounds.decide(&mut result)?;
            }
            if result.is_decided() && net.modes.len() <= tuning::MOST_COUNTED_MODES {
                // The states would add their number and all unread messages, which is worth a short try.
                sets::decide(&goals, Some(short_effort(net)), budget, &mut result).ok();
            }
        }
        let dead = goals.dead(&net.fireable());
        let settled = result.is_decided();
        // The graph may miss some dead activities, so this answer stands only if the search gives none.
        if !dead.is_empty() && result.no_dead_activities.decided().is_none() {
            result.no_dead_activities = Answer::Fails(dead);
        }
        if settled {
            return Ok(());
        }
        // Tokens that pile up make the states many, and here those could no longer change the verdict.
        let lost = result.verdicts().contains(&Some(false)) && result.safeness.decided() == Some(false);
        let effort = (lost && !exhaustive).then(|| short_effort(net));
        sets::decide(&goals, effort, budget, &mut result).map_err(|stop| match stop {
            Stop::Limit(_) if effort.is_some() => {
                Stop::Limit("the verdict was known, so the search was kept short (--exhaustive)".into())
            }
            other => other,
        })
    });
    result.stop = searched.err().filter(|_| !result.is_decided());
    if let (Answer::Holds, Some(&(activity, why))) = (&result.option_to_complete, net.slack.hidden_waits.first()) {
        let name = net.activities[activity].element.described();
        result.option_to_complete = Answer::Undecided;
        result.stop = Some(Stop::Limit(format!("the translation can hide a deadlock: '{name}' {why}")));
    }
    result
}
