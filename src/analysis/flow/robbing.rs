//! From firings that may rob to the targets that notice: the tie to a victim, and the chain from there.

use super::channel::Part;
use super::fate::{EVENT, reachable};
use super::graph::Link;
use super::marks::{Marks, PLACE, ROBBER, SOURCE, VICTIM};
use super::query::{Query, RuleMeaning, STATE};
use super::region::Stretch;
use super::ties::Side;
use crate::budget::Stop;
use crate::net::ModeId;
use crate::symbolic::{Relation, Route, Rule, Set, Track, Tracks};

/// The tags that name a violation by robbing.
pub(super) const ROBBING: &[Track] = &[SOURCE, EVENT, PLACE];
pub(super) const BY_VICTIM: &[Track] = &[SOURCE, EVENT, PLACE, VICTIM];

/// What a pass over robbings is after.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// The targets that they reach, by victim.
    Targets,
    /// Whether they reach the target whose tag is set already.
    TaggedTarget,
    /// The targets by victim, for robbers that are not the target.
    OthersVictims,
}

pub(super) struct Robbing<'a> {
    marks: &'a Marks<'a>,
    opening: Relation,
    waiting: Relation,
    /// For the counting ties, if there are any.
    settling: Option<Relation>,
    chaining: Relation,
}

impl<'a> Robbing<'a> {
    pub(super) fn new(query: &mut Query, marks: &'a Marks<'a>) -> Self {
        let openings = |(&mode, &tag)| {
            marks
                .ties
                .openings(mode, Side::Robs, &marks.contested)
                .into_iter()
                .map(move |rule| (RuleMeaning::Bookkeeping, rule.equal(tag, 1)))
        };
        let waiting = query.relation(marks.chaining(&Stretch::default()));
        let settling = Some(marks.ties.settling()).filter(|rules| !rules.is_empty());
        let settling = settling.map(|rules| {
            query.relation(rules.into_iter().chain([Rule::default()]).map(|rule| (RuleMeaning::Bookkeeping, rule)))
        });
        let second = &marks.region.second;
        let chaining = if second.carriers.is_empty() { waiting } else { query.relation(marks.chaining(second)) };
        Self { marks, opening: query.relation(marks.robbers.iter().flat_map(openings)), waiting, settling, chaining }
    }

    /// From the pending ties of the first chain to the firings that may rob: states, tagged with
    /// the source and the robber.
    pub(super) fn aiming(&self, query: &mut Query) -> Relation {
        let Marks { region, channel, .. } = self.marks;
        let carriers = region.robbers.iter().copied().filter(|&mode| channel.parts[mode] == Part::Carrier);
        let firings = self.marks.beginnings().chain(self.marks.continuations(carriers, &region.first.links));
        let aim = |(mode, tied): (ModeId, Rule)| Some((RuleMeaning::Robbing(mode), tied.then(&self.aim(query, mode)?)));
        let rules: Vec<_> = firings.filter(|(mode, _)| region.robbers.contains(mode)).filter_map(aim).collect();
        query.relation(rules)
    }

    /// The routes to the targets that are robbed themselves, and to those that a chain reaches.
    /// Their ends name the victim too, if WeakUsage is asked.
    pub(super) fn routes(&self, query: &mut Query, firings: Route) -> Result<[Route; 2], Stop> {
        let waiting = self.wait(query, firings)?;
        self.hit(query, waiting, Aim::Targets, None)
    }

    /// Those of the `violations` in which one of the robbing `firings` leaves the target `lost`.
    pub(super) fn permanent(&self, query: &mut Query, firings: Set, violations: Set, lost: Set) -> Result<Set, Stop> {
        if lost.is_empty() {
            return Ok(Set::EMPTY);
        }
        let encoding = &query.ground.encoding;
        let tagged = |(&mode, &tag)| encoding.rules_of(mode).iter().map(move |rule| rule.clone().equal(tag, 1));
        let firing = query.kernel.relation(self.marks.robbers.iter().flat_map(tagged));
        let pairs = query.only(violations, &[SOURCE, EVENT])?;
        let firings = query.join((firings, &[STATE, SOURCE, ROBBER]), (pairs, &[SOURCE, EVENT]), Tracks::ALL)?;
        let after = query.kernel.post(firings, firing)?;
        let fatal = query.among(after, lost, &[STATE, EVENT])?;
        let before = query.kernel.pre(fatal, firing, reachable(query))?;
        query.kernel.forget(firing);
        let fatal = query.kernel.intersect(before, firings)?;
        // The tied run ends with the target's firing, so the target was not lost before.
        let hopeless = query.among(fatal, lost, &[STATE, EVENT])?;
        let fatal = query.kernel.minus(fatal, hopeless)?;
        let waiting = self.wait(query, Route::new(fatal))?;
        self.reached(query, waiting, Aim::TaggedTarget, None)
    }

