//! `ifcert batch`: one command on many models, each in a process of its own.

mod flags;
mod sink;

use super::common;
use crate::batch::ledger::{self, Ledger};
use crate::batch::line::Outcome;
use crate::batch::plan::Plan;
use crate::batch::{discover, merge};
use crate::error::{Error, Result};
use crate::report::batch::{self as summary, Form};
use crate::report::counted;
use clap::builder::{PathBufValueParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sink::Sink;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

/// Run check, sound, states or temporal on many models, each in a process of its own
#[derive(clap::Args)]
#[command(
    after_help = "The exit code is the worst one: 2 (an error), then 1 (violated), then 3 (unknown), then 0.\n\n\
    Example:\n  ifcert batch models/*.pnml --format text --timeout 60"
)]
pub(super) struct Arguments {
    /// Models, folders to search, or globs such as 'exports/**/*.bpmn'; with --merge, the shards' results
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Take each folder as one model, with its decision tables and forms, instead of searching it
    #[arg(long, conflicts_with = "merge")]
    projects: bool,
    #[command(flatten)]
    flags: flags::Flags,
    /// How many models run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The form of the result [default: what the name given to --output ends in, else json]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Form>,
    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(common::in_a_folder))]
    output: Option<PathBuf>,
    /// At the end, write a summary to this .txt, .csv or .html file; may be repeated
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(named_by_form))]
    summary: Vec<(PathBuf, Form)>,
    /// Keep the results in --output whose model, policy and flags are unchanged, and run the rest
    #[arg(long, requires = "output")]
    resume: bool,
    /// Run only the I-th of N shares of the models, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Put the results of all shards together, and fail if any is missing
    #[arg(long, conflicts_with_all = ["resume", "shard", "policy", "reports"])]
    merge: bool,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(index, all)| index.trim().parse().ok().zip(all.trim().parse().ok()));
    numbers
        .filter(|&(index, all)| (1..=all).contains(&index))
        .ok_or_else(|| "expected I/N with I from 1 to N".to_owned())
}

fn named_by_form(path: PathBuf) -> Result<(PathBuf, Form), String> {
    let form = Form::of(&path).ok_or("the name must end in .txt, .csv or .html")?;
    Ok((path, form))
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    let output = arguments.output.as_deref();
    let form = arguments.format.or(output.and_then(Form::of)).unwrap_or(Form::Json);
    let mut remarks = Vec::new();
    let (ledger, is_whole) = if arguments.merge {
        arguments.spare(&arguments.paths)?;
        let ledger = merge::merge(&arguments.paths)?;
        common::write(output, |out| summary::render(&ledger, form, output, out))?;
        (ledger, true)
    } else {
        arguments.work(form, &mut remarks)?
    };
    if !is_whole {
        return Ok(ledger.worst().min(Outcome::Unknown).exit_code());
    }
    for (path, form) in &arguments.summary {
        common::write(Some(path), |out| summary::render(&ledger, *form, Some(path), out))?;
    }
    if form != Form::Text || output.is_some() {
        remarks.insert(0, summary::totals(&ledger));
    }
    remarks.iter().for_each(|remark| anstream::eprintln!("{remark}"));
    Ok(ledger.worst().exit_code())
}

impl Arguments {
    /// Refuses results that would replace an input, or that have no folder to go to.
    fn spare(&self, inputs: &[PathBuf]) -> Result<()> {
        let question = self.flags.question();
        for path in self.output.iter().chain(self.summary.iter().map(|(path, _)| path)) {
            common::in_a_folder(path.clone()).map_err(|cause| Error::in_file(path, cause))?;
            common::spare(path, inputs.iter())?;
            common::spare(path, inputs.iter().filter_map(|model| question.policy(model)))?;
        }
        Ok(())
    }

    /// Runs this shard. Also says whether it came to its end, which it does unless its reader leaves.
    fn work(&self, form: Form, remarks: &mut Vec<String>) -> Result<(Ledger, bool)> {
        let output = self.output.as_deref();
        if self.resume && (form != Form::Json || output.is_some_and(common::is_standard_output)) {
            return Err(Error::usage(
                "--resume reads JSON Lines from the file of --output; use --summary for other forms",
            ));
        }
        let found = discover::models(&self.paths, self.projects)?;
        let question = self.flags.question();
        let plan = Plan::new(&question, &found.models, self.shard.1)?;
        self.spare(&found.models)?;
        let mut is_due: Vec<bool> = (0..found.models.len()).map(|at| at % self.shard.1 == self.shard.0 - 1).collect();
        let mut ledger = Ledger::new()?;
        if let Some(path) = output.filter(|path| self.resume && path.is_file()) {
            let kept = resume(path, &plan, &mut is_due, &mut ledger)?;
            remarks.push(format!("Kept from the last run: {}.", counted(kept, "result")));
        }
        if found.passed_over > 0 {
            remarks.push(format!("Passed over, as no model: {}.", counted(found.passed_over, "file")));
        }
        let mut sink = Sink::open(output, form, &ledger)?;
        let due: Vec<usize> = (0..is_due.len()).filter(|&position| is_due[position]).collect();
        let jobs = self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let is_whole = run_all(&plan, &due, jobs, &mut sink, &mut ledger)?;
        if !sink.streams() {
            common::write(output, |out| summary::render(&ledger, form, output, out))?;
        } else if form == Form::Text {
            sink.print(&summary::totals(&ledger))?;
        }
        Ok((ledger, is_whole))
    }
}

/// Takes the lines of `path` that still stand into `ledger`, and counts them.
fn resume(path: &Path, plan: &Plan, is_due: &mut [bool], ledger: &mut Ledger) -> Result<usize> {
    let mut kept = 0;
    ledger::read(path, |earlier, _| {
        let position = plan.models.binary_search(&PathBuf::from(&earlier.path)).ok().filter(|&at| is_due[at]);
        let Some(line) = position.and_then(|position| plan.renewed(position, earlier)) else { return Ok(()) };
        is_due[line.seat.position] = false;
        kept += 1;
        ledger.add(&line)
    })?;
    Ok(kept)
}

/// Runs the models at the positions `due`. False if the reader of the lines left first.
fn run_all(plan: &Plan, due: &[usize], jobs: usize, sink: &mut Sink, ledger: &mut Ledger) -> Result<bool> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} models, {elapsed}, about {eta} to go");
    let bar = ProgressBar::new(due.len() as u64).with_finish(ProgressFinish::AndClear);
    let bar = bar.with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    let (next, abandoned) = (&AtomicUsize::new(0), &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let (finished, lines) = mpsc::sync_channel(0);
        for finished in vec![finished; jobs.min(due.len())] {
            scope.spawn(move || {
                let positions = std::iter::from_fn(|| due.get(next.fetch_add(1, Relaxed)));
                positions.map(|&position| plan.run(position, abandoned)).all(|line| finished.send(line).is_ok())
            });
        }
        let mut outcomes = lines.into_iter().map(|line| {
            bar.inc(1);
            ledger.add(&line).and_then(|()| bar.suspend(|| sink.put(&line)))
        });
        let outcome = outcomes.find(|outcome| *outcome != Ok(true)).unwrap_or(Ok(true));
        abandoned.store(true, Relaxed);
        outcome
    })
}
