//! BPEL.

use super::Corrections;
use super::xml::Xml;
use crate::error::Result;
use crate::net::Net;

/// Compiles the root elements of one or more files to one net.
pub(crate) fn compile(roots: &[Xml], _corrections: &Corrections) -> Result<Net> {
    Err(roots[0].error("BPEL is not read yet"))
}
