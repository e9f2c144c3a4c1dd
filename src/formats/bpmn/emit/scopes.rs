//! Scopes, such as subprocesses and event subprocesses: how they open, end and are cancelled.

use super::super::instances::{self, Paths, RUNS};
use super::super::model::{Event, Kind, NodeId, ScopeId};
use super::super::order;
use super::arcs::{Arcs, Entries, Entry, Life, each};
use super::{Emitter, Ending, Frame, FrameId, Held, Site, TransitionPlan};
use crate::error::Result;
use crate::net::{BLACK, CellId, Phase, PlaceKind};

/// A subprocess, once its contents are made.
pub(super) struct Body {
    pub(super) open: Arcs,
    pub(super) finishes: Vec<Arcs>,
    /// Its own life, and those of the handlers that can take its place.
    pub(super) lives: Vec<Life>,
}

impl Emitter<'_, '_> {
    pub(super) fn new_frame(&mut self, scope: ScopeId, parent: Option<FrameId>, paths: Paths) -> FrameId {
        let (cut_short, cells, flows, ends) = Default::default();
        let (life, cancellable, ending, counter) = (None, false, Ending::Stays, None);
        self.frames.push(Frame {
            scope,
            parent,
            paths,
            life,
            cancellable,
            ending,
            counter,
            cut_short,
            cells,
            flows,
            ends,
        });
        self.frames.len() - 1
    }

    pub(super) fn waiting_starts(&mut self, frame: FrameId, starts: &[NodeId]) -> (Vec<CellId>, Entries) {
        let cells: Vec<CellId> = starts.iter().map(|&node| self.cell(Site { frame, node })).collect();
        let entries = starts.iter().zip(&cells).map(|(&node, &cell)| (node, vec![Arcs::take(cell).into()])).collect();
        (cells, entries)
    }

    /// Whether something in `scope` ends it while other tokens may be left.
    pub(super) fn stops_itself(&self, scope: ScopeId, paths: Paths) -> bool {
        let model = self.model;
        let ends_all = |node: NodeId| model.nodes[node].raises.iter().any(|r| r.catcher.is_none() && r.scope == scope);
        let stops = |&node: &NodeId| {
            let from_here = model.nodes[node].has(Event::Terminate) || ends_all(node);
            (from_here && paths.most > 1) || model.with_contents(node).into_iter().skip(1).any(ends_all)
        };
        model.handlers(scope).any(|handler| model.nodes[handler].interrupts)
            || model.scopes[scope].nodes.iter().any(stops)
    }

    /// The frame of `owner`'s body, whose `active` cell is held at `site`, and what opens it.
    fn inner_frame(&mut self, site: Site, owner: NodeId, scope: ScopeId) -> (FrameId, Arcs) {
        let (model, node) = (self.model, &self.model.nodes[owner]);
        let paths = instances::paths(model, scope, &model.scopes[scope].starts);
        let frame = self.new_frame(scope, Some(site.frame), paths);
        let interrupted = node.boundaries.iter().any(|&event| model.nodes[event].interrupts);
        let stands_in = node.kind == Kind::Handler && node.interrupts;
        let cancellable =
            interrupted || stands_in || self.frames[site.frame].cancellable || self.stops_itself(scope, paths);
        let stopped = self.bookkeeping(owner, 1);
        let life = Life { active: self.control(site, self.element(owner), Some(stopped)), stopped };
        let waits_for_all = !paths.end_as_one(cancellable) || node.is_ad_hoc();
        let counter = (cancellable || waits_for_all).then(|| self.counter(frame, self.element(owner)));
        let this = &mut self.frames[frame];
        (this.life, this.cancellable, this.counter) = (Some(life), cancellable, counter);
        self.frames[frame].ending =
            if waits_for_all { Ending::Leaves } else { Ending::Arrives(self.cell(Site { frame, node: owner })) };
        (frame, Arcs { empty: Vec::from_iter(counter), ..life.start() })
    }

    /// How a frame finishes when all its paths have ended, if that is a step of its own.
    pub(super) fn running_out(&self, frame: FrameId) -> Option<Arcs> {
        let frame = &self.frames[frame];
        let ended = match frame.ending {
            Ending::Stays | Ending::Closes(_) => return None,
            Ending::Arrives(cell) => Arcs::take(cell),
            Ending::Leaves => Arcs::empty(frame.counter?),
        };
        Some(ended.and(&frame.life?.stop()))
    }

