//! The parts of verifying that need the engine.
//!
//! The questions of a strict check, the messages of a violation and what it rests on have no evidence.
//! Where a verdict depends on them, the audit is made again and compared.
//!
//! A certificate may also be that of an earlier translation.
//! Its witnesses and evidence speak of a net that is no longer the model's. So the engine makes new
//! ones, and the checker, which trusts them no more than the old, compares the two lists.

use super::audit::{self, Audit};
use super::certify::{Engine, Request, renew};
use crate::budget::{Budget, Stop};
use crate::criteria::Question;
use crate::error::Result;
use crate::formats::source::Source;
use crate::policy::baseline::Baseline;
use crate::policy::{Labelled, Part};
use crate::verdict::Verdict;
use crate::verify::document::{self, Accepted, AuditClaims};
use crate::verify::{Fault, describe_key};
use std::path::Path;

/// As [`document::verify`], with the engine at hand. Without a `baseline`, the one that the certificate names is looked for.
pub(crate) fn verify(
    source: &Source,
    labelled: &Labelled,
    baseline: Option<&Source>,
    budget: &Budget,
) -> Result<Result<Accepted, Fault>> {
    let renewer = |part: &Part, asked: &Question| {
        let request = Request::new(&asked.criteria, asked.classification, Engine::Symbolic);
        renew(part, &Request { evidence: true, ..request }, budget)
    };
    let mut answer = document::verify(source, labelled, &renewer, budget)?;
    if let Ok(accepted @ Accepted { audit: Some(claims), .. }) = &answer {
        match audit_again(accepted, claims, labelled, baseline, budget)? {
            Ok(()) => {}
            Err(Fault::Stopped(stop)) => {
                answer.iter_mut().for_each(|accepted| _ = accepted.unproved.get_or_insert(stop.clone()))
            }
            Err(refusal) => answer = Err(refusal),
        }
    }
    Ok(answer)
}

fn audit_again(
    accepted: &Accepted,
    claims: &AuditClaims,
    labelled: &Labelled,
    given: Option<&Source>,
    budget: &Budget,
) -> Result<Result<(), Fault>> {
    let refuse = |why: String| Ok(Err(Fault::Refused(why)));
    let mut baseline = None;
    if let Some(file) = &claims.baseline {
        let named = Some(Path::new(&file.path)).filter(|path| given.is_none() && path.is_file());
        let named = named.and_then(|path| Source::read(path).ok());
        match given.or(named.as_ref()).filter(|source| source.input_file().sha256 == file.sha256) {
            Some(source) => baseline = Some(Baseline::parse(source)?),
            None if given.is_some() => return refuse(format!("it was made with another baseline ({})", file.path)),
            None => {
                return Ok(Err(Stop::Limit(format!("its baseline {} is not at hand (--baseline)", file.path)).into()));
            }
        }
    }
    let request = Request::new(&accepted.question.criteria, accepted.question.classification, Engine::Symbolic);
    let audit = Audit::new(Request { grades: false, ..request }, &labelled.policy, claims.asks.is_some(), baseline);
    let audited = audit::check(labelled, &audit, budget)?;
    if let Some(stop) = audited.limit() {
        return Ok(Err(stop.clone().into()));
    }
    for (shown, case) in audited.violations() {
        if claims.waived.get(&audit::key(shown)).is_some_and(|stated| *stated != case.waived) {
            let name = describe_key(shown.part.breach(&shown.violation.leak).key());
            return refuse(format!("{name} is not waived as the policy and the baseline waive it"));
        }
    }
    match (accepted.verdict, claims.asks, audited.questions.is_empty()) {
        (Verdict::Holds, _, false) => refuse("a strict check has questions, so it is no strict pass".to_owned()),
        (_, Some(true), true) => refuse("it has questions that a strict check does not ask".to_owned()),
        (Verdict::Unknown, Some(false), _) => Ok(Err(Stop::Limit("its strict check was cut short".to_owned()).into())),
        _ => Ok(Ok(())),
    }
}
