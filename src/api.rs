//! The library's four steps: load a model, label it by a policy, check it, verify a certificate.
//! Every type is opaque, so that the net and the engines stay free to change.

use crate::analysis::certify::{self, Engine, Request};
use crate::budget::{Budget, deep_stack};
use crate::criteria::Criterion;
use crate::error::{Error, Result};
use crate::formats::{self, source::Source};
use crate::net::Classification;
use crate::report::Format;
use crate::verify::{Fault, document};
use crate::{names, policy, verdict};
use clap::ValueEnum;
use std::path::Path;
use std::time::Duration;

/// The files of one model, in any format that the command reads.
pub struct Model(Vec<Source>);

impl Model {
    /// Reads the files, which together form one model. Faults in their content are found by [`Model::label`].
    pub fn load(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        paths.into_iter().map(|path| Source::read(path.as_ref())).collect::<Result<_>>().map(Self)
    }

    /// A model that is in memory. `name` stands for its path in errors and certificates.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Ok(Self(vec![Source::new(name, bytes)?]))
    }

    /// Translates the model with the policy's corrections, and resolves the policy's names in it.
    pub fn label(&self, policy: &Policy) -> Result<LabelledModel> {
        let label = || policy::Labelled::new(formats::compile(&self.0, &policy.0.corrections)?, policy.0.clone());
        on_deep_stack(label).map(LabelledModel)
    }
}

/// What is secret, and from whom. The default leaves a net with the labels in its file.
#[derive(Clone, Debug, Default)]
pub struct Policy(policy::Policy);

impl Policy {
    /// Reads a policy file, and the matrices that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        policy::Policy::read(Some(path.as_ref())).map(Self)
    }

    /// A policy that is in memory. `name` stands for its path, also when a matrix is looked for beside it.
    pub fn parse(name: &str, toml: &str) -> Result<Self> {
        policy::Policy::parse(&Source::new(name, toml)?).map(Self)
    }
}

/// How to check. The default is all nine criteria under dynamic classification, on the symbolic
/// engine, without evidence and without limits.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    criteria: Vec<String>,
    classification: Classification,
    evidence: bool,
    timeout: Option<Duration>,
    memory_mib: Option<u64>,
}

impl Options {
    /// Checks only the criteria with these names, such as `NoRead`.
    pub fn criteria(self, names: &[&str]) -> Self {
        Self { criteria: names.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    /// Never changes a label. This misses secrets that are copied into unlabelled data.
    pub fn static_labels(self) -> Self {
        Self { classification: Classification::Static, ..self }
    }

    /// Adds what lets [`LabelledModel::verify`] confirm that the list of violations is complete.
    pub fn with_evidence(self) -> Self {
        Self { evidence: true, ..self }
    }

    /// Gives up after this time.
    pub fn timeout(self, time: Duration) -> Self {
        Self { timeout: Some(time), ..self }
    }

    /// Gives up once the whole process holds this much memory.
    pub fn memory_mib(self, mib: u64) -> Self {
        Self { memory_mib: Some(mib), ..self }
    }

    fn budget(&self) -> Budget {
        Budget::new(self.timeout, self.memory_mib)
    }

    fn request(&self) -> Result<Request> {
        let known = Criterion::ALL.map(|criterion| criterion.to_string());
        let unknown = |name| Error::usage(names::unknown("criterion", name, known.iter().map(String::as_str)));
        let named = self.criteria.iter().map(|name| Criterion::from_str(name, true).map_err(|_| unknown(name)));
        let request = Request::new(&named.collect::<Result<Vec<_>>>()?, self.classification, Engine::Symbolic);
        Ok(Request { evidence: self.evidence, ..request })
    }
}

/// A model with its policy.
pub struct LabelledModel(policy::Labelled);

impl LabelledModel {
    /// Certifies each of the policy's requirements. Meeting a limit is no error: it shows in the certificate.
    pub fn check(&self, options: &Options) -> Result<Certificate> {
        on_deep_stack(|| {
            let request = options.request()?;
            let certified = certify::certify(&self.0, &request, &options.budget())?;
            let report = crate::report::check::report(&certified, true);
            let render = |format| {
                let mut bytes = Vec::new();
                report.render(format, &mut bytes).map_err(|error| Error::usage(error.to_string()))?;
                Ok(String::from_utf8_lossy(&bytes).into_owned())
            };
            let violation = |shown: certify::Shown| {
                let (rule, source, target, via) = shown.part.breach(&shown.violation.leak).key();
                Violation {
                    criterion: rule.to_string(),
                    source: source.to_owned(),
                    target: target.to_owned(),
                    via: via.map(str::to_owned),
                    requirement: shown.part.name.clone(),
                    waived: shown.waiver.is_some(),
                }
            };
            Ok(Certificate {
                verdict: report.verdict,
                violations: certified.violations().map(violation).collect(),
                json: render(Format::Json)?,
                text: render(Format::Text)?,
            })
        })
    }

    /// Checks a certificate's JSON against this model without the engine. Of `options`, only the limits apply.
    pub fn verify(&self, json: &str, options: &Options) -> Result<Verification> {
        let answer =
            on_deep_stack(|| document::verify(&Source::new("certificate", json)?, &self.0, &options.budget()))?;
        Ok(match answer.map(|accepted| accepted.unproved) {
            Ok(None) => Verification::Confirmed,
            Ok(Some(stop)) | Err(Fault::Stopped(stop)) => Verification::Unproved(stop.to_string()),
            Err(Fault::Refused(why)) => Verification::Refused(why),
        })
    }
}

/// Readers and diagrams recurse deeper than a caller's stack may allow.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| match deep_stack().spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(Error::usage(format!("cannot start a thread: {error}"))),
    })
}

/// The result of a check. It displays as the command's text.
#[derive(Clone, Debug)]
pub struct Certificate {
    verdict: verdict::Verdict,
    violations: Vec<Violation>,
    json: String,
    text: String,
}

impl Certificate {
    /// Whether the model is certified.
    pub fn verdict(&self) -> Verdict {
        match self.verdict {
            verdict::Verdict::Holds => Verdict::Holds,
            verdict::Verdict::Violated => Verdict::Violated,
            verdict::Verdict::Unknown => Verdict::Unknown,
        }
    }

    /// All that were found, the waived ones too.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    /// The whole certificate, with witnesses and notes, as `ifcert check --format json` writes it.
    pub fn json(&self) -> &str {
        &self.json
    }
}

impl std::fmt::Display for Certificate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// The answer of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Everything was decided, and no violation is left unwaived.
    Holds,
    /// At least one violation is not waived.
    Violated,
    /// None was found, but something stayed undecided. This is not a pass.
    Unknown,
}

/// One violation, by the ids in the model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// Such as `StrongCond`.
    pub criterion: String,
    /// The secret, for most criteria.
    pub source: String,
    /// The observing activity, for most criteria.
    pub target: String,
    /// The decision, place or writer in between, if the criterion has one.
    pub via: Option<String>,
    /// The name of the requirement that it breaks.
    pub requirement: String,
    /// Whether the policy accepts it.
    pub waived: bool,
}

/// What became of a certificate, whatever its own verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verification {
    /// Its verdict and its list of violations are true of the model.
    Confirmed,
    /// It is false, or of another model, for this reason.
    Refused(String),
    /// Nothing false was found, but for this reason its list is not known to be complete.
    Unproved(String),
}
