//! evidence

fn main() {}
