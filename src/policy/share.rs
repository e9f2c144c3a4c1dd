//! How releases split one labelling into several.
//!
//! Secrets with the same releases form a *group*. For a group, the observers to whom the same
//! activities release it form an *audience*. A [`Share`] is the labelling of one group and one
//! audience: all other secrets and observers lose their labels, and those activities are downgraders.

use super::labelling::Labelling;
use super::release::Grant;
use super::select::{around, outwards};
use crate::formats::draft::store_accessed_data;
use crate::net::premises::{Basis, Claim, Effect, Use};
use crate::net::{ActivityId, ColourId, Element, Label, Level, Net, Phase, Role, SubjectId, TransitionId};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// A High datum, a secret activity, or a High subject, for all that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Secret {
    Datum(ColourId),
    Activity(ActivityId),
    Subject(SubjectId),
}

impl Secret {
    pub(crate) fn element(self, net: &Net) -> &Element {
        match self {
            Self::Datum(id) => &net.colours[id].element,
            Self::Activity(id) => &net.activities[id].element,
            Self::Subject(id) => &net.subjects[id].element,
        }
    }

    /// Sorted. `net` bears `labelling`.
    pub(super) fn all(net: &Net, labelling: &Labelling) -> Vec<Self> {
        let data = net.colours.ids().filter(|&id| net.colours[id].label == Some(Level::High));
        let activities = net.activities.ids().filter(|&id| labelling.activities[id] == Some(Some(Label::High)));
        let subjects = net.subjects.ids().filter(|&id| net.subjects[id].clearance == Some(Level::High));
        data.map(Self::Datum).chain(activities.map(Self::Activity)).chain(subjects.map(Self::Subject)).collect()
    }
}

/// BPEL's activities that are decisions. A release at one covers its choice, not its contents.
const DECISIONS: [&str; 5] = ["if", "while", "repeatUntil", "forEach", "pick"];

#[derive(Clone)]
pub(super) struct Share {
    /// Sorted, as is the audience.
    pub(super) group: Vec<Secret>,
    pub(super) audience: Vec<SubjectId>,
    at: BTreeSet<ActivityId>,
}

/// `net` bears `labelling`, whose `secrets` they are. There is no share without a secret.
pub(super) fn all(net: &Net, labelling: &Labelling, secrets: &[Secret], grants: &[Grant]) -> Vec<Share> {
    let pools = |subject| outwards(subject, |s| net.subjects[s].parent);
    let mut by_grants: BTreeMap<Vec<usize>, Vec<Secret>> = BTreeMap::new();
    for &secret in secrets {
        // A message that is High only because its sender is goes with that sender's releases too.
        let writer = match secret {
            Secret::Datum(id) => net.colours[id].label_from.filter(|_| labelling.data[id].is_none()),
            Secret::Activity(_) => None,
            Secret::Subject(id) => Some(id),
        };
        let names: Vec<_> = writer.into_iter().flat_map(pools).map(Secret::Subject).chain([secret]).collect();
        let own = (0..grants.len()).filter(|&at| names.iter().any(|name| grants[at].secrets.contains(name)));
        by_grants.entry(own.collect()).or_default().push(secret);
    }
    let low = net.subjects.ids().filter(|&id| net.subjects[id].clearance == Some(Level::Low));
    let mut observers: Vec<_> = low.map(Some).collect();
    observers.extend(observers.is_empty().then_some(None));
    let mut groups: BTreeMap<Vec<BTreeSet<ActivityId>>, Vec<Secret>> = BTreeMap::new();
    for (own, secrets) in by_grants {
        let released_to = |observer: &Option<SubjectId>| {
            let hears = |to: &Vec<SubjectId>| observer.is_some_and(|id| pools(id).any(|pool| to.contains(&pool)));
            let grants = own.iter().map(|&at| &grants[at]).filter(|grant| grant.to.as_ref().is_none_or(hears));
            grants.flat_map(|grant| grant.at.iter().copied()).collect()
        };
        groups.entry(observers.iter().map(released_to).collect()).or_default().extend(secrets);
    }
    let mut shares = Vec::new();
    for (steps, mut group) in groups {
        group.sort_unstable();
        let mut audiences: BTreeMap<_, Vec<_>> = BTreeMap::new();
        steps.into_iter().zip(&observers).for_each(|(at, observer)| audiences.entry(at).or_default().extend(*observer));
        shares.extend(audiences.into_iter().map(|(at, audience)| Share { group: group.clone(), audience, at }));
    }
    shares
}

