//! `--timeout` and `--memory`, from the first byte.

use crate::support::{Output, Scratch, ifcert};

/// Each file is faulty at its end, so a command that reads all of it exits with 2.
fn large_models(scratch: &Scratch) -> Vec<String> {
    let many = |line: fn(usize) -> String| (0..30_000).map(line).collect::<String>();
    [
        ("a.pnml", format!("<pnml><net>{}<", many(|n| format!("<place id='p{n}'/>")))),
        ("a.net", many(|n| format!("pl p{n}\n")) + "?"),
        ("a.lola", format!("PLACE {}", many(|n| format!("p{n}, ")))),
        ("a.aut", "des (0, 1, 1000000)\n".into()),
        ("a.fsm", format!("1\n{}", many(|n| format!("s{n}\t0\t0\n")))),
        ("a.gen", r#"<Generator><States><Consecutive from="1" to="1000000"/></States><Clocks/></Generator>"#.into()),
    ]
    .map(|(name, text)| scratch.file(name, text))
    .into()
}

#[track_caller]
fn undecided(output: &Output, flag: &str) {
    assert_eq!(output.code, 3, "{}{}", output.stdout, output.stderr);
    assert!(output.json()["verdict"] == "unknown" && output.json()["reason"].as_str().unwrap().contains(flag));
}

#[test]
fn every_reader_of_nets_stops_at_either_limit() {
    let scratch = Scratch::new();
    for model in large_models(&scratch) {
        for [flag, value] in [["--timeout", "0"], ["--memory", "1"]] {
            let output = ifcert(&["states", &model, flag, value, "--format", "json"]);
            undecided(&output, flag);
            assert!(output.json().get("states").unwrap().is_null());
        }
    }
}

#[test]
fn every_command_stops_while_it_reads() {
    let scratch = Scratch::new();
    let (model, result) = (scratch.file("a.aut", "des (0, 1, 1000000)\n"), scratch.path("result"));
    let commands = "check,advise,flows,verify Cargo.toml,sound,dataflow,temporal --ltl true,opacity,diagnose,monitor";
    for command in commands.split(',') {
        let words: Vec<&str> = command.split(' ').chain([&model, "--timeout=0", "--format=json"]).collect();
        undecided(&ifcert(&words), "--timeout");
    }
    for command in [&["convert"][..], &["policy", "init"]] {
        let output = ifcert(&[command, &[&model, "--timeout=0", "-o", &result]].concat());
        assert!(output.code == 3 && output.stderr.contains("--timeout"), "{}", output.stderr);
        assert!(!std::path::Path::new(&result).exists());
    }
}

#[test]
fn a_parser_that_cannot_be_interrupted_is_not_waited_for() {
    let scratch = Scratch::new();
    let sum = format!("0{}", " − 1".repeat(2_000_000));
    let model = |bound| format!("machine M events event go any n where @g n < {bound} end end");
    let step = |value| serde_json::json!({"event": "go", "params": {"n": value}, "allowed": true}).to_string();
    for (model, trace) in [(model(&*sum), step("1")), (model("2"), step(&sum))] {
        let (model, trace) = (scratch.file("m.eventb", model), scratch.file("trace", trace));
        undecided(&ifcert(&["replay", &model, &trace, "--memory=100", "--format=json"]), "--memory");
    }
}

#[test]
fn a_pipe_that_nobody_opens_is_not_waited_for() {
    let scratch = Scratch::new();
    let pipe = scratch.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let model = scratch.file("m.eventb", "machine M end");
    for command in [&["states", &pipe][..], &["replay", &pipe, &model], &["replay", &model, &pipe]] {
        undecided(&ifcert(&[command, &["--timeout=0.1", "--format=json"]].concat()), "--timeout");
    }
}

#[test]
fn a_trace_that_has_no_operation_for_long_stops_too() {
    let scratch = Scratch::new();
    let (model, trace) = (scratch.file("m.eventb", "machine M end"), scratch.file("trace", "\n".repeat(200_000) + "?"));
    undecided(&ifcert(&["replay", &model, &trace, "--timeout=0", "--format=json"]), "--timeout");
}
