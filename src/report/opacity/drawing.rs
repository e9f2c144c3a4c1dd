//! A monitor as a picture: for Graphviz, or laid out as SVG.

use crate::analysis::opacity::monitor::Monitor;
use crate::analysis::opacity::observer::Knowledge;
use crate::report::{dot_string, harmless};
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation::LeftToRight;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use std::collections::BTreeMap;

/// Beyond this many arrows the layout takes seconds, and nobody could read it.
const ARROWS: usize = 300;

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Dot,
    Svg,
}

/// The events that lead from one state to another.
type Arrows<'a> = BTreeMap<(usize, usize), Vec<&'a str>>;

pub(crate) fn of(monitor: &Monitor, form: Form) -> Result<String, String> {
    let mut arrows = Arrows::new();
    for from in 0..monitor.verdicts().len() {
        monitor.edges(from as u32).for_each(|(event, to)| arrows.entry((from, to as usize)).or_default().push(event));
    }
    match form {
        Form::Dot => Ok(dot(monitor, &arrows)),
        Form::Svg if arrows.len().max(monitor.verdicts().len()) <= ARROWS => Ok(svg(monitor, &arrows)),
        Form::Svg => Err(format!("the monitor has more than {ARROWS} arrows; draw it as .dot, for Graphviz")),
    }
}

fn colour(verdict: Knowledge) -> u32 {
    match verdict {
        Knowledge::Yes => 0xf4a6a0,
        Knowledge::Inev | Knowledge::InevYes => 0xfbd38d,
        Knowledge::Never => 0xb7e4c7,
        Knowledge::No => 0xffffff,
        Knowledge::Unsure => 0xe2e8f0,
    }
}

fn dot(monitor: &Monitor, arrows: &Arrows) -> String {
    let title = dot_string(&[&monitor.heading.watches]);
    let head = format!("digraph monitor {{\n  rankdir=LR; label={title};\n  start [shape=point];\n  start -> 0;\n");
    let state = |(state, &verdict): (usize, &Knowledge)| {
        format!("  {state} [label=\"{}\", style=filled, fillcolor=\"#{:06x}\"];\n", verdict.word(), colour(verdict))
    };
    let states: String = monitor.verdicts().iter().enumerate().map(state).collect();
    let arrow = |((from, to), events): (&(usize, usize), &Vec<&str>)| {
        format!("  {from} -> {to} [label={}];\n", dot_string(events))
    };
    format!("{head}{states}{}}}\n", arrows.iter().map(arrow).collect::<String>())
}

fn svg(monitor: &Monitor, arrows: &Arrows) -> String {
    let mut graph = VisualGraph::new(LeftToRight);
    let mut node = |text: &str, fill: u32, size| {
        let style = StyleAttr { fill_color: Some(Color::new(fill << 8 | 0xff)), ..StyleAttr::simple() };
        graph.add_node(Element::create(ShapeKind::new_circle(text), style, LeftToRight, size))
    };
    let start = node("", 0, Point::new(8., 8.));
    let states: Vec<_> = monitor.verdicts().iter().map(|&v| node(v.word(), colour(v), Point::new(84., 48.))).collect();
    graph.add_edge(Arrow::simple(""), start, states[0]);
    for (&(from, to), events) in arrows {
        let label = events.iter().map(|event| harmless(event)).collect::<Vec<_>>().join("\n");
        graph.add_edge(Arrow::simple(&label), states[from], states[to]);
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);
    writer.finalize()
}
