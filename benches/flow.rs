//! flow

fn main() {}
