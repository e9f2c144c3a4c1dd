//! Coordinates for a net that has none, from `layout-rs`. It takes more time than `grid`, but it untangles the lines,
//! of which a net has far more than a process.

use crate::net::drawing::{self, Edge, Figure, Shape, Sheet, Stroke};
use crate::net::{ActivityId, Net, PlaceId, PlaceKind};
use layout::core::base::Orientation::LeftToRight;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{self, Arrow, ShapeKind};
use layout::topo::layout::VisualGraph;
use std::collections::{BTreeMap, BTreeSet};

/// Beyond this many nodes or edges the layout takes seconds, and nobody could read it.
const NODES: usize = 160;
const EDGES: usize = 320;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Activity(ActivityId),
    Place(PlaceId),
}

/// A sheet with `activities` and their places, unless they are too many.
pub(super) fn of(net: &Net, activities: impl Iterator<Item = ActivityId>) -> Option<Sheet> {
    let (mut nodes, mut edges) = (BTreeSet::new(), BTreeSet::new());
    let is_drawn = |place: &PlaceId| !matches!(net.places[*place].kind, PlaceKind::Data | PlaceKind::Auxiliary);
    for activity in activities.take(NODES + 1) {
        for mode in net.activities[activity].modes.iter().map(|&mode| &net.modes[mode]) {
            let node = Node::Activity(activity);
            nodes.insert(node);
            let places = |tokens: &[_]| tokens.iter().map(|&(cell, _)| net.cells[cell].place).collect::<Vec<_>>();
            edges.extend(places(&mode.takes).into_iter().filter(is_drawn).map(|place| (Node::Place(place), node)));
            edges.extend(places(&mode.gives).into_iter().filter(is_drawn).map(|place| (node, Node::Place(place))));
        }
    }
    nodes.extend(edges.iter().flat_map(|&(from, to)| [from, to]));
    (!nodes.is_empty() && nodes.len() <= NODES && edges.len() <= EDGES).then(|| place(net, &nodes, &edges))
}

fn place(net: &Net, nodes: &BTreeSet<Node>, edges: &BTreeSet<(Node, Node)>) -> Sheet {
    let mut graph = VisualGraph::new(LeftToRight);
    // It would otherwise search for cycles anew after every edge.
    graph.dag.set_validate(false);
    let mut handles = BTreeMap::new();
    for &node in nodes {
        let (kind, size) = match node {
            Node::Place(_) => (ShapeKind::new_circle(""), Point::new(34., 34.)),
            _ => (ShapeKind::new_box(""), Point::new(120., 44.)),
        };
        handles.insert(node, graph.add_node(shapes::Element::create(kind, StyleAttr::simple(), LeftToRight, size)));
    }
    for (from, to) in in_flow_order(net, edges) {
        graph.add_edge(Arrow::simple(""), handles[&from], handles[&to]);
    }
    let mut arrows = Arrows::default();
    graph.do_it(false, false, false, &mut arrows);
    let shape = |(&node, &handle)| {
        let (corner, opposite) = graph.pos(handle).bbox(false);
        let (element, figure) = match node {
            Node::Activity(id) => (&net.activities[id].element, Figure::Transition),
            Node::Place(id) => (&net.places[id].element, Figure::Place),
        };
        let area = [corner.x, corner.y, opposite.x - corner.x, opposite.y - corner.y];
        Shape { area, ..Shape::new(&element.id, element.described(), figure, None) }
    };
    let shapes: Vec<Shape> = handles.iter().map(shape).collect();
    // The layout does not say which arrow is which, but each ends on its nodes' borders.
    let at = |point: drawing::Point| {
        let gap = |shape: &Shape| {
            let border = shape.border_towards(point);
            (border[0] - point[0]).hypot(border[1] - point[1])
        };
        shapes.iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).map_or("", |shape| &shape.id)
    };
    let edge = |points: Vec<drawing::Point>| {
        let edge = Edge::new(at(points[0]), at(points[points.len() - 1]), Stroke::Flow);
        Edge { points, ..edge }
    };
    let edges = arrows.0.into_iter().map(edge).collect();
    Sheet { name: net.name.clone(), shapes, edges, ..Sheet::default() }
}

/// The layout turns around the edge that closes a cycle. Breadth first from the initial marking,
/// that is the one which a reader expects to lead back.
fn in_flow_order(net: &Net, edges: &BTreeSet<(Node, Node)>) -> Vec<(Node, Node)> {
    let marked = net.initial.iter().flatten().map(|&(cell, _)| Node::Place(net.cells[cell].place));
    let mut left = edges.clone();
    let mut ordered: Vec<(Node, Node)> = Vec::new();
    for root in marked.chain(edges.iter().map(|edge| edge.0)) {
        let mut next = ordered.len();
        ordered.extend(left.extract_if(.., |edge| edge.0 == root));
        while let Some(&(_, reached)) = ordered.get(next) {
            ordered.extend(left.extract_if(.., |edge| edge.0 == reached));
            next += 1;
        }
    }
    ordered
}

/// Keeps the arrows that the layout draws. The nodes are read from the graph itself.
#[derive(Default)]
struct Arrows(Vec<Vec<drawing::Point>>);

impl RenderBackend for Arrows {
    /// `path` is a start with the control point after it, then points with the control point before them.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        heads: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        const PIECES: u32 = 6;
        let Some((&(mut from, mut leaving), rest)) = path.split_first() else { return };
        let mut points = vec![[from.x, from.y]];
        for &(entering, to) in rest {
            for piece in 1..=PIECES {
                let t = f64::from(piece) / f64::from(PIECES);
                let between = |a: Point, b: Point| a.scale(1. - t).add(b.scale(t));
                let middle = between(leaving, entering);
                let point = between(between(between(from, leaving), middle), between(middle, between(entering, to)));
                points.push([point.x, point.y]);
            }
            (from, leaving) = (to, to.scale(2.).sub(entering));
        }
        if heads.0 {
            points.reverse();
        }
        self.0.push(points);
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
