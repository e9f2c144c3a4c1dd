//! Other people's files, read in place. `cargo test --test corpus` runs these; a missing corpus fails.

#[path = "../support/mod.rs"]
mod support;

mod bpel;
mod bpmn;
mod contest;
mod des;
mod engine;
mod eventb;
mod flow;
mod nets;
mod reports;
mod sound;

use support::corpus;

/// The rows of a tab-separated file of the corpus, by column name.
fn rows(path: &str) -> Vec<std::collections::HashMap<String, String>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).flexible(true).from_path(corpus(path)).unwrap();
    let header = reader.headers().unwrap().clone();
    let named = |row: csv::StringRecord| header.iter().map(String::from).zip(row.iter().map(String::from)).collect();
    reader.records().map(|row| named(row.unwrap())).collect()
}
