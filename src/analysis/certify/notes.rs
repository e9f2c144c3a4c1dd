//! A certificate's warnings and notes: where a pass may mean less than it seems to, and where the
//! net breaks the thesis's conditions on an IFnet (Definitions 3.11, 3.13 and 3.14).

use super::behaviour::{self, Walk};
use crate::criteria::{Outcome, Question};
use crate::error::Origin;
use crate::net::{ActivityId, ColourId, Element, Label, Level, ModeId, Net, Note, NoteKind, PlaceId, Role, Table};
use crate::policy::Part;
use crate::symbolic::possible_labels;
use std::collections::BTreeSet;

/// A note names at most so many elements.
const NAMED: usize = 10;

pub(super) struct Remarks<'a> {
    pub(super) part: &'a Part,
    pub(super) question: &'a Question,
    pub(super) outcome: &'a Outcome,
    /// There are other parts, so a warning must say which one it is about.
    pub(super) several: bool,
}

impl Remarks<'_> {
    /// What does not depend on the labels is said only of the `first` part.
    pub(super) fn all(&self, first: bool) -> Vec<Note> {
        let net = &self.part.net;
        let has_choices = !net.process && net.transitions.iter().any(|transition| transition.modes.len() > 1);
        let walk = (first && (has_choices || self.outcome.dead.is_none())).then(|| behaviour::walk(net));
        let dead = self.dead(walk.as_ref());
        let high =
            possible_labels(net, self.question.classification, &Vec::from_iter(net.modes.ids())).map(|may| may.high);
        let mut notes = self.empty_pass(&high);
        notes.extend(self.never_firing(&dead));
        notes.extend(unread_secrets(net));
        // A translation gives each branch its guard. What else competes there is its own bookkeeping.
        if !net.process {
            notes.extend(unguarded_rivals(net, &high));
        }
        if self.several {
            notes.iter_mut().for_each(|note| note.text = format!("in {}, {}", self.part.name, note.text));
        }
        if first {
            let dead = dead.iter().map(|&id| &net.activities[id].element);
            notes.extend(about(NoteKind::Note, "dead-transitions", "these can never fire (Def. 3.13)", dead));
            if !net.process {
                notes.extend(connectedness(net));
                notes.extend(walk.and_then(|walk| determinism(net, &walk)));
            }
        }
        notes
    }

    fn dead(&self, walk: Option<&Walk>) -> Vec<ActivityId> {
        let net = &self.part.net;
        let unless = |fires: &Table<ActivityId, bool>| net.activities.ids().filter(|&id| !fires[id]).collect();
        let mut dead: Vec<_> = match (&self.outcome.dead, walk) {
            (Some(dead), _) => dead.clone(),
            (None, Some(walk)) if walk.complete => unless(&walk.fired),
            (None, _) => unless(&behaviour::may_fire(net)),
        };
        dead.retain(|&id| !net.activities[id].modes.is_empty());
        dead
    }

    fn empty_pass(&self, high: &Table<ColourId, bool>) -> Vec<Note> {
        let net = &self.part.net;
        if !self.outcome.violations.is_empty() || self.outcome.stop.is_some() {
            return Vec::new();
        }
        let observed = net
            .modes
            .ids()
            .any(|mode| net.clearance_of(mode) == Some(Level::Low) && net.role(mode) != Role::Downgrader);
        let secret = high.contains(&true) || net.transitions.iter().any(|t| t.label == Some(Label::High));
        let causes = [
            (observed, "no-observer", "there is no observer, since no activity has a subject cleared Low"),
            (secret, "no-secret", "nothing is secret, since no datum and no activity is High"),
        ];
        let note = |(_, code, cause)| Note {
            kind: NoteKind::Warning,
            code,
            text: format!("the pass may be empty: {cause}"),
            origin: Origin::default(),
        };
        causes.into_iter().filter(|&(present, ..)| !present).map(note).collect()
    }

    fn never_firing(&self, dead: &[ActivityId]) -> Vec<Note> {
        let net = &self.part.net;
        let of = |role, code, text| {
            let dead = dead.iter().map(|&id| &net.activities[id]);
            let with_role = dead.filter(|activity| activity.modes.iter().any(|&mode| net.role(mode) == role));
            about(NoteKind::Warning, code, text, with_role.map(|activity| &activity.element))
        };
        let secrets = of(Role::Secret, "dead-secret", "a pass may be empty, since these secrets can never fire");
        let observers =
            of(Role::Observer, "dead-observer", "a pass may be empty, since these observers can never fire");
        let stepless = self.part.derived.stepless.iter().map(|&id| &net.activities[id].element);
        let text = "a pass may be empty, since these pools take no step that could be secret; label their messages";
        secrets.into_iter().chain(observers).chain(about(NoteKind::Warning, "dead-secret", text, stepless)).collect()
    }
}

