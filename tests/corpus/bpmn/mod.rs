//! The reference models of the BPMN Model Interchange Working Group, and ten tools' files of them.

use crate::corpus;
use crate::support::{Output, Scratch, ifcert, text};
use serde_json::Value;
use std::path::{Path, PathBuf};

fn reference(name: &str) -> PathBuf {
    corpus(&format!("bpmn/miwg-reference/{name}.bpmn"))
}

fn files(pattern: &str) -> Vec<PathBuf> {
    glob::glob(text(&corpus("bpmn").join(pattern))).unwrap().map(Result::unwrap).collect()
}

fn sound(model: &Path) -> Output {
    ifcert(&["sound", text(model), "--format", "json"])
}

fn check(models: &[PathBuf], policy: &str) -> Value {
    let scratch = Scratch::new();
    let policy = scratch.file("policy.toml", policy.replace("; ", "\n"));
    let flags = ["check", "--policy", &policy, "--format", "json", "--timeout", "300"];
    ifcert(&flags.into_iter().chain(models.iter().map(|model| text(model))).collect::<Vec<_>>()).json()
}

/// Each violation as "criterion: source > target", by the names in the files.
fn named_violations(models: &[PathBuf], policy: &str) -> Vec<String> {
    let xml: String = models.iter().map(|m| String::from_utf8_lossy(&std::fs::read(m).unwrap()).into_owned()).collect();
    let name = |id: &Value| {
        let id = id.as_str().unwrap();
        let tag = xml.split('<').find(|tag| tag.contains(&format!(" id=\"{id}\"")));
        let name = tag.and_then(|tag| tag.split(" name=\"").nth(1)?.split('"').next()).unwrap_or(id);
        name.replace("&#10;", " ").replace("&#xA;", " ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let line =
        |v: &Value| format!("{}: {} > {}", v["criterion"].as_str().unwrap(), name(&v["source"]), name(&v["target"]));
    check(models, policy)["violations"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn every_reference_model_gets_a_verdict() {
    let models = files("miwg-reference/*.bpmn");
    assert_eq!(models.len(), 21);
    for model in models {
        // The net does not count the tokens that an activity of C.3.0 waits for, which could hide a deadlock.
        let output = sound(&model);
        assert!(output.code <= 1 || output.stdout.contains("can hide a deadlock"), "{}", model.display());
        let certificate = check(std::slice::from_ref(&model), "subjects.'*' = 'Low'; activities.'*a*' = 'High'");
        assert_eq!(certificate["verdict"], "violated", "{}", model.display());
        assert!(certificate["reason"].is_null(), "{}", model.display());
    }
}

/// A translation of only what is drawn would pass each of these.
#[test]
fn finds_the_leak_that_each_assumption_is_for() {
    for (models, policy, leak) in [
        (
            &["C.1.0"][..],
            "reads.'Approve Invoice' = ['Budget']; data.Budget = 'High'; subjects.Team-Assistant = 'Low'",
            "StrongCond: Budget > Invoice review needed",
        ),
        (&["C.2.0"], "reads.'Send Order' = ['Basket']; data.Basket = 'High'; subjects.Carrier = 'Low'", "> Pick items"),
        (
            &["C.4.0"],
            "data.'Employee Details' = 'High'; subjects.outside = 'Low'",
            "StrongCond: Employee Details > outside",
        ),
        (
            &["C.5.0"],
            "data.'Customer data' = 'High'; performers.'Check if group*' = 'Agency'; subjects.Agency = 'Low'",
            "NoRead: Customer data > Check if group of connected clients exists",
        ),
        (
            &["C.8.1"],
            "data.'Employee Badge Number' = 'High'; performers.'Employee not found' = 'Desk'; subjects.Desk = 'Low'",
            "StrongCond: Employee Badge Number > Employee not found",
        ),
        (
            &["C.9.0"],
            "data.riskLevels = 'High'; messages.'Send rejection' = 'Applicant'; subjects.Applicant = 'Low'",
            "StrongCond: riskLevels > Applicant",
        ),
        (
            &["C.9.0"],
            "reads.'Manual Check' = ['Tip']; data.Tip = 'High'; messages.'Report fraud' = 'Police'; subjects.Police = 'Low'",
            "StrongCond: Tip > Police",
        ),
        (
            &["C.9.0", "C.9.1", "C.9.2"],
            "data.risks = 'High'; subjects.'Manual Check' = 'Low'",
            "NoRead: risks > Decide on application",
        ),
    ] {
        let found = named_violations(&models.iter().map(|name| reference(name)).collect::<Vec<_>>(), policy);
        assert!(found.iter().any(|line| line.ends_with(leak)), "{models:?}: {found:#?}");
    }
}

const FAULTY: [(&str, &str); 2] = [
    ("Signavio_Process_Manager_19.9.0/B.1.0-roundtrip", "has the same id as the <globalTask>"),
    // It puts a subprocess's boundary events inside it, and their flows lead out.
    ("Visual_Paradigm_11.1/A.3.0-roundtrip", "no node of the same process or subprocess"),
];

/// The round trips that changed the model, and how.
const UNFAITHFUL: [(&str, &str); 8] = [
    ("ARIS_10.2025.07/B.1.0", "one call has lost its process"),
    ("Bizagi_Modeler_2.8.0.8/B.1.0", "the calls have lost their processes"),
    ("Visual_Paradigm_11.1/B.1.0", "the calls have become subprocesses"),
    ("Bonita_BPM_7.2.3/A.3.0", "a boundary event is gone"),
    ("Bonita_BPM_7.2.3/A.4.0", "the message flows are gone"),
    ("Bonita_BPM_7.2.3/B.1.0", "the message flows are gone"),
    ("Bonita_BPM_7.2.3/C.1.0", "the message flows are gone"),
    ("Bonita_BPM_7.2.3/C.2.0", "all message flows but one are gone"),
];

#[test]
fn every_tools_file_loads_and_a_faithful_round_trip_gets_its_references_answers() {
    let models = files("miwg-exports/*/*.bpmn");
    assert_eq!(models.len(), 85);
    for model in models {
        let (path, output) = (text(&model), sound(&model));
        if let Some((_, fault)) = FAULTY.iter().find(|(file, _)| path.contains(file)) {
            assert!(output.code == 2 && output.stderr.contains(fault), "{path}: {}", output.stderr);
            continue;
        }
        assert!(output.code <= 1, "{path}: {}", output.stderr);
        let Some(name) = path.rsplit('/').next().unwrap().strip_suffix("-roundtrip.bpmn") else { continue };
        let secret = match name {
            "B.1.0" => "User Task 2",
            "C.1.0" => "Approve Invoice",
            "C.2.0" => "Pay Order",
            _ => "Task 2",
        };
        let answers = |model: &PathBuf| {
            let policy = format!("subjects.'*' = 'Low'; activities.'{secret}' = 'High'");
            let (sound, certificate) = (sound(model).json(), check(std::slice::from_ref(model), &policy));
            (sound["properties"].clone(), sound["states"].clone(), certificate["violations"].as_array().unwrap().len())
        };
        let faithful = !UNFAITHFUL.iter().any(|(file, _)| path.contains(file));
        assert!(
            if faithful {
                answers(&model) == answers(&reference(name))
            } else {
                output.json()["states"] != sound(&reference(name)).json()["states"]
            },
            "{path}"
        );
    }
}
