//! The results of `opacity` as a report.

pub(crate) mod diagnose;
pub(crate) mod drawing;
pub(crate) mod monitor;
mod showing;

use crate::analysis::opacity::asking::{Opacity, Task};
use crate::analysis::opacity::search::{Disclosure, Outcome, Question};
use crate::names::word;
use crate::policy::secrets::{Notion, Strength};
use crate::report::{Check, Finding, Report, Verdict, counted};
use serde_json::{Value, json};
use showing::{empty_pass, last_seen, listed, report_on, run_json, sentence, shown};

const RULE: &str = "opacity";

pub(crate) fn report(opacity: &Opacity) -> Report<'_> {
    let (tasks, answers) = (&opacity.tasks[..], &opacity.answers[..]);
    let disclosed = answers.iter().filter(|(_, outcome)| outcome.disclosure.is_some()).count();
    let stop = answers.iter().find_map(|(_, outcome)| outcome.stop.clone());
    let mut report = report_on("opacity", tasks, disclosed > 0, stop);
    let mut secrets = Vec::new();
    for (position, (task, (question, outcome))) in tasks.iter().zip(answers).enumerate() {
        let verdict = Verdict::of(outcome.disclosure.is_some(), outcome.stop.as_ref());
        let promise = format!("{} is never sure that {}", task.attacker.who, task.secret.claim);
        report.checks.push(Check {
            rule: RULE.into(),
            description: format!("{promise} ({})", notion(question)),
            verdict,
        });
        if let Some(disclosure) = &outcome.disclosure {
            report.findings.push(Finding { check: Some(position), ..finding(task, question, disclosure) });
        } else if outcome.vacuous && verdict == Verdict::Holds {
            let when = if question.notion == Notion::InitialState { " at the start" } else { "" };
            report.notes.push(empty_pass(task, &format!("{}{when}", task.secret.claim)));
        }
        secrets.push(secret_json(task, question, outcome, verdict));
    }
    report.headline = match (tasks, report.verdict) {
        (_, Verdict::Unknown) => "Opacity was not decided.".into(),
        ([task], Verdict::Holds) => format!("Opaque: {} is never sure of the secret.", task.attacker.who),
        ([task], Verdict::Violated) => format!("Not opaque: {} can learn the secret.", task.attacker.who),
        (_, Verdict::Holds) => format!("All {} secrets are opaque.", tasks.len()),
        (_, Verdict::Violated) => format!("{disclosed} of {} secrets can be learnt.", tasks.len()),
    };
    if let ([task], [(question, _)]) = (tasks, answers) {
        report.facts.push(("Secret", task.secret.claim.clone()));
        report.facts.push(("Notion", notion(question)));
        report.facts.push(("Observer sees", listed(&task.attacker.events)));
    }
    report.facts.push(("Estimates", answers.iter().map(|(_, outcome)| outcome.estimates).sum::<usize>().to_string()));
    report.field("secrets", secrets);
    report
}

fn notion(question: &Question) -> String {
    match question.notion {
        Notion::KStep => format!("{} {}-step", word(question.strength), question.k),
        Notion::InfiniteStep => format!("{} infinite-step", word(question.strength)),
        other => word(other),
    }
}

fn finding<'a>(task: &'a Task, question: &Question, disclosure: &Disclosure) -> Finding<'a> {
    let Task { net, attacker, secret, .. } = task;
    let (claim, ago) = (&secret.claim, counted(disclosure.ago, "event"));
    let knowledge = match (question.notion, question.strength) {
        _ if disclosure.negated => format!("it is false that {claim}"),
        (Notion::Inevitable, _) => format!("now, or inevitably later, {claim}"),
        (Notion::InitialState, _) => format!("this held at the start: {claim}"),
        _ if disclosure.ago == 0 => claim.clone(),
        (_, Strength::Weak | Strength::SeparateOne) => format!("this held {ago} ago: {claim}"),
        (_, Strength::Strong | Strength::JointTwo) => format!("this held at some time in the last {ago}: {claim}"),
    };
    let observation = attacker.observation(&disclosure.run.steps);
    let message = match observation[..] {
        [] => format!("{} is sure from the start that {knowledge}", attacker.who),
        _ => format!("{} sees {}, and is then sure that {knowledge}", attacker.who, listed(&observation)),
    };
    Finding {
        rule: RULE.into(),
        message: sentence(&message),
        heading: task.stated.name.clone(),
        elements: last_seen(net, attacker, &disclosure.run),
        runs: vec![shown(net, attacker, "A run behind it", &disclosure.run)],
        ..Finding::default()
    }
}

fn secret_json(task: &Task, question: &Question, outcome: &Outcome, verdict: Verdict) -> Value {
    let witness = outcome.disclosure.as_ref().map(|disclosure| {
        let mut witness = run_json(&task.net, &task.attacker, &disclosure.run);
        witness["events_ago"] = disclosure.ago.into();
        witness["negated"] = disclosure.negated.into();
        witness
    });
    json!({
        "name": task.stated.name,
        "secret": task.secret.claim,
        "observes": task.attacker.events,
        "notion": question.notion,
        "k": (question.notion == Notion::KStep).then_some(question.k),
        "strength": matches!(question.notion, Notion::KStep | Notion::InfiniteStep).then_some(question.strength),
        "verdict": verdict,
        "estimates": outcome.estimates,
        "witness": witness,
    })
}
