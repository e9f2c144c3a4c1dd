//! Every reader on randomly damaged files. Whatever it makes of them, the command ends with a
//! verdict or with a message, and what it prints is harmless.
//!
//! `IFCERT_FUZZ=FROM..TO` names the seeds to try on each file, and `IFCERT_FUZZ_FILE` a part of the file's name.

use super::mutation::mutate;
use crate::support::{Output, Scratch, command};
use std::fs;
use std::path::Path;

/// The folders that are copied into the one in which the commands run.
const SAMPLES: [&str; 6] = [
    "models",
    "models/opacity",
    "tests/cli/reading/seeds",
    "tests/cli/replay/recordings",
    "tests/cli/stored/0.1.0/monitors",
    "tests/cli/stored/0.1.0/policies",
];

/// A file, and a command that reads it. `@` stands for the file's name, and `$` for its content.
const TARGETS: &[(&str, &str)] = &[
    ("tina.net", "states @"),
    ("lola.lola", "check @"),
    ("auction-highest-bid.pnml", "check @"),
    ("symmetric.pnml", "states @"),
    ("properties.xml", "temporal lola.lola --properties @"),
    ("formula.ltl", "temporal lola.lola --ltl=$"),
    ("formula.ctl", "temporal lola.lola --ctl=$"),
    ("marking.txt", "opacity lola.lola --observes defer --secret-marking=$"),
    ("language.txt", "opacity password.aut --observes read,ping --secret-language=$"),
    ("password.aut", "convert @"),
    ("badge.fsm", "opacity @ --secret-states vault"),
    ("dubreil-secret.gen", "opacity dubreil.fsm --policy dubreil.toml"),
    ("dubreil.csv", "monitor dubreil.fsm --policy dubreil.toml --log @"),
    ("log.xes", "monitor dubreil.fsm --policy dubreil.toml --log @"),
    ("leak.json", "monitor @ --log leak.csv"),
    ("results.jsonl", "batch --merge @"),
    ("office-levels.toml", "check office.net --policy @"),
    ("office-requirements.toml", "check office.net --policy @"),
    ("office-secrets.toml", "opacity office.net --policy @"),
    ("rights.csv", "check office.net --policy office-requirements.toml"),
    ("loan.bpmn", "check @ --policy loan.toml --also report.html --also report.bpmn"),
    ("course-registration.bpel", "sound @"),
    ("dataflow-errors.bpel", "dataflow @"),
    ("app/process.bpmn", "check app --policy app.toml"),
    ("app/band.dmn", "dataflow app --fast"),
    ("app/see.form", "dataflow app --fast"),
    ("app/page.html", "dataflow app --fast"),
    ("app/copy.groovy", "dataflow app --fast"),
    ("app/count.js", "dataflow app --fast"),
    ("audit.toml", "check app --policy @"),
    ("certificate.json", "verify @ lola.lola"),
    ("certificate.json", "check lola.lola --baseline @"),
    ("safe.eventb", "replay @ safe.jsonl"),
    ("rodin.bum", "convert @"),
    ("safe.jsonl", "replay safe.eventb @"),
    ("safe.csv", "replay safe.eventb @ --initial initial.json"),
    ("mapping.toml", "replay safe.eventb records.jsonl --mapping @"),
    ("strace-6.1-Xverbose-y-x.strace", "replay probe.eventb @ --mapping probe.toml"),
    ("strace-7.2-N-yy-Y.stderr", "replay probe.eventb @ --mapping probe.toml"),
];

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path() {
            folder if folder.is_dir() => copy(&folder, &to.join(entry.file_name())),
            file => fs::write(to.join(entry.file_name()), fs::read(file).unwrap()).unwrap(),
        }
    }
}

fn run(scratch: &Scratch, (file, line): (&str, &str), content: &[u8]) -> Output {
    scratch.file(file, content);
    // No argument can hold a NUL.
    let text = String::from_utf8_lossy(content).replace('\0', "");
    let words = line.split(' ').map(|word| word.replace('@', file).replace('$', &text));
    Output::of(command().current_dir(scratch.0.path()).args(words).args(["--timeout=5", "--memory=1000"]))
}

fn fault(output: &Output) -> Option<&'static str> {
    let is_active = |c: char| matches!(c, '\0' | '\u{1b}' | '\u{202e}');
    match output.code {
        _ if output.stdout.contains(is_active) || output.stderr.contains(is_active) => Some("it prints a control"),
        2 if !output.stderr.contains("error") => Some("it gives no cause"),
        0..=3 => None,
        _ => Some("it crashes"),
    }
}

#[test]
fn no_damaged_file_crashes_its_reader() {
    let seeds = std::env::var("IFCERT_FUZZ").unwrap_or_else(|_| "0..5".into());
    let (from, to) = seeds.split_once("..").expect("IFCERT_FUZZ is FROM..TO");
    let only = std::env::var("IFCERT_FUZZ_FILE").unwrap_or_default();
    let (scratch, mut faults) = (Scratch::new(), Vec::new());
    SAMPLES.iter().for_each(|folder| copy(Path::new(folder), scratch.0.path()));
    run(&scratch, ("certificate.json", "check lola.lola --evidence -o @"), b"");
    for &target in TARGETS.iter().filter(|(file, _)| file.contains(&only)) {
        let (file, mut codes) = (target.0, [0; 4]);
        let sample = fs::read_to_string(scratch.path(file)).unwrap();
        for seed in from.parse().unwrap()..to.parse().unwrap() {
            let damaged = mutate(&sample, &mut fastrand::Rng::with_seed(seed));
            let output = run(&scratch, target, &damaged);
            let Some(fault) = fault(&output) else {
                codes[output.code as usize] += 1;
                continue;
            };
            let kept = format!("{}/{seed}-{}", env!("CARGO_TARGET_TMPDIR"), file.replace('/', "-"));
            fs::write(&kept, damaged).unwrap();
            faults.push(format!("{kept}: {fault}: {:.300}", output.stderr.escape_debug().to_string()));
        }
        println!("{file}: exit codes 0 to 3 came {codes:?} times");
        // This also puts the file back for the other commands.
        let whole = run(&scratch, target, sample.as_bytes());
        assert!(matches!(whole.code, 0 | 1), "{file} must be read as it is: {}{}", whole.stdout, whole.stderr);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
