//! What the four properties ask of the markings and the activities of one net.

use super::{Failure, Fault};
use crate::net::{ActivityId, CellId, Classification, ModeId, Net, Phase, PlaceId, PlaceKind, Table, tokens_in};

/// The kinds of a process's elements that only steer, and so are not dead activities if they never fire.
const STEERING: [&str; 7] = ["event", "gateway", "flow", "pool", "process", "link", "handlers"];

/// Each of these cells holds exactly so many tokens.
pub(super) type Exactly = Vec<(CellId, u32)>;

pub(super) struct Goals<'a> {
    pub(super) net: &'a Net,
    /// The cells of each place of control. Other places have none here.
    pub(super) control: Table<PlaceId, Vec<CellId>>,
    /// A marking is final if it meets one of these.
    pub(super) finals: Vec<Exactly>,
    /// For the cell of an end or a sink, the most tokens that one instance may put there.
    pub(super) ends: Table<CellId, Option<u32>>,
    /// The cells of a net's only sink. Once one is full, the marking must be final.
    pub(super) sole_sink: Vec<CellId>,
}

impl<'a> Goals<'a> {
    pub(super) fn of(net: &'a Net) -> Self {
        let mut control = net.places.map(|_| Vec::new());
        let is_control = |cell: CellId| net.place_of(cell).kind == PlaceKind::Control;
        net.cells.ids().filter(|&cell| is_control(cell)).for_each(|cell| control[net.cells[cell].place].push(cell));
        let (mut filled, mut drained) = (net.places.map(|_| false), net.places.map(|_| false));
        for mode in net.modes.iter() {
            mode.gives.iter().for_each(|&(cell, _)| filled[net.cells[cell].place] = true);
            mode.takes.iter().for_each(|&(cell, _)| drained[net.cells[cell].place] = true);
        }
        let is_outlet = |cell: CellId| !net.process && is_control(cell) && !drained[net.cells[cell].place];
        // A place without any arc is no sink: nothing can complete by it.
        let is_sink = |cell: CellId| is_outlet(cell) && filled[net.cells[cell].place];
        let stated = |cell: CellId| net.finals.iter().map(|marking| tokens_in(marking, cell)).max();

        let cells = || net.cells.ids().filter(|&cell| is_control(cell));
        let mut finals: Vec<Exactly> =
            net.finals.iter().map(|marking| cells().map(|cell| (cell, tokens_in(marking, cell))).collect()).collect();
        if finals.is_empty() {
            finals.push(cells().filter(|&cell| !is_outlet(cell)).map(|cell| (cell, 0)).collect());
        }
        let is_end = |cell: CellId| is_sink(cell) || net.place_of(cell).kind == PlaceKind::End;
        let mut ends: Table<CellId, _> =
            net.cells.ids().map(|cell| is_end(cell).then(|| stated(cell).unwrap_or(1).max(1))).collect();
        net.slack.ends.iter().for_each(|end| ends[end.cell] = end.most);
        let mut sole_sink: Vec<CellId> = net.cells.ids().filter(|&cell| is_sink(cell)).collect();
        let several = sole_sink.iter().any(|&cell| net.cells[cell].place != net.cells[sole_sink[0]].place);
        sole_sink.retain(|&cell| !several && stated(cell) != Some(0));
        Self { net, control, finals, ends, sole_sink }
    }

    pub(super) fn is_final(&self, tokens: &Table<CellId, u32>) -> bool {
        self.finals.iter().any(|exactly| exactly.iter().all(|&(cell, count)| tokens[cell] == count))
    }

    pub(super) fn is_unsafe(&self, place: PlaceId, tokens: &Table<CellId, u32>) -> bool {
        self.control[place].iter().map(|&cell| u64::from(tokens[cell])).sum::<u64>() > 1
    }

    pub(super) fn ends_twice(&self, cell: CellId, tokens: &Table<CellId, u32>) -> bool {
        self.ends[cell].is_some_and(|most| tokens[cell] > most)
    }

