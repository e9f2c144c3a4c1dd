//! The certificate checker. It uses the net, lib-bdd and the readers, and nothing of the engines.
//!
//! [`document`] compares the certificate with the files and replays each witness. Then
//! [`check_evidence`] shows the list to be exact: [`duties`] says what must be impossible,
//! [`monitor`] turns the criteria into a graph, which with the evidence's [`lemmas`] often
//! settles that alone, and [`induction`] checks the evidence's invariants for the rest.

pub(crate) mod claim;
pub(crate) mod document;
pub(crate) mod duties;
pub(crate) mod evidence;
mod image;
mod induction;
pub(crate) mod lemmas;
pub(crate) mod monitor;
pub(crate) mod names;
pub(crate) mod pools;
mod requirement;
mod sets;
pub(crate) mod values;

use crate::budget::{Budget, Stop};
use crate::criteria::{Leak, Question};
use crate::net::{ActivityId, CellId, Net};
use crate::policy::{Part, Rule};
use claim::Claim;
use evidence::Evidence;
use induction::Induction;
use lemmas::Lemmas;
use monitor::Structure;
use names::Numbering;
use pools::Pools;
pub(crate) use requirement::Renewed;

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

pub(crate) fn describe(part: &Part, leak: &Leak) -> String {
    describe_key(part.breach(leak).key())
}

pub(crate) fn describe_key((rule, source, target, via): (Rule, &str, &str, Option<&str>)) -> String {
    let via = via.map(|via| format!(" via '{via}'")).unwrap_or_default();
    format!("{rule} from '{source}' to '{target}'{via}")
}

/// What is left open about `leak` if `claim` fails.
pub(crate) fn unproved(part: &Part, claim: &Claim, leak: &Leak) -> String {
    match claim.root() {
        claim::Location::Reachable => format!("{} is not listed, and nothing rules it out", describe(part, leak)),
        _ => format!("nothing shows that {} is weak", describe(part, leak)),
    }
}

/// Checks that `listed`, whose witnesses have been replayed, is exactly the list of violations.
/// `net` is the part's, complemented with these `bounds`.
pub(crate) fn check_evidence(
    (part, net, bounds): (&Part, &Net, &[(CellId, u32)]),
    question: &Question,
    listed: &[Leak],
    evidence: &Evidence,
    budget: &Budget,
) -> Result<(), Fault> {
    if evidence.format != if evidence.names.is_some() { evidence::FORMAT } else { 1 } {
        return refuse(format!("the evidence has format {}, which does not fit its content", evidence.format));
    }
    let numbering = Numbering::read(evidence.names.as_ref(), net)?;
    let pools = Pools::new(net, numbering.ids(&evidence.pools)?, budget)?;
    let separations =
        evidence.separations.iter().map(|cut| cut.separation(&numbering)).collect::<Result<Vec<_>, _>>()?;
    let lemmas = Lemmas::new(net, &separations, &numbering.ids::<ActivityId, Vec<_>>(&evidence.steady)?, budget)?;
    let structure = Structure::new((part, net, question.classification), (pools, lemmas), &numbering, budget);
    let mut duties = structure.absences(question, listed, &evidence.runs)?;
    duties.extend(structure.weaknesses(listed, &evidence.runs)?);
    let induction =
        evidence.invariants.as_ref().map(|invariants| Induction::new(&structure, invariants)).transpose()?;
    for &(cell, bound) in bounds {
        if !induction.as_ref().is_some_and(|induction| induction.stays_within(cell, bound)) {
            return refuse(format!(
                "nothing shows that '{}' keeps its bound of {bound}",
                net.place_of(cell).element.id
            ));
        }
    }
    if let Some(mut induction) = induction {
        return duties.iter().try_for_each(|duty| induction.discharge(duty));
    }
    let mut open = duties.iter().flat_map(|duty| duty.goals.values().map(|leak| unproved(part, &duty.claim, leak)));
    open.next().map_or(Ok(()), refuse)
}
