//! The way that a secret takes in one witness.

use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Node};
use crate::net::{Classification, ColourId, Level, ModeId, Net, SubjectId};
use crate::policy::{Part, Secret};
use rustc_hash::FxHashMap;

/// A firing that gave a datum its label, and the High datum that it read, if that was the cause.
pub(crate) type Labelling = (ModeId, Level, Option<ColourId>);

pub(crate) fn labellings(net: &Net, initial: usize, run: &[ModeId]) -> FxHashMap<ColourId, Labelling> {
    let mut state = net.initial_state(initial);
    let mut labellings = FxHashMap::default();
    for &mode in run {
        let high = net.modes[mode].reads.iter().copied().find(|&colour| state.labels[colour] == Some(Level::High));
        let copied = high.filter(|_| net.imposed_label(mode).is_none());
        let blank: Vec<_> = net.written_and_given(mode).filter(|&colour| state.labels[colour].is_none()).collect();
        net.fire(&mut state, mode, Classification::Dynamic);
        labellings.extend(blank.into_iter().filter_map(|colour| Some((colour, (mode, state.labels[colour]?, copied)))));
    }
    labellings
}

/// The firing that observes, or that breaks a data criterion.
pub(crate) fn last_firing(shown: Shown) -> Option<ModeId> {
    let witness = &shown.violation.witness;
    witness.alternative.as_ref().unwrap_or(&witness.run).last().copied()
}

/// The subject that learns the secret, or that writes it down.
pub(crate) fn observer(shown: Shown) -> Option<SubjectId> {
    match shown.part.alarm(&shown.violation.leak) {
        Some(alarm) => Some(alarm.subject),
        None => shown.part.net.transition_of(last_firing(shown)?).subject,
    }
}

/// The secret as the policy names it: a lane or a message may be High only because its pool is.
pub(super) fn named(part: &Part, secret: Secret) -> Secret {
    let subject = match secret {
        Secret::Datum(id) => part.derived.data.get(&id).copied(),
        Secret::Activity(_) => None,
        Secret::Subject(id) => Some(id),
    };
    subject.map_or(secret, |id| Secret::Subject(part.derived.subjects.get(&id).copied().unwrap_or(id)))
}

pub(super) struct Trail {
    /// The policy's own secrets at which it starts. Only nested secret activities make several.
    pub(super) secrets: Vec<Secret>,
    /// From there on: the steps that copy the secret, then the chains.
    pub(super) steps: Vec<ModeId>,
}

/// A conflict of duties or of interest has none.
pub(super) fn of(shown: Shown) -> Trail {
    let (part, net, witness) = (shown.part, &shown.part.net, &shown.violation.witness);
    let (mut secrets, mut steps) = (Vec::new(), Vec::new());
    let Some(first) = witness.chain.first().map(|&at| witness.run[at]).filter(|_| part.monitor.is_none()) else {
        return Trail { secrets, steps };
    };
    let writer = |mode| net.transition_of(mode).subject.map(Secret::Subject);
    match (shown.violation.leak.criterion, shown.violation.leak.source) {
        (Criterion::NoWriteHigh, _) => secrets.extend(writer(first)),
        (_, Node::Colour(source)) if net.colours[source].label.is_some() => secrets.push(Secret::Datum(source)),
        (_, Node::Colour(source)) => {
            let (labellings, mut colour) = (labellings(net, witness.initial, &witness.run), Some(source));
            while let Some(&(mode, _, read)) = colour.and_then(|colour| labellings.get(&colour)) {
                steps.push(mode);
                colour = read;
            }
            secrets.extend(colour.map(Secret::Datum).or_else(|| writer(*steps.last()?)));
            steps.reverse();
        }
        _ => secrets = part.secrets_of(net.modes[first].transition),
    }
    steps.extend(witness.chain.iter().map(|&at| witness.run[at]));
    steps.extend(witness.alternative.iter().flat_map(|run| witness.alternative_chain.iter().map(|&at| run[at])));
    Trail { secrets: secrets.into_iter().map(|secret| named(part, secret)).collect(), steps }
}
