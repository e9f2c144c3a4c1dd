//! What strace really writes.

use super::expect;
use crate::support::{Output, Scratch, ifcert, text};

const FOLDER: &str = "tests/cli/replay/recordings";

fn against(model: &str, trace: &str) -> Output {
    ifcert(&["replay", model, trace, "--mapping", &format!("{FOLDER}/probe.toml"), "--format", "json"])
}

#[test]
fn every_recording_gives_the_same_steps() {
    let model = format!("{FOLDER}/probe.eventb");
    let scratch = Scratch::new();
    let closed =
        scratch.file("closed.eventb", std::fs::read_to_string(&model).unwrap().replace("NAME ∖ files", "files"));
    let files = std::fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
    let recordings: Vec<_> = files.filter(|path| text(path).contains("/strace-")).collect();
    assert_eq!(recordings.len(), 10);
    for path in &recordings {
        let output = against(&model, text(path));
        assert_eq!(output.code, 0, "{path:?}: {}{}", output.stdout, output.stderr);
        assert_eq!(
            (&output.json()["steps"], &output.json()["notes"]),
            (&19.into(), &serde_json::json!([])),
            "{path:?}"
        );
        expect(&against(&closed, text(path)), 1, &["wrong-grant", "Quarterly Earnings"]);
    }
}

/// Against a model that lets nothing under `d/` be opened.
fn secret(trace: &str) -> Output {
    let scratch = Scratch::new();
    let model = "machine Files events event open_secret where @never 1 < 0 end event other end end";
    let rules = "allowed = { error = '' }\n[[rule]]\nwhen = { syscall = 'openat', args.1 = 'd/*' }\n\
                 event = 'open_secret'\n[[rule]]\nevent = 'other'";
    let [model, trace, rules] =
        [("m.eventb", model), ("t", trace), ("map.toml", rules)].map(|(n, t)| scratch.file(n, t));
    ifcert(&["replay", &model, &trace, "--mapping", &rules])
}

#[test]
fn a_wrong_grant_is_seen_whatever_surrounds_it() {
    let path = r#"openat(AT_FDCWD</w>, "d/Quarterly Earnings", O_RDONLY) = 3</w/d/Quarterly Earnings>"#;
    let attached = "openat(AT_FDCWD, \"/etc/x\", O_RDONLY) = 3\nvfork(strace: Process 8 attached\n <unfinished ...>\n\
                    [pid     8] openat(AT_FDCWD, \"d/plain\", O_RDONLY) = 3\n[pid     7] <... vfork resumed>)        = 8\n";
    expect(&secret(path), 1, &["wrong-grant"]);
    expect(&secret(attached), 1, &["wrong-grant", "t:4", "3 steps"]);
}

#[test]
fn no_line_is_passed_over_in_silence() {
    let call = "getpid() = 7\n";
    expect(
        &secret(&format!("{call}strace: attach: ptrace(PTRACE_SEIZE, 8): No such process")),
        0,
        &["strace said: attach"],
    );
    expect(&secret(&format!("{call}--- a/notes.txt\n{call}")), 2, &["t:2: ", "-o FILE"]);
    expect(&secret("Welcome\nopenat(AT_FDCWD, \"d/a\", O_RDONLY) = 3\n"), 2, &["t:1: ", "-o FILE"]);
}
