//! BPMN 2.0 to the net, after section 3.3 of Wonnemann's thesis and well beyond its subset.
//!
//! The files are read into a [`model::Model`], in which each call has its own copy of the called
//! process. Passes then settle who catches what, where messages go and what each element reads.
//! Only then are places and transitions made. An element is translated, or abstracted with a note,
//! or refused by its id and line.

mod access;
mod associations;
mod assumptions;
mod code;
mod corrections;
mod data;
mod declarations;
mod descriptions;
mod drawing;
mod emit;
mod engines;
mod files;
mod guards;
mod instances;
mod leftovers;
mod messages;
mod model;
mod nodes;
mod order;
mod processes;
mod starts;
mod throws;
mod travel;
mod unfolding;
mod unknowns;
mod uses;
mod variables;

use super::Corrections;
use super::source::Source;
use super::xml::Xml;
use crate::error::Result;
use crate::net::Net;
use rustc_hash::FxHashSet;

/// Compiles the root elements of one or more files to one net. `tables` are those of DMN files, and
/// `attached` are forms and scripts.
pub(crate) fn compile(roots: &[Xml], tables: &[Xml], attached: &[&Source], corrections: &Corrections) -> Result<Net> {
    let files = files::Files::index(roots)?;
    let library = engines::library::Library::new(&files, tables, attached)?;
    let mut model = processes::read(&files)?;
    leftovers::warn(&files, &mut model);
    throws::pair(&files, &mut model);
    messages::pair(&files, &mut model, &corrections.messages)?;
    engines::performers::assign(&mut model, &corrections.labels);
    data::read(&files, &library, &mut model, corrections)?;
    assumptions::settle(&mut model, corrections)?;
    let mut net = emit::net(model, &files, corrections)?;
    net.drawing = drawing::read(&files).into();
    // The copies of a called process all make the same notes.
    let mut seen = FxHashSet::default();
    net.notes.retain(|note| seen.insert((note.text.clone(), note.origin.clone())));
    Ok(net)
}
