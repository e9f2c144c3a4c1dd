//! What a strict check wants to know before it lets a model pass, as far as the policy itself raises it.

use super::grounds::Ground;
use super::trials::Trials;
use super::{Audited, probes};
use crate::analysis::certify::{Certified, Request};
use crate::criteria::Criterion;
use crate::error::{Origin, Result};
use crate::net::reach::Reach;
use crate::net::{Element, Id, Level, Net, Role};
use crate::policy::{Labelled, NO_REASON, Part, Secret, Waiver, requirement_of};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub(crate) struct Question {
    /// A stable word for scripts.
    pub(crate) code: &'static str,
    pub(crate) element: Option<Element>,
    pub(crate) data: Option<Element>,
    pub(crate) doubt: Doubt,
}

#[derive(Clone, Debug)]
pub(crate) enum Doubt {
    /// In the requirement with this name.
    NoObserver(String),
    NoSecret(String),
    UnreadSecret,
    /// With the warning that says which secrets can never fire.
    DeadSecret(String),
    /// What one element may do that would complete a leak, or what a correction removes from it.
    Unknown(Vec<Ground>),
    /// This secret can reach the pool `outside`.
    Outside(Element),
    /// The waiver on this line covers the question's pool.
    WholePool(Origin),
    /// The waiver or denial on this line names everything.
    Wildcard(Origin),
    /// The release on this line has no reason.
    NoReason(Origin),
    OldBaseline(Origin),
}

impl Question {
    fn bare(code: &'static str, doubt: Doubt) -> Self {
        Self { code, element: None, data: None, doubt }
    }
}

/// Those that cost no search.
pub(super) fn of_the_policy(audited: &Audited) -> Vec<Question> {
    let labelled = audited.certified.labelled;
    let mut questions = Vec::new();
    for waiver in &labelled.policy.waivers {
        if waiver.names().any(|name| name.text.chars().all(|c| c == '*')) {
            questions.push(Question::bare("broad-waiver", Doubt::Wildcard(waiver.origin.clone())));
        } else if let Some(pool) = whole_pool(&audited.certified, waiver) {
            let question = Question::bare("broad-waiver", Doubt::WholePool(waiver.origin.clone()));
            questions.push(Question { element: Some(pool.clone()), ..question });
        }
    }
    let broad = labelled.policy.denials.iter().filter(|denial| denial.elements.iter().any(|name| name.text == "*"));
    questions.extend(broad.map(|denial| Question::bare("broad-denial", Doubt::Wildcard(denial.origin.clone()))));
    for release in labelled.releases.iter().filter(|release| release.reason == NO_REASON) {
        let (element, data) = (release.at.first().cloned(), release.data.first().cloned());
        questions.push(Question {
            code: "release-without-reason",
            element,
            data,
            doubt: Doubt::NoReason(release.origin.clone()),
        });
    }
    if let Some(baseline) = audited.comparison.as_ref().map(|it| it.baseline).filter(|it| !it.is_detailed()) {
        let origin = Origin { file: baseline.file.path.as_str().into(), line: 0 };
        questions.push(Question::bare("old-baseline", Doubt::OldBaseline(origin)));
    }
    questions
}

/// A collapsed pool of which `waiver` would also cover every message that is drawn later.
fn whole_pool<'a>(certified: &'a Certified, waiver: &Waiver) -> Option<&'a Element> {
    // A read of a secret message has that message as its source.
    if waiver.names_messages() || waiver.is_for_one_read() {
        return None;
    }
    let mut pools = certified.labelled.net.activities.iter().filter(|activity| activity.kind == "pool");
    let covered = certified.violations().find_map(|shown| {
        let breach = shown.part.breach(&shown.violation.leak);
        let at_pool = shown.part.pool_in(&shown.violation.leak).is_some();
        (at_pool && waiver.covers(&shown.part.name, &breach)).then_some(breach.target)
    });
    covered.or_else(|| pools.find(|pool| waiver.targets(&pool.element)).map(|pool| &pool.element))
}

/// Whether a warning says that the pass may be empty.
pub(super) fn is_warned(certified: &Certified) -> bool {
    certified.notes.iter().any(|note| ["no-observer", "no-secret", "unread-secret", "dead-secret"].contains(&note.code))
}

