//! Messages and signals: queues between pools, and black boxes, which answer at once.

use super::super::model::{Access, BlackBox, Channel, ChannelId, Event, NodeId};
use super::super::order::closure;
use super::arcs::{Arcs, Entry, each};
use super::{Emitter, Site, TransitionPlan};
use crate::net::{BLACK, CellId, PlaceKind, Transition};

impl Emitter<'_, '_> {
    /// A message between two black boxes arrives at some time, and again whenever its sender hears
    /// something. So too a black box uses the data that it is associated with.
    pub(super) fn open_black_boxes(&mut self) {
        let channels = &self.model.channels;
        for (id, channel) in channels.iter().enumerate() {
            channel.from.into_iter().for_each(|from| self.outboxes.entry(from).or_default().push(id));
        }
        for (id, _) in channels.iter().enumerate().filter(|(_, c)| c.from.is_some() && c.to.is_some()) {
            let arrival = self.receipts(None, vec![id], Arcs::default());
            self.net.initial[0].extend(arrival.gives.into_iter().map(|cell| (cell, 1)));
        }
        for &pool in self.model.box_access.keys() {
            let element = self.net.activities[pool.activity].element.clone();
            let unused = self.loose_cell(element, PlaceKind::Auxiliary, BLACK, 1);
            self.add(self.box_step(pool), vec![Arcs::take(unused)]);
        }
    }

    /// A step in which a black box uses its data, and writes all its messages anew.
    fn box_step(&self, pool: BlackBox) -> TransitionPlan {
        let Access { reads, writes, .. } = self.model.box_access.get(&pool).cloned().unwrap_or_default();
        let transition = Transition { activity: pool.activity, subject: Some(pool.subject), ..Transition::default() };
        let mut step = TransitionPlan { transition, reads, writes, ..TransitionPlan::default() };
        let answers = self.outboxes.get(&pool).into_iter().flatten().map(|&answer| self.model.channels[answer].colour);
        step.writes.extend(answers);
        step
    }

    fn queue(&mut self, channel: ChannelId) -> CellId {
        if let Some(&cell) = self.queues.get(&channel) {
            return cell;
        }
        let colour = self.model.channels[channel].colour;
        let cell = self.loose_cell(self.net.colours[colour].element.clone(), PlaceKind::Message, colour, 0);
        self.queues.insert(channel, cell);
        cell
    }

    fn signal(&mut self, thrower: NodeId, catcher: NodeId) -> CellId {
        if !self.signals.contains_key(&(thrower, catcher)) {
            let cell = self.bookkeeping(thrower, 0);
            self.signals.insert((thrower, catcher), cell);
        }
        self.signals[&(thrower, catcher)]
    }

    /// The ways in which `node` gets what it waits for. There is one if it waits for nothing.
    pub(super) fn triggers(&mut self, id: NodeId) -> Vec<Arcs> {
        let (model, node) = (self.model, &self.model.nodes[id]);
        let heard = Arcs { reads: node.hears.iter().copied().collect(), ..Arcs::default() };
        let mut ways = Vec::new();
        for &channel in &node.receives {
            let takes = Vec::from_iter(model.channels[channel].queues().then(|| self.queue(channel)));
            let writes = model.scopes[model.root_of(id)].outbox.iter().copied().collect();
            ways.push(Arcs { takes, reads: vec![model.channels[channel].colour], writes, ..Arcs::default() });
        }
        for &thrower in &node.signalled_by {
            let thrown = match self.repeats(thrower) {
                true => Arcs::test(self.signal(thrower, thrower)),
                false => Arcs::take(self.signal(thrower, id)),
            };
            ways.push(Arcs { catches: vec![id], ..heard.and(&thrown) });
        }
        let is_paired = |&(event, _): &(Event, _)| {
            event == Event::Message || (event == Event::Signal && !node.signalled_by.is_empty())
        };
        if ways.is_empty() || (node.events.len() > 1 && !node.events.iter().all(is_paired)) {
            ways.push(heard);
        }
        ways
    }

    /// Each way into `node` with each of its triggers.
    pub(super) fn triggered(&mut self, node: NodeId, entries: &[Entry]) -> Vec<Arcs> {
        let triggers = self.triggers(node);
        entries.iter().flat_map(|entry| triggers.iter().map(|trigger| entry.with(trigger))).collect()
    }

    /// Sends all the messages and signals of the node at `site`, and goes on to `exit`.
    pub(super) fn send(&mut self, site: Site, mut exit: Arcs) -> Arcs {
        let (model, id, node) = (self.model, site.node, &self.model.nodes[site.node]);
        let mut sent = Arcs { throws: node.signals.clone(), ..Arcs::default() };
        if !node.signals.is_empty() && self.repeats(id) {
            // A thrower that repeats marks one cell for all its catchers, and only once, so that it stays bounded.
            let (thrown, not_yet, throwing) = (self.signal(id, id), self.bookkeeping(id, 1), self.cell(site));
            let ways = [Arcs::shift(not_yet, thrown), Arcs::test(thrown)];
            self.add(self.internal(site), each(&ways, &Arcs::take(throwing).and(&exit)));
            exit = Arcs::give(throwing);
        } else {
            sent.gives.extend(node.signals.iter().map(|&catcher| self.signal(id, catcher)));
        }
        let (queued, direct): (Vec<_>, Vec<_>) = node.sends.iter().partition(|&&c| model.channels[c].queues());
        sent.writes.extend(node.sends.iter().map(|&channel| model.channels[channel].colour));
        sent.gives.extend(queued.into_iter().map(|channel| self.queue(channel)));
        sent.and(&self.receipts(Some(site), direct, exit))
    }

    /// One step for each black box that reads one of `channels`, or that another passes something on to.
    fn receipts(&mut self, site: Option<Site>, channels: Vec<ChannelId>, mut exit: Arcs) -> Arcs {
        let model = self.model;
        let answers = |channel: ChannelId| {
            model.channels[channel].to.and_then(|pool| self.outboxes.get(&pool)).cloned().unwrap_or_default()
        };
        let passed_on = |channel| answers(channel).into_iter().filter(|&next| model.channels[next].to.is_some());
        for channel in closure(channels, passed_on).into_iter().rev() {
            let Channel { colour, to: Some(pool), .. } = model.channels[channel] else { continue };
            let mut step = TransitionPlan { frame: site.map(|site| site.frame), ..self.box_step(pool) };
            step.reads.insert(colour);
            let own = self.outboxes.get(&pool).into_iter().flatten();
            step.bases.grounds.push(pool.answering(own.map(|&answer| model.channels[answer].colour)));
            let element = self.net.colours[colour].element.clone();
            let name = self.net.activities[pool.activity].element.display();
            step.transition.event = Some(format!("{name}?{}", element.display()));
            let sent = match site {
                Some(site) => self.control(site, element, None),
                None => self.loose_cell(element, PlaceKind::Control, BLACK, 0),
            };
            self.add(step, vec![Arcs::take(sent).and(&exit)]);
            exit = Arcs::give(sent);
        }
        exit
    }
}