    pub(super) fn has_leftovers(&self, tokens: &Table<CellId, u32>) -> bool {
        self.sole_sink.iter().any(|&cell| self.ends[cell].is_some_and(|full| tokens[cell] >= full))
            && !self.is_final(tokens)
    }

    /// Replays `run`, to name the places that are at fault at its end.
    pub(super) fn failure(&self, fault: Fault, initial: usize, run: Vec<ModeId>) -> Failure {
        let net = self.net;
        let mut state = net.initial_state(initial);
        run.iter().for_each(|&mode| net.fire(&mut state, mode, Classification::Static));
        let tokens = &state.tokens;
        let offends = |&cell: &CellId| match fault {
            Fault::Unsafe => self.is_unsafe(net.cells[cell].place, tokens),
            Fault::EndsTwice => self.ends_twice(cell, tokens),
            _ => {
                net.place_of(cell).kind == PlaceKind::Control && self.finals.iter().all(|f| is_surplus(f, cell, tokens))
            }
        };
        let mut places: Vec<PlaceId> = net.cells.ids().filter(offends).map(|cell| net.cells[cell].place).collect();
        places.sort_unstable();
        places.dedup();
        Failure { fault, initial, run, places }
    }

    /// The largest trap among the cells that every final marking leaves empty: each mode that takes
    /// from it also gives to it. Once it holds a token, the net can never complete.
    pub(super) fn trap(&self) -> Table<CellId, bool> {
        let net = self.net;
        let mut emptied = net.cells.map(|_| 0);
        self.finals.iter().flatten().filter(|&&(_, count)| count == 0).for_each(|&(cell, _)| emptied[cell] += 1);
        let mut inside = emptied.map(|&count| count == self.finals.len());
        net.modes.iter().flat_map(|mode| &mode.resets).for_each(|&cell| inside[cell] = false);
        let mut givers = net.cells.map(|_| Vec::new());
        net.modes.entries().for_each(|(id, mode)| mode.gives.iter().for_each(|&(cell, _)| givers[cell].push(id)));
        let mut refills = net.modes.map(|mode| mode.gives.iter().filter(|&&(cell, _)| inside[cell]).count());
        let mut leaking: Vec<ModeId> = net.modes.ids().filter(|&mode| refills[mode] == 0).collect();
        while let Some(mode) = leaking.pop() {
            for &(cell, _) in &net.modes[mode].takes {
                if !std::mem::take(&mut inside[cell]) {
                    continue;
                }
                for &giver in &givers[cell] {
                    refills[giver] -= 1;
                    leaking.extend((refills[giver] == 0).then_some(giver));
                }
            }
        }
        inside
    }

    /// The activities that are dead if only these modes fire. One is alive if something inside it is.
    pub(super) fn dead(&self, fires: &Table<ModeId, bool>) -> Vec<ActivityId> {
        let net = self.net;
        let mut alive = net.activities.map(|_| false);
        for mode in net.modes.ids().filter(|&mode| fires[mode]) {
            let transition = net.transition_of(mode);
            let works = matches!(transition.phase, Phase::Whole | Phase::Start | Phase::Finish);
            let mut next = Some(transition.activity).filter(|_| works || !net.process);
            while let Some(activity) = next.filter(|&activity| !alive[activity]) {
                alive[activity] = true;
                next = net.activities[activity].parent;
            }
        }
        let counts = |id: ActivityId| !(net.process && STEERING.contains(&net.activities[id].kind));
        net.activities.ids().filter(|&id| !alive[id] && counts(id)).collect()
    }
}

fn is_surplus(exactly: &Exactly, cell: CellId, tokens: &Table<CellId, u32>) -> bool {
    exactly.binary_search_by_key(&cell, |&(cell, _)| cell).is_ok_and(|at| tokens[cell] > exactly[at].1)
}
