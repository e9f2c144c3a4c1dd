//! The library: a typed call and a typed result for each analysis.
//!
//! No type of the engines is exported. Each public type is opaque or `non_exhaustive`, so that the net and the
//! engines stay free to change, and results free to grow.

/// A public enum with the variants of a private one, and the conversion `from` or `into` that one.
macro_rules! mirror {
    ($(#[$about:meta])* $name:ident $($way:ident)+ ($inner:ty) $variants:tt) => {
        mirror!(@declare $(#[$about])* $name $variants);
        $(mirror!(@$way $name $inner, $variants);)+
    };
    (@declare $(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $($(#[$doc])* $variant,)+ }
    };
    (@from $name:ident $inner:ty, { $($(#[$doc:meta])* $variant:ident,)+ }) => {
        impl $name {
            pub(super) fn of(inner: $inner) -> Self {
                type Inner = $inner;
                match inner { $(Inner::$variant => Self::$variant,)+ }
            }
        }
    };
    (@into $name:ident $inner:ty, { $($(#[$doc:meta])* $variant:ident,)+ }) => {
        impl $name {
            pub(super) fn inner(self) -> $inner {
                match self { $(Self::$variant => <$inner>::$variant,)+ }
            }
        }
    };
}

pub mod audit;
mod check;
pub mod dataflow;
mod model;
pub mod monitor;
pub mod opacity;
mod options;
mod report;
mod run;
pub mod soundness;
mod states;
pub mod temporal;

pub use check::{Certificate, Criterion, Grade, Verification, Violation};
pub use model::{LabelledModel, Model, Policy};
pub use options::{Cancel, Engine, Options};
pub use report::{Finding, Format, Limit, Note, NoteKind, Report, Verdict};
pub use run::{Element, Run, Step};
pub use states::States;

use crate::error::{Error, Result};

/// Readers and diagrams recurse deeper than a caller's stack may allow.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| match crate::budget::deep_stack().spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(Error::usage(format!("cannot start a thread: {error}"))),
    })
}

impl Error {
    /// The path of the file that is at fault, as it was given. `None` if the request itself is.
    pub fn file(&self) -> Option<&str> {
        run::file(&self.origin)
    }

    /// Counted from 1. `None` if no one line is at fault.
    pub fn line(&self) -> Option<u32> {
        run::line(&self.origin)
    }

    /// What is wrong, without the file and the line.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Set if the input may be fine, but the work met a limit where it has no partial result to give.
    pub fn limit(&self) -> Option<Limit> {
        self.stop.as_ref().map(Limit::of)
    }
}
