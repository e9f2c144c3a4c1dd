//! A report for the terminal: the verdict, the findings under their headings, then figures and notes.

use crate::net::{Note, NoteKind};
use crate::report::words::{self, Line};
use crate::report::{Finding, Listing, Report, Run, Verdict, counted, harmless};
use anstyle::{AnsiColor, Style};
use std::io::{Result, Write};

/// Only the first findings get their runs printed.
const FINDINGS_WITH_RUNS: usize = 40;
/// Of notes with one code, and of a listing's lines, so many are printed.
const ALIKE: usize = 8;

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

pub(super) fn render(report: &Report, coloured: bool, out: &mut dyn Write) -> Result<()> {
    let page = Page { coloured };
    writeln!(out, "{}: {}", page.paint(BOLD, &report.model), page.verdict(report.verdict, 0))?;
    if !report.headline.is_empty() {
        writeln!(out, "{}", harmless(&report.headline))?;
    }
    if let Some(stop) = &report.stop {
        writeln!(out, "{} {}.", page.paint(YELLOW, "Incomplete:"), harmless(&stop.to_string()))?;
    }
    page.table(&report.table, out)?;
    page.findings(&report.shown(), out)?;
    page.checks(report, out)?;
    for listing in &report.listings {
        page.listing(listing, out)?;
    }
    page.facts(&report.facts, out)?;
    page.notes(&report.notes, report.grounded, out)
}

/// Every text of the user's passes through [`Page::paint`] or [`harmless`].
struct Page {
    coloured: bool,
}

impl Page {
    fn paint(&self, style: Style, text: &str) -> String {
        let style = if self.coloured { style } else { Style::new() };
        format!("{style}{}{style:#}", harmless(text))
    }

    fn verdict(&self, verdict: Verdict, width: usize) -> String {
        let style = match verdict {
            Verdict::Holds => GREEN,
            Verdict::Violated => RED,
            Verdict::Unknown => YELLOW,
        };
        self.paint(style, &format!("{:width$}", verdict.word()))
    }

    fn table(&self, rows: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
        let Some(header) = rows.first() else { return Ok(()) };
        let cells = |column| rows.iter().filter_map(move |row| row.get(column));
        let width =
            |column| cells(column).map(|cell: &String| harmless(cell).chars().count()).max().unwrap_or_default();
        let columns: Vec<_> =
            (0..header.len()).map(|column| (width(column), words::is_numeric(rows, column))).collect();
        writeln!(out)?;
        for (number, row) in rows.iter().enumerate() {
            let pad = |(cell, &(width, numeric)): (&String, &(usize, bool))| match numeric {
                true => format!("{:>width$}", harmless(cell)),
                false => format!("{:width$}", harmless(cell)),
            };
            let line = row.iter().zip(&columns).map(pad).collect::<Vec<_>>().join("  ");
            writeln!(out, "{}", self.paint(if number == 0 { BOLD } else { Style::new() }, line.trim_end()))?;
        }
        Ok(())
    }

    fn findings(&self, findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
        let same_runs = |a: &Finding, b: &Finding| a.runs.iter().map(|r| &r.steps).eq(b.runs.iter().map(|r| &r.steps));
        let (mut shown, mut withheld) = (0, 0);
        let mut previous: Option<&Finding> = None;
        // The last run that was printed under this heading.
        let mut above: Option<&Run> = None;
        for &finding in findings {
            if let Some(heading) = &finding.heading
                && previous.is_none_or(|p| p.heading != finding.heading)
            {
                writeln!(out, "\n{}", self.paint(BOLD.underline(), heading))?;
                above = None;
            }
            // An assumption may be wrong, so only the first finding under a heading is worth the room.
            let is_brief = finding.assumed && previous.is_some_and(|p| p.heading == finding.heading);
            self.finding(finding, &finding.details[..if is_brief { 1 } else { finding.details.len() }], out)?;
            if finding.runs.is_empty() || finding.waived.is_some() {
                // A waived finding is known already: its run would only bury the new ones.
            } else if is_brief || shown == FINDINGS_WITH_RUNS {
                withheld += 1;
            } else if previous.is_some_and(|p| p.waived.is_none() && same_runs(p, finding)) {
                writeln!(out, "    {}", self.paint(FAINT, "The run is the one above."))?;
            } else {
                shown += 1;
                for run in &finding.runs {
                    self.run(run, above, out)?;
                    above = Some(run).filter(|_| finding.heading.is_some());
                }
            }
            previous = Some(finding);
        }
        if withheld > 0 {
            writeln!(out, "\nThe runs of {} are in --format html and json.", counted(withheld, "further finding"))?;
        }
        Ok(())
    }

    fn finding(&self, finding: &Finding, details: &[String], out: &mut dyn Write) -> Result<()> {
        let style = if finding.waived.is_some() { FAINT } else { RED };
        writeln!(out, "\n  {} {}", self.paint(style, &format!("[{}]", finding.rule)), harmless(&finding.message))?;
        if let Some(element) = finding.located() {
            writeln!(out, "    {}", self.paint(FAINT, &format!("at {}", element.origin)))?;
        }
        if let Some(reason) = &finding.waived {
            writeln!(out, "    {} {}", self.paint(YELLOW, "Waived:"), harmless(reason))?;
        }
        for line in details.iter().flat_map(|detail| detail.lines()) {
            writeln!(out, "    {}", harmless(line))?;
        }
        Ok(())
    }

