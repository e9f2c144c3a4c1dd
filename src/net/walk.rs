//! Seeded random runs. They prove nothing, but they find most of what is there at once.

use super::{CellId, Classification, ModeId, Net, State, Table};
use fastrand::Rng;

/// The modes that a walk may fire next: every enabled one, and some that were. The newest stand last.
pub(crate) struct Ready {
    modes: Vec<ModeId>,
    listed: Table<ModeId, bool>,
}

impl Ready {
    pub(crate) fn new(enabled: Table<ModeId, bool>) -> Self {
        Self { modes: enabled.ids().filter(|&mode| enabled[mode]).collect(), listed: enabled }
    }

    /// To be called for each mode that the last step may have enabled.
    pub(crate) fn wake(&mut self, mode: ModeId, is_enabled: impl FnOnce() -> bool) {
        if !self.listed[mode] && is_enabled() {
            self.listed[mode] = true;
            self.modes.push(mode);
        }
    }

    /// Of three enabled modes drawn at random, the first with the least `reluctance`. So many draws in 256 are
    /// `following` ones: they take one of the newest modes, which lets one party get far before the others start.
    pub(crate) fn pick<K: Ord + Copy>(
        &mut self,
        random: &mut Rng,
        following: u8,
        is_enabled: impl Fn(ModeId) -> bool,
        reluctance: impl Fn(ModeId) -> K,
    ) -> Option<ModeId> {
        let (mut best, mut draws) = (None, 0);
        while draws < 3 && !self.modes.is_empty() {
            let from = if random.u8(..) < following { self.modes.len().saturating_sub(3) } else { 0 };
            let at = random.usize(from..self.modes.len());
            let mode = self.modes[at];
            if is_enabled(mode) {
                draws += 1;
                let own = reluctance(mode);
                best = best.filter(|&(known, _)| known <= own).or(Some((own, mode)));
            } else {
                self.listed[self.modes.swap_remove(at)] = false;
            }
        }
        best.map(|(_, mode)| mode)
    }
}

/// Walks any net, one with inhibitor or reset arcs too. Labels stay as they are.
pub(crate) struct Walker<'a> {
    net: &'a Net,
    /// The modes that a change of each cell can enable.
    watchers: Table<CellId, Vec<ModeId>>,
    ready: Ready,
    pub(crate) state: State,
    pub(crate) random: Rng,
}

impl<'a> Walker<'a> {
    /// It fires nothing until it is started.
    pub(crate) fn new(net: &'a Net, seed: u64) -> Self {
        let mut watchers = net.cells.map(|_| Vec::new());
        for (id, mode) in net.modes.entries() {
            mode.takes.iter().chain(&mode.inhibitors).for_each(|&(cell, _)| watchers[cell].push(id));
        }
        let ready = Ready::new(net.modes.map(|_| false));
        Self { net, watchers, ready, state: net.initial_state(0), random: Rng::with_seed(seed) }
    }

    /// Goes to the initial marking with this index.
    pub(crate) fn start(&mut self, initial: usize) {
        self.state = self.net.initial_state(initial);
        self.ready = Ready::new(self.net.modes.ids().map(|mode| self.net.enabled(&self.state, mode)).collect());
    }

    /// An enabled mode, chosen as [`Ready::pick`] does.
    pub(crate) fn pick<K: Ord + Copy>(&mut self, following: u8, reluctance: impl Fn(ModeId) -> K) -> Option<ModeId> {
        self.ready.pick(&mut self.random, following, |mode| self.net.enabled(&self.state, mode), reluctance)
    }

    /// Gives the cells that it has changed.
    pub(crate) fn fire(&mut self, id: ModeId) -> Vec<CellId> {
        let (net, mode) = (self.net, &self.net.modes[id]);
        net.fire(&mut self.state, id, Classification::Static);
        let changed: Vec<_> = mode.deltas().map(|(cell, _)| cell).chain(mode.resets.iter().copied()).collect();
        for &next in changed.iter().flat_map(|&cell| &self.watchers[cell]) {
            self.ready.wake(next, || net.enabled(&self.state, next));
        }
        changed
    }
}
