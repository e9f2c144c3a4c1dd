//! The user's own layout of a net.

use super::Reader;
use super::annotation::{element, id_of, sections};
use crate::formats::draft::Node;
use crate::formats::xml::Xml;
use crate::net::{Figure, Shape};
use rustc_hash::FxHashMap;

type Point = [f64; 2];

const DEFAULT_SIZE: Point = [30.0, 30.0];

/// `None` unless every node has its coordinates.
pub(super) fn read(reader: &Reader) -> Option<Vec<Shape>> {
    let pages = &reader.pages;
    // The standard places a node by its centre, and these two tools by its corner.
    let by_corner = pages.transitions.iter().any(|(xml, _)| sections(xml, "WoPeD").next().is_some())
        || pages.arcs.first().is_some_and(|(xml, _)| xml.child("arcpath").is_some());
    let mut shapes = Vec::new();
    let mut outlines = FxHashMap::default();
    let (stand_in_arcs, stand_ins): (Vec<_>, Vec<_>) = pages.stand_ins.iter().partition(|(xml, _)| &*xml.name == "arc");
    for &(xml, sheet) in pages.places.iter().chain(&pages.transitions).chain(&pages.references).chain(stand_ins) {
        let graphics = xml.child("graphics")?;
        let [width, height] = graphics.child("dimension").and_then(point).unwrap_or(DEFAULT_SIZE);
        let [x, y] = point(graphics.child("position")?)?;
        let [x, y] = if by_corner { [x, y] } else { [x - width / 2.0, y - height / 2.0] };
        let id = id_of(xml, "id").ok()?;
        let node = reader.draft.find(id);
        let round = matches!(node, Some(Node::Place(_)));
        outlines
            .insert((id, sheet), Outline { centre: [x + width / 2.0, y + height / 2.0], size: [width, height], round });
        let figure = if round { Figure::Circle([x, y, width, height]) } else { Figure::Box([x, y, width, height]) };
        let element = node.map_or_else(|| element(xml).ok(), |node| Some(reader.draft.element(node).clone()))?;
        shapes.push(Shape { id: element.id.clone(), text: element.display().to_owned(), figure, sheet });
    }
    shapes.extend(pages.arcs.iter().chain(stand_in_arcs).filter_map(|&(xml, sheet)| {
        let outline = |end| outlines.get(&(id_of(xml, end).ok()?, sheet));
        let points = route(xml, outline("source")?, outline("target")?);
        Some(Shape { id: String::new(), text: String::new(), figure: Figure::Arrow { points, dashed: false }, sheet })
    }));
    Some(shapes)
}

fn point(xml: &Xml) -> Option<Point> {
    let number = |name| xml.attribute(name)?.trim().parse().ok().filter(|n: &f64| n.is_finite());
    Some([number("x")?, number("y")?])
}

fn route(arc: &Xml, from: &Outline, to: &Outline) -> Vec<Point> {
    // PIPE's path has its two ends in it.
    let path: Vec<Point> = arc.all("arcpath").filter_map(point).collect();
    let mut points = match path.as_slice() {
        [_, bends @ .., _] => bends.to_vec(),
        _ => arc.all("graphics").flat_map(|graphics| graphics.all("position")).filter_map(point).collect(),
    };
    let start = from.border_towards(*points.first().unwrap_or(&to.centre));
    let end = to.border_towards(*points.last().unwrap_or(&from.centre));
    points.insert(0, start);
    points.push(end);
    points
}

struct Outline {
    centre: Point,
    size: Point,
    round: bool,
}

impl Outline {
    fn border_towards(&self, other: Point) -> Point {
        let step = [0, 1].map(|i| other[i] - self.centre[i]);
        let [across, down] = [0, 1].map(|i| (2.0 * step[i] / self.size[i]).abs());
        let radii = if self.round { across.hypot(down) } else { across.max(down) };
        [0, 1].map(|i| self.centre[i] + step[i] / radii.max(1.0))
    }
}
