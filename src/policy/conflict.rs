//! Separation of duty and Chinese walls, from the thesis's outlook, as monitors in the net.
//!
//! Both ask whether one subject can get at two things that must stay apart: perform two duties, or
//! learn of two competitors' data. Two tracer tokens guess how. Each starts at one of the things,
//! may follow a copy from datum to datum, and ends at a subject; an alarm transition is enabled once
//! both are at the same subject. Alarms alone read a High colour, and their subject alone is Low, so
//! the conflicts are exactly the net's NoRead violations. Both engines, the replay of witnesses and
//! the certificate's evidence therefore serve here as they are. A tracer never has to move, so the
//! monitor takes no run away from the model.

use super::requirement::Sides;
use super::select::{self, around, outwards};
use crate::criteria::Node;
use crate::error::{Origin, Result};
use crate::limits;
use crate::names::Pattern;
use crate::net::{
    ActivityId, BLACK, CellId, ColourId, Element, Label, Level, Mode, ModeId, Net, Phase, PlaceKind, Subject,
    SubjectId, Table, Transition, TransitionId, bag,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub(super) struct Conflict {
    /// The activities or data to keep apart, each with the number of its side.
    things: Vec<(Node, usize)>,
    /// The subjects that a wall binds; if none is named, each on its own.
    watched: Vec<SubjectId>,
    origin: Origin,
}

/// `subject` gets at both `first` and `second`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alarm {
    pub(crate) first: Node,
    pub(crate) second: Node,
    pub(crate) subject: SubjectId,
}

/// How to read a run of a monitored net.
#[derive(Clone, Debug)]
pub(crate) struct Monitor {
    /// The High colour that every alarm reads.
    pub(crate) signal: ColourId,
    pub(crate) alarms: FxHashMap<ActivityId, Alarm>,
    /// The model's own mode behind each one that also moves a tracer.
    variants: FxHashMap<ModeId, ModeId>,
}

impl Monitor {
    /// The model's own steps up to the last that matters, and the positions of those that move a tracer.
    pub(crate) fn project(&self, run: &[ModeId], net: &Net) -> (Vec<ModeId>, Vec<usize>) {
        let steps = run.iter().filter(|&&mode| !self.alarms.contains_key(&net.activity_of(mode)));
        let moves = steps.clone().enumerate().filter(|(_, mode)| self.variants.contains_key(mode));
        let moves: Vec<_> = moves.map(|(position, _)| position).collect();
        let steps = steps.take(moves.last().map_or(0, |last| last + 1));
        (steps.map(|mode| *self.variants.get(mode).unwrap_or(mode)).collect(), moves)
    }
}

/// Where a tracer's token lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Spot {
    Idle,
    /// Marked beside the tracer once it has set out from this thing.
    From(Node),
    In(ColourId),
    With(SubjectId),
}

/// What a firing may do to a tracer.
#[derive(Clone, Copy)]
struct Move {
    from: Spot,
    to: Spot,
    sets_out: Option<Node>,
}

impl Conflict {
    pub(super) fn duties(net: &Net, sides: &Sides, origin: &Origin) -> Result<Self> {
        let sides = sides.resolve(&select::activities(net), |activity| net.activities[activity].parent)?;
        let conflict = Self::new(sides, Node::Activity, Vec::new(), origin);
        let duties = conflict.duty_of(net);
        let nobodys = net.transitions.entries().find(|(id, t)| duties[*id].is_some() && t.subject.is_none());
        if let Some((_, transition)) = nobodys {
            let name = net.activities[transition.activity].element.display();
            return Err(origin.error(format!("nobody performs '{name}'; say who does under [performers]")));
        }
        Ok(conflict)
    }

    pub(super) fn wall(net: &Net, sides: &Sides, subjects: &[Pattern], origin: &Origin) -> Result<Self> {
        if net.transitions.iter().all(|transition| transition.subject.is_none()) {
            return Err(origin.error("no activity has a subject for the wall to bind; name them under [performers]"));
        }
        let sides = sides.resolve(&select::data(net), |_| None)?;
        Ok(Self::new(sides, Node::Colour, select::subjects(net).select(subjects)?, origin))
    }

    fn new<I: Copy>(sides: Vec<Vec<I>>, node: fn(I) -> Node, watched: Vec<SubjectId>, origin: &Origin) -> Self {
        let things = sides.iter().enumerate().flat_map(|(side, ids)| ids.iter().map(move |&id| (node(id), side)));
        Self { things: things.collect(), watched, origin: origin.clone() }
    }

    /// The duty that each transition performs, as part of it or of something inside it.
    fn duty_of(&self, net: &Net) -> Table<TransitionId, Option<Node>> {
        let named: BTreeSet<_> = self.things.iter().map(|&(thing, _)| thing).collect();
        net.transitions.map(|transition| {
            let duty = around(net, transition.activity, transition).map(Node::Activity).find(|a| named.contains(a));
            duty.filter(|_| !matches!(transition.phase, Phase::Skip | Phase::Internal))
        })
    }

