//! Pools that never run dry.
//!
//! Take the cells that start with several tokens out of the net; the parts that remain connected
//! are their *clients*. A client's *peak* at a pool is the most that it ever holds of it when it
//! runs alone, counting what an enabled mode would take. If the peaks add up to no more than the
//! pool has, every client always finds its own peak there, whatever the others did. So the pool
//! disables nothing, and no tie at it joins two clients. A search would have to count every way
//! of sharing the pool to learn the same.

use crate::budget::{Budget, Stop};
use crate::net::{CellId, Classification, Id, Mode, ModeId, Net, PlaceKind, Table, Transition, bag, tokens_in};
use crate::symbolic::{Encoding, Rule, Space, Tuning};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Pools {
    pub(super) ample: BTreeSet<CellId>,
    clients: Table<ModeId, u32>,
}

impl Pools {
    pub(super) fn find(net: &Net, budget: &Budget) -> Result<Self, Stop> {
        let [initial] = &net.initial[..] else { return Ok(Self::default()) };
        let is_pool = |cell| tokens_in(initial, cell) > 1;
        if !initial.iter().any(|&(cell, _)| is_pool(cell)) {
            return Ok(Self::default());
        }
        let mut parts = UnionFind::<u32>::new(net.modes.len());
        let mut first_user = net.cells.map(|_| None);
        for (id, mode) in net.modes.entries() {
            for &(cell, _) in mode.takes.iter().chain(&mode.gives).filter(|&&(cell, _)| !is_pool(cell)) {
                parts.union(first_user[cell].get_or_insert(id).0, id.0);
            }
        }
        let clients: Table<ModeId, u32> = parts.into_labeling().into_iter().collect();
        let mut members: BTreeMap<u32, Vec<ModeId>> = BTreeMap::new();
        let mut takers: BTreeMap<CellId, BTreeSet<u32>> = BTreeMap::new();
        for (id, mode) in net.modes.entries() {
            members.entry(clients[id]).or_default().push(id);
            for &(cell, _) in mode.takes.iter().filter(|&&(cell, _)| is_pool(cell)) {
                takers.entry(cell).or_default().insert(clients[id]);
            }
        }
        let mut ample = BTreeSet::new();
        for (pool, takers) in takers {
            let tokens = tokens_in(initial, pool);
            let mut left = Some(tokens).filter(|&tokens| (2..=tokens as usize).contains(&takers.len()));
            for client in &takers {
                let Some(spare) = left else { break };
                left =
                    peak(&alone(net, &members[client], pool), spare, budget).and_then(|peak| spare.checked_sub(peak));
                budget.check()?;
            }
            ample.extend(left.map(|_| pool));
        }
        Ok(Self { ample, clients })
    }

    /// The client that `mode` belongs to if `cell` is an ample pool, else 0.
    pub(super) fn client(&self, mode: ModeId, cell: CellId) -> u32 {
        if self.ample.contains(&cell) { self.clients[mode] } else { 0 }
    }
}

/// The cell of the pool in a client's own net.
const POOL: CellId = CellId(0);

/// A client as a net of black tokens. It has no other pool, which only lets it do more.
fn alone(net: &Net, modes: &[ModeId], pool: CellId) -> Net {
    let mut own = Net::new("");
    let mut cells = FxHashMap::default();
    let mut copy = |own: &mut Net, tokens: &[(CellId, u32)]| {
        let kept = tokens.iter().filter(|&&(cell, _)| cell == pool || tokens_in(&net.initial[0], cell) <= 1);
        let mut add = || {
            let place = own.add_place(Default::default(), PlaceKind::Control);
            own.cell(place, crate::net::BLACK)
        };
        bag(kept.map(|&(cell, n)| (*cells.entry(cell).or_insert_with(&mut add), n)))
    };
    copy(&mut own, &[(pool, 1)]);
    let activity = own.add_activity(Default::default(), "client");
    let transition = own.add_transition(Transition { activity, ..Transition::default() });
    for mode in modes.iter().map(|&mode| &net.modes[mode]) {
        let (takes, gives) = (copy(&mut own, &mode.takes), copy(&mut own, &mode.gives));
        own.add_mode(Mode { transition, takes, gives, ..Mode::default() });
    }
    own.initial = vec![bag(cells.into_iter().map(|(cell, copy)| (copy, tokens_in(&net.initial[0], cell))))];
    own
}

/// The client's peak, if it is at most `spare` and cheap to find.
fn peak(client: &Net, spare: u32, budget: &Budget) -> Option<u32> {
    let encoding = Encoding::new(client, Classification::Static);
    let tokens = encoding.rest[POOL.index()];
    // The modes' tests without the pool, which must not be what holds the client back.
    let wants: Vec<_> = client.modes.entries().filter(|(_, mode)| tokens_in(&mode.takes, POOL) > 0).collect();
    let tuning = Tuning { effort: Some(20_000 + 200 * client.modes.len() as u64), ..Tuning::default() };
    let mut space = Space::explore(encoding, tuning, &budget.clone().watched(|_| ())).ok()?.bounded().ok()?;
    let pool = space.encoding.cell(POOL);
    let mut exceeds = |peak: u32| {
        let too_few = |&(id, mode): &(ModeId, &Mode)| {
            let others = space.encoding.enabled(id)?.retaining(|update| update.var != pool);
            Some(others.at_most(pool, (tokens - peak).saturating_add(tokens_in(&mode.takes, POOL) - 1)))
        };
        let tests = space.kernel.relation(wants.iter().filter_map(too_few).collect::<Vec<Rule>>());
        space.kernel.live(space.reachable, tests).map_or(true, |live| live.contains(&true))
    };
    (0..=spare.min(64)).find(|&peak| !exceeds(peak))
}
