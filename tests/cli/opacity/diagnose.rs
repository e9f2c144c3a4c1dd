//! Example 4, the auction's host, and runs that fall silent.

use super::{AUCTION, PAPER, run, transitions};
use crate::support::Scratch;
use serde_json::{Value, json};

fn property(line: &str, more: &[&str]) -> Value {
    run(&format!("diagnose {line} --format json"), more).json()["properties"][0].take()
}

fn answers(property: &Value) -> Value {
    json!([property["diagnosable"], property["delay"], property["predictable"]])
}

#[test]
fn example_4_is_predictable_from_x_but_only_diagnosable_from_z() {
    assert_eq!(answers(&property(PAPER, &[])), json!([true, 1, true]));
    let late = format!("{PAPER} --administrator-observes Z,Y,delta");
    assert_eq!(answers(&property(&late, &[])), json!([true, 2, false]));
    assert_eq!(run(&format!("diagnose {late}"), &[]).code, 0);
    assert_eq!(run(&format!("diagnose {late} --require predictable"), &[]).code, 1);
}

#[test]
fn a_fault_that_is_never_noticed_shows_two_endless_runs() {
    let witness = &property("models/opacity/dubreil.fsm --fault a_phi", &[])["undiagnosed"];
    assert_eq!(witness["cause"], "cycle");
    assert_eq!(transitions(&witness["faulty"]), ["a", "Y", "a_phi", "c", "delta"]);
    assert_eq!(transitions(&witness["innocent"]), ["a", "Y", "tau", "c", "delta"]);
    assert_eq!(witness["faulty"]["loop_start"], 4);
}

#[test]
fn the_host_cannot_see_the_leak_coming_and_notices_it_only_by_whose_bid_arrives() {
    let by_name = property(AUCTION, &["--secret", "has not bid"]);
    assert_eq!(answers(&by_name), json!([false, null, false]));
    assert_eq!(answers(&property(AUCTION, &["--secret", "has not bid", "--see-modes"])), json!([true, 1, false]));
}

#[test]
fn deadlocks_and_silent_loops_hide_a_fault_unless_they_are_ignored() {
    let scratch = Scratch::new();
    for (last, cause, flag) in [("(2,a,2)", "deadlock", "deadlocks"), ("(1,tau,1)", "silent-loop", "silent-loops")] {
        let model = scratch.file("m.aut", format!("des (0,3,3)\n(0,a,0)\n(0,f,1)\n{last}"));
        let line = "--fault f --administrator-observes a";
        assert_eq!(property(line, &[&model])["undiagnosed"]["cause"], cause);
        assert_eq!(property(line, &[&model, "--ignore", flag])["diagnosable"], true);
    }
}

#[test]
fn each_failure_type_is_judged_on_its_own() {
    let scratch = Scratch::new();
    let types =
        "<FailureTypes> A <FailureEvents> X </FailureEvents> B <FailureEvents> tau </FailureEvents> </FailureTypes>";
    let output = run("diagnose models/opacity/dubreil.fsm --format json --fault-types", &[&scratch.file("t", types)]);
    let properties = &output.json()["properties"];
    assert_eq!(
        json!([output.code, properties[0]["diagnosable"], properties[1]["diagnosable"]]),
        json!([1, true, false])
    );
}