/// One note on all of `elements`, if there are any.
fn about<'a>(
    kind: NoteKind,
    code: &'static str,
    text: &str,
    elements: impl Iterator<Item = &'a Element>,
) -> Option<Note> {
    let elements: Vec<_> = elements.collect();
    let origin = elements.first()?.origin.clone();
    let mut names: Vec<_> = elements.iter().take(NAMED).map(|element| format!("'{}'", element.described())).collect();
    if elements.len() > NAMED {
        names.push(format!("and {} more", elements.len() - NAMED));
    }
    Some(Note { kind, code, text: format!("{text}: {}", names.join(", ")), origin })
}

fn unread_secrets(net: &Net) -> Option<Note> {
    let mut unread = net.colours.map(|colour| colour.label == Some(Level::High));
    let guards = net.transitions.iter().flat_map(|transition| &transition.guard);
    net.modes.iter().flat_map(|mode| &mode.reads).chain(guards).for_each(|&colour| unread[colour] = false);
    let unread = net.colours.entries().filter(|&(id, _)| unread[id]).map(|(_, colour)| &colour.element);
    about(NoteKind::Warning, "unread-secret", "a pass may be empty, since nothing reads these High data", unread)
}

/// A default branch that lacks its siblings' guard is taken to be possible whatever the secret is.
fn unguarded_rivals(net: &Net, high: &Table<ColourId, bool>) -> Vec<Note> {
    let consumed = |mode: ModeId| net.modes[mode].deltas().filter(|&(_, delta)| delta < 0).map(|(cell, _)| cell);
    let mut decider = net.cells.map(|_| None);
    for mode in net.modes.ids().filter(|&mode| net.role(mode) != Role::Downgrader) {
        if let Some(&secret) = net.transition_of(mode).guard.iter().find(|&&colour| high[colour]) {
            consumed(mode).for_each(|cell| decider[cell] = decider[cell].or(Some((net.activity_of(mode), secret))));
        }
    }
    let mut warned = BTreeSet::new();
    let mut notes = Vec::new();
    for mode in net.modes.ids().filter(|&mode| net.transition_of(mode).guard.is_empty()) {
        let id = net.activity_of(mode);
        let rival = consumed(mode).find_map(|cell| decider[cell].filter(|&(other, _)| other != id));
        let Some((guarded, secret)) = rival.filter(|_| warned.insert(id)) else { continue };
        let element = &net.activities[id].element;
        let text = format!(
            "'{}' has no guard, but is a rival of '{}', which decides on the secret '{}'; \
             if it is a default branch, give it that guard too",
            element.described(),
            net.activities[guarded].element.described(),
            net.colours[secret].element.described()
        );
        notes.push(Note { kind: NoteKind::Warning, code: "unguarded-rival", text, origin: element.origin.clone() });
    }
    notes
}

/// Definition 3.11: there are places without inputs, and a path leads from one to every node.
fn connectedness(net: &Net) -> Option<Note> {
    let place = |&(cell, _): &(_, u32)| net.cells[cell].place;
    let mut is_source = net.places.map(|_| true);
    let mut takers = net.places.map(|_| Vec::new());
    for (id, mode) in net.modes.entries() {
        mode.gives.iter().for_each(|tokens| is_source[place(tokens)] = false);
        mode.takes.iter().for_each(|tokens| takers[place(tokens)].push(net.activity_of(id)));
    }
    let mut pending: Vec<PlaceId> = net.places.ids().filter(|&place| is_source[place]).collect();
    if pending.is_empty() {
        let text = "the net has no start place, which is one without incoming arcs (Def. 3.11)".to_owned();
        return Some(Note { kind: NoteKind::Note, code: "no-start-place", text, origin: Origin::default() });
    }
    let (mut places, mut activities) = (is_source, net.activities.map(|_| false));
    while let Some(from) = pending.pop() {
        places[from] = true;
        for activity in std::mem::take(&mut takers[from]) {
            if !std::mem::replace(&mut activities[activity], true) {
                pending
                    .extend(net.activities[activity].modes.iter().flat_map(|&mode| &net.modes[mode].gives).map(place));
            }
        }
    }
    let activities = net.activities.entries().filter(|&(id, _)| !activities[id]).map(|(_, a)| &a.element);
    let places = net.places.entries().filter(|&(id, _)| !places[id]).map(|(_, place)| &place.element);
    about(
        NoteKind::Note,
        "not-connected",
        "no path leads from a start place to these (Def. 3.11)",
        activities.chain(places),
    )
}

fn determinism(net: &Net, walk: &Walk) -> Option<Note> {
    let ambiguous = net.transitions.entries().filter(|&(id, _)| walk.ambiguous[id]);
    let text = "the net is not T-deterministic (Def. 3.14), since these can have two modes enabled at once";
    let found =
        about(NoteKind::Note, "not-t-deterministic", text, ambiguous.map(|(_, t)| &net.activities[t.activity].element));
    let open = net.transitions.iter().filter(|transition| !walk.complete && transition.modes.len() > 1);
    let text = "T-determinism (Def. 3.14) was left undecided for these, which have several modes";
    found.or_else(|| {
        about(NoteKind::Note, "t-determinism-open", text, open.map(|t| &net.activities[t.activity].element))
    })
}
