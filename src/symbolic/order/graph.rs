//! The hypergraph that orders are made from: groups of variables, joined by the rules that touch them.

use crate::symbolic::encoding::Encoding;
use crate::symbolic::rule::{Change, Var};
use crate::tuning::WIDEST_FORK;
use rustc_hash::FxHashSet;

pub(super) struct Graph {
    /// The distinct sets of groups that a rule touches, hubs left out.
    pub(super) edges: Vec<Vec<u32>>,
    /// By group: its edges, but for the widest.
    pub(super) incident: Vec<Vec<u32>>,
    /// By group: the groups that a rule which takes from it gives to.
    pub(super) flow: Vec<Vec<u32>>,
    /// By variable.
    pub(super) group_of: Vec<u32>,
    pub(super) marked: Vec<bool>,
    /// A group that far more rules share than the others. It belongs at the leaves, where those
    /// rules share their tails, and must not pull its users together.
    pub(super) is_hub: Vec<bool>,
}

impl Graph {
    pub(super) fn new(encoding: &Encoding, groups: &[Vec<Var>], with_hubs: bool) -> Self {
        let mut group_of = vec![0; encoding.rest.len()];
        for (number, group) in (0..).zip(groups) {
            group.iter().for_each(|var| group_of[var.index()] = number);
        }
        let mut seen = FxHashSet::default();
        let mut edges = Vec::new();
        let mut flow = vec![Vec::new(); groups.len()];
        for rule in &encoding.rules {
            let mut edge: Vec<u32> = rule.updates().iter().map(|u| group_of[u.var.index()]).collect();
            edge.sort_unstable();
            edge.dedup();
            let falls = |change| matches!(change, Change::Add(delta) if delta < 0);
            let taken = rule.updates().iter().filter(|u| falls(u.change));
            for from in taken.map(|u| group_of[u.var.index()] as usize) {
                let given = rule.updates().iter().filter(|u| u.changes() && !falls(u.change));
                flow[from].extend(given.map(|u| group_of[u.var.index()]));
            }
            if edge.len() > 1 && seen.insert(edge.clone()) {
                edges.push(edge);
            }
        }
        let mut degrees = vec![0; groups.len()];
        edges.iter().flatten().for_each(|&group| degrees[group as usize] += 1);
        let mut sorted = degrees.clone();
        sorted.sort_unstable();
        let usual = sorted.get(sorted.len() * 3 / 4).copied().unwrap_or(0).max(2);
        let is_hub: Vec<_> = degrees.iter().map(|&degree| with_hubs && degree >= 6 * usual).collect();
        let mut incident = vec![Vec::new(); groups.len()];
        for (number, edge) in (0..).zip(&mut edges) {
            edge.retain(|&group| !is_hub[group as usize]);
            if edge.len() <= WIDEST_FORK {
                edge.iter().for_each(|&group| incident[group as usize].push(number));
            }
        }
        let marked = |group: &Vec<Var>| {
            group.iter().any(|&var| encoding.cell_of(var).is_some() && encoding.rest[var.index()] > 0)
        };
        Self { edges, group_of, incident, flow, marked: groups.iter().map(marked).collect(), is_hub }
    }

    pub(super) fn len(&self) -> usize {
        self.incident.len()
    }

    pub(super) fn hubs(&self) -> impl Iterator<Item = u32> {
        (0..self.len() as u32).filter(|&group| self.is_hub[group as usize])
    }

    pub(super) fn neighbours(&self, group: u32) -> impl Iterator<Item = u32> {
        let edges = self.incident[group as usize].iter();
        edges.flat_map(|&edge| &self.edges[edge as usize]).copied().filter(move |&other| other != group)
    }

    /// Whether more tokens flow towards the start of `line` than towards its end.
    pub(super) fn flows_down(&self, line: &[u32]) -> bool {
        let mut position = vec![None; self.len()];
        (0_i64..).zip(line).for_each(|(at, &group)| position[group as usize] = Some(at));
        let arcs =
            self.flow.iter().enumerate().flat_map(|(from, flow)| flow.iter().map(move |&to| (from, to as usize)));
        arcs.filter_map(|(from, to)| Some((position[to]? - position[from]?).signum())).sum::<i64>() < 0
    }

    /// The edges' total span.
    pub(super) fn cost(&self, order: &[u32]) -> u64 {
        let mut position = vec![0; self.len()];
        (0..).zip(order).for_each(|(at, &group)| position[group as usize] = at);
        let span = |edge: &Vec<u32>| {
            let positions = edge.iter().map(|&group| position[group as usize]);
            positions.clone().max().unwrap_or(0) - positions.min().unwrap_or(0_u64)
        };
        self.edges.iter().map(span).sum()
    }
}
