//! The results of `diagnose` as a report.

use super::showing::{empty_pass, last_seen, listed, report_on, run_json, sentence, shown};
use crate::analysis::opacity::asking::Task;
use crate::analysis::opacity::diagnosis::{Cause, Confusion};
use crate::analysis::opacity::keeper::{Answer, Diagnosis, Requirement};
use crate::report::{Check, Finding, Report, Verdict, counted};
use serde_json::{Value, json};

impl Requirement {
    fn rule(self) -> &'static str {
        match self {
            Self::Diagnosable => "diagnosable",
            Self::Predictable => "predictable",
        }
    }
}

impl Answer {
    fn summary(&self) -> String {
        if self.outcome.vacuous {
            return "impossible".to_owned();
        }
        let diagnosable = match (self.delay(), self.against(Requirement::Diagnosable)) {
            (Some(0), _) => "diagnosable at once".to_owned(),
            (Some(delay), _) => format!("diagnosable within {}", counted(delay, "event")),
            (None, Some(_)) => "not diagnosable".to_owned(),
            (None, None) => return "undecided".to_owned(),
        };
        match self.against(Requirement::Predictable) {
            Some(None) => format!("{diagnosable}, and predictable"),
            Some(Some(_)) => format!("{diagnosable}, and not predictable"),
            None => format!("{diagnosable}; predictability is undecided"),
        }
    }
}

/// The verdict stands for what is in `require`.
pub(crate) fn report<'a>(diagnosis: &'a Diagnosis, require: &[Requirement]) -> Report<'a> {
    let (tasks, answers) = (&diagnosis.tasks[..], &diagnosis.answers[..]);
    let what = if diagnosis.of_leaks { "leak" } else { "fault" };
    let required: Vec<_> =
        [Requirement::Diagnosable, Requirement::Predictable].into_iter().filter(|r| require.contains(r)).collect();
    let asked = || answers.iter().flat_map(|answer| required.iter().map(move |&r| (answer, answer.against(r))));
    let violated = asked().any(|(_, against)| against.flatten().is_some());
    let stop = asked().find_map(|(answer, against)| answer.outcome.stop.clone().filter(|_| against.is_none()));
    let mut report = report_on("diagnose", tasks, violated, stop);
    for (task, answer) in tasks.iter().zip(answers) {
        for &requirement in &required {
            let against = answer.against(requirement);
            if let Some(confusion) = against.flatten() {
                let (rule, check) = (requirement.rule().to_owned(), Some(report.checks.len()));
                report.findings.push(Finding { rule, check, ..finding(task, answer, confusion, what) });
            }
            let stop = answer.outcome.stop.as_ref().filter(|_| against.is_none());
            let verdict = Verdict::of(against.flatten().is_some(), stop);
            report.checks.push(Check { rule: requirement.rule().into(), description: answer.claim.clone(), verdict });
        }
        if answer.outcome.vacuous {
            report.notes.push(empty_pass(task, &answer.claim));
        }
    }
    report.headline = match answers {
        [answer] => format!("The {what} is {}.", answer.summary()),
        _ => {
            let named = |(task, answer): (&Task, &Answer)| {
                format!("The {what} '{}' is {}.", task.stated.name.as_ref().unwrap_or(&answer.claim), answer.summary())
            };
            tasks.iter().zip(answers).map(named).collect::<Vec<_>>().join(" ")
        }
    };
    if let [answer] = answers {
        report.facts.push(("Watched for", answer.claim.clone()));
        report.facts.push(("Administrator sees", listed(&answer.administrator.events)));
    }
    report.notes.extend(diagnosis.notes.iter().cloned());
    report.field("required", &required);
    report.field("ignored", &diagnosis.ignored);
    report.field("properties", tasks.iter().zip(answers).map(property_json).collect::<Vec<_>>());
    report
}

fn finding<'a>(task: &'a Task, answer: &Answer, confusion: &Confusion, what: &str) -> Finding<'a> {
    let (net, view, claim) = (&task.net, &answer.administrator, &answer.claim);
    let who = &view.who;
    let message = match confusion.cause {
        Cause::Cycle => format!("{who} may never learn that {claim}: a run without the {what} looks the same for ever"),
        Cause::Deadlock => format!("{who} may never learn that {claim}: the run stops while another looks the same"),
        Cause::SilentLoop => format!("{who} may never learn that {claim}: the run can go on unseen for ever"),
        Cause::Avoidable => format!("{who} gets no warning before {claim}: a run that looks the same can avoid it"),
        Cause::FromTheStart => format!("{who} can get no warning: from the start, {claim}"),
    };
    let details = match confusion.cause {
        Cause::Deadlock => vec!["--ignore deadlocks leaves such runs out.".to_owned()],
        Cause::SilentLoop => vec!["--ignore silent-loops leaves such runs out.".to_owned()],
        _ => Vec::new(),
    };
    let mut runs = vec![shown(net, view, &format!("With the {what}"), &confusion.faulty)];
    runs.extend(confusion.innocent.iter().map(|run| shown(net, view, "Without it", run)));
    Finding {
        message: sentence(&message),
        heading: task.stated.name.clone(),
        details,
        elements: last_seen(net, view, &confusion.faulty),
        runs,
        ..Finding::default()
    }
}

fn property_json((task, answer): (&Task, &Answer)) -> Value {
    let run = |run| run_json(&task.net, &answer.administrator, run);
    let holds = |requirement| answer.against(requirement).map(|against| against.is_none());
    let witness = |requirement| {
        let Confusion { cause, faulty, innocent } = answer.against(requirement)??;
        Some(json!({"cause": cause, "faulty": run(faulty), "innocent": innocent.as_ref().map(run)}))
    };
    json!({
        "name": task.stated.name,
        "watches": answer.claim,
        "observes": answer.administrator.events,
        "happens": answer.outcome.diagnosable.as_ref().map(|_| !answer.outcome.vacuous),
        "diagnosable": holds(Requirement::Diagnosable),
        "delay": answer.delay(),
        "predictable": holds(Requirement::Predictable),
        "undiagnosed": witness(Requirement::Diagnosable),
        "unpredicted": witness(Requirement::Predictable),
    })
}
