//! The result of any command that met a limit before its files were read.

use super::Report;
use crate::budget::Stop;
use serde_json::json;

/// It has the JSON fields that scripts expect of `command`, with nothing in them.
pub(crate) fn report(command: &'static str, files: Vec<String>, stop: Stop) -> Report<'static> {
    let mut report = Report::new(command, files.first().map_or("", String::as_str), false, Some(stop));
    report.headline = "The files were not read to their end, so nothing is decided.".into();
    report.inputs = files;
    let (lists, nulls): (&[_], &[_]) = match command {
        "check" => (&["violations"], &["states"]),
        "states" => (&[], &["states", "max_tokens_in_place"]),
        "dataflow" => (&["findings"], &[]),
        "temporal" => (&["formulas"], &[]),
        "replay" => (&["violations", "traces"], &["coverage"]),
        "advise" => (&["proposals"], &[]),
        "flows" => (&["flows"], &[]),
        _ => (&[], &[]),
    };
    lists.iter().for_each(|name| report.field(name, json!([])));
    nulls.iter().for_each(|name| report.field(name, json!(null)));
    match command {
        "check" => report.field("complete", false),
        "sound" => report.field(
            "properties",
            json!({"safeness": null, "option_to_complete": null, "proper_completion": null, "no_dead_activities": null}),
        ),
        _ => {}
    }
    report
}
