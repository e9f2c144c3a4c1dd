//! The certificate that each model of a batch is compared with.

use crate::error::{Error, Result};
use crate::formats::source::Source;
use crate::policy::baseline::Baseline;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(super) enum Baselines {
    /// The same for all models, if any.
    One(Option<PathBuf>),
    /// An earlier batch's certificates, by the two halves of their names.
    Reports(BTreeMap<String, BTreeMap<String, PathBuf>>),
}

impl Baselines {
    /// `reports` is where this batch writes its own.
    pub(super) fn find(path: Option<&Path>, reports: Option<&Path>) -> Result<Self> {
        let Some(folder) = path.filter(|path| path.is_dir()) else {
            path.map(|path| Baseline::parse(&Source::read(path)?)).transpose()?;
            return Ok(Self::One(path.map(Path::to_owned)));
        };
        if reports.is_some_and(|reports| reports.canonicalize().ok() == folder.canonicalize().ok()) {
            return Err(Error::in_file(folder, "the reports would replace the baseline; name another folder for them"));
        }
        let mut found: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for entry in folder.read_dir().map_err(|e| Error::in_file(folder, format!("cannot be read: {e}")))?.flatten() {
            if let Some((name, unique)) =
                entry.file_name().to_str().and_then(|it| it.strip_suffix(".json")?.rsplit_once('-'))
            {
                found.entry(name.to_owned()).or_default().insert(unique.to_owned(), entry.path());
            }
        }
        if found.is_empty() {
            return Err(Error::in_file(folder, "it holds no certificate; `ifcert batch --reports` writes them"));
        }
        Ok(Self::Reports(found))
    }

    /// A model that has moved is known by its name, if no other model has that, then or now.
    pub(super) fn of(&self, name: &str, unique: &str, is_alone: impl FnOnce() -> bool) -> Option<PathBuf> {
        match self {
            Self::One(path) => path.clone(),
            Self::Reports(found) => {
                let namesakes = found.get(name)?;
                namesakes
                    .get(unique)
                    .or_else(|| namesakes.values().next().filter(|_| namesakes.len() == 1 && is_alone()))
                    .cloned()
            }
        }
    }
}
