//! The system in step with an automaton: searching forwards and backwards, and paths.
//!
//! The automaton stays explicit, with one set of system states for each of its states. While it
//! stays where it is, which is nearly always, the system moves by saturation.

use super::automaton::{Automaton, Edge};
use super::system::System;
use crate::budget::Stop;
use crate::net::ModeId;
use crate::symbolic::{Path, Point, Relation, Route, Set};
use std::collections::BTreeMap;

/// System states by automaton state. No set in it is empty, so equal regions compare equal.
pub(super) type Region = BTreeMap<usize, Set>;

pub(super) fn part(region: &Region, state: usize) -> Set {
    region.get(&state).copied().unwrap_or(Set::EMPTY)
}

pub(super) struct Product<'p, 'a> {
    pub(super) system: &'p mut System<'a>,
    pub(super) automaton: &'p Automaton,
    /// How the system moves: by its steps, or by idling.
    pub(super) moves: Relation,
}

/// What a forward search found, in the order in which it did.
pub(super) struct Search {
    stages: Vec<Stage>,
    pub(super) seen: Region,
}

/// One stay in an automaton state.
struct Stage {
    state: usize,
    entered: Set,
    /// The earlier stages from which it was entered, each with the states that may have been left.
    sources: Vec<(usize, Set)>,
    /// What was reached while the automaton could still stay.
    staying: Set,
    reached: Set,
}

/// A path of the product.
pub(super) struct Walk {
    pub(super) start: Point,
    pub(super) steps: Vec<ModeId>,
    pub(super) end: (usize, Point),
}

impl Product<'_, '_> {
    /// Adds `set` to `region` at `state`, and gives what is new of it.
    pub(super) fn add(&mut self, region: &mut Region, state: usize, set: Set) -> Result<Set, Stop> {
        let new = self.system.kernel.minus(set, part(region, state))?;
        if !new.is_empty() {
            region.insert(state, self.system.kernel.union(part(region, state), new)?);
        }
        Ok(new)
    }

    /// `region` with each of its sets replaced.
    pub(super) fn map(
        &mut self,
        region: &Region,
        mut change: impl FnMut(&mut System, usize, Set) -> Result<Set, Stop>,
    ) -> Result<Region, Stop> {
        let changed = region.iter().map(|(&state, &set)| Ok((state, change(self.system, state, set)?)));
        changed.filter(|entry| !matches!(entry, Ok((_, set)) if set.is_empty())).collect()
    }

    /// The states of `within` at `state` from which the automaton can stay there.
    fn stays(&mut self, state: usize, within: &Region) -> Result<Set, Stop> {
        let mut loops = self.automaton.edges.iter().filter(|edge| edge.from == state && edge.to == state);
        let guard = loops.try_fold(Set::EMPTY, |all, edge| self.system.kernel.union(all, edge.guard))?;
        self.system.kernel.intersect(guard, part(within, state))
    }

