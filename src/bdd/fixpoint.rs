//! The three fixpoints: reachability, coreachability, and the endless runs that defeat inevitability.
//!
//! The least fixpoints are *chained* (Roig, Cortadella and Pastor, 1995): each step's image joins
//! the set at once, so the next step of the same sweep already starts from it. A step is tried
//! again only after a step that it shares a bit with has added states. Any other commutes with it,
//! and so leaves the set closed under it.

use super::bits::Bit;
use super::step::ModeRelation;
use crate::budget::{Budget, Stop};
use biodivine_lib_bdd::{Bdd, BddValuation};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// Runs fixpoints within a budget, and counts what they cost.
pub(super) struct Solver<'a> {
    budget: &'a Budget,
    /// So many more nodes may be passed over.
    allowance: Cell<u64>,
    /// The nodes of the largest set so far.
    largest: Cell<usize>,
}

/// How a set grew: each step that added states, by its position, and the set after it.
pub(super) type Stages = Vec<(usize, Bdd)>;

impl<'a> Solver<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        Self { budget, allowance: Cell::new(u64::MAX), largest: Cell::new(0) }
    }

    pub(super) fn largest(&self) -> usize {
        self.largest.get()
    }

    /// Runs `task`, and gives up once it has passed over so many `nodes`.
    pub(super) fn briefly<T>(&self, nodes: u64, task: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
        self.allowance.set(nodes);
        let result = task();
        self.allowance.set(u64::MAX);
        result
    }

    /// To be called before an operation on `set`.
    pub(super) fn spend(&self, set: &Bdd) -> Result<(), Stop> {
        self.largest.set(self.largest.get().max(set.size()));
        let left = self.allowance.get().checked_sub(set.size() as u64);
        self.allowance.set(left.ok_or_else(|| Stop::Limit("the work allowed for one attempt was spent".into()))?);
        self.budget.check()
    }

    /// The states any number of `steps` after `set`: μX. set ∨ post(X).
    pub(super) fn reach(&self, set: Bdd, steps: &[ModeRelation]) -> Result<Bdd, Stop> {
        self.chain(set, steps, vec![true; steps.len()], |at, set| set.or(&steps[at].post(set)), |_, _| {})
    }

    /// [`Self::reach`], with the sets on the way, for witnesses.
    pub(super) fn reach_by_stages(&self, set: Bdd, steps: &[ModeRelation]) -> Result<Stages, Stop> {
        let mut stages = Stages::new();
        self.chain(
            set,
            steps,
            vec![true; steps.len()],
            |at, set| set.or(&steps[at].post(set)),
            |at, set| stages.push((at, set.clone())),
        )?;
        Ok(stages)
    }

    /// The states of `within` that lead to `goal`: μX. within ∧ (goal ∨ pre(X)). No step leaves `within`.
    pub(super) fn coreach(&self, goal: &Bdd, steps: &[ModeRelation], within: &Bdd) -> Result<Bdd, Stop> {
        let (backwards, tested): (Vec<_>, _) = (steps.iter().rev().cloned().collect(), goal.support_set());
        // A step that changes nothing of the goal cannot lead into it from outside.
        let due = backwards.iter().map(|step| step.changed.iter().any(|bit| tested.contains(bit))).collect();
        self.chain(goal.and(within), &backwards, due, |at, set| set.or(&backwards[at].pre(set).and(within)), |_, _| {})
    }

    /// The states of `within` from which `steps` can go on for ever inside it: νX. within ∧ pre(X).
    pub(super) fn forever(&self, within: Bdd, steps: &[ModeRelation]) -> Result<Bdd, Stop> {
        let mut kept = within;
        loop {
            let mut stuck = kept.clone();
            for step in steps {
                self.spend(&kept)?;
                stuck = stuck.and_not(&step.pre(&kept));
            }
            if stuck.is_false() {
                return Ok(kept);
            }
            kept = kept.and_not(&stuck);
        }
    }

    fn chain(
        &self,
        mut set: Bdd,
        steps: &[ModeRelation],
        mut due: Vec<bool>,
        widen: impl Fn(usize, &Bdd) -> Bdd,
        mut grown: impl FnMut(usize, &Bdd),
    ) -> Result<Bdd, Stop> {
        let sharing = Sharing::of(steps);
        while due.contains(&true) && !set.is_false() {
            for at in 0..steps.len() {
                if !std::mem::take(&mut due[at]) {
                    continue;
                }
                self.spend(&set)?;
                let wider = widen(at, &set);
                if wider != set {
                    set = wider;
                    grown(at, &set);
                    sharing.rivals(at, &steps[at]).for_each(|rival| due[rival] = true);
                }
            }
        }
        Ok(set)
    }
}

/// Which steps use which bits.
#[derive(Default)]
struct Sharing {
    /// By step: the bits that it tests.
    tested: Vec<Vec<Bit>>,
    testers: FxHashMap<Bit, Vec<usize>>,
    changers: FxHashMap<Bit, Vec<usize>>,
}

impl Sharing {
    fn of(steps: &[ModeRelation]) -> Self {
        let mut sharing = Self::default();
        for (at, step) in steps.iter().enumerate() {
            let tested: Vec<_> = step.relation.support_set().into_iter().collect();
            tested.iter().for_each(|&bit| sharing.testers.entry(bit).or_default().push(at));
            step.changed.iter().for_each(|&bit| sharing.changers.entry(bit).or_default().push(at));
            sharing.tested.push(tested);
        }
        sharing
    }

    /// The steps that may not commute with `step`: one of the two changes a bit that the other uses.
    fn rivals<'s>(&'s self, at: usize, step: &'s ModeRelation) -> impl Iterator<Item = usize> {
        let changing = self.tested[at].iter().chain(&step.changed).filter_map(|bit| self.changers.get(bit));
        step.changed.iter().filter_map(|bit| self.testers.get(bit)).chain(changing).flatten().copied()
    }
}

/// Follows `stages` back from a state of `goal` into `first`, the set that they grew from. Gives
/// that state of `first`, as `cube` makes it a set, and the positions of the steps from there on.
pub(super) fn walk_back(
    goal: &Bdd,
    (first, stages): (&Bdd, &[(usize, Bdd)]),
    steps: &[ModeRelation],
    cube: impl Fn(&BddValuation) -> Bdd,
) -> Option<(Bdd, Vec<usize>)> {
    let set_after = |count: usize| count.checked_sub(1).map_or(first, |last| &stages[last].1);
    let met = |set: &Bdd| set.and(goal).most_negative_valuation();
    let mut state = met(first).or_else(|| met(&stages.get(stages.partition_point(|s| s.1.and(goal).is_false()))?.1))?;
    let mut taken = Vec::new();
    while !first.eval_in(&state) {
        // The stage that added the state took a step from the set before it.
        let stage = stages.partition_point(|(_, set)| !set.eval_in(&state));
        let step = stages.get(stage)?.0;
        state = steps[step].pre(&cube(&state)).and(set_after(stage)).most_negative_valuation()?;
        taken.push(step);
    }
    taken.reverse();
    Some((cube(&state), taken))
}
