//! The six covert-channel criteria, source by source, as the definitions read.
//!
//! On a part of the graph the strong violations that are found are true. Grades and weak
//! violations speak of all runs, so they wait for the whole graph.

use super::Search;
use super::chains::{Chains, Link};
use super::fate::Fate;
use crate::budget::Stop;
use crate::criteria::{Criterion, Grade, Leak, Node, Witness};
use crate::explicit::Firing;
use crate::net::{ActivityId, CellId, ColourId, Level, ModeId, Net, PlaceId, Role};
use fixedbitset::FixedBitSet;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// For each observer, the shortest chain that ends with its firing.
type Ends = BTreeMap<ActivityId, Link>;

/// Who passes a chain on and who ends it.
#[derive(Clone, Copy)]
struct Cast<'a> {
    net: &'a Net,
    /// For the conditional criteria, the guard's colour.
    guard: Option<ColourId>,
}

impl Cast<'_> {
    /// A carrier is a relay here, and a viewer an observer.
    fn role(self, mode: ModeId) -> Role {
        match self.net.role(mode) {
            Role::Secret if self.guard.is_some() && self.net.clearance_of(mode) == Some(Level::Low) => Role::Observer,
            Role::Secret if self.guard.is_some() => Role::Relay,
            role => role,
        }
    }

    fn relays(self, links: &[Link]) -> Vec<Link> {
        those(links, |firing| self.role(firing.mode) == Role::Relay)
    }

    fn follow(self, chains: &mut Chains, links: &[Link]) -> Result<Vec<Link>, Stop> {
        chains.enabled_by(links, |mode| self.role(mode) == Role::Relay)
    }

    fn observers(self, links: impl IntoIterator<Item = Link>) -> Ends {
        let mut ends = Ends::new();
        for link in links.into_iter().filter(|link| self.role(link.firing.mode) == Role::Observer) {
            let best = ends.entry(self.net.activity_of(link.firing.mode)).or_insert(link);
            *best = std::cmp::min_by_key(*best, link, |link| link.length());
        }
        ends
    }

    /// The observers that have a firing among `robbed`, or at the end of a chain from a relay's there.
    fn hit(self, chains: &mut Chains, robbed: Vec<Link>) -> Result<Ends, Stop> {
        let onward = self.follow(chains, &self.relays(&robbed))?;
        Ok(self.observers(robbed.into_iter().chain(onward)))
    }

    /// The observers that `robbers` hit through firings of `victims`, robbed at cells that `at` picks.
    fn hit_by(
        self,
        chains: &mut Chains,
        robbers: &[Link],
        at: impl Fn(CellId) -> bool,
        victims: impl Fn(ModeId) -> bool,
    ) -> Result<BTreeMap<ActivityId, Witness>, Stop> {
        chains.aside(|chains| {
            let robbed = those(&chains.robbed_by(robbers, at)?, |firing| victims(firing.mode));
            Ok(self.hit(chains, robbed)?.into_iter().map(|(l, link)| (l, chains.witness(link))).collect())
        })
    }
}

fn those(links: &[Link], wanted: impl Fn(Firing) -> bool) -> Vec<Link> {
    links.iter().copied().filter(|link| wanted(link.firing)).collect()
}

/// What can happen in the net without one activity.
struct Without {
    activity: ActivityId,
    states: FixedBitSet,
    fires: BTreeSet<ActivityId>,
}

