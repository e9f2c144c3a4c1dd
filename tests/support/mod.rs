//! Running the binary from a test or a benchmark.
#![allow(dead_code, reason = "each program that includes this uses a part of it")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program starts");
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|e| panic!("{e}: {}{}", self.stdout, self.stderr))
    }
}

/// The binary, started in the project's root.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ifcert"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

pub fn ifcert(arguments: &[&str]) -> Output {
    Output::of(command().args(arguments))
}

/// A path in the corpus: `$IFCERT_CORPUS`, else `../shared/corpus`.
pub fn corpus(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let path = std::env::var_os("IFCERT_CORPUS").map_or_else(beside, PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn text(path: &Path) -> &str {
    path.to_str().expect("a UTF-8 path")
}

/// A folder that goes when the value does.
pub struct Scratch(pub tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> String {
        text(&self.0.path().join(name)).to_owned()
    }

    /// Writes a file, and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::write(&path, content).expect("the folder is writable");
        path
    }
}

/// The arguments that ask Anica's question of one of its nets, such as `own/activeCausal`.
pub fn anica_question(net: &str, scratch: &Scratch) -> Vec<String> {
    let labels = std::fs::read_to_string(corpus(&format!("anica/{net}.labels.tsv"))).expect("the labels are text");
    let subjects = ["high", "low"].into_iter().filter(|level| labels.contains(&format!("\t{level}")));
    let mut policy: String = subjects.map(|level| format!("subjects.{level} = '{level}'\n")).collect();
    for (transition, label) in labels.lines().skip(1).filter_map(|line| line.split_once('\t')) {
        policy += &match label {
            "high" => format!("activities.'{transition}' = 'High'\nperformers.'{transition}' = 'high'\n"),
            "low" => format!("performers.'{transition}' = 'low'\n"),
            _ => format!("activities.'{transition}' = 'Downgrade'\n"),
        };
    }
    let (model, policy) = (corpus(&format!("anica/{net}.pnml.gz")), scratch.file("anica.toml", policy));
    ["check", text(&model), "--policy", &policy, "--criteria", "StrongCausal,StrongUsage"].map(String::from).into()
}
