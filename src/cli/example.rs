//! `ifcert example`: the binary carries `models/`, so that it can be tried without a checkout.

use super::common::{self, Common};
use crate::analysis::audit::{self, Audit};
use crate::analysis::certify::{Engine, Request};
use crate::error::{Error, Result};
use crate::formats::source::Source;
use crate::net::{Classification, Note, NoteKind};
use crate::policy::{Labelled, Policy};
use crate::report::{Format, check, harmless};
use include_dir::{Dir, DirEntry, File, include_dir};
use std::fs;
use std::path::{Path, PathBuf};

static MODELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

/// Check a built-in process, or write out the models that the manual uses
#[derive(clap::Args)]
#[command(after_help = "The process is a bank's, and its policy keeps a watchlist secret from the applicant.\n\
    The exit code is that of `check`: 1 for the leak, and 0 with --repaired.\n\n\
    Examples:\n  ifcert example\n  ifcert example --write .")]
pub(super) struct Arguments {
    /// Check the process after its repair
    #[arg(long)]
    repaired: bool,
    /// Check nothing, but write the folder `models` into this folder; no file is replaced
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["repaired", "format", "output", "also"])]
    write: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(Arguments { repaired, write, common }: Arguments) -> Result<u8> {
    if let Some(folder) = write {
        return write_models(&folder.join("models")).map(|()| 0);
    }
    let budget = common.budget();
    let model = source(if repaired { "loan-repaired.bpmn" } else { "loan.bpmn" })?;
    let policy = Policy::parse(&source("loan.toml")?)?;
    let labelled = Labelled::compile([model].into(), policy)?;
    let request = Request::new(&[], Classification::default(), Engine::default());
    let audit = Audit::new(request, &labelled.policy, false, None);
    let audited = audit::check(&labelled, &audit, &budget)?;
    let mut report = check::report(&audited, common.wants(Format::Json));
    let text = "this model is built in; `ifcert example --write .` writes it and its policy to ./models".to_owned();
    report.notes.push(Note { kind: NoteKind::Note, code: "built-in", text, origin: Default::default() });
    common.emit(&report)
}

fn source(name: &str) -> Result<Source> {
    Source::new(&format!("models/{name}"), MODELS.get_file(name).expect("the example is in models/").contents())
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let within = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(inner) => files(inner),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(within).collect()
}

/// Writes nothing if a file is there with other content: it may be an example that the user has edited.
fn write_models(folder: &Path) -> Result<()> {
    let files: Vec<_> = files(&MODELS).iter().map(|file| (folder.join(file.path()), file.contents())).collect();
    let (present, missing): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| path.symlink_metadata().is_ok());
    if let Some((path, _)) = present.iter().find(|(path, content)| !fs::read(path).is_ok_and(|old| old == *content)) {
        return Err(Error::in_file(path, "this file exists and differs from the example; name another folder"));
    }
    for (path, content) in missing {
        common::make_folder(path.parent().unwrap_or(folder))?;
        common::write(Some(path), |out| out.write_all(content))?;
    }
    let shown = folder.to_string_lossy();
    common::write(None, |out| writeln!(out, "The {} example files are in {}.", files.len(), harmless(&shown)))
}
