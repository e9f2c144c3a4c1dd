//! Finding the elements of one kind that a policy's names select.

use crate::error::Result;
use crate::names::Pattern;
use crate::net::{ActivityId, BLACK, ColourId, Element, Id, Net, PlaceId, SubjectId, Table, Transition};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

pub(crate) struct Catalogue<'a, I> {
    kind: &'static str,
    size: usize,
    elements: Vec<(I, &'a Element)>,
    /// Positions in `elements` by id, name and alias, so that a long policy takes linear time.
    by_word: FxHashMap<&'a str, Vec<usize>>,
    by_lower_case: OnceCell<FxHashMap<String, Vec<&'a str>>>,
    /// The positions that a wildcard selects only if it selects nothing else.
    last_resorts: FxHashSet<usize>,
}

/// The kinds of activity that a modeller does not think of as one.
pub(super) const INCIDENTAL: [&str; 3] = ["flow", "pool", "process"];

pub(crate) fn subjects(net: &Net) -> Catalogue<'_, SubjectId> {
    Catalogue::new("subject", net.subjects.len(), net.subjects.entries().map(|(id, s)| (id, &s.element)))
}

pub(crate) fn data(net: &Net) -> Catalogue<'_, ColourId> {
    let colours = net.colours.entries().filter(|&(id, _)| id != BLACK);
    let mut catalogue = Catalogue::new("datum", net.colours.len(), colours.clone().map(|(id, c)| (id, &c.element)));
    for (position, (_, colour)) in colours.enumerate() {
        colour.aliases.iter().for_each(|alias| catalogue.add_word(alias, position));
    }
    catalogue
}

/// `Publish*` means tasks. It must not make a downgrader of the pool `Publisher` or the flow `Published`.
pub(crate) fn activities(net: &Net) -> Catalogue<'_, ActivityId> {
    let incidental = net.activities.entries().filter(|(_, activity)| INCIDENTAL.contains(&activity.kind));
    Catalogue {
        last_resorts: incidental.map(|(id, _)| id.index()).collect(),
        ..Catalogue::new("activity", net.activities.len(), net.activities.entries().map(|(id, a)| (id, &a.element)))
    }
}

pub(crate) fn places(net: &Net) -> Catalogue<'_, PlaceId> {
    Catalogue::new("place", net.places.len(), net.places.entries().map(|(id, p)| (id, &p.element)))
}

