//! The criteria of one covert channel: strong violations with their witnesses, then which of them
//! are weak ones too, then their grades. Violations are kept as sets of tags throughout.

use super::channel::Channel;
use super::fate::{EVENT, Fate};
use super::ledger::Wants;
use super::marks::{Marks, SOURCE};
use super::query::{Found, Ground, Query, STATE};
use super::region::Region;
use super::robbing::{BY_VICTIM, ROBBING, Robbing};
use crate::budget::Stop;
use crate::criteria::{Criterion, Grade, Leak};
use crate::symbolic::{Point, Route, Set, Track, Tracks};
use rustc_hash::FxHashMap;

const PAIR: &[Track] = &[SOURCE, EVENT];

struct Covert<'a> {
    query: Query<'a>,
    marks: &'a Marks<'a>,
    found: &'a mut Found,
    /// The tags of the strong violations so far.
    known: Set,
    /// The tags of each finding, and what is wanted of it.
    listed: Vec<(Point, Wants)>,
}

pub(super) fn decide(ground: &Ground, channel: &Channel, region: &Region, found: &mut Found) -> Result<(), Stop> {
    let mut layout = ground.layout.clone();
    let marks = Marks::new(ground, channel, region, &mut layout);
    let mut covert =
        Covert { query: Query::new(ground, layout)?, marks: &marks, found, known: Set::EMPTY, listed: Vec::new() };
    let result = covert.decide();
    covert.found.nodes = covert.query.kernel.node_count();
    result
}

impl Covert<'_> {
    fn decide(&mut self) -> Result<(), Stop> {
        let (ground, marks) = (self.query.ground, self.marks);
        let conditional = marks.channel.conditional;
        ground.budget.phase("following chains");
        let pending = self.pending()?;
        let mut chained = Set::EMPTY;
        if marks.channel.chains {
            let last = marks.continuations(marks.region.targets.iter().copied(), &marks.region.first.links);
            let arriving = self.query.relation(marks.arriving(last));
            let route = pending.clone().step(&mut self.query.kernel, arriving)?;
            chained = self.report(&route)?;
        }

        ground.budget.phase("following robbings");
        let robbing = Robbing::new(&mut self.query, marks);
        let (mut firings, mut robbed) = (Set::EMPTY, Set::EMPTY);
        if marks.channel.robbings {
            let aiming = robbing.aiming(&mut self.query);
            let route = pending.step(&mut self.query.kernel, aiming)?;
            firings = route.end();
            for route in robbing.routes(&mut self.query, route)? {
                self.report(&route)?;
                let tags = self.query.only(route.end(), BY_VICTIM)?;
                robbed = self.query.kernel.union(robbed, tags)?;
            }
        }
        if !ground.complete {
            return Ok(());
        }

        let Self { query, found, listed, known, .. } = self;
        let unweighed = query.set_of(listed.iter().filter(|one| one.1.weak).map(|one| &one.0))?;
        let ungraded = query.set_of(listed.iter().filter(|one| one.1.grade).map(|one| &one.0))?;
        let (pairs, fate) = (if conditional { *known } else { chained }, Fate::new(query, &marks.events()));
        // Where the target is lost after a robbing, a decision's leak is weak and a secret's is permanent.
        let fatal = |query: &mut Query, tags: Set, lost: Set| {
            let robbed = query.among(robbed, tags, ROBBING)?;
            if robbed.is_empty() { Ok(robbed) } else { robbing.permanent(query, firings, robbed, lost) }
        };
        if !unweighed.is_empty() {
            ground.budget.phase("checking the weak criteria");
            let without = without_sources(query, marks, unweighed)?;
            let independent = query.kernel.post(without, fate.happening)?;
            let (independent, own) = (query.only(independent, PAIR)?, query.kernel.intersect(pairs, unweighed)?);
            let dependent = query.kernel.minus(own, independent)?;
            let rest = query.kernel.minus(unweighed, dependent)?;
            let rest = query.among(robbed, rest, ROBBING)?;
            let weak = if rest.is_empty() {
                rest
            } else if conditional {
                let lost = fate.lost(query, rest)?;
                fatal(query, rest, lost)?
            } else {
                robbing.unrivalled(query, rest, without)?
            };
            let weak = query.kernel.union(weak, dependent)?;
            for (finding, (tags, _)) in found.findings.iter_mut().zip(&*listed).filter(|(_, one)| one.1.weak) {
                finding.weak = Some(query.kernel.contains(weak, tags));
            }
        }
        found.listed = true;
        if ungraded.is_empty() {
            return Ok(());
        }

        ground.budget.phase("grading");
        let (lost, pairs) = (fate.lost(query, ungraded)?, query.kernel.intersect(pairs, ungraded)?);
        let starts = after_sources(query, marks, pairs)?;
        let grades = fate.grades(query, starts, lost)?;
        let permanent = if conditional { Set::EMPTY } else { fatal(query, ungraded, lost)? };
        for (finding, (tags, _)) in found.findings.iter_mut().zip(&*listed).filter(|(_, one)| one.1.grade) {
            finding.grade = Some(match finding.leak.criterion {
                Criterion::StrongUsage if query.kernel.contains(permanent, tags) => Grade::Permanent,
                Criterion::StrongUsage => Grade::Temporary,
                _ => grades.of(query, tags),
            });
        }
        Ok(())
    }

    /// The route to each source's pending ties.
    fn pending(&mut self) -> Result<Route, Stop> {
        let (query, marks) = (&mut self.query, self.marks);
        let first = &marks.region.first;
        let choosing = marks.choosing(query);
        let route = query.route().step(&mut query.kernel, choosing)?;
        if first.links.is_empty() {
            return Ok(route);
        }
        let chaining =
            query.relation(marks.chaining(first).into_iter().chain(marks.passing_on(marks.beginnings(), &first.links)));
        let route = route.close(&mut query.kernel, chaining)?;
        query.kernel.forget(chaining);
        Ok(route)
    }

    /// Lists the new violations at the end of `route` of which something is wanted, and gives the tags of all.
    fn report(&mut self, route: &Route) -> Result<Set, Stop> {
        let Self { query, marks, found, known, listed } = self;
        let leak_at = |query: &Query, point: &Point| -> Result<Leak, Stop> {
            marks.leak(&query.kernel, point).ok_or_else(|| Stop::Limit("a chain lost its tags".into()))
        };
        let tags = query.only(route.end(), ROBBING)?;
        let (new, first) = (query.kernel.minus(tags, *known)?, listed.len());
        let mut positions = FxHashMap::default();
        for point in query.points(new, ROBBING)? {
            let leak = leak_at(query, &point)?;
            let wants = (query.ground.wants)(&leak);
            if wants.any() {
                positions.insert(leak, found.add(leak));
                listed.push((point, wants));
            }
        }
        let unshown = query.set_of(listed[first..].iter().filter(|one| one.1.witness).map(|one| &one.0))?;
        let goal = query.among(route.end(), unshown, ROBBING)?;
        for path in route.paths(&mut query.kernel, goal, Tracks::of(ROBBING))? {
            let leak = leak_at(query, &query.kernel.part(&path.end, Tracks::of(ROBBING)))?;
            found.findings[positions[&leak]].witness = Some(query.witness(&path));
        }
        *known = query.kernel.union(*known, tags)?;
        Ok(tags)
    }
}

