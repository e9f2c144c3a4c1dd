//! The breadth-first walk over the reachable states.
//!
//! States that follow each other in the queue differ in a few cells. So the walk keeps one state
//! unpacked, with the number of unmet conditions of each mode, and updates only what differs.

use super::pump;
use super::store::{PackedState, Store};
use crate::budget::{Budget, Stop};
use crate::limits;
use crate::net::{CellId, Classification, ColourId, Id, Level, ModeId, Net, PlaceId, Table, tokens_in};
use fixedbitset::FixedBitSet;

/// How many successors are looked up together.
const BATCH: usize = 16;

/// A state's variables are the cells' tokens, then the colours' labels as positions in this list.
pub(super) const LABELS: [Option<Level>; 3] = [None, Some(Level::Low), Some(Level::High)];

fn label_code(label: Option<Level>) -> u32 {
    LABELS.iter().position(|&l| l == label).unwrap_or_default() as u32
}

/// How a state was first reached.
#[derive(Clone, Copy)]
pub(super) enum Arrival {
    Initial(u32),
    From(u32, ModeId),
}

/// The initial marking's index and a shortest run from it to `state`.
pub(super) fn run_to(arrivals: &[Arrival], mut state: usize) -> (usize, Vec<ModeId>) {
    let mut run = Vec::new();
    loop {
        match arrivals[state] {
            Arrival::From(before, mode) => {
                run.push(mode);
                state = before as usize;
            }
            Arrival::Initial(index) => {
                run.reverse();
                return (index as usize, run);
            }
        }
    }
}

/// A mode needs a cell to hold at least, or fewer than, so many tokens.
#[derive(Clone, Copy)]
struct Condition {
    mode: ModeId,
    tokens: u32,
    at_least: bool,
}

/// What a mode does.
struct Effect {
    changes: Vec<(CellId, i64)>,
    /// The cells that it resets, and what it leaves in them.
    resets: Vec<(CellId, u32)>,
    /// The colours that it labels if they have no label.
    classifies: Vec<ColourId>,
}

impl Effect {
    fn of(net: &Net, id: ModeId, classification: Classification) -> Self {
        let mode = &net.modes[id];
        Self {
            changes: mode.deltas().filter(|(cell, _)| !mode.resets.contains(cell)).collect(),
            resets: mode.resets.iter().map(|&cell| (cell, tokens_in(&mode.gives, cell))).collect(),
            classifies: net.written_and_given(id).filter(|_| classification == Classification::Dynamic).collect(),
        }
    }
}

/// The state being expanded.
struct Current {
    packed: PackedState,
    values: Vec<u32>,
    in_place: Table<PlaceId, u64>,
    unmet: Table<ModeId, u32>,
    enabled: FixedBitSet,
}

pub(super) struct Walk<'a> {
    net: &'a Net,
    budget: &'a Budget,
    conditions: Table<CellId, Vec<Condition>>,
    effects: Table<ModeId, Effect>,
    current: Current,
    successors: Vec<PackedState>,
    changed_places: Vec<PlaceId>,
    expanded: usize,
    /// Firings since the budget was last asked.
    unchecked: usize,
    pub(super) store: Store,
    pub(super) arrivals: Vec<Arrival>,
    /// The state of each initial marking.
    pub(super) initial: Vec<usize>,
    /// Among the states expanded so far.
    pub(super) max_tokens_in_place: u64,
}

impl<'a> Walk<'a> {
    pub(super) fn new(net: &'a Net, classification: Classification, budget: &'a Budget) -> Result<Self, Stop> {
        let mut conditions = net.cells.map(|_| Vec::new());
        let mut unmet = net.modes.map(|_| 0);
        for (id, mode) in net.modes.entries() {
            for (arcs, at_least) in [(&mode.takes, true), (&mode.inhibitors, false)] {
                for &(cell, tokens) in arcs {
                    conditions[cell].push(Condition { mode: id, tokens, at_least });
                    unmet[id] += u32::from((tokens == 0) != at_least);
                }
            }
        }
        let mut enabled = FixedBitSet::with_capacity(net.modes.len());
        enabled.extend(unmet.entries().filter(|&(_, &n)| n == 0).map(|(mode, _)| mode.index()));
        let variables = net.cells.len() + net.colours.len();
        let (values, in_place) = (vec![0; variables], net.places.map(|_| 0));
        let mut walk = Self {
            net,
            budget,
            conditions,
            effects: net.modes.ids().map(|mode| Effect::of(net, mode, classification)).collect(),
            current: Current { packed: PackedState::default(), values, in_place, unmet, enabled },
            successors: vec![PackedState::default(); BATCH],
            changed_places: Vec::new(),
            expanded: 0,
            unchecked: 0,
            store: Store::new(variables),
            arrivals: Vec::new(),
            initial: Vec::new(),
            max_tokens_in_place: 0,
        };
        for (index, marking) in net.initial.iter().enumerate() {
            let mut draft = PackedState::default();
            let tokens = marking.iter().map(|&(cell, n)| (cell.index(), n));
            let labels = net.colours.entries().map(|(id, c)| (net.cells.len() + id.index(), label_code(c.label)));
            for (variable, value) in tokens.chain(labels) {
                walk.store.flip(&mut draft, variable, value);
            }
            let state = walk.arrive(&mut draft, Arrival::Initial(index as u32))?;
            walk.initial.push(state);
        }
        Ok(walk)
    }

