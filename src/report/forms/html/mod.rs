//! One HTML file that works offline. Everything but the viewer is plain markup. The viewer's script
//! gets its data as JSON and writes it only as text; a content security policy admits that script
//! alone and forbids every request.

mod layout;
mod svg;
mod viewer;

use crate::net::{Note, NoteKind};
use crate::report::words;
use crate::report::{Finding, Listing, Report, counted, markup};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::{Result, Write};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("viewer.js");

/// A whole page around `body`.
pub(crate) fn page(title: &str, out: &mut dyn Write, body: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let script = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let (title, version) = (markup(title), env!("CARGO_PKG_VERSION"));
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>"#
    )?;
    body(out)?;
    writeln!(out, "<footer>ifcert {version}</footer>\n</body>\n</html>")
}

/// A verdict, or another word with a class of its own, as a coloured tag.
pub(crate) fn badge(word: &str) -> String {
    format!(r#"<span class="badge {0}">{0}</span>"#, markup(word))
}

pub(super) fn render(report: &Report, out: &mut dyn Write) -> Result<()> {
    page(&format!("{}: {}", report.model, report.verdict.word()), out, |out| {
        let (verdict, model) = (badge(report.verdict.word()), markup(&report.model));
        writeln!(out, "<header><h1>{verdict} {model}</h1><p>{}</p>", markup(&report.headline))?;
        if let Some(stop) = &report.stop {
            writeln!(out, r#"<p class="incomplete">Incomplete: {}.</p>"#, markup(&stop.to_string()))?;
        }
        writeln!(out, "</header>")?;
        table(&report.table, out)?;
        who_learns_what(&report.shown(), out)?;
        findings(report, out)?;
        report.listings.iter().try_for_each(|text| listing(text, out))?;
        checks_and_facts(report, out)?;
        notes(&report.notes, out)
    })
}

fn table(rows: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    let Some(header) = rows.first() else { return Ok(()) };
    let class = |column| if words::is_numeric(rows, column) { r#" class="figure""# } else { "" };
    let classes: Vec<&str> = (0..header.len()).map(class).collect();
    writeln!(out, "<section><table>")?;
    for (number, row) in rows.iter().enumerate() {
        let tag = if number == 0 { "th" } else { "td" };
        let cells = row.iter().zip(&classes).map(|(cell, class)| format!("<{tag}{class}>{}", markup(cell)));
        writeln!(out, "<tr>{}", cells.collect::<String>())?;
    }
    writeln!(out, "</table></section>")
}

fn who_learns_what(findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
    let mut rows: BTreeMap<&[String; 3], Vec<usize>> = BTreeMap::new();
    for (number, finding) in findings.iter().enumerate() {
        if let Some(learns) = &finding.learns {
            rows.entry(learns).or_default().push(number);
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, r#"<section><h2>Who learns what</h2><div class="scroll"><table id="learns">"#)?;
    writeln!(out, "<thead><tr><th>Who<th>Learns about<th>From<th>Findings</thead><tbody>")?;
    for ([learner, secret, holder], numbers) in rows {
        write!(out, "<tr><td>{}<td>{}<td>{}<td>", markup(learner), markup(secret), markup(holder))?;
        let mut by_rule: BTreeMap<(bool, &str), Vec<usize>> = BTreeMap::new();
        for number in numbers {
            by_rule.entry((findings[number].waived.is_some(), &findings[number].rule)).or_default().push(number);
        }
        for ((waived, rule), numbers) in by_rule {
            let times = if numbers.len() > 1 { format!(" ×{}", numbers.len()) } else { String::new() };
            let (class, remark) = if waived { ("rule waived", " (waived)") } else { ("rule", "") };
            write!(
                out,
                r##"<a class="{class}" href="#finding-{}">{}{times}{remark}</a> "##,
                numbers[0] + 1,
                markup(rule)
            )?;
        }
        writeln!(out)?;
    }
    writeln!(out, "</tbody></table></div></section>")
}

fn findings(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (viewer, findings) = (viewer::Viewer::of(report), report.shown());
    if findings.is_empty() && viewer.is_blank() {
        return Ok(());
    }
    let title = if findings.is_empty() { "Model" } else { "Findings" };
    writeln!(out, r#"<section id="explorer"><h2>{title}</h2><div class="panes">"#)?;
    if !findings.is_empty() {
        writeln!(
            out,
            r#"<nav><input id="filter" type="search" placeholder="Filter" aria-label="Filter the findings">"#
        )?;
        writeln!(out, r#"<div id="findings">"#)?;
        let mut number = 0;
        for group in findings.chunk_by(|a, b| a.heading == b.heading) {
            writeln!(out, r#"<div class="group">"#)?;
            if let Some(heading) = &group[0].heading {
                writeln!(out, "<h3>{}</h3>", markup(heading))?;
            }
            for one in group {
                number += 1;
                finding(number, one, out)?;
            }
            writeln!(out, "</div>")?;
        }
        writeln!(out, "</div></nav>")?;
    }
    viewer.write(out)?;
    writeln!(out, "</div></section>\n<script>{SCRIPT}</script>")
}

fn finding(number: usize, finding: &Finding, out: &mut dyn Write) -> Result<()> {
    let class = if finding.waived.is_some() { "finding waived" } else { "finding" };
    write!(
        out,
        r##"<a class="{class}" href="#finding-{number}"><span class="rule">{}</span> "##,
        markup(&finding.rule)
    )?;
    write!(out, r#"<span class="message">{}</span><span class="details">"#, markup(&finding.message))?;
    if let Some(reason) = &finding.waived {
        write!(out, "<span><b>Waived:</b> {}</span>", markup(reason))?;
    }
    for line in finding.details.iter().flat_map(|detail| detail.lines()) {
        write!(out, "<span>{}</span>", markup(line))?;
    }
    if let Some(element) = finding.located() {
        write!(out, r#"<span class="faint">{}</span>"#, markup(&element.origin.to_string()))?;
    }
    writeln!(out, "</span></a>")
}

fn listing(listing: &Listing, out: &mut dyn Write) -> Result<()> {
    let count = |covered| listing.lines.iter().filter(|line| line.covered == Some(covered)).count();
    let (title, covered, asking) = (markup(&listing.title), count(true), count(true) + count(false));
    writeln!(out, r#"<section><h2>{title} <small>{covered} of {} covered</small></h2>"#, counted(asking, "line"))?;
    writeln!(out, r#"<table class="listing">"#)?;
    for line in &listing.lines {
        let (class, mark) = match line.covered {
            Some(true) => ("covered", "✓"),
            Some(false) => ("uncovered", "✗"),
            None => ("plain", ""),
        };
        write!(out, r#"<tr class="{class}"><td>{mark}<td><code>"#)?;
        line.text.lines().try_for_each(|text| writeln!(out, "{}", markup(text)))?;
        writeln!(out, "</code><td>{}", markup(&line.remark))?;
    }
    writeln!(out, "</table></section>")
}

fn checks_and_facts(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out, r#"<div class="columns">"#)?;
    if !report.checks.is_empty() {
        writeln!(out, r#"<section><h2>Checked</h2><div class="scroll tall"><table>"#)?;
        for check in &report.checks {
            let (verdict, about) = (badge(check.verdict.word()), markup(&check.description));
            writeln!(out, "<tr><td>{verdict}<td>{}<td>{about}", markup(&check.rule))?;
        }
        writeln!(out, "</table></div></section>")?;
    }
    writeln!(out, r#"<section><h2>About this result</h2><table class="facts"><tr><th>Command<td>{}"#, report.command)?;
    for (name, value) in &report.facts {
        writeln!(out, "<tr><th>{}<td>{}", markup(name), markup(value))?;
    }
    writeln!(out, "</table></section></div>")
}

fn notes(notes: &[Note], out: &mut dyn Write) -> Result<()> {
    let mut notes: Vec<&Note> = notes.iter().collect();
    notes.sort_by_key(|note| note.kind);
    for alike in notes.chunk_by(|a, b| a.kind == b.kind) {
        let open = if alike[0].kind == NoteKind::Note { "" } else { " open" };
        let title = counted(alike.len(), words::note_kind(alike[0].kind));
        writeln!(out, r#"<section><details{open}><summary>{title}</summary><ul class="scroll">"#)?;
        for note in alike {
            writeln!(out, "<li>{} <small>{}</small>", markup(&note.text), markup(&note.origin.to_string()))?;
        }
        writeln!(out, "</ul></details></section>")?;
    }
    Ok(())
}
