//! Isolation of a subject's instances (Wonnemann, section 3.4.2): its part of the net is copied, the
//! original is labelled High and the copies Low. By symmetry one direction is enough.
//!
//! Two departures. A copied colour gets its initial tokens on shared places too, or the copy would
//! be dead and pass unseen. And the control tokens of a compiled process are black, so they cannot
//! carry whom the other pools are serving, as the thesis's coloured ones do: each cell that only
//! an exchange with an instance can mark is copied as well, and so is a whole process that only an
//! instance starts.

mod copies;

use super::requirement::InstanceTerms;
use super::select;
use super::tenants::{Ownership, data_of};
use crate::error::{Origin, Result};
use crate::limits;
use crate::net::{BLACK, CellId, ColourId, Id, Mode, ModeId, Net, Note, NoteKind, PlaceId, SubjectId, Table};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

/// What is copied for each further instance.
pub(super) struct Instances {
    subjects: Vec<SubjectId>,
    count: usize,
    own: Ownership,
    /// The places that nobody else touches.
    private: Table<PlaceId, bool>,
    copied: Table<ColourId, bool>,
    /// The black cells elsewhere whose token belongs to one instance.
    serving: Table<CellId, bool>,
    /// The modes that act for one instance, if the net is correlated.
    bound: Table<ModeId, bool>,
}

fn cells_of(mode: &Mode) -> impl Iterator<Item = CellId> {
    let counted = mode.takes.iter().chain(&mode.gives).chain(&mode.inhibitors);
    counted.map(|&(cell, _)| cell).chain(mode.resets.iter().copied())
}

impl Instances {
    pub(super) fn resolve(net: &Net, terms: &InstanceTerms, origin: &Origin) -> Result<Self> {
        let subjects = select::subjects(net).select(&terms.subjects)?;
        let own = Ownership::new(net, std::slice::from_ref(&subjects));
        let is_own = |mode: &ModeId| own.of_mode(net, *mode).is_some();
        let (inside, outside): (Vec<_>, Vec<_>) = net.modes.ids().partition(is_own);
        if inside.is_empty() {
            return Err(origin.error("this subject performs no activity, so it has no instance to isolate"));
        }
        if (net.places.len() + net.modes.len()).saturating_mul(terms.instances) > limits::NODES {
            return Err(origin.error(format!("so many instances could pass the limit of {} nodes", limits::NODES)));
        }
        let mut private = net.places.map(|_| false);
        for (modes, value) in [(&inside, true), (&outside, false)] {
            modes.iter().flat_map(|&m| cells_of(&net.modes[m])).for_each(|cell| private[net.cells[cell].place] = value);
        }
        let mut copied = net.colours.map(|_| false);
        inside.iter().flat_map(|&mode| data_of(net, mode)).for_each(|colour| copied[colour] = true);
        let (data, places) = (select::data(net), select::places(net));
        data.select(&terms.per_instance)?.into_iter().for_each(|colour| copied[colour] = true);
        let mut common = net.places.map(|_| false);
        for name in &terms.shared {
            if data.find(name).is_empty() && !places.find(name).is_empty() {
                places.find(name).into_iter().for_each(|(place, _)| (private[place], common[place]) = (false, true));
            } else {
                data.select([name])?.into_iter().for_each(|colour| copied[colour] = false);
            }
        }
        let (serving, bound) = (net.cells.map(|_| false), net.modes.map(|_| false));
        let mut instances = Self { subjects, count: terms.instances, own, private, copied, serving, bound };
        if net.process && terms.correlated {
            instances.correlate(net, &common);
            instances.separate_servers(net, &common);
        }
        Ok(instances)
    }

