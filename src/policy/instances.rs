//! Isolation of a subject's instances (Wonnemann, section 3.4.2): its part of the net is copied, the
//! original is labelled High and the copies Low. By symmetry one direction is enough.
//!
//! Two departures. A copied colour gets its initial tokens on shared places too, or the copy would
//! be dead and pass unseen. And the control tokens of a compiled process are black, so they cannot
//! carry whom the other pools are serving, as the thesis's coloured ones do: each cell that only
//! an exchange with an instance can mark is copied as well, and so is a whole process that only an
//! instance starts.

use super::labelling::Labelling;
use super::requirement::InstanceTerms;
use super::select;
use super::tenants::{Ownership, data_of, initial_data};
use crate::error::{Origin, Result};
use crate::limits;
use crate::net::{
    Activity, ActivityId, BLACK, Bag, Cell, CellId, Colour, ColourId, Element, Id, Level, Mode, ModeId, Net, Note,
    NoteKind, Place, PlaceId, Subject, SubjectId, Table, Transition, TransitionId, bag,
};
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

    /// The net with all instances, and its labelling.
    pub(super) fn expand(&self, base: &Net) -> (Net, Labelling) {
        let mut net = base.clone();
        let mut ids = taken_ids(base);
        let mut parties = vec![self.subjects.clone()];
        let mut owned: Vec<_> = base.colours.ids().filter(|&c| self.copied[c]).map(|colour| (colour, 0)).collect();
        let mut copies = Vec::new();
        for party in 1..self.count {
            let copy = Counterpart::new(self, base, &mut net, |element| renamed(element, party + 1, &mut ids));
            base.transitions.ids().for_each(|transition| copy.add_transition(self, base, transition, &mut net));
            for (index, marking) in base.initial.iter().enumerate() {
                let added = marking.iter().filter(|&&(cell, _)| copy.cells[cell] != cell);
                net.initial[index] =
                    bag(net.initial[index].iter().copied().chain(added.map(|&(c, n)| (copy.cells[c], n))));
            }
            parties.push(self.subjects.iter().map(|&subject| copy.subjects[subject]).collect());
            owned.extend(base.colours.ids().filter(|&c| self.copied[c]).map(|colour| (copy.colours[colour], party)));
            copies.push(copy);
        }
        net.finals.clear();
        let mut ownership = Ownership::new(&net, &parties);
        copies.iter().for_each(|copy| copy.extend_tests(&ownership, base, &mut net));
        let present = initial_data(&net);
        owned.into_iter().filter(|&(colour, _)| present[colour]).for_each(|(c, party)| ownership.data[c] = Some(party));
        let mut labelling = ownership.labelling(&net, 0);
        for (id, colour) in net.colours.entries() {
            if present[id] && ownership.data[id].is_none() && colour.label_from.is_none() {
                labelling.data[id] = Some(Some(Level::Low));
            }
        }
        (net, labelling)
    }
}

/// The ids in use, each with the kind of its element: a colour and a transition may share one.
type Ids = FxHashSet<(u8, String)>;
const NODE: u8 = 0;
const DATUM: u8 = 1;
const SUBJECT: u8 = 2;

fn taken_ids(net: &Net) -> Ids {
    let nodes = net.places.iter().map(|p| &p.element).chain(net.activities.iter().map(|a| &a.element));
    let data = net.colours.iter().map(|colour| (DATUM, &colour.element));
    let subjects = net.subjects.iter().map(|subject| (SUBJECT, &subject.element));
    nodes.map(|element| (NODE, element)).chain(data).chain(subjects).map(|(kind, e)| (kind, e.id.clone())).collect()
}

/// `Bidder2`, as in the thesis; `t1_2` where digits would run together.
fn renamed((kind, element): (u8, &Element), instance: usize, taken: &mut Ids) -> Element {
    let mut stem = element.id.clone();
    if stem.ends_with(|c: char| c.is_ascii_digit()) {
        stem.push('_');
    }
    while !taken.insert((kind, format!("{stem}{instance}"))) {
        stem.push('_');
    }
    let name = if element.display() == element.id { String::new() } else { format!("{} ({instance})", element.name) };
    let description = element.description.as_ref().map(|description| format!("{description} ({instance})").into());
    Element { description, ..Element::new(format!("{stem}{instance}"), &name, element.origin.clone()) }
}

/// One further instance: each element's counterpart, which is the element itself if it is shared.
struct Counterpart {
    subjects: Table<SubjectId, SubjectId>,
    colours: Table<ColourId, ColourId>,
    activities: Table<ActivityId, ActivityId>,
    cells: Table<CellId, CellId>,
}

/// Maps the chosen ids to consecutive new ones from `next` on.
fn counterparts<I: Id, T>(table: &Table<I, T>, next: usize, chosen: impl Fn(I) -> bool) -> Table<I, I> {
    let mut fresh = (next..).map(I::new);
    table.ids().map(|id| if chosen(id) { fresh.next().unwrap_or(id) } else { id }).collect()
}

