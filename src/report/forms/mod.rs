//! The forms in which any [`Report`] can be written.

mod bpmn;
mod csv;
pub(crate) mod dot;
pub(crate) mod html;
pub(super) mod json;
mod junit;
mod sarif;
mod text;

use super::Report;
use std::io::{Result, Write};
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Format {
    /// For the terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// One page that works offline, with the findings on the diagram
    Html,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for a CI server's test view
    Junit,
    /// Graphviz: the findings' runs, or the net if there is none
    Dot,
    /// The model's own BPMN file, with the findings coloured and annotated
    Bpmn,
    /// For a spreadsheet: the result's table, or else its findings
    Csv,
}

impl Report<'_> {
    pub(crate) fn render(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        self.render_as(format, None, out)
    }

    /// What a reader of this form would miss, if anything.
    pub(crate) fn loss_in(&self, format: Format) -> Option<String> {
        sarif::loss(self).filter(|_| format == Format::Sarif)
    }

    /// `name` is that of the file to be written. It chooses among a model's several BPMN files.
    pub(crate) fn render_as(&self, format: Format, name: Option<&Path>, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Csv => csv::render(self, out),
            Format::Bpmn => bpmn::render(self, name, out),
            Format::Text => text::render(self, false, out),
            Format::Json => json::render(self, out),
            Format::Html => html::render(self, out),
            Format::Sarif => sarif::render(self, out),
            Format::Junit => junit::render(self, out),
            Format::Dot => dot::render(self, out),
        }
    }

    /// The text, with a terminal's colours.
    pub(crate) fn render_coloured(&self, out: &mut dyn Write) -> Result<()> {
        text::render(self, true, out)
    }
}
