//! The diagram interchange part of the files, so that a report can draw on the user's own layout.

use super::files::{Files, filled};
use crate::formats::xml::Xml;
use crate::net::{Figure, Shape};

/// A shape whose element or coordinates are missing is left out: it has no behaviour.
pub(super) fn shapes(files: &Files) -> Vec<Shape> {
    let shape = |(xml, sheet)| {
        let shown = files.follow(xml, "bpmnElement")?;
        let element = files.element(shown);
        let behind = ["dataObjectRef", "dataStoreRef"].into_iter().find_map(|name| files.follow(shown, name));
        let datum = behind.map(|datum| files.element(datum));
        let texts =
            [Some(element.name), datum.clone().map(|d| d.name), shown.child("text").map(|t| t.text().to_owned())];
        let text = texts.into_iter().flatten().find(|text| !text.is_empty()).unwrap_or_default();
        Some(Shape { id: datum.map_or(element.id, |datum| datum.id), text, figure: figure(xml, shown)?, sheet })
    };
    drawn(files).filter_map(shape).collect()
}

/// Each shape and edge, with its sheet.
fn drawn<'a>(files: &Files<'a>) -> impl Iterator<Item = (&'a Xml, u32)> {
    let planes = files.roots.iter().flat_map(|root| root.all("BPMNDiagram")).flat_map(|sheet| sheet.all("BPMNPlane"));
    planes.zip(0..).flat_map(|(plane, sheet)| plane.children.iter().map(move |xml| (xml, sheet)))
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

fn bounds(shape: &Xml) -> Option<[f64; 4]> {
    let xml = shape.child("Bounds")?;
    Some([number(xml, "x")?, number(xml, "y")?, number(xml, "width")?, number(xml, "height")?])
}

fn number(xml: &Xml, attribute: &str) -> Option<f64> {
    filled(xml, attribute)?.parse().ok().filter(|number: &f64| number.is_finite())
}

fn figure(xml: &Xml, shown: &Xml) -> Option<Figure> {
    if &*xml.name == "BPMNEdge" {
        let points = xml.all("waypoint").map(|point| Some([number(point, "x")?, number(point, "y")?]));
        let points = points.collect::<Option<Vec<_>>>().filter(|points| points.len() > 1)?;
        return Some(Figure::Arrow { points, dashed: &*shown.name != "sequenceFlow" });
    }
    let bounds = bounds(xml)?;
    Some(match &*shown.name {
        "participant" | "lane" | "group" | "textAnnotation" => Figure::Frame(bounds),
        name if name.ends_with("Event") => Figure::Circle(bounds),
        name if name.ends_with("Gateway") => Figure::Diamond(bounds),
        name if name.starts_with("data") || name == "message" => Figure::Data(bounds),
        name if !name.ends_with("ask") && filled(xml, "isExpanded") == Some("true") => Figure::Frame(bounds),
        _ => Figure::Box(bounds),
    })
}
