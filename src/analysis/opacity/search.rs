//! Opacity: a search for the shortest observation that has no innocent explanation.
//!
//! Every notion is one breadth-first search over pairs of state sets. The *actual* states show that
//! the observation can happen, and the *cover* holds the ends of its innocent explanations. At
//! first every run is innocent. At some step the observer starts to *suspect*: the runs that have
//! the secret there leave the cover. If the cover runs empty within K more events, the secret is out.

use super::frontier::{Frontier, Pair};
use super::plant::{Plant, Run};
use super::{Secret, View};
use crate::budget::{Budget, Stop};
use crate::net::Net;
use crate::policy::secrets::{Notion, Strength};
use crate::symbolic::Set;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub(crate) notion: Notion,
    /// For [`Notion::KStep`].
    pub(crate) k: usize,
    pub(crate) strength: Strength,
}

/// A run of which the observer sees enough to be sure.
#[derive(Clone, Debug)]
pub(crate) struct Disclosure {
    pub(crate) run: Run,
    /// How many events before the end the step lies, or the stretch begins, that the observer is sure of.
    pub(crate) ago: usize,
    /// The observer is sure that the secret does not hold.
    pub(crate) negated: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) disclosure: Option<Disclosure>,
    pub(crate) stop: Option<Stop>,
    /// How many pairs were kept.
    pub(crate) estimates: usize,
    /// No run has the secret at all.
    pub(crate) vacuous: bool,
}

pub(crate) fn check(net: &Net, secret: &Secret, view: &View, question: Question, budget: &Budget) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.stop = decide(net, secret, view, question, budget, &mut outcome).err();
    outcome
}

fn decide(
    net: &Net,
    secret: &Secret,
    view: &View,
    question: Question,
    budget: &Budget,
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let mut plant = Plant::new(net, secret, view, budget)?;
    let possible = if question.notion == Notion::InitialState { plant.side.initial } else { plant.side.reachable };
    outcome.vacuous = plant.kernel.intersect(possible, plant.side.secret)?.is_empty();
    budget.phase("searching the observer's estimates");
    let mut shortest = usize::MAX;
    for (index, guilty) in plant.guilty_sets(question.notion)?.into_iter().enumerate() {
        let mut search = Search::new(&mut plant, guilty, Scheme::of(question))?;
        let found = search.run(shortest);
        outcome.estimates += search.nodes.len();
        if let Some(Found { events, ago }) = found? {
            let run = plant.run_behind(net, &events)?;
            outcome.disclosure = Some(Disclosure { run, ago, negated: index == 1 });
            shortest = events.len();
        }
    }
    Ok(())
}

/// Which runs stay innocent through one step: an event and the silent moves after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Innocent {
    All,
    /// Those that enter the step outside the secret.
    OnEntry,
    /// Those that are outside it at some time.
    Once,
    /// Those that are outside it all the time.
    Throughout,
}

#[derive(Clone, Copy)]
struct Scheme {
    /// The step at which suspicion starts, and those after it.
    first: Innocent,
    later: Innocent,
    /// For how many events suspicion lasts, if not for ever.
    window: Option<usize>,
    /// Suspicion starts with the run or not at all.
    from_the_start: bool,
}

impl Scheme {
    fn of(Question { notion, k, strength }: Question) -> Self {
        let (first, later) = match (notion, strength) {
            (Notion::Trace | Notion::Inevitable | Notion::TwoSided | Notion::InitialState, _) => {
                (Innocent::OnEntry, Innocent::All)
            }
            (Notion::CurrentState, _) | (_, Strength::Weak) => (Innocent::Once, Innocent::All),
            (_, Strength::Strong) => (Innocent::Throughout, Innocent::Throughout),
            (_, Strength::SeparateOne) => (Innocent::Throughout, Innocent::All),
            (_, Strength::JointTwo) => (Innocent::Once, Innocent::Once),
        };
        let window = match notion {
            Notion::InitialState | Notion::InfiniteStep => None,
            Notion::KStep => Some(k),
            _ => Some(0),
        };
        // Suspicion that never ends and spares no step loses nothing by starting first.
        let from_the_start = notion == Notion::InitialState || (window.is_none() && later != Innocent::All);
        Self { first, later, window, from_the_start }
    }
}

#[derive(Clone, Copy)]
struct Node {
    actual: Set,
    cover: Set,
    /// The events since suspicion started, if it has.
    suspected: Option<usize>,
    /// The node before, and the event from there.
    origin: Option<(usize, usize)>,
}

struct Found {
    events: Vec<usize>,
    ago: usize,
}

struct Search<'a> {
    plant: &'a mut Plant,
    scheme: Scheme,
    guilty: Set,
    innocent: Set,
    /// The states from which a guilty one can be reached.
    at_risk: Set,
    /// In breadth-first order.
    nodes: Vec<Node>,
    frontier: Frontier<Node>,
}

