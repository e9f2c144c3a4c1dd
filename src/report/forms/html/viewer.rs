//! What the viewer's script needs: the sheets to draw on, and each finding's way and runs.
//!
//! A step is described once and a run is a list of numbers, so a thousand long runs stay small. Elements go by their
//! numbers in the [`Atlas`].

use crate::criteria::Node;
use crate::net::drawing::end_of;
use crate::net::{ActivityId, Bag, ModeId, Net, Phase, PlaceKind};
use crate::report::picture::Atlas;
use crate::report::{Finding, Report, Run, harmless, words};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Result, Write};
use std::iter::successors;

/// A part of a net that is too large to lay out shows at most so many activities.
const PART: usize = 12;
/// More data than this is compressed.
const PLAIN_BYTES: usize = 2 << 20;

#[derive(Default, Serialize)]
pub(super) struct Viewer<'a> {
    #[serde(skip)]
    atlas: Atlas<'a>,
    sheets: Vec<Value>,
    /// By number, the sheet that shows an element in full.
    homes: Vec<Option<usize>>,
    map: bool,
    parts: bool,
    steps: Vec<Value>,
    markings: Vec<Value>,
    findings: Vec<FindingData>,
    /// Findings may lie in different nets, one for each requirement; a net's address tells them apart.
    #[serde(skip)]
    step_numbers: FxHashMap<(*const Net, ModeId), usize>,
    #[serde(skip)]
    marking_numbers: FxHashMap<*const Net, usize>,
}

#[derive(Serialize)]
struct FindingData {
    about: Vec<usize>,
    tags: Vec<(usize, &'static str)>,
    way: Vec<Value>,
    runs: Vec<RunData>,
    /// The sheet that it opens on.
    sheet: Option<usize>,
}

#[derive(Serialize)]
struct RunData {
    title: String,
    marking: usize,
    steps: Vec<usize>,
    keys: Vec<usize>,
    /// The positions of the steps that are a translation's bookkeeping.
    quiet: Vec<usize>,
    r#loop: Option<usize>,
}

impl<'a> Viewer<'a> {
    pub(super) fn of(report: &'a Report) -> Self {
        let first_run = report.findings.iter().flat_map(|finding| &finding.runs).next();
        let net = report.net.or(first_run.map(|run| run.net));
        let mut atlas = net.map(|net| Atlas::of(net, &report.briefing.marks)).unwrap_or_default();
        let findings = report.on_page();
        // The parts come first, since they give out numbers.
        let parts: Vec<_> = findings.iter().map(|finding| part(&mut atlas, finding)).collect();
        let sheet = |at: usize| json!({"name": harmless(&atlas.sheets[at].name), "svg": atlas.svg(at)});
        let sheets = (0..atlas.sheets.len()).map(sheet).collect();
        let (homes, map, in_parts) = (atlas.homes.clone(), atlas.has_map, atlas.in_parts);
        let mut viewer = Self { atlas, sheets, homes, map, parts: in_parts, ..Self::default() };
        for (finding, part) in findings.into_iter().zip(parts) {
            let data = viewer.finding(finding, part);
            viewer.findings.push(data);
        }
        viewer
    }

    pub(super) fn is_blank(&self) -> bool {
        self.sheets.is_empty()
    }

    /// The first sheet stands in the page itself, for readers without a script.
    pub(super) fn write(&self, out: &mut dyn Write) -> Result<()> {
        let first = self.sheets.first().filter(|_| !self.parts).and_then(|sheet| sheet["svg"].as_str());
        writeln!(out, "{}<noscript>{}</noscript>", include_str!("viewer.html"), first.unwrap_or_default())?;
        let data = serde_json::to_string(self)?;
        if data.len() <= PLAIN_BYTES {
            // Without a "<", nothing in the data can end its element.
            return writeln!(
                out,
                r#"<script id="data" type="application/json">{}</script>"#,
                data.replace('<', "\\u003c")
            );
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::new(3));
        packer.write_all(data.as_bytes())?;
        writeln!(
            out,
            r#"<script id="data" type="application/gzip">{}</script>"#,
            BASE64_STANDARD.encode(packer.finish()?)
        )
    }