/// For each of the `pairs`, the states right after a firing of its source.
fn after_sources(query: &mut Query, marks: &Marks, pairs: Set) -> Result<Set, Stop> {
    let mut rules = Vec::new();
    for (start, counts) in marks.starts.iter().filter_map(|start| Some((start, marks.counts(start)?))) {
        let firings = start.source.modes.iter().flat_map(|&mode| query.ground.encoding.rules_of(mode));
        rules.extend(firings.map(|rule| counts.clone().and(rule).and(&marks.tagging(start))));
    }
    let after = query.image(query.reachable, rules)?;
    query.join((after, &[STATE, SOURCE]), (pairs, PAIR), Tracks::ALL)
}

/// For each source among `tags`, the states that are reachable without any mode of its activity.
fn without_sources(query: &mut Query, marks: &Marks, tags: Set) -> Result<Set, Stop> {
    let encoding = &query.ground.encoding;
    let mut own = encoding.net.activities.map(|_| Vec::new());
    marks.starts.iter().for_each(|start| own[start.source.activity].push(start.tag));
    let barred = |(rule, &mode): (&crate::symbolic::Rule, _)| {
        own[encoding.net.activity_of(mode)].iter().fold(rule.clone(), |rule, &tag| rule.equal(tag, 0))
    };
    let relation = query.kernel.relation(encoding.rules.iter().zip(&encoding.modes).map(barred));
    let sources = query.only(tags, &[SOURCE])?;
    let start = query.join((query.initial, &[STATE]), (sources, &[SOURCE]), Tracks::ALL)?;
    let without = query.kernel.reach(start, relation);
    query.kernel.forget(relation);
    without
}