    /// The moves of the tracer that starts at one of `things`.
    fn moves(&self, net: &Net, things: &BTreeSet<Node>) -> Table<ModeId, Vec<Move>> {
        let duties = self.duty_of(net);
        let reached = copies_of(net, things);
        // A lane of a called process is a subject for each caller, but the same people.
        let mut by_id = FxHashMap::default();
        let people: Table<SubjectId, SubjectId> =
            net.subjects.entries().map(|(id, subject)| *by_id.entry(&subject.element.id).or_insert(id)).collect();
        let with = |subject: SubjectId| Spot::With(people[subject]);
        let of_mode = |id: ModeId| {
            let transition = net.transition_of(id);
            let mut moves = Vec::new();
            let duty = duties[net.modes[id].transition].filter(|duty| things.contains(duty));
            if let (Some(duty), Some(subject)) = (duty, transition.subject) {
                moves.push(Move { from: Spot::Idle, to: with(subject), sets_out: Some(duty) });
            }
            for read in sees(net, id).into_iter().filter(|&colour| reached[colour]) {
                let written = passes_on(net, id).filter(|&colour| colour != read).map(Spot::In);
                for to in written.chain(self.learners(net, transition).into_iter().map(with)) {
                    moves.push(Move { from: Spot::In(read), to, sets_out: None });
                    if things.contains(&Node::Colour(read)) {
                        moves.push(Move { from: Spot::Idle, to, sets_out: Some(Node::Colour(read)) });
                    }
                }
            }
            moves
        };
        let mut moves: Table<ModeId, _> = net.modes.ids().map(of_mode).collect();
        let entered: BTreeSet<_> = moves.iter().flatten().map(|step| step.to).chain([Spot::Idle]).collect();
        moves.iter_mut().for_each(|moves| moves.retain(|step| entered.contains(&step.from)));
        moves
    }

    /// A pool that the wall names knows what its lanes know.
    fn learners(&self, net: &Net, transition: &Transition) -> Vec<SubjectId> {
        match transition.subject {
            Some(subject) if !self.watched.is_empty() => {
                outwards(subject, |s| net.subjects[s].parent).filter(|s| self.watched.contains(s)).collect()
            }
            subject => subject.into_iter().collect(),
        }
    }

    /// Adds the monitor to `net`, in which nothing is High or Low.
    pub(super) fn watch(&self, net: &mut Net) -> Result<Monitor> {
        // A pair is found once, with its earlier side on the first tracer.
        let last = self.things.iter().map(|&(_, side)| side).max().unwrap_or_default();
        let except = |left_out| self.things.iter().filter(|thing| thing.1 != left_out).map(|thing| thing.0).collect();
        let mut moves = [last, 0].map(|left_out| self.moves(net, &except(left_out)));
        let ends = moves.each_ref().map(destinations);
        let mut alarms = Vec::new();
        for &(first, side) in &self.things {
            for &(second, _) in self.things.iter().filter(|thing| thing.1 > side) {
                let (Some(one), Some(other)) = (ends[0].get(&first), ends[1].get(&second)) else { continue };
                alarms.extend(one.intersection(other).map(|&subject| Alarm { first, second, subject }));
            }
            self.within_limit(alarms.len())?;
        }
        let suspects: BTreeSet<_> = alarms.iter().map(|alarm| alarm.subject).collect();
        for moves in moves.iter_mut().flat_map(|tracer| tracer.iter_mut()) {
            moves.retain(|step| !matches!(step.to, Spot::With(subject) if !suspects.contains(&subject)));
        }
        self.within_limit(net.modes.ids().map(|mode| (moves[0][mode].len() + 1) * (moves[1][mode].len() + 1)).sum())?;
        let mut tracers = Tracers { net, cells: FxHashMap::default() };
        let variants = tracers.add_variants(&moves);
        let (signal, alarms) = tracers.add_alarms(alarms);
        Ok(Monitor { signal, alarms, variants })
    }

    fn within_limit(&self, nodes: usize) -> Result<()> {
        if nodes <= limits::NODES {
            return Ok(());
        }
        let cause =
            format!("its monitor would pass the limit of {} nodes; name fewer things or subjects", limits::NODES);
        Err(self.origin.error(cause))
    }
}

/// The subjects that a tracer's `moves` can lead to from each thing, by the net's graph alone.
fn destinations(moves: &Table<ModeId, Vec<Move>>) -> FxHashMap<Node, BTreeSet<SubjectId>> {
    let mut next: FxHashMap<Spot, BTreeSet<Spot>> = FxHashMap::default();
    for step in moves.iter().flatten() {
        next.entry(step.sets_out.map_or(step.from, Spot::From)).or_default().insert(step.to);
    }
    let reach = |start: Spot| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(spot) = pending.pop() {
            pending.extend(next.get(&spot).into_iter().flatten().filter(|&&to| seen.insert(to)));
        }
        seen.into_iter().filter_map(|spot| if let Spot::With(subject) = spot { Some(subject) } else { None }).collect()
    };
    next.keys()
        .filter_map(|&spot| if let Spot::From(thing) = spot { Some((thing, reach(spot))) } else { None })
        .collect()
}

