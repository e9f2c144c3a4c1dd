//! Advice as a [`Report`]. Its verdict is that of the policy as it stands.

use super::briefing::Briefing;
use super::check::audit::{question_finding, question_json, statement_of_any};
use super::{Finding, Report, Verdict, counted};
use crate::analysis::audit::Audited;
use crate::analysis::audit::advice::{Advice, Amendment, Change, Proposal};
use crate::analysis::audit::remodel::{Cure, Remodel};
use crate::net::premises::{Basis, Claim};
use crate::net::{Element, Note, NoteKind};
use serde_json::{Value, json};

pub(crate) fn kind(change: &Change) -> &'static str {
    match change.amendment {
        Amendment::Confirm(_) => "confirm",
        Amendment::Release { .. } => "release",
    }
}

pub(crate) fn change_text(change: &Change) -> String {
    match &change.amendment {
        Amendment::Confirm(grounds) => {
            let premise = grounds[0].premise;
            let basis = if premise.basis == Basis::Assumed { "assumed" } else { "not ruled out" };
            let is_broad = premise.is_unseen() && !matches!(premise.claim, Claim::Other(_));
            let rest = if is_broad { ", or uses anything else that the files do not state" } else { "" };
            format!("Is it so that {}{rest}? That is {basis}, since {}.", statement_of_any(grounds), premise.why)
        }
        Amendment::Release { secret, at, to } => format!(
            "Release '{}' at '{}' to {}, with all that earlier steps inferred from it.",
            secret.described(),
            at.described(),
            to.as_ref().map_or("every observer".to_owned(), |to| format!("'{}'", to.described()))
        ),
    }
}

pub(crate) fn remodel_text(Remodel { element, cure, removes }: &Remodel) -> String {
    let (name, gone) = (element.described(), counted(removes.len(), "violation"));
    match cure {
        Cure::Size { now, needed } => {
            format!("Give '{name}' {needed} tokens in place of {now}; no fewer will do. That removes {gone}.")
        }
        Cure::Copy(subject) => {
            format!("Give '{}' a private copy of '{name}'. That removes {gone}.", subject.described())
        }
    }
}

fn elements(change: &Change) -> Vec<Element> {
    match &change.amendment {
        Amendment::Confirm(grounds) => [&grounds[0].element].into_iter().chain(&grounds[0].data).cloned().collect(),
        Amendment::Release { secret, at, to } => [at, secret].into_iter().chain(to).cloned().collect(),
    }
}

fn proposal_json(Proposal { changes, policy, questions }: &Proposal) -> Value {
    let change = |change: &Change| {
        let mut json = json!({"kind": kind(change), "text": change_text(change), "table": change.table});
        for (key, element) in ["element", "data", "to"].into_iter().zip(elements(change)) {
            json[key] = element.id.into();
        }
        json
    };
    json!({"changes": changes.iter().map(change).collect::<Value>(), "policy": policy, "questions": questions.iter().map(question_json).collect::<Value>()})
}

fn remodel_json(remodel: &Remodel) -> Value {
    let (kind, size, subject) = match &remodel.cure {
        Cure::Size { needed, .. } => ("pool-size", Some(needed), None),
        Cure::Copy(subject) => ("private-copy", None, Some(&subject.id)),
    };
    let (element, text) = (&remodel.element.id, remodel_text(remodel));
    json!({"kind": kind, "element": element, "size": size, "subject": subject, "removes": remodel.removes, "text": text})
}

fn headline(audited: &Audited, advice: &Advice, verdict: Verdict) -> String {
    if let Some([source, target]) = &advice.incurable {
        let (source, target) = (source.described(), target.described());
        return format!(
            "No confirmation or release cures the leak from '{source}' to '{target}': the model must change."
        );
    }
    match advice.proposals.len() {
        _ if verdict == Verdict::Holds => "The policy holds as it is.".to_owned(),
        0 if advice.stop.is_some() || audited.certified.stop().is_some() => {
            "No proposal was found before the search ended.".to_owned()
        }
        0 => "No confirmation or release answers the questions.".to_owned(),
        count => format!(
            "{}, each checked. Take one whose changes are all true, and add its tables to the policy.",
            counted(count, "proposal")
        ),
    }
}

pub(crate) fn report<'a>(audited: &'a Audited, advice: &Advice) -> Report<'a> {
    let labelled = audited.certified.labelled;
    let mut report = Report::about("advise", &labelled.net, audited.violated(), audited.stop().or(advice.stop.clone()));
    // The assumptions that matter are among the proposals.
    report.notes.extend(audited.certified.notes.iter().cloned());
    report.notes.retain(|note: &Note| note.kind == NoteKind::Warning);
    report.inputs = labelled.policy.files.iter().map(|file| file.path.clone()).collect();
    report.headline = headline(audited, advice, report.verdict);
    report.briefing = Briefing { evidence: None, ..Briefing::of(audited) };
    for (number, proposal) in advice.proposals.iter().enumerate() {
        let heading = Some(format!("Proposal {}: {}", number + 1, counted(proposal.changes.len(), "change")));
        report.findings.extend(proposal.changes.iter().map(|change| {
            let lead = if kind(change) == "confirm" {
                "If the owner of the process says no:"
            } else {
                "If that is meant, with the reason:"
            };
            Finding {
                rule: kind(change).to_owned(),
                message: change_text(change),
                heading: heading.clone(),
                details: [lead.to_owned()]
                    .into_iter()
                    .chain(change.table.lines().map(|line| format!("  {line}")))
                    .collect(),
                elements: elements(change),
                tags: if kind(change) == "confirm" { vec!["asked"] } else { vec!["release", "secret", "observer"] },
                ..Finding::default()
            }
        }));
        report
            .findings
            .extend(proposal.questions.iter().map(|it| Finding { heading: heading.clone(), ..question_finding(it) }));
    }
    report.findings.extend(advice.remodel.iter().map(|remodel| Finding {
        rule: "remodel".to_owned(),
        message: remodel_text(remodel),
        heading: Some("Changes to the model".to_owned()),
        elements: vec![remodel.element.clone()],
        ..Finding::default()
    }));
    report.findings.extend(audited.questions.iter().filter(|_| advice.proposals.is_empty()).map(question_finding));
    report.field("complete", audited.limit().or(advice.stop.as_ref()).is_none());
    report.field("proposals", advice.proposals.iter().map(proposal_json).collect::<Value>());
    report.field("remodel", advice.remodel.iter().map(remodel_json).collect::<Value>());
    report.field("questions", audited.strict.then(|| audited.questions.iter().map(question_json).collect::<Value>()));
    report
}
