//! What each mode does to each datum, and when a run has ended: the one reading of the net that the
//! estimate and the exact pass share.

use super::{Error, Kind};
use crate::net::{BLACK, CellId, ColourId, ModeId, Net, Phase, PlaceKind, Table};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Write,
    /// It writes a part, so the earlier value lives on in the new one.
    Amend,
    Delete,
    WriteAndDelete,
    /// A new instance, without a value, takes the place of the old.
    Renew,
}

/// A mode's use of one datum: it reads first, and then has its effect.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) mode: ModeId,
    pub(super) reads: bool,
    pub(super) effect: Option<Effect>,
    /// It takes a token that is the datum itself, which therefore cannot be missing.
    holds: bool,
}

impl Access {
    pub(super) fn needs_value(&self) -> bool {
        !self.holds && (self.reads || self.effect == Some(Effect::Delete))
    }

    pub(super) fn can_delete_twice(&self) -> bool {
        !self.holds && self.effect == Some(Effect::Delete)
    }

    /// The value before it was not written in vain.
    pub(super) fn uses(&self) -> bool {
        self.reads || self.effect == Some(Effect::Amend)
    }

    pub(super) fn leaves_value(&self) -> bool {
        matches!(self.effect, Some(Effect::Write | Effect::Amend))
    }

    pub(super) fn leaves_deleted(&self) -> bool {
        matches!(self.effect, Some(Effect::Delete | Effect::WriteAndDelete))
    }

    pub(super) fn overwrites(&self) -> bool {
        !self.reads && matches!(self.effect, Some(Effect::Write | Effect::WriteAndDelete))
    }

    /// It ends the value's life without a look at it, and puts none in its place.
    pub(super) fn drops(&self) -> bool {
        !self.reads && matches!(self.effect, Some(Effect::Delete | Effect::Renew))
    }

    /// It writes or deletes.
    pub(super) fn changes(&self) -> bool {
        self.effect.is_some_and(|effect| effect != Effect::Renew)
    }
}

pub(super) struct Accesses<'a> {
    pub(super) net: &'a Net,
    /// `None` for what is no datum of the user's: control, and the messages of a process.
    by_colour: Table<ColourId, Option<Vec<Access>>>,
    first_copy: Table<ColourId, ColourId>,
    pub(super) starts_set: Table<ColourId, bool>,
    /// A run has ended when nothing is enabled and only these cells are marked.
    pub(super) resting: Table<CellId, bool>,
    /// The modes that leave fewer tokens in each cell.
    pub(super) consumers: Table<CellId, Vec<ModeId>>,
}

impl<'a> Accesses<'a> {
    pub(super) fn of(net: &'a Net) -> Self {
        let mut by_colour = net.colours.map(|colour| (!net.process || colour.label_from.is_none()).then(Vec::new));
        by_colour[BLACK] = None;
        for cell in net.cells.iter().filter(|cell| net.places[cell.place].kind == PlaceKind::Message) {
            by_colour[cell.colour] = None;
        }
        let mut ids = FxHashMap::default();
        let first_copy =
            net.colours.entries().map(|(id, colour)| *ids.entry(&colour.element.id).or_insert(id)).collect();
        let mut tokens = net.colours.map(|_| 0_u64);
        net.initial[0].iter().for_each(|&(cell, n)| tokens[net.cells[cell].colour] += u64::from(n));
        let starts_set =
            net.colours.entries().map(|(id, c)| !c.starts_unset && (net.process || tokens[id] > 0)).collect();
        let mut consumers = net.cells.map(|_| Vec::new());
        for (id, mode) in net.modes.entries() {
            mode.deltas().filter(|&(_, delta)| delta < 0).for_each(|(cell, _)| consumers[cell].push(id));
        }
        let resting = resting(net, &consumers);
        let mut accesses = Self { net, by_colour, first_copy, starts_set, resting, consumers };
        accesses.collect(&tokens);
        accesses
    }

