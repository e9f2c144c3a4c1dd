//! The model to places and transitions, with neither inhibitor nor reset arcs.
//!
//! The criteria know only taking and giving. So "these cells are empty" is a test that their
//! complement is full, and a cancelled scope is first frozen and then swept, token by token.

mod activities;
mod arcs;
mod events;
mod gateways;
mod joins;
mod mail;
mod processes;
mod releases;
mod repeats;
mod scopes;
mod slack;
mod uses;

use super::files::{Files, refuse};
use super::instances::{Memory, Paths, Returns};
use super::model::{BlackBox, ChannelId, Data, FlowId, Model, NodeId, ScopeId};
use crate::error::Result;
use crate::formats::Corrections;
use crate::limits;
use crate::net::{
    ActivityId, BLACK, CellId, ColourId, Element, Id, Mode, ModeId, Net, NoteKind, Phase, PlaceKind, SubjectId,
    Transition, bag, tokens_in,
};
use arcs::{Arcs, CounterId, Life};
use rustc_hash::{FxHashMap, FxHashSet};

type FrameId = usize;

/// A transition before its modes are known.
#[derive(Clone, Default)]
struct TransitionPlan {
    transition: Transition,
    reads: Data,
    writes: Data,
    bases: uses::Bases,
    /// Each gets a transition of its own.
    other_performers: Vec<SubjectId>,
    /// It stops when this frame, or one around it, is cancelled.
    frame: Option<FrameId>,
    /// Whose step it is, unless a pool's or a process's.
    node: Option<NodeId>,
    /// It is only there so that no leak is hidden.
    is_precaution: bool,
}

/// A node in one frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    frame: FrameId,
    node: NodeId,
}

/// The complement of a set of cells: with them it always holds `size` tokens.
struct Counter {
    room: CellId,
    size: u32,
}

/// What becomes of a path that ends.
#[derive(Clone, Copy)]
enum Ending {
    /// Its token stays on an end place: the scope runs once, and nothing waits for it.
    Stays,
    /// It is the process's only path, and closes the instance.
    Closes(Life),
    /// It is the scope's only path, and arrives here.
    Arrives(CellId),
    /// Its token rests on an end place and then leaves, so that the scope is empty when all have ended.
    Leaves,
}

/// A cell of control in a frame.
struct Held {
    cell: CellId,
    node: NodeId,
    /// If it shows that a subprocess is active, the cell that stops that too when it is swept.
    stops: Option<CellId>,
}

/// The cells of one scope. A scope has several frames if it is a handler in several instances.
struct Frame {
    scope: ScopeId,
    /// The frame that holds its `active` cell. A process's is one without nodes, which has none.
    parent: Option<FrameId>,
    paths: Paths,
    life: Option<Life>,
    cancellable: bool,
    ending: Ending,
    /// Counts all its tokens.
    counter: Option<CounterId>,
    /// What gives the token on, where it ends otherwise than by running empty.
    cut_short: Arcs,
    cells: Vec<Held>,
    flows: FxHashMap<FlowId, CellId>,
    /// The end place of each node that has one.
    ends: Vec<(NodeId, CellId)>,
}

struct Emitter<'m, 'a> {
    model: &'m Model<'a>,
    net: Net,
    frames: Vec<Frame>,
    counters: Vec<Counter>,
    counted_by: FxHashMap<CellId, Vec<CounterId>>,
    /// Modes wait here until every counter knows its cells.
    drafts: Vec<(Mode, Vec<CounterId>)>,
    data: FxHashMap<ColourId, CellId>,
    queues: FxHashMap<ChannelId, CellId>,
    /// By thrower and catcher.
    signals: FxHashMap<(NodeId, NodeId), CellId>,
    /// The cell on which a thrown error or escalation waits for its catcher.
    raised: FxHashMap<Site, CellId>,
    /// For an activity that can be undone, the cells that say it has completed and that it has not.
    completions: FxHashMap<NodeId, [CellId; 2]>,
    /// The channels that leave each black box.
    outboxes: FxHashMap<BlackBox, Vec<ChannelId>>,
    /// The activity that a process's bookkeeping belongs to.
    processes: FxHashMap<ScopeId, ActivityId>,
    /// The cells inside a split that has given out some of its tokens, but not all.
    splitting: FxHashSet<CellId>,
    /// For a boundary event that does not interrupt, its quota and how many firings that allows.
    firings: FxHashMap<Site, (CellId, u32)>,
    returns: FxHashMap<ScopeId, Returns>,
    /// By scope, the activities around it that can be left without completing.
    abandonable: Vec<Vec<ActivityId>>,
    memory: Memory,
    listening: slack::Listening,
}

