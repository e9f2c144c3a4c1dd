//! What can be claimed not to happen, and the locations of the monitor that watches for it.
//!
//! The names under which the evidence files its invariants are the `Display` forms here.

use crate::criteria::Leak;
use crate::net::{ActivityId, CellId, ColourId, ModeId, Net, PlaceId, State};
use std::fmt::{Display, Formatter, Result};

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
    /// The runs from the state at the end of the evidence's stranding with this number.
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
    /// It starts at a firing that a decision robbed; if there is one, for good of this observer.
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
        client: Option<usize>,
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

impl Display for Claim {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Data => write!(f, "data"),
            Self::Secret(source) => write!(f, "secret {}", source.0),
            Self::Decision { source, colour, .. } => write!(f, "decision {} on {}", source.0, colour.0),
            Self::Without(source) => write!(f, "without {}", source.0),
            Self::After(number, _) => write!(f, "after stranding {number}"),
            Self::OtherRobber { source, observer, place, victim } => {
                write!(f, "robber of {} at {} but {} and {}", victim.0, place.0, source.0, observer.0)
            }
        }
    }
}

impl Display for Stage {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Direct => write!(f, "direct"),
            Self::Robbed(place, victim) => write!(f, "{} robbed at {}", victim.0, place.0),
            Self::Displaced(None) => write!(f, "displaced"),
            Self::Displaced(Some(observer)) => write!(f, "{} stranded", observer.0),
        }
    }
}

impl Display for Tie {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Threshold { cell, need } => write!(f, "threshold {need} at {}", cell.0),
            Self::Counting { cell, mode, .. } => write!(f, "counting {} at {}", mode.0, cell.0),
            Self::Any { cell, client: None } => write!(f, "tie at {}", cell.0),
            Self::Any { cell, client: Some(client) } => write!(f, "tie at {} within {client}", cell.0),
            Self::Writing(colour) => write!(f, "writing {}", colour.0),
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match *self {
            Self::Reachable => write!(f, "reachable"),
            Self::Start => write!(f, "start"),
            Self::Link(stage, mode) => write!(f, "{stage}: link {}", mode.0),
            Self::Wrote(stage, colour) => write!(f, "{stage}: wrote {}", colour.0),
            Self::Enabling(stage, tie) => write!(f, "{stage}: {tie}"),
            Self::Robbing { robber, tie, strands: None } => write!(f, "{} robs: {tie}", robber.0),
            Self::Robbing { robber, tie, strands: Some(l) } => write!(f, "{} strands {}: {tie}", robber.0, l.0),
            Self::Goal(_) => write!(f, "goal"),
        }
    }
}
