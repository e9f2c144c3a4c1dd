//! The evidence as a certificate stores it. Nothing in it is believed.
//!
//! Cells, colours, places, activities and modes go by their numbers in the compiled net.

use super::{Fault, refuse};
use crate::criteria::Witness;
use crate::net::{Id, ModeId, Net, Table};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(crate) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Evidence {
    pub(crate) format: u32,
    /// The cells that never run dry.
    pub(crate) pools: Vec<u32>,
    pub(crate) runs: Runs,
    /// `None` where the net's structure is argument enough.
    pub(crate) invariants: Option<Invariants>,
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

/// The id with this number in `table`.
pub(super) fn id_in<I: Id, T>(table: &Table<I, T>, number: u32) -> Result<I, Fault> {
    if (number as usize) < table.len() {
        Ok(I::new(number as usize))
    } else {
        refuse("the evidence names an element that the model lacks")
    }
}

impl Sample {
    /// Its witness, whose runs are not empty.
    pub(super) fn witness(&self, net: &Net) -> Result<Witness, Fault> {
        let modes = |run: &Vec<u32>| match run.as_slice() {
            [] => refuse("a run of the evidence is empty"),
            run => run.iter().map(|&mode| id_in(&net.modes, mode)).collect::<Result<Vec<ModeId>, _>>(),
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
