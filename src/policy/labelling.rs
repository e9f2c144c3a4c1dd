//! Putting one labelling on a net, with what follows from it: a lane has its pool's clearance, the
//! contents of a subprocess have its label, and choosing a secret activity is secret.

use super::select::outwards;
use crate::net::{ActivityId, ColourId, Label, Level, Net, SubjectId, Table};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is said of each element outright. The outer `None` leaves it open to inheritance; the
/// inner one says "neutral".
pub(super) struct Labelling {
    pub(super) subjects: Table<SubjectId, Option<Option<Level>>>,
    pub(super) data: Table<ColourId, Option<Option<Level>>>,
    pub(super) activities: Table<ActivityId, Option<Option<Label>>>,
}

/// Where the labels came from that nobody gave outright.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    /// The pool or lane whose clearance a lane has.
    pub(crate) subjects: FxHashMap<SubjectId, SubjectId>,
    /// The sender whose clearance a message has.
    pub(crate) data: FxHashMap<ColourId, SubjectId>,
    /// The subprocess or call whose label an activity has.
    pub(crate) activities: FxHashMap<ActivityId, ActivityId>,
    /// The decisions' flows that are reported as this secret activity.
    pub(crate) choices: FxHashMap<ActivityId, Vec<ActivityId>>,
}

impl Labelling {
    pub(super) fn empty(net: &Net) -> Self {
        let (subjects, data) = (net.subjects.map(|_| None), net.colours.map(|_| None));
        Self { subjects, data, activities: net.activities.map(|_| None) }
    }

    /// Replaces all of `net`'s labels.
    pub(super) fn apply(&self, net: &mut Net) -> Derived {
        let mut derived = Derived::default();
        for id in net.subjects.ids() {
            let named = outwards(id, |s| net.subjects[s].parent).find(|&s| self.subjects[s].is_some());
            net.subjects[id].clearance = named.and_then(|s| self.subjects[s].flatten());
            derived.subjects.extend(named.filter(|&s| s != id).map(|s| (id, s)));
        }
        for id in net.colours.ids() {
            let sender = net.colours[id].label_from.filter(|_| self.data[id].is_none());
            net.colours[id].label = sender.map_or(self.data[id].flatten(), |s| net.subjects[s].clearance);
            derived.data.extend(sender.filter(|_| net.colours[id].label.is_some()).map(|s| (id, s)));
        }
        let givers: Table<ActivityId, _> = net.activities.ids().map(|id| self.label_giver(net, id)).collect();
        for transition in net.transitions.iter_mut() {
            transition.label = self.activities[givers[transition.activity]].flatten();
        }
        derived.activities = givers.entries().filter(|&(id, &giver)| id != giver).map(|(id, &g)| (id, g)).collect();
        derived
    }

    /// The activity whose label `id` has. `Low` changes nothing, so it cannot undo a caller's label.
    fn label_giver(&self, net: &Net, id: ActivityId) -> ActivityId {
        let decides = |&a: &ActivityId| matches!(self.activities[a].flatten(), Some(Label::High | Label::Downgrade));
        outwards(id, |a| net.activities[a].parent).find(decides).unwrap_or(id)
    }

    /// Labels High each flow that chooses a secret activity, and makes it a part of that activity.
    pub(super) fn hide_choices(&self, net: &mut Net, derived: &mut Derived) {
        let mut emptied = FxHashSet::default();
        for id in net.transitions.ids() {
            let flow = &net.transitions[id];
            let is_secret = |&a: &ActivityId| self.activities[self.label_giver(net, a)] == Some(Some(Label::High));
            let Some(secret) = flow.chooses.iter().copied().find(is_secret) else { continue };
            if flow.label == Some(Label::Downgrade) || flow.activity == secret {
                continue;
            }
            emptied.insert(flow.activity);
            derived.choices.entry(secret).or_default().push(flow.activity);
            net.activities[secret].modes.extend(&flow.modes);
            net.transitions[id].label = Some(Label::High);
            net.transitions[id].activity = secret;
        }
        for id in emptied {
            let modes = std::mem::take(&mut net.activities[id].modes);
            net.activities[id].modes = modes.into_iter().filter(|&mode| net.activity_of(mode) == id).collect();
        }
    }
}
