//! The one net type. Every process language compiles to it, and every analysis reads only it.
//!
//! An [`Activity`] is an element of the user's file and the unit of every report. It owns one or
//! more [`Transition`]s, which own [`Mode`]s. A PNML transition is one activity with one transition.

mod arcs;

mod build;

mod canonical;

pub(crate) mod complement;

pub(crate) mod drawing;

mod firing;

mod ids;

mod labels;

mod likeness;

pub(crate) mod skeleton;

pub(crate) mod premises;

pub(crate) mod reach;

pub(crate) mod slack;
pub(crate) mod walk;

pub(crate) use arcs::Arcs;
pub(crate) use firing::State;
pub(crate) use ids::{ActivityId, CellId, ColourId, Id, ModeId, PlaceId, SubjectId, Table, TransitionId};
pub(crate) use labels::{Classification, Label, Level, Role};
pub(crate) use likeness::{Likeness, Renaming};

use crate::error::Origin;
use rustc_hash::FxHashMap;

/// The control colour. It is never read, written, created or labelled.
pub(crate) const BLACK: ColourId = ColourId(0);

/// Tokens by cell: sorted by cell, each cell once, no zero. See [`bag`].
pub(crate) type Bag = Vec<(CellId, u32)>;

/// Adds up repeated cells and sorts.
pub(crate) fn bag(tokens: impl IntoIterator<Item = (CellId, u32)>) -> Bag {
    let mut bag: Bag = tokens.into_iter().filter(|&(_, n)| n > 0).collect();
    bag.sort_unstable();
    bag.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = kept.1.saturating_add(next.1);
        }
        same
    });
    bag
}

/// How many tokens `bag` has in `cell`.
pub(crate) fn tokens_in(bag: &[(CellId, u32)], cell: CellId) -> u32 {
    bag.binary_search_by_key(&cell, |&(c, _)| c).map_or(0, |i| bag[i].1)
}

/// What names a node, and where it came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Element {
    /// The id in the user's file: what JSON shows.
    pub(crate) id: String,
    /// The display name with white space collapsed, or empty.
    pub(crate) name: String,
    /// For one without a name, where to find it, such as "gateway after Pay". A policy can use it, but no log.
    pub(crate) description: Option<Box<str>>,
    pub(crate) origin: Origin,
}

impl Element {
    pub(crate) fn new(id: impl Into<String>, name: &str, origin: Origin) -> Self {
        Self { id: id.into(), name: crate::names::collapse(name), description: None, origin }
    }

    /// What a sentence calls it. A modeller never sees the ids that a tool makes up.
    pub(crate) fn described(&self) -> &str {
        self.description.as_deref().unwrap_or(self.display())
    }

    /// Whether `pattern` selects it. What reports call it counts too, but not for a wildcard: `*Pay` means no "gateway after Pay".
    pub(crate) fn is_named(&self, pattern: &crate::names::Pattern) -> bool {
        pattern.matches(&self.id, &self.name) || self.description.as_deref() == Some(&pattern.text)
    }

