//! `sound` against LoLA, the Rust BPMN analyzer and fbpmn.

use crate::support::{ifcert, text};
use crate::{corpus, rows};
use serde_json::Value;

fn sound(path: &str) -> Value {
    ifcert(&["sound", text(&corpus(path)), "--format", "json", "--timeout", "120"]).json()
}

#[test]
fn agrees_with_lola_on_the_ibm_nets() {
    let nets = rows("ibm-bit/verdicts.tsv");
    assert_eq!(nets.len(), 735);
    for row in nets {
        let result = sound(&format!("ibm-bit/{}/{}.pnml.gz", row["library"], row["net"]));
        let (name, properties) = (&row["net"], &result["properties"]);
        assert_eq!(properties["safeness"], row["lack_of_sync"] == "no", "{name}");
        if row["can_always_finish"] != "-" {
            assert_eq!(properties["option_to_complete"], row["can_always_finish"] == "yes", "{name}");
        }
        if result["states"].is_string() && !row["states"].is_empty() {
            assert_eq!(result["states"], *row["states"], "{name}");
        }
        let sound = properties["safeness"] == true && properties["option_to_complete"] == true;
        assert_eq!(sound, row["sound_lola"] == "1", "{name}");
        assert_ne!(result["verdict"], "unknown", "{name}");
    }
}

#[test]
fn agrees_with_the_bpmn_analyzer() {
    // That tool calls a model whose tokens pile up a livelock, and cuts its search off there.
    let comparable = |file: &str| file.starts_with("analyzer/") && !file.ends_with("livelock.bpmn");
    let expected: Vec<_> = rows("bpmn/expected.tsv").into_iter().filter(|row| comparable(&row["file"])).collect();
    assert_eq!(expected.len(), 32);
    for row in expected {
        let result = sound(&format!("bpmn/{}", row["file"]));
        assert_eq!(result["properties"][&row["property"]], row["expected"] == "true", "{row:?}");
        if row["detail"].starts_with("Dead") {
            let mut dead: Vec<_> =
                result["dead_activities"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
            dead.sort_unstable();
            assert!(dead.iter().all(|id| row["detail"].contains(id)) && !dead.is_empty(), "{dead:?}");
        }
    }
}

/// The models and properties on which fbpmn's answer is not ours, and why.
const FBPMN_DIFFERS: [(&[&str], &[&str], &str); 6] = [
    (
        &["e004", "e005", "e006", "e039"],
        &["Sound", "MsgSound"],
        "it bounds an unbounded model, of which we say unknown",
    ),
    (&["e008", "e011"], &["Sound", "MsgSound"], "it lets the end event of a subprocess fire twice"),
    (&["e010", "e023", "e024"], &["MsgSound"], "it lets the end event of a subprocess fire twice"),
    (
        &["e025"],
        &["MsgSound"],
        "it lets an end be reached once; we allow once more for each event that does not interrupt",
    ),
    (&["e035"], &["Sound", "MsgSound"], "it never fires a subprocess's message start event; we wait for the message"),
    (&["e041"], &["Safe"], "it repeats a timer that is set for one duration"),
];

/// Its `MsgSound` is our option to complete with proper completion. Its `Sound` also wants no message unread.
#[test]
fn agrees_with_fbpmn_on_unordered_messages() {
    let mut compared = 0;
    for row in rows("bpmn/expected.tsv") {
        let Some(property) = row["property"].strip_suffix("@Bag") else { continue };
        let result = sound(&format!("bpmn/{}", row["file"]));
        let own = |name: &str| result["properties"][name].as_bool();
        let completes = own("option_to_complete").zip(own("proper_completion")).map(|(a, b)| a && b);
        let answer = match property {
            "Safe" => own("safeness"),
            "MsgSound" => completes,
            _ => completes.map(|completes| completes && !result["notes"].to_string().contains("unread-message")),
        };
        let listed = |models: &[&str]| models.iter().any(|model| row["file"].contains(model));
        let reason =
            FBPMN_DIFFERS.iter().find(|(models, properties, _)| listed(models) && properties.contains(&property));
        assert_eq!(answer == Some(row["expected"] == "true"), reason.is_none(), "{row:?} {reason:?}");
        compared += 1;
    }
    assert_eq!(compared, 135);
}
