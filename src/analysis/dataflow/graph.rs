//! The workflow graph of a net, in basic blocks.
//!
//! Its vertices are the modes and the cells that carry control. A mode waits for all its inputs and
//! starts all its outputs; a cell merges and chooses. Tests, inhibitors and a translation's
//! bookkeeping are left out, which can only add runs, so what holds of the graph holds of the net.

use super::accesses::Accesses;
use crate::net::{CellId, Id, ModeId, PlaceKind, Table};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

#[derive(Default)]
pub(super) struct Block {
    pub(super) predecessors: Vec<usize>,
    pub(super) successors: Vec<usize>,
    /// It begins with a mode, which needs all its predecessors.
    pub(super) joins: bool,
    /// It ends with a mode, which starts all its successors.
    pub(super) forks: bool,
    /// A token may stay at its end for good.
    pub(super) rests: bool,
    /// It can get several tokens at once.
    pub(super) multiplies: bool,
    pub(super) modes: Vec<ModeId>,
}

/// The blocks are in reverse postorder, so the first is the entry.
pub(super) struct Graph {
    pub(super) blocks: Vec<Block>,
    /// Where the last step of every thread leads, if any can.
    pub(super) exit: Option<usize>,
    /// Each mode's block and its position there; `None` if it can never fire.
    pub(super) position: Table<ModeId, Option<(usize, usize)>>,
}

const ENTRY: usize = 0;
const EXIT: usize = 1;
/// The input of the modes that consume nothing. It never runs dry.
const SUPPLY: usize = 2;
const FIRST_CELL: usize = 3;

impl Graph {
    pub(super) fn of(accesses: &Accesses) -> Self {
        let mut vertices = vertices(accesses);
        keep_reachable(&mut vertices);
        let edges = vertices
            .iter()
            .enumerate()
            .flat_map(|(from, v)| v.successors.iter().map(move |&to| (from as u32, to as u32)));
        let mut plain = DiGraph::<(), ()>::from_edges(edges);
        plain.add_node(());
        let mut order: Vec<usize> =
            DfsPostOrder::new(&plain, NodeIndex::new(ENTRY)).iter(&plain).map(NodeIndex::index).collect();
        order.reverse();

        let (mut blocks, mut block_of): (Vec<Block>, _) = (Vec::new(), vec![usize::MAX; vertices.len()]);
        let mut position = accesses.net.modes.map(|_| None);
        for &index in &order {
            let vertex = &vertices[index];
            let continued = match vertex.predecessors[..] {
                [before] if !vertex.multiplies && index != EXIT && before != ENTRY => {
                    (vertices[before].successors.len() == 1 && !vertices[before].rests).then(|| block_of[before])
                }
                _ => None,
            };
            block_of[index] = continued.unwrap_or_else(|| {
                let predecessors = vertex.predecessors.clone();
                blocks.push(Block {
                    predecessors,
                    joins: vertex.joins,
                    multiplies: vertex.multiplies,
                    ..Block::default()
                });
                blocks.len() - 1
            });
            let block = &mut blocks[block_of[index]];
            (block.forks, block.rests) = (vertex.forks, vertex.rests);
            block.successors.clone_from(&vertex.successors);
            for &mode in &vertex.modes {
                position[mode] = Some((block_of[index], block.modes.len()));
                block.modes.push(mode);
            }
        }
        for block in &mut blocks {
            block.predecessors.iter_mut().chain(&mut block.successors).for_each(|vertex| *vertex = block_of[*vertex]);
        }
        Self { blocks, exit: Some(block_of[EXIT]).filter(|&exit| exit != usize::MAX), position }
    }
}

