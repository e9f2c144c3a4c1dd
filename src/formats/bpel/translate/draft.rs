//! A net in the making. The translation provides for every fault and termination that might come;
//! what cannot come is then cut away, so that a plain process gets a plain net.

use crate::net::premises::{Basis, Premise, Use};
use crate::net::{
    ActivityId, BLACK, CellId, ColourId, Element, Id, Link, Mode, Net, Phase, PlaceKind, SubjectId, Transition, bag,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A cell of the draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot(usize);

pub(super) enum Name {
    Of(ActivityId),
    Own(Box<Element>),
}

struct Cell {
    name: Name,
    kind: PlaceKind,
    colour: ColourId,
    tokens: u32,
    /// It has a use only if this one can be marked.
    serves: Option<Spot>,
    is_failure: bool,
}

/// A transition with one mode. Its data's cells are added at the end.
#[derive(Clone, Default)]
pub(super) struct ModePlan {
    pub(super) transition: Transition,
    pub(super) mode: Mode,
    /// What it may do to data beside what `transition` and `mode` state.
    pub(super) guesses: Vec<(Premise, Use, Vec<ColourId>)>,
    takes: Vec<(Spot, u32)>,
    gives: Vec<(Spot, u32)>,
    tests: Vec<(Spot, u32)>,
}

impl ModePlan {
    pub(super) fn new(owner: usize, phase: Phase, from: Spot) -> Self {
        let (activity, unfinished) = (ActivityId::new(owner), phase == Phase::Internal);
        let transition = Transition { activity, phase, silent: true, unfinished, ..Transition::default() };
        Self { transition, takes: vec![(from, 1)], ..Self::default() }
    }

    pub(super) fn taking(mut self, spots: impl IntoIterator<Item = Spot>) -> Self {
        self.takes.extend(spots.into_iter().map(|spot| (spot, 1)));
        self
    }

    pub(super) fn giving(mut self, spots: impl IntoIterator<Item = Spot>) -> Self {
        self.gives.extend(spots.into_iter().map(|spot| (spot, 1)));
        self
    }

    pub(super) fn to(self, spot: Spot) -> Self {
        self.giving([spot])
    }

    /// It needs a token on each of `spots`, and leaves it there.
    pub(super) fn testing(mut self, spots: impl IntoIterator<Item = Spot>) -> Self {
        self.tests.extend(spots.into_iter().map(|spot| (spot, 1)));
        self
    }

    /// It is the one firing of its activity that observers and logs see.
    pub(super) fn visible(mut self) -> Self {
        self.transition.silent = false;
        self
    }

    /// Says whether it releases, if its activity is a downgrader. Bookkeeping does not.
    pub(super) fn releasing(mut self, releases: bool) -> Self {
        self.transition.unfinished = !releases;
        self
    }

    /// Adds the assumed uses to the stated ones. Gives the guesses without what is stated.
    fn settle(&mut self) -> Vec<(Premise, Use, Vec<ColourId>)> {
        let mut guesses = std::mem::take(&mut self.guesses);
        for (_, how, data) in &mut guesses {
            let stated = self.uses(*how);
            data.retain(|colour| !stated.contains(colour));
        }
        for (_, how, data) in guesses.iter().filter(|(premise, ..)| premise.basis == Basis::Assumed) {
            self.uses(*how).extend(data);
        }
        let Transition { assumed, assumed_writes, .. } = &mut self.transition;
        assumed_writes.extend(self.mode.writes.iter().filter(|colour| assumed.contains(colour)));
        guesses
    }

    fn uses(&mut self, how: Use) -> &mut Vec<ColourId> {
        match how {
            Use::Read => &mut self.mode.reads,
            Use::Write => &mut self.mode.writes,
            Use::Guard => &mut self.transition.guard,
        }
    }

    pub(super) fn decrementing(self, counter: Counter) -> Self {
        self.taking([counter.count]).giving(counter.free)
    }

    pub(super) fn with_none(mut self, counters: impl IntoIterator<Item = Counter>) -> Self {
        self.tests.extend(counters.into_iter().filter_map(|counter| Some((counter.free?, counter.capacity))));
        self
    }

    pub(super) fn with_full(mut self, counter: Counter) -> Self {
        self.tests.push((counter.count, counter.capacity));
        self
    }

    /// The ways in which it can add one to `counter`, which stays as it is once it is full.
    pub(super) fn incrementing(self, counter: Counter) -> Vec<Self> {
        let full = counter.saturates.then(|| self.clone().with_full(counter));
        std::iter::once(self.taking(counter.free).to(counter.count)).chain(full).collect()
    }

    fn needs(&self) -> impl Iterator<Item = Spot> {
        self.takes.iter().chain(&self.tests).map(|&(spot, _)| spot)
    }
}

/// A number of tokens. With a complement it can be tested for zero without an inhibitor arc.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) count: Spot,
    pub(super) free: Option<Spot>,
    pub(super) capacity: u32,
    /// More may be added than it can hold.
    pub(super) saturates: bool,
}

#[derive(Default)]
pub(super) struct NetPlan {
    cells: Vec<Cell>,
    steps: Vec<ModePlan>,
    /// By a link's activity, the true and the false place of each copy.
    links: BTreeMap<usize, Vec<[Spot; 2]>>,
}

impl NetPlan {
    pub(super) fn size(&self) -> usize {
        self.cells.len() + self.steps.len()
    }

