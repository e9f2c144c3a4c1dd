//! Priorities as inhibitors. A transition may fire only while none above it is enabled, so it gets
//! one mode for each way in which all of those can lack something.

use super::test;
use crate::error::Result;
use crate::limits::ADDED_MODES;
use crate::net::{CellId, Mode, Net, Table, TransitionId, tokens_in};
use rustc_hash::FxHashSet;

/// Each of `higher` goes before each of `lower`, and so before all that these go before.
pub(crate) struct Priority {
    pub(crate) higher: Vec<TransitionId>,
    pub(crate) lower: Vec<TransitionId>,
}

pub(super) fn impose(net: &mut Net, priorities: &[Priority]) -> Result<()> {
    if priorities.is_empty() {
        return Ok(());
    }
    let mut above = net.transitions.map(|_| Vec::new());
    for priority in priorities {
        priority.lower.iter().for_each(|&lower| above[lower].push(priority.higher.as_slice()));
    }
    let unranked = net.clone();
    let mut steps = 0;
    for (id, transition) in unranked.transitions.entries() {
        let element = &unranked.activities[transition.activity].element;
        let refuse = |cause: &str| element.origin.error(format!("the priorities above '{}' {cause}", element.id));
        let too_many = || refuse(&format!("take more than the limit of {ADDED_MODES} steps to compile"));
        let rivals = all_above(id, &above, &mut steps).ok_or_else(too_many)?;
        if rivals.contains(&id) {
            return Err(refuse("run in a circle"));
        }
        for &mode in &transition.modes {
            let mut variants = vec![unranked.modes[mode].clone()];
            for &rival in rivals.iter().flat_map(|&rival| &unranked.transitions[rival].modes) {
                let rival = &unranked.modes[rival];
                steps += variants.len() * (1 + rival.takes.len() + rival.inhibitors.len());
                if steps > ADDED_MODES {
                    return Err(too_many());
                }
                variants = variants.into_iter().flat_map(|variant| without(net, variant, rival)).collect();
            }
            let mut variants = variants.into_iter();
            match (variants.next(), net.cells.ids().next()) {
                (Some(first), _) => net.modes[mode] = first,
                // No cell ever holds fewer than no tokens.
                (None, Some(cell)) => net.modes[mode].inhibitors = vec![(cell, 0)],
                (None, None) => return Err(refuse("need a net with a place")),
            }
            for variant in variants {
                net.add_mode(variant);
            }
        }
    }
    Ok(())
}

fn all_above(
    start: TransitionId,
    above: &Table<TransitionId, Vec<&[TransitionId]>>,
    steps: &mut usize,
) -> Option<Vec<TransitionId>> {
    let (mut seen, mut found, mut open) = (FxHashSet::default(), Vec::new(), vec![start]);
    while let Some(lower) = open.pop() {
        for &higher in above[lower].iter().copied().flatten() {
            *steps += 1;
            if *steps > ADDED_MODES {
                return None;
            }
            if seen.insert(higher) {
                found.push(higher);
                open.push(higher);
            }
        }
    }
    Some(found)
}

/// Modes that together are enabled exactly when `mode` is and `rival` is not.
fn without(net: &Net, mode: Mode, rival: &Mode) -> Vec<Mode> {
    let taken = |cell| tokens_in(&mode.takes, cell);
    let below =
        |cell: CellId| mode.inhibitors.iter().find(|tested| tested.0 == cell).map_or(u32::MAX, |tested| tested.1);
    if rival.takes.iter().any(|&(cell, n)| below(cell) <= n)
        || rival.inhibitors.iter().any(|&(cell, n)| taken(cell) >= n)
    {
        return vec![mode];
    }
    let lacking = rival.takes.iter().filter(|&&(cell, n)| taken(cell) < n).map(|&inhibitor| {
        let mut variant = mode.clone();
        variant.inhibitors.push(inhibitor);
        variant
    });
    let inhibited = rival.inhibitors.iter().filter(|&&(cell, n)| n < below(cell)).map(|&(cell, n)| {
        let mut variant = mode.clone();
        test(&mut variant, vec![(cell, n)]);
        variant
    });
    lacking.chain(inhibited).map(|variant| net.normalised(variant)).collect()
}
