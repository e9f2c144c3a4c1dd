//! Coverage in a report: figures, the goals that are missing, and marks on the model's own text.

use super::Settings;
use crate::eventb::coverage::{Aim, Coverage, Goal};
use crate::eventb::model::Model;
use crate::eventb::project::{Part, Project};
use crate::names::word;
use crate::report::{Listing, ListingLine, Report};
use serde_json::{Value, json};

/// Each criterion's name in JSON, its name for people, and its aims.
const CRITERIA: [(&str, &str, &[Aim]); 4] = [
    ("events", "Events applicable", &[Aim::Applicable]),
    ("guards", "Guards true and false", &[Aim::True, Aim::False]),
    ("only_false", "Guards alone false", &[Aim::OnlyFalse]),
    ("subformulas", "Parts of guards", &[Aim::AllPartsTrue, Aim::OnlyFalsePart, Aim::AllPartsFalse, Aim::OnlyTruePart]),
];

pub(super) fn add(report: &mut Report, project: &Project, model: &Model, coverage: &Coverage, settings: &Settings) {
    let tally = |aims: Option<&[Aim]>| {
        let goals = || coverage.goals.iter().filter(|goal| aims.is_none_or(|aims| aims.contains(&goal.aim)));
        (goals().filter(|goal| goal.hits > 0).count(), goals().count())
    };
    let (covered, total) = tally(None);
    // Rounded down, so that 100 means all.
    let percent = (covered * 1000).checked_div(total).map_or(100.0, |thousandths| thousandths as f64 / 10.0);
    report.facts.push(("Coverage", format!("{covered} of {total} goals ({percent}%)")));
    let mut field = json!({"covered": covered, "total": total, "percent": percent});
    for (key, name, aims) in CRITERIA {
        let (covered, total) = tally(Some(aims));
        report.facts.push((name, format!("{covered} of {total}")));
        field[key] = json!({"covered": covered, "total": total});
    }
    let missing = || coverage.goals.iter().filter(|goal| goal.hits == 0);
    if settings.missing {
        report.facts.extend(missing().map(|goal| ("Missing", format!("{}: {}", name(model, goal), lack(goal)))));
    }
    let exempt = |&(event, guard, reason): &(usize, usize, _)| json!({"event": model.events[event].name, "guard": model.events[event].guards[guard].claim.label, "reason": reason});
    field["missing"] = missing().map(|goal| goal_json(model, goal)).collect();
    field["reached"] = coverage.goals.iter().filter(|goal| goal.hits > 0).map(|goal| goal_json(model, goal)).collect();
    field["exempt"] = coverage.exempt.iter().map(exempt).collect();
    report.field("coverage", field);
    report.listings = project.parts.iter().filter_map(|part| listing(part, model, coverage)).collect();
}

fn goal_json(model: &Model, goal: &Goal) -> Value {
    let event = &model.events[goal.event];
    let claim = goal.guard.map(|guard| &event.guards[guard].claim);
    json!({
        "event": event.name,
        "guard": claim.map(|claim| &claim.label),
        "goal": goal.aim,
        "formula": goal.part.as_ref().or(claim.map(|claim| &claim.text)),
        "hits": goal.hits,
    })
}

fn name(model: &Model, goal: &Goal) -> String {
    let event = &model.events[goal.event];
    goal.guard.map_or_else(|| event.name.clone(), |guard| format!("{}/{}", event.name, event.guards[guard].claim.label))
}

/// What no step has shown.
fn lack(goal: &Goal) -> String {
    let part = goal.part.as_deref().unwrap_or_default();
    match goal.aim {
        Aim::Applicable => "never applicable".into(),
        Aim::True => "never true".into(),
        Aim::False => "never false".into(),
        Aim::OnlyFalse => "never the only false guard".into(),
        Aim::AllPartsTrue => format!("never all of `{part}` true"),
        Aim::AllPartsFalse => format!("never all of `{part}` false"),
        Aim::OnlyFalsePart => format!("never `{part}` alone false"),
        Aim::OnlyTruePart => format!("never `{part}` alone true"),
    }
}

/// The text of a machine that states some of the events or guards.
fn listing(part: &Part, model: &Model, coverage: &Coverage) -> Option<Listing> {
    let path_of = |event: usize, guard: Option<usize>| {
        let event = &model.events[event];
        let (machine, path) = guard.map_or((&model.name, &event.name), |guard| {
            let (machine, path) = &event.guards[guard].stated_in;
            (machine, path)
        });
        (machine == part.name()).then_some(path)
    };
    let exempt = coverage
        .exempt
        .iter()
        .map(|&(event, guard, reason)| (event, Some(guard), None, Some(format!("not counted: {}", word(reason)))));
    let goals = coverage.goals.iter().map(|goal| {
        let remark = (goal.hits == 0).then(|| lack(goal));
        (goal.event, goal.guard, Some(goal.hits > 0), remark)
    });
    let marks: Vec<_> = goals
        .chain(exempt)
        .filter_map(|(event, guard, covered, remark)| Some((path_of(event, guard)?, event, covered, remark)))
        .collect();
    marks.first()?;
    let (text, numbers) = part.listing();
    let mut lines: Vec<ListingLine> =
        text.lines().map(|text| ListingLine { text: text.to_owned(), ..ListingLine::default() }).collect();
    // Labels repeat, and an inherited guard serves several events, so each remark names its event.
    let mut named = vec![None; lines.len()];
    for (path, event, covered, remark) in marks {
        let position = numbers.get(path).map_or(0, |&number| number as usize - 1).min(lines.len() - 1);
        let line = &mut lines[position];
        line.covered = [line.covered, covered].into_iter().flatten().min();
        if let Some(remark) = remark {
            line.remark += if line.remark.is_empty() { "" } else { "; " };
            if named[position].replace(event) != Some(event) {
                line.remark += &format!("{}: ", model.events[event].name);
            }
            line.remark += &remark;
        }
    }
    Some(Listing { title: format!("Coverage of machine {}", part.name()), lines })
}
