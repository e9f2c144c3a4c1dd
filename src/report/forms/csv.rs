//! A report for a spreadsheet: its table, or else a row for each finding.

use crate::report::{Report, cell};
use std::io::{Result, Write};

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    report.table.iter().try_for_each(|row| writer.write_record(row.iter().map(|text| cell(text))))?;
    if report.table.is_empty() {
        writer.write_record(["rule", "finding", "cause", "waived", "place"])?;
        for finding in &report.findings {
            let place = finding.located().map(|element| element.origin.to_string());
            let [cause, waived, place] =
                [&finding.heading, &finding.waived, &place].map(|text| text.as_deref().unwrap_or_default());
            writer.write_record([&finding.rule, &finding.message, cause, waived, place].map(cell))?;
        }
    }
    // Rows that are missing must not look like findings that are not there.
    if let Some(stop) = &report.stop {
        writer.write_record(["incomplete", &stop.to_string()].map(cell))?;
    }
    writer.flush()
}
