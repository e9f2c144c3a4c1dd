//! One sheet as SVG, in the notation of BPMN or of Petri nets. Its look is in `picture.css`, and its icons in
//! `symbols.svg`. Each shape and edge is a group whose first child is its outline.

use super::{Atlas, label};
use crate::net::drawing::{Area, Border, Edge, Figure, Icon, Point, Ring, Shape, Sheet, Stroke, centre};
use crate::report::markup;
use std::fmt::Write;

/// Around the shapes, for the texts that stand outside them.
const MARGIN: f64 = 40.;
/// The band that holds a pool's or a lane's name.
const BAND: f64 = 30.;
/// The least width of a text beside its shape.
const BESIDE: f64 = 90.;

/// Writing to a `String` cannot fail.
macro_rules! put {
    ($out:expr, $($text:tt)*) => {{ let _ = write!($out, $($text)*); }};
}

pub(super) fn sheet(sheet: &Sheet, atlas: &Atlas, class: &str) -> String {
    let areas = sheet.shapes.iter().flat_map(|shape| [Some(shape.area), shape.label]);
    let areas = areas.chain(sheet.edges.iter().map(|edge| edge.label)).flatten();
    let corners = areas.filter(|area| area[2] > 0.).flat_map(|[x, y, width, height]| [[x, y], [x + width, y + height]]);
    let points = corners.chain(sheet.edges.iter().flat_map(|edge| edge.points.iter().copied()));
    let extent = |axis: usize| {
        let along = points.clone().map(|point| point[axis]);
        let least = along.clone().reduce(f64::min).unwrap_or_default();
        (least - MARGIN, along.reduce(f64::max).unwrap_or_default() - least + 2. * MARGIN)
    };
    let ((x, width), (y, height)) = (extent(0), extent(1));
    let mut out =
        format!(r#"<svg class="picture {class}" viewBox="{x:.0} {y:.0} {width:.0} {height:.0}" role="group""#);
    put!(out, r#" aria-label="{}"><g class="frames">"#, markup(&sheet.name));
    // Large things first: a lane lies on its pool, and a boundary event on its task.
    let mut shapes: Vec<&Shape> = sheet.shapes.iter().collect();
    shapes.sort_by(|a, b| (b.area[2] * b.area[3]).total_cmp(&(a.area[2] * a.area[3])));
    let (frames, nodes): (Vec<_>, Vec<_>) =
        shapes.into_iter().partition(|shape| shape.figure.is_frame() || matches!(shape.figure, Figure::Pool { .. }));
    frames.into_iter().for_each(|frame| shape(&mut out, frame, atlas));
    out += r#"</g><g class="way"></g><g class="edges">"#;
    sheet.edges.iter().for_each(|one| edge(&mut out, one, atlas));
    out += r#"</g><g class="nodes">"#;
    nodes.into_iter().for_each(|node| shape(&mut out, node, atlas));
    out += r#"</g><g class="marks">"#;
    let mut mark = |id: &str, also: &[String], [x, y]: Point| {
        let mut ids = [id].into_iter().chain(also.iter().map(String::as_str));
        if let Some(role) = ids.find_map(|id| atlas.marks.on(id, !class.is_empty())) {
            let (number, word) = (atlas.number(id).unwrap_or_default(), role.word());
            put!(out, r#"<g transform="translate({x:.0} {y:.0})">"#);
            put!(out, r##"<use class="mark" data-on="{number}" href="#mark-{word}"/></g>"##);
        }
    };
    for Shape { id, also, area: [x, y, width, _], .. } in &sheet.shapes {
        mark(id, also, [x + if *width > 200. { 70. } else { width / 2. }, *y]);
    }
    for edge in sheet.edges.iter().filter(|edge| edge.stroke == Stroke::Message) {
        edge.points.first().into_iter().for_each(|&[x, y]| mark(&edge.id, &edge.also, [x + 30., y + 9.]));
    }
    out + r#"</g><g class="tags"></g></svg>"#
}

fn open(out: &mut String, class: &str, id: &str, also: &[String], atlas: &Atlas) {
    let numbers = [id].into_iter().chain(also.iter().map(String::as_str)).filter_map(|id| atlas.numbers.get(id));
    let numbers: Vec<String> = numbers.map(ToString::to_string).collect();
    put!(out, r#"<g class="{class}" data-id="{}" data-n="{}""#, markup(id), numbers.join(" "));
}

fn shape(out: &mut String, shape: &Shape, atlas: &Atlas) {
    let class = match shape.figure {
        Figure::Pool { closed: true, .. } => "pool closed",
        Figure::Pool { .. } => "frame pool",
        Figure::Lane { .. } => "frame lane",
        Figure::Group => "frame group",
        Figure::Activity { open: true, .. } => "frame subprocess",
        Figure::Annotation => "annotation",
        Figure::Place | Figure::Gateway(_) | Figure::Event { .. } => "node passage",
        Figure::Data { .. } | Figure::Store => "node datum",
        _ => "node",
    };
    open(out, class, &shape.id, &shape.also, atlas);
    let [x, y, width, height] = shape.area;
    put!(out, r#" data-box="{x:.0} {y:.0} {width:.0} {height:.0}""#);
    if let Some(sheet) = atlas.opened_by(shape) {
        put!(out, r#" data-opens="{sheet}" tabindex="0" role="link""#);
    }
    if let Some(colour) = shape.fill {
        // Dark text on the modeller's light colour, and the other way round, in either theme.
        let ink = if (colour >> 8 & 0xff) * 2 + (colour >> 16) > 330 { "#1d2430" } else { "#fff" };
        put!(out, r#" style="--fill:#{colour:06x};--text:{ink}""#);
    }
    out.push('>');
    figure(out, shape);
    if !shape.text.is_empty() && !shape.figure.is_frame() {
        put!(out, "<title>{}</title>", markup(&crate::names::collapse(&shape.text)));
    }
    *out += "</g>";
}

fn figure(out: &mut String, shape: &Shape) {
    let (text, area @ [x, y, width, height]) = (&shape.text, shape.area);
    let middle @ [cx, cy] = centre(area);
    let (right, bottom) = (x + width, y + height);
    let inside = |out: &mut String| label::write(out, text, middle, [width - 10., height - 4.], 0.5);
    match &shape.figure {
        Figure::Transition if width >= 60. && height >= 28. => {
            rectangle(out, area, 2, "");
            return inside(out);
        }
        Figure::Transition => rectangle(out, area, 2, ""),
        Figure::Place => circle(out, area, 0., ""),
        Figure::Pool { closed: true, several, .. } => {
            rectangle(out, area, 0, "");
            icons(out, Vec::from_iter(several.then_some("side-by-side")), [cx, bottom - 10.]);
            *out += r#"<g class="name">"#;
            inside(out);
            return *out += "</g>";
        }
        &Figure::Pool { upright, several, .. } => {
            banded(out, shape, upright, true);
            return icons(out, Vec::from_iter(several.then_some("side-by-side")), [cx, bottom - 10.]);
        }
        &Figure::Lane { upright } => return banded(out, shape, upright, false),
        Figure::Activity { border, open, icon, marks } => {
            let look = match border {
                Border::Call => "thick",
                Border::Handler => "dotted",
                _ => "",
            };
            rectangle(out, area, 10, look);
            if *border == Border::Transaction {
                rectangle(out, [x + 3., y + 3., width - 6., height - 6.], 8, "inner");
            }
            icons(out, Vec::from_iter(*icon), [x + 16., y + 15.]);
            icons(out, marks.clone(), [cx, bottom - 11.]);
            if *open {
                return label::write(out, text, [cx, y + 5.], [width - 10., 30.], 0.);
            }
            // The text keeps clear of the icon and the marks.
            let [top, foot] = [icon.is_some(), !marks.is_empty()].map(|has| if has { 13. } else { 2. });
            return label::write(out, text, [cx, cy + (top - foot) / 2.], [width - 10., height - top - foot], 0.5);
        }
        &Figure::Event { ring, interrupts, throws, icon } => {
            let look = if interrupts { "" } else { "dashed" };
            circle(out, area, 0., if ring == Ring::End { "thick" } else { look });
            if matches!(ring, Ring::Intermediate | Ring::Boundary) {
                circle(out, area, 3., &format!("inner {look}"));
            }
            scaled(out, icon, middle, width / 36., throws);
        }
        &Figure::Gateway(icon) => {
            polygon(out, &[[cx, y], [right, cy], [cx, bottom], [x, cy]]);
            scaled(out, icon, middle, width.min(height) / 50., false);
        }
        &Figure::Data { icon, several } => {
            let fold = width.min(height) / 3.;
            let (left, below) = (right - fold, y + fold);
            put!(out, r#"<path d="M{x:.0} {y:.0}H{left:.0}L{right:.0} {below:.0}V{bottom:.0}H{x:.0}z"/>"#);
            put!(out, r#"<path class="inner" d="M{left:.0} {y:.0}V{below:.0}H{right:.0}"/>"#);
            icons(out, Vec::from_iter(icon), [x + 10., y + 10.]);
            icons(out, Vec::from_iter(several.then_some("side-by-side")), [cx, bottom - 9.]);
        }
        Figure::Store => {
            let (rx, ry) = (width / 2., height / 8.);
            let (top, side, arc) = (y + ry, height - 2. * ry, format!("a{rx:.1} {ry:.1} 0 0 0"));
            put!(out, r#"<path d="M{x:.0} {top:.0}v{side:.0}{arc} {width:.0} 0v-{side:.0}{arc} -{width:.0} 0"/>"#);
            let rims = [0., 5., 10.].map(|down| format!("M{x:.0} {:.0}{arc} {width:.0} 0", top + down));
            put!(out, r#"<path class="inner" d="{}"/>"#, rims.concat());
        }
        Figure::Message => {
            rectangle(out, area, 0, "");
            put!(out, r#"<path class="inner" d="M{x:.0} {y:.0}L{cx:.0} {cy:.0}L{right:.0} {y:.0}"/>"#);
        }
        Figure::Conversation => {
            let (near, far) = (x + width / 4., right - width / 4.);
            polygon(out, &[[x, cy], [near, y], [far, y], [right, cy], [far, bottom], [near, bottom]]);
        }
        Figure::Annotation => {
            put!(out, r#"<path d="M{:.0} {y:.0}H{x:.0}V{bottom:.0}h10"/>"#, x + 10.);
            return label::write(out, text, [x + 6., cy], [width - 6., height + 14.], 0.5);
        }
        Figure::Group => {
            rectangle(out, area, 10, "");
            return beside(out, text, shape.label, [cx, y + 4.]);
        }
    }
    beside(out, text, shape.label, [cx, bottom + 4.]);
}

/// A text at the place that the file gives it, or else hanging from `top`.
fn beside(out: &mut String, text: &str, place: Option<Area>, top: Point) {
    // Some tools write bounds of all zeros where they mean none.
    match place.filter(|&[x, y, ..]| x != 0. || y != 0.) {
        Some(area) => label::write(out, text, [centre(area)[0], area[1]], [area[2].max(BESIDE - 4.) + 4., 200.], 0.),
        None => label::write(out, text, top, [BESIDE, 60.], 0.),
    }
}

/// A pool or a lane, with its name along its start.
fn banded(out: &mut String, shape: &Shape, upright: bool, ruled: bool) {
    let area @ [x, y, width, height] = shape.area;
    rectangle(out, area, 0, "");
    let band = if upright { [x, y, width, BAND] } else { [x, y, BAND, height] };
    put!(out, r#"<g class="name{}">"#, if upright { " upright" } else { "" });
    rectangle(out, band, 0, if ruled { "band" } else { "band plain" });
    let middle @ [cx, cy] = centre(band);
    put!(out, r#"<g><g transform="rotate({} {cx:.0} {cy:.0})">"#, if upright { 0 } else { -90 });
    label::write(out, &shape.text, middle, [if upright { width } else { height } - 6., BAND], 0.5);
    *out += "</g></g></g>";
}

fn edge(out: &mut String, edge: &Edge, atlas: &Atlas) {
    let class = match edge.stroke {
        Stroke::Flow => "edge flow",
        Stroke::Default => "edge flow default",
        Stroke::Conditional => "edge flow conditional",
        Stroke::Message => "edge message",
        Stroke::Directed => "edge association directed",
        Stroke::BothWays => "edge association directed back",
        Stroke::Association => "edge association",
    };
    open(out, class, &edge.id, &edge.also, atlas);
    let [from, to] = edge.ends.each_ref().map(|id| atlas.numbers.get(id).map_or(-1, |&number| number as i64));
    put!(out, r#" data-ends="{from} {to}"><polyline points="{}"/>"#, listed(&edge.points));
    if let Some(ends) = edge.points.windows(2).nth(edge.points.len().saturating_sub(2) / 2) {
        let [x, y] = [0, 1].map(|i| (ends[0][i] + ends[1][i]) / 2.);
        icons(out, Vec::from_iter(edge.envelope), [x, y]);
        match edge.label {
            None if (ends[0][1] - ends[1][1]).abs() < 2. => {
                label::write(out, &edge.text, [x, y - 3.], [BESIDE, 60.], 1.)
            }
            _ => beside(out, &edge.text, edge.label, [x + 16., y - 7.]),
        }
    }
    *out += "</g>";
}

fn class(look: &str) -> String {
    if look.is_empty() { String::new() } else { format!(r#" class="{look}""#) }
}

fn rectangle(out: &mut String, [x, y, width, height]: Area, radius: u32, look: &str) {
    put!(out, r#"<rect{} x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" rx="{radius}"/>"#, class(look));
}

fn circle(out: &mut String, area: Area, inset: f64, look: &str) {
    let ([cx, cy], radius) = (centre(area), ((area[2] + area[3]) / 4. - inset).max(0.));
    put!(out, r#"<circle{} cx="{cx:.0}" cy="{cy:.0}" r="{radius:.0}"/>"#, class(look));
}

fn polygon(out: &mut String, points: &[Point]) {
    put!(out, r#"<polygon points="{}"/>"#, listed(points));
}

fn listed(points: &[Point]) -> String {
    points.iter().map(|[x, y]| format!("{x:.0},{y:.0}")).collect::<Vec<_>>().join(" ")
}

/// Side by side, around a point.
fn icons(out: &mut String, icons: Vec<Icon>, [x, y]: Point) {
    for (number, icon) in icons.iter().enumerate() {
        let x = x + 18. * (number as f64 - (icons.len() - 1) as f64 / 2.);
        put!(out, r##"<use href="#i-{icon}" x="{x:.0}" y="{y:.0}"/>"##);
    }
}

fn scaled(out: &mut String, icon: Option<Icon>, [x, y]: Point, scale: f64, filled: bool) {
    if let Some(icon) = icon {
        let look = class(if filled { "filled" } else { "" });
        put!(out, r##"<use{look} href="#i-{icon}" transform="translate({x:.0} {y:.0}) scale({scale:.2})"/>"##);
    }
}
