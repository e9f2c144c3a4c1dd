//! Sending and receiving. Between given processes a message is a token of its own colour. A party
//! outside takes what is sent to it before the sender goes on, and what it says is always there.

use super::draft::{Counter, ModePlan, Spot};
use super::{BOUND, Translator};
use crate::formats::bpel::guess::{Guess, Reason};
use crate::formats::bpel::model::{DatumId, FaultId, Kind, Node};
use crate::formats::bpel::partners::Operation;
use crate::net::premises::Use;
use crate::net::{Element, Id, NoteKind, Phase};

/// What is counted for an operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Request,
    /// With the fault that it is, if any.
    Answer(Option<FaultId>),
    /// The requests that were received and not yet answered.
    Open,
}

impl<'a> Translator<'a> {
    pub(super) fn party_activity(&self, party: usize) -> usize {
        self.model.activities.len() + self.model.links.len() + party
    }

    fn operation_of(&self, node: Node) -> (usize, &'a Operation) {
        let index = self.partners.of[&node][0];
        (index, &self.partners.operations[index])
    }

    pub(super) fn slot(&mut self, index: usize, slot: Slot) -> Counter {
        if let Some(&known) = self.counters.get(&(index, slot)) {
            return known;
        }
        let operation = &self.partners.operations[index];
        let adders = if slot == Slot::Open { &operation.receivers } else { &operation.callers };
        let repeated = adders.iter().copied().find(|&node| self.model.activities[node].repeated);
        let capacity = adders.len() as u32 * repeated.map_or(1, |_| BOUND);
        let counter = match slot {
            Slot::Open => self.counter(adders[0], capacity, repeated.is_some()),
            _ => {
                let message =
                    if slot == Slot::Request { operation.request } else { operation.answer.unwrap_or_default() };
                let count = self.mailbox(message);
                if let Some(node) = repeated {
                    let text =
                        format!("can send without end; at most {capacity} of the operation's messages wait at once");
                    self.note(NoteKind::Bound, "queued-messages", node, text);
                }
                let free = repeated.map(|node| self.status(node, capacity));
                Counter { count, free, capacity, saturates: repeated.is_some() }
            }
        };
        self.counters.insert((index, slot), counter);
        counter
    }

    fn mailbox(&mut self, message: DatumId) -> Spot {
        let colour = self.colour(message);
        self.draft.mailbox(self.model.data[message].element.clone(), colour)
    }

    /// Has `step` send the request or an answer of an operation, after which its thread is at `next`.
    pub(super) fn send(&mut self, step: ModePlan, index: usize, slot: Slot, next: Spot) {
        let operation = &self.partners.operations[index];
        let message = if slot == Slot::Request { operation.request } else { operation.answer.unwrap_or_default() };
        let Some(party) = operation.party else {
            let counter = self.slot(index, slot);
            return self.draft.extend(step.to(next).incrementing(counter));
        };
        let letter = self.mailbox(message);
        let sent = self.then(step.to(letter));
        let receipt = ModePlan::new(self.party_activity(party), Phase::Whole, sent).taking([letter]).visible();
        let receipt = self.passing(receipt, [message], []);
        let answers = Guess::new(Reason::Answer, Use::Write, self.partners.parties[party].says.iter().copied());
        let mut receipt = self.guessing(receipt, self.party_activity(party), &answers, Use::Write);
        let fault = if let Slot::Answer(fault) = slot { fault } else { None };
        receipt.transition.event = Some(self.seen_as(&self.partners.parties[party].element, '?', message, fault));
        self.draft.add(receipt.to(next));
    }

    /// What observers know a message by, which `party` gets (`?`) or gives (`!`).
    fn seen_as(&self, party: &Element, direction: char, message: DatumId, fault: Option<FaultId>) -> String {
        let message = &self.model.data[message].element;
        let outcome = match fault.map(|fault| self.model.faults[fault].name.local.as_str()) {
            None => String::new(),
            Some("") => ".fault".to_owned(),
            Some(name) => format!(".{name}"),
        };
        format!("{}{direction}{}{outcome}", party.display(), message.display())
    }

    /// Marks `step` as the one in which `message` comes from outside: that read is no assumption.
    fn arrival(&mut self, step: &mut ModePlan, message: DatumId) {
        let colour = self.colour(message);
        step.transition.assumed.retain(|&assumed| assumed != colour);
    }

