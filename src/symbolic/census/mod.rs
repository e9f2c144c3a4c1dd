//! Counting a net's states without a diagram of them all.
//!
//! The net is reduced, and what is left is split into parts that share no place. The kernel finds the
//! markings of each part, like parts once, and adds up their weights. The counts of the parts multiply.

mod polynomial;
mod reduce;
#[cfg(test)]
mod tests;

use super::encoding::Encoding;
use super::rule::{Change, Rule, Update, Var};
use super::space::{Space, Tuning};
use crate::budget::{Budget, Stop};
use crate::net::{BLACK, CellId, Classification, Id, Mode, Net, PlaceKind, Transition};
use num_bigint::BigUint;
use petgraph::unionfind::UnionFind;
use polynomial::Polynomial;
use reduce::{Incidence, Reduced, Sum};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Census {
    pub(crate) states: BigUint,
    /// The most that one place holds, all colours together.
    pub(crate) tokens: u64,
    /// All that the winning orders made.
    pub(crate) nodes: usize,
}

/// A connected piece of the reduced net, with its places numbered from 0.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Part {
    initial: Vec<i64>,
    steps: Vec<Incidence>,
    weights: Vec<Option<Polynomial>>,
    /// The sums whose largest values are wanted.
    sums: BTreeSet<Sum>,
}

impl Census {
    pub(crate) fn of(net: &Net, classification: Classification, tuning: Tuning, budget: &Budget) -> Result<Self, Stop> {
        budget.phase("reducing the net");
        budget.check()?;
        let encoding = Encoding::new(net, classification).pruned();
        match encoding.rules.iter().map(|rule| plain(&encoding, rule)).collect() {
            Some(steps) if net.initial.len() == 1 => {
                let initial = encoding.rest[..net.cells.len()].iter().map(|&tokens| tokens.into()).collect();
                Self::by_parts(net, &Reduced::of(initial, steps), tuning, budget)
            }
            _ => {
                let space = Space::explore(encoding, tuning, budget)?.bounded()?;
                let (states, nodes) = (space.kernel.count(space.reachable), space.kernel.node_count());
                Ok(Self { states, tokens: space.most_tokens(), nodes })
            }
        }
    }

    fn by_parts(net: &Net, reduced: &Reduced, tuning: Tuning, budget: &Budget) -> Result<Self, Stop> {
        let mut joined = UnionFind::new(reduced.initial.len());
        for step in &reduced.steps {
            step.keys().zip(step.keys().skip(1)).for_each(|(&a, &b)| _ = joined.union(a, b));
        }
        // By the place that stands for a part: the part, and its places. By place: its number there.
        let (mut parts, mut numbers) = (BTreeMap::<_, (Part, Vec<_>)>::new(), vec![0; reduced.initial.len()]);
        for place in reduced.places() {
            let (part, places) = parts.entry(joined.find_mut(place)).or_default();
            numbers[place] = places.len();
            places.push(CellId(place as u32));
            part.initial.push(reduced.initial[place]);
            part.weights.push(reduced.weight(place).map(Polynomial::anonymous));
        }
        for (first, step) in reduced.steps.iter().filter_map(|step| Some((*step.keys().next()?, step))) {
            let step = step.iter().map(|(&place, &arcs)| (numbers[place], arcs)).collect();
            parts.entry(joined.find_mut(first)).or_default().0.steps.push(step);
        }
        // What a place of the file holds at most is a constant, and the largest value of a sum in each part.
        let mut cells = net.places.map(|_| Vec::new());
        net.cells.entries().for_each(|(id, cell)| cells[cell.place].push(id.index()));
        let mut loads = BTreeSet::new();
        for (sum, constant) in cells.iter().map(|cells| reduced.largest_like(cells)) {
            let mut shares = BTreeMap::<_, Sum>::new();
            sum.into_iter()
                .for_each(|(place, n)| _ = shares.entry(joined.find_mut(place)).or_default().insert(numbers[place], n));
            shares.iter().for_each(|(root, share)| _ = parts.entry(*root).or_default().0.sums.insert(share.clone()));
            loads.insert((shares, constant));
        }
        let constants = reduced.factors.iter().filter(|factor| factor.degree() == 0);
        let mut census = Self { states: constants.map(|factor| factor.at(0)).product(), tokens: 0, nodes: 0 };
        let (mut known, mut largest) = (FxHashMap::<&Part, usize>::default(), BTreeMap::new());
        let mut counted = Vec::new();
        for (&root, (part, cells)) in &parts {
            let number = *known.entry(part).or_insert(counted.len());
            if number == counted.len() {
                counted.push(part.count(net, cells, &mut census.nodes, tuning, budget)?);
            }
            census.states *= &counted[number].0;
            largest.insert(root, number);
        }
        let load = |(shares, constant): &(BTreeMap<usize, Sum>, i64)| {
            *constant as u64 + shares.iter().map(|(root, share)| counted[largest[root]].1[share]).sum::<u64>()
        };
        census.tokens = loads.iter().map(load).max().unwrap_or(0);
        Ok(census)
    }
}

