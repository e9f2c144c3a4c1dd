//! The policy's `[[secret]]` tables: what must stay unknown, to whom, and who keeps watch.
//! The command line states the same things, so both fill a [`Stated`].

use super::document::{Fields, Item};
use crate::error::{Origin, Result};
use crate::names::{self, Pattern};
use std::path::{Path, PathBuf};

/// A secret as written, with no name resolved yet.
#[derive(Clone, Debug)]
pub(crate) enum Form {
    States(Vec<Pattern>),
    Marking(String, Origin),
    Happened(Vec<Pattern>),
    Language(String, Origin),
    Automaton(PathBuf),
}

/// Someone who sees all that these subjects do, and these activities.
#[derive(Clone, Debug, Default)]
pub(crate) struct Party {
    pub(crate) subjects: Vec<Pattern>,
    pub(crate) activities: Vec<Pattern>,
}

impl Party {
    pub(crate) fn is_empty(&self) -> bool {
        self.subjects.is_empty() && self.activities.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Notion {
    /// Never sure that the secret held at the last event seen (Dubreil et al., Definition 6)
    Trace,
    /// The same, of "the secret holds or inevitably will" (Remark 2)
    Inevitable,
    /// The same, of the secret and of its negation (Remark 2)
    TwoSided,
    /// Never sure that the secret holds now, when silent steps may have followed the last event
    CurrentState,
    /// Never sure that the run started in a secret state
    InitialState,
    /// Never sure that the secret held at most K events ago
    KStep,
    /// Never sure that the secret held at any time
    InfiniteStep,
}

impl Notion {
    const ALL: [Self; 7] = [
        Self::Trace,
        Self::Inevitable,
        Self::TwoSided,
        Self::CurrentState,
        Self::InitialState,
        Self::KStep,
        Self::InfiniteStep,
    ];
}

/// What counts as being sure of the past, for the K-step and infinite-step notions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Strength {
    /// Sure of one step, that the secret held all through it (separate, type 2)
    #[default]
    Weak,
    /// Sure that the secret held at some time, if not when (joint, type 1)
    Strong,
    /// Sure of one step, that the secret held at some time in it
    #[cfg_attr(feature = "cli", value(name = "separate-1"))]
    #[serde(rename = "separate-1")]
    SeparateOne,
    /// Sure that the secret held all through some step, if not which
    #[cfg_attr(feature = "cli", value(name = "joint-2"))]
    #[serde(rename = "joint-2")]
    JointTwo,
}

impl Strength {
    pub(crate) const ALL: [Self; 4] = [Self::Weak, Self::Strong, Self::SeparateOne, Self::JointTwo];
}

/// Whatever is left out has a default, or comes from the command line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stated {
    pub(crate) name: Option<String>,
    pub(crate) origin: Origin,
    pub(crate) form: Option<Form>,
    pub(crate) observer: Party,
    pub(crate) administrator: Party,
    pub(crate) initial: Vec<Pattern>,
    pub(crate) notion: Option<Notion>,
    pub(crate) k: Option<usize>,
    pub(crate) strength: Option<Strength>,
}

const FORMS: [&str; 5] = ["states", "marking", "happened", "language", "automaton"];
const SETTINGS: [&str; 9] =
    ["name", "observer", "observes", "administrator", "administrator-observes", "initial", "notion", "k", "strength"];

pub(super) fn read(tables: &Fields) -> Result<Vec<Stated>> {
    let secrets = tables.list("secret", stated)?;
    for (position, secret) in secrets.iter().enumerate() {
        if let Some(name) = secret.name.as_ref().filter(|_| secrets[..position].iter().any(|s| s.name == secret.name)) {
            return Err(secret.origin.error(format!("two secrets are called '{name}'")));
        }
    }
    Ok(secrets)
}

fn stated(table: &Item) -> Result<Stated> {
    let fields = table.fields(&[&FORMS[..], &SETTINGS].concat())?;
    let forms: Vec<_> = FORMS.iter().filter_map(|&key| Some((key, fields.get(key)?))).collect();
    let [(key, item)] = forms[..] else {
        return Err(table.origin.error(format!("a secret has exactly one of: {}", FORMS.join(", "))));
    };
    let names = |item: &Item| match item.patterns()? {
        patterns if patterns.is_empty() => Err(item.origin.error(format!("'{}' is empty", item.key))),
        patterns => Ok(patterns),
    };
    let optional_names = |key| fields.optional(key, names).map(Option::unwrap_or_default);
    let form = match key {
        "states" => Form::States(names(item)?),
        "happened" => Form::Happened(names(item)?),
        "marking" => Form::Marking(item.text()?.to_owned(), item.origin.clone()),
        "language" => Form::Language(item.text()?.to_owned(), item.origin.clone()),
        _ => Form::Automaton(Path::new(&*item.origin.file).with_file_name("").join(item.text()?)),
    };
    Ok(Stated {
        name: fields.optional("name", |name| Ok(name.pattern()?.text))?,
        origin: table.origin.clone(),
        form: Some(form),
        observer: Party { subjects: optional_names("observer")?, activities: optional_names("observes")? },
        administrator: Party {
            subjects: optional_names("administrator")?,
            activities: optional_names("administrator-observes")?,
        },
        initial: optional_names("initial")?,
        notion: fields.optional("notion", |item| choice(item, Notion::ALL))?,
        k: fields.optional("k", Item::number)?,
        strength: fields.optional("strength", |item| choice(item, Strength::ALL))?,
    })
}

/// One of the words that the command line has for a `T`.
fn choice<T: serde::Serialize + Copy, const N: usize>(item: &Item, all: [T; N]) -> Result<T> {
    let words = all.map(names::word);
    item.choice(item.key, &words.iter().map(String::as_str).zip(all).collect::<Vec<_>>())
}