    /// A subprocess or a called process that the activity at `site` runs.
    pub(super) fn body(&mut self, site: Site, scope: ScopeId) -> Result<Body> {
        let (frame, mut open) = self.inner_frame(site, site.node, scope);
        let starts = &self.model.scopes[scope].starts;
        let (waiting, entries) = match self.model.nodes[site.node].is_ad_hoc() {
            true => (Vec::new(), starts.iter().map(|&start| (start, vec![self.at_will(frame, start)])).collect()),
            false => self.waiting_starts(frame, starts),
        };
        open.gives.extend(waiting);
        Ok(Body { open, ..self.fill(site, site.node, frame, entries)? })
    }

    /// The way into a node of an ad-hoc subprocess: whenever that is running, and nothing else in it is.
    fn at_will(&mut self, frame: FrameId, node: NodeId) -> Entry {
        let (model, this) = (self.model, &self.frames[frame]);
        let running = this.life.map(|life| Arcs::test(life.active)).unwrap_or_default();
        let arcs = Arcs { empty: Vec::from_iter(this.counter), ..running };
        let queues = order::closure([node], |n| model.successors(n)).into_iter().any(|n| model.fills_a_queue(n));
        Entry { arcs, quota: queues.then(|| self.quota(node, RUNS)) }
    }

    /// Makes all that is in an inner frame.
    fn fill(&mut self, site: Site, owner: NodeId, frame: FrameId, entries: Entries) -> Result<Body> {
        let (model, scope) = (self.model, self.frames[frame].scope);
        let mut finishes = Vec::from_iter(self.running_out(frame));
        let terminates = model.scopes[scope].nodes.iter().any(|&node| model.nodes[node].has(Event::Terminate));
        if terminates || model.handlers(scope).any(|handler| model.nodes[handler].interrupts) {
            let over = self.cell(site);
            self.frames[frame].cut_short = Arcs::give(over);
            finishes.push(Arcs::take(over));
        }
        self.contents(frame, &model.scopes[scope].nodes, entries)?;
        let lives = self.frames[frame].life.into_iter().chain(self.handlers(frame)?).collect();
        if self.frames[frame].cancellable {
            self.sweep(frame, self.internal(Site { frame, node: owner }));
        }
        Ok(Body { open: Arcs::default(), finishes, lives })
    }

    pub(super) fn contents(&mut self, frame: FrameId, nodes: &[NodeId], mut entries: Entries) -> Result<()> {
        let model = self.model;
        for &node in nodes {
            // The events behind an event-based gateway compete for one token.
            let race = (model.nodes[node].kind == Kind::EventBased).then(|| self.cell(Site { frame, node }));
            for &flow in &model.nodes[node].outgoing {
                let element = model.flows[flow].element.clone();
                let cell = race.unwrap_or_else(|| self.control(Site { frame, node }, element, None));
                self.frames[frame].flows.insert(flow, cell);
            }
        }
        let mut joins = Vec::new();
        for &id in nodes {
            let (site, node) = (Site { frame, node: id }, &model.nodes[id]);
            self.check_size(id)?;
            let mut ways = entries.remove(&id).unwrap_or_default();
            ways.extend(node.incoming.iter().map(|flow| Arcs::take(self.frames[frame].flows[flow]).into()));
            match node.kind {
                _ if node.compensates => {}
                Kind::Handler | Kind::Boundary => {}
                Kind::Activity => {
                    let exit = self.leave(site);
                    self.activity(site, ways, exit)?;
                }
                Kind::Start | Kind::Catch | Kind::Throw => self.event(site, &ways)?,
                Kind::Inclusive if node.joins() && self.frames[frame].paths.most > 1 => {
                    joins.push(self.inclusive_join(site));
                }
                _ => self.gateway(site, ways.into_iter().map(|entry| entry.arcs).collect()),
            }
        }
        joins.iter().for_each(|join| self.count_classes(join));
        self.list_repeated_ends(frame, nodes);
        Ok(())
    }

