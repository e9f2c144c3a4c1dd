//! Infinite paths and inevitability.
//!
//! The textbook greatest fixpoint peels one step per round, so a long process takes as many
//! rounds as it has steps. Every cycle holds one of a few *cycle-breaking* rules, and a round
//! here peels everything up to one of those, by saturation.

use super::{Kernel, Relation, Set};
use crate::budget::Stop;
use crate::symbolic::rule::{Change, Rule, Update};

impl Kernel {
    /// The states of `within` from which an infinite path stays inside it.
    pub(crate) fn forever(&mut self, within: Set, relation: Relation) -> Result<Set, Stop> {
        let breakers = self.cycle_breakers(relation);
        let mut kept = within;
        loop {
            let looping = self.pre(kept, breakers, kept)?;
            let next = self.coreach(looping, relation, kept)?;
            if next == kept {
                return Ok(kept);
            }
            kept = next;
        }
    }

    /// The states that are reached from `set` by way of a cycle.
    pub(crate) fn after_cycles(&mut self, set: Set, relation: Relation) -> Result<Set, Stop> {
        let breakers = self.cycle_breakers(relation);
        if self.rules(breakers).is_empty() {
            return Ok(Set::EMPTY);
        }
        let mut kept = self.reach(set, relation)?;
        loop {
            let looped = self.post(kept, breakers)?;
            let next = self.reach(looped, relation)?;
            if next == kept {
                return Ok(kept);
            }
            kept = next;
        }
    }

    /// The states of `within` from which every maximal path meets `goal`. No step leaves `within`.
    pub(crate) fn inevitable(&mut self, goal: Set, relation: Relation, within: Set) -> Result<Set, Stop> {
        let outside = self.minus(within, goal)?;
        let moving = self.enabling(outside, relation)?;
        let stuck = self.minus(outside, moving)?;
        let endless = self.forever(outside, relation)?;
        let escapes = self.union(stuck, endless)?;
        let avoiding = self.coreach(escapes, relation, outside)?;
        self.minus(within, avoiding)
    }

    fn cycle_breakers(&mut self, relation: Relation) -> Relation {
        let breakers = self.relations[relation.0 as usize].cycle_breakers.unwrap_or_else(|| {
            let rules = feedback_rules(self.rules(relation), self.locals.level_of.len());
            self.relation(rules)
        });
        self.relations[relation.0 as usize].cycle_breakers = Some(breakers);
        breakers
    }
}

const DOWN: usize = 0;
const UP: usize = 1;

/// Whether the update may, and whether it must, move its variable down and up.
fn directions(update: &Update) -> [(bool, bool); 2] {
    match update.change {
        Change::Add(delta) => [(delta < 0, delta < 0), (delta > 0, delta > 0)],
        Change::Set(to) => [(update.max > to, update.min > to), (update.min < to, update.max < to)],
        Change::Fill(_) => [(false, false), (update.min == 0, false)],
    }
}

/// Rules of which every cycle holds one. A cycle undoes each change, so a rule that must move a
/// variable in a direction that no other rule reverses lies on none. When no rule can be struck
/// out for that reason, one is taken as a breaker, and striking goes on.
fn feedback_rules(rules: &[Rule], variables: usize) -> Vec<Rule> {
    let mut movers = vec![[0_usize; 2]; variables];
    let mut forced = vec![[Vec::new(), Vec::new()]; variables];
    for (number, rule) in rules.iter().enumerate() {
        for update in rule.updates() {
            for (direction, (may, must)) in directions(update).into_iter().enumerate() {
                movers[update.var.index()][direction] += usize::from(may);
                if must {
                    forced[update.var.index()][direction].push(number);
                }
            }
        }
    }
    let mut doomed: Vec<usize> = (0..rules.len()).filter(|&number| !rules[number].possible()).collect();
    for var in 0..variables {
        for direction in [DOWN, UP].into_iter().filter(|&direction| movers[var][direction] == 0) {
            doomed.append(&mut forced[var][1 - direction]);
        }
    }
    let mut gone = vec![false; rules.len()];
    let mut breakers = Vec::new();
    for candidate in (0..=rules.len()).rev() {
        if let Some(rule) = rules.get(candidate).filter(|_| !gone[candidate]) {
            breakers.push(rule.clone());
            doomed.push(candidate);
        }
        while let Some(number) = doomed.pop() {
            if std::mem::replace(&mut gone[number], true) {
                continue;
            }
            for update in rules[number].updates() {
                let var = update.var.index();
                for (direction, _) in directions(update).into_iter().enumerate().filter(|(_, (may, _))| *may) {
                    movers[var][direction] -= 1;
                    if movers[var][direction] == 0 {
                        doomed.append(&mut forced[var][1 - direction]);
                    }
                }
            }
        }
    }
    breakers
}
