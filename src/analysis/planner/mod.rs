//! Making a run without any set of states: to fire a mode, first fire what gives its missing tokens.
//!
//! Which producer to try first is told by an estimate that ignores taking, as in the planners of
//! Bonet and Geffner (2001). One estimate from the initial marking serves most runs; a new one is
//! made only when that fails. Failing proves nothing.

mod estimate;

use crate::net::walk::Ready;
use crate::net::{Arcs, CellId, ModeId, PlaceKind, Role, Table};
use crate::tuning;
use estimate::{Estimate, Request, UNRANKED};
use rustc_hash::FxHashSet;

/// Which modes a plan may use.
pub(crate) type Allowed<'a> = &'a dyn Fn(ModeId) -> bool;

pub(crate) struct Planner<'a> {
    pub(crate) arcs: &'a Arcs<'a>,
    /// The marking at the end of `run`.
    pub(crate) tokens: Table<CellId, i64>,
    pub(crate) run: Vec<ModeId>,
    pub(crate) random: fastrand::Rng,
    /// The steps spent so far, by it and by those who use it.
    pub(crate) work: u64,
    /// Whether estimates add random costs, so that another try takes another way.
    pub(crate) noisy: bool,
    downgrades: Table<ModeId, bool>,
    /// Each mode's place in the order of cost, from the initial marking and by the latest estimate.
    first_ranks: Table<ModeId, u32>,
    latest: Estimate<'a>,
    /// The tokens of the cells that start with several.
    heaped: usize,
    /// The cells whose tokens are being fetched, or could not be.
    closed: FxHashSet<CellId>,
    /// How often each mode has fired in a walk.
    walked: Table<ModeId, u32>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(arcs: &'a Arcs<'a>) -> Self {
        let mut planner = Self {
            arcs,
            tokens: arcs.initial.clone(),
            run: Vec::new(),
            random: fastrand::Rng::with_seed(0),
            work: 0,
            noisy: false,
            downgrades: arcs.needs.ids().map(|mode| arcs.net.role(mode) == Role::Downgrader).collect(),
            first_ranks: arcs.needs.map(|_| 0),
            latest: Estimate::new(arcs),
            heaped: arcs.initial.iter().filter(|&&tokens| tokens > 1).map(|&tokens| tokens as usize).sum(),
            closed: FxHashSet::default(),
            walked: arcs.needs.map(|_| 0),
        };
        planner.replan(&|_| true, None);
        planner.first_ranks = arcs.needs.ids().map(|mode| planner.latest.rank(mode)).collect();
        planner
    }

    pub(crate) fn restart(&mut self) {
        self.rewind(0);
        self.latest.clear();
    }

    /// Takes back all but the first `length` steps.
    pub(crate) fn rewind(&mut self, length: usize) {
        self.run.drain(length..).for_each(|mode| self.arcs.apply(&mut self.tokens, mode, -1));
    }

    pub(crate) fn has_downgraders(&self) -> bool {
        self.downgrades.contains(&true)
    }

    pub(crate) fn enabled(&self, mode: ModeId) -> bool {
        self.arcs.enabled(&self.tokens, mode)
    }

    pub(crate) fn fire(&mut self, mode: ModeId) {
        self.work += tuning::STEP_WORK;
        self.arcs.apply(&mut self.tokens, mode, 1);
        self.run.push(mode);
    }

    /// Makes a new estimate from here. False shows that no run of `allowed` modes enables `goal`,
    /// if that is given.
    pub(crate) fn replan(&mut self, allowed: Allowed, goal: Option<ModeId>) -> bool {
        let price = &mut |mode| {
            let own = if self.downgrades[mode] { tuning::DOWNGRADER_COST } else { 1 };
            if self.noisy { own << self.random.u32(..8) } else { own }
        };
        let allowed = &|mode| self.first_ranks[mode] != UNRANKED && allowed(mode);
        self.latest.make(Request { tokens: &self.tokens, allowed, goal, price, work: &mut self.work })
    }

    /// Whether the latest estimate, made without a goal, leaves room for `mode` to fire.
    pub(crate) fn hopes_for(&self, mode: ModeId) -> bool {
        self.latest.rank(mode) != UNRANKED
    }

    /// Fires `allowed` modes until `mode` is enabled, with a new estimate if the present one fails.
    pub(crate) fn prepare(&mut self, mode: ModeId, allowed: Allowed) -> bool {
        self.prepare_quickly(mode, allowed) || (self.replan(allowed, Some(mode)) && self.prepare_quickly(mode, allowed))
    }

    /// The same by the present estimate alone. If it fails, the run is as it was.
    pub(crate) fn prepare_quickly(&mut self, mode: ModeId, allowed: Allowed) -> bool {
        if !self.closed.is_empty() {
            self.closed = FxHashSet::default();
        }
        let deadline = self.work + tuning::PLAN_WORK * (100 + self.first_ranks.len() as u64);
        self.first_ranks[mode] != UNRANKED && self.enable(mode, allowed, deadline)
    }

    fn enable(&mut self, mode: ModeId, allowed: Allowed, deadline: u64) -> bool {
        let (arcs, length) = (self.arcs, self.run.len());
        // A party that sets out by itself will often ask for the messages that it needs.
        let is_foreign = |cell| arcs.net.place_of(cell).kind != PlaceKind::Control;
        let mut setbacks = 0;
        loop {
            let lacking = arcs.needs[mode].iter().filter(|&&(cell, need)| self.tokens[cell] < need);
            let (count, turn) = (lacking.clone().count(), if self.noisy { self.random.u32(..) | 1 } else { 0 });
            let Some(&(cell, _)) = lacking.min_by_key(|&&(cell, _)| (is_foreign(cell), cell.0.wrapping_mul(turn)))
            else {
                return true;
            };
            let fetched = setbacks < 4 && self.work < deadline && self.fetch(cell, allowed, deadline);
            if !fetched {
                self.rewind(length);
                return false;
            }
            // Fetching one token may have used up another.
            let others = arcs.needs[mode].iter().filter(|&&(other, need)| other != cell && self.tokens[other] < need);
            setbacks += usize::from(others.count() >= count);
        }
    }

    /// Fires a producer of `cell`.
    fn fetch(&mut self, cell: CellId, allowed: Allowed, deadline: u64) -> bool {
        if self.closed.len() > tuning::PLAN_DEPTH || !self.closed.insert(cell) {
            return false;
        }
        let fillers = &self.arcs.fillers[cell];
        self.work += tuning::STEP_WORK + fillers.len() as u64;
        let rank = |mode: ModeId| {
            let is_at_hand = self.enabled(mode) && !self.downgrades[mode];
            (!is_at_hand, self.latest.rank(mode), self.first_ranks[mode], mode)
        };
        let usable = fillers.iter().copied().filter(|&mode| self.first_ranks[mode] != UNRANKED && allowed(mode));
        let mut choices: Vec<_> = usable.map(rank).collect();
        if choices.len() > tuning::PLAN_CHOICES {
            choices.select_nth_unstable(tuning::PLAN_CHOICES);
            choices.truncate(tuning::PLAN_CHOICES);
        }
        choices.sort_unstable();
        let Some((.., producer)) = choices.into_iter().find(|&(.., mode)| self.enable(mode, allowed, deadline)) else {
            return false;
        };
        self.closed.remove(&cell);
        self.fire(producer);
        true
    }

    /// Lets a net's heaps of tokens run up against some modes that are held back, never one that
    /// `must_flow`. Most cells are then nearly empty, and only in such a cell can one token matter.
    pub(crate) fn dam(&mut self, allowed: Allowed, must_flow: Allowed) {
        if self.heaped > 0 {
            let (salt, share) = (self.random.u32(..) | 1, self.random.u32(1..=6));
            let is_held = |mode: ModeId| (mode.0 + 1).wrapping_mul(salt) >> 28 < share && !must_flow(mode);
            let steps = (self.heaped << self.random.u32(1..=4)).min(tuning::MOST_DAMMED);
            self.wander(steps, &|mode| allowed(mode) && !is_held(mode));
        }
    }

    /// Fires up to so many `steps` at random, with a taste for modes that have seldom fired. True
    /// if it ended since no allowed mode was enabled.
    pub(crate) fn wander(&mut self, steps: usize, allowed: Allowed) -> bool {
        let arcs = self.arcs;
        let mut ready = Ready::new(arcs.needs.ids().map(|mode| self.enabled(mode)).collect());
        self.work += arcs.needs.len() as u64;
        // Some walks follow one token for long, and some hold a part of the modes back.
        let (following, salt) = (self.random.u8(..), if self.random.bool() { self.random.u32(..) | 1 } else { 0 });
        for _ in 0..steps {
            let is_enabled = |mode| arcs.enabled(&self.tokens, mode) && allowed(mode);
            let reluctance = |mode: ModeId| (mode.0.wrapping_mul(salt) >> 30 == 3, self.walked[mode].checked_ilog2());
            let Some(mode) = ready.pick(&mut self.random, following, is_enabled, reluctance) else { return true };
            self.fire(mode);
            self.walked[mode] = self.walked[mode].saturating_add(1);
            for &(cell, _) in arcs.changes[mode].iter().filter(|&&(_, change)| change > 0) {
                self.work += arcs.takers[cell].len() as u64;
                arcs.takers[cell].iter().for_each(|&(taker, _)| ready.wake(taker, || self.enabled(taker)));
            }
        }
        false
    }
}
