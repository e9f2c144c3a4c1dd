//! Following chains: one least fixpoint over pairs of a state and a pending tie.
//!
//! The pending tie is the one flag that is set. A mode has two steps here. *Between* links it keeps
//! the flag, if the tie survives. As a *link* it is bound by the tie, and sets the flag of one that
//! it leaves. So all chains are followed at once, and none is listed.

use super::ties::Ties;
use crate::bdd::bits::{Bit, next};
use crate::bdd::fixpoint::Stages;
use crate::bdd::step::ModeRelation;
use crate::bdd::system::System;
use crate::budget::Stop;
use crate::criteria::Witness;
use crate::net::{CellId, ModeId, Role};
use biodivine_lib_bdd::{Bdd, op_function::and};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Firings of one mode that end a chain.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) mode: ModeId,
    /// The states that it fires in. Never empty.
    pub(super) states: Bdd,
    /// The search that found them, and where a tie binds the mode there. A source has none.
    found: Option<(Rc<Trail>, Bdd)>,
}

impl Link {
    /// Those of its firings that are in `states`, if any.
    pub(super) fn within(&self, states: &Bdd) -> Option<Self> {
        let states = Some(self.states.and(states)).filter(|states| !states.is_false())?;
        Some(Self { mode: self.mode, states, found: self.found.clone() })
    }
}

/// What one search leaves behind for witnesses.
struct Trail {
    /// The links that it started from, each with the step that sets its flag.
    seeds: Vec<(Link, ModeRelation)>,
    robs: bool,
    flags: Vec<Bit>,
    steps: Vec<ModeRelation>,
    /// By step.
    is_link: Vec<bool>,
    first: Bdd,
    stages: Stages,
}

/// Who passes a chain on, and who ends it.
pub(super) type Roles<'r> = &'r dyn Fn(ModeId) -> Role;

#[derive(Clone, Copy)]
pub(super) struct Chains<'a> {
    pub(super) system: &'a System<'a>,
    pub(super) ties: &'a Ties,
    /// Whether to follow only the chains with no step between their links. That finds fewer, but much sooner.
    pub(super) hasty: bool,
}

/// The ties of one search: by mode, those that it leaves and those that bind it.
#[derive(Default)]
struct Tracked {
    all: BTreeSet<usize>,
    left: BTreeMap<ModeId, Vec<usize>>,
    binding: BTreeMap<ModeId, Vec<usize>>,
    /// The modes that may be links in the middle of a chain.
    passing: BTreeSet<ModeId>,
}

