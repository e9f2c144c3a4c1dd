//! A result's file appears whole or not at all.

use super::LEAKY;
use crate::support::{Scratch, command, ifcert};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, ExitStatus, Stdio};

/// Runs a line of `sh` in which `$0` is the binary and `$1` is `path`.
fn shell(line: &str, path: &str) -> ExitStatus {
    Command::new("sh").args(["-c", line, env!("CARGO_BIN_EXE_ifcert"), path]).output().unwrap().status
}

#[test]
fn the_form_follows_the_files_name_unless_it_is_given() {
    let scratch = Scratch::new();
    let [page, sarif, json] = ["r.html", "r.sarif", "r.json"].map(|name| scratch.path(name));
    assert_eq!(ifcert(&["check", LEAKY, "-o", &page, "--also", &sarif, "--also", &json]).code, 1);
    assert!(fs::read_to_string(&page).unwrap().contains("#finding-1"));
    assert!(fs::read_to_string(&sarif).unwrap().contains("WeakCausal"));
    assert_eq!(fs::read_to_string(&json).unwrap(), ifcert(&["check", LEAKY, "--format", "json"]).stdout);
    ifcert(&["check", LEAKY, "-o", &page, "--format", "text"]);
    assert!(fs::read_to_string(&page).unwrap().starts_with(LEAKY));
}

#[test]
fn a_new_file_obeys_the_umask_and_an_old_one_keeps_its_mode_and_its_links() {
    let scratch = Scratch::new();
    let (file, link) = (scratch.path("r.txt"), scratch.path("link.txt"));
    let mode = || fs::metadata(&file).unwrap().permissions().mode() & 0o777;
    shell(&format!(r#"umask 027; "$0" check {LEAKY} -o "$1""#), &file);
    assert_eq!(mode(), 0o640);
    std::os::unix::fs::symlink(&file, &link).unwrap();
    ifcert(&["states", LEAKY, "-o", &link]);
    assert!(fs::symlink_metadata(&link).unwrap().is_symlink() && mode() == 0o640);
    assert!(fs::read_to_string(&file).unwrap().contains("3 reachable states"));
}

#[test]
fn devices_and_open_streams_are_written_to_and_not_replaced() {
    let plain = ifcert(&["check", LEAKY]).stdout;
    for name in ["-", "/dev/stdout", "/dev/fd/1"] {
        assert_eq!(ifcert(&["check", LEAKY, "-o", name]).stdout, plain);
    }
    let scratch = Scratch::new();
    let log = scratch.file("log", "before\n");
    shell(&format!(r#""$0" check {LEAKY} -o /dev/stderr 2>> "$1""#), &log);
    assert_eq!(fs::read_to_string(&log).unwrap(), format!("before\n{plain}"));
}

/// A limit on a file's size stops the writing midway: by a signal, as Ctrl-C does, or, with that
/// ignored, by an error, as a full disk does.
#[test]
#[cfg(target_os = "linux")]
fn a_signal_or_a_full_disk_in_the_middle_leaves_the_old_file_and_nothing_else() {
    for (trap, code) in [("", None), ("trap '' XFSZ;", Some(2))] {
        let scratch = Scratch::new();
        let page = scratch.file("r.html", "old");
        let status = shell(&format!(r#"{trap} ulimit -c 0; ulimit -f 4; exec "$0" check {LEAKY} -o "$1""#), &page);
        assert_eq!(status.code(), code);
        assert_eq!(fs::read_to_string(&page).unwrap(), "old");
        assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 1);
    }
    assert_eq!(shell(&format!(r#""$0" check {LEAKY} > "$1""#), "/dev/full").code(), Some(2));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let result = command().args(["check", LEAKY]).stdout(writer).output().unwrap();
    assert_eq!((result.status.code(), result.stderr), (Some(1), Vec::new()));
}

#[test]
fn the_model_is_never_overwritten_and_a_missing_folder_is_told() {
    let scratch = Scratch::new();
    let model = scratch.file("m.pnml", fs::read(LEAKY).unwrap());
    assert_eq!(ifcert(&["check", &model, "-o", &model]).code, 2);
    assert_eq!(fs::read(&model).unwrap(), fs::read(LEAKY).unwrap());
    assert!(ifcert(&["check", LEAKY, "-o", &scratch.path("no/r.txt")]).stderr.contains("there is no folder"));
}

/// The monitor waits for events for ever, so its first answer shows that it is at work.
#[test]
fn the_first_ctrl_c_still_gives_a_result() {
    let scratch = Scratch::new();
    let result = scratch.path("r.json");
    let mut monitor = command();
    monitor.args(["monitor", "models/opacity/dubreil.fsm", "--fault", "a_phi", "--also", &result]);
    let mut child = monitor.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut events, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    events.write_all(b"a\n").unwrap();
    answers.read_line(&mut String::new()).unwrap();
    shell(r#"kill -INT "$1""#, &child.id().to_string());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(fs::read_to_string(result).unwrap().contains("the work was cancelled"));
}
