//! The part of a net that can affect a question: its *cone of influence*.
//!
//! It holds the modes and cells that the question names, every mode that changes such a cell or a
//! label that matters, what those need, and so on. Any other mode leaves the slice as it is, so the
//! slice has the same ties and the same reachable firings. Only its endless runs differ.

use crate::net::{Bag, CellId, Classification, ColourId, Mode, ModeId, Net, Table, bag};
use std::collections::BTreeSet;

/// What a question names.
#[derive(Default)]
pub(crate) struct Seeds {
    pub(crate) modes: Vec<ModeId>,
    pub(crate) cells: Vec<CellId>,
    /// The colours whose labels matter.
    pub(crate) colours: Vec<ColourId>,
    /// The pools that never run dry. They hold no mode back, so they are left out unless among `cells`.
    pub(crate) ample: BTreeSet<CellId>,
}

pub(crate) struct Cone {
    pub(crate) modes: Table<ModeId, bool>,
    pub(crate) cells: Table<CellId, bool>,
    pub(crate) colours: Table<ColourId, bool>,
}

impl Cone {
    pub(crate) fn of(net: &Net, classification: Classification, mut seeds: Seeds) -> Self {
        let (mut changers, mut labellers) = (net.cells.map(|_| Vec::new()), net.colours.map(|_| Vec::new()));
        for (id, mode) in net.modes.entries() {
            mode.deltas().for_each(|(cell, _)| changers[cell].push(id));
            let blank = net.written_and_given(id).filter(|&colour| net.colours[colour].label.is_none());
            blank.filter(|_| classification == Classification::Dynamic).for_each(|colour| labellers[colour].push(id));
        }
        let mut cone = Self {
            modes: net.modes.map(|_| false),
            cells: net.cells.map(|_| false),
            colours: net.colours.map(|_| false),
        };
        loop {
            if let Some(mode) = seeds.modes.pop() {
                if !std::mem::replace(&mut cone.modes[mode], true) {
                    let taken = net.modes[mode].takes.iter().map(|&(cell, _)| cell);
                    seeds.cells.extend(taken.filter(|cell| !seeds.ample.contains(cell)));
                }
            } else if let Some(cell) = seeds.cells.pop() {
                cone.cells[cell] = true;
                seeds.modes.append(&mut changers[cell]);
            } else if let Some(colour) = seeds.colours.pop() {
                cone.colours[colour] = true;
                seeds.colours.extend(labellers[colour].iter().flat_map(|&mode| &net.modes[mode].reads));
                seeds.modes.append(&mut labellers[colour]);
            } else {
                return cone;
            }
        }
    }

    /// The net, numbered as before, in which all that is outside is constant and blocks nothing.
    pub(crate) fn applied_to(&self, net: &Net) -> Net {
        let mut sliced = net.clone();
        let inside = |tokens: &Bag| tokens.iter().copied().filter(|&(cell, _)| self.cells[cell]).collect::<Bag>();
        for Mode { takes, gives, writes, .. } in sliced.modes.iter_mut() {
            // A colour is written only if it is given, so such an arc stays, as a read.
            let reads: Bag = gives.iter().filter(|&&(cell, _)| !self.cells[cell]).map(|&(cell, _)| (cell, 1)).collect();
            *takes = bag([inside(takes), reads.clone()].concat());
            *gives = bag([inside(gives), reads].concat());
            writes.retain(|&colour| self.colours[colour] || net.colours[colour].label.is_some());
        }
        let constants: Bag = net.cells.ids().filter(|&cell| !self.cells[cell]).map(|cell| (cell, 1)).collect();
        sliced.initial.iter_mut().for_each(|marking| *marking = bag([inside(marking), constants.clone()].concat()));
        sliced
    }

    /// The same without the modes outside, and for each of its modes the one that it was.
    pub(super) fn cut_from(&self, net: &Net) -> (Net, Table<ModeId, ModeId>) {
        let mut sliced = self.applied_to(net);
        let originals: Table<ModeId, ModeId> = net.modes.ids().filter(|&mode| self.modes[mode]).collect();
        let mut numbers = net.modes.map(|_| None);
        originals.entries().for_each(|(new, &old)| numbers[old] = Some(new));
        sliced.modes = originals.map(|&mode| std::mem::take(&mut sliced.modes[mode]));
        let owned = sliced.activities.iter_mut().map(|activity| &mut activity.modes);
        for modes in owned.chain(sliced.transitions.iter_mut().map(|transition| &mut transition.modes)) {
            *modes = modes.iter().filter_map(|&mode| numbers[mode]).collect();
        }
        (sliced, originals)
    }

    /// Whether the slice has the states of the whole net.
    pub(super) fn is_whole(&self, net: &Net) -> bool {
        let stays = |(id, mode): (ModeId, &Mode)| {
            self.modes[id]
                && mode.deltas().all(|(cell, _)| self.cells[cell])
                && mode.writes.iter().all(|&colour| self.colours[colour] || net.colours[colour].label.is_some())
        };
        net.modes.entries().all(stays)
    }
}
