//! Scopes: their variables, their isolation, and what their fault and termination handlers do.

use super::compensation::Peers;
use super::draft::{ModePlan, Spot};
use super::{Escape, Translator};
use crate::error::Result;
use crate::formats::bpel::model::{Catch, DatumId, FaultId, Kind, Model, Node, Scope};
use crate::net::{NoteKind, Phase};
use std::collections::{BTreeMap, BTreeSet};

/// The variables from outside `node` that it uses.
fn shared(model: &Model, node: Node) -> BTreeSet<DatumId> {
    let inside = model.within(node);
    let conditions =
        model.links.iter().filter(|link| inside.contains(&link.sources[0])).flat_map(|link| &link.condition);
    let used = model.activities[inside.clone()].iter().flat_map(|a| a.reads().chain(a.writes()).chain(a.guard()));
    let used = used.chain(conditions.flat_map(|condition| condition.guard.iter().copied()));
    used.filter(|&datum| model.data[datum].owner.is_none_or(|owner| !inside.contains(&owner))).collect()
}

impl Translator<'_> {
    /// The locks that an isolated scope holds: one for each variable that some isolated scope writes.
    pub(super) fn locks_of(&mut self, node: Node) -> Vec<Spot> {
        let model = self.model;
        let isolated = |node: Node| model.activities[node].scope().is_some_and(|scope| scope.isolated);
        if !isolated(node) {
            return Vec::new();
        }
        let inside = model.within(node);
        if model
            .links
            .iter()
            .any(|link| (node + 1..inside.end).contains(&link.targets[0]) && !inside.contains(&link.sources[0]))
        {
            // Holding its locks while it waits could block the link's source for ever.
            let text = "waits for a link from outside, so it is not kept apart from other isolated scopes";
            self.note(NoteKind::Abstraction, "isolation", node, text);
            return Vec::new();
        }
        let all = (0..model.activities.len()).filter(|&other| isolated(other));
        let written: BTreeSet<DatumId> =
            all.flat_map(|other| &model.activities[model.within(other)]).flat_map(|a| a.writes()).collect();
        let contested = self.colours(&shared(model, node) & &written);
        let lock = |colour| {
            let known = self.locks.get(&colour).copied().unwrap_or_else(|| self.status(node, 1));
            self.locks.insert(colour, known);
            known
        };
        contested.into_iter().map(lock).collect()
    }

    pub(super) fn scope(&mut self, node: Node, scope: &Scope, entry: Spot, exit: Spot) -> Result<()> {
        let activity = &self.model.activities[node];
        let locks = self.locks_of(node);
        let mut start = self.start(node, entry).taking(locks.iter().copied());
        if activity.repeated {
            start.mode.renews = self.colours(scope.variables.iter().copied());
        }
        let mut at = self.then(start);
        for initialiser in &activity.steps {
            let step = self.accessing(ModePlan::new(node, Phase::Internal, at), initialiser);
            at = self.then(step);
        }
        let outer = std::mem::take(&mut self.installed);
        let (body, finished) = (if activity.repeated { self.place(node) } else { at }, self.place(node));
        let mut exits = self.within(
            |context| context.team = None,
            |this| {
                this.catching(node, |this| {
                    let end = this.require_replies(node, finished);
                    this.with_events(node, scope, body, end)
                })
            },
        )?;
        let children = std::mem::replace(&mut self.installed, outer);
        if activity.repeated {
            for child in &children {
                at = self.drain(node, at, child.current, child.earlier);
            }
            self.draft.add(ModePlan::new(node, Phase::Internal, at).to(body));
        }
        let peers = Peers { scopes: children.into(), with_earlier: false };
        let finish = |from| ModePlan::new(node, Phase::Finish, from).giving(locks.iter().copied()).to(exit);
        let completion = finish(finished).giving(self.dead_branches(scope.exceptional(), None));
        self.install(node, scope, &peers, completion);

        let handled = self.place(node);
        self.draft.add(finish(handled).releasing(false));
        // A handler may still answer. What the process's own leaves open is answered by a fault.
        let handled = if activity.parent.is_some() { self.require_replies(node, handled) } else { handled };
        // A scope that is stopped before it takes up its fault is terminated instead.
        let stopped = exits.remove(&Escape::Stop).unwrap_or_else(|| self.place(node));
        for (&at, switch) in exits.values().flat_map(|at| self.context.switches.iter().map(move |switch| (at, switch)))
        {
            self.draft.add(ModePlan::new(node, Phase::Internal, at).testing([switch.stopped]).to(stopped));
        }
        self.terminate(node, scope, &peers, stopped)?;
        self.handle(node, scope, &peers, exits, handled)
    }

    /// Translates a handler. Only the end of the process stops it, and its faults are given back.
    fn protected(
        &mut self,
        node: Node,
        peers: &Peers,
        caught: Option<FaultId>,
        handler: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<BTreeMap<Escape, Spot>> {
        let alive = self.instance.alive;
        let outer = std::mem::take(&mut self.installed);
        let exits = self.within(
            |context| {
                context.switches.retain(|&switch| Some(switch) == alive);
                (context.team, context.caught, context.peers) = (None, caught.or(context.caught), peers.clone());
            },
            |this| this.catching(node, handler),
        );
        self.installed = outer;
        exits
    }

    /// The scope was stopped at `from`. Faults in its termination handler go no further.
    fn terminate(&mut self, node: Node, scope: &Scope, peers: &Peers, from: Spot) -> Result<()> {
        let out = self.escape(Escape::Stop);
        if self.context.switches.is_empty() {
            // No thread runs beside this one, so the cause is `exit`, which runs no handler.
            let dead = self.dead_branches(scope.exceptional(), None);
            self.draft.add(ModePlan::new(node, Phase::Internal, from).giving(dead).to(out));
            return Ok(());
        }
        let dead = self.dead_branches(scope.exceptional(), scope.termination);
        let entry = self.then(ModePlan::new(node, Phase::Internal, from).giving(dead));
        let exits = self.protected(node, peers, None, |this| match scope.termination {
            Some(handler) => this.activity(handler, entry, out),
            None => this.compensate(node, None, entry, out),
        })?;
        self.draft.extend(exits.into_values().map(|from| ModePlan::new(node, Phase::Internal, from).to(out)));
        Ok(())
    }

    /// Hands each fault in `exits` to its handlers. One that rethrows has a copy for each fault.
    fn handle(
        &mut self,
        node: Node,
        scope: &Scope,
        peers: &Peers,
        exits: BTreeMap<Escape, Spot>,
        handled: Spot,
    ) -> Result<()> {
        let mut entries: BTreeMap<(Option<Node>, Option<FaultId>), Spot> = BTreeMap::new();
        for (escape, from) in exits {
            let Escape::Fault(fault) = escape else { continue };
            let (catches, passes) = self.model.handlers(&scope.catches, fault);
            for catch in catches.into_iter().map(Some).chain(passes.then_some(None)) {
                let body = catch.map(|catch| catch.body);
                let rethrows = |body| {
                    self.model.activities[self.model.within(body)].iter().any(|a| matches!(a.kind, Kind::Rethrow))
                };
                let key = (body, body.is_none_or(rethrows).then_some(fault));
                let entry = entries.get(&key).copied().unwrap_or_else(|| self.place(body.unwrap_or(node)));
                entries.insert(key, entry);
                let step =
                    self.unstopped(node, Phase::Internal, from).giving(self.dead_branches(scope.exceptional(), body));
                let step = self.with_fault_data(step, catch, fault);
                self.draft.add(step.to(entry));
            }
        }
        for ((body, caught), entry) in entries {
            let compensated = self.place(node);
            let exits = self.protected(node, peers, caught, |this| match body {
                Some(body) => this.activity(body, entry, handled),
                None => this.compensate(node, None, entry, compensated),
            })?;
            let default = caught.filter(|_| body.is_none()).map(|fault| (Escape::Fault(fault), compensated));
            for (escape, at) in exits.into_iter().chain(default) {
                match escape {
                    Escape::Fault(fault) => self.raise_at(node, at, fault),
                    Escape::Stop => {
                        let out = self.escape(Escape::Stop);
                        self.draft.add(ModePlan::new(node, Phase::Internal, at).to(out));
                    }
                }
            }
        }
        Ok(())
    }

    fn with_fault_data(&mut self, mut step: ModePlan, catch: Option<&Catch>, fault: FaultId) -> ModePlan {
        let Some(variable) = catch.and_then(|catch| catch.variable) else { return step };
        step.mode.writes.push(self.colour(variable));
        self.passing(step, self.carriers[fault], [])
    }
}
