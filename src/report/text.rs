//! A report for the terminal.

use super::Report;
use std::io::{Result, Write};

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}: {}", report.model, report.headline)?;
    if let Some(stop) = &report.stop {
        writeln!(out, "Incomplete: {stop}.")?;
    }
    for finding in &report.findings {
        writeln!(out, "\n{} [{}]", finding.message, finding.rule)?;
        for detail in &finding.details {
            writeln!(out, "  {detail}")?;
        }
    }
    for (name, value) in &report.facts {
        writeln!(out, "{name}: {value}")?;
    }
    for note in &report.notes {
        writeln!(out, "{:?}: {}", note.kind, note.text)?;
    }
    Ok(())
}
