//! The data that a step uses, and the list of those uses that the files do not state.

use super::super::access::Ground;
use super::super::model::{Data, NodeId};
use super::arcs::Arcs;
use super::{Emitter, Site, TransitionPlan};
use crate::net::premises::{Basis, Use};
use crate::net::{ColourId, Phase, TransitionId};

/// Why a step uses its data.
#[derive(Clone, Default)]
pub(super) struct Bases {
    pub(super) grounds: Vec<Ground>,
    /// The nodes whose reads and writes it makes, or whose guard it has.
    nodes: Vec<(NodeId, Use)>,
}

impl Emitter<'_, '_> {
    /// The step in which a node does its work, or begins or ends it.
    pub(super) fn working(&self, site: Site, phase: Phase) -> TransitionPlan {
        let node = &self.model.nodes[site.node];
        let access = &node.access;
        let mut step = TransitionPlan { reads: access.reads.clone(), ..self.internal(site) };
        (step.transition.phase, step.transition.silent) = (phase, node.kind.is_gateway());
        step.bases.nodes.push((site.node, Use::Read));
        if phase != Phase::Start {
            step.reads.extend(&access.collects);
            step.writes.extend(&access.writes);
            step.bases.nodes.push((site.node, Use::Write));
        }
        let passes = if phase == Phase::Finish { &Data::new() } else { &access.passes };
        step.writes.extend(passes);
        step.transition.assumed_writes.extend(step.writes.intersection(&access.unsure_writes));
        step.transition.assumed.extend(access.engine.handed.difference(&step.reads));
        step.reads.extend(&access.engine.handed);
        step.other_performers.clone_from(&access.engine.other_performers);
        step.transition.assumed.extend(step.reads.intersection(&access.unsure));
        let grounds = access.grounds.iter().filter(|ground| ground.how != Use::Write || phase != Phase::Start);
        step.bases.grounds.extend(grounds.cloned());
        step
    }

    pub(super) fn guard(&self, step: &mut TransitionPlan, decider: NodeId) {
        let access = &self.model.nodes[decider].access;
        step.transition.guard.extend(&access.guard);
        step.transition.assumed.extend(access.guard.intersection(&access.unsure));
        step.bases.grounds.extend(access.guard_grounds.iter().cloned());
        step.bases.nodes.push((decider, Use::Guard));
    }

    /// Lists what `transition`, which `step` and `ways` make, does only by an assumption or an unknown.
    pub(super) fn record(&mut self, transition: TransitionId, step: &TransitionPlan, ways: &[Arcs]) {
        for Ground { premise, how, data } in &step.bases.grounds {
            let (nodes, guard) = (&self.model.nodes, &self.net.transitions[transition].guard);
            let is_assumed = |colour: &ColourId| {
                let states = |&(node, own): &(NodeId, Use)| {
                    let access = &nodes[node].access;
                    own == *how
                        && (access.is_stated(own, *colour) || own == Use::Write && access.passes.contains(colour))
                };
                let is_used = match how {
                    Use::Read => step.reads.contains(colour) && ways.iter().all(|way| !way.reads.contains(colour)),
                    Use::Write => step.writes.contains(colour) || ways.iter().any(|way| way.writes.contains(colour)),
                    Use::Guard => guard.contains(colour),
                };
                is_used && !step.bases.nodes.iter().any(states)
            };
            let data = match premise.basis == Basis::Unknown || data.iter().all(is_assumed) {
                true => data.clone(),
                false => data.iter().copied().filter(is_assumed).collect(),
            };
            self.net.premises.record(*premise, transition, *how, data);
        }
    }
}