    /// The usage violations in which some victim has no other robber. `robbed` holds the violations
    /// by victim, and `without` the states that are reachable without each source.
    pub(super) fn unrivalled(&self, query: &mut Query, robbed: Set, without: Set) -> Result<Set, Stop> {
        let net = query.ground.encoding.net;
        let other = |&mode: &ModeId| {
            let own = self.marks.starts.binary_search_by_key(&net.activity_of(mode), |start| start.source.activity);
            Some(own.into_iter().fold(self.aim(query, mode)?, |rule, own| rule.equal(self.marks.starts[own].tag, 0)))
        };
        let others: Vec<_> = self.marks.robbers.keys().filter_map(other).collect();
        let without = query.among(without, robbed, &[SOURCE])?;
        let others = query.image(without, others)?;
        // A rival matters only at a place where the source robs.
        let places = query.only(robbed, &[SOURCE, PLACE])?;
        let near = |(&mode, &tag): (&ModeId, _)| {
            let drained = net.modes[mode]
                .deltas()
                .filter(|d| d.1 < 0)
                .filter_map(|(cell, _)| self.marks.places.get(&net.cells[cell].place));
            drained.map(move |&place| Rule::default().equal(place, 1).set(tag, 1))
        };
        let rivals = query.image(places, self.marks.robbers.iter().flat_map(near))?;
        let others = query.among(others, rivals, &[SOURCE, ROBBER])?;
        let waiting = self.wait(query, Route::new(others))?;
        let rivalled = self.reached(query, waiting, Aim::OthersVictims, Some(robbed))?;
        let alone = query.kernel.minus(robbed, rivalled)?;
        query.only(alone, ROBBING)
    }

    fn aim(&self, query: &Query, mode: ModeId) -> Option<Rule> {
        Some(query.ground.encoding.enabled(mode)?.set(self.marks.robbers[&mode], 1))
    }

    fn wait(&self, query: &mut Query, firings: Route) -> Result<Route, Stop> {
        let route = firings.step(&mut query.kernel, self.opening)?.close(&mut query.kernel, self.waiting)?;
        query.kernel.forget(self.waiting);
        self.settling.into_iter().try_fold(route, |route, settling| route.step(&mut query.kernel, settling))
    }

    /// The tags at the ends of [`Self::hit`].
    fn reached(&self, query: &mut Query, waiting: Route, aim: Aim, wanted: Option<Set>) -> Result<Set, Stop> {
        self.hit(query, waiting, aim, wanted)?.into_iter().try_fold(Set::EMPTY, |all, route| {
            let tags = query.only(route.end(), BY_VICTIM)?;
            query.kernel.union(all, tags)
        })
    }

    /// Closes the robbers' ties. With `wanted`, only its sources, places and victims are followed.
    fn hit(&self, query: &mut Query, waiting: Route, aim: Aim, wanted: Option<Set>) -> Result<[Route; 2], Stop> {
        let (marks, net) = (self.marks, query.ground.encoding.net);
        let links = &marks.region.second.links;
        let robbed: Vec<_> = marks.region.victims.iter().flat_map(|&victim| self.robbed(query, victim, aim)).collect();
        let aimed = |(mode, rule): (ModeId, Rule)| {
            let activity = net.activity_of(mode);
            let own = net.activities[activity].modes.iter().filter_map(|mode| marks.robbers.get(mode));
            Some(match aim {
                Aim::TaggedTarget => (mode, rule.equal(*marks.targets.get(&activity)?, 1)),
                Aim::OthersVictims => (mode, own.fold(rule, |rule, &tag| rule.equal(tag, 0))),
                Aim::Targets => (mode, rule),
            })
        };
        let direct = query.relation(marks.arriving(robbed.iter().cloned().filter_map(aimed)));
        let carriers = robbed.into_iter().filter(|&(mode, _)| marks.channel.parts[mode] == Part::Carrier);
        let passing = query.relation(marks.passing_on(carriers, links));
        // The robber's tag has done its work, unless the robber might turn out to be the target.
        let forget = |(&mode, &tag): (&ModeId, _)| {
            let kept = aim == Aim::OthersVictims && marks.targets.contains_key(&net.activity_of(mode));
            (RuleMeaning::Bookkeeping, Rule::default().equal(tag, 1).set(tag, u32::from(kept)))
        };
        let forgetting = query.relation(marks.robbers.iter().map(forget));
        let last = marks.continuations(marks.region.targets.iter().copied(), links);
        let arriving = query.relation(marks.arriving(last.into_iter().filter_map(aimed)));

        let direct_route = waiting.clone().step(&mut query.kernel, direct)?;
        let mut route = waiting.step(&mut query.kernel, passing)?.step(&mut query.kernel, forgetting)?;
        if let Some(wanted) = wanted {
            route = Route::new(query.among(route.end(), wanted, &[SOURCE, PLACE, VICTIM])?);
        }
        let route = route.close(&mut query.kernel, self.chaining)?.step(&mut query.kernel, arriving)?;
        [direct, passing, forgetting, self.chaining, arriving]
            .into_iter()
            .for_each(|relation| query.kernel.forget(relation));
        Ok([direct_route, route])
    }

    /// The rules by which a pending tie of another mode robs `victim`.
    fn robbed(&self, query: &Query, victim: ModeId, aim: Aim) -> Vec<(ModeId, Rule)> {
        let (marks, net) = (self.marks, query.ground.encoding.net);
        let same_guard = net.transition_of(victim).guard.iter().filter_map(|colour| marks.deciding.get(colour));
        let other = same_guard.chain(marks.robbers.get(&victim)).fold(Rule::default(), |rule, &tag| rule.equal(tag, 0));
        let named = marks.victims.get(&victim).filter(|_| aim != Aim::TaggedTarget);
        let robbing = |(link, closing): (Link, Rule)| {
            let place = if let Link::Cell(cell) = link { marks.places.get(&net.cells[cell].place) } else { None };
            (victim, place.into_iter().chain(named).fold(closing.and(&other), |rule, &tag| rule.set(tag, 1)))
        };
        marks.ties.closings(victim, &marks.contested).into_iter().map(robbing).collect()
    }
}
