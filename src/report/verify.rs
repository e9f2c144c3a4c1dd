//! The checker's answer as a [`Report`]. Its verdict is about the certificate, not about the model.

use crate::criteria::{Criterion, Question};
use crate::net::{Classification, Note, NoteKind};
use crate::report::{Check, Finding, Report};
use crate::verify::Fault;
use crate::verify::document::Accepted;

const RULE: &str = "certificate";

/// The fields of a certificate that no acceptance covers. Of the notes, the assumptions and bounds are covered.
const UNCHECKED: [&str; 11] = [
    "grade",
    "rests_on",
    "secrets",
    "messages",
    "states",
    "statistics",
    "notes",
    "summary",
    "reason",
    "engine",
    "version",
];

/// Whoever wrote the certificate chose its question, and a narrow one makes a pass easy.
fn narrowing(question: &Question) -> String {
    let left_out = Criterion::ALL.iter().filter(|&&criterion| !question.asks(criterion));
    let left_out: Vec<_> = left_out.map(ToString::to_string).collect();
    let mut text = String::new();
    if !left_out.is_empty() {
        text += &format!(" It says nothing of {}.", left_out.join(", "));
    }
    if question.classification == Classification::Static {
        text += " Its labels are static, so it misses secrets copied into unlabelled data.";
    }
    text
}

pub(crate) fn report(path: &str, answer: &Result<Accepted, Fault>) -> Report<'static> {
    let (headline, refusal, stop) = match answer {
        Ok(Accepted { unproved: None, .. }) => {
            ("The certificate's verdict and list of violations are true of this model.", None, None)
        }
        Ok(Accepted { unproved, .. }) => {
            ("The certificate's witnesses replay, but nothing shows that its list is complete.", None, unproved.clone())
        }
        Err(Fault::Refused(why)) => ("The certificate is refused.", Some(why), None),
        Err(Fault::Stopped(stop)) => ("The certificate was not checked to its end.", None, Some(stop.clone())),
    };
    let mut report = Report::new("verify", path, refusal.is_some(), stop);
    report.headline =
        format!("{headline}{}", answer.as_ref().map(|accepted| narrowing(&accepted.question)).unwrap_or_default());
    let description = "The certificate is true of its model and policy".to_owned();
    report.checks.push(Check { rule: RULE.to_owned(), description, verdict: report.verdict });
    let finding = |why| Finding { rule: RULE.to_owned(), message: format!("Refused: {why}."), ..Finding::default() };
    report.findings.extend(refusal.map(finding));

    let accepted = answer.as_ref().ok();
    let unchecked: Vec<_> = UNCHECKED.into_iter().chain(report.stop.as_ref().map(|_| "complete")).collect();
    if let Some(Accepted { verdict, question, witnesses, .. }) = accepted {
        let criteria: Vec<_> = question.criteria.iter().map(ToString::to_string).collect();
        report.facts = vec![
            ("Stated verdict", verdict.word().to_owned()),
            ("Witnesses replayed", witnesses.to_string()),
            ("Criteria", criteria.join(", ")),
            ("Classification", format!("{:?}", question.classification).to_lowercase()),
            ("Left unchecked", unchecked.join(", ")),
        ];
    }
    if let Some(Accepted { outdated, renewed, premises, audit, .. }) = accepted {
        let note = |kind, code, text: &str| Note { kind, code, text: text.to_owned(), origin: Default::default() };
        let text =
            "an earlier translation made the certificate, so its list was checked with new witnesses and evidence";
        report.notes.extend(renewed.then(|| note(NoteKind::Note, "renewed", text)));
        let text = "the certificate's own notes are an earlier translation's; it rests on the ones listed here";
        report
            .notes
            .extend((*outdated && !premises.is_empty()).then(|| note(NoteKind::Warning, "outdated-notes", text)));
        let text = "no evidence covers the questions of a strict check, or what a baseline or a waiver of messages \
                    accepts, so the engine decided these again";
        report.notes.extend(audit.as_ref().map(|_| note(NoteKind::Note, "audited-again", text)));
        if let Some(baseline) = audit.as_ref().and_then(|audit| audit.baseline.as_ref()) {
            report.headline += &format!(" It counts as waived what the baseline {} has.", baseline.path);
        }
        report.notes.extend(premises.iter().cloned());
        report.headline += if *renewed { " Its evidence was renewed." } else { "" };
    }
    report.field("renewed", accepted.map(|accepted| accepted.renewed));
    report.field("refusal", refusal);
    report.field("stated_verdict", accepted.map(|accepted| accepted.verdict));
    report.field("witnesses_replayed", accepted.map(|accepted| accepted.witnesses));
    report.field("criteria", accepted.map(|accepted| &accepted.question.criteria));
    report.field("classification", accepted.map(|accepted| accepted.question.classification));
    report.field("unchecked", unchecked);
    report
}
