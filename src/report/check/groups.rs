//! Findings that an auditor can work through. One secret and one gateway easily give twenty
//! violations. So those that go back to one secret and have one observer form a *cause*. Within it,
//! those that take one *way*, such as one decision, are shown as one finding.

use super::sentences::{self, quoted};
use super::{audit, provenance};
use crate::analysis::audit::{Audited, Case, observer};
use crate::analysis::certify::Shown;
use crate::criteria::{Criterion, Leak, Node};
use crate::net::{ActivityId, Id, Net, Table};
use crate::policy::baseline::Change;
use crate::policy::requirement_of;
use crate::report::Finding;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

type Member<'a> = (Shown<'a>, &'a Case);

/// Violations that differ only in their branch, their copy of the secret, or the step that observes.
struct Way<'a> {
    /// The one to show first.
    members: Vec<Member<'a>>,
    decision: Option<String>,
    rejoins: bool,
}

struct Cause<'a> {
    waived: bool,
    heading: String,
    ways: Vec<Way<'a>>,
}

/// What the files show comes before what is assumed.
fn is_assumed((_, case): &Member) -> bool {
    case.assumed
}

pub(super) fn findings<'a>(audited: &'a Audited) -> Vec<Finding<'a>> {
    let certified = &audited.certified;
    let requirements: Vec<&str> = certified.parts.iter().map(|part| requirement_of(&part.name)).collect();
    let several = requirements.iter().any(|name| *name != requirements[0]);
    let weak_known = certified.request.question.asks(Criterion::WeakCond) && certified.stop().is_none();
    let mut decisions: FxHashMap<&str, Decisions> = FxHashMap::default();
    let mut by_cause: BTreeMap<_, BTreeMap<_, Vec<Member>>> = BTreeMap::new();
    for (shown, case) in audited.violations().map(|(shown, case)| (case.told(shown), case)) {
        let (part, leak) = (shown.part, &shown.violation.leak);
        let known = decisions.entry(&part.name).or_insert_with(|| Decisions::of(&part.net));
        let way = match (leak.criterion.strong(), branch(leak)) {
            (_, Some(branch)) => Some(Node::Activity(known.leader[branch])),
            (Criterion::StrongCausal, _) => None,
            (Criterion::StrongUsage, _) => leak.via,
            (Criterion::NoRead, _) if sentences::at_pool(shown) => Some(leak.source),
            _ => Some(leak.target),
        };
        // Who writes a secret down tells all who read there.
        let writes = [Criterion::NoWriteHigh, Criterion::NoWriteNeutral].contains(&leak.criterion);
        let requirement = requirements.iter().position(|&name| name == requirement_of(&part.name));
        let cause = (case.waived.is_some(), requirement, &case.secret.id, writes, observer(shown));
        by_cause.entry(cause).or_default().entry((leak.criterion.strong(), way)).or_default().push((shown, case));
    }
    let way = |mut members: Vec<Member<'a>>| {
        members.sort_by_key(|member| {
            let (leak, run) = (member.0.violation.leak, &member.0.violation.witness.run);
            let is_copy = leak.source.element(&member.0.part.net).id != member.1.secret.id;
            (leak.criterion != leak.criterion.strong(), is_assumed(member), is_copy, run.len(), leak)
        });
        let (part, leak) = (members[0].0.part, &members[0].0.violation.leak);
        let known = &decisions[&*part.name];
        let branches = branch(leak).and_then(|branch| known.branches.get(&known.leader[branch]));
        let rejoins = weak_known && branches.is_some_and(|all| rejoin(all, &members));
        Way { decision: branches.map(|branches| decision_name(&part.net, branches)), rejoins, members }
    };
    let cause = |ways: BTreeMap<_, Vec<Member<'a>>>| {
        let mut ways: Vec<Way> = ways.into_values().map(way).collect();
        ways.sort_by_key(Way::rank);
        let (shown, case) = ways[0].members[0];
        let mut heading = sentences::heading(shown, &case.secret);
        if let [Way { decision: Some(decision), .. }] = &ways[..] {
            heading += &format!(" through {decision}");
        }
        if several {
            heading += &format!(" [{}]", requirement_of(&shown.part.name));
        }
        Cause { waived: case.waived.is_some(), heading, ways }
    };
    let mut causes: Vec<Cause> = by_cause.into_values().map(cause).collect();
    causes.sort_by_key(|cause| (cause.waived, is_assumed(&cause.ways[0].members[0]), cause.ways[0].rejoins));
    let assumes = !certified.labelled.net.premises.all().is_empty();
    causes.iter().flat_map(|cause| cause.findings(assumes)).collect()
}

