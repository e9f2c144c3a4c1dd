//! What someone who knows the model and sees some of its events can be sure of, after Dubreil,
//! Jéron and Marchand (2007).
//!
//! A [`View`] says what is seen and a [`Secret`] what is at stake. Their product with the net is a
//! plant, whose state sets are an observer's estimates. [`search`] looks for an estimate that gives
//! the secret away, [`observer`] judges each estimate, [`diagnosis`] asks whether a second
//! observer notices the leak, and a [`monitor`] is that observer written down.

pub(crate) mod asking;
pub(crate) mod diagnosis;
mod frontier;
pub(crate) mod keeper;
mod machine;
pub(crate) mod monitor;
pub(crate) mod observer;
mod plant;
pub(crate) mod search;
mod secret;
#[cfg(test)]
mod tests;
mod twin;
mod view;
pub(crate) mod watch;

pub(crate) use plant::Run;
pub(crate) use secret::Secret;
pub(crate) use view::{Detail, View};
