//! How the three commands show runs and observations, to people and in JSON.

use crate::analysis::opacity::asking::Task;
use crate::analysis::opacity::{Run, View};
use crate::budget::Stop;
use crate::net::{Element, Net, Note, NoteKind};
use crate::report::{self, Report, counted, steps_json};
use serde_json::{Value, json};

/// A report with the notes of all `tasks`, each once.
pub(super) fn report_on<'a>(
    command: &'static str,
    tasks: &'a [Task],
    violated: bool,
    stop: Option<Stop>,
) -> Report<'a> {
    let mut report = Report::about(command, &tasks[0].net, violated, stop);
    report.inputs = tasks.iter().flat_map(|task| task.inputs.clone()).collect();
    for task in &tasks[1..] {
        // Each task's list starts with the model's own notes.
        let shared = task.net.notes.iter().zip(&report.notes).take_while(|(a, b)| a == b).count();
        let new: Vec<_> =
            task.net.notes[shared..].iter().filter(|note| !report.notes.contains(note)).cloned().collect();
        report.notes.extend(new);
    }
    report
}

pub(super) fn empty_pass(task: &Task, claim: &str) -> Note {
    let text = format!("the pass is empty: it is never true that {claim}");
    Note { kind: NoteKind::Warning, code: "empty-pass", text, origin: task.stated.origin.clone() }
}

/// The steps that `view` sees are the key ones.
pub(super) fn shown<'a>(net: &'a Net, view: &View, title: &str, run: &Run) -> report::Run<'a> {
    let title = match net.initial.len() {
        1 => title.to_owned(),
        _ => format!("{title}, from {}", start(net, run).join(" and ")),
    };
    let key_steps = (0..run.steps.len()).filter(|&position| view.sees(run.steps[position])).collect();
    report::Run { key_steps, loop_start: run.loop_start, ..report::Run::new(net, &title, &run.steps) }
}

pub(super) fn run_json(net: &Net, view: &View, run: &Run) -> Value {
    json!({
        "observation": view.observation(&run.steps),
        "initial": (net.initial.len() > 1).then(|| start(net, run)),
        "run": steps_json(net, &run.steps),
        "loop_start": run.loop_start,
    })
}

fn start<'a>(net: &'a Net, run: &Run) -> Vec<&'a str> {
    net.initial[run.initial].iter().map(|&(cell, _)| net.place_of(cell).element.id.as_str()).collect()
}

/// The activity of the last step that `view` sees.
pub(super) fn last_seen(net: &Net, view: &View, run: &Run) -> Vec<Element> {
    let seen = run.steps.iter().rfind(|&&mode| view.sees(mode));
    seen.map(|&mode| net.activities[net.activity_of(mode)].element.clone()).into_iter().collect()
}

/// A list for a sentence, with its middle left out if it is long.
pub(super) fn listed(events: &[impl AsRef<str>]) -> String {
    const ENDS: usize = 8;
    let events: Vec<&str> = events.iter().map(AsRef::as_ref).collect();
    match events.len() {
        0 => "nothing".to_owned(),
        length if length <= 2 * ENDS + 1 => events.join(", "),
        length => {
            let (first, last) = (events[..ENDS].join(", "), events[length - ENDS..].join(", "));
            format!("{first}, ({}), {last}", counted(length - 2 * ENDS, "more event"))
        }
    }
}

pub(super) fn sentence(text: &str) -> String {
    match text.strip_prefix("the ") {
        Some(rest) => format!("The {rest}."),
        None => format!("{text}."),
    }
}
