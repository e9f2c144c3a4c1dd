//! The inclusive join, by table 13.3 of BPMN 2.0.
//!
//! It fires when an input is marked, and each token that can reach an empty input can also reach a
//! marked one. So tokens fall into classes by the set of inputs that they can reach without passing
//! the join, and a class must be empty unless one of its inputs is marked.

use super::super::model::{FlowId, Kind, Model, NodeId};
use super::super::order::leading_to;
use super::arcs::{Arcs, CounterId, each};
use super::{Emitter, Site};
use crate::net::{CellId, NoteKind, Phase};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Up to this many inputs, each set of marked ones is one mode. More are gathered one by one.
const MOST_JOINED_AT_ONCE: usize = 4;

/// Positions among a join's incoming flows.
type Inputs = BTreeSet<usize>;

/// A join whose counters can be told their cells only when all nodes have theirs.
pub(super) struct Join {
    site: Site,
    on_flow: FxHashMap<FlowId, Inputs>,
    in_node: FxHashMap<NodeId, Inputs>,
    /// The class of one input also counts the tokens on that input.
    classes: BTreeMap<Inputs, CounterId>,
    /// The cells on which it gathers, which it must not wait for.
    own: Vec<CellId>,
}

impl Join {
    fn new(model: &Model, site: Site) -> Self {
        let mut before: FxHashMap<NodeId, Inputs> = FxHashMap::default();
        let mut on_flow = FxHashMap::default();
        for (input, &flow) in model.nodes[site.node].incoming.iter().enumerate() {
            on_flow.insert(flow, Inputs::from([input]));
            for node in leading_to(model, flow) {
                before.entry(node).or_default().insert(input);
            }
        }
        for (&node, inputs) in &before {
            on_flow.extend(model.nodes[node].incoming.iter().map(|&flow| (flow, inputs.clone())));
        }
        // A token in an activity stays there when a boundary event that does not interrupt fires. So
        // it is waited for even if that event's input is marked.
        let inside = |node: NodeId| {
            let node = &model.nodes[node];
            let interrupting = node.boundaries.iter().filter(|&&event| model.nodes[event].interrupts);
            let exits = node.outgoing.iter().filter_map(|flow| on_flow.get(flow));
            exits.chain(interrupting.filter_map(|event| before.get(event))).flatten().copied().collect::<Inputs>()
        };
        let mut in_node = FxHashMap::from_iter([(site.node, inside(site.node))]);
        for (&node, inputs) in &before {
            in_node.insert(node, Some(inside(node)).filter(|own| !own.is_empty()).unwrap_or_else(|| inputs.clone()));
        }
        Self { site, on_flow, in_node, classes: BTreeMap::new(), own: Vec::new() }
    }
}

impl Emitter<'_, '_> {
    pub(super) fn inclusive_join(&mut self, site: Site) -> Join {
        let mut join = Join::new(self.model, site);
        let flows = &self.frames[site.frame].flows;
        let inputs: Vec<CellId> = self.model.nodes[site.node].incoming.iter().map(|flow| flows[flow]).collect();
        // A token that can reach every input can reach the marked one.
        let waited_for = |class: &&Inputs| (1..inputs.len()).contains(&class.len());
        let classes: BTreeSet<&Inputs> =
            join.on_flow.values().chain(join.in_node.values()).filter(waited_for).collect();
        join.classes = classes
            .into_iter()
            .map(|class| (class.clone(), self.counter(site.frame, self.element(site.node))))
            .collect();
        let ways = match inputs.len() {
            ..=MOST_JOINED_AT_ONCE => at_once(&join, &inputs),
            _ => vec![Arcs::take(self.gather(&mut join, &inputs))],
        };
        let exit = self.leave(site);
        self.add(self.working(site, Phase::Whole), each(&ways, &exit));
        join
    }

    /// Once an input is marked, goes along the classes until each allows the join, and takes the
    /// inputs' tokens on the way. Gives the cell on which it ends.
    fn gather(&mut self, join: &mut Join, inputs: &[CellId]) -> CellId {
        let site = join.site;
        let (single, mut shared): (Vec<_>, Vec<_>) = join.classes.iter().partition(|(class, _)| class.len() == 1);
        if !shared.is_empty() || !self.frames[site.frame].paths.proven {
            let clause = "looks at its inputs one by one, and may go on without a token that came near meanwhile";
            self.note(site.node, NoteKind::Abstraction, "wide-join", clause);
        }
        // Tokens move only into smaller classes, and the tests need the inputs' tokens in place.
        shared.sort_by_key(|(class, _)| std::cmp::Reverse(class.len()));
        let gathering = self.counter(site.frame, self.element(site.node));
        let mut position = self.cell(site);
        let mut own = vec![position];
        let begin = Arcs::empty(gathering).and(&Arcs::give(position));
        let mut ways: Vec<Arcs> = inputs.iter().map(|&input| Arcs::test(input).and(&begin)).collect();
        for (class, &counter) in shared.into_iter().chain(single) {
            let marked = if class.len() == 1 { Arcs::take } else { Arcs::test };
            let passes: Vec<Arcs> = class.iter().map(|&at| marked(inputs[at])).chain([Arcs::empty(counter)]).collect();
            let next = self.cell(site);
            ways.extend(each(&passes, &Arcs::shift(position, next)));
            own.push(next);
            position = next;
        }
        own.iter().for_each(|&cell| self.count(gathering, cell));
        join.own = own;
        self.add(self.internal(site), ways);
        position
    }

    pub(super) fn count_classes(&mut self, join: &Join) {
        let (model, frame) = (self.model, &self.frames[join.site.frame]);
        // The flows behind an event-based gateway share one cell, which is the gateway's.
        let flows = frame.flows.iter().filter(|&(&flow, _)| {
            let flow = &model.flows[flow];
            model.nodes[flow.source].kind != Kind::EventBased || flow.target == join.site.node
        });
        let flows: FxHashMap<CellId, FlowId> = flows.map(|(&flow, &cell)| (cell, flow)).collect();
        let mut counted = Vec::new();
        for held in frame.cells.iter().filter(|held| !join.own.contains(&held.cell)) {
            let reach = flows.get(&held.cell).map_or(join.in_node.get(&held.node), |flow| join.on_flow.get(flow));
            let Some(reach) = reach else { continue };
            if self.splitting.contains(&held.cell) {
                // A split is one step in BPMN, so the join waits until it has given out all its tokens.
                counted.extend(reach.iter().map(|&input| (join.classes[&Inputs::from([input])], held.cell)));
            } else {
                counted.extend(join.classes.get(reach).map(|&counter| (counter, held.cell)));
            }
        }
        counted.into_iter().for_each(|(counter, cell)| self.count(counter, cell));
    }
}

fn at_once(join: &Join, inputs: &[CellId]) -> Vec<Arcs> {
    let way = |marked: u32| {
        let is_marked = |input: &usize| marked >> input & 1 == 1;
        let uncovered = join.classes.iter().filter(|(class, _)| !class.iter().any(is_marked));
        Arcs {
            takes: (0..inputs.len()).filter(is_marked).map(|input| inputs[input]).collect(),
            empty: uncovered.map(|(_, &counter)| counter).collect(),
            ..Arcs::default()
        }
    };
    (1..1 << inputs.len()).map(way).collect()
}
