//! What the results of all analyses have in common.

use super::{Element, Options, run};
use crate::budget::Stop;
use crate::error::{Error, Origin, Result};
use crate::{net, report, verdict};
use std::fmt;

mirror! {
    /// The answer to a question.
    Verdict from (verdict::Verdict) {
        /// Everything was decided, and no violation is left unwaived.
        Holds,
        /// At least one violation is not waived.
        Violated,
        /// None was found, but something stayed undecided. This is not a pass.
        Unknown,
    }
}

mirror! {
    /// A form in which the command writes results.
    Format into (report::Format) {
        /// For a terminal, without colours.
        Text,
        /// For scripts.
        Json,
        /// One page that works offline.
        Html,
        /// SARIF 2.1.0, for code scanning.
        Sarif,
        /// JUnit XML.
        Junit,
        /// For Graphviz.
        Dot,
        /// The model's own BPMN file, with the findings coloured and annotated. For another model it is an error.
        Bpmn,
        /// The result's table, or else its findings.
        Csv,
    }
}

mirror! {
    /// How a note bears on its result.
    NoteKind from (net::NoteKind) {
        /// The result may not mean what it seems to.
        Warning,
        /// The model was silent, and a flow was assumed.
        Assumption,
        /// Something was modelled more coarsely, in a way that hides no leak.
        Abstraction,
        /// The verdict is that of a model with this bound.
        Bound,
        /// It changes nothing.
        Note,
    }
}

/// Why something stayed undecided.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Options::timeout`] was met.
    Time,
    /// [`Options::memory_mib`] was met.
    Memory,
    /// The caller threw its [`Cancel`](crate::Cancel).
    Cancelled,
    /// The place with this name gets ever more tokens.
    Unbounded(String),
    /// Any other reason, in words.
    Other(String),
}

impl Limit {
    pub(super) fn of(stop: &Stop) -> Self {
        match stop {
            Stop::Time(_) => Self::Time,
            Stop::Memory(_) => Self::Memory,
            Stop::Cancelled => Self::Cancelled,
            Stop::Unbounded(place) => Self::Unbounded(place.clone()),
            Stop::First => Self::Other(stop.to_string()),
            Stop::Limit(why) => Self::Other(why.clone()),
        }
    }
}

/// Something to know about a result, such as an assumption. It displays as its sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    kind: NoteKind,
    code: &'static str,
    text: String,
    origin: Origin,
}

impl Note {
    /// How it bears on the result.
    pub fn kind(&self) -> NoteKind {
        self.kind
    }

    /// A stable word, such as `assumed-guard`.
    pub fn code(&self) -> &str {
        self.code
    }

    /// The file that it is about, if any.
    pub fn file(&self) -> Option<&str> {
        run::file(&self.origin)
    }

    /// Counted from 1.
    pub fn line(&self) -> Option<u32> {
        run::line(&self.origin)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// One thing that is wrong, in words for people.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The stable code of the rule that it breaks.
    pub rule: String,
    /// A plain sentence. Its wording may change from one version to the next.
    pub message: String,
    /// What it is about, the main one first.
    pub elements: Vec<Element>,
    /// The reason for which it is accepted, if it is.
    pub waived: Option<String>,
}

/// The part of a result that every analysis has. It displays as the command's text.
#[derive(Clone, Debug)]
pub struct Report {
    verdict: Verdict,
    limit: Option<Limit>,
    summary: String,
    findings: Vec<Finding>,
    notes: Vec<Note>,
    text: String,
    json: String,
    others: Vec<(Format, String)>,
}

impl Report {
    pub(super) fn of(report: &report::Report, options: &Options) -> Result<Self> {
        let render = |format: Format| {
            let mut bytes = Vec::new();
            report.render(format.inner(), &mut bytes).map_err(|error| Error::usage(error.to_string()))?;
            // Only a BPMN file keeps an encoding of its own.
            String::from_utf8(bytes)
                .map_err(|_| Error::usage("the model's file is not UTF-8, so it cannot be given back as text"))
        };
        let finding = |finding: &report::Finding| Finding {
            rule: finding.rule.clone(),
            message: finding.message.clone(),
            elements: finding.elements.iter().map(Element::of).collect(),
            waived: finding.waived.clone(),
        };
        let note = |net::Note { kind, code, text, origin }| Note { kind: NoteKind::of(kind), code, text, origin };
        Ok(Self {
            verdict: Verdict::of(report.verdict),
            limit: report.stop.as_ref().map(Limit::of),
            summary: report.headline.clone(),
            findings: report.findings.iter().map(finding).collect(),
            notes: report.notes.iter().cloned().map(note).collect(),
            text: render(Format::Text)?,
            json: render(Format::Json)?,
            others: options.formats.iter().map(|&format| Ok((format, render(format)?))).collect::<Result<_>>()?,
        })
    }

    /// The answer to all that was asked.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why something stayed undecided. Beside [`Verdict::Violated`] it means that there may be more findings.
    pub fn limit(&self) -> Option<&Limit> {
        self.limit.as_ref()
    }

    /// The result in a sentence or two.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// All that is wrong, the waived too.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Warnings, assumptions and bounds. A pass means little until they are read.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The whole result, as the command writes it with `--format json`.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The result as the command writes it. `None` for a form other than text and JSON that [`Options::also`] did
    /// not ask for.
    pub fn rendered(&self, format: Format) -> Option<&str> {
        match format {
            Format::Text => Some(&self.text),
            Format::Json => Some(&self.json),
            _ => self.others.iter().find(|(made, _)| *made == format).map(|(_, text)| text.as_str()),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
