//! Adding the further instances to the net.

use super::Instances;
use crate::net::{
    Activity, ActivityId, Bag, Cell, CellId, Colour, ColourId, Element, Id, Level, Mode, Net, Place, PlaceId, Subject,
    SubjectId, Table, Transition, TransitionId, bag,
};
use crate::policy::labelling::Labelling;
use crate::policy::tenants::{Ownership, initial_data};
use rustc_hash::FxHashSet;

impl Instances {
    /// The net with all instances, and its labelling.
    pub(in crate::policy) fn expand(&self, base: &Net) -> (Net, Labelling) {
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
                incomplete: original.incomplete.iter().map(|&activity| self.activities[activity]).collect(),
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
