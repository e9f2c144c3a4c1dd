//! The values of a contest's formula file as a report.

use crate::analysis::temporal::contest::{Property, Value, Values};
use crate::net::{Element, Net};
use crate::report::{Check, Finding, Report, Verdict, counted};
use serde_json::json;

const RULE: &str = "property";

pub(crate) fn report<'a>(net: &'a Net, properties: &[Property], Values { values, stop }: Values) -> Report<'a> {
    let count = |wanted: Option<Value>| values.iter().filter(|&&value| value == wanted).count();
    let (broken, open) = (count(Some(Value::Truth(false))), count(None));
    let mut report = Report::about("temporal", net, broken > 0, stop);
    report.inputs.extend(properties.iter().map(|property| property.origin.file.to_string()));
    report.inputs.dedup();
    report.headline = format!("{} of {} answered.", values.len() - open, counted(values.len(), "formula"));
    report.table.push(vec!["formula".to_owned(), "answer".to_owned()]);
    let mut formulas = Vec::new();
    for (property @ Property { id, origin, .. }, value) in properties.iter().zip(values) {
        let (verdict, bound) = match value {
            None => (Verdict::Unknown, None),
            Some(Value::Truth(holds)) => (Verdict::of(!holds, None), None),
            Some(Value::Bound(bound)) => (Verdict::Holds, Some(bound)),
        };
        if verdict == Verdict::Violated {
            report.findings.push(Finding {
                rule: RULE.to_owned(),
                message: format!("{id} does not hold."),
                elements: vec![Element::new(id, "", origin.clone())],
                check: Some(report.checks.len()),
                folded: true,
                ..Finding::default()
            });
        }
        report.checks.push(Check { rule: RULE.to_owned(), description: id.clone(), verdict });
        report.table.push(vec![id.clone(), bound.map_or(verdict.word().to_owned(), |bound| bound.to_string())]);
        formulas.push(match property.is_bound() {
            true => json!({"id": id, "bound": bound}),
            false => json!({"id": id, "verdict": verdict}),
        });
    }
    report.field("formulas", formulas);
    report
}
