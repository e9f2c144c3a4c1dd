//! The outcomes of the traces as a report: a check for each trace, a finding for each mismatch.

mod coverage;

use crate::error::Origin;
use crate::eventb::coverage::Coverage;
use crate::eventb::model::Model;
use crate::eventb::outcome::{Evidence, Kind, Mismatch, Outcome, Shown, Snapshot};
use crate::eventb::project::Project;
use crate::names::word;
use crate::net::{Element, Note, NoteKind};
use crate::report::{Check, Finding, Report, Verdict, counted};
use serde_json::{Value, json};

/// Each trace's path and outcome.
type Outcomes = [(String, Outcome)];

/// What was asked, as far as the report speaks of it.
pub(crate) struct Settings {
    /// The model's path.
    pub(crate) model: String,
    pub(crate) skip_invariants: bool,
    /// The lines of a trace at which the state is shown.
    pub(crate) steps: Vec<u32>,
    /// Whether the text lists every goal of the coverage that is missing.
    pub(crate) missing: bool,
}

pub(crate) fn report(
    settings: &Settings,
    project: &Project,
    model: &Model,
    outcomes: &Outcomes,
    coverage: &Coverage,
) -> Report<'static> {
    let mut report = build(settings, project, model, outcomes);
    coverage::add(&mut report, project, model, coverage, settings);
    add_snapshots(&mut report, outcomes, &settings.steps);
    report
}

fn verdict(outcome: &Outcome) -> Verdict {
    Verdict::of(outcome.mismatch_count > 0, outcome.stop.as_ref())
}

fn build(settings: &Settings, project: &Project, model: &Model, outcomes: &Outcomes) -> Report<'static> {
    let total = |count: fn(&Outcome) -> u64| outcomes.iter().map(|(_, outcome)| count(outcome)).sum::<u64>();
    let (steps, mismatches) = (total(|o| o.steps), total(|o| o.mismatch_count));
    let stop = outcomes.iter().find_map(|(_, outcome)| outcome.stop.clone());
    let mut report = Report::new("replay", &settings.model, mismatches > 0, stop);
    let (judged, machine) = (counted(steps as usize, "step"), &model.name);
    report.headline = match report.verdict {
        Verdict::Holds => format!("The system decided as machine {machine} does, in {judged}."),
        Verdict::Violated => format!(
            "The system and machine {machine} disagree: {} in {judged}.",
            counted(mismatches as usize, "finding")
        ),
        Verdict::Unknown => format!("No disagreement with machine {machine} in {judged}, but not all was checked."),
    };
    let (applicable, inapplicable, erroneous) =
        (total(|o| o.applicable), total(|o| o.inapplicable), total(|o| o.erroneous));
    report
        .facts
        .push(("Steps", format!("{applicable} applicable, {inapplicable} inapplicable, {erroneous} erroneous")));
    for (position, (path, outcome)) in outcomes.iter().enumerate() {
        report.checks.push(Check { rule: path.clone(), description: description(outcome), verdict: verdict(outcome) });
        report.findings.extend(outcome.mismatches.iter().map(|mismatch| finding(mismatch, position)));
    }
    report.notes = notes(settings, project, model, outcomes);
    report.field("machine", machine);
    report.field("steps", steps);
    report.field("invariants_checked", !settings.skip_invariants);
    report.field("traces", outcomes.iter().map(|(path, outcome)| trace_json(path, outcome)).collect::<Value>());
    report.field("violations", outcomes.iter().flat_map(|(_, o)| &o.mismatches).map(mismatch_json).collect::<Value>());
    report
}

fn description(outcome: &Outcome) -> String {
    let steps = counted(outcome.steps as usize, "step");
    outcome.stop.as_ref().map_or_else(|| steps.clone(), |stop| format!("{steps}; {stop}"))
}

fn notes(settings: &Settings, project: &Project, model: &Model, outcomes: &Outcomes) -> Vec<Note> {
    let mut notes = project.notes.clone();
    let mut add = |kind, code, text: String, origin| {
        let note = Note { kind, code, text, origin };
        notes.extend((!notes.contains(&note)).then_some(note));
    };
    if settings.skip_invariants {
        add(NoteKind::Assumption, "skipped", "the invariants were not checked".into(), Origin::default());
    }
    for (event, claim) in model.skipped() {
        let event = event.map(|event| format!("{}/", event.name)).unwrap_or_default();
        add(NoteKind::Assumption, "skipped", format!("{event}{} was taken as true", claim.label), claim.origin.clone());
    }
    for (path, outcome) in outcomes {
        outcome.notes.iter().for_each(|note| add(note.kind, note.code, note.text.clone(), note.origin.clone()));
        let at = |line| Origin { file: path.as_str().into(), line };
        if let Some(line) = outcome.ended_at {
            let text = "the replay ended here, since the model's state is no longer the system's";
            add(NoteKind::Note, "ended-early", text.into(), at(line));
        }
        if outcome.mismatch_count > outcome.mismatches.len() as u64 {
            let text = format!(
                "{path} has {} findings; the first {} are shown",
                outcome.mismatch_count,
                outcome.mismatches.len()
            );
            add(NoteKind::Note, "more-findings", text, at(0));
        }
    }
    notes
}

