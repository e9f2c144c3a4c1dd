//! Compensation. A scope that completes installs its handler, which is counted; `compensate` runs a
//! copy of the installed handlers, one at a time, never before those of scopes that came later.

use super::draft::{Counter, ModePlan, Spot};
use super::{BOUND, Translator};
use crate::error::Result;
use crate::formats::bpel::model::{Kind, Node, Scope};
use crate::net::{NoteKind, Phase};
use std::ops::Range;
use std::rc::Rc;

/// One copy of a scope that has something to undo.
pub(super) struct Installed {
    node: Node,
    copies: Vec<(Range<Node>, u32)>,
    children: Rc<[Installed]>,
    /// Its completions in the current run of the scope around it.
    pub(super) current: Counter,
    /// Those in earlier runs, which only that scope's own compensation handler can undo.
    pub(super) earlier: Option<Counter>,
    /// Its outermost ancestor, below that scope, that has no one order for what it holds.
    group: Node,
    /// The outermost loop between it and that scope.
    in_loop: Option<Node>,
}

#[derive(Clone, Default)]
pub(super) struct Peers {
    pub(super) scopes: Rc<[Installed]>,
    pub(super) with_earlier: bool,
}

impl Peers {
    fn counters(&self, scope: &Installed) -> Vec<Counter> {
        std::iter::once(scope.current).chain(scope.earlier.filter(|_| self.with_earlier)).collect()
    }
}

impl Translator<'_> {
    /// Adds `completion`, the normal end of the scope `node`, so that it installs the handler.
    pub(super) fn install(&mut self, node: Node, scope: &Scope, children: &Peers, completion: ModePlan) {
        let model = self.model;
        let (mut group, mut in_loop, mut around) = (node, None, None);
        for (parent, child) in model.ancestors(node) {
            let outer = &model.activities[parent];
            in_loop = model.repeats(parent, child).then_some(parent).or(in_loop);
            if outer.is_loop()
                || matches!(outer.kind, Kind::Flow(_))
                || outer.scope().is_some_and(|s| !s.events.is_empty())
            {
                group = parent;
            }
            if outer.scope().is_some() {
                around = Some(outer);
                break;
            }
        }
        let Some(around) = around.filter(|_| scope.compensation.is_some() || !children.scopes.is_empty()) else {
            return self.draft.add(completion);
        };
        if model.activities[node].repeated {
            let text = format!("can complete many times; at most {BOUND} of them are compensated, in any order");
            self.note(NoteKind::Bound, "repeated-compensation", node, text);
        }
        let current = self.counter(node, in_loop.map_or(1, |_| BOUND), in_loop.is_some());
        let earlier = (around.repeated && around.parent.is_some()).then(|| self.counter(node, BOUND, true));
        self.draft.extend(completion.incrementing(current));
        let (copies, children) = (self.context.copies.clone(), children.scopes.clone());
        self.installed.push(Installed { node, copies, children, current, earlier, group, in_loop });
    }

    pub(super) fn compensate_activity(
        &mut self,
        node: Node,
        target: Option<&str>,
        entry: Spot,
        exit: Spot,
    ) -> Result<()> {
        let start = self.start(node, entry).visible();
        let (running, done) = (self.then(start), self.place(node));
        self.draft.add(ModePlan::new(node, Phase::Finish, done).to(exit));
        self.compensate(node, target, running, done)
    }

    /// Has `caller` undo the peers of the context, or those called `target`.
    pub(super) fn compensate(&mut self, caller: Node, target: Option<&str>, mut hub: Spot, exit: Spot) -> Result<()> {
        let peers = self.context.peers.clone();
        let is_called = |scope: &&Installed| {
            target.is_none_or(|name| self.model.activities[scope.node].scope().is_some_and(|scope| scope.name == name))
        };
        let chosen: Vec<&Installed> = peers.scopes.iter().filter(is_called).collect();
        for group in chosen.chunk_by(|a, b| a.group == b.group).rev() {
            let all = group.iter().flat_map(|scope| peers.counters(scope));
            let next = self.then(ModePlan::new(caller, Phase::Internal, hub).with_none(all));
            for scope in group {
                let later = if group.len() > 1 { self.order.after(scope.node) } else { Default::default() };
                let first = group.iter().filter(|other| {
                    later.contains(&other.node) && (scope.in_loop.is_none() || scope.in_loop != other.in_loop)
                });
                let first: Vec<Counter> = first.flat_map(|other| peers.counters(other)).collect();
                let (entry, counters) = (self.place(scope.node), peers.counters(scope));
                for &counter in &counters {
                    let step = ModePlan::new(caller, Phase::Internal, hub).decrementing(counter);
                    self.draft.add(step.with_none(first.iter().copied()).to(entry));
                }
                let once = group.len() == 1 && counters.len() == 1 && scope.in_loop.is_none();
                self.undo(caller, scope, entry, if once { next } else { hub })?;
            }
            hub = next;
        }
        self.draft.add(ModePlan::new(caller, Phase::Internal, hub).to(exit));
        Ok(())
    }

    fn undo(&mut self, caller: Node, scope: &Installed, entry: Spot, exit: Spot) -> Result<()> {
        let handler = self.model.activities[scope.node].scope().and_then(|scope| scope.compensation);
        let peers = Peers { scopes: scope.children.clone(), with_earlier: true };
        let outer = std::mem::take(&mut self.installed);
        self.within(
            |context| (context.peers, context.copies) = (peers, scope.copies.clone()),
            |this| match handler {
                Some(handler) => this.activity(handler, entry, exit),
                None => this.compensate(caller, None, entry, exit),
            },
        )?;
        self.installed = outer;
        Ok(())
    }
}