    /// The part of `within` with a step of `moves` along one of `edges` into `goal`.
    pub(super) fn before<'e>(
        &mut self,
        goal: &Region,
        edges: impl Iterator<Item = &'e Edge>,
        moves: Relation,
        within: &Region,
    ) -> Result<Region, Stop> {
        let mut found = Region::new();
        for edge in edges {
            let allowed = self.system.kernel.intersect(edge.guard, part(within, edge.from))?;
            let sources = self.system.kernel.pre(part(goal, edge.to), moves, allowed)?;
            self.add(&mut found, edge.from, sources)?;
        }
        Ok(found)
    }

    /// The part of `within` from which a path inside it leads to `goal`.
    pub(super) fn backward(&mut self, goal: &Region, within: &Region) -> Result<Region, Stop> {
        let (mut found, mut pending) = (Region::new(), goal.clone());
        while let Some((state, set)) = pending.pop_last() {
            self.system.budget.check()?;
            let stays = self.stays(state, within)?;
            let kernel = &mut self.system.kernel;
            let last = kernel.pre(set, self.moves, stays)?;
            let earlier = kernel.coreach(last, self.moves, stays)?;
            let all = kernel.union(set, earlier)?;
            let new = Region::from([(state, self.add(&mut found, state, all)?)]);
            let entering = self.automaton.edges.iter().filter(|edge| edge.to == state && edge.from != state);
            for (from, sources) in self.before(&new, entering, self.moves, within)? {
                let unknown = self.system.kernel.minus(sources, part(&found, from))?;
                self.add(&mut pending, from, unknown)?;
            }
        }
        Ok(found)
    }

    /// Everything that a path inside `within` leads to from `start`.
    pub(super) fn forward(&mut self, start: Region, within: &Region) -> Result<Search, Stop> {
        let mut search = Search { stages: Vec::new(), seen: Region::new() };
        let mut pending = start;
        let mut sources: BTreeMap<usize, Vec<(usize, Set)>> = BTreeMap::new();
        while let Some((state, entered)) = pending.pop_first() {
            self.system.budget.check()?;
            let stays = self.stays(state, within)?;
            let kernel = &mut self.system.kernel;
            let first = kernel.intersect(entered, stays)?;
            let staying = kernel.reach_within(first, self.moves, stays)?;
            let stayed = kernel.post(staying, self.moves)?;
            let stayed = kernel.intersect(stayed, part(within, state))?;
            let reached = kernel.union(entered, stayed)?;
            let new = self.add(&mut search.seen, state, reached)?;
            for edge in self.automaton.edges.iter().filter(|edge| edge.from == state && edge.to != state) {
                let kernel = &mut self.system.kernel;
                let leaving = kernel.intersect(new, edge.guard)?;
                let arriving = kernel.post(leaving, self.moves)?;
                let arriving = kernel.intersect(arriving, part(within, edge.to))?;
                let arriving = kernel.minus(arriving, part(&search.seen, edge.to))?;
                if !self.add(&mut pending, edge.to, arriving)?.is_empty() {
                    sources.entry(edge.to).or_default().push((search.stages.len(), leaving));
                }
            }
            let sources = sources.remove(&state).unwrap_or_default();
            search.stages.push(Stage { state, entered, sources, staying, reached });
        }
        Ok(search)
    }

    /// A short path from the start of `search`, which began at one automaton state, into `goal`.
    pub(super) fn walk(&mut self, search: &Search, goal: &Region) -> Result<Option<Walk>, Stop> {
        for stage in &search.stages {
            let met = self.system.kernel.intersect(stage.reached, part(goal, stage.state))?;
            if !met.is_empty() {
                return self.walk_back(search, stage, met).map(Some);
            }
        }
        Ok(None)
    }

    fn walk_back<'s>(&mut self, search: &'s Search, mut stage: &'s Stage, mut goal: Set) -> Result<Walk, Stop> {
        let state = stage.state;
        let kernel = &mut self.system.kernel;
        let mut pieces: Vec<Path> = Vec::new();
        loop {
            let stay = if kernel.intersect(stage.entered, goal)?.is_empty() {
                let first = kernel.intersect(stage.entered, stage.staying)?;
                Route::new(first).closed(self.moves, stage.staying).step(kernel, self.moves)?
            } else {
                Route::new(stage.entered)
            };
            let stay = stay.path(kernel, goal)?.ok_or_else(lost)?;
            let entry = kernel.singleton(&stay.start);
            pieces.push(stay);
            if stage.sources.is_empty() {
                break;
            }
            let mut arrival = None;
            for &(earlier, leaving) in &stage.sources {
                if let Some(path) = Route::new(leaving).step(kernel, self.moves)?.path(kernel, entry)? {
                    arrival = Some((earlier, path));
                    break;
                }
            }
            let (earlier, path) = arrival.ok_or_else(lost)?;
            (stage, goal) = (&search.stages[earlier], kernel.singleton(&path.start));
            pieces.push(path);
        }
        let steps = pieces.iter().rev().flat_map(|piece| self.system.modes_of(piece)).collect();
        Ok(Walk { start: pieces[pieces.len() - 1].start.clone(), steps, end: (state, pieces[0].end.clone()) })
    }
}

/// For a run that the sets promise and that cannot be found. It must end as `unknown`, never as a pass.
pub(super) fn lost() -> Stop {
    Stop::Limit("a counterexample could not be rebuilt, which is a fault in ifcert".into())
}
