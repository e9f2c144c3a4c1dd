//! Hegedüs's three general requirements, which need no formula: no variable is read before it is
//! written, none is never read, and the process always ends.

use super::formula::{Atom, Formula, Logic, Operator, Shape, VariableState};
use super::system::System;
use super::{Checker, Ending, Trace, data};
use crate::analysis::dataflow::{self, Kind, Options};
use crate::budget::Stop;
use crate::net::{BLACK, ColourId, ModeId, Net};
use crate::symbolic::Route;
use std::collections::BTreeSet;

/// So many variables are watched at once. More would share the search, but multiply its states.
const WATCHED: usize = 8;

/// What was found against a requirement, and why that may not be all.
pub(crate) struct Found<T> {
    pub(crate) faults: Vec<T>,
    pub(crate) stop: Option<Stop>,
}

/// A run whose last step reads `variable` while it has no value.
pub(crate) struct EarlyRead {
    pub(crate) variable: ColourId,
    pub(crate) trace: Trace,
}

/// In a process, the other colours are messages, inputs and a translation's bookkeeping.
pub(crate) fn variables(net: &Net) -> Vec<ColourId> {
    net.colours.ids().filter(|&id| id != BLACK && (!net.process || net.colours[id].starts_unset)).collect()
}

fn readers(net: &Net, variable: ColourId) -> impl Iterator<Item = ModeId> {
    net.modes.ids().filter(move |&mode| data::reads(net, mode, variable))
}

impl Checker<'_> {
    /// One early read for each variable that has any.
    pub(crate) fn early_reads(&self) -> Found<EarlyRead> {
        self.budget.phase("looking for reads before a write");
        let net = self.space.encoding.net;
        let may_lack = |id| {
            !data::starts_written(net, id) || net.modes.ids().any(|m| data::leaves_written(net, m, id) == Some(false))
        };
        let mut suspects: Vec<ColourId> = net.colours.ids().filter(|&id| id != BLACK).collect();
        suspects.retain(|&id| readers(net, id).next().is_some() && may_lack(id));
        if net.process {
            self.drop_cleared(&mut suspects);
        }
        let mut faults = Vec::new();
        let searched = suspects.chunks(WATCHED).try_for_each(|watched| self.early_reads_of(watched, &mut faults));
        // The copies of a scope have a colour each for one variable of the user's.
        let mut reported = BTreeSet::new();
        faults.retain(|fault| reported.insert(&net.colours[fault.variable].element.id));
        Found { faults, stop: searched.err().or_else(|| self.space.stop().filter(|_| !suspects.is_empty())) }
    }

    /// The data-flow estimate misses no early read of a variable, and spares most of them a search.
    fn drop_cleared(&self, suspects: &mut Vec<ColourId>) {
        let (net, options) = (self.net, Options { kinds: vec![Kind::Missing], fast: true, deletion: false });
        let estimate = dataflow::analyse(net, &options, self.budget);
        let id = |colour: ColourId| &net.colours[colour].element.id;
        let doubtful: BTreeSet<_> = estimate.findings.iter().map(|finding| id(finding.error.data)).collect();
        if estimate.stop.is_none() {
            suspects.retain(|&colour| !net.colours[colour].starts_unset || doubtful.contains(id(colour)));
        }
    }

    fn early_reads_of(&self, watched: &[ColourId], faults: &mut Vec<EarlyRead>) -> Result<(), Stop> {
        let atoms: Vec<Atom> = watched.iter().map(|&id| Atom::Variable(VariableState::Written, vec![id])).collect();
        let mut system = System::new(&self.space, atoms.iter(), self.budget)?;
        let net = system.net;
        for (&variable, atom) in watched.iter().zip(&atoms) {
            let (about_to_read, written) = (system.enabling(readers(net, variable))?, system.atom(atom)?);
            let early = system.kernel.minus(about_to_read, written)?;
            let route = Route::new(system.initial).closed(system.steps, system.reachable);
            let Some(path) = route.path(&mut system.kernel, early)? else { continue };
            let mut steps = system.modes_of(&path);
            let is_enabled = |&mode: &ModeId| {
                system.encoding.enabled(mode).is_some_and(|test| system.kernel.successor(&path.end, &test).is_some())
            };
            steps.extend(readers(net, variable).find(is_enabled));
            let initial = system.encoding.initial_index(&system.kernel, &path.start);
            faults.push(EarlyRead { variable, trace: Trace { initial, steps, ending: Ending::Open }.replayed(net)? });
        }
        Ok(())
    }

    /// The variables that no run reads. One that outlives the process need not be.
    pub(crate) fn unread(&mut self) -> Found<ColourId> {
        self.budget.phase("looking for variables that are never read");
        let (space, net) = (&mut self.space, self.net);
        let live = match space.kernel.live(space.reachable, space.relation) {
            Ok(live) => live,
            Err(stop) => return Found { faults: Vec::new(), stop: Some(stop) },
        };
        let read_by = |modes: &mut dyn Iterator<Item = ModeId>| -> BTreeSet<&str> {
            let touched = |mode: ModeId| {
                net.modes[mode].reads.iter().chain(&net.transition_of(mode).guard).map(move |&id| (mode, id))
            };
            let read = modes.flat_map(touched).filter(|&(mode, id)| data::reads(net, mode, id));
            read.map(|(_, id)| net.colours[id].element.id.as_str()).collect()
        };
        let mut settled =
            read_by(&mut space.encoding.modes.iter().zip(live).filter(|(_, live)| *live).map(|(&mode, _)| mode));
        let mut faults = variables(net);
        faults.retain(|&id| !net.colours[id].persistent && settled.insert(&net.colours[id].element.id));
        // In an unbounded net, a reader may yet fire beyond the part that was searched.
        let (suspected, with_reader) = (faults.len(), read_by(&mut net.modes.ids()));
        faults.retain(|&id| space.growth.is_none() || !with_reader.contains(net.colours[id].element.id.as_str()));
        Found { stop: space.stop().filter(|_| faults.len() < suspected), faults }
    }

    /// A fair run that never comes to a final marking.
    pub(crate) fn endless_run(&self) -> Found<Trace> {
        let operands = vec![Shape::Constant(true).into(), Shape::Atom(Atom::Final).into()];
        match self.check(Logic::Ltl, &Formula::from(Shape::Apply(Operator::Until, operands))) {
            Ok(answer) => Found { faults: Vec::from_iter(answer.counterexample), stop: None },
            Err(stop) => Found { faults: Vec::new(), stop: Some(stop) },
        }
    }
}
