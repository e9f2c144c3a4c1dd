//! Pools that never run dry.
//!
//! Take the pools' cells out of the net, and call the connected parts that remain *clients*. A
//! client's *peak* is the most that it ever holds of a pool when it runs alone and the pools never
//! block, counting what an enabled mode would take. If the peaks add up to at most the pool's
//! initial tokens, then whatever the others hold, a client finds its own peak there. So the pool
//! never blocks, and neither a threshold nor a counting tie at it joins two different clients.

use super::{Fault, refuse};
use crate::budget::Budget;
use crate::net::{Bag, CellId, Id, ModeId, Net, tokens_in};
use petgraph::unionfind::UnionFind;
use std::collections::{BTreeMap, BTreeSet};

/// The most states of one client alone.
const CLIENT_STATES: usize = 1 << 14;

/// Tokens by cell, without zeros.
type Counts = BTreeMap<CellId, i64>;

pub(crate) struct Pools {
    cells: BTreeSet<CellId>,
    /// By mode that touches a pool, the one that stands for its client.
    clients: BTreeMap<ModeId, ModeId>,
}

fn arcs(net: &Net, mode: ModeId) -> impl Iterator<Item = CellId> {
    net.modes[mode].takes.iter().chain(&net.modes[mode].gives).map(|&(cell, _)| cell)
}

/// By mode, the connected part that it lies in once `pools` are taken out.
pub(crate) fn clients(net: &Net, pools: &BTreeSet<CellId>) -> Vec<usize> {
    let mut parts = UnionFind::new(net.modes.len() + net.cells.len());
    for mode in net.modes.ids() {
        for cell in arcs(net, mode).filter(|cell| !pools.contains(cell)) {
            parts.union(mode.index(), net.modes.len() + cell.index());
        }
    }
    parts.into_labeling()
}

impl Pools {
    /// Checks that `cells` are such pools.
    pub(crate) fn new(net: &Net, cells: BTreeSet<CellId>, budget: &Budget) -> Result<Self, Fault> {
        let mut pools = Self { clients: BTreeMap::new(), cells };
        if pools.cells.is_empty() {
            return Ok(pools);
        }
        let parts = clients(net, &pools.cells);
        let mut clients: BTreeMap<usize, Vec<ModeId>> = BTreeMap::new();
        net.modes.ids().for_each(|mode| clients.entry(parts[mode.index()]).or_default().push(mode));
        clients.retain(|_, modes| modes.iter().any(|&mode| arcs(net, mode).any(|cell| pools.contains(cell))));
        for modes in clients.values() {
            // The choice goes by ids, since the evidence's keys name it.
            let name = |&&mode: &&ModeId| (&net.activities[net.activity_of(mode)].element.id, net.mode_number(mode));
            let first = modes.iter().min_by_key(name);
            pools.clients.extend(modes.iter().filter_map(|&mode| Some((mode, *first?))));
        }
        for initial in &net.initial {
            let mut demand = Counts::new();
            for modes in clients.values() {
                for (pool, peak) in pools.peaks(net, initial, modes, budget)? {
                    *demand.entry(pool).or_default() += peak;
                }
            }
            if let Some((&pool, _)) = demand.iter().find(|&(&pool, &most)| most > tokens_in(initial, pool).into()) {
                return refuse(format!("the pool '{}' may run dry", net.place_of(pool).element.id));
            }
        }
        Ok(pools)
    }

    pub(crate) fn contains(&self, cell: CellId) -> bool {
        self.cells.contains(&cell)
    }

    /// If `cell` is a pool, the client of `mode`: a tie there stays within it.
    pub(super) fn client(&self, cell: CellId, mode: ModeId) -> Option<ModeId> {
        self.clients.get(&mode).copied().filter(|_| self.contains(cell))
    }

    /// The peaks of the client with these modes. Its states are kept as changes to `initial`.
    fn peaks(&self, net: &Net, initial: &Bag, modes: &[ModeId], budget: &Budget) -> Result<Counts, Fault> {
        let (mut peaks, mut seen, mut next) = (Counts::new(), BTreeSet::from([Counts::new()]), vec![Counts::new()]);
        while let Some(changes) = next.pop() {
            budget.check()?;
            let change = |cell| changes.get(&cell).copied().unwrap_or_default();
            let present = |&(cell, tokens): &(CellId, u32)| {
                self.contains(cell) || i64::from(tokens_in(initial, cell)) + change(cell) >= tokens.into()
            };
            for mode in modes.iter().map(|&mode| &net.modes[mode]).filter(|mode| mode.takes.iter().all(present)) {
                for &(pool, tokens) in mode.takes.iter().filter(|&&(cell, _)| self.contains(cell)) {
                    let peak = peaks.entry(pool).or_default();
                    *peak = (i64::from(tokens) - change(pool)).max(*peak);
                }
                let mut after = changes.clone();
                mode.deltas().for_each(|(cell, delta)| *after.entry(cell).or_default() += delta);
                after.retain(|_, &mut change| change != 0);
                if seen.insert(after.clone()) {
                    next.push(after);
                }
            }
            if seen.len() > CLIENT_STATES {
                return refuse(format!("a pool's client has more than {CLIENT_STATES} states"));
            }
        }
        Ok(peaks)
    }
}
