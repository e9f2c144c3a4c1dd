//! The runs as a table, as CSV and as JSON, and where the engines disagree.

pub(crate) mod plot;

use crate::analysis::compare::{Case, PHASES, Run, failures};
use crate::budget::Stop;
use crate::generate::Family;
use crate::names::word;
use crate::report::{self, Check, Finding, Report, Verdict};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

const RULE: &str = "engines-agree";

fn runs(cases: &[Case]) -> impl Iterator<Item = (&Case, &Run)> + Clone {
    cases.iter().flat_map(|case| case.runs.iter().map(move |run| (case, run)))
}

/// One run's figures, under the names that CSV and JSON share.
fn figures(case: &Case, run: &Run) -> Map<String, Value> {
    let measurement = &run.measurement;
    let found = measurement.violations.as_ref().map(std::collections::BTreeMap::len);
    let stop = measurement.stop.clone().map(Stop::Limit);
    let microseconds = |seconds: f64| json!((seconds * 1e6).round() / 1e6);
    let answer = [
        ("model", json!(case.model)),
        ("size", json!(case.size)),
        ("transitions", json!(measurement.transitions)),
        ("engine", json!(run.engine)),
        ("verdict", json!(Verdict::of(found.is_some_and(|found| found > 0), stop.as_ref()))),
        ("reason", json!(measurement.stop)),
        ("violations", json!(found)),
        ("states", json!(measurement.states)),
        ("nodes", json!(measurement.nodes)),
    ];
    let times = PHASES.iter().zip(measurement.phases).chain([(&"total", run.cpu_seconds)]);
    let times = times.map(|(phase, seconds)| (format!("{phase}_seconds"), microseconds(seconds)));
    let memory = ("peak_mib".to_owned(), json!((run.peak_mib * 10.0).round() / 10.0));
    answer.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(times).chain([memory]).collect()
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    }
}

pub(crate) fn csv(cases: &[Case], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for (number, (case, run)) in runs(cases).enumerate() {
        let figures = figures(case, run);
        if number == 0 {
            writer.write_record(figures.keys())?;
        }
        writer.write_record(figures.values().map(|value| report::cell(&plain(value))))?;
    }
    writer.flush()
}

fn table(cases: &[Case]) -> Vec<Vec<String>> {
    let header = ["model", "engine", "verdict", "violations", "states", "nodes"].into_iter().map(str::to_owned);
    let header =
        header.chain(PHASES.iter().chain(&["total"]).map(|phase| format!("{phase} ms"))).chain(["MiB".to_owned()]);
    let row = |(case, run): (&Case, &Run)| {
        let figures = figures(case, run);
        let answer = ["model", "engine", "verdict", "violations"].map(|name| plain(&figures[name]));
        let sizes = [run.measurement.states.as_deref().map(abridged).unwrap_or_default(), plain(&figures["nodes"])];
        let times = run.measurement.phases.into_iter().chain([run.cpu_seconds]).map(|s| format!("{:.1}", s * 1e3));
        answer.into_iter().chain(sizes).chain(times).chain([format!("{:.0}", run.peak_mib)]).collect()
    };
    std::iter::once(header.collect()).chain(runs(cases).map(row)).collect()
}

/// The first labelling's count; a long one with three digits and an exponent.
fn abridged(states: &str) -> String {
    match states.split(' ').next().unwrap_or_default() {
        count if count.len() > 12 => format!("{}.{}e{}", &count[..1], &count[1..3], count.len() - 1),
        count => count.to_owned(),
    }
}

pub(crate) fn report(cases: &[Case], family: Option<Family>) -> Report<'static> {
    let failures: Vec<_> = cases.iter().flat_map(failures).collect();
    let stopped: Vec<_> =
        runs(cases).filter_map(|(case, run)| Some((case, run, run.measurement.stop.as_ref()?))).collect();
    let stop = stopped.first().map(|(case, run, why)| {
        let (count, all, engine) = (stopped.len(), runs(cases).count(), word(run.engine));
        Stop::Limit(format!("{count} of {all} runs were cut short, first the {engine} one on {}: {why}", case.model))
    });
    let title = match (family, cases) {
        (Some(family), _) => family.name(),
        (None, [only]) => only.model.clone(),
        (None, _) => format!("{} models", cases.len()),
    };
    let mut report = Report::new("compare", &title, !failures.is_empty(), stop);
    let engines = cases.first().map_or(0, |case| case.runs.len());
    let finished = |case: &&Case| case.runs.iter().filter(|run| run.measurement.stop.is_none()).count() == engines;
    let agreement = if failures.is_empty() { "they agree" } else { "they do not agree" };
    let all = cases.iter().filter(finished).count();
    report.headline = format!("All engines finished {all} of {} models, and {agreement}.", cases.len());
    let description = "The engines give the same states, violations and grades".to_owned();
    report.checks.push(Check { rule: RULE.to_owned(), description, verdict: report.verdict });
    report.table = table(cases);
    report.field("runs", runs(cases).map(|(case, run)| figures(case, run)).collect::<Vec<_>>());
    report.field("disagreements", &failures);
    let finding = |message| Finding { rule: RULE.to_owned(), message, ..Finding::default() };
    report.findings = failures.into_iter().map(finding).collect();
    report
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::certify::Engine;
    use crate::analysis::compare::Measurement;
    use crate::criteria::Grade;

    fn answer(states: Option<&str>, violations: &[(&str, Grade)], stop: Option<&str>) -> Measurement {
        Measurement {
            states: states.map(str::to_owned),
            violations: Some(violations.iter().map(|&(name, grade)| (name.to_owned(), Some(grade))).collect()),
            stop: stop.map(str::to_owned),
            ..Measurement::default()
        }
    }

    fn verdict(symbolic: Measurement, explicit: Measurement, crashed: bool) -> Verdict {
        let run = |engine, measurement| Run { engine, measurement, cpu_seconds: 0.0, peak_mib: 0.0, crashed };
        let runs = vec![run(Engine::Symbolic, symbolic), run(Engine::Explicit, explicit)];
        report(&[Case { model: "m".to_owned(), size: None, runs }], None).verdict
    }

    #[test]
    fn any_disagreement_fails_and_a_limit_is_no_pass() {
        let leak = [("x", Grade::Possible)];
        let whole = || answer(Some("4"), &leak, None);
        let cases = [
            (whole(), Verdict::Holds),
            (answer(None, &leak, None), Verdict::Holds),
            (answer(None, &[], Some("time")), Verdict::Unknown),
            (answer(Some("5"), &leak, None), Verdict::Violated),
            (answer(Some("3"), &leak, None), Verdict::Violated),
            (answer(Some("4"), &[], None), Verdict::Violated),
            (answer(Some("4"), &[("x", Grade::Inevitable)], None), Verdict::Violated),
            (answer(None, &[("y", Grade::Possible)], Some("time")), Verdict::Violated),
            (Measurement { unbounded: true, ..answer(None, &leak, Some("grows")) }, Verdict::Violated),
        ];
        for (number, (other, expected)) in cases.into_iter().enumerate() {
            assert_eq!(verdict(whole(), other, false), expected, "case {number}");
        }
        assert_eq!(verdict(whole(), answer(None, &[], Some("signal")), true), Verdict::Violated);
    }
}
