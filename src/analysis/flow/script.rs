//! A witness as one list of steps, and how it is made short enough to read.

use crate::criteria::Witness;
use crate::net::{Arcs, CellId, ModeId, Table};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Plain,
    /// A firing of the chain.
    Link,
    /// It is enabled here, but the steps after it happen in its stead.
    Robber,
}

/// It ends with a link.
#[derive(Clone, Debug, Default)]
pub(super) struct Script(pub(super) Vec<(ModeId, Mark)>);

/// The least marking from which some steps can fire. It is built from the last step to the first.
#[derive(Default)]
pub(super) struct Demand(FxHashMap<CellId, i64>);

impl Demand {
    pub(super) fn of(&self, cell: CellId) -> i64 {
        self.0.get(&cell).copied().unwrap_or(0)
    }

    /// A cell that `mode` fills, and in which `tokens` are too few.
    pub(super) fn relieved_by(&self, arcs: &Arcs, mode: ModeId, tokens: &Table<CellId, i64>) -> Option<CellId> {
        arcs.changes[mode].iter().find(|&&(cell, change)| change > 0 && self.of(cell) > tokens[cell]).map(|c| c.0)
    }

    /// Puts a step in front.
    pub(super) fn prepend(&mut self, arcs: &Arcs, (mode, mark): (ModeId, Mark)) {
        for &(cell, change) in arcs.changes[mode].iter().filter(|_| mark != Mark::Robber) {
            self.0.insert(cell, (self.of(cell) - change).max(0));
        }
        arcs.needs[mode].iter().for_each(|&(cell, need)| _ = self.0.insert(cell, self.of(cell).max(need)));
    }
}

impl Script {
    pub(super) fn of(witness: &Witness) -> Self {
        let mut steps: Vec<_> = witness.run.iter().map(|&mode| (mode, Mark::Plain)).collect();
        witness.chain.iter().for_each(|&at| steps[at].1 = Mark::Link);
        if let Some(alternative) = &witness.alternative {
            let split = steps.len() - 1;
            steps[split].1 = Mark::Robber;
            steps.extend(alternative[split..].iter().map(|&mode| (mode, Mark::Plain)));
            witness.alternative_chain.iter().for_each(|&at| steps[at + 1].1 = Mark::Link);
        }
        Self(steps)
    }

    /// The chain, the steps to `keep`, and those whose tokens these need. `tokens` is the initial marking.
    pub(super) fn causes(&self, arcs: &Arcs, tokens: &mut Table<CellId, i64>, keep: &dyn Fn(ModeId) -> bool) -> Self {
        let times = |mark| i64::from(mark != Mark::Robber);
        self.0.iter().for_each(|&(mode, mark)| arcs.apply(tokens, mode, times(mark)));
        let (mut demand, mut kept) = (Demand::default(), Vec::new());
        for &(mode, mark) in self.0.iter().rev() {
            arcs.apply(tokens, mode, -times(mark));
            if mark != Mark::Plain || keep(mode) || demand.relieved_by(arcs, mode, tokens).is_some() {
                demand.prepend(arcs, (mode, mark));
                kept.push((mode, mark));
            }
        }
        kept.reverse();
        Self(kept)
    }

    pub(super) fn witness(&self) -> Witness {
        let mut witness = Witness::default();
        for &(mode, mark) in &self.0 {
            let (run, chain) = match &mut witness.alternative {
                Some(run) => (run, &mut witness.alternative_chain),
                None => (&mut witness.run, &mut witness.chain),
            };
            chain.extend((mark != Mark::Plain).then_some(run.len()));
            run.push(mode);
            if mark == Mark::Robber {
                witness.alternative = Some(witness.run[..witness.run.len() - 1].to_vec());
            }
        }
        witness
    }
}

pub(super) struct Shrinker<'a> {
    arcs: &'a Arcs<'a>,
    /// The initial marking, between calls.
    tokens: Table<CellId, i64>,
}

impl<'a> Shrinker<'a> {
    pub(super) fn new(arcs: &'a Arcs<'a>) -> Self {
        Self { arcs, tokens: arcs.initial.clone() }
    }

    /// Leaves out of `witness` what it can do without, as long as it still `shows` its violation.
    /// About so much `work` goes into trying single steps.
    pub(super) fn shrink(&mut self, witness: &Witness, shows: impl Fn(&Witness) -> bool, mut work: usize) -> Witness {
        let mut script = Script::of(witness);
        let net = self.arcs.net;
        // A step can also matter by the label that it gives, or by the pool that it drains.
        let writes = |mode: ModeId| !net.modes[mode].writes.is_empty();
        let drains = |mode: ModeId| self.arcs.changes[mode].iter().any(|&(c, n)| n < 0 && self.arcs.initial[c] > 1);
        for keep in [&(|_| false) as &dyn Fn(ModeId) -> bool, &|mode| writes(mode) || drains(mode)] {
            let shorter = script.causes(self.arcs, &mut self.tokens, keep);
            if shorter.0.len() == script.0.len() || shows(&shorter.witness()) {
                script = shorter;
                break;
            }
        }
        let mut at = 0;
        while at < script.0.len() && work > script.0.len() {
            work -= script.0.len();
            let shorter = self.without(&script, at);
            work = work.saturating_sub(shorter.as_ref().map_or(0, |_| 4 * script.0.len() + net.cells.len() / 16));
            match shorter.filter(|shorter| shows(&shorter.witness())) {
                Some(shorter) => script = shorter,
                None => at += 1,
            }
        }
        script.witness()
    }

    /// The script without the step `at` and all that then cannot fire, unless that breaks the chain.
    /// This is what takes a needless round out of a loop.
    fn without(&mut self, script: &Script, at: usize) -> Option<Script> {
        let (mut kept, mut whole) = (Vec::with_capacity(script.0.len()), script.0[at].1 == Mark::Plain);
        for (position, &(mode, mark)) in script.0.iter().enumerate() {
            if !whole {
                break;
            } else if position != at && self.arcs.enabled(&self.tokens, mode) {
                self.arcs.apply(&mut self.tokens, mode, i64::from(mark != Mark::Robber));
                kept.push((mode, mark));
            } else {
                whole = mark == Mark::Plain;
            }
        }
        kept.iter().for_each(|&(mode, mark)| self.arcs.apply(&mut self.tokens, mode, -i64::from(mark != Mark::Robber)));
        whole.then_some(Script(kept))
    }
}
