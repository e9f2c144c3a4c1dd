//! The definitions of the criteria, as a monitor that runs beside the net.
//!
//! A configuration is a state and a [`Location`]. An [`Edge`] tests the state, perhaps fires a
//! mode, and moves to another location; a *loop* fires a mode and stays. Every violation is a path
//! from the claim's root to a goal. So a goal is ruled out if no edges lead there at all, or by a
//! set of states for each location that the edges and loops respect.

use super::claim::{Claim, Goal, Location, Stage, Tie};
use super::lemmas::Lemmas;
use super::names::Numbering;
use super::pools::Pools;
use super::values::{Possible, Test, Variable, enabled};
use crate::budget::{Budget, Stop};
use crate::criteria::replay::conditional_role;
use crate::criteria::{Criterion, Leak, Node};
use crate::net::{ActivityId, CellId, Classification, ColourId, Id, Level, ModeId, Net, Role, Table, tokens_in};
use crate::policy::Part;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The variables that are followed, with their numbers of bits. Tests of all others pass.
pub(crate) type Widths = BTreeMap<Variable, u32>;

type Stages = BTreeSet<Stage>;

/// Stands for all of a secret's robbings at once. A secret has no other use for this stage.
const MERGED: Stage = Stage::Displaced(None);

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(crate) from: Location,
    pub(crate) tests: Vec<Test>,
    pub(crate) fires: Option<ModeId>,
    /// An edge to a robbing that strands someone is taken only where the robber's firing would.
    pub(crate) to: Location,
}

impl Edge {
    fn goal(&self) -> Option<Goal> {
        if let Location::Goal(goal) = self.to { Some(goal) } else { None }
    }

    /// The mode that it finds enabled, as a link of a chain or as a goal's firing.
    pub(super) fn arrival(&self) -> Option<ModeId> {
        match self.to {
            Location::Link(_, mode) => Some(mode),
            Location::Goal(_) => self.fires,
            _ => None,
        }
    }
}

/// A net, and what its structure tells.
pub(crate) struct Structure<'a> {
    /// It names the violations.
    pub(crate) part: &'a Part,
    /// The part's net, with complement cells for any inhibitor and reset arcs.
    pub(crate) net: &'a Net,
    pub(crate) classification: Classification,
    pub(crate) pools: Pools,
    pub(crate) lemmas: Lemmas,
    pub(crate) numbering: &'a Numbering,
    pub(crate) budget: &'a Budget,
    pub(crate) takers: Table<CellId, Vec<ModeId>>,
    /// By reading or by a guard.
    readers: Table<ColourId, Vec<ModeId>>,
    possible: Possible,
}

impl<'a> Structure<'a> {
    pub(crate) fn new(
        (part, net, classification): (&'a Part, &'a Net, Classification),
        (pools, lemmas): (Pools, Lemmas),
        numbering: &'a Numbering,
        budget: &'a Budget,
    ) -> Self {
        let (mut takers, mut readers) = (net.cells.map(|_| Vec::new()), net.colours.map(|_| Vec::new()));
        for (id, mode) in net.modes.entries() {
            mode.takes.iter().for_each(|&(cell, _)| takers[cell].push(id));
            mode.reads.iter().chain(&net.transition_of(id).guard).for_each(|&colour| readers[colour].push(id));
        }
        let alive: Vec<_> = net.modes.ids().filter(|mode| !lemmas.dead.contains(mode)).collect();
        let possible = Possible::new(net, classification, &Claim::Data.starts(net), &alive);
        Self { part, net, classification, pools, lemmas, numbering, budget, takers, readers, possible }
    }

    /// The edges of `claim`'s monitor that some path from its root to one of `goals` may take.
    pub(crate) fn monitor(
        &self,
        claim: &Claim,
        widths: &Widths,
        goals: impl Iterator<Item = Goal> + Clone,
    ) -> Result<Vec<Edge>, Stop> {
        let mut edges = self.edges(claim, Some(widths), Some(&stages(goals.clone())))?;
        let leading = leading_to(&sources(&edges), goals);
        edges.retain(|edge| leading.contains(&edge.to));
        Ok(edges)
    }

