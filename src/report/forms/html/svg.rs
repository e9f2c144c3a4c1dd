//! One sheet of shapes as SVG. Each shape is a group that carries its element's id.

use crate::net::{Figure, Shape};
use crate::report::{markup, words};

/// The room that a character and a line of a label take.
const LETTER: f64 = 6.8;
const LINE: f64 = 14.;
/// Around the shapes, for the labels that stand outside them.
const MARGIN: f64 = 45.;

pub(super) fn sheet(shapes: &[Shape]) -> String {
    let mut shapes: Vec<&Shape> =
        shapes.iter().filter(|shape| corners(shape).iter().flatten().all(|n| n.is_finite())).collect();
    // Large things first: frames lie behind all, and a boundary event lies on its task.
    let depth = |shape: &Shape| match shape.figure {
        Figure::Frame([.., width, height]) => (0, -width * height),
        Figure::Arrow { .. } => (1, 0.),
        Figure::Box(b) | Figure::Circle(b) | Figure::Diamond(b) | Figure::Data(b) => (2, -b[2] * b[3]),
    };
    shapes.sort_by(|a, b| depth(a).partial_cmp(&depth(b)).unwrap_or(std::cmp::Ordering::Equal));
    let points: Vec<[f64; 2]> = shapes.iter().flat_map(|shape| corners(shape)).collect();
    let extent = |axis: usize| {
        let along = points.iter().map(|point| point[axis]);
        let least = along.clone().reduce(f64::min).unwrap_or_default();
        (least - MARGIN, along.reduce(f64::max).unwrap_or_default() - least + 2. * MARGIN)
    };
    let ((x, width), (y, height)) = (extent(0), extent(1));
    let groups: String = shapes.into_iter().map(group).collect();
    format!(
        r#"<svg viewBox="{x:.0} {y:.0} {width:.0} {height:.0}" role="img"><marker id="head" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 1L10 5L0 9z"/></marker>{groups}</svg>"#
    )
}

fn corners(shape: &Shape) -> Vec<[f64; 2]> {
    match shape.figure {
        Figure::Arrow { ref points, .. } => points.clone(),
        Figure::Frame(b) | Figure::Box(b) | Figure::Circle(b) | Figure::Diamond(b) | Figure::Data(b) => {
            vec![[b[0], b[1]], [b[0] + b[2], b[1] + b[3]]]
        }
    }
}

fn group(shape: &Shape) -> String {
    let text = &shape.text;
    let below = |[x, y, width, height]: [f64; 4]| label(text, [x + width / 2., y + height + LINE], 16, 3, 0.);
    let (class, outline, label) = match shape.figure {
        Figure::Frame(bounds @ [x, y, _, height]) => {
            let middle = y + height / 2.;
            let name = label(text, [x + 16., middle], (height / LETTER) as usize, 2, 0.5);
            let turned = format!(r#"<g transform="rotate(-90 {:.0} {middle:.0})">{name}</g>"#, x + 16.);
            ("frame", rectangle(bounds, 0), turned)
        }
        Figure::Box(bounds @ [x, y, width, height]) if width >= 60. && height >= 2. * LINE => {
            let (letters, lines) = (((width - 8.) / LETTER) as usize, (height / LINE) as usize);
            ("node", rectangle(bounds, 8), label(text, [x + width / 2., y + height / 2.], letters, lines, 0.5))
        }
        Figure::Box(bounds) => ("node", rectangle(bounds, 2), below(bounds)),
        Figure::Circle(bounds @ [x, y, width, height]) => {
            let (rx, ry) = (width / 2., height / 2.);
            let outline = format!(r#"<ellipse cx="{:.0}" cy="{:.0}" rx="{rx:.0}" ry="{ry:.0}"/>"#, x + rx, y + ry);
            ("node", outline, below(bounds))
        }
        Figure::Diamond(bounds @ [x, y, width, height]) => {
            let (cx, cy) = (x + width / 2., y + height / 2.);
            ("node", line("polygon", &[[cx, y], [x + width, cy], [cx, y + height], [x, cy]]), below(bounds))
        }
        Figure::Data(bounds @ [x, y, width, height]) => {
            let (right, bottom, fold) = (x + width, y + height, width / 3.);
            let page = [[x, y], [right - fold, y], [right, y + fold], [right, bottom], [x, bottom]];
            ("node", line("polygon", &page), below(bounds))
        }
        Figure::Arrow { ref points, dashed } => {
            let halfway = points.windows(2).nth(points.len().saturating_sub(1) / 2);
            let at = halfway.map(|ends| [(ends[0][0] + ends[1][0]) / 2., (ends[0][1] + ends[1][1]) / 2. - 9.]);
            let name = at.map(|at| label(text, at, 20, 2, 1.)).unwrap_or_default();
            (if dashed { "arrow dashed" } else { "arrow" }, line("polyline", points), name)
        }
    };
    let title = if text.is_empty() { String::new() } else { format!("<title>{}</title>", markup(text)) };
    format!(r#"<g class="{class}" data-id="{}">{outline}{label}{title}</g>"#, markup(&shape.id))
}

fn rectangle([x, y, width, height]: [f64; 4], radius: u32) -> String {
    format!(r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" rx="{radius}"/>"#)
}

fn line(tag: &str, points: &[[f64; 2]]) -> String {
    let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.0},{y:.0}")).collect();
    format!(r#"<{tag} points="{}"/>"#, points.join(" "))
}

/// `text` in at most `most` lines. `anchor` says which lies at `y`: 0 the first, 1 the last.
fn label(text: &str, [x, y]: [f64; 2], letters: usize, most: usize, anchor: f64) -> String {
    if text.is_empty() {
        return String::new();
    }
    let mut lines = words::wrapped(text, letters);
    if lines.len() > most {
        lines.truncate(most);
        lines[most - 1].push('…');
    }
    let top = y - anchor * LINE * (lines.len() - 1) as f64;
    let row = |(i, text): (usize, &String)| {
        format!(r#"<text x="{x:.0}" y="{:.0}">{}</text>"#, top + LINE * i as f64, markup(text))
    };
    lines.iter().enumerate().map(row).collect()
}
