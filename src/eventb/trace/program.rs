//! A mediator that is a program: it reads records as JSON Lines and answers each with one line.
//!
//! The answers are counted. That ties each to its line of the trace, and shows up a mediator that
//! stops early, even with exit code 0. Records are sent without waiting for answers, so the program
//! may buffer its output.

use super::records::{Records, malformed};
use super::{Record, json};
use crate::budget::{Budget, Stop};
use crate::error::{Error, Origin, Result};
use crate::eventb::Halt;
use crate::formats::logs::input;
use crate::limits::ROW_BYTES;
use crate::net::Note;
use serde_json::Value as Json;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::{Duration, Instant};

/// How many answers may wait for the oracle.
const WAITING: usize = 256;
/// How often the budget is looked at during a wait.
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct Program {
    /// For the shell.
    pub(crate) command: String,
    /// How long it may stay silent.
    pub(crate) patience: Duration,
}

pub(super) struct Running {
    child: Child,
    /// The line of each record that was sent, and last the fault that ended the reading.
    sent: Receiver<Result<u32>>,
    answers: Receiver<Vec<u8>>,
    patience: Duration,
    budget: Budget,
    file: Origin,
}

impl Program {
    pub(super) fn start(&self, path: &Path, budget: &Budget, notes: SyncSender<Note>) -> Result<Running> {
        let mut shell = shell(&self.command);
        shell.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = shell.spawn().map_err(|e| Error::usage(format!("the mediator cannot be started: {e}")))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were asked for as pipes");
        let ((lines, sent), (answered, answers), own_path) = (channel(), sync_channel(WAITING), path.to_owned());
        let own_budget = budget.clone();
        std::thread::spawn(move || {
            let records = Records::open(&own_path, false, &own_budget, notes);
            let sent = records.and_then(|records| send_records(records, input::is_live(&own_path), input, &lines));
            sent.map_err(|error| lines.send(Err(error)))
        });
        std::thread::spawn(move || receive_answers(output, &answered));
        Ok(Running { child, sent, answers, patience: self.patience, budget: budget.clone(), file: input::origin(path) })
    }
}

/// In a process group of its own, all that it starts can be ended with it.
#[cfg(unix)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    std::os::unix::process::CommandExt::process_group(shell.args(["-c", command]), 0);
    shell
}

/// `cmd` has its own rules for quotes, so it gets the command as it was typed.
#[cfg(windows)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.args(["/S", "/C"]), format!("\"{command}\""));
    shell
}

/// `live` records come slowly, and must not wait in a buffer while the mediator is blamed for silence.
fn send_records(mut records: Records, live: bool, input: ChildStdin, lines: &Sender<Result<u32>>) -> Result<()> {
    let mut input = BufWriter::new(input);
    while let Some((line, record)) = records.next()? {
        let announced = lines.send(Ok(line)).is_ok();
        let written =
            writeln!(input, "{}", Json::Object(record)).and_then(|()| if live { input.flush() } else { Ok(()) });
        // A mediator that has gone leaves this record unanswered, which is how that is reported.
        if !announced || written.is_err() {
            if let Some((next, _)) = records.next()? {
                _ = lines.send(Ok(next));
            }
            break;
        }
    }
    Ok(())
}

fn receive_answers(output: ChildStdout, answers: &SyncSender<Vec<u8>>) {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let read = output.by_ref().take(ROW_BYTES as u64).read_until(b'\n', &mut line);
        if !read.is_ok_and(|count| count > 0) || answers.send(line).is_err() {
            return;
        }
    }
}

impl Running {
    /// The next record's line, and what the mediator made of it.
    pub(super) fn next(&mut self) -> Result<Option<(u32, Vec<Record>)>, Halt> {
        let Some(line) = self.wait(&self.sent, None)?.transpose()? else {
            return self.finish().map(|()| None);
        };
        let at = Origin { line, ..self.file.clone() };
        let Some(answer) = self.wait(&self.answers, Some(&at))? else {
            let ending = self.exit_status()?;
            return Err(
                Stop::Limit(format!("{at}: the mediator ended ({ending}) without answering this record")).into()
            );
        };
        let unusable = |cause: String| at.error(format!("in the mediator's answer, {cause}"));
        let items = match json::value(&answer) {
            Ok(Json::Array(items)) => items,
            Ok(Json::Null) => Vec::new(),
            Ok(other) => vec![other],
            Err(_) if answer.trim_ascii().is_empty() => {
                return Err(unusable("the line is empty; [] says \"nothing\"".into()).into());
            }
            Err(error) => return Err(unusable(malformed(&error)).into()),
        };
        let record = |item| match item {
            Json::Object(record) => Ok(record),
            other => Err(unusable(format!("{other} is not an object"))),
        };
        Ok(Some((line, items.into_iter().map(record).collect::<Result<_>>()?)))
    }

    /// None once the sender is gone. Patience is limited if the mediator owes something `at` a place.
    fn wait<T>(&self, channel: &Receiver<T>, at: Option<&Origin>) -> Result<Option<T>, Stop> {
        let started = Instant::now();
        loop {
            match channel.recv_timeout(POLL) {
                Ok(item) => return Ok(Some(item)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.keep_waiting(started, at)?,
            }
        }
    }

    fn keep_waiting(&self, started: Instant, at: Option<&Origin>) -> Result<(), Stop> {
        self.budget.check()?;
        match at.filter(|_| started.elapsed() >= self.patience) {
            Some(at) => {
                let seconds = self.patience.as_secs_f64();
                Err(Stop::Limit(format!("{at}: the mediator hangs: nothing came for {seconds} s (--mediator-timeout)")))
            }
            None => Ok(()),
        }
    }

    fn exit_status(&mut self) -> Result<std::process::ExitStatus, Stop> {
        let started = Instant::now();
        loop {
            match self.child.try_wait().map_err(|e| Stop::Limit(format!("the mediator was lost: {e}")))? {
                Some(status) => return Ok(status),
                None => self.keep_waiting(started, Some(&self.file))?,
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// After the last answer, the mediator must say nothing more and end well.
    fn finish(&mut self) -> Result<(), Halt> {
        if self.wait(&self.answers, Some(&self.file))?.is_some() {
            let cause = "the mediator wrote more lines than it was sent; put all that a record yields in one array";
            return Err(self.file.error(cause).into());
        }
        match self.exit_status()? {
            status if status.success() => Ok(()),
            status => Err(Stop::Limit(format!("{}: the mediator failed ({status})", self.file)).into()),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
