//! Tasks, subprocesses and calls, with their boundary events and their undoing.

use super::super::instances::{self, RUNS};
use super::super::model::{Event, NodeId};
use super::arcs::{Arcs, Entry, each, untriggered};
use super::{Emitter, Site};
use crate::error::Result;
use crate::net::{CellId, Phase};

impl Emitter<'_, '_> {
    /// `exit` is what follows its completion.
    pub(super) fn activity(&mut self, site: Site, mut entries: Vec<Entry>, exit: Arcs) -> Result<()> {
        let (id, node) = (site.node, &self.model.nodes[site.node]);
        let exit = self.record_completion(site, exit);
        self.skip(site, &entries, &exit);
        let exit = self.repeat(site, &mut entries, exit);
        let both = node.does_both();
        let at_once = node.body.is_none() && node.boundaries.is_empty() && !both;
        let mut last = self.working(site, if at_once { Phase::Whole } else { Phase::Finish });
        if node.has_several_exits() {
            self.guard(&mut last, id);
        }
        let race = self.model.race(id);
        if at_once {
            race.into_iter().for_each(|gateway| self.guard(&mut last, gateway));
            let (ways, exit) = (self.triggered(id, &entries), self.send(site, exit));
            self.add(last, each(&ways, &exit));
            return Ok(());
        }

        let (open, mut finishes, running) = match node.body {
            Some(scope) => {
                let body = self.body(site, scope)?;
                (body.open, body.finishes, body.lives.into_iter().map(|life| (life.active, life.stop())).collect())
            }
            None => {
                let active = self.cell(site);
                (Arcs::give(active), vec![Arcs::take(active)], vec![(active, Arcs::take(active))])
            }
        };
        // Contents may use what their subprocess receives, and a race is won by the message.
        let receives_first = race.is_some() || node.instantiates || (node.body.is_some() && !both);
        let starts = if receives_first { self.triggered(id, &entries) } else { untriggered(&entries) };
        if !receives_first {
            finishes = self.triggers(id).iter().flat_map(|received| each(&finishes, received)).collect();
        }
        let (open, exit) = if both { (self.send(site, open), exit) } else { (open, self.send(site, exit)) };
        let mut first = self.working(site, Phase::Start);
        if node.repeat.is_some() {
            self.guard(&mut first, id);
        }
        race.into_iter().for_each(|gateway| self.guard(&mut first, gateway));
        if !node.boundaries.is_empty() {
            last.transition.chooses = self.chosen(&node.outgoing);
        }
        self.add(first, each(&starts, &open));
        self.add(last, each(&finishes, &exit));
        node.boundaries.iter().try_for_each(|&event| self.boundary(Site { node: event, ..site }, id, &running))
    }

    /// `running` has each cell that shows the activity at work, with what interrupts it there.
    fn boundary(&mut self, site: Site, host: NodeId, running: &[(CellId, Arcs)]) -> Result<()> {
        let node = &self.model.nodes[site.node];
        let raised = self.raised.get(&site).copied();
        let mut causes = Vec::from_iter(raised.map(Arcs::take));
        if raised.is_none() || node.guessed {
            let quota = (!node.interrupts).then(|| self.boundary_quota(site, host));
            causes.extend(running.iter().map(|(active, stop)| match quota {
                Some(quota) => Arcs::test(*active).and(&Arcs::take(quota)),
                None => stop.clone(),
            }));
        }
        let mut exit = self.leave(site);
        if node.has(Event::Cancel) {
            exit = self.undo(site, exit)?;
        }
        exit = self.send(site, exit);
        let ways: Vec<Arcs> = self.triggers(site.node).iter().flat_map(|trigger| each(&causes, trigger)).collect();
        let mut step = self.working(site, Phase::Whole);
        self.guard(&mut step, host);
        self.guard(&mut step, site.node);
        step.transition.chooses = self.chosen(&node.outgoing);
        self.add(step, each(&ways, &exit));
        Ok(())
    }

    /// The cell that says how often an event that does not interrupt `host` can still fire.
    fn boundary_quota(&mut self, site: Site, host: NodeId) -> CellId {
        let stated = self.stated_firings(site.node, host);
        let firings = stated.unwrap_or(instances::firings(&self.model.nodes[site.node]).unwrap_or(1).max(RUNS));
        let cell = if stated.is_some() { self.bookkeeping(site.node, firings) } else { self.quota(site.node, firings) };
        self.firings.insert(site, (cell, firings));
        cell
    }

    fn completion(&mut self, node: NodeId) -> [CellId; 2] {
        if !self.completions.contains_key(&node) {
            let cells = [self.bookkeeping(node, 0), self.bookkeeping(node, 1)];
            self.completions.insert(node, cells);
        }
        self.completions[&node]
    }

    fn record_completion(&mut self, site: Site, exit: Arcs) -> Arcs {
        if self.model.nodes[site.node].undone_by.is_none() {
            return exit;
        }
        let ([completed, not_yet], finished) = (self.completion(site.node), self.cell(site));
        let ways = [Arcs::shift(not_yet, completed), Arcs::test(completed)];
        self.add(self.internal(site), each(&ways, &Arcs::take(finished).and(&exit)));
        Arcs::give(finished)
    }

    /// Runs the handler of each completed activity that the event at `site` undoes, and then `exit`.
    pub(super) fn undo(&mut self, site: Site, mut exit: Arcs) -> Result<Arcs> {
        let model = self.model;
        for &done in model.nodes[site.node].undoes.iter().rev() {
            let Some(handler) = model.nodes[done].undone_by else { continue };
            self.check_size(handler)?;
            let [completed, not_yet] = self.completion(done);
            let (asked, undoing) = (self.cell(site), self.cell(site));
            let ways = [Arcs::test(not_yet).and(&exit), Arcs::shift(completed, not_yet).and(&Arcs::give(undoing))];
            self.add(self.internal(site), each(&ways, &Arcs::take(asked)));
            let made = self.frames[site.frame].cells.len();
            self.activity(Site { node: handler, ..site }, vec![Arcs::take(undoing).into()], exit)?;
            // To an inclusive join, the token is still at the event.
            self.frames[site.frame].cells[made..].iter_mut().for_each(|held| held.node = site.node);
            exit = Arcs::give(asked);
        }
        Ok(exit)
    }
}
