//! The Markdown pages. docs/internals/development.md says how a page shows a command.

use super::Desk;
use crate::support::ifcert;
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let patterns = ["README.md", "docs/**/*.md", "papers/*.md", "models/**/*.md"];
    let root = glob::Pattern::escape(ROOT);
    let paths = patterns.iter().flat_map(|pattern| glob::glob(&format!("{root}/{pattern}")).unwrap());
    paths.map(Result::unwrap).map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The page's code blocks in `language`, with continued lines joined.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.replace("\\\n", ""))).collect()
}

#[test]
fn each_console_block_runs_and_prints_what_it_shows() {
    let mut commands = 0;
    for (path, page) in pages() {
        let desk = Desk::new();
        for block in blocks(&page, "console") {
            for session in format!("\n{block}").split("\n$ ").skip(1) {
                let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
                let output = desk.run(line);
                let all = output.stdout + &output.stderr;
                // A page may break lines elsewhere than the command does.
                let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
                let mut rest = words(&all);
                for wanted in shown.lines().map(|text| words(text.trim_end_matches("..."))) {
                    let at = rest.find(&wanted);
                    let at = at.unwrap_or_else(|| panic!("{}: `{line}` lacks '{wanted}':\n{all}", path.display()));
                    rest.drain(..at + wanted.len());
                }
                commands += 1;
            }
        }
    }
    assert!(commands > 40, "only {commands} commands were found");
}

/// These name the reader's own files, or take long. With `--help` last, the flags before it are still parsed.
#[test]
fn each_command_in_a_shell_block_has_flags_that_exist() {
    assert_eq!(ifcert(&["check", "--no-such-flag", "--help"]).code, 2);
    for (path, page) in pages() {
        for line in blocks(&page, "sh").iter().flat_map(|block| block.lines()) {
            let Some(arguments) = line.strip_prefix("ifcert ").filter(|_| !line.contains('$')) else { continue };
            let words = shlex::split(arguments).unwrap_or_else(|| panic!("`{line}` has an open quote"));
            let own = words.iter().map(String::as_str).take_while(|word| !["|", ">", "<", "&&"].contains(word));
            let output = ifcert(&own.chain(["--help"]).collect::<Vec<_>>());
            assert_eq!(output.code, 0, "{}: `{line}`: {}", path.display(), output.stderr);
        }
    }
}

#[test]
fn the_tutorial_can_be_followed() {
    let (desk, page) = (Desk::new(), include_str!("../../../docs/tutorial.md"));
    let (scripts, edits) = (blocks(page, "sh"), blocks(page, "toml"));
    let ([fetch, init, check, advise, keep, job, change], [labels, answers]) = (&scripts[..], &edits[..]) else {
        panic!("the tutorial has other steps");
    };
    assert_eq!((desk.run(fetch).code, desk.run(init).code), (0, 0));
    let path = desk.0.path("claims.toml");
    let mut policy = fs::read_to_string(&path).unwrap();
    // Each line takes the place of the first one that the file has for its name.
    for (line, (name, _)) in labels.lines().filter_map(|line| Some((line, line.split_once(" = ")?))) {
        policy = Regex::new(&format!("(?m)^(# )?{name} = .*")).unwrap().replace(&policy, line).into_owned();
    }
    let mut shown = blocks(page, "text").into_iter();
    for (policy, script) in [(policy.clone(), check), (policy.clone(), advise), (policy + answers, check)] {
        fs::write(&path, policy).unwrap();
        let (output, shown) = (desk.run(script), shown.next().unwrap());
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let lacking = shown.lines().find(|line| !words(&output.stdout).contains(&words(line.trim_end_matches("..."))));
        assert_eq!((output.code, lacking), (1, None), "{}", output.stdout);
    }
    assert_eq!([keep, job, change].map(|script| desk.run(script).code), [1, 0, 0]);
    let output = desk.run(job);
    assert!(
        output.code == 1 && output.stdout.contains(shown.next().unwrap().lines().next().unwrap()),
        "{}",
        output.stdout
    );
}

#[test]
fn links_and_named_paths_lead_somewhere() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let named = Regex::new(r"`((?:src|tests/(?:cli|corpus|cases)|benches|docs|models)/[\w./-]*)`").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let leads = |found: &regex::Captures| {
            let target = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let Some(wanted) = found.get(2) else { return target.exists() };
            let text = fs::read_to_string(target).unwrap_or_default();
            text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
        };
        let links = link.captures_iter(&page).filter(|found| !leads(found));
        let paths = named.captures_iter(&page).filter(|found| !Path::new(ROOT).join(&found[1]).exists());
        broken.extend(links.chain(paths).map(|found| format!("{}: {}", path.display(), &found[0])));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
