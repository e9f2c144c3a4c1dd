//! What the binary alone gives a new user: help, examples, completions, man pages, and a safe terminal.

use super::Desk;
use crate::support::{Output, Scratch, command, ifcert};
use std::fs;

/// Every command with its `--help`, the program itself first.
fn commands(name: &str) -> Vec<(String, String)> {
    let help = ifcert(&name.split(' ').skip(1).chain(["--help"]).collect::<Vec<_>>()).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|&inner| inner != "help");
    let inner: Vec<_> = names.flat_map(|inner| commands(&format!("{name} {inner}"))).collect();
    [(name.to_owned(), help)].into_iter().chain(inner).collect()
}

#[test]
fn every_help_ends_with_an_example_that_runs() {
    let (desk, commands) = (Desk::new(), commands("ifcert"));
    assert!(commands.len() > 19);
    for (name, help) in commands {
        let last = help.trim_end().rsplit("\n\n").next().unwrap().replace("\\\n", "");
        assert!(last.starts_with("Example") && last.contains(&name), "`{name} --help` ends with: {last}");
        for line in last.lines().skip(1) {
            desk.run(line);
        }
    }
}

#[test]
fn the_manual_lists_every_command() {
    let page = include_str!("../../../docs/commands.md");
    for (name, _) in commands("ifcert").iter().skip(1) {
        assert!(page.contains(&format!("`{}", &name["ifcert ".len()..])), "{name}");
    }
}

#[test]
fn the_example_needs_no_files_and_is_the_check_of_the_ones_that_it_writes() {
    let (empty, desk) = (Scratch::new(), Desk::new());
    let built_in = |flags: &[&str]| Output::of(command().current_dir(empty.path("")).arg("example").args(flags));
    assert_eq!(built_in(&["--repaired"]).code, 0);
    let leak = built_in(&["--format", "json"]);
    let checked = desk.run("ifcert check models/loan.bpmn --policy models/loan.toml --format json");
    assert_eq!((leak.code, checked.code), (1, 1));
    for field in ["models", "policy", "violations"] {
        assert_eq!(leak.json()[field], checked.json()[field]);
    }
    assert_eq!(fs::read_dir(empty.path("")).unwrap().count(), 0);
}

#[test]
fn an_edited_example_is_never_replaced() {
    let desk = Desk::new();
    let (edited, removed) = (desk.0.file("models/loan.toml", "# mine"), desk.0.path("models/auction.bpmn"));
    fs::remove_file(&removed).unwrap();
    let output = desk.shell("ifcert example --write .");
    assert!(output.code == 2 && output.stderr.contains("loan.toml"), "{}", output.stderr);
    assert_eq!(fs::read_to_string(edited).unwrap(), "# mine");
    assert!(!fs::exists(removed).unwrap());
}

#[test]
fn completions_and_man_pages_cover_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(ifcert(&["completions", shell]).stdout.contains("classification"), "{shell}");
    }
    let desk = Desk::new();
    let complete = "source ifcert.bash; COMP_WORDS=(ifcert che); COMP_CWORD=1; _ifcert ifcert che ifcert";
    let script = format!("ifcert completions bash > ifcert.bash; bash -c '{complete}; echo $COMPREPLY'");
    assert_eq!(desk.run(&script).stdout, "check\n");
    assert_eq!(desk.run("ifcert man --write man").code, 0);
    for (name, _) in commands("ifcert") {
        let page = fs::read_to_string(desk.0.path(&format!("man/{}.1", name.replace(' ', "-")))).unwrap();
        assert!(page.contains(".SH SYNOPSIS") && page.contains("Example"), "{name}");
    }
}

#[test]
fn colour_obeys_the_environment() {
    for arguments in [&["example"][..], &["--help"]] {
        let coloured = |variables: &[&str]| {
            let set = variables.iter().map(|name| (name, "1"));
            Output::of(command().env_clear().envs(set).args(arguments)).stdout.contains('\u{1b}')
        };
        assert!(coloured(&["CLICOLOR_FORCE"]));
        assert!(!coloured(&[]) && !coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}

#[test]
fn an_error_spells_out_the_control_characters_that_it_quotes() {
    let scratch = Scratch::new();
    let model = scratch.file("n.pnml", "<pnml><net type='a&#x9b;2J&#x202e;&#13;'/></pnml>");
    let output = ifcert(&["states", &model]);
    assert!(output.code == 2 && output.stderr.contains(r"'a\u{9b}2J\u{202e}"), "{}", output.stderr);
}
