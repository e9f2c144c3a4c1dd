//! Asking in one check what each of many steps could observe.
//!
//! A chain ends at the first observer, who would so hide all that come later. A *probe* is instead an
//! observer beside a step: it can fire whenever that step can, reads what it reads, and changes nothing.

use crate::net::{ActivityId, Element, Level, Mode, ModeId, Net, Subject, Transition};

/// Adds an activity that probes `modes`.
pub(super) fn add(net: &mut Net, modes: impl IntoIterator<Item = ModeId>) -> ActivityId {
    // No file can give an element this id.
    let element = Element::new(format!("\0probe {}", net.activities.len()), "", Default::default());
    let subject = net.subjects.push(Subject { element: element.clone(), clearance: Some(Level::Low), parent: None });
    let activity = net.add_activity(element, "transition");
    for id in modes {
        let guard = net.transition_of(id).guard.clone();
        let transition =
            net.add_transition(Transition { activity, subject: Some(subject), guard, ..Transition::default() });
        let Mode { takes, reads, inhibitors, .. } = net.modes[id].clone();
        net.add_mode(Mode { transition, gives: takes.clone(), takes, reads, inhibitors, ..Mode::default() });
    }
    activity
}
