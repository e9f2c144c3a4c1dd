//! `advise` and `flows`.

use super::{Case, all};
use crate::support::{Scratch, ifcert};
use serde_json::json;

#[test]
fn a_confirmation_comes_before_a_release_and_each_proposal_holds() {
    let case = Case::fault("condition-without-writer");
    let advice = case.ends(1, &["advise"]);
    let proposals = advice["proposals"].as_array().unwrap();
    assert_eq!(Vec::from_iter(proposals.iter().map(|it| all(&it["changes"], "kind"))), [["confirm"], ["release"]]);
    for (proposal, strictly) in proposals.iter().zip([0, 3]) {
        let amended = Case { policy: proposal["policy"].as_str().unwrap().to_owned(), ..case.clone() };
        assert!(amended.policy.starts_with(&case.policy));
        assert_eq!(amended.ends(0, &["advise"])["proposals"], json!([]));
        let questions = &amended.ends(strictly, &["check", "--strict"])["questions"];
        assert_eq!(all(questions, "code").contains(&"release-without-reason"), strictly == 3);
    }
}

#[test]
fn a_release_is_to_one_observer_and_as_close_to_the_secret_as_can_be() {
    let drawn =
        "box Client; box Shop; pool Bank {; task rate <report >score; task word <score >letter; sendTask tell <letter
        sendTask greet <card; start -> rate -> word -> tell -> greet; }; tell => Client m1; greet => Shop m2";
    let case = Case::drawn(drawn, "subjects = {Client = 'Low', Shop = 'Low'}\ndata.report = 'High'");
    let scratch = Scratch::new();
    let advice = case.ends(1, &["advise", "--write-policy", &scratch.path("next.toml")]);
    let changes = &advice["proposals"][0]["changes"];
    assert_eq!(["element", "data", "to"].map(|field| all(changes, field)), [["rate"], ["report"], ["Client"]]);
    assert_eq!(std::fs::read_to_string(scratch.path("next.toml")).unwrap(), advice["proposals"][0]["policy"]);
}

#[test]
fn a_leak_that_no_change_cures_is_named() {
    let drawn = "pool Firm {; lane Guest look; task look <salary; start -> look; }";
    let advice = Case::drawn(drawn, "subjects.Guest = 'Low'\ndata.salary = 'High'").ends(1, &["advise"]);
    assert_eq!(advice["proposals"], json!([]));
    assert!(advice["summary"].as_str().unwrap().contains("the leak from 'salary' to 'look'"), "{advice}");
}

#[test]
fn under_strict_a_proposal_also_answers_the_unknowns() {
    for name in ["send-without-inputs", "next-instance", "correction-hides-a-read"] {
        let case = Case::fault(name);
        let advice = case.ends(3, &["advise", "--strict"]);
        Case { policy: advice["proposals"][0]["policy"].as_str().unwrap().to_owned(), ..case }
            .ends(0, &["check", "--strict"]);
    }
}

#[test]
fn a_shared_pool_gets_its_smallest_safe_size_and_a_store_a_private_copy() {
    let remodel = |tickets: u32| {
        let model = format!(
            "net pool\npl free ({tickets})\npl a (2)\npl b (1)\ntr take a free -> busy\ntr give busy -> free\ntr use b free -> done\n"
        );
        let policy = "subjects.Guest = 'Low'\nactivities.take = 'High'\nperformers = {take = 'Staff', use = 'Guest'}";
        Case { model, policy: policy.to_owned() }.run(&["advise", "--format", "json"]).json()["remodel"].clone()
    };
    let found = remodel(1);
    assert_eq!(all(&found, "kind"), ["pool-size", "private-copy"]);
    assert!(
        found.as_array().unwrap().iter().any(|it| it["size"] == 3)
            && remodel(2) != json!([])
            && remodel(3) == json!([]),
        "{found}"
    );
    let drawn = "pool Firm {; lane Staff start keep; lane Guest look; task keep <salary >cache; task look <cache; start -> keep -> look; }";
    let advice = Case::drawn(drawn, "subjects.Guest = 'Low'\ndata.salary = 'High'").ends(1, &["advise"]);
    assert_eq!(
        (all(&advice["remodel"], "element"), all(&advice["remodel"], "subject")),
        (vec!["cache"], vec!["Guest"])
    );
}

#[test]
fn flows_is_a_matrix_that_takes_only_the_corrections_of_a_policy() {
    let case = Case::fault("condition-without-writer");
    let how = |case: &Case, subject: &str| {
        let flows = case.ends(0, &["flows"])["flows"].as_array().unwrap().clone();
        flows.into_iter().find(|it| it["data"] == "salary" && it["subject"] == subject).map(|it| it["how"].clone())
    };
    assert_eq!((how(&case, "Staff"), how(&case, "Client")), (Some(json!("reads")), Some(json!("infers"))));
    assert_eq!(how(&case.and("[activities]\nG = 'Downgrade'"), "Client"), Some(json!("infers")));
    assert_eq!(how(&case.and("[decisions]\nG = []"), "Client"), None);
    let text = ifcert(&["flows", "models/loan.bpmn"]).stdout;
    assert!(text.lines().any(|line| line.starts_with("Watchlist") && line.contains("infers")), "{text}");
    assert_eq!(ifcert(&["flows", "models/loan.bpmn", "--timeout", "0"]).code, 3);
}
