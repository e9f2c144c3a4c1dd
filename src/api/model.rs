//! A model and a policy, from files or from memory.

use super::{Options, on_deep_stack};
use crate::error::Result;
use crate::formats::{self, source::Source};
use crate::policy;
use std::path::Path;

/// The files of one model, in any format that the command reads.
pub struct Model(std::sync::Arc<[Source]>);

impl Model {
    /// Reads the files, which together form one model. Faults in their content are found by [`Model::label`].
    pub fn load(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        crate::formats::read(paths).map(|sources| Self(sources.into()))
    }

    /// A model that is in memory. `name` stands for its path in errors and certificates.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::from_files([(name, bytes)])
    }

    /// A model of several files that are in memory, each with its name.
    pub fn from_files(files: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Vec<u8>>)>) -> Result<Self> {
        files.into_iter().map(|(name, bytes)| Source::new(name.as_ref(), bytes)).collect::<Result<_>>().map(Self)
    }

    /// Translates the model with the policy's corrections, and resolves the policy's names in it.
    pub fn label(&self, policy: &Policy) -> Result<LabelledModel> {
        self.label_within(policy, &Options::default())
    }

    /// As [`Model::label`], within the limits of `options`. Meeting one is an error that has a
    /// [`limit`](crate::Error::limit).
    pub fn label_within(&self, policy: &Policy, options: &Options) -> Result<LabelledModel> {
        let label = || policy::Labelled::compile(self.0.clone(), policy.0.clone());
        options.run(|budget| budget.reading(label)).map(LabelledModel)
    }

    /// A commented policy with the model's own names and every assumption made, as `ifcert policy init` writes it.
    pub fn policy_template(&self) -> Result<String> {
        on_deep_stack(|| Ok(policy::template(&formats::compile(&self.0, &Default::default())?)))
    }
}

/// What is secret, and from whom. The default leaves a net with the labels in its file.
#[derive(Clone, Debug, Default)]
pub struct Policy(pub(super) policy::Policy);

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

/// A model with its policy. Each analysis is a method of it, and any number of them may run at once.
pub struct LabelledModel(pub(super) policy::Labelled);
