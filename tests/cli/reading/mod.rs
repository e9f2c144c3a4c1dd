//! What every reader has in common: the limits hold while it reads, and names stay text after it.

mod limits;
mod names;