impl<'a, I: Id> Catalogue<'a, I> {
    fn new(kind: &'static str, size: usize, elements: impl Iterator<Item = (I, &'a Element)>) -> Self {
        let elements = elements.collect();
        let (by_word, by_lower_case, last_resorts) = Default::default();
        let mut catalogue = Self { kind, size, elements, by_word, by_lower_case, last_resorts };
        for position in 0..catalogue.elements.len() {
            let element = catalogue.elements[position].1;
            catalogue.add_word(&element.id, position);
            catalogue.add_word(&element.name, position);
        }
        catalogue
    }

    fn add_word(&mut self, word: &'a str, position: usize) {
        if !word.is_empty() {
            self.by_word.entry(word).or_default().push(position);
        }
    }

    fn positions(&self, pattern: &Pattern) -> Vec<usize> {
        let mut positions = if pattern.text.contains('*') {
            let matched = self.by_word.iter().filter(|(word, _)| pattern.matches(word, "")).flat_map(|(_, at)| at);
            let (incidental, meant): (Vec<_>, Vec<_>) = matched.copied().partition(|at| self.last_resorts.contains(at));
            if meant.is_empty() { incidental } else { meant }
        } else {
            let described = || (0..self.elements.len()).filter(|&at| self.elements[at].1.is_named(pattern)).collect();
            self.by_word.get(pattern.text.as_str()).cloned().unwrap_or_else(described)
        };
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// What `pattern` selects, which may be nothing.
    pub(crate) fn find(&self, pattern: &Pattern) -> Vec<(I, &'a Element)> {
        self.positions(pattern).into_iter().map(|at| self.elements[at]).collect()
    }

    /// `name` as the model spells it, if they differ in letter case alone and in only one way.
    pub(super) fn respelt(&self, name: &Pattern) -> Pattern {
        let by_case = self.by_lower_case.get_or_init(|| {
            let mut words: FxHashMap<_, Vec<_>> = FxHashMap::default();
            self.by_word.keys().for_each(|&word| words.entry(word.to_lowercase()).or_default().push(word));
            words
        });
        let selected = |word: &str| self.positions(&Pattern::new(word, name.origin.clone()));
        let same = |a, b| selected(a) == selected(b);
        match by_case.get(&name.text.to_lowercase()) {
            Some(words) if !self.by_word.contains_key(&*name.text) && words.iter().all(|w| same(w, words[0])) => {
                Pattern::new(words.iter().min().unwrap_or(&words[0]), name.origin.clone())
            }
            _ => name.clone(),
        }
    }

    pub(super) fn element(&self, id: I) -> &'a Element {
        self.elements[self.elements.partition_point(|(other, _)| other.index() < id.index())].1
    }

    fn require(&self, pattern: &Pattern) -> Result<Vec<(I, &'a Element)>> {
        let found = self.find(pattern);
        if found.is_empty() {
            let known = self.elements.iter().flat_map(|(_, e)| [e.name.as_str(), e.id.as_str()]);
            return Err(pattern.unmatched(self.kind, known));
        }
        Ok(found)
    }

    /// What `patterns` select, in order and each once. One that selects nothing is an error.
    pub(crate) fn select<'p>(&self, patterns: impl IntoIterator<Item = &'p Pattern>) -> Result<Vec<I>> {
        let mut ids = Vec::new();
        for pattern in patterns {
            ids.extend(self.require(pattern)?.into_iter().map(|(id, _)| id));
        }
        ids.sort_unstable_by_key(|id| id.index());
        ids.dedup_by_key(|id| id.index());
        Ok(ids)
    }

    /// The value that a table's lines give each element. Where several select one, an id beats a
    /// name, a name beats a wildcard, and a longer wildcard beats a shorter one.
    pub(super) fn assign<T: Copy + PartialEq>(&self, lines: &[(Pattern, T)]) -> Result<Table<I, Option<T>>> {
        let mut claims = Vec::new();
        for line in lines {
            let found = self.require(&line.0)?.into_iter();
            claims.extend(found.map(|(id, element)| (precision(&line.0, element), id, element, line)));
        }
        claims.sort_by_key(|&(precision, ..)| std::cmp::Reverse(precision));
        let mut best: Table<I, Option<_>> = (0..self.size).map(|_| None).collect();
        for (precision, id, element, line) in claims {
            let (winning, (winner, value)) = *best[id].get_or_insert((precision, line));
            if winning == precision && *value != line.1 {
                return Err(line.0.origin.error(format!(
                    "'{}' and '{}' (line {}) both select the {} '{}', and disagree",
                    line.0.text,
                    winner.text,
                    winner.origin.line,
                    self.kind,
                    element.display()
                )));
            }
        }
        Ok(best.map(|claim| claim.map(|(_, line)| line.1)))
    }
}

/// What `lines` give each subject. A bare `*` does not count as naming a lane, which would hide its pool's line.
pub(super) fn assign_subjects<T: Copy + PartialEq>(
    net: &Net,
    lines: &[(Pattern, T)],
) -> Result<Table<SubjectId, Option<T>>> {
    let catalogue = subjects(net);
    let named: Vec<_> = lines.iter().filter(|(name, _)| name.text != "*").cloned().collect();
    let (all, named) = (catalogue.assign(lines)?, catalogue.assign(&named)?);
    Ok(net.subjects.entries().map(|(id, subject)| if subject.parent.is_some() { named[id] } else { all[id] }).collect())
}

fn precision(pattern: &Pattern, element: &Element) -> usize {
    match &pattern.text {
        text if *text == element.id => usize::MAX,
        text if *text == element.name => usize::MAX - 1,
        text if !text.contains('*') => usize::MAX - 2,
        text => text.chars().filter(|&c| c != '*').count(),
    }
}

/// `id`, its parent, and so on outwards.
pub(super) fn outwards<I: Id>(id: I, parent: impl Fn(I) -> Option<I>) -> impl Iterator<Item = I> {
    std::iter::successors(Some(id), move |&id| parent(id))
}

/// `id` and the activities around it where `context` fires: its subprocesses, then each call and those around that.
pub(super) fn around<'a>(net: &'a Net, id: ActivityId, context: &'a Transition) -> impl Iterator<Item = ActivityId> {
    let starts = [id].into_iter().chain(context.callers.iter().copied());
    starts.flat_map(|start| outwards(start, |activity| net.activities[activity].parent))
}

/// For each subject its own value, else that of the nearest pool or lane around it.
pub(super) fn by_pool<T: Copy>(net: &Net, own: &Table<SubjectId, Option<T>>) -> Table<SubjectId, Option<T>> {
    net.subjects.ids().map(|id| outwards(id, |s| net.subjects[s].parent).find_map(|s| own[s])).collect()
}