    fn finding(&mut self, finding: &Finding, part: Option<usize>) -> FindingData {
        let about: Vec<usize> = finding.elements.iter().filter_map(|element| self.atlas.number(&element.id)).collect();
        let mut places: Vec<Vec<usize>> = Vec::new();
        let mut way = Vec::new();
        for station in &finding.way {
            let at = self.drawn_as(station.net, station.node, station.mode);
            let own = self.atlas.number(&station.element().id);
            // The script draws a datum that no sheet has, such as a variable.
            let is_undrawn = own.is_none() && matches!(station.node, Node::Colour(_));
            let name = is_undrawn.then(|| harmless(station.element().described()));
            way.push(json!({"at": at, "own": own, "name": name, "tag": station.tag, "assumed": station.assumed}));
            places.push(at);
        }
        if let Some(run) = finding.runs.first() {
            let last = run
                .steps
                .last()
                .map(|&mode| self.drawn_as(run.net, Node::Activity(run.net.activity_of(mode)), Some(mode)));
            places.extend(last.filter(|_| about.is_empty()));
        }
        places.extend(about.iter().map(|&number| vec![number]));
        let sheet = if self.parts {
            part
        } else if self.map && !way.is_empty() {
            Some(0)
        } else {
            self.fullest(&places)
        };
        let tagged = finding.elements.iter().zip(&finding.tags);
        let tags = tagged.filter_map(|(element, &tag)| Some((self.atlas.number(&element.id)?, tag))).collect();
        FindingData { about, tags, way, runs: finding.runs.iter().map(|run| self.run(run)).collect(), sheet }
    }

    /// The sheet on which most of `places` can be seen, and of those the one that shows most of them exactly.
    fn fullest(&self, places: &[Vec<usize>]) -> Option<usize> {
        let mut counts: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
        for place in places {
            let mut seen = FxHashSet::default();
            let homes = place.iter().filter_map(|&number| self.atlas.home(number)).filter(|&home| seen.insert(home));
            for (rank, home) in homes.enumerate() {
                let count = counts.entry(home).or_default();
                *count = (count.0 + 1, count.1 + usize::from(rank == 0));
            }
        }
        let best = counts.into_iter().max_by_key(|&(sheet, count)| (count, Reverse(sheet)));
        best.map(|(sheet, _)| sheet).or((!self.is_blank()).then_some(0))
    }

    /// What stands for `node` on a sheet: itself, else a subprocess or call around it, else its lane or pool.
    fn drawn_as(&self, net: &Net, node: Node, mode: Option<ModeId>) -> Vec<usize> {
        let transition = mode.map(|mode| net.transition_of(mode));
        let own = if let Node::Activity(activity) = node { Some(activity) } else { None };
        let starts = own.into_iter().chain(transition.into_iter().flat_map(|own| own.callers.iter().copied()));
        let around = starts.flat_map(|start| successors(Some(start), |&inner| net.activities[inner].parent));
        let performers = successors(transition.and_then(|own| own.subject), |&lane| net.subjects[lane].parent);
        let elements =
            around.map(|id| &net.activities[id].element).chain(performers.map(|id| &net.subjects[id].element));
        let end = transition.filter(|own| own.phase == Phase::Finish).map(|_| end_of(&node.element(net).id));
        let ids = end.iter().chain([node.element(net)].into_iter().chain(elements).map(|own| &own.id));
        let mut numbers: Vec<_> = ids.filter_map(|id| self.atlas.number(id)).collect();
        numbers.dedup();
        numbers
    }

