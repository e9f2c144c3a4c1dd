//! Putting a net together, and finding one's way around it.

use super::{
    Activity, ActivityId, BLACK, Cell, CellId, Colour, ColourId, Element, Mode, ModeId, Net, Note, NoteKind, Place,
    PlaceId, PlaceKind, Table, Transition, TransitionId, bag,
};
use crate::error::Origin;

impl Net {
    /// A net with the colour `BLACK` and one initial marking, which is empty.
    pub(crate) fn new(name: &str) -> Self {
        let black = Colour { element: Element::new("BLACK", "", Origin::default()), ..Colour::default() };
        Self {
            name: name.to_owned(),
            files: Vec::new(),
            places: Table::default(),
            colours: Table::from_iter([black]),
            cells: Table::default(),
            subjects: Table::default(),
            activities: Table::default(),
            transitions: Table::default(),
            modes: Table::default(),
            initial: vec![Vec::new()],
            finals: Vec::new(),
            process: false,
            failures: Vec::new(),
            links: Vec::new(),
            notes: Vec::new(),
            premises: Default::default(),
            slack: Default::default(),
            drawing: Default::default(),
            units: Vec::new(),
            cell_index: Default::default(),
        }
    }

    pub(crate) fn add_place(&mut self, element: Element, kind: PlaceKind) -> PlaceId {
        self.places.push(Place { element, kind })
    }

    pub(crate) fn add_colour(&mut self, element: Element) -> ColourId {
        self.colours.push(Colour { element, ..Colour::default() })
    }

    /// The cell of `colour` on `place`, which is made when first asked for.
    pub(crate) fn cell(&mut self, place: PlaceId, colour: ColourId) -> CellId {
        let cell = Cell { place, colour };
        *self.cell_index.entry(cell).or_insert_with(|| self.cells.push(cell))
    }

    pub(crate) fn add_activity(&mut self, element: Element, kind: &'static str) -> ActivityId {
        self.activities.push(Activity { element, kind, ..Activity::default() })
    }

    pub(crate) fn add_transition(&mut self, mut transition: Transition) -> TransitionId {
        transition.guard = data_set(transition.guard);
        transition.modes.clear();
        self.transitions.push(transition)
    }

    /// Adds `mode` to its transition.
    pub(crate) fn add_mode(&mut self, mode: Mode) -> ModeId {
        let transition = mode.transition;
        let id = self.modes.push(self.normalised(mode));
        self.transitions[transition].modes.push(id);
        let activity = self.transitions[transition].activity;
        self.activities[activity].modes.push(id);
        id
    }

    /// `mode` with its lists sorted, and with the colours that it creates among those it writes.
    pub(crate) fn normalised(&self, mut mode: Mode) -> Mode {
        mode.takes = bag(mode.takes);
        mode.gives = bag(mode.gives);
        let taken = data_set(self.colours_in(&mode.takes).collect());
        let created = self.colours_in(&mode.gives).filter(|c| taken.binary_search(c).is_err());
        mode.writes.extend(created);
        mode.reads = data_set(mode.reads);
        mode.writes = data_set(mode.writes);
        mode.deletes = data_set(mode.deletes);
        mode.amends = data_set(mode.amends);
        mode.renews = data_set(mode.renews);
        mode.inhibitors.sort_unstable();
        mode.inhibitors.dedup_by_key(|&mut (cell, _)| cell);
        mode.resets.sort_unstable();
        mode.resets.dedup();
        mode
    }

    pub(crate) fn note(&mut self, kind: NoteKind, code: &'static str, origin: &Origin, text: impl Into<String>) {
        self.notes.push(Note { kind, code, text: text.into(), origin: origin.clone() });
    }

    pub(crate) fn colours_in<'a>(&'a self, tokens: &'a [(CellId, u32)]) -> impl Iterator<Item = ColourId> + 'a {
        tokens.iter().map(|&(cell, _)| self.cells[cell].colour)
    }

    pub(crate) fn place_of(&self, cell: CellId) -> &Place {
        &self.places[self.cells[cell].place]
    }

    pub(crate) fn transition_of(&self, mode: ModeId) -> &Transition {
        &self.transitions[self.modes[mode].transition]
    }

    pub(crate) fn activity_of(&self, mode: ModeId) -> ActivityId {
        self.transition_of(mode).activity
    }

    /// The number by which a witness names `mode` within its activity.
    pub(crate) fn mode_number(&self, mode: ModeId) -> usize {
        let modes = &self.activities[self.activity_of(mode)].modes;
        modes.iter().position(|&m| m == mode).unwrap_or_default()
    }
}

fn data_set(mut colours: Vec<ColourId>) -> Vec<ColourId> {
    colours.retain(|&colour| colour != BLACK);
    colours.sort_unstable();
    colours.dedup();
    colours
}
