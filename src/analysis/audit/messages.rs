//! The messages by which a collapsed pool sees a violation.
//!
//! The pool is one target, however many messages it gets, and a witness shows just one of them. The
//! net's graph shows which others a chain could reach; one more check, with a probe at each, settles them.

use super::probes;
use super::trail::last_firing;
use super::trials::{Trials, unless_stopped};
use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Leak, Node};
use crate::error::Result;
use crate::net::reach::Reach;
use crate::net::{ColourId, Element, Level};
use crate::policy::{Labelled, Part};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// For each of one part's `violations`. Unless it is `exact`, or where a limit is met, a list may be too long.
pub(super) fn of(violations: &[Shown], trials: &Trials, exact: bool) -> Result<Vec<Vec<Element>>> {
    let seen_by = |&shown: &Shown| {
        let (leak, message) = (shown.violation.leak, shown.part.net.received(last_firing(shown)?)?);
        let is_covert =
            ![Criterion::NoRead, Criterion::NoWriteHigh, Criterion::NoWriteNeutral].contains(&leak.criterion);
        (is_covert || (leak.criterion, leak.source) == (Criterion::NoRead, Node::Colour(message))).then_some(message)
    };
    let at_pool = |shown: &Shown| shown.part.pool_in(&shown.violation.leak).is_some();
    let sure: Vec<Option<ColourId>> = violations.iter().map(seen_by).collect();
    let Some(part) = violations.first().map(|shown| shown.part).filter(|_| violations.iter().any(at_pool)) else {
        return Ok(vec![Vec::new(); violations.len()]);
    };
    let (reach, mut chains) = (Reach::new(&part.net), FxHashMap::default());
    let mut doubted: Vec<Vec<ColourId>> = Vec::new();
    for (shown, sure) in violations.iter().zip(&sure) {
        let mut candidates = part.possible_messages((&reach, &mut chains), &shown.violation.leak);
        candidates.retain(|&message| Some(message) != *sure);
        doubted.push(candidates);
    }
    let in_doubt: Vec<_> = violations.iter().zip(&doubted).filter(|(_, doubted)| !doubted.is_empty()).collect();
    if exact
        && !in_doubt.is_empty()
        && let Ok(seen) = unless_stopped(probed(part, &in_doubt, trials))?
    {
        for (shown, doubted) in violations.iter().zip(&mut doubted) {
            let Leak { criterion, source, via, .. } = shown.violation.leak;
            let ids = |node: Option<Node>| node.map(|node| &node.element(&part.net).id);
            doubted.retain(|&message| seen.contains(&(criterion.strong(), ids(Some(source)), ids(via), message)));
        }
    }
    let elements = |(sure, doubted): (Option<ColourId>, Vec<ColourId>)| {
        sure.into_iter().chain(doubted).map(|message| part.net.colours[message].element.clone()).collect()
    };
    Ok(sure.into_iter().zip(doubted).map(elements).collect())
}

/// A criterion, the ids of a source and a via, and a message.
type Sighting<'a> = (Criterion, Option<&'a String>, Option<&'a String>, ColourId);

fn probed<'a>(
    part: &'a Part,
    in_doubt: &[(&Shown, &Vec<ColourId>)],
    trials: &Trials,
) -> Result<FxHashSet<Sighting<'a>>> {
    let criteria: Vec<_> = in_doubt.iter().map(|(shown, _)| shown.violation.leak.criterion.strong()).collect();
    let messages: BTreeSet<ColourId> = in_doubt.iter().flat_map(|(_, doubted)| doubted.iter().copied()).collect();
    let mut receipts: FxHashMap<ColourId, Vec<_>> = FxHashMap::default();
    for mode in part.net.modes.ids() {
        part.net.received(mode).into_iter().for_each(|message| receipts.entry(message).or_default().push(mode));
    }
    let mut variant = part.clone();
    variant.net.subjects.iter_mut().for_each(|s| s.clearance = s.clearance.filter(|&level| level != Level::Low));
    let probe = |message: ColourId| {
        (Node::Activity(probes::add(&mut variant.net, receipts[&message].iter().copied())), message)
    };
    let probes: FxHashMap<Node, ColourId> = messages.into_iter().map(probe).collect();
    trials.run(&Labelled::alone(variant), &trials.request(&criteria), |found| {
        let ids = |node: Option<Node>| node.map(|node| &node.element(&part.net).id);
        let is_own = |node: &Node| !probes.contains_key(node);
        let leaks = found.violations().map(|shown| shown.violation.leak).filter(|leak| leak.via.iter().all(is_own));
        leaks
            .filter_map(|leak| {
                probes.get(&leak.target).map(|&m| (leak.criterion, ids(Some(leak.source)), ids(leak.via), m))
            })
            .collect()
    })
}
