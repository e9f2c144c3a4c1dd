//! The engines on one model: each one's answer, the CPU time of its phases, and where they disagree.
//! Time and memory are the whole process's, so each run needs a process of its own.

use crate::analysis::certify::{self, Engine, Request};
use crate::budget::{Budget, Stop};
use crate::criteria::{Criterion, Grade};
use crate::error::Result;
use crate::names::word;
use crate::net::Classification;
use crate::policy::Labelled;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub(crate) const ENGINES: [Engine; 3] = [Engine::Symbolic, Engine::Explicit, Engine::Bdd];

/// Reading, and then the three steps that the thesis's Figure 5.6 measures.
pub(crate) const PHASES: [&str; 4] = ["reading", "structure", "states", "analysis"];

pub(crate) struct Question {
    /// Only count the states, which needs no labels.
    pub(crate) states: bool,
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) classification: Classification,
}

/// One model and what the engines made of it.
pub(crate) struct Case {
    pub(crate) model: String,
    /// The family's size; cases of one size are averaged in the plot.
    pub(crate) size: Option<usize>,
    pub(crate) runs: Vec<Run>,
}

pub(crate) struct Run {
    pub(crate) engine: Engine,
    pub(crate) measurement: Measurement,
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_mib: f64,
    /// It ended neither with a result nor at a limit.
    pub(crate) crashed: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub(crate) transitions: Option<usize>,
    /// Of each labelling, if all were found.
    pub(crate) states: Option<String>,
    pub(crate) nodes: usize,
    /// `None` if only states were counted.
    pub(crate) violations: Option<BTreeMap<String, Option<Grade>>>,
    pub(crate) stop: Option<String>,
    pub(crate) unbounded: bool,
    /// CPU seconds, as [`PHASES`] names them.
    pub(crate) phases: [f64; 4],
    pub(crate) peak_bytes: Option<u64>,
}

#[cfg(unix)]
fn cpu_seconds() -> f64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

/// A run has one thread, so the time since the first call is near its CPU time.
#[cfg(not(unix))]
fn cpu_seconds() -> f64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_secs_f64()
}

/// Books the process's CPU time on the phase that is running.
#[derive(Default)]
struct Stopwatch {
    phase: usize,
    spent: [f64; 4],
}

impl Stopwatch {
    fn switch_to(&mut self, phase: usize) {
        self.spent[self.phase] += cpu_seconds() - self.spent.iter().sum::<f64>();
        self.phase = phase;
    }

    /// Whatever an engine does before it looks for states is structure, and afterwards analysis.
    fn hear(&mut self, announced: &str) {
        match self.phase {
            _ if announced.ends_with("states") => self.switch_to(2),
            0 | 1 => self.switch_to(1),
            _ => self.switch_to(3),
        }
    }
}

/// `load` reads the model, which is the first phase.
pub(crate) fn measure(
    load: impl FnOnce() -> Result<Labelled>,
    question: &Question,
    engine: Engine,
    budget: Budget,
) -> Result<Measurement> {
    let stopwatch = Arc::new(Mutex::new(Stopwatch::default()));
    let listener = Arc::clone(&stopwatch);
    let budget = budget.watched(move |phase| {
        if let Ok(mut stopwatch) = listener.lock() {
            stopwatch.hear(phase);
        }
    });
    let labelled = load()?;
    budget.phase("looking at the net");
    let mut measurement = Measurement { transitions: Some(labelled.net.transitions.len()), ..Measurement::default() };
    let stop = if question.states {
        let size = super::states::size(&labelled.net, engine, question.classification, &budget);
        size.map(|size| (measurement.states, measurement.nodes) = (Some(size.states), size.nodes)).err()
    } else {
        check(&labelled, engine, question, &budget, &mut measurement)?
    };
    measurement.unbounded = matches!(stop, Some(Stop::Unbounded(_)));
    measurement.stop = stop.as_ref().map(Stop::to_string);
    if let Ok(mut stopwatch) = stopwatch.lock() {
        stopwatch.switch_to(0);
        measurement.phases = stopwatch.spent;
    }
    measurement.peak_bytes = peak_bytes();
    Ok(measurement)
}

/// On Linux, the peak that a parent is told of a child is at least the parent's own. This one is not.
fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB").trim();
    kibibytes.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

fn check(
    labelled: &Labelled,
    engine: Engine,
    question: &Question,
    budget: &Budget,
    measurement: &mut Measurement,
) -> Result<Option<Stop>> {
    let mut request = Request::new(&question.criteria, question.classification, engine);
    // With several threads, the phases would overlap.
    request.options.jobs = 1;
    let certified = certify::certify(labelled, &request, budget)?;
    let states: Option<Vec<_>> = certified.parts.iter().map(|part| Some(part.states.as_ref()?.to_string())).collect();
    measurement.states = states.map(|counts| counts.join(" "));
    measurement.nodes = certified.parts.iter().map(|part| part.nodes).max().unwrap_or(0);
    let named = certified.violations().map(|shown| {
        let (rule, source, target, via) = shown.part.breach(&shown.violation.leak).key();
        let via = via.map(|via| format!(" via '{via}'")).unwrap_or_default();
        (format!("{rule} from '{source}' to '{target}'{via} ({})", shown.part.name), shown.violation.grade)
    });
    measurement.violations = Some(named.collect());
    Ok(certified.stop().cloned())
}

/// What `ours` says that `theirs` contradicts. A run that was cut short denies nothing.
fn contradictions(ours: &Measurement, theirs: &Measurement) -> Vec<String> {
    let mut found = Vec::new();
    match (&ours.states, &theirs.states) {
        (Some(a), Some(b)) if a < b => found.push(format!("counts {a} states, the other {b}")),
        (None, Some(count)) if ours.unbounded => found.push(format!("finds no bound, the other counts {count} states")),
        _ => {}
    }
    for (violation, grade) in ours.violations.iter().flatten() {
        match (grade, theirs.violations.as_ref().and_then(|list| list.get(violation))) {
            (_, None) if theirs.stop.is_none() => found.push(format!("alone finds {violation}")),
            (Some(a), Some(Some(b))) if a < b => found.push(format!("grades {violation} as {a:?}, the other as {b:?}")),
            _ => {}
        }
    }
    found
}

/// Each disagreement or crash, in a sentence.
pub(crate) fn failures(case: &Case) -> Vec<String> {
    let mut failures = Vec::new();
    for run in &case.runs {
        let others = case.runs.iter().filter(|other| other.engine != run.engine);
        let disputed = others.flat_map(|other| contradictions(&run.measurement, &other.measurement));
        let crash = run.measurement.stop.iter().filter(|_| run.crashed).map(|how| format!("crashes: {how}"));
        failures.extend(
            disputed.chain(crash).map(|what| format!("On {}, the {} engine {what}.", case.model, word(run.engine))),
        );
    }
    failures
}
