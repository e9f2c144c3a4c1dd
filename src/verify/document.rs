//! A whole certificate against its model and policy: the hashes, the witnesses, the verdicts.

use super::evidence::Evidence;
use super::{Fault, check_evidence, describe_key, refuse};
use crate::budget::{Budget, Stop};
use crate::certificate::{Certificate, Entry, File, Reader, Requirement};
use crate::criteria::replay::replay;
use crate::criteria::{Leak, Question, Witness};
use crate::error::Error;
use crate::formats::source::Source;
use crate::net::InputFile;
use crate::policy::{Labelled, Part};
use crate::verdict::Verdict;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeSet;

/// What a certificate says, when nothing in it was found to be false.
pub(crate) struct Accepted {
    pub(crate) verdict: Verdict,
    pub(crate) question: Question,
    pub(crate) witnesses: usize,
    /// Why the list of violations is not known to be complete, if it is not.
    pub(crate) unproved: Option<Stop>,
}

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
pub(crate) fn verify(source: &Source, labelled: &Labelled, budget: &Budget) -> Result<Result<Accepted, Fault>, Error> {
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
            check(&certificate, &attached.evidence.unwrap_or_default(), labelled, budget)
        }
        (Err(error), _) | (_, Err(error)) => refuse(format!("it is malformed: {error}")),
    })
}

fn check(
    certificate: &Certificate,
    evidence: &[Option<Evidence>],
    labelled: &Labelled,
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
    if let Some(stray) = violations.iter().find(|entry| requirements.iter().all(|r| r.name != entry.requirement)) {
        return refuse(format!("it has no requirement '{}'", stray.requirement));
    }
    let complete = requirements.iter().all(|requirement| requirement.reason.is_none());
    if certificate.complete != complete {
        return refuse("its field `complete` contradicts its requirements");
    }
    same_verdict(certificate.verdict, violations, complete)?;

    let asked = Question { criteria: certificate.criteria.clone(), classification: certificate.classification };
    let (mut unproved, mut downgraders) = (None, BTreeSet::new());
    for (position, (part, requirement)) in labelled.parts().zip(requirements).enumerate() {
        let part = part.or_else(|error| refuse(error.to_string()))?;
        if (&part.name, part.kind) != (&requirement.name, requirement.kind) {
            return refuse(format!(
                "it has the requirement '{}' where the policy has '{}'",
                requirement.name, part.name
            ));
        }
        budget.phase(&part.name);
        let entries: Vec<_> = violations.iter().filter(|entry| entry.requirement == part.name).collect();
        same_verdict(requirement.verdict, entries.iter().copied(), requirement.reason.is_none())?;
        let evidence = evidence.get(position).and_then(Option::as_ref);
        Claims { labelled, part: &part, question: part.question(&asked), entries, bounds: &requirement.bounds }
            .check(evidence, budget)?;
        unproved = unproved.or_else(|| lack(requirement, evidence));
        downgraders.extend(part.downgraders().map(|element| element.id.clone()));
    }
    if downgraders != certificate.downgraders.iter().cloned().collect() {
        return refuse("the downgraders that it names are not those that the result trusts");
    }
    Ok(Accepted { verdict: certificate.verdict, question: asked, witnesses: violations.len(), unproved })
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

/// What a certificate says of one part.
struct Claims<'a> {
    labelled: &'a Labelled,
    part: &'a Part,
    question: Question,
    entries: Vec<&'a Entry<'a>>,
    bounds: &'a [u32],
}

impl Claims<'_> {
    fn check(&self, evidence: Option<&Evidence>, budget: &Budget) -> Result<(), Fault> {
        let Self { part, question, .. } = self;
        if self.entries.is_empty() && evidence.is_none() {
            return Ok(());
        }
        let cells = part.net.cells_to_complement();
        if cells.len() != self.bounds.len() {
            return refuse("its bounds are not those of the model's inhibitor and reset arcs");
        }
        let bounds: Vec<_> = cells.iter().copied().zip(self.bounds.iter().copied()).collect();
        let bound = |cell| cells.binary_search(&cell).map_or(0, |position| self.bounds[position]);
        let complemented = part.net.complemented(bound).or_else(|error| refuse(error.to_string()))?;
        let replays = |leak: &Leak, witness: &Witness| {
            let mut witness = witness.clone();
            if witness.initial < part.net.initial.len() {
                let runs = [&mut witness.run].into_iter().chain(&mut witness.alternative);
                runs.for_each(|run| complemented.lift(witness.initial, run));
            }
            replay(&complemented.net, question.classification, leak, &witness)
        };

        let (reader, mut keys, mut listed) = (Reader::new(part), BTreeSet::new(), Vec::new());
        for entry in &self.entries {
            budget.check()?;
            let fault = |what: &str| Fault::Refused(format!("{} {what}", describe_key(entry.key())));
            let leak =
                reader.violation(entry, replays).map_err(|why| fault(&format!("has a false witness: {why}")))?.leak;
            if !question.asks(leak.criterion) || !keys.insert(entry.key()) {
                return Err(fault("is listed twice, or its criterion is not among those checked"));
            }
            let waiver = self.labelled.policy.waiver(&part.name, &part.breach(&leak));
            if entry.waived.as_ref() != waiver.map(|waiver| &waiver.reason) {
                return Err(fault("is not waived as the policy waives it"));
            }
            listed.push(leak);
        }
        evidence.map_or(Ok(()), |evidence| {
            check_evidence((part, &complemented.net, &bounds), question, &listed, evidence, budget)
        })
    }
}
