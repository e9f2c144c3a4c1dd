//! Some tables may declare a subject or a datum, so a misspelt name there is no error. It would turn
//! an observer into a relay, or a secret into nothing. What is declared and then left idle gets a warning.

use super::labelling::Labelling;
use crate::names;
use crate::net::{Element, Net, Note, NoteKind};

/// `policy` is the policy's path, which is the origin of all that it declares.
pub(super) fn suspects(net: &Net, policy: &str, labelling: &Labelling) -> Vec<Note> {
    let is_new = |element: &Element| *element.origin.file == *policy;
    let warning = |code, kind, element: &Element, known: &[&Element], consequence| {
        let known = known.iter().filter(|other| other.id != element.id).map(|other| other.display());
        let text = format!("{}. The policy adds it, {consequence}", names::unknown(kind, &element.id, known));
        Note { kind: NoteKind::Warning, code, text, origin: element.origin.clone() }
    };
    let subjects: Vec<_> = net.subjects.iter().map(|subject| &subject.element).collect();
    let uncleared = net.subjects.ids().filter(|&id| labelling.subjects[id].is_none());
    let uncleared = uncleared.map(|id| &net.subjects[id].element).filter(|new| is_new(new) && new.id != "outside");
    let mut notes: Vec<_> =
        uncleared.map(|new| warning("new-subject", "subject", new, &subjects, "with no clearance")).collect();

    let mut idle = labelling.data.map(Option::is_none);
    net.modes.iter().flat_map(|mode| &mode.writes).for_each(|&colour| idle[colour] = false);
    let data: Vec<_> = net.colours.iter().skip(1).map(|colour| &colour.element).collect();
    let idle = net.colours.ids().filter(|&id| idle[id]).map(|id| &net.colours[id].element).filter(|new| is_new(new));
    notes.extend(idle.map(|new| warning("new-datum", "datum", new, &data, "but nothing labels or writes it")));
    notes
}