    fn collect(&mut self, tokens: &Table<ColourId, u64>) {
        let net = self.net;
        let count =
            |arcs: &[(CellId, u32)], colour| arcs.iter().filter(|a| net.cells[a.0].colour == colour).map(|a| a.1).max();
        // In a plain net a datum is its token; consuming that deletes it, unless there are copies.
        let mut is_token = net.colours.map(|colour| !net.process && !colour.starts_unset);
        let mut single = tokens.map(|&count| !net.process && count <= 1);
        for mode in net.modes.iter() {
            mode.deletes.iter().for_each(|&colour| is_token[colour] = false);
            for &(cell, n) in mode.gives.iter().filter(|_| !net.process) {
                let colour = net.cells[cell].colour;
                single[colour] &= n == 1 && net.colours_in(&mode.gives).filter(|&c| c == colour).count() == 1;
            }
        }
        for (id, mode) in net.modes.entries().filter(|&(id, _)| net.transition_of(id).phase != Phase::Skip) {
            let transition = net.transition_of(id);
            let lists = [&mode.reads, &transition.guard, &mode.writes, &mode.deletes, &mode.renews];
            let mut touched: Vec<ColourId> =
                lists.into_iter().flatten().copied().chain(net.colours_in(&mode.takes)).collect();
            touched.sort_unstable();
            touched.dedup();
            for colour in touched {
                let has = |list: &[ColourId]| list.binary_search(&colour).is_ok();
                let stated = !transition.assumed.contains(&colour);
                let taken = !net.process && count(&mode.takes, colour).is_some();
                let deletes = has(&mode.deletes) || (taken && single[colour] && count(&mode.gives, colour).is_none());
                let effect = match (has(&mode.writes) && !transition.assumed_writes.contains(&colour), deletes) {
                    (true, true) => Some(Effect::WriteAndDelete),
                    (true, false) => Some(if has(&mode.amends) { Effect::Amend } else { Effect::Write }),
                    (false, true) => Some(Effect::Delete),
                    (false, false) => has(&mode.renews).then_some(Effect::Renew),
                };
                let reads = stated && (has(&mode.reads) || has(&transition.guard));
                if let Some(list) = self.by_colour[colour].as_mut().filter(|_| reads || effect.is_some()) {
                    list.push(Access { mode: id, reads, effect, holds: taken && is_token[colour] });
                }
            }
        }
    }

    /// Each datum that something uses, with its accesses in the order of their modes.
    pub(super) fn data(&self) -> impl Iterator<Item = (ColourId, &[Access])> {
        self.by_colour.entries().filter_map(|(id, list)| Some((id, list.as_deref().filter(|list| !list.is_empty())?)))
    }

    pub(super) fn delete_something(&self) -> bool {
        self.data().flat_map(|(_, list)| list).any(Access::leaves_deleted)
    }

    pub(super) fn first_copy(&self, colour: ColourId) -> ColourId {
        self.first_copy[colour]
    }

    pub(super) fn error(&self, kind: Kind, colour: ColourId, access: &Access) -> Error {
        Error { kind, data: self.first_copy[colour], activity: self.net.activity_of(access.mode) }
    }

    /// Whether `access` is a read that should be the last only if a deletion follows, and none does:
    /// neither in its own activity nor in the one that comes straight after it.
    pub(super) fn can_be_late(&self, colour: ColourId, access: &Access) -> bool {
        let (net, list) = (self.net, self.by_colour[colour].as_deref().unwrap_or_default());
        if !access.reads || access.effect.is_some() || net.colours[colour].persistent {
            return false;
        }
        let deletes =
            |mode: ModeId| list.binary_search_by_key(&mode, |a| a.mode).is_ok_and(|at| list[at].leaves_deleted());
        let straight_on = |mode: ModeId| {
            let controls = |&(cell, delta): &(CellId, i64)| {
                delta > 0 && net.cells[cell].colour == BLACK && net.place_of(cell).kind == PlaceKind::Control
            };
            let mut next = net.modes[mode].deltas().filter(controls).flat_map(|(cell, _)| &self.consumers[cell]);
            next.next().copied().filter(|_| next.next().is_none())
        };
        let own = net.activity_of(access.mode);
        let following =
            std::iter::successors(straight_on(access.mode), |&mode| straight_on(mode)).take(net.modes.len());
        let mut others = following.filter(|&mode| !net.transition_of(mode).silent).map(|mode| net.activity_of(mode));
        let next = others.find(|&activity| activity != own && net.activities[activity].kind != "pool");
        !std::iter::once(own)
            .chain(next)
            .flat_map(|activity| &net.activities[activity].modes)
            .any(|&mode| deletes(mode))
    }
}

fn resting(net: &Net, consumers: &Table<CellId, Vec<ModeId>>) -> Table<CellId, bool> {
    let mut resting: Table<CellId, bool> = (net.cells.entries())
        .map(|(id, cell)| match net.process {
            true => net.places[cell.place].kind != PlaceKind::Control && !net.failures.contains(&cell.place),
            false => cell.colour != BLACK || consumers[id].is_empty(),
        })
        .collect();
    if !net.process {
        // Resources come back to where they started.
        net.initial.iter().chain(&net.finals).flatten().for_each(|&(cell, _)| resting[cell] = true);
    }
    for mode in net.modes.iter().filter(|mode| mode.inhibitors.is_empty()) {
        if let [(cell, 1)] = mode.takes[..] {
            resting[cell] = false;
        }
    }
    resting
}
