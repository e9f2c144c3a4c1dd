//! bpel

fn main() {}