fn equations(values: &Shown) -> String {
    values.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

fn finding(mismatch: &Mismatch, trace: usize) -> Finding<'static> {
    let event = mismatch.event.as_deref().unwrap_or_default();
    let labels = mismatch.formulas.iter().map(|formula| formula.label.as_str()).collect::<Vec<_>>().join(", ");
    let are = if mismatch.formulas.len() == 1 { "is" } else { "are" };
    let sentence = match mismatch.kind {
        Kind::WrongGrant => format!("the system allowed {event}, but {labels} {are} false"),
        Kind::WrongDenial => format!("the system denied {event}, but all its guards are true"),
        Kind::MissingParameter => format!("{event} is erroneous: the trace lacks {}", mismatch.missing.join(", ")),
        Kind::WrongState => format!("after {event}, the trace shows a state that the model does not reach"),
        Kind::FalseAxiom => format!("{labels} {are} false of the constants"),
        Kind::FalseInvariant if event.is_empty() => format!("{labels} {are} false in the first state"),
        Kind::FalseInvariant => format!("{labels} {are} false after {event}"),
        Kind::FalseTheorem => format!("the guards of {event} are true, but {labels} {are} false"),
    };
    let mut details =
        Vec::from_iter((!mismatch.parameters.is_empty()).then(|| format!("with {}", equations(&mismatch.parameters))));
    for Evidence { label, formula, origin, values, counterexample } in &mismatch.formulas {
        details.push(format!("@{label} {formula}  ({origin})"));
        let new = values.iter().filter(|value| !mismatch.parameters.contains(value));
        details.extend(new.map(|(name, value)| format!("    {name} = {value}")));
        details.extend((!counterexample.is_empty()).then(|| format!("    fails for {}", equations(counterexample))));
    }
    let place = if mismatch.at.line == 0 { mismatch.at.to_string() } else { format!("Line {}", mismatch.at.line) };
    Finding {
        rule: word(mismatch.kind),
        message: format!("{place}: {sentence}."),
        details,
        elements: vec![Element::new(mismatch.event.as_deref().unwrap_or("start"), "", mismatch.at.clone())],
        check: Some(trace),
        ..Finding::default()
    }
}

fn object(values: &Shown) -> Value {
    Value::Object(values.iter().map(|(name, value)| (name.clone(), json!(value))).collect())
}

fn trace_json(path: &str, outcome: &Outcome) -> Value {
    json!({
        "path": path,
        "verdict": verdict(outcome),
        "reason": outcome.stop.as_ref().map(ToString::to_string),
        "steps": outcome.steps,
        "applicable": outcome.applicable,
        "inapplicable": outcome.inapplicable,
        "erroneous": outcome.erroneous,
        "violations": outcome.mismatch_count,
        "ended_at": outcome.ended_at,
    })
}

fn mismatch_json(mismatch: &Mismatch) -> Value {
    let formula = |evidence: &Evidence| {
        json!({
            "label": evidence.label,
            "formula": evidence.formula,
            "file": &*evidence.origin.file,
            "line": evidence.origin.line,
            "values": object(&evidence.values),
            "counterexample": object(&evidence.counterexample),
        })
    };
    json!({
        "kind": mismatch.kind,
        "trace": &*mismatch.at.file,
        "line": mismatch.at.line,
        "event": mismatch.event,
        "params": object(&mismatch.parameters),
        "missing": mismatch.missing,
        "formulas": mismatch.formulas.iter().map(formula).collect::<Value>(),
    })
}

/// What `--step` asked for at `lines`.
fn add_snapshots(report: &mut Report, outcomes: &Outcomes, lines: &[u32]) {
    let snapshots: Vec<(&String, &Snapshot)> = outcomes
        .iter()
        .flat_map(|(path, outcome)| outcome.snapshots.iter().map(move |snapshot| (path, snapshot)))
        .collect();
    for line in lines.iter().filter(|&&line| !snapshots.iter().any(|(_, snapshot)| snapshot.line == line)) {
        let text = format!("--step {line}: no operation was replayed at that line");
        report.notes.push(Note { kind: NoteKind::Warning, code: "no-such-step", text, origin: Origin::default() });
    }
    for (path, Snapshot { line, event, parameters, guards, before, after }) in &snapshots {
        let facts = &mut report.facts;
        facts.push(("Step", format!("{path}:{line}  {}", event.as_deref().unwrap_or("the first state"))));
        facts.extend(parameters.iter().map(|(name, value)| ("  parameter", format!("{name} = {value}"))));
        facts.extend(before.iter().map(|(name, value)| ("  before", format!("{name} = {value}"))));
        facts.extend(
            guards.iter().map(|(label, text, truth)| ("  guard", format!("{:9} @{label} {text}", word(truth)))),
        );
        let changed: Vec<_> = after.iter().filter(|value| !before.contains(value)).collect();
        facts.extend(changed.iter().map(|(name, value)| ("  after", format!("{name} = {value}"))));
        facts.extend(changed.is_empty().then(|| ("  after", "nothing changed".to_owned())));
    }
    let snapshot_json = |(path, snapshot): &(&String, &Snapshot)| {
        let guards: serde_json::Map<_, _> =
            snapshot.guards.iter().map(|(label, _, truth)| (label.clone(), json!(truth))).collect();
        json!({
            "trace": path,
            "line": snapshot.line,
            "event": snapshot.event,
            "params": object(&snapshot.parameters),
            "guards": guards,
            "before": object(&snapshot.before),
            "after": object(&snapshot.after),
        })
    };
    report.field("snapshots", snapshots.iter().map(snapshot_json).collect::<Value>());
}
