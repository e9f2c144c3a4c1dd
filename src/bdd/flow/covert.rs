//! The six covert-channel criteria: chains and robbings from each secret and each decision.

use super::chains::{Chains, Link, Roles};
use super::{Search, labelled};
use crate::budget::Stop;
use crate::criteria::replay::conditional_role;
use crate::criteria::{Criterion, Grade, Leak, Node, Witness};
use crate::net::{ActivityId, CellId, ColourId, Level, ModeId, PlaceId, Role};
use biodivine_lib_bdd::Bdd;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

/// For each observer, its firings that end a chain.
type Ends = BTreeMap<ActivityId, Vec<Link>>;

/// A secret or a decision.
struct Source {
    activity: ActivityId,
    firings: Vec<Link>,
    /// The states of the net without it, once they are needed.
    without: OnceCell<Bdd>,
}

fn relays(links: &[Link], role: Roles) -> Vec<Link> {
    links.iter().filter(|link| role(link.mode) == Role::Relay).cloned().collect()
}

impl Search<'_> {
    pub(super) fn covert(&mut self) -> Result<(), Stop> {
        let (net, reachable) = (self.net, &self.system.reachable);
        for (id, activity) in net.activities.entries() {
            if self.question.needs(Criterion::StrongCausal) || self.question.needs(Criterion::StrongUsage) {
                self.secret(&self.source(id, reachable, |mode| net.role(mode) == Role::Secret))?;
            }
            let guards: BTreeSet<_> = activity.modes.iter().flat_map(|&mode| &net.transition_of(mode).guard).collect();
            for &colour in guards.into_iter().filter(|_| self.question.needs(Criterion::StrongCond)) {
                self.system.solver.spend(reachable)?;
                let high = reachable.and(&labelled(self.system, colour, Level::High));
                let decides = |m| net.role(m) != Role::Downgrader && net.transition_of(m).guard.contains(&colour);
                self.decision(&self.source(id, &high, decides), colour)?;
            }
        }
        Ok(())
    }

    fn source(&self, activity: ActivityId, states: &Bdd, wanted: impl Fn(ModeId) -> bool) -> Source {
        let modes = self.net.activities[activity].modes.iter().copied().filter(|&mode| wanted(mode));
        let firings = modes.filter_map(|mode| self.chains.start(mode, states)).collect();
        Source { activity, firings, without: OnceCell::new() }
    }

    fn secret(&mut self, h: &Source) -> Result<(), Stop> {
        let net = self.net;
        let role = &|mode| net.role(mode);
        let chained = self.chains.enabled_by(&h.firings, role)?;
        if self.question.needs(Criterion::StrongCausal) {
            for (l, links) in self.ends(h, &chained, role) {
                let (source, target) = (Node::Activity(h.activity), Node::Activity(l));
                let leak = Leak { criterion: Criterion::StrongCausal, source, target, via: None };
                self.report_chain(leak, self.chains.witness(&links[0])?, h, l)?;
            }
        }
        if self.question.needs(Criterion::StrongUsage) {
            let robbers = [h.firings.clone(), relays(&chained, role)].concat();
            let drained = robbers.iter().flat_map(|link| net.modes[link.mode].deltas()).filter(|delta| delta.1 < 0);
            for place in drained.map(|(cell, _)| net.cells[cell].place).collect::<BTreeSet<_>>() {
                self.usage(h, place, &robbers)?;
            }
        }
        Ok(())
    }

    fn usage(&mut self, h: &Source, place: PlaceId, robbers: &[Link]) -> Result<(), Stop> {
        let net = self.net;
        let (role, at) = (&|mode| net.role(mode), |cell| net.cells[cell].place == place);
        let is_victim = |mode| matches!(role(mode), Role::Relay | Role::Observer);
        let robbed = self.chains.robbed_by(robbers, at, is_victim)?;
        // If a hasty search hits every observer that the graph leaves room for, a thorough one can add nothing.
        let mut ends = self.hit(Chains { hasty: true, ..self.chains }, &robbed, role)?;
        let room = self.chains.may_enable(&relays(&robbed, role), role);
        if room.into_iter().any(|mode| role(mode) == Role::Observer && !ends.contains_key(&net.activity_of(mode))) {
            ends = self.hit(self.chains, &robbed, role)?;
        }
        let leak = |criterion, l| {
            let (source, target) = (Node::Activity(h.activity), Node::Activity(l));
            Leak { criterion, source, target, via: Some(Node::Place(place)) }
        };
        let mut witnesses = BTreeMap::new();
        for (&l, links) in &ends {
            witnesses.insert(l, self.chains.witness(&links[0])?);
            self.report(leak(Criterion::StrongUsage, l), witnesses[&l].clone());
        }
        if self.question.asks(Criterion::WeakUsage) && self.is_complete() && !ends.is_empty() {
            for l in self.robbed_by_no_other(h, place, &ends, robbed)? {
                self.report(leak(Criterion::WeakUsage, l), witnesses[&l].clone());
            }
        }
        let grades = self.grades && self.is_complete();
        for &l in ends.keys().filter(|_| grades) {
            let is_permanent = self.cut_off(l, robbers, at, is_victim, role)?.is_some();
            let grade = if is_permanent { Grade::Permanent } else { Grade::Temporary };
            self.grade(leak(Criterion::StrongUsage, l), grade);
            self.grade(leak(Criterion::WeakUsage, l), grade);
        }
        Ok(())
    }

    /// Each of `links` that is one of `victims` with its mode's tag set. No step changes a tag, so at the
    /// end of a chain it still says which mode was robbed, and one search serves all victims.
    fn tagged(&self, links: Vec<Link>, victims: &[ModeId]) -> Vec<Link> {
        links.iter().filter_map(|link| link.within(&self.tag(link.mode, victims))).collect()
    }

    /// Of the tags of `victims`, only that of `mode` is set.
    fn tag(&self, mode: ModeId, victims: &[ModeId]) -> Bdd {
        let (bits, flag) = (&self.system.bits, |mode| self.system.bits.flags[self.chains.ties.tag(mode)]);
        bits.one_hot(&Vec::from_iter(victims.iter().copied().map(flag)), Some(flag(mode)))
    }

    /// The observers among `ends` that are hit through one of the `robbed` modes which has no other robber.
    fn robbed_by_no_other(
        &self,
        h: &Source,
        place: PlaceId,
        ends: &Ends,
        robbed: Vec<Link>,
    ) -> Result<Vec<ActivityId>, Stop> {
        let (net, without, victims) = (self.net, self.without(h)?, Vec::from_iter(robbed.iter().map(|link| link.mode)));
        let (role, at) = (&|mode| net.role(mode), |cell| net.cells[cell].place == place);
        let drains = |mode: ModeId| net.modes[mode].deltas().any(|(cell, change)| change < 0 && at(cell));
        let hit_by_all_but = |chains: Chains, excluded: &[ActivityId]| {
            let is_other = |activity| activity != h.activity && !excluded.contains(&activity);
            let others = net.modes.ids().filter(|&mode| is_other(net.activity_of(mode)) && drains(mode));
            let others: Vec<_> = others.filter_map(|mode| chains.start(mode, without)).collect();
            let robbed = chains.robbed_by(&others, at, |mode| victims.contains(&mode))?;
            self.hit(chains, &self.tagged(robbed, &victims), role)
        };
        let state: BTreeSet<_> = self.system.bits.of_state().collect();
        let tags_in = |ends: &Ends, l| {
            let tags =
                ends.get(&l).into_iter().flatten().map(|link| link.states.exists_trigger(|bit| state.contains(&bit)));
            tags.fold(self.system.bits.all.mk_false(), |a, b| a.or(&b))
        };
        // Tags make the sets far larger. Often a hasty search shows that others hit an observer through every victim.
        let mut open = Vec::from_iter(ends.keys().copied());
        let hastily = hit_by_all_but(Chains { hasty: true, ..self.chains }, &open)?;
        let any = victims.iter().fold(self.system.bits.all.mk_false(), |any, &b| any.or(&self.tag(b, &victims)));
        open.retain(|&l| !any.and_not(&tags_in(&hastily, l)).is_false());
        if open.is_empty() {
            return Ok(open);
        }
        let own = self.hit(self.chains, &self.tagged(robbed, &victims), role)?;
        let (by_others, mut weak) = (hit_by_all_but(self.chains, &[])?, Vec::new());
        for l in open {
            self.system.solver.spend(without)?;
            let is_covered = |by_others: &Ends| tags_in(&own, l).and_not(&tags_in(by_others, l)).is_false();
            // The observer itself does not count as another robber.
            let robs_too = net.activities[l].modes.iter().any(|&mode| drains(mode));
            if !is_covered(&by_others) || (robs_too && !is_covered(&hit_by_all_but(self.chains, &[l])?)) {
                weak.push(l);
            }
        }
        Ok(weak)
    }

    fn decision(&mut self, t: &Source, colour: ColourId) -> Result<(), Stop> {
        let net = self.net;
        let role = &|mode| conditional_role(net, mode);
        let is_victim = |mode| role(mode) != Role::Downgrader && !net.transition_of(mode).guard.contains(&colour);
        let hidden = relays(&t.firings, role);
        let chained = self.chains.enabled_by(&hidden, role)?;
        let robbers = [hidden, relays(&chained, role)].concat();
        let by_robbing = self.hit(self.chains, &self.chains.robbed_by(&robbers, |_| true, is_victim)?, role)?;
        let mut ends = by_robbing.clone();
        ends.extend(self.ends(t, &chained, role));
        for (l, links) in ends {
            let (source, target, via) = (Node::Colour(colour), Node::Activity(l), Some(Node::Activity(t.activity)));
            let leak = Leak { criterion: Criterion::StrongCond, source, target, via };
            let grade = self.report_chain(leak, self.chains.witness(&links[0])?, t, l)?;
            let weak = Leak { criterion: Criterion::WeakCond, ..leak };
            let is_open = self.question.asks(weak.criterion) && !self.found.contains_key(&weak);
            if is_open
                && self.is_complete()
                && by_robbing.contains_key(&l)
                && let Some(link) = self.cut_off(l, &robbers, |_| true, is_victim, role)?
            {
                self.report(weak, self.chains.witness(&link)?);
                grade.into_iter().for_each(|grade| self.grade(weak, grade));
            }
        }
        Ok(())
    }

    /// Reports a causal or conditional violation with its grade, and the weak one if `l` needs the source.
    fn report_chain(
        &mut self,
        strong: Leak,
        witness: Witness,
        source: &Source,
        l: ActivityId,
    ) -> Result<Option<Grade>, Stop> {
        self.report(strong, witness.clone());
        if l != source.activity && !self.is_complete() {
            return Ok(None);
        }
        let is_causal = strong.criterion == Criterion::StrongCausal;
        let weak = Leak { criterion: if is_causal { Criterion::WeakCausal } else { Criterion::WeakCond }, ..strong };
        if l == source.activity || (self.question.asks(weak.criterion) && !self.fires(l, self.without(source)?)) {
            self.report(weak, witness);
        }
        if !self.grades {
            return Ok(None);
        }
        let grade = if l == source.activity {
            Grade::Inevitable
        } else {
            let after = source.firings.iter().map(|link| self.system.step(link.mode).post(&link.states));
            let start = after.fold(self.system.bits.all.mk_false(), |a, b| a.or(&b));
            self.fate(l)?.grade(self.system, &start)?
        };
        self.grade(strong, grade);
        self.grade(weak, grade);
        Ok(Some(grade))
    }

    fn observers<'l>(&self, links: impl Iterator<Item = &'l Link>, role: Roles) -> Ends {
        let mut ends = Ends::new();
        for link in links.filter(|link| role(link.mode) == Role::Observer) {
            ends.entry(self.net.activity_of(link.mode)).or_default().push(link.clone());
        }
        ends
    }

    /// The observers among `chained`, and the source itself if a Low subject runs it.
    fn ends(&self, source: &Source, chained: &[Link], role: Roles) -> Ends {
        let mut ends = self.observers(chained.iter(), role);
        let by_low = source.firings.iter().find(|link| self.net.clearance_of(link.mode) == Some(Level::Low));
        ends.extend(by_low.map(|link| (source.activity, vec![link.clone()])));
        ends
    }

    /// The observers that have a firing among `robbed`, or at the end of a chain from a relay's there.
    fn hit(&self, chains: Chains, robbed: &[Link], role: Roles) -> Result<Ends, Stop> {
        let onward = chains.enabled_by(&relays(robbed, role), role)?;
        Ok(self.observers(robbed.iter().chain(&onward), role))
    }

    /// Firings of `l` that are hit by a robbing after which `l` can never fire, if there are any.
    fn cut_off(
        &mut self,
        l: ActivityId,
        robbers: &[Link],
        at: impl Fn(CellId) -> bool,
        victims: impl Fn(ModeId) -> bool,
        role: Roles,
    ) -> Result<Option<Link>, Stop> {
        let (possible, mut fatal) = (&self.fate(l)?.possible, Vec::new());
        for link in robbers.iter().filter(|link| self.chains.may_rob(link.mode, &at)) {
            self.system.solver.spend(possible)?;
            fatal.extend(link.within(&possible.and_not(&self.system.step(link.mode).pre(possible))));
        }
        let mut hit = self.hit(self.chains, &self.chains.robbed_by(&fatal, at, victims)?, role)?;
        Ok(hit.remove(&l).and_then(|links| links.into_iter().next()))
    }

    fn without<'s>(&self, source: &'s Source) -> Result<&'s Bdd, Stop> {
        if let Some(known) = source.without.get() {
            return Ok(known);
        }
        let others = self.system.steps.iter().filter(|step| self.net.activity_of(step.mode) != source.activity);
        let states = self.system.solver.reach(self.system.initial.clone(), &others.cloned().collect::<Vec<_>>())?;
        Ok(source.without.get_or_init(|| states))
    }
}
