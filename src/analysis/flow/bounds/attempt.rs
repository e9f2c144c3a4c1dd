//! One try at a run that holds a given chain.
//!
//! The chain's modes are prepared and fired in turn. Downgraders may fire on the way. Afterwards
//! they are moved, with all that they need, to before the chain, since none may stand within it.
//! The result is a guess until it has been replayed.

use super::chains::{Chain, is_robber};
use crate::analysis::flow::graph::Link;
use crate::analysis::flow::script::{Demand, Mark, Script};
use crate::analysis::planner::{Allowed, Planner};
use crate::net::{CellId, ModeId, Role};
use crate::tuning;
use rustc_hash::{FxHashMap, FxHashSet};

/// Why a try failed.
#[derive(Default)]
pub(super) struct Setback {
    /// Pairs of modes that perhaps no chain can hold in this order. Without a first, the other is perhaps dead.
    pub(super) suspects: Vec<(Option<ModeId>, ModeId)>,
    /// The steps that may explain it.
    pub(super) involved: Vec<ModeId>,
    /// The position of the hop that could not be prepared, or not without a downgrader.
    pub(super) missed: usize,
    /// If downgraders were in the chain's way: a run that fires them beforehand, as far as one was found.
    pub(super) head_start: Option<Vec<ModeId>>,
}

pub(super) struct Attempt<'a> {
    pub(super) chain: &'a Chain,
    /// These fire first, to give the labels that the violation needs.
    pub(super) writers: &'a [ModeId],
    /// A run to go on from.
    pub(super) opening: &'a [ModeId],
    /// Called once the chain's first mode is ready, with what leaves it so.
    pub(super) ahead: &'a dyn Fn(&mut Planner, Allowed),
    /// What may fire before the chain's first hop.
    pub(super) prelude: Allowed<'a>,
}

impl Attempt<'_> {
    pub(super) fn run(&self, planner: &mut Planner) -> Result<Script, Setback> {
        let (arcs, chain) = (planner.arcs, self.chain);
        let turns: FxHashMap<ModeId, usize> = chain.iter().map(|hop| hop.0.mode).zip(0..).collect();
        self.set_out(planner, &|mode| !turns.contains_key(&mode))?;
        let mut positions = Vec::new();
        for (at, &(hop, link)) in chain.iter().enumerate() {
            let pending = at.checked_sub(1).and_then(|before| chain[before].1);
            let loose = |mode| at > 0 || (self.prelude)(mode);
            let keeps_tie = |mode| !matches!(pending, Some(Link::Cell(cell)) if arcs.change(mode, cell) != 0);
            let careful = |mode| loose(mode) && turns.get(&mode).is_none_or(|&turn| turn < at) && keeps_tie(mode);
            let quiet = |mode| careful(mode) && arcs.net.role(mode) != Role::Downgrader;
            let is_ready = !self.opening.is_empty() && planner.prepare(hop.mode, &quiet);
            if !is_ready && !planner.prepare(hop.mode, &careful) && !planner.prepare(hop.mode, &loose) {
                let fired = (0..at).filter(|&before| !is_robber(chain, before)).map(|before| chain[before].0.mode);
                let firsts = [None].into_iter().chain([fired.clone().next(), fired.clone().next_back()]);
                let mut suspects: Vec<_> = firsts.map(|first| (first, hop.mode)).collect();
                suspects.dedup();
                return Err(Setback { suspects, involved: planner.run.clone(), missed: at, head_start: None });
            }
            if let Some(Link::Cell(cell)) = link {
                let most = arcs.need(chain[at + 1].0.mode, cell) - 1 - arcs.change(hop.mode, cell).min(0);
                drain(planner, (cell, most), hop.mode, &|mode| careful(mode) && !turns.contains_key(&mode));
            }
            positions.push(planner.run.len());
            if !is_robber(chain, at) {
                planner.fire(hop.mode);
            }
        }
        let mut steps: Vec<_> = planner.run.iter().map(|&mode| (mode, Mark::Plain)).collect();
        for (at, &position) in positions.iter().enumerate().rev() {
            match is_robber(chain, at) {
                true => steps.insert(position, (chain[at].0.mode, Mark::Robber)),
                false => steps[position].1 = Mark::Link,
            }
        }
        planner.rewind(positions[0]);
        hoist(planner, steps)
    }

    /// Fires what comes before the chain. The modes `outside` it are preferred, since one of the chain
    /// that fires too soon may not get a second turn.
    fn set_out(&self, planner: &mut Planner, outside: Allowed) -> Result<(), Setback> {
        let careful = |mode| outside(mode) && (self.prelude)(mode);
        planner.restart();
        self.opening.iter().for_each(|&mode| planner.fire(mode));
        if planner.noisy && self.opening.is_empty() && planner.random.bool() {
            planner.dam(self.prelude, &|mode| !outside(mode));
        }
        if planner.noisy {
            planner.replan(self.prelude, None);
        }
        for &writer in self.writers.iter().filter(|writer| !self.opening.contains(writer)) {
            if !planner.prepare(writer, &careful) && !planner.prepare(writer, self.prelude) {
                return Err(Setback { suspects: vec![(None, writer)], ..Setback::default() });
            }
            planner.fire(writer);
        }
        let before = planner.run.len();
        let (arcs, source) = (planner.arcs, self.chain[0].0.mode);
        if planner.noisy && planner.prepare(source, &careful) {
            let disturbs = |mode| arcs.needs[source].iter().any(|&(cell, _)| arcs.change(mode, cell) < 0);
            let gentle = |mode| careful(mode) && !disturbs(mode);
            (self.ahead)(planner, &gentle);
            // Some readers' parties wait at the reader, so that nothing sends them down another branch.
            let share = planner.random.u8(..8).saturating_sub(3);
            for pair in self.chain.windows(2).rev().filter(|pair| matches!(pair[0].1, Some(Link::Colour(_)))) {
                if planner.random.u8(..4) < share {
                    planner.prepare(pair[1].0.mode, &gentle);
                }
            }
        }
        if planner.run.len() > before {
            planner.replan(&|_| true, None);
        }
        Ok(())
    }
}

