//! A landscape at a glance: a box for each party, and a line wherever one writes what another reads.

use crate::net::drawing::{Edge, Figure, Point, Shape, Sheet, Stroke, centre};
use crate::net::{Id, Net, SubjectId};
use std::collections::{BTreeMap, BTreeSet};

const BOX: Point = [120., 44.];
/// The distance between neighbouring places.
const PITCH: Point = [180., 110.];
/// Among more nodes than this, lines are pale and straight.
pub(super) const CROWD: usize = 60;
/// A datum that would need more lines than this gets a node of its own.
const DIRECT: usize = 4;

/// The pool of a lane.
pub(super) fn party(net: &Net, subject: SubjectId) -> SubjectId {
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
    let centres = arranged(shapes.len(), &lines);
    for (shape, [x, y]) in shapes.iter_mut().zip(centres) {
        let [width, height] = if shape.figure == Figure::Store { [44., 44.] } else { BOX };
        shape.area = [x - width / 2., y - height / 2., width, height];
    }
    let edge = |&[from, to]: &[usize; 2]| {
        let stroke = if links.contains(&[to, from]) { Stroke::BothWays } else { Stroke::Directed };
        let mut edge = Edge::new(&shapes[from].id, &shapes[to].id, stroke);
        edge.route(&shapes[from], &bow(&shapes, [from, to]), &shapes[to]);
        edge
    };
    let edges = lines.iter().map(edge).collect();
    Sheet { name: "Map of the parties".to_owned(), shapes, edges, ..Sheet::default() }
}

/// The bends of the flattest bow between `ends` that runs through the fewest other boxes. A straight line has none.
fn bow(shapes: &[Shape], ends: [usize; 2]) -> Vec<Point> {
    const PIECES: u32 = 16;
    if shapes.len() > CROWD {
        return Vec::new();
    }
    let [a, b] = ends.map(|end| centre(shapes[end].area));
    let (right, down) = (b[0] - a[0], b[1] - a[1]);
    let is_in = |point: &Point, at: usize| {
        let area = shapes[at].area;
        (0..2).all(|i| (area[i] - 4.0..area[i] + area[i + 2] + 4.).contains(&point[i]))
    };
    let points = |height: f64| -> Vec<Point> {
        let along = (1..PIECES).map(|piece| f64::from(piece) / f64::from(PIECES));
        let point = |t: f64| {
            let aside = 4. * t * (1. - t) * height / right.hypot(down);
            [a[0] + t * right - aside * down, a[1] + t * down + aside * right]
        };
        along.map(point).filter(|point| !ends.iter().any(|&end| is_in(point, end))).collect()
    };
    let crossed = |&height: &f64| {
        let points = points(height);
        (0..shapes.len()).filter(|&at| points.iter().any(|point| is_in(point, at))).count()
    };
    let height = [0., 22., -22., 45., -45., 70., -70.].into_iter().min_by_key(crossed);
    height.filter(|&height| height != 0.).map(points).unwrap_or_default()
}

/// A place on a grid for each node, such that most lines are short. Two places swap their nodes whenever that costs
/// little; from round to round they are chosen nearer to each other, and may cost less. The seed is fixed.
fn arranged(nodes: usize, lines: &[[usize; 2]]) -> Vec<Point> {
    const ROUNDS: u32 = 30;
    let columns = (nodes * 3 / 2).isqrt() + 1;
    let rows = (nodes * 5 / 4).div_ceil(columns).max(1);
    // Rows are staggered, so that a line seldom runs through a third box.
    let point = |at: usize| {
        let (column, row) = (at % columns, at / columns);
        [(column as f64 + (row % 2) as f64 / 2.) * PITCH[0], row as f64 * PITCH[1]]
    };
    let mut degrees = vec![0_f64; nodes];
    lines.iter().flatten().for_each(|&node| degrees[node] += 1.);
    let mut neighbours = vec![Vec::new(); nodes];
    for &[a, b] in lines {
        // Not all can be near a hub, so its lines count for less.
        let weight = (degrees[a] * degrees[b]).sqrt().recip();
        neighbours[a].push((b, weight));
        neighbours[b].push((a, weight));
    }
    let mut holders: Vec<Option<usize>> = (0..columns * rows).map(|at| (at < nodes).then_some(at)).collect();
    let mut centres: Vec<Point> = (0..nodes).map(point).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 1..=ROUNDS {
        let reach = (columns as f64).powf(1. - f64::from(round) / f64::from(ROUNDS));
        for _ in 0..(20 * nodes).max(600) {
            let from = random.usize(..holders.len());
            let mut near = |own: usize, all: usize| {
                random.usize(own.saturating_sub(reach.ceil() as usize)..all.min(own + reach.ceil() as usize + 1))
            };
            let to = near(from % columns, columns) + columns * near(from / columns, rows);
            let moves = [(holders[from], to, holders[to]), (holders[to], from, holders[from])];
            let mut cost = 0.;
            for (node, at, partner) in moves.iter().filter_map(|&(node, at, partner)| Some((node?, point(at), partner)))
            {
                for &(other, weight) in neighbours[node].iter().filter(|(other, _)| Some(*other) != partner) {
                    let [x, y] = centres[other];
                    let length = |own: Point| ((own[0] - x) * (own[0] - x) + (own[1] - y) * (own[1] - y)).sqrt();
                    cost += weight * (length(at) - length(centres[node]));
                }
            }
            if cost < 30. * (reach - 1.) * random.f64() {
                holders.swap(from, to);
                moves.iter().for_each(|&(node, at, _)| node.into_iter().for_each(|node| centres[node] = point(at)));
            }
        }
    }
    centres
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_come_to_lie_near_each_other_and_never_on_each_other() {
        let mut ring: Vec<usize> = (0..100).collect();
        fastrand::Rng::with_seed(2).shuffle(&mut ring);
        let lines: Vec<_> = (0..100).map(|at| [ring[at], ring[(at + 1) % 100]]).collect();
        let centres = arranged(100, &lines);
        let length = |&[a, b]: &[usize; 2]| (centres[a][0] - centres[b][0]).hypot(centres[a][1] - centres[b][1]);
        assert!(lines.iter().map(length).sum::<f64>() < 100. * 1.5 * PITCH[0]);
        assert!((0..100).all(|a| (0..a).all(|b| length(&[a, b]) >= PITCH[1])));
    }
}
