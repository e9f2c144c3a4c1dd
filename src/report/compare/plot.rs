//! Time by phase and peak memory against a net's transitions, on logarithmic axes: the thesis's
//! Figure 5.6 for each engine. A point is the mean over a family's nets of one size.

use crate::analysis::certify::Engine;
use crate::analysis::compare::{Case, ENGINES, PHASES, Run};
use crate::names::word;
use plotters::coord::Shift;
use plotters::prelude::*;

type Drawn<T> = Result<T, Box<dyn std::error::Error>>;

/// Okabe and Ito's, which readers who are colour-blind can tell apart.
const COLOURS: [RGBColor; 5] =
    [RGBColor(86, 180, 233), RGBColor(0, 158, 115), RGBColor(213, 94, 0), RGBColor(204, 121, 167), RGBColor(0, 0, 0)];

/// Smaller values, in either unit, are drawn as this: a logarithmic axis has no zero.
const FLOOR: f64 = 0.01;

struct Point {
    at: (f64, f64),
    /// A run was cut short, so the true value is higher.
    cut: bool,
}

struct Series {
    name: String,
    colour: RGBColor,
    points: Vec<Point>,
}

fn points(cases: &[Case], engine: Engine, value: impl Fn(&Run) -> f64) -> Vec<Point> {
    let point = |group: &[Case]| {
        let all = group.iter().flat_map(|case| &case.runs);
        let transitions = all.clone().find_map(|run| run.measurement.transitions)?.max(1) as f64;
        let runs: Vec<_> = all.filter(|run| run.engine == engine).collect();
        let mean = runs.iter().copied().map(&value).reduce(|a, b| a + b)? / runs.len() as f64;
        Some(Point { at: (transitions, mean.max(FLOOR)), cut: runs.iter().any(|run| run.measurement.stop.is_some()) })
    };
    let mut points: Vec<_> = cases.chunk_by(|a, b| a.size.is_some() && a.size == b.size).filter_map(point).collect();
    points.sort_by(|a, b| a.at.0.total_cmp(&b.at.0));
    points
}

pub(crate) fn svg(cases: &[Case]) -> Drawn<String> {
    let ran = |engine: &Engine| cases.iter().flat_map(|case| &case.runs).any(|run| run.engine == *engine);
    let times = ENGINES.into_iter().filter(ran).map(|engine| {
        let phase = |(phase, (name, colour)): (usize, (&&str, RGBColor))| {
            let milliseconds = |run: &Run| 1e3 * run.measurement.phases.get(phase).unwrap_or(&run.cpu_seconds);
            Series { name: (*name).to_owned(), colour, points: points(cases, engine, milliseconds) }
        };
        (engine, PHASES.iter().chain(&["total"]).zip(COLOURS).enumerate().map(phase).collect::<Vec<_>>())
    });
    let times: Vec<_> = times.collect();
    let by_engine = |value: fn(&Run) -> f64| -> Vec<Series> {
        let coloured = ENGINES.into_iter().zip([COLOURS[4], COLOURS[2], COLOURS[0]]).filter(|(engine, _)| ran(engine));
        coloured
            .map(|(engine, colour)| Series { name: word(engine), colour, points: points(cases, engine, value) })
            .collect()
    };
    let (totals, memory) = (by_engine(|run| 1e3 * run.cpu_seconds), by_engine(|run| run.peak_mib));
    let joined = cases.iter().all(|case| case.size.is_some());
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (1320, 890)).into_drawing_area();
        page.fill(&WHITE)?;
        let (page, foot) = page.split_vertically(860);
        let key = "A cross marks a run that met its limit: the true value is higher.";
        foot.draw_text(key, &("sans-serif", 15).into_text_style(&foot), (70, 5))?;
        let (above, below) = page.split_vertically(430);
        let time_axes = Axes::around(times.iter().flat_map(|(_, series)| series), "CPU time (ms)", joined);
        let halves = above.split_evenly((1, 2));
        time_axes.draw(&halves[0], "Total time", &totals)?;
        Axes::around(memory.iter(), "MiB", joined).draw(&halves[1], "Peak memory", &memory)?;
        for ((engine, series), panel) in times.iter().zip(&below.split_evenly((1, times.len().max(1)))) {
            time_axes.draw(panel, &format!("The {} engine", word(engine)), series)?;
        }
        page.present()?;
    }
    Ok(svg)
}

struct Axes {
    lowest: (f64, f64),
    highest: (f64, f64),
    unit: &'static str,
    /// Only the points of one family form a curve.
    joined: bool,
}

impl Axes {
    fn around<'a>(series: impl Iterator<Item = &'a Series> + Clone, unit: &'static str, joined: bool) -> Self {
        let all = series.flat_map(|series| &series.points).map(|point| point.at);
        let corner = |pick: fn(f64, f64) -> f64| {
            all.clone().reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1))).unwrap_or((1.0, 1.0))
        };
        Self { lowest: corner(f64::min), highest: corner(f64::max), unit, joined }
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, title: &str, all: &[Series]) -> Drawn<()> {
        let across = (self.lowest.0 / 1.3..self.highest.0 * 1.3).log_scale();
        let up = (self.lowest.1 / 2.0..self.highest.1 * 4.0).log_scale();
        let mut builder = ChartBuilder::on(area);
        builder.caption(title, ("sans-serif", 20)).margin(12).x_label_area_size(42).y_label_area_size(62);
        let mut chart = builder.build_cartesian_2d(across, up)?;
        // On a logarithmic axis, the numbers from 4 to 9 stand too close to be read.
        let is_labelled = |text: &String| text.trim_start_matches(['0', '.']).starts_with(['1', '2', '3']);
        let number =
            |value: &f64| Some(format!("{}", (value * 1e3).round() / 1e3)).filter(is_labelled).unwrap_or_default();
        let mut mesh = chart.configure_mesh();
        mesh.x_desc("transitions").y_desc(self.unit).label_style(("sans-serif", 14)).light_line_style(TRANSPARENT);
        mesh.x_label_formatter(&number).y_label_formatter(&number).draw()?;
        for Series { name, colour, points } in all {
            let stroke = colour.stroke_width(2);
            if self.joined {
                chart.draw_series(LineSeries::new(points.iter().map(|point| point.at), stroke))?;
            }
            chart.draw_series(points.iter().filter(|point| point.cut).map(|point| Cross::new(point.at, 5, stroke)))?;
            let dots = points.iter().filter(|point| !point.cut).map(|point| Circle::new(point.at, 3, colour.filled()));
            chart.draw_series(dots)?.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], stroke));
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font(("sans-serif", 14)).background_style(WHITE.mix(0.8));
        Ok(legend.draw()?)
    }
}
