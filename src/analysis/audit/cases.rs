//! What an auditor needs to know of each violation, and whether anything accepts it.

use super::grounds::{self, Footing, Ground};
use super::trials::Trials;
use super::{messages, secrets, trail};
use crate::analysis::certify::{Certified, Shown};
use crate::criteria::Violation;
use crate::error::Result;
use crate::net::Element;
use crate::policy::baseline::{Baseline, Change, Key, UNCHANGED};
use crate::policy::{Part, Policy};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Case {
    /// An earlier labelling of its requirement has the same violation.
    pub(crate) repeats: bool,
    /// The one of `secrets` that its witness goes back to.
    pub(crate) secret: Element,
    /// The policy's own secrets that it can go back to. Sorted by id, as are the messages.
    pub(crate) secrets: Vec<Element>,
    /// Those by which a collapsed pool sees it.
    pub(crate) messages: Vec<Element>,
    /// Empty if the files alone show it; `None` if that was not asked, or a limit was met first.
    pub(crate) rests_on: Option<Vec<Ground>>,
    /// Whether it is known to need an assumption, even if not which.
    pub(crate) assumed: bool,
    pub(crate) change: Option<Change>,
    /// Why it does not count.
    pub(crate) waived: Option<String>,
    stated: Option<(Arc<Part>, Violation)>,
}

impl Case {
    /// Its violation as people are told it: without any assumption, if it needs none.
    pub(crate) fn told<'a>(&'a self, shown: Shown<'a>) -> Shown<'a> {
        self.stated.as_ref().map_or(shown, |(part, violation)| Shown { part, violation, ..shown })
    }
}

pub(crate) fn key(shown: Shown) -> Key {
    Key::new(shown.part.breach(&shown.violation.leak).key(), &shown.part.name)
}

/// Whether a violation that `certify` takes to be open can still be accepted.
pub(super) fn accepts_later(policy: &Policy, baseline: Option<&Baseline>) -> bool {
    baseline.is_some() || policy.waivers.iter().any(|waiver| waiver.names_messages())
}

/// One for each of the violations. Unless they are `to_show`, only `waived` is sure to be filled in.
pub(super) fn of(certified: &Certified, trials: &Trials, to_show: bool) -> Result<Vec<Case>> {
    let policy = &certified.labelled.policy;
    let reason = |waiver: &crate::policy::Waiver| waiver.reason.clone();
    let mut cases: Vec<_> =
        certified.violations().map(|shown| Case { waived: shown.waiver.map(reason), ..Case::default() }).collect();
    if cases.is_empty() || !(to_show || accepts_later(policy, trials.baseline)) {
        return Ok(cases);
    }
    let trials = &if accepts_later(policy, trials.baseline) { *trials } else { trials.optional() };
    let explains = to_show && certified.request.wants_grades();
    let is_exact = explains || trials.baseline.is_some();
    let (mut secrets, mut messages) = (Vec::new(), Vec::new());
    for part in &certified.parts {
        let violations: Vec<_> = part.violations().collect();
        secrets.extend(secrets::of(&violations, trials, is_exact)?);
        messages.extend(messages::of(&violations, trials, !certified.request.first)?);
    }
    let mut rests_on = if is_exact && to_show { grounds::of(certified, trials)? } else { Vec::new() };
    rests_on.resize(cases.len(), Footing::default());

    let mut firsts = FxHashMap::default();
    let first: Vec<usize> =
        certified.violations().enumerate().map(|(at, shown)| *firsts.entry(key(shown)).or_insert(at)).collect();
    for (at, (secrets, messages)) in secrets.into_iter().zip(messages).enumerate() {
        let case = &mut cases[first[at]];
        if first[at] == at {
            case.secret = secrets.first().cloned().unwrap_or_default();
        }
        merge(&mut case.secrets, secrets);
        merge(&mut case.messages, messages);
    }
    for ((at, shown), Footing { rests_on, assumed, stated }) in certified.violations().enumerate().zip(rests_on) {
        if first[at] != at {
            cases[at] = Case { repeats: true, ..cases[first[at]].clone() };
            continue;
        }
        let case = &mut cases[at];
        (case.assumed, case.rests_on) = (assumed, rests_on.filter(|_| explains));
        case.stated = stated;
        if case.secrets.len() > 1 && case.stated.is_some() {
            let told = case.told(shown);
            let own = trail::of(told).secrets.first().map(|secret| secret.element(&told.part.net).clone());
            case.secret = own.unwrap_or_else(|| case.secret.clone());
        }
        case.change = trials.baseline.map(|baseline| change(baseline, &key(shown), case, to_show));
        let waiver = policy.waiver_by(&shown.part.name, &shown.part.breach(&shown.violation.leak), &case.messages);
        case.waived =
            waiver.map(reason).or_else(|| (case.change == Some(Change::Unchanged)).then(|| UNCHANGED.to_owned()));
    }
    Ok(cases)
}

fn merge(all: &mut Vec<Element>, more: Vec<Element>) {
    all.extend(more);
    all.sort_by(|a, b| a.id.cmp(&b.id));
    all.dedup_by(|a, b| a.id == b.id);
}

/// What a limit leaves open counts as new. A variant is not asked what its violations rest on.
fn change(baseline: &Baseline, key: &Key, case: &Case, is_grounded: bool) -> Change {
    let Some(known) = baseline.violations.get(key) else { return Change::New };
    let gained = |then: &Option<BTreeSet<String>>, now: &[Element]| {
        then.as_ref().is_some_and(|then| now.iter().any(|element| !then.contains(&element.id)))
    };
    let was_assumed = known.rests_on.as_ref().is_some_and(|grounds| !grounds.is_empty());
    let is_shown = is_grounded && !case.assumed;
    match gained(&known.messages, &case.messages) || gained(&known.secrets, &case.secrets) || (was_assumed && is_shown)
    {
        true => Change::New,
        false => Change::Unchanged,
    }
}
