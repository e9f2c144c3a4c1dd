//! Local states: the values of one level's variables, numbered as they are met.
//!
//! Numbering on the fly means that no bound need be known beforehand, and that any variables may
//! share a level without a proof that they exclude each other.

use crate::symbolic::layout::{Layout, Track};
use crate::symbolic::rule::{Update, Var};
use crate::tuning::DENSE_LOCALS;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The local state in which every variable has its rest value.
pub(super) const REST: u32 = 0;
/// The result of an effect whose test fails.
pub(super) const BLOCKED: u32 = u32::MAX;
const UNKNOWN: u32 = u32::MAX - 1;

/// The variables that are off their rest value, sorted.
type Deviations = Rc<[(Var, u32)]>;

pub(super) struct Level {
    pub(super) track: Track,
    pub(super) vars: Vec<Var>,
    pub(super) states: Vec<Deviations>,
}

/// What a rule does at one level.
pub(super) struct Effect {
    pub(super) level: u32,
    pub(super) updates: Rc<[Update]>,
    results: Vec<u32>,
}

pub(super) struct Locals {
    pub(super) layout: Layout,
    /// Level 0 is the leaves', and has no variables.
    pub(super) levels: Vec<Level>,
    pub(super) level_of: Vec<u32>,
    pub(super) effects: Vec<Effect>,
    /// The variables looked at in computing effects, since the kernel last asked.
    pub(super) work: u64,
    numbers: FxHashMap<Deviations, u32>,
    effect_numbers: FxHashMap<Rc<[Update]>, u32>,
    sparse_results: FxHashMap<(u32, u32), u32>,
    scratch: Vec<(Var, u32)>,
}

impl Locals {
    pub(super) fn new(layout: Layout) -> Self {
        let rest: Deviations = Rc::new([]);
        let mut level_of = vec![0; layout.vars().count()];
        let mut levels = vec![Level { track: Track::STATE, vars: Vec::new(), states: vec![rest.clone()] }];
        for vars in layout.levels() {
            for var in &vars {
                level_of[var.index()] = levels.len() as u32;
            }
            levels.push(Level { track: layout.track(vars[0]), vars, states: vec![rest.clone()] });
        }
        Self {
            layout,
            levels,
            level_of,
            effects: Vec::new(),
            work: 0,
            numbers: FxHashMap::default(),
            effect_numbers: FxHashMap::default(),
            sparse_results: FxHashMap::default(),
            scratch: Vec::new(),
        }
    }

    pub(super) fn deviations(&self, level: u32, local: u32) -> &Deviations {
        &self.levels[level as usize].states[local as usize]
    }

    pub(super) fn value(&self, local: u32, var: Var) -> u32 {
        let deviations = self.deviations(self.level_of[var.index()], local);
        deviations.binary_search_by_key(&var, |d| d.0).map_or(self.layout.rest(var), |at| deviations[at].1)
    }

    pub(super) fn number(&mut self, level: u32, deviations: &[(Var, u32)]) -> u32 {
        if deviations.is_empty() {
            return REST;
        }
        if let Some(&known) = self.numbers.get(deviations) {
            return known;
        }
        let states = &mut self.levels[level as usize].states;
        let deviations: Deviations = deviations.into();
        states.push(deviations.clone());
        self.numbers.insert(deviations, states.len() as u32 - 1);
        states.len() as u32 - 1
    }

    /// The effects of a rule's `updates`, from the leaves up.
    pub(super) fn effects_of(&mut self, updates: &[Update]) -> Vec<u32> {
        let mut updates: Vec<_> = updates.iter().map(|&u| (self.level_of[u.var.index()], u)).collect();
        updates.sort_by_key(|&(level, _)| level);
        let mut part = Vec::new();
        let number = |same_level: &[(u32, Update)]| {
            part.clear();
            part.extend(same_level.iter().map(|&(_, u)| u));
            if let Some(&known) = self.effect_numbers.get(part.as_slice()) {
                return known;
            }
            let updates: Rc<[Update]> = part.as_slice().into();
            self.effect_numbers.insert(updates.clone(), self.effects.len() as u32);
            self.effects.push(Effect { level: same_level[0].0, updates, results: Vec::new() });
            self.effects.len() as u32 - 1
        };
        updates.chunk_by(|a, b| a.0 == b.0).map(number).collect()
    }

    /// The local state after `effect`, or [`BLOCKED`].
    #[inline]
    pub(super) fn apply(&mut self, effect: u32, local: u32) -> u32 {
        match self.effects[effect as usize].results.get(local as usize) {
            Some(&result) if result != UNKNOWN => result,
            _ => self.learn(effect, local),
        }
    }

    /// [`Self::apply`] for a caller that keeps the result itself, so that a huge level needs no second table.
    pub(super) fn apply_once(&mut self, effect: u32, local: u32) -> u32 {
        if local as usize >= DENSE_LOCALS { self.compute(effect, local) } else { self.apply(effect, local) }
    }

    #[cold]
    fn learn(&mut self, effect: u32, local: u32) -> u32 {
        if let Some(&known) = self.sparse_results.get(&(effect, local)) {
            return known;
        }
        let result = self.compute(effect, local);
        if local as usize >= DENSE_LOCALS {
            self.sparse_results.insert((effect, local), result);
        } else {
            let results = &mut self.effects[effect as usize].results;
            results.resize(results.len().max(local as usize + 1), UNKNOWN);
            results[local as usize] = result;
        }
        result
    }

    /// A variable that `effect` needs off its rest value.
    pub(super) fn trigger(&self, effect: u32) -> Option<Var> {
        self.effects[effect as usize].updates.iter().find(|u| u.apply(self.layout.rest(u.var)).is_none()).map(|u| u.var)
    }

    pub(super) fn admits(&self, effect: u32, local: u32) -> bool {
        self.effects[effect as usize].updates.iter().all(|u| u.apply(self.value(local, u.var)).is_some())
    }

    /// [`Self::apply`] without remembering.
    pub(super) fn compute(&mut self, effect: u32, local: u32) -> u32 {
        self.work += 1;
        if !self.admits(effect, local) {
            return BLOCKED;
        }
        let mut next = std::mem::take(&mut self.scratch);
        let Effect { level, ref updates, .. } = self.effects[effect as usize];
        let untouched = |d: &&(Var, u32)| updates.binary_search_by_key(&d.0, |u| u.var).is_err();
        next.clear();
        next.extend(self.deviations(level, local).iter().filter(untouched));
        for update in updates.iter() {
            let value = update.apply(self.value(local, update.var));
            next.extend(value.filter(|&v| v != self.layout.rest(update.var)).map(|v| (update.var, v)));
        }
        next.sort_unstable();
        self.work += 4 + next.len() as u64;
        let result = self.number(level, &next);
        self.scratch = next;
        result
    }
}
