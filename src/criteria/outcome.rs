//! What an engine answers.

use super::lemmas::Separation;
use super::{Leak, Node, Violation, Witness};
use crate::budget::Stop;
use crate::net::{ActivityId, ModeId, PlaceId, Renaming};
use num_bigint::BigUint;

#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    /// Each leak once. An engine sorts them by leak.
    pub(crate) violations: Vec<Violation>,
    /// `None` if no state was needed, or not all were found.
    pub(crate) states: Option<BigUint>,
    /// The activities that can never fire, if all states were found.
    pub(crate) dead: Option<Vec<ActivityId>>,
    /// Set if the search was cut short: the list is then incomplete, and nothing holds.
    pub(crate) stop: Option<Stop>,
    /// Set if the list is whole, but its grading was cut short.
    pub(crate) ungraded: Option<Stop>,
    /// The most diagram nodes held at once; 0 for the explicit engine.
    pub(crate) nodes: usize,
    pub(crate) statistics: Statistics,
    /// If they were asked for, and the bounds have run.
    pub(crate) proofs: Option<Proofs>,
}

/// What the bounds have found that evidence can be made from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Proofs {
    pub(crate) separations: Vec<Separation>,
    /// Runs that do without a source and end with an observer's firing.
    pub(crate) without_source: Vec<(ActivityId, Vec<ModeId>)>,
    /// Robbings at a place by another than the source.
    pub(crate) other_robbers: Vec<(ActivityId, PlaceId, Witness)>,
}

/// How much each phase has done.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Statistics {
    /// The data and strong violations that the net's graph leaves room for.
    pub(crate) candidates: usize,
    /// Those confirmed by the directed search, by walks and by the fixpoints.
    pub(crate) searched: usize,
    pub(crate) walked: usize,
    pub(crate) by_fixpoints: usize,
    /// Those refuted by separations.
    pub(crate) refuted: usize,
    pub(crate) separations: usize,
    pub(crate) walks: usize,
    /// The steps of all the bounds.
    pub(crate) work: u64,
    /// The modes of the last slice that the fixpoints were tried on.
    pub(crate) sliced_modes: usize,
}

impl std::ops::AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.candidates += other.candidates;
        self.searched += other.searched;
        self.walked += other.walked;
        self.by_fixpoints += other.by_fixpoints;
        self.refuted += other.refuted;
        self.separations += other.separations;
        self.walks += other.walks;
        self.work += other.work;
        self.sliced_modes = self.sliced_modes.max(other.sliced_modes);
    }
}

impl Outcome {
    /// The outcome for a net that is like this one's, with the violations in the same order.
    pub(crate) fn renamed(&self, renaming: Renaming) -> Self {
        let node = |node| match node {
            Node::Activity(id) => Node::Activity(renaming.activity(id)),
            Node::Colour(id) => Node::Colour(renaming.colour(id)),
            Node::Place(id) => Node::Place(renaming.place(id)),
        };
        let mut violations = self.violations.clone();
        for Violation { leak, witness, .. } in &mut violations {
            *leak = Leak { source: node(leak.source), target: node(leak.target), via: leak.via.map(node), ..*leak };
            witness.modes_mut().for_each(|mode| *mode = renaming.mode(*mode));
        }
        let mut dead: Option<Vec<_>> =
            self.dead.as_ref().map(|all| all.iter().map(|&id| renaming.activity(id)).collect());
        dead.iter_mut().for_each(|dead| dead.sort_unstable());
        Self { violations, dead, states: self.states.clone(), stop: self.stop.clone(), ..Self::default() }
    }
}
