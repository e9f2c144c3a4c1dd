//! batch

fn main() {}
