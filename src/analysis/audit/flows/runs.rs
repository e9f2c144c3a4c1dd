//! Confirming flows by random runs.
//!
//! Labels never disable a step, so one run serves every labelling. It is played once for each subject,
//! with a set of data where a check has a label: the set says for which data, as the only secret, the
//! label would be High. Only threshold and writing ties are followed, so this misses flows, but invents none.

use super::{Blank, Column};
use crate::analysis::parallel::in_parallel;
use crate::budget::{Budget, Stop};
use crate::net::walk::Walker;
use crate::net::{Classification, ModeId, Net, State};
use crate::tuning::{FLOW_YIELD, RANDOM_RUNS};
use fixedbitset::FixedBitSet;

/// A firing, with how many tokens each cell that it adds to held before.
type Firing = (ModeId, Vec<u32>);

pub(super) fn confirm(blank: &Blank, columns: &mut [Column], jobs: usize, budget: &Budget) -> Result<(), Stop> {
    let mut walker = Walker::new(&blank.part.net, 0);
    let known = |column: &Column| column.reads.count_ones(..) + column.learns.count_ones(..);
    let mut paying: Vec<_> = columns.iter_mut().filter(|column| !column.is_settled()).collect();
    while !paying.is_empty() {
        let runs: Vec<_> = (0..RANDOM_RUNS).map(|run| random_run(&blank.part.net, &mut walker, run)).collect();
        let pays = |column: &mut &mut Column| {
            let before = known(column);
            runs.iter().try_for_each(|run| budget.check().map(|()| play(blank, column, run)))?;
            Ok(!column.is_settled() && known(column) >= before + FLOW_YIELD)
        };
        let mut pays = in_parallel(&mut paying, jobs, pays)?.into_iter().collect::<Result<Vec<_>, Stop>>()?.into_iter();
        paying.retain(|_| pays.next() == Some(true));
    }
    Ok(())
}

/// Some runs stay with one party for long, so that it gets far before the others start.
fn random_run(net: &Net, walker: &mut Walker, number: u64) -> Vec<Firing> {
    let initial = walker.random.usize(..net.initial.len());
    walker.start(initial);
    let mut run = Vec::new();
    while run.len() < 100 + 4 * net.modes.len()
        && let Some(mode) = walker.pick([0, 205, 243, 253][number as usize % 4], |_| false)
    {
        run.push(firing(net, &walker.state, mode));
        walker.fire(mode);
    }
    run
}

fn firing(net: &Net, state: &State, mode: ModeId) -> Firing {
    let filled = net.modes[mode].deltas().filter(|&(_, delta)| delta > 0);
    (mode, filled.map(|(cell, _)| state.tokens[cell]).collect())
}

/// Adds the flows that these modes show if they fire from the initial marking with this index.
pub(super) fn follow(blank: &Blank, column: &mut Column, (initial, modes): (usize, &[ModeId])) {
    let (net, mut run) = (&blank.part.net, Vec::new());
    let mut state = net.initial_state(initial);
    for &mode in modes {
        run.push(firing(net, &state, mode));
        net.fire(&mut state, mode, Classification::Static);
    }
    play(blank, column, &run);
}

fn play(blank: &Blank, column: &mut Column, run: &[Firing]) {
    let (net, none) = (&blank.part.net, FixedBitSet::with_capacity(blank.data.len()));
    // For which data each colour is High or Low, and for which a chain has written it.
    let (mut high, mut low, mut written) =
        (net.colours.map(|_| none.clone()), net.colours.map(|_| none.clone()), net.colours.map(|_| none.clone()));
    blank
        .data
        .iter()
        .enumerate()
        .for_each(|(datum, colours)| colours.iter().for_each(|&colour| high[colour].insert(datum)));
    for colour in net.colours.ids().filter(|&colour| column.has(net.colours[colour].label_from)) {
        lower(&mut low[colour], &high[colour]);
    }
    // For which data the last step that added to a cell was on a chain, and what the cell held before it.
    let mut filled = net.cells.map(|_| None::<(FixedBitSet, u32)>);
    let (mut read, mut chain, mut scratch) = (none.clone(), none.clone(), none);
    for (id, before) in run {
        let (mode, transition) = (&net.modes[*id], net.transition_of(*id));
        read.clear();
        chain.clear();
        mode.reads.iter().for_each(|&colour| read.union_with(&high[colour]));
        transition.guard.iter().for_each(|&colour| chain.union_with(&high[colour]));
        mode.reads.iter().chain(&transition.guard).for_each(|&colour| chain.union_with(&written[colour]));
        for &(cell, needed) in &mode.takes {
            filled[cell].iter().filter(|(_, held)| *held < needed).for_each(|(data, _)| chain.union_with(data));
        }
        let observes = column.has(transition.subject);
        if observes {
            column.reads.union_with(&read);
            column.learns.union_with(&read);
            column.learns.union_with(&chain);
        } else {
            mode.writes.iter().for_each(|&colour| column.learns.extend(read.intersection(&low[colour])));
        }
        for colour in net.written_and_given(*id) {
            if observes {
                lower(&mut low[colour], &high[colour]);
                continue;
            }
            scratch.clone_from(&read);
            scratch.difference_with(&low[colour]);
            high[colour].union_with(&scratch);
            scratch.clone_from(&chain);
            scratch.difference_with(&high[colour]);
            written[colour].union_with(&scratch);
        }
        for ((cell, _), &held) in mode.deltas().filter(|&(_, delta)| delta > 0).zip(before) {
            filled[cell] = (!chain.is_clear()).then(|| (chain.clone(), held));
        }
        mode.resets.iter().for_each(|&cell| filled[cell] = None);
    }
}

/// What is not High by now is Low for good.
fn lower(low: &mut FixedBitSet, high: &FixedBitSet) {
    low.insert_range(..);
    low.difference_with(high);
}
