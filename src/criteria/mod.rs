//! The words of the nine criteria, shared by both engines, the reports and the certificate
//! checker. Nothing here searches.

pub(crate) mod lemmas;
mod outcome;
pub(crate) mod replay;

pub(crate) use outcome::{Outcome, Proofs, Statistics};

use crate::net::{ActivityId, Classification, ColourId, Element, ModeId, Net, PlaceId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "cli", value(rename_all = "verbatim"))]
pub(crate) enum Criterion {
    NoRead,
    NoWriteHigh,
    NoWriteNeutral,
    StrongCausal,
    StrongUsage,
    StrongCond,
    WeakCausal,
    WeakUsage,
    WeakCond,
}

impl Criterion {
    pub(crate) const ALL: [Self; 9] = [
        Self::NoRead,
        Self::NoWriteHigh,
        Self::NoWriteNeutral,
        Self::StrongCausal,
        Self::StrongUsage,
        Self::StrongCond,
        Self::WeakCausal,
        Self::WeakUsage,
        Self::WeakCond,
    ];

    /// A weak criterion's strong one; any other criterion itself.
    pub(crate) fn strong(self) -> Self {
        match self {
            Self::WeakCausal => Self::StrongCausal,
            Self::WeakUsage => Self::StrongUsage,
            Self::WeakCond => Self::StrongCond,
            other => other,
        }
    }
}

impl std::fmt::Display for Criterion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Grade {
    Inevitable,
    Deferrable,
    Possible,
    Permanent,
    Temporary,
}

/// A violation's source, target or via.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Node {
    Activity(ActivityId),
    Colour(ColourId),
    Place(PlaceId),
}

impl Node {
    pub(crate) fn element(self, net: &Net) -> &Element {
        match self {
            Self::Activity(id) => &net.activities[id].element,
            Self::Colour(id) => &net.colours[id].element,
            Self::Place(id) => &net.places[id].element,
        }
    }
}

/// What identifies a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Leak {
    pub(crate) criterion: Criterion,
    pub(crate) source: Node,
    pub(crate) target: Node,
    pub(crate) via: Option<Node>,
}

impl Leak {
    /// The same leak under its strong criterion.
    pub(crate) fn strong(self) -> Self {
        Self { criterion: self.criterion.strong(), ..self }
    }

    /// The secret or the decision that a covert leak starts from.
    pub(crate) fn origin(&self) -> Option<ActivityId> {
        let activity = |node| if let Some(Node::Activity(id)) = node { Some(id) } else { None };
        activity(Some(self.source)).or(activity(self.via))
    }
}

/// A run that shows a violation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Witness {
    /// The index of the initial marking that it starts in.
    pub(crate) initial: usize,
    /// It ends with the firing that breaks a data criterion, with the observer's, or with the robbing.
    pub(crate) run: Vec<ModeId>,
    /// The positions in `run` of the chain: the source's firing first, the last step last.
    pub(crate) chain: Vec<usize>,
    /// For a robbing, the whole run that ends with the observer's firing instead. It starts with
    /// all of `run` but its last step.
    pub(crate) alternative: Option<Vec<ModeId>>,
    /// The positions in `alternative` of the second chain: the robbed firing first.
    pub(crate) alternative_chain: Vec<usize>,
}

impl Witness {
    /// The mode that is robbed, if it ends in a robbing.
    pub(crate) fn victim(&self) -> Option<ModeId> {
        self.alternative.as_ref()?.get(*self.alternative_chain.first()?).copied()
    }

    /// The steps of both runs.
    pub(crate) fn modes_mut(&mut self) -> impl Iterator<Item = &mut ModeId> {
        self.run.iter_mut().chain(self.alternative.iter_mut().flatten())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub(crate) leak: Leak,
    /// `None` if it was not asked for, or a limit was met before it was known.
    pub(crate) grade: Option<Grade>,
    pub(crate) witness: Witness,
}

/// What an engine is asked.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) classification: Classification,
}

impl Question {
    pub(crate) fn all(classification: Classification) -> Self {
        Self { criteria: Criterion::ALL.to_vec(), classification }
    }

    pub(crate) fn asks(&self, criterion: Criterion) -> bool {
        self.criteria.contains(&criterion)
    }

    /// Whether `strong` or its weak criterion is asked.
    pub(crate) fn needs(&self, strong: Criterion) -> bool {
        self.criteria.iter().any(|c| c.strong() == strong)
    }
}