impl Search<'_> {
    pub(super) fn covert(&mut self) -> Result<(), Stop> {
        let net = self.net;
        let mut chains = Chains::new(net, self.graph, self.budget);
        let secrets = self.question.needs(Criterion::StrongCausal) || self.question.needs(Criterion::StrongUsage);
        for (id, activity) in net.activities.entries() {
            if secrets && activity.modes.iter().any(|&mode| net.role(mode) == Role::Secret) {
                chains.aside(|chains| self.secret(chains, id))?;
            }
            let guards: BTreeSet<_> = activity.modes.iter().flat_map(|&mode| &net.transition_of(mode).guard).collect();
            for &colour in guards.into_iter().filter(|_| self.question.needs(Criterion::StrongCond)) {
                chains.aside(|chains| self.decision(chains, id, colour))?;
            }
        }
        Ok(())
    }

    fn secret(&mut self, chains: &mut Chains, h: ActivityId) -> Result<(), Stop> {
        self.budget.check()?;
        let net = self.net;
        let cast = Cast { net, guard: None };
        let starts = chains.starts(|f| net.activity_of(f.mode) == h && net.role(f.mode) == Role::Secret);
        let chained = cast.follow(chains, &starts)?;
        let without = self.without(h);
        if self.question.needs(Criterion::StrongCausal) {
            let mut ends = cast.observers(chained.iter().copied());
            ends.extend(self.first_by_low(&starts).map(|link| (h, link)));
            for (l, link) in ends {
                let (source, target) = (Node::Activity(h), Node::Activity(l));
                let leak = Leak { criterion: Criterion::StrongCausal, source, target, via: None };
                self.report_chain(leak, chains.witness(link), &starts, l, &without)?;
            }
        }
        if self.question.needs(Criterion::StrongUsage) {
            let mut robbers: BTreeMap<PlaceId, Vec<Link>> = BTreeMap::new();
            for link in starts.into_iter().chain(cast.relays(&chained)) {
                for (cell, _) in net.modes[link.firing.mode].deltas().filter(|&(_, change)| change < 0) {
                    robbers.entry(net.cells[cell].place).or_default().push(link);
                }
            }
            for (place, robbers) in robbers {
                chains.aside(|chains| self.usage(chains, &without, place, &robbers))?;
            }
        }
        Ok(())
    }

    fn usage(&mut self, chains: &mut Chains, without: &Without, place: PlaceId, robbers: &[Link]) -> Result<(), Stop> {
        let net = self.net;
        let cast = Cast { net, guard: None };
        let at = |cell| net.cells[cell].place == place;
        let robbed = chains.robbed_by(robbers, at)?;
        let ends = cast.hit(chains, robbed.clone())?;
        let weak = if self.question.asks(Criterion::WeakUsage) && self.graph.is_complete() && !ends.is_empty() {
            self.robbed_by_no_other(chains, without, place, &robbed)
        } else {
            Ok(BTreeSet::new())
        };
        let leak = |criterion, l| {
            let (source, target) = (Node::Activity(without.activity), Node::Activity(l));
            Leak { criterion, source, target, via: Some(Node::Place(place)) }
        };
        for (&l, &link) in &ends {
            self.report(leak(Criterion::StrongUsage, l), None, chains.witness(link));
        }
        for l in weak? {
            self.report(leak(Criterion::WeakUsage, l), None, chains.witness(ends[&l]));
        }
        // Observers that the same firings cut off share one search.
        let mut last: Option<(Vec<Firing>, BTreeMap<ActivityId, Witness>)> = None;
        for &l in ends.keys().filter(|_| self.graph.is_complete()) {
            let fatal = self.fatal_to(l, robbers)?;
            let firings: Vec<_> = fatal.iter().map(|link| link.firing).collect();
            let hit = match last.take().filter(|(same, _)| *same == firings) {
                Some((_, hit)) => hit,
                None => cast.hit_by(chains, &fatal, at, |_| true)?,
            };
            let grade = if hit.contains_key(&l) { Grade::Permanent } else { Grade::Temporary };
            self.grade(leak(Criterion::StrongUsage, l), grade);
            self.grade(leak(Criterion::WeakUsage, l), grade);
            last = Some((firings, hit));
        }
        Ok(())
    }

    /// The observers that are hit through a mode among `robbed` which has no other robber.
    fn robbed_by_no_other(
        &self,
        chains: &mut Chains,
        without: &Without,
        place: PlaceId,
        robbed: &[Link],
    ) -> Result<BTreeSet<ActivityId>, Stop> {
        let net = self.net;
        let cast = Cast { net, guard: None };
        let at = |cell| net.cells[cell].place == place;
        let drains = net.modes.map(|mode| mode.deltas().any(|(cell, change)| change < 0 && at(cell)));
        let others = chains.starts(|firing| {
            drains[firing.mode] && without.states[firing.from()] && net.activity_of(firing.mode) != without.activity
        });
        let mut weak = BTreeSet::new();
        for victim in robbed.iter().map(|link| link.firing.mode).collect::<BTreeSet<_>>() {
            let hit = chains.aside(|chains| cast.hit(chains, those(robbed, |firing| firing.mode == victim)));
            let hit: Vec<_> = hit?.into_keys().collect();
            if hit.is_empty() {
                continue;
            }
            let hit_by_others = cast.hit_by(chains, &others, at, |mode| mode == victim)?;
            for l in hit {
                // The observer itself does not count as another robber.
                let excused = hit_by_others.contains_key(&l)
                    && (net.activities[l].modes.iter().all(|&mode| !drains[mode]) || {
                        let others = those(&others, |firing| net.activity_of(firing.mode) != l);
                        cast.hit_by(chains, &others, at, |mode| mode == victim)?.contains_key(&l)
                    });
                weak.extend((!excused).then_some(l));
            }
        }
        Ok(weak)
    }

    fn decision(&mut self, chains: &mut Chains, t: ActivityId, colour: ColourId) -> Result<(), Stop> {
        self.budget.check()?;
        let (net, graph) = (self.net, self.graph);
        let cast = Cast { net, guard: Some(colour) };
        let lacks_guard = |mode| !net.transition_of(mode).guard.contains(&colour);
        let starts = chains.starts(|firing| {
            net.activity_of(firing.mode) == t
                && net.role(firing.mode) != Role::Downgrader
                && !lacks_guard(firing.mode)
                && graph.label(firing.from(), colour) == Some(Level::High)
        });
        if starts.is_empty() {
            return Ok(());
        }
        let hidden = cast.relays(&starts);
        let chained = cast.follow(chains, &hidden)?;
        let robbers = [hidden, cast.relays(&chained)].concat();
        let by_robbing = cast.hit_by(chains, &robbers, |_| true, lacks_guard)?;
        let mut ends = cast.observers(chained);
        ends.extend(self.first_by_low(&starts).map(|link| (t, link)));
        let mut witnesses = by_robbing.clone();
        witnesses.extend(ends.into_iter().map(|(l, link)| (l, chains.witness(link))));

        let without = self.without(t);
        for (l, witness) in witnesses {
            let (source, target, via) = (Node::Colour(colour), Node::Activity(l), Some(Node::Activity(t)));
            let leak = Leak { criterion: Criterion::StrongCond, source, target, via };
            let grade = self.report_chain(leak, witness, &starts, l, &without)?;
            if self.question.asks(Criterion::WeakCond) && graph.is_complete() && by_robbing.contains_key(&l) {
                let fatal = self.fatal_to(l, &robbers)?;
                if let Some(witness) = cast.hit_by(chains, &fatal, |_| true, lacks_guard)?.remove(&l) {
                    self.report(Leak { criterion: Criterion::WeakCond, ..leak }, grade, witness);
                }
            }
        }
        Ok(())
    }

    /// Reports a causal or conditional violation, and the weak one if `l` needs the source.
    fn report_chain(
        &mut self,
        strong: Leak,
        witness: Witness,
        starts: &[Link],
        l: ActivityId,
        without: &Without,
    ) -> Result<Option<Grade>, Stop> {
        self.report(strong, None, witness.clone());
        let (grade, weak) = if l == without.activity {
            (Some(Grade::Inevitable), true)
        } else if self.graph.is_complete() {
            (Some(self.fate(l)?.grade(starts.iter().map(|link| link.firing.to()))), !without.fires.contains(&l))
        } else {
            return Ok(None);
        };
        if weak {
            let causal = strong.criterion == Criterion::StrongCausal;
            let criterion = if causal { Criterion::WeakCausal } else { Criterion::WeakCond };
            self.report(Leak { criterion, ..strong }, grade, witness.clone());
        }
        self.report(strong, grade, witness);
        Ok(grade)
    }

    fn first_by_low(&self, starts: &[Link]) -> Option<Link> {
        starts.iter().copied().find(|link| self.net.clearance_of(link.firing.mode) == Some(Level::Low))
    }

    /// The firings among `links` after which `l` can never fire.
    fn fatal_to(&mut self, l: ActivityId, links: &[Link]) -> Result<Vec<Link>, Stop> {
        let fate = self.fate(l)?;
        Ok(those(links, |firing| !fate.can_happen(firing.to())))
    }

    fn fate(&mut self, l: ActivityId) -> Result<Rc<Fate>, Stop> {
        self.budget.check()?;
        let of_l = || Rc::new(Fate::of(self.graph, |firing| self.net.activity_of(firing.mode) == l));
        Ok(Rc::clone(self.fates.entry(l).or_insert_with(of_l)))
    }

    fn without(&self, activity: ActivityId) -> Without {
        let other = |firing: Firing| self.net.activity_of(firing.mode) != activity;
        let states = self.graph.reach(self.graph.initial().iter().copied(), other);
        let mut fires = BTreeSet::new();
        for &firing in self.graph.firings().iter().filter(|&&firing| states[firing.from()] && other(firing)) {
            fires.insert(self.net.activity_of(firing.mode));
        }
        Without { activity, states, fires }
    }
}
