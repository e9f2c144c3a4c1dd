//! What the net's graph alone says a datum or a firing could influence. The order of firings is
//! ignored, so each answer holds all that a run could show, and usually more.

use super::{CellId, ColourId, Level, ModeId, Net, Role, Table};

pub(crate) struct Reach<'a> {
    net: &'a Net,
    readers: Table<ColourId, Vec<ModeId>>,
    /// The modes with the colour in their guard.
    deciders: Table<ColourId, Vec<ModeId>>,
    writers: Table<ColourId, Vec<ModeId>>,
    /// The modes that the cell's tokens can enable or disable.
    users: Table<CellId, Vec<ModeId>>,
    /// The cells of inhibitor and reset arcs, where taking enables and giving robs.
    inverted: Table<CellId, bool>,
}

impl<'a> Reach<'a> {
    pub(crate) fn new(net: &'a Net) -> Self {
        let by_colour = || net.colours.map(|_| Vec::new());
        let (mut readers, mut deciders, mut writers) = (by_colour(), by_colour(), by_colour());
        let (mut users, mut inverted) = (net.cells.map(|_| Vec::new()), net.cells.map(|_| false));
        for (id, mode) in net.modes.entries() {
            mode.reads.iter().for_each(|&colour| readers[colour].push(id));
            net.transition_of(id).guard.iter().for_each(|&colour| deciders[colour].push(id));
            net.written_and_given(id).for_each(|colour| writers[colour].push(id));
            mode.takes.iter().for_each(|&(cell, _)| users[cell].push(id));
            for cell in mode.inhibitors.iter().map(|&(cell, _)| cell).chain(mode.resets.iter().copied()) {
                users[cell].push(id);
                inverted[cell] = true;
            }
        }
        for (id, mode) in net.modes.entries() {
            mode.gives.iter().filter(|&&(cell, _)| inverted[cell]).for_each(|&(cell, _)| users[cell].push(id));
        }
        Self { net, readers, deciders, writers, users, inverted }
    }

    pub(crate) fn readers(&self, colour: ColourId) -> &[ModeId] {
        &self.readers[colour]
    }

    pub(crate) fn deciders(&self, colour: ColourId) -> &[ModeId] {
        &self.deciders[colour]
    }

    pub(crate) fn writers(&self, colour: ColourId) -> &[ModeId] {
        &self.writers[colour]
    }

    /// `data`, and all that steps which impose no label `Low` can copy them into.
    pub(crate) fn copies(&self, data: impl IntoIterator<Item = ColourId>) -> Table<ColourId, bool> {
        let net = self.net;
        let (mut found, mut pending) = (net.colours.map(|_| false), Vec::from_iter(data));
        while let Some(colour) = pending.pop() {
            if !std::mem::replace(&mut found[colour], true) {
                let copying = self.readers[colour].iter().filter(|&&mode| net.imposed_label(mode) != Some(Level::Low));
                pending.extend(copying.flat_map(|&mode| net.written_and_given(mode)));
            }
        }
        found
    }

    /// The data that can be High under the net's own labels.
    pub(crate) fn secret(&self) -> Table<ColourId, bool> {
        let net = self.net;
        let by_subject = |mode: &ModeId| net.imposed_label(*mode) == Some(Level::High);
        let is_high =
            |&c: &ColourId| net.colours[c].label == Some(Level::High) || self.writers[c].iter().any(by_subject);
        self.copies(net.colours.ids().filter(is_high))
    }

    /// `sources`, and the modes on any chain from them, before or after one robbing. A chain passes no downgrader.
    pub(crate) fn chains(&self, sources: impl IntoIterator<Item = ModeId>) -> Table<ModeId, bool> {
        let net = self.net;
        let mut found = net.modes.map(|_| false);
        let (mut cells, mut colours) = (net.cells.map(|_| false), net.colours.map(|_| false));
        let (mut pending, mut robbed) = (Vec::from_iter(sources), Vec::new());
        for _ in 0..2 {
            while let Some(id) = pending.pop() {
                if net.role(id) == Role::Downgrader || std::mem::replace(&mut found[id], true) {
                    continue;
                }
                for (cell, delta) in net.modes[id].deltas().chain(net.modes[id].resets.iter().map(|&cell| (cell, -1))) {
                    if delta < 0 && !self.inverted[cell] {
                        robbed.push(cell);
                    } else if !std::mem::replace(&mut cells[cell], true) {
                        pending.extend(&self.users[cell]);
                    }
                }
                for colour in net.written_and_given(id).filter(|&c| !std::mem::replace(&mut colours[c], true)) {
                    pending.extend(self.readers[colour].iter().chain(&self.deciders[colour]));
                }
            }
            for cell in robbed.drain(..).filter(|&cell| !std::mem::replace(&mut cells[cell], true)) {
                pending.extend(&self.users[cell]);
            }
        }
        found
    }
}

impl Net {
    /// The message that a collapsed pool receives in `mode`. It has a place of its own on the way there.
    pub(crate) fn received(&self, mode: ModeId) -> Option<ColourId> {
        let taken = self.modes[mode].deltas().filter(|&(_, delta)| delta < 0);
        let arrives =
            |c: &ColourId| taken.clone().any(|(cell, _)| self.place_of(cell).element.id == self.colours[*c].element.id);
        let is_pool = self.activities[self.activity_of(mode)].kind == "pool";
        self.modes[mode].reads.iter().copied().filter(|_| is_pool).find(arrives)
    }
}
