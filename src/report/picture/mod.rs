//! A model as pictures: the user's own diagrams, a layout for what has none, and a map where the parties are many.

mod grid;
mod label;
mod map;
mod marks;
mod messages;
mod nets;
mod pools;
mod svg;

use super::briefing::Role;
use crate::net::drawing::{Figure, Shape, Sheet};
use crate::net::{ActivityId, Net};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub(super) const SYMBOLS: &str = include_str!("symbols.svg");

/// From so many parties on, each that has no coordinates gets a sheet of its own, and all of them a map.
const LANDSCAPE: usize = 7;

/// All the sheets of one report. Each id that is drawn has a number, by which a page's script knows it.
#[derive(Default)]
pub(super) struct Atlas<'a> {
    pub(super) sheets: Vec<Cow<'a, Sheet>>,
    /// The first sheet is a map of the parties.
    pub(super) has_map: bool,
    /// The net is too large to draw whole, so each finding gets a sheet with a part of it.
    pub(super) in_parts: bool,
    numbers: FxHashMap<String, usize>,
    /// By number, the first sheet that shows it in full.
    pub(super) homes: Vec<Option<usize>>,
    /// The sheet that shows the inside of a process or a subprocess.
    insides: FxHashMap<String, usize>,
    marks: marks::Marks<'a>,
    parts: FxHashMap<Vec<ActivityId>, Option<usize>>,
}

/// `sheet` with coordinates, all on one.
pub(super) fn placed(sheet: &Sheet) -> Cow<'_, Sheet> {
    let mut sheet = Cow::Borrowed(sheet);
    if sheet.unplaced {
        pools::place(sheet.to_mut());
    }
    sheet
}

impl<'a> Atlas<'a> {
    pub(super) fn of(net: &'a Net, marks: &'a [(String, Role)]) -> Self {
        let mut atlas = Self::default();
        let parties = net.subjects.iter().filter(|subject| subject.parent.is_none()).count();
        atlas.has_map = net.process && (parties >= LANDSCAPE || (parties > 2 && net.drawing.files.len() > 2));
        let is_open_pool = |shape: &&Shape| matches!(shape.figure, Figure::Pool { closed: false, .. });
        // One process with many partners is no landscape.
        atlas.has_map &= net.drawing.sheets.iter().flat_map(|sheet| &sheet.shapes).filter(is_open_pool).count() > 2
            || net.drawing.files.len() > 2;
        if atlas.has_map {
            atlas.add(Cow::Owned(map::of(net)));
        }
        for sheet in &net.drawing.sheets {
            if atlas.has_map && sheet.unplaced && sheet.opens.is_none() {
                for mut own in pools::one_by_one(sheet) {
                    pools::place(&mut own);
                    atlas.add(Cow::Owned(own));
                }
            } else {
                atlas.add(placed(sheet));
            }
        }
        if atlas.sheets.is_empty() {
            atlas.in_parts = nets::of(net, net.activities.ids()).map(|sheet| atlas.add(Cow::Owned(sheet))).is_none();
        }
        atlas.marks = marks::Marks::of(net, marks, |id| atlas.number(id).is_some());
        atlas
    }

    fn add(&mut self, sheet: Cow<'a, Sheet>) -> usize {
        let position = self.sheets.len();
        let of_shapes = sheet.shapes.iter().flat_map(|shape| shape.ids().map(|id| (id, !shape.elsewhere)));
        let of_edges = sheet.edges.iter().flat_map(|edge| edge.also.iter().chain([&edge.id]));
        for (id, in_full) in of_shapes.chain(of_edges.map(|id| (id.as_str(), true))).filter(|(id, _)| !id.is_empty()) {
            let number = *self.numbers.entry(id.to_owned()).or_insert(self.homes.len());
            self.homes.resize(self.numbers.len(), None);
            self.homes[number] = self.homes[number].or(in_full.then_some(position));
        }
        if let Some(id) = &sheet.opens {
            self.insides.entry(id.clone()).or_insert(position);
        }
        self.sheets.push(sheet);
        position
    }

    /// The sheet with these activities and their places.
    pub(super) fn part(&mut self, net: &Net, activities: Vec<ActivityId>) -> Option<usize> {
        if !self.parts.contains_key(&activities) {
            let sheet = nets::of(net, activities.iter().copied()).map(|sheet| self.add(Cow::Owned(sheet)));
            self.parts.insert(activities.clone(), sheet);
        }
        self.parts[&activities]
    }

    /// The number of what is drawn for `id`. A further instance's copy, such as `Pay#2`, is drawn as the original.
    pub(super) fn number(&self, id: &str) -> Option<usize> {
        self.numbers.get(id).or_else(|| self.numbers.get(id.rsplit_once('#')?.0.trim_end_matches('#'))).copied()
    }

    pub(super) fn home(&self, number: usize) -> Option<usize> {
        self.homes[number]
    }

    /// The sheet to which a click on `shape` leads.
    fn opened_by(&self, shape: &Shape) -> Option<usize> {
        let inside = shape.ids().find_map(|id| self.insides.get(id)).copied().filter(|_| !shape.figure.is_frame());
        inside.or_else(|| self.home(self.number(&shape.id)?).filter(|_| shape.elsewhere))
    }

    pub(super) fn svg(&self, sheet: usize) -> String {
        let map = if self.sheets[sheet].shapes.len() > map::CROWD { "map crowded" } else { "map" };
        svg::sheet(&self.sheets[sheet], self, if self.has_map && sheet == 0 { map } else { "" })
    }
}
