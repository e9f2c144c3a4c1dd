//! A plain checker to hold the symbolic one against. Its states carry every element's status, LTL
//! goes by the textbook's tableau of truth assignments, and fair cycles by splitting components.

use super::super::formula::{ActivityState, Atom, Formula, LinkState, Operator, Shape, VariableState};
use super::super::monitors::interrupts;
use super::super::{Ending, Fairness, Trace, data};
use crate::net::{ActivityId, Classification, ColourId, ModeId, Net, Phase, PlaceKind, State, Table, TransitionId};
use petgraph::graph::DiGraph;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Status {
    Waiting,
    Running,
    Finished,
    Skipped,
    Aborted,
}

/// A marking, with the history of the elements that the formula names.
#[derive(Clone, PartialEq, Eq, Hash)]
struct World {
    state: State,
    activities: Table<ActivityId, Status>,
    /// Written, read, misread.
    variables: Table<ColourId, [bool; 3]>,
    links: Vec<u8>,
    fired: Option<ActivityId>,
}

type Arc = (usize, usize, Option<TransitionId>);

pub(super) struct Plain<'a> {
    net: &'a Net,
    atoms: Vec<&'a Atom>,
    fairness: Fairness,
    worlds: Vec<World>,
    arcs: Vec<Arc>,
}

impl<'a> Plain<'a> {
    fn start(net: &'a Net, formula: &'a Formula, fairness: Fairness) -> Self {
        let variables = net.colours.ids().map(|id| [data::starts_written(net, id), false, false]).collect();
        let (activities, links) =
            (net.activities.map(|_| Status::Waiting), vec![LinkState::Disabled as u8; net.links.len()]);
        let world = World { state: net.initial_state(0), activities, variables, links, fired: None };
        Self { net, atoms: formula.atoms().collect(), fairness, worlds: vec![world], arcs: Vec::new() }
    }

    /// All runs, unless they pass more than `most` states.
    pub(super) fn of_net(net: &'a Net, formula: &'a Formula, fairness: Fairness, most: usize) -> Option<Self> {
        let mut plain = Self::start(net, formula, fairness);
        let mut numbers = HashMap::from([(plain.worlds[0].clone(), 0)]);
        let mut from = 0;
        while let Some(world) = plain.worlds.get(from).cloned() {
            let modes: Vec<Option<ModeId>> = plain.enabled(&world).map(Some).collect();
            for mode in if modes.is_empty() { vec![None] } else { modes } {
                let to = *numbers.entry(plain.after(&world, mode)).or_insert_with_key(|next| {
                    plain.worlds.push(next.clone());
                    plain.worlds.len() - 1
                });
                plain.arcs.push((from, to, mode.map(|mode| net.modes[mode].transition)));
            }
            from = Some(from + 1).filter(|&next| next <= most)?;
        }
        Some(plain)
    }

    /// The one run that `trace` describes. It has no fair run at all if its loop is unfair.
    pub(super) fn of_trace(net: &'a Net, formula: &'a Formula, fairness: Fairness, trace: &Trace) -> Self {
        let mut plain = Self::start(net, formula, fairness);
        let mut steps: Vec<Option<ModeId>> = trace.steps.iter().copied().map(Some).collect();
        let round = if let Ending::Loop(start) = trace.ending { steps[start..].to_vec() } else { vec![None] };
        // Histories settle within two rounds.
        (0..3).for_each(|_| steps.extend(&round));
        for (from, &mode) in steps.iter().enumerate() {
            let to = if from + 1 == steps.len() { from + 1 - round.len() } else { from + 1 };
            plain.worlds.push(plain.after(&plain.worlds[from], mode));
            plain.arcs.push((from, to, mode.map(|mode| net.modes[mode].transition)));
        }
        plain.worlds.pop();
        plain
    }

    fn enabled(&self, world: &World) -> impl Iterator<Item = ModeId> {
        self.net.modes.ids().filter(|&mode| self.net.enabled(&world.state, mode))
    }

    fn after(&self, before: &World, mode: Option<ModeId>) -> World {
        let (net, mut world) = (self.net, World { fired: None, ..before.clone() });
        let Some(mode) = mode else { return world };
        net.fire(&mut world.state, mode, Classification::Static);
        let (actor, phase) = (net.activity_of(mode), net.transition_of(mode).phase);
        for atom in &self.atoms {
            match atom {
                Atom::Activity(ActivityState::Fired, named) if named.contains(&actor) => {
                    world.fired = matches!(phase, Phase::Whole | Phase::Finish).then_some(actor);
                }
                Atom::Activity(ActivityState::Fired | ActivityState::Startable, _) => {}
                Atom::Activity(_, named) => {
                    named.iter().for_each(|&id| world.activities[id] = self.status(before.activities[id], id, mode));
                }
                Atom::Variable(_, named) => {
                    for &id in named {
                        let [written, read, misread] = before.variables[id];
                        let (reads, leaves) = (data::reads(net, mode, id), data::leaves_written(net, mode, id));
                        let read = reads || (read && leaves.is_none());
                        world.variables[id] = [leaves.unwrap_or(written), read, misread || (reads && !written)];
                    }
                }
                Atom::Link(_, named) => {
                    for &number in named {
                        let link = &net.links[number];
                        let grew = |cells: &[_]| cells.iter().any(|&c| world.state.tokens[c] > before.state.tokens[c]);
                        let own = (actor == link.flow).then_some(phase);
                        let changes = [
                            (own == Some(Phase::Start), LinkState::Unset),
                            (grew(&link.fails), LinkState::False),
                            (grew(&link.holds), LinkState::True),
                            (matches!(own, Some(Phase::Finish | Phase::Abort | Phase::Skip)), LinkState::Disabled),
                        ];
                        changes
                            .iter()
                            .filter(|change| change.0)
                            .for_each(|change| world.links[number] = change.1 as u8);
                    }
                }
                _ => {}
            }
        }
        world
    }

