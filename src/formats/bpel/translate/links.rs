//! Links and dead-path elimination. In each run of its flow a link gets one token, true or false,
//! and loses it once: to its target's join, or because that target will not be reached.
//!
//! A join takes its links one by one along the decision diagram of its condition, so its size is
//! that diagram's and not the number of combinations.

use super::Translator;
use super::draft::{ModePlan, Spot};
use crate::error::Result;
use crate::formats::bpel::model::{Join, Model, Node};
use crate::net::Phase;
use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet};

/// A written join condition is refused past this many links, or nodes in its diagram.
const JOIN_SIZE: usize = 20_000;

#[derive(Clone, Copy)]
struct Places {
    holds: Spot,
    fails: Spot,
    /// Its target will not be reached.
    unwanted: Spot,
    taken: Spot,
}

pub(super) struct Links {
    /// Of the copy of its flow that is being translated.
    places: Vec<Option<Places>>,
    /// Each end's activity, link, and whether it is the source; sorted.
    ends: Vec<(Node, usize, bool)>,
}

impl Links {
    pub(super) fn of(model: &Model) -> Self {
        let both = model
            .links
            .iter()
            .enumerate()
            .flat_map(|(i, link)| [(link.sources[0], i, true), (link.targets[0], i, false)]);
        let mut ends: Vec<_> = both.collect();
        ends.sort_unstable();
        Self { places: vec![None; model.links.len()], ends }
    }

    fn places(&self, link: usize) -> Places {
        self.places[link].expect("a link's ends lie within its flow")
    }
}

/// What is left of a join condition once some of its links are known.
#[derive(Clone, PartialEq)]
enum Rest {
    /// The default condition: whether a link was true.
    Any(bool),
    Written(Bdd),
    Free,
}

impl Rest {
    fn after(&self, position: usize, value: bool) -> Self {
        match self {
            Self::Any(seen) => Self::Any(seen | value),
            Self::Written(rest) => Self::Written(rest.var_restrict(BddVariable::from_index(position), value)),
            Self::Free => Self::Free,
        }
    }

    /// Whether it can have this value, with all links known.
    fn can_be(&self, value: bool) -> bool {
        match self {
            Self::Any(seen) => *seen == value,
            Self::Written(rest) => rest.is_true() == value,
            Self::Free => true,
        }
    }
}

/// `None` if it is too large.
fn diagram(join: &Join, links: &BddVariableSet) -> Option<Bdd> {
    let fold = |parts: &[Join], empty: Bdd, with: fn(&Bdd, &Bdd) -> Bdd| {
        parts
            .iter()
            .try_fold(empty, |all, part| Some(with(&all, &diagram(part, links)?)).filter(|d| d.size() <= JOIN_SIZE))
    };
    match join {
        &Join::Link(position) => Some(links.mk_var(BddVariable::from_index(position))),
        Join::Constant(false) => Some(links.mk_false()),
        Join::Constant(true) | Join::Free => Some(links.mk_true()),
        Join::Not(inner) => Some(diagram(inner, links)?.not()),
        Join::All(parts) => fold(parts, links.mk_true(), Bdd::and),
        Join::Any(parts) => fold(parts, links.mk_false(), Bdd::or),
        Join::Same(left, right) => Some(diagram(left, links)?.iff(&diagram(right, links)?)),
    }
}

