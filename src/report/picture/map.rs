//! A landscape at a glance: a box for each party, and a line wherever one writes what another reads.

use super::grid::{self, Node};
use crate::net::drawing::{Edge, Figure, Point, Shape, Sheet, Stroke};
use crate::net::{Id, Net, SubjectId};
use std::collections::{BTreeMap, BTreeSet};

const BOX: Point = [120., 44.];
/// More nodes than this would make a layered map far taller than wide.
pub(super) const LAYERED: usize = 45;
/// A datum that would need more lines than this gets a node of its own.
const DIRECT: usize = 4;

/// The pool of a lane.
fn party(net: &Net, subject: SubjectId) -> SubjectId {
    std::iter::successors(Some(subject), |&inner| net.subjects[inner].parent).last().unwrap_or(subject)
}

pub(super) fn of(net: &Net) -> Sheet {
    let mut shapes = Vec::new();
    let mut positions = BTreeMap::new();
    for (id, subject) in net.subjects.entries().filter(|(_, subject)| subject.parent.is_none()) {
        positions.insert(id, shapes.len());
        let shape = Shape::new(&subject.element.id, subject.element.described(), Figure::task(None), None);
        shapes.push(Shape { elsewhere: true, ..shape });
    }
    let mut users = net.colours.map(|_| [BTreeSet::new(), BTreeSet::new()]);
    for (id, mode) in net.modes.entries() {
        let transition = net.transition_of(id);
        let Some(user) = transition.subject.map(|subject| positions[&party(net, subject)]) else { continue };
        mode.writes.iter().for_each(|&datum| _ = users[datum][0].insert(user));
        mode.reads.iter().chain(&transition.guard).for_each(|&datum| _ = users[datum][1].insert(user));
    }
    let mut links = BTreeSet::new();
    for (datum, [writers, readers]) in users.entries().filter(|(datum, _)| datum.index() > 0) {
        if writers.len() * readers.len() <= DIRECT {
            links.extend(writers.iter().flat_map(|&from| readers.iter().map(move |&to| [from, to])));
        } else {
            let (element, hub) = (&net.colours[datum].element, shapes.len());
            shapes.push(Shape { elsewhere: true, ..Shape::new(&element.id, element.described(), Figure::Store, None) });
            links.extend(writers.iter().map(|&from| [from, hub]).chain(readers.iter().map(|&to| [hub, to])));
        }
    }
    let single = |&&[from, to]: &&[usize; 2]| from < to || (from > to && !links.contains(&[to, from]));
    let lines: Vec<[usize; 2]> = links.iter().filter(single).copied().collect();
    let size = |shape: &Shape| if shape.figure == Figure::Store { [44., 44.] } else { BOX };
    let (centres, bends) = if shapes.len() <= LAYERED {
        let nodes: Vec<_> = shapes.iter().map(|shape| Node { size: size(shape), lane: 0, apart: false }).collect();
        let grid = grid::lay_out(&nodes, &lines, 1);
        // Straight lines between the ends of a turn, since right angles would merge lines that have nothing in common.
        let slant = |bends: Vec<Point>| bends.chunks(2).skip(1).map(|turn| [turn[0][0] - 40., turn[0][1]]).collect();
        (grid.centres, grid.bends.into_iter().map(slant).collect())
    } else {
        (neighbourly(shapes.len(), &lines), vec![Vec::new(); lines.len()])
    };
    for (shape, [x, y]) in shapes.iter_mut().zip(centres) {
        let [width, height] = size(shape);
        shape.area = [x - width / 2., y - height / 2., width, height];
    }
    let edge = |(&[from, to], bends): (&[usize; 2], Vec<Point>)| {
        let stroke = if links.contains(&[to, from]) { Stroke::BothWays } else { Stroke::Directed };
        let mut edge = Edge::new(&shapes[from].id, &shapes[to].id, stroke);
        edge.route(&shapes[from], &bends, &shapes[to]);
        edge
    };
    let edges = lines.iter().zip(bends).map(edge).collect();
    Sheet { name: "Map of the parties".to_owned(), shapes, edges, ..Sheet::default() }
}

/// Places on a square grid, such that most lines stay short. The nodes follow a Hilbert curve, on which what is near in
/// order is near in the plane. Their order is that of a walk round a breadth-first tree, which leaves out the hubs.
fn neighbourly(nodes: usize, lines: &[[usize; 2]]) -> Vec<Point> {
    let mut neighbours = vec![Vec::new(); nodes];
    for &[a, b] in lines {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let (mut seen, mut children, mut order) = (vec![false; nodes], vec![Vec::new(); nodes], Vec::new());
    for root in 0..nodes {
        let mut tree = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some(root));
        let (mut walk, mut next) = (tree.clone(), 0);
        while let Some(&node) = tree.get(next) {
            let near = neighbours[node].iter().filter(|_| neighbours[node].len() <= LAYERED);
            children[node].extend(near.filter(|&&other| !std::mem::replace(&mut seen[other], true)));
            tree.extend(&children[node]);
            next += 1;
        }
        while let Some(node) = walk.pop() {
            order.push(node);
            walk.extend(children[node].iter().rev());
        }
    }
    let side = nodes.isqrt() + 1;
    let whole = side.next_power_of_two();
    let cells = (0..whole * whole).map(|step| hilbert(whole, step)).filter(|cell| cell[0] < side && cell[1] < side);
    let mut centres = vec![[0.; 2]; nodes];
    for (node, [column, row]) in order.into_iter().zip(cells) {
        // Rows are staggered, so that a line seldom runs through a third box.
        centres[node] = [(column as f64 + (row % 2) as f64 / 2.) * 160., row as f64 * 100.];
    }
    centres
}

/// The cell at which the curve through a square of `side`, a power of two, is after so many steps.
fn hilbert(side: usize, step: usize) -> [usize; 2] {
    if side == 1 {
        return [0, 0];
    }
    let half = side / 2;
    let [x, y] = hilbert(half, step % (half * half));
    match step / (half * half) {
        0 => [y, x],
        1 => [x, y + half],
        2 => [x + half, y + half],
        _ => [side - 1 - y, half - 1 - x],
    }
}
