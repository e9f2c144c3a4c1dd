//! A net as variables and rules: one variable for each cell and one for each colour's label.

use super::kernel::{Kernel, Set};
use super::layout::{Layout, Track};
use super::rule::{Change, Rule, Var};
use crate::budget::Stop;
use crate::net::{CellId, Classification, ColourId, Id, Level, ModeId, Net, Table};

/// The labels that a colour may come to have, by the net's graph alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MayBe {
    pub(crate) low: bool,
    pub(crate) high: bool,
}

/// For each colour, an over-approximation of its labels when only `modes` fire.
pub(crate) fn possible_labels(net: &Net, classification: Classification, modes: &[ModeId]) -> Table<ColourId, MayBe> {
    let mut may = net.colours.map(|c| MayBe { low: c.label == Some(Level::Low), high: c.label == Some(Level::High) });
    if classification == Classification::Static {
        return may;
    }
    let mut neutral_readers = net.colours.map(|_| Vec::new());
    let mut pending = Vec::new();
    for &mode in modes {
        match net.imposed_label(mode) {
            Some(level) => pending.push((mode, level)),
            None => net.modes[mode].reads.iter().for_each(|&colour| neutral_readers[colour].push(mode)),
        }
    }
    let mut spread =
        |colour, pending: &mut Vec<_>| pending.extend(neutral_readers[colour].drain(..).map(|m| (m, Level::High)));
    net.colours.ids().filter(|&colour| may[colour].high).for_each(|colour| spread(colour, &mut pending));
    while let Some((mode, level)) = pending.pop() {
        for colour in net.written_and_given(mode).filter(|&colour| net.colours[colour].label.is_none()) {
            may[colour].low |= level == Level::Low;
            may[colour].high |= level == Level::High;
            if level == Level::High {
                spread(colour, &mut pending);
            }
        }
    }
    may
}

#[derive(Clone)]
pub(crate) struct Encoding<'a> {
    pub(crate) net: &'a Net,
    /// The rules of all modes. A mode whose labelling depends on what it reads has several, which
    /// exclude each other; one that can plainly never fire has none.
    pub(crate) rules: Vec<Rule>,
    /// By rule.
    pub(crate) modes: Vec<ModeId>,
    /// By variable, its value in the first initial state.
    pub(crate) rest: Vec<u32>,
    /// By variable, whether it can change at all. No rule mentions one that cannot.
    pub(crate) varies: Vec<bool>,
    classification: Classification,
    labels: Table<ColourId, MayBe>,
}

impl<'a> Encoding<'a> {
    pub(crate) fn new(net: &'a Net, classification: Classification) -> Self {
        let initial = net.initial_state(0);
        let labels = possible_labels(net, classification, &net.modes.ids().collect::<Vec<_>>());
        let mut varies = net.cells.map(|_| false);
        for mode in net.modes.iter() {
            mode.deltas().map(|d| d.0).chain(mode.resets.iter().copied()).for_each(|cell| varies[cell] = true);
        }
        if net.initial.len() > 1 {
            net.initial.iter().flatten().for_each(|&(cell, _)| varies[cell] = true);
        }
        let relabelled = net.colours.entries().map(|(id, c)| c.label.is_none() && labels[id] != MayBe::default());
        let mut encoding = Self {
            net,
            rules: Vec::new(),
            modes: Vec::new(),
            rest: initial.tokens.iter().copied().chain(initial.labels.iter().map(|&label| Self::code(label))).collect(),
            varies: varies.iter().copied().chain(relabelled).collect(),
            classification,
            labels,
        };
        for mode in net.modes.ids() {
            for (rule, _) in encoding.cases(mode) {
                encoding.rules.push(rule);
                encoding.modes.push(mode);
            }
        }
        encoding
    }

    /// Without the rules that need more of a variable than it starts with, while no rule that can fire
    /// adds to it. Unfolded nets are often mostly of this kind. What is then left unchanged is a constant.
    pub(crate) fn pruned(mut self) -> Self {
        if self.net.initial.len() > 1 {
            return self;
        }
        let (mut waiting, mut lacking) = (vec![Vec::new(); self.rest.len()], vec![0; self.rules.len()]);
        for (number, rule) in self.rules.iter().enumerate() {
            for update in rule.updates().iter().filter(|update| update.min > self.rest[update.var.index()]) {
                waiting[update.var.index()].push(number);
                lacking[number] += 1;
            }
        }
        self.varies.fill(false);
        let mut ready: Vec<_> = (0..lacking.len()).filter(|&number| lacking[number] == 0).collect();
        while let Some(number) = ready.pop() {
            for update in self.rules[number].updates().iter().filter(|update| update.changes()) {
                self.varies[update.var.index()] = true;
                if !matches!(update.change, Change::Add(..0)) {
                    for freed in std::mem::take(&mut waiting[update.var.index()]) {
                        lacking[freed] -= 1;
                        ready.extend((lacking[freed] == 0).then_some(freed));
                    }
                }
            }
        }
        let all = std::mem::take(&mut self.rules).into_iter().zip(std::mem::take(&mut self.modes)).zip(lacking);
        let live = all.filter(|rule| rule.1 == 0).filter_map(|((rule, mode), _)| Some((self.simplified(rule)?, mode)));
        (self.rules, self.modes) = live.unzip();
        self
    }

    /// The variable that counts the tokens of `cell`.
    pub(crate) fn cell(&self, cell: CellId) -> Var {
        Var(cell.0)
    }

