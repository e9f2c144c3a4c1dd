//! A net with its monitors on a kernel of their own, and the states in which a proposition holds.

use super::formula::{ActivityState, Atom, Formula, Operator, Shape};
use super::monitors::Monitors;
use crate::budget::{Budget, Stop};
use crate::net::{CellId, ModeId, Net, Phase, PlaceKind, tokens_in};
use crate::symbolic::{Encoding, Kernel, Path, Relation, Rule, Set, Space, Var};
use std::collections::BTreeMap;

pub(super) struct System<'a> {
    pub(super) net: &'a Net,
    pub(super) encoding: &'a Encoding<'a>,
    pub(super) budget: &'a Budget,
    pub(super) kernel: Kernel,
    pub(super) steps: Relation,
    /// The step that a run repeats once it has ended. It applies to dead states only.
    pub(super) idle: Relation,
    pub(super) initial: Set,
    pub(super) reachable: Set,
    monitors: Monitors<'a>,
    /// The mode of each rule of each relation made by [`Self::moves`].
    modes: Vec<(Relation, Vec<ModeId>)>,
    dead: Option<Set>,
}

impl<'a> System<'a> {
    pub(super) fn new<'f>(
        space: &'a Space,
        atoms: impl Iterator<Item = &'f Atom>,
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        let (encoding, mut layout) = (&space.encoding, space.layout());
        let monitors = Monitors::new(encoding, &mut layout, atoms);
        let mut kernel = Kernel::new(layout, budget);
        let initial = encoding.initial(&mut kernel)?;
        let idle = kernel.relation([monitors.idle()]);
        let (net, modes) = (encoding.net, Vec::new());
        let mut system = Self {
            net,
            encoding,
            budget,
            kernel,
            steps: idle,
            idle,
            initial,
            reachable: initial,
            monitors,
            modes,
            dead: None,
        };
        system.steps = system.moves(net.modes.ids());
        system.reachable = system.kernel.reach(initial, system.steps)?;
        if system.monitors.idle() != Rule::default() {
            let dead = system.dead()?;
            let rested = system.kernel.post(dead, idle)?;
            system.reachable = system.kernel.union(system.reachable, rested)?;
            system.dead = Some(system.kernel.union(dead, rested)?);
        }
        Ok(system)
    }

    /// The steps of `modes`.
    pub(super) fn moves(&mut self, modes: impl Iterator<Item = ModeId>) -> Relation {
        let (mut rules, mut owners) = (Vec::new(), Vec::new());
        for mode in modes {
            rules.extend(self.encoding.rules_of(mode).iter().flat_map(|rule| self.monitors.watching(mode, rule)));
            owners.resize(rules.len(), mode);
        }
        let relation = self.kernel.relation(rules);
        self.modes.push((relation, owners));
        relation
    }

    /// The modes that fire along `path`. Idling is none.
    pub(super) fn modes_of(&self, path: &Path) -> Vec<ModeId> {
        let mode = |&(relation, rule): &(Relation, usize)| {
            self.modes.iter().find(|(known, _)| *known == relation).map(|(_, owners)| owners[rule])
        };
        path.steps.iter().filter_map(mode).collect()
    }

    /// The states of `set` that pass one of `tests`.
    fn passing(&mut self, set: Set, tests: impl IntoIterator<Item = Rule>) -> Result<Set, Stop> {
        let tests = self.kernel.relation(tests);
        let passing = self.kernel.post(set, tests);
        self.kernel.forget(tests);
        passing
    }

    /// The states in which the net enables one of `modes`, even where a cap on tokens holds it back.
    pub(super) fn enabling(&mut self, modes: impl Iterator<Item = ModeId>) -> Result<Set, Stop> {
        let encoding = self.encoding;
        self.passing(self.reachable, modes.filter_map(|mode| encoding.enabled(mode)))
    }

    pub(super) fn dead(&mut self) -> Result<Set, Stop> {
        if let Some(dead) = self.dead {
            return Ok(dead);
        }
        let alive = self.enabling(self.net.modes.ids())?;
        let dead = self.complement(alive)?;
        Ok(*self.dead.insert(dead))
    }

    pub(super) fn complement(&mut self, set: Set) -> Result<Set, Stop> {
        self.kernel.minus(self.reachable, set)
    }

    /// The states that satisfy `formula`, which has no temporal operator.
    pub(super) fn satisfying(&mut self, formula: &Formula) -> Result<Set, Stop> {
        match &formula.shape {
            Shape::Constant(truth) => Ok(if *truth { self.reachable } else { Set::EMPTY }),
            Shape::Atom(atom) => self.atom(atom),
            Shape::Apply(operator, operands) => {
                let sets = operands.iter().map(|operand| self.satisfying(operand)).collect::<Result<Vec<_>, _>>()?;
                self.connect(*operator, &sets)
            }
        }
    }

    /// Applies a Boolean operator.
    pub(super) fn connect(&mut self, operator: Operator, sets: &[Set]) -> Result<Set, Stop> {
        match operator {
            Operator::And => sets.iter().try_fold(self.reachable, |all, &set| self.kernel.intersect(all, set)),
            Operator::Or => sets.iter().try_fold(Set::EMPTY, |any, &set| self.kernel.union(any, set)),
            Operator::Not => self.complement(sets[0]),
            Operator::Implies => self.kernel.minus(sets[0], sets[1]).and_then(|broken| self.complement(broken)),
            Operator::Iff => {
                let forth = self.connect(Operator::Implies, sets)?;
                let back = self.connect(Operator::Implies, &[sets[1], sets[0]])?;
                self.kernel.intersect(forth, back)
            }
            other => unreachable!("{other:?} is no Boolean operator"),
        }
    }

    pub(super) fn atom(&mut self, atom: &Atom) -> Result<Set, Stop> {
        let net = self.net;
        match atom {
            Atom::Activity(ActivityState::Startable, activities) => {
                let modes = activities.iter().flat_map(|&activity| net.activities[activity].modes.iter().copied());
                self.enabling(
                    modes.filter(|&mode| matches!(net.transition_of(mode).phase, Phase::Whole | Phase::Start)),
                )
            }
            Atom::AtLeast(cells, bound) => self.at_least(cells, *bound),
            Atom::Deadlock => self.dead(),
            Atom::Final => self.passing(self.reachable, final_markings(self.encoding)),
            _ => self.passing(self.reachable, self.monitors.tests(atom)),
        }
    }

    /// Splits the states by the value of one cell after another, keeping those together whose sums
    /// so far are equal, and setting aside those that the remaining cells can no longer turn.
    fn at_least(&mut self, cells: &[(CellId, i64)], bound: i64) -> Result<Set, Stop> {
        let mut weights: BTreeMap<Var, i128> = BTreeMap::new();
        cells
            .iter()
            .for_each(|&(cell, weight)| *weights.entry(self.encoding.cell(cell)).or_default() += i128::from(weight));
        if bound > 0 && weights.values().all(|&weight| weight >= bound.into()) {
            return self.passing(self.reachable, weights.keys().map(|&var| Rule::default().at_least(var, 1)));
        }
        let maxima = self.kernel.maxima(self.reachable);
        let extreme = |(var, weight): (&Var, &i128)| weight * i128::from(maxima[var.index()]);
        let mut least: i128 = weights.iter().map(extreme).filter(|&term| term < 0).sum();
        let mut most: i128 = weights.iter().map(extreme).filter(|&term| term > 0).sum();
        // The states by how much their sum still lacks.
        let mut lacking = BTreeMap::from([(i128::from(bound), self.reachable)]);
        for (&var, &weight) in &weights {
            least -= extreme((&var, &weight)).min(0);
            most -= extreme((&var, &weight)).max(0);
            let values: Vec<u32> = (0..=maxima[var.index()]).collect();
            for (lack, set) in std::mem::take(&mut lacking) {
                let left = |&value: &u32| (lack - weight * i128::from(value)).clamp(least, most + 1);
                for alike in values.chunk_by(|a, b| left(a) == left(b)).filter(|alike| left(&alike[0]) <= most) {
                    self.budget.check()?;
                    let test = Rule::default().between(var, alike[0], alike[alike.len() - 1]);
                    let part = if alike.len() == values.len() { set } else { self.passing(set, [test])? };
                    if !part.is_empty() {
                        let known = lacking.entry(left(&alike[0])).or_insert(Set::EMPTY);
                        *known = self.kernel.union(*known, part)?;
                    }
                }
            }
        }
        Ok(lacking.range(..=0).next().map_or(Set::EMPTY, |(_, &set)| set))
    }
}

/// A test for each final marking, as `sound` understands them.
fn final_markings(encoding: &Encoding) -> Vec<Rule> {
    let net = encoding.net;
    let mut is_sink = net.places.map(|_| !net.process && net.finals.is_empty());
    net.modes.iter().flat_map(|mode| &mode.takes).for_each(|&(cell, _)| is_sink[net.cells[cell].place] = false);
    let counts = |&cell: &CellId| net.place_of(cell).kind == PlaceKind::Control && !is_sink[net.cells[cell].place];
    let test = |marking: &[(CellId, u32)]| {
        let cells = net.cells.ids().filter(counts);
        cells.fold(Rule::default(), |rule, cell| rule.equal(encoding.cell(cell), tokens_in(marking, cell)))
    };
    if net.finals.is_empty() { vec![test(&[])] } else { net.finals.iter().map(|marking| test(marking)).collect() }
}