pub(super) fn net(mut model: Model, files: &Files, corrections: &Corrections) -> Result<Net> {
    let net = std::mem::replace(&mut model.net, Net::new(""));
    let mut emitter = Emitter {
        model: &model,
        net,
        frames: Vec::new(),
        counters: Vec::new(),
        counted_by: FxHashMap::default(),
        drafts: Vec::new(),
        data: FxHashMap::default(),
        queues: FxHashMap::default(),
        signals: FxHashMap::default(),
        raised: FxHashMap::default(),
        completions: FxHashMap::default(),
        outboxes: FxHashMap::default(),
        processes: FxHashMap::default(),
        splitting: FxHashSet::default(),
        firings: FxHashMap::default(),
        returns: FxHashMap::default(),
        abandonable: releases::abandonable(&model),
        memory: Memory::of(&model),
        listening: slack::Listening::default(),
    };
    emitter.open_black_boxes();
    for (root, scope) in model.scopes.iter().enumerate().filter(|(_, scope)| scope.owner.is_none()) {
        emitter.process(root, &files.element(scope.xml), corrections)?;
    }
    let text = "each process runs once, or once for each message or signal by which a drawn element starts it; one instance at a time";
    emitter.net.note(NoteKind::Bound, "instances", &files.roots[0].origin(), text);
    Ok(emitter.finish())
}

impl Emitter<'_, '_> {
    fn element(&self, node: NodeId) -> Element {
        self.net.activities[self.model.nodes[node].activity].element.clone()
    }

    fn note(&mut self, node: NodeId, kind: NoteKind, code: &'static str, clause: &str) {
        let element = self.element(node);
        self.net.note(kind, code, &element.origin, format!("'{}' {clause}", element.described()));
    }

    fn check_size(&self, node: NodeId) -> Result<()> {
        if self.net.places.len() + self.drafts.len() > limits::NODES {
            let clause = format!("makes the net larger than the limit of {} nodes", limits::NODES);
            return Err(refuse(self.model.nodes[node].xml, clause));
        }
        crate::budget::pace()
    }

    /// A cell that belongs to no frame.
    fn loose_cell(&mut self, element: Element, kind: PlaceKind, colour: ColourId, tokens: u32) -> CellId {
        let place = self.net.add_place(element, kind);
        let cell = self.net.cell(place, colour);
        self.net.initial[0].push((cell, tokens));
        cell
    }

    fn bookkeeping(&mut self, node: NodeId, tokens: u32) -> CellId {
        self.loose_cell(self.element(node), PlaceKind::Auxiliary, BLACK, tokens)
    }

    /// A place of control inside a node.
    fn cell(&mut self, site: Site) -> CellId {
        self.control(site, self.element(site.node), None)
    }

    fn control(&mut self, site: Site, element: Element, stops: Option<CellId>) -> CellId {
        let cell = self.loose_cell(element, PlaceKind::Control, BLACK, 0);
        self.frames[site.frame].cells.push(Held { cell, node: site.node, stops });
        self.frames[site.frame].counter.into_iter().for_each(|counter| self.count(counter, cell));
        cell
    }

    /// A counter for some cells of `frame`. It has room to spare, so that it holds no step back
    /// and ties no two steps together, unless one tests it.
    fn counter(&mut self, frame: FrameId, element: Element) -> CounterId {
        let Paths { most, proven, .. } = self.frames[frame].paths;
        let size = 2 * most;
        if !proven {
            let text =
                format!("'{}' waits for paths that may multiply: at most {size} run at once", element.described());
            self.net.note(NoteKind::Bound, "paths", &element.origin, text);
        }
        let room = self.loose_cell(element, PlaceKind::Auxiliary, BLACK, 0);
        self.counters.push(Counter { room, size });
        self.counters.len() - 1
    }

    fn count(&mut self, counter: CounterId, cell: CellId) {
        let counters = self.counted_by.entry(cell).or_default();
        if !counters.contains(&counter) {
            counters.push(counter);
        }
    }

    /// A step of a node that touches no data and that nobody sees.
    fn internal(&self, site: Site) -> TransitionPlan {
        let node = &self.model.nodes[site.node];
        let transition = Transition {
            activity: node.activity,
            subject: Some(node.subject),
            phase: Phase::Internal,
            silent: true,
            callers: self.model.scopes[node.scope].callers.clone(),
            incomplete: releases::incomplete_at(self.model, site.node),
            ..Transition::default()
        };
        TransitionPlan { transition, frame: Some(site.frame), node: Some(site.node), ..TransitionPlan::default() }
    }

