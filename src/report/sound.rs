//! The result of `sound` as a report.

use crate::analysis::soundness::{Failure, Fault, Soundness};
use crate::net::{Element, Net, Note, NoteKind};
use crate::report::{Check, Finding, Report, Run, Verdict, steps_json};
use serde_json::{Map, Value, json};

const SAFENESS: &str = "safeness";
const OPTION_TO_COMPLETE: &str = "option_to_complete";
const PROPER_COMPLETION: &str = "proper_completion";
const NO_DEAD_ACTIVITIES: &str = "no_dead_activities";

/// What was assumed about data has no bearing on control.
const ON_DATA: [&str; 6] = ["assumed-reads", "assumed-guard", "empty-guard", "same-datum", "lane-data", "pool-border"];

pub(crate) fn report<'a>(net: &'a Net, result: &Soundness) -> Report<'a> {
    let [completes, proper, alive] = result.verdicts();
    let violated = result.verdicts().contains(&Some(false));
    let mut report = Report::about("sound", net, violated, result.stop.clone());
    report.notes.retain(|note| !ON_DATA.contains(&note.code));
    let properties = [
        (SAFENESS, "Safeness", "no place or flow ever holds two tokens", result.safeness.decided()),
        (OPTION_TO_COMPLETE, "Option to complete", "a final marking can always be reached", completes),
        (PROPER_COMPLETION, "Proper completion", "no end is reached twice, or with tokens left behind", proper),
        (NO_DEAD_ACTIVITIES, "No dead activities", "every activity can run", alive),
    ];
    for (rule, label, description, decided) in properties {
        let verdict = decided.map_or(Verdict::Unknown, |holds| Verdict::of(!holds, None));
        if rule == SAFENESS {
            report.facts.push((label, verdict.word().to_owned()));
        } else {
            report.checks.push(Check { rule: rule.to_owned(), description: description.to_owned(), verdict });
        }
    }
    report.facts.extend(result.states.as_ref().map(|states| ("States", states.to_string())));
    let failed: Vec<_> = properties[1..].iter().filter(|p| p.3 == Some(false)).map(|p| p.1.to_lowercase()).collect();
    report.headline = match report.verdict {
        Verdict::Holds if result.safeness.decided() == Some(false) => "The model is sound, but not safe.".to_owned(),
        Verdict::Holds => "The model is sound.".to_owned(),
        Verdict::Violated => format!("The model is not sound. It fails: {}.", failed.join("; ")),
        Verdict::Unknown => "Soundness was not decided.".to_owned(),
    };

    let mut failures = Vec::new();
    let answers = [
        (OPTION_TO_COMPLETE, &result.option_to_complete),
        (PROPER_COMPLETION, &result.proper_completion),
        (SAFENESS, &result.safeness),
    ];
    for (rule, failure) in answers.into_iter().filter_map(|(rule, answer)| Some((rule, answer.failure()?))) {
        let mut finding = finding(net, rule, failure);
        failures.push(json!({
            "property": rule,
            "kind": kind(failure.fault),
            "elements": finding.elements.iter().map(|element| &element.id).collect::<Vec<_>>(),
            "witness": {"initial": failure.initial, "run": steps_json(net, &failure.run)},
        }));
        finding.details.extend((rule == SAFENESS).then(|| "Safeness is no part of the verdict.".to_owned()));
        report.findings.push(finding);
    }
    let dead: Vec<&Element> =
        result.no_dead_activities.failure().into_iter().flatten().map(|&id| &net.activities[id].element).collect();
    report.findings.extend(dead.iter().map(|&element| Finding {
        rule: NO_DEAD_ACTIVITIES.to_owned(),
        message: format!("'{}' can never run.", element.described()),
        elements: vec![element.clone()],
        ..Finding::default()
    }));
    report.notes.extend(result.unread.iter().map(|&queue| &net.places[queue].element).map(|message| Note {
        kind: NoteKind::Note,
        code: "unread-message",
        text: format!("the message '{}' can be left unread at the end", message.described()),
        origin: message.origin.clone(),
    }));
    report.field("properties", properties.iter().map(|p| (p.0.to_owned(), json!(p.3))).collect::<Map<String, Value>>());
    report.field("states", result.states.as_ref().map(ToString::to_string));
    report.field("failures", failures);
    report.field("dead_activities", dead.iter().map(|element| &element.id).collect::<Vec<_>>());
    report
}

fn kind(fault: Fault) -> &'static str {
    match fault {
        Fault::Unsafe => "unsafe",
        Fault::Deadlock => "deadlock",
        Fault::Livelock => "livelock",
        Fault::EndsTwice => "ends-twice",
        Fault::Leftovers => "leftovers",
    }
}

/// Many flows are called "yes". The id tells such a one from the others.
fn named(element: &Element, net: &Net) -> String {
    let name = element.described();
    let mut others = net.places.iter().map(|place| &place.element).filter(|other| other.id != element.id);
    if others.any(|other| other.described() == name) {
        format!("'{name}' ({})", element.id)
    } else {
        format!("'{name}'")
    }
}

fn finding<'a>(net: &'a Net, rule: &str, failure: &Failure) -> Finding<'a> {
    let mut elements: Vec<Element> = failure.places.iter().map(|&place| net.places[place].element.clone()).collect();
    elements.dedup();
    let names: Vec<String> = elements.iter().map(|element| named(element, net)).collect();
    let at = if names.is_empty() { "no place".to_owned() } else { names.join(", ") };
    let message = match failure.fault {
        Fault::Unsafe => format!("Two tokens can lie on {at} at once."),
        Fault::Deadlock => format!("A run can get stuck before it is complete, with tokens waiting on {at}."),
        Fault::Livelock => format!("A run can never complete, once it has tokens on {at}."),
        Fault::EndsTwice => format!("One instance can end at {at} twice."),
        Fault::Leftovers => format!("The sink can be marked while tokens are left on {at}."),
    };
    let mut run = Run::new(net, "Run", &failure.run);
    run.key_steps.extend(failure.run.len().checked_sub(1));
    Finding { rule: rule.to_owned(), message, elements, runs: vec![run], ..Finding::default() }
}