impl Share {
    /// Narrows `labelling` to this share, and prepares `net` for it.
    pub(super) fn narrow(&self, net: &mut Net, labelling: &mut Labelling) {
        let kept = |secret| self.group.binary_search(&secret).is_ok();
        let releasing = self.releasing(net);
        labelling.apply(net);
        let stays = |id: SubjectId| kept(Secret::Subject(id)) || self.audience.binary_search(&id).is_ok();
        for (id, subject) in net.subjects.entries().filter(|(_, subject)| subject.clearance.is_some()) {
            if !stays(id) || !subject.parent.is_some_and(stays) {
                labelling.subjects[id] = Some(subject.clearance.filter(|_| stays(id)));
            }
        }
        let mut others = Vec::new();
        for (id, colour) in net.colours.entries().filter(|(_, colour)| colour.label == Some(Level::High)) {
            if !kept(Secret::Datum(id)) {
                labelling.data[id] = Some(None);
                others.push(id);
            } else if !colour.label_from.is_some_and(stays) {
                labelling.data[id] = Some(Some(Level::High));
            }
        }
        for id in net.activities.ids() {
            if self.at.contains(&id) && !DECISIONS.contains(&net.activities[id].kind) {
                labelling.activities[id] = Some(Some(Label::Downgrade));
            } else if labelling.activities[id] == Some(Some(Label::High)) && !kept(Secret::Activity(id)) {
                labelling.activities[id] = Some(None);
            }
        }
        // A strategy makes secret all that its High party does, or has others do.
        let has_subject = self.group.iter().any(|secret| matches!(secret, Secret::Subject(_)));
        for (id, transition) in net
            .transitions
            .entries()
            .filter(|&(id, _)| labelling.transitions[id] == Some(Label::High))
            .collect::<Vec<_>>()
        {
            let party = transition.subject.filter(|_| net.clearance(transition) == Some(Level::High));
            let is_secret = party.map_or(has_subject, stays);
            labelling.transitions[id] =
                if releasing[id] { Some(Label::Downgrade) } else { is_secret.then_some(Label::High) };
        }
        self.choices(net).into_iter().for_each(|id| labelling.transitions[id] = Some(Label::Downgrade));
        labelling.apply(net);
        shield(net, &others);
        self.look_back(net);
    }

    /// The transitions that would be downgraders if the releasing activities alone had that label.
    fn releasing(&self, net: &mut Net) -> crate::net::Table<TransitionId, bool> {
        let mut trusted = Labelling { transitions: net.transitions.map(|_| None), ..Labelling::downgraders(net) };
        let whole = self.at.iter().filter(|&&id| !DECISIONS.contains(&net.activities[id].kind));
        whole.for_each(|&id| trusted.activities[id] = Some(Some(Label::Downgrade)));
        trusted.apply(net);
        net.transitions.map(|transition| transition.label.is_some())
    }

    /// The branches of those releasing decisions that do not hand a label down to them.
    fn choices(&self, net: &Net) -> Vec<TransitionId> {
        let decides = |id: ActivityId| self.at.contains(&id) && DECISIONS.contains(&net.activities[id].kind);
        let own = net.transitions.entries().filter(|(_, transition)| {
            let activity = &net.activities[transition.activity];
            let is_arm = activity.kind.starts_with("on") && activity.parent.is_some_and(decides);
            let chooses = !transition.guard.is_empty() || !transition.chooses.is_empty();
            (is_arm || decides(transition.activity)) && chooses && transition.phase != Phase::Abort
        });
        // The events behind an event-based gateway are its branches.
        let raced = net.premises.all().iter().filter_map(|(premise, effect)| match *effect {
            Effect::Uses(id, Use::Guard, _) if self.at.contains(&premise.element) => {
                (net.activities[premise.element].kind == "gateway").then_some(id)
            }
            _ => None,
        });
        own.map(|(id, _)| id).chain(raced).collect()
    }

