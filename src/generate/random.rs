//! Small random nets with every feature that the nine criteria know, for testing checkers.
//!
//! A few parties each move one token along their own places. On the way they claim and release
//! shared resources, pass messages, and read and write stored data. No mode gives more tokens than
//! it takes, so the net is bounded. Each seed draws its own mix, so that some nets are quiet enough
//! to pass.

use crate::error::Origin;
use crate::net::{
    BLACK, CellId, ColourId, Element, Label, Level, Mode, Net, PlaceId, PlaceKind, Subject, SubjectId, Transition, bag,
};
use fastrand::Rng;

/// The same net for the same seed: at most some thousand states, and mostly under a hundred.
pub(crate) fn random_net(seed: u64) -> Net {
    let mut rng = Rng::with_seed(seed);
    let mut pick = |options: &[f64]| options[rng.usize(..options.len())];
    let mix = Mix {
        sharing: pick(&[0.15, 0.5, 0.7]),
        data: pick(&[0.0, 0.3, 0.6]),
        guards: pick(&[0.0, 0.25, 0.4]),
        downgraders: pick(&[0.0, 0.0, 0.15]),
        loops: pick(&[0.0, 0.2, 0.4]),
    };
    let net = Net::new(&format!("random-{seed}"));
    let mut maker = Maker { net, rng, mix, stores: Vec::new(), exchanges: Vec::new() };
    maker.shared_things();
    let first = maker.rng.usize(..3);
    for party in 0..maker.rng.usize(2..=3) {
        maker.party(party, SubjectId(((first + party) % 3) as u32));
    }
    maker.net.initial[0] = bag(maker.net.initial[0].drain(..));
    maker.net
}

/// The chances of each feature.
struct Mix {
    sharing: f64,
    data: f64,
    guards: f64,
    downgraders: f64,
    loops: f64,
}

struct Maker {
    net: Net,
    rng: Rng,
    mix: Mix,
    /// Cells that always hold their datum.
    stores: Vec<CellId>,
    /// Groups of cells among which tokens move: a pool's free and used ones, or a mailbox's room and letters.
    exchanges: Vec<Vec<CellId>>,
}

fn named(id: String) -> Element {
    Element::new(id, "", Origin::default())
}

impl Maker {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn place(&mut self, id: String) -> PlaceId {
        self.net.add_place(named(id), PlaceKind::Control)
    }

    fn marked(&mut self, place: PlaceId, colour: ColourId, count: u32) -> CellId {
        let cell = self.net.cell(place, colour);
        self.net.initial[0].push((cell, count));
        cell
    }

    fn shared_things(&mut self) {
        for (id, clearance) in [("hi", Some(Level::High)), ("lo", Some(Level::Low)), ("mid", None)] {
            self.net.subjects.push(Subject { element: named(id.to_owned()), clearance, parent: None });
        }
        let mut colours = Vec::new();
        for i in 0..self.rng.usize(2..=3) {
            let colour = self.net.add_colour(named(format!("d{i}")));
            let labels = if i == 0 { [Some(Level::High); 2] } else { [Some(Level::Low), None] };
            self.net.colours[colour].label = self.one_of(&[labels[0], labels[1], labels[0], labels[1], None]);
            let place = self.place(format!("store{i}"));
            let store = self.marked(place, colour, 1);
            self.stores.push(store);
            colours.push(colour);
        }
        for i in 0..self.rng.usize(1..=2) {
            let (free, used) = (self.place(format!("free{i}")), self.place(format!("used{i}")));
            let size = self.one_of(&[1, 1, 2, 2, 3]);
            let spent = self.one_of(&[0, 0, 0, 1]);
            let mut cells = vec![self.marked(free, BLACK, size), self.marked(used, BLACK, spent)];
            if self.chance(self.mix.data) {
                let letter = self.one_of(&colours);
                cells.push(self.net.cell(used, letter));
            }
            self.exchanges.push(cells);
        }
    }