    /// The event subprocesses of `frame`. Gives the lives of those that interrupt it.
    pub(super) fn handlers(&mut self, frame: FrameId) -> Result<Vec<Life>> {
        let (model, this) = (self.model, &self.frames[frame]);
        let (Some(life), Some(parent)) = (this.life, this.parent) else { return Ok(Vec::new()) };
        let mut handlers: Vec<NodeId> = model.handlers(this.scope).collect();
        // Those that run beside the scope may throw to those that interrupt it.
        handlers.sort_by_key(|&handler| model.nodes[handler].interrupts);
        let holder = self.frames[parent].cells.iter().rfind(|held| held.cell == life.active).map(|held| held.node);
        let mut lives = Vec::new();
        for id in handlers {
            let (handler, beside) = (&model.nodes[id], Site { frame, node: id });
            let site = if handler.interrupts { Site { frame: parent, node: holder.unwrap_or(id) } } else { beside };
            let finishes = match handler.body {
                Some(scope) => {
                    let body = self.handler_body(site, id, scope, life)?;
                    lives.extend(body.lives.into_iter().filter(|_| handler.interrupts));
                    body.finishes
                }
                None => vec![Arcs::test(life.active).and(&Arcs::take(self.quota(id, RUNS)))],
            };
            let exit = if handler.interrupts { self.frames[frame].cut_short.clone() } else { Arcs::default() };
            let site = Site { node: id, ..site };
            let exit = self.send(site, exit);
            let finishes: Vec<Arcs> = self.triggers(id).iter().flat_map(|received| each(&finishes, received)).collect();
            self.add(self.working(site, Phase::Finish), each(&finishes, &exit));
        }
        Ok(lives)
    }

    /// `host` is the life of the scope that the handler watches.
    fn handler_body(&mut self, site: Site, id: NodeId, scope: ScopeId, host: Life) -> Result<Body> {
        let (model, handler) = (self.model, &self.model.nodes[id]);
        let start = model.scopes[scope].starts[0];
        let (frame, open) = self.inner_frame(site, id, scope);
        let raised = self.raised.get(&Site { node: start, ..site }).copied();
        let unprompted = raised.is_none() || model.nodes[start].guessed;
        let mut entries: Vec<Entry> = raised.map(|raised| Arcs::take(raised).and(&open).into()).into_iter().collect();
        if unprompted {
            let endless = !handler.interrupts && !self.triggers(start).iter().all(Arcs::is_used_up);
            let quota = match self.stated_firings(start, id).filter(|_| endless) {
                Some(firings) => Some(self.bookkeeping(id, firings)),
                None => (endless && model.fills_a_queue(id)).then(|| self.quota(id, RUNS)),
            };
            let cause = if handler.interrupts { host.stop() } else { Arcs::test(host.active) };
            entries.push(Entry { arcs: cause.and(&open), quota });
        }
        self.fill(site, id, frame, Entries::from_iter([(start, entries)]))
    }

    /// Takes away whatever a cancelled frame still holds. It cannot open again before that is done.
    pub(super) fn sweep(&mut self, frame: FrameId, step: TransitionPlan) {
        let Some(Life { stopped, .. }) = self.frames[frame].life else { return };
        let sweep =
            |held: &Held| Arcs::test(stopped).and(&Arcs { gives: Vec::from_iter(held.stops), ..Arcs::take(held.cell) });
        self.add(TransitionPlan { frame: None, ..step }, self.frames[frame].cells.iter().map(sweep).collect());
    }

    fn end_cell(&mut self, site: Site) -> CellId {
        let end = self.loose_cell(self.element(site.node), PlaceKind::End, BLACK, 0);
        self.frames[site.frame].ends.push((site.node, end));
        end
    }

    /// What the last step of a path does.
    pub(super) fn end_path(&mut self, site: Site) -> Arcs {
        let node = &self.model.nodes[site.node];
        match self.frames[site.frame].ending {
            Ending::Stays => Arcs::give(self.end_cell(site)),
            Ending::Arrives(cell) => Arcs::give(cell),
            Ending::Closes(life) if node.kind != Kind::Throw || node.incoming.is_empty() || !node.sends.is_empty() => {
                // This node's last step may also open the instance, or be a black box's.
                let ended = self.cell(site);
                self.add(self.internal(site), vec![Arcs::take(ended).and(&life.stop())]);
                Arcs::give(ended)
            }
            Ending::Closes(life) => life.stop(),
            Ending::Leaves => {
                let end = self.end_cell(site);
                self.frames[site.frame].counter.into_iter().for_each(|counter| self.count(counter, end));
                self.add(TransitionPlan { frame: None, ..self.internal(site) }, vec![Arcs::take(end)]);
                Arcs::give(end)
            }
        }
    }
}