/// Lets others take from `cell` until it has at most `most` tokens, while `kept` stays enabled. A
/// tie at a pool binds only when the pool is nearly dry.
fn drain(planner: &mut Planner, (cell, most): (CellId, i64), kept: ModeId, allowed: Allowed) {
    let drainers = &planner.arcs.drainers[cell];
    if planner.tokens[cell] <= most || drainers.is_empty() {
        return;
    }
    let mut misses = 0;
    let turns = drainers.iter().cycle().skip(planner.random.usize(..drainers.len()));
    for &drainer in turns.take(tuning::MOST_DRAINS) {
        let (length, before) = (planner.run.len(), planner.tokens[cell]);
        if before <= most || misses >= drainers.len().min(64) {
            return;
        }
        if allowed(drainer) && planner.prepare_quickly(drainer, allowed) {
            planner.fire(drainer);
        }
        let is_lower = |planner: &Planner| planner.tokens[cell] < before;
        if is_lower(planner) && planner.prepare_quickly(kept, allowed) && is_lower(planner) {
            misses = 0;
        } else {
            planner.rewind(length);
            misses += 1;
        }
    }
}

/// Moves the downgraders within the chain to before it. `planner` stands at the chain's start.
fn hoist(planner: &mut Planner, mut steps: Vec<(ModeId, Mark)>) -> Result<Script, Setback> {
    let (arcs, start) = (planner.arcs, planner.run.len());
    let downgrades = |&(mode, mark): &(ModeId, Mark)| mark == Mark::Plain && arcs.net.role(mode) == Role::Downgrader;
    let (mut demand, mut moved, mut staying) = (Demand::default(), Vec::new(), Vec::new());
    // For each cell in demand, the position of a downgrader that it is wanted for.
    let mut wanted_for = FxHashMap::default();
    for (at, &step) in steps.iter().enumerate().skip(start).rev() {
        let relieved = demand.relieved_by(arcs, step.0, &planner.tokens).filter(|_| step.1 != Mark::Robber);
        let Some(downgrader) = relieved.map(|cell| wanted_for[&cell]).or(downgrades(&step).then_some(at)) else {
            staying.push(step);
            continue;
        };
        if step.1 == Mark::Link {
            let next = (downgrader..steps.len()).find(|&at| steps[at].1 != Mark::Plain).unwrap_or(downgrader);
            return Err(Setback {
                suspects: vec![(Some(step.0), steps[next].0)],
                involved: steps[at..next].iter().map(|step| step.0).collect(),
                missed: steps[..next].iter().filter(|step| step.1 != Mark::Plain).count(),
                head_start: Some(head_start(planner, &steps[start..])),
            });
        }
        demand.prepend(arcs, step);
        wanted_for.extend(arcs.needs[step.0].iter().map(|&(cell, _)| (cell, downgrader)));
        moved.push(step);
    }
    steps.truncate(start);
    steps.extend(moved.into_iter().rev().chain(staying.into_iter().rev()));
    Ok(Script(steps))
}

/// The planner's run, continued until the downgraders of `rest` have fired without any of its links. Those that
/// needed a link are reached in another way, such as through another caller.
fn head_start(planner: &mut Planner, rest: &[(ModeId, Mark)]) -> Vec<ModeId> {
    let (arcs, start) = (planner.arcs, planner.run.len());
    let downgrades = |mode| arcs.net.role(mode) == Role::Downgrader;
    let (mut free, mut stuck, mut links) = (Script::default(), Vec::new(), FxHashSet::default());
    for &(mode, mark) in rest {
        if mark != Mark::Plain {
            links.insert(mode);
        } else if planner.enabled(mode) {
            planner.fire(mode);
            free.0.push((mode, mark));
        } else if downgrades(mode) {
            stuck.push(mode);
        }
    }
    // The way to the source may have used up the other callers, so some tries start afresh.
    if planner.noisy && planner.random.u8(..3) == 0 {
        planner.restart();
    } else {
        planner.rewind(start);
        free.causes(arcs, &mut planner.tokens, &downgrades).0.into_iter().for_each(|step| planner.fire(step.0));
    }
    // The parties of the rest must stay where they are. A lock may be taken, since it comes back.
    let is_lock = |cell| arcs.initial[cell] > 0 && !arcs.fillers[cell].is_empty();
    let needed = rest.iter().flat_map(|step| &arcs.needs[step.0]).map(|need| need.0);
    let kept: FxHashSet<_> = needed.filter(|&cell| planner.tokens[cell] > 0 && !is_lock(cell)).collect();
    let spares = |mode| !arcs.changes[mode].iter().any(|(cell, change)| *change < 0 && kept.contains(cell));
    // Failing that, the rest's own way may do, since a service can answer twice: once before the chain and once in it.
    let own: FxHashSet<_> = rest.iter().map(|step| step.0).collect();
    let again = planner.noisy && planner.random.bool();
    for downgrader in stuck {
        if planner.prepare(downgrader, &|mode| spares(mode) && !links.contains(&mode))
            || planner
                .prepare(downgrader, &|mode| spares(mode) || (own.contains(&mode) && (mode != rest[0].0 || again)))
        {
            planner.fire(downgrader);
        }
    }
    planner.run.clone()
}
