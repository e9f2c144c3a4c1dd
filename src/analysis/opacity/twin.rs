//! The twin product Γ: two copies of a plant that must show the same events.
//!
//! Each variable of the second copy lies beside its original. An event that few rules have is one
//! rule for each pair of them. That would be quadratic for an automaton's events, so there the left
//! copy *leads*, leaving the event in a variable, and the right one *follows* and clears it.

use super::plant::{Product, Run, Side, initial_index, no_run};
use crate::budget::{Budget, Stop};
use crate::net::{ModeId, Net};
use crate::symbolic::{Kernel, Layout, Path, Point, Relation, Route, Rule, Set, Track, Tracks, Var, Within};
use rustc_hash::FxHashMap;

/// An event with more rules than this is led and followed. Tests want both ways on small models.
const PAIRED: usize = if cfg!(test) { 2 } else { 16 };
const TRACKS: [Track; 2] = [Track::STATE, Track(1)];
pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;

/// A rule, and the mode that it fires in each copy.
type Move = (Rule, [Option<ModeId>; 2]);

pub(super) struct Twin {
    pub(super) kernel: Kernel,
    pub(super) sides: [Side; 2],
    pub(super) initial: Set,
    /// Silent moves of either copy.
    pub(super) silent: Relation,
    /// An event is one step of `lead` and then one of `follow`.
    pub(super) lead: Relation,
    pub(super) follow: Relation,
    pub(super) all: Relation,
    /// Keeps the states that are not halfway through an event.
    settled: Relation,
    modes: FxHashMap<Relation, Vec<[Option<ModeId>; 2]>>,
    offset: u32,
}

impl Twin {
    pub(super) fn new(product: &Product, budget: &Budget) -> Result<Self, Stop> {
        let mut layout = product.layout.clone();
        let offset = layout.vars().count() as u32;
        for var in layout.vars() {
            layout.add(layout.position(var), TRACKS[RIGHT], layout.rest(var));
        }
        let pending = layout.add(Layout::BOTTOM - 1, Track(2), 0);
        let mut kernel = Kernel::new(layout, budget);
        let sides = [Side::new(&mut kernel, product, 0)?, Side::new(&mut kernel, product, offset)?];
        let [silent, lead, mut follow] = moves(product, offset, pending);
        let all = [&silent[..], &lead, &follow].concat();
        let idle = Rule::default().equal(pending, 0);
        let settled = kernel.relation([idle.clone()]);
        follow.push((idle, [None, None]));
        let mut modes = FxHashMap::default();
        let [silent, lead, follow, all] = [silent, lead, follow, all].map(|moves| {
            let (rules, fired): (Vec<_>, Vec<_>) = moves.into_iter().unzip();
            let relation = kernel.relation(rules);
            modes.insert(relation, fired);
            relation
        });
        let [left, right] = [LEFT, RIGHT].map(|side| (sides[side].initial, Tracks::of(&[TRACKS[side]])));
        let initial = kernel.join(left, right, Tracks::ALL)?;
        Ok(Self { kernel, sides, initial, silent, lead, follow, all, settled, modes, offset })
    }

    /// The pairs whose copy `side` is in `states`, a set of that copy's.
    pub(super) fn with(&mut self, pairs: Set, side: usize, states: Set) -> Result<Set, Stop> {
        self.kernel.join((pairs, Tracks::ALL), (states, Tracks::of(&[TRACKS[side]])), Tracks::ALL)
    }

    pub(super) fn within(side: usize, set: Set) -> Within {
        Within { set, tracks: Tracks::of(&[TRACKS[side]]) }
    }

    pub(super) fn settled(&mut self, pairs: Set) -> Result<Set, Stop> {
        self.kernel.post(pairs, self.settled)
    }

    /// The pairs right after one more event.
    pub(super) fn after_event(&mut self, pairs: Set) -> Result<Set, Stop> {
        let led = self.kernel.post(pairs, self.lead)?;
        self.kernel.post(led, self.follow)
    }

    pub(super) fn path(&mut self, route: &Route, goal: Set) -> Result<Path, Stop> {
        route.path(&mut self.kernel, goal)?.ok_or_else(no_run)
    }

    pub(super) fn route_from(&mut self, point: &Point) -> Route {
        Route::new(self.kernel.singleton(point))
    }

    /// A cycle of `moves` inside `region` that starts with a step of `first`. There must be one.
    pub(super) fn cycle(&mut self, mut region: Set, first: Relation, moves: Relation) -> Result<Path, Stop> {
        let kernel = &mut self.kernel;
        loop {
            let stepped = kernel.post(region, first)?;
            let next = kernel.reach_within(stepped, moves, region)?;
            if std::mem::replace(&mut region, next) == next {
                break;
            }
        }
        // Every state that is left has such a step behind it, so going back must come round.
        let mut candidates = kernel.pre(region, first, region)?;
        loop {
            let point = kernel.pick(candidates).ok_or_else(no_run)?;
            let here = kernel.singleton(&point);
            let behind = kernel.coreach(here, moves, region)?;
            candidates = kernel.pre(behind, first, region)?;
            if kernel.contains(candidates, &point) {
                let route = Route::new(here).step(kernel, first)?;
                let around = kernel.reach_within(route.end(), moves, behind)?;
                return self.path(&route.closed(moves, around), here);
            }
        }
    }

    /// What the copy `side` does along `paths`, and then for ever along `cycle`.
    pub(super) fn run(&self, net: &Net, side: usize, paths: &[&Path], cycle: Option<&Path>) -> Result<Run, Stop> {
        let modes = |path: &Path| -> Vec<ModeId> {
            let mode = |&step: &(Relation, usize)| match self.modes.get(&step.0) {
                Some(modes) => modes[step.1][side],
                None => self.sides[side].mode(step),
            };
            path.steps.iter().filter_map(mode).collect()
        };
        let mut steps: Vec<ModeId> = paths.iter().flat_map(|path| modes(path)).collect();
        let repeated = cycle.map(modes).unwrap_or_default();
        let loop_start = (!repeated.is_empty()).then_some(steps.len());
        steps.extend(repeated);
        let initial = initial_index(net, &self.kernel, &paths[0].start, self.offset * side as u32);
        Run { initial, steps, loop_start }.confirmed(net)
    }
}

/// The silent moves, the leading ones and the following ones.
fn moves(product: &Product, offset: u32, pending: Var) -> [Vec<Move>; 3] {
    let right = |rule: &Rule| rule.renamed(|var| Var(var.0 + offset));
    let mut by_event = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (rule, mode) in &product.rules {
        by_event.entry(product.event_of(*mode)).or_default().push((rule, Some(*mode)));
    }
    let (mut silent, mut lead, mut follow) = (Vec::new(), Vec::new(), Vec::new());
    for (event, rules) in by_event {
        for &(rule, mode) in &rules {
            match event {
                None => silent.extend([(rule.clone(), [mode, None]), (right(rule), [None, mode])]),
                Some(_) if rules.len() <= PAIRED => {
                    lead.extend(rules.iter().map(|&(other, its_mode)| (right(other).and(rule), [mode, its_mode])));
                }
                Some(event) => {
                    let token = event as u32 + 1;
                    lead.push((rule.clone().set(pending, token), [mode, None]));
                    follow.push((right(rule).equal(pending, token).set(pending, 0), [None, mode]));
                }
            }
        }
    }
    if !follow.is_empty() {
        silent.iter_mut().chain(&mut lead).for_each(|(rule, _)| *rule = std::mem::take(rule).equal(pending, 0));
    }
    [silent, lead, follow]
}
