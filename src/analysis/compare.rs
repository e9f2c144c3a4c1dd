//! Within the process of one run: the engine's answer, and the CPU time of each phase.

use super::Arguments;
use crate::analysis::certify::{self, Engine, Request};
use crate::budget::{Budget, Stop};
use crate::criteria::Grade;
use crate::error::Result;
use crate::net::{Classification, Net};
use crate::policy::Labelled;
use crate::symbolic::{Encoding, Space, Tuning};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Reading, and then the three steps that the thesis's Figure 5.6 measures.
pub(super) const PHASES: [&str; 4] = ["reading", "structure", "states", "analysis"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Measurement {
    pub(super) transitions: Option<usize>,
    /// Of each labelling, if all were found.
    pub(super) states: Option<String>,
    pub(super) nodes: usize,
    /// `None` if only states were counted.
    pub(super) violations: Option<BTreeMap<String, Option<Grade>>>,
    pub(super) stop: Option<String>,
    pub(super) unbounded: bool,
    /// CPU seconds, as [`PHASES`] names them.
    pub(super) phases: [f64; 4],
    pub(super) peak_bytes: Option<u64>,
}

/// Books the process's CPU time on the phase that is running.
#[derive(Default)]
struct Stopwatch {
    phase: usize,
    spent: [f64; 4],
}

impl Stopwatch {
    fn switch_to(&mut self, phase: usize) {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
        self.spent[self.phase] += now.tv_sec as f64 + now.tv_nsec as f64 / 1e9 - self.spent.iter().sum::<f64>();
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

pub(super) fn measure(arguments: &Arguments, engine: Engine) -> Result<Measurement> {
    let stopwatch = Arc::new(Mutex::new(Stopwatch::default()));
    let listener = Arc::clone(&stopwatch);
    let budget = Budget::new(arguments.common.timeout, Some(arguments.common.memory)).watched(move |phase| {
        if let Ok(mut stopwatch) = listener.lock() {
            stopwatch.hear(phase);
        }
    });
    let labelled = crate::policy::load(&arguments.models, arguments.policy.as_deref())?;
    budget.phase("looking at the net");
    let mut measurement = Measurement { transitions: Some(labelled.net.transitions.len()), ..Measurement::default() };
    let stop = if arguments.states {
        count(&labelled.net, engine, arguments.classification, &budget, &mut measurement).err()
    } else {
        check(&labelled, engine, arguments, &budget, &mut measurement)?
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

fn count(
    net: &Net,
    engine: Engine,
    classification: Classification,
    budget: &Budget,
    measurement: &mut Measurement,
) -> Result<(), Stop> {
    measurement.states = Some(match engine {
        Engine::Explicit => crate::explicit::count(net, classification, budget)?.states.to_string(),
        Engine::Symbolic => {
            let space = Space::explore(Encoding::new(net, classification), Tuning::default(), budget)?.bounded()?;
            measurement.nodes = space.kernel.node_count();
            space.kernel.count(space.reachable).to_string()
        }
    });
    Ok(())
}

fn check(
    labelled: &Labelled,
    engine: Engine,
    arguments: &Arguments,
    budget: &Budget,
    measurement: &mut Measurement,
) -> Result<Option<Stop>> {
    let mut request = Request::new(&arguments.criteria, arguments.classification, engine);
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
