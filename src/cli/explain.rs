//! `ifcert explain`: what a criterion means, its smallest example, and the usual repairs.

mod examples;
mod texts;

use super::common::{self, Common};
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::policy::Rule;
use crate::report::{Format, dot, wrapped};
use clap::{ValueEnum, builder::PossibleValue};
use serde_json::json;
use std::io::{self, Write};
use std::sync::LazyLock;
use texts::Explanation;

const WIDTH: usize = 96;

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
    let example = |criterion: Criterion| examples::net(&criterion.to_string(), &examples::steps(criterion));
    match (arguments.criterion, arguments.common.format) {
        (Some(Rule::Flow(one)), _) if arguments.example => {
            common::write(output, |out| crate::formats::pnml::write(&example(one), out))
        }
        (Some(one), _) if arguments.example => {
            Err(Error::usage(format!("{one} needs a policy, so no net shows it alone")))
        }
        (Some(Rule::Flow(one)), Format::Dot) => common::write(output, |out| dot::net(&example(one), out)),
        (Some(one), Format::Text) => common::write(output, |out| explain(&texts::of(one), out)),
        (None, Format::Text) => common::write(output, list),
        (asked, Format::Json) => {
            let chosen = Rule::all().filter(|&rule| asked.is_none_or(|one| one == rule)).map(texts::of);
            let document = json!({"format": 1, "command": "explain", "criteria": chosen.collect::<Vec<_>>()});
            common::write(output, |out| writeln!(out, "{document:#}"))
        }
        _ => Err(Error::usage("`explain` writes text or json, and a flow criterion's example also as dot")),
    }?;
    Ok(0)
}

fn list(out: &mut dyn Write) -> io::Result<()> {
    for Explanation { criterion, summary, .. } in Rule::all().map(texts::of) {
        writeln!(out, "{:18}{summary}", criterion.to_string())?;
    }
    writeln!(out, "\n`ifcert explain CRITERION` says more about one.")
}

fn explain(
    Explanation { criterion, summary, meaning, example, repairs }: &Explanation,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{criterion}: {summary}.\n")?;
    writeln!(out, "{}\n\nThe smallest example", wrapped(meaning, WIDTH).join("\n"))?;
    example.steps.iter().try_for_each(|step| writeln!(out, "  {step}"))?;
    writeln!(out, "  {}", example.leak)?;
    if let Rule::Flow(_) = criterion {
        writeln!(
            out,
            "  To try it: ifcert explain {criterion} --example -o example.pnml && ifcert check example.pnml"
        )?;
    }
    writeln!(out, "\nThe usual repairs")?;
    repairs.iter().try_for_each(|repair| writeln!(out, "  - {}", wrapped(repair, WIDTH).join("\n    ")))
}
