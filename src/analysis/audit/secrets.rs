//! The policy's own secrets that a violation can go back to.
//!
//! Its witness shows one. The net's graph shows which others could be copied into its source. Each of
//! those is then checked as the only secret, which tells whether a run really does that.

use super::trail::{self, named};
use super::trials::{Trials, unless_stopped};
use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Leak, Node};
use crate::error::Result;
use crate::net::reach::Reach;
use crate::net::{Classification, ColourId, Element, Level};
use crate::policy::{Labelled, Part, Secret, shield};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// If more secrets than this are in doubt, the graph's answer stands.
const CHECKS: usize = 16;

/// For each of one part's `violations`. Unless it is `exact`, or where a limit is met, a list may be too long.
/// The first of a list is the witness's own.
pub(super) fn of(violations: &[Shown], trials: &Trials, exact: bool) -> Result<Vec<Vec<Element>>> {
    let Some(part) = violations.first().map(|shown| shown.part) else { return Ok(Vec::new()) };
    if part.monitor.is_some() {
        return Ok(violations.iter().map(|shown| vec![part.breach(&shown.violation.leak).source.clone()]).collect());
    }
    let (reach, mut origins) = (Reach::new(&part.net), FxHashMap::default());
    let mut sure: Vec<Vec<Secret>> = Vec::new();
    let mut doubted: Vec<Vec<Secret>> = Vec::new();
    for &shown in violations {
        let mut candidates = match shown.violation.leak.source {
            Node::Colour(source) if trials.asked.question.classification == Classification::Dynamic => {
                origins.entry(source).or_insert_with(|| origins_of(part, &reach, source)).clone()
            }
            _ => Vec::new(),
        };
        // A single origin needs no walk along the witness, which may be long.
        let shown = if candidates.len() == 1 { candidates.clone() } else { trail::of(shown).secrets };
        candidates.retain(|secret| !shown.contains(secret));
        sure.push(shown);
        doubted.push(candidates);
    }
    let in_doubt: BTreeSet<Secret> = doubted.iter().flatten().copied().collect();
    for &secret in in_doubt.iter().filter(|_| exact && in_doubt.len() <= CHECKS) {
        let Ok(leaks) = unless_stopped(leaks_of(part, secret, trials))? else { break };
        for (shown, doubted) in violations.iter().zip(&mut doubted) {
            let leak = shown.violation.leak;
            doubted.retain(|&other| {
                other != secret || leaks.contains(&Leak { criterion: leak.criterion.strong(), ..leak })
            });
        }
    }
    let elements = |(sure, doubted): (Vec<Secret>, Vec<Secret>)| {
        sure.into_iter().chain(doubted).map(|secret| secret.element(&part.net).clone()).collect()
    };
    Ok(sure.into_iter().zip(doubted).map(elements).collect())
}

fn origins_of(part: &Part, reach: &Reach, source: ColourId) -> Vec<Secret> {
    let net = &part.net;
    let (mut secrets, mut seen, mut pending) = (BTreeSet::new(), FxHashSet::from_iter([source]), vec![source]);
    while let Some(colour) = pending.pop() {
        secrets.extend((net.colours[colour].label == Some(Level::High)).then_some(Secret::Datum(colour)));
        for &mode in reach.writers(colour).iter().filter(|&&mode| net.imposed_label(mode) != Some(Level::Low)) {
            secrets.extend(net.imposed_label(mode).and(net.transition_of(mode).subject).map(Secret::Subject));
            let read = net.modes[mode].reads.iter().filter(|&&read| net.colours[read].label != Some(Level::Low));
            pending.extend(read.filter(|&&read| seen.insert(read)));
        }
    }
    Vec::from_iter(secrets.into_iter().map(|secret| named(part, secret)).collect::<BTreeSet<_>>())
}

/// The leaks of data that `part` has with `secret` alone.
fn leaks_of(part: &Part, secret: Secret, trials: &Trials) -> Result<FxHashSet<Leak>> {
    let (mut alone, mut others) = (part.clone(), Vec::new());
    for &other in part.secrets.iter().filter(|&&other| named(part, other) != secret) {
        match other {
            Secret::Datum(id) => {
                alone.net.colours[id].label = None;
                others.push(id);
            }
            Secret::Subject(id) => alone.net.subjects[id].clearance = None,
            Secret::Activity(_) => {}
        }
    }
    shield(&mut alone.net, &others);
    let request = trials.request(&[Criterion::NoRead, Criterion::NoWriteNeutral, Criterion::StrongCond]);
    trials
        .run(&Labelled::alone(alone), &request, |found| found.violations().map(|shown| shown.violation.leak).collect())
}
