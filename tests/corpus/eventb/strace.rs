//! The machine's own strace, with one flag at a time, on a program with awkward calls.

use crate::support::{Scratch, ifcert};
use std::process::Command;

const FOLDER: &str = "tests/cli/replay/recordings";

/// The flags that change what strace prints. `-f` comes with each. `-k` is left to the stored recordings: with it,
/// strace 6.1 gives up when a thread calls `execve`.
const FLAGS: &str = "-a0; -C; -C -w -U name,calls,min-time; -D; -d; -e abbrev=none; -e read=all; -e write=all; -i; -n; \
    -q; -qq; -qqq; -r; -s 999; -t; -tt; -ttt; -tt -r; -T; -v; -x; -xx; -X raw; -X verbose; -y; -yy; -Y; -xx -yy -Y; \
    --absolute-timestamps=unix,s; --relative-timestamps=s; --syscall-times=ns; --strings-in-hex=non-ascii-chars; \
    --decode-pids=pidns; --seccomp-bpf; -e inject=unlink:delay_exit=1; -e verbose=none -e verbose=recvfrom";

#[test]
fn each_flag_gives_the_same_steps() {
    let scratch = Scratch::new();
    let built = Command::new("rustc")
        .args(["--edition=2024", "-o", &scratch.path("probe")])
        .arg(format!("{FOLDER}/probe.rs"))
        .status();
    assert!(built.unwrap().success());
    for (number, flags) in FLAGS.split("; ").enumerate() {
        // Before its child starts the program, strace traces that child's debugging output letter by letter, into its own.
        for to_file in [false, true].into_iter().filter(|&to_file| to_file || flags != "-d") {
            let folder = scratch.path(&format!("{number}-{to_file}"));
            std::fs::create_dir(&folder).unwrap();
            let mut strace = Command::new("strace");
            strace.current_dir(&folder).arg("-f").args(flags.split(' ')).args(to_file.then_some("-otrace"));
            let output = strace.arg("../probe").output().expect("strace is installed");
            assert!(output.status.success(), "{flags}: {}", String::from_utf8_lossy(&output.stderr));
            let trace = format!("{folder}/trace");
            if !to_file {
                std::fs::write(&trace, output.stderr).unwrap();
            }
            let (model, mapping) = (format!("{FOLDER}/probe.eventb"), format!("{FOLDER}/probe.toml"));
            let result = ifcert(&["replay", &model, &trace, "--mapping", &mapping]);
            assert!(
                result.code == 0 && result.stdout.contains("19 steps"),
                "{flags}: {}{}",
                result.stdout,
                result.stderr
            );
        }
    }
}
