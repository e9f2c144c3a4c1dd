//! The reports of `monitor`: on a monitor that was made, and on a log that was watched.

use super::showing::listed;
use crate::analysis::opacity::monitor::{Heading, Monitor};
use crate::analysis::opacity::observer::Knowledge;
use crate::analysis::opacity::watch::{Answer, Incident, Summary};
use crate::budget::Stop;
use crate::error::Origin;
use crate::net::{Element, Note, NoteKind};
use crate::report::{Check, Finding, Report, Verdict, counted};
use std::collections::BTreeMap;

const RULE: &str = "no-alarm";

pub(crate) fn made<'a>(mut report: Report<'a>, monitor: &Monitor) -> Report<'a> {
    let mut verdicts = BTreeMap::<Knowledge, u64>::new();
    monitor.verdicts().iter().for_each(|&verdict| *verdicts.entry(verdict).or_default() += 1);
    report.headline = format!("The monitor has {}.", counted(monitor.verdicts().len(), "state"));
    describe(&mut report, &monitor.heading);
    report.facts.push(("States by verdict", tally(verdicts.iter().map(|(verdict, &count)| (verdict.word(), count)))));
    report.field("states", monitor.verdicts().len().to_string());
    report.field("verdicts", verdicts);
    report
}

pub(crate) fn watched<'a>(mut report: Report<'a>, heading: &Heading, log: &str, summary: Summary) -> Report<'a> {
    let cases: u64 = summary.endings.values().sum();
    let strayed = summary.endings.get(&Answer::NotAllowed).copied().unwrap_or(0);
    let (in_cases, strays) = (counted(cases as usize, "case"), counted(strayed as usize, "case"));
    // Nothing is known of a case that has left the model, so that is no pass.
    report.stop = summary.stop.or((strayed > 0).then(|| Stop::Limit(format!("{strays} left the model"))));
    let lack = if summary.events == 0 { "the log holds no event" } else { "the monitor sees no event of the log" };
    report.stop = report.stop.or((summary.events == summary.passed_over).then(|| Stop::Limit(lack.into())));
    report.verdict = Verdict::of(summary.alarmed > 0, report.stop.as_ref());
    let events = counted(summary.events as usize, "event");
    let unseen =
        if summary.passed_over > 0 { format!(" ({} passed over)", summary.passed_over) } else { String::new() };
    report.headline = format!("{events}{unseen} in {in_cases}: {} with an alarm.", summary.alarmed);
    let description = format!("no case shows that {}, or that this is inevitable", heading.watches);
    report.checks.push(Check { rule: RULE.into(), description, verdict: report.verdict });
    let at = |line| Origin { file: log.into(), line };
    let case = |incident: &Incident| match incident.case.as_str() {
        "" => String::new(),
        case => format!(" in case '{case}'"),
    };
    for alarm in &summary.alarms {
        report.findings.push(Finding {
            rule: RULE.into(),
            message: format!("After '{}'{}, the verdict is {}.", alarm.event, case(alarm), alarm.verdict),
            elements: vec![Element::new(&alarm.event, "", at(alarm.line))],
            ..Finding::default()
        });
    }
    for deviation in &summary.deviations {
        let cause = deviation.unknown.as_ref().map(|unknown| format!(": {unknown}")).unwrap_or_default();
        let text = format!("the model does not allow '{}'{}{cause}", deviation.event, case(deviation));
        report.notes.push(Note { kind: NoteKind::Warning, code: "not-allowed", text, origin: at(deviation.line) });
    }
    describe(&mut report, heading);
    let endings = || summary.endings.iter().map(|(answer, &count)| (answer.word(), count));
    report.facts.push(("Cases by last verdict", tally(endings())));
    report.field("events", summary.events);
    report.field("passed_over", summary.passed_over);
    report.field("cases", cases);
    report.field("last_verdicts", endings().collect::<BTreeMap<_, _>>());
    report.field("alarmed_cases", summary.alarmed);
    report.field("alarms", &summary.alarms);
    report.field("deviations", &summary.deviations);
    report
}

fn describe(report: &mut Report, heading: &Heading) {
    report.facts.push(("Watched for", heading.watches.clone()));
    report.facts.push(("Monitor sees", listed(&heading.events)));
    report.field("watches", &heading.watches);
    report.field("observes", &heading.events);
}

fn tally<'a>(counts: impl Iterator<Item = (&'a str, u64)>) -> String {
    listed(&counts.map(|(verdict, count)| format!("{verdict} {count}")).collect::<Vec<_>>())
}