impl<'a> Search<'a> {
    fn new(plant: &'a mut Plant, guilty: Set, scheme: Scheme) -> Result<Self, Stop> {
        let innocent = plant.kernel.minus(plant.side.reachable, guilty)?;
        let at_risk = plant.kernel.coreach(guilty, plant.side.all, plant.side.reachable)?;
        Ok(Self { plant, scheme, guilty, innocent, at_risk, nodes: Vec::new(), frontier: Frontier::new() })
    }

    /// Looks at observations of fewer than `limit` events.
    fn run(&mut self, limit: usize) -> Result<Option<Found>, Stop> {
        let initial = self.plant.side.initial;
        let start = Node { actual: initial, cover: initial, suspected: None, origin: None };
        if limit > 0 && self.enter(start)? {
            return Ok(Some(self.found(start)));
        }
        for _ in 1..limit {
            let first = self.nodes.len();
            let layer = self.frontier.take(&mut self.plant.kernel)?;
            if layer.is_empty() {
                break;
            }
            self.nodes.extend(layer.into_iter().map(|(pair, node)| Node { actual: pair.actual, ..node }));
            for index in first..self.nodes.len() {
                if let Some(last) = self.expand(index)? {
                    return Ok(Some(self.found(last)));
                }
            }
        }
        Ok(None)
    }

    /// Tries each event after a node, up to one that lets the secret out.
    fn expand(&mut self, index: usize) -> Result<Option<Node>, Stop> {
        let node = self.nodes[index];
        for event in 0..self.plant.side.events.len() {
            let actual = self.plant.after(node.actual, event)?;
            if actual.is_empty() {
                continue;
            }
            let cover = if node.cover == node.actual { actual } else { self.plant.after(node.cover, event)? };
            let suspected = node.suspected.map(|events| events + 1);
            let next = Node { actual, cover, suspected, origin: Some((index, event)) };
            if self.enter(next)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// Takes a pair, as an event leaves it, through its silent moves. True if the secret is out.
    fn enter(&mut self, entry: Node) -> Result<bool, Stop> {
        let actual = self.plant.closure(entry.actual)?;
        let innocent = if entry.suspected.is_some() { self.scheme.later } else { self.scheme.first };
        if self.scheme.window == Some(0) {
            let judged = if innocent == Innocent::Once { self.plant.closure(entry.cover)? } else { entry.cover };
            if self.plant.kernel.minus(judged, self.guilty)?.is_empty() {
                return Ok(true);
            }
        } else {
            let cover = self.through_step(entry.cover, innocent)?;
            if cover.is_empty() {
                return Ok(true);
            }
            let events = entry.suspected.unwrap_or(0);
            let pointless =
                entry.suspected.is_none() && !self.scheme.from_the_start && cover == self.plant.closure(entry.cover)?;
            if !pointless && self.scheme.window.is_none_or(|window| events < window) {
                // A state that is in the cover explains all that it can still do, unless later steps count too.
                let explained = if self.scheme.later == Innocent::All { cover } else { Set::EMPTY };
                let actual = self.plant.kernel.minus(actual, explained)?;
                self.keep(Node { actual, cover, suspected: Some(events), ..entry })?;
            }
        }
        if entry.suspected.is_none() && !self.scheme.from_the_start {
            let cover = self.plant.closure(entry.cover)?;
            let everywhere = self.at_risk == self.plant.side.reachable;
            let actual = if everywhere { actual } else { self.plant.kernel.intersect(actual, self.at_risk)? };
            self.keep(Node { actual, cover, ..entry })?;
        }
        Ok(false)
    }

    fn through_step(&mut self, entry: Set, innocent: Innocent) -> Result<Set, Stop> {
        let plant = &mut *self.plant;
        let start = match innocent {
            Innocent::All => entry,
            Innocent::OnEntry => plant.kernel.minus(entry, self.guilty)?,
            Innocent::Once => {
                let closed = plant.closure(entry)?;
                plant.kernel.minus(closed, self.guilty)?
            }
            Innocent::Throughout => {
                let start = plant.kernel.minus(entry, self.guilty)?;
                return plant.kernel.reach_within(start, plant.side.silent, self.innocent);
            }
        };
        plant.closure(start)
    }

    fn keep(&mut self, node: Node) -> Result<(), Stop> {
        let age = node.suspected.map(|events| if self.scheme.window.is_some() { events } else { 0 });
        self.frontier.offer(&mut self.plant.kernel, Pair { actual: node.actual, cover: node.cover, age }, node)
    }

    fn found(&self, last: Node) -> Found {
        let origins = std::iter::successors(last.origin, |&(node, _)| self.nodes[node].origin);
        let mut events: Vec<usize> = origins.map(|(_, event)| event).collect();
        events.reverse();
        Found { events, ago: last.suspected.unwrap_or(0) }
    }
}
