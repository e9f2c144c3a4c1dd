//! The violations that are one firing: the three data criteria, and a source whose own subject is Low.

use super::channel::Channel;
use super::fate::{EVENT, Event, Fate};
use super::graph::Graph;
use super::query::{Found, Ground, Query, RuleMeaning, STATE};
use crate::budget::Stop;
use crate::criteria::{Criterion, Leak, Node, Question};
use crate::net::{ColourId, Level, ModeId, Role};
use crate::symbolic::{Encoding, Tracks};

/// A firing that would be a violation, if it can happen while the colours have these labels.
#[derive(Clone)]
pub(super) struct Suspect {
    pub(super) leak: Leak,
    pub(super) mode: ModeId,
    pub(super) labels: Vec<(ColourId, Level)>,
}

/// Sorted by leak.
pub(super) fn suspects(graph: &Graph, question: &Question, channels: &[Channel]) -> Vec<Suspect> {
    let net = graph.net;
    let mut suspects = Vec::new();
    for (id, mode) in net.modes.entries().filter(|&(id, _)| graph.alive[id]) {
        let own = Node::Activity(net.activity_of(id));
        let high = mode.reads.iter().copied().filter(|&colour| graph.labels[colour].high);
        let low =
            mode.writes.iter().copied().filter(|&colour| graph.labels[colour].low && net.role(id) != Role::Downgrader);
        let mut suspect = |criterion, source, target, via, labels| {
            if question.asks(criterion) {
                suspects.push(Suspect { leak: Leak { criterion, source, target, via }, mode: id, labels });
            }
        };
        match net.clearance_of(id) {
            Some(Level::Low) => {
                high.for_each(|c| suspect(Criterion::NoRead, Node::Colour(c), own, None, vec![(c, Level::High)]))
            }
            Some(Level::High) => {
                low.for_each(|d| suspect(Criterion::NoWriteHigh, own, Node::Colour(d), None, vec![(d, Level::Low)]))
            }
            None => high.flat_map(|c| low.clone().map(move |d| (c, d))).for_each(|(c, d)| {
                let labels = vec![(c, Level::High), (d, Level::Low)];
                suspect(Criterion::NoWriteNeutral, Node::Colour(c), Node::Colour(d), Some(own), labels);
            }),
        }
    }
    for source in channels.iter().filter(|channel| channel.chains).flat_map(|channel| &channel.sources) {
        let labels = Vec::from_iter(source.colour.map(|colour| (colour, Level::High)));
        suspects.extend(source.exposed.iter().map(|&mode| Suspect {
            leak: source.leak(source.activity),
            mode,
            labels: labels.clone(),
        }));
    }
    suspects.sort_by_key(|suspect| suspect.leak);
    suspects
}

pub(super) fn decide(ground: &Ground, suspects: &[Suspect], found: &mut Found) -> Result<(), Stop> {
    ground.budget.phase("checking reads and writes");
    let mut layout = ground.layout.clone();
    let leaks: Vec<_> = suspects.chunk_by(|a, b| a.leak == b.leak).collect();
    let event = |suspects: &&[Suspect]| {
        let coded = |&(colour, level): &(ColourId, Level)| (ground.encoding.label(colour), Encoding::code(Some(level)));
        Event {
            tag: layout.add(ground.beside(suspects.iter().map(|suspect| suspect.mode)), EVENT, 0),
            modes: suspects.iter().map(|suspect| (suspect.mode, suspect.labels.iter().map(coded).collect())).collect(),
        }
    };
    let events: Vec<_> = leaks.iter().map(event).collect();
    let query = &mut Query::new(ground, layout)?;

    let tagging = events
        .iter()
        .flat_map(|event| event.tests(query).map(|(mode, rule)| (RuleMeaning::Tied(mode), rule.set(event.tag, 1))));
    let tagging = query.relation(tagging.collect::<Vec<_>>());
    let route = query.route().step(&mut query.kernel, tagging)?;
    let mut to_grade = Vec::new();
    for path in route.paths(&mut query.kernel, route.end(), Tracks::of(&[EVENT]))? {
        let point = query.kernel.part(&path.end, Tracks::of(&[EVENT]));
        let tag = query.kernel.deviations(&point).map(|(tag, _)| tag).next();
        let leak = leaks[events.partition_point(|event| Some(event.tag) < tag)][0].leak;
        let index = found.add(leak);
        found.findings[index].witness = Some(query.witness(&path));
        to_grade.extend(((ground.wants)(&leak).grade && !Channel::is_own_target(&leak)).then_some((index, point)));
    }
    found.listed = true;
    if ground.complete && !to_grade.is_empty() {
        let (fate, tags) = (Fate::new(query, &events), query.set_of(to_grade.iter().map(|(_, point)| point))?);
        let lost = fate.lost(query, tags)?;
        let starts = query.join((query.initial, &[STATE]), (tags, &[EVENT]), Tracks::ALL)?;
        let grades = fate.grades(query, starts, lost)?;
        to_grade.into_iter().for_each(|(index, point)| found.findings[index].grade = Some(grades.of(query, &point)));
    }
    found.nodes = query.kernel.node_count();
    Ok(())
}
