//! One model's result as a line of JSON, which is also all that resuming and merging know of it.

use crate::report::{Verdict, harmless};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Line {
    pub(super) format: u32,
    pub(super) path: String,
    pub(super) command: String,
    #[serde(flatten)]
    pub(super) answer: Answer,
    pub(super) policy: Option<String>,
    /// The model's own HTML report.
    pub(super) report: Option<String>,
    pub(super) seconds: f64,
    /// Of everything that the answer depends on.
    pub(super) fingerprint: String,
    #[serde(flatten)]
    pub(super) seat: Seat,
}

/// What a model's process said, under the names that it used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) summary: Option<String>,
    pub(super) states: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) violation_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_tokens_in_place: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) properties: Option<Value>,
}

/// Where a model stands in the whole batch, so that a merge can tell what is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Seat {
    /// Among the sorted models, from 0.
    pub(super) position: usize,
    pub(super) models: usize,
    pub(super) shards: usize,
    /// A digest of all models' file names and of the question.
    pub(super) batch: String,
}

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Error,
    Violated,
    Unknown,
    Holds,
}

impl Outcome {
    pub(super) const ALL: [Self; 4] = [Self::Error, Self::Violated, Self::Unknown, Self::Holds];

    fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Error => None,
            Self::Violated => Some(Verdict::Violated),
            Self::Unknown => Some(Verdict::Unknown),
            Self::Holds => Some(Verdict::Holds),
        }
    }

    pub(super) fn word(self) -> &'static str {
        self.verdict().map_or("error", Verdict::word)
    }

    pub(super) fn exit_code(self) -> u8 {
        self.verdict().map_or(2, Verdict::exit_code)
    }
}

impl Answer {
    pub(super) fn failed(cause: impl Into<String>) -> Self {
        Self { error: Some(cause.into()), ..Self::default() }
    }
}

impl Line {
    pub(super) fn outcome(&self) -> Outcome {
        Outcome::ALL.into_iter().find(|outcome| outcome.verdict() == self.answer.verdict).unwrap_or(Outcome::Error)
    }

    /// The result in a few words.
    pub(super) fn remark(&self) -> &str {
        let Answer { error, reason, summary, .. } = &self.answer;
        let reason = reason.as_ref().filter(|_| self.outcome() == Outcome::Unknown);
        error.as_ref().or(reason).or(summary.as_ref()).map_or("", String::as_str)
    }

    pub(super) fn for_people(&self) -> String {
        // An error names its file already.
        let names_itself = self.outcome() == Outcome::Error && self.remark().starts_with(&self.path);
        let text = if names_itself { self.remark().to_owned() } else { format!("{}: {}", self.path, self.remark()) };
        format!("{:8}  {}", self.outcome().word(), harmless(&text))
    }
}
