//! A net's arcs, indexed from both ends, for searches that follow tokens and ignore labels.

use super::{CellId, ModeId, Net, Table};

pub(crate) struct Arcs<'a> {
    pub(crate) net: &'a Net,
    pub(crate) initial: Table<CellId, i64>,
    /// What each mode takes, less the cells that always have enough, such as those of stored data.
    pub(crate) needs: Table<ModeId, Vec<(CellId, i64)>>,
    pub(crate) changes: Table<ModeId, Vec<(CellId, i64)>>,
    /// The modes that need each cell, and how much of it.
    pub(crate) takers: Table<CellId, Vec<(ModeId, i64)>>,
    pub(crate) fillers: Table<CellId, Vec<ModeId>>,
    pub(crate) drainers: Table<CellId, Vec<ModeId>>,
}

impl<'a> Arcs<'a> {
    /// `None` for a net with several initial markings, or with inhibitor or reset arcs.
    pub(crate) fn of(net: &'a Net) -> Option<Self> {
        if !net.is_plain() {
            return None;
        }
        let initial = net.initial_state(0).tokens.map(|&tokens| i64::from(tokens));
        let changes = net.modes.map(|mode| mode.deltas().collect::<Vec<_>>());
        let (mut fillers, mut drainers) = (net.cells.map(|_| Vec::new()), net.cells.map(|_| Vec::new()));
        for (mode, changes) in changes.entries() {
            for &(cell, change) in changes {
                if change > 0 { &mut fillers[cell] } else { &mut drainers[cell] }.push(mode);
            }
        }
        let may_lack = |&(cell, need): &(CellId, i64)| need > initial[cell] || !drainers[cell].is_empty();
        let needs = net
            .modes
            .map(|mode| mode.takes.iter().map(|&(cell, n)| (cell, i64::from(n))).filter(may_lack).collect::<Vec<_>>());
        let mut takers = net.cells.map(|_| Vec::new());
        for (mode, needs) in needs.entries() {
            needs.iter().for_each(|&(cell, need)| takers[cell].push((mode, need)));
        }
        Some(Self { net, initial, needs, changes, takers, fillers, drainers })
    }

    pub(crate) fn enabled(&self, tokens: &Table<CellId, i64>, mode: ModeId) -> bool {
        self.needs[mode].iter().all(|&(cell, need)| tokens[cell] >= need)
    }

    /// Adds the effect of `mode` so many `times`; -1 undoes it.
    pub(crate) fn apply(&self, tokens: &mut Table<CellId, i64>, mode: ModeId, times: i64) {
        self.changes[mode].iter().for_each(|&(cell, change)| tokens[cell] += times * change);
    }

    pub(crate) fn need(&self, mode: ModeId, cell: CellId) -> i64 {
        amount(&self.needs[mode], cell)
    }

    pub(crate) fn change(&self, mode: ModeId, cell: CellId) -> i64 {
        amount(&self.changes[mode], cell)
    }

    /// The modes that fill or drain `cell`.
    pub(crate) fn changers(&self, cell: CellId) -> impl Iterator<Item = ModeId> {
        self.fillers[cell].iter().chain(&self.drainers[cell]).copied()
    }

    /// Those of `modes` that might go on for ever among themselves. A mode that drains a cell which
    /// none of them fills must stop, and then so must those that depend on it.
    pub(crate) fn restless(&self, modes: impl Fn(ModeId) -> bool) -> Vec<ModeId> {
        let mut left: Table<ModeId, bool> = self.needs.ids().map(modes).collect();
        let mut fillers = self.fillers.map(|fillers| fillers.iter().filter(|&&mode| left[mode]).count());
        let mut dry: Vec<CellId> = fillers.ids().filter(|&cell| fillers[cell] == 0).collect();
        while let Some(cell) = dry.pop() {
            for &mode in self.drainers[cell].iter().filter(|&&mode| std::mem::take(&mut left[mode])) {
                for &(cell, _) in self.changes[mode].iter().filter(|&&(_, change)| change > 0) {
                    fillers[cell] -= 1;
                    dry.extend((fillers[cell] == 0).then_some(cell));
                }
            }
        }
        left.ids().filter(|&mode| left[mode]).collect()
    }
}

/// The amount that `list` has for `key`, or 0.
pub(super) fn amount<K: PartialEq>(list: &[(K, i64)], key: K) -> i64 {
    list.iter().find(|entry| entry.0 == key).map_or(0, |entry| entry.1)
}
