//! What the README, the manual and `--help` show is run as it stands there.

mod install;
mod pages;

use crate::support::{Output, Scratch, ifcert};
use std::path::Path;
use std::process::Command;

/// A new user's folder: it holds only what `ifcert example --write` gives, and `ifcert` is on the path.
struct Desk(Scratch);

impl Desk {
    fn new() -> Self {
        let scratch = Scratch::new();
        assert_eq!(ifcert(&["example", "--write", &scratch.path("")]).code, 0);
        Self(scratch)
    }

    fn shell(&self, script: &str) -> Output {
        let folder = Path::new(env!("CARGO_BIN_EXE_ifcert")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        Output::of(Command::new("sh").args(["-c", script]).env("PATH", path).current_dir(self.0.path("")))
    }

    /// Runs a command that must reach a verdict, or do its work.
    #[track_caller]
    fn run(&self, line: &str) -> Output {
        let output = self.shell(line);
        assert!(matches!(output.code, 0 | 1), "`{line}` exits with {}: {}", output.code, output.stderr);
        output
    }
}
