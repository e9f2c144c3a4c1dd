//! A net as files describe it: nodes by their ids, and arcs. Every reader of nets fills a draft,
//! so that all of them check and mean the same.

mod capacity;
mod priority;
mod stores;

pub(crate) use capacity::Capacity;
pub(crate) use priority::Priority;
pub(crate) use stores::store_accessed_data;

use crate::error::{Error, Origin, Result};
use crate::net::{
    ActivityId, BLACK, Bag, CellId, ColourId, Element, Mode, Net, NoteKind, PlaceId, PlaceKind, Subject, SubjectId,
    Table, Transition, TransitionId, bag, tokens_in,
};
use crate::{limits, names};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Place(PlaceId),
    Transition(TransitionId),
}

/// What a transition's arcs ask and do.
#[derive(Clone, Default)]
pub(crate) struct Arcs {
    /// Its one mode, unless it has `options`. Its accesses count for those too.
    pub(crate) plain: Mode,
    /// The modes that the file spells out.
    pub(crate) options: Option<Vec<Mode>>,
    /// These tokens must be there, and stay.
    pub(crate) tests: Bag,
    /// These places must hold fewer tokens than this.
    pub(crate) inhibitors: Vec<(PlaceId, u32)>,
    pub(crate) resets: Vec<PlaceId>,
}

pub(crate) struct Draft {
    pub(crate) net: Net,
    pub(crate) arcs: Table<TransitionId, Arcs>,
    pub(crate) capacities: Vec<Capacity>,
    pub(crate) priorities: Vec<Priority>,
    nodes: FxHashMap<Box<str>, Node>,
    colours: FxHashMap<Box<str>, ColourId>,
    subjects: FxHashMap<Box<str>, SubjectId>,
}

impl Draft {
    pub(crate) fn new(name: &str) -> Self {
        Self {
            net: Net::new(name),
            arcs: Table::default(),
            capacities: Vec::new(),
            priorities: Vec::new(),
            nodes: FxHashMap::default(),
            colours: FxHashMap::default(),
            subjects: FxHashMap::default(),
        }
    }

    pub(crate) fn add_place(&mut self, element: Element) -> Result<PlaceId> {
        self.name_node(&element.id, Node::Place(PlaceId(self.net.places.len() as u32)), &element.origin)?;
        Ok(self.net.add_place(element, PlaceKind::Control))
    }

    /// Adds a transition that is an activity of its own.
    pub(crate) fn add_transition(&mut self, element: Element) -> Result<TransitionId> {
        let activity = ActivityId(self.net.activities.len() as u32);
        let transition = self.add_transition_to(activity, &element.id, &element.origin)?;
        self.net.add_activity(element, "transition");
        Ok(transition)
    }

    pub(crate) fn add_transition_to(&mut self, activity: ActivityId, id: &str, at: &Origin) -> Result<TransitionId> {
        self.name_node(id, Node::Transition(TransitionId(self.arcs.len() as u32)), at)?;
        self.arcs.push(Arcs::default());
        Ok(self.net.add_transition(Transition { activity, ..Transition::default() }))
    }

    /// Lets `id` stand for `node`.
    pub(crate) fn name_node(&mut self, id: &str, node: Node, at: &Origin) -> Result<()> {
        if self.nodes.len() >= limits::NODES {
            return Err(too_many_nodes(at));
        }
        match self.nodes.insert(id.into(), node) {
            None => Ok(()),
            Some(first) => {
                let Element { id: first_id, origin: Origin { line, .. }, .. } = self.element(first);
                let id = if id.contains(char::is_control) { first_id } else { id };
                Err(at.error(format!("the id '{id}' is repeated; it is first used in line {line}")))
            }
        }
    }

    pub(crate) fn element(&self, node: Node) -> &Element {
        match node {
            Node::Place(place) => &self.net.places[place].element,
            Node::Transition(transition) => &self.net.activities[self.net.transitions[transition].activity].element,
        }
    }

    pub(crate) fn find(&self, id: &str) -> Option<Node> {
        self.nodes.get(id).copied()
    }

    /// The cause of an error about `id`, which names no `kind`.
    pub(crate) fn unknown(&self, kind: &str, id: &str) -> String {
        let places = self.net.places.iter().map(|place| &place.element).filter(|_| kind != "transition");
        let transitions = self.net.activities.iter().map(|activity| &activity.element).filter(|_| kind != "place");
        names::unknown(kind, id, places.chain(transitions).map(|element| element.id.as_str()))
    }

    pub(crate) fn place(&self, id: &str, at: &Origin) -> Result<PlaceId> {
        match self.find(id) {
            Some(Node::Place(place)) => Ok(place),
            _ => Err(at.error(self.unknown("place", id))),
        }
    }

    /// The colour of this name, which is made when first asked for. "Black" in any case is `BLACK`.
    pub(crate) fn colour(&mut self, name: &str, at: &Origin) -> ColourId {
        self.find_colour(name).unwrap_or_else(|| {
            let colour = self.net.add_colour(Element::new(name, "", at.clone()));
            self.colours.insert(name.into(), colour);
            colour
        })
    }

