//! What the coming of a message tells: which operation a partner calls, whether it calls at all, and
//! whether the message fits a correlation key.

use super::guess::{Guess, Reason};
use super::model::{DatumId, Decision, Kind, Model, Node};
use super::partners::Partners;
use crate::net::premises::Use;
use rustc_hash::FxHashMap;

pub(super) fn add_guards(model: &mut Model, partners: &Partners) {
    let keys = keys(model, partners);
    for node in 0..model.activities.len() {
        let activity = &model.activities[node];
        let checked = activity.port().into_iter().flat_map(|port| &port.correlations).filter(|used| used.checks);
        let set_by = checked.flat_map(|used| keys.get(&used.set)).flatten();
        let key = set_by.filter(|&&(setter, _)| setter != node || activity.repeated).map(|&(_, message)| message);
        let correlation = Guess::new(Reason::Correlation, Use::Guard, key);
        // A partner writes its messages anew on each receipt, so they stand for all that it was sent.
        let awaited = |reason, events: Vec<Node>| {
            let operations = events.into_iter().filter_map(|event| partners.of.get(&event)).flatten();
            let outside = operations.map(|&index| &partners.operations[index]).filter(|op| op.party.is_some());
            Guess::new(reason, Use::Guard, outside.map(|operation| operation.request))
        };
        let (choice, silence) = match activity.tag {
            "pick" => (awaited(Reason::PartnerChoice, model.children(node).step_by(2).collect()), None),
            "onEvent" => (awaited(Reason::PartnerChoice, vec![node]), None),
            "receive" => (None, awaited(Reason::Silence, vec![node])),
            _ => (None, None),
        };
        let activity = &mut model.activities[node];
        activity.guesses.extend(correlation.into_iter().chain(silence));
        if let Some(choice) = choice {
            activity.decision.get_or_insert_with(Decision::default).guesses.push(choice);
        }
    }
}

/// For each correlation set, the activities that can set it, each with the message that the key is taken from.
fn keys(model: &Model, partners: &Partners) -> FxHashMap<usize, Vec<(Node, DatumId)>> {
    let mut keys: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (node, activity) in model.activities.iter().enumerate() {
        for used in activity.port().into_iter().flat_map(|port| &port.correlations).filter(|used| used.sets) {
            for operation in partners.of[&node].iter().map(|&index| &partners.operations[index]) {
                let answered = used.by_answer || matches!(activity.kind, Kind::Reply(..));
                let message = operation.answer.filter(|_| answered).unwrap_or(operation.request);
                keys.entry(used.set).or_default().push((node, message));
            }
        }
    }
    keys
}
