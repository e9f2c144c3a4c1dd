//! Monitors, batch results and policies of an earlier release still open whole.

mod certificates;

use crate::support::{Output, Scratch, command};
use serde_json::Value;
use std::fs;
use std::path::Path;

const RELEASE: &str = "tests/cli/stored/0.1.0";

/// Runs `line` in a folder of the release, or in the one whose full path is given.
fn run(folder: impl AsRef<Path>, line: &str) -> Output {
    Output::of(command().current_dir(Path::new(RELEASE).join(folder)).args(line.split(' ')))
}

fn stored(path: &str) -> String {
    fs::read_to_string(Path::new(RELEASE).join(path)).unwrap()
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_monitor_gives_the_same_verdicts_and_loses_nothing_when_written_again() {
    for name in ["leak", "fault"] {
        let output = run("monitors", &format!("monitor {name}.json --log {name}.csv"));
        assert_eq!((output.code, output.stdout), (1, stored(&format!("monitors/{name}.txt"))));
        let scratch = Scratch::new();
        let copy = scratch.path("copy.json");
        assert_eq!(run("monitors", &format!("monitor {name}.json --write {copy}")).code, 0);
        assert_eq!(parsed(&fs::read_to_string(copy).unwrap()), parsed(&stored(&format!("monitors/{name}.json"))));
    }
}

/// The lines of a batch, in the order of its models.
fn results(text: &str) -> Vec<Value> {
    let mut lines: Vec<Value> = text.lines().map(parsed).collect();
    lines.sort_by_key(|line| line["position"].as_u64());
    lines
}

#[test]
fn batch_results_merge_with_every_field() {
    for files in ["check-1-of-2.jsonl check-2-of-2.jsonl", "sound.jsonl", "states.jsonl", "states-cut-short.jsonl"] {
        let before = results(&files.split(' ').map(|file| stored(&format!("batch/{file}"))).collect::<String>());
        let after = results(&run("batch", &format!("batch --merge {files}")).stdout);
        assert_eq!((before.len(), after.len()), (3, 3), "{files}");
        for (before, after) in before.iter().zip(&after) {
            before
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(key, value)| assert_eq!(&after[key], value, "{files}: {key}"));
        }
    }
}

#[test]
fn a_batch_resumes_and_its_shards_merge_with_new_ones() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("models")).unwrap();
    for model in ["broken.pnml", "fine.net", "leak.net", "policy.toml"] {
        scratch.file(&format!("models/{model}"), stored(&format!("batch/models/{model}")));
    }
    scratch.file("1.jsonl", stored("batch/check-1-of-2.jsonl"));
    scratch.file("2.jsonl", stored("batch/check-2-of-2.jsonl"));
    let resumed = run(scratch.0.path(), "batch models --shard 2/2 --resume -o 2.jsonl");
    // Another version may answer otherwise, so it keeps no line.
    let kept = format!("last run: {} result", usize::from(env!("CARGO_PKG_VERSION") == "0.1.0"));
    assert!(resumed.code == 0 && resumed.stderr.contains(&kept), "{}", resumed.stderr);
    let merged = results(&run(scratch.0.path(), "batch --merge 1.jsonl 2.jsonl").stdout);
    assert_eq!(
        merged.iter().map(|line| line["verdict"].as_str()).collect::<Vec<_>>(),
        [None, Some("holds"), Some("violated")]
    );
}

/// The verdict on each requirement or secret, and each violation, as sorted lines.
fn digest(result: &Value) -> String {
    let all = |field| result[field].as_array().into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let verdicts = all("requirements")
        .chain(all("secrets"))
        .map(|one| format!("{}: {}\n", text(&one["name"]), text(&one["verdict"])));
    let violations = all("violations").map(|one| {
        let [requirement, criterion, source, target] =
            ["requirement", "criterion", "source", "target"].map(|key| text(&one[key]));
        format!(
            "{requirement}: {criterion} {source} -> {target}{}\n",
            if one["waived"].is_null() { "" } else { " (waived)" }
        )
    });
    let mut lines: Vec<String> = verdicts.chain(violations).collect();
    lines.sort();
    lines.concat()
}

#[test]
fn a_policy_means_what_it_meant() {
    for (question, policy) in [
        ("check office.net", "office-requirements"),
        ("check office.net", "office-levels"),
        ("opacity office.net", "office-secrets"),
        ("check loan.bpmn", "loan-corrected"),
    ] {
        let output = run("policies", &format!("{question} --policy {policy}.toml --format json"));
        assert_eq!(digest(&output.json()), stored(&format!("policies/{policy}.txt")), "{policy}");
    }
}

#[test]
fn every_line_that_a_new_policy_offered_can_still_be_used() {
    let offered = stored("policies/loan-init.toml");
    let (scratch, used) = (Scratch::new(), offered.replace("\n# \"", "\n\""));
    assert_ne!(offered, used);
    for policy in [offered, used] {
        let output = run("policies", &format!("sound loan.bpmn --policy {}", scratch.file("policy.toml", policy)));
        assert_eq!(output.code, 0, "{}", output.stderr);
    }
}
