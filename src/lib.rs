//! A symbolic model checker that certifies the information flows of business processes.
#![doc = ""]
#![doc = include_str!("../docs/library.md")]

mod analysis;
mod api;
mod batch;
mod budget;
mod certificate;
mod cli;
mod criteria;
mod error;
mod eventb;
mod explicit;
mod formats;
mod generate;
mod limits;
mod names;
mod net;
mod policy;
mod report;
mod symbolic;
mod verdict;
mod verify;

#[doc(hidden)]
pub use cli::run as run_command_line;

pub use api::{Certificate, LabelledModel, Model, Options, Policy, Verdict, Verification, Violation};
pub use error::Error;
