//! The questions that are asked of a net.

mod abstraction;
pub(crate) mod audit;
pub(crate) mod certify;
#[cfg(feature = "cli")]
pub(crate) mod compare;
pub(crate) mod dataflow;
pub(crate) mod evidence;
pub(crate) mod flow;
mod maxima;
pub(crate) mod opacity;
pub(crate) mod parallel;
pub(crate) mod planner;
pub(crate) mod renewal;
pub(crate) mod soundness;
pub(crate) mod states;
pub(crate) mod temporal;
