//! The instances of a process: what opens one, and what closes it.

use super::super::instances::{self, Instance};
use super::super::model::{Kind, NodeId, ScopeId};
use super::arcs::{Arcs, Entries, Entry, Life};
use super::{Emitter, Ending, Frame, FrameId, TransitionPlan};
use crate::error::Result;
use crate::formats::Corrections;
use crate::net::premises::{Basis, Claim, Premise};
use crate::net::{BLACK, Element, NoteKind, Phase, PlaceKind, Transition};

impl Emitter<'_, '_> {
    pub(super) fn process(&mut self, root: ScopeId, element: &Element, corrections: &Corrections) -> Result<()> {
        for instance in instances::of(self.model, root) {
            if instance.together && instances::need_each_other(self.model, &instance.starts) {
                let clause = "is one of several starts that a parallel gateway joins: all are assumed to fire";
                self.note(instance.starts[0], NoteKind::Assumption, "joint-start", clause);
            }
            let runs_once = self.instance(root, element, &instance)?;
            let Some(start) = runs_once.filter(|_| self.memory.reaches(self.model, &instance.nodes)) else { continue };
            let premise = Premise {
                basis: Basis::Unknown,
                code: "next-instance",
                element: self.model.nodes[start].activity,
                claim: Claim::Other("starts a second instance"),
                why: "one instance may leave something behind for the next",
            };
            self.net.premises.record_reshaping(premise);
            // The second runs beside the first. If it waited for the first to end, it would seem to
            // learn of every decision that the first makes.
            if corrections.supposes(premise.code, &self.element(start).id) {
                self.instance(root, element, &instance)?;
            }
        }
        Ok(())
    }

    /// Gives its first start, unless messages or signals can start it again.
    fn instance(&mut self, root: ScopeId, element: &Element, instance: &Instance) -> Result<Option<NodeId>> {
        let paths = instances::paths(self.model, root, if instance.together { &instance.starts } else { &[] });
        let outside = self.new_frame(root, None, paths);
        let frame = self.new_frame(root, Some(outside), paths);
        let (entries, runs_once) = self.open_instance(frame, element, instance);
        self.contents(frame, &instance.nodes, entries)?;
        self.handlers(frame)?;
        if let Some(finish) = self.running_out(frame) {
            let step = self.chore(root, element);
            self.add(step, vec![finish]);
        }
        if self.frames[frame].cancellable {
            let step = self.chore(root, element);
            self.sweep(frame, step);
        }
        Ok(runs_once)
    }

    /// A step of the process itself.
    fn chore(&mut self, root: ScopeId, element: &Element) -> TransitionPlan {
        let activity = *self.processes.entry(root).or_insert_with(|| self.net.add_activity(element.clone(), "process"));
        let subject = Some(self.model.scopes[root].subject);
        let transition =
            Transition { activity, subject, phase: Phase::Internal, silent: true, ..Transition::default() };
        TransitionPlan { transition, ..TransitionPlan::default() }
    }

    fn open_instance(&mut self, frame: FrameId, element: &Element, instance: &Instance) -> (Entries, Option<NodeId>) {
        let (model, Frame { scope, paths, .. }) = (self.model, &self.frames[frame]);
        let (root, paths) = (*scope, *paths);
        // An event-based gateway that starts its process stands for the events behind it.
        let behind = |&start: &NodeId| match model.nodes[start].kind {
            Kind::EventBased => model.successors(start).collect(),
            _ => vec![start],
        };
        let starts: Vec<NodeId> = instance.starts.iter().flat_map(behind).collect();
        let triggers: Vec<Arcs> = starts.iter().flat_map(|&start| self.triggers(start)).collect();
        let restarts = !instance.together && triggers.iter().any(Arcs::is_used_up);
        // Only a process that can start again, or that has handlers to switch off, needs to know its end.
        let closes = restarts || model.handlers(root).next().is_some();
        let cancellable = self.stops_itself(root, paths);
        let runs_once = starts.first().copied().filter(|_| !restarts);
        if let Some(start) = runs_once {
            for store in instances::carried_over(model, &instance.nodes) {
                let store = self.net.colours[store].element.described();
                let clause =
                    format!("starts one instance only: what that leaves in '{store}' for the next is not checked");
                self.note(start, NoteKind::Bound, "carry-over", &clause);
            }
        }
        let mut open = Arcs::default();
        if closes || cancellable {
            let kind = if closes { PlaceKind::Control } else { PlaceKind::Auxiliary };
            let active = self.loose_cell(element.clone(), kind, BLACK, u32::from(instance.together));
            let stopped = self.loose_cell(element.clone(), PlaceKind::Auxiliary, BLACK, u32::from(!instance.together));
            let life = Life { active, stopped };
            let as_one = paths.end_as_one(cancellable);
            let counted = closes && (!as_one || (restarts && cancellable));
            let counter = counted.then(|| self.counter(frame, element.clone()));
            let this = &mut self.frames[frame];
            (this.life, this.cancellable, this.counter) = (Some(life), cancellable, counter);
            if closes {
                this.ending = if as_one { Ending::Closes(life) } else { Ending::Leaves };
            }
            open = Arcs { empty: Vec::from_iter(counter), ..life.start() };
        }
        if instance.together {
            let (waiting, entries) = self.waiting_starts(frame, &instance.starts);
            self.net.initial[0].extend(waiting.into_iter().map(|cell| (cell, 1)));
            return (entries, runs_once);
        }
        // The one instance that begins unasked. It must, unless each start waits for a signal.
        let unasked = triggers.iter().any(|trigger| trigger.takes.is_empty());
        let kind = if unasked { PlaceKind::Control } else { PlaceKind::Auxiliary };
        let quota = (!triggers.iter().all(Arcs::is_used_up)).then(|| self.loose_cell(element.clone(), kind, BLACK, 1));
        (starts.into_iter().map(|start| (start, vec![Entry { arcs: open.clone(), quota }])).collect(), runs_once)
    }
}
