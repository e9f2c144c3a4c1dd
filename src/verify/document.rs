//! A whole certificate against its model and policy: the hashes, the witnesses, the verdicts.

use super::evidence::Evidence;
use super::requirement::{Claims, Renewed};
use super::{Fault, refuse};
use crate::budget::{Budget, Stop};
use crate::certificate::{Certificate, Entry, File, Release, Requirement, TRANSLATION};
use crate::criteria::Question;
use crate::error::Error;
use crate::formats::source::Source;
use crate::net::{InputFile, Note, NoteKind};
use crate::policy::baseline::Key;
use crate::policy::{Kind, Labelled, Part};
use crate::verdict::Verdict;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, BTreeSet};

/// What a certificate says, when nothing in it was found to be false.
pub(crate) struct Accepted {
    pub(crate) verdict: Verdict,
    pub(crate) question: Question,
    pub(crate) witnesses: usize,
    /// Why the list of violations is not known to be complete, if it is not.
    pub(crate) unproved: Option<Stop>,
    /// Whether an earlier translation made it, so that its own notes may be out of date.
    pub(crate) outdated: bool,
    /// Whether it took new witnesses and evidence to check it.
    pub(crate) renewed: bool,
    /// The assumptions, abstractions and bounds that its verdict rests on.
    pub(crate) premises: Vec<Note>,
    /// Set if its verdict also rests on what no evidence covers.
    pub(crate) audit: Option<AuditClaims>,
}

/// What a strict check, a baseline or a waiver of messages adds to a certificate. Only an engine can confirm it.
pub(crate) struct AuditClaims {
    /// For a strict check: whether it has questions.
    pub(crate) asks: Option<bool>,
    pub(crate) baseline: Option<File>,
    pub(crate) waived: BTreeMap<Key, Option<String>>,
}

/// Finds a part's violations anew, for the certificate's question.
pub(crate) type Renewer<'a> = &'a dyn Fn(&Part, &Question) -> Result<Renewed, Fault>;

/// What makes a document a certificate at all.
#[derive(Deserialize)]
struct Cover {
    format: u32,
    #[serde(rename = "verdict")]
    _verdict: IgnoredAny,
    #[serde(rename = "violations")]
    _violations: IgnoredAny,
}

#[derive(Deserialize)]
struct Attached {
    /// One entry for each requirement.
    evidence: Option<Vec<Option<Evidence>>>,
}

/// Checks the certificate in `source`. A file that is no certificate at all is bad input.
pub(crate) fn verify(
    source: &Source,
    labelled: &Labelled,
    renewer: Renewer,
    budget: &Budget,
) -> Result<Result<Accepted, Fault>, Error> {
    let text = source.text()?;
    let cover: Cover = serde_json::from_str(&text).map_err(|error| {
        let cause = format!("this is no certificate ({error}); `ifcert check --format json` writes one");
        source.origin(error.line() as u32).error(cause)
    })?;
    if cover.format != 1 {
        return Err(source.origin(0).error(format!("it has format {}, and this ifcert reads format 1", cover.format)));
    }
    Ok(match (serde_json::from_str(&text), serde_json::from_str::<Attached>(&text)) {
        (Ok(certificate), Ok(attached)) => {
            check(&certificate, &attached.evidence.unwrap_or_default(), labelled, renewer, budget)
        }
        (Err(error), _) | (_, Err(error)) => refuse(format!("it is malformed: {error}")),
    })
}

fn check(
    certificate: &Certificate,
    evidence: &[Option<Evidence>],
    labelled: &Labelled,
    renewer: Renewer,
    budget: &Budget,
) -> Result<Accepted, Fault> {
    let Certificate { requirements, violations, .. } = certificate;
    same_files("model", &certificate.models, &labelled.net.files)?;
    same_files("policy", &certificate.policy, &labelled.policy.files)?;
    if certificate.criteria.is_empty() {
        return refuse("it names no criterion");
    }
    if requirements.len() != labelled.parts().len() || ![0, requirements.len()].contains(&evidence.len()) {
        return refuse("its requirements are not those of the policy, or not those of its evidence");
    }
    let audit = audit_claims(certificate, labelled)?;
    let all = || violations.iter().chain(&certificate.repeated);
    if let Some(stray) = all().find(|entry| requirements.iter().all(|r| r.name != entry.requirement)) {
        return refuse(format!("it has no requirement '{}'", stray.requirement));
    }
    let complete = requirements.iter().all(|requirement| requirement.reason.is_none());
    if certificate.complete != complete {
        return refuse("its field `complete` contradicts its requirements");
    }
    let is_open = certificate.strict && certificate.verdict == Verdict::Unknown;
    same_verdict(certificate.verdict, violations, complete && !is_open)?;

    let is_premise = |note: &&Note| matches!(note.kind, NoteKind::Assumption | NoteKind::Abstraction | NoteKind::Bound);
    let premises: Vec<Note> = labelled.net.notes.iter().chain(&labelled.notes).filter(is_premise).cloned().collect();
    let outdated = certificate.translation < TRANSLATION;
    if !outdated {
        same_premises(certificate, &premises)?;
    }

    let asked = Question { criteria: certificate.criteria.clone(), classification: certificate.classification };
    let (mut unproved, mut renewed, mut downgraders) = (None, false, BTreeSet::new());
    for (position, (part, requirement)) in labelled.parts().zip(requirements).enumerate() {
        let part = part.or_else(|error| refuse(error.to_string()))?;
        if (&part.name, part.kind) != (&requirement.name, requirement.kind) {
            return refuse(format!(
                "it has the requirement '{}' where the policy has '{}'",
                requirement.name, part.name
            ));
        }
        if part.kind == Kind::Labels && part.require_labels().is_err() {
            return refuse("nothing in the model is labelled, so there was nothing to certify");
        }
        budget.phase(&part.name);
        let entries: Vec<_> = all().filter(|entry| entry.requirement == part.name).collect();
        same_verdict(requirement.verdict, entries.iter().copied(), requirement.reason.is_none())?;
        let evidence = evidence.get(position).and_then(Option::as_ref);
        let claims = Claims {
            labelled,
            part: &part,
            question: part.question(&asked),
            entries,
            audited: audit.is_some(),
            budget,
        };
        let checked = claims.check(&requirement.bounds, evidence);
        let is_stale = match checked {
            // A net is not translated, so only its evidence can go out of date.
            Err(Fault::Refused(_)) => outdated && (part.net.process || claims.check(&requirement.bounds, None).is_ok()),
            Err(Fault::Stopped(_)) => false,
            Ok(()) => outdated && part.net.process && evidence.is_none(),
        };
        if is_stale {
            claims.compare(&renewer(&part, &asked)?, requirement.reason.is_none())?;
            renewed = true;
        } else {
            checked?;
        }
        unproved = unproved.or_else(|| lack(requirement, evidence));
        downgraders.extend(part.downgraders().map(|element| element.id.clone()));
    }
    // A corrected translation may trust less than the certificate says.
    let stated = certificate.downgraders.iter().cloned().collect();
    if downgraders != stated && !(outdated && downgraders.is_subset(&stated)) {
        return refuse("the downgraders that it names are not those that the result trusts");
    }
    Ok(Accepted {
        verdict: certificate.verdict,
        question: asked,
        witnesses: violations.len(),
        unproved,
        outdated,
        renewed,
        premises,
        audit,
    })
}

