//! Reading users' files. A model's kind is taken from its content.

pub(crate) mod automata;
pub(crate) mod bpel;
pub(crate) mod bpmn;
pub(crate) mod logs;
pub(crate) mod source;

pub(crate) mod xml;

use crate::error::Result;
use crate::names::Pattern;
use crate::net::Net;
use source::Source;
use std::path::PathBuf;

/// One line of a policy table: the elements that `key` selects get `values`.
#[derive(Clone, Debug)]
pub(crate) struct Correction {
    pub(crate) key: Pattern,
    pub(crate) values: Vec<Pattern>,
}

/// The policy's tables that change a net's arcs and accesses, not just its labels.
#[derive(Clone, Debug, Default)]
pub(crate) struct Corrections {
    pub(crate) reads: Vec<Correction>,
    pub(crate) writes: Vec<Correction>,
    pub(crate) decisions: Vec<Correction>,
    pub(crate) messages: Vec<Correction>,
}

/// Reads one model, which several files of one process language may form together.
pub(crate) fn load(paths: &[PathBuf], corrections: &Corrections) -> Result<Net> {
    let sources = paths.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>>>()?;
    compile(&sources, corrections)
}

pub(crate) fn compile(sources: &[Source], _corrections: &Corrections) -> Result<Net> {
    Err(sources[0].origin(0).error("this is no model that ifcert reads"))
}
