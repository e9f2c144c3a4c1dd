//! The formula files of the Model Checking Contest: reachability, CTL, LTL and upper bounds.
//!
//! Two searches share the file, each on a thread of its own. One walks from the initial state, and
//! soon settles the many formulas that a short run or a small part of the graph decides, also in a
//! net that is too large to count. The planner and the reductions of `check` help it. The other finds the reachable states once, and runs fixpoints on
//! them. Both go round the open formulas with ever more work for each, so that a hard formula never
//! holds up an easy one. Either is exact, so it does not matter which is first.

mod file;
mod front;
mod graph;
mod lasso;
mod local;
mod sets;
mod terms;
#[cfg(test)]
mod tests;

pub(crate) use file::load;

use super::formula::Formula;
use super::system::System;
use crate::analysis::planner::Planner;
use crate::budget::{Budget, Stop, deep_stack};
use crate::error::Origin;
use crate::net::skeleton::Work;
use crate::net::{Arcs, CellId, Classification, Net};
use crate::symbolic::{Encoding, Kernel, Space, Tuning};
use crate::tuning::{
    ABSTRACTION_WORK, FIRST_FIXPOINT, FIRST_WALK, LONGEST_WALK, REFUTING_ROUND, REFUTING_WORK, WALK_SEEDS,
};
use graph::{Graph, Triggers};
use lasso::Watcher;
use local::Local;
use sets::Sets;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use terms::{Constants, Node, Term, Terms};

pub(crate) struct Property {
    pub(crate) id: String,
    pub(crate) origin: Origin,
    query: Query,
}

enum Query {
    Ctl(Formula),
    Ltl(Formula),
    /// The most tokens that these cells hold together.
    Bound(Vec<CellId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Truth(bool),
    Bound(u64),
}

pub(crate) struct Values {
    /// By property.
    pub(crate) values: Vec<Option<Value>>,
    /// Why some have none.
    pub(crate) stop: Option<Stop>,
}

impl Property {
    pub(crate) fn is_bound(&self) -> bool {
        matches!(self.query, Query::Bound(_))
    }
}

/// What the two searches share.
struct Board<'a> {
    properties: &'a [Property],
    terms: Terms<'a>,
    /// By property: its term, if it is one of CTL, and its value.
    roots: Vec<Term>,
    values: Vec<OnceLock<Value>>,
    /// By term: what has been shown to be constant.
    constants: Vec<OnceLock<bool>>,
}

