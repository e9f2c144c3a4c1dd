//! A net with its monitors on a kernel of their own, and the states in which a proposition holds.

use super::automaton::Guards;
use super::formula::{ActivityState, Atom, Formula, Operator, Shape};
use super::monitors::Monitors;
use crate::analysis::soundness;
use crate::budget::{Budget, Stop};
use crate::net::{ModeId, Net, Phase};
use crate::symbolic::{Encoding, Kernel, Path, Relation, Rule, Set, Space};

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

    /// The system without monitors, on the kernel that found its `initial` and `reachable` states by `steps`.
    pub(super) fn unwatched(
        encoding: &'a Encoding,
        mut kernel: Kernel,
        steps: Relation,
        [initial, reachable]: [Set; 2],
        budget: &'a Budget,
    ) -> Self {
        let monitors = Monitors::new(encoding, &mut kernel.layout().clone(), std::iter::empty());
        let (net, idle, modes) =
            (encoding.net, kernel.relation([monitors.idle()]), vec![(steps, encoding.modes.clone())]);
        Self { net, encoding, budget, kernel, steps, idle, initial, reachable, monitors, modes, dead: None }
    }

    /// Frees all sets but its own.
    pub(super) fn free_nodes(&mut self) {
        self.kernel.keep_only([&mut self.initial, &mut self.reachable].into_iter().chain(&mut self.dead));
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
            // Not every language has a step that ends the whole process.
            Atom::Activity(ActivityState::Skipped, activities) => {
                let (dead, finals) = (self.dead()?, self.atom(&Atom::Final)?);
                let ended = self.kernel.intersect(dead, finals)?;
                let left_out = self.passing(ended, self.monitors.unstarted(activities))?;
                let passed_over = self.passing(self.reachable, self.monitors.tests(atom))?;
                self.kernel.union(left_out, passed_over)
            }
            Atom::AtLeast(cells, bound) => {
                let terms = cells.iter().map(|&(cell, weight)| (self.encoding.cell(cell), weight));
                self.kernel.at_least(self.reachable, terms, *bound)
            }
            Atom::Deadlock => self.dead(),
            Atom::Final => {
                let encoding = self.encoding;
                let test = |exactly: Vec<_>| {
                    exactly.into_iter().fold(Rule::default(), |rule, (cell, n)| rule.equal(encoding.cell(cell), n))
                };
                self.passing(self.reachable, soundness::final_markings(net).into_iter().map(test))
            }
            _ => self.passing(self.reachable, self.monitors.tests(atom)),
        }
    }
}

/// A guard is the set of the reachable states that satisfy it, so an edge that none can take is never made.
impl Guards for System<'_> {
    type Guard = Set;
    const NEVER: Set = Set::EMPTY;

    fn always(&self) -> Set {
        self.reachable
    }

    fn of(&mut self, proposition: &Formula) -> Result<[Set; 2], Stop> {
        let holding = self.satisfying(proposition)?;
        Ok([holding, self.complement(holding)?])
    }

    fn both(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        self.kernel.intersect(a, b)
    }

    fn either(&mut self, a: Set, b: Set) -> Result<Set, Stop> {
        self.kernel.union(a, b)
    }

    fn budget(&self) -> &Budget {
        self.budget
    }
}
