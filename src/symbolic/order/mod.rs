//! Candidate variable orders. No heuristic wins everywhere, so several are offered for a race.

mod graph;
mod groups;
mod linear;

use super::encoding::Encoding;
use super::rule::Var;
use graph::Graph;

/// Levels from the leaves up.
pub(super) type Order = Vec<Vec<Var>>;

/// Distinct orders, the most promising first. Without `grouped`, each variable is a level.
pub(super) fn candidates(encoding: &Encoding, grouped: bool, race: bool) -> Vec<Order> {
    let groups = groups::of(encoding, grouped);
    if !race {
        return vec![groups];
    }
    let graph = Graph::new(encoding, &groups);
    let mut lines = vec![
        linear::along_flow(&graph),
        linear::sloan(&graph, 1, 2),
        linear::sloan(&graph, 2, 1),
        (0..groups.len() as u32).collect(),
    ];
    for index in 0..lines.len() {
        lines.push(linear::force(&graph, &lines[index]));
    }
    let mut orders: Vec<Vec<u32>> = Vec::new();
    for line in lines {
        let plain = line.iter().copied().filter(|&group| !graph.is_hub[group as usize]);
        orders.push(graph.hubs().chain(plain.clone().rev()).collect());
        orders.push(graph.hubs().chain(plain).collect());
    }
    orders.sort_by_cached_key(|order| graph.cost(order));
    orders.dedup();
    orders.into_iter().map(|order| order.into_iter().map(|group| groups[group as usize].clone()).collect()).collect()
}
