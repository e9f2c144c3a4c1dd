//! A net on BDDs: a step for each mode, and the reachable states.
//!
//! No bound on the tokens is known beforehand. A cell starts with one bit, or with the width of the
//! fullest cell that a few random walks saw. While some step would overflow a counter, the counters
//! are widened and the search starts again.

use super::bits::{Bit, Bits};
use super::fixpoint::{Solver, Stages, walk_back};
use super::step::ModeRelation;
use crate::budget::Stop;
use crate::limits::TOKENS;
use crate::net::{CellId, Id, ModeId, Net, tokens_in};
use crate::symbolic::{Change, Encoding, Survey, Update, Var, pump};
use biodivine_lib_bdd::Bdd;
use std::cell::OnceCell;

pub(super) struct System<'a> {
    pub(super) net: &'a Net,
    pub(super) encoding: &'a Encoding<'a>,
    pub(super) solver: &'a Solver<'a>,
    pub(super) bits: Bits,
    /// One for each mode, in the order in which tokens flow.
    pub(super) steps: Vec<ModeRelation>,
    pub(super) initial: Bdd,
    pub(super) reachable: Bdd,
    /// Set if the net is unbounded. `reachable` is then only a part, which proves no absence.
    pub(super) unbounded: Option<Stop>,
    /// By mode: its position in `steps`.
    positions: Vec<usize>,
    /// Kept only once a run is asked for, since they take much memory.
    stages: OnceCell<Stages>,
}

impl<'a> System<'a> {
    /// The reachable states, on bits that have a flag beside each of `homes`.
    pub(super) fn explore(encoding: &'a Encoding, homes: &[Option<Var>], solver: &'a Solver) -> Result<Self, Stop> {
        let (net, survey) = (encoding.net, Survey::of(encoding));
        let modes = along_flow(encoding, &survey.order);
        let mut most = survey.maxima.clone();
        for &(cell, tokens) in net.modes.iter().flat_map(|mode| &mode.gives).chain(net.initial.iter().flatten()) {
            most[cell.index()] = most[cell.index()].max(tokens);
        }
        loop {
            let wide = most[..net.cells.len()].iter().max().map_or(1, |&most| (most | 1).ilog2() + 1);
            let width = |(var, &most): (u32, &u32)| match encoding.cell_of(Var(var)) {
                None => 2,
                Some(_) if most > 1 => wide,
                Some(_) => 1,
            };
            let widths: Vec<_> = (0..).zip(&most).map(width).collect();
            let bits = Bits::new(&survey.order, &widths, &encoding.rest, homes)?;
            let mut system = Self::new(encoding, bits, &modes, solver)?;
            let overflows = system.overflows()?;
            let Some((_, mode, states)) = overflows.last() else { return Ok(system) };
            let (_, mut run) = system.run_to(states)?;
            run.push(*mode);
            if let Some(growth) = pump(net, &run).or(survey.growth) {
                system.unbounded = Some(Stop::Unbounded(net.place_of(growth.cell).element.id.clone()));
                return Ok(system);
            }
            for (var, ..) in overflows {
                let beyond = Some(system.bits.capacity(var)).filter(|&most| most < TOKENS).map(|most| most + 1);
                most[var.index()] = beyond.ok_or(Stop::Limit(format!("a place holds more than {TOKENS} tokens")))?;
            }
        }
    }

    fn new(encoding: &'a Encoding, bits: Bits, modes: &[ModeId], solver: &'a Solver) -> Result<Self, Stop> {
        let net = encoding.net;
        let (mut steps, mut positions) = (Vec::new(), vec![0; modes.len()]);
        for &mode in modes {
            positions[mode.index()] = steps.len();
            let step = ModeRelation::new(&bits, mode, encoding.rules_of(mode));
            solver.spend(&step.relation)?;
            steps.push(step);
        }
        let states = (0..net.initial.len()).map(|index| initial_state(encoding, &bits, index));
        let initial = states.fold(bits.all.mk_false(), |any, state| any.or(&state));
        let reachable = solver.reach(initial.clone(), &steps)?;
        let stages = OnceCell::new();
        Ok(Self { net, encoding, solver, bits, steps, initial, reachable, unbounded: None, positions, stages })
    }

    /// Each counter that is too narrow, with a mode that overflows it and the states in which it does.
    fn overflows(&self) -> Result<Vec<(Var, ModeId, Bdd)>, Stop> {
        let mut found: Vec<(Var, ModeId, Bdd)> = Vec::new();
        for (rule, &mode) in self.encoding.rules.iter().zip(&self.encoding.modes) {
            let guard = self.passing(rule.guard().updates());
            for update in rule.updates() {
                let Change::Add(delta @ 1..) = update.change else { continue };
                self.solver.spend(&self.reachable)?;
                let full = self.bits.at_least(update.var, i64::from(self.bits.capacity(update.var)) - delta + 1);
                let states = self.reachable.and(&guard.and(&full));
                if !states.is_false() && found.iter().all(|known| known.0 != update.var) {
                    found.push((update.var, mode, states));
                }
            }
        }
        Ok(found)
    }

