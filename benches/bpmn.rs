//! bpmn

fn main() {}