    /// What text for people shows: the name, else the id.
    pub(crate) fn display(&self) -> &str {
        if self.name.is_empty() { &self.id } else { &self.name }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PlaceKind {
    /// Control flow. Every place of a plain net is this.
    #[default]
    Control,
    /// Messages on their way. Final markings and safeness ignore it.
    Message,
    /// Always holds its datum's token.
    Data,
    /// A translation's bookkeeping, such as a complement or a status.
    Auxiliary,
    /// Marked once a path of a process has ended: an end event of an instance.
    End,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// Several places may stand for one element of a process, and then share its id.
    pub(crate) element: Element,
    pub(crate) kind: PlaceKind,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Colour {
    pub(crate) element: Element,
    /// Other ids and names under which a policy may select it: those of its references and its message.
    pub(crate) aliases: Vec<String>,
    /// The label at the start.
    pub(crate) label: Option<Level>,
    /// Without a label of its own it starts with this subject's clearance.
    pub(crate) label_from: Option<SubjectId>,
    /// For the data-flow analysis alone: it has no value at the start, even if its token is there.
    pub(crate) starts_unset: bool,
    /// For the data-flow analysis alone: its value outlives the process, as a store's or an output's does.
    pub(crate) persistent: bool,
    pub(crate) keeper: Keeper,
}

/// For the data-flow analysis alone: who has access to a datum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Keeper {
    /// Only the steps that are said to use it.
    #[default]
    Model,
    /// It is a variable of an engine, so code that no file shows may use it too.
    Engine,
    /// So may whoever starts the process, to give it a value.
    Starter,
}

/// The tokens of one colour on one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub(crate) place: PlaceId,
    pub(crate) colour: ColourId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Subject {
    pub(crate) element: Element,
    /// `None` is neutral.
    pub(crate) clearance: Option<Level>,
    /// The pool or lane around it, whose clearance it has unless the policy names it.
    pub(crate) parent: Option<SubjectId>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Activity {
    pub(crate) element: Element,
    /// The kind of element as a word for people: "transition", "task", "flow".
    pub(crate) kind: &'static str,
    /// The subprocess, call or scope around it, whose label it inherits.
    pub(crate) parent: Option<ActivityId>,
    /// The modes of all its transitions. A witness names a mode by its position here.
    pub(crate) modes: Vec<ModeId>,
}

/// What a transition's firing means for its activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// It starts and finishes at once.
    #[default]
    Whole,
    Start,
    Finish,
    /// It will not run: a dead path.
    Skip,
    /// It ends without finishing: a fault or a cancellation.
    Abort,
    /// Bookkeeping.
    Internal,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Transition {
    pub(crate) activity: ActivityId,
    pub(crate) subject: Option<SubjectId>,
    pub(crate) label: Option<Label>,
    /// The colours that its decision depends on, sorted. A guard never disables anything.
    pub(crate) guard: Vec<ColourId>,
    pub(crate) phase: Phase,
    /// The name under which logs and observers know it, if not its activity's. Names may be shared.
    pub(crate) event: Option<String>,
    /// No log and no observer ever sees it.
    pub(crate) silent: bool,
    /// It can fire although its activity does not complete, so it releases nothing if that is a downgrader.
    pub(crate) unfinished: bool,
    /// The same, for single activities: those whose label it may have, but whose completion it does not show.
    pub(crate) incomplete: Vec<ActivityId>,
    /// For a decision's flow: the activities that it leads to through gateways and events alone.
    pub(crate) chooses: Vec<ActivityId>,
    /// The colours that it reads or has in its guard only so that no leak is hidden. The data-flow analysis
    /// ignores those uses.
    pub(crate) assumed: Vec<ColourId>,
    /// Likewise, the colours that it may not really write.
    pub(crate) assumed_writes: Vec<ColourId>,
    /// The call activities through which it runs, innermost first. A process may have several callers, so
    /// [`Activity::parent`] cannot say this.
    pub(crate) callers: Vec<ActivityId>,
    pub(crate) modes: Vec<ModeId>,
}

/// One way to fire. [`Net::add_mode`] sorts its lists and counts creating as writing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mode {
    pub(crate) transition: TransitionId,
    pub(crate) takes: Bag,
    pub(crate) gives: Bag,
    pub(crate) reads: Vec<ColourId>,
    pub(crate) writes: Vec<ColourId>,
    /// For the data-flow analysis alone: the data that lose their value.
    pub(crate) deletes: Vec<ColourId>,
    /// For the data-flow analysis alone: those of `writes` of which only a part is written.
    pub(crate) amends: Vec<ColourId>,
    /// For the data-flow analysis alone: the data that start afresh, without a value, as on entering their scope.
    pub(crate) renews: Vec<ColourId>,
    /// It is enabled only while each of these cells holds fewer tokens than this.
    pub(crate) inhibitors: Vec<(CellId, u32)>,
    /// These cells are emptied after the taking and before the giving.
    pub(crate) resets: Vec<CellId>,
}

/// A link of a BPEL flow. Its value is that of the cell that was last given a token since `flow` started.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) element: Element,
    pub(crate) flow: ActivityId,
    pub(crate) holds: Vec<CellId>,
    pub(crate) fails: Vec<CellId>,
}

/// Something that the user should know about a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) kind: NoteKind,
    /// A stable word for scripts, in kebab case.
    pub(crate) code: &'static str,
    pub(crate) text: String,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NoteKind {
    /// The result may not mean what the user thinks.
    Warning,
    /// The model was silent, and a flow was assumed.
    Assumption,
    /// Something was modelled more coarsely, in a way that hides no leak.
    Abstraction,
    /// The verdict is that of a model with this bound.
    Bound,
    Note,
}

/// A file that a net was read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InputFile {
    pub(crate) path: String,
    /// Of the bytes on disk, in hexadecimal.
    pub(crate) sha256: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Net {
    pub(crate) name: String,
    pub(crate) files: Vec<InputFile>,
    pub(crate) places: Table<PlaceId, Place>,
    pub(crate) colours: Table<ColourId, Colour>,
    pub(crate) cells: Table<CellId, Cell>,
    pub(crate) subjects: Table<SubjectId, Subject>,
    pub(crate) activities: Table<ActivityId, Activity>,
    pub(crate) transitions: Table<TransitionId, Transition>,
    pub(crate) modes: Table<ModeId, Mode>,
    /// At least one. Only automata have more.
    pub(crate) initial: Vec<Bag>,
    /// The final markings that the file states, if any.
    pub(crate) finals: Vec<Bag>,
    /// It was compiled from BPMN or BPEL: it is final when no `Control` place is marked.
    pub(crate) process: bool,
    /// The `End` places of runs cut short by a failure that was only assumed, such as a partner's.
    pub(crate) failures: Vec<PlaceId>,
    pub(crate) links: Vec<Link>,
    pub(crate) notes: Vec<Note>,
    /// The accesses that the files do not state.
    pub(crate) premises: premises::Premises,
    pub(crate) slack: slack::Slack,
    /// Clones of the net share it.
    pub(crate) drawing: std::sync::Arc<drawing::Drawing>,
    /// A hint for the variable order: the own places of each sequential unit that the file names, in
    /// depth-first order of the units' tree. Nothing that decides may trust it.
    pub(crate) units: Vec<Vec<PlaceId>>,
    cell_index: FxHashMap<Cell, CellId>,
}
