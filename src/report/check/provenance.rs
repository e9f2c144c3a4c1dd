//! Where the labels of a violation came from, if nobody gave them outright: by inheritance, or
//! from a firing in its witness.

use super::sentences::{quoted, subject_name};
use crate::analysis::audit::{labellings, observer};
use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Node};
use crate::net::{ColourId, Label, ModeId, SubjectId};
use crate::policy::Part;

/// A chain of copies is followed back so far.
const COPIES: usize = 6;

pub(super) fn of(shown: Shown) -> Vec<String> {
    let (part, leak, witness) = (shown.part, &shown.violation.leak, &shown.violation.witness);
    if part.monitor.is_some() {
        return Vec::new();
    }
    let mut lines = Vec::new();
    if matches!(leak.criterion.strong(), Criterion::StrongCausal | Criterion::StrongUsage) {
        lines.extend(witness.chain.first().and_then(|&at| secret_activity(part, witness.run[at])));
    }
    for node in [leak.source, leak.target] {
        if let Node::Colour(colour) = node {
            lines.extend(datum(shown, colour));
        }
    }
    lines.extend(observer(shown).and_then(|subject| lane(part, subject)));
    lines
}

fn secret_activity(part: &Part, mode: ModeId) -> Option<String> {
    let (net, transition) = (&part.net, part.net.modes[mode].transition);
    let name = |activity| quoted(&net.activities[activity].element);
    let secret = name(net.activity_of(mode));
    match part.derived.choices.get(&transition) {
        Some(&flow) => Some(format!("Choosing {secret} is secret too: here that is done by {}.", name(flow))),
        None => Some(format!(
            "{secret} is secret because it is part of {}.",
            name(*part.derived.inherited.get(&transition)?)
        )),
    }
}

fn lane(part: &Part, subject: SubjectId) -> Option<String> {
    let (own, pool) = (&part.net.subjects[subject], &part.net.subjects[*part.derived.subjects.get(&subject)?]);
    Some(format!(
        "{} is cleared {:?} because {} is.",
        own.element.described(),
        own.clearance?,
        pool.element.described()
    ))
}

fn datum(shown: Shown, mut colour: ColourId) -> Vec<String> {
    let (net, witness) = (&shown.part.net, &shown.violation.witness);
    let name = |colour: ColourId| quoted(&net.colours[colour].element);
    let mut lines = Vec::new();
    if net.colours[colour].label.is_none() {
        let labellings = labellings(net, witness.initial, &witness.run);
        while let Some(&(mode, level, copied)) = labellings.get(&colour).filter(|_| lines.len() < COPIES) {
            let transition = net.transition_of(mode);
            let writer = quoted(&net.activities[transition.activity].element);
            let cause = match (copied, transition.label) {
                (Some(read), _) => format!("{writer} read {} and wrote it", name(read)),
                (None, Some(Label::Downgrade)) => format!("the downgrader {writer} wrote it"),
                (None, _) => {
                    format!("{}, cleared {level:?}, wrote it in {writer}", subject_name(net, transition.subject))
                }
            };
            lines.push(format!("{} became {level:?} when {cause}.", name(colour)));
            let Some(read) = copied else { break };
            colour = read;
        }
    }
    if let (Some(&sender), Some(level)) = (shown.part.derived.data.get(&colour), net.colours[colour].label) {
        lines.push(format!("{} is {level:?} because its sender {} is.", name(colour), subject_name(net, Some(sender))));
    }
    lines
}
