//! Telling whether two labelled nets are the same but for their numbering, as those of like tenants are.
//!
//! Each net's elements are put in an order that depends on their surroundings alone, and the net
//! is written out in that order. Hashes only choose the order: two nets are alike if what is written
//! is equal, so a poor order costs time and never an answer.

use super::canonical::mix;
use super::{ActivityId, BLACK, ColourId, Id, ModeId, Net, PlaceId};
use rustc_hash::FxHashSet;

pub(crate) struct Likeness {
    /// The first vertex of the modes, activities, places, colours and cells.
    offsets: [usize; 5],
    order: Vec<usize>,
    positions: Vec<usize>,
    written: Vec<u64>,
}

/// What a vertex or an edge is, and a number that goes with it.
fn kind(kind: u64, number: u64) -> u64 {
    number << 4 | kind
}

impl Likeness {
    /// `None` for a net with several initial markings, or with inhibitor or reset arcs.
    pub(crate) fn of(net: &Net) -> Option<Self> {
        if !net.is_plain() {
            return None;
        }
        let level = |level: Option<super::Level>| level.map_or(0, |level| 1 + level as u64);
        let role = |mode| {
            net.transition_of(mode).label.map_or(0, |label| 1 + label as u64) * 3 + level(net.clearance_of(mode))
        };
        let mut labels: Vec<u64> = net.modes.ids().map(|mode| kind(0, role(mode))).collect();
        let mut offsets = [0; 5];
        let others: [Vec<u64>; 4] = [
            net.activities.iter().map(|_| 0).collect(),
            net.places.iter().map(|_| 0).collect(),
            net.colours.entries().map(|(id, colour)| if id == BLACK { 3 } else { level(colour.label) }).collect(),
            net.initial_state(0).tokens.iter().map(|&tokens| tokens.into()).collect(),
        ];
        for (table, numbers) in (1..).zip(others) {
            offsets[table] = labels.len();
            labels.extend(numbers.into_iter().map(|number| kind(table as u64, number)));
        }
        let [_, activities, places, colours, cells] = offsets;
        let mut edges = vec![Vec::new(); labels.len()];
        let mut join = |one: usize, other: usize, edge: u64| {
            edges[one].push((edge, other));
            edges[other].push((edge, one));
        };
        for (id, mode) in net.modes.entries() {
            join(id.index(), activities + net.activity_of(id).index(), 0);
            for (side, tokens) in [(1, &mode.takes), (2, &mode.gives)] {
                tokens.iter().for_each(|&(cell, n)| join(id.index(), cells + cell.index(), kind(side, n.into())));
            }
            for (side, data) in [(3, &mode.reads), (4, &mode.writes), (5, &net.transition_of(id).guard)] {
                data.iter().for_each(|colour| join(id.index(), colours + colour.index(), side));
            }
        }
        for (id, cell) in net.cells.entries() {
            join(cells + id.index(), places + cell.place.index(), 6);
            join(cells + id.index(), colours + cell.colour.index(), 7);
        }
        let order = order(&refined(&labels, &edges), &mut edges);
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &vertex)| positions[vertex] = position);
        let mut written = Vec::new();
        for &vertex in &order {
            let mut own: Vec<_> = edges[vertex].iter().map(|&(edge, other)| [edge, positions[other] as u64]).collect();
            own.sort_unstable();
            written.extend([labels[vertex], own.len() as u64].into_iter().chain(own.into_iter().flatten()));
        }
        Some(Self { offsets, order, positions, written })
    }

    /// What each element of this net is in `other`'s, if the two are alike.
    pub(crate) fn renaming<'a>(&'a self, other: &'a Self) -> Option<Renaming<'a>> {
        (self.written == other.written).then_some(Renaming(self, other))
    }
}

/// A hash of each vertex's surroundings, as far out as that tells more vertices apart.
fn refined(labels: &[u64], edges: &[Vec<(u64, usize)>]) -> Vec<u64> {
    let (mut hashes, mut classes) = (labels.to_vec(), 0);
    loop {
        let around =
            |own: &Vec<(u64, usize)>| own.iter().fold(0_u64, |sum, &(e, v)| sum.wrapping_add(mix((e, hashes[v]))));
        hashes = hashes.iter().zip(edges).map(|(hash, own)| mix((hash, around(own)))).collect();
        let before = std::mem::replace(&mut classes, FxHashSet::from_iter(&hashes).len());
        if classes <= before {
            return hashes;
        }
    }
}

/// First the vertices that are like no other, such as a shared pool. Then the rest depth first, so
/// that each of several like parties is finished before the next begins.
fn order(hashes: &[u64], edges: &mut [Vec<(u64, usize)>]) -> Vec<usize> {
    edges.iter_mut().for_each(|own| own.sort_unstable_by_key(|&(edge, other)| (edge, hashes[other], other)));
    let mut sorted: Vec<usize> = (0..hashes.len()).collect();
    sorted.sort_by_key(|&vertex| hashes[vertex]);
    let classes = sorted.chunk_by(|&a, &b| hashes[a] == hashes[b]);
    let mut order: Vec<usize> = classes.filter(|class| class.len() == 1).flatten().copied().collect();
    let mut placed = vec![false; hashes.len()];
    order.iter().for_each(|&vertex| placed[vertex] = true);
    let mut stack = sorted;
    stack.extend(order.iter().flat_map(|&vertex| &edges[vertex]).map(|edge| edge.1));
    while let Some(vertex) = stack.pop() {
        if !std::mem::replace(&mut placed[vertex], true) {
            order.push(vertex);
            stack.extend(edges[vertex].iter().map(|edge| edge.1));
        }
    }
    order
}

#[derive(Clone, Copy)]
pub(crate) struct Renaming<'a>(&'a Likeness, &'a Likeness);

impl Renaming<'_> {
    fn of<I: Id>(self, table: usize, id: I) -> I {
        let Self(from, to) = self;
        I::new(to.order[from.positions[from.offsets[table] + id.index()]] - to.offsets[table])
    }

    pub(crate) fn mode(self, id: ModeId) -> ModeId {
        self.of(0, id)
    }

    pub(crate) fn activity(self, id: ActivityId) -> ActivityId {
        self.of(1, id)
    }

    pub(crate) fn place(self, id: PlaceId) -> PlaceId {
        self.of(2, id)
    }

    pub(crate) fn colour(self, id: ColourId) -> ColourId {
        self.of(3, id)
    }
}
