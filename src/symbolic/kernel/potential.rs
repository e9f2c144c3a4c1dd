//! An estimate of how many steps a state lies from the start: the sum of its local states' costs.
//!
//! Costs come from a relaxed exploration, in which a local state once reached stays available. A
//! rule passes on what its inputs cost, plus one, shared among its new outputs; so undoing the
//! step that first reached a local state lowers the estimate by one. Levels that a later step puts
//! back to rest get next to no share, since their part of the estimate would be lost then.

use super::locals::{BLOCKED, REST};
use super::{Kernel, Point, Set};
use crate::budget::Stop;
use std::collections::VecDeque;

/// One step, finely enough divided to be shared.
pub(super) const STEP: u64 = 1 << 12;
/// A level that more rules than this change is shared by many parties.
pub(super) const CROWD: usize = 24;
const UNREACHED: u64 = u64::MAX;
/// Keeps every sum of costs far from overflow.
const DEAREST: u64 = 1 << 40;

/// By level and local state.
pub(super) struct Potential(Vec<Vec<u64>>);

impl Potential {
    pub(super) fn cost(&self, level: u32, local: u32) -> u64 {
        self.0[level as usize].get(local as usize).map_or(DEAREST, |&cost| cost.min(DEAREST))
    }

    pub(super) fn of(&self, point: &Point) -> u64 {
        point.0.iter().map(|&(level, local)| self.cost(level, local)).sum()
    }
}

struct Exploration<'a> {
    kernel: &'a mut Kernel,
    costs: Vec<Vec<u64>>,
    used: Vec<Vec<bool>>,
    queue: VecDeque<(u32, u32)>,
    /// By effect: the first local state reached that passes its test.
    support: Vec<u32>,
    /// By level: its weight when a cost is shared.
    shares: Vec<u64>,
}

impl Kernel {
    /// The potential for going from `start` by the rules with these `heads`, through `sets` only.
    /// What `start` has costs as much as in `base`, or nothing.
    pub(super) fn potential(
        &mut self,
        start: Set,
        base: Option<&Potential>,
        heads: &[u32],
        sets: &[Set],
    ) -> Result<Potential, Stop> {
        let costs: Vec<_> = self.locals.levels.iter().map(|level| vec![UNREACHED; level.states.len()]).collect();
        let mut used: Vec<_> = costs.iter().map(|level| vec![false; level.len()]).collect();
        for (level, local) in self.used_locals(sets) {
            used[level as usize][local as usize] = true;
        }
        // By effect, its rules; by level, its effects; by variable, the effects that need it off rest.
        let mut users = vec![Vec::new(); self.locals.effects.len()];
        let mut untriggered = vec![Vec::new(); costs.len()];
        let mut triggered = vec![Vec::new(); self.locals.level_of.len()];
        let mut missing = vec![0_u32; heads.len()];
        for (rule, &head) in heads.iter().enumerate() {
            for effect in self.tails.effects(head) {
                missing[rule] += 1;
                if users[effect as usize].is_empty() {
                    match self.locals.trigger(effect) {
                        Some(var) => triggered[var.index()].push(effect),
                        None => untriggered[self.locals.effects[effect as usize].level as usize].push(effect),
                    }
                }
                users[effect as usize].push(rule);
            }
        }
        let mut free: Vec<_> = (1..=self.top()).map(|level| (level, REST)).chain(self.used_locals(&[start])).collect();
        free.sort_by_key(|&(level, local)| base.map(|base| base.cost(level, local)));
        let support = vec![BLOCKED; users.len()];
        let shares = self.shares(heads, &used);
        let mut search = Exploration { kernel: self, costs, used, queue: VecDeque::new(), support, shares };
        for (level, local) in free {
            let cost = base.map_or(0, |base| base.cost(level, local));
            if std::mem::replace(&mut search.costs[level as usize][local as usize], cost) == UNREACHED {
                search.queue.push_back((level, local));
            }
        }
        // Local states that pass an effect's test, for the rules that complete later.
        let mut passing = vec![Vec::new(); users.len()];
        while let Some((level, local)) = search.queue.pop_front().filter(|_| !search.kernel.halted()) {
            let deviations = search.kernel.locals.deviations(level, local).clone();
            let candidates =
                deviations.iter().flat_map(|d| &triggered[d.0.index()]).chain(&untriggered[level as usize]);
            for &effect in candidates {
                search.kernel.tick(1);
                let after = search.kernel.locals.apply(effect, local);
                if after == BLOCKED {
                    continue;
                }
                let first = search.support[effect as usize] == BLOCKED;
                if first {
                    search.support[effect as usize] = local;
                } else if search.is_new(level, after) {
                    passing[effect as usize].push(local);
                } else {
                    continue;
                }
                for &rule in &users[effect as usize] {
                    missing[rule] -= u32::from(first);
                    if missing[rule] > 0 {
                        continue;
                    }
                    search.fire(heads[rule], effect, local);
                    if !first {
                        passing[effect as usize].clear();
                        break;
                    }
                    for other in search.kernel.tails.effects(heads[rule]).collect::<Vec<_>>() {
                        for local in std::mem::take(&mut passing[other as usize]) {
                            search.fire(heads[rule], other, local);
                        }
                    }
                }
            }
        }
        let costs = search.costs;
        self.finish(Potential(costs))
    }

