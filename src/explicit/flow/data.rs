//! The three data criteria: each is a property of one firing.

use super::Search;
use super::fate::Fate;
use crate::budget::Stop;
use crate::criteria::{Criterion, Leak, Node, Witness};
use crate::explicit::{Firing, Graph};
use crate::net::{ColourId, Level, Net, Role};
use std::collections::BTreeMap;

fn leaks_of(net: &Net, graph: &Graph, firing: Firing) -> Vec<Leak> {
    let mode = &net.modes[firing.mode];
    let activity = Node::Activity(net.activity_of(firing.mode));
    let labelled = |level| move |&colour: &ColourId| graph.label(firing.from(), colour) == Some(level);
    let high_reads = mode.reads.iter().copied().filter(labelled(Level::High)).map(Node::Colour);
    let low_writes = mode.writes.iter().copied().filter(labelled(Level::Low)).map(Node::Colour);
    let leak = |criterion, source, target, via| Leak { criterion, source, target, via };
    match net.clearance_of(firing.mode) {
        Some(Level::Low) => high_reads.map(|read| leak(Criterion::NoRead, read, activity, None)).collect(),
        _ if net.role(firing.mode) == Role::Downgrader => Vec::new(),
        Some(Level::High) => low_writes.map(|written| leak(Criterion::NoWriteHigh, activity, written, None)).collect(),
        None => high_reads
            .flat_map(|read| low_writes.clone().map(move |written| (read, written)))
            .map(|(read, written)| leak(Criterion::NoWriteNeutral, read, written, Some(activity)))
            .collect(),
    }
}

impl Search<'_> {
    pub(super) fn data(&mut self) -> Result<(), Stop> {
        let (net, graph) = (self.net, self.graph);
        let mut first = BTreeMap::new();
        for firings in graph.firings().chunks(4096) {
            self.budget.check()?;
            for &firing in firings {
                for leak in leaks_of(net, graph, firing).into_iter().filter(|leak| self.question.asks(leak.criterion)) {
                    first.entry(leak).or_insert(firing);
                }
            }
        }
        for (&leak, firing) in &first {
            let (initial, mut run) = graph.run_to(firing.from());
            run.push(firing.mode);
            self.report(leak, None, Witness { initial, chain: vec![run.len() - 1], run, ..Witness::default() });
        }
        for (leak, example) in first.into_iter().filter(|_| graph.is_complete()) {
            self.budget.check()?;
            let activity = net.activity_of(example.mode);
            let event = |f: Firing| net.activity_of(f.mode) == activity && leaks_of(net, graph, f).contains(&leak);
            self.grade(leak, Fate::of(graph, event).grade(graph.initial().iter().copied()));
        }
        Ok(())
    }
}
