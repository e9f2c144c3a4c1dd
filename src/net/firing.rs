//! The firing rule on one plain state, with dynamic classification (Wonnemann, Def. 3.15).

use super::{CellId, Classification, ColourId, Label, Level, Mode, ModeId, Net, Table, tokens_in};

/// A marking together with each colour's label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub(crate) tokens: Table<CellId, u32>,
    pub(crate) labels: Table<ColourId, Option<Level>>,
}

impl Mode {
    /// What it gives to `cell` less what it takes.
    pub(crate) fn delta(&self, cell: CellId) -> i64 {
        i64::from(tokens_in(&self.gives, cell)) - i64::from(tokens_in(&self.takes, cell))
    }

    /// The cells whose count it changes, with the change. Resets are left out.
    pub(crate) fn deltas(&self) -> impl Iterator<Item = (CellId, i64)> + Clone {
        let only_given = self.gives.iter().filter(|&&(c, _)| tokens_in(&self.takes, c) == 0);
        let cells = self.takes.iter().chain(only_given);
        cells.map(|&(c, _)| (c, self.delta(c))).filter(|&(_, d)| d != 0)
    }
}

impl Net {
    /// The state of the initial marking with this index.
    pub(crate) fn initial_state(&self, index: usize) -> State {
        let mut tokens = self.cells.map(|_| 0);
        for &(cell, count) in &self.initial[index] {
            tokens[cell] = count;
        }
        let labels = self.colours.map(|colour| colour.label);
        State { tokens, labels }
    }

    pub(crate) fn enabled(&self, state: &State, mode: ModeId) -> bool {
        let mode = &self.modes[mode];
        mode.takes.iter().all(|&(cell, n)| state.tokens[cell] >= n)
            && mode.inhibitors.iter().all(|&(cell, n)| state.tokens[cell] < n)
    }

    pub(crate) fn has_inhibitors_or_resets(&self) -> bool {
        self.modes.iter().any(|mode| !mode.inhibitors.is_empty() || !mode.resets.is_empty())
    }

    /// Whether it has one initial marking, and knows only taking and giving.
    pub(crate) fn is_plain(&self) -> bool {
        self.initial.len() == 1 && !self.has_inhibitors_or_resets()
    }

    /// The modes that could fire if no token were ever used up. The others are surely dead.
    pub(crate) fn fireable(&self) -> Table<ModeId, bool> {
        let mut takers = self.cells.map(|_| Vec::new());
        for (id, mode) in self.modes.entries() {
            mode.takes.iter().for_each(|&(cell, _)| takers[cell].push(id));
        }
        let mut missing = self.modes.map(|mode| mode.takes.len());
        let unconditional = self.modes.iter().filter(|mode| mode.takes.is_empty()).map(|mode| &mode.gives);
        let mut marked: Vec<_> = self.initial.iter().chain(unconditional).flatten().collect();
        while let Some(&(cell, _)) = marked.pop() {
            for mode in takers[cell].drain(..) {
                missing[mode] -= 1;
                marked.extend(self.modes[mode].gives.iter().filter(|_| missing[mode] == 0));
            }
        }
        missing.map(|&missing| missing == 0)
    }

    /// Fires `id`, which must be enabled.
    pub(crate) fn fire(&self, state: &mut State, id: ModeId, classification: Classification) {
        let mode = &self.modes[id];
        for &(cell, n) in &mode.takes {
            state.tokens[cell] -= n;
        }
        for &cell in &mode.resets {
            state.tokens[cell] = 0;
        }
        for &(cell, n) in &mode.gives {
            state.tokens[cell] = state.tokens[cell].saturating_add(n);
        }
        if classification == Classification::Dynamic && !mode.writes.is_empty() {
            let reads_high = mode.reads.iter().any(|&c| state.labels[c] == Some(Level::High));
            let label = self.imposed_label(id).or(reads_high.then_some(Level::High));
            for colour in self.written_and_given(id) {
                state.labels[colour] = state.labels[colour].or(label);
            }
        }
    }

    /// The label that `mode` puts on unlabelled data whatever it reads. `None` for a neutral
    /// subject, which passes on High if it reads High.
    pub(crate) fn imposed_label(&self, mode: ModeId) -> Option<Level> {
        match self.transition_of(mode).label {
            Some(Label::Downgrade) => Some(Level::Low),
            _ => self.clearance_of(mode),
        }
    }

    pub(crate) fn written_and_given(&self, mode: ModeId) -> impl Iterator<Item = ColourId> {
        let mode = &self.modes[mode];
        let given = |&colour: &ColourId| self.colours_in(&mode.gives).any(|c| c == colour);
        mode.writes.iter().copied().filter(given)
    }
}
