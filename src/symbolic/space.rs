//! A net's reachable states: the order that found them first, and whether they are all.

use super::encoding::Encoding;
use super::kernel::{Coding, Kernel, Relation, Route, Set};
use super::layout::Layout;
use super::order;
use super::rule::{Change, Rule, Update, Var};
use super::sample::Sample;
use crate::budget::{Budget, Stop};
use crate::net::{CellId, ModeId, Net};
use biodivine_lib_bdd::Bdd;
use rustc_hash::FxHashMap;

/// The optimisations of the search for reachable states. None changes an answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// Race several variable orders, rather than take the file's.
    pub(crate) race: bool,
    /// So many places of a sequential component may share a level.
    pub(crate) group: usize,
    /// Spend more on the order than finding the states repays, for the fixpoints that follow.
    pub(crate) polish: bool,
    /// Give up, with a [`Stop::Limit`], once one order has spent this much work.
    pub(crate) effort: Option<u64>,
    /// Give up, with [`Self::sparse`], once a plain list of the states seems cheaper.
    pub(crate) unless_sparse: bool,
}

impl Tuning {
    pub(crate) fn sparse() -> Stop {
        Stop::Limit("the states have little in common".into())
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self { race: true, group: usize::MAX, polish: false, effort: None, unless_sparse: false }
    }
}

pub(crate) struct Space<'a> {
    /// If the net is unbounded, its rules are those that keep every cell under a cap.
    pub(crate) encoding: Encoding<'a>,
    pub(crate) kernel: Kernel,
    /// The encoding's rules, in their order.
    pub(crate) relation: Relation,
    pub(crate) initial: Set,
    pub(crate) reachable: Set,
    /// Set if the net is unbounded. `reachable` is then only a part, which proves no absence.
    pub(crate) growth: Option<Growth>,
}

/// A net is unbounded: some stretch of a run can repeat for ever, and each round adds to `cell`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    pub(crate) cell: CellId,
}

/// A set of states as a value of its own, which any kernel on the same order can take in.
pub(crate) struct StateSet {
    pub(crate) bdd: Bdd,
    pub(crate) coding: Coding,
}

impl StateSet {
    pub(crate) fn import(&self, kernel: &mut Kernel) -> Result<Set, Stop> {
        kernel.import(&self.bdd, &self.coding)
    }
}

impl<'a> Space<'a> {
    pub(crate) fn explore(encoding: Encoding<'a>, tuning: Tuning, budget: &Budget) -> Result<Self, Stop> {
        budget.phase("finding the reachable states");
        budget.check()?;
        let weights = encoding.net.modes.iter().flat_map(|mode| &mode.gives).map(|&(_, n)| n);
        let largest = encoding.net.initial.iter().flatten().map(|&(_, n)| n).chain(weights).max().unwrap_or(1);
        // Where a walk shows growth, the part explored stays small; elsewhere the cap should not bite.
        let sample = Sample::of(&encoding);
        let seen = pump(encoding.net, &sample.fullest);
        let fullest = sample.maxima.iter().copied().max().unwrap_or(0);
        let mut cap =
            if seen.is_some() { largest.saturating_add(1) } else { largest.max(fullest).saturating_mul(4).max(1) };
        let (mut kernel, mut relation, mut reachable) =
            order::race(&encoding, &needed(capped(&encoding, cap)), &sample, tuning, budget)?;
        let initial = encoding.initial(&mut kernel)?;
        loop {
            let beyond = overflowing(&encoding, &kernel.maxima(reachable), cap);
            let beyond = kernel.relation(beyond);
            let brink = kernel.post(reachable, beyond)?;
            let path = Route::new(initial).closed(relation, reachable).path(&mut kernel, brink)?;
            let run: Option<Vec<_>> = path.map(|path| path.steps.iter().map(|step| encoding.modes[step.1]).collect());
            let Some(run) = run else {
                kernel.limit_work(None);
                let relation = kernel.relation(encoding.rules.clone());
                return Ok(Self { encoding, kernel, relation, initial, reachable, growth: None });
            };
            if let Some(growth) = pump(encoding.net, &run).or(seen) {
                kernel.limit_work(None);
                let mut encoding = encoding;
                encoding.rules = capped(&encoding, cap);
                let relation = kernel.relation(encoding.rules.clone());
                return Ok(Self { encoding, kernel, relation, initial, reachable, growth: Some(growth) });
            }
            let limit = crate::limits::TOKENS;
            cap = Some(cap)
                .filter(|&cap| cap < limit)
                .ok_or_else(|| Stop::Limit(format!("a place holds more than {limit} tokens")))?
                .saturating_mul(4);
            kernel.forget(relation);
            relation = kernel.relation(needed(capped(&encoding, cap)));
            reachable = kernel.reach(reachable, relation)?;
        }
    }

    /// Why `reachable` is not all, if it is not.
    pub(crate) fn stop(&self) -> Option<Stop> {
        self.growth.as_ref().map(|growth| Stop::Unbounded(self.encoding.net.place_of(growth.cell).element.id.clone()))
    }

