//! The nine criteria in plain words: what each means, and what usually mends a violation.

use crate::criteria::Criterion;

/// What must hold, in one line.
pub(crate) fn summary(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::NoRead => "No Low subject reads High data",
        Criterion::NoWriteHigh => "No High subject writes Low data",
        Criterion::NoWriteNeutral => "No neutral subject reads High data while it writes Low data",
        Criterion::StrongCausal => "No secret activity enables what a Low subject does",
        Criterion::StrongUsage => "No secret activity takes what a Low subject needs",
        Criterion::StrongCond => "No decision on High data steers what a Low subject does",
        Criterion::WeakCausal => "No Low subject's activity depends on one secret activity alone",
        Criterion::WeakUsage => "No Low subject is held up by one secret activity alone",
        Criterion::WeakCond => "No Low subject can tell for certain how a decision on High data went",
    }
}

pub(crate) fn meaning(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::NoRead => {
            "It is violated when an activity whose subject has clearance Low can run while data that it reads is \
             labelled High. The subject then sees the secret itself. Under dynamic classification, unlabelled data \
             becomes High once a High subject writes it or a neutral one fills it from High data, so copies count too."
        }
        Criterion::NoWriteHigh => {
            "It is violated when an activity whose subject has clearance High can write data labelled Low. Whatever \
             the subject knows may go into that data, where Low subjects may read it. Downgraders are exempt."
        }
        Criterion::NoWriteNeutral => {
            "It is violated when an activity of a neutral subject reads High data and writes Low data in one step: \
             it may copy the one into the other. Downgraders are exempt."
        }
        Criterion::StrongCausal => {
            "It is violated when a chain of activities, each enabling the next by a token or by data that it writes, \
             leads from an activity labelled High to one of a Low subject, with no downgrader on the way. By taking \
             its own step, the subject learns that the secret one may have happened. A secret activity that a Low \
             subject performs itself violates it too."
        }
        Criterion::StrongUsage => {
            "It is violated when an activity labelled High, or one that it enables, takes a token that a Low subject's \
             activity needs, directly or further on. The subject finds itself held up, and learns that the secret \
             activity may have happened."
        }
        Criterion::StrongCond => {
            "It is violated when a decision is guarded by High data, and the branch that it takes enables or holds up \
             a Low subject's activity, or the Low subject decides itself. What the subject can do next then tells it \
             something of the data, though it never reads it."
        }
        Criterion::WeakCausal => {
            "It is a violation of StrongCausal in which the Low subject's activity cannot run at all without the \
             secret one. The subject then knows that the secret activity happened. Where another way leads to the same \
             activity, only StrongCausal is violated."
        }
        Criterion::WeakUsage => {
            "It is a violation of StrongUsage in which nothing but the secret activity can take the token. A subject \
             that is held up then knows why. Where another activity can take the token too, only StrongUsage is \
             violated."
        }
        Criterion::WeakCond => {
            "It is a violation of StrongCond in which the Low subject's activity can run only on that branch, or never \
             after it. The subject then knows how the decision went. Where the other branches lead to the same \
             activity, only StrongCond is violated."
        }
    }
}

pub(crate) fn repairs(criterion: Criterion) -> Vec<&'static str> {
    const RELEASE: &str = "If the release is meant, label the activity that makes it Downgrade in the policy.";
    let mut repairs = match criterion.strong() {
        Criterion::NoRead => vec![
            "Split the data, and let the activity read only the part that is not secret.",
            "Give the activity to a subject with clearance High.",
            "If the read was only assumed, say what the activity reads under [reads] in the policy.",
        ],
        Criterion::NoWriteHigh => vec![
            "Label the data High, if no Low subject needs it.",
            "Give the activity to a subject that holds no secrets.",
        ],
        Criterion::NoWriteNeutral => vec![
            "Split the activity in two: one reads the High data, the other writes the Low data.",
            "If an access was only assumed, correct it under [reads] or [writes] in the policy.",
        ],
        Criterion::StrongUsage => vec![
            "Give each party a resource of its own, or provide enough for all at once.",
            "Let the secret activity read the shared resource without holding it.",
        ],
        Criterion::StrongCond => vec![
            "Take the Low subject's activity out of the branches, and run it beside the decision.",
            "Decide on data that is not secret.",
            "If the guard was only assumed, say what is decided on under [decisions] in the policy.",
        ],
        _ => vec![
            "Run the Low subject's activity beside the secret one, so that it does not wait for it.",
            "Let a deadline or another public event release the Low subject's activity.",
        ],
    };
    repairs.extend(match criterion {
        Criterion::WeakCausal => Some("Offer a second, public way to the activity. StrongCausal stays violated."),
        Criterion::WeakUsage => Some("Let a public activity take the resource too. StrongUsage stays violated."),
        Criterion::WeakCond => Some("Lead every branch to the same activity. StrongCond stays violated."),
        _ => None,
    });
    repairs.push(RELEASE);
    repairs
}
