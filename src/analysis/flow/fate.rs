//! Grades: whether an event must, can always, or only may happen (the Inev and CoReach fixpoints
//! of Dubreil, Jéron and Marchand). Each event has a tag, so one fixpoint serves all of them.

use super::query::{Query, STATE};
use crate::budget::Stop;
use crate::criteria::Grade;
use crate::net::ModeId;
use crate::symbolic::{Point, Relation, Rule, Set, Track, Tracks, Var, Within};

pub(super) const EVENT: Track = Track(2);

/// A firing of one of `modes` while the labels have the values beside it.
pub(super) struct Event {
    pub(super) tag: Var,
    pub(super) modes: Vec<(ModeId, Vec<(Var, u32)>)>,
}

pub(super) struct Fate {
    /// Tags each state with the events that can happen in it.
    pub(super) happening: Relation,
    /// Every firing but that of the event whose tag is set.
    avoiding: Relation,
}

/// Which combinations of tags have which grade; all others are inevitable.
pub(super) struct Grades {
    possible: Set,
    deferrable: Set,
}

impl Event {
    /// The tests that it can happen, with their modes.
    pub(super) fn tests<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = (ModeId, Rule)> + 'a {
        let encoding = &query.ground.encoding;
        self.modes.iter().filter_map(|(mode, labels)| {
            let rule = labels.iter().fold(encoding.enabled(*mode)?, |rule, &(var, value)| rule.equal(var, value));
            Some((*mode, encoding.simplified(rule)?))
        })
    }
}

impl Fate {
    pub(super) fn new(query: &mut Query, events: &[Event]) -> Self {
        let encoding = &query.ground.encoding;
        let tagging = events.iter().flat_map(|event| event.tests(query).map(|(_, rule)| rule.set(event.tag, 1)));
        let tagging: Vec<_> = tagging.collect();
        let mut of_mode = encoding.net.modes.map(|_| Vec::new());
        for event in events {
            event.modes.iter().for_each(|(mode, labels)| of_mode[*mode].push((event.tag, labels)));
        }
        let mut avoiding = Vec::new();
        for (rule, &mode) in encoding.rules.iter().zip(&encoding.modes) {
            avoiding.push(of_mode[mode].iter().fold(rule.clone(), |rule, &(tag, _)| rule.equal(tag, 0)));
            for (tag, &(var, value)) in
                of_mode[mode].iter().flat_map(|&(tag, labels)| labels.iter().map(move |label| (tag, label)))
            {
                let tagged = rule.clone().equal(tag, 1);
                let otherwise = [tagged.clone().at_most(var, value - 1), tagged.at_least(var, value + 1)];
                avoiding.extend(otherwise.into_iter().filter_map(|rule| encoding.simplified(rule)));
            }
        }
        Self { happening: query.kernel.relation(tagging), avoiding: query.kernel.relation(avoiding) }
    }

    /// The reachable states, tagged with each of the events in `tags` that can no longer happen.
    pub(super) fn lost(&self, query: &mut Query, tags: Set) -> Result<Set, Stop> {
        let at_hand = query.kernel.post(query.reachable, self.happening)?;
        let at_hand = query.among(at_hand, tags, &[EVENT])?;
        let all = everywhere(query, tags)?;
        let ahead = query.kernel.coreach(at_hand, query.firing, reachable(query))?;
        query.kernel.forget(query.firing);
        query.kernel.minus(all, ahead)
    }

    /// Grades the combinations of tags in `starts`, each by the states that it has there. `lost`
    /// is [`Self::lost`] for at least their events.
    pub(super) fn grades(&self, query: &mut Query, mut starts: Set, lost: Set) -> Result<Grades, Stop> {
        let tags = Tracks::except(&[STATE]);
        let mut settle = |query: &mut Query, find: &dyn Fn(&mut Query, Set) -> Result<Set, Stop>| {
            let states = if starts.is_empty() { starts } else { find(query, starts)? };
            let settled = query.kernel.join((starts, Tracks::ALL), (states, Tracks::of(&[STATE, EVENT])), tags)?;
            let all = query.kernel.project(starts, tags)?;
            let open = query.kernel.minus(all, settled)?;
            starts = query.kernel.join((starts, Tracks::ALL), (open, tags), Tracks::ALL)?;
            Ok(settled)
        };
        let at_once = settle(query, &|_, _| Ok(lost))?;
        let later = settle(query, &|query, open| {
            let lost = query.among(lost, open, &[EVENT])?;
            query.kernel.coreach(lost, self.avoiding, reachable(query))
        })?;
        let deferrable = settle(query, &|query, open| {
            let all = everywhere(query, open)?;
            query.kernel.forever(all, self.avoiding)
        })?;
        query.kernel.forget(self.avoiding);
        Ok(Grades { possible: query.kernel.union(at_once, later)?, deferrable })
    }
}

impl Grades {
    pub(super) fn of(&self, query: &Query, tags: &Point) -> Grade {
        if query.kernel.contains(self.possible, tags) {
            Grade::Possible
        } else if query.kernel.contains(self.deferrable, tags) {
            Grade::Deferrable
        } else {
            Grade::Inevitable
        }
    }
}

/// The reachable states, under any tags.
pub(super) fn reachable(query: &Query) -> Within {
    Within { set: query.reachable, tracks: Tracks::of(&[STATE]) }
}

/// Each reachable state with each event of `tags`.
fn everywhere(query: &mut Query, tags: Set) -> Result<Set, Stop> {
    let events = query.only(tags, &[EVENT])?;
    query.join((query.reachable, &[STATE]), (events, &[EVENT]), Tracks::ALL)
}
