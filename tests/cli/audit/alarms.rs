//! What a finding rests on, and answering findings one by one.

use super::{Case, all};
use serde_json::json;

#[test]
fn an_alarm_that_needs_an_assumption_names_it() {
    for (name, element) in [("outside-links-two-ends", "outside"), ("condition-without-writer", "G")] {
        let case = Case::fault(name);
        for violation in case.ends(1, &["check"])["violations"].as_array().unwrap() {
            assert!(all(&violation["rests_on"], "element").contains(&element), "{violation}");
            assert_eq!(violation["secrets"], json!(["salary"]));
        }
        for flag in ["--no-grades", "--first"] {
            assert!(case.ends(1, &["check", flag])["violations"][0]["rests_on"].is_null());
        }
    }
    let stated = Case::fault("condition-without-writer").edited("wantsCopy", "salary").ends(1, &["check"]);
    assert!(stated["violations"].as_array().unwrap().iter().all(|violation| violation["rests_on"] == json!([])));
}

#[test]
fn shown_findings_come_first_and_the_headline_counts_the_list() {
    let drawn = "box A; box B; pool Firm {; task work <salary; sendTask pay <salary
        start -> work -> xor -> hint -> pay; xor -> pay; }; hint => A m1; pay => B m2";
    let text = Case::drawn(drawn, "subjects = {A = 'Low', B = 'Low'}\ndata.salary = 'High'").run(&["check"]).stdout;
    assert!(text.find("B learns of 'salary'").unwrap() < text.find("A learns of 'salary'").unwrap(), "{text}");
    let listed = text.matches("\n  [").count();
    assert!(text.contains(&format!("\n{listed} findings, from 2 causes")), "{text}");
    assert!(text.contains(&format!("Shown by the files: 1; assumed: {}.", listed - 1)), "{text}");
}

#[test]
fn a_reply_that_echoes_a_secret_is_no_second_cause() {
    let result = Case::fault("pool-echoes").ends(1, &["check"]);
    assert!(result["summary"].as_str().unwrap().starts_with("1 finding, from 1 cause"), "{}", result["summary"]);
    for violation in result["violations"].as_array().unwrap() {
        assert_eq!((&violation["secrets"], &violation["messages"]), (&json!(["m0"]), &json!(["m3"])));
    }
}

#[test]
fn branches_that_rejoin_unseen_tell_nothing_without_timing() {
    let mut case = Case::fault("branches-rejoin");
    case.ends(1, &["check"]);
    case.policy.insert_str(0, "timing = 'unobservable'\n");
    let certificate = case.ends(0, &["check", "--evidence"]);
    assert_eq!((&certificate["timing"], case.verify(&certificate, &[]).code), (&json!("unobservable"), 0));
    let with_branch = |branch: &str| {
        let drawn = format!(
            "box Client; pool Firm {{; task work <salary; sendTask tell <note; {branch}
            start -> work -> xor1; xor1 -> a if salary; xor1 -> xor2 -> tell; }}; tell => Client m"
        );
        Case::drawn(&drawn, "timing = 'unobservable'\nsubjects.Client = 'Low'\ndata.salary = 'High'")
    };
    with_branch("a -> xor2").ends(0, &["check"]);
    for open in [
        "task a >note; a -> xor2",
        "a -> end",
        "a -> xor1",
        "a -> xor2; a -> b -> xor2",
        "a -> xor2; a => Client m2",
        "receiveTask a; a -> xor2; Client => a m2",
        "intermediateCatchEvent a +timer; a -> xor2",
        "a -> xor2; boundaryEvent late attachedToRef=a +timer; late -> end",
    ] {
        assert_eq!(with_branch(open).run(&["check"]).code, 1, "{open}");
    }
}

#[test]
fn a_waiver_may_name_the_gateway_or_one_message() {
    Case::fault("waiver-names-gateway").ends(0, &["check"]);
    let after = Case::fault("waiver-for-one-message").and("[[waiver]]\nmessage = 'answer'\nreason = 'known'");
    let before = Case { model: Case::fault("waiver-for-one-message-before").model, ..after.clone() };
    let certificate = before.ends(0, &["check", "--evidence"]);
    assert!(!all(&certificate["notes"], "code").contains(&"unused-waiver"));
    assert_eq!(before.verify(&certificate, &[]).code, 0);
    after.ends(1, &["check", "--first"]);
    let mut forged = after.ends(1, &["check", "--evidence"]);
    for violation in forged["violations"].as_array_mut().unwrap() {
        (violation["waived"], violation["messages"]) = (json!("known"), json!(["m0"]));
    }
    forged["verdict"] = json!("holds");
    forged["requirements"][0]["verdict"] = json!("holds");
    assert_eq!(after.verify(&forged, &[]).code, 1);
}

#[test]
fn each_name_that_a_report_prints_can_be_used_in_a_policy() {
    Case::fault("name-as-shown").ends(1, &["check"]);
    let drawn = "box Client; pool Firm {; task work name=Work <salary; sendTask tell name=Tell
        start -> work -> xor1 -> tell; xor1 -> end; }; tell => Client m1";
    let case = Case::drawn(drawn, "subjects.Client = 'Low'\ndata.salary = 'High'").edited(" name='m1'", "");
    let text = case.run(&["check"]).stdout;
    let (gateway, message) = ("exclusive gateway after Work", "message from Tell");
    assert!(text.contains(&format!("'{gateway}'")) && text.contains(&format!("'{message}'")), "{text}");
    for tables in [
        format!("[[waiver]]\nvia = '{gateway}'\nreason = 'known'"),
        format!("[[waiver]]\nmessage = '{message}'\nreason = 'known'"),
        format!("[[release]]\ndata = 'salary'\nat = '{gateway}'\nreason = 'meant'"),
        format!("[[deny]]\nelement = '{gateway}'\ndecides = 'salary'"),
        format!("[decisions]\n'{gateway}' = []"),
        format!("[activities]\n'{gateway}' = 'Downgrade'"),
    ] {
        case.and(&tables).ends(0, &["check"]);
    }
    let sent = case.and(&format!("[reads]\nTell = ['{message}']\n[decisions]\n'{gateway}' = []")).ends(0, &["check"]);
    assert!(!all(&sent["notes"], "code").contains(&"new-datum"));
}
