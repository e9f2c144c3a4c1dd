//! `ifcert opacity`: whether an observer can ever be sure of a secret.

pub(super) mod asking;
pub(super) mod keeper;
mod lists;
mod report;
pub(super) mod showing;

use super::common::Common;
use crate::analysis::opacity::search::{self, Question};
use crate::error::Result;
use crate::net::NoteKind;
use crate::policy::secrets::{Notion, Stated, Strength};
use asking::{Asking, Task};

/// Decide whether an observer can ever be sure of a secret
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ifcert opacity models/opacity/badge.fsm --secret-states vault --notion k-step --k 2\n  \
    ifcert opacity models/auction-two-bidders.pnml --observer Bidder2 --secret-event Bid")]
pub(super) struct Arguments {
    /// For k-step opacity: how many events back the secret must stay hidden
    #[arg(long, value_name = "K")]
    k: Option<usize>,
    /// For k-step and infinite-step opacity: what counts as being sure [default: weak]
    #[arg(long, value_enum, ignore_case = true)]
    strength: Option<Strength>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    asking: Asking,
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let budget = arguments.common.budget();
    let overruled = |stated: Stated| Stated {
        k: arguments.k.or(stated.k),
        strength: arguments.strength.or(stated.strength),
        ..stated
    };
    let mut tasks = arguments.asking.tasks(|secrets| secrets.into_iter().map(overruled).collect())?;
    let questions = tasks.iter_mut().map(question).collect::<Result<Vec<_>>>()?;
    let check = |(task, question): (&Task, Question)| {
        (question, search::check(&task.net, &task.secret, &task.attacker, question, &budget))
    };
    let answers: Vec<_> = tasks.iter().zip(questions).map(check).collect();
    arguments.common.emit(&report::of(&tasks, &answers))
}

fn question(task: &mut Task) -> Result<Question> {
    let Stated { k, strength, ref origin, .. } = task.stated;
    if task.notion == Notion::KStep && k.is_none() {
        return Err(origin.error("k-step opacity needs a number of steps: give --k"));
    }
    let steps = matches!(task.notion, Notion::KStep | Notion::InfiniteStep);
    for (setting, unused) in
        [("k", k.is_some() && task.notion != Notion::KStep), ("strength", strength.is_some() && !steps)]
    {
        if unused {
            let text = format!("'{setting}' means nothing for this notion, and is ignored");
            task.net.note(NoteKind::Warning, "unused-setting", origin, text);
        }
    }
    task.note_blind_spots();
    Ok(Question { notion: task.notion, k: k.unwrap_or(0), strength: strength.unwrap_or_default() })
}
