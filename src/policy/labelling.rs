//! Putting one labelling on a net, with what follows from it: a lane has its pool's clearance, the
//! contents of a subprocess have its label, and choosing a secret activity is secret.

use super::select::{around, outwards};
use crate::net::{ActivityId, ColourId, Label, Level, Net, Phase, SubjectId, Table, Transition, TransitionId};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is said of each element outright. The outer `None` leaves it open to inheritance; the
/// inner one says "neutral".
pub(super) struct Labelling {
    pub(super) subjects: Table<SubjectId, Option<Option<Level>>>,
    pub(super) data: Table<ColourId, Option<Option<Level>>>,
    pub(super) activities: Table<ActivityId, Option<Option<Label>>>,
    /// A strategy's labels, which come before those of the activities.
    pub(super) transitions: Table<TransitionId, Option<Label>>,
}

/// Where the labels came from that nobody gave outright.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derived {
    /// The pool or lane whose clearance a lane has.
    pub(crate) subjects: FxHashMap<SubjectId, SubjectId>,
    /// The sender whose clearance a message has.
    pub(crate) data: FxHashMap<ColourId, SubjectId>,
    /// The subprocess or call whose label a transition has.
    pub(crate) inherited: FxHashMap<TransitionId, ActivityId>,
    /// The decision's flow that a transition was, before it became part of the secret that it chooses.
    pub(crate) choices: FxHashMap<TransitionId, ActivityId>,
    /// The collapsed pools that are labelled High, but receive nothing and so take no step.
    pub(crate) stepless: Vec<ActivityId>,
}

impl Labelling {
    /// What a labelling strategy starts from: `net`'s downgraders, and nothing else.
    pub(super) fn downgraders(net: &Net) -> Self {
        Self {
            subjects: net.subjects.map(|_| None),
            data: net.colours.map(|_| None),
            activities: net.activities.map(|_| None),
            transitions: net.transitions.map(|t| t.label.filter(|&label| label == Label::Downgrade)),
        }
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
        for id in net.transitions.ids() {
            let transition = &net.transitions[id];
            let giver = self.label_giver(net, transition.activity, transition);
            derived.inherited.extend((giver != transition.activity).then_some((id, giver)));
            let label =
                self.activities[giver].flatten().filter(|&label| label != Label::Downgrade || runs(transition, giver));
            net.transitions[id].label = self.transitions[id].or(label);
        }
        let pools = net.activities.entries().filter(|(_, pool)| pool.kind == "pool" && pool.modes.is_empty());
        derived.stepless =
            pools.map(|(id, _)| id).filter(|&id| self.activities[id] == Some(Some(Label::High))).collect();
        derived
    }

    /// The activity whose label `id` has where `context` fires. A label of its own withdraws a
    /// caller's trust, but only `Downgrade` lifts a caller's secrecy.
    fn label_giver(&self, net: &Net, id: ActivityId, context: &Transition) -> ActivityId {
        let around = || around(net, id, context);
        let nearest = around().find(|&a| self.activities[a].is_some()).unwrap_or(id);
        if self.activities[nearest] == Some(Some(Label::Downgrade)) {
            return nearest;
        }
        around().find(|&a| self.activities[a] == Some(Some(Label::High))).unwrap_or(id)
    }

    /// Labels High each flow that chooses a secret activity, and makes it a part of that activity.
    pub(super) fn hide_choices(&self, net: &mut Net, derived: &mut Derived) {
        let mut isolated = net.activities.map(|_| false);
        for (id, transition) in net.transitions.entries() {
            isolated[transition.activity] |= self.transitions[id] == Some(Label::High);
        }
        let mut emptied = FxHashSet::default();
        // What a strategy labels keeps its own name: all that an isolated party does is secret.
        for id in net.transitions.ids().filter(|&id| self.transitions[id].is_none()) {
            let flow = &net.transitions[id];
            let labelled = |a| self.activities[self.label_giver(net, a, flow)] == Some(Some(Label::High));
            let Some(secret) = flow.chooses.iter().copied().find(|&a| isolated[a] || labelled(a)) else { continue };
            if flow.label == Some(Label::Downgrade) || flow.activity == secret {
                continue;
            }
            emptied.insert(flow.activity);
            derived.choices.insert(id, flow.activity);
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

/// A downgrader that is skipped, cancelled or merely entered must release nothing.
fn runs(transition: &Transition, downgrader: ActivityId) -> bool {
    match transition.phase {
        _ if transition.unfinished || transition.incomplete.contains(&downgrader) => false,
        Phase::Skip | Phase::Abort => false,
        Phase::Start => !transition.silent,
        _ => true,
    }
}
