//! `ifcert compare`: the engines on the same models, each run in a process of its own.

mod process;

use super::common::{self, Common};
use crate::analysis::certify::Engine;
use crate::analysis::compare::{self, Case, ENGINES, Question};
use crate::budget::Budget;
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::generate::Family;
use crate::net::Classification;
use crate::report::compare::{self as report, plot};
use std::path::PathBuf;

/// Measure the engines on the same models, and fail if they disagree
#[derive(clap::Args)]
#[command(after_help = "--timeout [default: 60] and --memory hold for each run.\n\
    Exit codes: 0 the engines agree, 1 they do not, 2 bad input, 3 they agree as far as their limits let them get.\n\n\
    Example:\n  ifcert compare --family shared --sizes 2,3")]
pub(super) struct Arguments {
    /// The models, one in each file
    #[arg(value_name = "MODEL", required_unless_present = "family", conflicts_with = "family")]
    models: Vec<PathBuf>,
    /// The policy for each of the models
    #[arg(long, value_name = "FILE", conflicts_with = "family")]
    policy: Option<PathBuf>,
    /// Measure a growing family instead; an engine that fails most runs of one size sits out the larger ones
    #[arg(long, value_enum, ignore_case = true)]
    family: Option<Family>,
    /// The family's sizes
    #[arg(long, value_name = "N,N", value_delimiter = ',', value_parser = super::generate::size(), requires = "family")]
    #[arg(default_value = "5,10,15,20,25")]
    sizes: Vec<usize>,
    /// How many nets of each size: other random ones, or the same one in other orders
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = 1..=10_000, requires = "family")]
    seeds: i64,
    /// The engines to run [default: all three]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    engines: Vec<Engine>,
    /// Only count the states, which needs no labels
    #[arg(long, conflicts_with = "criteria")]
    states: bool,
    /// The criteria to check [default: all nine]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    criteria: Vec<Criterion>,
    /// Whether firings label the data that they write
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    classification: Classification,
    /// Write every run's figures to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Plot the time of each phase, and the peak memory, in this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Be the process of one run
    #[arg(long, value_enum, hide = true)]
    measure: Option<Engine>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn engines(&self) -> impl Iterator<Item = Engine> {
        ENGINES.into_iter().filter(|engine| self.engines.is_empty() || self.engines.contains(engine))
    }
}

pub(super) fn run(arguments: Arguments) -> Result<u8> {
    if let Some(engine) = arguments.measure {
        let Arguments { states, criteria, classification, common, .. } = arguments;
        let load = || crate::policy::load(&arguments.models, arguments.policy.as_deref());
        let budget = Budget::new(common.timeout, Some(common.memory));
        let measurement = compare::measure(load, &Question { states, criteria, classification }, engine, budget)?;
        return common::write(None, |out| Ok(serde_json::to_writer(out, &measurement)?)).map(|()| 0);
    }
    for path in arguments.csv.iter().chain(&arguments.svg).chain(&arguments.common.output) {
        common::spare(path, arguments.models.iter().chain(&arguments.policy).map(PathBuf::as_path))?;
        common::in_a_folder(path.clone()).map_err(|cause| Error::in_file(path, cause))?;
    }
    let cases = match arguments.family {
        Some(family) => growing(family, &arguments)?,
        None => listed(&arguments)?,
    };
    if let Some(path) = &arguments.csv {
        common::write(Some(path), |out| report::csv(&cases, out))?;
    }
    if let Some(path) = &arguments.svg {
        let svg = plot::svg(&cases).map_err(|e| Error::in_file(path, format!("cannot be drawn: {e}")))?;
        common::write(Some(path), |out| out.write_all(svg.as_bytes()))?;
    }
    arguments.common.emit(&report::report(&cases, arguments.family))
}

fn listed(arguments: &Arguments) -> Result<Vec<Case>> {
    let progress = arguments.common.progress();
    let case = |path: &PathBuf| {
        let model = path.display().to_string();
        progress.phase(&model);
        let runs = arguments.engines().map(|engine| process::run(path, engine, arguments)).collect::<Result<_>>()?;
        Ok(Case { model, size: None, runs })
    };
    arguments.models.iter().map(case).collect()
}

fn growing(family: Family, arguments: &Arguments) -> Result<Vec<Case>> {
    let progress = arguments.common.progress();
    let folder = tempfile::tempdir().map_err(|e| Error::usage(format!("cannot make a temporary folder: {e}")))?;
    let path = folder.path().join("model.pnml");
    let mut sizes = if family == Family::Random { vec![1] } else { arguments.sizes.clone() };
    sizes.sort_unstable();
    sizes.dedup();
    let (mut engines, mut cases) = (arguments.engines().collect::<Vec<_>>(), Vec::new());
    for size in sizes {
        let first = cases.len();
        for seed in 0..arguments.seeds.unsigned_abs() {
            let shuffle = (seed > 0 && !family.is_random()).then_some(seed);
            let net = family.net(size, seed, shuffle)?;
            let model = match family {
                Family::Random => net.name.clone(),
                _ if arguments.seeds == 1 => net.name.clone(),
                _ => format!("{}/{seed}", net.name),
            };
            progress.phase(&model);
            let write = |file| {
                let mut out = std::io::BufWriter::new(file);
                crate::formats::pnml::write(&net, &mut out).and_then(|()| std::io::Write::flush(&mut out))
            };
            std::fs::File::create(&path).and_then(write).map_err(|e| Error::in_file(&path, e))?;
            let runs = engines.iter().map(|&engine| process::run(&path, engine, arguments)).collect::<Result<_>>()?;
            cases.push(Case { model, size: (family != Family::Random).then_some(size), runs });
        }
        let runs = cases[first..].iter().flat_map(|case| &case.runs);
        let stopped =
            |engine| runs.clone().filter(|run| run.engine == engine && run.measurement.stop.is_some()).count();
        engines.retain(|&engine| 2 * stopped(engine) <= cases.len() - first);
        if engines.is_empty() {
            break;
        }
    }
    Ok(cases)
}
