//! The observation function of section 2: the verdict on each estimate, and the leak Ω of section 4.
//!
//! An estimate here ends at the last event seen, as in the paper. It is made when it is first asked for.

use super::machine::Machine;
use super::plant::Plant;
use super::secret::{Kind, Language};
use super::{Secret, View};
use crate::budget::{Budget, Stop};
use crate::net::Net;
use crate::policy::secrets::Notion;
use crate::symbolic::Set;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// What an observer knows of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Knowledge {
    /// It holds.
    Yes,
    /// It does not hold, but inevitably will.
    Inev,
    /// One of those two.
    #[serde(rename = "Inev_Yes")]
    InevYes,
    /// It does not hold, and may or may not come to.
    No,
    /// It can never hold.
    Never,
    #[serde(rename = "?")]
    Unsure,
}

impl Knowledge {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Yes => "Yes",
            Self::Inev => "Inev",
            Self::InevYes => "Inev_Yes",
            Self::No => "No",
            Self::Never => "Never",
            Self::Unsure => "?",
        }
    }

    pub(crate) fn is_alarm(self) -> bool {
        matches!(self, Self::Yes | Self::Inev | Self::InevYes)
    }
}

/// Follows an observation, event by event.
pub(crate) trait Follower {
    type State: Copy;

    fn start(&self) -> Self::State;

    /// `None` if the model does not allow `event` there.
    fn next(&mut self, state: Self::State, event: usize) -> Result<Option<Self::State>, Stop>;

    fn knowledge(&mut self, state: Self::State) -> Result<Knowledge, Stop>;
}

pub(crate) struct Observer {
    plant: Plant,
    /// An estimate gets the first verdict whose states contain it (equation 1).
    regions: [(Knowledge, Set); 5],
    moves: FxHashMap<(Set, usize), Set>,
    verdicts: FxHashMap<Set, Knowledge>,
}

impl Observer {
    pub(crate) fn new(net: &Net, property: &Secret, view: &View, budget: &Budget) -> Result<Self, Stop> {
        let mut plant = Plant::new(net, property, view, budget)?;
        let Plant { kernel, side } = &mut plant;
        let inevitable = side.inevitable(kernel)?;
        let possible = kernel.coreach(side.secret, side.all, side.reachable)?;
        let regions = [
            (Knowledge::Yes, side.secret),
            (Knowledge::Inev, kernel.minus(inevitable, side.secret)?),
            (Knowledge::InevYes, inevitable),
            (Knowledge::No, kernel.minus(possible, inevitable)?),
            (Knowledge::Never, kernel.minus(side.reachable, possible)?),
        ];
        Ok(Self { plant, regions, moves: FxHashMap::default(), verdicts: FxHashMap::default() })
    }

    /// Every estimate, with those that answer alike made one.
    pub(super) fn machine(&mut self, budget: &Budget) -> Result<Machine<Knowledge>, Stop> {
        budget.phase("listing the estimates");
        let (events, start) = (self.plant.side.events.len(), self.plant.side.initial);
        let expand = |&estimate: &Set| Ok((self.judge(estimate)?, self.plant.successors(estimate)?));
        Machine::unfold(events, start, expand)?.minimised(budget)
    }

    fn judge(&mut self, estimate: Set) -> Result<Knowledge, Stop> {
        for (knowledge, region) in self.regions {
            if self.plant.kernel.minus(estimate, region)?.is_empty() {
                return Ok(knowledge);
            }
        }
        Ok(Knowledge::Unsure)
    }
}

impl Follower for Observer {
    type State = Set;

    fn start(&self) -> Set {
        self.plant.side.initial
    }

    fn next(&mut self, estimate: Set, event: usize) -> Result<Option<Set>, Stop> {
        let next = match self.moves.get(&(estimate, event)) {
            Some(&known) => known,
            None => {
                let closed = self.plant.closure(estimate)?;
                let next = self.plant.after(closed, event)?;
                *self.moves.entry((estimate, event)).or_insert(next)
            }
        };
        Ok(Some(next).filter(|next| !next.is_empty()))
    }

    fn knowledge(&mut self, estimate: Set) -> Result<Knowledge, Stop> {
        if let Some(&known) = self.verdicts.get(&estimate) {
            return Ok(known);
        }
        let knowledge = self.judge(estimate)?;
        Ok(*self.verdicts.entry(estimate).or_insert(knowledge))
    }
}

/// A state of the attacker's observer, as far as the leak depends on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Attack {
    Open(Set),
    Won,
    Lost,
}

pub(crate) fn leak_claim(secret: &Secret, attacker: &View, notion: Notion) -> String {
    let that = match notion {
        Notion::TwoSided => "whether",
        Notion::Inevitable => "that, now or inevitably later,",
        _ => "that",
    };
    format!("{} has learnt {that} {}", attacker.who, secret.claim)
}

/// Ω (equation 3): the runs during which `attacker` has been sure of `secret`, under a `notion`
/// that speaks of the present.
pub(crate) fn leak(
    net: &Net,
    secret: &Secret,
    attacker: &View,
    notion: Notion,
    budget: &Budget,
) -> Result<Secret, Stop> {
    let mut plant = Plant::new(net, secret, attacker, budget)?;
    budget.phase("listing the attacker's estimates");
    let guilty = plant.guilty_sets(notion)?;
    let any_guilty = guilty.iter().try_fold(Set::EMPTY, |all, &set| plant.kernel.union(all, set))?;
    let at_risk = plant.kernel.coreach(any_guilty, plant.side.all, plant.side.reachable)?;
    let classify = |plant: &mut Plant, estimate: Set| {
        if plant.kernel.intersect(estimate, at_risk)?.is_empty() {
            return Ok(Attack::Lost);
        }
        let closed = plant.closure(estimate)?;
        let judged = if notion == Notion::CurrentState { closed } else { estimate };
        for &set in &guilty {
            if plant.kernel.minus(judged, set)?.is_empty() {
                return Ok(Attack::Won);
            }
        }
        Ok(Attack::Open(closed))
    };
    let (events, initial) = (attacker.events.len(), plant.side.initial);
    let start = classify(&mut plant, initial)?;
    let expand = |&attack: &Attack| {
        let after = |event| match attack {
            Attack::Open(closed) => plant.after(closed, event).and_then(|next| classify(&mut plant, next)).map(Some),
            settled => Ok(Some(settled)),
        };
        Ok((attack == Attack::Won, (0..events).map(after).collect::<Result<_, Stop>>()?))
    };
    let machine = Machine::unfold(events, start, expand)?.minimised(budget)?;
    let claim = leak_claim(secret, attacker, notion);
    Ok(Secret { claim, kind: Kind::Language(Language { letter_of: attacker.event_of.clone(), machine }) })
}
