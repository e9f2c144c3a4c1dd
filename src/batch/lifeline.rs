//! A process that ifcert starts ends when ifcert does, however that ends. Its standard input is a
//! pipe into which nothing is written. The system closes the other end when the parent dies, also
//! by a signal that cannot be caught.

use std::io::{self, PipeWriter};
use std::process::Command;

/// Tells a process that its standard input is such a pipe.
const VARIABLE: &str = "IFCERT_ENDS_WITH_INPUT";

/// The process of `command` lives no longer than what this gives.
pub(crate) fn attach(command: &mut Command) -> io::Result<PipeWriter> {
    let (theirs, ours) = io::pipe()?;
    command.env(VARIABLE, "1").stdin(theirs);
    Ok(ours)
}

/// In a process that was attached, waits on a thread of its own for the parent's end.
pub(crate) fn hold() -> io::Result<()> {
    if std::env::var_os(VARIABLE).is_some() {
        std::thread::Builder::new().spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(crate::verdict::Verdict::Unknown.exit_code().into())
        })?;
    }
    Ok(())
}
