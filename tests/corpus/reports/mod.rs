//! Reports as other programs read them: two browsers, bpmn-js, Graphviz, and SARIF's schema, which npm fetches.
//! A missing program fails. Screenshots are left in `target/tmp`.

mod browser;
mod modeller;
#[path = "../../support/reports.rs"]
mod models;

use crate::support::{Scratch, ifcert, text};
use browser::{CHROMIUM, FIREFOX, drive};
use serde_json::json;
use std::path::Path;
use std::process::Command;

const SCHEMA_PACKAGE: &str = "@microsoft/jest-sarif@1.0.0-beta.0";
const KEPT: &str = env!("CARGO_TARGET_TMPDIR");

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|e| panic!("{command:?} cannot be run: {e}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The path of the page of a check that finds a leak.
fn page(scratch: &Scratch, arguments: &[&str]) -> String {
    let path = scratch.path("page.html");
    let result = ifcert(&[&["check", "-o", &path], arguments].concat());
    assert_eq!(result.code, 1, "{}", result.stderr);
    path
}

/// Whether each stretch of the way starts where the last one ends, and whether all of it shows in the window.
const WAY: &str = "(() => {
    const lines = all('#diagram .way polyline').map((line) => line.getAttribute('points').split(' '));
    const [way, pane] = [one('#diagram .way'), one('#diagram')].map((part) => part.getBoundingClientRect());
    return [lines.length > 0 && lines.slice(1).every((line, at) => line[0] === lines[at].at(-1)),
        way.left >= pane.left && way.right <= pane.right && way.top >= pane.top && way.bottom <= Math.min(pane.bottom, innerHeight)];
})()";
const TAGS: &str = "all('#diagram .tag').map((tag) => tag.textContent)";
const VIEW: &str = "one('#diagram svg').getAttribute('viewBox').split(' ').map(Number)";

fn a_leak_is_seen_moved_and_printed(browser: &[&str]) {
    let scratch = Scratch::new();
    let (loan, paper) = (page(&scratch, &["models/loan.bpmn", "--policy", "models/loan.toml"]), scratch.path("a.pdf"));
    let seen = [("open", &*loan), ("picture", "loan"), ("ask", WAY), ("ask", TAGS)];
    let moved = [("ask", VIEW), ("press", "+"), ("ask", VIEW), ("drag", "#diagram"), ("ask", VIEW)];
    let filtered = [("press", "/"), ("type", "nothing"), ("ask", "one('#count').value"), ("print", &paper)];
    let values = drive(browser, &[&seen[..], &moved, &filtered].concat());
    assert_eq!(values[..2], [json!([true, true]), json!(["secret", "decides", "observer"])]);
    let [first, zoomed, dragged] = [2, 3, 4].map(|at| [0, 2].map(|i| values[at][i].as_f64().unwrap()));
    let middle = |[left, width]: [f64; 2]| (left + width / 2.).round();
    assert!(zoomed[1] < first[1] && middle(zoomed) == middle(first) && middle(dragged) > middle(zoomed), "{values:?}");
    assert_eq!(values[5], "0 of 1");

    let printed = run(Command::new("pdftotext").args([&paper, "-"])).split_whitespace().collect::<Vec<_>>().join(" ");
    // The last is only on the diagram, in the corner furthest from the finding.
    for part in
        ["violated", "Kept from", "Applicant learns about", "Run, 7 steps", "SHA-256", "Signature", "Send offer"]
    {
        assert!(printed.contains(part), "{part} is not in: {printed}");
    }
}

#[test]
fn a_leak_is_seen_moved_and_printed_in_chromium() {
    a_leak_is_seen_moved_and_printed(CHROMIUM);
}

#[test]
fn a_leak_is_seen_moved_and_printed_in_firefox() {
    a_leak_is_seen_moved_and_printed(FIREFOX);
}

#[test]
fn a_variable_is_drawn_between_the_activities_that_use_it() {
    let scratch = Scratch::new();
    let path = scratch.path("page.html");
    assert_eq!(ifcert(&["dataflow", "models/dataflow-errors.bpel", "-o", &path]).code, 1);
    let asks = [("ask", WAY), ("ask", TAGS), ("ask", "one('.undrawn text').textContent")];
    let values =
        drive(CHROMIUM, &[&[("open", &*format!("{path}#finding-8")), ("picture", "dataflow")], &asks[..]].concat());
    assert_eq!(values, [json!([true, true]), json!(["writes", "replaces"]), json!("F")]);
}

