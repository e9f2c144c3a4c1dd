//! The certificate checker. It uses the net, lib-bdd and the readers, and nothing of the engines.
//!
//! To read it, start at [`check_part`]: each listed violation is replayed; [`duties`] says what
//! must be impossible for the list to be exact; [`monitor`] turns the criteria into a graph, which
//! often settles that alone; and [`induction`] checks the evidence's invariants for the rest.

pub(crate) mod claim;
pub(crate) mod duties;
pub(crate) mod evidence;
mod induction;
pub(crate) mod monitor;
pub(crate) mod pools;
mod sets;
pub(crate) mod values;

use crate::budget::{Budget, Stop};
use crate::criteria::replay::replay;
use crate::criteria::{Leak, Question, Violation};
use crate::net::Net;
use claim::Claim;
use evidence::Evidence;
use std::collections::BTreeSet;

/// Why a certificate was not accepted.
#[derive(Debug)]
pub(crate) enum Fault {
    Refused(String),
    Stopped(Stop),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Refused(why.into()))
}

pub(crate) fn describe(net: &Net, leak: &Leak) -> String {
    let (criterion, source, target, via) = duties::name(net, leak);
    let via = via.map(|via| format!(" via '{via}'")).unwrap_or_default();
    format!("{criterion} from '{source}' to '{target}'{via}")
}

/// What is left open about `leak` if `claim` fails.
pub(crate) fn unproved(net: &Net, claim: &Claim, leak: &Leak) -> String {
    match claim.root() {
        claim::Location::Reachable => format!("{} is not listed, and nothing rules it out", describe(net, leak)),
        _ => format!("nothing shows that {} is weak", describe(net, leak)),
    }
}

/// Checks that each of `violations` is one of `net`, and with `evidence` that there is no other.
/// Without it, a weak violation is checked as its strong one.
pub(crate) fn check_part(
    net: &Net,
    question: &Question,
    violations: &[Violation],
    evidence: Option<&Evidence>,
    budget: &Budget,
) -> Result<(), Fault> {
    if net.modes.iter().any(|mode| !mode.inhibitors.is_empty() || !mode.resets.is_empty()) {
        return refuse("the model has inhibitor or reset arcs, for which the criteria are not defined");
    }
    let mut names = BTreeSet::new();
    for Violation { leak, witness, .. } in violations {
        budget.check()?;
        if !question.asks(leak.criterion) || !names.insert(duties::name(net, leak)) {
            return refuse(format!("{} is listed twice, or its criterion was not checked", describe(net, leak)));
        }
        if let Err(why) = replay(net, question.classification, leak, witness) {
            return refuse(format!("the witness of {} fails: {why}", describe(net, leak)));
        }
    }
    let Some(evidence) = evidence else { return Ok(()) };
    if evidence.format != evidence::FORMAT {
        return refuse(format!("the evidence has format {}, not {}", evidence.format, evidence::FORMAT));
    }
    let pools = evidence.pools.iter().map(|&cell| evidence::id_in(&net.cells, cell)).collect::<Result<_, _>>()?;
    let structure =
        monitor::Structure::new(net, question.classification, pools::Pools::new(net, pools, budget)?, budget);
    let listed: Vec<_> = violations.iter().map(|violation| violation.leak).collect();
    let mut duties = structure.absences(question, &listed, &evidence.runs)?;
    duties.extend(structure.weaknesses(&listed, &evidence.runs)?);
    if let Some(invariants) = &evidence.invariants {
        let mut induction = induction::Induction::new(&structure, invariants)?;
        return duties.iter().try_for_each(|duty| induction.discharge(duty));
    }
    let mut open = duties.iter().flat_map(|duty| duty.goals.values().map(|leak| unproved(net, &duty.claim, leak)));
    open.next().map_or(Ok(()), refuse)
}