/// A labelling can lack an observer that its requirement has, or a guard that `timing` has taken away.
pub(super) fn correct_warnings(certified: &mut Certified) -> Result<()> {
    let labelled = certified.labelled;
    if is_warned(certified) && (labelled.policy.untimed || !labelled.releases.is_empty()) {
        let codes: Vec<_> = emptiness(labelled, |_| Ok(true))?.into_iter().map(|question| question.code).collect();
        certified
            .notes
            .retain(|note| !["no-observer", "unread-secret"].contains(&note.code) || codes.contains(&note.code));
    }
    Ok(())
}

/// Where the pass may be empty.
pub(super) fn of_emptiness(certified: &Certified, trials: &Trials) -> Result<Vec<Question>> {
    let some_are_dead = certified.notes.iter().any(|note| note.code == "dead-observer");
    let mut questions =
        emptiness(certified.labelled, |part| if some_are_dead { an_observer_fires(part, trials) } else { Ok(true) })?;
    let dead = certified.notes.iter().filter(|note| note.code == "dead-secret");
    questions.extend(dead.map(|note| Question::bare("dead-secret", Doubt::DeadSecret(note.text.clone()))));
    Ok(questions)
}

fn observing(part: &Part) -> impl Iterator<Item = crate::net::ModeId> {
    let net = &part.net;
    let trusted: FxHashSet<_> = part.downgraders().map(|element| &element.id).collect();
    let is_trusted =
        move |id| net.role(id) == Role::Downgrader && trusted.contains(&net.activities[net.activity_of(id)].element.id);
    net.modes.ids().filter(move |&id| net.clearance_of(id) == Some(Level::Low) && !is_trusted(id))
}

/// A probe that reads a secret of its own is a violation exactly if it can fire.
fn an_observer_fires(part: &Part, trials: &Trials) -> Result<bool> {
    let mut variant = part.clone();
    let net: &mut Net = &mut variant.net;
    let (probe, secret) = (probes::add(net, observing(part)), net.add_colour(Element::default()));
    net.colours[secret].label = Some(Level::High);
    let modes = net.activities[probe].modes.clone();
    modes.iter().for_each(|&mode| net.modes[mode].reads.push(secret));
    crate::formats::draft::store_accessed_data(net, modes);
    let request = Request { first: true, ..trials.request(&[Criterion::NoRead]) };
    trials.run(&Labelled::alone(variant), &request, |found| found.violations().next().is_some())
}

fn emptiness(labelled: &Labelled, observers_fire: impl Fn(&Part) -> Result<bool>) -> Result<Vec<Question>> {
    let (net, reach) = (&labelled.net, Reach::new(&labelled.net));
    let is_read = |id| !reach.readers(id).is_empty() || !reach.deciders(id).is_empty();
    let read: FxHashSet<&str> =
        net.colours.entries().filter(|&(id, _)| is_read(id)).map(|(_, c)| &*c.element.id).collect();
    let (mut requirements, mut unread) = (BTreeMap::<String, [bool; 2]>::new(), BTreeMap::new());
    for part in labelled.parts() {
        let part = part?;
        if part.monitor.is_some() {
            continue;
        }
        let [observed, secret] = requirements.entry(requirement_of(&part.name).to_owned()).or_default();
        *observed = *observed || (observing(&part).next().is_some() && observers_fire(&part)?);
        *secret |= Reach::new(&part.net).secret().contains(&true)
            || part.net.modes.ids().any(|id| part.net.role(id) == Role::Secret);
        // A strategy labels all of a party's data, and a High pool's messages are not named one by one.
        for &secret in part
            .secrets
            .iter()
            .filter(|_| [crate::policy::Kind::Labels, crate::policy::Kind::AccessMatrix].contains(&part.kind))
        {
            if let Secret::Datum(id) = super::trail::named(&part, secret)
                && id.index() < net.colours.len()
                && !read.contains(&*net.colours[id].element.id)
            {
                unread.insert(&net.colours[id].element.id, &net.colours[id].element);
            }
        }
    }
    let mut questions = Vec::new();
    for (name, [observed, secret]) in requirements {
        questions.extend((!observed).then(|| Question::bare("no-observer", Doubt::NoObserver(name.clone()))));
        questions.extend((!secret).then(|| Question::bare("no-secret", Doubt::NoSecret(name))));
    }
    let about = |datum: &Element| Question {
        data: Some(datum.clone()),
        ..Question::bare("unread-secret", Doubt::UnreadSecret)
    };
    Ok(questions.into_iter().chain(unread.into_values().map(about)).collect())
}
