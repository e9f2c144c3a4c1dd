//! `sound` on nets and processes.

use crate::bpmn::run;
use crate::support::{Output, Scratch, ifcert};
use serde_json::{Value, json};

/// Safeness, option to complete, proper completion and no dead activities, each as `+`, `-` or `?`.
pub fn properties(result: &Value) -> String {
    let sign = |name: &str| result["properties"][name].as_bool().map_or('?', |holds| if holds { '+' } else { '-' });
    ["safeness", "option_to_complete", "proper_completion", "no_dead_activities"].into_iter().map(sign).collect()
}

/// A net that starts on `i`. Each step is written `from>to`, with one letter for each place.
fn net(steps: &str, more: &str) -> Output {
    let places: std::collections::BTreeSet<char> = steps.chars().filter(char::is_ascii_lowercase).collect();
    let marking = |place| if place == 'i' { "<initialMarking><text>1</text></initialMarking>" } else { "" };
    let mut page: String = places.iter().map(|&p| format!("<place id='{p}'>{}</place>", marking(p))).collect();
    for (n, (from, to)) in steps.split(' ').filter_map(|step| step.split_once('>')).enumerate() {
        page += &format!("<transition id='T{n}'/>");
        page.extend(from.chars().map(|p| format!("<arc id='{p}T{n}' source='{p}' target='T{n}'/>")));
        page.extend(to.chars().map(|p| format!("<arc id='T{n}{p}' source='T{n}' target='{p}'/>")));
    }
    let scratch = Scratch::new();
    let file = scratch.file("net.pnml", format!("<pnml><net id='N' type='http://www.pnml.org/version-2009/grammar/ptnet'><page id='G'>{page}</page>{more}</net></pnml>"));
    ifcert(&["sound", &file, "--format", "json"])
}

#[test]
fn each_property_of_a_net_is_decided_by_itself() {
    for (steps, expected, code) in [
        ("i>ab a>c b>d cd>o", "++++", 0),
        ("i>ab a>o b>p", "++++", 0),
        ("i>a i>b ab>o", "+-+-", 1),
        ("i>ab a>o b>o", "-+-+", 1),
        ("i>ab a>o b>", "++-+", 1),
        ("i>o i>a a>b b>a", "+-++", 1),
        ("i>ab a>c b>c c>", "-+++", 0),
        ("i>ia a> i>", "-?++", 3),
        // However many tokens pile up on `a`, only one gets past the join.
        ("i>bc b>ab ac>o b>p", "--++", 1),
        ("i>io i>p", "-?-+", 1),
        ("i>ia a>b", "---+", 1),
    ] {
        let output = net(steps, "");
        assert_eq!((properties(&output.json()).as_str(), output.code), (expected, code), "{steps}");
    }
}

#[test]
fn the_final_marking_of_the_file_goes_before_the_sinks() {
    let stated = "<finalmarkings><marking><place idref='o'><text>1</text></place></marking></finalmarkings>";
    assert_eq!(properties(&net("i>o i>p", "").json()), "++++");
    assert_eq!(properties(&net("i>o i>p", stated).json()), "+-++");
}

#[test]
fn a_failure_names_its_elements_and_has_a_run() {
    let result = run(&["sound"], &["pool P { start -> xor -> a -> and -> c; xor -> b -> and }"], None).json();
    let failure = &result["failures"][0];
    let steps: Vec<_> =
        failure["witness"]["run"].as_array().unwrap().iter().map(|s| s["transition"].as_str().unwrap()).collect();
    let branch = steps[2];
    assert_eq!(steps, ["start", &format!("xor_{branch}"), branch]);
    assert_eq!((&failure["kind"], &failure["elements"]), (&json!("deadlock"), &json!([format!("{branch}_and")])));
    assert_eq!(result["dead_activities"], json!(["c"]));
}

#[test]
fn a_search_that_is_cut_off_does_not_pass() {
    let output = ifcert(&["sound", "models/loan.bpmn", "--timeout", "0", "--format", "json"]);
    assert_eq!((properties(&output.json()).as_str(), output.code), ("????", 3));
}

#[test]
fn a_queue_without_end_leaves_only_completion_open() {
    let diagram =
        "pool P { start -> tell -> xor -> tell; xor -> end }; pool Q { start2 -> hear -> end2 }; tell => hear Word";
    let output = run(&["sound"], &[diagram], None);
    assert_eq!((properties(&output.json()).as_str(), output.code), ("+?++", 3));
}

fn text(diagram: &str, format: &str) -> String {
    let scratch = Scratch::new();
    ifcert(&["sound", &scratch.file("model.bpmn", crate::bpmn::diagram::xml(diagram)), "--format", format]).stdout
}

#[test]
fn flows_that_would_be_called_the_same_are_told_apart() {
    let stuck =
        "task a name=A; task b name=B; parallelGateway join name=Join; start -> and -> a; and -> b; orNever -> join";
    let flows = |name: &str| {
        let flow = |from| format!("sequenceFlow {from}1 sourceRef={from} targetRef=join {name}");
        text(&format!("pool P {{ {stuck}; {}; {} }}", flow("a"), flow("b")), "text")
    };
    assert!(flows("").contains("'flow from A to Join', 'flow from B to Join'"), "{}", flows(""));
    assert!(flows("name=yes").contains("'yes' (a1), 'yes' (b1)"), "{}", flows("name=yes"));
}

#[test]
fn a_lack_of_safeness_is_reported_and_not_called_waived() {
    let diagram = "pool P { start -> and -> xor -> end; and -> a -> xor; endEvent end +terminate }";
    for format in ["text", "sarif", "junit"] {
        let report = text(diagram, format);
        assert!(report.contains("Two tokens can lie"), "{report}");
        assert!(!["aived", "suppressions"].iter().any(|word| report.contains(word)), "{report}");
    }
}