    /// The greatest set of unmarked black cells that only bound modes give to. A mode is bound if it
    /// is the instance's, sends to or receives from it, or takes from such a cell.
    fn correlate(&mut self, net: &Net, common: &Table<PlaceId, bool>) {
        self.serving = net.cells.map(|cell| cell.colour == BLACK && !self.private[cell.place] && !common[cell.place]);
        net.initial.iter().flatten().for_each(|&(cell, _)| self.serving[cell] = false);
        let mut takers = net.cells.map(|_| Vec::new());
        let mut reasons = net.modes.map(|_| 0);
        for (id, mode) in net.modes.entries() {
            reasons[id] = usize::from(self.exchanges(net, id) || self.own.of_mode(net, id).is_some());
            for &(cell, _) in mode.takes.iter().filter(|&&(cell, _)| self.serving[cell]) {
                takers[cell].push(id);
                reasons[id] += 1;
            }
        }
        let mut unbound: Vec<_> = net.modes.ids().filter(|&mode| reasons[mode] == 0).collect();
        while let Some(mode) = unbound.pop() {
            for &(cell, _) in &net.modes[mode].gives {
                self.serving[cell] = false;
                for taker in std::mem::take(&mut takers[cell]) {
                    reasons[taker] -= 1;
                    unbound.extend((reasons[taker] == 0).then_some(taker));
                }
            }
        }
        self.bound = reasons.map(|&count| count > 0);
    }

    fn exchanges(&self, net: &Net, id: ModeId) -> bool {
        let mode = &net.modes[id];
        // A collapsed pool's message is read in place.
        let receives = |&colour: &ColourId| {
            let from_instance = net.colours[colour].label_from.is_some_and(|from| self.own.subjects[from].is_some());
            from_instance && self.copied[colour] && !net.transition_of(id).assumed.contains(&colour)
        };
        mode.deltas().any(|(cell, _)| self.copied[net.cells[cell].colour]) || mode.reads.iter().any(receives)
    }

    /// A translation runs one instance of a process at a time, which would make the parties wait for
    /// each other. So where all of a process is bound, its marked cells are copied too.
    fn separate_servers(&mut self, net: &Net, common: &Table<PlaceId, bool>) {
        let is_control = |&cell: &CellId| net.cells[cell].colour == BLACK && !common[net.cells[cell].place];
        let mut processes = UnionFind::new(net.cells.len() + net.modes.len());
        for (id, mode) in net.modes.entries() {
            cells_of(mode)
                .filter(is_control)
                .for_each(|c| _ = processes.union(c.index(), net.cells.len() + id.index()));
        }
        let unbound = net.modes.ids().filter(|&mode| !self.bound[mode]);
        let shared: FxHashSet<usize> = unbound.map(|mode| processes.find(net.cells.len() + mode.index())).collect();
        for cell in net.cells.ids().filter(is_control).filter(|&cell| !self.private[net.cells[cell].place]) {
            self.serving[cell] |= !shared.contains(&processes.find(cell.index()));
        }
    }

    pub(super) fn name<'a>(&self, net: &'a Net) -> &'a str {
        net.subjects[self.subjects[0]].element.display()
    }

    pub(super) fn notes(&self, net: &Net, origin: &Origin) -> Vec<Note> {
        let note = |kind, code, text| Note { kind, code, text, origin: origin.clone() };
        let name = self.name(net);
        let mut notes =
            vec![note(NoteKind::Bound, "instances", format!("'{name}' is isolated among {} instances", self.count))];
        let copied = net.colours.entries().filter(|&(id, _)| self.copied[id]);
        let data: Vec<_> = copied.map(|(_, colour)| format!("'{}'", colour.element.display())).collect();
        if !data.is_empty() {
            let text = format!(
                "each instance of '{name}' has its own {}; list under `shared` what they have in common",
                data.join(", ")
            );
            notes.push(note(NoteKind::Assumption, "own-data", text));
        }
        if self.serving.contains(&true) {
            let text = format!(
                "whoever has exchanged a message with an instance of '{name}' goes on with that instance; `correlated = false` lifts this"
            );
            notes.push(note(NoteKind::Assumption, "correlated", text));
        }
        notes
    }
}
