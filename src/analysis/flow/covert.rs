//! The criteria of one covert channel: strong violations with their witnesses, then their grades,
//! then which of them are weak ones too. Violations are kept as sets of tags throughout.

use super::channel::Channel;
use super::fate::{EVENT, Fate};
use super::marks::{Marks, SOURCE};
use super::query::{Found, Ground, Query, STATE};
use super::region::Region;
use super::robbing::{BY_VICTIM, ROBBING, Robbing};
use crate::budget::Stop;
use crate::criteria::{Criterion, Grade};
use crate::symbolic::{Point, Route, Set, Track, Tracks};

const PAIR: &[Track] = &[SOURCE, EVENT];

struct Covert<'a> {
    query: Query<'a>,
    marks: &'a Marks<'a>,
    found: &'a mut Found,
    /// The tags of the strong violations so far.
    known: Set,
    /// Each one's position in `found`, and its tags.
    listed: Vec<(usize, Point)>,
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
        let (question, conditional) = (ground.question, marks.channel.conditional);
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
        if !ground.complete || self.known.is_empty() {
            return Ok(());
        }

        ground.budget.phase("grading");
        let query = &mut self.query;
        let pairs = if conditional { self.known } else { chained };
        let fate = Fate::new(query, &marks.events());
        let lost = fate.lost(query, self.known)?;
        let starts = after_sources(query, marks, pairs)?;
        let grades = fate.grades(query, starts, lost)?;
        let needs_permanence = !conditional || question.asks(Criterion::WeakCond);
        let permanent = if needs_permanence { robbing.permanent(query, firings, robbed, lost)? } else { Set::EMPTY };
        for (index, tags) in &self.listed {
            let leak = self.found.violations[*index].leak;
            let grade = match leak.criterion {
                Criterion::StrongUsage if query.kernel.contains(permanent, tags) => Grade::Permanent,
                Criterion::StrongUsage => Grade::Temporary,
                _ if leak.target == leak.via.unwrap_or(leak.source) => Grade::Inevitable,
                _ => grades.of(query, tags),
            };
            self.found.grade(*index, grade);
        }

        let weak_pairs = question.asks(if conditional { Criterion::WeakCond } else { Criterion::WeakCausal });
        let weak_usage = !conditional && question.asks(Criterion::WeakUsage) && !robbed.is_empty();
        if !weak_pairs && !weak_usage {
            return Ok(());
        }
        ground.budget.phase("checking the weak criteria");
        let without = without_sources(query, marks, self.known)?;
        let mut weak = if conditional { permanent } else { Set::EMPTY };
        if weak_usage {
            weak = robbing.unrivalled(query, robbed, without)?;
        }
        // A target that is its own source cannot fire without it, so that case needs no word.
        let independent = query.kernel.post(without, fate.happening)?;
        let independent = query.only(independent, PAIR)?;
        let dependent = query.kernel.minus(pairs, independent)?;
        weak = query.kernel.union(weak, dependent)?;
        for (index, _) in self.listed.iter().filter(|(_, tags)| query.kernel.contains(weak, tags)) {
            self.found.weaken(*index, question);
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

    /// Lists the new violations at the end of `route`, and gives the tags of all that are there.
    fn report(&mut self, route: &Route) -> Result<Set, Stop> {
        let query = &mut self.query;
        let tags = query.only(route.end(), ROBBING)?;
        let new = query.kernel.minus(tags, self.known)?;
        let goal = query.among(route.end(), new, ROBBING)?;
        for path in route.paths(&mut query.kernel, goal, Tracks::of(ROBBING))? {
            let point = query.kernel.part(&path.end, Tracks::of(ROBBING));
            let leak =
                self.marks.leak(&query.kernel, &point).ok_or_else(|| Stop::Limit("a chain lost its tags".into()))?;
            self.listed.push((self.found.add(leak, query.witness(&path)), point));
        }
        self.known = query.kernel.union(self.known, tags)?;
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
