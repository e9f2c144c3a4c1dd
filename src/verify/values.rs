//! A state as a vector of numbers, tests of them, and the values that they can take at all.

use crate::net::{CellId, Classification, ColourId, Id, Level, ModeId, Net, State};

/// The number of a cell, for its tokens; or past the cells that of a colour, for its label.
pub(crate) type Variable = usize;

pub(crate) fn label_variable(net: &Net, colour: ColourId) -> Variable {
    net.cells.len() + colour.index()
}

pub(crate) fn code(label: Option<Level>) -> i64 {
    match label {
        None => 0,
        Some(Level::Low) => 1,
        Some(Level::High) => 2,
    }
}

/// The value of each variable.
pub(crate) fn values(state: &State) -> Vec<i64> {
    state.tokens.iter().map(|&tokens| i64::from(tokens)).chain(state.labels.iter().map(|&label| code(label))).collect()
}

/// `min <= variable <= max`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) variable: Variable,
    pub(crate) min: i64,
    pub(crate) max: i64,
}

impl Test {
    pub(super) fn tokens(cell: CellId, min: i64, max: i64) -> Self {
        Self { variable: cell.index(), min: min.max(0), max }
    }

    pub(super) fn at_least(cell: CellId, min: i64) -> Self {
        Self::tokens(cell, min, u32::MAX.into())
    }

    pub(crate) fn label(net: &Net, colour: ColourId, label: Option<Level>) -> Self {
        Self { variable: label_variable(net, colour), min: code(label), max: code(label) }
    }

    pub(crate) fn not_high(net: &Net, colour: ColourId) -> Self {
        Self { min: 0, ..Self::label(net, colour, Some(Level::Low)) }
    }
}

/// The tests that `mode` is enabled, and `more`.
pub(crate) fn enabled(net: &Net, mode: ModeId, more: impl IntoIterator<Item = Test>) -> Vec<Test> {
    net.modes[mode].takes.iter().map(|&(cell, tokens)| Test::at_least(cell, tokens.into())).chain(more).collect()
}

/// The coarsest invariant: which cells may ever be marked, and which labels each colour may have.
/// By variable, one bit for each of the values 0, 1, 2 and "more".
#[derive(Clone)]
pub(super) struct Possible(Vec<u8>);

const ANY: u8 = 0b1111;

impl Possible {
    /// Over all runs of `modes` from `starts`.
    pub(super) fn new(net: &Net, classification: Classification, starts: &[State], modes: &[ModeId]) -> Self {
        let mut possible = Self(vec![0; net.cells.len() + net.colours.len()]);
        for (variable, value) in starts.iter().flat_map(|state| values(state).into_iter().enumerate()) {
            possible.0[variable] |= if variable < net.cells.len() && value > 0 { ANY } else { 1 << value };
        }
        let mut depending = vec![Vec::new(); possible.0.len()];
        for &mode in modes {
            let reads = net.modes[mode].reads.iter().map(|&colour| Test::not_high(net, colour));
            enabled(net, mode, reads).iter().for_each(|test| depending[test.variable].push(mode));
        }
        let mut next = modes.to_vec();
        while let Some(mode) = next.pop() {
            for (variable, bits) in possible.after(net, classification, mode) {
                if possible.0[variable] & bits != bits {
                    possible.0[variable] |= bits;
                    next.extend(&depending[variable]);
                }
            }
        }
        possible
    }

    fn after(&self, net: &Net, classification: Classification, mode: ModeId) -> Vec<(Variable, u8)> {
        if !self.allows(&enabled(net, mode, [])) {
            return Vec::new();
        }
        let may_be = |colour, label| self.allows(&[Test::label(net, colour, label)]);
        let reads_high = net.modes[mode].reads.iter().any(|&colour| may_be(colour, Some(Level::High)));
        let label = net.imposed_label(mode).or(reads_high.then_some(Level::High));
        let blank =
            net.written_and_given(mode).filter(|&c| classification == Classification::Dynamic && may_be(c, None));
        let labelled = blank.map(|colour| (label_variable(net, colour), 1 << code(label)));
        net.modes[mode].gives.iter().map(|&(cell, _)| (cell.index(), ANY)).chain(labelled).collect()
    }

    pub(super) fn allows(&self, tests: &[Test]) -> bool {
        let passes =
            |test: &Test| (test.min.min(3)..=test.max.min(3)).any(|value| self.0[test.variable] >> value & 1 == 1);
        tests.iter().all(|test| test.min <= test.max && passes(test))
    }
}