/// The guarded activity of a conditional violation.
fn branch(leak: &Leak) -> Option<ActivityId> {
    match (leak.criterion.strong(), leak.via) {
        (Criterion::StrongCond, Some(Node::Activity(branch))) => Some(branch),
        _ => None,
    }
}

/// Whether every branch leads to each observed step, and none of those depends on one branch.
fn rejoin(branches: &[ActivityId], members: &[Member]) -> bool {
    let mut by_target: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for &(shown, _) in members {
        if shown.violation.leak.criterion != Criterion::StrongCond || shown.violation.witness.alternative.is_some() {
            return false;
        }
        // A collapsed pool is one activity, with a transition for each message that it can tell apart.
        let step = crate::analysis::audit::last_firing(shown).map(|mode| &shown.part.net.modes[mode]);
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

impl Way<'_> {
    fn rank(&self) -> impl Ord + use<> {
        let (first, violation) = (&self.members[0], self.members[0].0.violation);
        (is_assumed(first), self.rejoins, violation.witness.run.len(), violation.leak)
    }

    fn rejoining(&self) -> Option<String> {
        let decision = self.decision.as_ref().filter(|_| self.rejoins)?;
        Some(format!("All branches of {decision} rejoin first, so it may show only in the timing."))
    }

    /// The other steps that observe in this way.
    fn also(&self) -> Option<String> {
        let mut seen = FxHashSet::from_iter([sentences::sighting(self.members[0].0)]);
        let messages = self.members.iter().flat_map(|(_, case)| &case.messages).map(sentences::a_message);
        let targets = self.members.iter().map(|&(shown, _)| sentences::sighting(shown));
        let others: Vec<String> = targets.chain(messages).filter(|name| seen.insert(name.clone())).collect();
        (!others.is_empty()).then(|| format!("It also shows in {}.", audit::some_of(others)))
    }
}

impl<'a> Cause<'a> {
    /// The first of each way is shown; a weak violation is a remark on its strong one, and each label is explained once.
    fn findings(&self, assumes: bool) -> Vec<Finding<'a>> {
        let as_strong = |shown: &Shown<'a>| {
            let leak = shown.violation.leak;
            shown.part.breach(&Leak { criterion: leak.criterion.strong(), ..leak }).key()
        };
        let (mut said, mut findings) = (FxHashSet::default(), Vec::new());
        for way in &self.ways {
            let weak = way.members.iter().map(|&(shown, _)| shown);
            let weak = weak.filter(|shown| shown.violation.leak.criterion != shown.violation.leak.criterion.strong());
            let weak: FxHashMap<_, _> = weak.map(|weak| (as_strong(&weak), weak)).collect();
            for (position, &(shown, case)) in way.members.iter().enumerate() {
                let mut finding = sentences::finding(shown, weak.get(&as_strong(&shown)).copied());
                if position == 0 {
                    finding.details.extend(provenance::of(shown).into_iter().filter(|line| said.insert(line.clone())));
                    finding.details.extend(way.also().into_iter().chain(way.rejoining()));
                }
                audit::remark(case, assumes, &mut finding.details);
                findings.push(Finding {
                    heading: Some(self.heading.clone()),
                    folded: position > 0,
                    waived: case.waived.clone(),
                    assumed: case.assumed,
                    change: case.change.map(|change| if change == Change::New { "new" } else { "unchanged" }),
                    ..finding
                });
            }
        }
        findings
    }
}
