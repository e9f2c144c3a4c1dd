//! A symbolic model checker that certifies the information flows of business processes.
#![doc = ""]
#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
// Much is there for the command alone. The full build finds what nothing uses.
#![cfg_attr(not(all(feature = "cli", feature = "eventb")), allow(dead_code, unused_imports))]

mod analysis;
mod api;
#[cfg(feature = "cli")]
mod batch;
mod bdd;
mod budget;
mod certificate;
#[cfg(feature = "cli")]
mod cli;
mod criteria;
mod error;
#[cfg(feature = "eventb")]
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
mod tuning;
mod verdict;
mod verify;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;

pub use api::*;
pub use error::Error;
