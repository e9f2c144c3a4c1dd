//! `ifcert verify`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_: Arguments) -> Result<u8> {
    Err(Error::usage("`verify` is not built yet"))
}
