//! Scalable constellations and seeded random nets.

mod constellations;
mod landscape;
mod random;
mod sketch;
#[cfg(test)]
mod tests;
mod workflow;

pub(crate) use landscape::Landscape;
pub(crate) use random::random_net;

use crate::error::Result;
use crate::net::Net;

/// The seeds of a random test. `IFCERT_SEEDS` sets another number of them.
#[cfg(test)]
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("IFCERT_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

/// A kind of net that comes in every size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Family {
    /// SIZE tenants, one of them High, on a platform with at most three workers: the queue leaks
    Shared,
    /// The same with one pool of SIZE workers: only counting shows that it is secure
    Provisioned,
    /// The same with a worker for each tenant: secure by its structure
    Isolated,
    /// A decision on a secret price travels through SIZE neutral carriers to a Low customer
    Supply,
    /// SIZE cyclic processes that lock the records which they share with their neighbours
    Ring,
    /// A random workflow of SIZE transitions with one secret and one observer (Wonnemann, section 5.5)
    Workflow,
    /// SIZE BPMN processes that call each other and share stores, with a policy; one service leaks
    Landscape,
    /// A small random net with every feature, for testing checkers; it has no size
    Random,
}

impl Family {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether the seed matters.
    pub(crate) fn is_random(self) -> bool {
        matches!(self, Self::Workflow | Self::Landscape | Self::Random)
    }

    /// The net of a `size` of at least 1. With `shuffle`, its nodes come in that seed's order.
    pub(crate) fn net(self, size: usize, seed: u64, shuffle: Option<u64>) -> Result<Net> {
        let name = format!("{}-{size}", self.name());
        let mut sketch = match self {
            Self::Shared => constellations::platform(size, (size - 1).min(3)),
            Self::Provisioned => constellations::platform(size, size),
            Self::Isolated => constellations::platform(size, 0),
            Self::Supply => constellations::supply(size),
            Self::Ring => constellations::ring(size),
            Self::Workflow => workflow::workflow(size, seed),
            Self::Landscape => {
                let mut net = Landscape::new(size, seed, false).net()?;
                net.name = name;
                return Ok(net);
            }
            Self::Random => return Ok(random_net(seed)),
        };
        if let Some(seed) = shuffle {
            sketch.shuffle(seed);
        }
        sketch.net(&name)
    }
}
