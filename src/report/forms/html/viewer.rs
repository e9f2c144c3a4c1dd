//! What the viewer's script needs: the sheets to draw on, and each finding's runs.
//!
//! A step is described once and a run is a list of numbers, so a thousand long runs stay small.

use super::{layout, svg};
use crate::net::{ActivityId, Bag, ModeId, Net, PlaceKind, Shape};
use crate::report::{Finding, Report, Run, words};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{Result, Write};

/// An excerpt of a net that is too large to lay out shows at most so many activities.
const EXCERPT: usize = 12;

const CONTROLS: &str = r#"<div id="viewer" hidden>
<div id="caption"></div>
<div class="toolbar"><span id="runs"></span>
<span id="stepper"><button id="first" title="Start">|&lt;</button><button id="back" title="Step back (←)">&lt;</button><button id="forward" title="Step forward (→)">&gt;</button><button id="last" title="End">&gt;|</button> <output id="position"></output></span>
<span id="view"><select id="sheet" aria-label="Diagram"></select><button id="smaller" title="Zoom out">−</button><button id="fit">Fit</button><button id="larger" title="Zoom in">+</button></span></div>
<div class="stage"><div id="diagram"></div><ol id="steps"></ol></div>
<p id="legend"><span class="about">concerned</span> <span class="done">has happened</span> <span class="now">this step</span> <span id="excerpt">The net is too large to draw whole: this is the part around the finding.</span></p>
</div>"#;

#[derive(Default)]
pub(super) struct Viewer {
    sheets: Vec<String>,
    /// Whether each finding has a sheet of its own, instead of all sharing the model's.
    excerpts: bool,
    excerpt_numbers: FxHashMap<Vec<ActivityId>, Option<usize>>,
    steps: Vec<Value>,
    markings: Vec<Value>,
    /// Findings may lie in different nets, one for each requirement; a net's address tells them apart.
    step_numbers: FxHashMap<(*const Net, ModeId), usize>,
    marking_numbers: FxHashMap<*const Net, usize>,
    findings: Vec<Value>,
}

impl Viewer {
    pub(super) fn of(report: &Report) -> Self {
        let mut viewer = Self::default();
        let first_run = report.findings.iter().flat_map(|finding| &finding.runs).next();
        if let Some(net) = report.net.or(first_run.map(|run| run.net)) {
            let mut sheets: BTreeMap<u32, Vec<Shape>> = BTreeMap::new();
            for shape in &net.drawing {
                sheets.entry(shape.sheet).or_default().push(shape.clone());
            }
            if sheets.is_empty() {
                sheets.extend(layout::of(net, net.activities.ids()).map(|shapes| (0, shapes)));
            }
            viewer.excerpts = sheets.is_empty();
            viewer.sheets = sheets.values().map(|shapes| svg::sheet(shapes)).collect();
        }
        for finding in report.shown() {
            let runs: Value = finding.runs.iter().map(|run| viewer.run(run)).collect();
            let about: Vec<&str> = finding.elements.iter().map(|element| element.id.as_str()).collect();
            let excerpt = viewer.excerpt(finding);
            viewer.findings.push(json!({"about": about, "runs": runs, "excerpt": excerpt}));
        }
        viewer
    }

    pub(super) fn is_blank(&self) -> bool {
        self.sheets.is_empty()
    }

    pub(super) fn write(self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "{CONTROLS}")?;
        for sheet in &self.sheets {
            writeln!(out, "<template>{sheet}</template>")?;
        }
        let (steps, markings, findings) = (self.steps, self.markings, self.findings);
        let data = json!({"excerpts": self.excerpts, "steps": steps, "markings": markings, "findings": findings});
        // Without a "<", nothing in the data can end its element.
        writeln!(
            out,
            r#"<script id="data" type="application/json">{}</script>"#,
            data.to_string().replace('<', "\\u003c")
        )
    }

    fn run(&mut self, run: &Run) -> Value {
        let net = run.net;
        let marking = *self.marking_numbers.entry(net).or_insert_with(|| {
            // A run does not say in which of several initial markings it starts.
            self.markings.push(if let [only] = &net.initial[..] { on_places(net, only) } else { Value::Null });
            self.markings.len() - 1
        });
        let number = |&mode: &ModeId| {
            *self.step_numbers.entry((net, mode)).or_insert_with(|| {
                self.steps.push(step(net, mode));
                self.steps.len() - 1
            })
        };
        let steps: Value = run.steps.iter().map(number).collect();
        json!({"title": run.title, "marking": marking, "steps": steps, "keys": run.key_steps, "loop": run.loop_start})
    }

    /// The number of a sheet with the key steps of `finding`'s runs, and the steps just before their ends.
    fn excerpt(&mut self, finding: &Finding) -> Option<usize> {
        let net = finding.runs.first().filter(|_| self.excerpts)?.net;
        let runs = || finding.runs.iter().filter(|run| std::ptr::eq(run.net, net));
        let ends = runs()
            .flat_map(|run| run.steps.last().into_iter().chain(run.key_steps.first().and_then(|&i| run.steps.get(i))));
        let keys = runs().flat_map(|run| run.key_steps.iter().rev().filter_map(|&i| run.steps.get(i)));
        let last = runs().flat_map(|run| run.steps.iter().rev().take(4));
        let mut seen = FxHashSet::default();
        let activities = ends.chain(keys).chain(last).map(|&mode| net.activity_of(mode));
        let mut activities: Vec<ActivityId> = activities.filter(|&a| seen.insert(a)).take(EXCERPT).collect();
        activities.sort_unstable();
        *self.excerpt_numbers.entry(activities).or_insert_with_key(|activities| {
            self.sheets.push(svg::sheet(&layout::of(net, activities.iter().copied())?));
            Some(self.sheets.len() - 1)
        })
    }
}

fn step(net: &Net, id: ModeId) -> Value {
    let mode = &net.modes[id];
    let emptied: Vec<&str> = mode.resets.iter().map(|&cell| net.place_of(cell).element.id.as_str()).collect();
    json!({
        "id": words::element_of(net, id).id,
        "text": crate::report::harmless(&words::step(net, id)),
        "by": words::performer(net, id).map(crate::report::harmless),
        "takes": on_places(net, &mode.takes),
        "empties": emptied,
        "gives": on_places(net, &mode.gives),
    })
}

/// Pairs of a place's id and a count, for the tokens that a diagram would show.
fn on_places(net: &Net, tokens: &Bag) -> Value {
    let placed = tokens.iter().map(|&(cell, count)| (net.place_of(cell), count));
    let shown = placed.filter(|(place, _)| !matches!(place.kind, PlaceKind::Data | PlaceKind::Auxiliary));
    shown.map(|(place, count)| json!([place.element.id, count])).collect()
}
