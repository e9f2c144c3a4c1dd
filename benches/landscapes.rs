//! `check` on what the bounds are for: landscapes, many tenants, and labelled contest nets.
//!
//! The contest's nets are measured if `IFCERT_CONTEST` names a folder of instances, each with its
//! `model.pnml` and a `policy.toml`.

mod common;

use common::bench;
use common::support::{Scratch, ifcert, text};
use criterion::{Criterion, criterion_group, criterion_main};

const SIX: &str = "NoRead,NoWriteHigh,NoWriteNeutral,StrongCausal,StrongUsage,StrongCond";

fn landscapes(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let (model, policy) = (scratch.path("l.bpmn"), scratch.path("l.toml"));
    let works: [(&str, &str, &[&str]); 5] = [
        ("25", "graded", &[]),
        ("100", "nine", &["--no-grades"]),
        ("1000", "six", &["--no-grades", "--criteria", SIX]),
        ("1000", "nine", &["--no-grades"]),
        ("1000", "first", &["--first"]),
    ];
    for (size, work, flags) in works {
        for (seed, sealed) in [("1", None), ("2", None), ("3", None), ("1", Some("--sealed"))] {
            let making = ["generate", "landscape", size, "--seed", seed, "-o", &model];
            assert_eq!(ifcert(&[&making[..], sealed.as_slice()].concat()).code, 0);
            let name = format!("landscapes/{size}-{work}/{seed}{}", sealed.unwrap_or_default());
            let arguments = [&["check", &model, "--policy", &policy], flags].concat();
            bench(criterion, &name, &arguments, i32::from(sealed.is_none()));
        }
    }
}

/// Tenants with a back office each, who queue for `workers`. If they `repeat`, they never stop.
fn platform(tenants: usize, workers: usize, repeat: bool) -> (String, String) {
    let steps = "pl #start (1)\ntr T#Split #start -> #a0 #b0\ntr T#Check #a0 -> #a1\ntr T#Audit #a1 -> #a2\n\
        tr T#Price #b0 -> #b1\ntr T#Join #a2 #b1 -> #c\ntr T#Approve #c -> #ready\ntr T#Reject #c -> #d\n\
        tr T#Rework #d -> #start\ntr T#Submit #ready -> #wait #in\ntr P#Accept #in workers -> #busy\n\
        tr P#Answer #busy -> #out #log\ntr P#Release #log -> workers\ntr T#Collect #wait #out -> #done\n";
    let steps = format!("{steps}{}", if repeat { "tr T#Again #done -> #start\n" } else { "" });
    let net: String = (0..tenants).map(|tenant| steps.replace('#', &format!("n{tenant}_"))).collect();
    let policy = "subjects.Others = 'Low'\nactivities.'Tn0_*' = 'High'\n[performers]\n".to_owned();
    let performers = (1..tenants).map(|tenant| format!("'Tn{tenant}_*' = 'Others'\n"));
    (format!("pl workers ({workers})\n{net}"), policy + &performers.collect::<String>())
}

fn tenants(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let model = scratch.path("shared.pnml");
    assert_eq!(ifcert(&["generate", "shared", "50", "-o", &model]).code, 0);
    let policy = scratch.file("each.toml", "[[requirement]]\nkind = 'tenants'\nsubjects = ['T*']\n");
    bench(criterion, "tenants/each-against-all", &["check", &model, "--policy", &policy], 1);
    for (name, (net, policy)) in [("ten-workers", platform(50, 10, false)), ("looping", platform(50, 20, true))] {
        let (model, policy) = (scratch.file("platform.net", net), scratch.file("platform.toml", policy));
        bench(criterion, &format!("tenants/{name}"), &["check", &model, "--policy", &policy], 1);
    }
}

fn contest(_: &mut Criterion) {
    let Some(folder) = std::env::var_os("IFCERT_CONTEST") else {
        return println!("IFCERT_CONTEST is not set: no contest net is measured");
    };
    let (mut nets, mut verdicts, mut lists) = (0, 0, 0);
    for instance in std::fs::read_dir(folder).expect("the folder is there").flatten().map(|entry| entry.path()) {
        let (model, policy) = (instance.join("model.pnml"), instance.join("policy.toml"));
        let flags = "--criteria StrongCausal,StrongUsage --no-grades --jobs 1 --timeout 10 --format json".split(' ');
        let output =
            ifcert(&Vec::from_iter(["check", text(&model), "--policy", text(&policy)].into_iter().chain(flags)));
        let (has_verdict, is_whole) = (output.code < 2, output.code < 2 && output.json()["complete"] == true);
        println!("{}: verdict {has_verdict}, whole list {is_whole}", instance.display());
        (nets, verdicts, lists) = (nets + 1, verdicts + u32::from(has_verdict), lists + u32::from(is_whole));
    }
    println!("of {nets} nets, {verdicts} have a verdict and {lists} their whole list");
}

criterion_group!(benches, landscapes, tenants, contest);
criterion_main!(benches);
