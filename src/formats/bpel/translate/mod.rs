//! From the model to the net. Each activity becomes a fragment between an entry and an exit.
//!
//! A thread that cannot go on *escapes*: its token unwinds through the activities around it, and
//! on the way sets to false the links that will not be set otherwise. Where threads run side by
//! side, the first fault also turns a switch that all of them test before each activity. So the
//! net needs no reset or inhibitor arc, and stopping a thread robs it, as the criteria require.

mod compensation;
mod concurrent;
mod data;
mod draft;
mod exchanges;
mod links;
mod loops;
mod messages;
mod process;
mod scopes;
mod size;
mod structured;

use super::model::{DatumId, FaultId, Kind, Model, Node};
use super::partners::Partners;
use super::rules::Order;
use crate::error::Result;
use crate::limits;
use crate::net::{ActivityId, ColourId, Id, Net, NoteKind, Phase, PlaceKind};
use compensation::{Installed, Peers};
use draft::{Counter, ModePlan, Name, NetPlan, Spot};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

/// How many there are of what BPEL allows without limit: concurrent instances, installed handlers, queued messages.
const BOUND: u32 = 2;

/// Why a thread leaves an activity that has not finished.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Escape {
    Fault(FaultId),
    /// Another thread has faulted, or the process exits.
    Stop,
}

/// Where the escapes from within an activity arrive.
struct Frame {
    node: Node,
    exits: BTreeMap<Escape, Spot>,
}

/// One of the two is always marked.
#[derive(Clone, Copy, PartialEq)]
struct Switch {
    go: Spot,
    stopped: Spot,
}

/// The threads that one fault stops together.
struct Team {
    switch: Switch,
    /// What turned the switch: a fault, or a completion condition.
    causes: BTreeMap<Option<FaultId>, Spot>,
}

#[derive(Clone, Default)]
struct Context {
    /// Any of these stops the current thread.
    switches: Vec<Switch>,
    /// The team that a fault here stops, if a thread of the same scope runs beside this one.
    team: Option<usize>,
    /// The fault that `rethrow` raises.
    caught: Option<FaultId>,
    /// The scopes that `compensate` undoes.
    peers: Peers,
    /// Which copy this is, of each stretch of activities that has several.
    copies: Vec<(Range<Node>, u32)>,
}

struct Translator<'a> {
    model: &'a Model,
    partners: &'a Partners,
    order: &'a Order,
    carriers: &'a [Option<DatumId>],
    net: Net,
    draft: NetPlan,
    context: Context,
    frames: Vec<Frame>,
    teams: Vec<Team>,
    instance: process::Instance,
    /// The scopes with a compensation handler found so far in the innermost scope.
    installed: Vec<Installed>,
    colours: FxHashMap<(DatumId, Vec<u32>), ColourId>,
    /// The variables that are written in more than one way: by parts, or also whole.
    pieced: FxHashSet<DatumId>,
    links: links::Links,
    counters: FxHashMap<(usize, messages::Slot), Counter>,
    locks: FxHashMap<ColourId, Spot>,
    noted: FxHashSet<(&'static str, Node)>,
}

pub(super) fn net(model: &Model, partners: &Partners, order: &Order, carriers: &[Option<DatumId>]) -> Result<Net> {
    size::admit(model)?;
    let (net, subjects) = process::cast(model, partners);
    let mut translator = Translator {
        model,
        partners,
        order,
        carriers,
        net,
        draft: NetPlan::default(),
        context: Context::default(),
        frames: Vec::new(),
        teams: Vec::new(),
        instance: process::Instance::default(),
        installed: Vec::new(),
        colours: FxHashMap::default(),
        pieced: data::pieced(model),
        links: links::Links::of(model),
        counters: FxHashMap::default(),
        locks: FxHashMap::default(),
        noted: FxHashSet::default(),
    };
    (0..model.processes.len()).try_for_each(|process| translator.process(process))?;
    translator.declare_remaining_data(&subjects);
    translator.draft.finish(&mut translator.net, &subjects);
    Ok(translator.net)
}

