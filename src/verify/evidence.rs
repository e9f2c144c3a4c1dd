//! The evidence as a certificate stores it. Nothing in it is believed.
//!
//! Cells, colours, places, activities and modes go by their positions in its [`Names`].

use super::names::{Names, Numbering};
use super::{Fault, refuse};
use crate::criteria::Witness;
use crate::criteria::lemmas::Separation;
use crate::net::CellId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(crate) const FORMAT: u32 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Evidence {
    pub(crate) format: u32,
    /// Format 1 has none.
    #[serde(default)]
    pub(crate) names: Option<Names>,
    /// The cells that never run dry.
    pub(crate) pools: Vec<u32>,
    #[serde(default)]
    pub(crate) separations: Vec<Cut>,
    /// The observers that nothing but their own firing puts out of reach.
    #[serde(default)]
    pub(crate) steady: Vec<u32>,
    pub(crate) runs: Runs,
    /// `None` where the net's structure is argument enough.
    pub(crate) invariants: Option<Invariants>,
}

/// A [`Separation`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cut {
    pub(crate) first: Option<u32>,
    pub(crate) last: u32,
    pub(crate) cells: Vec<u32>,
}

/// The runs that tell weak violations from those that are only strong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Runs {
    /// Each ends with an observer's firing, and does without the source.
    pub(crate) without_source: Vec<Sample>,
    /// In each, someone other than the source robs a mode at the place `at`.
    pub(crate) other_robbers: Vec<Sample>,
    /// In each, the source robs at the place `at` a mode that has no other robber.
    pub(crate) sole_robbers: Vec<Sample>,
    /// In each, a decision on the colour `at` robs an observer for good.
    pub(crate) strandings: Vec<Sample>,
}

/// A witness, and what it is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Sample {
    pub(crate) source: u32,
    pub(crate) at: u32,
    pub(crate) initial: usize,
    pub(crate) run: Vec<u32>,
    pub(crate) chain: Vec<usize>,
    pub(crate) alternative: Option<Vec<u32>>,
    pub(crate) alternative_chain: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Invariants {
    /// The variables that the diagrams speak of, from the top, each with its number of bits.
    pub(crate) variables: Vec<(usize, u32)>,
    /// The bytes of lib-bdd, deflated, in base64.
    pub(crate) diagrams: Vec<String>,
    /// The diagram that holds every reachable state.
    pub(crate) reachable: usize,
    /// By claim and location, the diagram that holds its states. A location left out has none.
    pub(crate) claims: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Cut {
    pub(crate) fn new(separation: &Separation, numbering: &Numbering) -> Self {
        let (first, last) = (separation.first.map(|mode| numbering.number(mode)), numbering.number(separation.last));
        Self { first, last, cells: numbering.numbers(separation.cells.iter().copied()) }
    }

    pub(super) fn separation(&self, numbering: &Numbering) -> Result<Separation, Fault> {
        let mut cells: Vec<CellId> = numbering.ids(&self.cells)?;
        cells.sort_unstable();
        let first = self.first.map(|mode| numbering.id(mode)).transpose()?;
        Ok(Separation { first, last: numbering.id(self.last)?, cells })
    }
}

impl Sample {
    /// `source` and `at` are the evidence's numbers.
    pub(crate) fn new((source, at): (u32, u32), witness: Witness, numbering: &Numbering) -> Self {
        let Witness { initial, run, chain, alternative, alternative_chain } = witness;
        let (run, alternative) = (numbering.numbers(run), alternative.map(|run| numbering.numbers(run)));
        Self { source, at, initial, run, chain, alternative, alternative_chain }
    }

    /// Its witness, whose runs are not empty.
    pub(super) fn witness(&self, numbering: &Numbering) -> Result<Witness, Fault> {
        let modes = |run: &Vec<u32>| match run.as_slice() {
            [] => refuse("a run of the evidence is empty"),
            run => numbering.ids(run),
        };
        Ok(Witness {
            initial: self.initial,
            run: modes(&self.run)?,
            chain: self.chain.clone(),
            alternative: self.alternative.as_ref().map(modes).transpose()?,
            alternative_chain: self.alternative_chain.clone(),
        })
    }
}
