//! Bad input: the file, the line and the cause. It ends in exit code 2, unless a limit cut the reading short.

use crate::budget::Stop;
use std::fmt;
use std::sync::Arc;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Where something stands in a user's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    /// The path as the user gave it; empty for what no file holds.
    pub(crate) file: Arc<str>,
    /// Counted from 1; 0 means the file as a whole.
    pub(crate) line: u32,
}

impl Origin {
    pub(crate) fn error(&self, cause: impl Into<String>) -> Error {
        Error { origin: self.clone(), cause: cause.into(), stop: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// An input that cannot be used. It displays as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) origin: Origin,
    pub(crate) cause: String,
    /// The limit that ended the reading. The input may then be good, and the verdict is `unknown`.
    pub(crate) stop: Option<Stop>,
}

impl Error {
    /// A limit was met while reading.
    pub(crate) fn stopped(stop: Stop) -> Self {
        Self { origin: Origin::default(), cause: stop.to_string(), stop: Some(stop) }
    }

    /// A fault in the request itself, which no file holds.
    pub(crate) fn usage(cause: impl Into<String>) -> Self {
        Origin::default().error(cause)
    }

    /// A fault of a file as a whole, such as that it cannot be opened.
    pub(crate) fn in_file(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        let file = path.display().to_string().into();
        Origin { file, line: 0 }.error(cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.origin.file.is_empty() {
            f.write_str(&self.cause)
        } else {
            write!(f, "{}: {}", self.origin, self.cause)
        }
    }
}

impl std::error::Error for Error {}
