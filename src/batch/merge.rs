//! Putting shards together. Each line says where its model stands in which batch, so a missing
//! shard, an unfinished one and one of another batch are all noticed.

use super::ledger::{self, Ledger};
use super::line::Seat;
use crate::error::{Error, Origin, Result};
use crate::names::counted;
use rustc_hash::FxHashSet;
use std::path::PathBuf;

/// The error names so many incomplete shards.
const NAMED: usize = 20;

pub(crate) fn merge(files: &[PathBuf]) -> Result<Ledger> {
    let mut ledger = Ledger::new()?;
    let mut first: Option<(Seat, Origin)> = None;
    let mut seen = FxHashSet::default();
    for file in files.iter().map(|path| results_in(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        ledger::read(&file, |line, origin| {
            let (whole, start) =
                first.get_or_insert_with(|| (Seat { position: 0, ..line.seat.clone() }, origin.clone()));
            if (Seat { position: 0, ..line.seat.clone() }) != *whole
                || line.seat.position >= whole.models
                || whole.shards == 0
            {
                return Err(origin.error(format!(
                    "this is of another batch than {start}: its models, its flags or its number of shards differ"
                )));
            }
            if !seen.insert(line.seat.position) {
                return Err(origin.error(format!("'{}' has a result already; is a shard given twice?", line.path)));
            }
            ledger.add(&line)
        })?;
    }
    let (Seat { models, shards, .. }, _) = first.ok_or_else(|| Error::usage("these files hold no results"))?;
    if seen.len() == models {
        return Ok(ledger);
    }
    let shortfall = |shard: usize| {
        let (due, done) = ((models - shard).div_ceil(shards), seen.iter().filter(|&&at| at % shards == shard).count());
        let state = if done == 0 { "is missing".to_owned() } else { format!("has {done} of its {due} results") };
        (done < due).then(|| format!("shard {}/{shards} {state}", shard + 1))
    };
    let faults: Vec<String> = (0..shards.min(models)).filter_map(shortfall).take(NAMED).collect();
    Err(Error::usage(format!(
        "no result for {} of {}: {}",
        models - seen.len(),
        counted(models, "model"),
        faults.join("; ")
    )))
}

/// A file itself, or a folder's `.jsonl` files.
fn results_in(path: &std::path::Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|e: std::io::Error| Error::in_file(path, e))?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    files.sort_unstable();
    Ok(files)
}