    /// A gateway behind downgraders is assumed to decide only on what they write. The translation
    /// sees to that for the policy's own, but it cannot know this labelling's.
    fn look_back(&self, net: &mut Net) {
        let mut producers = net.cells.map(|_| Vec::new());
        for (id, mode) in net.modes.entries() {
            mode.deltas().filter(|&(_, delta)| delta > 0).for_each(|(cell, _)| producers[cell].push(id));
        }
        let outputs_before = |net: &Net, branch: TransitionId| {
            let (mut pending, mut seen) = (net.transitions[branch].modes.clone(), FxHashSet::default());
            let (mut outputs, mut released) = (FxHashSet::default(), false);
            while let Some(mode) = pending.pop() {
                let taken = net.modes[mode].deltas().filter(|&(_, delta)| delta < 0);
                for &earlier in taken.flat_map(|(cell, _)| &producers[cell]).filter(|&&earlier| seen.insert(earlier)) {
                    let (transition, mode) = (net.transition_of(earlier), &net.modes[earlier]);
                    let activity = &net.activities[transition.activity];
                    if ["gateway", "flow", "event"].contains(&activity.kind)
                        && mode.reads.len() + mode.writes.len() == 0
                    {
                        pending.push(earlier);
                    } else if net.role(earlier) == Role::Downgrader {
                        released |= around(net, transition.activity, transition).any(|id| self.at.contains(&id));
                        let inside = |id| {
                            around(net, net.activity_of(id), net.transition_of(id)).any(|a| a == transition.activity)
                        };
                        outputs.extend(
                            net.modes.ids().filter(|&id| inside(id)).flat_map(|id| &net.modes[id].writes).copied(),
                        );
                    } else {
                        return None;
                    }
                }
            }
            released.then_some(outputs)
        };
        for fact in net.facts(Basis::Assumed) {
            let (Some(datum), Claim::Decides, "gateway") =
                (fact.datum, fact.premise.claim, net.activities[fact.premise.element].kind)
            else {
                continue;
            };
            let is_spared = |&(branch, _): &(TransitionId, Use)| {
                net.activities[net.transitions[branch].activity].kind == "flow"
                    && outputs_before(net, branch).is_some_and(|outputs: FxHashSet<ColourId>| !outputs.contains(&datum))
            };
            if fact.uses.iter().all(is_spared) {
                net.suppose(&fact, false);
            }
        }
    }
}

/// Keeps the unlabelled `data`, which are sorted, from ever getting the label Low: the steps that would
/// give it no longer write them. No chain runs through such a step, so none is lost.
pub(crate) fn shield(net: &mut Net, data: &[ColourId]) {
    let shielded = |colour: &ColourId| data.binary_search(colour).is_ok();
    let lowers = |id| net.imposed_label(id) == Some(Level::Low) && net.role(id) != Role::Secret;
    let modes: Vec<_> = net.modes.ids().filter(|&id| lowers(id) && net.modes[id].writes.iter().any(shielded)).collect();
    let reads: Vec<_> = modes.iter().map(|&id| net.modes[id].reads.clone()).collect();
    // To create is to write, so a message's sender must first hold a token of its colour.
    for &id in &modes {
        let mode = &mut net.modes[id];
        mode.reads.extend(mode.writes.iter().filter(|colour| shielded(colour)));
    }
    store_accessed_data(net, modes.iter().copied());
    for (id, reads) in modes.into_iter().zip(reads) {
        net.modes[id].reads = reads;
        net.modes[id].writes.retain(|colour| !shielded(colour));
    }
}
