//! `ifcert temporal` on small nets whose answers can be seen at a glance.

mod contest;

use crate::bpmn::diagram;
use crate::support::{Output, Scratch, ifcert};
use serde_json::json;

/// A job that may be retried for ever, beside a clock that ticks for ever.
const RETRY: &str = "tr work todo -> done\ntr retry done -> todo\ntr accept done -> over\ntr tick clock -> clock\n\
    pl todo (1)\npl clock (1)\n";

fn temporal(net: &str, arguments: &[&str]) -> Output {
    let scratch = Scratch::new();
    ifcert(&[&["temporal", &scratch.file("model.net", net), "--format", "json"], arguments].concat())
}

#[test]
fn fairness_decides_which_loops_count() {
    let codes =
        |formula| ["none", "weak", "strong"].map(|f| temporal(RETRY, &["--ltl", formula, "--fairness", f]).code);
    assert_eq!(codes("F finished(work)"), [1, 0, 0]);
    assert_eq!(codes("F accept"), [1, 1, 0]);
    assert_eq!(codes("G F work"), [1, 1, 1]);
    assert_eq!(temporal(RETRY, &["--ctl", "AG EF over", "--ctl", "AF done", "--fair"]).code, 0);
}

#[test]
fn a_counterexample_is_a_run_or_a_lasso() {
    let result = temporal(RETRY, &["--ltl", "G !over", "--ltl", "F done", "--ltl", "G todo + done + over = 1"]).json();
    let step = |name| json!({"transition": name, "mode": 0});
    let example = |index: usize| &result["formulas"][index]["counterexample"];
    assert_eq!(example(0), &json!({"initial": 0, "run": [step("work"), step("accept")], "ending": "open", "loop": []}));
    assert_eq!(example(1), &json!({"initial": 0, "run": [], "ending": "loop", "loop": [step("tick")]}));
    assert_eq!((&result["verdict"], &result["formulas"][2]["verdict"]), (&json!("violated"), &json!("holds")));
}

#[test]
fn a_run_that_ends_stays_in_its_last_state_and_fires_nothing() {
    let net = "tr go start -> end\npl start (1)\n";
    for (formula, code) in
        [("X X X end", 0), ("F G (final & deadlock & finished(go))", 0), ("G F go", 1), ("F stuck", 1)]
    {
        assert_eq!(temporal(net, &["--ltl", formula]).code, code, "{formula}");
    }
    assert_eq!(temporal(net, &["--ctl", "AG EX true"]).code, 0);
}

#[test]
fn an_unbounded_net_or_a_limit_never_passes_what_was_not_shown() {
    let net = "tr make run -> run heap\npl run (1)\n";
    for (logic, formula, code) in
        [("--ltl", "G heap < 2", 1), ("--ltl", "G heap < 1000", 3), ("--ltl", "F deadlock", 3), ("--ctl", "EF heap", 0)]
    {
        assert_eq!(temporal(net, &[logic, formula]).code, code, "{formula}");
    }
    assert_eq!(temporal(net, &["--ctl", "EF heap > 1000"]).code, 3);
    assert_eq!(temporal(RETRY, &["--timeout", "0"]).code, 3);
}

#[test]
fn without_a_formula_the_general_requirements_are_checked() {
    let verdicts = |net| {
        let result = temporal(net, &[]).json();
        result["requirements"].as_array().unwrap().iter().map(|entry| entry["verdict"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(verdicts("tr go start -> end\npl start (1)\n"), ["holds"; 3]);
    assert_eq!(
        verdicts("tr a start -> l\ntr b start -> r\ntr join l r -> end\npl start (1)\n"),
        ["holds", "holds", "violated"]
    );
}

#[test]
fn a_diagram_skips_the_branch_not_taken_and_aborts_what_is_interrupted() {
    let scratch = Scratch::new();
    let model = "process P {
        start -> xor -> a -> end1; xor -> sub -> end2; late -> end3
        subProcess sub { start2 -> b -> c -> end4 }
        boundaryEvent late attachedToRef=sub +timer
    }";
    let model = scratch.file("model.bpmn", diagram::xml(model));
    for (logic, formula) in [
        ("--ltl", "F finished(a) <-> F G skipped(sub)"),
        ("--ltl", "F late <-> F G aborted(sub)"),
        ("--ltl", "G (late -> !running(sub) & (finished(c) | skipped(c)))"),
        ("--ctl", "EF skipped(a) & EF (finished(b) & skipped(c)) & EF finished(sub)"),
    ] {
        let output = ifcert(&["temporal", &model, logic, formula]);
        assert_eq!(output.code, 0, "{formula}: {}{}", output.stdout, output.stderr);
    }
}

#[test]
fn a_guard_on_what_nothing_creates_is_missing_for_both_commands() {
    let model = "tests/cases/cond-default-branch.pnml";
    let early = &ifcert(&["temporal", model, "--format", "json"]).json()["requirements"][0]["findings"][0];
    let missing = &ifcert(&["dataflow", model, "--format", "json"]).json()["findings"][0];
    assert_eq!((&early["variable"], &missing["data"]), (&json!("h"), &json!("h")));
}

#[test]
fn a_premise_that_is_never_met_gets_a_warning() {
    let result = temporal(RETRY, &["--ltl", "G (todo & done -> F over)"]).json();
    assert_eq!(result["verdict"], "holds");
    assert!(result["notes"].as_array().unwrap().iter().any(|note| note["code"] == "idle-premise"));
}

#[test]
fn a_bad_formula_gets_a_mark_under_the_place() {
    let deep = "(".repeat(100_000);
    let cases = [
        ("--ltl", "G (todo -> F finished(wrok))", "                      ^^^^", "the nearest is 'work'"),
        ("--ltl", "G (todo &)", "         ^", "expected an atom"),
        ("--ltl", "G (todo", "       ^", "expected ')'"),
        ("--ltl", "todo done", "     ^^^^", "expected an operator"),
        ("--ltl", "F finishd(work)", "  ^^^^^^^", "the nearest is 'finished'"),
        ("--ltl", "G !running(work)", "           ^^^^", "in one step"),
        ("--ltl", "AG todo", "^^^^^^^", "--ctl"),
        ("--ctl", "EF G todo", "   ^^^^^^", "right after A or E"),
        ("--ltl", &deep, &format!("{:>64}", "^"), "deeper than the limit of 200"),
    ];
    for (logic, formula, mark, cause) in cases {
        let result = temporal(RETRY, &[logic, formula]);
        assert!(result.code == 2 && result.stderr.contains(cause), "{}", result.stderr);
        assert_eq!(result.stderr.lines().last().unwrap(), format!("  {mark}"));
    }
}
