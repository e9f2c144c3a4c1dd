//! The JSON Schemas in docs/, held to what ifcert writes and reads.

use super::Setup;
use crate::check::check;
use crate::support::ifcert;
use serde_json::Value;

/// Tells what is wrong with a document, if anything.
fn schema(name: &str) -> impl Fn(&Value) -> Option<String> {
    let mut schemas = boon::Schemas::new();
    let path = format!("{}/docs/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    move |document| schemas.validate(document, index).err().map(|fault| format!("{fault:#}"))
}

#[test]
fn certificates_fit_their_schema() {
    let fault = schema("certificate");
    let everything = "data.H = 'High'\nactivities.Merge1 = 'Downgrade'\n\
        [[requirement]]\nkind = 'instance-isolation'\nsubject = 'Bidder'\nshared = 'Ticket'\n\
        [[requirement]]\nkind = 'separation-of-duty'\nactivities = ['Confirm', 'Update']\n\
        [[waiver]]\nsource = 'H'\nreason = 'known'";
    let certificates = [
        Setup::auction(everything).check(&["--evidence"]).1,
        check(&["models/auction-highest-bid.pnml", "--policy", "models/auction-requirements.toml"]).1,
        check(&["models/auction-two-bidders.pnml", "--timeout", "0", "--evidence"]).1,
        check(&["tests/cases/causal-downgraded.pnml"]).1,
    ];
    for mut certificate in certificates {
        assert_eq!(fault(&certificate), None);
        certificate["states"] = 27.into();
        assert!(fault(&certificate).is_some());
    }
}

#[test]
fn every_policy_in_the_project_fits_its_schema() {
    let fault = schema("policy");
    let files = |pattern| glob::glob(&format!("{}/{pattern}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let read = |path: glob::GlobResult| std::fs::read_to_string(path.unwrap()).unwrap();
    let mut policies: Vec<_> = files("models/**/*.toml").map(read).collect();
    // The mappings of `replay` are TOML too.
    policies.retain(|text| !text.contains("[[rule]]"));
    let manual = include_str!("../../../docs/policy.md");
    policies.extend(manual.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()));
    policies.push(ifcert(&["policy", "init", "models/auction-highest-bid.pnml"]).stdout.replace("\n# \"", "\n\""));
    assert!(policies.len() > 10);
    for policy in policies {
        assert_eq!(fault(&toml::from_str(&policy).unwrap()), None, "{policy}");
    }
}

#[test]
fn the_schema_and_the_reader_know_the_same_keys() {
    let schema: Value = serde_json::from_str(include_str!("../../../docs/policy.schema.json")).unwrap();
    let refused = |policy: &str| Setup::auction(policy).run(&[]).stderr.contains("no table or key here");
    let keys = |object: &Value| object["properties"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let table = |object: &Value| {
        keys(object).iter().filter(|&key| key != "kind").map(|key| format!("{key} = 1\n")).collect::<String>()
    };
    assert!(refused("nonsense = 1") && !refused(&table(&schema)));
    for (name, object) in schema["$defs"].as_object().unwrap().iter().filter(|(_, object)| object["type"] == "object") {
        let head = match object["properties"].get("kind") {
            Some(_) => format!("[[requirement]]\nkind = '{name}'\n"),
            None => format!("[[{name}]]\n"),
        };
        assert!(!refused(&(head + &table(object))), "{name}");
    }
}
