//! Which files of a folder or an archive belong to a model.

use crate::error::{Error, Result};
use crate::formats::source::{Source, read_at_most};
use crate::limits;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub(super) fn opens_a_component(text: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\A(?:\s|//.*|/\*(?s:.*?)\*/)*(?i-u:context|machine)\s").expect("a valid pattern")
    });
    OPENING.is_match(text)
}

/// Rodin's files, and text that may hold a whole model.
const ENDINGS: [&str; 4] = ["buc", "bum", "eventb", "txt"];
/// Text with one context or machine to a file, as editors keep it.
pub(super) const EDITORS_ENDINGS: [&str; 4] = ["bc", "bm", "bucx", "bumx"];

fn ends_in(name: &str, endings: &[&str]) -> bool {
    Path::new(name).extension().is_some_and(|end| endings.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

pub(super) fn is_an_editors(source: &Source) -> bool {
    ends_in(&source.name, &EDITORS_ENDINGS)
}

fn has_model_extension(name: &str) -> bool {
    let path = Path::new(name);
    let hidden = path.file_name().is_some_and(|file| file.as_encoded_bytes().starts_with(b"."));
    !hidden && (ends_in(name, &ENDINGS) || ends_in(name, &EDITORS_ENDINGS))
}

/// Of the `.txt` files, only some are models.
fn is_model_file(source: &Source) -> bool {
    !source.name.to_lowercase().ends_with(".txt") || source.text().is_ok_and(|text| opens_a_component(&text))
}

/// The model's files in a folder or, if it has none, in the folders in it.
pub(super) fn folder_files(path: &Path) -> Result<Vec<Source>> {
    let mut files = Vec::new();
    for depth in [1, 2] {
        for entry in walkdir::WalkDir::new(path).min_depth(depth).max_depth(depth).sort_by_file_name() {
            let entry = entry.map_err(|e| Error::in_file(path, e))?;
            if entry.path().is_file() && has_model_extension(&entry.file_name().to_string_lossy()) {
                files.extend(Some(Source::read(entry.path())?).filter(is_model_file));
            }
        }
        if !files.is_empty() {
            break;
        }
    }
    Ok(files)
}

pub(super) fn archive_files(archive: &Source) -> Result<Vec<Source>> {
    let broken = |cause: &dyn std::fmt::Display| archive.origin(0).error(format!("cannot be unpacked: {cause}"));
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&archive.bytes)).map_err(|e| broken(&e))?;
    let (mut files, mut room) = (Vec::new(), limits::UNPACKED_BYTES);
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(|e| broken(&e))?;
        let name = format!("{}/{}", archive.name, entry.name().replace('\\', "/"));
        if entry.is_file() && has_model_extension(&name) {
            let bytes = read_at_most(entry, room, "the rest of it").map_err(|e| broken(&e))?;
            let file = Source::new(&name, bytes)?;
            room = room.saturating_sub(file.bytes.len() as u64);
            files.extend(Some(file).filter(is_model_file));
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}
