//! A layered layout with lanes, in time linear in the picture.
//!
//! Each node goes one column right of all that lead to it. Column by column, a node then takes the row of what leads to
//! it, or the next free one in its lane. A line that spans columns takes a row in each as a node does, and turns only
//! in the gutters between them, so it crosses no shape.

use crate::net::drawing::Point;

const GUTTER: f64 = 56.;
/// Between rows. It leaves room for the text below an event or a gateway.
const SPACING: f64 = 44.;
const MARGIN: f64 = 24.;
/// Past so many cells for lines, the rest take no rows and may cross shapes.
const LINE_CELLS: usize = 300_000;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) size: Point,
    pub(super) lane: usize,
    /// It belongs to no flow, as a handler does, and goes below the rest of its lane.
    pub(super) apart: bool,
}

#[derive(Default)]
pub(super) struct Grid {
    pub(super) centres: Vec<Point>,
    /// For each edge its corners, from the gutter right of its source to the gutter left of its target.
    pub(super) bends: Vec<Vec<Point>>,
    /// The height of each lane.
    pub(super) lanes: Vec<f64>,
    pub(super) width: f64,
}

/// A node, or the place of a line in one column.
struct Cell {
    column: usize,
    lane: usize,
    height: f64,
    /// The cells that lead to it.
    after: Vec<usize>,
    row: usize,
}

pub(super) fn lay_out(nodes: &[Node], edges: &[[usize; 2]], lanes: usize) -> Grid {
    let columns = columns(nodes.len(), edges);
    let cell = |column, lane, height, after| Cell { column, lane, height, after, row: 0 };
    let own = nodes.iter().zip(&columns);
    let mut cells: Vec<Cell> = own.map(|(node, &column)| cell(column, node.lane, node.size[1], Vec::new())).collect();
    let mut lines = Vec::new();
    for &[from, to] in edges {
        let leads_back = columns[to] <= columns[from];
        let (mut last, span) = match leads_back {
            true => (to, columns[to]..columns[from] + 1),
            false => (from, columns[from] + 1..columns[to]),
        };
        let first = cells.len();
        for column in span.take(LINE_CELLS.saturating_sub(first)) {
            // A line that leads back starts in its target's own column, just below it.
            let after = if column == cells[last].column { cells[last].after.clone() } else { vec![last] };
            cells.push(cell(column, nodes[from].lane, 0., after));
            last = cells.len() - 1;
        }
        if !leads_back {
            cells[to].after.push(last);
        }
        lines.push(first..cells.len());
    }
    take_rows(&mut cells, nodes);

    let mut widths = vec![0_f64; columns.iter().max().map_or(0, |last| last + 1)];
    let mut heights = vec![Vec::<f64>::new(); lanes];
    for (node, cell) in nodes.iter().zip(&cells).filter(|(node, _)| !node.apart) {
        widths[cell.column] = widths[cell.column].max(node.size[0]);
    }
    for cell in cells.iter().filter(|cell| cell.row != usize::MAX) {
        let rows = &mut heights[cell.lane];
        rows.resize(rows.len().max(cell.row + 1), 0.);
        rows[cell.row] = rows[cell.row].max(cell.height);
    }
    // The left side of each column, and of one more.
    let mut lefts = vec![MARGIN + GUTTER / 2.];
    widths.iter().for_each(|width| lefts.push(lefts[lefts.len() - 1] + width + GUTTER));
    let mut grid = Grid { width: lefts[widths.len()], centres: vec![[0.; 2]; nodes.len()], ..Grid::default() };
    let (mut middles, mut y) = (vec![Vec::new(); lanes], 0.);
    for (lane, rows) in heights.iter().enumerate() {
        let top = y;
        y += MARGIN;
        for &height in rows {
            middles[lane].push(y + height / 2.);
            y += height + if height > 0. { SPACING } else { MARGIN };
        }
        let (mut x, mut tallest) = (lefts[0], 0_f64);
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.apart && node.lane == lane) {
            if tallest > 0. && x + node.size[0] > grid.width.max(1200.) {
                (x, y, tallest) = (lefts[0], y + tallest + SPACING, 0.);
            }
            grid.centres[at] = [x + node.size[0] / 2., y + node.size[1] / 2.];
            (x, tallest) = (x + node.size[0] + GUTTER, tallest.max(node.size[1]));
            grid.width = grid.width.max(x);
        }
        y = (y + if tallest > 0. { tallest + SPACING } else { 0. }).max(top + 100.);
        grid.lanes.push(y - top);
    }
    let level = |cell: &Cell| middles[cell.lane][cell.row];
    for (at, cell) in cells[..nodes.len()].iter().enumerate().filter(|&(at, _)| !nodes[at].apart) {
        grid.centres[at] = [lefts[cell.column] + widths[cell.column] / 2., level(cell)];
    }
    for (&[from, to], line) in edges.iter().zip(lines) {
        // A line that turns left of `column`. Those that fork keep left of those that merge, so that they stay apart.
        let mut bends = Vec::new();
        let mut turn = |column: usize, a: &Cell, b: &Cell| {
            let lean = if b.after.len() > 1 { 6. + 4. * (b.row % 3) as f64 } else { -6. - 4. * (a.row % 3) as f64 };
            let x = lefts[column] - GUTTER / 2. + lean;
            bends.extend([[x, level(a)], [x, level(b)]]);
        };
        let (source, target, line) = (&cells[from], &cells[to], &cells[line]);
        if target.column > source.column {
            let stops: Vec<&Cell> = [source].into_iter().chain(line).chain([target]).collect();
            stops.windows(2).for_each(|pair| turn(pair[1].column, pair[0], pair[1]));
        } else {
            let stops: Vec<&Cell> = [source].into_iter().chain(line.iter().rev()).collect();
            stops.windows(2).for_each(|pair| turn(pair[1].column + 1, pair[0], pair[1]));
            turn(target.column, stops[stops.len() - 1], target);
        }
        grid.bends.push(bends);
    }
    grid
}

