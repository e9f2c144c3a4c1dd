//! CTL by labelling: each part of the formula becomes the set of states that satisfy it, through
//! EX, EU and EG. Every state has a fair run, so fairness changes only EG.
//!
//! A counterexample follows the negated formula for as long as one run can show it.

use super::automaton::Automaton;
use super::cycles::Cycles;
use super::formula::{Formula, Operator};
use super::product::{Product, Region, lost, part};
use super::system::System;
use super::{Ending, Fairness, Trace, ltl};
use crate::budget::Stop;
use crate::symbolic::{Point, Route, Set};
use std::rc::Rc;

pub(super) struct Labelled {
    pub(super) states: Set,
    reason: Reason,
    /// Whether more steps in the system could add states, and whether they could remove some.
    pub(super) may_grow: bool,
    pub(super) may_shrink: bool,
}

type Node = Rc<Labelled>;

enum Reason {
    Proposition,
    Not(Node),
    /// A conjunction or a disjunction.
    Parts(Vec<Node>),
    Next(Node),
    Until(Set, Node),
    Always(Set),
}

pub(super) struct Labeller<'s, 'a> {
    pub(super) system: &'s mut System<'a>,
    pub(super) fairness: Fairness,
}

impl Labeller<'_, '_> {
    pub(super) fn label(&mut self, formula: &Formula) -> Result<Node, Stop> {
        let Some(operator) = formula.operator().filter(|_| !formula.is_propositional()) else {
            return Ok(node(self.system.satisfying(formula)?, Reason::Proposition, &[]));
        };
        let inner = if operator.is_quantifier() { &formula.operands()[0] } else { formula };
        let parts = inner.operands().iter().map(|part| self.label(part)).collect::<Result<Vec<_>, _>>()?;
        let (a, b) = (&parts[0], &parts[parts.len() - 1]);
        match (operator, inner.operator()) {
            (Operator::OnSomeRun, Some(temporal)) => self.on_some_run(temporal, a, b),
            (Operator::OnAllRuns, Some(temporal)) => {
                let (not_a, not_b) = (self.not(a)?, self.not(b)?);
                let broken = match temporal {
                    Operator::Until => self.on_some_run(Operator::Release, &not_a, &not_b)?,
                    Operator::Release => self.until(&not_a, &not_b)?,
                    Operator::WeakUntil => {
                        let neither = self.join(Operator::And, vec![not_a, not_b.clone()])?;
                        self.until(&not_b, &neither)?
                    }
                    _ => self.next(&not_a)?,
                };
                self.not(&broken)
            }
            (Operator::Not, _) => self.not(a),
            (Operator::Implies, _) => self.implies(a, b),
            (Operator::Iff, _) => {
                let directions = vec![self.implies(a, b)?, self.implies(b, a)?];
                self.join(Operator::And, directions)
            }
            _ => self.join(operator, parts),
        }
    }

    fn on_some_run(&mut self, temporal: Operator, a: &Node, b: &Node) -> Result<Node, Stop> {
        let (kept, goal) = match temporal {
            Operator::Until => return self.until(a, b),
            Operator::WeakUntil => (a, b.clone()),
            Operator::Release => (b, self.join(Operator::And, vec![a.clone(), b.clone()])?),
            _ => return self.next(a),
        };
        let ways = vec![self.until(kept, &goal)?, self.always(kept)?];
        self.join(Operator::Or, ways)
    }

    fn not(&mut self, operand: &Node) -> Result<Node, Stop> {
        let (states, reason) = (self.system.complement(operand.states)?, Reason::Not(operand.clone()));
        Ok(Rc::new(Labelled { states, reason, may_grow: operand.may_shrink, may_shrink: operand.may_grow }))
    }

    fn implies(&mut self, premise: &Node, conclusion: &Node) -> Result<Node, Stop> {
        let cases = vec![self.not(premise)?, conclusion.clone()];
        self.join(Operator::Or, cases)
    }

    fn join(&mut self, operator: Operator, parts: Vec<Node>) -> Result<Node, Stop> {
        let states = self.system.connect(operator, &parts.iter().map(|part| part.states).collect::<Vec<_>>())?;
        Ok(node(states, Reason::Parts(parts.clone()), &parts.iter().collect::<Vec<_>>()))
    }

    /// The dead states of `within` that are in `goal` once they idle.
    fn idling_into(&mut self, goal: Set, within: Set) -> Result<Set, Stop> {
        let dead = self.system.dead()?;
        let within = self.system.kernel.intersect(within, dead)?;
        self.system.kernel.pre(goal, self.system.idle, within)
    }

    fn next(&mut self, goal: &Node) -> Result<Node, Stop> {
        let ended = self.idling_into(goal.states, self.system.reachable)?;
        let moving = self.system.kernel.pre(goal.states, self.system.steps, self.system.reachable)?;
        Ok(node(self.system.kernel.union(ended, moving)?, Reason::Next(goal.clone()), &[goal]))
    }

