//! One run as a process of its own, so that its peak memory is its own and no failure spreads.

use super::Arguments;
use crate::analysis::certify::Engine;
use crate::analysis::compare::{Measurement, Run};
use crate::budget::Stop;
use crate::error::{Error, Result};
use crate::names::word;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use wait4::{ResUse, Wait4};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(1);
/// How long after its limit a run may take to say what it has found.
const GRACE: Duration = Duration::from_secs(5);

pub(super) fn run(model: &Path, engine: Engine, arguments: &Arguments) -> Result<Run> {
    let timeout = arguments.common.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let ended = command(model, engine, timeout, arguments).and_then(|command| supervise(command, timeout));
    let Ended { usage, overdue, output, errors } =
        ended.map_err(|e| Error::usage(format!("cannot start a run: {e}")))?;
    if usage.status.code() == Some(2) {
        return Err(Error::usage(errors.trim().trim_start_matches("error: ")));
    }
    let measurement: Option<Measurement> = serde_json::from_str(&output).ok();
    let peak_bytes = measurement.as_ref().and_then(|own| own.peak_bytes).unwrap_or(usage.rusage.maxrss);
    let crashed = measurement.is_none() && !overdue;
    let stop = if overdue {
        Stop::Time(timeout).to_string()
    } else {
        format!("it ended with {}: {}", usage.status, crate::names::collapse(&errors))
    };
    Ok(Run {
        engine,
        measurement: measurement.unwrap_or(Measurement { stop: Some(stop), ..Measurement::default() }),
        cpu_seconds: (usage.rusage.utime + usage.rusage.stime).as_secs_f64(),
        peak_mib: peak_bytes as f64 / f64::from(1 << 20),
        crashed,
    })
}

fn command(model: &Path, engine: Engine, timeout: Duration, arguments: &Arguments) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["compare", "--measure", &word(engine), "--classification", &word(arguments.classification)]);
    command.args(["--timeout", &timeout.as_secs_f64().to_string(), "--memory", &arguments.common.memory.to_string()]);
    command.args(arguments.states.then_some("--states"));
    command.args(arguments.criteria.iter().map(|criterion| format!("--criteria={criterion}")));
    if let Some(policy) = &arguments.policy {
        let mut flag = std::ffi::OsString::from("--policy=");
        flag.push(policy);
        command.arg(flag);
    }
    command.arg("--").arg(model);
    Ok(command)
}

struct Ended {
    usage: ResUse,
    overdue: bool,
    output: String,
    errors: String,
}

/// The streams go to files, which never fill up as a pipe that nobody reads would.
fn supervise(mut command: Command, timeout: Duration) -> io::Result<Ended> {
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let _lifeline = crate::batch::lifeline::attach(&mut command)?;
    let mut child = command.stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
    let start = Instant::now();
    let (usage, overdue) = loop {
        if let Some(usage) = child.try_wait4()? {
            break (usage, false);
        }
        if start.elapsed() > timeout.saturating_add(GRACE) {
            child.kill()?;
            break (child.wait4()?, true);
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let read = |mut file: File| file.rewind().and_then(|()| io::read_to_string(file));
    Ok(Ended { usage, overdue, output: read(output)?, errors: read(errors)? })
}
