//! `ifcert example`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_: Arguments) -> Result<u8> {
    Err(Error::usage("`example` is not built yet"))
}