    fn run(&mut self, run: &Run) -> RunData {
        let net = run.net;
        let marking = *self.marking_numbers.entry(net).or_insert(self.markings.len());
        if marking == self.markings.len() {
            // A run does not say in which of several initial markings it starts.
            self.markings.push(if let [only] = &net.initial[..] { self.on_places(net, only) } else { Value::Null });
        }
        let mut steps = Vec::new();
        for &mode in &run.steps {
            steps.push(*self.step_numbers.entry((net, mode)).or_insert(self.steps.len()));
            if steps.last() == Some(&self.steps.len()) {
                self.steps.push(self.step(net, mode));
            }
        }
        let telling = run.telling();
        let quiet = (0..steps.len()).filter(|position| telling.binary_search(position).is_err()).collect();
        RunData { title: run.title.clone(), marking, steps, keys: run.key_steps.clone(), quiet, r#loop: run.loop_start }
    }

    fn step(&self, net: &Net, id: ModeId) -> Value {
        let (mode, activity) = (&net.modes[id], net.activity_of(id));
        let place = |cell| &net.place_of(cell).element;
        let emptied: Vec<_> = mode.resets.iter().filter_map(|&cell| self.atlas.number(&place(cell).id)).collect();
        let at = self.drawn_as(net, Node::Activity(activity), Some(id));
        // All that a closed pool does is to take a message.
        let message = mode.reads.iter().filter(|_| net.activities[activity].kind == "pool");
        let beside: Vec<_> = message.filter_map(|&datum| self.atlas.number(&net.colours[datum].element.id)).collect();
        let own = self.atlas.number(&net.activities[activity].element.id);
        let mut step = json!({
            "at": at,
            "own": own,
            "beside": beside,
            "text": harmless(&words::step(net, id)),
            "by": words::performer(net, id).map(harmless),
            "leaves": match net.transition_of(id).phase {
                Phase::Whole | Phase::Start | Phase::Finish => "done",
                Phase::Skip => "skipped",
                Phase::Abort | Phase::Internal => "",
            },
            "takes": self.on_places(net, &mode.takes),
            "empties": emptied,
            "gives": self.on_places(net, &mode.gives),
        });
        if self.parts {
            let names = |tokens: &Bag| {
                tokens.iter().take(6).map(|&(cell, _)| harmless(place(cell).described())).collect::<Vec<_>>()
            };
            step["places"] = json!([names(&mode.takes), names(&mode.gives)]);
        }
        step
    }

    /// Pairs of a place's number and a count, for the tokens that a diagram would show.
    fn on_places(&self, net: &Net, tokens: &Bag) -> Value {
        let placed = tokens.iter().map(|&(cell, count)| (net.place_of(cell), count));
        let shown = placed.filter(|(place, _)| !matches!(place.kind, PlaceKind::Data | PlaceKind::Auxiliary));
        shown.filter_map(|(place, count)| Some(json!([self.atlas.number(&place.element.id)?, count]))).collect()
    }
}

/// In a net that is too large to draw: a sheet with the key steps of `finding`'s runs, and those just before their ends.
fn part(atlas: &mut Atlas, finding: &Finding) -> Option<usize> {
    let net = finding.runs.first().filter(|_| atlas.in_parts)?.net;
    let runs = || finding.runs.iter().filter(|run| std::ptr::eq(run.net, net));
    let ends = runs()
        .flat_map(|run| run.steps.last().into_iter().chain(run.key_steps.first().and_then(|&i| run.steps.get(i))));
    let keys = runs().flat_map(|run| run.key_steps.iter().rev().filter_map(|&i| run.steps.get(i)));
    let last = runs().flat_map(|run| run.steps.iter().rev().take(4));
    let mut seen = FxHashSet::default();
    let activities = ends.chain(keys).chain(last).map(|&mode| net.activity_of(mode));
    let mut activities: Vec<ActivityId> = activities.filter(|&a| seen.insert(a)).take(PART).collect();
    activities.sort_unstable();
    atlas.part(net, activities)
}
