//! The checker's answer as a [`Report`]. Its verdict is about the certificate, not about the model.

use crate::report::{Check, Finding, Report};
use crate::verify::Fault;
use crate::verify::document::Accepted;

const RULE: &str = "certificate";

/// The fields of a certificate that no acceptance covers.
const UNCHECKED: [&str; 7] = ["grade", "states", "notes", "summary", "reason", "engine", "version"];

pub(super) fn report(path: &str, answer: &Result<Accepted, Fault>) -> Report<'static> {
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
    report.headline = headline.to_owned();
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
    report.field("refusal", refusal);
    report.field("stated_verdict", accepted.map(|accepted| accepted.verdict));
    report.field("witnesses_replayed", accepted.map(|accepted| accepted.witnesses));
    report.field("criteria", accepted.map(|accepted| &accepted.question.criteria));
    report.field("classification", accepted.map(|accepted| accepted.question.classification));
    report.field("unchecked", unchecked);
    report
}