    fn passing(&self, tests: &[Update]) -> Bdd {
        tests.iter().fold(self.bits.all.mk_true(), |all, test| all.and(&self.bits.update(test)))
    }

    /// The system, unless the net is unbounded.
    pub(super) fn bounded(self) -> Result<Self, Stop> {
        self.unbounded.clone().map_or(Ok(self), Err)
    }

    pub(super) fn step(&self, mode: ModeId) -> &ModeRelation {
        &self.steps[self.positions[mode.index()]]
    }

    /// The states in which the net enables `mode`, even if its step would overflow a counter.
    pub(super) fn enabled(&self, mode: ModeId) -> Bdd {
        self.encoding.enabled(mode).map_or_else(|| self.bits.all.mk_false(), |test| self.passing(test.updates()))
    }

    /// The states in which `cell` holds at least so many tokens.
    pub(super) fn holds(&self, cell: CellId, tokens: i64) -> Bdd {
        self.bits.at_least(self.encoding.cell(cell), tokens)
    }

    /// The most tokens that `cells` ever hold together.
    pub(super) fn most_tokens(&self, cells: &[CellId]) -> u64 {
        let vars: Vec<_> = cells.iter().map(|&cell| self.encoding.cell(cell)).collect();
        self.bits.largest_sum(&self.reachable, &vars)
    }

    /// [`walk_back`] through sets that speak of `flags` beside the state.
    pub(super) fn walk_back(
        &self,
        goal: &Bdd,
        sets: (&Bdd, &Stages),
        steps: &[ModeRelation],
        flags: &[Bit],
    ) -> Result<(Bdd, Vec<usize>), Stop> {
        let bits = || self.bits.of_state().chain(flags.iter().copied());
        walk_back(goal, (sets.0, sets.1), steps, |state| self.bits.cube(bits().map(|bit| (bit, state[bit]))))
            .ok_or_else(|| Stop::Limit("a fault in ifcert: a state that was reached has no run".into()))
    }

    /// A short run to a state of `goal`, with the index of its initial marking.
    pub(super) fn run_to(&self, goal: &Bdd) -> Result<(usize, Vec<ModeId>), Stop> {
        let stages = match self.stages.get() {
            Some(stages) => stages,
            None => {
                let stages = self.solver.reach_by_stages(self.initial.clone(), &self.steps)?;
                self.stages.get_or_init(|| stages)
            }
        };
        let (start, taken) = self.walk_back(goal, (&self.initial, stages), &self.steps, &[])?;
        let is_start = |&index: &usize| initial_state(self.encoding, &self.bits, index) == start;
        let index = (0..self.net.initial.len()).find(is_start).unwrap_or(0);
        Ok((index, taken.into_iter().map(|at| self.steps[at].mode).collect()))
    }
}

fn initial_state(encoding: &Encoding, bits: &Bits, index: usize) -> Bdd {
    let tokens = |cell| tokens_in(&encoding.net.initial[index], cell);
    bits.state(|var| encoding.cell_of(var).map_or(encoding.rest[var.index()], tokens))
}

/// All modes, each soon after those that fill its cells, so that one sweep follows a process to its end.
fn along_flow(encoding: &Encoding, order: &[Var]) -> Vec<ModeId> {
    let net = encoding.net;
    let mut takers = net.cells.map(|_| Vec::new());
    net.modes.entries().for_each(|(id, mode)| mode.takes.iter().for_each(|&(cell, _)| takers[cell].push(id)));
    let mut lacking = net.modes.map(|mode| mode.takes.len());
    let mut line: Vec<_> = net.modes.ids().filter(|&mode| lacking[mode] == 0).collect();
    let mut position = vec![usize::MAX; encoding.rest.len()];
    order.iter().enumerate().for_each(|(at, var)| position[var.index()] = at);
    let given = line.iter().flat_map(|&mode| &net.modes[mode].gives);
    let mut marked: Vec<_> = net.initial.iter().flatten().chain(given).map(|&(cell, _)| cell).collect();
    // What all share is at the end of the order, and is marked first.
    marked.sort_by_key(|&cell| position[cell.index()]);
    while let Some(cell) = marked.pop() {
        for mode in std::mem::take(&mut takers[cell]) {
            lacking[mode] -= 1;
            if lacking[mode] == 0 {
                line.push(mode);
                marked.extend(net.modes[mode].gives.iter().map(|&(cell, _)| cell));
            }
        }
    }
    line.extend(net.modes.ids().filter(|&mode| lacking[mode] > 0));
    line
}
