//! Which steps of a downgrader release: only those that show it to have completed.
//!
//! The labels are not known here. So each step lists the activities that it can happen without,
//! although it would have their label: see [`crate::net::Transition::incomplete`].

use super::super::model::{Kind, Model, NodeId};
use super::arcs::Arcs;
use super::{Emitter, Site, TransitionPlan};
use crate::net::{ActivityId, Phase};

/// By scope, the activities around it that something can follow before they complete: a boundary
/// event, or the catcher of what is thrown inside. Being cancelled from outside does not count,
/// since what follows that does not depend on their having begun.
pub(super) fn abandonable(model: &Model) -> Vec<Vec<ActivityId>> {
    let mut thrown_out_of = vec![false; model.nodes.len()];
    for (thrower, node) in model.nodes.iter().enumerate() {
        for raise in &node.raises {
            let inner = model.outwards(thrower).take_while(|&inner| model.nodes[inner].scope != raise.scope);
            inner.filter_map(|n| model.scopes[model.nodes[n].scope].owner).for_each(|n| thrown_out_of[n] = true);
        }
    }
    let mut lists: Vec<Vec<ActivityId>> = Vec::new();
    for scope in &model.scopes {
        let around = |owner: NodeId| {
            let node = &model.nodes[owner];
            let own = (thrown_out_of[owner] || !node.boundaries.is_empty()).then_some(node.activity);
            lists[node.scope].iter().copied().chain(own).collect()
        };
        lists.push(scope.owner.map(around).unwrap_or_default());
    }
    lists
}

/// A boundary event is no part of its activity's completion, and neither is the activity's own bookkeeping.
pub(super) fn incomplete_at(model: &Model, node: NodeId) -> Vec<ActivityId> {
    let own = matches!(model.nodes[node].kind, Kind::Activity | Kind::Handler).then_some(node);
    own.or(model.nodes[node].attached_to).map(|node| model.nodes[node].activity).into_iter().collect()
}

impl Emitter<'_, '_> {
    /// Bookkeeping that follows only on the node's completion.
    pub(super) fn after_completion(&self, site: Site) -> TransitionPlan {
        let mut step = self.internal(site);
        step.transition.incomplete.retain(|&activity| activity != self.model.nodes[site.node].activity);
        step
    }

    pub(super) fn withhold_release(&self, step: &mut TransitionPlan, ways: &[Arcs]) {
        let Some(node) = step.node.map(|node| &self.model.nodes[node]) else { return };
        let transition = &mut step.transition;
        let completes = match transition.phase {
            Phase::Whole | Phase::Finish => !transition.silent,
            Phase::Start => node.body.map_or(node.boundaries.is_empty(), |body| {
                self.abandonable[body].len() == self.abandonable[node.scope].len()
            }),
            _ => false,
        };
        transition.incomplete.retain(|&activity| !completes || activity != node.activity);
        // What a trusted subprocess writes or sends is its trusted work, also if it is cancelled later.
        let sends = ways.iter().any(|way| !way.writes.is_empty());
        let writes = sends || (transition.phase != Phase::Start && !step.writes.is_empty());
        let acts = node.kind == Kind::Activity || (node.kind == Kind::Throw && node.raises.is_empty());
        if !(completes && writes && acts) {
            transition.incomplete.extend(&self.abandonable[node.scope]);
        }
    }
}