    fn party(&mut self, party: usize, owner: SubjectId) {
        let length = self.rng.usize(2..=3);
        let places: Vec<_> = (0..=length).map(|i| self.place(format!("p{party}_{i}"))).collect();
        let stations: Vec<_> = places.iter().map(|&place| self.net.cell(place, BLACK)).collect();
        let instances = self.one_of(&[1, 1, 1, 1, 1, 2]);
        self.marked(places[0], BLACK, instances);
        for step in 0..length + self.rng.usize(0..=2) {
            let activity = self.net.add_activity(named(format!("t{party}_{step}")), "transition");
            let subject = if self.chance(0.75) {
                Some(owner)
            } else {
                self.one_of(&[0, 1, 2, 3].map(|i| (i < 3).then_some(SubjectId(i))))
            };
            let label = self.label(subject);
            let guard = self.chance(self.mix.guards).then(|| self.one_of(&[0, 0, 1])).map(|i| ColourId(i + 1));
            // The first steps form a path through the party's places; the others branch off it.
            let mut from = if step < length { step } else { self.rng.usize(..=length) };
            let mut to = if step < length { step + 1 } else { self.target(from, length) };
            for _ in 0..self.one_of(&[1, 1, 1, 1, 1, 2]) {
                let guard = Vec::from_iter(guard);
                let transition =
                    self.net.add_transition(Transition { activity, subject, label, guard, ..Transition::default() });
                for _ in 0..self.one_of(&[1, 1, 1, 2]) {
                    let (takes, gives) = (vec![(stations[from], 1)], vec![(stations[to], 1)]);
                    let mode = self.decorated(Mode { transition, takes, gives, ..Mode::default() });
                    self.net.add_mode(mode);
                }
                from = self.rng.usize(..=length);
                to = self.target(from, length);
            }
        }
    }

    fn target(&mut self, from: usize, last: usize) -> usize {
        if from == last || self.chance(self.mix.loops) {
            // Without loops, a step from the end stays there.
            if self.mix.loops > 0.0 { self.rng.usize(..=from) } else { last }
        } else {
            self.rng.usize(from + 1..=last)
        }
    }

    fn label(&mut self, subject: Option<SubjectId>) -> Option<Label> {
        let high = subject.is_some_and(|subject| self.net.subjects[subject].clearance == Some(Level::High));
        if self.chance(self.mix.downgraders) {
            Some(Label::Downgrade)
        } else if self.chance(if high { 0.6 } else { 0.04 }) {
            Some(Label::High)
        } else {
            self.chance(0.1).then_some(Label::Low)
        }
    }

    /// `mode` with its dealings in shared tokens and data.
    fn decorated(&mut self, mut mode: Mode) -> Mode {
        if self.chance(self.mix.sharing) {
            let cells = self.exchanges[self.rng.usize(..self.exchanges.len())].clone();
            let from = if self.chance(0.35) { 0 } else { self.rng.usize(..cells.len()) };
            let stays = self.chance(0.15);
            let to = if stays { from } else { (from + self.rng.usize(1..cells.len())) % cells.len() };
            let weight = self.one_of(&[1, 1, 1, 1, 2]);
            let lost = u32::from(self.chance(0.1));
            mode.takes.push((cells[from], weight));
            mode.gives.push((cells[to], weight - lost));
            if self.chance(0.7) {
                mode.reads.push(self.net.cells[cells[from]].colour);
            }
        }
        for store in self.stores.clone() {
            if self.chance(self.mix.data * 0.6) {
                mode.takes.push((store, 1));
                mode.gives.push((store, 1));
                let (reads, writes) = self.one_of(&[(true, false), (true, false), (false, true), (true, true)]);
                let datum = self.net.cells[store].colour;
                mode.reads.extend(reads.then_some(datum));
                mode.writes.extend(writes.then_some(datum));
            }
        }
        mode
    }
}
