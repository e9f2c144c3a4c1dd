//! Temporal properties of any net, in LTL and CTL, after Hegedüs's verification of BPEL processes.
//!
//! Every run is infinite: one that can take no further step stays in its last state for ever. In an
//! unbounded net only a part is searched, so an answer stands only if more steps could not change it.

mod atoms;
mod automaton;
mod condition;
pub(crate) mod contest;
mod ctl;
mod cursor;
mod cycles;
mod data;
mod formula;
mod ltl;
mod monitors;
mod parse;
mod product;
mod question;
mod requirements;
mod system;
#[cfg(test)]
mod tests;
mod unreachable;

pub(crate) use condition::Condition;
pub(crate) use formula::{Formula, Logic};
use parse::parse;
pub(crate) use question::{Answers, Question, Requirements};
pub(crate) use requirements::{Found, variables};

use crate::budget::{Budget, Stop};
use crate::net::{Classification, ModeId, Net, State};
use crate::symbolic::{Encoding, Space, Tuning};
use automaton::Automaton;
use formula::Operator;
use std::ops::Range;
use system::System;

/// Which infinite runs count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fairness {
    /// Every run counts
    #[default]
    None,
    /// A transition that stays enabled fires in the end, so no parallel branch starves
    Weak,
    /// A transition that is enabled again and again fires in the end, so a loop with an exit is left
    Strong,
}

/// A counterexample.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// The index of the initial marking that it starts in.
    pub(crate) initial: usize,
    pub(crate) steps: Vec<ModeId>,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// What follows does not matter.
    Open,
    /// No further step is possible.
    Dead,
    /// The steps from this position on repeat for ever.
    Loop(usize),
}

pub(crate) struct Answer {
    /// `None` if the formula holds.
    pub(crate) counterexample: Option<Trace>,
    /// Where the formula's text has a premise that no reachable state meets.
    pub(crate) idle_premises: Vec<Range<usize>>,
}

pub(crate) struct Checker<'a> {
    net: &'a Net,
    space: Space<'a>,
    fairness: Fairness,
    budget: &'a Budget,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(net: &'a Net, fairness: Fairness, budget: &'a Budget) -> Result<Self, Stop> {
        // Labels never enable or disable a step, so they are left out.
        let space = Space::explore(Encoding::new(net, Classification::Static), Tuning::default(), budget)?;
        Ok(Self { net, space, fairness, budget })
    }

    /// The number of reachable markings, if they are finitely many.
    pub(crate) fn states(&self) -> Option<String> {
        self.space.growth.is_none().then(|| self.space.kernel.count(self.space.reachable).to_string())
    }

    pub(crate) fn check(&self, logic: Logic, formula: &Formula) -> Result<Answer, Stop> {
        self.budget.phase("checking a formula");
        let mut system = System::new(&self.space, formula.atoms(), self.budget)?;
        let (trace, is_firm) = match logic {
            Logic::Ltl => {
                let (automaton, initial) = (Automaton::against(formula, &mut system)?, system.initial);
                let trace = ltl::accepted_run(&mut system, &automaton, initial, self.fairness)?;
                let is_firm = trace.is_some();
                (trace, is_firm)
            }
            Logic::Ctl => {
                let mut labeller = ctl::Labeller { system: &mut system, fairness: self.fairness };
                let labelled = labeller.label(formula)?;
                let trace = labeller.counterexample(&labelled)?;
                let may_turn = if trace.is_some() { labelled.may_grow } else { labelled.may_shrink };
                (trace, !may_turn)
            }
        };
        if let Some(stop) = self.space.stop().filter(|_| !is_firm) {
            return Err(stop);
        }
        let mut idle_premises = Vec::new();
        if trace.is_none() && self.space.growth.is_none() {
            for implication in formula.parts().into_iter().filter(|part| part.operator() == Some(Operator::Implies)) {
                let premise = &implication.operands()[0];
                if premise.is_propositional() && system.satisfying(premise)?.is_empty() {
                    idle_premises.push(premise.span.clone());
                }
            }
        }
        Ok(Answer { counterexample: trace.map(|trace| trace.replayed(self.net)).transpose()?, idle_premises })
    }
}

impl Trace {
    /// The state after so many steps, if the net allows them.
    pub(crate) fn state_after(&self, net: &Net, steps: usize) -> Option<State> {
        self.steps[..steps].iter().try_fold(net.initial_state(self.initial), |mut state, &mode| {
            net.enabled(&state, mode).then(|| net.fire(&mut state, mode, Classification::Static))?;
            Some(state)
        })
    }

    /// Itself, if the plain net can run it and it ends as it says.
    fn replayed(mut self, net: &Net) -> Result<Self, Stop> {
        // A monitor may need a round to settle, which the net does not: the loop can start earlier.
        while let Ending::Loop(start @ 1..) = self.ending
            && self.steps.last() == Some(&self.steps[start - 1])
            && self.state_after(net, start - 1) == self.state_after(net, self.steps.len() - 1)
        {
            self.steps.pop();
            self.ending = Ending::Loop(start - 1);
        }
        let last = self.state_after(net, self.steps.len()).ok_or_else(product::lost)?;
        let is_true = match self.ending {
            Ending::Open => true,
            Ending::Dead => !net.modes.ids().any(|mode| net.enabled(&last, mode)),
            Ending::Loop(start) => start < self.steps.len() && self.state_after(net, start) == Some(last),
        };
        if is_true { Ok(self) } else { Err(product::lost()) }
    }
}
