//! Coordinates for a process that has none: pools one below the other, each with its lanes, its subprocesses opened,
//! and its data in a strip at its foot.

use super::grid::{self, Node};
use crate::net::drawing::{Edge, Figure, Point, Shape, Sheet, Stroke, centre};
use rustc_hash::FxHashMap;

/// The width of the band that holds a pool's or a lane's name, and the height of a subprocess's title.
const BAND: f64 = 30.;
const POOL_GAP: f64 = 50.;
const DATA_STRIP: f64 = 110.;

/// A sheet for each of `sheet`'s open pools, with those that it talks to as closed ones.
pub(super) fn one_by_one(sheet: &Sheet) -> Vec<Sheet> {
    let mut sheets: Vec<Sheet> = Vec::new();
    // For each shape its pool, and if that is open, its new sheet and its position there.
    let mut homes: Vec<(usize, Option<(usize, usize)>)> = Vec::new();
    for (position, shape) in sheet.shapes.iter().enumerate() {
        let (pool, outer) = shape.within.map_or((position, None), |outer| homes[outer]);
        if shape.within.is_none() && shape.figure.is_frame() {
            sheets.push(Sheet {
                name: shape.text.clone(),
                opens: Some(shape.id.clone()),
                unplaced: true,
                ..Sheet::default()
            });
        } else if outer.is_none() {
            homes.push((pool, None));
            continue;
        }
        let own = outer.map_or(sheets.len() - 1, |(own, _)| own);
        homes.push((pool, Some((own, sheets[own].shapes.len()))));
        sheets[own].shapes.push(Shape { within: outer.map(|(_, at)| at), ..shape.clone() });
    }
    let positions = positions(sheet);
    for edge in &sheet.edges {
        let [Some(from), Some(to)] = edge.ends.each_ref().map(|id| positions.get(&**id).map(|&at| homes[at])) else {
            continue;
        };
        for (far, (near_pool, home), (far_pool, _)) in [(1, from, to), (0, to, from)] {
            let Some(own) = home.map(|(own, _)| &mut sheets[own]).filter(|_| far == 1 || near_pool != far_pool) else {
                continue;
            };
            let mut edge = edge.clone();
            if near_pool != far_pool {
                let partner = &sheet.shapes[far_pool];
                edge.ends[far] = partner.id.clone();
                if own.shapes.iter().all(|shape| shape.id != partner.id) {
                    let elsewhere = partner.figure.is_frame();
                    own.shapes.push(Shape { figure: Figure::CLOSED_POOL, elsewhere, ..partner.clone() });
                }
            }
            own.edges.push(edge);
        }
    }
    sheets
}

fn positions(sheet: &Sheet) -> FxHashMap<&str, usize> {
    sheet.shapes.iter().enumerate().map(|(position, shape)| (shape.id.as_str(), position)).collect()
}

pub(super) fn place(sheet: &mut Sheet) {
    let positions = positions(sheet);
    let ends = |edge: &Edge| Some([*positions.get(&*edge.ends[0])?, *positions.get(&*edge.ends[1])?]);
    let ends: Vec<_> = sheet.edges.iter().map(ends).collect();
    // The last entry is for what lies in nothing.
    let top = sheet.shapes.len();
    let (mut inside, mut leaving) = (vec![Vec::new(); top + 1], vec![Vec::new(); top]);
    sheet.shapes.iter().enumerate().for_each(|(at, shape)| inside[shape.within.unwrap_or(top)].push(at));
    let mut partners = vec![Vec::new(); top];
    for (edge, [from, to]) in ends.iter().enumerate().filter_map(|(edge, &ends)| Some((edge, ends?))) {
        leaving[from].push((edge, to));
        partners[from].push(to);
        partners[to].push(from);
    }
    let mut placer = Placer { sheet, inside, leaving, partners };
    if placer.inside[top].iter().all(|&at| matches!(placer.sheet.shapes[at].figure, Figure::Pool { .. })) {
        placer.pools(&placer.inside[top].clone());
    } else {
        placer.body(top, 0.);
    }
    let Sheet { shapes, edges, unplaced, .. } = sheet;
    let mut corridors = super::messages::Corridors::between(shapes);
    for (edge, [from, to]) in edges.iter_mut().zip(ends).filter_map(|(edge, ends)| Some((edge, ends?))) {
        if edge.stroke == Stroke::Message {
            edge.points = corridors.route(&shapes[from], &shapes[to]);
        } else if edge.points.is_empty() {
            edge.route(&shapes[from], &[], &shapes[to]);
        }
    }
    edges.retain(|edge| !edge.points.is_empty());
    *unplaced = false;
}

