//! A `[[requirement]]` table as written.

use super::document::{Fields, Item};
use super::matrix::Sheet;
use super::select::Catalogue;
use crate::error::{Origin, Result};
use crate::formats::source::Source;
use crate::names::Pattern;
use crate::net::{Id, Level};
use serde::{Deserialize, Serialize};
use std::path::Path;

const MOST_INSTANCES: usize = 1_000;

/// What a part of a certificate stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// The labels in the model and in the policy's own tables.
    Labels,
    AccessMatrix,
    InstanceIsolation,
    Tenants,
    SeparationOfDuty,
    ChineseWall,
}

const KINDS: [(&str, Kind); 5] = [
    ("access-matrix", Kind::AccessMatrix),
    ("instance-isolation", Kind::InstanceIsolation),
    ("tenants", Kind::Tenants),
    ("separation-of-duty", Kind::SeparationOfDuty),
    ("chinese-wall", Kind::ChineseWall),
];

#[derive(Clone, Debug)]
pub(super) struct Requirement {
    /// The user's name for it, else its kind.
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) terms: Terms,
}

#[derive(Clone, Debug)]
pub(super) enum Terms {
    AccessMatrix { sheet: Sheet, readers: Option<Level> },
    InstanceIsolation(InstanceTerms),
    Tenants { subjects: Sides, data: Vec<(Pattern, Vec<Pattern>)> },
    SeparationOfDuty { activities: Sides },
    ChineseWall { data: Sides, subjects: Vec<Pattern> },
}

#[derive(Clone, Debug)]
pub(super) struct InstanceTerms {
    pub(super) subjects: Vec<Pattern>,
    pub(super) shared: Vec<Pattern>,
    /// Data of other subjects that exist once for each instance.
    pub(super) per_instance: Vec<Pattern>,
    pub(super) instances: usize,
    pub(super) correlated: bool,
}

impl Requirement {
    /// A matrix is looked for in `folder`.
    pub(super) fn read(item: &Item, folder: &Path) -> Result<Self> {
        let entries = item.entries()?;
        let Some(kind) = entries.iter().find(|entry| entry.key.eq_ignore_ascii_case("kind")) else {
            let kinds = KINDS.map(|(word, _)| word).join(", ");
            return Err(item.origin.error(format!("this requirement lacks 'kind', which is one of {kinds}")));
        };
        let (word, kind) = kind.choice("kind of requirement", &KINDS.map(|pair| (pair.0, pair)))?;
        let fields = |own: &[&'static str]| item.fields(&[&["kind", "name"], own].concat());
        let terms = match kind {
            Kind::InstanceIsolation => {
                instance_isolation(&fields(&["subject", "shared", "per-instance", "instances", "correlated"])?)?
            }
            Kind::Tenants => {
                let fields = fields(&["subjects", "data"])?;
                let data = fields.table("data", |entry| Ok((entry.key_pattern(), entry.patterns()?)))?;
                Terms::Tenants { subjects: Sides::read(fields.required("subjects")?)?, data }
            }
            Kind::SeparationOfDuty => {
                Terms::SeparationOfDuty { activities: Sides::read(fields(&["activities"])?.required("activities")?)? }
            }
            Kind::ChineseWall => {
                let fields = fields(&["data", "subjects"])?;
                Terms::ChineseWall {
                    data: Sides::read(fields.required("data")?)?,
                    subjects: fields.patterns("subjects")?,
                }
            }
            Kind::AccessMatrix | Kind::Labels => access_matrix(&fields(&["matrix", "readers"])?, folder)?,
        };
        let name = entries.iter().find(|entry| entry.key.eq_ignore_ascii_case("name"));
        let name = name.map_or(Ok(word.to_owned()), |name| name.pattern().map(|pattern| pattern.text))?;
        Ok(Self { name, origin: item.origin.clone(), terms })
    }
}

fn access_matrix(fields: &Fields, folder: &Path) -> Result<Terms> {
    let file = fields.required("matrix")?;
    let source = Source::read(&folder.join(file.text()?))
        .map_err(|error| file.origin.error(format!("the matrix cannot be read: {error}")))?;
    let clearances = [("High", Some(Level::High)), ("neutral", None)];
    let readers = fields.optional("readers", |item| item.choice("clearance for readers", &clearances))?;
    Ok(Terms::AccessMatrix { sheet: Sheet::new(&source)?, readers: readers.unwrap_or(Some(Level::High)) })
}

fn instance_isolation(fields: &Fields) -> Result<Terms> {
    let count = |item: &Item| match item.number()? {
        count @ 2..=MOST_INSTANCES => Ok(count),
        _ => Err(item.origin.error(format!("'instances' must be from 2 to {MOST_INSTANCES}"))),
    };
    Ok(Terms::InstanceIsolation(InstanceTerms {
        subjects: fields.required("subject")?.patterns()?,
        shared: fields.patterns("shared")?,
        per_instance: fields.patterns("per-instance")?,
        instances: fields.optional("instances", count)?.unwrap_or(2),
        correlated: fields.optional("correlated", Item::flag)?.unwrap_or(true),
    }))
}

/// Things to be kept apart. A name is one side, and so is an inner list; a bare wildcard gives a
/// side for each element that it selects.
#[derive(Clone, Debug)]
pub(super) struct Sides {
    entries: Vec<(Vec<Pattern>, bool)>,
    origin: Origin,
}

impl Sides {
    fn read(item: &Item) -> Result<Self> {
        let entry = |entry: &Item| Ok((entry.patterns()?, entry.text().is_ok_and(|name| name.contains('*'))));
        Ok(Self { entries: item.list().iter().map(entry).collect::<Result<_>>()?, origin: item.origin.clone() })
    }

    /// Two or more sides without a common element. A wildcard's match that lies inside another
    /// (by `parent`) belongs to that one's side.
    pub(super) fn resolve<I: Id + Ord>(
        &self,
        catalogue: &Catalogue<I>,
        parent: impl Fn(I) -> Option<I>,
    ) -> Result<Vec<Vec<I>>> {
        let mut sides = Vec::new();
        for (patterns, spread) in &self.entries {
            let ids = catalogue.select(patterns)?;
            if *spread {
                let outer = |id| std::iter::successors(parent(id), |&id| parent(id));
                let outermost = |&&id: &&I| !outer(id).any(|outer| ids.binary_search(&outer).is_ok());
                sides.extend(ids.iter().filter(outermost).map(|&id| vec![id]));
            } else if !ids.is_empty() {
                sides.push(ids);
            }
        }
        let mut all = sides.concat();
        all.sort_unstable();
        if let Some(pair) = all.windows(2).find(|pair| pair[0] == pair[1]) {
            let name = catalogue.element(pair[0]).display();
            return Err(self.origin.error(format!("'{name}' is on two of the sides that are to be kept apart")));
        }
        if sides.len() < 2 {
            return Err(self.origin.error("this must select at least two sides to keep apart"));
        }
        Ok(sides)
    }
}
