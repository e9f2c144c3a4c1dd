//! What a criterion means, its smallest example, and the usual repairs.

mod examples;
mod texts;

use super::wrapped;
use crate::criteria::Criterion;
use crate::net::Net;
use crate::policy::Rule;
use serde_json::json;
use std::io::{self, Write};
use texts::Explanation;

const WIDTH: usize = 96;

/// The smallest net that violates `criterion`.
pub(crate) fn example(criterion: Criterion) -> Net {
    examples::net(&criterion.to_string(), &examples::steps(criterion))
}

/// The meaning and the usual repairs of the rule with this code, if it is one of `check`'s.
pub(super) fn of_rule(code: &str) -> Option<(&'static str, Vec<&'static str>)> {
    Rule::all().find(|rule| rule.to_string() == code).map(texts::of).map(|texts| (texts.meaning, texts.repairs))
}

/// One rule, or all.
pub(crate) fn json(asked: Option<Rule>, out: &mut dyn Write) -> io::Result<()> {
    let chosen = Rule::all().filter(|&rule| asked.is_none_or(|one| one == rule)).map(texts::of);
    writeln!(out, "{:#}", json!({"format": 1, "command": "explain", "criteria": chosen.collect::<Vec<_>>()}))
}

pub(crate) fn list(out: &mut dyn Write) -> io::Result<()> {
    for Explanation { criterion, summary, .. } in Rule::all().map(texts::of) {
        writeln!(out, "{:18}{summary}", criterion.to_string())?;
    }
    writeln!(out, "\n`ifcert explain CRITERION` says more about one.")
}

pub(crate) fn text(rule: Rule, out: &mut dyn Write) -> io::Result<()> {
    let Explanation { criterion, summary, meaning, example, repairs } = &texts::of(rule);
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