    fn status(&self, status: Status, id: ActivityId, mode: ModeId) -> Status {
        let (actor, phase) = (self.net.activity_of(mode), self.net.transition_of(mode).phase);
        let mut around = std::iter::successors(Some(id), |&inner| self.net.activities[inner].parent);
        match (phase, id == actor, status) {
            _ if !around.any(|outer| outer == actor) => match status {
                Status::Waiting if interrupts(self.net, mode, id) => Status::Skipped,
                Status::Running if interrupts(self.net, mode, id) => Status::Aborted,
                _ => status,
            },
            (Phase::Start, true, _) => Status::Running,
            (Phase::Start, false, _) => Status::Waiting,
            (Phase::Whole | Phase::Finish, true, _) => Status::Finished,
            (Phase::Skip, ..) | (Phase::Finish | Phase::Abort, _, Status::Waiting) => Status::Skipped,
            (Phase::Finish | Phase::Abort, _, Status::Running) => Status::Aborted,
            _ => status,
        }
    }

    fn atom(&self, atom: &Atom, world: &World) -> bool {
        let net = self.net;
        let starts = |mode: ModeId| matches!(net.transition_of(mode).phase, Phase::Whole | Phase::Start);
        match atom {
            Atom::Activity(state, named) => named.iter().any(|&id| match (state, world.activities[id]) {
                (ActivityState::Startable, _) => self.enabled(world).any(|m| net.activity_of(m) == id && starts(m)),
                (ActivityState::Fired, _) => world.fired == Some(id),
                (ActivityState::Started, status) => !matches!(status, Status::Waiting | Status::Skipped),
                (ActivityState::Running, status) => status == Status::Running,
                (ActivityState::Finished, status) => status == Status::Finished,
                (ActivityState::Skipped, Status::Waiting) => {
                    self.atom(&Atom::Deadlock, world) && self.atom(&Atom::Final, world)
                }
                (ActivityState::Skipped, status) => status == Status::Skipped,
                (ActivityState::Aborted, status) => status == Status::Aborted,
            }),
            Atom::Variable(state, named) => {
                let order = [VariableState::Written, VariableState::Read, VariableState::Misread];
                named.iter().any(|&id| order.iter().zip(world.variables[id]).any(|(which, is)| which == state && is))
            }
            Atom::Link(state, named) => named.iter().any(|&link| world.links[link] == *state as u8),
            Atom::AtLeast(cells, bound) => {
                cells.iter().map(|&(cell, weight)| weight * i64::from(world.state.tokens[cell])).sum::<i64>() >= *bound
            }
            Atom::Deadlock => self.enabled(world).next().is_none(),
            Atom::Final if net.process => net
                .cells
                .ids()
                .all(|cell| world.state.tokens[cell] == 0 || net.place_of(cell).kind != PlaceKind::Control),
            Atom::Final => net
                .finals
                .iter()
                .any(|last| net.cells.ids().all(|cell| world.state.tokens[cell] == crate::net::tokens_in(last, cell))),
        }
    }

    /// The truth of `formula` in a world. `beyond` gives that of a quantified part, and for a
    /// temporal part what is guessed of the next world.
    fn truth(&self, formula: &Formula, world: usize, beyond: &dyn Fn(&Formula) -> bool) -> bool {
        let (operator, operands) = match &formula.shape {
            Shape::Constant(truth) => return *truth,
            Shape::Atom(atom) => return self.atom(atom, &self.worlds[world]),
            Shape::Apply(operator, operands) => (operator, operands),
        };
        let part = |index: usize| self.truth(&operands[index], world, beyond);
        match operator {
            Operator::Not => !part(0),
            Operator::And => (0..operands.len()).all(part),
            Operator::Or => (0..operands.len()).any(part),
            Operator::Implies => !part(0) || part(1),
            Operator::Iff => part(0) == part(1),
            Operator::Until | Operator::WeakUntil => part(1) || (part(0) && beyond(formula)),
            Operator::Release => part(1) && (part(0) || beyond(formula)),
            Operator::Next | Operator::OnAllRuns | Operator::OnSomeRun => beyond(formula),
        }
    }

