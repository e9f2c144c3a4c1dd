//! Diagrams as engines run them, each with a leak that goes by control flow, and a harmless twin.

use crate::support::{Scratch, ifcert};

pub fn exit_code(model: &str, policy: &str) -> i32 {
    let scratch = Scratch::new();
    let (model, policy) = (scratch.file("model.bpmn", model), scratch.file("policy.toml", policy));
    ifcert(&["check", &model, "--policy", &policy]).code
}

pub fn case(name: &str) -> [String; 2] {
    let folder = format!("{}/tests/cli/bpmn/faults/{name}", env!("CARGO_MANIFEST_DIR"));
    ["bpmn", "toml"].map(|ending| std::fs::read_to_string(format!("{folder}.{ending}")).unwrap())
}

#[test]
fn each_leaks_and_its_twin_passes() {
    for (name, from, to) in [
        // Then the token that waits for the reply can reach only the empty input, and the join waits for it.
        ("inclusive-join", r#"sourceRef="choose" targetRef="merge""#, r#"sourceRef="choose" targetRef="join""#),
        ("cancelled-downgrader", r#"sourceRef="b" targetRef="tell""#, r#"sourceRef="dg" targetRef="tell""#),
        (
            "downgrader-in-empty-collection",
            "</multiInstanceLoop",
            "<loopCardinality>2</loopCardinality></multiInstanceLoop",
        ),
        ("uncaught-error", r#""note", salary"#, r#""note", 0"#),
    ] {
        let [model, policy] = case(name);
        assert_eq!(exit_code(&model, &policy), 1, "{name}");
        let twin = model.replace(from, to);
        assert_eq!(exit_code(&twin, &policy), 0, "{name}");
    }
}

#[test]
fn an_uncaught_error_is_a_plain_end_only_where_camunda_7_may_run_it() {
    let [model, policy] = case("uncaught-error");
    let engines = [
        "http://camunda.org/schema/1.0/bpmn",
        "http://camunda.org/schema/zeebe/1.0",
        "http://flowable.org/bpmn",
        "http://www.jboss.org/drools",
    ];
    for (kept, expected) in [(engines[0], 1), (engines[1], 0), (engines[2], 0), (engines[3], 0), ("none", 1)] {
        let others = engines.iter().enumerate().filter(|(_, engine)| **engine != kept);
        let model = others.fold(model.clone(), |model, (at, engine)| model.replace(engine, &format!("urn:other{at}")));
        assert_eq!(exit_code(&model, &policy), expected, "{kept}");
    }
}