/// Compares the releases, the timing and the strictness with the policy's.
fn audit_claims(certificate: &Certificate, labelled: &Labelled) -> Result<Option<AuditClaims>, Fault> {
    let (Certificate { violations, strict, baseline, .. }, policy) = (certificate, &labelled.policy);
    labelled.admits(certificate.classification).or_else(|error| refuse(error.to_string()))?;
    if certificate.releases != Release::all(&labelled.releases) {
        return refuse("the releases that it lists are not those of the policy");
    }
    if certificate.timing.as_deref().map_or(policy.untimed, |timing| timing != policy.timing()) {
        return refuse("its timing is not that of the policy");
    }
    if policy.strict && !strict {
        return refuse("the policy asks for a strict check, and it is not of one");
    }
    let waived: BTreeMap<_, _> = violations.iter().map(|entry| (entry.identity(), entry.waived.clone())).collect();
    if waived.len() < violations.len() {
        return refuse("a violation is listed twice");
    }
    if certificate.repeated.iter().any(|entry| waived.get(&entry.identity()) != Some(&entry.waived)) {
        return refuse("a repeated violation is not among its violations");
    }
    let is_gate = *strict && certificate.verdict != Verdict::Violated;
    let asks = strict.then(|| certificate.questions.as_ref().is_some_and(|questions| !questions.is_empty()));
    let claims = AuditClaims { asks, baseline: baseline.clone(), waived };
    Ok((is_gate || baseline.is_some() || policy.waivers.iter().any(|waiver| waiver.names_messages())).then_some(claims))
}

fn lack(requirement: &Requirement, evidence: Option<&Evidence>) -> Option<Stop> {
    let name = &requirement.name;
    Some(Stop::Limit(match (&requirement.reason, evidence) {
        (Some(_), _) => format!("the check of the requirement '{name}' was cut short, as the certificate says"),
        (None, None) => format!(
            "the certificate has no evidence for the requirement '{name}' (`check --evidence` adds it), \
             so a violation may be missing, and a weak one may be only strong"
        ),
        (None, Some(_)) => return None,
    }))
}

fn same_files(what: &str, certified: &[File], given: &[InputFile]) -> Result<(), Fault> {
    let hashes: BTreeSet<_> = certified.iter().map(|file| &file.sha256).collect();
    if hashes == given.iter().map(|file| &file.sha256).collect() {
        return Ok(());
    }
    let paths = certified.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ");
    refuse(match (certified, given) {
        ([], _) => format!("it was made without a {what}"),
        (_, []) => format!("it was made with a {what} ({paths}), and none is given"),
        _ => format!("it is of another {what}: the SHA-256 that it has for {paths} is not that of what is given"),
    })
}

fn same_verdict<'a>(
    stated: Verdict,
    entries: impl IntoIterator<Item = &'a Entry<'a>>,
    complete: bool,
) -> Result<(), Fault> {
    let verdict = match entries.into_iter().any(|entry| entry.waived.is_none()) {
        true => Verdict::Violated,
        false if complete => Verdict::Holds,
        false => Verdict::Unknown,
    };
    if stated == verdict {
        return Ok(());
    }
    refuse(format!("its verdict is `{}`, but its list of violations makes it `{}`", stated.word(), verdict.word()))
}

/// A verdict is that of the model as it was translated, so the certificate must own up to each of `premises`.
fn same_premises(certificate: &Certificate, premises: &[Note]) -> Result<(), Fault> {
    let stated: BTreeSet<_> = certificate.notes.iter().map(|note| (note.kind, &*note.code, &*note.text)).collect();
    match premises.iter().find(|note| !stated.contains(&(note.kind, note.code, &note.text))) {
        Some(note) => refuse(format!("it rests on something that its notes do not state: {}", note.text)),
        None => Ok(()),
    }
}
