//! The policy's `[reads]`, `[writes]` and `[decisions]`, which replace what the file says or hides.

use super::guess::{Guess, Reason};
use super::model::{Access, Activity, DatumId, DatumKind, Decision, Model, Node};
use crate::error::Result;
use crate::formats::{Correction, Corrections};
use crate::names::Pattern;
use crate::net::Element;
use crate::net::premises::Use;

pub(super) fn apply(model: &mut Model, corrections: &Corrections) -> Result<()> {
    for (table, writes) in [(&corrections.reads, false), (&corrections.writes, true)] {
        let mut replaced = Vec::new();
        for correction in table {
            let data = data(model, correction, true)?;
            for node in basic_activities(model, &correction.key)? {
                let step = as_one_step(&mut model.activities[node]);
                step.opaque &= writes;
                if !replaced.contains(&node) {
                    replaced.push(node);
                    clear(step, if writes { Use::Write } else { Use::Read });
                }
                if writes { &mut step.writes } else { &mut step.reads }.extend(&data);
            }
        }
    }
    corrections.decisions.iter().try_for_each(|correction| decide(model, correction))
}

fn clear(step: &mut Access, how: Use) {
    step.guesses.retain(|guess| guess.how != how);
    if how == Use::Write {
        step.writes.clear();
        step.implicit_writes.clear();
    } else {
        step.guesses.extend(Guess::new(
            Reason::Corrected,
            how,
            step.reads.drain(..).chain(step.implicit_reads.drain(..)),
        ));
    }
}

fn replace(decision: &mut Decision, guard: &[DatumId]) {
    let earlier = decision.guesses.iter().filter(|guess| guess.reason == Reason::Corrected).cloned();
    let guesses = earlier.chain(Guess::new(Reason::Corrected, Use::Guard, decision.stated())).collect();
    *decision = Decision { guard: guard.to_vec(), guesses, ..Decision::default() };
}

fn selects(pattern: &Pattern, element: &Element) -> bool {
    element.is_named(pattern)
}

fn basic_activities(model: &Model, pattern: &Pattern) -> Result<Vec<Node>> {
    let basic = || model.activities.iter().enumerate().filter(|(_, activity)| !activity.is_structured());
    let found: Vec<Node> = basic().filter(|(_, a)| selects(pattern, &a.element)).map(|(node, _)| node).collect();
    if found.is_empty() {
        return Err(pattern.unmatched("basic activity", basic().map(|(_, activity)| activity.element.id.as_str())));
    }
    Ok(found)
}

/// A correction speaks of the whole activity, so its copies can no longer be told apart.
fn as_one_step(activity: &mut Activity) -> &mut Access {
    if activity.steps.len() != 1 {
        let mut whole = Access::default();
        for step in activity.steps.drain(..) {
            whole.reads.extend(step.reads.into_iter().filter(|read| !whole.writes.contains(read)));
            whole.writes.extend(step.writes);
            whole.implicit_reads.extend(step.implicit_reads);
            whole.implicit_writes.extend(step.implicit_writes);
            whole.guesses.extend(step.guesses);
            whole.opaque |= step.opaque;
        }
        activity.steps.push(whole);
    }
    &mut activity.steps[0]
}

fn data(model: &mut Model, correction: &Correction, may_declare: bool) -> Result<Vec<DatumId>> {
    let mut found = Vec::new();
    for pattern in &correction.values {
        let before = found.len();
        found.extend((0..model.data.len()).filter(|&id| selects(pattern, &model.data[id].element)));
        if found.len() == before {
            if !may_declare || pattern.text.contains('*') {
                return Err(pattern.unmatched("datum", model.data.iter().map(|datum| datum.element.id.as_str())));
            }
            found.push(model.add_datum(&pattern.text, pattern.origin.clone(), DatumKind::Variable, None));
        }
    }
    Ok(found)
}

/// A link's condition is selected by the link's name or by its source's.
fn decide(model: &mut Model, correction: &Correction) -> Result<()> {
    let guard = data(model, correction, false)?;
    let (key, mut found) = (&correction.key, false);
    for link in model.links.iter_mut().filter(|link| link.condition.is_some()) {
        if selects(key, &link.element) || selects(key, &model.activities[link.sources[0]].element) {
            link.condition.iter_mut().for_each(|decision| replace(decision, &guard));
            found = true;
        }
    }
    for activity in model.activities.iter_mut().filter(|a| a.decision.is_some() && selects(key, &a.element)) {
        activity.decision.iter_mut().for_each(|decision| replace(decision, &guard));
        found = true;
    }
    let activities = model.activities.iter().filter(|a| a.decision.is_some()).map(|a| &a.element);
    let links = model.links.iter().filter(|link| link.condition.is_some()).map(|link| &link.element);
    if found { Ok(()) } else { Err(key.unmatched("decision", activities.chain(links).map(|e| e.id.as_str()))) }
}
