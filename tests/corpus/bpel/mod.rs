//! The processes of betsy and of BPEL2oWFN.

use crate::support::{Scratch, ifcert, text};
use crate::{corpus, rows};
use std::collections::BTreeSet;
use std::path::PathBuf;

fn processes(valid: bool) -> Vec<PathBuf> {
    let all = glob::glob(&format!("{}/**/*.bpel", text(&corpus("bpel")))).unwrap().map(Result::unwrap);
    all.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("sa000") != valid).collect()
}

#[test]
fn every_valid_process_is_decided_and_can_always_end() {
    let processes = processes(true);
    assert_eq!(processes.len(), 66);
    for path in &processes {
        let properties = &ifcert(&["sound", text(path), "--format", "json"]).json()["properties"];
        assert!(properties["no_dead_activities"].is_boolean(), "{path:?}");
        for property in ["safeness", "option_to_complete", "proper_completion"] {
            assert_eq!(properties[property], true, "{property} of {path:?}");
        }
        let report = ifcert(&["dataflow", text(path), "--format", "json"]).json();
        assert!(report["reason"].is_null() && report["findings"].is_array(), "{path:?}");
    }
}

#[test]
fn each_invalid_process_is_refused_by_the_rule_in_its_name() {
    let processes = processes(false);
    assert_eq!(processes.len(), 5);
    for path in &processes {
        let (output, rule) =
            (ifcert(&["sound", text(path)]), path.file_stem().unwrap().to_string_lossy().to_uppercase());
        assert!(output.code == 2 && output.stderr.contains(&format!("rule {rule}")), "{}", output.stderr);
    }
}

#[test]
fn the_net_can_reply_fault_and_exit_as_betsy_expects() {
    let fault = regex::Regex::new(r#"SoapFault\("(\w+)"\)"#).unwrap();
    let reply = regex::Regex::new(r#"<reply\s[^>]*?name="(\w+)""#).unwrap();
    let mut questions = BTreeSet::new();
    for row in rows("bpel/expected.tsv") {
        let (path, scenario) = (corpus(&format!("bpel/{}", row["file"])), &row["scenario_and_expected_reply"]);
        let goal = match fault.captures(scenario) {
            Some(name) => format!("marked(\"*.faulted.{}\")", &name[1]),
            None if scenario.contains("Exit()") => "marked(\"*.exited\")".to_owned(),
            None => {
                let content = std::fs::read_to_string(&path).unwrap();
                reply
                    .captures_iter(&content)
                    .map(|name| format!("finished({})", &name[1]))
                    .collect::<Vec<_>>()
                    .join(" | ")
            }
        };
        questions.insert((path, format!("EF ({goal})")));
    }
    assert!(questions.len() > 58);
    for (path, formula) in questions {
        let output = ifcert(&["temporal", text(&path), "--ctl", &formula]);
        assert_eq!(output.code, 0, "{formula} in {path:?}: {}", output.stderr);
    }
}

/// The three abstract processes name no partner links, so the policy pairs their messages.
#[test]
fn the_travel_choreography_is_stuck_if_the_airline_times_out() {
    let scratch = Scratch::new();
    let pairs = "[messages]
        SubmitTripOrder = 'ReceiveTripOrder'
        RequestPrice = 'ReceivePriceRequest'
        QuotePrice = 'ReceivePrice'
        OrderTickets = 'ReceiveOrder'
        ConfirmOrder = 'ReceiveOrderConfirmation'
        IssueItinerary = 'ReceiveItinerary'
        IssueETicket = 'ReceiveETicket'";
    let files = ["traveler", "agency", "airline"].map(|name| corpus(&format!("bpel/bpel2owfn/chor_paper_{name}.bpel")));
    let policy = scratch.file("pairs.toml", pairs);
    let arguments =
        ["sound", text(&files[0]), text(&files[1]), text(&files[2]), "--policy", &policy, "--format", "json"];
    let properties = &ifcert(&arguments).json()["properties"];
    assert_eq!((&properties["no_dead_activities"], &properties["option_to_complete"]), (&true.into(), &false.into()));
}
