//! `opacity`, `diagnose` and `monitor`, on the paper's examples, the auction and small automata.

mod diagnose;
mod monitor;
mod partners;

use crate::support::{Output, Scratch, ifcert};
use serde_json::{Value, json};

const PAPER: &str = "models/opacity/dubreil.fsm --policy models/opacity/dubreil.toml";
const AUCTION: &str = "models/auction-two-bidders.pnml --policy models/opacity/auction.toml";

/// Runs a command line whose arguments hold no spaces, and then `more`.
fn run(line: &str, more: &[&str]) -> Output {
    ifcert(&line.split(' ').chain(more.iter().copied()).collect::<Vec<_>>())
}

fn first_secret(line: &str, more: &[&str]) -> Value {
    run(&format!("opacity {line} --format json"), more).json()["secrets"][0].take()
}

fn transitions(witness: &Value) -> Vec<&str> {
    witness["run"].as_array().unwrap().iter().map(|step| step["transition"].as_str().unwrap()).collect()
}

#[test]
fn example_2_leaks_after_a_b_however_the_secret_is_stated() {
    let model = "models/opacity/dubreil.fsm";
    for secret in [
        first_secret(PAPER, &[]),
        first_secret(model, &["--secret-event", "a_phi"]),
        first_secret(model, &["--secret-language", ".* a_phi .*"]),
        first_secret(model, &["--secret-states", "4,5,7,8,9,11"]),
        first_secret(model, &["--secret-marking", "5 + 9 >= 1 & !13"]),
    ] {
        assert_eq!(secret["verdict"], "violated");
        assert_eq!(secret["witness"]["observation"], json!(["a", "b"]));
        let run = transitions(&secret["witness"]).join(".");
        assert!(["a.X.Z.a_phi.b", "X.a_phi.a.b"].contains(&run.as_str()), "{run}");
    }
}

#[test]
fn each_notion_keeps_its_own_convention_on_silent_steps() {
    let scratch = Scratch::new();
    let model = scratch.file("m.aut", "des (0,2,3)\n(0,a,1)\n(1,tau,2)");
    let code = |state, notion| run("opacity", &[&model, "--secret-states", state, "--notion", notion]).code;
    assert_eq!([code("1", "trace"), code("1", "current-state")], [1, 0]);
    assert_eq!([code("2", "trace"), code("2", "inevitable"), code("2", "two-sided")], [0, 1, 1]);
}

#[test]
fn a_past_secret_comes_out_two_events_later() {
    let badge = "models/opacity/badge.fsm --secret-states vault";
    assert_eq!(first_secret(badge, &["--notion", "k-step", "--k", "1"])["verdict"], "holds");
    let witness = &first_secret(badge, &["--notion", "infinite-step"])["witness"];
    assert_eq!((&witness["observation"], &witness["events_ago"]), (&json!(["enter", "leave", "lift"]), &json!(2)));
    let witness = &first_secret(badge, &["--notion", "initial-state", "--initial", "vault,office"])["witness"];
    assert_eq!((&witness["observation"], &witness["initial"]), (&json!(["leave", "lift"]), &json!(["vault"])));
}

#[test]
fn the_second_bidder_learns_only_that_the_first_has_not_bid() {
    let report = run(&format!("opacity {AUCTION} --format json"), &[]).json();
    let secrets = report["secrets"].as_array().unwrap();
    assert_eq!(secrets.iter().map(|s| &s["verdict"]).collect::<Vec<_>>(), ["holds", "holds", "violated"]);
    assert_eq!(secrets[2]["witness"]["observation"], json!(["StartBid2", "ClaimTicket2"]));
    assert_eq!(run(&format!("opacity {AUCTION} --secret"), &["has bid"]).code, 0);
}

#[test]
fn without_flags_the_labels_say_what_is_secret_and_who_observes() {
    let secret = first_secret("tests/cases/causal-one-cause.pnml", &[]);
    assert_eq!(secret["verdict"], "violated");
    assert_eq!(secret["secret"], "an activity labelled High has happened");
}

#[test]
fn a_secret_that_never_holds_passes_with_a_warning() {
    let report = run("opacity models/opacity/badge.fsm --format json --secret-marking", &["vault & lobby"]).json();
    assert_eq!((&report["verdict"], &report["notes"][0]["code"]), (&json!("holds"), &json!("empty-pass")));
}

#[test]
fn a_limit_or_an_unbounded_net_gives_unknown() {
    let scratch = Scratch::new();
    let net = r#"<pnml><net id="n" type="ptnet"><place id="p"/><transition id="t"/><arc id="a" source="t" target="p"/></net></pnml>"#;
    let unbounded = scratch.file("n.pnml", net);
    for command in ["opacity", "diagnose", "monitor"] {
        for output in [
            run(&format!("{command} {PAPER} --format json --timeout 0"), &[]),
            run(&format!("{command} --format json --secret-event t"), &[&unbounded]),
        ] {
            assert_eq!((output.code, &output.json()["verdict"]), (3, &json!("unknown")), "{command}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new();
    let policy = scratch.file("p.toml", "[[secret]]\nstates = \"vault\"\nobserves = [\"entre\"]\n");
    for (flags, message) in [
        (&["--secret-states", "valt"][..], "no state is called 'valt'; the nearest is 'vault'"),
        (&["--secret-event", "lft"], "no event is called 'lft'; the nearest is 'lift'"),
        (&["--secret-states", "vault", "--initial", "loby"], "the nearest is 'lobby'"),
        (&["--secret-states", "vault", "--notion", "k-step"], "give --k"),
        (&["--policy", &policy], "p.toml:3: no event is called 'entre'; the nearest is 'enter'"),
        (&[], "there is no secret"),
    ] {
        let output = run("opacity models/opacity/badge.fsm", flags);
        assert!(output.code == 2 && output.stderr.contains(message), "{flags:?}: {}", output.stderr);
    }
}

#[test]
fn a_secret_whose_automaton_is_too_large_is_undecided() {
    let output = run("opacity models/opacity/dubreil.fsm --secret-language", &[&format!(".* a{}", " .".repeat(14))]);
    assert!(output.code == 3 && output.stdout.contains("limit of 20000"), "{}{}", output.stdout, output.stderr);
}
