//! What the evidence's lemmas take out of a monitor, once each has been shown again.

use super::claim::Location;
use super::monitor::Edge;
use super::{Fault, refuse};
use crate::budget::Budget;
use crate::criteria::lemmas::{Separation, never_robs, steady};
use crate::net::skeleton::Work;
use crate::net::{ActivityId, Arcs, ModeId, Net};
use crate::tuning::MOST_ABSTRACTION_WORK;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Lemmas {
    /// The modes that are never enabled.
    pub(super) dead: FxHashSet<ModeId>,
    /// For a mode, those that no chain holds before it.
    separated: BTreeMap<ModeId, FxHashSet<ModeId>>,
    /// The observers that no robbing leaves unable to fire.
    pub(crate) never_stranded: FxHashSet<ActivityId>,
}

impl Lemmas {
    /// A separation that fails is refused. An observer that is not shown to be steady is passed over.
    pub(crate) fn new(
        net: &Net,
        separations: &[Separation],
        observers: &[ActivityId],
        budget: &Budget,
    ) -> Result<Self, Fault> {
        let mut lemmas = Self::default();
        if separations.is_empty() && observers.is_empty() {
            return Ok(lemmas);
        }
        let Some(arcs) = Arcs::of(net) else { return refuse("the evidence's lemmas do not fit the model") };
        for separation in separations {
            budget.check()?;
            let Separation { first, last, cells } = separation;
            if !cells.is_sorted_by(|a, b| a < b) || !separation.holds(&arcs, &mut Work(MOST_ABSTRACTION_WORK)) {
                let id = &net.activities[net.activity_of(*last)].element.id;
                return refuse(format!("the evidence's separation for '{id}' does not hold"));
            }
            match first {
                Some(first) => lemmas.separated.entry(*last).or_default().insert(*first),
                None => lemmas.dead.insert(*last),
            };
        }
        if !observers.is_empty() {
            let events: Vec<_> = observers.iter().map(|&observer| net.activities[observer].modes.as_slice()).collect();
            let shown = observers.iter().zip(steady(&arcs, &events)).filter(|(_, times)| times.is_some());
            lemmas.never_stranded = shown.map(|(&observer, _)| observer).filter(|&l| never_robs(net, l)).collect();
        }
        Ok(lemmas)
    }

    pub(super) fn can_cut(&self) -> bool {
        !self.separated.is_empty()
    }

    /// Those of a monitor's `edges` that a path from `root` can take, if it never fires a mode and later
    /// comes to one that is separated from it.
    pub(super) fn cut(&self, mut edges: Vec<Edge>, root: Location) -> Vec<Edge> {
        let mut arrivals: BTreeMap<ModeId, Vec<usize>> = BTreeMap::new();
        for (number, edge) in edges.iter().enumerate() {
            let mode = edge.arrival().filter(|mode| self.separated.contains_key(mode));
            mode.into_iter().for_each(|mode| arrivals.entry(mode).or_default().push(number));
        }
        if arrivals.is_empty() {
            return edges;
        }
        let mut incoming: FxHashMap<Location, Vec<usize>> = FxHashMap::default();
        edges.iter().enumerate().for_each(|(number, edge)| incoming.entry(edge.to).or_default().push(number));
        let (mut kept, mut changed) = (vec![true; edges.len()], true);
        // Taking out the edges to one mode may leave no way to another.
        while std::mem::take(&mut changed) {
            for (last, arrivals) in &mut arrivals {
                let is_open =
                    |&n: &usize| kept[n] && !edges[n].fires.is_some_and(|x| self.separated[last].contains(&x));
                let mut next: Vec<Location> = arrivals.iter().map(|&number| edges[number].from).collect();
                let (mut seen, mut before) = (FxHashSet::default(), Vec::new());
                while let Some(location) = next.pop() {
                    let all = incoming.get(&location).filter(|_| seen.insert(location)).into_iter().flatten();
                    for number in all.copied().filter(is_open) {
                        before.push(&edges[number]);
                        next.push(edges[number].from);
                    }
                }
                let reached = reached(before, root);
                for number in arrivals.extract_if(.., |number| !reached.contains(&edges[*number].from)) {
                    (kept[number], changed) = (false, true);
                }
            }
        }
        let mut kept = kept.into_iter();
        edges.retain(|_| kept.next() == Some(true));
        let reached = reached(edges.iter().collect(), root);
        edges.retain(|edge| reached.contains(&edge.from));
        edges
    }
}

/// The locations that `edges` lead to from `root`, and that itself.
fn reached(edges: Vec<&Edge>, root: Location) -> FxHashSet<Location> {
    let mut leaving: FxHashMap<Location, Vec<Location>> = FxHashMap::default();
    edges.into_iter().for_each(|edge| leaving.entry(edge.from).or_default().push(edge.to));
    let (mut reached, mut next) = (FxHashSet::default(), vec![root]);
    while let Some(location) = next.pop() {
        reached.insert(location);
        next.extend(leaving.remove(&location).unwrap_or_default());
    }
    reached
}
