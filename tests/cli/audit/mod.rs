//! From findings to an honest pass: `--strict`, releases, baselines, `advise` and `flows`.

mod advice;
mod alarms;
mod baseline;
mod releases;
mod strict;

use crate::bpmn::diagram;
use crate::support::{Output, Scratch, ifcert};
use serde_json::Value;

/// A model and its policy, as texts.
#[derive(Clone)]
struct Case {
    model: String,
    policy: String,
}

impl Case {
    fn fault(name: &str) -> Self {
        let read = |ending| {
            std::fs::read_to_string(format!("{}/tests/cli/audit/faults/{name}.{ending}", env!("CARGO_MANIFEST_DIR")))
        };
        Self { model: read("bpmn").or_else(|_| read("bpel")).unwrap(), policy: read("toml").unwrap_or_default() }
    }

    /// In the notation of [`diagram`].
    fn drawn(text: &str, policy: &str) -> Self {
        Self { model: diagram::xml(text), policy: policy.to_owned() }
    }

    /// With `from` replaced in the model, or else in the policy.
    #[track_caller]
    fn edited(&self, from: &str, to: &str) -> Self {
        let mut edited = self.clone();
        let text = if self.model.contains(from) { &mut edited.model } else { &mut edited.policy };
        assert!(text.contains(from), "there is no {from}");
        *text = text.replace(from, to);
        edited
    }

    fn and(&self, tables: &str) -> Self {
        Self { policy: format!("{}\n{tables}\n", self.policy), ..self.clone() }
    }

    fn run(&self, words: &[&str]) -> Output {
        let scratch = Scratch::new();
        let (model, policy) = (scratch.file("model.xml", &self.model), scratch.file("policy.toml", &self.policy));
        ifcert(&[words, &[&model, "--policy", &policy]].concat())
    }

    /// The JSON of a command that must exit with `code`.
    #[track_caller]
    fn ends(&self, code: i32, words: &[&str]) -> Value {
        let output = self.run(&[words, &["--format", "json"]].concat());
        assert_eq!(output.code, code, "{}{}", output.stdout, output.stderr);
        output.json()
    }

    fn verify(&self, certificate: &Value, flags: &[&str]) -> Output {
        let scratch = Scratch::new();
        self.run(&[&["verify", &scratch.file("certificate.json", certificate.to_string())], flags].concat())
    }
}

/// The field of each item of `list`, sorted and each once.
fn all<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let texts = list.as_array().unwrap().iter().filter_map(|item| item[field].as_str());
    Vec::from_iter(texts.collect::<std::collections::BTreeSet<_>>())
}
