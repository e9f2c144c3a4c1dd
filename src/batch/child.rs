//! One model in a process of its own. The process keeps its limits itself; one that overruns them
//! all the same is killed from here.

use super::lifeline;
use super::line::Answer;
use crate::budget::Stop;
use crate::policy::baseline::Change;
use crate::verdict::Verdict;
use serde::de::IgnoredAny;
use std::io::{self, BufReader, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(50);
/// Beyond its limits, a process gets a quarter more and this much to write what it has found.
const GRACE: Duration = Duration::from_secs(2);
const SPARE_MIB: u64 = 64;
/// So much of an error message is kept.
const MESSAGE_BYTES: u64 = 4096;

/// Of each model's process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) timeout: Option<Duration>,
    /// In MiB.
    pub(crate) memory: u64,
}

/// What is read of the process's JSON. Witnesses and evidence pass by without being kept.
#[derive(serde::Deserialize)]
struct Document {
    verdict: Verdict,
    reason: Option<String>,
    summary: Option<String>,
    states: Option<String>,
    violations: Option<Vec<Violation>>,
    fixed: Option<Vec<IgnoredAny>>,
    max_tokens_in_place: Option<u64>,
    properties: Option<serde_json::Value>,
    formulas: Option<serde_json::Value>,
}

#[derive(serde::Deserialize)]
struct Violation {
    change: Option<Change>,
}

/// Runs `command` to its end, or until `abandoned` is set.
pub(super) fn run(command: &mut Command, limits: Limits, abandoned: &AtomicBool) -> io::Result<Answer> {
    let mut errors = tempfile::tempfile()?;
    let _lifeline = lifeline::attach(command)?;
    let mut child = command.stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
    let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (document, overrun) = std::thread::scope(|scope| {
        let ((alive, ended), child) = (mpsc::channel(), &mut child);
        let watcher = scope.spawn(move || watch(child, limits, &ended, abandoned));
        let document = serde_json::from_reader::<_, Document>(&mut output).ok();
        let drained = io::copy(&mut output, &mut io::sink());
        drop(alive);
        (drained.ok().and(document), watcher.join().unwrap_or_default())
    });
    let status = child.wait()?;
    Ok(match (document, overrun) {
        (Some(document), _) if status.code() == Some(document.verdict.exit_code().into()) => document.into(),
        (_, Some(stop)) => {
            Answer { verdict: Some(Verdict::Unknown), reason: Some(stop.to_string()), ..Answer::default() }
        }
        _ => {
            let mut message = Vec::new();
            errors.rewind()?;
            errors.take(MESSAGE_BYTES).read_to_end(&mut message)?;
            Answer::failed(cause(status, String::from_utf8_lossy(&message).trim()))
        }
    })
}

impl From<Document> for Answer {
    fn from(
        Document { verdict, reason, summary, states, violations, fixed, max_tokens_in_place, properties, formulas }: Document,
    ) -> Self {
        let new = violations.iter().flatten().filter(|violation| violation.change == Some(Change::New));
        let (new_count, fixed_count) = fixed.map(|fixed| (new.count(), fixed.len())).unzip();
        let (verdict, violation_count) = (Some(verdict), violations.map(|violations| violations.len()));
        Self {
            verdict,
            error: None,
            reason,
            summary,
            states,
            violation_count,
            new_count,
            fixed_count,
            max_tokens_in_place,
            properties,
            formulas,
        }
    }
}

fn cause(status: ExitStatus, message: &str) -> String {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal: Option<i32> = None;
    let fate = match (status.code(), signal) {
        (Some(2), _) => return message.strip_prefix("error: ").unwrap_or(message).to_owned(),
        (_, Some(signal)) => format!("its process was ended by signal {signal}"),
        _ => format!("its process gave no result ({status})"),
    };
    if message.is_empty() { fate } else { format!("{fate}: {message}") }
}

/// Kills the process if it overruns a limit before `ended` is closed, and says which.
fn watch(child: &mut Child, limits: Limits, ended: &Receiver<()>, abandoned: &AtomicBool) -> Option<Stop> {
    let start = Instant::now();
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let late = limits.timeout.filter(|&time| start.elapsed() > time.saturating_add(time / 4 + GRACE));
        let heavy = resident_mib(child) > limits.memory.saturating_add(limits.memory / 4 + SPARE_MIB);
        let stop = late.map(Stop::Time).or(heavy.then_some(Stop::Memory(limits.memory)));
        if stop.is_some() || abandoned.load(Relaxed) {
            return child.kill().ok().and(stop);
        }
    }
    None
}

/// 0 where there is no `/proc`: the process's own limit is then the only one.
fn resident_mib(child: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or_default();
    size.trim_end_matches("kB").trim().parse().map_or(0, |kibibytes: u64| kibibytes >> 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer_of(script: &str) -> Answer {
        let limits = Limits { timeout: None, memory: 4096 };
        run(Command::new("sh").args(["-c", script]), limits, &AtomicBool::new(false)).unwrap()
    }

    #[test]
    fn a_process_that_crashes_or_contradicts_itself_is_an_error() {
        let crashed = answer_of(r#"echo '{"verdict": "holds"}'; echo dying >&2; kill -KILL $$"#);
        assert_eq!(
            (crashed.verdict, crashed.error.as_deref()),
            (None, Some("its process was ended by signal 9: dying"))
        );
        assert_eq!(answer_of(r#"echo '{"verdict": "holds"}'; exit 1"#).verdict, None);
        assert_eq!(
            answer_of(r#"echo '{"verdict": "violated", "violations": [{}, {}]}'; exit 1"#).violation_count,
            Some(2)
        );
    }
}
