//! Automata of MDESops, libFAUDES and mCRL2, with the answers that their own tests state.

use crate::support::{ifcert, text};
use crate::{corpus, rows};

fn path(file: &str) -> String {
    text(&corpus(&format!("des/{file}"))).to_owned()
}

#[test]
fn every_automaton_loads() {
    let files = walkdir::WalkDir::new(corpus("des")).into_iter().map(|entry| entry.unwrap().into_path());
    let is_automaton = |ending: &std::ffi::OsStr| ["fsm", "gen", "aut"].iter().any(|known| ending == *known);
    let automata: Vec<_> = files.filter(|file| file.extension().is_some_and(is_automaton)).collect();
    assert_eq!(automata.len(), 54);
    for automaton in automata {
        let output = ifcert(&["states", text(&automaton)]);
        assert_eq!(output.code, 0, "{}", output.stderr);
    }
}

#[test]
fn opacity_is_as_mdesops_states() {
    let rows: Vec<_> =
        rows("des/expected.tsv").into_iter().filter(|row| row["property"].ends_with("opacity")).collect();
    assert_eq!(rows.len(), 60);
    for row in rows {
        let (file, notion) = (path(&row["file"]), row["property"].replace("_opacity", "").replace('_', "-"));
        let mut arguments = vec!["opacity", &file, "--initial", &row["initial"], "--secret-states", &row["secret"]];
        arguments.extend(["--notion", &notion]);
        if notion == "k-step" {
            arguments.extend(["--k", &row["k"]]);
        }
        match (row["mode"].as_str(), row["secret_type"].as_str()) {
            ("joint", "1") => arguments.extend(["--strength", "strong"]),
            ("joint", "2") => arguments.extend(["--strength", "joint-2"]),
            ("separate", "1") => arguments.extend(["--strength", "separate-1"]),
            _ => {}
        }
        let output = ifcert(&arguments);
        assert_eq!(output.code, i32::from(row["expected"] == "false"), "{row:?}: {}", output.stderr);
    }
}

#[test]
fn diagnosability_is_as_libfaudes_states() {
    let rows = rows("des/expected.tsv");
    let rows: Vec<_> = rows.iter().filter(|row| row["property"] == "event_diagnosable").collect();
    assert!(!rows.is_empty());
    for row in rows {
        let output = ifcert(&["diagnose", &path(&row["file"]), "--fault-types", &path(&row["secret"])]);
        assert_eq!(output.code, i32::from(row["expected"] == "false"), "{row:?}: {}", output.stderr);
    }
}

#[test]
fn modular_systems_compose() {
    let [first, second] = ["1", "2"].map(|module| path(&format!("faudes/diag_system_3_modular{module}.gen")));
    // (1,1), (2,2), (2,3), (4,4), (5,1) and (3,1), and from there (2,1).
    assert_eq!(ifcert(&["states", &first, &second, "--format", "json"]).json()["states"], "7");
}
