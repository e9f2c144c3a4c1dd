//! The files' diagrams, so that a report can draw on the user's own layout. What they leave without coordinates is
//! listed too, for the report to lay out.

mod notation;
mod unplaced;

use super::files::{Files, Key, filled, key};
use crate::formats::xml::Xml;
use crate::net::drawing::{Area, Drawing, Edge, Shape, Sheet};
use rustc_hash::FxHashSet;

/// A shape whose element or coordinates are missing is left out: it has no behaviour.
pub(super) fn read(files: &Files) -> Drawing {
    let notation = notation::Notation::of(files);
    let mut placed: FxHashSet<Key> = FxHashSet::default();
    let mut sheets = Vec::new();
    for (diagram, plane) in planes(files) {
        let opened = files.follow(plane, "bpmnElement");
        let mut sheet = Sheet { name: title(diagram, opened), file: Some(plane.origin().file), ..Sheet::default() };
        sheet.opens = opened.map(|opened| files.element(opened).id);
        for (xml, shown) in plane.children.iter().filter_map(|xml| Some((xml, files.follow(xml, "bpmnElement")?))) {
            let label = xml.child("BPMNLabel").and_then(bounds);
            if let Some(area) = bounds(xml) {
                placed.insert(key(shown));
                sheet.shapes.push(Shape { area, label, fill: fill(xml), ..notation.shape(shown, Some(xml)) });
                continue;
            }
            let points = xml.all("waypoint").map(|point| Some([number(point, "x")?, number(point, "y")?]));
            let points = points.collect::<Option<Vec<_>>>().filter(|points| points.len() > 1);
            let envelope = filled(xml, "messageVisibleKind").and(filled(shown, "messageRef")).map(|_| "message");
            sheet.edges.extend(points.map(|points| Edge { points, label, envelope, ..notation.edge(shown) }));
        }
        sheets.extend((!sheet.shapes.is_empty()).then_some(sheet));
    }
    sheets.extend(unplaced::sheets(files, &notation, &placed));
    // Whoever has the files' bytes adds them.
    Drawing { sheets, files: files.roots.iter().map(|root| (root.origin().file, Vec::new())).collect() }
}

fn planes<'a>(files: &Files<'a>) -> impl Iterator<Item = (&'a Xml, &'a Xml)> {
    let diagrams = files.roots.iter().flat_map(|root| root.all("BPMNDiagram"));
    diagrams.flat_map(|diagram| diagram.all("BPMNPlane").map(move |plane| (diagram, plane)))
}

/// The diagram's own name, else that of what it shows, else its file's.
fn title(diagram: &Xml, opened: Option<&Xml>) -> String {
    let name = filled(diagram, "name").or_else(|| filled(opened?, "name"));
    let file = || std::path::Path::new(&*diagram.origin().file).file_name().unwrap_or_default().display().to_string();
    name.map_or_else(file, crate::names::collapse)
}

/// By "BPMN in Color", or by bpmn.io's older attribute.
fn fill(shape: &Xml) -> Option<u32> {
    let digits = shape.attribute("background-color").or(shape.attribute("fill"))?.strip_prefix('#')?;
    u32::from_str_radix(digits, 16).ok().filter(|&colour| digits.len() == 6 && colour != 0xffffff)
}

/// Each shape and edge, with its sheet.
fn drawn<'a>(files: &Files<'a>) -> impl Iterator<Item = (&'a Xml, u32)> {
    planes(files).zip(0..).flat_map(|((_, plane), sheet)| plane.children.iter().map(move |xml| (xml, sheet)))
}

/// The elements whose centre is drawn inside `lane`.
pub(super) fn inside<'a>(files: &Files<'a>, lane: &Xml) -> Vec<&'a Xml> {
    let boxes = drawn(files).filter_map(|(xml, sheet)| Some((files.follow(xml, "bpmnElement")?, bounds(xml)?, sheet)));
    let boxes: Vec<_> = boxes.collect();
    let Some(&(_, [left, top, width, height], sheet)) = boxes.iter().find(|(shown, ..)| std::ptr::eq(*shown, lane))
    else {
        return Vec::new();
    };
    let covers = |[x, y, w, h]: [f64; 4]| {
        (left..left + width).contains(&(x + w / 2.0)) && (top..top + height).contains(&(y + h / 2.0))
    };
    boxes.iter().filter(|&&(_, bounds, on)| on == sheet && covers(bounds)).map(|&(shown, ..)| shown).collect()
}

fn bounds(shape: &Xml) -> Option<Area> {
    let xml = shape.child("Bounds")?;
    Some([number(xml, "x")?, number(xml, "y")?, number(xml, "width")?, number(xml, "height")?])
}

fn number(xml: &Xml, attribute: &str) -> Option<f64> {
    filled(xml, attribute)?.parse().ok().filter(|number: &f64| number.abs() < 1e9)
}