    /// The space, unless the net is unbounded.
    pub(crate) fn bounded(self) -> Result<Self, Stop> {
        self.stop().map_or(Ok(self), Err)
    }

    /// The winning order, to add variables to for a kernel of one's own.
    pub(crate) fn layout(&self) -> Layout {
        self.kernel.layout().clone()
    }

    /// The reachable states, to import into a kernel of one's own.
    pub(crate) fn export(&mut self) -> Result<StateSet, Stop> {
        let coding = self.kernel.coding(&[self.reachable]);
        Ok(StateSet { bdd: self.kernel.export(self.reachable, &coding)?, coding })
    }

    /// A short run to some state of `goal`, with the index of its initial marking.
    pub(crate) fn run_to(&mut self, goal: Set) -> Result<Option<(usize, Vec<ModeId>)>, Stop> {
        let path = Route::new(self.initial).closed(self.relation, self.reachable).path(&mut self.kernel, goal)?;
        let modes = |steps: &[(Relation, usize)]| steps.iter().map(|step| self.encoding.modes[step.1]).collect();
        Ok(path.map(|path| (self.encoding.initial_index(&self.kernel, &path.start), modes(&path.steps))))
    }

    /// The most tokens that one place holds, all colours together.
    pub(crate) fn most_tokens(&self) -> u64 {
        let (net, maxima) = (self.encoding.net, self.kernel.maxima(self.reachable));
        let mut cells = net.places.map(|_| Vec::new());
        net.cells.entries().for_each(|(id, cell)| cells[cell.place].push(self.encoding.cell(id)));
        let bound = |vars: &[Var]| vars.iter().map(|var| u64::from(maxima[var.index()])).sum::<u64>();
        let single = net.cells.ids().map(|cell| bound(&[self.encoding.cell(cell)])).max().unwrap_or(0);
        cells.iter().fold(single, |most, vars| {
            if bound(vars) > most {
                most.max(self.kernel.largest_sum(self.reachable, vars.iter().map(|&var| (var, 1))))
            } else {
                most
            }
        })
    }
}

fn increases(rule: &Rule) -> impl Iterator<Item = (Var, u32)> {
    rule.updates().iter().filter_map(|u| match u.change {
        Change::Add(delta) if delta > 0 => Some((u.var, delta as u32)),
        _ => None,
    })
}

/// The rules, enabled only where they leave every cell at or under `cap`.
fn capped(encoding: &Encoding, cap: u32) -> Vec<Rule> {
    let limit = |rule: &Rule| increases(rule).fold(rule.clone(), |rule, (var, delta)| rule.at_most(var, cap - delta));
    encoding.rules.iter().map(limit).collect()
}

/// The rules, with those made impossible that do what another does on fewer conditions.
fn needed(mut rules: Vec<Rule>) -> Vec<Rule> {
    let mut order: Vec<_> = (0..rules.len()).filter(|&number| rules[number].possible()).collect();
    order.sort_by_key(|&number| rules[number].updates().len());
    let mut simplest = FxHashMap::default();
    for number in order {
        let changes: Vec<_> = rules[number].updates().iter().copied().filter(Update::changes).collect();
        let other = *simplest.entry(changes).or_insert(number);
        if other != number && rules[other].updates().iter().all(|update| rules[number].updates().contains(update)) {
            rules[number] = Rule::default().between(Var(0), 1, 0);
        }
    }
    rules
}

/// Tests for the states in which `cap` holds a rule back.
fn overflowing(encoding: &Encoding, maxima: &[u32], cap: u32) -> Vec<Rule> {
    let held_back = |rule| {
        let near = increases(rule).filter(|&(var, delta)| maxima[var.index()] > cap - delta);
        near.map(|(var, delta)| rule.guard().at_least(var, cap - delta + 1))
    };
    encoding.rules.iter().flat_map(held_back).collect()
}

/// Looks near the end of `run` for a stretch that takes nothing and adds something (Karp and Miller, 1969).
pub(crate) fn pump(net: &Net, run: &[ModeId]) -> Option<Growth> {
    let mut total = net.cells.map(|_| 0_i64);
    for end in run.len().saturating_sub(128) + 1..=run.len() {
        let mut touched = Vec::new();
        let mut losses = 0;
        for repeat in (end.saturating_sub(2_000)..end).rev() {
            for (cell, delta) in net.modes[run[repeat]].deltas() {
                losses += i64::from(total[cell] + delta < 0) - i64::from(total[cell] < 0);
                total[cell] += delta;
                touched.push(cell);
            }
            let stretch = || run[repeat..end].iter().map(|&mode| &net.modes[mode]);
            // More tokens keep the stretch enabled, and its effect the same, only without these arcs.
            let monotone =
                || stretch().all(|m| m.resets.is_empty() && m.inhibitors.iter().all(|&(cell, _)| total[cell] == 0));
            if losses == 0
                && let Some(&cell) = touched.iter().find(|&&cell| total[cell] > 0)
                && monotone()
            {
                return Some(Growth { cell });
            }
        }
        touched.into_iter().for_each(|cell| total[cell] = 0);
    }
    None
}
