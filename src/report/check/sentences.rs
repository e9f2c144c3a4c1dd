//! A violation in plain words: who learns what, and how, by display names.

use crate::analysis::audit::{last_firing, observer};
use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Grade, Node, Violation};
use crate::net::{Element, ModeId, Net, SubjectId};
use crate::policy::{Breach, Rule};
use crate::report::{Finding, Run, way};

pub(super) fn quoted(element: &Element) -> String {
    format!("'{}'", element.described())
}

pub(super) fn subject_name(net: &Net, subject: Option<SubjectId>) -> &str {
    subject.map_or("A neutral party", |subject| net.subjects[subject].element.described())
}

/// Whether the target is a collapsed pool, whose only steps are its receipts.
pub(super) fn at_pool(shown: Shown) -> bool {
    matches!(shown.violation.leak.target, Node::Activity(target) if shown.part.net.activities[target].kind == "pool")
}

/// The message by which a collapsed pool observes.
fn received(shown: Shown<'_>) -> Option<&Element> {
    let (net, mode) = (&shown.part.net, last_firing(shown).filter(|_| at_pool(shown))?);
    Some(&net.colours[net.received(mode)?].element)
}

pub(super) fn a_message(message: &Element) -> String {
    format!("the message {}", quoted(message))
}

/// A branch means nothing without its decision.
fn step(shown: Shown, node: Node) -> String {
    let net = &shown.part.net;
    match node {
        Node::Activity(id) if shown.part.decider(id) != id => {
            format!(
                "the branch {} of {}",
                quoted(node.element(net)),
                quoted(&net.activities[shown.part.decider(id)].element)
            )
        }
        _ => quoted(node.element(net)),
    }
}

/// The step or the message in which a violation shows.
pub(super) fn sighting(shown: Shown) -> String {
    received(shown).map_or_else(|| Words::of(shown).target, a_message)
}

/// A violation's elements, as a sentence names them.
struct Words<'a> {
    breach: Breach<'a>,
    who: &'a str,
    source: String,
    target: String,
    via: String,
}

impl<'a> Words<'a> {
    fn of(shown: Shown<'a>) -> Self {
        let breach = shown.part.breach(&shown.violation.leak);
        let (source, leak) = (quoted(breach.source), &shown.violation.leak);
        let (target, via) = match shown.part.monitor {
            Some(_) => (quoted(breach.target), breach.via.map(quoted)),
            None => (step(shown, leak.target), leak.via.map(|via| step(shown, via))),
        };
        let target = if at_pool(shown) { format!("a message to {target}") } else { target };
        let who = subject_name(&shown.part.net, observer(shown));
        Self { breach, who, source, target, via: via.unwrap_or_default() }
    }
}

/// What the violations of one cause have in common.
pub(super) fn heading(shown: Shown, secret: &Element) -> String {
    let (Words { breach, who, .. }, secret) = (Words::of(shown), quoted(secret));
    match breach.rule {
        Rule::SeparationOfDuty => format!("{who} combines {secret} with a separate duty"),
        Rule::ChineseWall => format!("{who} learns {secret} and crosses the wall"),
        Rule::Flow(Criterion::NoWriteHigh) => format!("{who} writes down into Low data"),
        Rule::Flow(Criterion::NoWriteNeutral) => format!("{who} passes {secret} on to Low data"),
        Rule::Flow(_) => format!("{who} learns of {secret}"),
    }
}

/// Whether the robber takes nothing from the place, and so blocks an inhibitor arc.
fn fills(shown: Shown) -> bool {
    let (net, Violation { leak, witness, .. }) = (&shown.part.net, shown.violation);
    let mut deltas = witness.run.last().into_iter().flat_map(|&robber| net.modes[robber].deltas());
    !deltas.any(|(cell, delta)| delta < 0 && leak.via == Some(Node::Place(net.cells[cell].place)))
}

fn message(shown: Shown) -> String {
    let Words { breach, who, source, target, via } = Words::of(shown);
    let (leak, robs) = (&shown.violation.leak, shown.violation.witness.alternative.is_some());
    let criterion = match breach.rule {
        Rule::SeparationOfDuty => return format!("{who} can perform both {source} and {target} in one run."),
        Rule::ChineseWall => return format!("{who} can learn of both {source} and {target} in one run."),
        Rule::Flow(criterion) => criterion.strong(),
    };
    let received = received(shown);
    let target = received.map_or(target, a_message);
    let (decision, outcome) = match (breach.decision, breach.via) {
        (Some(decision), Some(branch)) if decision != branch => {
            (quoted(decision), format!(", and its branch {}", quoted(branch)))
        }
        _ => (via.clone(), " and".to_owned()),
    };
    match criterion {
        Criterion::NoRead if received == Some(breach.source) => format!("{who} receives the secret {source}."),
        Criterion::NoRead => format!("{who} reads the secret {source} in {target}."),
        Criterion::NoWriteHigh => format!(
            "{who} is cleared High and writes the Low datum {target} in {source}, so its readers can learn what {who} knows."
        ),
        Criterion::NoWriteNeutral => format!(
            "{who} reads the secret {source} and writes the Low datum {target} in {via}, so its readers can learn {source}."
        ),
        Criterion::StrongCausal if leak.source == leak.target && shown.violation.witness.chain.len() < 2 => {
            format!("{who} is cleared Low, but performs the secret {source} itself.")
        }
        Criterion::StrongCausal => {
            format!("{who} learns that the secret {source} has happened, because it enables {target}.")
        }
        Criterion::StrongUsage if fills(shown) => {
            let how = if shown.violation.witness.chain.len() < 2 { "fills" } else { "leads to the filling of" };
            format!(
                "{who} learns that the secret {source} has happened, because it {how} {via}, which holds {target} back."
            )
        }
        Criterion::StrongUsage if shown.violation.witness.chain.len() < 2 => {
            format!(
                "{who} learns that the secret {source} has happened, because it takes from {via} what {target} needs."
            )
        }
        Criterion::StrongUsage => format!(
            "{who} learns that the secret {source} has happened, because it leads to the loss of what {target} needs from {via}."
        ),
        _ if leak.via == Some(leak.target) => format!("{who} decides on the secret {source} itself, in {decision}."),
        _ if robs => format!(
            "{who} learns about the secret {source}, because {decision} depends on it{outcome} can keep {target} from happening."
        ),
        _ => format!(
            "{who} learns about the secret {source}, because {decision} depends on it{outcome} leads to {target}."
        ),
    }
}

