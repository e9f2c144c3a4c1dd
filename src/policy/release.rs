//! A `[[release]]` table: this secret, at this step, to this party, for this reason.

use super::document::Item;
use super::select::{self, Catalogue};
use super::share::Secret;
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::{ActivityId, ColourId, Element, Id, Net, SubjectId};
use rustc_hash::FxHashSet;

/// The reason that `advise` gives, for the user to replace.
pub(crate) const NO_REASON: &str = "?";

#[derive(Clone, Debug)]
pub(super) struct Terms {
    origin: Origin,
    reason: String,
    /// By [`KEYS`].
    names: [Vec<Pattern>; 5],
}

const KEYS: [&str; 5] = ["data", "activities", "subjects", "at", "to"];

impl Terms {
    pub(super) fn read(item: &Item) -> Result<Self> {
        let fields = item.fields(&[&KEYS[..], &["reason"]].concat())?;
        let mut names: [Vec<Pattern>; 5] = Default::default();
        for (key, names) in KEYS.into_iter().zip(&mut names) {
            *names = fields.patterns(key)?;
        }
        let [data, activities, subjects, at, to] = names.each_ref().map(Vec::is_empty);
        if data && activities && subjects {
            return Err(item.origin.error("this release names no secret; give it 'data', 'activities' or 'subjects'"));
        }
        if at {
            return Err(item.origin.error("this release names no step; give it 'at', an activity or a gateway"));
        }
        if let Some(nobody) = fields.get("to").filter(|_| to) {
            return Err(nobody.origin.error("this release is to nobody; leave 'to' out for every observer"));
        }
        Ok(Self { origin: item.origin.clone(), reason: fields.required("reason")?.pattern()?.text, names })
    }
}

/// A release with the elements that its names select in any labelling.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub(crate) origin: Origin,
    pub(crate) reason: String,
    pub(crate) data: Vec<Element>,
    pub(crate) activities: Vec<Element>,
    pub(crate) subjects: Vec<Element>,
    pub(crate) at: Vec<Element>,
    /// Empty for every observer.
    pub(crate) to: Vec<Element>,
}

/// A release in one labelled net.
pub(super) struct Grant {
    pub(super) secrets: FxHashSet<Secret>,
    pub(super) at: Vec<ActivityId>,
    /// `None` for every observer. A pool stands for its lanes too.
    pub(super) to: Option<Vec<SubjectId>>,
}

/// Resolves the releases in one labelling after another. A name need only select something in one of them.
pub(super) struct Resolver<'a> {
    terms: &'a [Terms],
    releases: Vec<Release>,
    /// The names that have selected something, by release, key and position.
    used: FxHashSet<(usize, usize, usize)>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(terms: &'a [Terms]) -> Self {
        let blank = |Terms { origin, reason, .. }: &Terms| {
            let [data, activities, subjects, at, to] = Default::default();
            Release { origin: origin.clone(), reason: reason.clone(), data, activities, subjects, at, to }
        };
        Self { terms, releases: terms.iter().map(blank).collect(), used: FxHashSet::default() }
    }

    pub(super) fn grants(&mut self, net: &Net, secrets: &[Secret]) -> Vec<Grant> {
        let (data, activities, subjects) = (select::data(net), select::activities(net), select::subjects(net));
        let secrets: FxHashSet<Secret> = secrets.iter().copied().collect();
        let holds_secret = |pool: SubjectId| {
            let is_within = |id| select::outwards(id, |s| net.subjects[s].parent).any(|outer| outer == pool);
            net.subjects.ids().any(|id| secrets.contains(&Secret::Subject(id)) && is_within(id))
        };
        let count = self.terms.len();
        let grant = |index| {
            let data = self.select(index, 0, &data, |id: ColourId| secrets.contains(&Secret::Datum(id)));
            let acts = self.select(index, 1, &activities, |id| secrets.contains(&Secret::Activity(id)));
            let writers = self.select(index, 2, &subjects, holds_secret);
            let named = data.into_iter().map(Secret::Datum).chain(acts.into_iter().map(Secret::Activity));
            let (at, to) = (self.select(index, 3, &activities, |_| true), self.select(index, 4, &subjects, |_| true));
            let to = (!self.terms[index].names[4].is_empty()).then_some(to);
            Grant { secrets: named.chain(writers.into_iter().map(Secret::Subject)).collect(), at, to }
        };
        (0..count).map(grant).collect()
    }

    fn select<I: Id>(&mut self, index: usize, key: usize, all: &Catalogue<I>, fits: impl Fn(I) -> bool) -> Vec<I> {
        let Release { data, activities, subjects, at, to, .. } = &mut self.releases[index];
        let (listed, mut ids) = ([data, activities, subjects, at, to], Vec::new());
        for (position, name) in self.terms[index].names[key].iter().enumerate() {
            for (id, element) in all.find(name).into_iter().filter(|&(id, _)| fits(id)) {
                self.used.insert((index, key, position));
                listed[key].push(element.clone());
                ids.push(id);
            }
        }
        ids
    }

    /// Fails on the first name that has selected nothing. `net` is the model's own.
    pub(super) fn finish(mut self, net: &Net) -> Result<Vec<Release>> {
        for (index, terms) in self.terms.iter().enumerate() {
            for (key, names) in terms.names.iter().enumerate() {
                let idle = names.iter().enumerate().find(|&(at, _)| !self.used.contains(&(index, key, at)));
                let Some((_, name)) = idle else { continue };
                match KEYS[key] {
                    "data" => select::data(net).select([name]).map(drop)?,
                    "activities" | "at" => select::activities(net).select([name]).map(drop)?,
                    _ => select::subjects(net).select([name]).map(drop)?,
                }
                return Err(name.origin.error(match KEYS[key] {
                    "at" | "to" => format!("'{}' is in no labelling that a release applies to", name.text),
                    _ => {
                        format!("'{}' is no secret; a release names what is labelled High, not a copy of it", name.text)
                    }
                }));
            }
        }
        for Release { data, activities, subjects, at, to, .. } in &mut self.releases {
            for list in [data, activities, subjects, at, to] {
                list.sort_by(|a, b| a.id.cmp(&b.id));
                list.dedup_by(|a, b| a.id == b.id);
            }
        }
        Ok(self.releases)
    }
}