    /// The edges that some path from the root may take. Without `widths` they keep no tests. Robbings
    /// lead to the `stages` alone; without these, all of a secret's lead to [`MERGED`].
    fn edges(&self, claim: &Claim, widths: Option<&Widths>, stages: Option<&Stages>) -> Result<Vec<Edge>, Stop> {
        let (keeps_tests, none) = (widths.is_some(), Widths::new());
        let widths = widths.unwrap_or(&none);
        let at_start = (claim.root() == Location::Start).then(|| {
            let modes: Vec<_> = self.loops(claim, Location::Start).map(|(mode, _)| mode).collect();
            Possible::new(self.net, self.classification, &claim.starts(self.net), &modes)
        });
        let mut builder =
            Builder { structure: self, net: self.net, claim, widths, stages, from: claim.root(), edges: Vec::new() };
        let (mut edges, mut seen, mut next) = (Vec::new(), FxHashSet::default(), vec![claim.root()]);
        while let Some(from) = next.pop() {
            self.budget.check()?;
            let possible = at_start.as_ref().filter(|_| from == Location::Start).unwrap_or(&self.possible);
            builder.leave(from);
            let is_dead = |edge: &Edge| edge.arrival().is_some_and(|mode| self.lemmas.dead.contains(&mode));
            for edge in builder.edges.drain(..).filter(|edge| possible.allows(&edge.tests) && !is_dead(edge)) {
                next.extend(seen.insert(edge.to).then_some(edge.to));
                edges.push(if keeps_tests { edge } else { Edge { tests: Vec::new(), ..edge } });
            }
        }
        Ok(edges)
    }

    /// The `wanted` goals of `claim` that neither the structure nor the lemmas rule out.
    pub(crate) fn open_goals(&self, claim: &Claim, wanted: impl Fn(Goal) -> bool) -> Result<BTreeSet<Goal>, Stop> {
        let edges =
            |stages: Option<&Stages>| Ok::<_, Stop>(self.lemmas.cut(self.edges(claim, None, stages)?, claim.root()));
        let merged = edges(None)?;
        let mut open: BTreeSet<_> = merged.iter().filter_map(Edge::goal).collect();
        if matches!(claim, Claim::Secret(_)) {
            // Each robbed mode has a copy of all that follows it. So one copy first tells which are needed.
            let (robbings, rest): (Vec<_>, Vec<_>) =
                merged.into_iter().partition(|edge| matches!(edge.from, Location::Robbing { .. }));
            let robbing =
                |edge: &Edge| Some((self.net.cells[edge.from.tie()?.cell()?].place, edge.arrival()?, edge.to));
            let robbings: FxHashSet<_> = robbings.iter().filter_map(robbing).collect();
            let sources = sources(&rest);
            for goal in std::mem::take(&mut open) {
                self.budget.check()?;
                let Goal::Seen(MERGED, observer) = goal else {
                    open.insert(goal);
                    continue;
                };
                let leading = leading_to(&sources, [goal]);
                let robbed = robbings.iter().filter(|robbing| leading.contains(&robbing.2));
                let goals = robbed.map(|&(place, victim, _)| Goal::Seen(Stage::Robbed(place, victim), observer));
                open.extend(goals.filter(|&goal| wanted(goal)));
            }
        }
        open.retain(|&goal| wanted(goal));
        // A separation may cut the chains through one robbing, and not those through another.
        let stages = stages(open.iter().copied());
        if matches!(claim, Claim::Secret(_)) && self.lemmas.can_cut() && !stages.is_empty() {
            let exact: BTreeSet<_> = edges(Some(&stages))?.iter().filter_map(Edge::goal).collect();
            open.retain(|goal| exact.contains(goal));
        }
        Ok(open)
    }

