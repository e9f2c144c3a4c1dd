//! One HTML file that works offline. Everything but the viewer is plain markup. The viewer's script
//! gets its data as JSON, in which names are text and drawings are escaped already; a content security policy admits that script
//! alone and forbids every request.

mod findings;
mod head;
mod tables;
mod viewer;

use crate::net::Note;
use crate::report::words;
use crate::report::{Listing, Report, counted, markup, picture};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use std::io::{Result, Write};

const STYLE: &str = concat!(include_str!("page.css"), include_str!("../../picture/picture.css"));
const SCRIPT: &str = concat!(include_str!("stage.js"), include_str!("way.js"), include_str!("viewer.js"));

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
        head::first_screen(report, out)?;
        tables::of(report, out)?;
        explorer(report, out)?;
        findings::fixed(&report.fixed, out)?;
        head::who_learns_what(&report.shown(), out)?;
        report.listings.iter().try_for_each(|text| listing(text, out))?;
        checks_and_facts(report, out)?;
        head::in_full(report, out)?;
        notes(&report.notes, out)?;
        writeln!(out, r#"<p id="signature"><span>Reviewed by</span><span>Date</span><span>Signature</span></p>"#)
    })
}

fn explorer(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (viewer, findings) = (viewer::Viewer::of(report), report.on_page());
    if findings.is_empty() && viewer.is_blank() {
        return Ok(());
    }
    // Only findings are red.
    let (title, class) = match report.command {
        _ if findings.is_empty() => ("Model", ""),
        "flows" => ("Flows", "calm"),
        "advise" => ("Advice", "calm"),
        _ => ("Findings", ""),
    };
    writeln!(out, r#"<section id="explorer" class="{class}"><h2>{title}</h2>{}<div class="panes">"#, picture::SYMBOLS)?;
    if !findings.is_empty() {
        findings::list(&findings, out)?;
    }
    viewer.write(out)?;
    writeln!(out, "</div></section>\n<script>{SCRIPT}</script>")
}

fn listing(listing: &Listing, out: &mut dyn Write) -> Result<()> {
    let count = |covered| listing.lines.iter().filter(|line| line.covered == Some(covered)).count();
    let (title, covered, asking) = (markup(&listing.title), count(true), count(true) + count(false));
    writeln!(out, r#"<section><h2>{title} <small>{covered} of {} covered</small></h2>"#, counted(asking, "line"))?;
    writeln!(out, r#"<p><span class="covered">✓ all that the line asks for was seen</span>"#)?;
    writeln!(
        out,
        r#"<span class="uncovered">✗ something was not; the remark says what</span> A line without a mark asks for nothing.</p>"#
    )?;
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
        writeln!(out, r#"<section><h2>Checked</h2><table>"#)?;
        for check in &report.checks {
            let (verdict, about) = (badge(check.verdict.word()), markup(&check.description));
            writeln!(out, "<tr><td>{verdict}<td>{}<td>{about}", markup(&check.rule))?;
        }
        writeln!(out, "</table></section>")?;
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
        let kind = words::note_kind(alike[0].kind);
        writeln!(out, r#"<section id="all-{kind}"><h2>{}</h2><ul>"#, counted(alike.len(), kind))?;
        for note in alike {
            writeln!(out, "<li>{} <small>{}</small>", markup(&note.text), markup(&note.origin.to_string()))?;
        }
        writeln!(out, "</ul></section>")?;
    }
    Ok(())
}
