//! New, unchanged and fixed findings between two versions.

use super::{Case, all};
use crate::support::{Scratch, ifcert};
use serde_json::{Value, json};

/// A secret investigation that delays one message, and then two.
fn versions() -> (Case, Case) {
    let after = Case::fault("waiver-for-one-message");
    (Case { model: Case::fault("waiver-for-one-message-before").model, ..after.clone() }, after)
}

fn kept(scratch: &Scratch, certificate: &Value) -> String {
    scratch.file("baseline.json", certificate.to_string())
}

#[test]
fn a_known_violation_is_new_once_it_gains_a_message() {
    let ((before, after), scratch) = (versions(), Scratch::new());
    let baseline = kept(&scratch, &before.ends(1, &["check"]));
    let same = before.ends(0, &["check", "--strict", "--baseline", &baseline]);
    assert_eq!((all(&same["violations"], "change"), &same["fixed"]), (vec!["unchanged"], &json!([])));
    for flags in [&[][..], &["--first"], &["--no-grades"]] {
        let grown = after.ends(1, &[&["check", "--baseline", &baseline], flags].concat());
        assert_eq!(
            (&grown["violations"][0]["change"], &grown["violations"][0]["messages"]),
            (&json!("new"), &json!(["m0", "m1"]))
        );
    }
    let sarif = after.run(&["check", "--baseline", &baseline, "--format", "sarif"]).json();
    assert_eq!(sarif["runs"][0]["results"][0]["baselineState"], "new");
    let repaired = before
        .edited("Investigate=\"High\"", "Investigate='High'\nAnswer='Downgrade'")
        .ends(0, &["check", "--baseline", &baseline]);
    assert_eq!(
        (all(&repaired["fixed"], "source"), &repaired["newly_trusted"]),
        (vec!["Investigate"], &json!(["Answer"]))
    );
}

#[test]
fn it_is_new_once_the_files_show_it_or_it_gains_a_secret() {
    let (assumed, scratch) = (Case::fault("condition-without-writer"), Scratch::new());
    let baseline = kept(&scratch, &assumed.ends(1, &["check"]));
    assumed.ends(0, &["check", "--baseline", &baseline]);
    assumed.edited("wantsCopy", "salary").ends(1, &["check", "--no-grades", "--baseline", &baseline]);
    let drawn = "box Client; pool Firm {; task sum <a >total; task log <b; sendTask tell <total; start -> sum -> log -> tell; }; tell => Client m";
    let one = Case::drawn(drawn, "subjects.Client = 'Low'\ndata = {a = 'High', b = 'High'}");
    let baseline = kept(&scratch, &one.ends(1, &["check"]));
    let two = one.and("reads.sum = ['a', 'b']").ends(1, &["check", "--baseline", &baseline]);
    assert_eq!(two["violations"][0]["secrets"], json!(["a", "b"]));
}

#[test]
fn an_old_baseline_is_compared_by_its_keys_with_a_warning() {
    let ((before, after), scratch) = (versions(), Scratch::new());
    let mut old = before.ends(1, &["check"]);
    for violation in old["violations"].as_array_mut().unwrap() {
        violation.as_object_mut().unwrap().retain(|key, _| !["rests_on", "secrets", "messages"].contains(&&**key));
    }
    let baseline = kept(&scratch, &old);
    assert!(all(&after.ends(0, &["check", "--baseline", &baseline])["notes"], "code").contains(&"old-baseline"));
    assert_eq!(
        all(&after.ends(3, &["check", "--strict", "--baseline", &baseline])["questions"], "code"),
        ["old-baseline"]
    );
    let output = after.run(&["check", "--baseline", &scratch.file("other.json", "{\n\"format\": 1}")]);
    assert!(output.code == 2 && output.stderr.contains("other.json:2: this is no certificate"), "{}", output.stderr);
}

#[test]
fn verify_needs_the_baseline_and_holds_the_certificate_to_it() {
    let ((before, after), scratch) = (versions(), Scratch::new());
    let baseline = kept(&scratch, &before.ends(1, &["check"]));
    let certificate = before.ends(0, &["check", "--evidence", "--baseline", &baseline]);
    assert_eq!(before.verify(&certificate, &[]).code, 0);
    let mut forged = after.ends(1, &["check", "--evidence", "--baseline", &baseline]);
    forged["violations"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| it["waived"] = certificate["violations"][0]["waived"].clone());
    forged["verdict"] = json!("holds");
    forged["requirements"][0]["verdict"] = json!("holds");
    assert_eq!(after.verify(&forged, &[]).code, 1);
    let moved = scratch.path("moved.json");
    std::fs::rename(&baseline, &moved).unwrap();
    assert_eq!(
        (before.verify(&certificate, &[]).code, before.verify(&certificate, &["--baseline", &moved]).code),
        (3, 0)
    );
}

#[test]
fn a_batch_takes_the_reports_of_an_earlier_one() {
    let ((before, after), scratch) = (versions(), Scratch::new());
    let (models, reports) =
        ([scratch.file("a.bpmn", &before.model), scratch.file("b.bpmn", &before.model)], scratch.path("reports"));
    scratch.file("policy.toml", &before.policy);
    let batch = |flags: &[&str]| ifcert(&[&["batch", &models[0], &models[1], "--jobs", "1"], flags].concat());
    assert_eq!(batch(&["--reports", &reports]).code, 1);
    assert_eq!(batch(&["--baseline", &reports, "--strict"]).code, 0);
    scratch.file("b.bpmn", &after.model);
    let lines: Value =
        batch(&["--baseline", &reports]).stdout.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(
        (&lines[0]["verdict"], &lines[0]["new_count"], &lines[1]["verdict"]),
        (&json!("holds"), &json!(0), &json!("violated"))
    );
    assert_eq!(batch(&["--baseline", &reports, "--reports", &reports]).code, 2);
    assert_eq!(batch(&["--baseline", &scratch.path("missing")]).code, 2);
}
