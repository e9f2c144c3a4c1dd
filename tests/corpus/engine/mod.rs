//! The BPMN translation against a real engine, SpiffWorkflow, on seeded random processes.
//!
//! Each run of the engine must be a run of the net. And each schedule is run with several secrets: if the
//! observer then sees a difference, `check` must not pass.

mod processes;
mod replay;

use crate::support::{Scratch, ifcert};
use processes::{Process, TRACED};
use serde_json::{Map, Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

const SCHEDULES: u64 = 2;
const SECRETS: usize = 3;
const POLICY: &str = "subjects.Clerk = 'Low'\nperformers.'look*' = 'Clerk'\ndata.secret = 'High'\n";

struct Engine(Child);

impl Engine {
    fn start() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus/engine/run.py");
        let child = Command::new("python3").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Self(child.expect("python3 starts"))
    }

    /// For each schedule, one run with each secret.
    fn runs(&mut self, seed: u64, process: &Process, file: &str) -> Vec<Value> {
        let (mut random, mut runs) = (fastrand::Rng::with_seed(seed), Vec::new());
        for schedule in 0..SCHEDULES {
            let mut data: Map<String, Value> = process.variables.iter().map(|name| (name.clone(), json!(0))).collect();
            data.extend((0..4).map(|number| (format!("in{number}"), json!(random.u8(..3)))));
            data.insert("box".to_owned(), json!([]));
            for secret in 0..SECRETS {
                data.insert("secret".to_owned(), json!(secret));
                runs.push(json!({"data": data, "seed": seed * SCHEDULES + schedule}));
            }
        }
        writeln!(self.0.stdin.as_ref().unwrap(), "{}", json!({"file": file, "runs": runs})).unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        let failed = |_| panic!("seed {seed}: no answer; is SpiffWorkflow installed, as by .ci/run?\n{}", process.xml);
        serde_json::from_str(&answer).unwrap_or_else(failed)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.0.wait().ok();
    }
}

fn steps(run: &Value) -> impl Iterator<Item = (&str, &Value)> {
    run["steps"].as_array().unwrap().iter().map(|step| (step[0].as_str().unwrap(), &step[1]))
}

/// Whether the observer can tell two of the runs of one schedule apart, among those that `count`.
fn differs(runs: &[Value], count: impl Fn(&Value) -> bool) -> bool {
    runs.chunks(SECRETS).any(|runs| {
        let ended = runs.iter().filter(|run| run["ended"] == true && count(run));
        let views: Vec<Vec<_>> =
            ended.map(|run| steps(run).filter(|step| step.0.starts_with("look")).collect()).collect();
        views.windows(2).any(|pair| pair[0] != pair[1])
    })
}

fn verdict(scratch: &Scratch, file: &str, policy: &str) -> i32 {
    let policy = scratch.file("policy.toml", policy);
    let output = ifcert(&["check", file, "--policy", &policy, "--no-grades", "--timeout", "60"]);
    assert_ne!(output.code, 2, "{}", output.stderr);
    output.code
}

#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    cut_off_runs: usize,
    /// The runs for which the search in the net was too large.
    undecided_runs: usize,
    seen_to_leak: usize,
    /// Seen to leak in runs in which the task that is then made a downgrader never completes.
    seen_to_leak_past_a_downgrader: usize,
    passed: usize,
}

#[test]
fn the_net_has_every_run_of_the_engine_and_no_leak_that_shows_there_passes() {
    let seeds: u64 = std::env::var("IFCERT_SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    let (scratch, mut engine, mut tally, mut faults) = (Scratch::new(), Engine::start(), Tally::default(), Vec::new());
    for seed in 0..seeds {
        let process = processes::generate(seed);
        let file = scratch.file("process.bpmn", &process.xml);
        let runs = engine.runs(seed, &process, &file);
        let converted = ifcert(&["convert", &file]);
        assert_eq!(converted.code, 0, "seed {seed}: {}", converted.stderr);
        let net = replay::Net::parse(&converted.stdout);
        let is_traced = |id: &str| TRACED.contains(&id.trim_end_matches(|c: char| c.is_ascii_digit()));
        let mut fault = None;
        for run in &runs {
            let trace: Vec<&str> = steps(run).map(|step| step.0).collect();
            tally.runs += 1;
            tally.cut_off_runs += usize::from(run["ended"] == false);
            match net.follows(&trace, is_traced) {
                None => tally.undecided_runs += 1,
                Some(done) if done < trace.len() => fault = Some(format!("the net cannot do {:?}", &trace[..=done])),
                Some(_) => {}
            }
        }
        let (leaks, passes) = (differs(&runs, |_| true), verdict(&scratch, &file, POLICY) == 0);
        tally.seen_to_leak += usize::from(leaks);
        tally.passed += usize::from(passes);
        if leaks && passes {
            fault = Some("it leaks, and passes".to_owned());
        }
        if let Some(task) = process.unsure_task.filter(|task| differs(&runs, |run| steps(run).all(|s| s.0 != task))) {
            tally.seen_to_leak_past_a_downgrader += 1;
            if verdict(&scratch, &file, &format!("{POLICY}activities.{task} = 'Downgrade'")) == 0 {
                fault = Some(format!("it leaks without {task}, and passes if that is a downgrader"));
            }
        }
        if let Some(fault) = fault {
            let kept = format!("{}/engine-{seed}.bpmn", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&kept, &process.xml).unwrap();
            faults.push(format!("{kept}: {fault}"));
        }
    }
    println!("{seeds} processes: {tally:?}");
    assert!(faults.is_empty(), "{faults:#?}");
    // Otherwise the comparison would be empty.
    assert!(
        tally.seen_to_leak > 0 && tally.passed > 0 && (tally.undecided_runs + tally.cut_off_runs) * 50 <= tally.runs,
        "{tally:?}"
    );
}
