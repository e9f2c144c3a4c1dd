//! What the net allows beyond the diagram, listed for [`crate::net::slack`].

use super::super::model::{Event, Kind, NodeId};
use super::super::order::closure;
use super::arcs::Arcs;
use super::{Emitter, FrameId, Site, TransitionPlan};
use crate::net::slack::{Catcher, RepeatedEnd};
use crate::net::{CellId, ModeId, Phase, PlaceKind, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// What the modes do with signals, gathered while they are made.
#[derive(Default)]
pub(super) struct Listening {
    /// By catcher, with the cells on which a token waits for it.
    catchers: BTreeMap<NodeId, (Catcher, Vec<CellId>)>,
    /// The modes that take no time, as a gateway's. A token before them is as good as there.
    instant: FxHashSet<ModeId>,
}

impl Emitter<'_, '_> {
    pub(super) fn takes_no_time(&self, step: &TransitionPlan) -> bool {
        let Some(node) = step.node.map(|node| &self.model.nodes[node]) else { return false };
        match (node.kind, step.transition.phase) {
            (Kind::Activity, phase) => phase == Phase::Start && node.receives.is_empty(),
            (Kind::Start | Kind::Catch | Kind::Throw, Phase::Internal) => node.undoes.is_empty(),
            (Kind::Start | Kind::Catch | Kind::Throw, _) => {
                node.receives.is_empty() && node.events.iter().all(|&(event, _)| event == Event::Link)
            }
            (kind, _) => kind.is_gateway() && !node.joins(),
        }
    }

    pub(super) fn listen(&mut self, mode: ModeId, way: &Arcs, is_instant: bool) {
        let Listening { catchers, instant } = &mut self.listening;
        instant.extend(is_instant.then_some(mode));
        for &catcher in &way.throws {
            catchers.entry(catcher).or_default().0.throws.push(mode);
        }
        for &catcher in &way.catches {
            let (modes, cells) = catchers.entry(catcher).or_default();
            modes.catches.push(mode);
            cells.extend(way.takes.iter().filter(|&&cell| self.net.place_of(cell).kind == PlaceKind::Control));
        }
    }

    /// Says of each catcher of a signal when it begins to listen. The start of a process always does.
    pub(super) fn list_catchers(&mut self) {
        let Listening { catchers, instant } = std::mem::take(&mut self.listening);
        let (model, net) = (self.model, &self.net);
        let mut givers: Table<CellId, Vec<ModeId>> = net.cells.map(|_| Vec::new());
        for (id, mode) in net.modes.entries().filter(|_| !catchers.is_empty()) {
            mode.deltas().filter(|&(_, delta)| delta > 0).for_each(|(cell, _)| givers[cell].push(id));
        }
        let arrivals = |mut open: Vec<CellId>, looks_back: bool| {
            let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
            while let Some(cell) = open.pop() {
                for &mode in givers[cell].iter().filter(|&&mode| seen.insert(mode)) {
                    let taken = net.modes[mode].deltas().filter(|&(_, delta)| delta < 0).map(|(cell, _)| cell);
                    let before: Vec<_> = taken.filter(|&c| net.place_of(c).kind == PlaceKind::Control).collect();
                    match looks_back && instant.contains(&mode) && !before.is_empty() {
                        true => open.extend(before),
                        false => found.push(mode),
                    }
                }
            }
            found
        };
        let mut listed = Vec::new();
        for (node, (mut catcher, cells)) in catchers {
            let scope = &model.scopes[model.nodes[node].scope];
            if scope.owner.is_none() && scope.starts.contains(&model.race(node).unwrap_or(node)) {
                continue;
            }
            catcher.arrivals = arrivals(cells.clone(), true);
            // The thrower's own token may be on its way here, while another is already waiting.
            if catcher.arrivals.iter().any(|mode| catcher.throws.contains(mode)) {
                catcher.arrivals = arrivals(cells, false);
            }
            listed.push(catcher);
        }
        self.net.slack.catchers = listed;
    }

    /// Lists the ends of `frame` that lie behind boundary events which do not interrupt.
    pub(super) fn list_repeated_ends(&mut self, frame: FrameId, nodes: &[NodeId]) {
        let model = self.model;
        let is_beside = |&node: &NodeId| model.nodes[node].kind == Kind::Boundary && !model.nodes[node].interrupts;
        let same_path = |node| model.successors(node).filter(|next| !is_beside(next));
        let events: Vec<NodeId> = nodes.iter().copied().filter(is_beside).collect();
        if events.is_empty() {
            return;
        }
        let starts = model.scopes[self.frames[frame].scope].starts.iter().copied();
        let main: FxHashSet<NodeId> = closure(starts, same_path).into_iter().collect();
        let cells: FxHashMap<NodeId, CellId> = self.frames[frame].ends.iter().copied().collect();
        let mut ends = BTreeMap::new();
        for event in events {
            let quota = self.firings.get(&Site { frame, node: event }).copied();
            let firings = quota.map(|(_, firings)| firings).or_else(|| self.throws_to(event));
            for node in closure([event], same_path) {
                let Some(&cell) = cells.get(&node) else { continue };
                let most = Some(u32::from(main.contains(&node)));
                let end = ends.entry(cell).or_insert(RepeatedEnd { cell, most, unfired: Vec::new() });
                end.most = end.most.zip(firings).map(|(most, firings)| most + firings);
                end.unfired.extend(quota.map(|(cell, _)| cell));
            }
        }
        self.net.slack.ends.extend(ends.into_values());
    }

    /// How often an escalation can be thrown to `catcher`, if there is a limit.
    fn throws_to(&mut self, catcher: NodeId) -> Option<u32> {
        let model = self.model;
        let inside = model.nodes[catcher].attached_to.map(|host| model.with_contents(host)).unwrap_or_default();
        let throws = |&node: &NodeId| model.nodes[node].raises.iter().any(|raise| raise.catcher == Some(catcher));
        inside.into_iter().filter(throws).map(|thrower| (!self.comes_again(thrower)).then_some(1)).sum()
    }

    /// Lists the nodes at which the net goes on where the process may wait for ever.
    pub(super) fn list_hidden_waits(&mut self) {
        let model = self.model;
        let is_unnamed_signal = |&(event, xml): &(Event, &crate::formats::xml::Xml)| {
            event == Event::Signal && super::super::files::filled(xml, "signalRef").is_none()
        };
        let thrown =
            model.nodes.iter().any(|node| node.kind == Kind::Throw && node.events.iter().any(is_unnamed_signal));
        for (id, node) in model.nodes.iter().enumerate() {
            let awaits = node.receives.iter().any(|&channel| model.channels[channel].queues());
            let at_will = model.scopes[node.scope].owner.is_some_and(|owner| model.nodes[owner].is_ad_hoc());
            let why = if node.waits_for_several_tokens() {
                "waits for several tokens, but may start on one in the net"
            } else if awaits && node.repeat.is_some() && node.boundaries.is_empty() {
                "waits for a message each time it runs, but its loop ends in the net when none comes"
            } else if awaits && at_will && node.incoming.is_empty() {
                "waits for a message, but is left out in the net when none comes"
            } else if thrown
                && node.kind == Kind::Catch
                && model.race(id).is_none()
                && node.events.iter().all(is_unnamed_signal)
                && !node.events.is_empty()
            {
                "waits for a signal without a name, which always comes in the net"
            } else {
                continue;
            };
            self.net.slack.hidden_waits.push((node.activity, why));
        }
    }
}
