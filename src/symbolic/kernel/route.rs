//! From sets back to runs: a [`Route`] remembers the stages by which a set was computed, picks the
//! state of a goal that looks nearest, and has it walked back through them.

use super::walk::{Leg, Walker};
use super::{Kernel, Point, Relation, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;

#[derive(Clone, Copy)]
struct Stage {
    relation: Relation,
    repeats: bool,
    set: Set,
}

/// A start set and what was done to it.
#[derive(Clone)]
pub(crate) struct Route {
    start: Set,
    stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub(crate) start: Point,
    /// Each step's relation, and its rule's position there.
    pub(crate) steps: Vec<(Relation, usize)>,
    pub(crate) end: Point,
}

impl Route {
    pub(crate) fn new(start: Set) -> Self {
        Self { start, stages: Vec::new() }
    }

    /// The set after the last stage.
    pub(crate) fn end(&self) -> Set {
        self.before(self.stages.len())
    }

    /// Goes on by exactly one step.
    pub(crate) fn step(self, kernel: &mut Kernel, relation: Relation) -> Result<Self, Stop> {
        let set = kernel.post(self.end(), relation)?;
        Ok(self.with(Stage { relation, repeats: false, set }))
    }

    /// Goes on by any number of steps.
    pub(crate) fn close(self, kernel: &mut Kernel, relation: Relation) -> Result<Self, Stop> {
        let set = kernel.reach(self.end(), relation)?;
        Ok(self.closed(relation, set))
    }

    /// Goes on by any number of steps, to a `set` that is known: the result of `reach` or `reach_within`.
    pub(crate) fn closed(self, relation: Relation, set: Set) -> Self {
        self.with(Stage { relation, repeats: true, set })
    }

    /// A short path to some state of `goal`, if the route reaches one.
    pub(crate) fn path(&self, kernel: &mut Kernel, goal: Set) -> Result<Option<Path>, Stop> {
        Ok(self.paths(kernel, goal, Tracks::NONE)?.pop())
    }

    /// A short path for each combination of values that the reached part of `goal` has on `tags`.
    pub(crate) fn paths(&self, kernel: &mut Kernel, goal: Set, tags: Tracks) -> Result<Vec<Path>, Stop> {
        let goal = kernel.intersect(goal, self.end())?;
        if goal.is_empty() {
            return Ok(Vec::new());
        }
        let heads = self.stages.iter().flat_map(|stage| &kernel.relations[stage.relation.0 as usize].heads);
        let heads: Vec<u32> = heads.flatten().copied().collect();
        let sets: Vec<_> = self.stages.iter().map(|stage| stage.set).collect();
        let potential = kernel.potential(self.start, None, &heads, &sets)?;
        let ends = kernel.cheapest(goal, tags, &potential)?;
        let mut walker = Walker::new(kernel, potential, &sets);
        ends.into_iter().map(|end| self.walk(&mut walker, end)).collect()
    }

    fn with(mut self, stage: Stage) -> Self {
        self.stages.push(stage);
        self
    }

    fn before(&self, stage: usize) -> Set {
        stage.checked_sub(1).map_or(self.start, |previous| self.stages[previous].set)
    }

    fn walk(&self, walker: &mut Walker, end: Point) -> Result<Path, Stop> {
        let mut point = end.clone();
        let mut steps = Vec::new();
        for (index, stage) in self.stages.iter().enumerate().rev() {
            let from = self.before(index);
            let rules;
            (point, rules) = if stage.repeats {
                walker.walk(point, Leg { from, relation: stage.relation, inside: stage.set })?
            } else {
                walker.undo(&point, stage.relation, from)?
            };
            steps.extend(rules.into_iter().map(|rule| (stage.relation, rule as usize)));
        }
        steps.reverse();
        Ok(Path { start: point, steps, end })
    }
}