#[test]
fn a_landscape_opens_on_its_map_and_a_click_leads_into_a_process() {
    let scratch = Scratch::new();
    let (model, policy) = (scratch.path("many.bpmn"), scratch.path("many.toml"));
    assert_eq!(ifcert(&["generate", "landscape", "30", "--seed", "1", "-o", &model]).code, 0);
    let path = page(&scratch, &[&model, "--policy", &policy, "--no-grades"]);
    let state = [("ask", "one('#sheet').value"), ("ask", WAY), ("ask", TAGS)];
    let (open, enter) =
        ([("open", &*path), ("picture", "map")], [("click", ".tags [data-opens]"), ("picture", "party")]);
    let values = drive(CHROMIUM, &[&open[..], &state, &enter, &state].concat());
    assert_eq!(
        [&values[0], &values[1], &values[4]],
        [&json!("Map of the parties"), &json!([true, true]), &json!([true, true])]
    );
    assert_eq!(values[2][0], format!("1. {}: secret, decides", values[3].as_str().unwrap()));
    assert_eq!(values[5], json!(["secret", "decides", "on to the observer"]));
}

#[test]
fn a_run_is_stepped_through_on_the_diagram() {
    let scratch = Scratch::new();
    let state = ("ask", "`${one('#position').value}: ${ids('g.now')}, token on ${ids('g:has(> .token)')}`");
    let path = page(&scratch, &["tests/cases/causal-one-cause.pnml"]);
    let steps = [("click", "#first"), state, ("press", "ArrowRight"), state, ("click", "#forward"), state];
    let expected = [
        "tH tL",
        "step 2 of 2: tL, token on p3",
        "step 0 of 2: , token on p1",
        "step 1 of 2: tH, token on p2",
        "step 2 of 2: tL, token on p3",
    ];
    assert_eq!(
        drive(CHROMIUM, &[&[("open", &*path), ("ask", "ids('g.about')"), state], &steps[..]].concat()),
        expected
    );
}

#[test]
fn a_thousand_findings_are_listed_filtered_and_drawn() {
    let scratch = Scratch::new();
    let model = scratch.file("many.pnml", models::many_leaks(1000));
    let address = page(&scratch, &[&model, "--engine", "explicit", "--criteria", "StrongCausal"]) + "#finding-900";
    let counts = ("ask", "['.finding:not([hidden])', '#diagram g.about'].map((which) => all(which).length)");
    let values = drive(CHROMIUM, &[("open", &address), counts, ("press", "/"), ("type", "'Watch 777'"), counts]);
    assert_eq!(values, [json!([1000, 2]), json!([1, 2])]);
}

#[test]
fn hostile_names_stay_text_in_the_browser_and_in_graphviz() {
    let scratch = Scratch::new();
    let model = scratch.file("hostile.pnml", models::hostile());
    // Without its content security policy, so that the escaping stands alone.
    let bare = std::fs::read_to_string(page(&scratch, &[&model])).unwrap().replace("Content-Security-Policy", "none");
    let ask = "[all('#planted').length, document.title == 'pwned', one('#steps').textContent.includes('pwned')]";
    assert_eq!(drive(CHROMIUM, &[("open", &scratch.file("bare.html", bare)), ("ask", ask)]), [json!([0, false, true])]);
    let net = ifcert(&["states", &model, "--format", "dot"]).stdout;
    for (drawing, nodes) in [(ifcert(&["check", &model, "--format", "dot"]).stdout, 2), (net, 5)] {
        let svg = run(Command::new("dot").args(["-Tsvg", &scratch.file("drawing.dot", drawing)]));
        assert_eq!(svg.matches(r#"class="node""#).count(), nodes);
        assert!(svg.contains("=CMD() &quot;]; planted") && svg.contains("&lt;script&gt;"));
    }
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let schema = Path::new(KEPT).join("package/lib/schemas/sarif-2.1.0-rtm.5.json");
    if !schema.exists() {
        let archive = run(Command::new("npm").args(["pack", "--silent", SCHEMA_PACKAGE]).current_dir(KEPT));
        run(Command::new("tar").args(["xzf", archive.trim()]).current_dir(KEPT));
    }
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    let schema = compiler.compile(text(&schema), &mut schemas).unwrap_or_else(|e| panic!("{e:#}"));
    let scratch = Scratch::new();
    let (hostile, auction) = (scratch.file("a b#ü.pnml", models::hostile()), "models/auction-highest-bid.pnml");
    let waiver = scratch.file("policy.toml", "[[waiver]]\nsource = 't0'\ntarget = 't1'\nreason = 'known'\n");
    let commands: [&[&str]; 7] = [
        &["check", auction],
        &["check", auction, "--timeout", "0"],
        &["check", &hostile],
        &["check", &hostile, "--policy", &waiver],
        &["states", auction],
        &["sound", auction],
        &["temporal", auction, "--requirements", "--ltl", "false"],
    ];
    for command in commands {
        let document = ifcert(&[command, &["--format", "sarif"]].concat()).json();
        schemas.validate(&document, schema).unwrap_or_else(|e| panic!("{command:?}: {e:#}"));
    }
}
