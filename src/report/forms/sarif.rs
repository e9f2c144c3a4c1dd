//! SARIF 2.1.0: a rule for each check, a result for each finding, a code flow for each run.
//! It keeps to the subset that GitHub's code scanning documents.

use crate::error::Origin;
use crate::net::{Element, Note, NoteKind};
use crate::report::words::{self, Line};
use crate::report::{Check, Finding, Report, Run, Verdict, explain, harmless, uri_path};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::io::{Result, Write};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub refuses a run with more results.
const RESULTS: usize = 25_000;
/// It allows a description 1,024 characters, and escaping adds a few.
const DESCRIPTION: usize = 900;
/// It refuses a result with more than 1,000 locations.
const RELATED: usize = 100;

pub(super) fn loss(report: &Report) -> Option<String> {
    let all = report.findings.len();
    (all > RESULTS).then(|| {
        format!("SARIF holds only {RESULTS} of the {all} findings, since code scanning refuses more; JSON has them all")
    })
}

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    let cases = report.cases();
    // Each rule's id and description. A check may be about one input, with findings under rules of their own.
    let mut rules: Vec<(String, String)> = Vec::new();
    let mut number = |id: &str, about: &str| {
        rules.iter().position(|(known, _)| known == id).unwrap_or_else(|| {
            rules.push((id.to_owned(), if about.is_empty() { id } else { about }.to_owned()));
            rules.len() - 1
        })
    };
    let mut results = Vec::new();
    let bare = |(check, _): &(Check, _)| Finding {
        rule: check.rule.clone(),
        message: report.headline.clone(),
        ..Finding::default()
    };
    let bare: Vec<_> = cases.iter().map(bare).collect();
    for ((check, findings), bare) in cases.iter().zip(&bare) {
        let unexplained = check.verdict == Verdict::Violated && findings.is_empty();
        for finding in findings.iter().copied().chain(unexplained.then_some(bare)) {
            let about = if finding.rule == check.rule { check.description.as_str() } else { "" };
            results.push((check, number(&finding.rule, about), finding));
        }
        if findings.is_empty() {
            number(&check.rule, &check.description);
        }
    }
    if results.len() > RESULTS {
        results.sort_by_key(|(_, _, finding)| (finding.waived.is_some(), finding.folded));
        results.truncate(RESULTS);
    }
    let lost = loss(report).map(|loss| json!({"level": "warning", "message": message(&loss)}));
    // As `absent` results they would stay open alerts on GitHub, which knows no baseline states.
    let fixed: Value =
        report.fixed.iter().map(|gone| json!({"ruleId": gone.rule, "message": message(&gone.message)})).collect();
    let stop = report.stop.iter().map(|stop| json!({"level": "error", "message": message(&stop.to_string())}));
    let document = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "ifcert",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|(id, about)| rule(report, id, about)).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.stop.is_none(),
                "exitCode": report.verdict.exit_code(),
                "toolExecutionNotifications": stop.chain(lost).chain(report.notes.iter().map(notification)).collect::<Value>(),
            }],
            "results": results.into_iter().map(|(check, rule, finding)| result(report, check, rule, finding)).collect::<Value>(),
            "properties": {"format": 1, "command": report.command, "verdict": report.verdict, "fixed": fixed},
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn rule(report: &Report, id: &str, about: &str) -> Value {
    let command = report.command;
    let (full, help) = match explain::of_rule(id) {
        Some((meaning, repairs)) => {
            (format!("{about}. {meaning}"), format!("{meaning} The usual repairs: {}", repairs.join(" ")))
        }
        None => (
            format!("{about}. It is checked by `ifcert {command}`."),
            format!("{about}. `ifcert {command} --format html` shows each finding in full."),
        ),
    };
    let cut = |text: &str| message(&text[..text.floor_char_boundary(DESCRIPTION)]);
    json!({
        "id": id,
        "name": id,
        "shortDescription": cut(about),
        "fullDescription": cut(&full),
        "help": message(&help),
        "defaultConfiguration": {"level": "error"},
    })
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = harmless(text).replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({"text": text})
}

