//! What `explain` says of each rule that a violation can name.

use super::examples;
use crate::policy::Rule;
use crate::report::criteria;

#[derive(serde::Serialize)]
pub(super) struct Explanation {
    pub(super) criterion: Rule,
    pub(super) summary: &'static str,
    pub(super) meaning: &'static str,
    pub(super) example: Example,
    pub(super) repairs: Vec<&'static str>,
}

#[derive(serde::Serialize)]
pub(super) struct Example {
    pub(super) steps: Vec<String>,
    pub(super) leak: &'static str,
}

pub(super) fn of(criterion: Rule) -> Explanation {
    let example = |steps: [&str; 2], leak| Example { steps: steps.map(str::to_owned).into(), leak };
    match criterion {
        Rule::Flow(flow) => Explanation {
            criterion,
            summary: criteria::summary(flow),
            meaning: criteria::meaning(flow),
            example: Example {
                steps: examples::steps(flow).iter().map(examples::ExampleStep::sentence).collect(),
                leak: examples::moral(flow),
            },
            repairs: criteria::repairs(flow),
        },
        Rule::SeparationOfDuty => Explanation {
            criterion,
            summary: "No subject performs two duties that the policy keeps apart",
            meaning: "It is checked where the policy has a separation-of-duty requirement, and violated when one lane \
                      or pool can perform activities of two of its sides in one run.",
            example: example(
                ["(start) -> [Order] -> (ordered), by Clerk", "(ordered) -> [Approve] -> (end), by Clerk"],
                "The Clerk approves their own order.",
            ),
            repairs: vec![
                "Move one of the activities to another lane.",
                "If the lane stands for several roles, say who does what under [performers] in the policy.",
            ],
        },
        Rule::ChineseWall => Explanation {
            criterion,
            summary: "No subject learns of data on two sides of a wall",
            meaning: "It is checked where the policy has a chinese-wall requirement, and violated when one subject can \
                      read or decide on data of two of its sides in one run, or on copies of them.",
            example: example(
                [
                    "(start) -> [Advise A] -> (advised), by Consultant; it reads Plans of A",
                    "(advised) -> [Advise B] -> (end), by Consultant; it reads Plans of B",
                ],
                "The Consultant knows the plans of both competitors.",
            ),
            repairs: vec![
                "Give each side a subject of its own, or let one decision settle which side a subject serves.",
                "If an activity makes the data harmless, label it Downgrade in the policy.",
            ],
        },
    }
}
