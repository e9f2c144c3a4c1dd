//! The binary as users run it. One test program, so that it links once.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod batch;
mod bpel;
mod bpmn;
mod check;
mod dataflow;
mod faults;
mod flow;
mod layers;
mod library;
mod manual;
mod nets;
mod opacity;
mod policy;
mod reading;
mod replay;
mod reports;
mod research;
mod sound;
mod stored;
mod temporal;
mod verify;
