//! `ifcert explain`: what a criterion means, its smallest example, and the usual repairs.

mod examples;

use super::common::{self, Common};
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::report::{Format, criteria, dot, wrapped};
use serde_json::{Value, json};
use std::io::{self, Write};

const WIDTH: usize = 96;

/// Say what a criterion means, show its smallest example, and name the usual repairs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ifcert explain StrongCausal")]
pub(super) struct Arguments {
    /// The criterion; without one, all nine are listed
    #[arg(value_enum, ignore_case = true)]
    criterion: Option<Criterion>,
    /// Write just the example, as a labelled PNML net that `check` reads
    #[arg(long, requires = "criterion", conflicts_with = "format")]
    example: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let output = arguments.common.output.as_deref();
    let example = |criterion: Criterion| examples::net(&criterion.to_string(), &examples::steps(criterion));
    match (arguments.criterion, arguments.common.format) {
        (Some(one), _) if arguments.example => {
            common::write(output, |out| crate::formats::pnml::write(&example(one), out))
        }
        (Some(one), Format::Dot) => common::write(output, |out| dot::net(&example(one), out)),
        (Some(one), Format::Text) => common::write(output, |out| explain(one, out)),
        (None, Format::Text) => common::write(output, list),
        (asked, Format::Json) => {
            let chosen = Criterion::ALL.into_iter().filter(|&criterion| asked.is_none_or(|one| one == criterion));
            let document = json!({"format": 1, "command": "explain", "criteria": chosen.map(entry).collect::<Value>()});
            common::write(output, |out| writeln!(out, "{document:#}"))
        }
        _ => Err(Error::usage("`explain` writes text or json, and one criterion's example also as dot")),
    }?;
    Ok(0)
}

fn list(out: &mut dyn Write) -> io::Result<()> {
    for criterion in Criterion::ALL {
        writeln!(out, "{:16}{}", criterion.to_string(), criteria::summary(criterion))?;
    }
    writeln!(out, "\n`ifcert explain CRITERION` says more about one.")
}

fn explain(criterion: Criterion, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{criterion}: {}.\n", criteria::summary(criterion))?;
    writeln!(out, "{}\n\nThe smallest example", wrapped(criteria::meaning(criterion), WIDTH).join("\n"))?;
    for step in examples::steps(criterion) {
        writeln!(out, "  {}", step.sentence())?;
    }
    writeln!(out, "  {}", examples::moral(criterion))?;
    writeln!(out, "  To try it: ifcert explain {criterion} --example -o example.pnml && ifcert check example.pnml")?;
    writeln!(out, "\nThe usual repairs")?;
    criteria::repairs(criterion)
        .iter()
        .try_for_each(|repair| writeln!(out, "  - {}", wrapped(repair, WIDTH).join("\n    ")))
}

fn entry(criterion: Criterion) -> Value {
    let steps: Vec<String> = examples::steps(criterion).iter().map(examples::Step::sentence).collect();
    json!({
        "criterion": criterion,
        "summary": criteria::summary(criterion),
        "meaning": criteria::meaning(criterion),
        "example": {"steps": steps, "leak": examples::moral(criterion)},
        "repairs": criteria::repairs(criterion),
    })
}
