//! What the future holds for an event: the grades, by the fixpoints of Dubreil, Jéron and Marchand.

use super::chains::Link;
use crate::bdd::step::ModeRelation;
use crate::bdd::system::System;
use crate::budget::Stop;
use crate::criteria::Grade;
use biodivine_lib_bdd::Bdd;

pub(super) struct Fate {
    /// The states from which the event can still happen: CoReach.
    pub(super) possible: Bdd,
    /// The steps that are not the event.
    others: Vec<ModeRelation>,
}

impl Fate {
    /// The event is any of the `firings`.
    pub(super) fn of(system: &System, firings: &[Link]) -> Result<Self, Stop> {
        let at_once = firings.iter().fold(system.bits.all.mk_false(), |any, link| any.or(&link.states));
        let possible = system.solver.coreach(&at_once, &system.steps, &system.reachable)?;
        let other = |step: &ModeRelation| match firings.iter().find(|link| link.mode == step.mode) {
            Some(event) => step.with(&event.states.not(), &[]),
            None => step.clone(),
        };
        Ok(Self { possible, others: system.steps.iter().map(other).filter(|step| !step.relation.is_false()).collect() })
    }

    pub(super) fn grade(&self, system: &System, start: &Bdd) -> Result<Grade, Stop> {
        let can_be_lost = |states: &Bdd| !states.and_not(&self.possible).is_false();
        if can_be_lost(start) {
            return Ok(Grade::Possible);
        }
        let meanwhile = system.solver.reach(start.clone(), &self.others)?;
        if can_be_lost(&meanwhile) {
            return Ok(Grade::Possible);
        }
        // No run gets stuck without the event, so only an endless one can put it off.
        let endless = system.solver.forever(meanwhile, &repeatable(system, &self.others))?;
        Ok(if endless.is_false() { Grade::Inevitable } else { Grade::Deferrable })
    }
}

/// The steps that may lie on a cycle. A cycle undoes all that it does, so a step is struck out if it
/// fills a cell that none of the others drains, or the reverse. The greatest fixpoint would need a
/// round for each firing of such a step.
fn repeatable(system: &System, steps: &[ModeRelation]) -> Vec<ModeRelation> {
    let deltas = |step: &ModeRelation| system.net.modes[step.mode].deltas();
    let mut steps = steps.to_vec();
    loop {
        let mut moved = system.net.cells.map(|_| [false; 2]);
        steps.iter().flat_map(deltas).for_each(|(cell, change)| moved[cell][usize::from(change > 0)] = true);
        if steps.extract_if(.., |step| deltas(step).any(|(cell, _)| moved[cell] != [true; 2])).count() == 0 {
            return steps;
        }
    }
}
