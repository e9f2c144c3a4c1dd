//! For each criterion, the smallest net that shows what it is about.

use crate::criteria::Criterion;
use crate::error::Origin;
use crate::net::{BLACK, CellId, ColourId, Element, Label, Level, Mode, Net, PlaceKind, Subject, Transition, bag};

const SECRET: (&str, Level) = ("Salary", Level::High);
const PUBLIC: (&str, Level) = ("Notice", Level::Low);
const MANAGER: (&str, Option<Level>) = ("Manager", Some(Level::High));
const CLERK: (&str, Option<Level>) = ("Clerk", Some(Level::Low));
const SERVICE: (&str, Option<Level>) = ("Service", None);

/// An activity that moves a token from one place to another. The first one's token is there at the start.
#[derive(Clone, Copy, Default)]
pub(super) struct ExampleStep {
    name: &'static str,
    subject: (&'static str, Option<Level>),
    from: &'static str,
    to: &'static str,
    is_secret: bool,
    reads: bool,
    writes: bool,
    decides: bool,
}

pub(super) fn steps(criterion: Criterion) -> Vec<ExampleStep> {
    let step = |name, subject, from, to| ExampleStep { name, subject, from, to, ..ExampleStep::default() };
    match criterion.strong() {
        Criterion::NoRead => vec![ExampleStep { reads: true, ..step("Look up", CLERK, "start", "end") }],
        Criterion::NoWriteHigh => vec![ExampleStep { writes: true, ..step("Announce", MANAGER, "start", "end") }],
        Criterion::NoWriteNeutral => {
            vec![ExampleStep { reads: true, writes: true, ..step("Export", SERVICE, "start", "end") }]
        }
        Criterion::StrongUsage => vec![
            ExampleStep { is_secret: true, ..step("Hold hearing", MANAGER, "room", "hearing") },
            step("Hold meeting", CLERK, "room", "meeting"),
        ],
        Criterion::StrongCond => vec![
            ExampleStep { decides: true, ..step("Over the limit", SERVICE, "start", "over") },
            step("Send form", CLERK, "over", "end"),
        ],
        _ => vec![
            ExampleStep { is_secret: true, ..step("Approve", MANAGER, "start", "approved") },
            step("File", CLERK, "approved", "end"),
        ],
    }
}

/// What the observer learns in the example.
pub(super) fn moral(criterion: Criterion) -> &'static str {
    match criterion.strong() {
        Criterion::NoRead => "The Clerk sees the Salary.",
        Criterion::NoWriteHigh => "Whatever the Manager knows may end up in the public Notice.",
        Criterion::NoWriteNeutral => "The Salary may be copied into the public Notice.",
        Criterion::StrongUsage => "A Clerk who finds the room taken knows of the hearing.",
        Criterion::StrongCond => "A Clerk who is to send the form knows that the Salary is over the limit.",
        _ => "A Clerk who has something to file knows that it was approved.",
    }
}

impl ExampleStep {
    pub(super) fn sentence(&self) -> String {
        let Self { name, subject: (subject, clearance), from, to, .. } = self;
        let clearance = clearance.map_or("neutral".to_owned(), |level| format!("{level:?}"));
        let datum = |verb, (name, level): (&str, Level)| format!("{verb} {name} ({level:?})");
        let clauses = [
            self.is_secret.then(|| "is labelled High".to_owned()),
            self.decides.then(|| datum("is guarded by", SECRET)),
            self.reads.then(|| datum("reads", SECRET)),
            self.writes.then(|| datum("writes", PUBLIC)),
        ];
        let clauses = clauses.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let rest = if clauses.is_empty() { clauses } else { format!("; it {clauses}") };
        format!("({from}) -> [{name}] -> ({to}), by {subject} ({clearance}){rest}")
    }
}

fn named(name: &str) -> Element {
    Element::new(name.replace(' ', "_"), name, Origin::default())
}

pub(super) fn net(name: &str, steps: &[ExampleStep]) -> Net {
    let mut net = Net::new(name);
    for step in steps {
        let (from, to) = (control(&mut net, step.from), control(&mut net, step.to));
        if net.modes.is_empty() {
            net.initial[0].push((from, 1));
        }
        let mut mode = Mode { takes: vec![(from, 1)], gives: vec![(to, 1)], ..Mode::default() };
        let guard = Vec::from_iter(step.decides.then(|| stored(&mut net, SECRET).0));
        for (is_used, datum, accesses) in
            [(step.reads, SECRET, &mut mode.reads), (step.writes, PUBLIC, &mut mode.writes)]
        {
            if is_used {
                let (colour, cell) = stored(&mut net, datum);
                accesses.push(colour);
                mode.takes.push((cell, 1));
                mode.gives.push((cell, 1));
            }
        }
        let (subject, clearance) = step.subject;
        let subject = Some(net.subjects.push(Subject { element: named(subject), clearance, ..Subject::default() }));
        let (activity, label) =
            (net.add_activity(named(step.name), "transition"), step.is_secret.then_some(Label::High));
        mode.transition = net.add_transition(Transition { activity, subject, label, guard, ..Transition::default() });
        net.add_mode(mode);
    }
    net.initial[0] = bag(net.initial[0].drain(..));
    net
}

fn control(net: &mut Net, name: &str) -> CellId {
    let known = net.places.entries().find(|(_, place)| place.element.id == name).map(|(id, _)| id);
    let place = known.unwrap_or_else(|| net.add_place(named(name), PlaceKind::Control));
    net.cell(place, BLACK)
}

/// A new datum, whose token lies in a store of its own.
fn stored(net: &mut Net, (name, level): (&str, Level)) -> (ColourId, CellId) {
    let (colour, store) =
        (net.add_colour(named(name)), net.add_place(named(&format!("{name} store")), PlaceKind::Control));
    net.colours[colour].label = Some(level);
    let cell = net.cell(store, colour);
    net.initial[0].push((cell, 1));
    (colour, cell)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::criteria::Question;
    use crate::net::Classification;

    fn violated(steps: &[ExampleStep]) -> Vec<Criterion> {
        let question = Question::all(Classification::Dynamic);
        let outcome = crate::explicit::flow::check(&net("example", steps), &question, &Default::default());
        outcome.violations.iter().map(|violation| violation.leak.criterion).collect()
    }

    #[test]
    fn each_example_violates_its_criterion_alone_and_needs_every_step() {
        for criterion in Criterion::ALL {
            let steps = steps(criterion);
            let found = violated(&steps);
            assert!(found.contains(&criterion), "{criterion}");
            assert!(found.iter().all(|other| other.strong() == criterion.strong()), "{criterion}: {found:?}");
            for left_out in 0..steps.len() {
                let mut fewer = steps.clone();
                fewer.remove(left_out);
                assert_eq!(violated(&fewer), [], "{criterion}");
            }
        }
    }
}
