//! Steps a second of `replay`, reading the model and the trace included, and memory against length.

mod common;
#[path = "../tests/corpus/eventb/himacf.rs"]
mod himacf;

use common::support::{Scratch, text};
use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::{Value, json};
use std::io::Write;

const PERMISSIONS: &str = "models/permissions/permissions.eventb";

fn write_trace(scratch: &Scratch, lines: impl Iterator<Item = Value>) -> String {
    let path = scratch.path("trace.jsonl");
    let mut file = std::io::BufWriter::new(std::fs::File::create(&path).unwrap());
    lines.for_each(|line| writeln!(file, "{line}").unwrap());
    path
}

/// Ten operations on each of ever new files, in a tree that holds a hundred others.
fn permissions_trace(steps: usize) -> impl Iterator<Item = Value> {
    let constants = json!({
        "USER": ["ann", "bob"], "GROUP": ["staff"], "top": ".", "creator": "ann",
        "primary": {"ann": "staff", "bob": "staff"}, "member": "primary",
    });
    let step = |event, user, file: &str, bits: Option<u32>, allowed| {
        let mut params = json!({"user": user, "file": file});
        if let Some(bits) = bits {
            params["bits"] = json!(bits);
        }
        if ["create", "mkdir"].contains(&event) {
            params["dir"] = json!(file.rsplit_once('/').unwrap().0);
        }
        json!({"event": event, "params": params, "allowed": allowed})
    };
    let dirs = ["./a", "./a/b"].map(|dir| step("mkdir", "ann", dir, Some(0o755), true));
    let others = (0..100).map(move |number| step("create", "ann", &format!("./a/kept{number}"), Some(0o644), true));
    let life = move |number: usize| {
        let file = &format!("./a/b/file{number}");
        [
            step("create", "ann", file, Some(0o640), true),
            step("open_write", "ann", file, None, true),
            step("open_read", "bob", file, None, true),
            step("open_write", "bob", file, None, false),
            step("chmod", "bob", file, Some(0o666), false),
            step("chmod", "ann", file, Some(0o600), true),
            step("open_read", "bob", file, None, false),
            step("open_read", "ann", file, None, true),
            step("unlink", "bob", file, None, false),
            step("unlink", "ann", file, None, true),
        ]
    };
    let operations = dirs.into_iter().chain(others).chain((0..).flat_map(life));
    [json!({"constants": constants})].into_iter().chain(operations.take(steps))
}

fn permissions(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    for steps in [100_000, 1_000_000] {
        let trace = write_trace(&scratch, permissions_trace(steps));
        let arguments = ["replay", PERMISSIONS, &trace, "--skip-invariants"];
        common::bench(criterion, &format!("permissions-{steps}-no-invariants"), &arguments, 0);
    }
    let trace = write_trace(&scratch, permissions_trace(100_000));
    common::bench(criterion, "permissions-100000", &["replay", PERMISSIONS, &trace], 0);
    // Each replay of the recording starts afresh, constants included.
    let recordings = ["models/permissions/kernel.strace"; 100];
    let arguments = [&["replay", PERMISSIONS, "--mapping", "models/permissions/strace.toml"], &recordings[..]].concat();
    common::bench(criterion, "permissions-strace-100000", &arguments, 0);
}

fn himacf(criterion: &mut Criterion) {
    let (scratch, model, system) =
        (Scratch::new(), common::corpus("eventb/himacf-base"), himacf::System { entities: 100 });
    let start = || [system.start()].into_iter();
    let trace = write_trace(&scratch, start().chain(system.accesses().take(100_000)));
    let arguments = ["replay", text(&model), &trace, "--skip-invariants"];
    common::bench(criterion, "himacf-100000-no-invariants", &arguments, 0);
    common::bench(criterion, "himacf-100000", &arguments[..3], 0);
    write_trace(&scratch, start().chain(system.create_and_delete().into_iter().cycle().take(30_000)));
    common::bench(criterion, "himacf-create-delete-30000-no-invariants", &arguments, 0);
}

criterion_group!(benches, permissions, himacf);
criterion_main!(benches);