    /// The modes that may fire in `location` and stay there, each with its tests.
    pub(crate) fn loops(&self, claim: &Claim, location: Location) -> impl Iterator<Item = (ModeId, Vec<Test>)> {
        let net = self.net;
        net.modes.entries().filter_map(move |(id, mode)| {
            let more = match (location, location.tie()) {
                (Location::Reachable, _) => Vec::new(),
                (Location::Start, _) if claim.admits(net, id) => Vec::new(),
                (_, None) => return None,
                _ if net.role(id) == Role::Downgrader => return None,
                (_, Some(Tie::Threshold { cell, .. })) if mode.delta(cell) > 0 => return None,
                // The count never rises again, so below `need` the tie could bind nothing.
                (_, Some(Tie::Threshold { cell, need })) => {
                    vec![Test::at_least(cell, i64::from(need) - mode.delta(cell))]
                }
                (_, Some(Tie::Counting { mode: split, sign, .. })) => {
                    let in_y = |&(cell, n): &(CellId, u32)| {
                        Test::at_least(cell, i64::from(n) - sign * net.modes[split].delta(cell))
                    };
                    mode.takes.iter().map(in_y).collect()
                }
                (_, Some(Tie::Any { .. } | Tie::Writing(_))) => Vec::new(),
            };
            Some((id, enabled(net, id, more)))
        })
    }
}

fn stages(goals: impl Iterator<Item = Goal>) -> Stages {
    goals
        .filter_map(|goal| if let Goal::Seen(stage @ Stage::Robbed(..), _) = goal { Some(stage) } else { None })
        .collect()
}

/// For each location, those with an edge to it.
fn sources(edges: &[Edge]) -> FxHashMap<Location, Vec<Location>> {
    let mut sources: FxHashMap<Location, Vec<Location>> = FxHashMap::default();
    edges.iter().for_each(|edge| sources.entry(edge.to).or_default().push(edge.from));
    sources
}

/// The locations from which one of `goals` can be reached, and these themselves.
fn leading_to(
    sources: &FxHashMap<Location, Vec<Location>>,
    goals: impl IntoIterator<Item = Goal>,
) -> FxHashSet<Location> {
    let (mut found, mut next) = (FxHashSet::default(), Vec::from_iter(goals.into_iter().map(Location::Goal)));
    while let Some(location) = next.pop() {
        next.extend(sources.get(&location).filter(|_| !found.contains(&location)).into_iter().flatten());
        found.insert(location);
    }
    found
}

/// Lists the edges that leave one location.
struct Builder<'a> {
    structure: &'a Structure<'a>,
    net: &'a Net,
    claim: &'a Claim,
    widths: &'a Widths,
    stages: Option<&'a Stages>,
    from: Location,
    edges: Vec<Edge>,
}