    /// The steps that lead up to a finding are left out where the run `above` has them too.
    fn run(&self, run: &Run, above: Option<&Run>, out: &mut dyn Write) -> Result<()> {
        let title = harmless(&run.title);
        if run.steps.is_empty() {
            return writeln!(out, "    {title}: no step; this is the initial state.");
        }
        let remark = if run.telling().len() < run.steps.len() { ", bookkeeping left out" } else { "" };
        writeln!(out, "    {title} ({}{remark}):", counted(run.steps.len(), "step"))?;
        let width = run.steps.len().to_string().len();
        let mut lines = run.abridged();
        let shared = above.map_or(0, |above| run.shared_lead(above));
        if let Some(last) =
            lines.iter().rposition(|line| matches!(*line, Line::Step(at) if at < shared)).filter(|&n| n > 1)
            && let Some(Line::Step(position)) = lines.drain(..=last).next_back()
        {
            writeln!(out, "      {}", self.paint(FAINT, &format!("... steps 1 to {} as above ...", position + 1)))?;
        }
        for line in lines {
            let (mark, style, text) = match line {
                Line::Step(position) => {
                    let text = format!("{:width$}. {}", position + 1, words::step_by(run.net, run.steps[position]));
                    if run.key_steps.contains(&position) { ('>', BOLD, text) } else { (' ', Style::new(), text) }
                }
                Line::Gap(steps) => (' ', FAINT, format!("... {steps} more steps ...")),
                Line::Loop => (' ', YELLOW, "then, again and again:".to_owned()),
            };
            writeln!(out, "    {mark} {}", self.paint(style, &text))?;
        }
        Ok(())
    }

    fn checks(&self, report: &Report, out: &mut dyn Write) -> Result<()> {
        // A single check would only repeat the verdict.
        if report.checks.len() < 2 {
            return Ok(());
        }
        writeln!(out, "\n{}", self.paint(BOLD, "Checked"))?;
        let width = report.checks.iter().map(|check| check.rule.chars().count()).max().unwrap_or_default();
        for check in &report.checks {
            let (verdict, about) = (self.verdict(check.verdict, 8), self.paint(FAINT, &check.description));
            writeln!(out, "  {verdict}  {:width$}  {about}", harmless(&check.rule))?;
        }
        Ok(())
    }

    fn listing(&self, listing: &Listing, out: &mut dyn Write) -> Result<()> {
        let asking = listing.lines.iter().filter(|line| line.covered.is_some()).count();
        let open: Vec<_> = listing.lines.iter().filter(|line| line.covered == Some(false)).collect();
        if open.is_empty() {
            return Ok(());
        }
        let title = self.paint(BOLD, &listing.title);
        writeln!(out, "\n{title}: {} of {} not covered", open.len(), counted(asking, "line"))?;
        for line in open.iter().take(ALIKE) {
            writeln!(out, "  {}  {}", harmless(line.text.trim()), self.paint(FAINT, &line.remark))?;
        }
        self.rest(open.len(), "--format html", out)
    }

    fn facts(&self, facts: &[(&str, String)], out: &mut dyn Write) -> Result<()> {
        let Some(width) = facts.iter().map(|(name, _)| name.chars().count() + 1).max() else {
            return Ok(());
        };
        writeln!(out)?;
        for (name, value) in facts {
            writeln!(out, "{} {}", self.paint(FAINT, &format!("{:width$}", format!("{name}:"))), harmless(value))?;
        }
        Ok(())
    }

    fn notes(&self, notes: &[Note], grounded: bool, out: &mut dyn Write) -> Result<()> {
        if !notes.is_empty() {
            writeln!(out)?;
        }
        let mut notes: Vec<&Note> = notes.iter().collect();
        let assumed = notes.iter().filter(|note| note.kind == NoteKind::Assumption).count();
        if grounded && assumed > ALIKE {
            notes.retain(|note| note.kind != NoteKind::Assumption);
            writeln!(
                out,
                "Each finding names the assumptions that it needs. All {assumed} are in --format html and json."
            )?;
        }
        notes.sort_by_key(|note| (note.kind, note.code));
        for alike in notes.chunk_by(|a, b| (a.kind, a.code) == (b.kind, b.code)) {
            for note in alike.iter().take(ALIKE) {
                let style = if note.kind == NoteKind::Warning { YELLOW } else { BOLD };
                write!(out, "{}: {}", self.paint(style, words::note_kind(note.kind)), harmless(&note.text))?;
                if note.origin.line > 0 {
                    write!(out, " {}", self.paint(FAINT, &format!("({})", note.origin)))?;
                }
                writeln!(out)?;
            }
            self.rest(alike.len(), "--format html and json", out)?;
        }
        Ok(())
    }

    /// Says what was left out of `all` lines.
    fn rest(&self, all: usize, formats: &str, out: &mut dyn Write) -> Result<()> {
        if all <= ALIKE {
            return Ok(());
        }
        writeln!(out, "  {}", self.paint(FAINT, &format!("... and {} more like these, in {formats}", all - ALIKE)))
    }
}

/// A finding without colours, as a test report quotes it.
pub(super) fn plain(finding: &Finding) -> Result<String> {
    let mut bytes = Vec::new();
    let page = Page { coloured: false };
    page.finding(finding, &finding.details, &mut bytes)?;
    finding.runs.iter().try_for_each(|run| page.run(run, None, &mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
