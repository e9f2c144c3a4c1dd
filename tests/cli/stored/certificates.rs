//! Certificates of an earlier release verify if they are still true, and only then.

use super::{RELEASE, run};
use serde_json::Value;
use std::path::Path;

/// The exit code and the result of `verify` for each certificate in `kind`, with its folder's name.
fn verified(kind: &str) -> Vec<(String, i32, Value)> {
    let pattern = format!("{}/{RELEASE}/certificates/{kind}/*/model.*", env!("CARGO_MANIFEST_DIR"));
    let verify = |model: &Path| {
        let (folder, file) = (model.parent().unwrap(), model.file_name().unwrap().display());
        let policy = if folder.join("policy.toml").exists() { " --policy policy.toml" } else { "" };
        let output = run(folder, &format!("verify certificate.json {file} --format json{policy}"));
        (folder.file_name().unwrap().display().to_string(), output.code, output.json())
    };
    glob::glob(&pattern).unwrap().map(|model| verify(&model.unwrap())).collect()
}

#[test]
fn a_true_certificate_is_accepted_with_new_evidence_if_it_must_be() {
    let results = verified("true");
    assert_eq!(results.len(), 7);
    for (name, code, result) in results {
        assert_eq!(code, 0, "{name}: {result}");
        let has = |kind: &str| result["notes"].as_array().unwrap().iter().any(|note| note["kind"] == kind);
        match name.as_str() {
            "course-registration" => assert!(result["summary"].as_str().unwrap().contains("evidence was renewed")),
            "two-tickets" | "provisioned" => assert_eq!(result["renewed"], false),
            _ => assert!(has("bound"), "{name}: {result}"),
        }
    }
}

#[test]
fn a_pass_that_a_corrected_translation_overturns_is_refused_with_the_leak() {
    let results = verified("false");
    assert_eq!(results.len(), 3);
    for (name, code, result) in results {
        let refusal = result["refusal"].as_str().unwrap_or_default();
        assert!(code == 1 && refusal.starts_with("today's translation shows NoRead"), "{name}: {result}");
    }
}