impl Counterpart {
    /// Adds the copy's subjects, colours, activities and cells to `net`.
    fn new(plan: &Instances, base: &Net, net: &mut Net, mut rename: impl FnMut((u8, &Element)) -> Element) -> Self {
        let subjects = counterparts(&base.subjects, net.subjects.len(), |id| plan.own.subjects[id].is_some());
        for (_, subject) in base.subjects.entries().filter(|&(id, _)| subjects[id] != id) {
            let parent = subject.parent.map(|parent| subjects[parent]);
            net.subjects.push(Subject { element: rename((SUBJECT, &subject.element)), parent, ..subject.clone() });
        }
        let colours = counterparts(&base.colours, net.colours.len(), |id| plan.copied[id]);
        for (_, colour) in base.colours.entries().filter(|&(id, _)| colours[id] != id) {
            let label_from = colour.label_from.map(|sender| subjects[sender]);
            net.colours.push(Colour {
                element: rename((DATUM, &colour.element)),
                label_from,
                aliases: Vec::new(),
                ..colour.clone()
            });
        }
        let mut own = base.activities.map(|_| false);
        for (id, transition) in base.transitions.entries() {
            own[transition.activity] |= plan.own.transitions[id].is_some();
        }
        let activities = counterparts(&base.activities, net.activities.len(), |id| own[id]);
        for (_, activity) in base.activities.entries().filter(|&(id, _)| activities[id] != id) {
            let (element, parent) = (rename((NODE, &activity.element)), activity.parent.map(|p| activities[p]));
            net.activities.push(Activity { element, parent, modes: Vec::new(), ..activity.clone() });
        }
        let copy_place = |(id, place): (PlaceId, &Place)| match plan.private[id] {
            true => net.add_place(rename((NODE, &place.element)), place.kind),
            false => id,
        };
        let places: Table<PlaceId, _> = base.places.entries().map(copy_place).collect();
        let copy_cell = |(id, cell): (CellId, &Cell)| {
            let original = &base.places[cell.place];
            let place = if plan.serving[id] {
                net.add_place(original.element.clone(), original.kind)
            } else {
                places[cell.place]
            };
            net.cell(place, colours[cell.colour])
        };
        let cells = base.cells.entries().map(copy_cell).collect();
        Self { subjects, colours, activities, cells }
    }

    fn data(&self, colours: &[ColourId]) -> Vec<ColourId> {
        colours.iter().map(|&colour| self.colours[colour]).collect()
    }

    fn tokens(&self, tokens: &[(CellId, u32)]) -> Bag {
        tokens.iter().map(|&(cell, count)| (self.cells[cell], count)).collect()
    }

    /// The instance's transitions are copied; another gets a further mode for each that involves the instance.
    fn add_transition(&self, plan: &Instances, base: &Net, id: TransitionId, net: &mut Net) {
        let original = &base.transitions[id];
        let own = plan.own.transitions[id].is_some();
        let guard = self.data(&original.guard);
        let separate = own || original.modes.iter().all(|&mode| plan.bound[mode]);
        let transition = if separate {
            net.add_transition(Transition {
                activity: if own { self.activities[original.activity] } else { original.activity },
                callers: original.callers.iter().map(|&activity| self.activities[activity]).collect(),
                subject: original.subject.map(|subject| self.subjects[subject]),
                chooses: original.chooses.iter().map(|&activity| self.activities[activity]).collect(),
                guard,
                ..original.clone()
            })
        } else {
            let both = &mut net.transitions[id].guard;
            both.extend(guard);
            both.sort_unstable();
            both.dedup();
            id
        };
        for mode in original.modes.iter().map(|&mode| &base.modes[mode]) {
            let mut copy = Mode {
                transition,
                takes: self.tokens(&mode.takes),
                gives: self.tokens(&mode.gives),
                reads: self.data(&mode.reads),
                writes: self.data(&mode.writes),
                deletes: self.data(&mode.deletes),
                ..mode.clone()
            };
            if own {
                copy.inhibitors = self.tokens(&mode.inhibitors);
                copy.resets = mode.resets.iter().map(|&cell| self.cells[cell]).collect();
            }
            let same = (&copy.takes, &copy.gives, &copy.reads, &copy.writes)
                == (&mode.takes, &mode.gives, &mode.reads, &mode.writes);
            if separate || !same {
                net.add_mode(copy);
            }
        }
    }

    /// An outsider that tests or clears a cell does so for every instance.
    fn extend_tests(&self, ownership: &Ownership, base: &Net, net: &mut Net) {
        let original = |cell: CellId| cell.index() < base.cells.len() && self.cells[cell] != cell;
        for id in net.modes.ids() {
            let outsider = ownership.of_mode(net, id).is_none();
            let mode = &net.modes[id];
            if outsider && !(mode.inhibitors.is_empty() && mode.resets.is_empty()) {
                let mut wider = mode.clone();
                wider
                    .inhibitors
                    .extend(mode.inhibitors.iter().filter(|t| original(t.0)).map(|&(c, n)| (self.cells[c], n)));
                wider.resets.extend(mode.resets.iter().filter(|&&cell| original(cell)).map(|&cell| self.cells[cell]));
                net.modes[id] = net.normalised(wider);
            }
        }
    }
}
