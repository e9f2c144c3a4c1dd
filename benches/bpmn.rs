//! `sound` on public nets and diagrams, and `check` on a collaboration of 200 pools.

mod common;
#[path = "../tests/cli/bpmn/diagram.rs"]
mod diagram;

use common::support::{Scratch, text};
use common::{bench, corpus, measure};
use criterion::{Criterion, criterion_group, criterion_main};
use std::time::Duration;

const POOLS: usize = 200;

/// One run of each net, beside the CPU time recorded for LoLA.
fn ibm_nets(_: &mut Criterion) {
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_path(corpus("ibm-bit/verdicts.tsv")).unwrap();
    let (mut own, mut lola) = (Vec::new(), Vec::new());
    for row in table.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap) {
        let usage = measure(&["sound", text(&corpus(&format!("ibm-bit/{}/{}.pnml.gz", row["library"], row["net"])))]);
        assert!(usage.code <= 1, "{} got no verdict", row["net"]);
        own.push(usage.cpu);
        lola.push(Duration::from_secs_f64(row["lola_soundness_cpu_s"].parse().unwrap()));
    }
    for (tool, mut times) in [("ifcert", own), ("LoLA, as recorded", lola)] {
        times.sort();
        let (total, median, most) = (times.iter().sum::<Duration>(), times[times.len() / 2], times[times.len() - 1]);
        println!("ibm-bit, {tool}: {} nets in {total:.2?}, median {median:.1?}, slowest {most:.1?}", times.len());
    }
}

fn analyzer_models(criterion: &mut Criterion) {
    for model in ["400", "p10x01", "p15x01", "p17x01"] {
        let path = corpus(&format!("bpmn/analyzer-bench/{model}.bpmn"));
        bench(criterion, &format!("sound {model}"), &["sound", text(&path)], 0);
    }
}

/// A supply chain: each pool is started by an order, decides, works in parallel, orders from the next, and answers.
fn chain() -> String {
    let link = |n: usize| {
        format!(
            "pool P{n} {{ startEvent start{n} +message; start{n} -> rate{n} -> xor{n} -> and{n} -> buy{n} -> andJ{n} -> xorJ{n} -> reply{n}
            xor{n} -> stock{n} -> xorJ{n}; and{n} -> make{n} -> andJ{n}; task rate{n} <Book{n} >Book{n}; endEvent reply{n} +message }}
            buy{0} => start{n} Order{n}; reply{n} => buy{0} Reply{n}\n",
            n - 1
        )
    };
    format!("pool P0 {{ start0 -> buy0 -> end0 }}\n{}", (1..POOLS).map(link).collect::<String>())
}

/// A broker that asks all the others at once, and waits for all their answers.
fn star() -> String {
    let ask = |n| format!("and -> ask{n} -> andJ; ");
    let supplier = |n| {
        format!(
            "pool P{n} {{ startEvent start{n} +message; start{n} -> rate{n} -> xor{n} -> xorJ{n} -> reply{n}; xor{n} -> stock{n} -> xorJ{n}
            task rate{n} <Book{n} >Book{n}; endEvent reply{n} +message }}; ask{n} => start{n} Order{n}; reply{n} => ask{n} Reply{n}\n"
        )
    };
    let (asks, suppliers): (String, String) = (1..POOLS).map(|n| (ask(n), supplier(n))).unzip();
    format!("pool P0 {{ start0 -> and; {asks} andJ -> end0 }}\n{suppliers}")
}

fn many_pools(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let last = POOLS - 1;
    let policy = scratch.file("policy.toml", format!("subjects.P0 = 'Low'\ndata.Book{last} = 'High'\n"));
    for (name, text) in [("chain", chain()), ("star", star())] {
        let model = scratch.file(&format!("{name}.bpmn"), diagram::xml(&text));
        bench(criterion, &format!("check {POOLS} pools, {name}"), &["check", &model, "--policy", &policy], 1);
        bench(criterion, &format!("sound {POOLS} pools, {name}"), &["sound", &model], 0);
    }
}

criterion_group!(benches, ibm_nets, analyzer_models, many_pools);
criterion_main!(benches);
