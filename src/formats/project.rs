//! A folder as one model: its processes, with their decision tables, forms and scripts.

use super::kind::Kind;
use super::source::Source;
use super::xml::Xml;
use crate::error::{Error, Result};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const PROCESSES: [&str; 4] = [".bpmn", ".bpmn2", ".bpmn20.xml", ".bpel"];
/// These are all read, since only its content tells by which id a process calls one.
const DEFINITIONS: [&str; 4] = [".dmn", ".dmn11.xml", ".form", "-extensions.json"];
/// These are read if a process has their name.
const RESOURCES: [&str; 13] =
    [".json", ".html", ".htm", ".xhtml", ".jsf", ".js", ".groovy", ".py", ".rb", ".ftl", ".vm", ".xsl", ".xslt"];

fn ends_with(name: &str, endings: &[&str]) -> bool {
    let name = name.to_lowercase();
    endings.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

/// Whether it is a form or a script, which goes with a BPMN model and is none itself.
pub(super) fn is_attachment(source: &Source) -> bool {
    ends_with(&source.name, &RESOURCES) || ends_with(&source.name, &[".form"])
}

/// Whether a project's folder has a file of this name as a part, whatever it holds.
#[cfg(feature = "cli")]
pub(crate) fn is_part(file: &Path) -> bool {
    [PROCESSES, DEFINITIONS].iter().any(|endings| ends_with(&file.to_string_lossy(), endings))
}

/// The files of one model. A folder stands for those of its project.
pub(crate) fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        match path.as_ref() {
            folder if folder.is_dir() => sources.extend(read_folder(folder)?),
            file => sources.push(Source::read(file)?),
        }
    }
    Ok(sources)
}

/// Hidden folders, other people's packages and a build's output hold no part of a project.
fn is_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_beside = |files: &[&str]| files.iter().any(|file| entry.path().with_file_name(file).is_file());
    let is_output = match &*name {
        "target" => is_beside(&["pom.xml", "build.sbt"]),
        "build" => is_beside(&["build.gradle", "build.gradle.kts"]),
        _ => name == "node_modules" || name == "__MACOSX",
    };
    entry.depth() == 0 || !(name.starts_with('.') || is_output)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_own) {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(fault) if fault.loop_ancestor().is_some() => {}
            Err(fault) => {
                let path = fault.path().unwrap_or(folder).to_owned();
                // A link to nothing matters only if it has the name of a part.
                if path.exists() || ends_with(&path.to_string_lossy(), &[&PROCESSES[..], &DEFINITIONS].concat()) {
                    return Err(Error::in_file(&path, std::io::Error::from(fault)));
                }
            }
        }
    }
    Ok(files)
}

/// What a plain `.xml` file is. One that is broken counts if it has the namespace of BPMN or DMN.
fn kind_of_xml(source: &Source) -> Option<Kind> {
    let head = source.head().replace('\0', "");
    let by_head = [("BPMN/20100524/MODEL", Kind::Bpmn), ("/spec/DMN/", Kind::Dmn)];
    let (_, guess) = by_head.into_iter().find(|(namespace, _)| head.contains(namespace))?;
    Some(Xml::parse(source).map_or(guess, |root| Kind::of_xml(&root)))
}

/// Processes come first, each kind in the order of the paths. Copies of one file count once.
fn read_folder(folder: &Path) -> Result<Vec<Source>> {
    let (mut processes, mut others, mut resources) = (Vec::new(), Vec::new(), Vec::new());
    for path in files(folder)? {
        match path.file_name().unwrap_or_default().to_string_lossy() {
            name if ends_with(&name, &PROCESSES) => processes.push(Source::read(&path)?),
            name if ends_with(&name, &DEFINITIONS) => others.push(Source::read(&path)?),
            name if ends_with(&name, &RESOURCES) => resources.push((name.into_owned(), path.clone())),
            name if ends_with(&name, &[".xml"]) => {
                let source = Source::read(&path)?;
                match kind_of_xml(&source) {
                    Some(Kind::Bpmn) => processes.push(source),
                    Some(Kind::Dmn) => others.push(source),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    if processes.is_empty() {
        return Err(Error::in_file(folder, "this folder holds no BPMN or BPEL process"));
    }
    let mut seen = FxHashSet::default();
    processes.retain(|source| seen.insert(source.input_file().sha256));
    if !processes.iter().all(|source| ends_with(&source.name, &[".bpel"])) {
        let named = if resources.is_empty() { FxHashSet::default() } else { named_files(&processes)? };
        for (_, path) in resources.iter().filter(|(name, _)| named.contains(name)) {
            others.push(Source::read(path)?);
        }
        processes.extend(others);
    }
    Ok(processes)
}

/// The last part of a path or of a form's key, which may have a query behind it.
pub(super) fn file_name(reference: &str) -> &str {
    reference.split('?').next().and_then(|path| path.rsplit(['/', '\\', ':']).next()).unwrap_or(reference)
}

fn named_files(processes: &[Source]) -> Result<FxHashSet<String>> {
    let mut names = FxHashSet::default();
    for source in processes {
        let root = Xml::parse(source)?;
        let mut open = vec![&root];
        while let Some(xml) = open.pop() {
            let references = ["formKey", "resource", "externalReference"].map(|name| xml.attribute(name));
            names.extend(references.into_iter().flatten().map(|reference| file_name(reference.trim()).to_owned()));
            open.extend(&xml.children);
        }
    }
    Ok(names)
}