    /// For each world, whether `formula`, of LTL or CTL, is `wanted` on some fair run from it.
    pub(super) fn on_some_run(&self, formula: &Formula, wanted: bool) -> Vec<bool> {
        let (mut temporal, mut quantified, mut open) = (Vec::new(), Vec::new(), vec![formula]);
        while let Some(part) = open.pop() {
            match part.operator() {
                Some(operator) if operator.is_quantifier() => {
                    let all = operator == Operator::OnAllRuns;
                    let found = self.on_some_run(&part.operands()[0], !all);
                    quantified.push((part, found.into_iter().map(|found| found != all).collect::<Vec<_>>()));
                }
                operator => {
                    temporal.extend(operator.filter(|operator| operator.is_temporal()).map(|_| part));
                    open.extend(part.operands());
                }
            }
        }
        // A node is a world and a guess for each temporal part.
        let bits = temporal.len();
        let truth = |part: &Formula, node: usize| {
            self.truth(part, node >> bits, &|inner| match temporal.iter().position(|&t| std::ptr::eq(t, inner)) {
                Some(bit) => node >> bit & 1 == 1,
                None => quantified.iter().any(|(known, truths)| std::ptr::eq(*known, inner) && truths[node >> bits]),
            })
        };
        let nodes = 0..self.worlds.len() << bits;
        let guessed = |node| {
            let subject = |part: &'_ Formula| {
                if part.operator() == Some(Operator::Next) {
                    truth(&part.operands()[0], node)
                } else {
                    truth(part, node)
                }
            };
            temporal.iter().enumerate().map(|(bit, part)| usize::from(subject(part)) << bit).sum::<usize>()
        };
        let guessed: Vec<usize> = nodes.clone().map(guessed).collect();
        let into = |&(from, to, by): &Arc| {
            (to << bits..(to + 1) << bits).map(|node| (from << bits | guessed[node], node, by)).collect::<Vec<_>>()
        };
        let arcs: Vec<Arc> = self.arcs.iter().flat_map(into).collect();
        // What is guessed for ever must not be the wrong fixpoint.
        let settles = |part: &Formula, node| match (part.operator(), part.operands()) {
            (Some(Operator::Until), [_, goal]) => !truth(part, node) || truth(goal, node),
            (Some(Operator::Release), [_, kept]) | (Some(Operator::WeakUntil), [kept, _]) => {
                truth(part, node) || !truth(kept, node)
            }
            _ => true,
        };
        let accepts =
            |nodes: &BTreeSet<usize>| temporal.iter().all(|part| nodes.iter().any(|&node| settles(part, node)));
        let mut good = vec![false; nodes.len()];
        let mut open = self.fair_nodes(&arcs, bits, &accepts);
        let mut sources = vec![Vec::new(); nodes.len()];
        arcs.iter().for_each(|&(from, to, _)| sources[to].push(from));
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut good[node], true) {
                open.extend(&sources[node]);
            }
        }
        let shows = |node: usize| good[node] && truth(formula, node) == wanted;
        (0..self.worlds.len()).map(|world| (world << bits..(world + 1) << bits).any(shows)).collect()
    }

    /// The nodes on fair cycles that `accepts` admits.
    fn fair_nodes(&self, arcs: &[Arc], bits: usize, accepts: &dyn Fn(&BTreeSet<usize>) -> bool) -> Vec<usize> {
        let graph = DiGraph::<(), ()>::from_edges(arcs.iter().map(|&(from, to, _)| (from as u32, to as u32)));
        let components = petgraph::algo::kosaraju_scc(&graph);
        let mut component_of = vec![0; graph.node_count()];
        for (number, component) in components.iter().enumerate() {
            component.iter().for_each(|node| component_of[node.index()] = number);
        }
        let mut inner = vec![Vec::new(); components.len()];
        let staying = arcs.iter().filter(|arc| component_of[arc.0] == component_of[arc.1]);
        staying.for_each(|&arc| inner[component_of[arc.0]].push(arc));
        let mut found = Vec::new();
        for mut arcs in inner.into_iter().filter(|arcs| !arcs.is_empty()) {
            let nodes: BTreeSet<usize> = arcs.iter().map(|arc| arc.0).collect();
            let enables = |node: usize, id: TransitionId| {
                self.net.transitions[id]
                    .modes
                    .iter()
                    .any(|&mode| self.net.enabled(&self.worlds[node >> bits].state, mode))
            };
            let is_wronged = |&id: &TransitionId| match self.fairness {
                _ if arcs.iter().any(|arc| arc.2 == Some(id)) => false,
                Fairness::None => false,
                Fairness::Weak => nodes.iter().all(|&node| enables(node, id)),
                Fairness::Strong => nodes.iter().any(|&node| enables(node, id)),
            };
            match self.net.transitions.ids().find(is_wronged) {
                None if accepts(&nodes) => found.extend(nodes),
                None => {}
                Some(wronged) => {
                    arcs.retain(|arc| !enables(arc.0, wronged));
                    found.extend(self.fair_nodes(&arcs, bits, accepts));
                }
            }
        }
        found
    }
}