struct Placer<'a> {
    sheet: &'a mut Sheet,
    /// By shape: the shapes that lie directly in or on it, the edges that leave it with their targets, and the
    /// shapes at the other ends of all its edges.
    inside: Vec<Vec<usize>>,
    leaving: Vec<Vec<(usize, usize)>>,
    partners: Vec<Vec<usize>>,
}

impl Placer<'_> {
    /// Half of the closed pools go above the open ones, and half below.
    fn pools(&mut self, pools: &[usize]) {
        let (open, closed): (Vec<usize>, Vec<usize>) =
            pools.iter().partition(|&&at| self.sheet.shapes[at].figure.is_frame());
        let (above, below) = closed.split_at(closed.len().div_ceil(2));
        let (mut y, mut width) = (0., 400_f64);
        for &pool in above.iter().chain(&open).chain(below) {
            let size = if open.contains(&pool) { self.body(pool, BAND) } else { [0., 44.] };
            self.sheet.shapes[pool].area = [0., 0., size[0], size[1]];
            self.shift(pool, [0., y]);
            y += size[1] + if open.contains(&pool) || open.len() > 1 || closed.len() < 4 { POOL_GAP } else { 20. };
            width = width.max(size[0]);
        }
        for shape in self
            .sheet
            .shapes
            .iter_mut()
            .filter(|shape| matches!(shape.figure, Figure::Pool { .. } | Figure::Lane { .. }))
        {
            shape.area[2] = width - shape.area[0];
        }
    }

    /// Moves `shape` with all that lies in it, and the lines between those.
    fn shift(&mut self, shape: usize, by: Point) {
        let mut open = vec![shape];
        while let Some(at) = open.pop() {
            (0..2).for_each(|i| self.sheet.shapes[at].area[i] += by[i]);
            for &(edge, _) in &self.leaving[at] {
                self.sheet.edges[edge].points.iter_mut().for_each(|point| (0..2).for_each(|i| point[i] += by[i]));
            }
            open.extend(&self.inside[at]);
        }
    }

    /// Lists the innermost lanes of `frame`, and the other shapes in it, each with its lane. Gives how deep lanes nest.
    fn collect(&self, frame: usize, depth: usize, lanes: &mut Vec<usize>, members: &mut Vec<(usize, usize)>) -> usize {
        let (inner, others): (Vec<usize>, Vec<usize>) =
            self.inside[frame].iter().partition(|&&at| matches!(self.sheet.shapes[at].figure, Figure::Lane { .. }));
        members.extend(others.into_iter().map(|at| (at, lanes.len())));
        if inner.is_empty() {
            lanes.push(frame);
        }
        inner.into_iter().map(|lane| self.collect(lane, depth + 1, lanes, members)).max().unwrap_or(depth)
    }

    /// Lays out what lies in `frame`, with the frame's corner at the origin, and gives the frame's size.
    fn body(&mut self, frame: usize, band: f64) -> Point {
        let (mut lanes, mut members) = (Vec::new(), Vec::new());
        let left = band * (1 + self.collect(frame, 0, &mut lanes, &mut members)) as f64;
        let is_data = |&(at, _): &(usize, usize)| {
            matches!(self.sheet.shapes[at].figure, Figure::Data { .. } | Figure::Store | Figure::Annotation)
        };
        let (data, members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_data);
        // A boundary event counts as its activity.
        let mut numbers = FxHashMap::default();
        let mut nodes = Vec::new();
        for (number, &(at, lane)) in members.iter().enumerate() {
            numbers.extend(self.boundaries(at).into_iter().chain([at]).map(|own| (own, number)));
            nodes.push(Node { size: self.measure(at), lane, apart: true });
        }
        let mut flows = Vec::new();
        for from in members.iter().flat_map(|&(at, _)| [at].into_iter().chain(self.boundaries(at))) {
            let own = self.leaving[from]
                .iter()
                .filter(|&&(edge, to)| self.sheet.edges[edge].stroke.is_flow() && numbers.contains_key(&to));
            flows.extend(own.map(|&(edge, to)| (edge, from, to)));
        }
        let edges: Vec<_> = flows.iter().map(|(_, from, to)| [numbers[from], numbers[to]]).collect();
        edges.iter().flatten().for_each(|&node| nodes[node].apart = false);
        let grid = grid::lay_out(&nodes, &edges, lanes.len());
        let title = if band == 0. { BAND / 2. } else { 0. };
        for ((&(at, _), node), [x, y]) in members.iter().zip(&nodes).zip(grid.centres) {
            self.shift(at, [left + x - node.size[0] / 2., title + y - node.size[1] / 2.]);
        }
        for ((edge, from, to), bends) in flows.into_iter().zip(grid.bends) {
            let mut bends: Vec<Point> = bends.into_iter().map(|[x, y]| [left + x, title + y]).collect();
            let (source, target) = (&self.sheet.shapes[from], &self.sheet.shapes[to]);
            if members[numbers[&from]].0 != from {
                let [x, y] = centre(source.area);
                bends.splice(..1, [[x, y + 28.], [bends[0][0], y + 28.]]);
            }
            bends.dedup();
            self.sheet.edges[edge].route(source, &bends, target);
        }
        let mut size = [left + grid.width, title + grid.lanes.iter().sum::<f64>()];
        let mut heights = grid.lanes;
        if !data.is_empty() {
            size = [size[0].max(self.strip(data.iter().map(|&(at, _)| at), [left, size[1]])), size[1] + DATA_STRIP];
            *heights.last_mut().expect("there is a lane, if only the frame itself") += DATA_STRIP;
        }
        self.lanes(frame, [band, 0.], &mut heights.into_iter());
        size
    }

    fn boundaries(&self, host: usize) -> Vec<usize> {
        use crate::net::drawing::Ring::Boundary;
        let own = self.inside[host].iter().copied();
        own.filter(|&at| matches!(self.sheet.shapes[at].figure, Figure::Event { ring: Boundary, .. })).collect()
    }

    /// Gives a node its size, with its corner at the origin.
    fn measure(&mut self, at: usize) -> Point {
        let boundaries = self.boundaries(at);
        let [width, height] = match self.sheet.shapes[at].figure {
            Figure::Activity { open: true, .. } => {
                self.inside[at].retain(|inner| !boundaries.contains(inner));
                let size = self.body(at, 0.);
                self.inside[at].extend(&boundaries);
                size
            }
            Figure::Event { .. } => [36., 36.],
            Figure::Gateway(_) => [50., 50.],
            _ => [110., 72.],
        };
        let width = width.max(20. + 42. * boundaries.len() as f64);
        for (number, boundary) in boundaries.into_iter().enumerate() {
            self.sheet.shapes[boundary].area = [width - 44. - 42. * number as f64, height - 18., 36., 36.];
        }
        self.sheet.shapes[at].area = [0., 0., width, height];
        [width, height]
    }

    /// Puts each datum below the first node that uses it, or further right. Gives where the last one ends.
    fn strip(&mut self, data: impl Iterator<Item = usize>, [mut x, y]: Point) -> f64 {
        let wish = |at: usize| self.partners[at].first().map_or(0., |&user| centre(self.sheet.shapes[user].area)[0]);
        let mut data: Vec<_> = data.map(|at| (wish(at), at)).collect();
        data.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (wish, at) in data {
            let shape = &mut self.sheet.shapes[at];
            let [width, height] = match shape.figure {
                Figure::Annotation => [100., 80.],
                Figure::Store => [50., 50.],
                _ => [36., 50.],
            };
            let middle = wish.max(x + 60.);
            shape.area = [middle - width / 2., y, width, height];
            x = middle + 50.;
        }
        x + 10.
    }

    /// Gives the lanes in `frame` their places, and gives its height. They get their widths with their pool.
    fn lanes(&mut self, frame: usize, [x, y]: Point, heights: &mut impl Iterator<Item = f64>) -> f64 {
        let mut below = y;
        for lane in self.inside[frame].clone() {
            if matches!(self.sheet.shapes[lane].figure, Figure::Lane { .. }) {
                let height = self.lanes(lane, [x + BAND, below], heights);
                self.sheet.shapes[lane].area = [x, below, 0., height];
                below += height;
            }
        }
        if below > y { below - y } else { heights.next().unwrap_or_default() }
    }
}
