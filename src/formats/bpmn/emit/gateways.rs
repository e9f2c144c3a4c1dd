//! Gateways, and the splits of any node with several flows.

use super::super::model::{FlowId, Kind, NodeId, Split};
use super::super::order;
use super::arcs::{Arcs, each};
use super::{Emitter, Site, TransitionPlan};
use crate::net::{ActivityId, Phase};

/// Up to this many optional flows, each choice of them is one transition. More are chosen one by one.
const MOST_CHOSEN_AT_ONCE: usize = 4;

impl Emitter<'_, '_> {
    pub(super) fn gateway(&mut self, site: Site, mut ways: Vec<Arcs>) {
        let node = &self.model.nodes[site.node];
        if node.kind == Kind::Parallel && ways.len() > 1 {
            ways = vec![Arcs { takes: ways.into_iter().flat_map(|way| way.takes).collect(), ..Arcs::default() }];
        }
        match ways.as_slice() {
            [way] if self.model.branches(site.node) && !node.works() => self.decide(site, way),
            _ => {
                let exit = self.leave(site);
                self.add(self.working(site, Phase::Whole), each(&ways, &exit));
            }
        }
    }

    /// What a node does when it is done.
    pub(super) fn leave(&mut self, site: Site) -> Arcs {
        let node = &self.model.nodes[site.node];
        if self.model.branches(site.node) {
            let undecided = self.cell(site);
            self.decide(site, &Arcs::take(undecided));
            return Arcs::give(undecided);
        }
        match node.outgoing.as_slice() {
            [] => self.end_path(site),
            [first, ..] if node.kind == Kind::EventBased => self.marking(site, &[*first]),
            flows => self.marking(site, flows),
        }
    }

    fn marking(&self, site: Site, flows: &[FlowId]) -> Arcs {
        Arcs { gives: flows.iter().map(|flow| self.frames[site.frame].flows[flow]).collect(), ..Arcs::default() }
    }

    /// The transition of a decision that is named by `flow` and takes the flows `taken`.
    fn branch(&self, site: Site, flow: FlowId, taken: &[FlowId]) -> TransitionPlan {
        let skipped = self.model.nodes[site.node].may_be_skipped();
        let mut step = if skipped { self.internal(site) } else { self.after_completion(site) };
        self.guard(&mut step, site.node);
        step.transition.activity = self.model.flows[flow].activity.unwrap_or(step.transition.activity);
        step.transition.phase = if taken.is_empty() { Phase::Skip } else { Phase::Whole };
        step.transition.chooses = self.chosen(taken);
        step
    }

    fn decide(&mut self, site: Site, entry: &Arcs) {
        let node = &self.model.nodes[site.node];
        if node.kind == Kind::Exclusive {
            for &flow in &node.outgoing {
                self.add(self.branch(site, flow, &[flow]), vec![entry.and(&self.marking(site, &[flow]))]);
            }
            return;
        }
        let split = self.model.split(site.node);
        if split.optional.len() > MOST_CHOSEN_AT_ONCE {
            return self.decide_in_turn(site, entry, &split);
        }
        let always = entry.and(&self.marking(site, &split.always));
        for choice in 0..1 << split.optional.len() {
            let picked = split.optional.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
            let taken: Vec<FlowId> =
                picked.map(|(_, &flow)| flow).chain(split.default.filter(|_| choice == 0)).collect();
            if let Some(&name) = taken.first().or(split.always.first()) {
                let mut step = self.branch(site, name, &taken);
                step.transition.phase = Phase::Whole;
                self.add(step, vec![always.and(&self.marking(site, &taken))]);
            }
        }
    }

    /// Takes or skips each optional flow, and remembers only whether any was taken.
    fn decide_in_turn(&mut self, site: Site, entry: &Arcs, split: &Split) {
        let (mut none, mut some) = (entry.and(&self.marking(site, &split.always)), None::<Arcs>);
        for (position, &flow) in split.optional.iter().enumerate() {
            let is_last = position + 1 == split.optional.len();
            let next = (!is_last).then(|| [self.cell(site), self.cell(site)]);
            self.splitting.extend(next.into_iter().flatten());
            let [to_none, to_some] = next.map(|cells| cells.map(Arcs::give)).unwrap_or_default();
            let either: Vec<Arcs> = std::iter::once(none.clone()).chain(some.clone()).collect();
            self.add(self.branch(site, flow, &[flow]), each(&either, &to_some.and(&self.marking(site, &[flow]))));
            let mut skips: Vec<Arcs> = some.iter().map(|some| some.and(&to_some)).collect();
            match split.default.filter(|_| is_last) {
                Some(default) => {
                    self.add(self.branch(site, default, &[default]), vec![none.and(&self.marking(site, &[default]))]);
                }
                None if is_last && split.always.is_empty() => {}
                None => skips.push(none.and(&to_none)),
            }
            self.add(self.branch(site, flow, &[]), skips);
            if let Some([nothing_yet, something]) = next {
                (none, some) = (Arcs::take(nothing_yet), Some(Arcs::take(something)));
            }
        }
    }

    /// The activities that `flows` lead to through gateways and events alone.
    pub(super) fn chosen(&self, flows: &[FlowId]) -> Vec<ActivityId> {
        let model = self.model;
        let targets = |flows: &[FlowId]| flows.iter().map(|&flow| model.flows[flow].target).collect::<Vec<_>>();
        let next = |id: NodeId| {
            let node = &model.nodes[id];
            if node.kind == Kind::Activity {
                return node.body.map(|body| model.scopes[body].starts.clone()).unwrap_or_default();
            }
            let mut next = targets(&node.outgoing);
            next.extend(node.raises.iter().filter_map(|raise| raise.catcher));
            // Where a subprocess has several exits, a plain end inside it chooses the plain one.
            let owner = model.scopes[node.scope].owner.map(|owner| &model.nodes[owner]);
            let left = owner.filter(|owner| next.is_empty() && !owner.boundaries.is_empty());
            next.extend(left.into_iter().flat_map(|owner| targets(&owner.outgoing)));
            next
        };
        let reached = order::closure(targets(flows), next).into_iter().map(|node| &model.nodes[node]);
        reached.filter(|node| node.kind == Kind::Activity).map(|node| node.activity).collect()
    }
}
