//! The three answers that a question can have.

use crate::budget::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Holds,
    Violated,
    Unknown,
}

impl Verdict {
    /// The one place where a verdict is made, so that a cut-off search can never pass.
    pub(crate) fn of(violated: bool, stop: Option<&Stop>) -> Self {
        match (violated, stop) {
            (true, _) => Self::Violated,
            (false, Some(_)) => Self::Unknown,
            (false, None) => Self::Holds,
        }
    }

    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Holds => 0,
            Self::Violated => 1,
            Self::Unknown => 3,
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Unknown => "unknown",
        }
    }
}