/// The longest way to each node, without the edges that close a cycle in a search from the first nodes.
fn columns(nodes: usize, edges: &[[usize; 2]]) -> Vec<usize> {
    let (mut next, mut is_first) = (vec![Vec::new(); nodes], vec![true; nodes]);
    for &[from, to] in edges {
        next[from].push(to);
        is_first[to] = false;
    }
    // The reverse of the order in which a depth-first search leaves nodes has every edge but those point forward.
    let (mut seen, mut left) = (vec![false; nodes], Vec::new());
    for root in (0..nodes).filter(|&node| is_first[node]).chain(0..nodes) {
        let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some((root, 0)));
        while let Some((node, tried)) = path.pop() {
            let Some(&to) = next[node].get(tried) else {
                left.push(node);
                continue;
            };
            path.push((node, tried + 1));
            path.extend((!std::mem::replace(&mut seen[to], true)).then_some((to, 0)));
        }
    }
    let (mut columns, mut done) = (vec![0; nodes], vec![false; nodes]);
    for &node in left.iter().rev() {
        done[node] = true;
        for &to in next[node].iter().filter(|&&to| !done[to]) {
            columns[to] = columns[to].max(columns[node] + 1);
        }
    }
    columns
}

fn take_rows(cells: &mut [Cell], nodes: &[Node]) {
    let mut order: Vec<usize> = (0..cells.len()).collect();
    for at in order.extract_if(.., |&mut at| nodes.get(at).is_some_and(|node| node.apart)) {
        cells[at].row = usize::MAX;
    }
    let places: Vec<_> = cells.iter().map(|cell| (cell.column, cell.lane)).collect();
    order.sort_by_key(|&at| places[at]);
    for group in order.chunk_by(|&a, &b| places[a] == places[b]) {
        let wish = |&at: &usize| {
            let before = cells[at].after.iter().map(|&other| &cells[other]);
            (before.filter(|other| other.lane == cells[at].lane).map(|other| other.row).min().unwrap_or(0), at)
        };
        let mut wishes: Vec<_> = group.iter().map(wish).collect();
        wishes.sort_unstable();
        let mut free = 0;
        for (row, at) in wishes {
            cells[at].row = row.max(free);
            free = cells[at].row + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_shape_overlaps_another_or_a_line_and_each_keeps_to_its_lane() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.usize(1..15);
            let mut node = |_| Node {
                size: [36, 100].map(|most| random.u8(20..most).into()),
                lane: random.usize(..3),
                apart: false,
            };
            let nodes: Vec<_> = (0..count).map(&mut node).collect();
            let edges: Vec<_> =
                (0..random.usize(..20)).map(|_| [random.usize(..count), random.usize(..count)]).collect();
            let grid = lay_out(&nodes, &edges, 3);
            let meets = |at: usize, a: Point, b: Point| {
                let (centre, size) = (grid.centres[at], nodes[at].size);
                (0..2).all(|i| a[i].min(b[i]) < centre[i] + size[i] / 2. && a[i].max(b[i]) > centre[i] - size[i] / 2.)
            };
            for (at, node) in nodes.iter().enumerate() {
                let [low, high] = [-0.5, 0.5].map(|side| [0, 1].map(|i| grid.centres[at][i] + side * node.size[i]));
                assert!((0..count).all(|other| other == at || !meets(other, low, high)), "seed {seed}");
                let top: f64 = grid.lanes[..node.lane].iter().sum();
                assert!(top < low[1] && high[1] < top + grid.lanes[node.lane], "seed {seed}");
                let mut pieces = grid.bends.iter().flat_map(|bends| bends.windows(2));
                assert!(!pieces.any(|piece| meets(at, piece[0], piece[1])), "seed {seed}");
            }
        }
    }
}
