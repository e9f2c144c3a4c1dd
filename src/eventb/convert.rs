//! Between Rodin's files and Event-B text.

use super::files::{folder_files, opens_a_component};
use super::project::Project;
use super::rodin;
use crate::error::Result;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use crate::names::{in_xml, spelt};
use rossi::Component;
use std::io::{Cursor, Write};
use std::path::Path;

/// Whether `path` is a folder that is no project of processes, an archive, a Rodin file or Event-B text.
pub(crate) fn is_model(path: &Path) -> bool {
    let by_content = |source: Source| match source.is_xml() {
        true => {
            source.bytes.windows(15).any(|w| w == b"org.eventb.core")
                && Xml::parse(&source).is_ok_and(|root| rodin::is_root(&root))
        }
        false => source.bytes.starts_with(b"PK\x03\x04") || source.text().is_ok_and(|text| opens_a_component(&text)),
    };
    let is_project = || folder_files(path).is_ok_and(|files| files.is_empty()) && crate::formats::read([path]).is_ok();
    // A pipe can be read only once, and that is left to the readers of nets.
    (path.is_dir() && !is_project()) || (path.is_file() && Source::read(path).is_ok_and(by_content))
}

/// Every component, each after those that it needs.
fn components(project: &Project) -> Result<Vec<Component>> {
    if let Some(note) = project.notes.first() {
        return Err(note.origin.error(format!("this would be lost in the conversion: {}", note.text)));
    }
    let mut ordered: Vec<Component> = Vec::new();
    for part in project.parts.iter().flat_map(|part| project.with_needs(part.name())) {
        if !ordered.iter().any(|earlier| earlier.name() == part.name()) {
            ordered.push(part.component.clone());
        }
    }
    Ok(ordered)
}

pub(crate) fn to_text(path: &Path) -> Result<String> {
    let text = rossi::components_to_string(&components(&Project::read(path)?)?);
    // Only a comment or a label can have an active character.
    Ok(spelt(&text, |c| if c.is_ascii_whitespace() { c.into() } else { c.escape_unicode().collect() }).into_owned())
}

/// A zip archive that Rodin imports as a project.
pub(crate) fn to_rodin(path: &Path) -> Result<Vec<u8>> {
    let project = Project::read(path)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    pack(&components(&project)?, &name).map_err(|e| project.origin.error(format!("cannot be packed: {e}")))
}

fn pack(components: &[Component], name: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut archive = zip::ZipWriter::new_append(Cursor::new(rossi::to_project_zip(&[], name)?))?;
    for component in components {
        archive.start_file(rossi::component_filename(component), zip::write::SimpleFileOptions::default())?;
        let spell = |c: char| if c == '\n' { c.into() } else { in_xml(c) };
        archive.write_all(spelt(&xml(component), spell).as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

/// The `rossi` crate's XML, with the one thing that it leaves out: which guards are theorems.
fn xml(component: &Component) -> String {
    const GUARD: &str = "<org.eventb.core.guard ";
    let written = rossi::to_xml(component);
    let Component::Machine(machine) = component else { return written };
    let mut pieces = written.split(GUARD);
    let mut xml = pieces.next().unwrap_or_default().to_owned();
    for (piece, guard) in pieces.zip(machine.events.iter().flat_map(|event| &event.guards)) {
        let unmarked = guard.is_theorem && !piece.split("/>").next().unwrap_or_default().contains(".theorem=");
        xml.extend([GUARD, if unmarked { "org.eventb.core.theorem=\"true\" " } else { "" }, piece]);
    }
    xml
}
