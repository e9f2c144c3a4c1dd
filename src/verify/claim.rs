//! What can be claimed not to happen, and the locations of the monitor that watches for it.
//!
//! The evidence files its invariants under the keys made here.

use super::names::Numbering;
use crate::criteria::Leak;
use crate::net::{ActivityId, CellId, ColourId, ModeId, Net, PlaceId, State};

/// A family of runs. A claim says that none of them reaches certain [`Goal`]s.
#[derive(Clone, Debug)]
pub(crate) enum Claim {
    /// Any run, up to a firing that breaks a data criterion.
    Data,
    /// Chains and robbings from this secret.
    Secret(ActivityId),
    /// Chains and robbings from a decision on a High colour. The robbings after which one of
    /// `spared` can never fire are watched apart.
    Decision { source: ActivityId, colour: ColourId, spared: Vec<ActivityId> },
    /// The runs of the net without this activity.
    Without(ActivityId),
    /// The runs after the evidence's *stranding* with this number: a robbing after which, so the evidence says, the
    /// observer can never fire.
    After(usize, State),
    /// Robbings of `victim` at `place`, by neither of the two, in states reachable without `source`.
    OtherRobber { source: ActivityId, observer: ActivityId, place: PlaceId, victim: ModeId },
}

impl Claim {
    /// Where its runs begin.
    pub(crate) fn root(&self) -> Location {
        match self {
            Self::Data | Self::Secret(_) | Self::Decision { .. } => Location::Reachable,
            _ => Location::Start,
        }
    }

    /// The states that [`Location::Start`] holds at first.
    pub(crate) fn starts(&self, net: &Net) -> Vec<State> {
        match self {
            Self::After(_, state) => vec![state.clone()],
            _ => (0..net.initial.len()).map(|index| net.initial_state(index)).collect(),
        }
    }

    /// Whether `mode` may fire in [`Location::Start`].
    pub(super) fn admits(&self, net: &Net, mode: ModeId) -> bool {
        !matches!(*self, Self::Without(source) | Self::OtherRobber { source, .. } if net.activity_of(mode) == source)
    }
}

/// How a chain came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stage {
    /// It starts at the source.
    Direct,
    /// It starts at a firing of this mode, robbed at this place.
    Robbed(PlaceId, ModeId),
    /// It starts at a firing that a decision robbed. If an observer is given, that robbing leaves it unable to fire.
    Displaced(Option<ActivityId>),
}

/// A pending tie. The run goes on from the state X; Y is the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Tie {
    /// Y had fewer than `need` tokens in `cell`, and nothing has filled it since.
    Threshold {
        cell: CellId,
        need: u32,
    },
    /// Y is X plus `sign` times the effect of `mode`.
    Counting {
        cell: CellId,
        mode: ModeId,
        sign: i64,
    },
    /// Either of the two, at a cell whose tokens are not followed; at a pool, within one client.
    Any {
        cell: CellId,
        client: Option<ModeId>,
    },
    Writing(ColourId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Goal {
    Breaks(Leak),
    /// A chain ends with this observer's firing.
    Seen(Stage, ActivityId),
    Fires(ActivityId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    Reachable,
    /// Reachable from the claim's own start, by the modes that it admits.
    Start,
    /// The mode is about to fire, as the source or as a relay of a chain.
    Link(Stage, ModeId),
    /// A link has just written and given the colour.
    Wrote(Stage, ColourId),
    Enabling(Stage, Tie),
    /// `robber` could have fired, perhaps leaving the observer `strands` no way to fire.
    Robbing {
        robber: ModeId,
        tie: Tie,
        strands: Option<ActivityId>,
    },
    Goal(Goal),
}

impl Location {
    pub(crate) fn tie(self) -> Option<Tie> {
        match self {
            Self::Enabling(_, tie) | Self::Robbing { tie, .. } => Some(tie),
            _ => None,
        }
    }
}

impl Tie {
    pub(crate) fn cell(self) -> Option<CellId> {
        match self {
            Self::Threshold { cell, .. } | Self::Counting { cell, .. } | Self::Any { cell, .. } => Some(cell),
            Self::Writing(_) => None,
        }
    }
}

impl Claim {
    pub(crate) fn key(&self, n: &Numbering) -> String {
        match *self {
            Self::Data => "data".to_owned(),
            Self::Secret(source) => format!("secret {}", n.number(source)),
            Self::Decision { source, colour, .. } => format!("decision {} on {}", n.number(source), n.number(colour)),
            Self::Without(source) => format!("without {}", n.number(source)),
            Self::After(number, _) => format!("after stranding {number}"),
            Self::OtherRobber { source, observer, place, victim } => {
                let (source, observer) = (n.number(source), n.number(observer));
                format!("robber of {} at {} but {source} and {observer}", n.number(victim), n.number(place))
            }
        }
    }
}

impl Stage {
    fn key(self, n: &Numbering) -> String {
        match self {
            Self::Direct => "direct".to_owned(),
            Self::Robbed(place, victim) => format!("{} robbed at {}", n.number(victim), n.number(place)),
            Self::Displaced(None) => "displaced".to_owned(),
            Self::Displaced(Some(observer)) => format!("{} stranded", n.number(observer)),
        }
    }
}

impl Tie {
    fn key(self, n: &Numbering) -> String {
        match self {
            Self::Threshold { cell, need } => format!("threshold {need} at {}", n.number(cell)),
            Self::Counting { cell, mode, .. } => format!("counting {} at {}", n.number(mode), n.number(cell)),
            Self::Any { cell, client: None } => format!("tie at {}", n.number(cell)),
            Self::Any { cell, client: Some(client) } => {
                format!("tie at {} within {}", n.number(cell), n.number(client))
            }
            Self::Writing(colour) => format!("writing {}", n.number(colour)),
        }
    }
}

impl Location {
    pub(crate) fn key(self, n: &Numbering) -> String {
        match self {
            Self::Reachable => "reachable".to_owned(),
            Self::Start => "start".to_owned(),
            Self::Link(stage, mode) => format!("{}: link {}", stage.key(n), n.number(mode)),
            Self::Wrote(stage, colour) => format!("{}: wrote {}", stage.key(n), n.number(colour)),
            Self::Enabling(stage, tie) => format!("{}: {}", stage.key(n), tie.key(n)),
            Self::Robbing { robber, tie, strands: None } => format!("{} robs: {}", n.number(robber), tie.key(n)),
            Self::Robbing { robber, tie, strands: Some(observer) } => {
                format!("{} strands {}: {}", n.number(robber), n.number(observer), tie.key(n))
            }
            Self::Goal(_) => "goal".to_owned(),
        }
    }
}