    pub(super) fn spot(&mut self, name: Name, kind: PlaceKind, tokens: u32) -> Spot {
        self.cells.push(Cell { name, kind, colour: BLACK, tokens, serves: None, is_failure: false });
        Spot(self.cells.len() - 1)
    }

    pub(super) fn mailbox(&mut self, element: Element, colour: ColourId) -> Spot {
        let spot = self.spot(Name::Own(Box::new(element)), PlaceKind::Message, 0);
        self.cells[spot.0].colour = colour;
        spot
    }

    /// Has `spot` left out unless `served` can be marked.
    pub(super) fn serve(&mut self, spot: Spot, served: Spot) {
        self.cells[spot.0].serves = Some(served);
    }

    pub(super) fn mark_as_failure(&mut self, end: Spot) {
        self.cells[end.0].is_failure = true;
    }

    pub(super) fn link(&mut self, activity: usize, holds: Spot, fails: Spot) {
        self.links.entry(activity).or_default().push([holds, fails]);
    }

    pub(super) fn add(&mut self, step: ModePlan) {
        self.steps.push(step);
    }

    pub(super) fn extend(&mut self, steps: impl IntoIterator<Item = ModePlan>) {
        self.steps.extend(steps);
    }

    /// The steps and the cells that the arcs alone do not rule out.
    fn alive(&self) -> (Vec<bool>, Vec<bool>) {
        let mut waiting = vec![Vec::new(); self.cells.len()];
        let mut missing = vec![0; self.steps.len()];
        for (index, step) in self.steps.iter().enumerate() {
            for Spot(spot) in step.needs() {
                waiting[spot].push(index);
                missing[index] += 1;
            }
        }
        let mut marked: Vec<bool> = self.cells.iter().map(|cell| cell.tokens > 0).collect();
        let mut fresh: Vec<usize> = (0..marked.len()).filter(|&spot| marked[spot]).collect();
        while let Some(spot) = fresh.pop() {
            for &index in &waiting[spot] {
                missing[index] -= 1;
                for &(Spot(given), _) in self.steps[index].gives.iter().filter(|_| missing[index] == 0) {
                    if !std::mem::replace(&mut marked[given], true) {
                        fresh.push(given);
                    }
                }
            }
        }
        (missing.into_iter().map(|count| count == 0).collect(), marked)
    }

    /// Writes the living part into `net`, whose activities have these `subjects`.
    pub(super) fn finish(self, net: &mut Net, subjects: &[SubjectId]) {
        let (fires, marked) = self.alive();
        let steps: Vec<ModePlan> =
            self.steps.into_iter().zip(fires).filter_map(|(s, fires)| fires.then_some(s)).collect();
        // A cell that no step changes always passes its tests.
        let mut changes = vec![false; self.cells.len()];
        steps.iter().flat_map(|step| step.takes.iter().chain(&step.gives)).for_each(|&(s, _)| changes[s.0] = true);
        let mut initial = Vec::new();
        let keep = |(cell, changes): (Cell, bool)| {
            if !changes || cell.serves.is_some_and(|served| !marked[served.0]) {
                return None;
            }
            let element = match cell.name {
                Name::Of(activity) => net.activities[activity].element.clone(),
                Name::Own(element) => *element,
            };
            let place = net.add_place(element, cell.kind);
            net.failures.extend(cell.is_failure.then_some(place));
            let id = net.cell(place, cell.colour);
            initial.push((id, cell.tokens));
            Some(id)
        };
        let cells: Vec<Option<CellId>> = self.cells.into_iter().zip(changes).map(keep).collect();
        for (activity, copies) in self.links {
            let activity = &net.activities[ActivityId::new(activity)];
            let [holds, fails] = [0, 1].map(|value| copies.iter().filter_map(|copy| cells[copy[value].0]).collect());
            net.links.push(Link {
                element: activity.element.clone(),
                flow: activity.parent.unwrap_or_default(),
                holds,
                fails,
            });
        }
        let mut data = FxHashMap::default();
        for mut step in steps {
            let guesses = step.settle();
            let ModePlan { mut transition, mut mode, takes, gives, mut tests, .. } = step;
            tests.sort_unstable();
            tests.dedup();
            tests.retain(|&(spot, _)| takes.iter().all(|&(taken, _)| taken != spot));
            let arcs =
                |own: &[(Spot, u32)]| own.iter().chain(&tests).filter_map(|&(s, n)| Some((cells[s.0]?, n))).collect();
            (mode.takes, mode.gives) = (arcs(&takes), arcs(&gives));
            let read = mode.reads.iter().filter(|&&colour| !net.colours_in(&mode.takes).any(|c| c == colour));
            let written = mode.writes.iter().filter(|&&colour| !net.colours_in(&mode.gives).any(|c| c == colour));
            let mut in_place: Vec<ColourId> = read.chain(written).copied().collect();
            in_place.sort_unstable();
            in_place.dedup();
            for colour in in_place {
                let cell = *data.entry(colour).or_insert_with(|| {
                    let place = net.add_place(net.colours[colour].element.clone(), PlaceKind::Data);
                    net.cell(place, colour)
                });
                mode.takes.push((cell, 1));
                mode.gives.push((cell, 1));
            }
            transition.subject = Some(subjects[transition.activity.index()]);
            mode.transition = net.add_transition(transition);
            guesses
                .into_iter()
                .for_each(|(premise, how, data)| net.premises.record(premise, mode.transition, how, data));
            net.add_mode(mode);
        }
        net.initial = vec![bag(initial.into_iter().chain(data.into_values().map(|cell| (cell, 1))))];
    }
}