    pub(crate) fn find_colour(&self, name: &str) -> Option<ColourId> {
        if name.eq_ignore_ascii_case("black") { Some(BLACK) } else { self.colours.get(name).copied() }
    }

    /// The subject of this name, which is made when first asked for.
    pub(crate) fn subject(&mut self, name: &str, at: &Origin) -> SubjectId {
        self.find_subject(name).unwrap_or_else(|| {
            let element = Element::new(name, "", at.clone());
            let subject = self.net.subjects.push(Subject { element, ..Subject::default() });
            self.subjects.insert(name.into(), subject);
            subject
        })
    }

    pub(crate) fn find_subject(&self, name: &str) -> Option<SubjectId> {
        self.subjects.get(name).copied()
    }

    /// Says that the file's timing, of which `what` names the parts, is left out.
    pub(crate) fn ignore_time(&mut self, what: &str, at: &Origin) {
        let text = format!("time is left out ({what}): the net may have more runs, and a leak by timing is not seen");
        self.net.note(NoteKind::Warning, "time-ignored", at, text);
    }

    /// Turns the arcs into modes.
    pub(crate) fn finish(self) -> Result<Net> {
        let Self { mut net, mut arcs, capacities, priorities, .. } = self;
        for marking in net.initial.iter_mut().chain(&mut net.finals) {
            *marking = bag(marking.drain(..));
        }
        let mut cells = net.places.map(|_| Vec::new());
        for (id, cell) in net.cells.entries() {
            cells[cell.place].push(id);
        }
        for transition in arcs.ids() {
            let arcs = std::mem::take(&mut arcs[transition]);
            let origin = &net.activities[net.transitions[transition].activity].element.origin;
            for mode in arcs.into_modes(&cells, origin)? {
                net.add_mode(Mode { transition, ..mode });
            }
            let guard = &mut net.transitions[transition].guard;
            guard.retain(|&colour| colour != BLACK);
            guard.sort_unstable();
            guard.dedup();
        }
        capacity::impose(&mut net, &capacities, &cells)?;
        priority::impose(&mut net, &priorities)?;
        let bags = net.modes.iter().flat_map(|mode| [&mode.takes, &mode.gives]).chain(&net.initial);
        if let Some(&(cell, _)) = bags.flatten().find(|&&(_, count)| count > limits::TOKENS) {
            let Element { id, origin, .. } = &net.place_of(cell).element;
            return Err(
                origin.error(format!("the tokens of '{id}' add up to more than the limit of {}", limits::TOKENS))
            );
        }
        Ok(net)
    }
}

impl Arcs {
    fn into_modes(self, cells: &Table<PlaceId, Vec<CellId>>, origin: &Origin) -> Result<Vec<Mode>> {
        let mut modes = match self.options {
            None => vec![self.plain],
            Some(mut options) => {
                for mode in &mut options {
                    mode.reads.extend(&self.plain.reads);
                    mode.writes.extend(&self.plain.writes);
                }
                options
            }
        };
        for mode in &mut modes {
            test(mode, self.tests.clone());
            for &(place, below) in &self.inhibitors {
                if below > 1 && cells[place].len() > 1 {
                    return Err(origin.error("an inhibitor arc with a weight cannot test a place of several colours"));
                }
                mode.inhibitors.extend(cells[place].iter().map(|&cell| (cell, below)));
            }
            mode.resets.extend(self.resets.iter().flat_map(|&place| &cells[place]));
        }
        Ok(modes)
    }
}

/// Makes `mode` need `tokens`, and leaves its effect as it is.
fn test(mode: &mut Mode, mut tokens: Bag) {
    tokens.sort_unstable_by(|a, b| b.cmp(a));
    tokens.dedup_by_key(|&mut (cell, _)| cell);
    let taken = bag(std::mem::take(&mut mode.takes));
    let more = tokens.iter().map(|&(cell, count)| (cell, count.saturating_sub(tokens_in(&taken, cell))));
    mode.gives.extend(more.clone());
    mode.takes = more.chain(taken.iter().copied()).collect();
}

/// A number of tokens; `what` says of what.
pub(crate) fn count(text: &str, what: &str, at: &Origin) -> Result<u32> {
    let text = text.trim();
    match text.strip_suffix(".0").unwrap_or(text).parse::<u32>() {
        Ok(count) if count <= limits::TOKENS => Ok(count),
        Err(e) if *e.kind() != std::num::IntErrorKind::PosOverflow => {
            Err(at.error(format!("{what} must be a whole number that is not negative, but is '{text}'")))
        }
        _ => Err(at.error(format!("{what} of {text} is above the limit of {} tokens", limits::TOKENS))),
    }
}

pub(super) fn too_many_nodes(at: &Origin) -> Error {
    at.error(format!("the net has more places and transitions than the limit of {}", limits::NODES))
}
