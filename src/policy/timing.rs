//! `timing = "unobservable"`: a decision's chain ends where its branches rejoin unseen.
//!
//! The criteria are left as they are; the net changes. Such a decision loses its guard, so no chain
//! starts there. Instead each write and each send of its region gets an *echo*: a step that has the
//! guard and repeats that effect, but moves no control token. Chains through data and messages thus
//! go on, and the chain along the control flow does not.

use super::region::{Region, Regions};
use crate::net::reach::Reach;
use crate::net::{BLACK, CellId, Mode, ModeId, Net, Phase, PlaceKind, Transition, TransitionId, bag, tokens_in};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn close_regions(net: &mut Net) {
    let (secret, regions) = (Reach::new(net).secret(), Regions::new(net));
    let is_secret = |mode: &ModeId| net.transition_of(*mode).guard.iter().any(|&colour| secret[colour]);
    let deciding = net.modes.ids().filter(is_secret);
    let mut entries: Vec<CellId> = deciding.flat_map(|mode| regions.inputs(mode)).collect();
    entries.sort_unstable();
    entries.dedup();
    let closed: Vec<Region> = entries.into_iter().filter_map(|entry| regions.closed(entry)).collect();
    // A transition that also decides elsewhere keeps its guard.
    let branches: FxHashSet<ModeId> = closed.iter().flat_map(|region| &region.branches).copied().collect();
    let is_whole = |mode: &ModeId| net.transition_of(*mode).modes.iter().all(|sibling| branches.contains(sibling));
    let (mut echoes, mut unguarded) = (Vec::new(), Vec::new());
    for region in &closed {
        unguarded.extend(region.branches.iter().filter(|mode| is_whole(mode)).map(|&mode| net.modes[mode].transition));
        for &branch in &region.branches {
            for mode in regions.after(region, branch) {
                echoes.push((
                    net.modes[branch].transition,
                    mode,
                    regions.outputs(mode).next(),
                    regions.sent(mode).collect(),
                ));
            }
        }
    }
    let mut outboxes = FxHashMap::default();
    for (branch, mode, output, sent) in echoes {
        let sent: Vec<(CellId, u32)> = sent;
        if let Some(output) = output {
            echo_writes(net, branch, mode, output);
        }
        for (queue, count) in sent {
            let outbox = *outboxes.entry((mode, queue)).or_insert_with(|| delay(net, mode, queue, count));
            add_echo(net, branch, Mode { takes: vec![(outbox, 1)], gives: vec![(queue, 1)], ..Mode::default() });
        }
    }
    unguarded.into_iter().for_each(|transition| net.transitions[transition].guard.clear());
}

/// It has no subject and reads nothing, so it changes no label. It is reported as the branch.
fn add_echo(net: &mut Net, branch: TransitionId, mode: Mode) {
    let Transition { activity, ref guard, .. } = net.transitions[branch];
    let echo =
        Transition { activity, guard: guard.clone(), phase: Phase::Internal, silent: true, ..Transition::default() };
    let transition = net.add_transition(echo);
    net.add_mode(Mode { transition, ..mode });
}

/// Once, while the token of `mode` lies on `output`, its data can be written again.
fn echo_writes(net: &mut Net, branch: TransitionId, mode: ModeId, output: CellId) {
    let original = &net.modes[mode];
    let is_written = |&(cell, _): &(CellId, u32)| original.writes.contains(&net.cells[cell].colour);
    let in_place = |&(cell, count): &(CellId, u32)| cell == output || tokens_in(&original.takes, cell) == count;
    let held: Vec<_> = original.gives.iter().copied().filter(is_written).filter(in_place).collect();
    if held.is_empty() {
        return;
    }
    let writes = net.colours_in(&held).collect();
    let place = net.add_place(net.activities[net.transitions[branch].activity].element.clone(), PlaceKind::Auxiliary);
    let once = net.cell(place, BLACK);
    net.initial.iter_mut().for_each(|marking| marking.push((once, 1)));
    let gives = bag(held.into_iter().filter(|&(cell, _)| cell != output).chain([(output, 1)]));
    add_echo(net, branch, Mode { takes: [&gives[..], &[(once, 1)]].concat(), gives, writes, ..Mode::default() });
}

/// Has `mode` put its message into a cell of its own, which it gives. Messages wait unordered, so no run changes.
fn delay(net: &mut Net, mode: ModeId, queue: CellId, count: u32) -> CellId {
    let place = net.add_place(net.place_of(queue).element.clone(), PlaceKind::Message);
    let outbox = net.cell(place, net.cells[queue].colour);
    let gives = &mut net.modes[mode].gives;
    *gives = bag(gives.iter().copied().filter(|&(cell, _)| cell != queue).chain([(outbox, count)]));
    outbox
}