fn weak_remark(weak: Shown) -> Option<String> {
    let Words { breach, source, target, via, .. } = Words::of(weak);
    let leak = &weak.violation.leak;
    let cause = match leak.criterion {
        _ if leak.target == leak.source || leak.via == Some(leak.target) => "nothing stands in between".to_owned(),
        Criterion::WeakCausal => format!("{target} cannot happen without {source}"),
        Criterion::WeakUsage => "nobody else could have caused the loss".to_owned(),
        Criterion::WeakCond => format!("{via} settles whether {target} can happen"),
        _ => return None,
    };
    Some(format!("There is no other explanation ({}): {cause}.", breach.rule))
}

fn grade_remark(shown: Shown) -> Option<String> {
    let Words { source, target, via, .. } = Words::of(shown);
    let leak = &shown.violation.leak;
    let (event, when) = match leak.criterion.strong() {
        // That a step follows itself says nothing.
        Criterion::StrongCausal | Criterion::StrongCond if leak.via.unwrap_or(leak.source) == leak.target => {
            return None;
        }
        Criterion::StrongCausal => (target.as_str(), format!(" after {source}")),
        Criterion::StrongCond => (target.as_str(), format!(" after {via}")),
        _ => ("this", String::new()),
    };
    Some(match shown.violation.grade.filter(|_| shown.part.monitor.is_none())? {
        Grade::Inevitable => format!("Inevitable: {event} happens in every run{when}."),
        Grade::Deferrable => format!("Deferrable: only looping puts {event} off{when}."),
        Grade::Possible => format!("Possible: {event} happens in some runs{when}, but not in all."),
        Grade::Permanent => format!("Permanent: {target} can be blocked for good."),
        Grade::Temporary => format!("Temporary: {target} is only delayed."),
    })
}

/// The witness, and for a robbing the run in which the observer acts instead.
pub(crate) fn runs(shown: Shown<'_>) -> Vec<Run<'_>> {
    let (net, witness) = (&shown.part.net, &shown.violation.witness);
    let run =
        |title, steps: &[ModeId], chain: &[usize]| Run { key_steps: chain.to_vec(), ..Run::new(net, title, steps) };
    match (&shown.part.monitor, &witness.alternative) {
        (Some(monitor), _) => {
            let (steps, moves) = monitor.project(&witness.run, net);
            vec![run("Run", &steps, &moves)]
        }
        (None, None) => vec![run("Run", &witness.run, &witness.chain)],
        (None, Some(other)) => {
            vec![
                run("Run", &witness.run, &witness.chain),
                run("Without its last step", other, &witness.alternative_chain),
            ]
        }
    }
}

/// The learner, the secret and its holder.
fn learns(shown: Shown) -> Option<[String; 3]> {
    let Words { breach, who, source, target, .. } = Words::of(shown);
    let (net, witness) = (&shown.part.net, &shown.violation.witness);
    let performer = |mode: ModeId| subject_name(net, net.transition_of(mode).subject).to_owned();
    let first = *witness.run.get(*witness.chain.first()?)?;
    let secret = breach.source.described().to_owned();
    match (breach.rule, shown.violation.leak.source) {
        (Rule::SeparationOfDuty | Rule::ChineseWall, _) => None,
        (Rule::Flow(Criterion::NoWriteHigh), _) => {
            Some([format!("Readers of {target}"), format!("what {source} knows"), who.into()])
        }
        (Rule::Flow(Criterion::NoWriteNeutral), _) => Some([format!("Readers of {target}"), secret, who.into()]),
        (Rule::Flow(Criterion::NoRead), Node::Colour(colour)) => {
            let writer = witness.run.iter().rev().find(|&&mode| net.modes[mode].writes.contains(&colour));
            Some([who.into(), secret, writer.map_or("The initial data".to_owned(), |&mode| performer(mode))])
        }
        _ => Some([who.into(), secret, performer(first)]),
    }
}

/// `weak` is the weak violation with the same source, target and via, if there is one.
pub(super) fn finding<'a>(shown: Shown<'a>, weak: Option<Shown>) -> Finding<'a> {
    let breach = shown.part.breach(&shown.violation.leak);
    let elements = match breach.rule {
        Rule::Flow(Criterion::NoWriteHigh) => [Some(breach.source), Some(breach.target), None],
        Rule::Flow(Criterion::NoWriteNeutral) => [breach.via, Some(breach.source), Some(breach.target)],
        _ => [Some(breach.target), Some(breach.source), breach.via],
    };
    let way = way::of(shown);
    Finding {
        rule: breach.rule.to_string(),
        message: message(shown),
        details: weak.and_then(weak_remark).into_iter().chain(grade_remark(shown)).collect(),
        // A collapsed pool has nothing inside to point at, and may stand in the policy alone.
        elements: received(shown).into_iter().chain(elements.into_iter().flatten()).cloned().collect(),
        runs: runs(shown),
        learns: learns(shown).map(|learns| way::at_its_source(&shown.part.net, &way, learns)),
        way,
        ..Finding::default()
    }
}
