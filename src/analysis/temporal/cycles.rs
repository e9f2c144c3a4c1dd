//! Fair accepting cycles of a product (Emerson and Lei, 1986), and a lasso's loop through one.
//!
//! The greatest fixpoint keeps what can reach each thing that must recur. Every component that has
//! no way out of what is kept then holds a cycle with all of them.

use super::Fairness;
use super::automaton::Edge;
use super::product::{Product, Region, lost, part};
use crate::budget::Stop;
use crate::net::{ModeId, TransitionId};
use crate::symbolic::{Point, Relation, Route, Set};
use petgraph::graph::DiGraph;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Cycles<'p, 'a> {
    pub(super) product: Product<'p, 'a>,
    fairness: Fairness,
    /// For each transition met so far, where it is enabled, and its steps.
    claims: BTreeMap<TransitionId, (Set, Relation)>,
}

impl<'p, 'a> Cycles<'p, 'a> {
    pub(super) fn new(product: Product<'p, 'a>, fairness: Fairness) -> Self {
        Self { product, fairness, claims: BTreeMap::new() }
    }

    /// For each component of the automaton that has any, the part of `region` that leads to a fair
    /// accepting cycle without leaving the component.
    pub(super) fn hulls(&mut self, region: &Region) -> Result<Vec<Region>, Stop> {
        let edges = self.product.automaton.edges.iter().map(|edge| (edge.from as u32, edge.to as u32));
        let mut hulls = Vec::new();
        for component in petgraph::algo::kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)).into_iter().rev() {
            let inside = component.iter().filter_map(|node| region.get_key_value(&node.index()));
            hulls.push(self.hull(inside.map(|(&state, &set)| (state, set)).collect())?);
        }
        hulls.retain(|hull| !hull.is_empty());
        Ok(hulls)
    }

    /// For each thing that must recur, the edges within `region` that provide it. The first is just to move on.
    fn demands(&self, region: &Region) -> Vec<Vec<&'p Edge>> {
        let inside = |edge: &&Edge| region.contains_key(&edge.from) && region.contains_key(&edge.to);
        let edges: Vec<&Edge> = self.product.automaton.edges.iter().filter(inside).collect();
        let promises: BTreeSet<usize> = edges.iter().flat_map(|edge| &edge.postponed).copied().collect();
        let keeping = |promise| edges.iter().copied().filter(|edge| !edge.postponed.contains(promise)).collect();
        [edges.clone()].into_iter().chain(promises.iter().map(keeping)).collect()
    }

    fn hull(&mut self, mut kept: Region) -> Result<Region, Stop> {
        let moves = self.product.moves;
        let demands = self.demands(&kept);
        if demands.iter().any(Vec::is_empty) {
            return Ok(Region::new());
        }
        loop {
            let previous = kept.clone();
            for edges in &demands {
                let providing = self.product.before(&kept, edges.iter().copied(), moves, &kept)?;
                kept = self.product.backward(&providing, &kept)?;
            }
            // That peels one step a round. This peels all that lies between the system's own cycles.
            let all = self.flatten(&kept)?;
            let endless = self.product.system.kernel.forever(all, moves)?;
            kept = self.product.map(&kept, |system, _, set| system.kernel.intersect(set, endless))?;
            for transition in self.claimants(&kept)? {
                kept = self.fair_to(transition, &demands[0], &kept)?;
            }
            if kept == previous || kept.is_empty() {
                return Ok(kept);
            }
        }
    }

    fn flatten(&mut self, region: &Region) -> Result<Set, Stop> {
        region.values().try_fold(Set::EMPTY, |all, &set| self.product.system.kernel.union(all, set))
    }

    /// The transitions to which fairness owes something within `region`.
    fn claimants(&mut self, region: &Region) -> Result<Vec<TransitionId>, Stop> {
        if self.fairness == Fairness::None || region.is_empty() {
            return Ok(Vec::new());
        }
        let all = self.flatten(region)?;
        let system = &mut *self.product.system;
        let net = system.net;
        let (modes, tests): (Vec<_>, Vec<_>) =
            net.modes.ids().filter_map(|mode| Some((mode, system.encoding.enabled(mode)?))).unzip();
        let tests = system.kernel.relation(tests);
        let live = modes.into_iter().zip(system.kernel.live(all, tests)?).filter(|&(_, live)| live);
        let transitions: BTreeSet<TransitionId> = live.map(|(mode, _)| net.modes[mode].transition).collect();
        for &transition in &transitions {
            if let std::collections::btree_map::Entry::Vacant(entry) = self.claims.entry(transition) {
                let modes = || net.transitions[transition].modes.iter().copied();
                entry.insert((system.enabling(modes())?, system.moves(modes())));
            }
        }
        Ok(transitions.into_iter().collect())
    }

    /// Where in `region` the transition is disabled, and where it can fire without leaving.
    fn relief(&mut self, transition: TransitionId, edges: &[&Edge], region: &Region) -> Result<[Region; 2], Stop> {
        let (enabled, steps) = self.claims[&transition];
        let disabled = self.product.map(region, |system, _, set| system.kernel.minus(set, enabled))?;
        let firing = self.product.before(region, edges.iter().copied(), steps, region)?;
        self.product.system.kernel.forget(steps);
        Ok([disabled, firing])
    }

    /// The part of `region` that can still do `transition` justice.
    fn fair_to(&mut self, transition: TransitionId, edges: &[&Edge], region: &Region) -> Result<Region, Stop> {
        let [disabled, firing] = self.relief(transition, edges, region)?;
        let or_disabled = |product: &mut Product, mut other: Region| {
            disabled.iter().try_for_each(|(&state, &set)| product.add(&mut other, state, set).map(drop)).map(|()| other)
        };
        let relieved = or_disabled(&mut self.product, firing.clone())?;
        if relieved == *region {
            Ok(relieved)
        } else if self.fairness == Fairness::Weak {
            self.product.backward(&relieved, region)
        } else {
            let can_fire = self.product.backward(&firing, region)?;
            or_disabled(&mut self.product, can_fire)
        }
    }

    /// A strongly connected part of `hull` that is fair and accepting as a whole.
    pub(super) fn component(&mut self, mut hull: Region) -> Result<Region, Stop> {
        loop {
            let (&state, &set) = hull.first_key_value().ok_or_else(lost)?;
            let point = self.product.system.kernel.pick(set).ok_or_else(lost)?;
            let seed = self.single(&(state, point));
            let ahead = self.product.forward(seed.clone(), &hull)?.seen;
            let component = self.product.backward(&seed, &ahead)?;
            hull = self.hull(component.clone())?;
            if hull == component {
                return Ok(component);
            }
            if hull.is_empty() {
                let beyond =
                    self.product.map(&ahead, |system, at, set| system.kernel.minus(set, part(&component, at)))?;
                let all = self.flatten(&beyond)?;
                let late = self.product.system.kernel.after_cycles(all, self.product.moves)?;
                hull = self.product.map(&beyond, |system, _, set| system.kernel.intersect(set, late))?;
            }
        }
    }

    fn single(&mut self, (state, point): &(usize, Point)) -> Region {
        Region::from([(*state, self.product.system.kernel.singleton(point))])
    }

    /// A cycle from `home` through everything that must recur, inside `component`.
    pub(super) fn round(&mut self, component: &Region, home: (usize, Point)) -> Result<Vec<ModeId>, Stop> {
        let mut tour = Tour { steps: Vec::new(), at: home.clone(), stops: vec![home.1.clone()] };
        let demands = self.demands(component);
        for edges in &demands[1..] {
            self.cross(&mut tour, edges, self.product.moves, component)?;
        }
        for transition in self.claimants(component)? {
            let (system, (enabled, steps)) = (&self.product.system, self.claims[&transition]);
            let is_weak = self.fairness == Fairness::Weak;
            let fired = tour.steps.iter().any(|&mode| system.net.modes[mode].transition == transition);
            if fired || (is_weak && tour.stops.iter().any(|stop| !system.kernel.contains(enabled, stop))) {
                continue;
            }
            match self.relief(transition, &demands[0], component)? {
                [disabled, firing] if firing.is_empty() => self.go(&mut tour, &disabled, component)?,
                _ => self.cross(&mut tour, &demands[0], steps, component)?,
            }
        }
        if tour.steps.is_empty() {
            self.cross(&mut tour, &demands[0], self.product.moves, component)?;
        }
        let home = self.single(&home);
        self.go(&mut tour, &home, component)?;
        Ok(tour.steps)
    }

    fn go(&mut self, tour: &mut Tour, goal: &Region, within: &Region) -> Result<(), Stop> {
        let start = self.single(&tour.at);
        let search = self.product.forward(start, within)?;
        let walk = self.product.walk(&search, goal)?.ok_or_else(lost)?;
        tour.arrive(walk.steps, walk.end);
        Ok(())
    }

    /// Goes on until it has taken a step of `moves` along one of `edges`.
    fn cross(&mut self, tour: &mut Tour, edges: &[&Edge], moves: Relation, within: &Region) -> Result<(), Stop> {
        let sources = self.product.before(within, edges.iter().copied(), moves, within)?;
        self.go(tour, &sources, within)?;
        let system = &mut *self.product.system;
        let here = system.kernel.singleton(&tour.at.1);
        let route = Route::new(here).step(&mut system.kernel, moves)?;
        for edge in edges {
            if edge.from == tour.at.0
                && system.kernel.contains(edge.guard, &tour.at.1)
                && let Some(path) = route.path(&mut system.kernel, part(within, edge.to))?
            {
                tour.arrive(system.modes_of(&path), (edge.to, path.end));
                return Ok(());
            }
        }
        Err(lost())
    }
}

/// A cycle under construction.
struct Tour {
    steps: Vec<ModeId>,
    at: (usize, Point),
    /// Some of the system's states on the way.
    stops: Vec<Point>,
}

impl Tour {
    fn arrive(&mut self, steps: Vec<ModeId>, at: (usize, Point)) {
        self.steps.extend(steps);
        self.stops.push(at.1.clone());
        self.at = at;
    }
}
