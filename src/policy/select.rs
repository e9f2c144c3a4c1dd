//! Finding the elements of one kind that a policy's names select.

use crate::error::Result;
use crate::names::Pattern;
use crate::net::{ActivityId, BLACK, ColourId, Element, Id, Net, PlaceId, SubjectId, Table};
use rustc_hash::FxHashMap;

pub(crate) struct Catalogue<'a, I> {
    kind: &'static str,
    size: usize,
    elements: Vec<(I, &'a Element)>,
    /// Positions in `elements` by id and by name, so that a long policy takes linear time.
    by_word: FxHashMap<&'a str, Vec<usize>>,
}

pub(crate) fn subjects(net: &Net) -> Catalogue<'_, SubjectId> {
    Catalogue::new("subject", net.subjects.len(), net.subjects.entries().map(|(id, s)| (id, &s.element)))
}

pub(crate) fn data(net: &Net) -> Catalogue<'_, ColourId> {
    let colours = net.colours.entries().filter(|&(id, _)| id != BLACK);
    Catalogue::new("datum", net.colours.len(), colours.map(|(id, c)| (id, &c.element)))
}

pub(crate) fn activities(net: &Net) -> Catalogue<'_, ActivityId> {
    Catalogue::new("activity", net.activities.len(), net.activities.entries().map(|(id, a)| (id, &a.element)))
}

pub(crate) fn places(net: &Net) -> Catalogue<'_, PlaceId> {
    Catalogue::new("place", net.places.len(), net.places.entries().map(|(id, p)| (id, &p.element)))
}

impl<'a, I: Id> Catalogue<'a, I> {
    fn new(kind: &'static str, size: usize, elements: impl Iterator<Item = (I, &'a Element)>) -> Self {
        let elements: Vec<_> = elements.collect();
        let mut by_word: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, (_, element)) in elements.iter().enumerate() {
            by_word.entry(&element.id).or_default().push(position);
            if !element.name.is_empty() && element.name != element.id {
                by_word.entry(&element.name).or_default().push(position);
            }
        }
        Self { kind, size, elements, by_word }
    }

    /// What `pattern` selects, which may be nothing.
    pub(crate) fn find(&self, pattern: &Pattern) -> Vec<(I, &'a Element)> {
        if pattern.text.contains('*') {
            return self.elements.iter().copied().filter(|(_, e)| pattern.matches(&e.id, &e.name)).collect();
        }
        self.by_word.get(pattern.text.as_str()).into_iter().flatten().map(|&at| self.elements[at]).collect()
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
        let mut best: Table<I, Option<(usize, &(Pattern, T))>> = (0..self.size).map(|_| None).collect();
        for (precision, id, element, line) in claims {
            let (winning, (winner, value)) = *best[id].get_or_insert((precision, line));
            if winning == precision && *value != line.1 {
                return Err(line.0.origin.error(format!(
                    "'{}' and '{}' (line {}) both select the {} '{}', and disagree; name it by its id '{}'",
                    line.0.text,
                    winner.text,
                    winner.origin.line,
                    self.kind,
                    element.display(),
                    element.id
                )));
            }
        }
        Ok(best.map(|claim| claim.map(|(_, line)| line.1)))
    }
}

fn precision(pattern: &Pattern, element: &Element) -> usize {
    match &pattern.text {
        text if *text == element.id => usize::MAX,
        text if *text == element.name => usize::MAX - 1,
        text => text.chars().filter(|&c| c != '*').count(),
    }
}

/// `id`, its parent, and so on outwards.
pub(super) fn outwards<I: Id>(id: I, parent: impl Fn(I) -> Option<I>) -> impl Iterator<Item = I> {
    std::iter::successors(Some(id), move |&id| parent(id))
}

/// For each subject its own value, else that of the nearest pool or lane around it.
pub(super) fn by_pool<T: Copy>(net: &Net, own: &Table<SubjectId, Option<T>>) -> Table<SubjectId, Option<T>> {
    net.subjects.ids().map(|id| outwards(id, |s| net.subjects[s].parent).find_map(|s| own[s])).collect()
}
