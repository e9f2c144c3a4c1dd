//! The user's own layout of a net.

use super::NetReader;
use super::annotation::{element, id_of, sections};
use crate::formats::draft::Node;
use crate::formats::xml::Xml;
use crate::net::drawing::{Drawing, Edge, Figure, Point, Shape, Sheet, Stroke};
use rustc_hash::FxHashMap;

const DEFAULT_SIZE: Point = [30.0, 30.0];

/// `None` unless every node has its coordinates.
pub(super) fn read(reader: &NetReader) -> Option<Drawing> {
    let pages = &reader.pages;
    // The standard places a node by its centre, and these two tools by its corner.
    let by_corner = pages.transitions.iter().any(|(xml, _)| sections(xml, "WoPeD").next().is_some())
        || pages.arcs.first().is_some_and(|(xml, _)| xml.child("arcpath").is_some());
    let name = |xml| element(xml).map(|page| page.name).unwrap_or_default();
    let mut sheets: Vec<_> = pages.sheets.iter().map(|&xml| Sheet { name: name(xml), ..Sheet::default() }).collect();
    for subprocess in &pages.subprocesses {
        let (sheet, outer) = (sheets.get_mut(subprocess.inner as usize)?, element(subprocess.transition).ok()?);
        (sheet.name, sheet.opens) = (outer.display().to_owned(), Some(outer.id));
    }
    let mut positions = FxHashMap::default();
    let (stand_in_arcs, stand_ins): (Vec<_>, Vec<_>) = pages.stand_ins.iter().partition(|(xml, _)| &*xml.name == "arc");
    for &(xml, sheet) in pages.places.iter().chain(&pages.transitions).chain(&pages.references).chain(stand_ins) {
        let graphics = xml.child("graphics")?;
        let [width, height] = graphics.child("dimension").and_then(point).unwrap_or(DEFAULT_SIZE);
        let [x, y] = point(graphics.child("position")?)?;
        let [x, y] = if by_corner { [x, y] } else { [x - width / 2.0, y - height / 2.0] };
        let id = id_of(xml, "id").ok()?;
        let node = reader.draft.find(id);
        let figure = if matches!(node, Some(Node::Place(_))) { Figure::Place } else { Figure::Transition };
        let element = node.map_or_else(|| element(xml).ok(), |node| Some(reader.draft.element(node).clone()))?;
        let shapes = &mut sheets[sheet as usize].shapes;
        positions.insert((id, sheet), shapes.len());
        shapes.push(Shape { area: [x, y, width, height], ..Shape::new(&element.id, element.display(), figure, None) });
    }
    for &(xml, sheet) in pages.arcs.iter().chain(stand_in_arcs) {
        let Sheet { shapes, edges, .. } = &mut sheets[sheet as usize];
        let shape = |end| Some(&shapes[*positions.get(&(id_of(xml, end).ok()?, sheet))?]);
        if let (Some(from), Some(to)) = (shape("source"), shape("target")) {
            let mut edge = Edge::new(&from.id, &to.id, Stroke::Flow);
            edge.route(from, &bends(xml), to);
            edges.push(edge);
        }
    }
    sheets.retain(|sheet| !sheet.shapes.is_empty());
    Some(Drawing { sheets, files: Vec::new() })
}

fn point(xml: &Xml) -> Option<Point> {
    let number = |name| xml.attribute(name)?.trim().parse().ok().filter(|n: &f64| n.is_finite());
    Some([number("x")?, number("y")?])
}

fn bends(arc: &Xml) -> Vec<Point> {
    // PIPE's path has its two ends in it.
    let path: Vec<Point> = arc.all("arcpath").filter_map(point).collect();
    match path.as_slice() {
        [_, bends @ .., _] => bends.to_vec(),
        _ => arc.all("graphics").flat_map(|graphics| graphics.all("position")).filter_map(point).collect(),
    }
}