pub(crate) fn decide(net: &Net, properties: &[Property], budget: &Budget) -> Values {
    let board = Board::new(net, properties);
    let dismissed = Arc::new(AtomicBool::new(false));
    let own = budget.clone().cancelled_by(Arc::clone(&dismissed));
    let stop = std::thread::scope(|scope| {
        let fixpoints = deep_stack().spawn_scoped(scope, || board.by_sets(&own));
        let fixpoints = fixpoints.map_err(|e| Stop::Limit(format!("a thread could not be started: {e}")))?;
        let mut walked = board.by_walks(budget);
        while walked.is_ok() && !fixpoints.is_finished() && board.open().next().is_some() {
            std::thread::sleep(Duration::from_millis(2));
            walked = budget.check();
        }
        dismissed.store(true, Relaxed);
        walked.and(fixpoints.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let values: Vec<_> = board.values.iter().map(|value| value.get().copied()).collect();
    Values { stop: stop.err().filter(|_| values.contains(&None)), values }
}

impl<'a> Board<'a> {
    fn new(net: &'a Net, properties: &'a [Property]) -> Self {
        let mut terms = Terms::new(net);
        let root = |property: &Property| if let Query::Ctl(formula) = &property.query { terms.add(formula) } else { 0 };
        let roots = properties.iter().map(root).collect();
        let constants = vec![OnceLock::new(); terms.nodes.len()];
        Self { properties, terms, roots, values: vec![OnceLock::new(); properties.len()], constants }
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&at| self.values[at].get().is_none())
    }

    fn settle(&self, at: usize, value: Option<Value>) {
        value.into_iter().for_each(|value| _ = self.values[at].set(value));
    }

    fn constants(&self) -> Constants {
        let mut constants = self.constants.iter().map(|truth| truth.get().copied()).collect();
        self.terms.fold(&mut constants);
        constants
    }

    fn by_walks(&self, budget: &Budget) -> Result<(), Stop> {
        let (net, mut terms) = (self.terms.net, self.terms.clone());
        let watcher = |property: &Property| match &property.query {
            Query::Ltl(formula) => Watcher::against(formula, &mut terms, budget).ok(),
            _ => None,
        };
        let (watchers, triggers): (Vec<_>, _) = (self.properties.iter().map(watcher).collect(), Triggers::new(net));
        let arcs = Arcs::of(net);
        let mut planner = arcs.as_ref().map(Planner::new);
        for seed in 0..WALK_SEEDS * u64::from((LONGEST_WALK / FIRST_WALK).ilog2() + 1) {
            let work = FIRST_WALK << (seed / WALK_SEEDS);
            if let Some(arcs) = arcs.as_ref().filter(|_| seed == REFUTING_ROUND) {
                self.by_reductions(arcs, budget)?;
            }
            for at in self.open() {
                budget.check()?;
                if let Some(planner) = planner.as_mut().filter(|_| seed.is_multiple_of(WALK_SEEDS))
                    && let Some((goal, truth)) = front::reachability(&terms, self.roots[at])
                    && front::reaches(planner, &terms, goal, work)
                {
                    self.settle(at, Some(Value::Truth(truth)));
                    continue;
                }
                let constants = self.constants();
                let holds = |initial| {
                    let mut graph = Graph::new(net, &triggers, seed);
                    let start = graph.initial(initial);
                    let truth = if let Query::Ctl(_) = self.properties[at].query {
                        let mut local = Local::new(graph, &terms, &constants, seed);
                        let truth = local.holds(self.roots[at], start, work);
                        graph = local.graph;
                        truth
                    } else {
                        watchers[at].as_ref()?.accepts(&mut graph, &terms, start, work).map(|violated| !violated)
                    };
                    truth.filter(|_| !graph.overflowed)
                };
                let truths: Vec<_> = (0..net.initial.len()).map(holds).collect();
                let truth =
                    if truths.contains(&Some(false)) { Some(false) } else { truths.into_iter().min().flatten() };
                self.settle(at, truth.map(Value::Truth));
            }
        }
        Ok(())
    }

    /// Looks among the atoms of the open formulas of CTL for those that never hold.
    fn by_reductions(&self, arcs: &Arcs, budget: &Budget) -> Result<(), Stop> {
        let (mut pending, mut left) = (Vec::from_iter(self.open().map(|at| self.roots[at])), Work(REFUTING_WORK));
        let (mut seen, constants) = (vec![false; self.constants.len()], self.constants());
        while let Some(term) = pending.pop().filter(|_| left.0 > 0 && self.open().next().is_some()) {
            if std::mem::replace(&mut seen[term], true)
                || constants[term].or(self.constants[term].get().copied()).is_some()
            {
                continue;
            }
            pending.extend(self.terms.operands(term));
            if let atom @ (Node::AtLeast(_, 1..) | Node::Fireable(_)) = &self.terms.nodes[term] {
                budget.check()?;
                let allowance = ABSTRACTION_WORK + crate::tuning::REDUCTION_WORK * arcs.needs.len() as u64;
                let mut work = Work(allowance);
                if front::never_holds(arcs, atom, &mut work) {
                    _ = self.constants[term].set(false);
                }
                left.spend(allowance - work.0);
            }
        }
        Ok(())
    }

    fn by_sets(&self, budget: &Budget) -> Result<(), Stop> {
        // Labels never enable or disable a step, so they are left out.
        let encoding = Encoding::new(self.terms.net, Classification::Static).pruned();
        let space = Space::explore(encoding, Tuning::default(), budget)?.bounded()?;
        let Space { encoding, kernel, relation, initial, reachable, .. } = space;
        budget.phase("checking the formulas");
        let system = System::unwatched(&encoding, kernel, relation, [initial, reachable], budget);
        let mut sets = Sets::new(system, self.terms.clone(), self.constants());
        let mut work = FIRST_FIXPOINT;
        while self.open().next().is_some() {
            for at in self.open() {
                budget.check()?;
                sets.tidy();
                let value =
                    Kernel::attempt_in(&mut sets, Sets::kernel, work, |sets| match &self.properties[at].query {
                        Query::Ctl(_) => sets.ctl(self.roots[at]).map(Value::Truth),
                        Query::Ltl(formula) => sets.ltl(formula).map(Value::Truth),
                        Query::Bound(cells) => Ok(Value::Bound(sets.bound(cells))),
                    })?;
                self.settle(at, value);
                let shown = self.constants.iter().zip(&sets.constants);
                shown
                    .filter_map(|(shared, &truth)| Some((shared, truth?)))
                    .for_each(|(shared, truth)| _ = shared.set(truth));
            }
            work = work.saturating_add(work / 2);
        }
        Ok(())
    }
}