    /// Where a run of real steps for `meanwhile U goal` may stop, and where it may pass.
    fn until_ground(&mut self, meanwhile: Set, goal: Set) -> Result<(Set, Set), Stop> {
        let ended = self.idling_into(goal, meanwhile)?;
        let stops = self.system.kernel.union(goal, ended)?;
        Ok((stops, self.system.kernel.union(meanwhile, stops)?))
    }

    fn until(&mut self, meanwhile: &Node, goal: &Node) -> Result<Node, Stop> {
        let (stops, ground) = self.until_ground(meanwhile.states, goal.states)?;
        let states = self.system.kernel.coreach(stops, self.system.steps, ground)?;
        Ok(node(states, Reason::Until(meanwhile.states, goal.clone()), &[meanwhile, goal]))
    }

    fn always(&mut self, operand: &Node) -> Result<Node, Stop> {
        let (kept, moves) = (operand.states, self.system.steps);
        let ended = self.idling_into(kept, kept)?;
        let ending = self.system.kernel.coreach(ended, moves, kept)?;
        let product = Product { system: self.system, automaton: &Automaton::always(kept), moves };
        let hull = Cycles::new(product, self.fairness).hulls(&Region::from([(0, kept)]))?.pop().unwrap_or_default();
        // Strong fairness drops states that lead to a fair cycle without lying on one.
        let endless = self.system.kernel.coreach(part(&hull, 0), moves, kept)?;
        Ok(node(self.system.kernel.union(ending, endless)?, Reason::Always(kept), &[operand]))
    }

    /// A run that shows why `formula` fails in some initial state, if it does.
    pub(super) fn counterexample(&mut self, formula: &Node) -> Result<Option<Trace>, Stop> {
        let failing = self.system.kernel.minus(self.system.initial, formula.states)?;
        let Some(mut point) = self.system.kernel.pick(failing) else { return Ok(None) };
        let initial = self.system.encoding.initial_index(&self.system.kernel, &point);
        let mut trace = Trace { initial, steps: Vec::new(), ending: Ending::Open };
        let mut focus = Some((formula.clone(), false));
        while let Some((current, truth)) = focus {
            focus = self.follow(&current, truth, &mut point, &mut trace)?;
        }
        Ok(Some(trace))
    }

    /// Extends `trace` to show that `current` has this `truth` at `point`, and gives what is to be shown next.
    fn follow(
        &mut self,
        current: &Node,
        truth: bool,
        point: &mut Point,
        trace: &mut Trace,
    ) -> Result<Option<(Node, bool)>, Stop> {
        let (here, steps) = (self.system.kernel.singleton(point), self.system.steps);
        let (route, stops, goal) = match &current.reason {
            Reason::Not(operand) => return Ok(Some((operand.clone(), !truth))),
            Reason::Parts(parts) => {
                let agreeing = parts.iter().filter(|part| self.system.kernel.contains(part.states, point) == truth);
                let has_run = |part: &&Node| if truth { part.may_grow } else { part.may_shrink };
                return Ok(agreeing.clone().find(has_run).map(|part| (part.clone(), truth)));
            }
            Reason::Always(kept) if truth => {
                let run =
                    ltl::accepted_run(self.system, &Automaton::always(*kept), here, self.fairness)?.ok_or_else(lost)?;
                trace.ending = match run.ending {
                    Ending::Loop(start) => Ending::Loop(trace.steps.len() + start),
                    other => other,
                };
                trace.steps.extend(run.steps);
                return Ok(None);
            }
            Reason::Next(goal) if truth => {
                let dead = self.system.dead()?;
                let moves = if self.system.kernel.contains(dead, point) { self.system.idle } else { steps };
                (Route::new(here).step(&mut self.system.kernel, moves)?, goal.states, goal)
            }
            Reason::Until(meanwhile, goal) if truth => {
                let (stops, ground) = self.until_ground(*meanwhile, goal.states)?;
                (Route::new(here).closed(steps, self.system.kernel.reach_within(here, steps, ground)?), stops, goal)
            }
            _ => return Ok(None),
        };
        let path = route.path(&mut self.system.kernel, stops)?.ok_or_else(lost)?;
        trace.steps.extend(self.system.modes_of(&path));
        *point = path.end;
        if !self.system.kernel.contains(goal.states, point) {
            let idle = self.system.kernel.rules(self.system.idle)[0].clone();
            *point = self.system.kernel.successor(point, &idle).ok_or_else(lost)?;
        }
        Ok(Some((goal.clone(), true)))
    }
}

fn node(states: Set, reason: Reason, operands: &[&Node]) -> Node {
    let seeks_run = matches!(reason, Reason::Next(_) | Reason::Until(..) | Reason::Always(_));
    let may_grow = seeks_run || operands.iter().any(|operand| operand.may_grow);
    Rc::new(Labelled { states, reason, may_grow, may_shrink: operands.iter().any(|operand| operand.may_shrink) })
}
