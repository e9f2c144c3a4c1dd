//! The findings as plain markup. It is all there without a script, and on paper.

use crate::criteria::Node;
use crate::report::way::Station;
use crate::report::words::{self, Line};
use crate::report::{Finding, Run, counted, markup};
use std::io::{Result, Write};

/// A longer way is listed by its ends and its tagged stations.
const STATIONS: usize = 12;

pub(super) fn list(findings: &[&Finding], out: &mut dyn Write) -> Result<()> {
    writeln!(out, r#"<nav aria-label="Findings"><div><p class="filter">"#)?;
    writeln!(out, r#"<input id="filter" type="search" placeholder="Filter (/)" aria-label="Filter the findings">"#)?;
    writeln!(out, r#"<output id="count">{0} of {0}</output></p><div id="findings">"#, findings.len())?;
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
    writeln!(out, "</div></div></nav>")
}

/// What follows a finding's rule wherever that is named.
pub(super) fn remark(finding: &Finding) -> String {
    let waived = finding.waived.as_ref().map(|_| "waived");
    let word = finding.change.filter(|&change| change == "unchanged" || waived.is_none()).or(waived);
    word.map(|word| format!(" ({word})")).unwrap_or_default()
}

/// What a baseline had, and is gone.
pub(super) fn fixed(fixed: &[Finding], out: &mut dyn Write) -> Result<()> {
    if !fixed.is_empty() {
        writeln!(out, r#"<section id="fixed"><h2>Fixed since the baseline</h2><ul>"#)?;
        fixed
            .iter()
            .try_for_each(|gone| writeln!(out, "<li><b>{}</b> {}", markup(&gone.rule), markup(&gone.message)))?;
        writeln!(out, "</ul></section>")?;
    }
    Ok(())
}

fn finding(number: usize, finding: &Finding, out: &mut dyn Write) -> Result<()> {
    let (class, remark) = (if finding.waived.is_some() { "finding waived" } else { "finding" }, remark(finding));
    write!(
        out,
        r##"<a class="{class}" href="#finding-{number}"><span class="rule">{number}. {}{remark}</span> "##,
        markup(&finding.rule)
    )?;
    write!(out, r#"<span class="message">{}</span><div class="details">"#, markup(&finding.message))?;
    way(finding, out)?;
    if let Some(reason) = &finding.waived {
        write!(out, "<p><b>Waived:</b> {}</p>", markup(reason))?;
    }
    for line in finding.details.iter().flat_map(|detail| detail.lines()) {
        // What is indented is quoted from a file, or is to go into one.
        match line.strip_prefix("  ") {
            Some(quoted) => write!(out, r#"<p class="quoted">{}</p>"#, markup(quoted)),
            None => write!(out, "<p>{}</p>", markup(line)),
        }?;
    }
    if let Some(element) = finding.located() {
        write!(out, r#"<p class="faint">{}</p>"#, markup(&element.origin.to_string()))?;
    }
    finding.runs.iter().filter(|one| !one.steps.is_empty()).try_for_each(|one| run(one, out))?;
    writeln!(out, "</div></a>")
}

/// The line on the diagram, in words.
fn way(finding: &Finding, out: &mut dyn Write) -> Result<()> {
    let [Station { net, .. }, _, ..] = finding.way[..] else { return Ok(()) };
    let is_named = |station: &Station| match station.node {
        Node::Activity(id) => net.activities[id].kind != "flow" || !net.activities[id].element.name.is_empty(),
        _ => true,
    };
    let worth = finding.way.iter().enumerate().filter(|(_, own)| own.tag.is_some() || own.assumed || is_named(own));
    let worth: Vec<_> = worth.collect();
    write!(out, r#"<ol class="stations" aria-label="The way">"#)?;
    let (mut left_out, mut performer) = (0, None);
    for (rank, &(position, station)) in worth.iter().enumerate() {
        let in_the_middle = (STATIONS / 3..worth.len().saturating_sub(STATIONS / 3)).contains(&rank);
        if worth.len() > STATIONS && in_the_middle && station.tag.is_none() {
            left_out += 1;
            continue;
        }
        if left_out > 0 {
            write!(out, r#"<li class="faint">{} more"#, std::mem::take(&mut left_out))?;
        }
        let class = if station.assumed { r#" class="assumed""# } else { "" };
        write!(out, r#"<li{class} data-station="{position}">"#)?;
        station.tag.into_iter().try_for_each(|tag| write!(out, "<b>{tag}</b> "))?;
        write!(out, "{}", markup(station.element().described()))?;
        if let Some(by) = station.mode.and_then(|mode| words::performer(net, mode)).filter(|&by| performer != Some(by))
        {
            write!(out, " <small>{}</small>", markup(by))?;
            performer = Some(by);
        }
    }
    write!(out, "</ol>")
}

fn run(run: &Run, out: &mut dyn Write) -> Result<()> {
    write!(out, r#"<div class="run"><p>{}, {}:</p><ol>"#, markup(&run.title), counted(run.steps.len(), "step"))?;
    for line in run.abridged() {
        match line {
            Line::Step(position) => {
                let class = if run.key_steps.contains(&position) { r#" class="key""# } else { "" };
                write!(
                    out,
                    r#"<li value="{}"{class}>{}"#,
                    position + 1,
                    markup(&words::step_by(run.net, run.steps[position]))
                )
            }
            Line::Gap(steps) => write!(out, r#"<li class="gap">… {}"#, counted(steps, "more step")),
            Line::Loop => write!(out, r#"<li class="gap">From here on, again and again:"#),
        }?;
    }
    write!(out, "</ol></div>")
}
