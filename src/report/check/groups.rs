//! Findings that an auditor can work through. One secret and one gateway easily give twenty
//! violations, so those with one source, one observing subject and one decision form a group.

use super::provenance;
use super::sentences::{self, quoted};
use crate::analysis::certify::{Certified, Decided, Shown};
use crate::criteria::{Criterion, Leak, Node};
use crate::net::{ActivityId, Id, Net, SubjectId, Table};
use crate::report::Finding;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    source: Node,
    learner: Option<SubjectId>,
    /// One branch stands for its whole decision.
    decision: Option<ActivityId>,
}

struct Group<'a> {
    waived: bool,
    rejoins: bool,
    heading: String,
    members: Vec<Shown<'a>>,
}

pub(super) fn findings<'a>(certified: &'a Certified) -> Vec<Finding<'a>> {
    let several = certified.parts.len() > 1;
    let weak_known = certified.request.question.asks(Criterion::WeakCond);
    let mut groups: Vec<_> = certified.parts.iter().flat_map(|part| groups(part, several, weak_known)).collect();
    groups.sort_by_key(|group| (group.waived, group.rejoins));
    groups.iter().flat_map(|group| group.findings()).collect()
}

fn groups<'a>(decided: &'a Decided, several: bool, weak_known: bool) -> Vec<Group<'a>> {
    let Some(part) = decided.violations().next().map(|shown| shown.part) else { return Vec::new() };
    let decisions = Decisions::of(&part.net);
    let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for shown in decided.violations() {
        let leak = &shown.violation.leak;
        let source = match leak.criterion {
            Criterion::NoWriteHigh => leak.target,
            _ => part.alarm(leak).map_or(leak.source, |alarm| alarm.first),
        };
        let decision = branch(leak).map(|branch| decisions.leader[branch]);
        let cause = Cause { source, learner: sentences::party(shown), decision };
        by_cause.entry((cause, shown.waiver.is_some())).or_default().push(shown);
    }
    let group = |((cause, waived), mut members): ((Cause, bool), Vec<Shown<'a>>)| {
        members.sort_by_key(|shown| (shown.violation.witness.run.len(), shown.violation.leak));
        let branches = cause.decision.map(|leader| &decisions.branches[&leader][..]);
        let rejoins = weak_known && decided.stop.is_none() && branches.is_some_and(|all| rejoin(all, &members));
        let mut heading = sentences::heading(members[0]);
        if let Some(branches) = branches {
            heading += &format!(" through {}", decision_name(&part.net, branches));
        }
        if rejoins {
            heading += ", whose branches all rejoin first";
        }
        if several {
            heading += &format!(" [{}]", part.name);
        }
        Group { waived, rejoins, heading, members }
    };
    by_cause.into_iter().map(group).collect()
}

/// The guarded activity of a conditional violation.
fn branch(leak: &Leak) -> Option<ActivityId> {
    match (leak.criterion.strong(), leak.via) {
        (Criterion::StrongCond, Some(Node::Activity(branch))) => Some(branch),
        _ => None,
    }
}

/// Whether every branch leads to each observed step, and none of those depends on one branch.
fn rejoin(branches: &[ActivityId], members: &[Shown]) -> bool {
    let mut by_target: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for &shown in members {
        if shown.violation.leak.criterion != Criterion::StrongCond || shown.violation.witness.alternative.is_some() {
            return false;
        }
        // A collapsed pool is one activity, with a transition for each message that it can tell apart.
        let step = sentences::last_firing(shown).map(|mode| &shown.part.net.modes[mode]);
        by_target
            .entry((shown.violation.leak.target, step.filter(|_| sentences::at_pool(shown)).map(|m| m.transition)))
            .or_default()
            .insert(shown.violation.leak.via);
    }
    branches.len() > 1 && by_target.values().all(|from| from.len() == branches.len())
}

/// Guarded activities that compete for a token are the branches of one decision.
struct Decisions {
    leader: Table<ActivityId, ActivityId>,
    branches: FxHashMap<ActivityId, Vec<ActivityId>>,
}

impl Decisions {
    fn of(net: &Net) -> Self {
        let mut sets = UnionFind::new(net.activities.len());
        let mut first_taker = FxHashMap::default();
        let mut guarded = BTreeSet::new();
        for (id, mode) in net.modes.entries().filter(|&(id, _)| !net.transition_of(id).guard.is_empty()) {
            let activity = net.activity_of(id);
            guarded.insert(activity);
            for (cell, _) in mode.deltas().filter(|&(_, delta)| delta < 0) {
                let rival = *first_taker.entry((cell, &net.transition_of(id).guard)).or_insert(activity);
                sets.union(rival.index(), activity.index());
            }
        }
        let leader: Table<ActivityId, _> = sets.into_labeling().into_iter().map(ActivityId::new).collect();
        let mut branches: FxHashMap<_, Vec<_>> = FxHashMap::default();
        guarded.into_iter().for_each(|branch| branches.entry(leader[branch]).or_default().push(branch));
        Self { leader, branches }
    }
}

fn decision_name(net: &Net, branches: &[ActivityId]) -> String {
    let parents = branches.iter().filter_map(|&branch| net.activities[branch].parent);
    if let Some(gateway) = parents.map(|parent| &net.activities[parent]).find(|parent| parent.kind == "gateway") {
        return format!("the decision {}", quoted(&gateway.element));
    }
    let name = |at: usize| quoted(&net.activities[branches[at]].element);
    match branches.len() {
        1 => format!("the decision in {}", name(0)),
        2 => format!("the decision between {} and {}", name(0), name(1)),
        count => format!("the decision among {} and {} others", name(0), count - 1),
    }
}

impl<'a> Group<'a> {
    /// A weak violation is folded into its strong one, and each label is explained once.
    fn findings(&self) -> Vec<Finding<'a>> {
        let key = |shown: &Shown<'a>, criterion| shown.part.breach(&Leak { criterion, ..shown.violation.leak }).key();
        let is_weak = |shown: &&Shown| shown.violation.leak.criterion != shown.violation.leak.criterion.strong();
        let as_strong = |shown: &Shown<'a>| key(shown, shown.violation.leak.criterion.strong());
        let strong: FxHashSet<_> = self.members.iter().filter(|shown| !is_weak(shown)).map(as_strong).collect();
        let weak: FxHashMap<_, _> = self.members.iter().filter(is_weak).map(|weak| (as_strong(weak), *weak)).collect();
        let mut said = FxHashSet::default();
        let mut findings = Vec::new();
        for shown in &self.members {
            let folded = is_weak(&shown) && strong.contains(&as_strong(shown));
            let mut finding = sentences::finding(*shown, weak.get(&as_strong(shown)).copied());
            if !folded {
                finding.details.extend(provenance::of(*shown).into_iter().filter(|line| said.insert(line.clone())));
            }
            findings.push(Finding { heading: Some(self.heading.clone()), folded, ..finding });
        }
        findings
    }
}
