//! The orders that enter the race, round by round: the cheap and likely first.

use super::anneal::anneal;
use super::bonds::bonds;
use super::fusion::Fusion;
use super::graph::Graph;
use super::groups::{self, Groups};
use super::linear;
use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::Var;
use crate::symbolic::sample::Sample;
use crate::symbolic::space::Tuning;
use crate::tuning::{ANNEALING_PER_PAIR, ANNEALING_PER_WORK, MOST_ANNEALING};
use rustc_hash::FxHashSet;

/// Levels from the leaves up.
pub(super) type Order = Vec<Vec<Var>>;

/// Which grouping, whether hubs go to the leaves, and how the rest is lined up.
type Recipe = (usize, bool, Line);

#[derive(Clone)]
pub(super) struct Entrant {
    pub(super) order: Order,
    /// As for the kernel.
    pub(super) latest_first: bool,
    /// When it entered, together with its mirror image; `None` if a rehearsal made it.
    pub(super) round: Option<usize>,
    pub(super) recipe: Recipe,
}

#[derive(Clone, Copy)]
pub(super) enum Line {
    /// The shortest in span of the quick heuristics.
    Quick,
    Annealed,
    AsRead,
    AlongFlow,
}

const FIRST: Recipe = (0, true, Line::Quick);

/// The later rounds, over and over; annealing finds new orders each time. `None` is the leader's recipe, annealed.
const SCHEDULE: [Option<Recipe>; 11] = [
    Some((0, true, Line::Annealed)),
    Some((2, false, Line::Annealed)),
    Some((0, false, Line::Annealed)),
    Some((2, false, Line::AsRead)),
    None,
    Some((2, false, Line::Annealed)),
    Some((0, true, Line::AlongFlow)),
    Some((1, true, Line::Annealed)),
    None,
    Some((2, false, Line::Annealed)),
    None,
];

pub(super) struct Entrants<'a> {
    encoding: &'a Encoding<'a>,
    /// Components; stretches; the file's units, or else single variables.
    groupings: [Groups; 3],
    fusion: Option<Fusion<'a>>,
    racing: bool,
    round: usize,
    entered: FxHashSet<Order>,
}

impl<'a> Entrants<'a> {
    pub(super) fn new(encoding: &'a Encoding<'a>, sample: &'a Sample, tuning: Tuning) -> Self {
        let groupings = if tuning.group > 1 {
            let [stretches, components] = groups::stretches_and_components(encoding, sample, tuning.group);
            [components, stretches, groups::units(encoding)].map(|groups| groups::with_twins(encoding, sample, groups))
        } else {
            [(); 3].map(|()| groups::single(encoding))
        };
        let fusion = (tuning.group > 1 && tuning.polish).then(|| Fusion::new(encoding, &sample.maxima));
        Self { encoding, groupings, fusion, racing: tuning.race, round: 0, entered: FxHashSet::default() }
    }

    /// The next line in both directions, unless it has entered before.
    pub(super) fn next(&mut self, work: u64, leader: Option<&Entrant>) -> Vec<Entrant> {
        let recipe = leader.map_or(FIRST, |&Entrant { recipe: (grouping, with_hubs, _), .. }| {
            SCHEDULE[(self.round - 1) % SCHEDULE.len()].unwrap_or((grouping, with_hubs, Line::Annealed))
        });
        self.enter(recipe, work)
    }

    /// The components, annealed for as long as `work` allows.
    pub(super) fn annealed(&self, work: u64) -> Order {
        self.lined((0, true, Line::Annealed), work).swap_remove(0)
    }

    /// Another line of the `leader`'s kind.
    pub(super) fn like(&mut self, leader: &Entrant, work: u64) -> Vec<Entrant> {
        self.enter((leader.recipe.0, leader.recipe.1, Line::Annealed), work)
    }

    fn enter(&mut self, recipe: Recipe, work: u64) -> Vec<Entrant> {
        let round = self.round;
        let mut orders = if self.racing { self.lined(recipe, work) } else { vec![self.groupings[0].clone()] };
        self.fusion.iter().for_each(|fusion| orders.iter_mut().for_each(|order| *order = fusion.fuse(order)));
        self.round += 1;
        orders.retain(|order| self.entered.insert(order.clone()));
        orders.into_iter().map(|order| Entrant { order, latest_first: false, round: Some(round), recipe }).collect()
    }

    fn lined(&self, (grouping, with_hubs, line): Recipe, work: u64) -> Vec<Order> {
        let groups = &self.groupings[grouping];
        let graph = Graph::new(self.encoding, groups, with_hubs);
        let mut as_read: Vec<_> = (0..groups.len() as u32).filter(|&group| !graph.is_hub[group as usize]).collect();
        if grouping != 2 || self.encoding.net.units.is_empty() {
            let place = |&var: &Var| self.encoding.cell_of(var).map(|cell| self.encoding.net.cells[cell].place);
            as_read.sort_by_cached_key(|&group| groups[group as usize].iter().filter_map(place).min());
        }
        let quick = || {
            let starts = [linear::along_flow(&graph), linear::sloan(&graph, 1, 2), as_read.clone()];
            starts
                .iter()
                .map(|line| linear::force(&graph, line))
                .min_by_key(|line| graph.cost(line))
                .unwrap_or_default()
        };
        let mut line = match line {
            Line::Quick => quick(),
            Line::Annealed => anneal(
                &bonds(self.encoding, &graph),
                &quick(),
                (work * ANNEALING_PER_WORK).min(MOST_ANNEALING).min(ANNEALING_PER_PAIR * (groups.len() as u64).pow(2))
                    as i64,
                self.round as u64,
            ),
            Line::AsRead => as_read.clone(),
            Line::AlongFlow => linear::along_flow(&graph),
        };
        if graph.flows_down(&line) {
            line.reverse();
        }
        let order = |line: &[u32]| {
            graph.hubs().chain(line.iter().copied()).map(|group| groups[group as usize].clone()).collect()
        };
        let upwards = order(&line);
        line.reverse();
        vec![upwards, order(&line)]
    }
}