fn result(report: &Report, check: &Check, index: usize, finding: &Finding) -> Value {
    let whole_file = Origin { file: report.model.as_str().into(), line: 0 };
    let waiver = finding.waived.as_ref().map(|reason| format!("Waived: {reason}"));
    let sentences: Vec<&str> =
        [&finding.message].into_iter().chain(&waiver).chain(&finding.details).flat_map(|s| s.lines()).collect();
    let fingerprint = fingerprint(finding);
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": index,
        // GitHub ignores suppressions, so a waived finding must not be an error by its level either.
        "level": match (&finding.waived, check.verdict) {
            (Some(_), _) => "note",
            (None, Verdict::Violated) => "error",
            (None, _) => "warning",
        },
        "message": message(&sentences.join(" ")),
        "locations": [finding.located().map_or_else(|| json!({"physicalLocation": physical(&whole_file)}), location)],
        "partialFingerprints": {"elements/v1": fingerprint, "primaryLocationLineHash": format!("{fingerprint}:1")},
    });
    let related = finding.elements.iter().enumerate().skip(1).take(RELATED).map(|(id, element)| {
        let mut related = location(element);
        related["id"] = json!(id);
        related
    });
    if finding.elements.len() > 1 {
        result["relatedLocations"] = related.collect();
    }
    let flows: Vec<Value> = finding.runs.iter().filter(|run| !run.steps.is_empty()).map(code_flow).collect();
    if !flows.is_empty() {
        result["codeFlows"] = flows.into();
    }
    if let Some(change) = finding.change {
        result["baselineState"] = change.into();
    }
    if let Some(reason) = &finding.waived {
        result["suppressions"] = json!([{"kind": "external", "status": "accepted", "justification": reason}]);
    }
    result
}

/// By ids and not by lines, so that a finding stays the same one when the modeller saves anew.
fn fingerprint(finding: &Finding) -> String {
    let ids: Vec<&str> = finding.elements.iter().map(|element| element.id.as_str()).collect();
    let identity = json!([finding.rule, ids, ids.is_empty().then_some(&finding.message)]);
    Sha256::digest(identity.to_string()).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

fn physical(origin: &Origin) -> Value {
    let path = uri_path(origin.file.strip_prefix("./").unwrap_or(&origin.file));
    let scheme = if origin.file.starts_with('/') { "file://" } else { "" };
    // GitHub needs a region, also where the file as a whole is meant.
    let line = origin.line.max(1);
    json!({"artifactLocation": {"uri": format!("{scheme}{path}")}, "region": {"startLine": line, "endLine": line}})
}

fn location(element: &Element) -> Value {
    let logical = json!({"name": element.display(), "fullyQualifiedName": element.id});
    let mut location = json!({"message": message(element.display()), "logicalLocations": [logical]});
    if !element.origin.file.is_empty() {
        location["physicalLocation"] = physical(&element.origin);
    }
    location
}

/// Abridged, since code scanning services refuse large files. `executionOrder` shows the gaps.
fn code_flow(run: &Run) -> Value {
    let step = |line| {
        let Line::Step(position) = line else { return None };
        let mode = run.steps[position];
        let mut location = location(words::element_of(run.net, mode));
        let again = if run.loop_start.is_some_and(|start| position >= start) { ", again and again" } else { "" };
        location["message"] = message(&format!("{}{again}", words::step_by(run.net, mode)));
        let importance = if run.key_steps.contains(&position) { "essential" } else { "important" };
        Some(json!({"location": location, "executionOrder": position + 1, "importance": importance}))
    };
    let locations: Value = run.abridged().into_iter().filter_map(step).collect();
    json!({"message": message(&run.title), "threadFlows": [{"locations": locations}]})
}

fn notification(note: &Note) -> Value {
    let level = if note.kind == NoteKind::Warning { "warning" } else { "note" };
    let mut notification = json!({"descriptor": {"id": note.code}, "level": level, "message": message(&note.text)});
    if !note.origin.file.is_empty() {
        notification["locations"] = json!([{"physicalLocation": physical(&note.origin)}]);
    }
    notification
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_waived_results_go_first_and_the_loss_is_told() {
        let mut report = Report::new("check", "model", true, None);
        let waived = Finding { rule: "waived".into(), waived: Some("known".into()), ..Finding::default() };
        report.findings = [vec![waived; RESULTS], vec![Finding { rule: "open".into(), ..Finding::default() }]].concat();
        let mut bytes = Vec::new();
        render(&report, &mut bytes).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        assert_eq!((text.matches("ruleId").count(), text.matches(r#""ruleId": "open""#).count()), (RESULTS, 1));
        assert!(text.contains("only 25000 of the 25001 findings"));
    }
}