/// `rule` as a step, if it only takes and gives.
fn plain(encoding: &Encoding, rule: &Rule) -> Option<Incidence> {
    let arcs = |update: &Update| match (encoding.cell_of(update.var)?, update.change, update.max) {
        (cell, Change::Add(delta), u32::MAX) => {
            Some((cell.index(), (update.min.into(), i64::from(update.min) + delta)))
        }
        _ => None,
    };
    rule.updates()
        .iter()
        .filter(|update| update.min > 0 || update.max < u32::MAX || update.changes())
        .map(arcs)
        .collect()
}

impl Part {
    /// As a net whose places are called as these `cells` of the `whole` are.
    fn net(&self, whole: &Net, cells: &[CellId]) -> Net {
        let (mut net, mut own) = (Net::new(&whole.name), FxHashMap::<_, Vec<_>>::default());
        for (&cell, &tokens) in cells.iter().zip(&self.initial) {
            let place = net.add_place(whole.place_of(cell).element.clone(), PlaceKind::Control);
            own.entry(whole.cells[cell].place).or_default().push(place);
            let cell = net.cell(place, BLACK);
            net.initial[0].extend((tokens > 0).then_some((cell, tokens as u32)));
        }
        let units = whole.units.iter().map(|unit| unit.iter().filter_map(|place| own.get(place)).flatten().copied());
        net.units = units.map(Vec::from_iter).filter(|unit| !unit.is_empty()).collect();
        let activity = net.add_activity(Default::default(), "transition");
        let transition = net.add_transition(Transition { activity, ..Transition::default() });
        for step in &self.steps {
            let arcs =
                step.iter().map(|(&place, &(taken, given))| [taken, given].map(|n| (CellId(place as u32), n as u32)));
            let [takes, gives] =
                [0, 1].map(|side| arcs.clone().map(|arcs| arcs[side]).filter(|arc| arc.1 > 0).collect());
            net.add_mode(Mode { transition, takes, gives, ..Mode::default() });
        }
        net
    }

    /// The weights of its markings together, and the largest value of each of its sums.
    fn count(
        &self,
        whole: &Net,
        cells: &[CellId],
        nodes: &mut usize,
        tuning: Tuning,
        budget: &Budget,
    ) -> Result<(BigUint, BTreeMap<&Sum, u64>), Stop> {
        let net = self.net(whole, cells);
        let Space { kernel, reachable, .. } =
            Space::explore(Encoding::new(&net, Classification::Static), tuning, budget)?.bounded()?;
        *nodes += kernel.node_count();
        let maxima = kernel.maxima(reachable);
        let largest = |sum: &Sum| match sum.first_key_value() {
            Some((&only, &times)) if sum.len() == 1 => times as u64 * u64::from(maxima[only]),
            _ => kernel.largest_sum(reachable, sum.iter().map(|(&place, &times)| (Var(place as u32), times))),
        };
        let weight = |var: Var, tokens: u32| Some(self.weights.get(var.index())?.as_ref()?.at(tokens.into()));
        let mut values = BTreeMap::new();
        for sum in &self.sums {
            budget.check()?;
            values.insert(sum, largest(sum));
        }
        Ok((kernel.weigh(reachable, weight), values))
    }
}
