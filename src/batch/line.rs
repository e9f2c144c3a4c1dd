//! One model's result as a line of JSON, which is also all that resuming and merging know of it.

use crate::verdict::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) format: u32,
    pub(crate) path: String,
    pub(crate) command: String,
    #[serde(flatten)]
    pub(crate) answer: Answer,
    pub(crate) policy: Option<String>,
    /// The model's own HTML report.
    pub(crate) report: Option<String>,
    pub(crate) seconds: f64,
    /// Of everything that the answer depends on.
    pub(crate) fingerprint: String,
    #[serde(flatten)]
    pub(crate) seat: Seat,
}

/// What a model's process said, under the names that it used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
    pub(crate) reason: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) states: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) violation_count: Option<usize>,
    /// Beside a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) new_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fixed_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) max_tokens_in_place: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) properties: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) formulas: Option<Value>,
}

/// Where a model stands in the whole batch, so that a merge can tell what is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    /// Among the sorted models, from 0.
    pub(crate) position: usize,
    pub(crate) models: usize,
    pub(crate) shards: usize,
    /// A digest of all models' file names and of the question.
    pub(crate) batch: String,
}

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Error,
    Violated,
    Unknown,
    Holds,
}

impl Outcome {
    pub(crate) const ALL: [Self; 4] = [Self::Error, Self::Violated, Self::Unknown, Self::Holds];

    fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Error => None,
            Self::Violated => Some(Verdict::Violated),
            Self::Unknown => Some(Verdict::Unknown),
            Self::Holds => Some(Verdict::Holds),
        }
    }

    pub(crate) fn word(self) -> &'static str {
        self.verdict().map_or("error", Verdict::word)
    }

    pub(crate) fn exit_code(self) -> u8 {
        self.verdict().map_or(2, Verdict::exit_code)
    }
}

impl Answer {
    pub(crate) fn failed(cause: impl Into<String>) -> Self {
        Self { error: Some(cause.into()), ..Self::default() }
    }
}

impl Line {
    pub(crate) fn outcome(&self) -> Outcome {
        Outcome::ALL.into_iter().find(|outcome| outcome.verdict() == self.answer.verdict).unwrap_or(Outcome::Error)
    }

    /// The result in a few words.
    pub(crate) fn remark(&self) -> &str {
        let Answer { error, reason, summary, .. } = &self.answer;
        let reason = reason.as_ref().filter(|_| self.outcome() == Outcome::Unknown);
        error.as_ref().or(reason).or(summary.as_ref()).map_or("", String::as_str)
    }
}
