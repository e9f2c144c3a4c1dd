//! Checking the invariants: each holds its start, each edge and loop of the monitor leads from
//! one into the next, and nothing is left for a goal. One image at a time; no search.

use super::claim::{Claim, Location, Tie};
use super::duties::Duty;
use super::evidence::Invariants;
use super::monitor::{Edge, Structure, Widths};
use super::sets::Sets;
use super::values::Test;
use super::{Fault, refuse, unproved};
use crate::net::{ActivityId, CellId};
use biodivine_lib_bdd::Bdd;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Induction<'a> {
    structure: &'a Structure<'a>,
    invariants: &'a Invariants,
    widths: Widths,
    sets: Sets<'a>,
    /// The evidence's, then the empty one.
    diagrams: Vec<Bdd>,
    /// The diagrams known to be closed under the loops of a tie.
    closed: BTreeSet<(usize, Tie)>,
    leading_to: BTreeMap<ActivityId, Bdd>,
}

impl<'a> Induction<'a> {
    /// Reads the diagrams, and checks the one for the reachable states. That also shows that no
    /// count ever outgrows its bits.
    pub(super) fn new(structure: &'a Structure<'a>, invariants: &'a Invariants) -> Result<Self, Fault> {
        let variables = structure.numbering.variables(structure.net, &invariants.variables)?;
        let sets = Sets::new(structure, &variables)?;
        let mut diagrams = Vec::new();
        for (number, text) in invariants.diagrams.iter().enumerate() {
            structure.budget.check()?;
            diagrams.push(sets.read(text).or_else(|why| refuse(format!("diagram {number} is damaged: {why}")))?);
        }
        let mut numbers = invariants.claims.values().flat_map(BTreeMap::values).chain([&invariants.reachable]);
        if numbers.any(|&number| number >= diagrams.len()) {
            return refuse("the evidence names a diagram that it lacks");
        }
        diagrams.push(sets.none());
        let widths = variables.into_iter().collect();
        let mut induction = Self {
            structure,
            invariants,
            widths,
            sets,
            diagrams,
            closed: BTreeSet::new(),
            leading_to: BTreeMap::new(),
        };
        induction.check_start(&Claim::Data, invariants.reachable)?;
        induction.check_loops(&Claim::Data, Location::Reachable, invariants.reachable)?;
        Ok(induction)
    }

    /// Whether `cell` never holds more than `bound` tokens.
    pub(super) fn stays_within(&self, cell: CellId, bound: u32) -> bool {
        let beyond = self.sets.passing(&[Test::at_least(cell, i64::from(bound) + 1)]);
        self.diagrams[self.invariants.reachable].and(&beyond).is_false()
    }

    pub(super) fn discharge(&mut self, duty: &Duty) -> Result<(), Fault> {
        let (claim, part, numbering) = (&duty.claim, self.structure.part, self.structure.numbering);
        let edges = self.structure.monitor(claim, &self.widths, duty.goals.keys().copied())?;
        let (table, reachable, empty) =
            (self.invariants.claims.get(&claim.key(numbering)), self.invariants.reachable, self.diagrams.len() - 1);
        let at = |location: Location| match location {
            Location::Reachable => reachable,
            Location::Goal(_) => empty,
            _ => table.and_then(|table| table.get(&location.key(numbering))).map_or(empty, |&number| number),
        };
        let explain = |fault| match (fault, duty.goals.values().next()) {
            (Fault::Refused(why), Some(leak)) => Fault::Refused(format!("{}: {why}", unproved(part, claim, leak))),
            (fault, _) => fault,
        };
        if claim.root() == Location::Start && !edges.is_empty() {
            self.check_start(claim, at(Location::Start)).map_err(explain)?;
        }
        for edge in edges.iter().filter(|edge| at(edge.from) != empty) {
            if !self.respects(edge, at(edge.from), at(edge.to))? {
                return match edge.to {
                    Location::Goal(goal) => refuse(unproved(part, claim, &duty.goals[&goal])),
                    to => {
                        let (to, claim) = (to.key(numbering), claim.key(numbering));
                        Err(explain(Fault::Refused(format!("the invariant '{to}' of '{claim}' is not inductive"))))
                    }
                };
            }
        }
        let locations: BTreeSet<_> =
            edges.iter().map(|edge| edge.from).filter(|&from| from != Location::Reachable).collect();
        locations.into_iter().try_for_each(|location| self.check_loops(claim, location, at(location)).map_err(explain))
    }

    fn check_start(&self, claim: &Claim, diagram: usize) -> Result<(), Fault> {
        if claim.starts(self.structure.net).iter().all(|state| self.sets.holds(&self.diagrams[diagram], state)) {
            return Ok(());
        }
        refuse(format!("the invariant '{}' misses the initial state", claim.root().key(self.structure.numbering)))
    }

    fn check_loops(&mut self, claim: &Claim, location: Location, diagram: usize) -> Result<(), Fault> {
        let set = &self.diagrams[diagram];
        if set.is_false() || location.tie().is_some_and(|tie| !self.closed.insert((diagram, tie))) {
            return Ok(());
        }
        for (mode, tests) in self.structure.loops(claim, location).filter(|&(mode, _)| self.sets.is_changed_by(mode)) {
            if !self.sets.leads_into(set, &tests, Some(mode), set)? {
                let id = &self.structure.net.activities[self.structure.net.activity_of(mode)].element.id;
                let location = location.key(self.structure.numbering);
                return refuse(format!("the invariant '{location}' is not inductive: '{id}' leads out of it"));
            }
        }
        Ok(())
    }

    fn respects(&mut self, edge: &Edge, from: usize, to: usize) -> Result<bool, Fault> {
        let (from, to) = (&self.diagrams[from], &self.diagrams[to]);
        let Location::Robbing { robber, strands: Some(observer), .. } = edge.to else {
            return Ok(self.sets.leads_into(from, &edge.tests, edge.fires, to)?);
        };
        let hopeful = match self.leading_to.entry(observer) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.sets.leading_to(observer, &self.diagrams[self.invariants.reachable])?)
            }
        };
        let stranding = from.and_not(&self.sets.before(hopeful, robber));
        Ok(self.sets.leads_into(&stranding, &edge.tests, edge.fires, to)?)
    }
}