impl Chains<'_> {
    /// The firings of `mode` in `states`, as chains of one.
    pub(super) fn start(self, mode: ModeId, states: &Bdd) -> Option<Link> {
        Link { mode, states: self.system.enabled(mode), found: None }.within(states)
    }

    /// The firings of relays and observers at the end of a chain from one of `links` through relays.
    pub(super) fn enabled_by(self, links: &[Link], role: Roles) -> Result<Vec<Link>, Stop> {
        self.follow(links, false, &self.track_enabling(links, role))
    }

    /// The modes that [`Self::enabled_by`] could give, by the net's graph alone.
    pub(super) fn may_enable(self, links: &[Link], role: Roles) -> Vec<ModeId> {
        self.track_enabling(links, role).binding.into_keys().collect()
    }

    fn track_enabling(self, links: &[Link], role: Roles) -> Tracked {
        let wanted = |mode| matches!(role(mode), Role::Relay | Role::Observer);
        self.track(links, |mode| self.ties.enabling[mode].clone(), wanted, |mode| role(mode) == Role::Relay)
    }

    /// The firings of `victims` that one of `links` robs at a cell that `at` picks.
    pub(super) fn robbed_by(
        self,
        links: &[Link],
        at: impl Fn(CellId) -> bool,
        victims: impl Fn(ModeId) -> bool,
    ) -> Result<Vec<Link>, Stop> {
        let is_at = |&tie: &usize| self.ties.all[tie].cell().is_some_and(&at);
        let left = |mode: ModeId| self.ties.robbing[mode].iter().copied().filter(is_at).collect();
        self.follow(links, true, &self.track(links, left, victims, |_| false))
    }

    /// Whether the net's graph lets `mode` rob another at a cell that `at` picks.
    pub(super) fn may_rob(self, mode: ModeId, at: impl Fn(CellId) -> bool) -> bool {
        self.ties.robbing[mode].iter().any(|&tie| self.ties.all[tie].cell().is_some_and(&at))
    }

    /// The ties that `links` lead to along the net's arcs, as far as they can bind a `wanted` mode.
    fn track(
        self,
        links: &[Link],
        left: impl Fn(ModeId) -> Vec<usize>,
        wanted: impl Fn(ModeId) -> bool,
        passes: impl Fn(ModeId) -> bool,
    ) -> Tracked {
        let binders = |tie: usize| self.ties.binders[tie].iter().copied().filter(|&mode| wanted(mode));
        let mut tracked = Tracked::default();
        let mut pending: Vec<_> = links.iter().map(|link| link.mode).collect();
        while let Some(mode) = pending.pop() {
            let mut ties = left(mode);
            ties.retain(|&tie| self.ties.all[tie].adds_something(self.system) && binders(tie).next().is_some());
            for &tie in ties.iter().filter(|&&tie| tracked.all.insert(tie)) {
                binders(tie).for_each(|binder| tracked.binding.entry(binder).or_default().push(tie));
                pending.extend(binders(tie).filter(|&binder| passes(binder)));
            }
            tracked.left.insert(mode, ties);
        }
        tracked.left.retain(|_, ties| !ties.is_empty());
        tracked.passing = tracked.binding.keys().copied().filter(|&mode| passes(mode)).collect();
        tracked
    }

    fn follow(self, links: &[Link], robs: bool, tracked: &Tracked) -> Result<Vec<Link>, Stop> {
        if tracked.all.is_empty() {
            return Ok(Vec::new());
        }
        let System { bits, solver, net, .. } = self.system;
        let flags = self.flags(tracked.all.iter());
        let (mut first, mut seeds) = (bits.all.mk_false(), Vec::new());
        for link in links.iter().filter(|link| tracked.left.contains_key(&link.mode)) {
            // A robbing ties the future in which the robber does not fire.
            let stay = ModeRelation { mode: link.mode, relation: bits.all.mk_true(), changed: Vec::new() };
            let seed = self.leaving(if robs { &stay } else { self.system.step(link.mode) }, &[], tracked);
            solver.spend(&first)?;
            first = first.or(&seed.post(&link.states.and(&bits.one_hot(&flags, None))));
            seeds.push((link.clone(), seed));
        }
        let (mut steps, mut is_link) = (Vec::new(), Vec::new());
        for step in self.system.steps.iter().filter(|step| net.role(step.mode) != Role::Downgrader) {
            solver.spend(&step.relation)?;
            if tracked.passing.contains(&step.mode) && tracked.left.contains_key(&step.mode) {
                let bound = step.with(&self.binding(step.mode, tracked), &[]);
                steps.push(self.leaving(&bound, &tracked.binding[&step.mode], tracked));
                is_link.push(true);
            }
            if !self.hasty {
                steps.push(step.with(&self.surviving(step.mode, tracked), &[]));
                is_link.push(false);
            }
        }
        let stages = solver.reach_by_stages(first.clone(), &steps)?;
        let trail = Rc::new(Trail { seeds, robs, flags, steps, is_link, first, stages });
        let pending = trail.stages.last().map_or(&trail.first, |last| &last.1);
        let mut found = Vec::new();
        for &mode in tracked.binding.keys() {
            solver.spend(pending)?;
            let bound = self.binding(mode, tracked).and(&self.system.enabled(mode));
            let is_flag = |bit| trail.flags.binary_search(&bit).is_ok();
            let states = Bdd::binary_op_with_exists_trigger(pending, &bound, is_flag, and);
            found.extend((!states.is_false()).then(|| Link { mode, states, found: Some((trail.clone(), bound)) }));
        }
        Ok(found)
    }

    /// Sorted, each once.
    fn flags<'t>(self, ties: impl Iterator<Item = &'t usize>) -> Vec<Bit> {
        ties.map(|&tie| self.system.bits.flags[tie]).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn is_pending(self, tie: usize) -> Bdd {
        self.system.bits.all.mk_var(self.system.bits.flags[tie])
    }

    /// Where the pending tie binds `mode`.
    fn binding(self, mode: ModeId, tracked: &Tracked) -> Bdd {
        let binds = |&tie: &usize| self.is_pending(tie).and(&self.ties.all[tie].binds(self.system, mode));
        tracked.binding[&mode].iter().map(binds).fold(self.system.bits.all.mk_false(), |a, b| a.or(&b))
    }

    /// Where the pending tie survives `mode`.
    fn surviving(self, mode: ModeId, tracked: &Tracked) -> Bdd {
        let survives =
            |&tie: &usize| Some(self.ties.all[tie].survives(self.system, mode)?.or(&self.is_pending(tie).not()));
        tracked.all.iter().filter_map(survives).fold(self.system.bits.all.mk_true(), |a, b| a.and(&b))
    }

    /// `step`, which also clears the flags of `ended` and sets that of one tie that its mode leaves.
    fn leaving(self, step: &ModeRelation, ended: &[usize], tracked: &Tracked) -> ModeRelation {
        let (bits, left) = (&self.system.bits, &tracked.left[&step.mode]);
        let flags = self.flags(left.iter().chain(ended));
        let twins: Vec<_> = flags.iter().copied().map(next).collect();
        let leaves = |&tie: &usize| {
            self.ties.all[tie].left(self.system, step.mode).and(&bits.one_hot(&twins, Some(next(bits.flags[tie]))))
        };
        step.with(&left.iter().map(leaves).fold(bits.all.mk_false(), |a, b| a.or(&b)), &flags)
    }

    /// A run that ends with one of the firings of `link`, and shows its chain.
    pub(super) fn witness(self, link: &Link) -> Result<Witness, Stop> {
        let mut witness = self.run_to(link, &link.states)?;
        extend(&mut witness, link.mode, true);
        Ok(witness)
    }

    /// A witness up to a state of `goal`, in which `link` fires.
    fn run_to(self, link: &Link, goal: &Bdd) -> Result<Witness, Stop> {
        let Some((trail, bound)) = &link.found else {
            let (initial, run) = self.system.run_to(goal)?;
            return Ok(Witness { initial, run, ..Witness::default() });
        };
        self.system.solver.spend(goal)?;
        let sets = (&trail.first, &trail.stages);
        let (state, taken) = self.system.walk_back(&goal.and(bound), sets, &trail.steps, &trail.flags)?;
        let unflagged = self.system.bits.one_hot(&trail.flags, None);
        let before = |(seed, step): &(Link, ModeRelation)| {
            step.pre(&state).and(&unflagged).exists(&trail.flags).and(&seed.states)
        };
        let mut origins = trail.seeds.iter().map(|seed| (&seed.0, before(seed))).filter(|(_, set)| !set.is_false());
        let (seed, goal) =
            origins.next().ok_or_else(|| Stop::Limit("a fault in ifcert: a chain has no start".into()))?;
        let mut witness = self.run_to(seed, &goal)?;
        let alternative = trail.robs.then(|| witness.run.clone());
        extend(&mut witness, seed.mode, true);
        witness.alternative = witness.alternative.or(alternative);
        taken.into_iter().for_each(|at| extend(&mut witness, trail.steps[at].mode, trail.is_link[at]));
        Ok(witness)
    }
}

/// Adds a step to the run, or after a robbing to the alternative.
fn extend(witness: &mut Witness, mode: ModeId, is_link: bool) {
    let (run, chain) = match &mut witness.alternative {
        Some(alternative) => (alternative, &mut witness.alternative_chain),
        None => (&mut witness.run, &mut witness.chain),
    };
    chain.extend(is_link.then_some(run.len()));
    run.push(mode);
}