    fn shares(&mut self, heads: &[u32], used: &[Vec<bool>]) -> Vec<u64> {
        let (mut changers, mut fleeting) = (vec![0; used.len()], vec![false; used.len()]);
        for &head in heads {
            let changes = |&effect: &u32| self.locals.effects[effect as usize].updates.iter().any(|u| u.changes());
            let level = |effect: u32| (effect, self.locals.effects[effect as usize].level as usize);
            let effects: Vec<_> = self.tails.effects(head).filter(changes).map(level).collect();
            let vanishes = effects.iter().all(|&(effect, level)| {
                (0..).zip(&used[level]).take(16).any(|(local, &used)| used && self.locals.apply(effect, local) == REST)
            });
            for (_, level) in effects {
                changers[level] += 1;
                fleeting[level] |= vanishes && used[level].len() <= 3;
            }
        }
        let is_shared = |level: usize| changers[level] > CROWD * self.locals.levels[level].vars.len();
        (0..used.len()).map(|level| if fleeting[level] || is_shared(level) { 1 } else { 64 }).collect()
    }
}

impl Exploration<'_> {
    fn is_new(&self, level: u32, local: u32) -> bool {
        self.used[level as usize].get(local as usize) == Some(&true)
            && self.costs[level as usize][local as usize] == UNREACHED
    }

    /// Fires the rule with `local` under `effect`, and the first support under each other effect.
    fn fire(&mut self, head: u32, effect: u32, local: u32) {
        let (mut brought, mut kept, mut new) = (STEP, 0, Vec::new());
        for each in self.kernel.tails.effects(head).collect::<Vec<_>>() {
            let level = self.kernel.locals.effects[each as usize].level;
            let before = if each == effect { local } else { self.support[each as usize] };
            let after = self.kernel.locals.apply(each, before);
            brought += self.costs[level as usize][before as usize];
            if self.is_new(level, after) {
                new.push((level, after));
            } else {
                kept += self.costs[level as usize].get(after as usize).filter(|&&c| c != UNREACHED).unwrap_or(&0);
            }
        }
        let shares: u64 = new.iter().map(|&(level, _)| self.shares[level as usize]).sum();
        for &(level, after) in &new {
            let cost = brought.saturating_sub(kept) * self.shares[level as usize] / shares;
            self.costs[level as usize][after as usize] = cost.clamp(STEP / 64, DEAREST);
            self.queue.push_back((level, after));
        }
    }
}
