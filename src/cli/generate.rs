//! `ifcert generate`.

use super::common::{self, Common};
use super::convert::{Target, emit_net};
use crate::error::{Error, Result};
use crate::generate::{Family, Landscape};
use crate::report::{Format, Report};

/// Write a labelled model of any size, for benchmarks and tests
#[derive(clap::Args)]
#[command(after_help = "A net is written as PNML. A landscape is written as BPMN, and its policy beside it: \
    -o NAME.bpmn also writes NAME.toml, and -o FOLDER writes landscape.bpmn and landscape.toml there.\n\n\
    Example:\n  ifcert generate shared 50 -o shared-50.pnml")]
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
    /// Give every secret of a landscape its downgrader, so that the policy holds
    #[arg(long)]
    sealed: bool,
    #[command(flatten)]
    common: Common,
}

/// The largest keeps every family's file within what can be read again.
pub(super) fn size() -> clap::builder::RangedU64ValueParser<usize> {
    (1..=20_000).into()
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let Arguments { family, size, seed, shuffle, sealed, common } = arguments;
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
    match (family, sealed, shuffle) {
        (Family::Landscape, _, None) if size >= 2 => write_landscape(&Landscape::new(size, seed, sealed), &common),
        (Family::Landscape, ..) => Err(Error::usage("a landscape has at least 2 processes, and takes no --shuffle")),
        (_, true, _) => Err(Error::usage("only a landscape can be --sealed")),
        _ => emit_net("generate", &family.net(size, seed, shuffle)?, Target::Pnml, &common),
    }
}

fn write_landscape(landscape: &Landscape, common: &Common) -> Result<u8> {
    let (bpmn, policy) = landscape.files();
    if common.format == Format::Json {
        let mut report = Report::new("generate", "landscape", false, None);
        report.headline = format!("The landscape has {} processes.", landscape.processes);
        report.field("content", bpmn);
        report.field("policy", policy);
        return common.emit(&report);
    }
    let model = match common.output.as_deref().filter(|path| !common::is_standard_output(path)) {
        // One stream cannot hold two files.
        None => return common::write(None, |out| write!(out, "{bpmn}<!-- The policy:\n\n{policy}-->\n")).map(|()| 0),
        Some(folder) if folder.is_dir() || folder.extension().is_none() => {
            common::make_folder(folder)?;
            folder.join("landscape.bpmn")
        }
        Some(file) if file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) => {
            return Err(Error::in_file(file, "name the BPMN file; the policy is written beside it"));
        }
        Some(file) => file.to_owned(),
    };
    common::write(Some(&model.with_extension("toml")), |out| out.write_all(policy.as_bytes()))?;
    common::write(Some(&model), |out| out.write_all(bpmn.as_bytes())).map(|()| 0)
}
