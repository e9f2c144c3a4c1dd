//! No pass that is empty, or that an unknown could overturn.

use super::{Case, all};
use serde_json::json;

const STRICT: &[&str] = &["check", "--strict"];

#[test]
fn no_model_with_room_for_a_leak_passes_and_its_harmless_twin_does() {
    let quiet = "[reads]\nBye = []";
    for (name, from, to, tables) in [
        ("missing-decision-table", "[data]", "[reads]\nRule = []\nView = ['band']\n[data]", ""),
        ("secret-goes-outside", "[data]", "outside = 'neutral'\n[data]", quiet),
        ("mail-connector", "=salary", "=1", quiet),
        ("send-without-inputs", "[writes]", "Reply = []\n[writes]", ""),
        ("correction-hides-a-read", r#"View_rsalary"><sourceRef>salary</sourceRef>"#, r#"View_rsalary">"#, ""),
        (
            "correlation-key",
            r#"correlationKey="=salary""#,
            r#"correlationKey="=ticket""#,
            "[reads]\nget = ['salary']\nshow = []\n[writes]\nget = ['salary']",
        ),
        ("next-instance", "<targetRef>cache", "<targetRef>secret", ""),
        ("pool-starts-a-process", r#"sourceRef="Back" targetRef="s2""#, r#"sourceRef="Customer" targetRef="s2""#, ""),
        ("bpel-correlation", r#"<correlations><correlation set="k" initiate="no"/></correlations>"#, "", ""),
        ("computed-error-code", "=secret", "A", "[reads]\ntell = []\ne = ['secret']"),
        ("skip-expression", "${secret}", "${urgent}", "[reads]\ntell = []\ne = ['secret']"),
    ] {
        // The twin's further tables answer other questions, and do not make the model itself pass.
        let case = Case::fault(name);
        for (case, codes) in
            [(case.clone(), &[1, 3][..]), (case.and(tables), &[1, 3]), (case.edited(from, to).and(tables), &[0])]
        {
            let output = case.run(STRICT);
            assert!(codes.contains(&output.code), "{name}: {}{}", output.stdout, output.stderr);
        }
    }
}

#[test]
fn an_empty_pass_is_a_question() {
    let case = Case::fault("no-observer");
    assert_eq!(all(&case.ends(3, STRICT)["questions"], "code"), ["no-observer"]);
    let drawn =
        "box Client; pool Firm {; task work <salary; sendTask tell <note; start -> work -> tell; }; tell => Client m";
    let sound = Case::drawn(drawn, "subjects.Client = 'Low'\ndata.salary = 'High'");
    assert_eq!(sound.ends(0, STRICT)["questions"], json!([]));
    for (twin, code) in [
        (sound.edited("data.salary = 'High'", ""), "no-secret"),
        (sound.edited("<sourceRef>salary", "<sourceRef>note"), "unread-secret"),
        (sound.edited("'Low'", "'neutral'"), "no-observer"),
    ] {
        assert_eq!(all(&twin.ends(3, STRICT)["questions"], "code"), [code]);
        assert!(all(&twin.ends(0, &["check"])["notes"], "code").contains(&"open-questions"));
    }
    assert!(!all(&sound.ends(0, &["check"])["notes"], "code").contains(&"open-questions"));
}

#[test]
fn only_the_unseen_code_that_matters_is_asked_about_and_the_named_line_answers() {
    let case = Case::fault("send-without-inputs");
    let questions = &case.ends(3, STRICT)["questions"];
    assert_eq!(all(questions, "element"), ["Reply"]);
    assert!(all(questions, "text")[0].contains(r#"[reads] "Reply" = [...]"#), "{questions}");
    case.and("[[deny]]\nelement = 'Reply'\ncode = '*'").ends(0, STRICT);
    // A denial never removes what the files state.
    let stated = Case::fault("correction-hides-a-read").edited("View=[]", "");
    let denied = stated.and("[[deny]]\nelement = 'View'\nreads = ['salary']").ends(1, STRICT);
    assert!(all(&denied["notes"], "code").contains(&"unused-denial"));
}

#[test]
fn the_policy_can_ask_for_it_and_policy_init_does() {
    let mut case = Case::fault("secret-goes-outside");
    case.ends(0, &["check"]);
    case.policy.insert_str(0, "strict = true\n");
    assert_eq!(case.ends(3, &["check"])["verdict"], "unknown");
    assert!(crate::support::ifcert(&["policy", "init", "models/loan.bpmn"]).stdout.contains("\nstrict = true\n"));
}

#[test]
fn a_waiver_that_would_cover_later_messages_is_a_question() {
    let case = Case::fault("waiver-for-one-message");
    for (terms, code) in
        [("target = 'Client'", 3), ("source = 'Investigate'", 3), ("message = '*'", 3), ("message = ['m0', 'm1']", 0)]
    {
        let result = case.and(&format!("[[waiver]]\n{terms}\nreason = 'known'")).ends(code, STRICT);
        assert_eq!(all(&result["questions"], "code").contains(&"broad-waiver"), code == 3, "{terms}");
    }
}

#[test]
fn verify_takes_open_questions_as_true_and_refuses_a_pass_that_drops_them() {
    let case = Case::fault("send-without-inputs");
    let mut certificate = case.ends(3, &["check", "--strict", "--evidence"]);
    assert_eq!(case.verify(&certificate, &[]).code, 0);
    (certificate["verdict"], certificate["questions"]) = (json!("holds"), json!([]));
    let refused = case.verify(&certificate, &[]);
    assert!(refused.code == 1 && refused.stdout.contains("no strict pass"), "{}", refused.stdout);
}

#[test]
fn a_limit_is_no_strict_pass() {
    Case::fault("send-without-inputs").ends(3, &["check", "--strict", "--timeout", "0"]);
}
