//! Shapes and edges in BPMN's diagram interchange.

use super::in_file;
use super::text::{Splices, Tag};
use crate::net::drawing::{Area, Figure, Point, Sheet};
use crate::report::markup;
use rustc_hash::FxHashSet;
use std::io::Result;

/// Each element declares what it needs, since a file may give these namespaces any prefix, or none.
const BOUNDS: &str = r#"xmlns:dc="http://www.omg.org/spec/DD/20100524/DC""#;
const WAYPOINTS: &str = r#"xmlns:di="http://www.omg.org/spec/DD/20100524/DI""#;

pub(super) fn shape(prefix: &str, id: &str, [x, y, width, height]: Area, flags: &str) -> String {
    let bounds = format!(r#"<dc:Bounds {BOUNDS} x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}"/>"#);
    format!(r#"<{prefix}BPMNShape id="{0}_shape" bpmnElement="{0}"{flags}>{bounds}</{prefix}BPMNShape>"#, markup(id))
}

pub(super) fn edge(prefix: &str, id: &str, points: &[Point]) -> String {
    let points: Vec<_> =
        points.iter().map(|[x, y]| format!(r#"<di:waypoint {WAYPOINTS} x="{x:.0}" y="{y:.0}"/>"#)).collect();
    format!(r#"<{prefix}BPMNEdge id="{0}_edge" bpmnElement="{0}">{1}</{prefix}BPMNEdge>"#, markup(id), points.concat())
}

/// The ids that a plane of `shown` can have. It shows one collaboration or one process, nothing of any other process,
/// and nothing inside a subprocess that `sheet` has collapsed.
pub(super) fn shown_with<'a>(root: &'a Tag, shown: &'a Tag, sheet: &Sheet) -> FxHashSet<&'a str> {
    let pools = shown.children.iter().filter_map(|pool| pool.attribute("processRef")).map(in_file);
    let processes: FxHashSet<_> = pools.collect();
    let collapsed = sheet.shapes.iter().filter(|shape| matches!(shape.figure, Figure::Activity { open: false, .. }));
    let collapsed: FxHashSet<_> = collapsed.map(|shape| in_file(&shape.id)).collect();
    let bodies = root.children.iter().filter(|tag| tag.attribute("id").is_some_and(|id| processes.contains(id)));
    let (mut open, mut ids) =
        (Vec::from_iter(bodies.chain([shown]).flat_map(|body| &body.children)), FxHashSet::default());
    while let Some(tag) = open.pop() {
        let is_closed = tag.attribute("id").is_some_and(|id| collapsed.contains(id));
        ids.extend(tag.attribute("id"));
        open.extend(tag.children.iter().filter(|inner| !is_closed || inner.local_name().ends_with("putAssociation")));
    }
    ids
}

/// `text`, which has no diagram, with `sheet` as one. A modeller would not open it otherwise.
pub(super) fn added(text: &str, sheet: &Sheet) -> Result<String> {
    let (root, mut splices) = (Tag::root(text)?, Splices::new(text));
    let first = |name| root.children.iter().find(|tag| tag.local_name() == name && !tag.children.is_empty());
    let Some(shown) = first("collaboration").or(first("process")) else { return Ok(text.to_owned()) };
    let ids = shown_with(&root, shown, sheet);
    let mut lines = Vec::new();
    for own in sheet.shapes.iter().filter(|shape| ids.contains(in_file(&shape.id))) {
        let flags = match own.figure {
            Figure::Pool { .. } | Figure::Lane { .. } => r#" isHorizontal="true""#,
            Figure::Activity { open: true, .. } => r#" isExpanded="true""#,
            Figure::Gateway(Some("exclusive")) => r#" isMarkerVisible="true""#,
            _ => "",
        };
        lines.push(shape("bpmndi:", in_file(&own.id), own.area, flags));
    }
    let is_ours = |id: &String| ids.contains(in_file(id));
    let edges = sheet.edges.iter().filter(|edge| is_ours(&edge.id) && edge.ends.iter().all(is_ours));
    lines.extend(edges.map(|own| edge("bpmndi:", in_file(&own.id), &own.points)));
    let diagram = format!(
        "<bpmndi:BPMNDiagram xmlns:bpmndi=\"http://www.omg.org/spec/BPMN/20100524/DI\" id=\"laid_out_diagram\">\
         <bpmndi:BPMNPlane id=\"laid_out_plane\" bpmnElement=\"{}\">\n{}\n</bpmndi:BPMNPlane></bpmndi:BPMNDiagram>",
        shown.attribute("id").unwrap_or_default(),
        lines.join("\n")
    );
    let last = root.children.iter().rfind(|tag| !["relationship", "BPMNDiagram"].contains(&tag.local_name()));
    last.into_iter().for_each(|last| splices.insert_after(last, std::slice::from_ref(&diagram)));
    Ok(splices.applied())
}