    /// The cell that `var` counts, unless it is a label.
    pub(crate) fn cell_of(&self, var: Var) -> Option<CellId> {
        (var.index() < self.net.cells.len()).then_some(CellId(var.0))
    }

    /// The variable that holds the [`Self::code`] of `colour`'s label.
    pub(crate) fn label(&self, colour: ColourId) -> Var {
        Var((self.net.cells.len() + colour.index()) as u32)
    }

    /// High is last, so that "not High" is a range.
    pub(crate) fn code(label: Option<Level>) -> u32 {
        match label {
            None => 0,
            Some(Level::Low) => 1,
            Some(Level::High) => 2,
        }
    }

    pub(crate) fn rules_of(&self, mode: ModeId) -> &[Rule] {
        &self.rules[self.modes.partition_point(|&m| m < mode)..self.modes.partition_point(|&m| m <= mode)]
    }

    /// The test that `mode` is enabled, unless it plainly never is.
    pub(crate) fn enabled(&self, mode: ModeId) -> Option<Rule> {
        let mode = &self.net.modes[mode];
        let rule = mode.takes.iter().fold(Rule::default(), |rule, &(cell, n)| rule.at_least(self.cell(cell), n));
        let below = |rule: Rule, &(cell, n): &(CellId, u32)| Some(rule.at_most(self.cell(cell), n.checked_sub(1)?));
        self.simplified(mode.inhibitors.iter().try_fold(rule, below)?)
    }

    /// `rule` without its tests of the net's constants; `None` if it can never be enabled.
    pub(crate) fn simplified(&self, rule: Rule) -> Option<Rule> {
        let constant = |var: Var| self.varies.get(var.index()) == Some(&false);
        let fails = rule.updates().iter().any(|u| constant(u.var) && u.apply(self.rest[u.var.index()]).is_none());
        (!fails && rule.possible()).then(|| rule.retaining(|u| !constant(u.var)))
    }

    /// The rules of `mode`, each with the label that it gives to the unlabelled data that it writes.
    pub(crate) fn cases(&self, id: ModeId) -> Vec<(Rule, Option<Level>)> {
        let mode = &self.net.modes[id];
        let Some(mut rule) = self.enabled(id) else { return Vec::new() };
        rule = mode.deltas().fold(rule, |rule, (cell, delta)| rule.add(self.cell(cell), delta));
        for &cell in &mode.resets {
            rule = rule.set(self.cell(cell), crate::net::tokens_in(&mode.gives, cell));
        }
        let open = self.net.written_and_given(id).map(|colour| self.label(colour));
        let open: Vec<_> = open.filter(|var| self.varies[var.index()]).collect();
        if self.classification == Classification::Static || open.is_empty() {
            return vec![(rule, None)];
        }
        let labelling =
            |rule: Rule, level| (open.iter().fold(rule, |rule, &var| rule.fill(var, Self::code(level))), level);
        if let Some(level) = self.net.imposed_label(id) {
            return vec![labelling(rule, Some(level))];
        }
        // One case for each colour that may be the first High one read, and one for none.
        let high = Self::code(Some(Level::High));
        let mut cases = Vec::new();
        for &colour in mode.reads.iter().filter(|&&colour| self.labels[colour].high) {
            cases.push(labelling(rule.clone().equal(self.label(colour), high), Some(Level::High)));
            rule = rule.at_most(self.label(colour), high - 1);
        }
        cases.push((rule, None));
        cases.into_iter().filter_map(|(rule, level)| Some((self.simplified(rule)?, level))).collect()
    }

    /// The layout with these groups of variables as its levels, from the leaves up.
    pub(crate) fn layout(&self, levels: &[Vec<Var>]) -> Layout {
        let mut positions = vec![Layout::BOTTOM; self.rest.len()];
        for (position, level) in (0..).zip(levels) {
            level.iter().for_each(|var| positions[var.index()] = position);
        }
        let mut layout = Layout::default();
        for (position, &rest) in positions.into_iter().zip(&self.rest) {
            layout.add(position, Track::STATE, rest);
        }
        layout
    }

    /// The initial states, one for each initial marking, in a kernel on one of this net's layouts.
    pub(crate) fn initial_states(&self, kernel: &mut Kernel) -> Vec<Set> {
        let state = |marking: &crate::net::Bag| {
            let cleared = self.net.initial[0].iter().map(|&(cell, _)| (cell, 0));
            let values: Vec<_> = cleared.chain(marking.iter().copied()).map(|(cell, n)| (self.cell(cell), n)).collect();
            let point = kernel.point(&values);
            kernel.singleton(&point)
        };
        self.net.initial.iter().map(state).collect()
    }

    /// The set of all initial states.
    pub(crate) fn initial(&self, kernel: &mut Kernel) -> Result<Set, Stop> {
        self.initial_states(kernel).into_iter().try_fold(Set::EMPTY, |all, state| kernel.union(all, state))
    }

    /// Which initial marking the net's part of `point` is.
    pub(crate) fn initial_index(&self, kernel: &Kernel, point: &super::Point) -> usize {
        let holds = |marking: &crate::net::Bag| {
            let cells = self.net.initial[0].iter().chain(marking).map(|&(cell, _)| cell);
            let mut cells = cells.chain(kernel.deviations(point).filter_map(|(var, _)| self.cell_of(var)));
            cells.all(|cell| kernel.value(point, self.cell(cell)) == crate::net::tokens_in(marking, cell))
        };
        if self.net.initial.len() == 1 { 0 } else { self.net.initial.iter().position(holds).unwrap_or(0) }
    }
}
