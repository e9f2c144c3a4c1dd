//! `ifcert batch`: finding models, keeping them apart, resuming, sharding and merging.

use crate::support::{Output, Scratch, command, ifcert};
use serde_json::Value;
use std::fs;

const PLAIN: &str = "tr decide a -> b\ntr watch b -> c\npl a (1)\n";
const POLICY: &str = "[performers]\nwatch = 'Clerk'\n[subjects]\nClerk = 'Low'\n[activities]\ndecide = 'High'\n";

/// A folder with a leak, a secure model in a folder below, a broken one, and things that are no models.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("in/sub")).unwrap();
    scratch.file("in/leak.net", PLAIN);
    scratch.file("in/leak.toml", POLICY);
    scratch.file("in/sub/fine.net", "tr decide a -> b\ntr watch c -> d\npl a (1)\npl c (1)\n");
    scratch.file("in/sub/policy.toml", POLICY);
    scratch.file("in/=broken<script>.pnml", "<pnml><net");
    scratch.file("in/notes.txt", "Nothing to check here.");
    scratch
}

fn batch(scratch: &Scratch, arguments: &str) -> Output {
    let output = command().current_dir(scratch.0.path()).arg("batch").args(arguments.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output { code: output.status.code().unwrap(), stdout, stderr }
}

fn read(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path(name)).unwrap()
}

/// "path verdict" for each line, sorted.
fn verdicts(lines: &str) -> Vec<String> {
    let brief =
        |line: Value| format!("{} {}", line["path"].as_str().unwrap(), line["verdict"].as_str().unwrap_or("error"));
    let mut all: Vec<String> = lines.lines().map(|line| brief(serde_json::from_str(line).unwrap())).collect();
    all.sort();
    all
}

const ALL: [&str; 3] = ["in/=broken<script>.pnml error", "in/leak.net violated", "in/sub/fine.net holds"];

#[test]
fn each_model_gets_a_line_under_the_policy_beside_it_and_the_worst_code_wins() {
    let scratch = folder();
    let result = batch(&scratch, "in ./in/leak.net --jobs 2");
    assert_eq!(verdicts(&result.stdout), ALL);
    assert!(result.code == 2 && result.stderr.contains("3 models: 1 error, 1 violated, 1 holds"), "{}", result.stderr);
    assert_eq!(batch(&scratch, "in/**/*.net").code, 1);
    assert_eq!(batch(&scratch, "in/sub").code, 0);
    let sound = batch(&scratch, "in/leak.net --command sound").json();
    assert_eq!((&sound["policy"], &sound["properties"]["safeness"]), (&"in/leak.toml".into(), &true.into()));
    assert_eq!(batch(&scratch, "in/sub --command states --timeout 0").code, 3);
    assert!(batch(&scratch, "in/sub --command states").stdout.contains(r#""states":"4""#));
    assert_eq!(verdicts(&batch(&scratch, "in/sub gone.pnml").stdout), ["gone.pnml error", ALL[2]]);
    for refused in ["in/*.bpmn", "in --shard 0/2", "in --policy gone.toml", "in -o in/leak.net", "in -o in/leak.toml"] {
        assert_eq!((batch(&scratch, refused).code, batch(&scratch, refused).stdout), (2, String::new()), "{refused}");
    }
    assert_eq!((read(&scratch, "in/leak.net"), read(&scratch, "in/leak.toml")), (PLAIN.into(), POLICY.into()));
}

#[test]
fn a_model_that_hangs_is_killed_and_costs_the_others_nothing() {
    let scratch = folder();
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("hangs.pnml")).status().unwrap().success());
    let result = batch(&scratch, "hangs.pnml in/sub --timeout 2 --jobs 2");
    assert_eq!((result.code, verdicts(&result.stdout)), (3, vec!["hangs.pnml unknown".into(), ALL[2].into()]));
}

