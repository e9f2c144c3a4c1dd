//! The symbolic engine: the nine criteria on the constellations, Anica's question, and the contest's state counts.

mod common;

use common::support::{Scratch, anica_question, ifcert, text};
use common::{bench, corpus};
use criterion::{Criterion, criterion_group, criterion_main};

fn families(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let model = scratch.path("model.pnml");
    let platforms = [("shared", 1), ("provisioned", 0), ("isolated", 0), ("supply", 1)];
    let sized = platforms.into_iter().flat_map(|(family, code)| ["50", "100", "1000"].map(|size| (family, size, code)));
    for (family, size, code) in sized.chain([("ring", "200", 1)]) {
        assert_eq!(ifcert(&["generate", family, size, "--shuffle", "1", "-o", &model]).code, 0);
        bench(criterion, &format!("flow/check/{family}-{size}"), &["check", &model], code);
    }
}

fn anica(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    for net in [
        "Dekker-PT-010",
        "HealthRecord-PT-01",
        "BusinessProcesses-PT-01",
        "BusinessProcesses-PT-05",
        "Philosophers-PT-000100",
    ] {
        let arguments = anica_question(&format!("mcc/{net}"), &scratch);
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        bench(criterion, &format!("flow/anica/{net}"), &arguments, 1);
        bench(criterion, &format!("flow/first/{net}"), &[&arguments[..], &["--first"]].concat(), 1);
    }
}

fn states(criterion: &mut Criterion) {
    let answers = std::fs::read_to_string(corpus("mcc/answers.tsv")).expect("the answers are text");
    for net in answers.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let model = corpus(&format!("mcc/{net}.pnml.gz"));
        bench(criterion, &format!("flow/states/{net}"), &["states", text(&model)], 0);
    }
}

criterion_group!(benches, families, anica, states);
criterion_main!(benches);
