//! What runs more than once, or not at all: loops, multi-instance activities, and events that fire again.

use super::super::instances::{self, MOST_STATED_RUNS, RUNS};
use super::super::model::{Kind, NodeId};
use super::arcs::{Arcs, Entry, each, untriggered};
use super::{Emitter, Site};
use crate::net::{CellId, NoteKind};

impl Emitter<'_, '_> {
    /// The way past an activity that may not run at all.
    pub(super) fn skip(&mut self, site: Site, entries: &[Entry], exit: &Arcs) {
        let node = &self.model.nodes[site.node];
        // One that a message starts has already begun.
        if !node.may_be_skipped() || node.instantiates || self.model.race(site.node).is_some() {
            return;
        }
        let mut step = self.internal(site);
        self.guard(&mut step, site.node);
        step.transition.chooses = self.chosen(&node.outgoing);
        step.is_precaution = !node.has_skip_expression() && node.repeat.is_some_and(|repeat| !repeat.says_how_often);
        self.add(step, each(&untriggered(entries), exit));
    }

    /// Puts a loop around an activity. Gives what one run of it ends with.
    pub(super) fn repeat(&mut self, site: Site, entries: &mut Vec<Entry>, exit: Arcs) -> Arcs {
        let node = &self.model.nodes[site.node];
        let Some(repeat) = node.repeat else { return exit };
        let between = self.cell(site);
        let mut again = Arcs::take(between);
        if self.model.fills_a_queue(site.node) {
            let repeats = repeat.most.filter(|&runs| runs <= MOST_STATED_RUNS).unwrap_or(RUNS) - 1;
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
        let mut done = self.after_completion(site);
        self.guard(&mut done, site.node);
        done.transition.chooses = self.chosen(&node.outgoing);
        self.add(done, vec![Arcs::take(between).and(&exit)]);
        Arcs::give(between)
    }

    /// A cell that lets `node` fire so many times in all, which is a bound.
    pub(super) fn quota(&mut self, node: NodeId, runs: u32) -> CellId {
        self.note(node, NoteKind::Bound, "runs", &format!("can repeat without end: it runs at most {runs} times"));
        self.bookkeeping(node, runs)
    }

    /// How often the timer `event` fires in all while it watches `host`, if the diagram says.
    pub(super) fn stated_firings(&mut self, event: NodeId, host: NodeId) -> Option<u32> {
        instances::firings(&self.model.nodes[event]).filter(|_| !self.comes_again(host))
    }

    /// Whether `node` may well run more than once: on a cycle, in a loop, in a handler, or in a
    /// process that a message or a signal starts.
    pub(super) fn repeats(&mut self, node: NodeId) -> bool {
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
                || self.returns(id).on_cycles.contains(&id)
        };
        model.outwards(node).any(repeats) || model.scopes[model.root_of(node)].starts.iter().any(is_started)
    }

    /// Whether it repeats, or several tokens can come to it one behind the other.
    pub(super) fn comes_again(&mut self, node: NodeId) -> bool {
        self.repeats(node) || self.model.outwards(node).any(|id| self.returns(id).crowded.contains(&id))
    }

    fn returns(&mut self, node: NodeId) -> &instances::Returns {
        let (model, scope) = (self.model, self.model.nodes[node].scope);
        self.returns.entry(scope).or_insert_with(|| instances::returns(model, scope))
    }
}
