//! Start, intermediate and end events, and what their throwing does.

use super::super::files::refuse;
use super::super::model::{Event, Kind, Raise, Uncaught};
use super::arcs::{Arcs, Entry, each};
use super::{Emitter, FrameId, Site};
use crate::error::Result;
use crate::net::{CellId, Phase};

impl Emitter<'_, '_> {
    pub(super) fn event(&mut self, site: Site, entries: &[Entry]) -> Result<()> {
        let exit = self.throw(site)?;
        self.fire(site, entries, exit, false)?;
        let raises = &self.model.nodes[site.node].raises;
        let ignored = raises.iter().find(|raise| raise.uncaught != Uncaught::Aborts);
        // Where its path is the only one of its process, ending the one is ending the other.
        if let Some(raise) = ignored.filter(|_| self.frames[site.frame].cancellable) {
            let exit = self.leave(site);
            self.fire(site, entries, exit, raise.uncaught == Uncaught::MayBeIgnored)?;
        }
        Ok(())
    }

    fn fire(&mut self, site: Site, entries: &[Entry], exit: Arcs, is_precaution: bool) -> Result<()> {
        let (model, id) = (self.model, site.node);
        let node = &model.nodes[id];
        let exit = self.undo(site, exit)?;
        let exit = self.send(site, exit);
        let mut step = self.working(site, Phase::Whole);
        step.is_precaution = is_precaution;
        if node.has(Event::Conditional) {
            self.guard(&mut step, id);
        }
        let owner = model.scopes[node.scope].owner;
        let handler = owner.filter(|&owner| node.kind == Kind::Start && model.nodes[owner].kind == Kind::Handler);
        for decider in handler.into_iter().chain(model.race(id)) {
            self.guard(&mut step, decider);
        }
        if model.race(id).is_some() || handler.is_some_and(|handler| model.nodes[handler].interrupts) {
            step.transition.chooses = self.chosen(&node.outgoing);
        }
        let ways = self.triggered(id, entries);
        self.add(step, each(&ways, &exit));
        Ok(())
    }

    /// What follows the event: its outgoing flows, unless it ends its scope.
    fn throw(&mut self, site: Site) -> Result<Arcs> {
        let (model, node) = (self.model, &self.model.nodes[site.node]);
        let mut beside = Arcs::default();
        for &Raise { catcher, scope, .. } in &node.raises {
            let mut around = std::iter::successors(Some(site.frame), |&frame| self.frames[frame].parent);
            let Some(frame) = around.find(|&frame| self.frames[frame].scope == scope) else {
                return Err(refuse(node.xml, "throws out of a compensation handler, which ifcert does not translate"));
            };
            let interrupts = catcher.is_none_or(|catcher| model.nodes[catcher].interrupts);
            if let Some(catcher) = catcher {
                let inside = !interrupts && model.nodes[catcher].kind == Kind::Start;
                let holder = self.frames[frame].parent.filter(|_| !inside).unwrap_or(frame);
                beside.gives.push(self.raised_cell(Site { frame: holder, node: catcher }, frame));
            }
            if let Some(life) = self.frames[frame].life.filter(|_| interrupts && self.frames[frame].cancellable) {
                return Ok(beside.and(&life.stop()));
            }
        }
        let frame = &self.frames[site.frame];
        Ok(match frame.life.filter(|_| node.has(Event::Terminate) && frame.cancellable) {
            Some(life) => beside.and(&life.stop()).and(&frame.cut_short),
            None => beside.and(&self.leave(site)),
        })
    }

    fn raised_cell(&mut self, site: Site, from: FrameId) -> CellId {
        if let Some(&cell) = self.raised.get(&site) {
            return cell;
        }
        // To an inclusive join, the token is at the boundary event, or still in the subprocess that has the handler.
        let owner = self.model.scopes[self.frames[from].scope].owner;
        let node = owner.filter(|_| self.model.nodes[site.node].kind != Kind::Boundary).unwrap_or(site.node);
        let cell = self.control(Site { node, ..site }, self.element(site.node), None);
        self.raised.insert(site, cell);
        cell
    }
}