impl Builder<'_> {
    fn leave(&mut self, from: Location) {
        let net = self.net;
        self.from = from;
        match from {
            Location::Reachable | Location::Start => self.begin(),
            Location::Link(stage, mode) => {
                self.enable(stage, mode);
                if stage == Stage::Direct {
                    self.rob(mode, |_| true);
                }
            }
            Location::Wrote(stage, colour) => {
                self.edge(vec![Test::not_high(net, colour)], None, Location::Enabling(stage, Tie::Writing(colour)));
            }
            Location::Enabling(stage, tie) => {
                self.bound(tie).into_iter().for_each(|(b, tests)| self.arrive(stage, b, tests))
            }
            Location::Robbing { robber, tie, strands } => {
                let Some(place) = tie.cell().map(|cell| net.cells[cell].place) else { return };
                for (b, tests) in self.bound(tie).into_iter().filter(|&(b, _)| b != robber) {
                    match *self.claim {
                        Claim::Decision { colour, .. } if net.transition_of(b).guard.contains(&colour) => {}
                        Claim::Decision { .. } => self.arrive(Stage::Displaced(strands), b, tests),
                        Claim::OtherRobber { victim, .. } if victim != b => {}
                        Claim::Secret(_) if self.stages.is_none() => self.arrive(MERGED, b, tests),
                        _ if self.stages.is_some_and(|stages| !stages.contains(&Stage::Robbed(place, b))) => {}
                        _ => self.arrive(Stage::Robbed(place, b), b, tests),
                    }
                }
            }
            Location::Goal(_) => {}
        }
    }

    fn edge(&mut self, tests: Vec<Test>, fires: Option<ModeId>, to: Location) {
        self.edges.push(Edge { from: self.from, tests, fires, to });
    }

    fn goal(&mut self, tests: Vec<Test>, mode: ModeId, goal: Goal) {
        self.edge(tests, Some(mode), Location::Goal(goal));
    }

    fn begin(&mut self) {
        let net = self.net;
        let admitted = net.modes.ids().filter(|&mode| self.claim.admits(net, mode));
        match *self.claim {
            Claim::Data => admitted.for_each(|mode| self.break_data(mode)),
            Claim::Secret(source) => {
                for &mode in net.activities[source].modes.iter().filter(|&&mode| net.role(mode) == Role::Secret) {
                    self.edge(enabled(net, mode, []), None, Location::Link(Stage::Direct, mode));
                    if net.clearance_of(mode) == Some(Level::Low) {
                        self.goal(enabled(net, mode, []), mode, Goal::Seen(Stage::Direct, source));
                    }
                }
            }
            Claim::Decision { source, colour, .. } => {
                for &mode in
                    net.activities[source].modes.iter().filter(|&&m| net.transition_of(m).guard.contains(&colour))
                {
                    self.arrive(Stage::Direct, mode, enabled(net, mode, [Test::label(net, colour, Some(Level::High))]));
                }
            }
            Claim::Without(_) | Claim::After(..) => {
                admitted.for_each(|mode| self.goal(enabled(net, mode, []), mode, Goal::Fires(net.activity_of(mode))));
            }
            Claim::OtherRobber { observer, place, .. } => {
                for mode in admitted.filter(|&mode| net.activity_of(mode) != observer) {
                    self.rob(mode, |cell| net.cells[cell].place == place);
                }
            }
        }
    }

    fn break_data(&mut self, id: ModeId) {
        let (net, mode, activity) = (self.net, &self.net.modes[id], Node::Activity(self.net.activity_of(id)));
        let high = |colour| Test::label(net, colour, Some(Level::High));
        let low = |colour| Test::label(net, colour, Some(Level::Low));
        let writes = if net.role(id) == Role::Downgrader { &[] } else { mode.writes.as_slice() };
        let mut breaks = |tests: &[Test], criterion, source, target, via| {
            self.goal(
                enabled(net, id, tests.iter().copied()),
                id,
                Goal::Breaks(Leak { criterion, source, target, via }),
            );
        };
        match net.clearance_of(id) {
            Some(Level::Low) => {
                mode.reads.iter().for_each(|&c| breaks(&[high(c)], Criterion::NoRead, Node::Colour(c), activity, None));
            }
            Some(Level::High) => {
                writes.iter().for_each(|&c| breaks(&[low(c)], Criterion::NoWriteHigh, activity, Node::Colour(c), None));
            }
            None => {
                for (&c, &d) in
                    mode.reads.iter().flat_map(|c| writes.iter().map(move |d| (c, d))).filter(|(c, d)| c != d)
                {
                    breaks(
                        &[high(c), low(d)],
                        Criterion::NoWriteNeutral,
                        Node::Colour(c),
                        Node::Colour(d),
                        Some(activity),
                    );
                }
            }
        }
    }

    /// A firing of `mode` joins the chain: a relay passes it on, an observer ends it.
    fn arrive(&mut self, stage: Stage, mode: ModeId, tests: Vec<Test>) {
        let conditional = matches!(self.claim, Claim::Decision { .. });
        match if conditional { conditional_role(self.net, mode) } else { self.net.role(mode) } {
            Role::Relay => self.edge(tests, None, Location::Link(stage, mode)),
            Role::Observer => self.goal(tests, mode, Goal::Seen(stage, self.net.activity_of(mode))),
            Role::Secret | Role::Downgrader => {}
        }
    }

    fn enable(&mut self, stage: Stage, mode: ModeId) {
        let net = self.net;
        for (cell, _) in net.modes[mode].deltas().filter(|&(_, change)| change > 0) {
            for (tie, tests) in self.ties(mode, cell) {
                self.edge(tests, Some(mode), Location::Enabling(stage, tie));
            }
        }
        // What a High subject writes is High afterwards, unless it was Low before.
        let is_dynamic = self.structure.classification == Classification::Dynamic;
        let raises = is_dynamic && net.imposed_label(mode) == Some(Level::High);
        for colour in net.written_and_given(mode) {
            let was_low = raises.then(|| Test::label(net, colour, Some(Level::Low)));
            self.edge(enabled(net, mode, was_low), Some(mode), Location::Wrote(stage, colour));
        }
    }

    fn rob(&mut self, robber: ModeId, at: impl Fn(CellId) -> bool) {
        let spared: &[ActivityId] = if let Claim::Decision { spared, .. } = self.claim { spared } else { &[] };
        for (cell, _) in self.net.modes[robber].deltas().filter(|&(cell, change)| change < 0 && at(cell)) {
            for (tie, tests) in self.ties(robber, cell) {
                for strands in spared.iter().copied().map(Some).chain([None]) {
                    self.edge(tests.clone(), None, Location::Robbing { robber, tie, strands });
                }
            }
        }
    }

    /// The ties that a firing of `mode` leaves at a cell that it changes, with tests of the state before it.
    fn ties(&self, mode: ModeId, cell: CellId) -> Vec<(Tie, Vec<Test>)> {
        let net = self.net;
        let Some(&width) = self.widths.get(&cell.index()) else {
            return vec![(Tie::Any { cell, client: self.structure.pools.client(cell, mode) }, enabled(net, mode, []))];
        };
        let change = net.modes[mode].delta(cell);
        let needs: BTreeSet<_> =
            self.structure.takers[cell].iter().map(|&b| tokens_in(&net.modes[b].takes, cell)).collect();
        let threshold = |need| {
            // X, the fuller state, has at least `need`, and Y has fewer.
            let straddles = Test::tokens(cell, i64::from(need) - change.max(0), i64::from(need) - 1 - change.min(0));
            (Tie::Threshold { cell, need }, enabled(net, mode, [straddles]))
        };
        // In a cell of one bit, Y has no token for as long as both run alike: a threshold tie.
        let counting =
            (width > 1).then(|| (Tie::Counting { cell, mode, sign: -change.signum() }, enabled(net, mode, [])));
        needs.into_iter().map(threshold).chain(counting).collect()
    }

    /// The modes that `tie` binds, each with its tests.
    fn bound(&self, tie: Tie) -> Vec<(ModeId, Vec<Test>)> {
        let (net, structure) = (self.net, self.structure);
        let modes = match tie {
            Tie::Writing(colour) => &structure.readers[colour],
            Tie::Threshold { cell, .. } | Tie::Counting { cell, .. } | Tie::Any { cell, .. } => &structure.takers[cell],
        };
        let bind = |&b: &ModeId| {
            let takes = |cell| tokens_in(&net.modes[b].takes, cell);
            let short_in_y = match tie {
                Tie::Threshold { cell, need } if takes(cell) != need => return None,
                Tie::Any { cell, client } if structure.pools.client(cell, b) != client => return None,
                Tie::Counting { cell, mode, sign } => {
                    Some(Test::tokens(cell, 0, i64::from(takes(cell)) - 1 - sign * net.modes[mode].delta(cell)))
                }
                _ => None,
            };
            Some((b, enabled(net, b, short_in_y)))
        };
        modes.iter().filter_map(bind).collect()
    }
}
