//! The product of a net and a secret, S × φ, with its rules sorted by what a view sees of them.

use super::secret::{Condition, Kind, Language};
use super::{Secret, View};
use crate::budget::{Budget, Stop};
use crate::formats::automata;
use crate::net::{Bag, CellId, Classification, ModeId, Net};
use crate::policy::secrets::Notion;
use crate::symbolic::{Encoding, Kernel, Layout, Point, Relation, Route, Rule, Set, Space, Track, Tuning, Var};
use rustc_hash::FxHashMap;

/// The most rules of one product.
const RULES: usize = 5_000_000;

/// A run of the net.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// The index of the marking that it starts in.
    pub(crate) initial: usize,
    pub(crate) steps: Vec<ModeId>,
    /// The steps from here on repeat for ever.
    pub(crate) loop_start: Option<usize>,
}

impl Run {
    /// The run, once the plain firing rule has confirmed it.
    pub(super) fn confirmed(self, net: &Net) -> Result<Self, Stop> {
        let mut state = net.initial_state(self.initial);
        let mut looped_from = None;
        for (position, &mode) in self.steps.iter().enumerate() {
            if self.loop_start == Some(position) {
                looped_from = Some(state.clone());
            }
            if !net.enabled(&state, mode) {
                return Err(no_run());
            }
            net.fire(&mut state, mode, Classification::Static);
        }
        if looped_from.is_some_and(|start| start != state) { Err(no_run()) } else { Ok(self) }
    }
}

pub(super) fn no_run() -> Stop {
    Stop::Limit("no run was found for a result that has one; please report this model".into())
}

/// The product as plain variables and rules.
pub(super) struct Product<'a> {
    encoding: Encoding<'a>,
    secret: &'a Secret,
    view: &'a View,
    pub(super) layout: Layout,
    pub(super) rules: Vec<(Rule, ModeId)>,
    /// The state of the secret's automaton. It stays 0 for a condition.
    phase: Var,
}

impl<'a> Product<'a> {
    pub(super) fn new(net: &'a Net, secret: &'a Secret, view: &'a View, budget: &Budget) -> Result<Self, Stop> {
        let encoding = Encoding::new(net, Classification::Static);
        let (mut layout, encoding) = match automata::components(net).as_deref() {
            // One automaton lists its states already: there is no order to find, and no bound to check.
            Some([cells]) => (encoding.layout(&[cells.iter().map(|&cell| encoding.cell(cell)).collect()]), encoding),
            _ => {
                let space = Space::explore(encoding, Tuning::default(), budget)?.bounded()?;
                (space.layout(), space.encoding)
            }
        };
        let mut rules: Vec<_> = encoding.rules.iter().cloned().zip(encoding.modes.iter().copied()).collect();
        let language = match &secret.kind {
            Kind::Marking(_) => None,
            Kind::Language(language) => Some(language),
            Kind::TooLarge(stop) => return Err(stop.clone()),
        };
        let is_letter = |mode| language.is_some_and(|language| language.letter_of[mode].is_some());
        let position = layout.top_of(rules.iter().filter(|&&(_, mode)| is_letter(mode)).map(|(rule, _)| rule));
        let phase = layout.add(position, Track::STATE, 0);
        if let Some(language) = language {
            rules = read_along(rules, language, phase, budget)?;
        }
        Ok(Self { encoding, secret, view, layout, rules, phase })
    }

    pub(super) fn event_of(&self, mode: ModeId) -> Option<usize> {
        self.view.event_of[mode]
    }
}

