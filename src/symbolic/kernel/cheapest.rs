//! For each combination of tags in a set, the state with the least potential.
//!
//! Costs are pushed down from the root for as long as many tags may still follow, and pulled up
//! from the leaves where few do. So a thousand tags cost one pass, not a thousand.

use super::locals::REST;
use super::potential::Potential;
use super::{Kernel, Point, Set};
use crate::budget::Stop;
use crate::symbolic::layout::Tracks;
use crate::tuning::FEW_TAGS;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A part of a path: its cost, and the head of its list of levels off rest (0 ends a list).
type Part = (u64, u32);

struct Search<'a> {
    kernel: &'a mut Kernel,
    potential: &'a Potential,
    tags: Tracks,
    /// Linked lists of (level, local state, next).
    lists: Vec<(u32, u32, u32)>,
    /// By node and the tags still wanted.
    below: FxHashMap<(Set, Set), Option<Part>>,
    /// By set of tags: its members, if they are few.
    few: FxHashMap<Set, Option<Vec<Set>>>,
}

impl Kernel {
    pub(super) fn cheapest(&mut self, set: Set, tags: Tracks, potential: &Potential) -> Result<Vec<Point>, Stop> {
        let mut search = Search {
            kernel: self,
            potential,
            tags,
            lists: vec![(0, 0, 0)],
            below: FxHashMap::default(),
            few: FxHashMap::default(),
        };
        let mut prefixes = FxHashMap::default();
        let mut best: BTreeMap<Point, (u64, [u32; 2])> = BTreeMap::new();
        // By node, parents first; then by the list of tags above it.
        let mut open = BTreeMap::from([(set, FxHashMap::from_iter([(0, (0, 0))]))]);
        while let Some((node, arrivals)) = open.pop_last() {
            let remaining = search.kernel.project(node, tags)?;
            search.kernel.tick(arrivals.len() as u32);
            if let Some(members) = search.members(remaining) {
                for wanted in members {
                    let Some((cost, down)) = search.solve(node, wanted) else { continue };
                    for (&prefix, &(above, up)) in &arrivals {
                        let mut key = search.kernel.pick(wanted).unwrap_or_default();
                        search.add(prefix, &mut key);
                        let entry = best.entry(key).or_insert((u64::MAX, [0; 2]));
                        if above + cost < entry.0 {
                            *entry = (above + cost, [up, down]);
                        }
                    }
                }
                continue;
            }
            let level = search.kernel.level(node);
            let is_tag = tags.has(search.kernel.track(level));
            for edge in search.kernel.own_edges(node).to_vec() {
                let next = open.entry(edge.child).or_default();
                for (&prefix, &part) in &arrivals {
                    let mut longer = || {
                        *prefixes
                            .entry((prefix, level, edge.local))
                            .or_insert_with(|| search.extend((0, prefix), level, edge.local).1)
                    };
                    let entry = next.entry(if is_tag { longer() } else { prefix }).or_insert((u64::MAX, 0));
                    if part.0 + potential.cost(level, edge.local) < entry.0 {
                        *entry = search.extend(part, level, edge.local);
                    }
                }
            }
        }
        let whole = |(_, parts): (u64, [u32; 2])| {
            let mut point = Point::default();
            parts.into_iter().for_each(|list| search.add(list, &mut point));
            point
        };
        let points = best.into_values().map(whole).collect();
        self.finish(points)
    }
}

impl Search<'_> {
    fn extend(&mut self, (cost, list): Part, level: u32, local: u32) -> Part {
        if local == REST {
            return (cost, list);
        }
        self.lists.push((level, local, list));
        (cost + self.potential.cost(level, local), self.lists.len() as u32 - 1)
    }

    fn add(&self, mut list: u32, point: &mut Point) {
        while list != 0 {
            let (level, local, next) = self.lists[list as usize];
            point.0.push((level, local));
            list = next;
        }
        point.0.sort_unstable_by(|a, b| b.cmp(a));
    }

    fn members(&mut self, tags: Set) -> Option<Vec<Set>> {
        if tags <= Set::REST {
            return Some(if tags.is_empty() { Vec::new() } else { vec![tags] });
        }
        if let Some(known) = self.few.get(&tags) {
            return known.clone();
        }
        let level = self.kernel.level(tags);
        let members = self.kernel.own_edges(tags).to_vec().into_iter().try_fold(Vec::new(), |mut members, edge| {
            for child in self.members(edge.child)? {
                let base = self.kernel.stack.len();
                self.kernel.push(edge.local, child);
                members.push(self.kernel.make(level, base));
            }
            (members.len() <= FEW_TAGS).then_some(members)
        });
        self.few.insert(tags, members.clone());
        members
    }

    fn solve(&mut self, set: Set, wanted: Set) -> Option<Part> {
        let level = self.kernel.level(set);
        if wanted.is_empty() || self.kernel.level(wanted) > level || self.kernel.halted() {
            return None;
        }
        if level == 0 {
            return Some((0, 0));
        }
        if let Some(&known) = self.below.get(&(set, wanted)) {
            return known;
        }
        let edges = self.kernel.edges_at(set, level);
        let is_tag = self.tags.has(self.kernel.track(level));
        self.kernel.tick(edges.len);
        let mut best: Option<(u64, Part, u32)> = None;
        for index in 0..edges.len {
            let edge = self.kernel.edge(edges, index);
            let wanted =
                if is_tag { self.kernel.child(self.kernel.edges_at(wanted, level), edge.local) } else { wanted };
            if let Some(part) = self.solve(edge.child, wanted) {
                let cost = part.0 + self.potential.cost(level, edge.local);
                best = best.filter(|best| best.0 <= cost).or(Some((cost, part, edge.local)));
            }
        }
        let best = best.map(|(_, part, local)| self.extend(part, level, local));
        self.below.insert((set, wanted), best);
        best
    }
}
