//! Tenants that must all be isolated from each other: one labelling a tenant, in which it is High,
//! the other tenants are Low and the platform is neutral (Wonnemann, section 3.4.2, footnote 6).

use super::labelling::Labelling;
use super::requirement::Sides;
use super::select::{self, around};
use crate::error::Result;
use crate::names::Pattern;
use crate::net::{BLACK, ColourId, Label, Level, ModeId, Net, PlaceKind, SubjectId, Table, Transition, TransitionId};

/// Who owns what; a party is a number.
pub(super) struct Ownership {
    pub(super) subjects: Table<SubjectId, Option<usize>>,
    pub(super) transitions: Table<TransitionId, Option<usize>>,
    pub(super) data: Table<ColourId, Option<usize>>,
}

impl Ownership {
    /// A party owns its subjects' lanes, their activities, and what those contain or call. It owns no data yet.
    pub(super) fn new(net: &Net, parties: &[Vec<SubjectId>]) -> Self {
        let mut named = net.subjects.map(|_| None);
        for (party, subjects) in parties.iter().enumerate() {
            subjects.iter().for_each(|&subject| named[subject] = Some(party));
        }
        let subjects = select::by_pool(net, &named);
        let mut performed = net.activities.map(|_| None);
        for transition in net.transitions.iter() {
            let party = transition.subject.and_then(|subject| subjects[subject]);
            performed[transition.activity] = performed[transition.activity].or(party);
        }
        let owner = |transition: &Transition| {
            let callers = around(net, transition.activity, transition).skip(1).filter_map(|a| performed[a]);
            transition.subject.and_then(|subject| subjects[subject]).into_iter().chain(callers).next()
        };
        Self { transitions: net.transitions.map(owner), subjects, data: net.colours.map(|_| None) }
    }

    pub(super) fn of_mode(&self, net: &Net, mode: ModeId) -> Option<usize> {
        self.transitions[net.modes[mode].transition]
    }

    /// The labelling in which `secret` is High and every other party is Low.
    pub(super) fn labelling(&self, net: &Net, secret: usize) -> Labelling {
        let level = |party: &Option<usize>| party.map(|party| if party == secret { Level::High } else { Level::Low });
        let mut labelling = Labelling::downgraders(net);
        labelling.subjects = self.subjects.map(|party| Some(level(party)));
        labelling.data = self.data.map(|party| level(party).map(Some));
        for id in net.transitions.ids().filter(|&id| self.transitions[id] == Some(secret)) {
            labelling.transitions[id].get_or_insert(Label::High);
        }
        labelling
    }
}

/// Every colour that `mode` moves, reads, writes or decides on, perhaps repeatedly.
pub(super) fn data_of(net: &Net, id: ModeId) -> impl Iterator<Item = ColourId> {
    let mode = &net.modes[id];
    let accessed = mode.reads.iter().chain(&mode.writes).chain(&net.transition_of(id).guard).copied();
    net.colours_in(&mode.takes).chain(net.colours_in(&mode.gives)).chain(accessed).filter(|&colour| colour != BLACK)
}

/// Which colours are there at the start. A process's message is not, though the cell that will keep it is marked.
pub(super) fn initial_data(net: &Net) -> Table<ColourId, bool> {
    let mut present = net.colours.map(|_| false);
    net.initial.iter().flat_map(|marking| net.colours_in(marking)).for_each(|colour| present[colour] = true);
    for cell in net.cells.iter().filter(|cell| net.places[cell.place].kind == PlaceKind::Message) {
        present[cell.colour] = false;
    }
    present[BLACK] = false;
    present
}

/// The tenants' names, and what each owns: the initial data that no other tenant touches, and what `data` gives it.
pub(super) fn resolve(
    net: &Net,
    tenants: &Sides,
    data: &[(Pattern, Vec<Pattern>)],
) -> Result<(Vec<String>, Ownership)> {
    let (subjects, colours) = (select::subjects(net), select::data(net));
    let tenants = tenants.resolve(&subjects, |subject| net.subjects[subject].parent)?;
    let mut ownership = Ownership::new(net, &tenants);
    let mut exclusive = initial_data(net);
    for mode in net.modes.ids() {
        let Some(tenant) = ownership.of_mode(net, mode) else { continue };
        for colour in data_of(net, mode) {
            exclusive[colour] &= *ownership.data[colour].get_or_insert(tenant) == tenant;
        }
    }
    ownership.data = ownership.data.entries().map(|(colour, owner)| owner.filter(|_| exclusive[colour])).collect();
    let mut lines = Vec::new();
    for (tenant, owned) in data {
        for subject in subjects.select([tenant])? {
            let name = net.subjects[subject].element.display();
            let owner =
                ownership.subjects[subject].ok_or_else(|| tenant.origin.error(format!("'{name}' is no tenant")))?;
            lines.extend(owned.iter().map(|datum| (datum.clone(), owner)));
        }
    }
    for (colour, owner) in colours.assign(&lines)?.entries() {
        ownership.data[colour] = owner.or(ownership.data[colour]);
    }
    let name = |tenant: &Vec<SubjectId>| net.subjects[tenant[0]].element.display().to_owned();
    Ok((tenants.iter().map(name).collect(), ownership))
}
