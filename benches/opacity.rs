//! Opacity on automata with large observers and on a shared platform, and a monitor's throughput.
//!
//! If `IFCERT_OPACITY_PEER` names a program that takes the arguments of `ifcert opacity` and gives
//! its exit codes, that is measured on the same automata in the same run, less its start-up time.

mod common;

use common::support::{Scratch, ifcert};
use common::{bench, measure};
use criterion::{Criterion, criterion_group, criterion_main};
use std::fmt::Write;
use std::process::Command;
use wait4::Wait4;

/// By state, its events and targets. Only `u` is unobservable.
type Edges = Vec<Vec<(char, usize)>>;

fn umdes(edges: &Edges) -> String {
    let mut text = format!("{}\n", edges.len());
    for (state, own) in edges.iter().enumerate() {
        writeln!(text, "\n{state}\t0\t{}", own.len()).unwrap();
        for (event, to) in own {
            writeln!(text, "{event}\t{to}\tc\t{}", if *event == 'u' { "uo" } else { "o" }).unwrap();
        }
    }
    text
}

/// State i is possible if the i-th event from the end was `a`: 2^n estimates, most of them nested.
fn shift(n: usize) -> Edges {
    let mut edges: Edges = (0..n).map(|state| vec![('a', state + 1), ('b', state + 1)]).chain([vec![]]).collect();
    edges[0] = vec![('a', 0), ('b', 0), ('a', 1)];
    edges
}

/// A rotation and a swap of n states, half of which are possible: no estimate holds another.
fn shuffle(n: usize) -> Edges {
    let swapped = |state| if state <= 2 { 3 - state } else { state };
    let ring = (1..=n).map(|state| vec![('a', state % n + 1), ('b', swapped(state))]);
    [(1..=n / 2).map(|state| ('a', state)).collect()].into_iter().chain(ring).collect()
}

/// Three events in each state, and a silent step from every fourth one.
fn random(n: usize, seed: u64) -> Edges {
    let mut rng = fastrand::Rng::with_seed(seed);
    let events = |state: usize| if state % 4 == 1 { "abcu" } else { "abc" }.chars();
    (0..n).map(|state| events(state).map(|event| (event, rng.usize(..n))).collect()).collect()
}

/// The CPU seconds of one run of `peer`, which must end with `code`.
fn peer_seconds(peer: &str, arguments: &[&str], code: i32) -> f64 {
    let ended = Command::new(peer).args(arguments).spawn().expect("the peer starts").wait4().expect("the peer ends");
    assert_eq!(ended.status.code(), Some(code), "the peer disagrees on {arguments:?}");
    (ended.rusage.utime + ended.rusage.stime).as_secs_f64()
}

fn automata(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let peer = std::env::var("IFCERT_OPACITY_PEER").ok();
    let tiny = scratch.file("tiny.fsm", umdes(&shift(1)));
    let peer = peer.map(|peer| (peer_seconds(&peer, &[&tiny, "--secret-states", "1"], 0), peer));
    if peer.is_none() {
        println!("IFCERT_OPACITY_PEER is not set: no peer is measured");
    }
    for (name, edges, flags, code) in [
        ("shift-16/current-state", shift(16), "16", 0),
        ("shift-15/infinite-step-weak", shift(15), "15 --notion infinite-step", 0),
        ("random-34/current-state", random(34, 1), "5,9", 0),
        ("shuffle-18/current-state", shuffle(18), "1", 0),
        ("shuffle-16/4-step-strong", shuffle(16), "1 --notion k-step --k 4 --strength strong", 0),
        ("shuffle-16/4-step-weak", shuffle(16), "1 --notion k-step --k 4", 0),
    ] {
        let model = scratch.file("model.fsm", umdes(&edges));
        let arguments: Vec<_> = ["opacity", &model, "--secret-states"].into_iter().chain(flags.split(' ')).collect();
        bench(criterion, name, &arguments, code);
        if let Some((start_up, peer)) = &peer {
            let (theirs, ours) = (
                (peer_seconds(peer, &arguments[1..], code) - start_up).max(0.0),
                measure(&arguments).cpu.as_secs_f64(),
            );
            println!("{name}: peer {theirs:.2} s, ifcert {ours:.3} s, ratio {:.0}", theirs / ours);
        }
    }
}

fn platform(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let model = scratch.path("shared-30.pnml");
    assert_eq!(ifcert(&["generate", "shared", "30", "-o", &model]).code, 0);
    for (name, flags) in [
        ("shared-30/trace", "--secret-event T0.Submit"),
        ("shared-30/infinite-step", "--secret-states T0_busy --notion infinite-step"),
    ] {
        let arguments: Vec<_> = ["opacity", &model, "--observer", "T1"].into_iter().chain(flags.split(' ')).collect();
        bench(criterion, name, &arguments, 0);
    }
}

/// The two bare logs differ only in the length of their one case, so their peak memory should not.
fn monitor(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let monitor = scratch.path("monitor.json");
    let written = ifcert(&["monitor", "models/opacity/badge.fsm", "--secret-states", "vault", "--write", &monitor]);
    assert_eq!(written.code, 0);
    let event = |step: usize| ["enter", "leave", "lift", "enter", "leave", "stairs"][step % 6];
    let bare = |step| format!("{}\n", event(step));
    let row = |step| format!("case {},{},2024-05-01T12:00:00Z\n", step % 1000, event(step / 1000));
    let element = |step| {
        let between = if step % 60 == 0 { "</trace><trace>" } else { "" };
        format!("{between}<event><string key=\"concept:name\" value=\"{}\"/></event>\n", event(step))
    };
    let logs = [
        ("lines", 1, ["", ""], &bare as &dyn Fn(usize) -> String),
        ("lines", 10, ["", ""], &bare),
        ("csv", 1, ["case,activity,timestamp\n", ""], &row),
        ("xes", 1, ["<log><trace>", "</trace></log>"], &element),
    ];
    for (form, millions, [head, tail], line) in logs {
        // Written as a stream, since a child's peak memory starts at its parent's.
        let log = scratch.path("log");
        let mut file = std::io::BufWriter::new(std::fs::File::create(&log).unwrap());
        for text in [head.to_owned()].into_iter().chain((0..millions * 1_000_000).map(line)).chain([tail.to_owned()]) {
            std::io::Write::write_all(&mut file, text.as_bytes()).unwrap();
        }
        drop(file);
        let name = format!("monitor/{form}-{millions}-million");
        bench(criterion, &name, &["monitor", &monitor, "--log", &log], 0);
    }
}

criterion_group!(benches, monitor, platform, automata);
criterion_main!(benches);
