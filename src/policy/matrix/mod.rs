//! An access matrix and its labellings (Wonnemann, section 3.4.1).

mod sheet;

pub(super) use sheet::Sheet;

use super::labelling::Labelling;
use super::select;
use crate::net::{ColourId, Level, Net, Note, NoteKind, SubjectId, Table};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Rights {
    read: bool,
    write: bool,
}

/// One data object of a matrix, with every subject's rights on it.
pub(super) struct Column {
    pub(super) name: String,
    data: Vec<ColourId>,
    /// `None` where the matrix does not name the subject.
    rights: Table<SubjectId, Option<Rights>>,
    readers: Option<Level>,
}

impl Column {
    /// Definitions 3.17 and 3.18: the object is High, and whoever may not read it is Low.
    pub(super) fn labelling(&self, net: &Net) -> Labelling {
        let mut labelling = Labelling::downgraders(net);
        self.data.iter().for_each(|&colour| labelling.data[colour] = Some(Some(Level::High)));
        let clearance = |rights: &Option<Rights>| match rights {
            Some(Rights { read: true, .. }) => Some(self.readers),
            _ => Some(Some(Level::Low)),
        };
        labelling.subjects = select::by_pool(net, &self.rights).map(clearance);
        labelling
    }
}

impl Sheet {
    /// What the matrix leaves unsaid, and the writes that it forbids.
    pub(super) fn notes(&self, net: &Net, columns: &[Column]) -> Vec<Note> {
        let note = |kind, code, text| Note { kind, code, text, origin: self.origin.clone() };
        let mut acts = net.subjects.map(|_| false);
        let mut writers = net.colours.map(|_| Vec::new());
        for mode in net.modes.iter() {
            let Some(subject) = net.transitions[mode.transition].subject else { continue };
            acts[subject] = true;
            mode.writes.iter().for_each(|&colour| writers[colour].push(subject));
        }
        let name = |subject: SubjectId| net.subjects[subject].element.display();
        let rows = select::by_pool(net, &columns[0].rights);
        let absent = net.subjects.ids().filter(|&subject| acts[subject] && rows[subject].is_none());
        let text = |subject| {
            format!("the access matrix does not name '{}', who therefore may read none of its data", name(subject))
        };
        let mut notes: Vec<_> =
            absent.map(|subject| note(NoteKind::Assumption, "not-in-matrix", text(subject))).collect();
        for column in columns {
            let rights = select::by_pool(net, &column.rights);
            let all = column.data.iter().flat_map(|&colour| &writers[colour]).copied();
            let forbidden = all.filter(|&subject| !rights[subject].is_some_and(|rights| rights.write));
            for subject in forbidden.collect::<BTreeSet<_>>() {
                let text = format!(
                    "'{}' writes '{}' without the right; only reading is certified",
                    name(subject),
                    column.name
                );
                notes.push(note(NoteKind::Warning, "write-without-right", text));
            }
        }
        notes
    }
}
