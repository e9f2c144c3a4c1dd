//! The policy's own tables, resolved against a net and laid over the labels in the model's file.

use super::file::{Mark, Policy};
use super::labelling::Labelling;
use super::levels::{Levels, Rank};
use super::select::{self, around, outwards};
use crate::error::Result;
use crate::formats::Correction;
use crate::names::Pattern;
use crate::net::{ActivityId, ColourId, Element, Label, Level, Net, Phase, Subject, SubjectId, Table};
use rustc_hash::FxHashMap;

/// Each element's level, before any cut.
#[derive(Clone, Default)]
pub(super) struct Marks {
    subjects: Table<SubjectId, Option<Mark>>,
    data: Table<ColourId, Option<Mark>>,
    activities: Table<ActivityId, Option<Mark>>,
}

impl Marks {
    pub(super) fn resolve(net: &Net, policy: &Policy) -> Result<Self> {
        let at = |level: Level| Mark::At(level.into());
        let mut subjects = select::assign_subjects(net, &policy.subjects)?;
        for (id, subject) in net.subjects.entries() {
            subjects[id] = subjects[id].or(subject.clearance.map(at));
        }
        let mut data = select::data(net).assign(&policy.data)?;
        for (id, colour) in net.colours.entries() {
            data[id] = data[id].or(colour.label.map(at));
        }
        let mut activities = select::activities(net).assign(&policy.activities)?;
        for transition in net.transitions.iter() {
            let own = transition.label.map(|label| match label {
                Label::Low => at(Level::Low),
                Label::High => at(Level::High),
                Label::Downgrade => Mark::Downgrade,
            });
            activities[transition.activity] = activities[transition.activity].or(own);
        }
        Ok(Self { subjects, data, activities })
    }

    /// Clears `subject` Low, unless something is said of it.
    pub(super) fn make_observer(&mut self, subject: SubjectId) -> bool {
        let is_open = self.subjects[subject].is_none();
        self.subjects[subject].get_or_insert(Mark::At(Level::Low.into()));
        is_open
    }

    pub(super) fn used(&self) -> Vec<Rank> {
        let all = self.subjects.iter().chain(self.data.iter()).chain(self.activities.iter());
        all.filter_map(|&mark| mark?.rank()).collect()
    }

    pub(super) fn cut(&self, net: &Net, levels: &Levels, cut: Rank) -> Labelling {
        let side = |mark: Mark| mark.rank().map(|rank| levels.side(rank, cut));
        let label = |mark: Mark| match side(mark) {
            Some(Level::High) => Some(Label::High),
            Some(Level::Low) => Some(Label::Low),
            None => (mark == Mark::Downgrade).then_some(Label::Downgrade),
        };
        Labelling {
            subjects: self.subjects.map(|mark| mark.map(side)),
            data: self.data.map(|mark| mark.map(side)),
            activities: self.activities.map(|mark| mark.map(label)),
            transitions: net.transitions.map(|_| None),
        }
    }
}

pub(super) fn assign_performers(net: &mut Net, lines: &[(Pattern, Pattern)]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let mut known: FxHashMap<&str, SubjectId> = FxHashMap::default();
    let mut resolved = Vec::new();
    for (activities, subject) in lines {
        let id = match known.get(subject.text.as_str()) {
            Some(&id) => id,
            None => performer(net, subject)?,
        };
        known.insert(&subject.text, id);
        resolved.push((activities.clone(), id));
    }
    let performers = select::activities(net).assign(&resolved)?;
    let mut before = net.activities.map(|_| None);
    for transition in net.transitions.iter() {
        before[transition.activity] = before[transition.activity].or(transition.subject);
    }
    for id in net.transitions.ids() {
        let transition = &net.transitions[id];
        let named = around(net, transition.activity, transition).find(|&a| performers[a].is_some());
        // What a subprocess contains follows it, unless it has a lane of its own.
        let follows = |&a: &ActivityId| {
            a == transition.activity
                || transition.subject.is_none()
                || before[a].is_none_or(|subject| transition.subject == Some(subject))
        };
        if let Some(activity) = named.filter(follows) {
            net.transitions[id].subject = performers[activity];
        }
    }
    Ok(())
}

/// Applies `[deletes]`, which only the data-flow analysis reads.
pub(super) fn assign_deletes(net: &mut Net, lines: &[Correction]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let (activities, data) = (select::activities(net), select::data(net));
    let resolve = |line: &Correction| Ok((activities.select([&line.key])?, data.select(&line.values)?));
    for (activities, data) in lines.iter().map(resolve).collect::<Result<Vec<_>>>()? {
        for &mode in activities.iter().flat_map(|&activity| &net.activities[activity].modes) {
            if matches!(net.transitions[net.modes[mode].transition].phase, Phase::Whole | Phase::Finish) {
                let deletes = &mut net.modes[mode].deletes;
                deletes.extend(&data);
                deletes.sort_unstable();
                deletes.dedup();
            }
        }
    }
    Ok(())
}

fn performer(net: &mut Net, name: &Pattern) -> Result<SubjectId> {
    let catalogue = select::subjects(net);
    let found = catalogue.find(name);
    if name.text.contains('*') && found.len() != 1 {
        let count = catalogue.select([name])?.len();
        return Err(name.origin.error(format!("'{}' selects {count} subjects, but a performer is one", name.text)));
    }
    if let Some(&(id, _)) = found.iter().find(|(_, element)| element.id == name.text) {
        return Ok(id);
    }
    let Some(&(first, element)) = found.first() else {
        let element = Element::new(&name.text, "", name.origin.clone());
        return Ok(net.subjects.push(Subject { element, ..Subject::default() }));
    };
    // Tools give a pool's only lane the pool's name.
    let is_within = |id| outwards(id, |s| net.subjects[s].parent).any(|outer| net.subjects[outer].element == *element);
    match found.iter().find(|&&(id, _)| !is_within(id)) {
        Some((_, other)) => Err(name.origin.error(format!(
            "several subjects are called '{}'; give the id of one, such as '{}' or '{}'",
            name.text, element.id, other.id
        ))),
        None => Ok(first),
    }
}
