//! The command line: arguments, files, progress and exit codes.

mod advise;
mod batch;
mod check;
mod common;
mod compare;
mod completions;
mod convert;
mod dataflow;
mod diagnose;
mod example;
mod explain;
mod flows;
mod generate;
mod man;
mod monitor;
mod opacity;
mod policy;
#[cfg(feature = "eventb")]
mod replay;
mod sound;
mod states;
mod temporal;
mod verify;

use crate::error::Result;
use crate::report::harmless;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

/// Certifies business processes: can a party learn a secret?
#[derive(Parser)]
#[command(name = "ifcert", version)]
#[command(after_help = "Exit codes: 0 holds, 1 violated, 2 bad input, 3 unknown (a limit was met; never a pass).\n\
    Each command's --help ends with an example; `ifcert example --write .` writes the files that they use.\n\n\
    Examples:\n  ifcert example\n  ifcert check models/loan.bpmn --policy models/loan.toml")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Flows(flows::Arguments),
    Advise(advise::Arguments),
    States(states::Arguments),
    Sound(sound::Arguments),
    Verify(verify::Arguments),
    Batch(batch::Arguments),
    Opacity(opacity::Arguments),
    Diagnose(diagnose::Arguments),
    Monitor(monitor::Arguments),
    Temporal(temporal::Arguments),
    Dataflow(dataflow::Arguments),
    #[cfg(feature = "eventb")]
    Replay(replay::Arguments),
    Policy(policy::Arguments),
    Convert(convert::Arguments),
    Explain(explain::Arguments),
    Generate(generate::Arguments),
    Compare(compare::Arguments),
    Example(example::Arguments),
    Completions(completions::Arguments),
    Man(man::Arguments),
}

impl Command {
    /// The exit code, unless the input was bad.
    fn run(self) -> Result<u8> {
        match self {
            Self::Check(arguments) => check::run(arguments),
            Self::Flows(arguments) => flows::run(arguments),
            Self::Advise(arguments) => advise::run(arguments),
            Self::States(arguments) => states::run(arguments),
            Self::Sound(arguments) => sound::run(arguments),
            Self::Verify(arguments) => verify::run(arguments),
            Self::Batch(arguments) => batch::run(arguments),
            Self::Opacity(arguments) => opacity::run(arguments),
            Self::Diagnose(arguments) => diagnose::run(arguments),
            Self::Monitor(arguments) => monitor::run(arguments),
            Self::Temporal(arguments) => temporal::run(arguments),
            Self::Dataflow(arguments) => dataflow::run(arguments),
            #[cfg(feature = "eventb")]
            Self::Replay(arguments) => replay::run(arguments),
            Self::Policy(arguments) => policy::run(arguments),
            Self::Convert(arguments) => convert::run(arguments),
            Self::Explain(arguments) => explain::run(arguments),
            Self::Generate(arguments) => generate::run(arguments),
            Self::Compare(arguments) => compare::run(arguments),
            Self::Example(arguments) => example::run(arguments),
            Self::Completions(arguments) => completions::run(arguments, Arguments::command()),
            Self::Man(arguments) => man::run(arguments, Arguments::command()),
        }
    }
}

/// Runs the `ifcert` command on the process's arguments.
pub fn run() -> ExitCode {
    let work = || Arguments::parse().command.run();
    let started = crate::batch::lifeline::hold().and_then(|()| crate::budget::deep_stack().spawn(work));
    let cause = match started.map(|thread| thread.join()) {
        Ok(Ok(Ok(code))) => return ExitCode::from(code),
        Ok(Ok(Err(error))) => error.to_string(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => format!("cannot start a thread: {error}"),
    };
    // A cause quotes users' files. Its own line breaks stay: a fault in a formula is underlined.
    let lines: Vec<_> = cause.split('\n').map(harmless).collect();
    // If even this cannot be written, the exit code still tells.
    let _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n"));
    ExitCode::from(2)
}