fn sees(net: &Net, mode: ModeId) -> BTreeSet<ColourId> {
    net.modes[mode].reads.iter().chain(&net.transition_of(mode).guard).copied().collect()
}

/// A downgrader is trusted to sanitise what it writes.
fn passes_on(net: &Net, mode: ModeId) -> impl Iterator<Item = ColourId> {
    let trusted = net.transition_of(mode).label == Some(Label::Downgrade);
    net.written_and_given(mode).filter(move |_| !trusted)
}

/// The colours that the net's graph lets hold something of `things`.
fn copies_of(net: &Net, things: &BTreeSet<Node>) -> Table<ColourId, bool> {
    let mut readers = net.colours.map(|_| Vec::new());
    net.modes.ids().for_each(|mode| sees(net, mode).into_iter().for_each(|colour| readers[colour].push(mode)));
    let mut reached = net.colours.map(|_| false);
    let mut pending: Vec<_> = net.colours.ids().filter(|&colour| things.contains(&Node::Colour(colour))).collect();
    while let Some(colour) = pending.pop() {
        if !std::mem::replace(&mut reached[colour], true) {
            pending.extend(readers[colour].iter().flat_map(|&mode| passes_on(net, mode)));
        }
    }
    reached
}

struct Tracers<'a> {
    net: &'a mut Net,
    cells: FxHashMap<(usize, Spot), CellId>,
}

/// The ids of a monitor's nodes hold a space, which no id in XML does.
fn monitor_element(kind: &str, number: usize) -> Element {
    Element::new(format!("monitor {kind} {number}"), "", Origin::default())
}

impl Tracers<'_> {
    fn token(&mut self, tracer: usize, spot: Spot) -> (CellId, u32) {
        if let Some(&cell) = self.cells.get(&(tracer, spot)) {
            return (cell, 1);
        }
        let cell = self.add_cell(BLACK, spot == Spot::Idle);
        self.cells.insert((tracer, spot), cell);
        (cell, 1)
    }

    fn add_cell(&mut self, colour: ColourId, marked: bool) -> CellId {
        let place = self.net.add_place(monitor_element("place", self.net.places.len()), PlaceKind::Auxiliary);
        let cell = self.net.cell(place, colour);
        for marking in self.net.initial.iter_mut().filter(|_| marked) {
            *marking = bag(marking.iter().copied().chain([(cell, 1)]));
        }
        cell
    }

    /// Adds a mode for each way in which a mode of the model can move one tracer, or both.
    fn add_variants(&mut self, moves: &[Table<ModeId, Vec<Move>>; 2]) -> FxHashMap<ModeId, ModeId> {
        let mut variants = FxHashMap::default();
        for original in moves[0].ids() {
            let choices = |tracer: usize| [None].into_iter().chain(moves[tracer][original].iter().map(Some));
            for both in choices(0).flat_map(|first| choices(1).map(move |second| [first, second])).skip(1) {
                let mut mode = self.net.modes[original].clone();
                for (tracer, step) in both.into_iter().enumerate().filter_map(|(tracer, step)| Some((tracer, step?))) {
                    mode.takes.push(self.token(tracer, step.from));
                    mode.gives.push(self.token(tracer, step.to));
                    mode.gives.extend(step.sets_out.map(|thing| self.token(tracer, Spot::From(thing))));
                }
                variants.insert(self.net.add_mode(mode), original);
            }
        }
        variants
    }

    fn add_alarms(&mut self, alarms: Vec<Alarm>) -> (ColourId, FxHashMap<ActivityId, Alarm>) {
        let signal = self.net.add_colour(monitor_element("signal", 0));
        self.net.colours[signal].label = Some(Level::High);
        let signal_cell = self.add_cell(signal, true);
        let watcher = Subject { element: monitor_element("subject", 0), clearance: Some(Level::Low), parent: None };
        let subject = Some(self.net.subjects.push(watcher));
        let mut added = FxHashMap::default();
        for alarm in alarms {
            let with = Spot::With(alarm.subject);
            let spots = [(0, Spot::From(alarm.first)), (0, with), (1, Spot::From(alarm.second)), (1, with)];
            let takes = bag(spots.map(|(tracer, spot)| self.token(tracer, spot)).into_iter().chain([(signal_cell, 1)]));
            let activity = self.net.add_activity(monitor_element("alarm", added.len()), "alarm");
            let transition = self.net.add_transition(Transition { activity, subject, ..Transition::default() });
            self.net.add_mode(Mode { transition, gives: takes.clone(), takes, reads: vec![signal], ..Mode::default() });
            added.insert(activity, alarm);
        }
        (signal, added)
    }
}
