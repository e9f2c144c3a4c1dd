//! reading

fn main() {}