    /// Adds `step` with one mode for each of `ways`.
    fn add(&mut self, mut step: TransitionPlan, ways: Vec<Arcs>) {
        for subject in std::mem::take(&mut step.other_performers) {
            let mut alternative = step.clone();
            alternative.transition.subject = Some(subject);
            self.add(alternative, ways.clone());
        }
        step.transition.assumed.retain(|colour| ways.iter().all(|received| !received.reads.contains(colour)));
        step.transition.assumed.sort_unstable();
        step.transition.assumed.dedup();
        self.withhold_release(&mut step, &ways);
        let is_instant = self.takes_no_time(&step);
        let transition = self.net.add_transition(std::mem::take(&mut step.transition));
        self.record(transition, &step, &ways);
        let around = std::iter::successors(step.frame, |&frame| self.frames[frame].parent).map(|f| &self.frames[f]);
        let running: Vec<CellId> = around.filter(|f| f.cancellable).filter_map(|f| Some(f.life?.active)).collect();
        for mut way in ways {
            let id = ModeId::new(self.drafts.len());
            self.listen(id, &way, is_instant);
            self.net.slack.precautions.extend(step.is_precaution.then_some(id));
            way.reads.extend(&step.reads);
            way.writes.extend(&step.writes);
            // All is read and written in place, but for the messages that it takes from a queue or puts in one.
            let unqueued = |data: &[ColourId], cells: &[CellId]| -> Data {
                data.iter().copied().filter(|&c| !cells.iter().any(|&cell| self.net.cells[cell].colour == c)).collect()
            };
            let in_place = &unqueued(&way.reads, &way.takes) | &unqueued(&way.writes, &way.gives);
            let mut held: Vec<CellId> = in_place.into_iter().map(|colour| self.datum(colour)).collect();
            held.extend(running.iter().filter(|cell| !way.takes.contains(cell) && !way.gives.contains(cell)));
            let tokens = |cells: &[CellId]| bag(cells.iter().chain(&held).map(|&cell| (cell, 1)));
            let (takes, gives) = (tokens(&way.takes), tokens(&way.gives));
            let mode = Mode { transition, takes, gives, reads: way.reads, writes: way.writes, ..Mode::default() };
            self.drafts.push((mode, way.empty));
        }
    }

    fn datum(&mut self, colour: ColourId) -> CellId {
        if let Some(&cell) = self.data.get(&colour) {
            return cell;
        }
        let cell = self.loose_cell(self.net.colours[colour].element.clone(), PlaceKind::Data, colour, 1);
        self.data.insert(colour, cell);
        cell
    }

    /// Each counter's share of `tokens`.
    fn counted(&self, tokens: &[(CellId, u32)]) -> Vec<(CellId, u32)> {
        let rooms = |&(cell, n): &(CellId, u32)| {
            self.counted_by.get(&cell).into_iter().flatten().map(move |&counter| (self.counters[counter].room, n))
        };
        bag(tokens.iter().flat_map(rooms))
    }

    fn finish(mut self) -> Net {
        for (mut mode, empty) in std::mem::take(&mut self.drafts) {
            let (leaving, entering) = (self.counted(&mode.takes), self.counted(&mode.gives));
            let tested = bag(empty.iter().map(|&counter| (self.counters[counter].room, self.counters[counter].size)));
            for (room, _) in bag(leaving.iter().chain(&entering).chain(&tested).copied()) {
                let (freed, used) = (tokens_in(&leaving, room), tokens_in(&entering, room));
                let taken = tokens_in(&tested, room).max(used.saturating_sub(freed));
                mode.takes.push((room, taken));
                mode.gives.push((room, taken + freed - used));
            }
            self.net.add_mode(mode);
        }
        self.list_catchers();
        self.list_hidden_waits();
        // Data that nothing reads or writes have their cell too, as a guard may hold them.
        for colour in self.net.colours.ids().skip(1) {
            self.datum(colour);
        }
        let initial = bag(std::mem::take(&mut self.net.initial[0]));
        let used = self.counted(&initial);
        let rooms = self.counters.iter().map(|counter| (counter.room, counter.size - tokens_in(&used, counter.room)));
        self.net.initial[0] = bag(initial.into_iter().chain(rooms));
        self.net
    }
}