impl Translator<'_> {
    fn link_activity(&self, link: usize) -> usize {
        self.model.activities.len() + link
    }

    /// Makes the places of `link`, and gives the one that its flow must wait for.
    pub(super) fn open_link(&mut self, link: usize) -> Spot {
        let owner = self.link_activity(link);
        let [holds, fails, unwanted, taken] = [(); 4].map(|()| self.place(owner));
        self.draft.link(owner, holds, fails);
        self.draft.serve(taken, unwanted);
        self.draft.extend(
            [holds, fails].map(|value| ModePlan::new(owner, Phase::Internal, unwanted).taking([value]).to(taken)),
        );
        self.links.places[link] = Some(Places { holds, fails, unwanted, taken });
        taken
    }

    /// What the links that leave or enter `node` get when it is not performed.
    pub(super) fn dead_path(&self, node: Node, with_own_targets: bool) -> Vec<Spot> {
        let inside = self.model.within(node);
        let ends = &self.links.ends[self.links.ends.partition_point(|&(at, ..)| at < node)..];
        let crossing = ends.iter().take_while(|(at, ..)| inside.contains(at)).filter(|&&(at, link, is_source)| {
            !inside.contains(&self.model.links[link].flow) && (is_source || with_own_targets || at != node)
        });
        let spot = |&(_, link, is_source): &(Node, usize, bool)| {
            if is_source { self.links.places(link).fails } else { self.links.places(link).unwanted }
        };
        crossing.map(spot).collect()
    }

    pub(super) fn failed_sources(&self, node: Node) -> Vec<Spot> {
        self.model.activities[node].sources.iter().map(|&link| self.links.places(link).fails).collect()
    }

    /// Evaluates the transition conditions of `node`, one after the other.
    pub(super) fn set_links(&mut self, node: Node, mut at: Spot, exit: Spot) {
        let sources = &self.model.activities[node].sources;
        for (position, &index) in sources.iter().enumerate() {
            let (link, places) = (&self.model.links[index], self.links.places(index));
            let next = if position + 1 == sources.len() { exit } else { self.place(node) };
            let owner = self.link_activity(index);
            for &fault in &link.failures {
                let unset = sources[position..].iter().map(|&link| self.links.places(link).fails);
                let step = self.unstopped(owner, Phase::Abort, at).giving(unset);
                let step = self.following(step, owner, link.condition.as_ref());
                self.raise(step, fault);
            }
            let step = ModePlan::new(owner, Phase::Whole, at).to(next);
            let mut step = self.deciding(step, link.condition.as_ref());
            if link.condition.is_some() {
                self.draft.add(step.clone().to(places.fails));
                self.first_in(link.targets[0], &mut step.transition.chooses);
            }
            self.draft.add(step.to(places.holds));
            at = next;
        }
    }

    fn condition(&self, node: Node) -> Result<Rest> {
        let activity = &self.model.activities[node];
        let count = activity.targets.len();
        match &activity.join {
            None => Ok(Rest::Any(false)),
            Some(Join::Free) => Ok(Rest::Free),
            Some(join) => (count <= JOIN_SIZE)
                .then(|| diagram(join, &BddVariableSet::new_anonymous(count as u16)))
                .flatten()
                .map(Rest::Written)
                .ok_or_else(|| {
                    activity.element.origin.error(format!("the join condition is larger than the limit of {JOIN_SIZE}"))
                }),
        }
    }

    /// Waits for the incoming links of `node`. Gives the place that is marked if it is to run.
    pub(super) fn join(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<Spot> {
        let activity = &self.model.activities[node];
        if activity.targets.is_empty() {
            return Ok(entry);
        }
        let mut level = vec![(self.condition(node)?, entry)];
        for (position, &link) in activity.targets.iter().enumerate() {
            let (owner, places) = (self.link_activity(link), self.links.places(link));
            level.iter().for_each(|&(_, at)| self.stoppable(at));
            self.owe(&[places.unwanted]);
            let mut next: Vec<(Rest, Spot)> = Vec::new();
            for ((rest, at), (value, token)) in
                level.iter().flat_map(|l| [(l, (true, places.holds)), (l, (false, places.fails))])
            {
                let rest = rest.after(position, value);
                let to = next
                    .iter()
                    .find(|(known, _)| *known == rest)
                    .map(|&(_, to)| to)
                    .unwrap_or_else(|| self.place(node));
                if next.iter().all(|&(_, known)| known != to) {
                    next.push((rest, to));
                }
                self.draft.add(ModePlan::new(owner, Phase::Internal, *at).taking([token]).giving([to, places.taken]));
            }
            level = next;
        }
        let at = |value| level.iter().find(|(rest, _)| rest.can_be(value)).map(|&(_, at)| at);
        match at(false) {
            Some(refused) if activity.suppresses_join_failure => {
                self.draft.add(ModePlan::new(node, Phase::Skip, refused).giving(self.dead_path(node, false)).to(exit));
            }
            Some(refused) => {
                self.stoppable(refused);
                self.raise(self.unstopped(node, Phase::Abort, refused), self.model.raised("joinFailure"));
            }
            None => {}
        }
        Ok(at(true).unwrap_or_else(|| self.place(node)))
    }
}
