//! Threads side by side: the branches of a `flow`, and a scope's body with its event handlers.
//! They end together, either all done or all stopped.

use super::draft::{ModePlan, Spot};
use super::{BOUND, Escape, Team, Translator};
use crate::error::Result;
use crate::formats::bpel::model::{Kind, Node, Scope};
use crate::net::{NoteKind, Phase};
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) struct Thread {
    pub(super) entry: Spot,
    pub(super) done: Spot,
    stopped: Option<Spot>,
}

/// How threads come together again.
pub(super) struct Finish {
    pub(super) phase: Phase,
    pub(super) exit: Spot,
    /// What they must also wait for, however they end.
    pub(super) also: Vec<Spot>,
    /// They can be stopped without the other threads of their scope.
    pub(super) own_team: bool,
}

impl Translator<'_> {
    /// Translates one thread, between an entry and an end that `body` is given.
    pub(super) fn thread(
        &mut self,
        node: Node,
        body: impl FnOnce(&mut Self, Spot, Spot) -> Result<()>,
    ) -> Result<Thread> {
        let (entry, done) = (self.place(node), self.place(node));
        let exits = self.catching(node, |this| {
            body(this, entry, done)?;
            this.stoppable(done);
            Ok(())
        })?;
        // In a team, a fault becomes a stop as soon as it is raised.
        Ok(Thread { entry, done, stopped: exits.get(&Escape::Stop).copied() })
    }

    /// Has `threads` translate and start the threads of `node`, and joins them.
    pub(super) fn side_by_side(
        &mut self,
        node: Node,
        finish: Finish,
        threads: impl FnOnce(&mut Self) -> Result<Vec<Thread>>,
    ) -> Result<()> {
        let mut outer = self.context.switches.clone();
        outer.extend(self.instance.alive.filter(|alive| !outer.contains(alive)));
        let own = (finish.own_team || self.context.team.is_none()).then(|| self.switch(node));
        let team = own.map(|switch| {
            self.teams.push(Team { switch, causes: BTreeMap::new() });
            self.teams.len() - 1
        });
        let (threads, join) = self.within(
            |context| (context.switches, context.team) = ([&outer, own.as_slice()].concat(), team.or(context.team)),
            |this| -> Result<_> {
                let threads = threads(this)?;
                let join = this.unstopped(node, finish.phase, threads[0].done);
                Ok((threads, join))
            },
        )?;
        let also = || finish.also.iter().copied();
        self.draft.add(join.taking(threads[1..].iter().map(|thread| thread.done)).taking(also()).to(finish.exit));
        let stopped: Vec<Spot> = threads.iter().filter_map(|thread| thread.stopped).collect();
        let halt = ModePlan::new(node, Phase::Internal, stopped[0]).taking(stopped[1..].iter().copied()).taking(also());
        let Some(team) = team else {
            let out = self.escape(Escape::Stop);
            self.draft.add(halt.to(out));
            return Ok(());
        };
        let halted = self.then(halt);
        let (switch, causes) = (self.teams[team].switch, std::mem::take(&mut self.teams[team].causes));
        self.within(
            |context| context.switches = outer,
            |this| {
                for outer in this.context.switches.clone() {
                    let out = this.escape(Escape::Stop);
                    this.draft
                        .add(ModePlan::new(node, Phase::Internal, halted).testing([switch.go, outer.stopped]).to(out));
                }
                for (cause, pending) in causes {
                    let reset =
                        ModePlan::new(node, Phase::Internal, halted).taking([switch.stopped, pending]).to(switch.go);
                    let at = this.then(reset);
                    match cause {
                        Some(fault) => this.raise_at(node, at, fault),
                        None => {
                            this.stoppable(at);
                            this.draft.add(this.unstopped(node, finish.phase, at).to(finish.exit));
                        }
                    }
                }
            },
        );
        Ok(())
    }

    pub(super) fn flow(&mut self, node: Node, links: Range<usize>, entry: Spot, exit: Spot) -> Result<()> {
        let start = self.start(node, entry);
        let also = links.map(|link| self.open_link(link)).collect();
        self.side_by_side(node, Finish { phase: Phase::Finish, exit, also, own_team: false }, |this| {
            let children = this.model.children(node);
            let branch = |child| this.thread(child, |this, entry, done| this.activity(child, entry, done));
            let threads = children.map(branch).collect::<Result<Vec<_>>>()?;
            this.draft.add(start.giving(threads.iter().map(|thread| thread.entry)));
            Ok(threads)
        })
    }

    /// The body of a scope, beside which its events can happen for as long as it runs.
    pub(super) fn with_events(&mut self, node: Node, scope: &Scope, entry: Spot, exit: Spot) -> Result<()> {
        if scope.events.is_empty() {
            return self.activity(scope.body, entry, exit);
        }
        let listening = self.status(node, 0);
        let creates = |inner: Node| self.model.activities[inner].port().is_some_and(|port| port.creates_instance);
        let created = self.instance.created.filter(|_| self.model.within(scope.body).any(creates));
        let open: Vec<Spot> = created.map(|created| created.count).into_iter().chain([listening]).collect();
        self.side_by_side(node, Finish { phase: Phase::Internal, exit, also: Vec::new(), own_team: false }, |this| {
            let mut threads = vec![this.thread(node, |this, entry, done| {
                let finished = this.place(node);
                let exits = this.catching(node, |this| this.activity(scope.body, entry, finished))?;
                let close = |from| ModePlan::new(node, Phase::Internal, from).taking([listening]);
                this.pass_on(exits, close);
                this.draft.add(close(finished).to(done));
                Ok(())
            })?];
            let body_done = threads[0].done;
            for &(event, handler) in &scope.events {
                let repeats = !matches!(this.model.activities[event].kind, Kind::Alarm { repeats: false });
                if repeats {
                    let text = format!("is handled at most {BOUND} times at once");
                    this.note(NoteKind::Bound, "concurrent-events", event, text);
                }
                for copy in 0..if repeats { BOUND } else { 1 } {
                    let slot = |this: &mut Self, idle: Spot, done: Spot| {
                        let handling = this.place(handler);
                        this.stoppable(idle);
                        this.draft.add(ModePlan::new(node, Phase::Internal, idle).testing([body_done]).to(done));
                        let [step, failure] = [Phase::Whole, Phase::Abort]
                            .map(|phase| this.unstopped(event, phase, idle).testing(open.iter().copied()));
                        this.fail(event, failure);
                        this.event(event, step.to(handling), None);
                        this.activity(handler, handling, if repeats { idle } else { done })
                    };
                    let nodes = event..this.model.activities[handler].end;
                    threads.push(
                        this.within(|context| context.copies.push((nodes, copy)), |this| this.thread(node, slot))?,
                    );
                }
            }
            let entries = threads.iter().map(|thread| thread.entry);
            this.draft.add(ModePlan::new(node, Phase::Internal, entry).giving(entries).to(listening));
            Ok(threads)
        })
    }
}
