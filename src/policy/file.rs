//! The policy file as written: its tables, checked for form but not yet against a model.

use super::denial::Denial;
use super::document::{Document, Fields, Item};
use super::levels::{DOWNGRADE, Levels, NEUTRAL, Rank};
use super::release;
use super::requirement::{Requirement, Terms};
use super::waiver::{Breach, Waiver};
use crate::error::Result;
use crate::formats::source::Source;
use crate::formats::{Correction, Corrections, Labels};
use crate::names::Pattern;
use crate::net::{Element, InputFile};
use std::path::Path;
use std::sync::Arc;

/// What a line of `[subjects]`, `[data]` or `[activities]` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Neutral,
    At(Rank),
    Downgrade,
}

impl Mark {
    pub(super) fn rank(self) -> Option<Rank> {
        match self {
            Self::At(rank) => Some(rank),
            _ => None,
        }
    }
}

/// The default says nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    /// The policy file, then the matrices that it names.
    pub(crate) files: Vec<InputFile>,
    pub(crate) text: Arc<str>,
    /// Every check is as under `--strict`.
    pub(crate) strict: bool,
    /// Observers cannot tell how long a step took.
    pub(crate) untimed: bool,
    pub(crate) corrections: Corrections,
    pub(super) levels: Levels,
    pub(super) subjects: Vec<(Pattern, Mark)>,
    pub(super) data: Vec<(Pattern, Mark)>,
    pub(super) activities: Vec<(Pattern, Mark)>,
    pub(super) performers: Vec<(Pattern, Pattern)>,
    pub(super) deletes: Vec<Correction>,
    pub(super) requirements: Vec<Requirement>,
    pub(super) releases: Vec<release::Terms>,
    pub(crate) denials: Vec<Denial>,
    pub(crate) waivers: Vec<Waiver>,
    pub(crate) secrets: Vec<super::secrets::Stated>,
}

const TABLES: &[&str] = &[
    "format",
    "strict",
    "timing",
    "levels",
    "subjects",
    "data",
    "activities",
    "performers",
    "decisions",
    "reads",
    "writes",
    "messages",
    "requirement",
    "release",
    "deny",
    "waiver",
    "deletes",
    "secret",
];

const TIMINGS: [(&str, bool); 2] = [("observable", false), ("unobservable", true)];

impl Policy {
    pub(crate) fn read(path: Option<&Path>) -> Result<Self> {
        path.map_or(Ok(Self::default()), |path| Self::parse(&Source::read(path)?))
    }

    /// As the key `timing` says it.
    pub(crate) fn timing(&self) -> &'static str {
        TIMINGS[usize::from(self.untimed)].0
    }

    /// With its corrections and performers, and nothing else.
    pub(crate) fn without_labels(self) -> Self {
        let Self { files, mut corrections, performers, denials, .. } = self;
        corrections.labels.activities.clear();
        Self { files, corrections, performers, denials, ..Self::default() }
    }

    /// The first waiver that covers a violation of the part called `requirement`.
    pub(crate) fn waiver(&self, requirement: &str, breach: &Breach) -> Option<&Waiver> {
        self.waivers.iter().find(|waiver| waiver.covers(requirement, breach))
    }

    /// Likewise, for one that a collapsed pool sees by `messages`: it is also covered if each of those is.
    pub(crate) fn waiver_by(&self, requirement: &str, breach: &Breach, messages: &[Element]) -> Option<&Waiver> {
        let of = |message| self.waivers.iter().find(|waiver| waiver.covers_message(requirement, breach, message));
        let each = || messages.iter().map(of).collect::<Option<Vec<_>>>()?.first().copied();
        self.waiver(requirement, breach).or_else(each)
    }

    /// A matrix is looked for beside `source`.
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let text = source.text()?;
        let document = Document::parse(source, &text)?;
        let tables = document.root().fields(TABLES)?;
        if let Some(format) = tables.get("format")
            && format.number()? != 1
        {
            return Err(format.origin.error("this version of ifcert reads policies of format 1 only"));
        }
        let levels = Levels::read(&tables.table("levels", |entry| Ok(entry.clone()))?)?;
        let folder = Path::new(&*source.name).parent().unwrap_or(Path::new(""));
        let requirements = tables.list("requirement", |item| Requirement::read(item, folder))?;
        let matrices = requirements.iter().filter_map(|requirement| match &requirement.terms {
            Terms::AccessMatrix { sheet, .. } => Some(sheet.file.clone()),
            _ => None,
        });
        let mut policy = Self {
            files: [source.input_file()].into_iter().chain(matrices).collect(),
            text: Arc::from(&*text),
            strict: tables.optional("strict", Item::flag)?.unwrap_or_default(),
            untimed: tables.optional("timing", |item| item.choice("timing", &TIMINGS))?.unwrap_or_default(),
            releases: tables.list("release", release::Terms::read)?,
            denials: tables.list("deny", Denial::read)?,
            deletes: tables.table("deletes", correction)?,
            requirements,
            waivers: tables.list("waiver", Waiver::read)?,
            secrets: super::secrets::read(&tables)?,
            corrections: corrections(&tables)?,
            subjects: tables.table("subjects", |entry| marked(entry, &levels, false))?,
            data: tables.table("data", |entry| marked(entry, &levels, false))?,
            activities: tables.table("activities", |entry| marked(entry, &levels, true))?,
            performers: tables.table("performers", |entry| Ok((entry.key_pattern(), entry.pattern()?)))?,
            levels,
        };
        policy.corrections.labels = policy.labels();
        Ok(policy)
    }

    fn labels(&self) -> Labels {
        let activities = self.activities.iter().map(|(name, mark)| (name.clone(), *mark == Mark::Downgrade));
        let names = |lines: &[(Pattern, Mark)]| lines.iter().map(|(name, _)| name.clone()).collect();
        Labels { data: names(&self.data), subjects: names(&self.subjects), activities: activities.collect() }
    }
}

fn marked(entry: &Item, levels: &Levels, may_downgrade: bool) -> Result<(Pattern, Mark)> {
    let word = entry.text()?.trim();
    let mark = if NEUTRAL.iter().any(|neutral| neutral.eq_ignore_ascii_case(word)) {
        Mark::Neutral
    } else if !word.eq_ignore_ascii_case(DOWNGRADE) {
        let words = [NEUTRAL[0], DOWNGRADE];
        Mark::At(levels.named(entry, &words[..1 + usize::from(may_downgrade)])?)
    } else if may_downgrade {
        Mark::Downgrade
    } else {
        return Err(entry.origin.error("only an activity can be labelled Downgrade"));
    };
    Ok((entry.key_pattern(), mark))
}

fn correction(entry: &Item) -> Result<Correction> {
    Ok(Correction { key: entry.key_pattern(), values: entry.patterns()? })
}

fn corrections(tables: &Fields) -> Result<Corrections> {
    let table = |name| tables.table(name, correction);
    Ok(Corrections {
        reads: table("reads")?,
        writes: table("writes")?,
        decisions: table("decisions")?,
        messages: table("messages")?,
        ..Corrections::default()
    })
}
