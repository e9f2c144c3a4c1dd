//! Reading nets of 1.5 MB (the largest of the corpus), of ten and a hundred times that, and landscapes of processes.

mod common;

use common::support::{Scratch, ifcert};
use criterion::{Criterion, criterion_group, criterion_main};
use std::fmt::Write;

/// A formula is parsed once the net is read, and a faulty one ends the command.
fn read(criterion: &mut Criterion, name: &str, path: &str) {
    let megabytes = std::fs::metadata(path).expect("the net was written").len() as f64 / 1e6;
    common::bench(criterion, &format!("read {name}, {megabytes:.1} MB"), &["temporal", path, "--ltl", "("], 2);
}

/// A ring of places, with `step` writing each transition from its number and the next.
fn ring(size: usize, step: fn(&mut String, usize, usize) -> std::fmt::Result) -> String {
    let mut text = String::new();
    (0..size).try_for_each(|i| step(&mut text, i, (i + 1) % size)).expect("a string takes any text");
    text
}

fn reading(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    for scale in [1, 10, 100] {
        let path = scratch.path("ifnet.pnml");
        assert_eq!(ifcert(&["generate", "shared", &(120 * scale).to_string(), "-o", &path]).code, 0);
        read(criterion, "IFnet", &path);
    }
    for processes in ["250", "1000"] {
        let path = scratch.path("landscape.bpmn");
        assert_eq!(ifcert(&["generate", "landscape", processes, "-o", &path]).code, 0);
        read(criterion, &format!("{processes} processes"), &path);
    }
    for scale in [1, 10] {
        let tina = ring(50_000 * scale, |text, i, next| writeln!(text, "tr t{i} p{i}*2 -> p{next}"));
        read(criterion, "TINA", &scratch.file("ring.net", tina));
        let places = ring(22_000 * scale, |text, i, _| write!(text, "p{i}, "));
        let steps = ring(22_000 * scale, |text, i, next| {
            writeln!(text, "TRANSITION t{i} CONSUME p{i}: 1; PRODUCE p{next}: 1;")
        });
        read(criterion, "LoLA", &scratch.file("ring.lola", format!("PLACE {places}end;\nMARKING p0: 1;\n{steps}")));
    }
}

criterion_group!(benches, reading);
criterion_main!(benches);