/// The cells that carry control, and those without which some mode would have no input.
fn carriers(accesses: &Accesses) -> Table<CellId, bool> {
    let net = accesses.net;
    let is_control = |cell: CellId| matches!(net.place_of(cell).kind, PlaceKind::Control | PlaceKind::Message);
    let mut carries: Table<CellId, bool> =
        net.cells.entries().map(|(id, cell)| is_control(id) || net.failures.contains(&cell.place)).collect();
    for mode in net.modes.iter() {
        let mut inputs = mode.deltas().filter(|&(_, delta)| delta < 0).map(|(cell, _)| cell);
        if !inputs.clone().any(is_control) {
            inputs.by_ref().for_each(|cell| carries[cell] = true);
        }
    }
    // A message that goes hand in hand with control would only split a block in four.
    let mut producers = net.cells.map(|_| 0);
    net.modes.iter().flat_map(|mode| &mode.gives).for_each(|&(cell, _)| producers[cell] += 1);
    for mode in net.modes.iter() {
        let is_plain = |cell: CellId, kind| net.place_of(cell).kind == kind && producers[cell] == 1;
        let given = |kind| mode.gives.iter().map(|&(cell, _)| cell).filter(move |&cell| is_plain(cell, kind));
        for message in given(PlaceKind::Message) {
            let beside = |control: CellId| accesses.consumers[control] == accesses.consumers[message];
            carries[message] &= !given(PlaceKind::Control).any(beside);
        }
    }
    carries
}

/// A block for each vertex, with only its successors filled in.
fn vertices(accesses: &Accesses) -> Vec<Block> {
    let (net, carries) = (accesses.net, carriers(accesses));
    let step = || Block { joins: true, forks: true, ..Block::default() };
    let mut vertices = vec![step(), Block { rests: true, ..Block::default() }, Block::default()];
    (vertices[SUPPLY].multiplies, vertices[SUPPLY].rests) = (true, true);
    vertices.extend(accesses.resting.iter().map(|&rests| Block { rests, ..Block::default() }));
    let vertex = |cell: CellId| FIRST_CELL + cell.index();
    net.modes.iter().flat_map(|mode| &mode.resets).for_each(|&cell| vertices[vertex(cell)].rests = true);
    for &(cell, count) in net.initial.iter().flatten().filter(|&&(cell, _)| carries[cell]) {
        vertices[ENTRY].successors.push(vertex(cell));
        vertices[vertex(cell)].multiplies |= count > 1;
    }
    for (id, mode) in net.modes.entries() {
        let (own, mut block) = (vertices.len(), Block { modes: vec![id], ..step() });
        let mut has_input = false;
        // What a mode gives to a cell that it resets is new, whatever it took.
        let refilled = mode.gives.iter().filter(|(cell, _)| mode.resets.contains(cell));
        let changes = mode.deltas().filter(|&(cell, delta)| delta < 0 || !mode.resets.contains(&cell));
        for (cell, delta) in
            changes.chain(refilled.map(|&(cell, n)| (cell, n.into()))).filter(|&(cell, _)| carries[cell])
        {
            if delta < 0 {
                has_input = true;
                vertices[vertex(cell)].successors.push(own);
            } else {
                block.successors.push(vertex(cell));
                vertices[vertex(cell)].multiplies |= delta > 1;
            }
        }
        if block.successors.iter().all(|&output| vertices[output].rests) {
            block.successors.push(EXIT);
        }
        if !has_input {
            vertices[SUPPLY].successors.push(own);
        }
        vertices.push(block);
    }
    if !vertices[SUPPLY].successors.is_empty() {
        vertices[ENTRY].successors.push(SUPPLY);
    }
    vertices[ENTRY].successors.sort_unstable();
    vertices[ENTRY].successors.dedup();
    vertices
}

/// Cuts off the modes with an input that is never marked, and fills in the predecessors.
fn keep_reachable(vertices: &mut [Block]) {
    let mut missing: Vec<usize> = vertices.iter().map(|vertex| usize::from(!vertex.joins)).collect();
    for &successor in vertices.iter().flat_map(|vertex| &vertex.successors) {
        missing[successor] += usize::from(vertices[successor].joins);
    }
    let mut reached = vec![ENTRY];
    let mut next = 0;
    while let Some(&vertex) = reached.get(next) {
        next += 1;
        for &successor in &vertices[vertex].successors {
            if missing[successor] == 1 {
                reached.push(successor);
            }
            missing[successor] = missing[successor].saturating_sub(1);
        }
    }
    for vertex in reached {
        vertices[vertex].successors.retain(|&successor| missing[successor] == 0);
        for successor in vertices[vertex].successors.clone() {
            vertices[successor].predecessors.push(vertex);
        }
    }
}