impl Translator<'_> {
    /// A new control place of `node`.
    fn place(&mut self, node: Node) -> Spot {
        self.draft.spot(Name::Of(ActivityId::new(node)), PlaceKind::Control, 0)
    }

    fn status(&mut self, node: Node, tokens: u32) -> Spot {
        self.draft.spot(Name::Of(ActivityId::new(node)), PlaceKind::Auxiliary, tokens)
    }

    fn switch(&mut self, node: Node) -> Switch {
        Switch { go: self.status(node, 1), stopped: self.status(node, 0) }
    }

    fn counter(&mut self, node: Node, capacity: u32, saturates: bool) -> Counter {
        Counter { count: self.status(node, 0), free: Some(self.status(node, capacity)), capacity, saturates }
    }

    /// Adds `step` with a new place after it, which it gives.
    fn then(&mut self, step: ModePlan) -> Spot {
        let next = self.place(step.transition.activity.index());
        self.draft.add(step.to(next));
        next
    }

    /// Empties `counter` on the way from `from` to the place that it gives.
    fn drain(&mut self, node: Node, from: Spot, counter: Counter, into: Option<Counter>) -> Spot {
        let one = ModePlan::new(node, Phase::Internal, from).decrementing(counter).to(from);
        self.draft.extend(into.map_or_else(|| vec![one.clone()], |into| one.clone().incrementing(into)));
        self.then(ModePlan::new(node, Phase::Internal, from).with_none([counter]))
    }

    /// Says, once for `node`, where the net departs from the process.
    fn note(&mut self, kind: NoteKind, code: &'static str, node: Node, text: impl std::fmt::Display) {
        if self.noted.insert((code, node)) {
            let element = &self.model.activities[node].element;
            self.net.note(kind, code, &element.origin, format!("'{}' {text}", element.id));
        }
    }

    fn escape(&mut self, escape: Escape) -> Spot {
        let frame = self.frames.last_mut().expect("a process has a frame");
        let name = Name::Of(ActivityId::new(frame.node));
        *frame.exits.entry(escape).or_insert_with(|| self.draft.spot(name, PlaceKind::Control, 0))
    }

    /// Translates `inside`, and gives the places at which it escapes.
    fn catching(&mut self, node: Node, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<BTreeMap<Escape, Spot>> {
        self.frames.push(Frame { node, exits: BTreeMap::new() });
        inside(self)?;
        Ok(self.frames.pop().map(|frame| frame.exits).unwrap_or_default())
    }

    /// Passes `exits` on outwards, each by the step that `unwind` makes from its place.
    fn pass_on(&mut self, exits: BTreeMap<Escape, Spot>, unwind: impl Fn(Spot) -> ModePlan) {
        for (escape, from) in exits {
            let outer = self.escape(escape);
            self.draft.add(unwind(from).to(outer));
        }
    }

    /// Has the escapes so far from the innermost activity also give `spots`, but not the later ones.
    fn owe(&mut self, spots: &[Spot]) {
        if let Some(frame) = self.frames.last_mut().filter(|_| !spots.is_empty()) {
            let exits = std::mem::take(&mut frame.exits);
            let root = self.frames[0].node;
            self.pass_on(exits, |from| ModePlan::new(root, Phase::Internal, from).giving(spots.iter().copied()));
        }
    }

    /// Translates `inside` in a context that `change` has adapted.
    fn within<T>(&mut self, change: impl FnOnce(&mut Context), inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.clone();
        change(&mut self.context);
        let result = inside(self);
        self.context = outer;
        result
    }

    /// A step that is possible only while nothing has stopped the thread.
    fn unstopped(&self, node: Node, phase: Phase, from: Spot) -> ModePlan {
        ModePlan::new(node, phase, from).testing(self.context.switches.iter().map(|switch| switch.go))
    }

    /// Lets a thread that waits at `at` escape once it is stopped. That is the process's step, not an
    /// activity's: a downgrader that does not run must release nothing.
    fn stoppable(&mut self, at: Spot) {
        let root = self.frames[0].node;
        for switch in self.context.switches.clone() {
            let out = self.escape(Escape::Stop);
            self.draft.add(ModePlan::new(root, Phase::Internal, at).testing([switch.stopped]).to(out));
        }
    }

    /// Has `step`, which is [`Self::unstopped`], end its thread and stop its team for `cause`.
    fn interrupt(&mut self, team: usize, step: ModePlan, cause: Option<FaultId>) {
        let name = Name::Of(step.transition.activity);
        let Team { switch, causes } = &mut self.teams[team];
        let pending = *causes.entry(cause).or_insert_with(|| self.draft.spot(name, PlaceKind::Auxiliary, 0));
        let step = step.taking([switch.go]).giving([switch.stopped, pending]);
        let out = self.escape(Escape::Stop);
        self.draft.add(step.to(out));
    }

    /// Has `step`, which is [`Self::unstopped`], raise `fault`.
    fn raise(&mut self, step: ModePlan, fault: FaultId) {
        let owner = step.transition.activity.index();
        let link = owner.checked_sub(self.model.activities.len()).map(|link| &self.model.links[link]);
        let activity = &self.model.activities[link.map_or(owner, |link| link.sources[0])];
        if activity.exits_on_standard_fault && self.model.faults[fault].is_fatal() {
            self.exit(step);
        } else if let Some(team) = self.context.team {
            self.interrupt(team, step, Some(fault));
        } else {
            let out = self.escape(Escape::Fault(fault));
            self.draft.add(step.to(out));
        }
    }

    fn raise_at(&mut self, node: Node, at: Spot, fault: FaultId) {
        self.stoppable(at);
        self.raise(self.unstopped(node, Phase::Internal, at), fault);
    }

    /// Has `step`, which is [`Self::unstopped`], end the process at once.
    fn exit(&mut self, mut step: ModePlan) {
        if let Some(alive) = self.instance.alive.filter(|alive| self.context.switches.contains(alive)) {
            step = step.taking([alive.go]).to(alive.stopped);
        }
        let out = self.escape(Escape::Stop);
        self.draft.add(step.to(out));
    }

    /// The start of `node`. One that can fail instead is a decision on all that it reads.
    fn start(&mut self, node: Node, from: Spot) -> ModePlan {
        let step = self.unstopped(node, Phase::Start, from);
        let step = self.admitting(step, node);
        if self.model.activities[node].failures.is_empty() { step } else { self.guarded_by_reads(step, node, None) }
    }

    /// Lets `node` end in each of its failures by `step`, which is [`Self::unstopped`].
    fn fail(&mut self, node: Node, step: ModePlan) {
        for &fault in &self.model.activities[node].failures {
            let step = self.admitting(step.clone(), node);
            let step = self.guarded_by_reads(step, node, None);
            self.raise(step, fault);
        }
    }

    fn activity(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<()> {
        let activity = &self.model.activities[node];
        crate::budget::pace()?;
        if self.draft.size() > limits::NODES {
            let cause = format!("the net grows past the limit of {} places and transitions here", limits::NODES);
            return Err(activity.element.origin.error(cause));
        }
        let asks = matches!(activity.kind, Kind::Invoke(_));
        let mut ready = entry;
        let before = self.catching(node, |this| {
            ready = this.join(node, entry, exit)?;
            this.stoppable(ready);
            if !asks {
                this.fail(node, this.unstopped(node, Phase::Abort, ready));
            }
            Ok(())
        })?;
        if !before.is_empty() {
            let dead = self.dead_path(node, false);
            self.pass_on(before, |from| ModePlan::new(node, Phase::Abort, from).giving(dead.iter().copied()));
        }
        let done = if activity.sources.is_empty() { exit } else { self.place(node) };
        let during = self.catching(node, |this| this.perform(node, ready, done))?;
        let left = [self.failed_sources(node), self.locks_of(node)].concat();
        let phase = match activity.kind {
            Kind::Throw(_) | Kind::Rethrow | Kind::Exit => Phase::Internal,
            _ => Phase::Abort,
        };
        self.pass_on(during, |from| ModePlan::new(node, phase, from).giving(left.iter().copied()));
        self.set_links(node, done, exit);
        Ok(())
    }

    fn perform(&mut self, node: Node, entry: Spot, exit: Spot) -> Result<()> {
        match &self.model.activities[node].kind {
            Kind::Sequence => return self.sequence(node, entry, exit),
            Kind::If { has_else } => return self.choice(node, *has_else, entry, exit),
            Kind::Pick => return self.pick(node, entry, exit),
            Kind::While | Kind::RepeatUntil => return self.repetition(node, entry, exit),
            Kind::ForEach(each) if each.parallel => return self.parallel_for_each(node, each, entry, exit),
            Kind::ForEach(each) => return self.serial_for_each(node, each, entry, exit),
            Kind::Flow(links) => return self.flow(node, links.clone(), entry, exit),
            Kind::Scope(scope) => return self.scope(node, scope, entry, exit),
            Kind::Compensate(target) => return self.compensate_activity(node, target.as_deref(), entry, exit),
            Kind::Invoke(_) => self.invoke(node, entry, exit),
            Kind::Reply(_, fault) => self.reply(node, *fault, entry, exit),
            _ => self.basic(node, entry, exit),
        }
        Ok(())
    }
}
