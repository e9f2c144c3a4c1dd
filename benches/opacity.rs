//! opacity

fn main() {}