    /// Fires every mode of the next state in the queue, and tells `fired` where each leads.
    /// False if no state was left.
    pub(super) fn expand_next(&mut self, mut fired: impl FnMut(ModeId, usize)) -> Result<bool, Stop> {
        let state = self.expanded;
        if state == self.store.len() {
            return Ok(false);
        }
        if state == 0 || self.unchecked > 4096 {
            self.unchecked = 0;
            self.budget.check()?;
        }
        self.load(state);
        let enabled = std::mem::take(&mut self.current.enabled);
        let mut successors = std::mem::take(&mut self.successors);
        let mut modes = enabled.ones().map(ModeId::new);
        loop {
            let (mut batch, mut count) = ([ModeId::default(); BATCH], 0);
            for (successor, mode) in successors.iter_mut().zip(&mut modes) {
                self.draft(successor, state, mode)?;
                batch[count] = mode;
                count += 1;
            }
            self.store.fetch(&successors[..count]);
            for (successor, &mode) in successors.iter_mut().zip(&batch[..count]) {
                fired(mode, self.arrive(successor, Arrival::From(state as u32, mode))?);
            }
            self.unchecked += count;
            if count < BATCH {
                break;
            }
        }
        self.successors = successors;
        self.current.enabled = enabled;
        self.expanded += 1;
        Ok(true)
    }

    fn load(&mut self, state: usize) {
        let Current { packed, values, in_place, unmet, enabled } = &mut self.current;
        self.store.load(packed, state, |variable, digit| {
            let (old, new) = (values[variable], values[variable] ^ digit);
            values[variable] = new;
            let Some(cell) = self.net.cells.get(variable) else { return };
            in_place[cell.place] = in_place[cell.place] + u64::from(new) - u64::from(old);
            self.changed_places.push(cell.place);
            for condition in &self.conditions[CellId::new(variable)] {
                if (old >= condition.tokens) != (new >= condition.tokens) {
                    let met = (new >= condition.tokens) == condition.at_least;
                    let unmet = &mut unmet[condition.mode];
                    *unmet = if met { *unmet - 1 } else { *unmet + 1 };
                    enabled.set(condition.mode.index(), *unmet == 0);
                }
            }
        });
        let changed = self.changed_places.drain(..).map(|place| in_place[place]);
        self.max_tokens_in_place = changed.fold(self.max_tokens_in_place, u64::max);
    }

    fn draft(&mut self, successor: &mut PackedState, state: usize, mode: ModeId) -> Result<(), Stop> {
        let (net, effect, values) = (self.net, &self.effects[mode], &self.current.values);
        successor.copy(&self.current.packed);
        for &(cell, change) in &effect.changes {
            let old = values[cell.index()];
            let new = i64::from(old) + change;
            if new > i64::from(limits::TOKENS) {
                let (_, mut run) = run_to(&self.arrivals, state);
                run.push(mode);
                pump::refute_bounds(net, &run, self.store.len())?;
                let place = &net.place_of(cell).element.id;
                return Err(Stop::Limit(format!("place '{place}' gets more than {} tokens", limits::TOKENS)));
            }
            self.store.flip(successor, cell.index(), old ^ new as u32);
        }
        for &(cell, left) in &effect.resets {
            self.store.flip(successor, cell.index(), values[cell.index()] ^ left);
        }
        let variable = |colour: &ColourId| net.cells.len() + colour.index();
        for unlabelled in effect.classifies.iter().map(variable).filter(|&v| values[v] == label_code(None)) {
            let high = Some(Level::High);
            let reads_high = net.modes[mode].reads.iter().any(|c| values[variable(c)] == label_code(high));
            let label = net.imposed_label(mode).or(high.filter(|_| reads_high));
            self.store.flip(successor, unlabelled, label_code(label));
        }
        Ok(())
    }

    fn arrive(&mut self, draft: &mut PackedState, arrival: Arrival) -> Result<usize, Stop> {
        let state = self.store.intern(draft, self.budget)?;
        if state == self.arrivals.len() {
            self.arrivals.push(arrival);
            if state >= pump::FIRST_LOOK && state.is_power_of_two() {
                pump::refute_bounds(self.net, &run_to(&self.arrivals, state).1, state)?;
            }
        }
        Ok(state)
    }
}
