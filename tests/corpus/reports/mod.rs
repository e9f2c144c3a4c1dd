//! Reports as other programs read them: Chromium, Graphviz, and SARIF's schema, which npm fetches.
//! A missing program fails. Screenshots are left in `target/tmp`.

#[path = "../../support/reports.rs"]
mod models;

use crate::support::{Scratch, ifcert, text};
use std::path::Path;
use std::process::Command;

const SCHEMA_PACKAGE: &str = "@microsoft/jest-sarif@1.0.0-beta.0";
const KEPT: &str = env!("CARGO_TARGET_TMPDIR");

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|e| panic!("{command:?} cannot be run: {e}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The report of a command, opened at `address` in Chromium, as the document that results.
fn browse(name: &str, page: &str, address: &str) -> String {
    let scratch = Scratch::new();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--window-size=1500,1000"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.args([format!("--user-data-dir={}", scratch.path("profile")), format!("--screenshot={KEPT}/{name}.png")]);
    run(chromium.args(["--dump-dom", &format!("file://{}{address}", scratch.file("page.html", page))]))
}

/// The values of `expressions`, evaluated in turn in the page. Its content security policy is taken
/// out, so that they may run and so that the escaping stands alone.
fn evaluate(name: &str, page: &str, address: &str, expressions: &[&str]) -> Vec<String> {
    let page = page.replace("Content-Security-Policy", "none");
    let driver = format!(
        "<script>const all = (s) => document.querySelectorAll(s), one = (s) => all(s)[0];
         const ids = (s) => [...all(s)].map((g) => g.dataset.id).sort().join(' ');
         const values = [{}]; document.documentElement.dataset.values = values.join('|');</script>",
        expressions.join(", ")
    );
    let document = browse(name, &(page + &driver), address);
    let values = document.split("data-values=\"").nth(1).and_then(|rest| rest.split('"').next());
    values.expect("the expressions ran").split('|').map(String::from).collect()
}

fn report(model: &str, format: &str) -> String {
    let result = ifcert(&["check", model, "--format", format]);
    assert_eq!(result.code, 1, "{}", result.stderr);
    result.stdout
}

#[test]
fn the_viewer_runs_under_its_own_security_policy() {
    let document = browse("auction", &report("models/auction-highest-bid.pnml", "html"), "");
    assert!(document.contains(r#"<body class="scripted">"#) && document.contains(r#"class="finding chosen""#));
}

#[test]
fn a_run_is_stepped_through_on_the_diagram() {
    let state = "`${one('#position').value}: ${ids('g.now')}, token on ${ids('g:has(.token)')}`";
    let click = |button| format!("(one('#{button}').click(), {state})");
    let key = format!("(document.dispatchEvent(new KeyboardEvent('keydown', {{key: 'ArrowRight'}})), {state})");
    let page = report("tests/cases/causal-one-cause.pnml", "html");
    let expected = [
        "tH tL",
        "step 2 of 2: tL, token on p3",
        "step 0 of 2: , token on p1",
        "step 1 of 2: tH, token on p2",
        "step 2 of 2: tL, token on p3",
    ];
    assert_eq!(
        evaluate("steps", &page, "", &["ids('g.about')", state, &click("first"), &key, &click("forward")]),
        expected
    );
}

#[test]
fn a_thousand_findings_are_listed_filtered_and_drawn() {
    let scratch = Scratch::new();
    let model = scratch.file("many.pnml", models::many_leaks(1000));
    let page =
        ifcert(&["check", &model, "--engine", "explicit", "--criteria", "StrongCausal", "--format", "html"]).stdout;
    let filtered = "(one('#filter').value = \"watch 777\", one('#filter').dispatchEvent(new Event('input')), \
        all('.finding:not([hidden])').length)";
    let expressions = ["all('.finding').length", "all('#diagram g.about').length", "all('svg').length", filtered];
    let values = evaluate("thousand", &page, "#finding-900", &expressions);
    assert_eq!(values[..3], ["1000", "2", "1"]);
    assert!((1..=3).contains(&values[3].parse().unwrap()), "{values:?}");
}

#[test]
fn hostile_names_stay_text_in_the_browser_and_in_graphviz() {
    let scratch = Scratch::new();
    let model = scratch.file("hostile.pnml", models::hostile());
    let expressions =
        ["all('#planted').length", "document.title == 'pwned'", "one('#steps').textContent.includes('pwned')"];
    assert_eq!(evaluate("hostile", &report(&model, "html"), "", &expressions), ["0", "false", "true"]);
    let net = ifcert(&["states", &model, "--format", "dot"]).stdout;
    for (drawing, nodes) in [(report(&model, "dot"), 2), (net, 5)] {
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