/// Has each rule move the automaton of `language` too.
fn read_along(
    rules: Vec<(Rule, ModeId)>,
    language: &Language,
    phase: Var,
    budget: &Budget,
) -> Result<Vec<(Rule, ModeId)>, Stop> {
    let machine = &language.machine;
    let states: Vec<u32> = machine.states().collect();
    // One rule serves a range of states that all stay, or all go to one state.
    let moves_on = |&letter: &usize| -> Vec<Rule> {
        let target = |state: u32| Some(machine.row(state)[letter]).filter(|&target| target != state);
        let range = |states: &[u32]| {
            let rule = Rule::default().between(phase, states[0], states[states.len() - 1]);
            target(states[0]).into_iter().fold(rule, |rule, target| rule.set(phase, target))
        };
        match states.iter().all(|&state| target(state).is_none()) {
            true => vec![Rule::default()],
            false => states.chunk_by(|&a, &b| target(a) == target(b)).map(range).collect(),
        }
    };
    let mut moves = FxHashMap::default();
    let mut product = Vec::new();
    for (rule, mode) in rules {
        match language.letter_of[mode] {
            None => product.push((rule, mode)),
            Some(letter) => {
                let moves = moves.entry(letter).or_insert_with_key(moves_on);
                product.extend(moves.iter().map(|change| (rule.clone().and(change), mode)));
            }
        }
        budget.check()?;
        if product.len() > RULES {
            return Err(Stop::Limit(format!("the product with the secret has more than {RULES} rules")));
        }
    }
    Ok(product)
}

/// One copy of a product in a kernel. In its sets all other variables are at rest.
pub(super) struct Side {
    pub(super) initial: Set,
    pub(super) reachable: Set,
    /// The reachable states in which the secret holds.
    pub(super) secret: Set,
    pub(super) all: Relation,
    pub(super) silent: Relation,
    pub(super) events: Vec<Relation>,
    /// For each of those relations, its rules' modes.
    modes: FxHashMap<Relation, Vec<ModeId>>,
}

impl Side {
    /// The copy whose variables are numbered from `offset`.
    pub(super) fn new(kernel: &mut Kernel, product: &Product, offset: u32) -> Result<Self, Stop> {
        let shift = |var: Var| Var(var.0 + offset);
        let mut modes = FxHashMap::default();
        let mut relation = |rules: &[&(Rule, ModeId)]| {
            let relation = kernel.relation(rules.iter().map(|(rule, _)| rule.renamed(shift)));
            modes.insert(relation, rules.iter().map(|&&(_, mode)| mode).collect());
            relation
        };
        let (mut silent, mut seen) = (Vec::new(), vec![Vec::new(); product.view.events.len()]);
        for rule in &product.rules {
            product.event_of(rule.1).map_or(&mut silent, |event| &mut seen[event]).push(rule);
        }
        let (all, silent) = (relation(&product.rules.iter().collect::<Vec<_>>()), relation(&silent));
        let events = seen.iter().map(|rules| relation(rules)).collect();

        let cell = |cell| shift(product.encoding.cell(cell));
        let markings = &product.encoding.net.initial;
        let state = |marking: &Bag| {
            let cleared = markings[0].iter().map(|&(id, _)| (cell(id), 0));
            let values: Vec<_> = cleared.chain(marking.iter().map(|&(id, tokens)| (cell(id), tokens))).collect();
            let point = kernel.point(&values);
            kernel.singleton(&point)
        };
        let states: Vec<Set> = markings.iter().map(state).collect();
        let initial = union_of(kernel, &states)?;
        let reachable = kernel.reach(initial, all)?;
        let secret = match &product.secret.kind {
            Kind::Marking(condition) => satisfying(kernel, reachable, condition, &cell)?,
            Kind::TooLarge(stop) => return Err(stop.clone()),
            Kind::Language(Language { machine, .. }) => {
                let accepting = machine.states().filter(|&state| machine.outputs[state as usize]);
                let tests = kernel.relation(accepting.map(|state| Rule::default().equal(shift(product.phase), state)));
                kernel.post(reachable, tests)?
            }
        };
        Ok(Self { initial, reachable, secret, all, silent, events, modes })
    }

    /// `Inev(F)`: the states from which every maximal run meets the secret.
    pub(super) fn inevitable(&self, kernel: &mut Kernel) -> Result<Set, Stop> {
        kernel.inevitable(self.secret, self.all, self.reachable)
    }

    /// The mode of a path's step, if the step is this copy's.
    pub(super) fn mode(&self, (relation, rule): (Relation, usize)) -> Option<ModeId> {
        self.modes.get(&relation).map(|modes| modes[rule])
    }
}