    /// Adds `step` as the receipt of a request by `node`.
    pub(super) fn receive(&mut self, node: Node, step: ModePlan) {
        let (index, operation) = self.operation_of(node);
        let mut step = self.passing(step, [operation.request], []);
        match operation.party {
            Some(_) => self.arrival(&mut step, operation.request),
            None => step = step.decrementing(self.slot(index, Slot::Request)),
        }
        let creates = self.model.activities[node].port().is_some_and(|port| port.creates_instance);
        let open = operation.answer.map(|_| self.slot(index, Slot::Open));
        let mut steps = vec![step];
        for counter in open.into_iter().chain(self.instance.created.filter(|_| creates)) {
            steps = steps.into_iter().flat_map(|step| step.incrementing(counter)).collect();
        }
        self.draft.extend(steps);
    }

    /// The start of an activity that sends, with all that it reads.
    fn sending(&mut self, node: Node, entry: Spot) -> ModePlan {
        let activity = &self.model.activities[node];
        let start = self.start(node, entry).visible();
        let start = self.reading(start, &activity.steps[0]);
        self.passing(start, self.address(node), [])
    }

    fn address(&self, node: Node) -> Option<DatumId> {
        let Kind::Invoke(port) = &self.model.activities[node].kind else { return None };
        self.model.partner_links[port.link?].address
    }

    /// The end of an activity that sends. It still knows what it read, and writes what it receives.
    fn after_sending(&mut self, step: ModePlan, received: Option<DatumId>) -> ModePlan {
        let activity = &self.model.activities[step.transition.activity.index()];
        let step = self.writing(step, &activity.steps[0]);
        let step = self.remembering(step, &activity.steps[0]);
        self.passing(step, received, [])
    }

    pub(super) fn reply(&mut self, node: Node, fault: Option<FaultId>, entry: Spot, exit: Spot) {
        let (index, operation) = self.operation_of(node);
        let (start, sent) = (self.sending(node, entry), self.place(node));
        if operation.receivers.is_empty() {
            self.send(start, index, Slot::Answer(fault), sent);
        } else {
            let open = self.slot(index, Slot::Open);
            self.send(start.clone().decrementing(open), index, Slot::Answer(fault), sent);
            // A reply to no request goes on. Only a party outside could still get it.
            match operation.party {
                Some(_) => self.send(start.with_none([open]), index, Slot::Answer(fault), sent),
                None => self.draft.add(start.with_none([open]).to(sent)),
            }
        }
        let finish = self.after_sending(ModePlan::new(node, Phase::Finish, sent), None);
        self.draft.add(finish.to(exit));
    }

    pub(super) fn invoke(&mut self, node: Node, entry: Spot, exit: Spot) {
        let activity = &self.model.activities[node];
        for &index in &self.partners.of[&node] {
            let operation = &self.partners.operations[index];
            let (start, waiting) = (self.sending(node, entry), self.place(node));
            self.send(start, index, Slot::Request, waiting);
            self.stoppable(waiting);
            let joined = operation.party.is_none() && operation.answer.is_some();
            let replied = operation.replies.iter().filter_map(|&reply| match self.model.activities[reply].kind {
                Kind::Reply(_, fault) => fault,
                _ => None,
            });
            // A process that ends with the request open answers with a fault that has no name.
            let mut answered = Vec::from_iter(replied.chain([self.model.raised("")]).filter(|_| joined));
            answered.sort_unstable();
            answered.dedup();
            let outcomes = answered.iter().map(|&fault| (Some(fault), true));
            let outcomes: Vec<_> =
                outcomes.chain(activity.failures.iter().map(|&fault| (Some(fault), false))).collect();
            for (fault, is_message) in [(None, joined)].into_iter().chain(outcomes.iter().copied()) {
                let mut step = self.unstopped(node, fault.map_or(Phase::Finish, |_| Phase::Internal), waiting);
                let received = operation.answer.filter(|_| is_message || !joined);
                if is_message {
                    step = step.decrementing(self.slot(index, Slot::Answer(fault)));
                }
                step = match fault {
                    None => self.after_sending(step, received),
                    Some(fault) => {
                        let step = self.remembering(step, &activity.steps[0]);
                        self.passing(step, received, self.carriers[fault])
                    }
                };
                // A given partner makes the decision itself.
                if !activity.failures.is_empty() {
                    step = self.guarded_by_reads(step, node, received);
                }
                if let Some(answer) = received {
                    let callee = operation.party.map(|party| &self.partners.parties[party].element);
                    let callee = callee.unwrap_or(&activity.element);
                    step.transition.event = fault.map(|_| self.seen_as(callee, '!', answer, fault));
                    if operation.party.is_some() {
                        self.arrival(&mut step, answer);
                    }
                }
                match fault {
                    None => self.draft.add(step.to(exit)),
                    Some(fault) => self.raise(step, fault),
                }
            }
        }
    }
}
