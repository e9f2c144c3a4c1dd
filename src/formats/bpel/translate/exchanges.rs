//! `missingReply`: a request must be answered before the scope ends that declares its message
//! exchange or its partner link (WS-BPEL 2.0, section 12.2).

use super::Translator;
use super::draft::{Counter, ModePlan, Spot};
use super::messages::Slot;
use crate::formats::bpel::model::Node;
use crate::net::Phase;

impl Translator<'_> {
    /// The counters of the open requests that `scope` must answer, each with whether it counts no others.
    fn owed_by(&mut self, scope: Node) -> Vec<(Counter, bool)> {
        let (model, partners) = (self.model, self.partners);
        let is_root = model.activities[scope].parent.is_none();
        let is_owed = |node: &Node| is_root || model.activities[*node].port().is_some_and(|p| p.answered_in == scope);
        let mut owed = Vec::new();
        for index in self.instance.answers.clone() {
            let receivers = &partners.operations[index].receivers;
            let exact = receivers.iter().all(is_owed) && self.context.copies.is_empty();
            // A shared counter may show another's request, so it raises the fault only for a handler that waits.
            if exact || (receivers.iter().any(is_owed) && self.is_awaited(scope)) {
                owed.push((self.slot(index, Slot::Open), exact));
            }
        }
        owed
    }

    fn is_awaited(&self, scope: Node) -> bool {
        let (model, fault) = (self.model, self.model.raised("missingReply"));
        let around = model.ancestors(scope).map(|(parent, _)| parent).chain([scope]);
        around
            .filter_map(|node| model.activities[node].scope())
            .any(|s| !model.handlers(&s.catches, fault).0.is_empty())
    }

    /// Gives the place at which the body or a handler of `scope` ends. From there it goes on to
    /// `finished`, or faults if a request is still open.
    pub(super) fn require_replies(&mut self, scope: Node, finished: Spot) -> Spot {
        let owed = self.owed_by(scope);
        if owed.is_empty() {
            return finished;
        }
        let at = self.place(scope);
        self.stoppable(at);
        for (counter, _) in &owed {
            let step = self.unstopped(scope, Phase::Internal, at).testing([counter.count]);
            self.raise(step, self.model.raised("missingReply"));
        }
        let exact = owed.iter().filter(|(_, exact)| *exact).map(|&(counter, _)| counter);
        self.draft.add(ModePlan::new(scope, Phase::Internal, at).with_none(exact).to(finished));
        at
    }
}
