//! The model as its user drew it. Nothing that decides reads this.

use std::sync::Arc;

pub(crate) type Point = [f64; 2];
/// `[x, y, width, height]`, with y growing downwards.
pub(crate) type Area = [f64; 4];

#[derive(Clone, Debug, Default)]
pub(crate) struct Drawing {
    /// Empty for a net without coordinates.
    pub(crate) sheets: Vec<Sheet>,
    /// Each BPMN file by its path, so that it can be given back with the findings on it.
    pub(crate) files: Vec<(Arc<str>, Vec<u8>)>,
}

/// One diagram.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sheet {
    pub(crate) name: String,
    /// The BPMN file that has its coordinates.
    pub(crate) file: Option<Arc<str>>,
    /// The id of the process or subprocess whose inside it shows, if any.
    pub(crate) opens: Option<String>,
    /// The file gives no coordinates, so whoever draws it must lay it out first.
    pub(crate) unplaced: bool,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    /// The id of the element that it shows.
    pub(crate) id: String,
    /// The ids of what else it stands for, such as the datum behind a reference.
    pub(crate) also: Vec<String>,
    pub(crate) text: String,
    pub(crate) figure: Figure,
    pub(crate) area: Area,
    /// Where the file puts a text that stands beside its shape.
    pub(crate) label: Option<Area>,
    /// The modeller's own colour, as `0xrrggbb`.
    pub(crate) fill: Option<u32>,
    /// While unplaced: the position of the lane, pool or subprocess around it, or of a boundary event's activity.
    pub(crate) within: Option<usize>,
    /// It only stands in for what another sheet shows in full.
    pub(crate) elsewhere: bool,
}

/// The name of a small picture in a shape, such as `timer`. `src/report/picture/symbols.svg` has them all.
pub(crate) type Icon = &'static str;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Figure {
    Place,
    #[default]
    Transition,
    /// `upright` ones have their name at the top, not at the left. A `closed` pool shows nothing inside.
    Pool {
        upright: bool,
        closed: bool,
        several: bool,
    },
    Lane {
        upright: bool,
    },
    /// An `open` one shows what it contains. `marks` stand at its foot.
    Activity {
        border: Border,
        open: bool,
        icon: Option<Icon>,
        marks: Vec<Icon>,
    },
    Event {
        ring: Ring,
        interrupts: bool,
        throws: bool,
        icon: Option<Icon>,
    },
    Gateway(Option<Icon>),
    Data {
        icon: Option<Icon>,
        several: bool,
    },
    Store,
    Message,
    Conversation,
    Annotation,
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Border {
    Plain,
    Call,
    Transaction,
    /// A subprocess that an event starts.
    Handler,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ring {
    Start,
    Intermediate,
    Boundary,
    End,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub(crate) id: String,
    /// The ids of what else it stands for, such as a flow's message.
    pub(crate) also: Vec<String>,
    pub(crate) text: String,
    pub(crate) stroke: Stroke,
    /// The ids of the shapes that it leads from and to.
    pub(crate) ends: [String; 2],
    pub(crate) points: Vec<Point>,
    /// The letter that a message flow shows halfway.
    pub(crate) envelope: Option<Icon>,
    pub(crate) label: Option<Area>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Stroke {
    /// A sequence flow, or an arc of a net.
    #[default]
    Flow,
    Default,
    /// A flow with a condition that leaves an activity.
    Conditional,
    Message,
    /// A data association, or any other that has a direction.
    Directed,
    BothWays,
    Association,
}

impl Stroke {
    pub(crate) fn is_flow(self) -> bool {
        matches!(self, Self::Flow | Self::Default | Self::Conditional)
    }
}

impl Figure {
    pub(crate) const POOL: Self = Self::Pool { upright: false, closed: false, several: false };
    pub(crate) const CLOSED_POOL: Self = Self::Pool { upright: false, closed: true, several: false };

    pub(crate) fn task(icon: Option<Icon>) -> Self {
        Self::Activity { border: Border::Plain, open: false, icon, marks: Vec::new() }
    }

    /// Whether other shapes lie on it.
    pub(crate) fn is_frame(&self) -> bool {
        matches!(
            self,
            Self::Pool { closed: false, .. } | Self::Lane { .. } | Self::Activity { open: true, .. } | Self::Group
        )
    }
}

/// The id of the shape at which the element `id` finishes, where it is drawn as two: a split and a join.
pub(crate) fn end_of(id: &str) -> String {
    format!("end of {id}")
}

pub(crate) fn centre([x, y, width, height]: Area) -> Point {
    [x + width / 2., y + height / 2.]
}

impl Shape {
    pub(crate) fn new(id: &str, text: &str, figure: Figure, within: Option<usize>) -> Self {
        Self { id: id.to_owned(), text: text.to_owned(), figure, within, ..Self::default() }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.also).map(String::as_str)
    }

    /// Where a line from its centre to `other` leaves it.
    pub(crate) fn border_towards(&self, other: Point) -> Point {
        let centre = centre(self.area);
        let step = [0, 1].map(|i| other[i] - centre[i]);
        let [across, down] = [0, 1].map(|i| (2. * step[i] / self.area[i + 2]).abs());
        let radii = match self.figure {
            Figure::Place | Figure::Event { .. } => across.hypot(down),
            Figure::Gateway(_) => across + down,
            _ => across.max(down),
        };
        [0, 1].map(|i| centre[i] + step[i] / radii.max(1.))
    }
}

impl Edge {
    pub(crate) fn new(from: &str, to: &str, stroke: Stroke) -> Self {
        Self { ends: [from.to_owned(), to.to_owned()], stroke, ..Self::default() }
    }

    /// Leads it from border to border through `bends`.
    pub(crate) fn route(&mut self, from: &Shape, bends: &[Point], to: &Shape) {
        let start = from.border_towards(bends.first().copied().unwrap_or(centre(to.area)));
        let end = to.border_towards(bends.last().copied().unwrap_or(centre(from.area)));
        self.points = [&[start], bends, &[end]].concat();
    }
}
