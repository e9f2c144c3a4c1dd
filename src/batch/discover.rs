//! From files, folders and globs to a sorted list of models, and from a model to the files beside it.

use crate::error::{Error, Result};
use crate::formats::kind::Kind;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A file with one of these endings is meant as a model, so a broken one is an error and not passed over.
const MODELS: [&str; 11] = ["pnml", "ifnet", "bpmn", "bpmn2", "bpel", "net", "lola", "owfn", "fsm", "gen", "aut"];
/// What usually lies beside models.
const COMPANIONS: [&str; 11] = ["toml", "json", "jsonl", "html", "md", "png", "svg", "wsdl", "xsd", "xes", "sarif"];
/// The names of the contest's formula files.
const EXAMINATIONS: [&str; 8] = [
    "ReachabilityCardinality",
    "ReachabilityFireability",
    "ReachabilityDeadlock",
    "CTLCardinality",
    "CTLFireability",
    "LTLCardinality",
    "LTLFireability",
    "UpperBounds",
];
/// Other files are read up to this size to learn what they are.
const SNIFFED_BYTES: u64 = 4 << 20;

pub(crate) struct Found {
    pub(crate) models: Vec<PathBuf>,
    /// How many files were of an unusual ending and turned out to be no models.
    pub(crate) passed_over: usize,
}

/// With `projects`, a folder is one model, and is not searched.
pub(crate) fn models(paths: &[PathBuf], projects: bool) -> Result<Found> {
    let mut found = Found { models: Vec::new(), passed_over: 0 };
    for path in paths {
        let pattern = path.to_str().filter(|text| !path.exists() && text.contains(['*', '?', '[']));
        match pattern {
            Some(pattern) => {
                let before = found.models.len();
                for matched in glob::glob(pattern).map_err(|e| Error::in_file(path, format!("this is no glob: {e}")))? {
                    match matched.unwrap_or_else(|unreadable| unreadable.path().to_owned()) {
                        folder if projects && folder.is_dir() => found.models.push(folder),
                        matched => found.search(&matched),
                    }
                }
                if found.models.len() == before {
                    return Err(Error::in_file(path, "this glob matches no model"));
                }
            }
            None if path.is_dir() && !projects => found.search(path),
            // The shell's `folder/*` names the policies too.
            None if ending(path) == "toml" && path.is_file() => {}
            None => found.models.push(path.clone()),
        }
    }
    let longer = found.models.iter_mut().filter(|path| **path != Path::new("."));
    longer.for_each(|path| *path = path.strip_prefix(".").unwrap_or(path).to_owned());
    found.models.sort_unstable();
    found.models.dedup();
    if found.models.is_empty() {
        return Err(Error::usage("there is no model among these paths"));
    }
    Ok(found)
}

impl Found {
    fn search(&mut self, root: &Path) {
        let is_visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_visible) {
            match entry {
                Ok(entry) if !entry.file_type().is_file() || COMPANIONS.contains(&&*ending(entry.path())) => {}
                Ok(entry) if may_be_model(entry.path()) => self.models.push(entry.into_path()),
                Ok(_) => self.passed_over += 1,
                Err(fault) if fault.loop_ancestor().is_some() => {}
                // What cannot be read may hold a model, so it gets a line that says why.
                Err(fault) => self.models.push(fault.path().unwrap_or(root).to_owned()),
            }
        }
    }
}

fn unpacked(path: &Path) -> PathBuf {
    if path.extension().is_some_and(|ending| ending == "gz") { path.with_extension("") } else { path.to_owned() }
}

fn ending(path: &Path) -> String {
    unpacked(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Where the content leaves a doubt, only a `.xml` file gets the benefit of it.
fn may_be_model(path: &Path) -> bool {
    let kind = || {
        path.metadata().ok().filter(|file| file.len() <= SNIFFED_BYTES && unpacked(path) == path)?;
        let source = Source::read(path).ok()?;
        if source.is_xml() { Xml::parse(&source).map(|root| Kind::of_xml(&root)) } else { Kind::of_text(&source) }.ok()
    };
    let is_formulas = || path.file_stem().is_some_and(|stem| EXAMINATIONS.iter().any(|name| stem == *name));
    MODELS.contains(&&*ending(path)) || (!is_formulas() && kind().map_or(ending(path) == "xml", Kind::is_model))
}

/// For `loan.bpmn`, the first of `loan.bpmn.toml`, `loan.policy.toml`, `loan.toml` and `policy.toml` in its folder.
/// A project's own `policy.toml` goes before these.
pub(crate) fn policy_beside(model: &Path) -> Option<PathBuf> {
    let model = unpacked(model);
    let own = [model.with_added_extension("toml"), model.with_extension("policy.toml"), model.with_extension("toml")];
    let inside = model.is_dir().then(|| model.join("policy.toml"));
    inside
        .into_iter()
        .chain(own)
        .chain([model.with_file_name("policy.toml")])
        .find(|path| path.symlink_metadata().is_ok())
}

/// The service descriptions that a BPEL process may read.
pub(crate) fn interfaces_beside(model: &Path) -> Vec<PathBuf> {
    let folder = Path::new(".").join(model).with_file_name("");
    let entries = (ending(model) == "bpel").then(|| folder.read_dir().ok()).flatten().into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| ending(path) == "wsdl").collect();
    found.sort_unstable();
    found
}

/// The formula files that the Model Checking Contest puts beside a net.
pub(crate) fn formulas_beside(model: &Path) -> Vec<PathBuf> {
    EXAMINATIONS.iter().map(|name| model.with_file_name(format!("{name}.xml"))).filter(|path| path.exists()).collect()
}
