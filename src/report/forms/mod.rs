//! The forms in which any [`Report`] can be written.

pub(crate) mod dot;
pub(crate) mod html;
pub(super) mod json;
mod junit;
mod sarif;
mod text;

use super::Report;
use std::io::{Result, Write};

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
}

impl Report<'_> {
    pub(crate) fn render(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        match format {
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
