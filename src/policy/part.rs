//! One labelled net, and its violations in the terms of the user's file.

use super::{Alarm, Breach, Derived, Kind, Monitor, Rule, Secret, select};
use crate::criteria::{Criterion, Leak, Node, Question};
use crate::error::{Origin, Result};
use crate::net::reach::Reach;
use crate::net::{ActivityId, Classification, ColourId, Element, Label, Level, ModeId, Net, Table, TransitionId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// One labelled net to certify.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// Unique among the parts; a violation's `requirement`.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// What must hold, as a clause.
    pub(crate) demand: String,
    pub(crate) net: Net,
    pub(crate) derived: Derived,
    /// Sorted.
    pub(crate) secrets: Vec<Secret>,
    /// The transitions that are downgraders only by a release.
    pub(crate) released: FxHashSet<TransitionId>,
    /// For separation of duty and Chinese walls: what was added to the net.
    pub(crate) monitor: Option<Monitor>,
}

impl Part {
    /// What to ask of this part's net when the user asks `asked`.
    pub(crate) fn question(&self, asked: &Question) -> Question {
        match self.monitor {
            Some(_) => Question { criteria: vec![Criterion::NoRead], classification: Classification::Static },
            None => asked.clone(),
        }
    }

    /// A model without any label would pass whatever it does.
    pub(crate) fn require_labels(&self) -> Result<()> {
        let net = &self.net;
        let labelled = net.colours.iter().any(|colour| colour.label.is_some())
            || net.subjects.iter().any(|subject| subject.clearance.is_some())
            || net.transitions.iter().any(|transition| transition.label.is_some());
        if labelled {
            return Ok(());
        }
        let file = net.files.first().map_or(&net.name, |file| &file.path);
        Err(Origin { file: file.as_str().into(), line: 0 }.error(
            "nothing is labelled High, Low or Downgrade, so there is nothing to certify; \
             give a policy with --policy (`ifcert policy init MODEL` writes one to start from)",
        ))
    }

    /// The activities that are trusted to release all secrets to everybody, perhaps repeatedly.
    pub(crate) fn downgraders(&self) -> impl Iterator<Item = &Element> {
        let trusted = self.net.transitions.entries().filter(|(id, _)| !self.released.contains(id));
        let trusted = trusted.filter(|(_, transition)| transition.label == Some(Label::Downgrade));
        trusted.map(|(_, transition)| &self.net.activities[transition.activity].element)
    }

    /// What is secret (side 0) and who observes (side 1), for a picture. Where a requirement makes all steps of a
    /// subject secret, the subject stands for them.
    pub(crate) fn sides(&self) -> impl Iterator<Item = (usize, &Element)> {
        let net = &self.net;
        let secrets = self.secrets.iter().filter_map(|&secret| match secret {
            Secret::Datum(id) if net.colours[id].label_from.is_some() => None,
            Secret::Activity(id) => {
                let performer = net.transition_of(*net.activities[id].modes.first()?).subject?;
                (self.kind != Kind::Labels).then(|| &net.subjects[performer].element)
            }
            _ => Some(secret.element(net)),
        });
        let observers = net.cleared(Level::Low).map(|party| (1, party));
        secrets.map(|secret| (0, secret)).chain(observers).filter(|_| self.monitor.is_none())
    }

    /// The gateway of a flow; any other activity itself.
    pub(crate) fn decider(&self, id: ActivityId) -> ActivityId {
        let activity = &self.net.activities[id];
        activity.parent.filter(|_| activity.kind == "flow").unwrap_or(id)
    }

    /// The secret activities, or else the High subject, that make `transition` secret.
    pub(crate) fn secrets_of(&self, transition: TransitionId) -> Vec<Secret> {
        let transition = &self.net.transitions[transition];
        let is_secret = |secret: &Secret| self.secrets.binary_search(secret).is_ok();
        let around = select::around(&self.net, transition.activity, transition).map(Secret::Activity);
        let mut secrets: Vec<_> = around.filter(is_secret).collect();
        let party = transition.subject.map(Secret::Subject).filter(is_secret);
        let any_party = || self.secrets.iter().copied().find(|secret| matches!(secret, Secret::Subject(_)));
        if secrets.is_empty() {
            secrets.extend(party.or_else(any_party));
        }
        secrets
    }

    /// The collapsed pool that is the target of `leak`.
    pub(crate) fn pool_in(&self, leak: &Leak) -> Option<ActivityId> {
        let Node::Activity(target) = leak.target else { return None };
        (self.net.activities[target].kind == "pool").then_some(target)
    }

    /// The messages by which, for all that the net's graph shows, a collapsed pool could see the covert `leak`.
    /// `chains` keeps what each source reaches, since one has many leaks.
    pub(crate) fn possible_messages(
        &self,
        (reach, chains): (&Reach, &mut FxHashMap<ActivityId, Table<ModeId, bool>>),
        leak: &Leak,
    ) -> Vec<ColourId> {
        let covert = [Criterion::StrongCausal, Criterion::StrongUsage, Criterion::StrongCond];
        let start = leak.origin().filter(|_| covert.contains(&leak.criterion.strong()));
        let (Some(pool), Some(start)) = (self.pool_in(leak), start) else { return Vec::new() };
        let reached = chains.entry(start).or_insert_with(|| reach.chains(self.net.activities[start].modes.clone()));
        let receipts = self.net.activities[pool].modes.iter().filter(|&&mode| reached[mode]);
        Vec::from_iter(receipts.filter_map(|&mode| self.net.received(mode)).collect::<BTreeSet<_>>())
    }

    /// Without any label, even those in the model's own file.
    pub(crate) fn unlabelled(mut self) -> Self {
        self.net.subjects.iter_mut().for_each(|subject| subject.clearance = None);
        self.net.colours.iter_mut().for_each(|colour| colour.label = None);
        self.net.transitions.iter_mut().for_each(|transition| transition.label = None);
        Self { derived: Derived::default(), secrets: Vec::new(), ..self }
    }

    /// The conflict that `leak` stands for, in a monitored net.
    pub(crate) fn alarm(&self, leak: &Leak) -> Option<Alarm> {
        let Node::Activity(alarm) = leak.target else { return None };
        self.monitor.as_ref()?.alarms.get(&alarm).copied()
    }

    pub(crate) fn breach(&self, leak: &Leak) -> Breach<'_> {
        let element = |node: Node| node.element(&self.net);
        match self.alarm(leak) {
            Some(alarm) => Breach {
                rule: if self.kind == Kind::ChineseWall { Rule::ChineseWall } else { Rule::SeparationOfDuty },
                source: element(alarm.first),
                target: element(alarm.second),
                via: Some(&self.net.subjects[alarm.subject].element),
                decision: None,
            },
            None => Breach {
                rule: Rule::Flow(leak.criterion),
                source: element(leak.source),
                target: element(leak.target),
                via: leak.via.map(element),
                decision: match leak.via {
                    Some(Node::Activity(branch)) => Some(element(Node::Activity(self.decider(branch)))),
                    _ => None,
                },
            },
        }
    }
}
