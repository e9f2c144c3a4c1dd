//! explicit

fn main() {}
