//! What a check was about, in plain words: a verdict means nothing to a reader who does not know that.

use super::check::audit::{question_text, release};
use super::counted;
use crate::analysis::audit::{Audited, Comparison};
use crate::net::{ActivityId, Element, Label, Level, Net};
use crate::policy::Kind;
use crate::policy::baseline::Change;
use std::collections::BTreeSet;

/// What the policy makes of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Secret,
    Observer,
    /// As a tenant is: secret in one labelling, and an observer in another.
    Both,
    Release,
    /// It stands in for a secret that is not drawn.
    UsesSecret,
}

impl Role {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::Observer => "observer",
            Self::Both => "both",
            Self::Release => "release",
            Self::UsesSecret => "uses-secret",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Briefing {
    /// Each title with its lines. None is without a line.
    pub(crate) topics: Vec<(&'static str, Vec<String>)>,
    /// The ids to mark on a diagram.
    pub(crate) marks: Vec<(String, Role)>,
    /// What the policy says is not so, though the files leave it open.
    pub(crate) denied: Vec<String>,
    /// What is still asked before a pass can be trusted.
    pub(crate) questions: Vec<String>,
    /// Whether evidence was made, in a sentence.
    pub(crate) evidence: Option<String>,
}

impl Briefing {
    pub(crate) fn of(audited: &Audited) -> Self {
        let (certified, labelled) = (&audited.certified, audited.certified.labelled);
        let (mut briefing, net) = (Self::default(), &labelled.net);
        briefing.topics.extend(audited.comparison.iter().map(|own| ("Since the baseline", changes(audited, own))));
        let (secrets, observers) = (briefing.secrets(net), briefing.observers(net));
        let own_labels = certified.parts.iter().all(|part| part.kind == Kind::Labels);
        if own_labels || !secrets.is_empty() {
            briefing.topic("Secret", secrets, "Nothing is labelled High.");
            briefing.topic("Kept from", observers, "Nobody is labelled Low.");
        }
        let mut said = BTreeSet::new();
        let demands = certified.parts.iter().map(|part| &part.demand).filter(|&demand| said.insert(demand));
        let demands: Vec<String> = demands.cloned().collect();
        if !own_labels || demands.len() > 1 {
            briefing.topics.push(("Required", demands));
        }
        let role = |sides: [bool; 2]| match sides {
            [true, true] => Role::Both,
            [true, _] => Role::Secret,
            _ => Role::Observer,
        };
        briefing.marks.extend(certified.sides.iter().map(|(id, &sides)| (id.clone(), role(sides))));
        let trusted = certified.downgraders.values().map(|element| {
            let name = briefing.mark(element, Role::Release);
            format!("{name} is trusted: it releases all that happened before it, to everybody.")
        });
        let released = trusted.chain(labelled.releases.iter().map(release)).collect();
        briefing.topic("Released", released, "Nothing: no step is trusted to release a secret.");
        labelled.releases.iter().flat_map(|own| &own.at).for_each(|step| _ = briefing.mark(step, Role::Release));
        let timing = labelled.policy.untimed.then(|| "That observers can tell how long a step took.".to_owned());
        briefing.denied = labelled.policy.denials.iter().map(ToString::to_string).chain(timing).collect();
        briefing.questions = audited.questions.iter().map(question_text).collect();
        let proved = certified.parts.iter().filter(|part| part.evidence.is_some()).count();
        briefing.evidence = Some(match proved {
            0 => "None was made. Check with --evidence, and ‘ifcert verify’ can confirm this result.".to_owned(),
            _ if proved < certified.parts.len() => {
                format!("It was made for {proved} of {} only.", counted(certified.parts.len(), "requirement"))
            }
            _ => "It was made, and is in the JSON certificate: ‘ifcert verify’ can confirm this result without the engine.".to_owned(),
        });
        briefing
    }

    fn topic(&mut self, title: &'static str, lines: Vec<String>, otherwise: &str) {
        self.topics.push((title, if lines.is_empty() { vec![otherwise.to_owned()] } else { lines }));
    }

    /// Gives the element's name for a sentence.
    fn mark(&mut self, element: &Element, role: Role) -> String {
        self.marks.push((element.id.clone(), role));
        format!("'{}'", element.described())
    }

    /// What only inherits its label is left to the element that it inherits from.
    fn secrets(&mut self, net: &Net) -> Vec<String> {
        let mut lines = Vec::new();
        let is_high = |subject| net.subjects[subject].clearance == Some(Level::High);
        for datum in net
            .colours
            .iter()
            .filter(|datum| datum.label == Some(Level::High) && !datum.label_from.is_some_and(is_high))
        {
            lines.push(format!("The data {}", self.mark(&datum.element, Role::Secret)));
        }
        let secret = net.transitions.iter().filter(|transition| transition.label == Some(Label::High));
        let secret: BTreeSet<ActivityId> = secret.map(|transition| transition.activity).collect();
        for activity in secret.iter().map(|&id| &net.activities[id]) {
            if !activity.parent.is_some_and(|parent| secret.contains(&parent)) {
                lines.push(format!("That {} happens", self.mark(&activity.element, Role::Secret)));
            }
        }
        for party in net.cleared(Level::High) {
            lines.push(format!("All that {} writes", self.mark(party, Role::Secret)));
        }
        lines
    }

    fn observers(&mut self, net: &Net) -> Vec<String> {
        let mut lines: Vec<_> = net.cleared(Level::Low).map(|party| self.mark(party, Role::Observer)).collect();
        let public = net.colours.iter().filter(|datum| datum.label == Some(Level::Low) && datum.label_from.is_none());
        lines.extend(public.map(|datum| format!("Whoever reads '{}'", datum.element.described())));
        lines
    }
}

/// What is new and what is gone, beside a baseline.
fn changes(audited: &Audited, comparison: &Comparison) -> Vec<String> {
    let new = audited.violations().filter(|(_, case)| case.change == Some(Change::New)).count();
    let (known, fixed) = (audited.violations().count() - new, comparison.fixed.len());
    let counts =
        format!("Violations beside {}: {new} new, {known} unchanged, {fixed} fixed.", comparison.baseline.file.path);
    let trusted = comparison.trusted.iter().map(|element| format!("Newly trusted: '{}'", element.described()));
    let assumed = comparison.assumptions.iter().map(|assumption| format!("Newly assumed: {assumption}"));
    [counts].into_iter().chain(trusted).chain(assumed).collect()
}
