//! Reading users' files. A model's kind is taken from its content.

pub(crate) mod automata;
pub(crate) mod bpel;
pub(crate) mod bpmn;
mod corrections;
pub(crate) mod draft;
pub(crate) mod kind;
pub(crate) mod logs;
pub(crate) mod pnml;
pub(crate) mod project;
pub(crate) mod source;
#[cfg(test)]
mod tests;
mod text;
mod unmarked;
pub(crate) mod xml;

pub(crate) use project::read;
pub(crate) use unmarked::mark_sources;

use crate::error::{Error, Result};
use crate::limits;
use crate::names::Pattern;
use crate::net::Net;
use kind::Kind;
use source::Source;
use std::path::PathBuf;
use xml::Xml;

/// One line of a policy table: the elements that `key` selects get `values`.
#[derive(Clone, Debug)]
pub(crate) struct Correction {
    pub(crate) key: Pattern,
    pub(crate) values: Vec<Pattern>,
}

/// What the policy labels, as far as that shapes a process's net.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    /// The names of data, some of which may be fields, or variables that only code names.
    pub(crate) data: Vec<Pattern>,
    /// The names of subjects, some of which may be candidate groups.
    pub(crate) subjects: Vec<Pattern>,
    /// Each line for activities, and whether it makes downgraders of them.
    pub(crate) activities: Vec<(Pattern, bool)>,
}

/// The policy's tables that change a net's arcs and accesses, not just its labels.
#[derive(Clone, Debug, Default)]
pub(crate) struct Corrections {
    pub(crate) reads: Vec<Correction>,
    pub(crate) writes: Vec<Correction>,
    pub(crate) decisions: Vec<Correction>,
    pub(crate) messages: Vec<Correction>,
    pub(crate) labels: Labels,
    /// The unknowns that need another net and are to be in this one, by code and element id.
    pub(crate) supposed: rustc_hash::FxHashSet<(&'static str, String)>,
}

impl Corrections {
    /// Whether to build in the unknown that [`crate::net::premises::Premises::record_reshaping`] lists.
    pub(crate) fn supposes(&self, code: &'static str, element: &str) -> bool {
        !self.supposed.is_empty() && self.supposed.contains(&(code, element.to_owned()))
    }
}

/// Reads one model, which several files of one process language may form together.
pub(crate) fn load(paths: &[PathBuf], corrections: &Corrections) -> Result<Net> {
    compile(&read(paths)?, corrections)
}

/// The net of files that are already read.
pub(crate) fn compile(sources: &[Source], corrections: &Corrections) -> Result<Net> {
    let Some(first) = sources.iter().find(|source| !project::is_attachment(source)).or(sources.first()) else {
        return Err(Error::usage("no model is given"));
    };
    // libFAUDES writes its automata in tags that are not XML.
    let is_xml = first.is_xml() && !automata::recognises(&first.head());
    let mut net = if is_xml { from_xml(sources, corrections)? } else { from_text(sources, corrections)? };
    if net.places.len() + net.transitions.len() > limits::NODES {
        return Err(draft::too_many_nodes(&first.origin(0)));
    }
    for (name, bytes) in &mut std::sync::Arc::make_mut(&mut net.drawing).files {
        bytes.extend(sources.iter().find(|source| source.name == *name).into_iter().flat_map(|source| &source.bytes));
    }
    // A front end may have listed files that it read on its own, such as a BPEL process's WSDL.
    net.files.retain(|file| sources.iter().all(|source| *source.name != file.path));
    net.files.splice(0..0, sources.iter().map(Source::input_file));
    Ok(net)
}

fn from_xml(sources: &[Source], corrections: &Corrections) -> Result<Net> {
    let has_model = !sources.iter().all(project::is_attachment);
    let (attached, sources): (Vec<_>, Vec<_>) = sources.iter().partition(|it| has_model && project::is_attachment(it));
    let roots = sources.iter().copied().map(Xml::parse).collect::<Result<Vec<_>>>()?;
    let kinds: Vec<_> = roots.iter().map(Kind::of_xml).collect();
    let Some(&language) = kinds.iter().find(|kind| kind.is_model()) else {
        return Err(kinds[0].refusal(sources[0]));
    };
    if let Some((stranger, source)) = kinds.iter().zip(&sources).find(|(kind, _)| !kind.goes_with(language)) {
        return Err(source.origin(0).error(format!("this is {stranger}, which forms no model with {language}")));
    }
    if let Some(stranger) = attached.first().filter(|_| language != Kind::Bpmn) {
        return Err(stranger
            .origin(0)
            .error(format!("this is a form or a script, which forms no model with {language}")));
    }
    match language {
        Kind::Bpmn => {
            let (tables, roots): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| Kind::of_xml(root) == Kind::Dmn);
            bpmn::compile(&roots, &tables, &attached, corrections)
        }
        Kind::Bpel => bpel::compile(&roots, corrections),
        _ => as_drawn(pnml::compile(&roots)?, sources[0], corrections),
    }
}

fn from_text(sources: &[Source], corrections: &Corrections) -> Result<Net> {
    let first = &sources[0];
    match (Kind::of_text(first)?, sources.get(1)) {
        (Kind::Automaton, _) => corrections::apply(automata::compile(sources)?, corrections),
        (Kind::Lola, None) => as_drawn(text::lola::compile(first)?, first, corrections),
        (Kind::Tina, None) => as_drawn(text::tina::compile(first)?, first, corrections),
        (kind, Some(second)) if kind.is_model() => {
            Err(second.origin(0).error(format!("'{}' is {kind}, which takes no second file", first.name)))
        }
        (other, _) => Err(other.refusal(first)),
    }
}

/// Finishes a net that its file gives as it stands.
fn as_drawn(mut net: Net, source: &Source, corrections: &Corrections) -> Result<Net> {
    unmarked::warn_if_unmarked(&mut net, &source.origin(0));
    // A converted net brings along the notes that reading it makes again.
    let mut said = rustc_hash::FxHashSet::default();
    net.notes.retain(|note| said.insert(note.text.clone()));
    corrections::apply(net, corrections)
}
