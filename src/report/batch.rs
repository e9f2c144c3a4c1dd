//! A whole batch at a glance, worst first: as text, as CSV, or as an HTML index of the reports.

use crate::batch::ledger::Ledger;
use crate::batch::line::{Line, Outcome};
use crate::report::{cell, counted, harmless, html, markup, uri_path};
use std::io::{Result, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Form {
    /// One line of JSON for each model, as it finishes
    Json,
    /// One line of text for each model, as it finishes
    Text,
    /// A table, at the end
    Csv,
    /// An index page, at the end
    Html,
}

impl Form {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_string_lossy().to_lowercase() {
            "txt" => Some(Self::Text),
            "csv" => Some(Self::Csv),
            "html" | "htm" => Some(Self::Html),
            "json" | "jsonl" => Some(Self::Json),
            _ => None,
        }
    }
}

impl Line {
    pub(crate) fn for_people(&self) -> String {
        // An error names its file already.
        let names_itself = self.outcome() == Outcome::Error && self.remark().starts_with(&self.path);
        let text = if names_itself { self.remark().to_owned() } else { format!("{}: {}", self.path, self.remark()) };
        format!("{:8}  {}", self.outcome().word(), harmless(&text))
    }
}

/// Such as "3 models: 1 violated, 2 hold".
pub(crate) fn totals(ledger: &Ledger) -> String {
    let part = |outcome| match (outcome, ledger.count(outcome)) {
        (_, 0) => None,
        (Outcome::Error, count) => Some(counted(count, "error")),
        (Outcome::Holds, count @ 2..) => Some(format!("{count} hold")),
        (_, count) => Some(format!("{count} {}", outcome.word())),
    };
    let all = counted(Outcome::ALL.into_iter().map(|outcome| ledger.count(outcome)).sum(), "model");
    let parts: Vec<String> = Outcome::ALL.into_iter().filter_map(part).collect();
    if parts.is_empty() { all } else { format!("{all}: {}", parts.join(", ")) }
}

/// Writes all of `ledger`. `path` is where it goes, for the links of a page.
pub(crate) fn render(ledger: &Ledger, form: Form, path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    match form {
        Form::Json => ledger.lines(false).try_for_each(|line| writeln!(out, "{}", serde_json::to_string(&line?)?)),
        Form::Text => {
            ledger.lines(true).try_for_each(|line| writeln!(out, "{}", line?.for_people()))?;
            writeln!(out, "{}", totals(ledger))
        }
        Form::Csv => table(ledger, out),
        Form::Html => html::page(&totals(ledger), out, |out| index(ledger, path, out)),
    }
}

fn table(ledger: &Ledger, out: &mut dyn Write) -> Result<()> {
    let mut table = csv::Writer::from_writer(out);
    table.write_record(["path", "verdict", "violations", "states", "seconds", "policy", "report", "remark"])?;
    for line in ledger.lines(true) {
        let line = line?;
        let (violations, seconds) =
            (line.answer.violation_count.map(|count| count.to_string()), line.seconds.to_string());
        let optional = [&violations, &line.answer.states, &line.policy, &line.report];
        let [violations, states, policy, report] = optional.map(|text| text.as_deref().unwrap_or_default());
        let row = [&line.path, line.outcome().word(), violations, states, &seconds, policy, report, line.remark()];
        table.write_record(row.map(cell))?;
    }
    table.flush()
}

fn index(ledger: &Ledger, path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "<header><h1>{} {}</h1></header>", html::badge(ledger.worst().word()), totals(ledger))?;
    writeln!(out, r#"<section><table><thead><tr><th>Verdict<th>Model<th>Result<th class="figure">Seconds</thead>"#)?;
    let page = std::path::absolute(path.unwrap_or(Path::new("index.html")))?;
    for line in ledger.lines(true) {
        let line = line?;
        let mut model = markup(&line.path).into_owned();
        if let Some(report) = &line.report {
            let link = relative(&std::path::absolute(report)?, page.parent().unwrap_or(&page));
            model = format!(r#"<a href="{}">{model}</a>"#, uri_path(&link.to_string_lossy()));
        }
        let (verdict, remark) = (html::badge(line.outcome().word()), markup(line.remark()));
        writeln!(out, r#"<tr><td>{verdict}<td>{model}<td>{remark}<td class="figure">{:.2}"#, line.seconds)?;
    }
    writeln!(out, "</table></section>")
}

/// So that the index and the reports can be moved together.
fn relative(target: &Path, folder: &Path) -> PathBuf {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    pathdiff::diff_paths(real(target), real(folder)).unwrap_or_else(|| target.to_owned())
}
