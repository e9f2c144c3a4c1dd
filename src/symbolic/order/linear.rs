//! Heuristics that put a graph's groups in a line.

use super::graph::Graph;
use std::collections::{BinaryHeap, VecDeque};

/// Depth first along the flow of tokens.
pub(super) fn along_flow(graph: &Graph) -> Vec<u32> {
    let mut seen = graph.is_hub.clone();
    let mut line = Vec::new();
    let groups = 0..graph.len() as u32;
    for root in groups.clone().filter(|&group| graph.marked[group as usize]).chain(groups) {
        let mut pending = vec![root];
        while let Some(group) = pending.pop() {
            if !std::mem::replace(&mut seen[group as usize], true) {
                line.push(group);
                pending.extend(graph.flow[group as usize].iter().rev());
            }
        }
    }
    line
}

/// Sloan's profile reduction (1986): sweep from one end of the graph to the other, keeping the
/// front small. The weights are those of the distance to the far end and of the front's growth.
pub(super) fn sloan(graph: &Graph, by_distance: i64, by_growth: i64) -> Vec<u32> {
    let neighbours: Vec<Vec<u32>> = (0..graph.len() as u32)
        .map(|group| {
            let mut all: Vec<_> = graph.neighbours(group).collect();
            all.sort_unstable();
            all.dedup();
            all
        })
        .collect();
    let mut line = Vec::new();
    let (mut placed, mut in_front) = (graph.is_hub.clone(), vec![false; graph.len()]);
    let mut priority = vec![0; graph.len()];
    let mut visit = (vec![0; graph.len()], 0);
    for root in 0..graph.len() as u32 {
        if placed[root as usize] {
            continue;
        }
        let farthest = |layers: Vec<(u32, i64)>| {
            layers.into_iter().max_by_key(|&(g, d)| (d, !neighbours[g as usize].len())).map_or(root, |l| l.0)
        };
        let start = farthest(distances(&neighbours, root, &mut visit));
        let end = farthest(distances(&neighbours, start, &mut visit));
        for (group, distance) in distances(&neighbours, end, &mut visit) {
            priority[group as usize] =
                by_distance * distance - by_growth * (neighbours[group as usize].len() as i64 + 1);
        }
        let mut heap = BinaryHeap::from([(priority[start as usize], start)]);
        while let Some((_, group)) = heap.pop() {
            if std::mem::replace(&mut placed[group as usize], true) {
                continue;
            }
            line.push(group);
            for &entering in neighbours[group as usize].iter().chain([&group]) {
                if std::mem::replace(&mut in_front[entering as usize], true) {
                    continue;
                }
                for &helped in neighbours[entering as usize].iter().chain([&entering]).filter(|&&g| !placed[g as usize])
                {
                    priority[helped as usize] += by_growth;
                    heap.push((priority[helped as usize], helped));
                }
            }
        }
    }
    line
}

/// Breadth-first distances in the component of `root`. `visit` holds stamps, and the last one used.
fn distances(neighbours: &[Vec<u32>], root: u32, (stamps, stamp): &mut (Vec<u32>, u32)) -> Vec<(u32, i64)> {
    *stamp += 1;
    stamps[root as usize] = *stamp;
    let (mut queue, mut found) = (VecDeque::from([(root, 0)]), Vec::new());
    while let Some((group, distance)) = queue.pop_front() {
        found.push((group, distance));
        for &next in &neighbours[group as usize] {
            if std::mem::replace(&mut stamps[next as usize], *stamp) != *stamp {
                queue.push_back((next, distance + 1));
            }
        }
    }
    found
}

/// FORCE (Aloul, Markov and Sakallah, 2003): move each group to the centre of its edges, again and again.
pub(super) fn force(graph: &Graph, line: &[u32]) -> Vec<u32> {
    let mut line = line.to_vec();
    let mut best = (graph.cost(&line), line.clone());
    // In fixed point, so that rounding treats like parts of the graph alike.
    let mut position = vec![0_u64; graph.len()];
    for _ in 0..30 {
        (0..).zip(&line).for_each(|(at, &group)| position[group as usize] = at << 16);
        let centre =
            |edge: &Vec<u32>| edge.iter().map(|&g| position[g as usize]).sum::<u64>() / edge.len().max(1) as u64;
        let centres: Vec<u64> = graph.edges.iter().map(centre).collect();
        for (edges, position) in graph.incident.iter().zip(&mut position).filter(|(edges, _)| !edges.is_empty()) {
            *position = edges.iter().map(|&edge| centres[edge as usize]).sum::<u64>() / edges.len() as u64;
        }
        if line.is_sorted_by_key(|&group| position[group as usize]) {
            break;
        }
        line.sort_by_key(|&group| position[group as usize]);
        let cost = graph.cost(&line);
        if cost < best.0 {
            best = (cost, line.clone());
        }
    }
    best.1
}
