//! `ifcert diagnose`: whether an administrator always notices a leak or a fault, or sees it coming.

mod report;

use super::common::Common;
use super::opacity::asking::{Asking, Task};
use super::opacity::keeper::Keeper;
use crate::analysis::opacity::View;
use crate::analysis::opacity::diagnosis::{self, Outcome, Silence};
use crate::budget::Budget;
use crate::error::Result;
use crate::formats::{automata, source::Source};
use crate::names::Pattern;
use crate::net::{Note, NoteKind};
use crate::policy::secrets::{Form, Stated};
use std::path::{Path, PathBuf};

/// Decide whether an administrator always notices a leak or a fault, and whether in advance
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ifcert diagnose models/opacity/dubreil.fsm --policy models/opacity/dubreil.toml\n  \
    ifcert diagnose models/opacity/dubreil.fsm --fault a_phi")]
pub(super) struct Arguments {
    /// What the verdict stands for; both answers are always given
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, default_value = "diagnosable")]
    require: Vec<Requirement>,
    /// Do not count these runs as ways for a leak or a fault to stay unnoticed, as the paper does not
    #[arg(long, value_enum, value_name = "RUNS", value_delimiter = ',', ignore_case = true)]
    ignore: Vec<Silence>,
    /// Watch for each failure type of this libFAUDES map, not for a leak
    #[arg(long, value_name = "FILE")]
    fault_types: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    keeper: Keeper,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Requirement {
    /// It is always noticed, within some number of events
    Diagnosable,
    /// It is always known to be inevitable before it happens
    Predictable,
}

/// What was found about one leak or fault.
struct Answer {
    /// The clause that is true once it has happened.
    claim: String,
    administrator: View,
    outcome: Outcome,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let Arguments { asking, keeper, .. } = &arguments;
    let mut notes = Vec::new();
    let types = arguments.fault_types.as_deref().map(|path| fault_types(path, &mut notes)).transpose()?;
    let faults = keeper.faults(asking, types.unwrap_or_default())?;
    let of_leaks = faults.is_empty();
    let mut tasks = asking.tasks(|secrets| if of_leaks { secrets } else { faults })?;
    if of_leaks {
        tasks.iter_mut().for_each(Task::note_blind_spots);
    }
    let answers = tasks.iter().map(|task| answer(task, of_leaks, &arguments, &budget)).collect::<Result<Vec<_>>>()?;
    let mut report = report::of(&tasks, &answers, &arguments, if of_leaks { "leak" } else { "fault" });
    report.notes.extend(notes);
    report.inputs.extend(arguments.fault_types.iter().map(|path| path.display().to_string()));
    arguments.common.emit(&report)
}

fn answer(task: &Task, of_leak: bool, arguments: &Arguments, budget: &Budget) -> Result<Answer> {
    let administrator = arguments.keeper.view(&arguments.asking, task)?;
    let (claim, outcome) = match if of_leak { task.leak(budget)? } else { Ok(task.secret.clone()) } {
        Ok(property) => {
            let outcome = diagnosis::check(&task.net, &property, &administrator, &arguments.ignore, budget);
            (property.claim, outcome)
        }
        Err(stop) => (task.leak_claim(), Outcome { stop: Some(stop), ..Outcome::default() }),
    };
    Ok(Answer { claim, administrator, outcome })
}

fn fault_types(path: &Path, notes: &mut Vec<Note>) -> Result<Vec<Stated>> {
    let source = Source::read(path)?;
    let types = automata::failure_types(&source)?;
    if types.iter().any(|kind| kind.has_indicators) {
        let text = "indicator events are not used: every failure must be noticed, whatever follows it".into();
        notes.push(Note { kind: NoteKind::Note, code: "indicators-unused", text, origin: source.origin(0) });
    }
    let stated = |kind: automata::FailureType| {
        let events = kind.events.into_iter().map(|(event, origin)| Pattern::new(&event, origin)).collect();
        Stated {
            name: Some(kind.name),
            origin: source.origin(0),
            form: Some(Form::Happened(events)),
            ..Stated::default()
        }
    };
    Ok(types.into_iter().map(stated).collect())
}