/// By halves, since a union copies a whole node.
fn union_of(kernel: &mut Kernel, sets: &[Set]) -> Result<Set, Stop> {
    if sets.len() < 2 {
        return Ok(sets.first().copied().unwrap_or(Set::EMPTY));
    }
    let (front, back) = sets.split_at(sets.len() / 2);
    let (front, back) = (union_of(kernel, front)?, union_of(kernel, back)?);
    kernel.union(front, back)
}

fn satisfying(
    kernel: &mut Kernel,
    states: Set,
    condition: &Condition,
    var: &impl Fn(CellId) -> Var,
) -> Result<Set, Stop> {
    match condition {
        Condition::Not(inner) => {
            let inner = satisfying(kernel, states, inner, var)?;
            kernel.minus(states, inner)
        }
        Condition::All(parts) => parts.iter().try_fold(states, |states, part| satisfying(kernel, states, part, var)),
        Condition::Same(both) => {
            let first = satisfying(kernel, states, &both[0], var)?;
            let second = satisfying(kernel, states, &both[1], var)?;
            let (common, either) = (kernel.intersect(first, second)?, kernel.union(first, second)?);
            let neither = kernel.minus(states, either)?;
            kernel.union(common, neither)
        }
        Condition::AtLeast(terms, bound) => {
            kernel.at_least(states, terms.iter().map(|&(cell, weight)| (var(cell), weight)), *bound)
        }
    }
}

/// A product alone in its kernel.
pub(super) struct Plant {
    pub(super) kernel: Kernel,
    pub(super) side: Side,
}

impl Plant {
    pub(super) fn new(net: &Net, secret: &Secret, view: &View, budget: &Budget) -> Result<Self, Stop> {
        let product = Product::new(net, secret, view, budget)?;
        let mut kernel = Kernel::new(product.layout.clone(), budget);
        let side = Side::new(&mut kernel, &product, 0)?;
        Ok(Self { kernel, side })
    }

    /// `set` and all that silent moves lead to.
    pub(super) fn closure(&mut self, set: Set) -> Result<Set, Stop> {
        self.kernel.reach(set, self.side.silent)
    }

    /// The states right after `event`.
    pub(super) fn after(&mut self, set: Set, event: usize) -> Result<Set, Stop> {
        self.kernel.post(set, self.side.events[event])
    }

    /// For each event, the estimate that follows `estimate`, if the event can (Definition 4).
    pub(super) fn successors(&mut self, estimate: Set) -> Result<Vec<Option<Set>>, Stop> {
        let closed = self.closure(estimate)?;
        (0..self.side.events.len())
            .map(|event| Ok(Some(self.after(closed, event)?).filter(|s| !s.is_empty())))
            .collect()
    }

    /// The sets of states that no estimate may lie in. A second one is for the secret's negation.
    pub(super) fn guilty_sets(&mut self, notion: Notion) -> Result<Vec<Set>, Stop> {
        Ok(match notion {
            Notion::Inevitable => vec![self.side.inevitable(&mut self.kernel)?],
            Notion::TwoSided => vec![self.side.secret, self.kernel.minus(self.side.reachable, self.side.secret)?],
            _ => vec![self.side.secret],
        })
    }

    /// A short run of which just `events` are seen. It ends with the last of them.
    pub(super) fn run_behind(&mut self, net: &Net, events: &[usize]) -> Result<Run, Stop> {
        let Self { kernel, side } = self;
        let mut route = Route::new(side.initial);
        for &event in events {
            route = route.close(kernel, side.silent)?.step(kernel, side.events[event])?;
        }
        let path = route.path(kernel, route.end())?.ok_or_else(no_run)?;
        let steps = path.steps.iter().filter_map(|&step| side.mode(step)).collect();
        Run { initial: initial_index(net, kernel, &path.start, 0), steps, loop_start: None }.confirmed(net)
    }
}

/// The index of the initial marking that `point` holds in the copy whose variables start at `offset`.
pub(super) fn initial_index(net: &Net, kernel: &Kernel, point: &Point, offset: u32) -> usize {
    let holds = |&(cell, tokens): &(CellId, u32)| kernel.value(point, Var(cell.0 + offset)) == tokens;
    net.initial.iter().position(|marking| marking.iter().all(holds)).unwrap_or(0)
}
