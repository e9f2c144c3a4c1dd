//! JUnit XML: a test case for each check. What stayed undecided is an error, since a CI server
//! counts a skipped case as a pass.

use super::text;
use crate::report::{Check, Finding, Report, Verdict, markup, words};
use std::io::{Result, Write};

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    let cases = report.cases();
    let count = |verdict| cases.iter().filter(|(check, _)| check.verdict == verdict).count();
    let (tests, failures, errors) = (cases.len(), count(Verdict::Violated), count(Verdict::Unknown));
    let totals = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="ifcert {}" {totals}>"#, report.command)?;
    writeln!(out, r#"  <testsuite name="{}" {totals} skipped="0">"#, markup(&report.model))?;
    if !report.facts.is_empty() {
        writeln!(out, "    <properties>")?;
        for (name, value) in &report.facts {
            writeln!(out, r#"      <property name="{}" value="{}"/>"#, markup(name), markup(value))?;
        }
        writeln!(out, "    </properties>")?;
    }
    for (check, findings) in &cases {
        // Servers merge cases of one name, and a rule may be asked once for each requirement.
        let repeated = cases.iter().filter(|(other, _)| other.rule == check.rule).count() > 1;
        let name = if repeated { format!("{}: {}", check.rule, check.description) } else { check.rule.clone() };
        writeln!(out, r#"    <testcase name="{}" classname="{}">"#, markup(&name), markup(&report.model))?;
        outcome(report, check, findings, out)?;
        writeln!(out, "    </testcase>")?;
    }
    if !report.notes.is_empty() {
        write!(out, "    <system-out>")?;
        for note in &report.notes {
            writeln!(out, "{}: {}", words::note_kind(note.kind), markup(&note.text))?;
        }
        writeln!(out, "</system-out>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn outcome(report: &Report, check: &Check, findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
    let (failing, rest): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|finding| finding.waived.is_none() && check.verdict == Verdict::Violated);
    match check.verdict {
        Verdict::Holds => {}
        Verdict::Violated => {
            let message = match failing[..] {
                [] => report.headline.clone(),
                [only] => only.message.clone(),
                [first, ..] => format!("{} (and {} more)", first.message, failing.len() - 1),
            };
            write!(out, r#"      <failure type="{}" message="{}">"#, markup(&check.rule), markup(&message))?;
            quote(&failing, out)?;
            writeln!(out, "</failure>")?;
        }
        Verdict::Unknown => {
            let reason = report.stop.as_ref().map_or_else(|| "undecided".to_owned(), ToString::to_string);
            writeln!(out, r#"      <error type="unknown" message="{}"/>"#, markup(&reason))?;
        }
    }
    if !rest.is_empty() {
        write!(out, "      <system-out>")?;
        quote(&rest, out)?;
        writeln!(out, "</system-out>")?;
    }
    Ok(())
}

fn quote(findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
    for finding in findings {
        text::plain(finding)?.lines().try_for_each(|line| writeln!(out, "{}", markup(line)))?;
    }
    Ok(())
}
