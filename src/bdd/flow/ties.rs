//! The ties that a net can have, each with three conditions on a state: a firing *leaves* it, it
//! *survives* a step, and it *binds* a later firing.
//!
//! A firing splits the future into the states X and Y. The search walks on from X alone: a run that
//! both can take keeps their difference, which is the splitting mode's own effect. Ties that act
//! alike from then on are one, whichever mode left them.

use crate::bdd::system::System;
use crate::net::{CellId, ColourId, Id, Level, ModeId, Net, Table, tokens_in};
use crate::symbolic::{Encoding, Var};
use biodivine_lib_bdd::Bdd;
use rustc_hash::FxHashMap;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Kind {
    /// Y had fewer than `need` tokens in `cell`, which no step has filled since.
    Threshold {
        cell: CellId,
        need: u32,
    },
    /// Y has kept up with X so far, although it has so many tokens `fewer`, also in `cell`.
    Counting {
        cell: CellId,
        fewer: Vec<(CellId, u32)>,
    },
    Writing(ColourId),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tie {
    kind: Kind,
    /// No mode robs itself.
    robber: Option<ModeId>,
}

/// The ties are numbered, and each has the flag of its number. After them each mode has a flag, its *tag*.
pub(super) struct Ties {
    pub(super) all: Vec<Tie>,
    /// By tie: the modes that it may bind.
    pub(super) binders: Vec<Vec<ModeId>>,
    /// By mode: the ties that it may leave by firing, and by not firing.
    pub(super) enabling: Table<ModeId, Vec<usize>>,
    pub(super) robbing: Table<ModeId, Vec<usize>>,
    /// By flag: the variable that it stands beside, so that the steps stay local.
    pub(super) homes: Vec<Option<Var>>,
}

impl Ties {
    pub(super) fn new(encoding: &Encoding) -> Self {
        let net = encoding.net;
        let (mut takers, mut readers) = (net.cells.map(|_| Vec::new()), net.colours.map(|_| Vec::new()));
        for (id, mode) in net.modes.entries() {
            mode.takes.iter().for_each(|&(cell, _)| takers[cell].push(id));
            mode.reads.iter().chain(&net.transition_of(id).guard).for_each(|&colour| readers[colour].push(id));
        }
        let home = |mode: ModeId| {
            let own = net.modes[mode].deltas().min_by_key(|&(cell, _)| takers[cell].len());
            own.map(|(cell, _)| encoding.cell(cell))
        };
        let (mut all, mut binders, mut homes, mut numbers) = (Vec::new(), Vec::new(), Vec::new(), FxHashMap::default());
        let mut number = |kind: Kind, robber: Option<ModeId>| {
            *numbers.entry(Tie { kind, robber }).or_insert_with_key(|tie| {
                let (mut bound, beside) = match tie.kind {
                    Kind::Threshold { cell, need } => {
                        let needs_that = |&mode: &ModeId| tokens_in(&net.modes[mode].takes, cell) == need;
                        (takers[cell].iter().copied().filter(needs_that).collect(), Some(encoding.cell(cell)))
                    }
                    Kind::Counting { cell, .. } => (takers[cell].clone(), Some(encoding.cell(cell))),
                    Kind::Writing(colour) => (readers[colour].clone(), readers[colour].first().and_then(|&m| home(m))),
                };
                bound.retain(|&mode| Some(mode) != robber);
                bound.dedup();
                (!bound.is_empty()).then(|| {
                    all.push(tie.clone());
                    binders.push(bound);
                    homes.push(robber.map_or(beside, home));
                    all.len() - 1
                })
            })
        };
        let mut left_by = |mode: ModeId, robs: bool| -> Vec<usize> {
            let kinds = kinds(net, mode, robs, &takers);
            kinds.into_iter().filter_map(|kind| number(kind, robs.then_some(mode))).collect()
        };
        let enabling = net.modes.ids().map(|mode| left_by(mode, false)).collect();
        let robbing = net.modes.ids().map(|mode| left_by(mode, true)).collect();
        homes.extend(net.modes.ids().map(home));
        Self { all, binders, enabling, robbing, homes }
    }

    /// The number of the flag that is the tag of `mode`.
    pub(super) fn tag(&self, mode: ModeId) -> usize {
        self.all.len() + mode.index()
    }
}

/// X is the state before a mode that `robs`, and the state after any other.
fn kinds(net: &Net, mode: ModeId, robs: bool, takers: &Table<CellId, Vec<ModeId>>) -> Vec<Kind> {
    let ahead = net.modes[mode].deltas().filter(|&(_, change)| (change < 0) == robs);
    let mut fewer: Vec<_> = ahead.map(|(cell, change)| (cell, change.unsigned_abs() as u32)).collect();
    fewer.sort_unstable();
    let mut kinds = Vec::new();
    for &(cell, _) in &fewer {
        let mut needs: Vec<_> = takers[cell].iter().map(|&taker| tokens_in(&net.modes[taker].takes, cell)).collect();
        needs.sort_unstable();
        needs.dedup();
        kinds.extend(needs.into_iter().map(|need| Kind::Threshold { cell, need }));
        kinds.push(Kind::Counting { cell, fewer: fewer.clone() });
    }
    kinds.extend(net.written_and_given(mode).filter(|_| !robs).map(Kind::Writing));
    kinds
}

impl Tie {
    pub(super) fn cell(&self) -> Option<CellId> {
        match self.kind {
            Kind::Threshold { cell, .. } | Kind::Counting { cell, .. } => Some(cell),
            Kind::Writing(_) => None,
        }
    }

    /// With one token at most, Y's count stays zero on a run that both take, which is a threshold tie.
    pub(super) fn adds_something(&self, system: &System) -> bool {
        !matches!(self.kind, Kind::Counting { cell, .. } if system.holds(cell, 2).is_false())
    }

    /// The states in which a firing of `mode` leaves it.
    pub(super) fn left(&self, system: &System, mode: ModeId) -> Bdd {
        match self.kind {
            Kind::Threshold { cell, need } => {
                let y_gains = if self.robber.is_some() { system.net.modes[mode].delta(cell) } else { 0 };
                system.holds(cell, i64::from(need) - y_gains).not()
            }
            Kind::Counting { .. } => system.bits.all.mk_true(),
            Kind::Writing(colour) => system.step(mode).pre(&super::labelled(system, colour, Level::High).not()),
        }
    }

    /// The states in which it is still pending after a step of `mode`; `None` if that is all.
    pub(super) fn survives(&self, system: &System, mode: ModeId) -> Option<Bdd> {
        let mode = &system.net.modes[mode];
        match &self.kind {
            Kind::Threshold { cell, .. } => (mode.delta(*cell) > 0).then(|| system.bits.all.mk_false()),
            Kind::Counting { fewer, .. } => {
                let scarce = mode.takes.iter().filter(|&&(cell, _)| tokens_in(fewer, cell) > 0);
                let enough_in_y = |&(cell, need): &(CellId, u32)| {
                    system.holds(cell, i64::from(need) + i64::from(tokens_in(fewer, cell)))
                };
                scarce.map(enough_in_y).reduce(|a, b| a.and(&b))
            }
            Kind::Writing(_) => None,
        }
    }

    /// The states in which it binds a firing of `mode`, which is one of its binders.
    pub(super) fn binds(&self, system: &System, mode: ModeId) -> Bdd {
        match &self.kind {
            Kind::Counting { cell, fewer } => {
                let need = tokens_in(&system.net.modes[mode].takes, *cell);
                system.holds(*cell, i64::from(need) + i64::from(tokens_in(fewer, *cell))).not()
            }
            Kind::Threshold { .. } | Kind::Writing(_) => system.bits.all.mk_true(),
        }
    }
}
