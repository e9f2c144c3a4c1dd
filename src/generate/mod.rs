//! Scalable constellations and seeded random nets.

mod random;

pub(crate) use random::random_net;
