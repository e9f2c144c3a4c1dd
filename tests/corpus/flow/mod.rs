//! The symbolic engine against the answers of Anica and of the Model Checking Contest.

use crate::support::{Output, Scratch, anica_question, command, ifcert, text};
use crate::{corpus, rows};

/// Anica counts a High self-loop as a cause. It changes no marking, so it has no tie.
const SELF_LOOPS: [&str; 2] = ["sync15", "sync19"];

#[test]
fn anica_s_nets_get_their_verdicts() {
    let (scratch, nets) = (Scratch::new(), rows("anica/nets.tsv"));
    assert_eq!(nets.len(), 149);
    for row in nets {
        let net = format!("{}/{}", row["set"], row["net"]);
        let output = Output::of(command().args(anica_question(&net, &scratch)).args(["--format", "json"]));
        let secure = row["expected_verdict"] == "secure" || SELF_LOOPS.contains(&row["net"].as_str());
        assert_eq!(output.code, i32::from(!secure), "{net}: {}", output.stderr);
        assert_eq!(output.json()["complete"], true, "{net}");
    }
}

#[test]
fn the_contest_s_nets_have_their_states_and_bounds() {
    let nets = rows("mcc/answers.tsv");
    assert_eq!(nets.len(), 40);
    for row in nets {
        let model = corpus(&format!("mcc/{}.pnml.gz", row["instance"]));
        let result = ifcert(&["states", text(&model), "--format", "json"]).json();
        assert_eq!(result["states"], row["states"].as_str(), "{}", row["instance"]);
        assert_eq!(result["max_tokens_in_place"].to_string(), row["max_tokens_in_place"], "{}", row["instance"]);
    }
}
