//! Tasks, subprocesses and calls, with their loops, their boundary events and their undoing.

use super::super::instances::RUNS;
use super::super::model::{Event, Kind, NodeId};
use super::super::order;
use super::arcs::{Arcs, Entry, each};
use super::events::fires_once;
use super::{Emitter, Site};
use crate::error::Result;
use crate::net::{CellId, NoteKind, Phase};

/// The most runs that a loop's own number may ask for. Above it, the loop is bounded as if it had none.
const MOST_STATED_RUNS: u32 = 16;

fn untriggered(entries: &[Entry]) -> Vec<Arcs> {
    entries.iter().map(|entry| entry.with(&Arcs::default())).collect()
}

impl Emitter<'_, '_> {
    /// `exit` is what follows its completion.
    pub(super) fn activity(&mut self, site: Site, mut entries: Vec<Entry>, exit: Arcs) -> Result<()> {
        let (id, node) = (site.node, &self.model.nodes[site.node]);
        let exit = self.record_completion(site, exit);
        let exit = self.repeat(site, &mut entries, exit);
        let both = !node.sends.is_empty() && !node.receives.is_empty();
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

    /// Puts a loop around an activity. Gives what one run of it ends with.
    fn repeat(&mut self, site: Site, entries: &mut Vec<Entry>, exit: Arcs) -> Arcs {
        let node = &self.model.nodes[site.node];
        let Some(repeat) = node.repeat else { return exit };
        let between = self.cell(site);
        let mut again = Arcs::take(between);
        if repeat.may_skip {
            self.add(self.internal(site), each(&untriggered(&std::mem::take(entries)), &Arcs::give(between)));
        }
        if self.model.fills_a_queue(site.node) {
            let runs = repeat.most.filter(|&runs| runs <= MOST_STATED_RUNS).unwrap_or(RUNS);
            let repeats = runs - u32::from(!repeat.may_skip);
            let clause = format!("sends each time it runs: its loop goes round at most {repeats} time(s) in all");
            self.note(site.node, NoteKind::Bound, "runs", &clause);
            again.takes.push(self.bookkeeping(site.node, repeats));
        } else {
            self.note(site.node, NoteKind::Abstraction, "repeats", "may run any number of times");
        }
        if repeat.xml.name.starts_with("multi") && repeat.xml.attribute("isSequential") != Some("true") {
            self.note(site.node, NoteKind::Bound, "instances", "has parallel instances: they run one at a time");
        }
        entries.push(again.into());
        let mut done = self.internal(site);
        self.guard(&mut done, site.node);
        done.transition.chooses = self.chosen(&node.outgoing);
        self.add(done, vec![Arcs::take(between).and(&exit)]);
        Arcs::give(between)
    }

    /// `running` has each cell that shows the activity at work, with what interrupts it there.
    fn boundary(&mut self, site: Site, host: NodeId, running: &[(CellId, Arcs)]) -> Result<()> {
        let node = &self.model.nodes[site.node];
        let causes: Vec<Arcs> = match self.raised.get(&site).copied() {
            Some(raised) => vec![Arcs::take(raised)],
            None if node.interrupts => running.iter().map(|(_, stop)| stop.clone()).collect(),
            None => {
                let once = fires_once(node) && !self.repeats(host);
                let quota = Arcs::take(self.quota(site.node, if once { 1 } else { RUNS }));
                running.iter().map(|&(active, _)| Arcs::test(active).and(&quota)).collect()
            }
        };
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

    /// Whether `node` may well run more than once: on a cycle, in a loop, in a handler, or in a
    /// process that a message or a signal starts.
    pub(super) fn repeats(&self, node: NodeId) -> bool {
        let model = self.model;
        let is_started = |&start: &NodeId| {
            let start = &model.nodes[start];
            !start.signalled_by.is_empty() || start.receives.iter().any(|&channel| model.channels[channel].queues())
        };
        let repeats = |id: NodeId| {
            let own = &model.nodes[id];
            own.repeat.is_some()
                || own.is_ad_hoc()
                || (id != node && own.kind == Kind::Handler && !own.interrupts)
                || order::on_cycles(model, own.scope).contains(&id)
        };
        model.outwards(node).any(repeats) || model.scopes[model.root_of(node)].starts.iter().any(is_started)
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
