//! Security levels, and the role that they give a transition.

use super::{ModeId, Net, Transition};
use serde::{Deserialize, Serialize};

/// A colour's label or a subject's clearance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Level {
    Low,
    High,
}

/// A transition's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Label {
    Low,
    High,
    Downgrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Downgrader,
    Secret,
    Observer,
    Relay,
}

/// Whether firings label the data that they write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Classification {
    /// A firing labels the unlabelled data that it writes
    #[default]
    Dynamic,
    /// Labels never change; this misses secrets copied into unlabelled data
    Static,
}

impl Net {
    /// The outermost subjects with this clearance.
    pub(crate) fn cleared(&self, level: Level) -> impl Iterator<Item = &super::Element> {
        let has = move |subject: &super::Subject| subject.clearance == Some(level);
        let outermost = self
            .subjects
            .iter()
            .filter(move |own| has(own) && own.parent.is_none_or(|pool| !has(&self.subjects[pool])));
        outermost.map(|subject| &subject.element)
    }

    /// `None` is neutral.
    pub(crate) fn clearance(&self, transition: &Transition) -> Option<Level> {
        transition.subject.and_then(|s| self.subjects[s].clearance)
    }

    pub(crate) fn clearance_of(&self, mode: ModeId) -> Option<Level> {
        self.clearance(self.transition_of(mode))
    }

    pub(crate) fn role(&self, mode: ModeId) -> Role {
        match (self.transition_of(mode).label, self.clearance_of(mode)) {
            (Some(Label::Downgrade), _) => Role::Downgrader,
            (Some(Label::High), _) => Role::Secret,
            (_, Some(Level::Low)) => Role::Observer,
            _ => Role::Relay,
        }
    }
}
