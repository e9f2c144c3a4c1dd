//! An earlier certificate, whose violations are known and so do not fail a check.

use super::{Rule, requirement_of};
use crate::error::Result;
use crate::formats::source::Source;
use crate::net::InputFile;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The reason for which a known violation counts as waived.
pub(crate) const UNCHANGED: &str = "unchanged since the baseline";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    New,
    Unchanged,
}

/// What identifies a violation, whichever of its requirement's labellings has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) criterion: Rule,
    pub(crate) source: String,
    pub(crate) target: String,
    pub(crate) via: Option<String>,
    pub(crate) requirement: String,
}

impl Key {
    /// From a [`super::Breach::key`] in the part with this name.
    pub(crate) fn new((criterion, source, target, via): (Rule, &str, &str, Option<&str>), part: &str) -> Self {
        let [source, target, requirement] = [source, target, requirement_of(part)].map(str::to_owned);
        Self { criterion, source, target, via: via.map(str::to_owned), requirement }
    }
}

/// A field is `None` where the certificate lacks it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Known {
    #[serde(flatten)]
    key: Key,
    pub(crate) rests_on: Option<Vec<IgnoredAny>>,
    pub(crate) secrets: Option<BTreeSet<String>>,
    pub(crate) messages: Option<BTreeSet<String>>,
}

#[derive(Deserialize)]
struct Stored {
    format: u32,
    violations: Vec<Known>,
    #[serde(default)]
    downgraders: Vec<String>,
    #[serde(default)]
    releases: Vec<StoredRelease>,
    #[serde(default)]
    notes: Vec<StoredNote>,
}

#[derive(Deserialize)]
struct StoredRelease {
    at: Vec<String>,
}

#[derive(Deserialize)]
struct StoredNote {
    kind: String,
    text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    pub(crate) file: InputFile,
    pub(crate) violations: BTreeMap<Key, Known>,
    /// The ids of the downgraders and of the activities that release.
    pub(crate) trusted: BTreeSet<String>,
    /// The texts of its notes on what was assumed.
    pub(crate) assumptions: BTreeSet<String>,
}

impl Baseline {
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let stored: Stored = serde_json::from_str(&source.text()?).map_err(|error| {
            let cause = format!("this is no certificate ({error}); `ifcert check --format json` writes one");
            source.origin(error.line() as u32).error(cause)
        })?;
        if stored.format != 1 {
            return Err(source
                .origin(0)
                .error(format!("it has format {}, and this ifcert reads format 1", stored.format)));
        }
        let keyed = |known: Known| {
            (Key { requirement: requirement_of(&known.key.requirement).to_owned(), ..known.key.clone() }, known)
        };
        let assumed = stored.notes.into_iter().filter(|note| note.kind == "assumption");
        Ok(Self {
            file: source.input_file(),
            violations: stored.violations.into_iter().map(keyed).collect(),
            trusted: stored.releases.into_iter().flat_map(|release| release.at).chain(stored.downgraders).collect(),
            assumptions: assumed.map(|note| note.text).collect(),
        })
    }

    /// Whether it tells of each violation all that can make it new.
    pub(crate) fn is_detailed(&self) -> bool {
        self.violations
            .values()
            .all(|known| known.rests_on.is_some() && known.secrets.is_some() && known.messages.is_some())
    }
}
