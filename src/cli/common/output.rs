//! Where results go: standard output, a device or pipe, or a file that appears whole or not at all.
//!
//! On Linux the file has no name until it is complete, so no signal can leave a piece behind.

use crate::error::{Error, Result};
use crate::formats::project;
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes `content` to `path`, or to standard output if there is none or it is `-`.
pub(in crate::cli) fn write(path: Option<&Path>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    super::progress::end();
    match path.filter(|&path| !is_standard_output(path)) {
        None => stream(io::stdout().lock(), content).map_err(|e| Error::usage(format!("cannot write the result: {e}"))),
        Some(path) => to_path(path, content).map_err(|e| Error::in_file(path, format!("cannot be written: {e}"))),
    }
}

pub(in crate::cli) fn is_standard_output(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

pub(in crate::cli) fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|e| Error::in_file(path, format!("the folder cannot be made: {e}")))
}

/// Refuses an `output` that is one of `inputs`.
pub(in crate::cli) fn spare(output: &Path, mut inputs: impl Iterator<Item = impl AsRef<Path>>) -> Result<()> {
    let existing = output.canonicalize().ok().filter(|path| path.is_file());
    let holds = |input: &Path, output: &Path| input == output || output.starts_with(input) && project::is_part(output);
    if existing
        .is_some_and(|output| inputs.any(|input| input.as_ref().canonicalize().is_ok_and(|it| holds(&it, &output))))
    {
        return Err(Error::in_file(output, "this file is an input; name another one for the result"));
    }
    Ok(())
}

/// A reader that has seen enough, as `head` has, is no fault.
fn stream(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match content(&mut out).and_then(|()| out.flush()) {
        Err(e) if e.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

fn to_path(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // These name a stream that is open already, even where it leads to a plain file.
    let is_descriptor = ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    match fs::metadata(path) {
        Ok(found) if is_descriptor || !found.is_file() => {
            return stream(File::options().append(true).open(path)?, content);
        }
        Ok(found) if found.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    // A symbolic link stays one; its target is replaced.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut out = BufWriter::new(AtomicWriteFile::open(target)?);
    content(&mut out)?;
    out.into_inner()?.commit()
}
