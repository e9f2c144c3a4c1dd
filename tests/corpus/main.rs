//! Other people's files, read in place. `cargo test --test corpus` runs these; a missing corpus fails.

#[path = "../support/mod.rs"]
mod support;

mod bpel;
mod bpmn;
mod des;
mod eventb;
mod flow;
mod nets;
mod reports;
mod sound;

use std::path::{Path, PathBuf};

/// A path in the corpus: `$IFCERT_CORPUS`, else `../shared/corpus`.
fn corpus(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let path = std::env::var_os("IFCERT_CORPUS").map_or_else(beside, PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The rows of a tab-separated file of the corpus, by column name.
fn rows(path: &str) -> Vec<std::collections::HashMap<String, String>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).flexible(true).from_path(corpus(path)).unwrap();
    let header = reader.headers().unwrap().clone();
    let named = |row: csv::StringRecord| header.iter().map(String::from).zip(row.iter().map(String::from)).collect();
    reader.records().map(|row| named(row.unwrap())).collect()
}