#[test]
fn resuming_keeps_what_is_done_and_unchanged() {
    let scratch = folder();
    let resume = |more: &str| batch(&scratch, &format!("in -o out.jsonl --resume{more}")).stderr;
    resume("");
    scratch.file("out.jsonl", read(&scratch, "out.jsonl") + r#"{"format":1,"path":"in/le"#);
    assert!(resume("").contains("last run: 2 results"));
    assert_eq!(verdicts(&read(&scratch, "out.jsonl")), ALL);
    scratch.file("in/leak.toml", POLICY.replace("High", "Downgrade"));
    assert!(resume("").contains("last run: 1 result"));
    scratch.file("in/sub/fine.net", PLAIN);
    assert!(resume("").contains("last run: 1 result"));
    assert_eq!(verdicts(&read(&scratch, "out.jsonl"))[1..], ["in/leak.net holds", "in/sub/fine.net violated"]);
    assert!(resume(" --criteria NoRead").contains("last run: 0 results"));
    scratch.file("out.jsonl", "something else\n");
    assert!(resume("").contains("out.jsonl:1") && read(&scratch, "out.jsonl") == "something else\n");
}

#[test]
fn shards_cover_the_batch_and_a_merge_notices_what_is_wrong() {
    let scratch = folder();
    for shard in 1..=4 {
        batch(&scratch, &format!("in --shard {shard}/4 -o {shard}.jsonl"));
    }
    let merged = batch(&scratch, "--merge .");
    assert_eq!((merged.code, verdicts(&merged.stdout)), (2, ALL.map(String::from).into()));
    batch(&scratch, "in --shard 3/4 --criteria NoRead -o other.jsonl");
    let faults = [("1 3", "shard 2/4 is missing"), ("1 2 3 2", "given twice"), ("1 2 other", "another batch")];
    for (shards, cause) in faults {
        let result = batch(&scratch, &format!("--merge {}.jsonl", shards.replace(' ', ".jsonl ")));
        assert!(result.code == 2 && result.stdout.is_empty() && result.stderr.contains(cause), "{}", result.stderr);
    }
}

#[test]
fn the_slurm_script_runs_its_shard() {
    let scratch = folder();
    let mut script = std::process::Command::new("bash");
    script.args(["docs/batch.sbatch", &scratch.path("results"), &scratch.path("in")]);
    script.envs([
        ("SLURM_ARRAY_TASK_ID", "2"),
        ("SLURM_ARRAY_TASK_MAX", "3"),
        ("IFCERT", env!("CARGO_BIN_EXE_ifcert")),
    ]);
    assert!(script.output().unwrap().status.success());
    assert_eq!(verdicts(&read(&scratch, "results/shard-2-of-3.jsonl")), [scratch.path(ALL[1])]);
}

#[test]
fn summaries_keep_names_as_text_and_link_to_reports_that_verify() {
    let scratch = folder();
    scratch.file("=CMD().pnml", "");
    batch(&scratch, "in =CMD().pnml --reports site/each --evidence --summary site/index.html --summary all.csv");
    assert!(read(&scratch, "all.csv").lines().nth(1).unwrap().starts_with("'=CMD().pnml,error,"));
    let index = read(&scratch, "site/index.html");
    assert!(index.contains("=broken&lt;script&gt;") && !index.contains("<script"));
    let link = index.split("href=\"").nth(1).unwrap().split('"').next().unwrap();
    assert!(read(&scratch, &format!("site/{link}")).contains("#finding-1"));
    let certificate = scratch.path(&format!("site/{}", link.replace(".html", ".json")));
    let verified =
        ifcert(&["verify", &certificate, &scratch.path("in/leak.net"), "--policy", &scratch.path("in/leak.toml")]);
    assert_eq!(verified.code, 0, "{}", verified.stderr);
}

#[test]
fn a_closed_pipe_is_no_pass_and_a_full_disk_leaves_whole_lines() {
    let scratch = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(command().args(["batch", &scratch.path("in/sub")]).stdout(writer).status().unwrap().code(), Some(3));
    let line = r#"trap '' XFSZ; ulimit -f 2; exec "$0" batch tests/cases/causal-*.pnml --command states -o "$1""#;
    let arguments = ["-c", line, env!("CARGO_BIN_EXE_ifcert"), &scratch.path("out.jsonl")];
    assert_eq!(std::process::Command::new("sh").args(arguments).output().unwrap().status.code(), Some(2));
    assert!(!verdicts(&read(&scratch, "out.jsonl")).is_empty());
}

#[test]
fn the_process_of_a_model_ends_with_the_batch() {
    let scratch = folder();
    let pipe = scratch.path("hangs.pnml");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut batch = command().args(["batch", &pipe]).spawn().unwrap();
    // Opening waits for the model's process, and writing fails once that has ended.
    let mut model = fs::File::options().write(true).open(&pipe).unwrap();
    batch.kill().and_then(|()| batch.wait()).unwrap();
    let has_ended = (0..6_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        std::io::Write::write_all(&mut model, b" ").is_err()
    });
    assert!(has_ended);
}
