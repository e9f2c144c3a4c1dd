//! What `batch` adds to each model, and how its memory grows with their number.

mod common;

use common::support::Scratch;
use criterion::{Criterion, criterion_group, criterion_main};

const MODEL: &str = "tests/cases/causal-other-colour.pnml";

fn folder(models: usize) -> Scratch {
    let (scratch, model) = (Scratch::new(), std::fs::read(MODEL).expect("the model is there"));
    (0..models).for_each(|number| drop(scratch.file(&format!("model-{number}.pnml"), &model)));
    scratch
}

/// The CPU time of a batch holds that of its processes, so with so small a model it is nearly all overhead.
fn overhead(criterion: &mut Criterion) {
    common::bench(criterion, "one model without batch", &["check", MODEL, "--format", "json"], 0);
    common::bench(criterion, "batch of 100", &["batch", &folder(100).path("")], 0);
}

/// Each size is run once: the figure is the peak memory of the largest process.
fn memory(_: &mut Criterion) {
    for models in [1_000, 10_000] {
        let scratch = folder(models);
        let usage = common::measure(&["batch", &scratch.path(""), "--summary", &scratch.path("index.html")]);
        assert_eq!(usage.code, 0);
        println!(
            "batch of {models}: {:.2?} of CPU a model, peak memory {} MiB",
            usage.cpu / models as u32,
            usage.peak_mib
        );
    }
}

criterion_group!(benches, overhead, memory);
criterion_main!(benches);
