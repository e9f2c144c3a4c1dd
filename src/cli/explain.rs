//! `ifcert explain`: what a criterion means, its smallest example, and the usual repairs.

use super::common::{self, Common};
use crate::error::{Error, Result};
use crate::policy::Rule;
use crate::report::explain::{self, example};
use crate::report::{Format, dot};
use clap::{ValueEnum, builder::PossibleValue};
use std::sync::LazyLock;

/// Say what a criterion means, show its smallest example, and name the usual repairs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert explain StrongCausal")]
pub(super) struct Arguments {
    /// The criterion; without one, all are listed
    #[arg(value_enum, ignore_case = true)]
    criterion: Option<Rule>,
    /// Write just the example, as a labelled PNML net that `check` reads
    #[arg(long, requires = "criterion", conflicts_with = "format")]
    example: bool,
    #[command(flatten)]
    common: Common,
}

impl ValueEnum for Rule {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Rule>> = LazyLock::new(|| Rule::all().collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Flow(criterion) => criterion.to_possible_value(),
            Self::SeparationOfDuty => Some("SeparationOfDuty".into()),
            Self::ChineseWall => Some("ChineseWall".into()),
        }
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let output = arguments.common.output.as_deref();
    match (arguments.criterion, arguments.common.format) {
        (Some(Rule::Flow(one)), _) if arguments.example => {
            common::write(output, |out| crate::formats::pnml::write(&example(one), out))
        }
        (Some(one), _) if arguments.example => {
            Err(Error::usage(format!("{one} needs a policy, so no net shows it alone")))
        }
        (Some(Rule::Flow(one)), Format::Dot) => common::write(output, |out| dot::net(&example(one), out)),
        (Some(one), Format::Text) => common::write(output, |out| explain::text(one, out)),
        (None, Format::Text) => common::write(output, explain::list),
        (asked, Format::Json) => common::write(output, |out| explain::json(asked, out)),
        _ => Err(Error::usage("`explain` writes text or json, and a flow criterion's example also as dot")),
    }?;
    Ok(0)
}
