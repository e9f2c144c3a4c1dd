//! `ifcert generate`.

use super::common::Common;
use super::convert::{Target, emit_net};
use crate::error::{Error, Result};
use crate::generate::Family;

/// Write a labelled net of any size as PNML, for benchmarks and tests
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert generate shared 50 -o shared-50.pnml")]
pub(super) struct Arguments {
    #[arg(value_enum, ignore_case = true)]
    family: Family,
    /// The number of parties, or a workflow's transitions
    #[arg(value_parser = size())]
    size: Option<usize>,
    /// Which of the random nets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the same net with its nodes in this seed's random order
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    #[command(flatten)]
    common: Common,
}

/// The largest keeps every family's file within what can be read again.
pub(super) fn size() -> clap::builder::RangedU64ValueParser<usize> {
    (1..=20_000).into()
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let Arguments { family, size, seed, shuffle, common } = arguments;
    let size = match (family, size, shuffle) {
        (Family::Random, None, None) => 1,
        (Family::Random, ..) => {
            return Err(Error::usage("`random` takes only --seed, and neither a size nor --shuffle"));
        }
        (_, Some(size), _) => size,
        (_, None, _) => {
            return Err(Error::usage(format!("`{0}` needs a size, as in `generate {0} 10`", family.name())));
        }
    };
    emit_net("generate", &family.net(size, seed, shuffle)?, Target::Pnml, &common)
}
