//! `generate` and `compare`.

use crate::nets::answer;
use crate::support::{Scratch, ifcert};

#[test]
fn the_families_are_the_nets_of_the_cases() {
    let scratch = Scratch::new();
    let model = scratch.path("n.pnml");
    for (family, size) in [("shared", "2"), ("provisioned", "2"), ("isolated", "2"), ("supply", "2"), ("ring", "4")] {
        assert_eq!(ifcert(&["generate", family, size, "--shuffle", "3", "-o", &model]).code, 0);
        assert_eq!(answer(&[&model]), answer(&[&format!("tests/cases/{family}-{size}.pnml")]), "{family}");
    }
}

#[test]
fn a_seed_fixes_a_random_net() {
    let workflow = |seed| ifcert(&["generate", "workflow", "20", "--seed", seed]).stdout;
    assert_eq!(workflow("1"), workflow("1"));
    assert_ne!(workflow("1"), workflow("2"));
    for wrong in [&["generate", "ring"][..], &["generate", "ring", "0"], &["generate", "random", "3"]] {
        assert_eq!(ifcert(wrong).code, 2);
    }
}

#[test]
fn compare_measures_a_family_on_all_engines() {
    let scratch = Scratch::new();
    let (csv, svg) = (scratch.path("runs.csv"), scratch.path("runs.svg"));
    let output =
        ifcert(&["compare", "--family", "workflow", "--sizes", "5,10", "--seeds", "2", "--csv", &csv, "--svg", &svg]);
    assert_eq!(output.code, 0, "{}{}", output.stdout, output.stderr);
    assert!(output.stdout.contains("finished 4 of 4") && output.stdout.contains("workflow-10/1"), "{}", output.stdout);
    let table = std::fs::read_to_string(csv).unwrap();
    assert!(table.starts_with("model,size,transitions,engine,verdict,"), "{table}");
    assert_eq!(table.lines().filter(|line| line.contains(",10,10,explicit,")).count(), 2);
    assert_eq!(table.lines().filter(|line| line.contains(",10,10,bdd,")).count(), 2);
    assert!(std::fs::read_to_string(svg).unwrap().contains("The symbolic engine"));
}

#[test]
fn compare_reports_figures_limits_and_bad_input() {
    let model = "models/auction-two-bidders.pnml";
    let runs = &ifcert(&["compare", model, "--states", "--format", "json"]).json()["runs"];
    assert_eq!(runs[1]["states"], ifcert(&["states", model, "--format", "json"]).json()["states"]);
    assert!(runs[0]["nodes"].as_u64() > Some(0) && runs[0]["peak_mib"].as_f64() > Some(0.0), "{runs}");
    let cut = ifcert(&["compare", "--family", "shared", "--sizes", "6,7", "--timeout", "0", "--format", "json"]);
    assert_eq!((cut.code, cut.json()["runs"].as_array().unwrap().len()), (3, 3));
    let chosen = ifcert(&["compare", model, "--engines", "bdd,explicit", "--format", "json"]);
    assert_eq!((chosen.code, &chosen.json()["runs"][1]["engine"]), (0, &"bdd".into()));
    let missing = ifcert(&["compare", "no-such.pnml"]);
    assert!(missing.code == 2 && missing.stderr.contains("no-such.pnml"), "{}", missing.stderr);
}
