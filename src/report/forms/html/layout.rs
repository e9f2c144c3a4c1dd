//! Coordinates for a model that has none, from `layout-rs`. A net is drawn with its places; a
//! process as its activities alone, since its places are the translation's and not the user's.
//! A process that is mostly nesting, as in BPEL, is drawn as its tree: its flow, with every way in
//! which a fault can cut across it, would be a tangle.

use crate::net::{ActivityId, Element, Figure, Net, Phase, PlaceId, PlaceKind, Shape};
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
    /// An activity, or the start of one that holds others.
    Activity(ActivityId),
    /// The end of an activity that holds others.
    End(ActivityId),
    Place(PlaceId),
}

/// Shapes for `activities` and what joins them, unless they are too many.
pub(super) fn of(net: &Net, activities: impl Iterator<Item = ActivityId>) -> Option<Vec<Shape>> {
    let activities: Vec<ActivityId> = activities.take(NODES + 1).collect();
    if activities.len() > NODES {
        return None;
    }
    let nested = net.activities.iter().filter(|activity| activity.parent.is_some()).count();
    let (mut nodes, mut edges) = graph(net, &activities);
    if net.process && 2 * nested > net.activities.len() {
        let within = |&inner: &ActivityId| Some((Node::Activity(net.activities[inner].parent?), Node::Activity(inner)));
        edges = activities.iter().filter_map(within).collect();
        nodes.retain(|node| matches!(node, Node::Activity(_)));
    } else if net.process {
        edges = without_places(&edges);
    }
    nodes.extend(edges.iter().flat_map(|&(from, to)| [from, to]));
    (!nodes.is_empty() && nodes.len() <= NODES && edges.len() <= EDGES).then(|| place(net, &nodes, &edges))
}

fn graph(net: &Net, activities: &[ActivityId]) -> (BTreeSet<Node>, BTreeSet<(Node, Node)>) {
    let (mut nodes, mut edges) = (BTreeSet::new(), BTreeSet::new());
    let holders: BTreeSet<ActivityId> = net.activities.iter().filter_map(|activity| activity.parent).collect();
    let is_drawn = |place: &PlaceId| !matches!(net.places[*place].kind, PlaceKind::Data | PlaceKind::Auxiliary);
    for &activity in activities {
        for &mode in &net.activities[activity].modes {
            let node = match net.transition_of(mode).phase {
                Phase::Skip | Phase::Abort => continue,
                Phase::Finish if holders.contains(&activity) => Node::End(activity),
                _ => Node::Activity(activity),
            };
            nodes.insert(node);
            let places = |tokens: &[_]| tokens.iter().map(|&(cell, _)| net.cells[cell].place).collect::<Vec<_>>();
            let mode = &net.modes[mode];
            edges.extend(places(&mode.takes).into_iter().filter(is_drawn).map(|place| (Node::Place(place), node)));
            edges.extend(places(&mode.gives).into_iter().filter(is_drawn).map(|place| (node, Node::Place(place))));
        }
    }
    (nodes, edges)
}

/// Joins whatever gives to a place with whatever takes from it.
fn without_places(edges: &BTreeSet<(Node, Node)>) -> BTreeSet<(Node, Node)> {
    let takers = |place| edges.range((place, Node::Activity(ActivityId(0)))..).take_while(move |edge| edge.0 == place);
    let gifts = edges.iter().filter(|edge| matches!(edge.1, Node::Place(_)));
    let joined = gifts.flat_map(|&(giver, place)| takers(place).map(move |&(_, taker)| (giver, taker)));
    joined.filter(|(giver, taker)| giver != taker).collect()
}

fn place(net: &Net, nodes: &BTreeSet<Node>, edges: &BTreeSet<(Node, Node)>) -> Vec<Shape> {
    let mut graph = VisualGraph::new(LeftToRight);
    // It would otherwise search for cycles anew after every edge.
    graph.dag.set_validate(false);
    let mut handles = BTreeMap::new();
    for &node in nodes {
        let (kind, size) = match node {
            Node::Place(_) => (ShapeKind::new_circle(""), Point::new(34., 34.)),
            _ => (ShapeKind::new_box(""), Point::new(if net.process { 190. } else { 120. }, 44.)),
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
        let bounds = [corner.x, corner.y, opposite.x - corner.x, opposite.y - corner.y];
        let (element, prefix, figure): (&Element, _, _) = match node {
            Node::Activity(id) => (&net.activities[id].element, "", Figure::Box(bounds)),
            Node::End(id) => (&net.activities[id].element, "end of ", Figure::Box(bounds)),
            Node::Place(id) => (&net.places[id].element, "", Figure::Circle(bounds)),
        };
        Shape { id: element.id.clone(), text: format!("{prefix}{}", element.described()), figure, sheet: 0 }
    };
    handles.iter().map(shape).chain(arrows.0).collect()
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
struct Arrows(Vec<Shape>);

impl RenderBackend for Arrows {
    /// `path` is a start with the control point after it, then points with the control point before them.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        dashed: bool,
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
        self.0.push(Shape {
            id: String::new(),
            text: String::new(),
            figure: Figure::Arrow { points, dashed },
            sheet: 0,
        });
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
