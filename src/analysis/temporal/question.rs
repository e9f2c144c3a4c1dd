//! All that is asked of one net, and all the answers. The formulas share one search for the states.

use super::requirements::EarlyRead;
use super::{Answer, Checker, Fairness, Formula, Found, Logic, Trace, parse};
use crate::budget::{Budget, Stop};
use crate::error::Result;
use crate::net::{ColourId, Net};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub(crate) struct Question {
    pub(crate) formulas: Vec<(Logic, String)>,
    /// Whether the three general requirements are checked beside the formulas. Without a formula they always are.
    pub(crate) requirements: bool,
    pub(crate) fairness: Fairness,
}

pub(crate) struct Answers {
    pub(crate) fairness: Fairness,
    /// About atoms that can never be true.
    pub(crate) warnings: BTreeSet<String>,
    pub(crate) formulas: Vec<Decided>,
    pub(crate) requirements: Option<Requirements>,
    pub(crate) states: Option<String>,
}

pub(crate) struct Decided {
    pub(crate) logic: Logic,
    pub(crate) text: String,
    pub(crate) formula: Formula,
    pub(crate) answer: Result<Answer, Stop>,
}

/// What speaks against each of the three general requirements.
pub(crate) struct Requirements {
    pub(crate) early: Found<EarlyRead>,
    pub(crate) unread: Found<ColourId>,
    pub(crate) endless: Found<Trace>,
}

impl Question {
    pub(crate) fn decide(&self, net: &Net, budget: &Budget) -> Result<Answers> {
        let mut warnings = BTreeSet::new();
        let parsed = self.formulas.iter().map(|(logic, text)| parse(net, *logic, text, &mut warnings));
        let parsed = parsed.collect::<Result<Vec<_>>>()?;
        let mut checker = Checker::new(net, self.fairness, budget);
        let decide = |((logic, text), formula): ((Logic, String), Formula)| {
            let answer = checker.as_ref().map_err(Clone::clone).and_then(|checker| checker.check(logic, &formula));
            Decided { logic, text, formula, answer }
        };
        let formulas: Vec<_> = self.formulas.iter().cloned().zip(parsed).map(decide).collect();
        let requirements = (formulas.is_empty() || self.requirements).then(|| Requirements {
            early: ask(&mut checker, |checker| checker.early_reads()),
            unread: ask(&mut checker, Checker::unread),
            endless: ask(&mut checker, |checker| checker.endless_run()),
        });
        let states = checker.ok().and_then(|checker| checker.states());
        Ok(Answers { fairness: self.fairness, warnings, formulas, requirements, states })
    }
}

fn ask<'c, T>(
    checker: &mut Result<Checker<'c>, Stop>,
    question: impl FnOnce(&mut Checker<'c>) -> Found<T>,
) -> Found<T> {
    checker.as_mut().map_or_else(|stop| Found { faults: Vec::new(), stop: Some(stop.clone()) }, question)
}
