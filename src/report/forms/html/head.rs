//! A page's first screen: the verdict, what it is about, and all that qualifies it.

use super::badge;
use crate::net::NoteKind;
use crate::report::{Finding, Report, Verdict, markup};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::io::{Result, Write};

/// The first screen has so many lines of each topic. The foot of the page has them all.
const LINES: usize = 3;

/// Each title with its lines, and the kind of note that they are, if they are notes.
fn topics<'a>(report: &'a Report) -> Vec<(&'a str, Vec<&'a str>, Option<NoteKind>)> {
    let briefing = &report.briefing;
    let own = |title, lines: &'a [String]| (title, lines.iter().map(String::as_str).collect(), None);
    // Of a landscape's thousands of notes, those come first that are about an assumed stretch of a finding's way.
    let assumed = report.findings.iter().flat_map(|finding| &finding.way).filter(|station| station.assumed);
    let telling: FxHashSet<_> = assumed.map(|station| &station.element().origin).collect();
    let noted = |title, kind| {
        let notes = report.notes.iter().filter(|note| note.kind == kind);
        let (first, rest): (Vec<_>, Vec<_>) = notes.partition(|note| telling.contains(&note.origin));
        (title, first.into_iter().chain(rest).map(|note| note.text.as_str()).collect::<Vec<_>>(), Some(kind))
    };
    let mut topics = vec![noted("Warnings", NoteKind::Warning)];
    topics.push(own("Still asked", &briefing.questions));
    topics.extend(briefing.topics.iter().map(|(title, lines)| own(*title, lines)));
    if !briefing.topics.is_empty() {
        topics.push(noted("Assumed", NoteKind::Assumption));
        topics.extend([own("Ruled out by the policy", &briefing.denied), noted("Bounds", NoteKind::Bound)]);
    }
    topics.push(own("Evidence", briefing.evidence.as_slice()));
    topics.retain(|(_, lines, _)| !lines.is_empty());
    topics
}

fn anchor(title: &str) -> String {
    title.to_lowercase().replace(' ', "-")
}

pub(super) fn first_screen(report: &Report, out: &mut dyn Write) -> Result<()> {
    let warnings = report.notes.iter().filter(|note| note.kind == NoteKind::Warning).count();
    // A matrix judges nothing, so it must not look like a pass.
    let is_survey = !report.key.is_empty();
    let is_doubtful = report.verdict == Verdict::Holds && warnings > 0 && !is_survey;
    let (verdict, model) = (report.verdict.word(), markup(&report.model));
    let (class, badge) = match report.verdict {
        Verdict::Holds if is_survey => ("", badge(report.command)),
        _ if is_doubtful => ("doubtful", r#"<span class="badge doubtful">holds, with reservations</span>"#.to_owned()),
        _ => (verdict, badge(verdict)),
    };
    writeln!(out, r#"<header class="{class}"><h1>{badge} {model}</h1><p>{}</p>"#, markup(&report.headline))?;
    if let Some(stop) = &report.stop {
        writeln!(out, "<p><b>Incomplete:</b> {}.</p>", markup(&stop.to_string()))?;
    }
    if is_doubtful {
        writeln!(
            out,
            "<p><b>This pass may say less than it seems to.</b> Read what follows before relying on it.</p>"
        )?;
    }
    writeln!(out, r#"</header><dl id="briefing">"#)?;
    for (title, lines, noted) in topics(report) {
        write!(out, r#"<div class="{}"><dt>{title}</dt>"#, anchor(title))?;
        let shown = if lines.len() > LINES { LINES - 1 } else { lines.len() };
        lines[..shown].iter().try_for_each(|line| write!(out, "<dd>{}</dd>", markup(line)))?;
        if lines.len() > shown {
            let target = noted.map_or(anchor(title), |kind| crate::report::words::note_kind(kind).to_owned());
            write!(out, r##"<dd><a href="#all-{target}">and {} more</a></dd>"##, lines.len() - shown)?;
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</dl>")
}

/// The topics that the first screen had no room for.
pub(super) fn in_full(report: &Report, out: &mut dyn Write) -> Result<()> {
    for (title, lines, _) in
        topics(report).into_iter().filter(|(_, lines, noted)| noted.is_none() && lines.len() > LINES)
    {
        let class = if lines.iter().all(|line| line.len() < 50) { "short" } else { "" };
        write!(out, r#"<section id="all-{}"><h2>{title}</h2><ul class="{class}">"#, anchor(title))?;
        lines.iter().try_for_each(|line| writeln!(out, "<li>{}", markup(line)))?;
        writeln!(out, "</ul></section>")?;
    }
    Ok(())
}

pub(super) fn who_learns_what(findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
    let mut rows: BTreeMap<&[String; 3], Vec<usize>> = BTreeMap::new();
    for (number, finding) in findings.iter().enumerate() {
        if let Some(learns) = &finding.learns {
            rows.entry(learns).or_default().push(number);
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, r#"<section><h2>Who learns what</h2><table id="learns">"#,)?;
    writeln!(out, "<thead><tr><th>Who<th>Learns about<th>From<th>Findings</thead><tbody>")?;
    for ([learner, secret, holder], numbers) in rows {
        write!(out, "<tr><td>{}<td>{}<td>{}<td>", markup(learner), markup(secret), markup(holder))?;
        for number in numbers {
            let finding = findings[number];
            let (class, remark) =
                (if finding.waived.is_some() { "rule waived" } else { "rule" }, super::findings::remark(finding));
            write!(
                out,
                r##"<a class="{class}" href="#finding-{0}">{0}. {1}{remark}</a> "##,
                number + 1,
                markup(&finding.rule)
            )?;
        }
        writeln!(out)?;
    }
    writeln!(out, "</tbody></table></section>")
}
