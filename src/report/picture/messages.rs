//! Message flows between pools that lie one below the other. Each runs up or down a corridor in which no node stands.

use crate::net::drawing::{Area, Figure, Point, Shape, centre};

/// Among more shapes the search for corridors takes too long, and lines go the direct way.
const SHAPES: usize = 600;
/// The least distance of a line from a node, and from another line.
const CLEAR: f64 = 9.;

pub(super) struct Corridors {
    /// Nodes and earlier lines. `None` if they are too many.
    obstacles: Option<Vec<Area>>,
}

impl Corridors {
    pub(super) fn between(shapes: &[Shape]) -> Self {
        let nodes = shapes.iter().filter(|own| !own.figure.is_frame() && !matches!(own.figure, Figure::Pool { .. }));
        Self { obstacles: (shapes.len() <= SHAPES).then(|| nodes.map(|node| node.area).collect()) }
    }

    pub(super) fn route(&mut self, from: &Shape, to: &Shape) -> Vec<Point> {
        let (a, b) = (centre(from.area), centre(to.area));
        let down = if a[1] < b[1] { 1. } else { -1. };
        // A pool is met anywhere. Requests and answers meet an activity at different places, so that both show.
        let ends = [from, to].map(|shape| match shape.figure {
            Figure::Pool { .. } => None,
            Figure::Activity { .. } => Some(centre(shape.area)[0] + 12. * down),
            _ => Some(centre(shape.area)[0]),
        });
        let (start, end) = (a[1] + down * from.area[3] / 2., b[1] - down * to.area[3] / 2.);
        let mut wishes: Vec<f64> = ends.into_iter().flatten().collect();
        wishes.extend(wishes.is_empty().then_some(a[0]));
        let x = self.corridor(&wishes, start.min(end), start.max(end));
        let ([first, last], stub) = (ends.map(|own| own.unwrap_or(x)), down * (15. + 3. * down));
        let mut points = vec![[first, start]];
        points.extend([[first, start + stub], [x, start + stub]].into_iter().filter(|_| first != x));
        points.extend([[x, end - stub], [last, end - stub]].into_iter().filter(|_| last != x));
        points.push([last, end]);
        points
    }

    /// Takes the free corridor from `top` to `bottom` that is nearest to `wishes`.
    fn corridor(&mut self, wishes: &[f64], top: f64, bottom: f64) -> f64 {
        let Some(obstacles) = &mut self.obstacles else { return wishes[0] };
        let across = obstacles.iter().filter(|[_, y, _, height]| *y < bottom - 1. && y + height > top + 1.);
        let blocked: Vec<[f64; 2]> = across.map(|[x, _, width, _]| [x - CLEAR, x + width + CLEAR]).collect();
        let is_free = |x: &f64| blocked.iter().all(|[left, right]| x <= left || x >= right);
        let detour = |x: &f64| wishes.iter().map(|wish| (wish - x).abs().round()).sum::<f64>();
        let free = wishes.iter().chain(blocked.iter().flatten()).copied().filter(is_free);
        let x = free.min_by(|a, b| detour(a).total_cmp(&detour(b))).unwrap_or(wishes[0]);
        obstacles.push([x, top, 0., bottom - top]);
        x
    }
}
