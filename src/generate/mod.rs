//! Scalable constellations and seeded random nets.
